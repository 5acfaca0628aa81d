"""What the four formats have in common: named columns, and rows of text."""

import csv
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence

from labtrust.errors import InputError
from labtrust.files import MIB
from labtrust.tables.database import ScratchDatabase, quoted
from labtrust.tables.header import FileRow, column_key, nearest_column
from labtrust.wording import printable

MAX_COLUMNS = 16_384
MAX_ROW_BYTES = 16 * MIB

Chosen = Mapping[str, int | None]
"""The SQL name of each column to load, and its position. One with no position is NULL."""

NOTHING = frozenset({"", "-", "--", "null", "none", "nan", "nat", "n/a", "#n/a", "<na>", "\\n"})
"""How exports write an empty cell, in lower case."""
UNFINISHED = frozenset({"pending", "open", "in progress", "in_progress", "assigned", "queued"})
"""What a queue's export has in a cell that is still to be filled in."""
ERROR_VALUES = frozenset(
    {"#ref!", "#value!", "#name?", "#div/0!", "#num!", "#null!", "#spill!", "#calc!", "#error!"}
)
"""What a spreadsheet shows for a formula with no result. The cell is unknown, and not empty."""

KEY_BREAK = "\x1f"
_KEY = r"""[{,]\s*\\?["']?([^"'{}\[\],:=\\]{1,100})\\?["']?\s*[:=]"""
_PADDING = " \t\n\r\u00a0\u200b\ufeff"


class TableReader(ABC):
    """One file's table. Its header has been read, and its rows are read by `load`."""

    def __init__(self, name: str, columns: Sequence[str], header_line: int | None = None) -> None:
        if len(columns) > MAX_COLUMNS:
            cause = f"the table has {len(columns):,} columns; the limit is {MAX_COLUMNS:,}"
            raise InputError(cause, name, header_line)
        self.name, self.header_line = name, header_line
        self.columns = [column.strip(_PADDING) for column in columns]
        self.sheet: str | None = None
        self.sheets = 1
        """How many sheets its file has."""
        self._positions: dict[str, list[int]] = {}
        for position, column in enumerate(self.columns):
            self._positions.setdefault(column_key(column), []).append(position)

    def find(self, column: str) -> int | None:
        found = self._positions.get(column_key(column), [])
        exact = [position for position in found if self.columns[position] == column]
        if len(found) > 1 and len(exact) != 1:
            numbers = " and ".join(str(position + 1) for position in found[:2])
            cause = f"columns {numbers} are both named {column!r}; rename one"
            raise InputError(cause, self.name, self.header_line)
        return next(iter(exact or found), None)

    def position(self, column: str) -> int:
        if (found := self.find(column)) is not None:
            return found
        # Only a near name is shown. In a file with no header, the "names" are someone's values.
        hint = "the header is the first row below any title"
        if near := nearest_column(column, tuple(self.columns)):
            hint = f"did you mean {printable(near, 60)!r}?"
        raise InputError(f"no column is named {column!r}; {hint}", self.name, self.header_line)

    def common_fields(self, but: int | None) -> list[str]:
        """The names that every row has, even if its cell is empty. `but` is a column to omit."""
        return [name for at, name in enumerate(self.columns) if at != but]

    def own_fields(self, database: ScratchDatabase, but: int | None) -> str | None:
        """An SQL table of each `line` and the further `keys` that this row has, if any may."""
        chosen = {f"c{at}": at for at in self._may_hold_objects()}
        return with_keys(database, self.load(database, chosen), list(chosen)) if chosen else None

    def _may_hold_objects(self) -> Sequence[int]:
        """The columns in which a cell could be an object that was written as text."""
        return range(len(self.columns))

    @abstractmethod
    def load(self, database: ScratchDatabase, chosen: Chosen) -> str:
        """Make an SQL table of `line` and the chosen columns as trimmed text, and name it."""


