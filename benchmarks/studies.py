"""Studies: the shipped one under pytest, growth with episodes, two jobs, and figures.

`LABTRUST_BASELINE` names an environment that has release 0.1.0, for the rows that compare with it.
`python -m benchmarks studies:1000` gives the large study that many episodes for each condition.
`python -m benchmarks studies:stamps` counts how often `reviewer_behaviour` finds a rubber stamp.
"""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from itertools import product
from pathlib import Path

from benchmarks.laboratory import released
from benchmarks.measure import LABTRUST, PYTEST, PYTHON, Cost, Row, measure
from labtrust import shipped, validate

SPEC = """\
task: throughput_sla
episodes: {episodes}
seed_base: 9000
ablations:
  trust_skeleton: [on, off]
  dual_approval: [on, off]
"""
VALIDATE = "import sys, labtrust; labtrust.validate(sys.argv[1])"
EXAMPLE = shipped.POLICY / "studies/study_spec.example.v0.1.yaml"
REPEATS = 3
STAMPS = """\
task: throughput_sla
episodes: 6
seed_base: {seed}
timing_mode: simulated
ablations:
  reviewer: {reviewer}
  review_sample: {sample}
  verifier_error_rate: 0.1
  lab.judgement.scientists: 2
  lab.judgement.affected: {affected}
  log_granularity: minimal
checks:
  reviewer_behaviour:
"""
TEAMS = (("rubber_stamp", 1), ("rubber_stamp", 0.5), ("tiring", 1), ("diligent", 1))
AUDITS = 20


def rows(part: str = "200") -> Iterator[Row]:
    return _stamps() if part == "stamps" else _speed(int(part))


def _stamps() -> Iterator[Row]:
    for (reviewer, affected), sample in product(TEAMS, (0, 1)):
        outcomes: Counter[str] = Counter()
        for seed in range(7000, 7000 + AUDITS):
            with tempfile.TemporaryDirectory() as name, chdir(name):
                values = {"reviewer": reviewer, "affected": affected, "sample": sample}
                Path("team.yaml").write_text(STAMPS.format(seed=seed, **values))
                [audited] = validate("team.yaml", check="reviewer_behaviour").scenarios
                result = audited.checks["reviewer_behaviour"]
                found = sorted(f"{it.code} {it.subject or ''}".strip() for it in result.findings)
                outcomes[", ".join(found) or result.outcome] += 1
        work = f"{affected:.0%} of reviewers {reviewer}, sample {sample}, {AUDITS} audits"
        yield Row(work, "; ".join(f"{count} {what}" for what, count in outcomes.most_common()))


def _speed(episodes: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield _against_release("The example study with `make-plots`", _example, LABTRUST, "CPU")
        work = "The shipped `trust_ablations.yaml` under pytest, with reports"
        yield _against_release(work, _under_pytest, PYTEST, "wall")
        yield from _audits(folder)

        few, many = (
            _study(folder, "few", episodes // 10, "--jobs", "1"),
            _study(folder, "many", episodes, "--jobs", "1"),
        )
        yield Row(
            f"`run-study`, {4 * episodes} episodes",
            str(many),
            f"{4 * (episodes // 10)} episodes: {few}",
            f"{many.cpu / few.cpu:.1f} times the time, {many.peak_mb / few.peak_mb:.2f} the memory",
            "at most 12 times; memory nearly flat",
            many.cpu <= 12 * few.cpu and many.peak_mb <= 1.25 * few.peak_mb,
        )

        two = _study(folder, "two", episodes, "--jobs", "2")
        if _hashes(folder / "two") != _hashes(folder / "many"):
            raise RuntimeError("two jobs gave other results than one")
        yield Row(
            f"`run-study --jobs 2`, {4 * episodes} episodes",
            f"{two.wall:.1f} s wall, {two.cpu:.1f} s CPU",
            f"one job: {many.wall:.1f} s wall",
            f"{many.wall / two.wall:.2f} times faster",
            "1.7 times",
            many.wall >= 1.7 * two.wall,
        )

        with ThreadPoolExecutor() as threads:
            halves = [
                threads.submit(_study, folder, it, episodes // 2, "--jobs", "1") for it in "ab"
            ]
        apart = max(half.result().wall for half in halves)
        work = "The most that two cores allow: two studies of half that size, side by side"
        yield Row(work, f"{apart:.1f} s wall", "", f"{many.wall / apart:.2f} times faster")

        for work, run in (("16 conditions", "output/latest"), (f"{4 * episodes} episodes", "many")):
            plots = measure([LABTRUST, "make-plots", "--run", run, "--out", "plots"], folder)
            yield Row(f"`make-plots`, {work}", str(plots))


def _audits(folder: Path) -> Iterator[Row]:
    """A study simulated, audited and drawn through each interface. The large one runs last."""
    for size, spec in ((8, str(EXAMPLE)), (64, "trust_ablations.yaml")):
        for interface, command in {
            "library": [PYTHON, "-c", VALIDATE, spec],
            "command line": [LABTRUST, "validate", spec],
            "pytest": [PYTEST, "--labtrust-spec", spec],
        }.items():
            cost = measure(command, folder)
            yield Row(
                f"A study of {size} episodes with its audit, {interface}",
                f"{cost}, {cost.wall:.2f} s wall",
            )


def _example(labtrust: str | Path, folder: Path) -> float:
    run = measure([labtrust, "run-study", "--spec", EXAMPLE, "--out", "example"], folder)
    return run.cpu + measure([labtrust, "make-plots", "--run", "example"], folder).cpu


def _under_pytest(pytest: str | Path, folder: Path) -> float:
    command = [pytest, "--labtrust-spec", "trust_ablations.yaml", "--junitxml=junit.xml"]
    return measure(command, folder).wall


def _against_release(
    work: str, seconds: Callable[[str | Path, Path], float], program: str, clock: str
) -> Row:
    """The best of a few runs on each side, since the first compiles what it imports."""
    programs: list[str | Path] = [program, *filter(None, [released(Path(program).name)])]
    times: list[list[float]] = [[] for _ in programs]
    for _ in range(REPEATS):
        for each, its_times in zip(programs, times, strict=True):
            with tempfile.TemporaryDirectory() as name:
                its_times.append(seconds(each, Path(name)))
    ours, *baseline = map(min, times)
    if not baseline:
        return Row(work, f"{ours:.2f} s {clock}")
    figures = f"{ours:.2f} s {clock}", f"0.1.0: {baseline[0]:.2f} s", f"{baseline[0] / ours:.2f}x"
    return Row(work, *figures, "1.5x", baseline[0] >= 1.5 * ours)


def _study(folder: Path, name: str, episodes: int, *options: str) -> Cost:
    (folder / f"{name}.yaml").write_text(SPEC.format(episodes=episodes))
    command = [LABTRUST, "run-study", "--spec", f"{name}.yaml", "--out", name, *options]
    return measure(command, folder)


def _hashes(study: Path) -> list[str]:
    hashes: list[str] = json.loads((study / "manifest.json").read_bytes())["result_hashes"]
    return hashes
