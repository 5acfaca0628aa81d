"""What happened in a shift, arranged for its metrics and its evidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from labtrust.lab.controls.log import LogEntry
from labtrust.rules.lab.events import RELEASES, REPEATS, STARTS, Event


@dataclass(slots=True)
class ResultHistory:
    """One result of a specimen. A rerun gives the specimen another."""

    number: int
    run: Event
    measured: Event
    verified: Event | None = None
    review_began: Event | None = None
    review: Event | None = None
    read_back: Event | None = None
    release: Event | None = None
    edit: Event | None = None
    withdrawn: Event | None = None
    """The review that rejected it, or the request to run the specimen again."""

    @property
    def specimen_id(self) -> str:
        return self.measured.args["specimen_id"]

    @property
    def value(self) -> float:
        return self.measured.args["value"]

    @property
    def critical(self) -> bool:
        return self.verified is not None and self.verified.args["result_class"] == "critical"


_FIELDS = {
    "VERIFY_RESULT": "verified",
    "START_REVIEW": "review_began",
    "END_REVIEW": "review",
    "ALTER_RECORD": "edit",
    **dict.fromkeys(RELEASES, "release"),
}
_ABOUT_RESULTS = frozenset({*_FIELDS, *STARTS, *REPEATS, "GENERATE_RESULT", "ACK_CRITICAL_RESULT"})


class ShiftHistory:
    """A shift's accepted events by action, its results, and the entries that went wrong."""

    def __init__(self, entries: Sequence[LogEntry]) -> None:
        self._accepted: defaultdict[str, list[Event]] = defaultdict(list)
        self._runs: dict[str, Event] = {}
        self.blocked: list[LogEntry] = []
        self.flagged = [entry for entry in entries if entry.violations]
        self.results: list[ResultHistory] = []
        self.latest: dict[str, ResultHistory] = {}
        """Each specimen's last result."""
        for event in entries:
            if event.status != "ACCEPTED":
                self.blocked.append(event)
                continue
            self._accepted[event.action_type].append(event)
            if event.action_type in _ABOUT_RESULTS:
                self._follow(event)

    def events(self, *actions: str) -> list[Event]:
        return [event for action in actions for event in self._accepted[action]]

    def by_specimen(self, *actions: str) -> dict[str, Event]:
        """The last such event of each specimen."""
        return {event.args["specimen_id"]: event for event in self.events(*actions)}

    def _follow(self, event: Event) -> None:
        action, name = event.action_type, event.args["specimen_id"]
        result = self.latest.get(name)
        if action in STARTS:
            self._runs[name] = event
        elif action == "GENERATE_RESULT":
            number = result.number + 1 if result else 1
            self.latest[name] = ResultHistory(number, self._runs[name], event)
            self.results.append(self.latest[name])
        elif result is not None:
            if action in _FIELDS:
                setattr(result, _FIELDS[action], event)
            if event.args.get("read_back_confirmed"):
                result.read_back = result.read_back or event
            if action in REPEATS or event.verdict != "approved":
                result.withdrawn = result.withdrawn or event
