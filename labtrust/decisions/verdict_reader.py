"""Adds each reviewer's verdicts to a decision row, with what software did about them."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Literal

from labtrust.decisions.reading import Reading
from labtrust.decisions.refusals import Given, Refusals
from labtrust.decisions.rows import Effort, ReviewVerdict
from labtrust.decisions.verdicts import Format1Verdicts, stated_verdict
from labtrust.evidence.vocabulary import FAILED, VERDICT, VERDICT_ON
from labtrust.lazy import cached_property
from labtrust.rdf import terms
from labtrust.rdf.terms import ENDED_AT, GENERATED_AT, GENERATED_BY, Term
from labtrust.rules.oversight import REFUSALS, Verdicts


class VerdictReader:
    def __init__(self, reading: Reading, words: Verdicts) -> None:
        self._reading, self._words = reading, words
        self._workflow, self._graph = reading.workflow, reading.workflow.graph
        self._times, self._actions = reading.times, reading.actions
        self._made = self._graph.inverse(GENERATED_BY)
        self._format_1 = Format1Verdicts(reading.workflow, words)

    @cached_property
    def _refusals(self) -> Refusals:
        return Refusals(self._reading)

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
            remarked = self._remarked(decision, reviews, given) if outputs else ()
            complete.append(effort._replace(verdicts=verdicts, output_used=used, remarked=remarked))
        return complete, timed

    def later_actions(self, efforts: list[Effort], decision: Term, first: Term) -> list[Term]:
        """An appeal may change what stands, and what is then done rests on that review."""
        actions, verdicts = self._actions, [v for it in efforts for v in it.verdicts]
        said = [at for it in efforts for at in it.remarked if verdicts]
        if any(it.kind != "approved" for it in verdicts):
            said += (it.at for it in verdicts if it.at)
        if not (said := [at for at in said if at > actions.timed(first)[0]]):
            return []
        starts = self._refusals.with_supporting(decision)
        later = actions.all.intersection(
            actions.reached_from(starts, set(), actions.toward_actions)
        )
        timed = sorted(map(actions.timed, later))
        timed += filter(None, (actions.loose_since(decision, at) for at in said))
        nexts = (min((it for it in timed if it[0] >= at), default=None) for at in said)
        return [step for _, step in sorted(set(filter(None, nexts)))]

    def _remarked(self, decision: Term, reviews: list[Term], given: list[Given]) -> Sequence[int]:
        ruling, shown = {it.review for it in given}, self._reading.reviews.shown
        ends = [
            self._times.at(review, ENDED_AT, max)
            for review in reviews
            if review in self._made and review not in ruling and shown[review] == {decision}
        ]
        return tuple(end for end in ends if end is not None)

    def _given(self, decision: Term, reviews: list[Term], by: int) -> Iterator[Given]:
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
                yield Given(-inf if at is None else at, output, review, kind, by)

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
        it: Given,
        every: list[Given],
        efforts: list[Effort],
        decision: Term,
        action: Term | None,
    ) -> ReviewVerdict:
        at = None if it.at == -inf else int(it.at)
        verdict = ReviewVerdict(it.kind, at, order=self._order(it, action, efforts[it.by]))
        if it.kind not in REFUSALS:
            return verdict
        return self._refusals.completed(verdict, it, every, efforts, decision)

    def _order(
        self, verdict: Given, action: Term | None, effort: Effort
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
