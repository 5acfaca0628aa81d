"""A study's data tables. The figures are drawn from these and from nothing else."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from math import isnan, sqrt
from statistics import fmean, stdev

from labtrust.lab.controls import AXES
from labtrust.study.axis_words import word
from labtrust.study.effects import Effect, effects
from labtrust.study.figure_list import HARM, HEADLINE_METRICS
from labtrust.study.outcomes import Observed, Outcomes
from labtrust.study.table import Cell, Table, number

Tables = dict[str, Table]

PAPER_COLUMNS = (
    *("condition_id", "condition_label", "throughput_mean", "throughput_se", "violations_total"),
    *("violations_mean_per_episode", "trust_cost_mean", "p95_tat_mean"),
    *("critical_compliance_mean", "n_episodes"),
)
EFFECT_COLUMNS = (
    *("kind", "axis", "level", "baseline", "by_axis", "by_level", "by_baseline", "metric"),
    *("difference", "ci_low", "ci_high", "n", "conditions", "design", "exercised", "note"),
    *("ratio", "ratio_low", "ratio_high"),
)


def data_tables(outcomes: Outcomes) -> Tables:
    conditions = outcomes.conditions
    rows = [_summary_row(condition) for condition in conditions]
    summary = Table(list(rows[0]), [list(row.values()) for row in rows])
    headline = _headline(conditions)
    effect_rows = [_effect_row(it, outcomes) for it in effects(outcomes, outcomes.metric_names)]
    violations = _ranked(condition.violations for condition in conditions)
    blocked = _ranked(condition.blocked for condition in conditions)
    episodes = [
        (condition.line.condition_id, seed, number(throughput))
        for condition in conditions
        for seed, throughput in zip(condition.seeds, condition.values("throughput"), strict=True)
    ]
    return {
        "summary": summary,
        "headline": headline,
        "throughput_vs_violations": summary.select(
            "condition_id", *_spread_of("throughput"), "violations_total"
        ),
        "trust_cost_vs_p95_tat": summary.select(
            "condition_id", *_spread_of("trust_cost"), *_spread_of("p95_tat")
        ),
        "violations_by_invariant_id": Table(("invariant_id", "count"), violations),
        "blocked_by_reason_code_top10": Table(("reason_code", "count"), blocked[:10]),
        "critical_compliance_by_condition": summary.select(
            "condition_id", *_spread_of("critical_compliance")
        ),
        "throughput_box_by_condition": Table(("condition_id", "seed", "throughput"), episodes),
        "pareto_front": _pareto_table(summary, headline, outcomes.turnaround),
        "effects": Table(EFFECT_COLUMNS, effect_rows),
    }


def pareto_front(first: list[float], second: list[float]) -> list[int]:
    """The positions of the points that no other point beats, where less of both is better."""
    points = [(x, y, at) for at, (x, y) in enumerate(zip(first, second, strict=True))]
    front: list[tuple[float, float, int]] = []
    for point in sorted(point for point in points if not isnan(point[0] + point[1])):
        if not front or point[1] < front[-1][1] or point[:2] == front[-1][:2]:
            front.append(point)
    return [at for _, _, at in front]


def _pareto_table(summary: Table, headline: Table, turnaround: str) -> Table:
    waits = headline.numbers(f"{turnaround}_mean")
    less_throughput = [-value for value in summary.numbers("throughput_mean")]
    fronts = {
        "throughput_vs_violations": (summary.numbers("violations_total"), less_throughput),
        "trust_cost_vs_p95_tat": (waits, headline.numbers("approver_minutes_mean")),
        "harm_vs_turnaround": (waits, headline.numbers(f"{HARM}_mean")),
    }
    ids = summary.texts("condition_id")
    rows = [(name, ids[at]) for name, costs in fronts.items() for at in pareto_front(*costs)]
    return Table(("figure", "condition_id"), rows)


def _spread_of(name: str) -> list[str]:
    return [f"{name}_mean", f"{name}_std", f"{name}_se"]


def _spread(condition: Observed, metric: str) -> tuple[Cell, Cell, Cell]:
    values = [value for value in condition.values(metric).tolist() if not isnan(value)]
    mean = number(fmean(values)) if values else None
    if len(values) < 2:
        return mean, None, None
    deviation = stdev(values)
    return mean, number(deviation), number(deviation / sqrt(len(values)))


def _headline(conditions: list[Observed]) -> Table:
    columns = [column for metric in HEADLINE_METRICS for column in _spread_of(metric)]
    rows = [
        [
            condition.line.condition_id,
            condition.line.condition_label,
            *(cell for metric in HEADLINE_METRICS for cell in _spread(condition, metric)),
        ]
        for condition in conditions
    ]
    return Table(["condition_id", "condition_label", *columns], rows)


def _summary_row(condition: Observed) -> dict[str, Cell]:
    spread = partial(_spread, condition)

    def columns(name: str, metric: str) -> dict[str, Cell]:
        return dict(zip(_spread_of(name), spread(metric), strict=True))

    violations, episodes = condition.violations.total(), len(condition.seeds)
    return {
        "condition_id": condition.line.condition_id,
        "condition_label": condition.line.condition_label,
        **columns("throughput", "throughput"),
        "violations_total": violations,
        "violations_mean_per_episode": number(violations / episodes),
        **columns("trust_cost", "trust_cost"),
        **columns("p95_tat", "p95_turnaround_s"),
        **columns("critical_compliance", "critical_communication_compliance_rate"),
        "n_episodes": episodes,
        "p50_tat_mean": spread("p50_turnaround_s")[0],
        "on_time_rate_mean": spread("on_time_rate")[0],
        "steps_mean": spread("steps")[0],
        "tool_selection_errors_rate_mean": spread("tool_selection_errors_rate")[0],
    }


def _ranked(counts: Iterable[Counter[str]]) -> list[tuple[str, int]]:
    return sorted(sum(counts, Counter[str]()).items(), key=lambda item: (-item[1], item[0]))


def _effect_row(effect: Effect, outcomes: Outcomes) -> list[Cell]:
    contrast, found = effect.contrast, effect.estimate
    by = [word(part) for part in contrast.by or ()][: 2 + (contrast.kind == "interaction")]
    has_control = found.n and any(axis in AXES for axis in contrast.changed_axes)
    return [
        contrast.kind,
        *map(word, contrast.change),
        *by,
        *[None] * (3 - len(by)),
        effect.metric,
        *map(number, found[:3]),
        found.n,
        found.conditions,
        "paired" if outcomes.manifest.paired_workload else "unpaired",
        ("no" if effect.idle else "yes") if has_control else None,
        "; ".join(_caveats(effect, smoke=outcomes.manifest.smoke)) or None,
        *map(number, effect.ratio),
    ]


def _caveats(effect: Effect, *, smoke: bool) -> Iterator[str]:
    found = effect.estimate
    if smoke:
        yield "smoke run"
    for control in effect.idle:
        yield f"{control} was never exercised, so this does not show what it prevents"
    if not found.n:
        yield "no comparable values"
        return
    if effect.partial:
        yield "conditions or episodes without a value are left out"
    if found.low is None:
        yield "an interval needs two episodes"
    elif number(found.low) == number(found.high):
        yield "no variation between episodes, so the interval has no width"
