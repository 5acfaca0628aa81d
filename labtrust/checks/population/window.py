"""Places the decisions and reviews of one bundle in or out of the audited period."""

from datetime import datetime
from functools import cached_property
from math import inf

from labtrust.checks.base import Context
from labtrust.decisions.times import microseconds
from labtrust.evidence.bundle import Bundle
from labtrust.rdf.provenance import parse_time
from labtrust.sources.base import DatedFiles

CLOCK_TOLERANCE = 2_000_000


class PeriodWindow:
    """Times are in microseconds since 1970."""

    def __init__(self, bundle: Bundle, context: Context) -> None:
        self._bundle = bundle
        self.since = microseconds(context.since) if context.since else -inf
        self.until = microseconds(context.until) if context.until else inf
        self.is_bounded = bool(context.since or context.until)

    def holds(self, moment: int | None) -> bool:
        """What has no time is in every period."""
        return moment is None or self.since <= moment < self.until

    def recorded_late(self, moment: int) -> bool:
        """Whether something that happened before the period was first recorded in it."""
        if moment >= self.since:
            return False
        after = [time for time in self._arrivals if time >= moment - CLOCK_TOLERANCE]
        return bool(after) and self.holds(min(after))

    @cached_property
    def _arrivals(self) -> list[int]:
        bundle = self._bundle
        if isinstance(bundle.files, DatedFiles):
            return list(map(microseconds, bundle.files.arrived))
        zone = bundle.main.prov.timezone
        sealed = (parse_time(it.body.created_at or "", zone) for it in bundle.envelopes)
        return [microseconds(time) for time in sealed if isinstance(time, datetime)]
