"""What each axis changes, alone and together with another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations, product
from typing import Literal, NamedTuple

import numpy as np

from labtrust.lab.controls import AXES
from labtrust.study.axis_words import Level
from labtrust.study.figure_list import HEADLINE_METRICS
from labtrust.study.intervals import Estimate, Ratio, estimate, ratio
from labtrust.study.outcomes import Numbers, Outcomes

WITHOUT_CONTROL: tuple[Level, ...] = ("off", "coarse", "minimal", False)


class Change(NamedTuple):
    axis: str
    level: Level
    baseline: Level


@dataclass(frozen=True)
class Contrast:
    """A change, averaged over the other axes. `by` narrows it, or compares it at two levels."""

    kind: Literal["main", "interaction", "conditional"]
    change: Change
    by: Change | None = None

    @property
    def terms(self) -> list[tuple[int, dict[str, Level]]]:
        """Each sign, with the levels that it applies to."""
        axis, level, baseline = self.change
        terms = [(1, {axis: level}), (-1, {axis: baseline})]
        if self.by is None:
            return terms
        sides = [(1, self.by.level), (-1, self.by.baseline)][: 1 + (self.kind == "interaction")]
        return [
            (sign * side, levels | {self.by.axis: at})
            for (sign, levels), (side, at) in product(terms, sides)
        ]

    @property
    def quotient(self) -> tuple[list[int], list[int]]:
        """The signs of the terms above and below the line, when it is given as a ratio."""
        return ([1, 0, -1, 0], [0, 1, 0, -1]) if self.kind == "interaction" else ([1, 0], [0, 1])

    @property
    def changed_axes(self) -> list[str]:
        crossed = [self.by.axis] if self.by and self.kind == "interaction" else []
        return [self.change.axis, *crossed]


class Effect(NamedTuple):
    contrast: Contrast
    metric: str
    estimate: Estimate
    ratio: Ratio
    idle: list[str]
    """Controls of the contrast that no episode put to the test."""
    partial: bool
    """Whether some conditions or episodes had no value, and were left out."""


def contrasts(axes: Mapping[str, Sequence[Level]]) -> Iterator[Contrast]:
    changes = {axis: _changes(axis, levels) for axis, levels in axes.items()}
    for axis in axes:
        yield from (Contrast("main", change) for change in changes[axis])
    for first, second in combinations(axes, 2):
        for change, by in product(changes[first], changes[second]):
            yield Contrast("interaction", change, by)
    for first, second in permutations(axes, 2):
        for change, level in product(changes[first], axes[second]):
            yield Contrast("conditional", change, Change(second, level, level))


def _changes(axis: str, levels: Sequence[Level]) -> list[Change]:
    """A control is compared with its absence, and any other axis with its first value."""
    without = [level for level in levels if axis in AXES and level in WITHOUT_CONTROL]
    baseline = (without or levels)[0]
    return [Change(axis, level, baseline) for level in levels if level != baseline]


def effects(
    outcomes: Outcomes, metrics: Sequence[str], *, main_only: bool = False
) -> Iterator[Effect]:
    axes = outcomes.axes
    paired = outcomes.manifest.paired_workload
    controls = [axis for axis in axes if axis in AXES]
    positions = {axis: {level: at for at, level in enumerate(axes[axis])} for axis in axes}
    shape = [len(levels) for levels in axes.values()]
    grid = np.full([*shape, len(metrics), outcomes.manifest.episodes], np.nan)
    tested = np.full([*shape, len(controls), 1], np.nan)
    for condition in outcomes.conditions:
        cell = tuple(positions[axis][condition.line.condition[axis]] for axis in axes)
        for number, metric in enumerate(metrics):
            grid[cell][number] = condition.values(metric)
        tested[cell][:, 0] = [control in condition.exercised for control in controls]

    def select(values: Numbers, contrast: Contrast) -> Numbers:
        """The values that a contrast compares, by term and then by stratum of the other axes."""
        chosen = [
            values[tuple(positions[a][at[a]] if a in at else slice(None) for a in axes)]
            for _, at in contrast.terms
        ]
        strata = int(np.prod(chosen[0].shape[:-2]))
        return np.stack(chosen).reshape(len(chosen), strata, *values.shape[-2:])

    for contrast in contrasts(axes):
        if main_only and contrast.kind != "main":
            return
        signs = [sign for sign, _ in contrast.terms]
        cells, challenges = select(grid, contrast), select(tested, contrast)
        idle = [
            control
            for number, control in enumerate(controls)
            if control in contrast.changed_axes and np.nansum(challenges[:, :, number]) == 0
        ]
        for number, metric in enumerate(metrics):
            values = cells[:, :, number]
            found, times = estimate(values, signs, paired=paired), Ratio(None, None, None)
            if metric in HEADLINE_METRICS:
                times = ratio(values, *contrast.quotient, paired=paired)
            partial = bool(np.isnan(values).any())
            yield Effect(contrast, metric, found, times, idle if found.n else [], partial)
