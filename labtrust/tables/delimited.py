"""CSV as people save it: any usual separator, Excel's `sep=` line, a title and blank rows."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from labtrust.errors import InputError
from labtrust.files import MIB
from labtrust.tables.database import ScratchDatabase, quoted
from labtrust.tables.header import MAX_TITLE_ROWS, FileRow, find_header, named_in
from labtrust.tables.stray_quotes import swallowed_lines
from labtrust.tables.table import (
    MAX_ROW_BYTES,
    Chosen,
    TableReader,
    create,
    data_lines,
    load_lines,
    read_csv,
)

SEPARATORS = ",;\t|"
QUICK_FROM_BYTES = 100_000
_SEP_LINE = re.compile(r'"?sep=([^"\n])"?[,;\t ]*\n', re.IGNORECASE)


class UndecodableError(InputError):
    """The file is not in the encoding that it was read in."""


class DelimitedReader(TableReader):
    def __init__(self, data: bytes, name: str, wanted: Sequence[str], encoding: str | None) -> None:
        self.name, self._data = name, data.rstrip(b"\x1a")
        self._encoding = encoding or json.detect_encoding(self._data)
        self._refuse_binary()
        self._stated = _SEP_LINE.fullmatch(self._text().readline(100))
        separators = self._stated[1] if self._stated else SEPARATORS
        tops = {separator: self._top(separator) for separator in separators}
        headers = {separator: find_header(top, wanted) for separator, top in tops.items()}
        self._separator = max(separators, key=lambda s: _fit(headers[s], tops[s], wanted))
        header = headers[self._separator]
        if header is None:
            list(self._lines(self._separator))  # a quote that is never closed is the likelier cause
            raise InputError("the file is empty; expected a row that names the columns", name)
        self._header = header
        self._width = _width(header, tops[self._separator])
        super().__init__(name, header.cells, header.number)
        self._refuse_swallowed_rows(header)

    def _text(self) -> io.TextIOWrapper:
        """Decoded as it is read, with every kind of line ending as one."""
        return io.TextIOWrapper(io.BytesIO(self._data), self._encoding)

    def _refuse_binary(self) -> None:
        try:
            with self._text() as text:
                binary = any("\0" in chunk for chunk in iter(lambda: text.read(MIB), ""))
        except UnicodeError as error:
            readable = self._data.decode(self._encoding, "replace").partition("\ufffd")[0]
            cause = f"the text is not {self._encoding.upper()}; save the file as UTF-8"
            raise UndecodableError(
                cause.replace("-SIG", ""), self.name, readable.count("\n") + 1
            ) from error
        if binary:
            raise InputError("this is not text; a table is CSV, xlsx, Parquet or JSONL", self.name)

    def _top(self, separator: str) -> list[FileRow]:
        top: list[FileRow] = []
        with suppress(InputError):  # loading reports it, once the separator is known
            for line in islice(self._lines(separator), 4 * MAX_TITLE_ROWS):
                top.append(line)
        return top

    def _lines(self, separator: str) -> Iterator[FileRow]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        text = self._text()
        number = first = 2 if self._stated and text.readline() else 1
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield FileRow(number, cells)
                number = reader.line_num + first
        except csv.Error as error:
            cause = "a quote opens a cell and does not close it; write a quote in a cell as two"
            if "limit" in str(error):
                cause = f"a cell is longer than the limit of {MAX_ROW_BYTES // MIB} MiB"
            raise InputError(f"not valid CSV: {cause}", self.name, number) from error

    def _may_hold_objects(self) -> Sequence[int]:
        return super()._may_hold_objects() if b"{" in self._data else ()

    def load(self, database: ScratchDatabase, chosen: Chosen) -> str:
        if len(self._data) >= QUICK_FROM_BYTES and (name := self._quickly(database, chosen)):
            return name
        return load_lines(database, self._even_lines(), chosen, self.name)

    def _even_lines(self) -> Iterator[FileRow]:
        """A row with a cell too few or too many has its values under the wrong names."""
        named = len(self.columns)
        for line in data_lines(self._lines(self._separator), self._header):
            found = len(line.cells)
            if found != self._width or "".join(line.cells[named:]).strip():
                where = f"nothing is in column {found + 1}"
                if found >= min(named, self._width):
                    where = f"put quotes round a value that holds {self._separator!r}"
                expected = named if found == self._width else self._width
                cause = f"expected {expected} values, found {found}; {where}"
                raise InputError(cause, self.name, line.number)
            if "\n" in "".join(line.cells):
                self._refuse_swallowed_rows(line)
            yield line if found >= named else FileRow(line.number, [*line.cells, *[""] * named])

    def _refuse_swallowed_rows(self, line: FileRow) -> None:
        is_header = line is self._header
        if more := swallowed_lines(line.cells, self._separator, self._is_padded, is_header):
            raise InputError(
                f"a quote opens a cell that runs to row {line.number + more}, and its lines look "
                "like rows; remove the stray quotes, or if it is one note, save the table as xlsx",
                self.name,
                line.number,
            )

    @cached_property
    def _is_padded(self) -> bool:
        """Whether the header, or the row below it, has a space after each separator."""
        mark = self._separator
        top = islice(self._text(), self._header.number - 1, self._header.number + 1)
        return any(0 < line.count(f"{mark} ") == line.count(mark) for line in top)

    def _quickly(self, database: ScratchDatabase, chosen: Chosen) -> str | None:
        """Let DuckDB parse a large file, and keep that only if each line became one whole row."""
        import duckdb

        width, skipped = self._width, self._header.number
        if width != len(self.columns):
            return None
        cells = [f"c{position}" for position in range(width)]
        # Short and long rows, blank rows and a second header are left to the careful reader.
        odd = (
            f"{cells[-1]} IS NULL OR c{width} IS NOT NULL "
            f"OR NOT regexp_matches(concat({', '.join(cells)}), '[!-~]') "
            f"OR ends_with(c0, {quoted(self._header.cells[0].lstrip(chr(0xFEFF)))}) "
            f"AND ltrim({cells[-1]}) = {quoted(self._header.cells[-1])}"
        )
        with database.scratch_file() as path, suppress(duckdb.Error):
            if (lines := self._copy_body(path)) is None:
                return None
            options = f"delim = {quoted(self._separator)}, null_padding = true, nullstr = '\n'"
            rows = read_csv(path, width + 1, 0, options)
            name = create(
                database,
                f"{rows} WHERE NOT coalesce({odd}, true)",
                f"(row_number() OVER () + {skipped})",
                {name: None if at is None else cells[at] for name, at in chosen.items()},
            )
            if database.first(f"SELECT count(*) FROM {name}")[0] == lines:
                return name
            database.run(f"DROP TABLE {name}")
        return None

    def _copy_body(self, path: Path) -> int | None:
        """Count the lines below the header. None if a quote is padded: parsers differ on that."""
        count = blank_at_end = 0
        with self._text() as text, path.open("w", encoding="utf-8", newline="") as body:
            list(islice(text, self._header.number))
            while chunk := text.read(MIB) + text.readline():
                if ' "' in chunk or '" ' in chunk:
                    return None
                body.write(chunk)
                count += chunk.count("\n") + (chunk[-1] != "\n")
                blank_at_end = max(len(chunk) - len(chunk.rstrip("\n")) - 1, 0)
        return count - blank_at_end


def _fit(header: FileRow | None, top: Sequence[FileRow], wanted: Sequence[str]) -> tuple[int, ...]:
    """How well a separator explains the file's first rows."""
    if header is None:
        return (-1,)
    below = list(data_lines(top, header))
    even = sum(len(line.cells) == len(header.cells) for line in below)
    return named_in(header, wanted), header.filled > 1, even, header.filled


def _width(header: FileRow, top: Sequence[FileRow]) -> int:
    """Some tools end every row with a separator but not the header, or the other way round."""
    widths = {len(line.cells) for line in data_lines(top, header)}
    named = max(position for position, cell in enumerate(header.cells, 1) if cell.strip())
    if len(widths) != 1:
        return len(header.cells)
    (width,) = widths
    ends_empty = all(not line.cells[-1].strip() for line in data_lines(top, header))
    return width if named <= width <= len(header.cells) + ends_empty else len(header.cells)
