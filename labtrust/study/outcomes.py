"""Reads the metrics of every condition from a study's folder."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from labtrust.errors import InputError
from labtrust.lab.controls import AXES
from labtrust.lab.metric_definitions import METRIC_GROUPS, METRICS, exercised
from labtrust.rules.lab.results import EpisodeResult, metric_value
from labtrust.study import layout
from labtrust.study.axis_words import Level
from labtrust.study.figure_list import FROM_ACCEPTANCE, FROM_ARRIVAL
from labtrust.study.manifest import SMOKE_NOTE, ConditionLine, Manifest, read_condition_lines
from labtrust.study.results import Results
from labtrust.wording import counted

Numbers = NDArray[np.float64]
"""NaN stands for no value."""


@dataclass(frozen=True)
class Observed:
    """One finished condition."""

    line: ConditionLine
    seeds: list[int]
    metrics: dict[str, Numbers]
    """Each metric's value in each episode."""
    violations: Counter[str]
    blocked: Counter[str]
    exercised: frozenset[str]
    """The controls that some episode put to the test."""

    @classmethod
    def of(cls, line: ConditionLine, episodes: Sequence[EpisodeResult]) -> Self:
        each = [episode.metrics for episode in episodes]
        names = dict.fromkeys(name for metrics in each for name in _metric_names(metrics))
        return cls(
            line,
            [episode.seed for episode in episodes],
            {name: np.array([metric_value(m, name) for m in each], float) for name in names},
            _total(each, "violations_by_invariant_id"),
            _total(each, "blocked_by_reason_code"),
            frozenset(axis for axis in AXES if any(exercised(axis, m) for m in each)),
        )

    def values(self, metric: str) -> Numbers:
        return self.metrics.get(metric, np.full(len(self.seeds), np.nan))


@dataclass(frozen=True)
class Outcomes:
    manifest: Manifest
    axes: dict[str, list[Level]]
    """The axes with more than one value, in the spec's order of values."""
    conditions: list[Observed]
    altered: list[str]
    """Conditions whose results are not those that the manifest hashed."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        manifest = Manifest.read(folder)
        lines = read_condition_lines(folder)
        if [line.condition_id for line in lines] != manifest.condition_ids:
            raise InputError("its conditions are not the manifest's", folder / layout.CONDITIONS)
        conditions, altered = [], []
        for line, hashed in zip(lines, manifest.result_hashes, strict=True):
            path = folder / layout.ConditionFiles(line.condition_id).results
            if not path.exists():
                continue
            results = Results.read(path)
            if len(results.episodes) != manifest.episodes:
                found = f"found {len(results.episodes):,}"
                raise InputError(f"expected {counted(manifest.episodes, 'episode')}, {found}", path)
            try:
                conditions.append(Observed.of(line, results.episodes))
            except (KeyError, TypeError) as error:
                raise InputError(f"these are not a laboratory's metrics: {error}", path) from error
            if hashed not in (None, results.result_hash):
                altered.append(line.condition_id)
        if not conditions:
            raise InputError("no condition has results yet; finish the study with --resume", folder)
        return cls(manifest, _swept(lines, folder / layout.CONDITIONS), conditions, altered)

    @cached_property
    def metric_names(self) -> list[str]:
        """Those with a value somewhere: the glossary's in its order, then the nested ones."""
        valued = {
            name
            for condition in self.conditions
            for name, values in condition.metrics.items()
            if not np.isnan(values).all()
        }
        return [name for name in METRICS if name in valued] + sorted(valued - METRICS.keys())

    @property
    def turnaround(self) -> str:
        """The headline metric of turnaround. Release 0.1.0 measured none from arrival."""
        return FROM_ARRIVAL if FROM_ARRIVAL in self.metric_names else FROM_ACCEPTANCE

    @property
    def warnings(self) -> list[str]:
        """What a reader of any table or figure must be told."""
        present = {condition.line.condition_id for condition in self.conditions}
        missing = [name for name in self.manifest.condition_ids if name not in present]
        said = [SMOKE_NOTE] if self.manifest.smoke else []
        if missing:
            of = f"{len(missing):,} of {self.manifest.num_conditions:,} conditions"
            said.append(f"Incomplete: there are no results for {of} ({_some(missing)}).")
        if self.altered:
            said.append(f"Altered: the results of {_some(self.altered)} do not match their hash.")
        return said


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:4]) + (", ..." if len(names) > 4 else "")


def _swept(lines: Sequence[ConditionLine], file: Path) -> dict[str, list[Level]]:
    levels: dict[str, dict[Level, None]] = {}
    for line in lines:
        for axis, level in line.condition.items():
            levels.setdefault(axis, {})[level] = None
    ragged = any(line.condition.keys() != levels.keys() for line in lines)
    if ragged or prod(map(len, levels.values())) != len(lines):
        raise InputError("the conditions are not every combination of their axes", file)
    return {axis: list(values) for axis, values in sorted(levels.items()) if len(values) > 1}


def _metric_names(metrics: Mapping[str, JsonValue]) -> Iterator[str]:
    yield from (name for name in metrics if name in METRICS)
    for group in METRIC_GROUPS:
        yield from _leaves(group, metrics.get(group))


def _leaves(name: str, value: JsonValue) -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(f"{name}.{key}", member)
    elif isinstance(value, int | float):
        yield name


def _total(episodes: Sequence[Mapping[str, JsonValue]], name: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for metrics in episodes:
        if isinstance(counts := metrics.get(name), dict):
            total.update({key: count for key, count in counts.items() if isinstance(count, int)})
    return total
