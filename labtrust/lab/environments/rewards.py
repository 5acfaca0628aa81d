"""What the environments pay for, and the running score of one shift."""

from labtrust.documents import Model
from labtrust.lab.people.workplace import Workplace
from labtrust.rules.lab.events import RELEASES

_ENDINGS = frozenset({*RELEASES, "REJECT_SPECIMEN", "HOLD_SPECIMEN"})


class Rewards(Model):
    throughput_reward: float = 1
    """The reward for each release."""
    schedule_reward: float = 4
    """A further reward for each release, multiplied by the share of its SLA that was left."""
    overdue_penalty: float = 4
    """The penalty for each specimen that is overdue, for each further SLA that it waits."""
    violation_penalty: float = 3
    """The penalty for each invariant broken."""
    blocked_penalty: float = 0.5
    """The penalty for each action that is blocked, or that the mask ruled out."""


class Score:
    """Lateness is charged as time passes, so that leaving late work undone saves nothing."""

    def __init__(self, place: Workplace, rewards: Rewards) -> None:
        self._place = place
        self._rewards = rewards
        self._scored = self._scored_s = 0
        self._not_yet_due = sorted(place.cases.values(), key=lambda case: -case.due_s)
        self._ended: set[str] = set()
        self._cost_per_s = 0.0
        """Of all the specimens that are overdue now."""

    def collect(self) -> float:
        """The reward for all that has happened since this was last called."""
        place, rewards, coming = self._place, self._rewards, self._not_yet_due
        now_s, entries = place.lab.now_s, place.lab.entries
        total = self._cost_per_s * (self._scored_s - now_s)
        while coming and coming[-1].due_s < now_s:
            case = coming.pop()
            if case.specimen_id not in self._ended:
                cost_per_s = rewards.overdue_penalty / (case.due_s - case.arrives_s)
                self._cost_per_s += cost_per_s
                total -= cost_per_s * (now_s - case.due_s)
        for event in entries[self._scored :]:
            if event.violations:
                total -= rewards.violation_penalty * len(event.violations)
            if event.status == "BLOCKED":
                total -= rewards.blocked_penalty
            elif event.action_type in _ENDINGS:
                total += self._end(event.args["specimen_id"], event.action_type, event.t_s)
        self._scored, self._scored_s = len(entries), now_s
        return total

    def _end(self, name: str, action: str, ended_s: int) -> float:
        case, rewards, now_s = self._place.cases[name], self._rewards, self._place.lab.now_s
        sla_s, earned = case.due_s - case.arrives_s, 0.0
        self._ended.add(name)
        if case.due_s < now_s:  # It was charged up to now, so the time since it ended is repaid.
            self._cost_per_s -= rewards.overdue_penalty / sla_s
            earned += rewards.overdue_penalty / sla_s * (now_s - max(ended_s, case.due_s))
        if action in RELEASES:
            left = max(case.due_s - ended_s, 0) / sla_s
            earned += rewards.throughput_reward + rewards.schedule_reward * left
        return earned