def with_keys(database: ScratchDatabase, table: str, cells: Sequence[str], more: str = "") -> str:
    """Replace a table with a list of the `keys` of the objects in each row's cells.

    Objects may be written as by JSON, Python or DuckDB. `more` is a column of further keys, which
    `KEY_BREAK` joins into one item of the list.
    """
    objects = ", ".join(f"if({it}[1] = '[' OR contains({it}, '{{'), {it}, '')" for it in cells)
    found = f"regexp_extract_all(concat_ws('[]', {objects}), {quoted(_KEY)}, 1)"
    keys = f"list_append({found}, {more})" if more else found
    name = database.new_name()
    database.run(f"CREATE TABLE {name} AS SELECT line, {keys} AS keys FROM {table}")
    database.run(f"DROP TABLE {table}")
    return name


def create(database: ScratchDatabase, rows: str, line: str, cells: Mapping[str, str | None]) -> str:
    """Store a query's rows. `line` and `cells` are SQL expressions over them."""
    name = database.new_name()
    columns = [f"{line}::INTEGER AS line", *(f'{_tidy(c)} AS "{n}"' for n, c in cells.items())]
    database.run(f"CREATE TABLE {name} AS SELECT {', '.join(columns)} FROM {rows}")
    return name


def _tidy(cell: str | None) -> str:
    if cell is None:
        return "NULL::VARCHAR"
    # Exports write ="007" so that Excel keeps the zeros.
    bare = f"""regexp_replace(trim({cell}, {quoted(_PADDING)}), '^="(.*)"$', '\\1')"""
    plain = f"ascii({cell}) BETWEEN 33 AND 60 OR ascii({cell}) BETWEEN 62 AND 126"
    return (
        f"CASE WHEN ({plain}) AND strlen({cell}) = length({cell}) AND ascii({cell}[-1]) > 32 "
        f"THEN {cell} ELSE coalesce(nfc_normalize({bare}), '') END"
    )


def read_csv(path: object, width: int, longest: int, options: str) -> str:
    """DuckDB's reader with all its guessing off, since a guess can skip rows."""
    columns = ", ".join(f"c{position}: 'VARCHAR'" for position in range(width))
    room = max(longest + 1024, MIB)
    return (
        f"read_csv({quoted(str(path))}, columns = {{{columns}}}, auto_detect = false, "
        "header = false, quote = '\"', escape = '\"', comment = '', strict_mode = true, "
        f"compression = 'none', hive_partitioning = false, max_line_size = {room}, "
        f"buffer_size = {4 * room}, {options})"
    )


def load_lines(
    database: ScratchDatabase, lines: Iterable[FileRow], chosen: Chosen, file: str
) -> str:
    """Load rows that Python has parsed, by way of a plain CSV file."""
    positions = sorted({position for position in chosen.values() if position is not None})
    longest = 0
    with database.scratch_file() as path:
        with path.open("w", encoding="utf-8", errors="replace", newline="") as plain:
            write = csv.writer(plain, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow
            for number, cells in lines:
                size = write([number, *[cells[position] for position in positions]])
                if size > longest and (longest := size) > MAX_ROW_BYTES:
                    cause = f"the row is longer than the limit of {MAX_ROW_BYTES // MIB} MiB"
                    raise InputError(cause, file, number)
        rows = read_csv(path, len(positions) + 1, 4 * longest, "delim = ',', parallel = false")
        names = {position: f"c{number}" for number, position in enumerate(positions, 1)}
        columns = {name: None if at is None else names[at] for name, at in chosen.items()}
        return create(database, rows, "c0", columns)


def data_lines(lines: Iterable[FileRow], header: FileRow) -> Iterator[FileRow]:
    """The rows below the header, but for blank ones and repeats of it where files were joined."""
    names = [cell.lstrip("\ufeff") for cell in header.cells]
    for line in lines:
        number, cells = line
        if number > header.number and "".join(cells).strip():
            repeats = len(cells) > 1 and list(cells[1:]) == names[1:]
            if not repeats or cells[0].lstrip("\ufeff") != names[0]:
                yield line
