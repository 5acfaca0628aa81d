"""Gates: thresholds, fixed in advance, on the mean of a metric over a condition's episodes."""

from collections.abc import Collection, Sequence
from itertools import zip_longest
from pathlib import Path
from statistics import mean

from labtrust.audit.plan import Gate, Plan
from labtrust.audit.record import CheckRecord
from labtrust.documents import read_json
from labtrust.errors import InputError
from labtrust.findings import Code, Finding
from labtrust.rules.lab.results import EpisodeResult, EpisodeResults, metric_value
from labtrust.sources.episode_log import logged_results
from labtrust.wording import counted

CODES = {
    "gate_missed": Code(
        "fail",
        "The mean is outside the gate's bounds.",
        "Compare this condition with the others in figures/data_tables/summary.csv.",
    ),
    "metric_without_value": Code(
        "unproven",
        "An episode has no value for the metric.",
        "Gate a metric that this task measures, or narrow the gate with `when`.",
    ),
    "results_not_logged": Code(
        "fail",
        "The condition's results are not the ones that its log recorded.",
        "Restore the files, or run the study again.",
    ),
    "results_unusable": Code(
        "error", "The condition's results cannot be read.", "Run the study again."
    ),
}


def judge_gates(plan: Plan) -> dict[str, CheckRecord]:
    if not plan.gates:
        return {}
    try:
        if plan.results is None or plan.evidence.log is None:
            raise InputError("there are no results for the gate to read")
        episodes = read_json(plan.root / plan.results).parse(EpisodeResults).episodes
        difference = difference_from_log(episodes, plan.root / plan.evidence.log)
    except (InputError, OSError) as error:
        doubt = _against("results_unusable", str(InputError.of(error)), None, plan.results)
    else:
        if difference is None:
            return {gate.name: _judge(gate, episodes, plan.results) for gate in plan.gates}
        doubt = _against("results_not_logged", difference, None, plan.results)
    return {gate.name: doubt for gate in plan.gates}


def difference_from_log(episodes: Sequence[EpisodeResult], log: Path) -> str | None:
    """Nothing signs `results.json`, but the signed graphs bind the log's copy of each episode."""
    for number, (episode, logged) in enumerate(zip_longest(episodes, logged_results(log))):
        if episode is None or logged is None:
            return f"episode {number} is only in the {'results' if episode else 'log'}"
        if episode.model_dump() != logged:
            return f"episode {number} has other metrics in the results than in the log"
    return None


def _judge(gate: Gate, episodes: Sequence[EpisodeResult], file: str) -> CheckRecord:
    found = (metric_value(episode.metrics, gate.metric) for episode in episodes)
    values = [value for value in found if value is not None]
    average = mean(values) if values else None  # exact, so that equal values meet an equal bound
    bounds = {"at least": gate.at_least, "at most": gate.at_most}
    expected = " and ".join(f"{word} {at:g}" for word, at in bounds.items() if at is not None)
    total = counted(len(episodes), "episode")
    # An attack that went undetected has no latency: a mean over the other episodes would flatter.
    if average is None or len(values) < len(episodes):
        lacking = f"no value in {len(episodes) - len(values):,} of {total}"
        message = f"{gate.metric} has {lacking}; expected a mean of {expected}"
        record = _against("metric_without_value", message, gate.metric, file)
    else:
        too_low = gate.at_least is not None and average < gate.at_least
        too_high = gate.at_most is not None and average > gate.at_most
        shown = _rounded(average, bounds.values())
        message = f"mean {gate.metric} is {shown} over {total}; expected {expected}"
        if too_low or too_high:
            record = _against("gate_missed", message, gate.metric, file)
        else:
            record = CheckRecord(outcome="pass", message=message)
    record.examined = len(values)
    record.evidence = gate.model_dump() | {"mean": average, "episodes": len(episodes)}
    return record


def _rounded(value: float, bounds: Collection[float | None]) -> str:
    """To three decimals, or to as many more as keep it on its own side of each bound."""

    def sides(number: float) -> list[tuple[bool, bool]]:
        return [(number < bound, number > bound) for bound in bounds if bound is not None]

    near = (round(value, decimals) for decimals in range(3, 17))
    return str(next((it for it in near if sides(it) == sides(value)), value)).removesuffix(".0")


def _against(code: str, message: str, metric: str | None, file: str | None) -> CheckRecord:
    outcome = CODES[code].outcome
    finding = Finding(code, message, subject=metric, file=file, outcome=outcome)
    return CheckRecord(
        outcome=outcome, message=message, findings=[finding], fixes={code: CODES[code].fix}
    )
