"""One condition on its own: results and a log, with no evidence and no key."""

from collections.abc import Iterator, Mapping, Sequence
from math import sqrt
from pathlib import Path
from statistics import fmean, stdev

from labtrust.audit.progress import with_progress
from labtrust.documents import Document
from labtrust.errors import InputError
from labtrust.lab.episode import run_episode
from labtrust.lab.metric_definitions import METRICS
from labtrust.lab.setup import MAX_EPISODES, Setup
from labtrust.rules.lab.results import EpisodeResult, metric_value
from labtrust.rules.policy import Policy
from labtrust.study.disk import episode_bytes, require_room
from labtrust.study.figure_list import leading_metrics
from labtrust.study.manifest import Origin
from labtrust.study.results import collect, write_results
from labtrust.study.spec_format import axis_fault


def setup_from_options(named: Mapping[str, str | None], assignments: Sequence[str]) -> Setup:
    """From options that have a flag of their own, and each `--set AXIS=VALUE`."""
    values = {name: value for name, value in named.items() if value is not None}
    for assignment in assignments:
        axis, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set: expected AXIS=VALUE, found {assignment!r}")
        if fault := axis_fault(axis, "timing_mode"):
            raise InputError(f"--set: {fault}")
        if axis in values:
            raise InputError(f"--set: {axis} is given twice")
        values[axis] = value
    return Document("command line", values).parse(Setup)


def run_benchmark(
    setup: Setup, episodes: int, seed: int, out: Path, log: Path | None, policy: Policy
) -> list[EpisodeResult]:
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(f"--episodes must be from 1 to {MAX_EPISODES:,}, not {episodes:,}")
    if log and log.resolve() == out.resolve():
        raise InputError("--out and --log name the same file", out)
    for path in filter(None, (out, log)):
        if path.is_dir():
            raise InputError("expected the name of a file, found a folder", path)
    if log:
        require_room(log, episodes * episode_bytes(setup, policy))
    simulated = (run_episode(setup, seed, n, policy, evidence=False) for n in range(episodes))
    results = collect(with_progress(simulated, episodes), log)
    write_results(out, setup, seed, results, Origin.here(policy))
    return results


def headline(episodes: Sequence[EpisodeResult]) -> Iterator[str]:
    """A line for each leading metric, with its mean and standard error."""
    for metric in leading_metrics(METRICS):
        found = (metric_value(episode.metrics, metric) for episode in episodes)
        if values := [value for value in found if value is not None]:
            error = f" +/- {stdev(values) / sqrt(len(values)):,.1f}" if values[1:] else ""
            yield f"  {metric:<24}{fmean(values):>9,.1f}{error}"
