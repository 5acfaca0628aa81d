"""How much of a person's review counts, once the cut-off is applied."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from labtrust.decisions.rows import DecisionRow, Effort
from labtrust.decisions.times import Span, union


class Limits(NamedTuple):
    """Each is in microseconds."""

    now: int
    tolerance: int
    """How far two clocks may differ."""
    longest: int
    """An unbroken review that is longer than this was probably left open."""


class CountedTime(NamedTuple):
    spans: Sequence[Span]
    left_open: Sequence[Span]
    """The sittings that are too long to be believed. They are not among `spans`."""
    opened_source: bool
    activities: Sequence[str]

    @property
    def began(self) -> float:
        """Infinite if no time counted."""
        return min((start for start, _ in (*self.spans, *self.left_open)), default=inf)


def counted_time(
    row: DecisionRow, effort: Effort, limits: Limits, *, before_acting: bool
) -> CountedTime:
    """Time counts from the decision until the person's verdict, its use, or the first action."""
    acted = row.first_action.start if before_acting and row.first_action else None
    first_use = effort.output_used
    # A note or an early verdict may be logged. That does not end a review which is taken up again.
    until = row.first_action.moment if row.first_action else inf
    if first_use is not None and _taken_up_again(effort, first_use, until):
        first_use = None
    used = min((at for at in (acted, first_use) if at is not None), default=inf)
    # A person may change their mind, until something is done about it.
    given = [
        it.at for it in effort.verdicts if it.at is not None and it.at <= used + limits.tolerance
    ]
    last = min(max(given, default=inf), limits.now + limits.tolerance)
    made = -inf if row.made_at is None else row.made_at
    counted, earliest, latest = [], made - limits.tolerance, used + limits.tolerance
    for sitting in effort.sittings:
        start = sitting.start if sitting.start >= earliest else made
        end = min(sitting.end, last, inf if sitting.concluded is None else sitting.concluded)
        end = end if end <= latest else used
        if start <= end:
            counted.append((int(start), int(end), sitting))
    left_open = union((a, b) for a, b, _ in counted if b - a > limits.longest)
    if effort.is_only_a_wait:
        left_open = []
    spans = union(
        (start, end)
        for start, end, sitting in counted
        # The accesses within a review that was left open are no more to be believed than it is.
        if not any(a <= start and end <= b for a, b in left_open)
        or (sitting.saw_decision and end - start <= limits.longest)
    )
    opened = any(sitting.opened_source for _, _, sitting in counted)
    return CountedTime(spans, left_open, opened, [sitting.activity for _, _, sitting in counted])


def _taken_up_again(effort: Effort, since: int, until: float) -> bool:
    """Whether a later sitting came to a verdict between these times."""
    later = (it.start for it in effort.sittings if it.saw_decision and it.start > since)
    began = min(later, default=inf)
    return any(it.at is not None and began <= it.at <= until for it in effort.verdicts)
