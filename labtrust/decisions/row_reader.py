"""Turns the structure that was found in a graph into decision rows, with their times."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import repeat

from labtrust.decisions.borrowed import came_of
from labtrust.decisions.cast import marked
from labtrust.decisions.detection import Decision, Fault, Named
from labtrust.decisions.drafts import Drafts
from labtrust.decisions.opened_sources import OpenedSources
from labtrust.decisions.reading import Reading, read_decisions
from labtrust.decisions.refusals import action_row
from labtrust.decisions.reruns import with_reruns
from labtrust.decisions.rows import DecisionRow, Effort, Sitting, Standing
from labtrust.decisions.times import microseconds, union
from labtrust.decisions.verdict_reader import VerdictReader
from labtrust.evidence.bundle import Bundle
from labtrust.evidence.envelope import bare_hash
from labtrust.evidence.structure.sharing import shared
from labtrust.evidence.vocabulary import FAILED, UNIDENTIFIED, UPPER_BOUND
from labtrust.lazy import cached_property
from labtrust.rdf import terms
from labtrust.rdf.provenance import parse_time
from labtrust.rdf.terms import ENDED_AT, INFORMED_BY, STARTED_AT, USED, Term
from labtrust.rules.policy import Policy


def decision_rows(bundle: Bundle, policy: Policy, named: Named) -> Sequence[DecisionRow]:
    """One row for each of the bundle's decisions. They are worked out once, whoever asks."""
    if (given := given_rows(bundle, named)) is not None:
        return given
    return shared(bundle, named, partial(rows_of_graph, policy=policy, named=named), Fault)


def rows_of_graph(bundle: Bundle, policy: Policy, named: Named) -> Sequence[DecisionRow]:
    reading = read_decisions(bundle.main, policy.roles, named)
    if reading.rows is None:
        reader = _RowReader(bundle.name, reading, policy)
        reading.rows = with_reruns(reading, list(map(reader.row, reading.decisions)))
    return reading.rows


def given_rows(bundle: Bundle, named: Named) -> Sequence[DecisionRow] | None:
    """A bundle that is a row of a table has its `rows` already, and needs no graph for them."""
    return None if any(named) else getattr(bundle, "rows", None)


