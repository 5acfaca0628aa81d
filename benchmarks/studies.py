"""Studies: the shipped one under pytest, growth with episodes, two jobs, and figures."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import LABTRUST, PYTEST, Cost, Row, measure

SPEC = """\
task: throughput_sla
episodes: {episodes}
seed_base: 9000
ablations:
  trust_skeleton: [on, off]
  dual_approval: [on, off]
"""
FEW, MANY = 20, 200


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [PYTEST, "--labtrust-spec", "trust_ablations.yaml", "--junitxml=junit.xml"]
        shipped = measure(command, folder)
        yield Row(
            "The shipped `trust_ablations.yaml` under pytest, with reports",
            f"{shipped}, {shipped.wall:.1f} s wall",
            target="under 15 s",
            met=shipped.wall < 15,
        )

        few, many = _study(folder, "few", FEW), _study(folder, "many", MANY)
        yield Row(
            f"`run-study`, {4 * MANY} episodes",
            str(many),
            f"{4 * FEW} episodes: {few}",
            f"{many.cpu / few.cpu:.1f} times the time, {many.peak_mb / few.peak_mb:.2f} the memory",
            "at most 12 times; memory nearly flat",
            many.cpu <= 12 * few.cpu and many.peak_mb <= 1.25 * few.peak_mb,
        )

        two = _study(folder, "two", MANY, "--jobs", "2")
        if _hashes(folder / "two") != _hashes(folder / "many"):
            raise RuntimeError("two jobs gave other results than one")
        yield Row(
            f"`run-study --jobs 2`, {4 * MANY} episodes",
            f"{two.wall:.1f} s wall",
            f"one job: {many.wall:.1f} s wall",
            f"{many.wall / two.wall:.2f} times faster",
            "1.7 times",
            many.wall >= 1.7 * two.wall,
        )

        for work, run in (("16 conditions", "output/latest"), (f"{4 * MANY} episodes", "many")):
            plots = measure([LABTRUST, "make-plots", "--run", run, "--out", "plots"], folder)
            yield Row(f"`make-plots`, {work}", str(plots))


def _study(folder: Path, name: str, episodes: int, *options: str) -> Cost:
    (folder / f"{name}.yaml").write_text(SPEC.format(episodes=episodes))
    command = [LABTRUST, "run-study", "--spec", f"{name}.yaml", "--out", name, *options]
    return measure(command, folder)


def _hashes(study: Path) -> list[str]:
    hashes: list[str] = json.loads((study / "manifest.json").read_bytes())["result_hashes"]
    return hashes
