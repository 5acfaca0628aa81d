"""Compares a time that has no seconds with one that has, as two times of the same minute.

A letter sent at 09:10 is not known to precede a verdict at 09:10:40. It is taken as sent at the
verdict, which gives the result that two tables without seconds would.
"""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta, tzinfo

from labtrust.sources.tables.cases import ReviewRow, TableCase
from labtrust.sources.tables.graph import moment

_MINUTE = timedelta(minutes=1)


def case_in_order(case: TableCase, keys: Collection[str], zone: tzinfo | None) -> TableCase:
    """`keys` are those of the columns that have no seconds."""
    made = moment(case.at, zone)
    reviews = case.reviews and tuple(review_after(it, made, keys, zone) for it in case.reviews)
    if "acted_at" not in keys:
        return case._replace(reviews=reviews)
    before = [made, *(moment(review.end, zone) for review in reviews or ())]
    return case._replace(reviews=reviews, acted_at=_after(case.acted_at, before, zone))


def review_after(
    review: ReviewRow, made: datetime | None, keys: Collection[str], zone: tzinfo | None
) -> ReviewRow:
    start = _after(review.start, [made], zone) if "start" in keys else review.start
    end = _after(review.end, [made], zone) if "end" in keys else review.end
    return review._replace(start=start, end=end)


def _after(cell: str | None, others: Iterable[datetime | None], zone: tzinfo | None) -> str | None:
    if (time := moment(cell, zone)) is None:
        return cell
    same_minute = [other for other in others if other and time < other < time + _MINUTE]
    return max(same_minute).isoformat() if same_minute else cell
