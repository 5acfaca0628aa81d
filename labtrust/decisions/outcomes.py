"""What each output states: its facts, from the envelopes or from the graph."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

from labtrust.evidence.bundle import Workflow
from labtrust.evidence.facts import SITUATION
from labtrust.evidence.userml import NotUserMLError, statements
from labtrust.evidence.vocabulary import OUTCOME
from labtrust.lazy import cached_property
from labtrust.rdf.terms import Term, text_of

_PADDED = {f"0{digit}" for digit in range(10)}  # 007 is a code, and is not 7
_SEPARATORS = re.compile(r"[\s_./,:;'\u2019()-]+")  # a sign, as in score<600, is kept

Stated = Mapping[str, Sequence[object]]
"""Each fact's values, by its predicate. `lt:outcome` is the fact called `outcome`."""


class StatedFacts:
    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow

    def of(self, entity: Term, *, only_decision: bool = False) -> Stated:
        """Facts that name no output are taken as those of a bundle's only decision."""
        if written := self._workflow.graph.objects(entity, OUTCOME):
            return {"outcome": list(map(text_of, written))}
        items = self._items.get(entity) or (self._items.get(None) if only_decision else None)
        facts: dict[str, list[object]] = {}
        for item in items or ():
            with suppress(NotUserMLError):
                for said in statements(item):
                    name = SITUATION if said.layer == SITUATION else said.predicate
                    facts.setdefault(name, []).append(said.value)
        return facts

    @cached_property
    def _items(self) -> dict[Term | None, list[object]]:
        """Payload items, by the output that they name, or else that their envelope passes on."""
        workflow, envelopes = self._workflow, self._workflow.envelopes
        items: dict[Term | None, list[object]] = {}
        for envelope in envelopes:
            # One envelope for each step points at that step's output. A lone one covers them all.
            passed = envelope.body.passed_artifact_pointer if len(envelopes) > 1 else None
            for item in envelope.body.semantic_payload:
                name = (item.get("artifact") if isinstance(item, dict) else None) or passed
                node = workflow.node(name, envelope) if isinstance(name, str) else None
                items.setdefault(node, []).append(item)
        return items


def comparable(value: object) -> str:
    """A value as a spec's is matched to it. Words lose case and separators, and 1.0 is 1."""
    text = str(value).strip()
    with suppress(ArithmeticError):
        if (number := Decimal(text)).is_finite() and text.lstrip("+-")[:2] not in _PADDED:
            return str(number.normalize())
    is_words = text[-1:].isalnum() and text[:1].isalpha()
    return (_SEPARATORS.sub("", text) if is_words else text).casefold()
