"""Sorts counted decisions into groups, however the groups' names were typed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from labtrust.decisions.outcomes import comparable
from labtrust.tables.table import ERROR_VALUES, NOTHING
from labtrust.wording import printable

UNKNOWN, HIDDEN = "(unknown)", "(too small to show)"
# "None" is an answer, as to religion, and "NA" can be a people or a region.
_NO_ANSWER = (NOTHING - {"none"}) | ERROR_VALUES | {"?", "missing", "blank", "(blank)"}
_NO_ANSWER_IN_WORDS = re.compile(
    r"\(?(un(known|specified|disclosed|answered)|no (answer|response|data)"
    r"|not (known|stated|given|provided|specified|disclosed|answered|recorded|available|declared)"
    r"|(i )?(declined?|refused?)( to .*)?|(i )?(prefer|choose|would rather|rather) not\b.*"
    r"|(i )?(do not|don.t) (wish|want) to .*)\)?\.?"
)

Cells = tuple[str | None, ...]
"""A key for each column, or None where the group is unknown."""


class Grouping(NamedTuple):
    """One entry of `by`: a column, or an intersection of several."""

    names: tuple[str, ...]
    positions: tuple[int, ...]
    """Where its columns are among all that `by` names."""

    def __str__(self) -> str:
        return " and ".join(self.names)

    def group_of(self, cells: Cells) -> Cells | None:
        own = tuple(cells[at] for at in self.positions)
        return None if None in own else own


def groupings(by: Sequence[Sequence[str]]) -> tuple[list[str], list[Grouping]]:
    """The columns to read, and each grouping once."""
    columns = list(dict.fromkeys(name for names in by for name in names))
    distinct = {frozenset(names): tuple(dict.fromkeys(names)) for names in by}
    return columns, [Grouping(its, tuple(map(columns.index, its))) for its in distinct.values()]


@lru_cache(maxsize=4096)
def group_key(cell: str | None) -> str | None:
    """`Female`, ` female ` and `FEMALE` are one group."""
    text = " ".join(normalize("NFKC", cell or "").split())
    words = text.casefold().replace("_", " ")
    return None if words in _NO_ANSWER or _NO_ANSWER_IN_WORDS.fullmatch(words) else comparable(text)


class Spellings:
    """Names each group by its commonest spelling."""

    def __init__(self, written: Iterable[tuple[Cells, int]]) -> None:
        self._counts: defaultdict[tuple[int, str | None], Counter[str]] = defaultdict(Counter)
        for cells, n in written:
            for at, cell in enumerate(cells):
                self._counts[at, group_key(cell)][" ".join((cell or "").split())] += n

    def of(self, grouping: Grouping, group: Cells | None) -> Mapping[str, str]:
        if group is None:
            return dict.fromkeys(grouping.names, UNKNOWN)
        counts = (self._counts[key] for key in zip(grouping.positions, group, strict=True))
        chosen = (max(sorted(its), key=its.__getitem__) for its in counts)
        return {name: printable(it, 80) for name, it in zip(grouping.names, chosen, strict=True)}
