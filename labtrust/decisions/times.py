"""Reads a graph's times as whole microseconds, and notes those that cannot be relied on."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta

from labtrust.decisions.detection import Fault
from labtrust.evidence.bundle import Workflow
from labtrust.evidence.vocabulary import CANNOT_SHOW
from labtrust.rdf.provenance import EPOCH, MICROSECOND, parse_time
from labtrust.rdf.terms import ENDED_AT, GENERATED_AT, STARTED_AT, Term, text_of

Span = tuple[int, int]
"""A start and an end. Whole numbers keep 300 s from becoming 299.999."""

_WORDS = {STARTED_AT: "start time", ENDED_AT: "end time", GENERATED_AT: "generation time"}


def microseconds(time: datetime | timedelta) -> int:
    return (time if isinstance(time, timedelta) else time - EPOCH) // MICROSECOND


def as_datetime(moment: int) -> datetime:
    try:
        return EPOCH + moment * MICROSECOND
    except OverflowError:
        return (datetime.max if moment > 0 else datetime.min).replace(tzinfo=UTC)


def shown(moment: int) -> str:
    return as_datetime(moment).isoformat()


def union(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged


class Times:
    """A doubtful time is still read where it can be, so that waiving the doubt hides nothing."""

    def __init__(self, workflow: Workflow) -> None:
        self._graph, self._provenance = workflow.graph, workflow.prov
        self.cannot_show = frozenset(map(text_of, workflow.graph.inverse(CANNOT_SHOW)))
        self.faults: dict[Term, dict[Fault, None]] = {}
        """For each node, what was wrong with the times that were asked of it."""

    def has(self, subject: Term, predicate: Term) -> bool:
        return bool(self._graph.objects(subject, predicate))

    def at(self, subject: Term, predicate: Term, pick: Callable[[list[int]], int]) -> int | None:
        """`pick` chooses among several times. One with no zone is read as UTC."""
        time = self._provenance.time(subject, predicate)
        if isinstance(time, datetime):
            return (time - EPOCH) // MICROSECOND
        if time == "time_missing" and "times" in self.cannot_show:
            return None
        written = sorted(map(text_of, self._graph.objects(subject, predicate)))
        found = ", ".join(text[:40] for text in written[:3]) or "none"
        cause = f"expected one {_WORDS[predicate]} with a date, a time and a zone, found {found}"
        self._note(subject, time, cause)
        usable = [microseconds(it) for it in map(self._lenient, written) if it]
        return pick(usable) if usable else None

    def span(self, activity: Term) -> Span | None:
        """The shortest span that the activity's times allow."""
        start, end = self.at(activity, STARTED_AT, max), self.at(activity, ENDED_AT, min)
        if start is None and "times" in self.cannot_show:
            start = end
        if start is None or end is None:
            return None
        return (start, end) if self.in_order(activity, start, end) else None

    def made(self, entity: Term, makers: Sequence[Term]) -> int | None:
        """Its own time if it has one, as in a batch that still runs. Else its last maker's end."""
        stamped = self.has(entity, GENERATED_AT) or not makers
        own = self.at(entity, GENERATED_AT, max) if stamped else None
        known = [own]
        for activity in makers:
            start = self.at(activity, STARTED_AT, max) if self.has(activity, STARTED_AT) else None
            needs_end = own is None or self.has(activity, ENDED_AT)
            end = self.at(activity, ENDED_AT, max) if needs_end else None
            if start is not None and end is not None:
                self.in_order(activity, start, end)
            known += [start, end if own is None else None]
        return max((time for time in known if time is not None), default=None)

    def in_order(self, activity: Term, start: int, end: int) -> bool:
        if end < start:
            cause = f"it ends at {shown(end)}, before it starts at {shown(start)}"
            self._note(activity, "time_contradictory", cause)
        return start <= end

    def _lenient(self, text: str) -> datetime | None:
        parsed = (parse_time(text, zone) for zone in (self._provenance.timezone, UTC))
        return next((time for time in parsed if isinstance(time, datetime)), None)

    def _note(self, subject: Term, code: str, cause: str) -> None:
        self.faults.setdefault(subject, {})[Fault(subject, code, cause)] = None
