"""Opens a table in any format. A cell is always text, and no data row is ever skipped."""

import gzip
import io
import zlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import PurePath

from labtrust.errors import InputError
from labtrust.files import MAX_FILE_BYTES, MIB
from labtrust.tables.database import ScratchDatabase
from labtrust.tables.delimited import DelimitedReader
from labtrust.tables.json_lines import JsonLinesReader
from labtrust.tables.parquet import ParquetReader
from labtrust.tables.table import TableReader
from labtrust.tables.workbook import open_sheets


def open_tables(
    database: ScratchDatabase,
    data: bytes,
    name: str,
    wanted: Sequence[str] = (),
    sheets: Sequence[str] = (),
    encoding: str | None = None,
) -> list[TableReader]:
    """One table, unless `sheets` names several of a workbook.

    `name` gives the format. `wanted` columns help to find the header, separator and sheet.
    """
    if name.lower().endswith(".gz"):
        data = _unpacked(data, name)
    if not data:
        raise InputError("the file is empty; expected a row that names the columns", name)
    match suffix := PurePath(name.lower().removesuffix(".gz")).suffix:
        case ".xlsx" | ".xlsm":
            return open_sheets(data, name, wanted, sheets)
        case ".parquet" | ".pq":
            return [ParquetReader(data, name, database)]
        case ".jsonl" | ".ndjson" | ".json":
            return [JsonLinesReader(data, name, wanted)]
        case ".xls" | ".ods" | ".numbers" | ".zip":
            cause = f"a {suffix} file is not read; save the table as CSV, xlsx, Parquet or JSONL"
            raise InputError(cause, name)
    return [DelimitedReader(data, name, wanted, encoding)]


def _unpacked(data: bytes, name: str) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError("the gzip file is damaged or ends early", name) from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_FILE_BYTES // MIB} MiB", name)
    return data


def read_column(data: bytes, name: str, column: str) -> list[str]:
    """Every cell of one column, empty ones included."""
    with closing(ScratchDatabase()) as database:
        (table,) = open_tables(database, data, name, [column])
        loaded = table.load(database, {"cell": table.position(column)})
        return [cell for (cell,) in database.all(f"SELECT cell FROM {loaded}")]


def read_rows(data: bytes, name: str) -> list[dict[str, str]]:
    """Every row, by column name. Each value must have a name, and no name two values."""
    with closing(ScratchDatabase()) as database:
        (table,) = open_tables(database, data, name)
        for column in filter(None, table.columns):
            table.find(column)
        loaded = table.load(database, {f"c{at}": at for at in range(len(table.columns))})
        rows = []
        for line, *cells in database.all(f"FROM {loaded}"):
            pairs = list(zip(table.columns, cells, strict=True))
            if any(cell for column, cell in pairs if not column):
                cause = "a value is in a column that the header does not name"
                raise InputError(cause, name, line)
            rows.append({column: cell for column, cell in pairs if column})
        return rows
