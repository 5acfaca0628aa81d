"""Tells a note of several lines from the rows that two stray quotes have made into one cell.

Both are valid CSV. Two stray quotes give a row of the right width only if they are in one column,
so the cell then starts with the rest of one row and ends with the beginning of another.
"""

import re
from collections.abc import Sequence

_WORD = re.compile(r"[^\W_]+")


def swallowed_lines(cells: Sequence[str], separator: str, padded: bool, is_header: bool) -> int:
    """How many further lines a cell holds, if they look like rows. Otherwise 0.

    `padded` says that the file's rows have a space after each separator, as prose does.
    """
    for column, cell in enumerate(cells):
        if "\n" not in cell:
            continue
        first, *between, last = (line.split(separator) for line in cell.split("\n"))
        if column + len(first) < len(cells) or len(last) <= column:
            continue
        whole = (line for line in between if len(line) >= len(cells))
        lines = [(column, first), *((0, line) for line in whole), (0, last)]
        for start, parts in lines:
            is_prose = not padded and all(part.startswith(" ") for part in parts[1:])
            pairs = [
                (part.strip(), cells[at].strip())
                for at, part in enumerate(parts[: len(cells) - start], start)
                if at != column
            ]
            if pairs and not is_prose and (is_header or _resemble(pairs)):
                return len(between) + 1
    return 0


def _resemble(pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether an id or a date has its column's form, or digits are just where the row has them."""
    forms = [(_form(part), _form(own)) for part, own in pairs if part and own]
    return any(its == own and "9" in own for its, own in forms) or all(
        ("9" in its) == ("9" in own) for its, own in forms
    )


def _form(cell: str) -> str:
    """`APP-0017` has the form `a-9`."""
    return _WORD.sub(lambda word: "a" if word[0].isalpha() else "9", cell)
