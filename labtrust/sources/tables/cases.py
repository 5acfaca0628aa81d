"""One case as its tables give it, and what the words in a review's cells mean."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from labtrust.decisions.outcomes import comparable
from labtrust.rdf.terms import Term
from labtrust.rules.evidence import folded
from labtrust.rules.oversight import VerdictKind
from labtrust.rules.policy import Policy
from labtrust.sources.tables.opened import opened
from labtrust.sources.tables.people import reviewer_node
from labtrust.tables.header import column_key


class Cells(Mapping[str, str]):
    """A row. A column is found whatever its letter case and padding, as it is in a spec."""

    __slots__ = ("_cells", "_positions")

    def __init__(self, positions: Mapping[str, int], cells: Sequence[str | None]) -> None:
        self._positions, self._cells = positions, cells

    def __getitem__(self, name: str) -> str:
        position = self._positions.get(name)
        if position is None:
            key = column_key(name)
            keyed = (at for its, at in self._positions.items() if column_key(its) == key)
            position = next(keyed, None)
        if position is None or (cell := self._cells[position]) is None:
            raise KeyError(name)
        return cell

    def __iter__(self) -> Iterator[str]:
        return (name for name, at in self._positions.items() if self._cells[at] is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class ReviewRow(NamedTuple):
    file: str
    reviewer: Term | None
    start: str | None
    end: str | None
    kind: VerdictKind | None
    """What the `verdict` cell means in policy."""
    word: str
    """The kind, or else the `verdict` cell if it is one word. A comment could be personal."""
    outcome: str
    sources: tuple[str, ...] | None
    """None if the table does not say what was opened."""

    def verdict(self, decided: str | None) -> str | None:
        """A kind of verdict if that can be told, or else the reviewer's word, if any."""
        if self.word or not self.outcome or decided is None:
            return self.word or None
        return "approved" if outcome_key(self.outcome) == outcome_key(decided) else "overridden"


class TableCase(NamedTuple):
    """A time is None if there is no column for it, and empty if its cell is."""

    id: str
    file: str
    outcome: str
    at: str | None
    acted_at: str | None
    truth: str | None
    fields: tuple[str, ...] | None
    """The fields of its inputs, if a row gives them."""
    inputs_file: str | None
    reviews: tuple[ReviewRow, ...] | None
    """None if there is no table of reviews."""
    columns: Mapping[str, str]
    groups: Mapping[str, str]


@lru_cache(maxsize=4096)
def outcome_key(outcome: str) -> str:
    """Two cells with the same key are the same outcome, as "decline" and "Declined" are."""
    key = comparable(outcome)
    if len(key) < 4 or not key.isalpha():
        return key
    stem = re.sub(r"(ed|e)$", "", re.sub(r"ied$", "y", key))
    return re.sub(r"(.)\1$", r"\1", stem)


_SYNONYMS = [
    set(map(outcome_key, words.split()))
    for words in ("approve accept grant", "decline reject deny refuse")
]


def in_words_of(outcome: str, decided: Mapping[str, str]) -> str:
    """As the AI writes it, if just one of its words means that. `decided` is by key."""
    key = outcome_key(outcome)
    alike = [it for words in _SYNONYMS if key in words for it in words & decided.keys()]
    return decided.get(alike[0] if len(alike) == 1 else key, outcome)


def says_yes_and_no(decided: Mapping[str, str]) -> bool:
    return all(words & decided.keys() for words in _SYNONYMS)


class ReviewReader:
    """Turns a review's cells into a `ReviewRow`, by policy's words."""

    def __init__(self, policy: Policy, outcome_column: str = "") -> None:
        self._kind_of = lru_cache(maxsize=4096)(policy.verdicts.kind_of)
        copies = policy.roles.copies_of_ai_output
        names = [outcome_column, *copies, *(name.removeprefix("ent-") for name in copies)]
        not_sources = set(filter(None, map(folded, [*names, *policy.roles.never_sources])))
        self._sources = lru_cache(maxsize=4096)(partial(opened, not_sources=not_sources))

    def read(self, file: str, cells: Sequence[str | None]) -> ReviewRow:
        reviewer, start, end, verdict, outcome, sources = cells
        kind, word = None, ""
        if verdict:
            kind = self._kind_of(verdict)
            word = kind or (verdict[:40] if verdict.isalpha() else "unrecognised")
        return ReviewRow(
            *(file, reviewer_node(reviewer), start, end, kind, word),
            outcome=outcome or "",
            sources=None if sources is None else self._sources(sources),
        )
