"""What the cases of one agent share: a graph, and the order of its times and reviewers' names.

Finding a graph's decisions, reviews and lineage compares these, and never measures or reads them.
So that is done once for each pattern, on made-up ones, and each case then puts in its own.
"""

from collections.abc import Callable, Mapping
from itertools import count
from operator import itemgetter
from typing import Any

from labtrust.decisions.detection import Named
from labtrust.decisions.reading import read_decisions
from labtrust.decisions.row_reader import decision_rows
from labtrust.decisions.rows import DecisionRow
from labtrust.evidence.bundle import Bundle, BundleFiles, WorkflowFiles
from labtrust.lazy import cached_property
from labtrust.rdf.graph import Graph
from labtrust.rdf.provenance import Provenance
from labtrust.rdf.terms import JH
from labtrust.rules.policy import Policy
from labtrust.sources.traces.outline import CaseOutline, FieldWriter

_FIRST, _STEP = 10**15, 10**6
"""The made-up times, in microseconds. No count in a row is as large."""
_NAME = "\0"
"""Stands for the name of a case."""
_PERSON = f"<{JH}{_NAME}{{:04}}>"
_short = Graph().short
_FILE = f"{_NAME}file"
"""Stands for the file in which it starts."""
Own = Mapping[int | str, Any]
"""A case's own time, reviewer, name or file for each made-up one."""
_Filler = Callable[[Own], Any]
"""It makes one case's copy of part of a row."""


def made_up(outline: CaseOutline) -> tuple[CaseOutline, Own]:
    """The outline with other times and reviewers in the same order, and the way back."""
    times = dict(zip(sorted(set(outline.times)), count(_FIRST, _STEP)))
    own: dict[int | str, Any] = dict(zip(times.values(), times, strict=True))
    people = {}
    for number, person in enumerate(sorted(outline.reviewers)):
        people[person] = other = _PERSON.format(number)
        own[other], own[_short(other)] = person, _short(person)
    others = tuple(map(times.get, outline.times)), tuple(map(people.get, outline.reviewers))
    return CaseOutline._make(outline[:-2] + others), own


class Pattern(Bundle):
    def __init__(self, outline: CaseOutline, policy: Policy, fields: FieldWriter) -> None:
        super().__init__(BundleFiles(_NAME, WorkflowFiles()))
        self.main.graph.add(outline.triples(fields))
        self.main.prov = provenance = Provenance(self.main.graph, None)
        self.counts = [*map(len, (provenance.entities, provenance.activities, provenance.agents))]
        self._policy = policy

    @cached_property
    def _fill_rows(self) -> _Filler | None:
        reading = read_decisions(self.main, self._policy.roles)
        rows = decision_rows(self, self._policy, Named())
        if not rows or reading.doubts or any(row.faults for row in rows):
            return None
        return _filler([row._replace(context_id=_NAME, file=_FILE) for row in rows])

    def rows_of(self, case: str, file: str, own: Own) -> list[DecisionRow] | None:
        """None if only the case's own graph can tell."""
        fill = self._fill_rows
        return fill and fill({**own, _NAME: case, _FILE: file})


def _filler(value: Any) -> _Filler | None:
    """None if the value holds no time and no name, so that every case can share it."""
    if type(value) is str and value.endswith(_NAME):
        return lambda own: value[:-1] + own[_NAME]
    if (type(value) is int and value >= _FIRST) or (type(value) is str and _NAME in value):
        return itemgetter(value)
    if not isinstance(value, list | tuple):
        return None
    varying = [(at, filler) for at, part in enumerate(value) if (filler := _filler(part))]
    kind: Any = type(value)

    def filled(own: Own) -> Any:
        parts = list(value)
        for at, filler in varying:
            parts[at] = filler(own)
        return parts if kind is list else tuple.__new__(kind, parts)

    return filled if varying else None
