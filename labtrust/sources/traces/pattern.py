"""What the cases of one agent share: a graph, and the order of its times.

Finding a graph's decisions, reviews and lineage compares times and never measures them. So that is
done once for each pattern, on made-up times, and each case then puts its own in their place.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from labtrust.decisions.detection import Named
from labtrust.decisions.reading import read_decisions
from labtrust.decisions.row_reader import decision_rows
from labtrust.decisions.rows import DecisionRow
from labtrust.evidence.bundle import Bundle, BundleFiles, WorkflowFiles
from labtrust.lazy import cached_property
from labtrust.rdf.provenance import Provenance
from labtrust.rules.policy import Policy
from labtrust.sources.traces.outline import CaseOutline, FieldWriter

_FIRST, _STEP = 10**15, 10**6
"""The made-up times, in microseconds. No count in a row is as large."""
_NAME = "\0"
"""Stands for the name of a case."""
_Filler = Callable[[Mapping[int, int], str], Any]
"""Given a case's times and name, it makes that case's own copy of part of a row."""


def stand_ins(times: Sequence[int]) -> dict[int, int]:
    """A made-up time for each, in the same order."""
    return {time: _FIRST + _STEP * rank for rank, time in enumerate(sorted(set(times)))}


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
        return _filler([row._replace(context_id=_NAME) for row in rows])

    def rows_of(self, case: str, file: str, times: Mapping[int, int]) -> list[DecisionRow] | None:
        """`times` has the case's time for each made-up one. None if only its graph can tell."""
        fill = self._fill_rows
        return fill and [row._replace(file=file) for row in fill(times, case)]


def _filler(value: Any) -> _Filler | None:
    """None if the value holds no time and no name, so that every case can share it."""
    if type(value) is int and value >= _FIRST:
        return lambda times, _: times[value]
    if type(value) is str and value.endswith(_NAME):
        return lambda _, case: value[:-1] + case
    if not isinstance(value, list | tuple):
        return None
    varying = [(at, filler) for at, part in enumerate(value) if (filler := _filler(part))]
    kind: Any = type(value)

    def filled(times: Mapping[int, int], case: str) -> Any:
        parts = list(value)
        for at, filler in varying:
            parts[at] = filler(times, case)
        return parts if kind is list else tuple.__new__(kind, parts)

    return filled if varying else None
