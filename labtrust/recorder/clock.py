"""A clock for tests and rehearsals, on which a long review takes no time."""

import threading
from datetime import UTC, datetime, timedelta

from labtrust.recorder.names import RecordingError


class SimulatedClock:
    """Ticks like a real clock, but starts in the past and can be advanced towards the present.

    It never passes the present, since an audit fails a review that ends in the future. Evidence
    recorded on it says, inside its signed graph, that it is simulated.
    """

    def __init__(self, behind: timedelta = timedelta(days=30)) -> None:
        if not isinstance(behind, timedelta) or behind < timedelta(0):
            cause = f"`behind` is how long ago the clock starts, found {behind!r}"
            raise RecordingError(f"{cause}; give a timedelta, such as datetime.now(UTC) - start")
        self._behind = behind
        self._lock = threading.Lock()

    def now(self) -> datetime:
        # Only the wall clock is read, so a test that freezes or moves it moves this one with it.
        return datetime.now(UTC) - self._behind

    def advance(
        self, seconds: float = 0, *, minutes: float = 0, hours: float = 0, days: float = 0
    ) -> None:
        jump = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
        with self._lock:
            if jump < timedelta(0):
                raise RecordingError("the clock cannot go back; give the step its own `start`")
            if jump > self._behind:
                cause = f"the clock is {self._behind} behind the present, and cannot pass it"
                raise RecordingError(f"{cause}; start a SimulatedClock further `behind`")
            self._behind -= jump