class _RowReader:
    def __init__(self, bundle: str, reading: Reading, policy: Policy) -> None:
        workflow = reading.workflow
        self._bundle, self._reading, self._workflow = bundle, reading, workflow
        self._graph, self._times, self._reviews = workflow.graph, reading.times, reading.reviews
        self._sources = OpenedSources(workflow, policy.roles, reading.found, self._reviews.ancestry)
        self._verdicts = VerdictReader(reading, policy.verdicts)
        self._drafts = Drafts(reading, policy.verdicts) if reading.drafts else None
        self._came_of = came_of(workflow, reading.found, reading.actions)
        self._broken = set(self._graph.edges(FAILED))
        self._waits = marked(self._graph, UPPER_BOUND)
        self._unnamed = marked(self._graph, UNIDENTIFIED)
        self._outputs: dict[tuple[Term, ...], int] = {}
        for makers in (tuple(it.activities) for it in reading.decisions):
            self._outputs[makers] = self._outputs.get(makers, 0) + 1
        self._timetables: dict[Term, list[tuple[int, int, Term]]] = {}

    def row(self, decision: Decision) -> DecisionRow:
        reading, short, entity = self._reading, self._graph.short, decision.entity
        made_at = self._times.made(entity, decision.activities)
        action = reading.actions.first_of(entity, made_at)
        people = self._reviews.of[entity]
        efforts = [self._effort(entity, person, people[person]) for person in people]
        efforts, timed = self._verdicts.add_to(efforts, entity, action)
        if self._broken:
            whole = [not self._broken.issuperset(done) for done in people.values()]
            efforts = [it for it, ok in zip(efforts, whole, strict=True) if ok or it.verdicts]
        later = self._verdicts.later_actions(efforts, entity, action) if action else []
        timed += (entity, *decision.activities, *(it for done in people.values() for it in done))
        faults, drafts = self._times.faults, self._drafts
        return DecisionRow(
            entity,
            short(entity),
            short(min(decision.activities)) if decision.activities else None,
            made_at,
            reading.outcomes.of(entity, only_decision=len(reading.decisions) == 1),
            efforts,
            action_row(reading, action) if action else None,
            [fault for node in dict.fromkeys(timed) for fault in faults.get(node, ())]
            if faults
            else (),
            self._times.cannot_show,
            self._outputs[tuple(decision.activities)],
            self._workflow.file_of(entity),
            self._workflow.context_id,
            bool(drafts and entity in drafts.after_a_refusal),
            drafts.waiting_since.get(entity) if drafts else None,
            tuple(map(partial(action_row, reading), later)),
            came_of=self._came_of.get(entity, ()),
        )

    def _effort(self, decision: Term, person: Term, reviews: list[Term]) -> Effort:
        graph, shown = self._graph, self._reviews.shown
        parts = {it: review for review in reviews for it in graph.objects(review, INFORMED_BY)}
        sittings = []
        for review in reviews:
            if review not in self._broken and (span := self._times.span(review)):
                concluded = self._verdicts.concluded(review)
                if concluded is None and review in parts:  # an access ends with its review
                    concluded = self._verdicts.concluded(parts[review])
                saw, opened = decision in shown[review], self._opened(review, decision)
                sitting = Sitting(
                    graph.short(review), *span, saw, opened, concluded, self._sealed(review)
                )
                sittings.append(sitting)
        if len(self._reviews.work[person]) > len(sittings):
            sittings += self._accesses(person, decision, list(sittings))
        known_as = min(self._workflow.prov.aliases({person}))
        # A blank node is one person only within its own bundle.
        alone = terms.is_blank(known_as) or person in self._unnamed
        return Effort(
            f"{known_as} of {self._bundle}" if alone else known_as,
            "(text)" if terms.is_literal(person) else graph.short(person),
            sittings,
            standing=self._standing(person, reviews),
            is_only_a_wait=not self._waits.isdisjoint(reviews),
        )

    def _standing(self, person: Term, reviews: list[Term]) -> Standing:
        if person in self._unnamed:
            return "unnamed"
        may = any(self._reading.cast.may_review(person, review) for review in reviews)
        return "reviewer" if may else "other_role"

    def _opened(self, activity: Term, decision: Term) -> bool:
        """A source that has an access of its own was opened then, not throughout the review."""
        graph = self._graph
        used: Sequence[Term] | set[Term] = graph.objects(activity, USED)
        if accesses := graph.objects(activity, INFORMED_BY):
            timed = (it for it in accesses if it in self._reviews.shown)
            used = set(used).difference(*(graph.objects(access, USED) for access in timed))
        return any(map(self._sources.is_source, used, repeat(decision)))

    def _accesses(self, person: Term, decision: Term, sittings: list[Sitting]) -> Iterator[Sitting]:
        """A person's work within these sittings that reviews nothing, such as opening a scan."""
        if person not in self._timetables:
            time = self._workflow.prov.time
            others = set(self._reviews.work[person]) - self._all_reviews
            timed = [(time(done, STARTED_AT), time(done, ENDED_AT), done) for done in others]
            self._timetables[person] = sorted(
                (microseconds(start), microseconds(end), done)
                for start, end, done in timed
                if isinstance(start, datetime) and isinstance(end, datetime) and start <= end
            )
        timetable = self._timetables[person]
        for first, last in union((it.start, it.end) for it in sittings):
            low, high = bisect_left(timetable, (first,)), bisect_right(timetable, (last + 1,))
            for start, end, done in timetable[low:high]:
                if end <= last:
                    # It shows that a source was opened, and adds no time to the sitting's own.
                    opened = self._opened(done, decision)
                    yield Sitting(self._graph.short(done), start, start, False, opened)

    @cached_property
    def _all_reviews(self) -> set[Term]:
        people = self._reviews.of.values()
        return {review for each in people for done in each.values() for review in done}

    def _sealed(self, review: Term) -> int | None:
        """The recorder writes a step whole in one part. Other tools may finish it in any file."""
        sealed = self._sealing_times
        if len(sealed) > 1 and terms.FORMAT_VERSION in self._graph.index:
            return sealed.get(self._workflow.file_of(review) or "")
        return max(sealed.values()) if sealed else None

    @cached_property
    def _sealing_times(self) -> dict[str, int]:
        """For each graph file that an envelope binds, when that envelope was made."""
        workflow, sealed = self._workflow, dict[str, int]()
        files = {file.sha256: file.name for file in workflow.files.prov if workflow.envelopes}
        for envelope in workflow.envelopes:
            name = files.get(bare_hash(envelope.body.provenance_ref.prov_digest or ""))
            made = parse_time(envelope.body.created_at or "", workflow.prov.timezone)
            if name and isinstance(made, datetime):
                sealed[name] = max(microseconds(made), sealed.get(name, microseconds(made)))
        return sealed
