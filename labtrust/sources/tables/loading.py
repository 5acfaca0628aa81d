"""Loads the files of one key of a spec into one SQL table, with a column for each of its keys."""

import sys
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from labtrust.errors import InputError
from labtrust.files import digest, read_bytes
from labtrust.sources.detached import matching_files
from labtrust.sources.location import EvidencePaths
from labtrust.sources.tables.durations import UNITS, apply_duration
from labtrust.sources.tables.spec import InputsTable, TableFiles
from labtrust.tables.database import ScratchDatabase
from labtrust.tables.delimited import UndecodableError
from labtrust.tables.header import column_key
from labtrust.tables.reading import open_tables
from labtrust.tables.table import KEY_BREAK, TableReader
from labtrust.tables.times import CLOCK, TimeColumns, TimeRules

_OF_REVIEWS = ("start", "end")
TIMES = ("at", "acted_at", *_OF_REVIEWS)
_NAMES_A_FIELD = ("feature", "feature_name", "field_name", "attribute", "variable", "key", "name")

Place = tuple[str, str | None, str]
"""A file, a sheet and a column."""


class TableFile(NamedTuple):
    """A file, or one sheet of it."""

    name: str
    sheet: str | None
    sheets: int
    """How many the file has."""
    sha256: str
    fields: Mapping[int | None, tuple[str, ...]]
    """For inputs, a row's fields by its `shape`: the other columns, and the row's own keys."""
    headers: Mapping[str, str]
    """For each key that has a column here, that column's name."""
    without_seconds: Set[str]
    """The keys whose times are known only to the minute."""

    def row(self, line: int) -> str:
        return f"row {line}" + f" of sheet {self.sheet!r}" * (self.sheets > 1)


@dataclass
class Loaded:
    sql: str
    """The SQL table: `file` (a position in `files`), `line`, each key, then `x0`, `x1`...

    A cell is NULL if its file has no such column.
    """
    files: list[TableFile] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """The SQL name of each column that was loaded, by its name in the header."""

    def has(self, key: str) -> bool:
        return any(key in file.headers for file in self.files)

    @property
    def without_seconds(self) -> set[str]:
        return {key for key in TIMES if all(key in file.without_seconds for file in self.files)}

    def other_columns(self) -> list[str]:
        """The SQL names of the columns that no key names."""
        return [sql for sql in self.columns.values() if sql.startswith("x")]

    def column(self, name: str) -> str | None:
        """The SQL name of a column, however its case and padding were written."""
        by_key = {column_key(header): sql for header, sql in self.columns.items()}
        return self.columns.get(name, by_key.get(column_key(name)))


def load(
    database: ScratchDatabase,
    root: Path,
    spec: TableFiles,
    evidence: EvidencePaths,
    *,
    whole: bool = False,
    taken: Sequence[Place] = (),
) -> Loaded:
    """With `whole`, columns that no key names are loaded too.

    A key never defaults to a column in `taken` or that another key names, since that has a use.
    """
    zone, home = (ZoneInfo(it) if it else None for it in (spec.timezone, evidence.timezone))
    rules = TimeRules(spec.date_format or evidence.date_format, zone, zone or home)
    loaded = Loaded("")
    for table, sha256 in _opened(database, root, spec):
        with _in_sheet(table):
            chosen = _positions(table, spec, taken)
            headers = {key: table.columns[at] for key, at in chosen.items() if at is not None}
            for key, header in headers.items():
                if not loaded.column(header):
                    loaded.columns[header] = key.removesuffix(CLOCK)
            if whole:
                others = {
                    at: it for at, it in enumerate(table.columns) if at not in chosen.values()
                }
                chosen |= _other_columns(loaded, others)
            part = table.load(database, chosen)
            minutes = _read_times(database, part, table.name, headers, rules)
            is_inputs = isinstance(spec, InputsTable)
            fields = _fields(database, table, part, chosen["id"]) if is_inputs else {}
        _append(database, loaded, part)
        about = table.name, table.sheet, table.sheets, sha256
        loaded.files.append(TableFile(*about, fields, headers, minutes))
    return loaded


@contextmanager
def _in_sheet(table: TableReader) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if table.sheets == 1:
            raise
        raise InputError(f"sheet {table.sheet!r}: {error.cause}", error.file, error.line) from error


def _positions(
    table: TableReader, spec: TableFiles, taken: Sequence[Place]
) -> dict[str, int | None]:
    named = {key: table.position(column) for key, column in _keys(spec).items() if column}
    used = [column for *its, column in taken if its == [table.name, table.sheet]]
    used += (table.columns[at] for at in named.values())
    return {
        key: named[key] if key in named else _by_default(table, key, used) for key in _keys(spec)
    }


