"""The ids by which the decisions of a batch, which share one context id, find their groups."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from labtrust.decisions.outcomes import Stated
from labtrust.evidence.envelope import Envelope
from labtrust.evidence.facts import facts_in
from labtrust.rules.evidence import folded

_OUTPUT = "art-"


class BatchGroups(NamedTuple):
    column: str
    """The header of the table's ids."""
    rows: Mapping[str, Mapping[str, str]]

    def of(self, decision: str, facts: Stated) -> Mapping[str, str] | None:
        """By a fact that is named like the column, or else by the decision's own name."""
        stated = {key: its[0] for key, its in facts.items() if len(its) == 1}
        ids = (*_stated_ids(stated, self.column), decision.removeprefix(_OUTPUT))
        return next((self.rows[id_] for id_ in ids if id_ in self.rows), None)


def possible_ids(envelopes: Iterable[Envelope], column: str) -> Iterator[str]:
    """The envelopes give these, so the graph need not be parsed twice."""
    for body in (envelope.body for envelope in envelopes):
        yield from (it.artifact_id.removeprefix(_OUTPUT) for it in body.artifacts_registry)
        for item in body.semantic_payload:
            if isinstance(item, dict):
                yield from _stated_ids(facts_in(item) or item, column)


def _stated_ids(facts: Mapping[str, object], column: str) -> Iterator[str]:
    return (str(value) for key, value in facts.items() if folded(key) == folded(column))
