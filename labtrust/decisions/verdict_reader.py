"""Adds each reviewer's verdicts to a decision row, with what software did about them."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Literal, NamedTuple

from labtrust.decisions.reading import Reading
from labtrust.decisions.rows import Action, Effort, ReviewVerdict
from labtrust.decisions.times import GENERATED_AT
from labtrust.decisions.verdicts import Format1Verdicts, stated_verdict
from labtrust.evidence.vocabulary import FAILED, VERDICT, VERDICT_ON
from labtrust.lazy import cached_property
from labtrust.rdf import terms
from labtrust.rdf.graph import inverted
from labtrust.rdf.terms import ENDED_AT, GENERATED_BY, Term
from labtrust.rules.oversight import REFUSALS, VerdictKind, Verdicts


class _Given(NamedTuple):
    at: float
    """-inf if the evidence gives no usable time."""
    entity: Term
    review: Term
    kind: VerdictKind | None
    by: int
    """The position of the reviewer's effort."""


def action_row(reading: Reading, action: Term) -> Action:
    return Action(reading.workflow.graph.short(action), reading.actions.start(action))


class VerdictReader:
    def __init__(self, reading: Reading, words: Verdicts) -> None:
        self._reading, self._words = reading, words
        self._workflow, self._graph = reading.workflow, reading.workflow.graph
        self._times, self._actions = reading.times, reading.actions
        self._made = self._graph.inverse(GENERATED_BY)
        self._format_1 = Format1Verdicts(reading.workflow, words)

    def concluded(self, review: Term) -> int | None:
        """When a review gave its last output, if each output has its own time."""
        outputs = self._made.get(review, ())
        if not all(self._times.has(it, GENERATED_AT) for it in outputs):
            return None
        stamps = [self._times.at(output, GENERATED_AT, min) for output in outputs]
        return max(filter(None, stamps), default=None)

    def add_to(
        self, efforts: list[Effort], decision: Term, action: Term | None
    ) -> tuple[list[Effort], list[Term]]:
        """The efforts with their verdicts, and the nodes whose times that needed."""
        timed = [action] if action else []
        people = list(self._reading.reviews.of[decision].values())
        given = sorted(
            (it for by, reviews in enumerate(people) for it in self._given(decision, reviews, by)),
            key=lambda it: (it.at, it.kind != "approved", it.entity),
        )
        complete = []
        for by, (effort, reviews) in enumerate(zip(efforts, people, strict=True)):
            outputs = [output for review in reviews for output in self._made.get(review, ())]
            uses = [self._first_uses[it] for it in (*reviews, *outputs) if it in self._first_uses]
            timed += (*outputs, *(step for _, step in uses))
            verdicts = [
                self._row(it, given, efforts, decision, action) for it in given if it.by == by
            ]
            used = min(uses)[0] if uses else None
            remarked = self._remarked(decision, reviews, given) if given else ()
            complete.append(effort._replace(verdicts=verdicts, output_used=used, remarked=remarked))
        return complete, timed

    def later_actions(self, efforts: list[Effort], decision: Term, first: Term) -> list[Term]:
        """An appeal may change what stands, and what is then done rests on that review."""
        actions, verdicts = self._actions, [v for it in efforts for v in it.verdicts]
        said = [at for it in efforts for at in it.remarked]
        if any(it.kind != "approved" for it in verdicts):
            said += (it.at for it in verdicts if it.at)
        since = actions.timed(first)[0]
        if not (said := [at for at in said if at > since]):
            return []
        later = actions.all.intersection(
            actions.reached_from(self._with_supporting(decision), set())
        )
        timed = sorted(map(actions.timed, later))
        timed += filter(None, (actions.loose_since(decision, at) for at in said))
        nexts = (min((it for it in timed if it[0] >= at), default=None) for at in said)
        return [step for _, step in sorted(set(filter(None, nexts)))]

    def _remarked(self, decision: Term, reviews: list[Term], given: list[_Given]) -> Sequence[int]:
        ruling, shown = {it.review for it in given}, self._reading.reviews.shown
        ends = [
            self._times.at(review, ENDED_AT, max)
            for review in reviews
            if review in self._made and review not in ruling and shown[review] == {decision}
        ]
        return tuple(end for end in ends if end is not None)

    def _given(self, decision: Term, reviews: list[Term], by: int) -> Iterator[_Given]:
        graph, times = self._graph, self._times
        for review in reviews:
            for output in self._made.get(review, ()):
                if not self._concerns(output, review, decision):
                    continue
                if graph.objects(output, VERDICT):
                    kind = stated_verdict(self._workflow, output, self._words)
                elif (kind := self._format_1.of(output)) is None:
                    continue
                if kind not in REFUSALS and graph.objects(review, FAILED):
                    continue  # a review that broke off lets nothing through, but can stop it
                stamped = times.has(output, GENERATED_AT)
                at = times.at(output, GENERATED_AT, max) if stamped else None
                at = times.at(review, ENDED_AT, max) if at is None else at
                # The recorder cannot be given a verdict to use before it exists.
                if at is not None and output in self._format_1.found and output in self._first_uses:
                    at = min(at, self._first_uses[output][0])
                yield _Given(-inf if at is None else at, output, review, kind, by)

    def _concerns(self, output: Term, review: Term, decision: Term) -> bool:
        """Opening another decision for context gives no verdict on it."""
        graph, found, reviews = self._graph, self._reading.found, self._reading.reviews
        saw = reviews.shown[review]
        subjects = graph.objects(output, VERDICT_ON)
        if not subjects:
            return decision in saw or decision in graph.objects(output, terms.DERIVED_FROM)
        if all(found.behind(it) for it in subjects):
            return decision in reviews.decisions_in(subjects)
        return decision in saw and (len(saw) == 1 or decision in reviews.decisions_in(subjects))

    def _row(
        self,
        it: _Given,
        every: list[_Given],
        efforts: list[Effort],
        decision: Term,
        action: Term | None,
    ) -> ReviewVerdict:
        at = None if it.at == -inf else int(it.at)
        verdict = ReviewVerdict(it.kind, at, order=self._order(it, action, efforts[it.by]))
        if it.kind not in REFUSALS:
            return verdict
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
        loose = self._actions.loose_since(decision, at)
        doubted = loose[1] if loose and (until is None or loose[0] < until) else None
        misuse = self._misuse(it, lifting, approvals, avoiding) if lifting else None
        return verdict._replace(
            facts=self._reading.outcomes.of(it.entity) if it.kind == "overridden" else None,
            bypassed_by=[action_row(self._reading, step) for step in bypassing],
            stood_until=until,
            misused_by=action_row(self._reading, misuse) if misuse else None,
            followed_loosely_by=action_row(self._reading, doubted) if doubted else None,
        )

    def _undoing(self, refusal: _Given, every: list[_Given]) -> Iterator[Term]:
        """The actions that follow a refusal and name what it undoes, as a refund names a payment.

        They may also name an approval. Their outputs come with them.
        """
        actions, objects = self._actions, self._graph.objects
        approvals = {it.entity for it in every if it.kind == "approved"}

        def was_done_before(entity: Term) -> bool:
            makers = actions.all.intersection(objects(entity, GENERATED_BY))
            return any(-inf < actions.timed(it)[0] < refusal.at for it in makers)

        for step in actions.all.intersection(actions.outputs.get(refusal.entity, ())):
            others = actions.downstream.intersection(actions.inputs[step]) - approvals
            if all(map(was_done_before, others - {refusal.entity})):
                yield from (step, *self._made.get(step, ()))

    def _may_lift(self, approval: _Given, refusal: _Given) -> bool:
        """An approval of a whole list, or one given alongside, does not answer a refusal."""
        if approval.kind != "approved" or approval.at == -inf:
            return False
        if self._saw(approval, refusal):
            return True
        if self._is_of_a_list(approval) and not self._is_of_a_list(refusal):
            return False
        began = self._times.at(approval.review, terms.STARTED_AT, min)
        return approval.by == refusal.by or began is None or began >= refusal.at

    def _saw(self, later: _Given, earlier: _Given) -> bool:
        return earlier.entity in self._graph.objects(later.review, terms.USED)

    def _is_of_a_list(self, verdict: _Given) -> bool:
        subjects = self._graph.objects(verdict.entity, VERDICT_ON)
        reviews = self._reading.reviews
        listed = reviews.decisions_in(subjects) if subjects else reviews.shown[verdict.review]
        return len(listed) > 1

    def _bypassing(
        self, verdict: _Given, approvals: list[_Given], decision: Term, avoiding: set[Term]
    ) -> tuple[_Given | None, list[Term]]:
        """The approval that replaced the verdict, and the actions that went around the verdict."""
        actions = self._actions
        bypassing, reached = [], set()
        for node in actions.reached_from(self._with_supporting(decision), avoiding):
            reached.add(node)
            if node in actions.all:
                bypassing.append(node)
                if not approvals and actions.timed(node)[0] >= verdict.at:
                    break  # one is enough, and a running list would lead to every later action
        # An approval of the override itself leaves the override standing.
        replacing = (it for it in approvals if it.review in reached or it.review in avoiding)
        return next(replacing, None), bypassing

    def _misuse(
        self, refusal: _Given, lifting: _Given, approvals: list[_Given], avoiding: set[Term]
    ) -> Term | None:
        """An approval clears what it was given on: not another letter, nor an old override."""
        actions, subjects = self._actions, self._graph.objects(refusal.entity, VERDICT_ON)
        refused = [it for it in subjects if self._reading.found.behind(it) is None]
        if refusal.kind == "overridden" and not self._saw(lifting, refusal):
            refused.append(refusal.entity)
        # A new version that was made from the refused one is cleared by its own approval.
        cleared = {it for one in approvals for it in self._graph.objects(one.entity, VERDICT_ON)}
        reviews = {node for one in approvals for node in (one.review, one.entity)}
        starts = [it for it in refused if it not in cleared]
        reached = set(actions.reached_from(starts, avoiding | cleared | reviews))
        late = (it for it in reached & actions.all if actions.timed(it)[0] >= lifting.at)
        return min(late, default=None)

    def _with_supporting(self, decision: Term) -> Sequence[Term]:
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

    def _order(
        self, verdict: _Given, action: Term | None, effort: Effort
    ) -> Literal["used", "exact", "two_clocks"]:
        if action is None:
            return "two_clocks"
        if self._actions.first.get(verdict.entity) == action:
            return "used"
        file_of = self._workflow.file_of
        recorded_live = (
            terms.FORMAT_VERSION in self._graph.index
            and self._times.has(verdict.entity, GENERATED_AT)
            and file_of(verdict.entity) == file_of(action)
        )
        return "exact" if recorded_live or effort.is_only_a_wait else "two_clocks"

    @cached_property
    def _first_uses(self) -> dict[Term, tuple[int, Term]]:
        """For each node, the first software step to use it or a copy of it, and when.

        An action has used its input when it starts. Any other step has done so by its end.
        """
        actions, cast, activities = (
            self._actions,
            self._reading.cast,
            self._workflow.prov.activities,
        )
        later = actions.downstream
        steps = {it for entity in later for it in self._graph.objects(entity, GENERATED_BY)}
        timed = []
        for step in (steps | (later & activities)) - self._reading.found.deciding:
            if step in actions.all:
                timed.append((actions.start(step), step))
            elif not cast.is_human_work(step) and self._times.has(step, ENDED_AT):
                timed.append((self._times.at(step, ENDED_AT, min), step))
        first: dict[Term, tuple[int, Term]] = {}
        for at, step in sorted((at, step) for at, step in timed if at is not None):
            sources = (step, *self._made.get(step, ()))
            waiting = [it for source in sources for it in actions.inputs.get(source, ())]
            while waiting:
                node = waiting.pop()
                if node in later and node not in first:
                    first[node] = (at, step)
                    if node not in activities:
                        waiting += (
                            it for it in actions.inputs.get(node, ()) if it not in activities
                        )
        return first
