"""A case's decision row, straight from its cells, so that judging it needs no graph.

This is a short cut for plain cases. It must give what `decision_rows` reads from the case's graph.
"""

from collections.abc import Sequence
from datetime import tzinfo
from functools import lru_cache

from labtrust.decisions.rows import Action, DecisionRow, Effort, ReviewVerdict, Sitting
from labtrust.decisions.times import microseconds
from labtrust.rdf.graph import Graph
from labtrust.sources.tables.cases import ReviewRow, TableCase
from labtrust.sources.tables.graph import (
    ACTION,
    DECIDE,
    DECISION,
    followed_override,
    moment,
    order_is_unknown,
    review_node,
)

_short = lru_cache(maxsize=65_536)(Graph().short)
_shared = lru_cache(maxsize=None)(frozenset[str])


class _NeedsGraphError(Exception):
    """The case has a doubtful time, a review that is not plain, or verdicts that interact."""


def direct_rows(case: TableCase, timezone: tzinfo | None) -> list[DecisionRow] | None:
    """None if only the graph can tell."""
    try:
        made_at = _time(case.at, timezone)
        acted_at = _time(case.acted_at, timezone)
        action = None if acted_at is None else Action(_short(ACTION), acted_at)
        reviews = case.reviews or ()
        efforts = [_effort(case, reviews, at, action, timezone) for at in range(len(reviews))]
    except _NeedsGraphError:
        return None
    if len(efforts) > 1:
        efforts.sort(key=lambda effort: effort.person)
        if len({effort.person for effort in efforts}) < len(efforts):
            return None
    lacks = ["reviews"] * (case.reviews is None) + ["actions"] * (case.acted_at is None)
    lacks += ["times"] * (made_at is None)
    lacks += ["order"] * order_is_unknown(case, timezone)
    for review in reviews:
        lacks += ["sources"] * (review.sources is None) + ["times"] * (not review.start)
    facts = {"outcome": [case.outcome]}
    return [
        DecisionRow(
            *(DECISION, _short(DECISION), _short(DECIDE), made_at, facts, efforts, action, ()),
            *(_shared(tuple(lacks)), 1, case.file, case.id),
        )
    ]


def _time(cell: str | None, timezone: tzinfo | None) -> int | None:
    if not cell:
        return None
    if time := moment(cell, timezone):
        return microseconds(time)
    raise _NeedsGraphError


def _effort(
    case: TableCase,
    reviews: Sequence[ReviewRow],
    at: int,
    action: Action | None,
    timezone: tzinfo | None,
) -> Effort:
    review = reviews[at]
    start, end = _time(review.start, timezone), _time(review.end, timezone)
    if review.reviewer is None or end is None or (start is not None and start > end):
        raise _NeedsGraphError
    activity, used = _short(review_node(at + 1)), None
    sitting = Sitting(activity, end if start is None else start, end, True, bool(review.sources))
    match review.verdict(case.outcome):
        case None:
            verdicts = []
        case "approved":
            verdicts = [ReviewVerdict("approved", end)]
        case "rejected" if len(reviews) == 1:
            verdicts = [ReviewVerdict("rejected", end, bypassed_by=[action] if action else [])]
        case "overridden" if len(reviews) == 1:
            facts = {"outcome": [review.outcome]} if review.outcome else {}
            verdict = ReviewVerdict("overridden", end, facts, bypassed_by=[])
            if action and followed_override(case, timezone):
                verdict, used = verdict._replace(order="used"), action.start
            elif action:
                verdict = verdict._replace(bypassed_by=[action])
            verdicts = [verdict]
        case _:
            raise _NeedsGraphError
    return Effort(review.reviewer, _short(review.reviewer), [sitting], verdicts, "reviewer", used)
