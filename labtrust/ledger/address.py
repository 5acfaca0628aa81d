"""Where a ledger is: a SQLite file, or a PostgreSQL server."""

from pathlib import Path

import sqlalchemy as sql
from sqlalchemy.exc import SQLAlchemyError

from labtrust.ledger.errors import LedgerError


def parse_address(address: str) -> sql.URL:
    """A file's path, or a URL. No error repeats the address, which may hold a password."""
    if "://" not in address:
        if "password=" in address:
            raise LedgerError("expected a file or a postgresql:// URL, found connection settings")
        return sql.URL.create("sqlite", database=str(Path(address).absolute()))
    try:
        url = sql.make_url(address)
    except (SQLAlchemyError, ValueError):
        raise LedgerError("the ledger's URL cannot be read; escape any @, : or / in it") from None
    if url.get_backend_name() == "sqlite" and url.database:
        return parse_address(url.database)
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise LedgerError("a ledger is a SQLite file or a postgresql:// URL")
    if "@" in f"{url.host}{url.database}":
        raise LedgerError("the ledger's URL has an @ in its password; write that as %40")
    # An error names the server, the database and the user, so a stray password would be shown.
    others = (value for key, value in url.query.items() if not key.endswith("password"))
    if "password=" in f"{url.username}{url.host}{url.database}{[*others]}".lower():
        raise LedgerError("the ledger's URL must have ? before its settings, and & between them")
    return url.set(drivername="postgresql+psycopg")
