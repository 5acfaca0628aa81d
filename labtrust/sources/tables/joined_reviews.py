"""Adds a table's reviews to the graph of a case that was recorded or traced."""

from collections.abc import Collection, Sequence
from datetime import datetime

from labtrust.decisions.detection import Decision, Named
from labtrust.decisions.reading import read_decisions
from labtrust.evidence.bundle import Workflow
from labtrust.evidence.vocabulary import CANNOT_SHOW
from labtrust.rdf import terms
from labtrust.rdf.provenance import Provenance
from labtrust.rules.oversight import Roles
from labtrust.sources.tables.cases import ReviewRow, in_words_of, outcome_key, says_yes_and_no
from labtrust.sources.tables.graph import Triple, ended_too_soon, moment, review_triples
from labtrust.sources.tables.minutes import review_after


def add_reviews(
    workflow: Workflow,
    reviews: Sequence[ReviewRow],
    without_seconds: Collection[str],
    roles: Roles,
    named: Named,
) -> None:
    graph, timezone = workflow.graph, workflow.prov.timezone
    reading = read_decisions(workflow, roles, named)
    decisions = reading.decisions
    triples: list[Triple] = []
    for number, row in enumerate(reviews, 1):
        reviewed = _in_view(workflow, decisions, moment(row.end, timezone))
        stated = (
            reading.outcomes.of(d.entity, only_decision=len(decisions) == 1) for d in reviewed
        )
        values = [str(value) for facts in stated for its in facts.values() for value in its]
        # A decision may state a score beside its outcome, so any of its facts can be the one.
        by_key = {outcome_key(value): value for value in values}
        review = row._replace(outcome=in_words_of(row.outcome, by_key))
        decided = by_key.get(outcome_key(review.outcome), next(iter(values), None))
        if says_yes_and_no(by_key):  # any outcome would equal one of them
            decided = None
        made = min(filter(None, (_made(workflow, it) for it in reviewed)), default=None)
        review = ended_too_soon(
            review_after(review, made, without_seconds, timezone), made, timezone
        )
        triples += review_triples(review, number, [d.entity for d in reviewed], decided)
    shown = {'"reviews"'}
    if reviews and all(review.sources is not None for review in reviews):
        shown.add('"sources"')
    for node, marks in list(graph.edges(CANNOT_SHOW).items()):
        graph.index[CANNOT_SHOW][node] = [mark for mark in marks if mark not in shown]
        if not graph.index[CANNOT_SHOW][node]:
            del graph.index[CANNOT_SHOW][node]
    workflow.joined = frozenset(subject for subject, _, _ in triples if not graph.mentions(subject))
    graph.add(triples)
    # All that was worked out from the graph is out of date.
    workflow.prov = Provenance(graph, timezone)
    workflow.derived.clear()


def _in_view(
    workflow: Workflow, decisions: Sequence[Decision], end: datetime | None
) -> Sequence[Decision]:
    """A row names only its case, so it reviews the decisions that existed when it ended."""
    existed = [it for it in decisions if not end or (_made(workflow, it) or end) <= end]
    return existed or decisions


def _made(workflow: Workflow, decision: Decision) -> datetime | None:
    times = (workflow.prov.time(maker, terms.ENDED_AT) for maker in decision.activities)
    return max((time for time in times if isinstance(time, datetime)), default=None)
