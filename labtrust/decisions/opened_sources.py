"""Tells a decision's sources from the AI's own output, and from another case's records."""

from labtrust.decisions.cast import holding
from labtrust.decisions.detection import Candidates
from labtrust.decisions.reviews import Ancestry
from labtrust.evidence.bundle import Workflow
from labtrust.evidence.format import BORROWED_FROM
from labtrust.evidence.sameness import telling_hashes
from labtrust.evidence.vocabulary import FAILED
from labtrust.lazy import cached_property
from labtrust.rdf.graph import reachable
from labtrust.rdf.terms import ARTIFACT_TYPE, GENERATED_BY, Term, is_literal
from labtrust.rules.evidence import folded
from labtrust.rules.oversight import Roles


class OpenedSources:
    def __init__(
        self, workflow: Workflow, roles: Roles, found: Candidates, ancestry: Ancestry
    ) -> None:
        self._workflow, self._roles = workflow, roles
        self._found, self._ancestry = found, ancestry

    def is_source(self, entity: Term, decision: Term) -> bool:
        provenance, ancestry = self._workflow.prov, self._ancestry
        if is_literal(entity) or entity in provenance.activities or entity in provenance.agents:
            return False
        if entity in self._never:
            return False
        if entity in self._from_the_ai:
            # What came of an earlier decision, such as its verdict, can be a source for this one.
            is_earlier = ancestry.fed(entity, decision) and not ancestry.fed(decision, decision)
            return is_earlier and entity in self._after_a_decision
        if ancestry.fed_any(entity):
            return ancestry.fed(entity, decision)
        if twins := self._twins.get(entity):
            return any(ancestry.fed(twin, decision) for twin in twins)
        if entity in self._of_other_cases:
            return False
        # It fed no decision. It is still another case's if it was made only from that case's data.
        origins = reachable(
            [entity], lambda it: None if ancestry.fed_any(it) else provenance.inputs.get(it)
        )
        inputs = list(filter(ancestry.fed_any, origins))
        return not inputs or any(ancestry.fed(it, decision) for it in inputs)

    @cached_property
    def _never(self) -> set[Term]:
        """What tells of the system, and not of the case."""
        kinds = frozenset(map(folded, self._roles.never_sources))
        return holding(self._workflow.graph, ARTIFACT_TYPE, kinds)

    @cached_property
    def _twins(self) -> dict[Term, tuple[Term, ...]]:
        """For a record that was loaded again, the entities with its content that fed a decision."""
        twins: dict[Term, tuple[Term, ...]] = {}
        for holders in telling_hashes(self._workflow).values():
            twins |= dict.fromkeys(holders, tuple(filter(self._ancestry.fed_any, holders)))
        return twins

    @cached_property
    def _of_other_cases(self) -> set[Term]:
        """Of those that fed no decision: another recorder's, or the input of a failed attempt."""
        workflow = self._workflow
        failed = workflow.graph.edges(FAILED)
        return reachable(failed, workflow.prov.inputs.get).union(
            workflow.graph.edges(BORROWED_FROM)
        )

    @cached_property
    def _after_a_decision(self) -> set[Term]:
        """What came of a decision in a later step that did not itself decide."""
        made, deciding = self._workflow.graph.edges(GENERATED_BY), self._found.deciding
        later = reachable(self._found.made_by, self._workflow.prov.outputs.get)
        return {entity for entity in later if deciding.isdisjoint(made.get(entity, ()))}

    @cached_property
    def _from_the_ai(self) -> set[Term]:
        """The AI's outputs, copies of them, and all that was derived from either."""
        workflow = self._workflow
        outputs = {*self._found.made_by, *self._found.supporting}
        copies = set(map(workflow.graph.resolve, self._roles.copies_of_ai_output))
        for holders in workflow.hashes.values():
            if not outputs.isdisjoint(holders):
                copies.update(holders)
        return outputs | copies | reachable(outputs | copies, workflow.prov.outputs.get)