def _read_times(
    database: ScratchDatabase, part: str, file: str, headers: dict[str, str], rules: TimeRules
) -> set[str]:
    """Gives the keys that have no seconds. A time that a duration supplies joins `headers`."""
    times = {key: [headers[it] for it in (key, key + CLOCK) if it in headers] for key in TIMES}
    columns = TimeColumns(database, part, file, {key: its for key, its in times.items() if its})
    minutes = columns.without_seconds()
    columns.normalise(rules)
    # A workbook stores 09:10 as 09:10:00. Software may act on the minute, but people do not.
    minutes.update(key for key in _OF_REVIEWS if times[key] and columns.whole_minutes(key))
    for key in UNITS.keys() & headers.keys():
        apply_duration(database, part, key, headers[key], file)
        if any(times[it] for it in _OF_REVIEWS):
            headers |= dict.fromkeys(_OF_REVIEWS, headers[key]) | headers
            minutes.update(["start"] * ("end" in minutes))
    return minutes


def _fields(
    database: ScratchDatabase, table: TableReader, part: str, id_: int | None
) -> dict[int | None, tuple[str, ...]]:
    """Gives the rows of `part` a `shape`. The id is not a field, but a column of fields is."""
    common = table.common_fields(id_)
    shapes: dict[int | None, tuple[str, ...]] = {None: tuple(common)}
    database.run(f"ALTER TABLE {part} ADD COLUMN shape UBIGINT")
    if own := table.own_fields(database, id_):
        for shape, keys in database.all(f"SELECT DISTINCT hash(keys), keys FROM {own}"):
            shapes[shape] = (*common, *map(sys.intern, KEY_BREAK.join(keys).split(KEY_BREAK)))
        database.run(
            f"UPDATE {part} SET shape = hash(keys) FROM {own} WHERE {own}.line = {part}.line"
        )
        database.run(f"DROP TABLE {own}")
    return shapes


def _keys(spec: TableFiles) -> dict[str, str | None]:
    keys: dict[str, str | None] = {}
    for key, named in spec:
        if key not in TableFiles.model_fields:
            columns = named if isinstance(named, list) else [named]
            keys.update(zip((key, key + CLOCK), columns, strict=False))
    return keys


def _opened(
    database: ScratchDatabase, root: Path, spec: TableFiles
) -> Iterator[tuple[TableReader, str]]:
    wanted = list(filter(None, _keys(spec).values()))
    for name in matching_files(root, spec.file):
        data = read_bytes(root / name, name)
        try:
            opened = open_tables(database, data, name, wanted, spec.sheet, spec.encoding)
        except UndecodableError as error:
            advice = "or give the table's `encoding`; Excel's is usually windows-1252"
            raise InputError(f"{error.cause}, {advice}", name, error.line) from error
        sha256 = digest(data)
        del data  # the table keeps what it needs, and a large file is much of an audit's memory
        yield from ((table, sha256) for table in opened)


def _by_default(table: TableReader, key: str, used: Sequence[str]) -> int | None:
    found = table.find(key)
    if key == "field" and any("value" in column_key(name) for name in table.columns):
        found = next((at for at in map(table.find, (key, *_NAMES_A_FIELD)) if at is not None), None)
    return None if found is None or table.columns[found] in used else found


def _other_columns(loaded: Loaded, others: Mapping[int, str]) -> dict[str, int]:
    """A repeated name is numbered, as `name (2)`, since two rows may differ only there."""
    known = {column_key(header): sql for header, sql in loaded.columns.items()}
    chosen, seen = {}, dict[str, int]()
    for position, header in others.items():
        key = column_key(header)
        seen[key] = seen.get(key, 0) + 1
        header = header or f"column {position + 1}"
        name = header if seen[key] == 1 else f"{header} ({seen[key]})"
        if not known.get(column_key(name), "").startswith("x"):
            known[column_key(name)] = loaded.columns[name] = f"x{len(loaded.columns)}"
        chosen[known[column_key(name)]] = position
    return chosen


def _append(database: ScratchDatabase, loaded: Loaded, part: str) -> None:
    database.run(f"ALTER TABLE {part} ADD COLUMN file INTEGER DEFAULT {len(loaded.files)}")
    if not loaded.sql:
        loaded.sql = part
        return
    present = {row[0] for row in database.all(f"DESCRIBE {loaded.sql}")}
    for name, *_ in database.all(f"DESCRIBE {part}"):
        if name not in present:
            database.run(f"ALTER TABLE {loaded.sql} ADD COLUMN {name} VARCHAR")
    database.run(f"INSERT INTO {loaded.sql} BY NAME FROM {part}; DROP TABLE {part}")
