"""Loads the files of one key of a spec into one SQL table, with a column for each of its keys."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from labtrust.errors import InputError
from labtrust.files import digest, read_bytes
from labtrust.sources.detached import matching_files
from labtrust.sources.location import EvidencePaths
from labtrust.sources.tables.spec import InputsTable, TableFiles
from labtrust.tables.database import ScratchDatabase
from labtrust.tables.delimited import UndecodableError
from labtrust.tables.header import column_key
from labtrust.tables.reading import open_table
from labtrust.tables.table import TableReader
from labtrust.tables.times import CLOCK, TimeColumns, TimeRules

TIMES = ("at", "acted_at", "start", "end")
_NAMES_A_FIELD = ("feature", "feature_name", "field_name", "attribute", "variable", "key", "name")

Place = tuple[str, str | None, str]
"""A file, a sheet and a column."""


class TableFile(NamedTuple):
    name: str
    sheet: str | None
    sha256: str
    fields: tuple[str, ...]
    """For inputs, the names of its other columns and of the keys inside its cells."""
    headers: Mapping[str, str]
    """For each key that has a column here, that column's name."""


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

    def other_columns(self) -> list[str]:
        """The SQL names of the columns that no key names."""
        return [sql for sql in self.columns.values() if sql.startswith("x")]

    def column(self, name: str) -> str | None:
        """The SQL name of a column, however its case and padding were written."""
        by_key = {column_key(header): sql for header, sql in self.columns.items()}
        return self.columns.get(name) or by_key.get(column_key(name))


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
    loaded, rules = (
        Loaded(""),
        TimeRules(spec.date_format or evidence.date_format, zone, zone or home),
    )
    for number, (table, sha256) in enumerate(_opened(database, root, spec)):
        named = {key: table.position(column) for key, column in _keys(spec).items() if column}
        used = [column for *its, column in taken if its == [table.name, table.sheet]]
        used += (table.columns[at] for at in named.values())
        chosen = {
            key: named[key] if key in named else _by_default(table, key, used)
            for key in _keys(spec)
        }
        headers = {key: table.columns[at] for key, at in chosen.items() if at is not None}
        others = {at: name for at, name in enumerate(table.columns) if at not in chosen.values()}
        for key, header in headers.items():
            if not loaded.column(header):
                loaded.columns[header] = key.removesuffix(CLOCK)
        if whole:
            chosen |= _other_columns(loaded, others)
        part = table.load(database, chosen)
        times = {
            key: [headers[it] for it in (key, key + CLOCK) if it in headers]
            for key in TIMES
            if key in headers
        }
        TimeColumns(database, part, table.name, times).normalise(rules)
        _append(database, loaded, part, number)
        names = []
        if isinstance(spec, InputsTable):
            # The id is not a field, but the column of fields' names might be one itself.
            names = [name for at, name in enumerate(table.columns) if at != chosen["id"]]
            names += (*table.nested, *table.keys_in_text(database))
        fields = tuple(dict.fromkeys(filter(None, names)))
        loaded.files.append(TableFile(table.name, table.sheet, sha256, fields, headers))
    return loaded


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
            opened = (
                open_table(database, data, name, wanted, spec.sheet, spec.encoding),
                digest(data),
            )
        except UndecodableError as error:
            advice = "or give the table's `encoding`; Excel's is usually windows-1252"
            raise InputError(f"{error.cause}, {advice}", name, error.line) from error
        del data  # the table keeps what it needs, and a large file is much of an audit's memory
        yield opened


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


def _append(database: ScratchDatabase, loaded: Loaded, part: str, number: int) -> None:
    database.run(f"ALTER TABLE {part} ADD COLUMN file INTEGER DEFAULT {number}")
    if not loaded.sql:
        loaded.sql = part
        return
    present = {row[0] for row in database.all(f"DESCRIBE {loaded.sql}")}
    for name, *_ in database.all(f"DESCRIBE {part}"):
        if name not in present:
            database.run(f"ALTER TABLE {loaded.sql} ADD COLUMN {name} VARCHAR")
    database.run(f"INSERT INTO {loaded.sql} BY NAME FROM {part}; DROP TABLE {part}")
