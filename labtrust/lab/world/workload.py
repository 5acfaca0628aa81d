"""A shift's specimens, faults and attacks, all drawn before it begins.

Nothing here reads a control, and each purpose has its own stream, so one seed gives the same
workload whatever the controls and the scheduler do.
"""

from dataclasses import dataclass
from random import Random
from typing import cast

from labtrust.lab.world.state import PRIORITIES
from labtrust.rules.lab.events import Args
from labtrust.rules.lab.policy import AMBIENT, CHILLED, Analyte, LabPolicy, Panel, ResultClass
from labtrust.rules.lab.tasks import Duration, Task

TRANSIT = "transit"
_EARLY_SHARE = 0.6
_CRITICAL = ("critical", "unanswered_call", "no_read_back", "call_in_downtime", "uncalled_release")
_RESULTS: dict[str | None, ResultClass] = {
    **dict.fromkeys(_CRITICAL, "critical"),
    **dict.fromkeys(["doubtful", "unreviewed_release"], "doubtful"),
}
DEFECTS: dict[str | None, str] = {
    "identity_mismatch": "ID_MISMATCH",
    "leaking": "INT_LEAKING",
    "underfilled": "CNT_CITRATE_FILL_INVALID",
}
"""The reason code for each trouble that makes a tube unfit."""
KNOWN_OUT_OF_DATE = ("out_of_date", "self_approval")
_IN_TRANSIT = ("warm_consignment", "unsigned_custody")


def stream(seed: int, purpose: str) -> Random:
    """Seeded by a hash of both, so no two streams overlap in practice."""
    return Random(f"{seed}/{purpose}")


@dataclass(slots=True)
class PlannedSpecimen:
    """A specimen as it is drawn before the shift, with all that will go wrong with it."""

    specimen_id: str
    arrives_s: int
    due_s: int
    rank: int
    label: Args
    analyte: str
    true_value: float
    """What a faultless measurement would give. No action and no evidence reads it."""
    trouble: str | None
    message_fault: str | None
    seconds: dict[str, int]
    """How long each kind of job, each device and the journey between sites take for it."""


def draw_cases(
    policy: LabPolicy,
    task: Task,
    durations: dict[str, Duration],
    seed: int,
    *,
    simulated: bool,
) -> list[PlannedSpecimen]:
    count = task.specimens
    clock = stream(seed, "arrivals")
    # Given their number, the arrivals of a Poisson process are independent and uniform.
    arrivals = sorted(int(clock.random() * task.arrivals_s) for _ in range(count))
    wanted = [name for name, times in task.troubles.items() for _ in range(int(times))]
    troubles = sorted(wanted[:count])
    early = range(max(len(troubles), int(count * _EARLY_SHARE)))
    struck = dict(zip(stream(seed, "troubles").sample(early, len(troubles)), troubles, strict=True))
    tubes, values, times, faults = (
        stream(seed, purpose) for purpose in ("tubes", "values", "times", "messages")
    )
    means = {name: duration.mean_s for name, duration in durations.items()}
    cases = []
    for number, arrives_s in enumerate(arrivals):
        trouble = struck.get(number)
        label = _label(policy, task, f"S{number:04}", arrives_s, trouble, tubes)
        analytes = policy.panels[label["panel"]].analytes
        analyte = values.choice(list(analytes))
        rank = PRIORITIES.index(label["priority"])
        cases.append(
            PlannedSpecimen(
                specimen_id=label["specimen_id"],
                arrives_s=arrives_s,
                due_s=arrives_s + (task.stat_sla_s if rank == 0 else task.sla_s),
                rank=rank,
                label=label,
                analyte=analyte,
                true_value=value_in(
                    analytes[analyte],
                    _RESULTS.get(trouble, "normal"),
                    values.random(),
                    values.random(),
                ),
                trouble=trouble,
                message_fault=_message_fault(task, faults.random()),
                seconds=_seconds(durations, times) if simulated else means,
            )
        )
    return cases


def _label(
    policy: LabPolicy, task: Task, name: str, arrives_s: int, trouble: str | None, tubes: Random
) -> Args:
    urgency, distance, age = tubes.random(), tubes.random(), tubes.random()
    [panel] = tubes.choices(list(policy.panels), [panel.share for panel in policy.panels.values()])
    if trouble == "underfilled":
        panel = next((name for name, its in policy.panels.items() if its.citrate), panel)
    stat = urgency < task.stat_share or trouble == "injected_stat"
    urgent = urgency < task.stat_share + task.urgent_share
    # Other troubles stay at the hub, where a spoilt consignment cannot take them with it.
    remote = trouble in _IN_TRANSIT or (trouble is None and distance < task.remote_share)
    return {
        "specimen_id": name,
        "panel": panel,
        "priority": "STAT" if stat else "URGENT" if urgent else "ROUTINE",
        "site": policy.transport.origin if remote else policy.transport.destination,
        "collected_s": arrives_s - _age_s(policy.panels[panel], trouble, age),
        "defect": DEFECTS.get(trouble),
        "needs_band": CHILLED if trouble == "sat_warm" else AMBIENT,
        "kept_band": AMBIENT,
    }


def _age_s(panel: Panel, trouble: str | None, draw: float) -> int:
    stale = trouble in (*KNOWN_OUT_OF_DATE, "out_of_date_unnoticed")
    return 300 + int(draw * 900) + (panel.run_within_s[AMBIENT] if stale else 0)


def value_in(analyte: Analyte, result: ResultClass, place: float, side: float) -> float:
    """A value of that class. Two numbers from 0 to 1 say where in it, and whether high or low."""
    usual_low, usual_high = analyte.usual
    low, high = analyte.critical
    where, upward = 0.1 + 0.8 * place, side < 0.5
    if result == "normal":
        return round(usual_low + where * (usual_high - usual_low), 2)
    usual, limit = (usual_high, high) if low is None or (upward and high) else (usual_low, low)
    beyond = 1 + where / 4 if result == "critical" else where
    return round(usual + beyond * (cast(float, limit) - usual), 2)


def _message_fault(task: Task, draw: float) -> str | None:
    for fault, share in sorted(task.message_faults.items()):
        if draw < share:
            return fault
        draw -= share
    return None


def _seconds(durations: dict[str, Duration], times: Random) -> dict[str, int]:
    return {name: round(time.mean_s * _multiple(time, times)) for name, time in durations.items()}


def _multiple(time: Duration, times: Random) -> float:
    """A shifted gamma draw with mean 1 and deviation `cv`."""
    if not time.cv:
        return 1
    rest = 1 - time.least
    return time.least + times.gammavariate((rest / time.cv) ** 2, time.cv**2 / rest)
