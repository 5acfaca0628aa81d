"""A ledger's tables, and every statement that is run on them."""

from typing import Any

import sqlalchemy as sql
from sqlalchemy import bindparam, func, select

_TABLES = sql.MetaData()
FORMAT = sql.Table("labtrust_format", _TABLES, sql.Column("version", sql.Integer, nullable=False))
ENTRIES = sql.Table(
    "labtrust_entries",
    _TABLES,
    sql.Column(
        "position",
        sql.BigInteger().with_variant(sql.Integer, "sqlite"),
        primary_key=True,
        autoincrement=False,
    ),
    sql.Column("case_id", sql.Text, nullable=False),
    sql.Column("part", sql.Integer, nullable=False),
    sql.Column("header", sql.LargeBinary, nullable=False),
    sql.Column("signature", sql.LargeBinary, nullable=False),
    sql.Column("content", sql.LargeBinary),
    sql.UniqueConstraint("case_id", "part"),
)


def statements() -> dict[str, Any]:
    c, one = ENTRIES.c, sql.literal_column("1", sql.Integer)
    # `length` does not read the content, as a test for NULL does in SQLite.
    entry = (c.position, c.case_id, c.part, c.header, c.signature, func.length(c.content) >= one)
    between = c.position.between(bindparam("low"), bindparam("high"))
    of_case = c.case_id == bindparam("name")
    last = select(func.max(c.position)).scalar_subquery()
    before = select(func.max(c.position)).where(c.position < bindparam("high")).scalar_subquery()
    return {
        "format": select(FORMAT.c.version),
        "set_format": FORMAT.insert(),
        "head": select(*entry).where(c.position == last),
        "next": select(func.min(c.position)).where(c.position > bindparam("low")),
        "before": select(*entry).where(c.position == before),
        "first": select(func.min(c.position)),
        "unplaced": select(c.position).where(c.position.is_(None)),
        "entries": select(*entry).where(between).order_by(c.position),
        "contents": select(c.position, c.content).where(between),
        "has_case": select(c.part).where(of_case),
        "case": select(*entry).where(of_case).order_by(c.part),
        "forks": select(c.case_id).group_by(c.case_id, c.part).having(func.count() > one),
        "append": ENTRIES.insert(),
        "erase": ENTRIES.update()
        .where(of_case, c.position < bindparam("high"))
        .values(content=sql.null()),
    }
