"""A case's rows as PROV triples. Each says only what a cell says."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, tzinfo
from typing import TypeGuard

from labtrust.evidence import vocabulary as lt
from labtrust.rdf import terms
from labtrust.rdf.provenance import parse_time
from labtrust.rdf.terms import (
    ASSOCIATED_WITH,
    GENERATED_AT,
    GENERATED_BY,
    TYPE,
    USED,
    Term,
    jh,
    literal,
)
from labtrust.sources.tables.cases import ReviewRow, TableCase

Triple = tuple[Term, Term, Term]

INPUTS, DECIDE, DECISION = jh("ent-inputs"), jh("act-decision"), jh("art-decision")
ACTION = jh("act-action")
_MODEL, _ACTOR = jh("deciding-system"), jh("acting-system")
_SLACK = timedelta(seconds=2)
_TRUE, _DOCUMENT, _NAME = literal(True), literal("source_document"), terms.lt("name")


def review_node(number: int) -> Term:
    return jh(f"act-review-row-{number}")


def verdict_node(number: int) -> Term:
    return jh(f"art-verdict-row-{number}")


def case_triples(case: TableCase, timezone: tzinfo | None) -> Iterator[Triple]:
    if case.at and case.reviews:
        made = _first(case.at, timezone)
        case = case._replace(
            reviews=tuple(ended_too_soon(it, made, timezone) for it in case.reviews)
        )
    yield from _activity(DECIDE, _MODEL, terms.SOFTWARE_AGENT, case.at, case.at)
    yield DECIDE, terms.ROLE, '"decision"'
    yield DECISION, TYPE, terms.ENTITY
    yield DECISION, GENERATED_BY, DECIDE
    yield DECISION, lt.OUTCOME, literal(case.outcome)
    if dawn := _dawn_after_a_review(case, timezone):
        yield DECISION, GENERATED_AT, literal(dawn)
    if order_is_unknown(case, timezone):
        yield DECISION, lt.CANNOT_SHOW, '"order"'
    if case.fields is None:
        yield DECIDE, lt.LINEAGE_GAP, '"no table of inputs has fields for this id"'
    else:
        yield DECIDE, USED, INPUTS
        yield from _document(INPUTS)
        yield INPUTS, lt.FIELDS_RECORDED, _TRUE
        yield from ((INPUTS, lt.FIELD, literal(field)) for field in case.fields)
    if case.reviews is None:
        yield DECISION, lt.CANNOT_SHOW, '"reviews"'
    for number, review in enumerate(case.reviews or (), 1):
        yield from review_triples(review, number, [DECISION], case.outcome)
    if case.acted_at is None:
        yield DECISION, lt.CANNOT_SHOW, '"actions"'
    elif case.acted_at:
        start = _action_start(case, timezone)
        yield from _activity(ACTION, _ACTOR, terms.SOFTWARE_AGENT, start, case.acted_at)
        yield ACTION, lt.ACTS, _TRUE
        followed = followed_override(case, timezone)
        yield ACTION, USED, verdict_node(followed) if followed else DECISION


def review_triples(
    review: ReviewRow, number: int, decisions: Sequence[Term], decided: str | None
) -> Iterator[Triple]:
    activity, person = review_node(number), review.reviewer or jh("unnamed-reviewer")
    yield from _activity(activity, person, terms.PERSON, review.start, review.end)
    if review.reviewer is None:
        yield person, lt.UNIDENTIFIED, _TRUE
    yield from ((activity, USED, decision) for decision in decisions)
    if review.sources is None:
        yield activity, lt.CANNOT_SHOW, '"sources"'
    for position, name in enumerate(review.sources or (), 1):
        # Reports show ids and labels, and a document's name can be a person's.
        source = jh(f"ent-opened-{number}-{position}")
        yield activity, USED, source
        yield from _document(source)
        yield source, _NAME, literal(name)
    if word := review.verdict(decided):
        verdict = verdict_node(number)
        yield verdict, TYPE, terms.ENTITY
        yield verdict, GENERATED_BY, activity
        yield verdict, lt.VERDICT, literal(word)
        if word == "overridden" and review.outcome:
            yield verdict, lt.OUTCOME, literal(review.outcome)


def followed_override(case: TableCase, timezone: tzinfo | None) -> int | None:
    """The number of the review whose override the action is taken to follow."""
    reviews = case.reviews or ()
    verdicts = {n: v for n, review in enumerate(reviews, 1) if (v := review.verdict(case.outcome))}
    if "overridden" not in verdicts.values():
        return None
    acted = moment(_action_start(case, timezone), timezone)
    ends = {n: end for n in verdicts if (end := moment(reviews[n - 1].end, timezone))}
    if acted is None or len(ends) < len(verdicts):
        standing = max(verdicts)
    elif earlier := [n for n, end in ends.items() if end <= acted]:
        # Verdicts of one moment are put in the order that the check gives them.
        standing = max(earlier, key=lambda n: (ends[n], verdicts[n] != "approved", verdict_node(n)))
    else:
        # If the first review was under way, the clocks may differ. The check judges that.
        end, standing = min((end, n) for n, end in ends.items())
        if acted < (moment(reviews[standing - 1].start, timezone) or end - _SLACK):
            return None
    return standing if verdicts[standing] == "overridden" else None


def order_is_unknown(case: TableCase, timezone: tzinfo | None) -> bool:
    """Whether a review could have come before a decision that has no time of day."""
    if has_clock(case.at):
        return False
    made = _last(case.at, timezone)
    begun = (_first(review.start or review.end, timezone) for review in case.reviews or ())
    return not all(_is_before(made, it) for it in begun)


def ended_too_soon(review: ReviewRow, made: datetime | None, timezone: tzinfo | None) -> ReviewRow:
    """If even the last moment of its bare date is before the decision, the review ends then."""
    dusk = None if has_clock(review.end) else _last(review.end, timezone)
    return review._replace(end=dusk.isoformat()) if dusk and _is_before(dusk, made) else review


def _dawn_after_a_review(case: TableCase, timezone: tzinfo | None) -> datetime | None:
    """A bare date gives no time, but does show that a review on an earlier day came too soon."""
    if has_clock(case.at):
        return None
    dawn = _first(case.at, timezone)
    ends = (moment(review.end, timezone) for review in case.reviews or ())
    return dawn if any(_is_before(end, dawn) for end in ends) else None


def _action_start(case: TableCase, timezone: tzinfo | None) -> str | None:
    """If no review touches a bare date, all its moments get one verdict, so the first will do."""
    if has_clock(case.acted_at) or not case.reviews:
        return case.acted_at
    day = list(filter(None, span(timezone, case.acted_at)))
    if len(day) < 2:
        return case.acted_at
    dawn, dusk = day
    for review in case.reviews:
        start, end = moment(review.start or review.end, timezone), moment(review.end, timezone)
        if not (start and end) or (start <= dusk + _SLACK and dawn <= end):
            return case.acted_at
    made = moment(case.at, timezone)
    return (made if made and dawn < made <= dusk else dawn).isoformat()


def _is_before(one: datetime | None, other: datetime | None) -> bool:
    return one is not None and other is not None and one < other


def _first(cell: str | None, timezone: tzinfo | None) -> datetime | None:
    return span(timezone, cell)[0] if cell else None


def _last(cell: str | None, timezone: tzinfo | None) -> datetime | None:
    return span(timezone, cell)[-1] if cell else None


def span(timezone: tzinfo | None, *cells: str | None) -> list[datetime | None]:
    """The moments in these cells. A date with no time of day gives its first and its last."""
    times: list[datetime | None] = []
    for cell in filter(None, cells):
        whole = [cell] if has_clock(cell) else [f"{cell}T00:00:00", f"{cell}T23:59:59"]
        times += (moment(text, timezone) for text in whole)
    return times


def moment(cell: str | None, timezone: tzinfo | None) -> datetime | None:
    time = parse_time(cell or "", timezone)
    return None if isinstance(time, str) else time


def has_clock(cell: str | None) -> TypeGuard[str]:
    return len(cell or "") > len("2027-01-31")


def _activity(
    activity: Term, agent: Term, kind: Term, start: str | None, end: str | None
) -> Iterator[Triple]:
    yield activity, TYPE, terms.ACTIVITY
    yield activity, ASSOCIATED_WITH, agent
    yield agent, TYPE, kind
    for predicate, time in ((terms.STARTED_AT, start), (terms.ENDED_AT, end)):
        if has_clock(time):
            yield activity, predicate, f'"{time[:10]}T{time[11:]}"^^<{terms.XSD}dateTime>'
    if not (has_clock(start) and has_clock(end)):
        yield activity, lt.CANNOT_SHOW, '"times"'


def _document(entity: Term) -> Iterator[Triple]:
    yield entity, TYPE, terms.ENTITY
    yield entity, terms.ARTIFACT_TYPE, _DOCUMENT
