"""Guesses what each column of a table holds, from its name and the look of its values."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from labtrust.files import read_bytes
from labtrust.tables.database import ScratchDatabase
from labtrust.tables.dates import readings
from labtrust.tables.reading import open_tables
from labtrust.tables.table import NOTHING, TableReader

SAMPLE_ROWS = 5000
_CLOCK = re.compile(r"(?:t|,? +|,? at )\d\d?:\d\d.*")
_TIME_OF_DAY = re.compile(r"((1899|1900)-\d\d-\d\d[t ])?\d\d?:\d\d.*")
_ZONE = re.compile(r":\d\d.*(z|[a-z]{3}|[+-]\d\d?(:?\d\d)?)[\])]?$|^1\d{9,}")
_COUNTED_TIME = re.compile(r"4\d{4}[.,]\d+|1\d{9}(\.\d+|\d{3})?")


class Column(NamedTuple):
    name: str
    values: list[str]
    """The cells of the first rows that are not empty, in lower case."""
    date: str | None = None
    """For a column of times of day, the column of their dates."""

    @property
    def words(self) -> set[str]:
        return words_in(f"{self.date or ''} {self.name}")

    @property
    def is_time(self) -> bool:
        return bool(self.date) or self.looks(
            lambda value: _COUNTED_TIME.fullmatch(value) or readings(_CLOCK.sub("", value))
        )

    def looks(self, fits: Callable[[str], object]) -> bool:
        return bool(self.values) and all(map(fits, self.values[:20]))

    @property
    def lacks_zone(self) -> bool:
        return not all(map(_ZONE.search, self.values))

    @property
    def variety(self) -> float:
        """1 if no value repeats."""
        return len(set(self.values)) / max(len(self.values), 1)


def words_in(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def read_sheets(
    database: ScratchDatabase, path: Path, encoding: str | None = None
) -> dict[str | None, list[Column]]:
    """The columns of each sheet. Any other file has the one sheet None."""
    tables = open_tables(database, read_bytes(path), str(path), (), ["*"], encoding)
    sheets = {table.sheet: _columns(database, table) for table in tables}
    has_rows = {name: its for name, its in sheets.items() if sum(bool(c.values) for c in its) > 1}
    return has_rows or sheets


def _columns(database: ScratchDatabase, table: TableReader) -> list[Column]:
    named = {f"c{at}": at for at, name in enumerate(table.columns) if name}
    loaded = table.load(database, named)
    rows = database.all(f"SELECT * EXCLUDE (line) FROM {loaded} LIMIT {SAMPLE_ROWS}")
    database.run(f"DROP TABLE {loaded}")
    columns = [
        Column(table.columns[at], [c for row in rows if (c := row[n].lower()) not in NOTHING])
        for n, at in enumerate(named.values())
    ]
    return _with_dates(columns)


def _with_dates(columns: list[Column]) -> list[Column]:
    """Joins each column of times of day to its dates: by name, or else the nearest before it."""
    clocks = [at for at, column in enumerate(columns) if column.looks(_TIME_OF_DAY.fullmatch)]
    dates = [
        at
        for at, column in enumerate(columns)
        if column.looks(lambda value: readings(re.sub(r"[t ]00:00:00$", "", value)))
    ]
    for clock in clocks if dates else ():
        own = columns[clock].words
        fits = [(len(own & columns[at].words), at < clock, -abs(at - clock), at) for at in dates]
        columns[clock] = columns[clock]._replace(date=columns[max(fits)[-1]].name)
    joined = {column.date for column in columns}
    return [column for column in columns if column.name not in joined]


def best_named(
    columns: Iterable[Column], words: str, fits: Callable[[Column], bool] = lambda _: True
) -> Column | None:
    """The fitting column whose name has the earliest of `words`, and then the most of them."""
    order = words.split()

    def rank(column: Column) -> tuple[int, int]:
        return min(order.index(w) for w in column.words if w in order), len(column.words - {*order})

    return min((c for c in columns if c.words & {*order} and fits(c)), key=rank, default=None)


def share_in(column: Column, known: Collection[str]) -> float:
    return sum(value in known for value in column.values) / max(len(column.values), 1)
