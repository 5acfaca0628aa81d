"""Finds the row that names a table's columns, below any title."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

MAX_TITLE_ROWS = 50
_VALUE = re.compile(r"[-+]?\d[\d\s.,:/TZ+-]*")


class FileRow(NamedTuple):
    """A row as the file has it, with the number that an editor or a spreadsheet shows."""

    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """A column's name without its letter case, padding, and choice of space, `_` or `-`."""
    plain = unicodedata.normalize("NFKC", name).replace("\ufeff", "").replace("\u200b", "")
    return re.sub(r"[\s_-]+", "_", plain.strip().casefold())


@lru_cache(maxsize=256)
def nearest_column(name: str, columns: tuple[str, ...]) -> str | None:
    by_key = {column_key(column): column for column in reversed(columns)}
    near = get_close_matches(column_key(name), by_key, n=1, cutoff=0.5)
    return by_key[near[0]] if near else None


def named_in(line: FileRow, wanted: Sequence[str]) -> int:
    """How many of the wanted names the row holds."""
    keys = set(map(column_key, line.cells))
    return sum(column_key(name) in keys for name in wanted)


def find_header(top: Sequence[FileRow], wanted: Sequence[str]) -> FileRow | None:
    """The header among a table's first rows. Only a title is ever passed over, never data."""
    filled = [line for line in top if line.filled]
    blank = {line.number for line in top if not line.filled}
    possible = [
        line
        for position, line in enumerate(filled[: MAX_TITLE_ROWS + 1])
        if all(_is_title(above, line, blank) for above in filled[:position])
    ]
    best = max(possible, key=lambda line: named_in(line, wanted), default=None)
    if best is None or named_in(best, wanted):
        return best
    # With no name to go by, a header is words, has rows below it, and is wider than any title.
    worded = [
        line
        for line in possible[1:]
        if line is not filled[-1] and not any(_VALUE.fullmatch(c.strip()) for c in line.cells)
    ]
    header = possible[0]
    for line in worded:
        if line.filled > header.filled and not _heads(header, line):
            header = line
    return header


def _heads(header: FileRow, below: FileRow) -> bool:
    """Whether `header` already names the columns of `below`, though it leaves some unnamed."""
    return header.filled > 1 and len(header.cells) == len(below.cells) < 2 * header.filled


def _is_title(above: FileRow, header: FileRow, blank: set[int]) -> bool:
    apart = any(above.number < number < header.number for number in blank)
    if apart and len(above.cells) != len(header.cells):
        return True
    return above.filled < header.filled if apart else above.filled <= header.filled / 2
