"""Finds the outputs that may be decisions, by the names in a spec and the roles in policy."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from labtrust.decisions.cast import Cast
from labtrust.decisions.outcomes import StatedFacts
from labtrust.evidence.bundle import Workflow
from labtrust.evidence.format import first_run
from labtrust.evidence.vocabulary import FAILED, SUPPORTS
from labtrust.rdf.terms import GENERATED_BY, Term


class Named(NamedTuple):
    """What a spec names. With no activity and no entity, the roles in policy find the decisions."""

    activities: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    supposed: frozenset[Term] = frozenset()
    """Unmarked steps of one graph that are taken for actions, to see what would follow."""


class Decision(NamedTuple):
    entity: Term
    activities: Sequence[Term]
    """The activities that made it."""


class Fault(NamedTuple):
    """Something in the evidence that is wrong or unusable, by its finding code."""

    subject: Term | None
    code: str
    message: str


class Candidates:
    """Every output of a deciding step. Some of them turn out to be drafts."""

    def __init__(self, workflow: Workflow, cast: Cast, outcomes: StatedFacts, named: Named) -> None:
        graph, provenance = workflow.graph, workflow.prov
        self._workflow, self._graph, self._outcomes = workflow, graph, outcomes
        self.doubts: list[Fault] = []
        activities = self._found("activity", named.activities, provenance.activities)
        entities = self._found("entity", named.entities, provenance.entities)
        makers = {maker for entity in entities for maker in graph.objects(entity, GENERATED_BY)}
        self.deciding = cast.deciding_activities | activities | makers
        self.made_by: dict[Term, Sequence[Term]] = {}
        """Each candidate, with the activities that made it."""
        self.supporting: dict[Term, list[Term]] = {}
        """Each rationale or score, with the candidates that it goes with."""
        exact = activities.intersection(chain(*map(workflow.named, named.activities)))
        for entity in sorted(entities):
            own = graph.objects(entity, GENERATED_BY)
            # A spec that names both says that this activity had a hand in this decision.
            self.made_by[entity] = own if activities.intersection(own) else [*own, *exact]
        for activity in sorted(self.deciding):
            self._add_outputs(activity, entities)
        self._set_aside_supporting(entities)
        if not (self.deciding or named.activities or named.entities):
            cause = "no software has a deciding role, and the spec names no decision"
            self.doubts.append(Fault(None, "decision_not_found", cause))

    def _found(self, kind: str, names: Iterable[str], present: set[Term]) -> set[Term]:
        wanted = {term for name in names for term in self._workflow.named(name)}
        found = with_repeats(wanted, present)
        for term in sorted(wanted - found - set(map(first_run, found))):
            cause = f"the graph has no {kind} {self._graph.short(term)}"
            self.doubts.append(Fault(term, "decision_not_found", cause))
        return found

    def _add_outputs(self, activity: Term, named: set[Term]) -> None:
        graph = self._graph
        outputs = graph.subjects(GENERATED_BY, activity)
        if not outputs and not graph.objects(activity, FAILED):
            cause = f"{graph.short(activity)} generated no entity"
            self.doubts.append(Fault(activity, "decision_not_found", cause))
        chosen = sorted(named.intersection(outputs))
        kinds = {frozenset(self._outcomes.of(entity)) for entity in chosen} - {frozenset()}
        for output in outputs:
            # Beside a named output, one that states the same facts is another item of a batch.
            if not chosen or frozenset(self._outcomes.of(output)) in kinds:
                self.made_by.setdefault(output, graph.objects(output, GENERATED_BY))
            elif output not in named:
                self.supporting[output] = chosen

    def _set_aside_supporting(self, named: set[Term]) -> None:
        claims = self._graph.edges(SUPPORTS)
        for output, supported in claims.items():
            # An output cannot escape review by supporting itself, or something never judged.
            judged = [it for it in supported if it in self.made_by and it not in claims]
            if judged and output not in named:
                self.made_by.pop(output, None)
                self.supporting[output] = judged

    def behind(self, node: Term) -> Sequence[Term] | None:
        """The candidates that `node` is or supports. None for any other node."""
        return (node,) if node in self.made_by else self.supporting.get(node)


def with_repeats(wanted: set[Term], present: set[Term]) -> set[Term]:
    """Those of `wanted` that are present, and their re-runs: `act-score-2` after `act-score`."""
    if not wanted:
        return wanted
    return {term for term in present if term in wanted or first_run(term) in wanted}
