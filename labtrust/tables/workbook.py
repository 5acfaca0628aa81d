"""Excel workbooks, read with python-calamine."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from datetime import date, datetime
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from labtrust.errors import InputError, unknown
from labtrust.files import MAX_FILE_BYTES, MIB
from labtrust.tables.database import ScratchDatabase
from labtrust.tables.header import MAX_TITLE_ROWS, FileRow, find_header, named_in
from labtrust.tables.table import Chosen, TableReader, data_lines, load_lines

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_SHEET_CELLS = 20_000_000
# A cell that holds something. One that is only formatted closes its own tag.
_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r\s*=\s*["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")
_ERROR_TYPE = re.compile(rb"""(<(?:\w+:)?c\s[^<>]*?\bt\s*=\s*["'])e(?=["'])""")
# A formula with no stored result. One whose result is empty text has the type "str".
_UNCALCULATED = re.compile(
    rb"""<((?:\w+:)?)c\s(?![^<>]*["']str["'])[^<>]*?\b(r="\w+")[^<>]*(?<!/)>\s*"""
    rb"<\1f\b[^<>]*(?:/>|>[^<>]*</\1f>)\s*(?:<\1v\s*/>|<\1v></\1v>)?\s*</\1c>"
)


class SheetReader(TableReader):
    def __init__(self, name: str, title: str, lines: list[FileRow], header: FileRow) -> None:
        super().__init__(name, header.cells, header.number)
        self.sheet, self._lines, self._header = title, lines, header

    def load(self, database: ScratchDatabase, chosen: Chosen) -> str:
        return load_lines(database, data_lines(self._lines, self._header), chosen, self.name)


def open_sheets(
    data: bytes, name: str, wanted: Sequence[str], patterns: Sequence[str]
) -> list[TableReader]:
    """The sheets that `patterns` match and that are not empty, or else the one with the columns."""
    sheets, count = _read_sheets(data, name, patterns)
    headers = {
        title: header
        for title, lines in sheets.items()
        if (header := find_header(lines[: 4 * MAX_TITLE_ROWS], wanted))
    }
    if not headers:
        raise InputError("the workbook is empty; expected a row that names the columns", name)
    titles = list(headers)
    if not patterns:
        most = max(named_in(header, wanted) for header in headers.values())
        best, *rivals = (title for title in titles if named_in(headers[title], wanted) == most)
        if rivals and most == len(wanted):
            cause = f"the sheets {best!r} and {rivals[0]!r} could each be the table"
            raise InputError(f"{cause}; name one or list them in `sheet`", name)
        titles = [best]
    readers: list[TableReader] = [SheetReader(name, it, sheets[it], headers[it]) for it in titles]
    for reader in readers:
        reader.sheets = count
    return readers


def _read_sheets(
    data: bytes, name: str, patterns: Sequence[str]
) -> tuple[dict[str, list[FileRow]], int]:
    """The rows of the sheets that are asked for, and how many sheets there are."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(_prepared(data, name))
        titles: list[str] = []
        for pattern in patterns or ["*"]:  # Excel allows none of `*?[]` in a sheet's name
            if not (found := [title for title in book.sheet_names if fnmatchcase(title, pattern)]):
                raise InputError(unknown("sheet", pattern, book.sheet_names), name)
            titles += found
        sheets = (
            book.get_sheet_by_name(it, load_merged_cells=True) for it in dict.fromkeys(titles)
        )
        return {sheet.name: _as_lines(sheet) for sheet in sheets}, len(book.sheet_names)
    except (
        *(CalamineError, zipfile.BadZipFile, zlib.error),
        *(EOFError, OSError, OverflowError, RuntimeError, ValueError),
    ) as error:
        cause = "not a valid xlsx workbook, or it has a password; save it again as xlsx or CSV"
        raise InputError(cause, name) from error


def _prepared(data: bytes, name: str) -> io.BytesIO:
    """A copy that calamine can read safely, and without loss."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(copy, "w") as rewritten:
        if sum(part.file_size for part in archive.infolist()) > MAX_FILE_BYTES:
            cause = f"the workbook unpacks to more than the limit of {MAX_FILE_BYTES // MIB} MiB"
            raise InputError(cause, name)
        for path in dict.fromkeys(archive.namelist()):
            part = archive.read(path)
            _refuse_wide_span(part, name)
            rewritten.writestr(path, _with_errors_as_text(part))
    copy.seek(0)
    return copy


def _refuse_wide_span(part: bytes, name: str) -> None:
    """A sheet is held as a full grid, so two cells far apart would take all the memory there is."""
    letters, rows = set[bytes](), 0
    for start in range(0, len(part), MIB):  # in pieces, each from one tag's start, to save memory
        begin, end = (part.find(b"<", at) % (len(part) + 1) for at in (start, start + MIB))
        if cells := _CELL.findall(part, begin, end):
            columns, numbers = zip(*cells, strict=True)
            letters.update(columns)
            rows = max(rows, *(int(number[:12]) for number in set(numbers)))
    if rows * max(map(_column_number, letters), default=0) > MAX_SHEET_CELLS:
        cause = f"a sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells"
        raise InputError(f"{cause}; save it as CSV", name)


def _with_errors_as_text(part: bytes) -> bytes:
    """calamine reads a formula with no result as an empty cell, which would say "not acted on"."""
    if b'"e"' in part or b"'e'" in part:
        part = _ERROR_TYPE.sub(rb"\1str", part)
    if b"<f" in part or b":f" in part:
        part = _UNCALCULATED.sub(rb'<\1c \2 t="str"><\1v>#CALC!</\1v></\1c>', part)
    return part


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[:-9:-1]))


def _as_lines(sheet: "CalamineSheet") -> list[FileRow]:
    rows = sheet.to_python(skip_empty_area=False)
    # A cell that is merged down several rows is stored once, and says the same of each.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left] = rows[top][left]
    # Excel stores midnight as a bare day, so that is a time only in a column of times.
    timed = [datetime in map(type, column) for column in zip(*rows, strict=True)]
    return [FileRow(n, list(map(_as_text, row, timed))) for n, row in enumerate(rows, 1)]


def _as_text(cell: object, timed: bool) -> str:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n").replace("\0", "")
    if isinstance(cell, datetime):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, date) and timed:
        return f"{cell.isoformat()}T00:00:00"
    return str(cell).lower()
