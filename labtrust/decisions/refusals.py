"""What became of a rejection or an override: whether it was lifted, and what went against it."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from labtrust.decisions.reading import Reading
from labtrust.decisions.rows import Action, Effort, ReviewVerdict
from labtrust.evidence.vocabulary import VERDICT_ON
from labtrust.lazy import cached_property
from labtrust.rdf import terms
from labtrust.rdf.graph import inverted
from labtrust.rdf.terms import GENERATED_BY, Term
from labtrust.rules.oversight import VerdictKind


class Given(NamedTuple):
    """A verdict, as the graph has it."""

    at: float
    """-inf if the evidence gives no usable time."""
    entity: Term
    review: Term
    kind: VerdictKind | None
    by: int
    """The position of the reviewer's effort."""


def action_row(reading: Reading, action: Term) -> Action:
    return Action(reading.workflow.graph.short(action), reading.actions.start(action))


class Refusals:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._graph = reading, reading.workflow.graph
        self._times, self._actions = reading.times, reading.actions
        self._made = self._graph.inverse(GENERATED_BY)

    def completed(
        self,
        verdict: ReviewVerdict,
        it: Given,
        every: list[Given],
        efforts: list[Effort],
        decision: Term,
    ) -> ReviewVerdict:
        """`it` is the refusal among `every` verdict on the decision, which are in order of time."""
        later = [
            other
            for other in every[every.index(it) :]
            if other.by == it.by or efforts[other.by].standing != "other_role"
        ]
        # To follow another rejection, or a later override, is not to go against this verdict.
        followed = [other for other in every if other.kind == "rejected"]
        followed += (other for other in later if other.kind == "overridden")
        avoiding = {node for one in followed for node in (one.review, *self._made[one.review])}
        approvals = [other for other in later if self._may_lift(other, it)]
        following = avoiding.union(self._undoing(it, every))
        lifting, bypassing = self._bypassing(it, approvals, decision, following)
        until = int(lifting.at) if lifting else None
        loose = self._actions.loose_since(decision, verdict.at)
        doubted = loose[1] if loose and (until is None or loose[0] < until) else None
        misuse = self._misuse(it, lifting, approvals, avoiding) if lifting else None
        return verdict._replace(
            facts=self._reading.outcomes.of(it.entity) if it.kind == "overridden" else None,
            bypassed_by=[action_row(self._reading, step) for step in bypassing],
            stood_until=until,
            misused_by=action_row(self._reading, misuse) if misuse else None,
            followed_loosely_by=action_row(self._reading, doubted) if doubted else None,
        )

    def _undoing(self, refusal: Given, every: list[Given]) -> Iterator[Term]:
        """The actions that follow a refusal and name what it undoes, as a refund names a payment.

        They may also name an approval. Their outputs come with them.
        """
        actions, objects = self._actions, self._graph.objects
        verdicts = {refusal.entity, *(it.entity for it in every if it.kind == "approved")}

        def was_done_before(entity: Term) -> bool:
            makers = actions.all.intersection(objects(entity, GENERATED_BY))
            return any(-inf < actions.timed(it)[0] < refusal.at for it in makers)

        for step in actions.all.intersection(actions.outputs.get(refusal.entity, ())):
            used = (it for it in actions.inputs[step] if it in actions.downstream)
            if all(it in verdicts or was_done_before(it) for it in used):
                yield from (step, *self._made.get(step, ()))

    def _may_lift(self, approval: Given, refusal: Given) -> bool:
        """An approval of a whole list, or one given alongside, does not answer a refusal."""
        if approval.kind != "approved" or approval.at == -inf:
            return False
        if self._saw(approval, refusal):
            return True
        if self._is_of_a_list(approval) and not self._is_of_a_list(refusal):
            return False
        began = self._times.at(approval.review, terms.STARTED_AT, min)
        return approval.by == refusal.by or began is None or began >= refusal.at

    def _saw(self, later: Given, earlier: Given) -> bool:
        return earlier.entity in self._graph.objects(later.review, terms.USED)

    def _is_of_a_list(self, verdict: Given) -> bool:
        subjects = self._graph.objects(verdict.entity, VERDICT_ON)
        reviews = self._reading.reviews
        listed = reviews.decisions_in(subjects) if subjects else reviews.shown[verdict.review]
        return len(listed) > 1

    def _bypassing(
        self, verdict: Given, approvals: list[Given], decision: Term, avoiding: set[Term]
    ) -> tuple[Given | None, list[Term]]:
        """The approval that replaced the verdict, and the actions that went around the verdict."""
        actions = self._actions
        bypassing, reached = [], set()
        along = actions.outputs if approvals else actions.toward_actions
        for node in actions.reached_from(self.with_supporting(decision), avoiding, along):
            reached.add(node)
            if node in actions.all:
                bypassing.append(node)
                if not approvals and actions.timed(node)[0] >= verdict.at:
                    break  # one is enough, and a running list would lead to every later action
        # An approval of the override itself leaves the override standing.
        replacing = (it for it in approvals if it.review in reached or it.review in avoiding)
        return next(replacing, None), bypassing

    def _misuse(
        self, refusal: Given, lifting: Given, approvals: list[Given], avoiding: set[Term]
    ) -> Term | None:
        """An approval clears what it was given on: not another letter, nor the old refusal."""
        actions, objects = self._actions, self._graph.objects
        # A new version that was made from the refused one is cleared by its own approval.
        cleared = {it for one in approvals for it in objects(one.entity, VERDICT_ON)}
        stops = avoiding.union(cleared, *((one.review, one.entity) for one in approvals))

        def came_of(nodes: Iterable[Term]) -> set[Term]:
            starts = [it for it in nodes if it not in cleared]
            return set(actions.reached_from(starts, stops, actions.toward_actions))

        saw, followed = self._saw(lifting, refusal), came_of([refusal.entity])
        if saw and not objects(lifting.entity, VERDICT_ON):
            followed.clear()  # an approval that names no subject may be of the refusal itself
        elif saw or refusal.kind == "rejected":
            # An action that also has the approval has the whole story, or a countersignature.
            followed.difference_update(
                actions.reached_from([lifting.entity], set(), actions.toward_actions)
            )
        subjects = objects(refusal.entity, VERDICT_ON)
        reached = followed | came_of(it for it in subjects if not self._reading.found.behind(it))
        late = (it for it in reached & actions.all if actions.timed(it)[0] >= lifting.at)
        return min(late, default=None)

    def with_supporting(self, decision: Term) -> Sequence[Term]:
        """Also the steps that were only told of the decision, by the activity that made it."""
        graph, found = self._graph, self._reading.found
        told = (
            it
            for maker in found.made_by[decision]
            for it in graph.subjects(terms.INFORMED_BY, maker)
        )
        return [
            decision,
            *self._supporters.get(decision, ()),
            *filter(self._actions.all.__contains__, told),
        ]

    @cached_property
    def _supporters(self) -> dict[Term, list[Term]]:
        return inverted(self._reading.found.supporting)
