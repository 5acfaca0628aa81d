"""What a ledger costs: recording, a night's audit, and a full audit as the ledger grows.

`python -m benchmarks ledger:CASES` sets the size of the large ledger (default 20,000; the targets
are for 100,000). The period is a hundredth of that, and the full audits are of a fifth of it and of
twice it. `ledger:recording` times only the recording, and `ledger:million` records and audits a
million cases. `LABTRUST_BASELINE` names the folder of an environment that has release 0.1.0.
"""

import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import labtrust
from labtrust import Facts, Recorder, SigningKey

KEY = SigningKey(bytes(range(32)))
START = datetime(2025, 1, 1, tzinfo=UTC)
BETWEEN_CASES = timedelta(seconds=30)
REVIEWERS = 20
ROUNDS, RECORDED_CASES, FEW_CASES = 3, 5000, 10
SPEC = "scenario: credit\nevidence: {ledger: evidence.db}\nrisk_level: high\n"
SIGNING = {"LABTRUST_SIGNING_KEY": KEY.to_text()}


def record_case(target: object, number: int) -> None:
    """It uses only what release 0.1.0 has, so that the baseline records the same case."""
    when = START + number * BETWEEN_CASES
    about = {"scope": "credit", "risk_level": "high", "key": KEY}
    with Recorder(target, context_id=f"APP-{number}", **about) as recorder:
        source = recorder.source("application", {"income": number, "term": 36})
        with recorder.decision("decision", source, model="m1", start=when, end=when) as step:
            decision = step.output(Facts(default_probability=1 / (number + 2)))
        times = {"start": when + timedelta(seconds=5), "end": when + timedelta(seconds=365)}
        with recorder.review(
            decision, reviewer=f"did:bank:{number % REVIEWERS}", **times
        ) as review:
            review.open(source)
            review.output("approved")


def fill(project: Path, numbers: range) -> None:
    """Each case is sealed when its review ends, as it would have been."""
    import time_machine

    project.mkdir(exist_ok=True)
    (project / "credit.yaml").write_text(SPEC)
    with labtrust.Ledger(project / "evidence.db") as ledger, time_machine.travel(START) as clock:
        for number in numbers:
            clock.move_to(START + number * BETWEEN_CASES + timedelta(seconds=370))
            record_case(ledger, number)


def _recording_cost(python: str, target: Path, cases: int) -> tuple[float, float, float]:
    """Wall and CPU seconds, and bytes of disk, for one case."""
    said = subprocess.check_output([python, "-P", __file__, target, str(cases)], text=True)
    wall, cpu = map(float, said.split())
    os.sync()  # or the next round would wait for this one's files
    files = [target, *target.rglob("*")]
    return wall / cases, cpu / cases, sum(file.stat().st_blocks * 512 for file in files) / cases


def _floor(scratch: Path, cases: int) -> "Row":
    """What no recorder could do without: one synced row, and the two signatures."""
    database = sqlite3.connect(scratch / "floor.db", isolation_level=None)
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "CREATE TABLE entries (id TEXT UNIQUE, content BLOB)"
    )
    started = time.perf_counter()
    for number in range(cases):
        database.execute("INSERT INTO entries VALUES (?, ?)", (f"APP-{number}", bytes(1200)))
    synced = time.perf_counter()
    for _ in range(2 * cases):
        KEY.sign(bytes(64))
    signing = time.perf_counter() - synced
    database.close()
    row, signatures = ((spent / cases * 1000) for spent in (synced - started, signing))
    spent = f"{row:.2f} ms to sync a row, {signatures:.2f} ms to sign twice"
    return Row("The least that recording a case into SQLite could take, by the clock", spent)


def _recording(scratch: Path, cases: int) -> Iterator["Row"]:
    baseline = os.environ.get("LABTRUST_BASELINE")
    python = f"{baseline}/bin/python" if baseline else sys.executable
    rounds = [
        (
            _recording_cost(sys.executable, scratch / f"recorded-{number}.db", cases),
            _recording_cost(python, scratch / f"folders-{number}", cases),
        )
        for number in range(ROUNDS)
    ]
    ours, folders = (
        [statistics.median(figures) for figures in zip(*side, strict=True)]
        for side in zip(*rounds, strict=True)
    )
    whose = "0.1.0's folders" if baseline else "this release's folders"
    for at, clock in enumerate(("by the clock", "in CPU time")):
        yield Row(
            f"Recording {cases:,} cases into SQLite, {clock}",
            f"{ours[at] * 1000:.2f} ms a case, synced",
            f"{whose}: {folders[at] * 1000:.2f} ms, not synced",
            f"{folders[at] / ours[at]:.2f} times the rate",
            "2 times",
            folders[at] / ours[at] >= 2,
        )
    yield _floor(scratch, cases)
    disk = f"{ours[2] / 1000:.1f} kB"
    yield Row("Disk for a case", disk, f"{folders[2] / 1000:.1f} kB", disk, "3 kB", ours[2] <= 3000)


def _audit(project: Path, out: str, *options: str) -> "Cost":
    command = [LABTRUST, "validate", "credit.yaml", "--out", out, "--jobs", "1", *options]
    return measure(command, project, env=SIGNING)


def _ratio(work: str, unit: str, large: float, small: float, most: float) -> "Row":
    ours, baseline = f"{large:,.2f} {unit}", f"{small:,.2f} {unit}"
    ratio = large / small
    return Row(work, ours, baseline, f"{ratio:.2f} times", f"at most {most:g}", ratio <= most)


def _period(scratch: Path, size: int) -> Iterator["Row"]:
    period = range(size // 2, size // 2 + size // 100)
    fill(scratch / "alone", period)
    since, until = (START + number * BETWEEN_CASES for number in (period.start, period.stop))
    costs = []
    for project in (scratch / "growing", scratch / "alone"):
        cost = _audit(project, "night", "--since", since.isoformat(), "--until", until.isoformat())
        measure([LABTRUST, "export", "night", "--out", "night.zip"], project)
        costs.append((cost.cpu, cost.peak_mb, (project / "night.zip").stat().st_size / 1000))
    work = f"A period of {len(period):,} cases in a ledger of {size:,}, against it alone"
    units = {"time": "s", "memory": "MB", "export": "kB"}
    for (what, unit), large, alone in zip(units.items(), *costs, strict=True):
        yield _ratio(f"{work}: {what}", unit, large, alone, 2)


def _each_way(project: Path, cases: int) -> Iterator["Row"]:
    """An audit through each way in, on the default number of cores, and then the auditor's work."""
    library = "import labtrust; assert labtrust.validate('credit.yaml').overall_passed"
    commands = {
        "`labtrust validate`": [LABTRUST, "validate", "credit.yaml"],
        "pytest": [PYTEST, "-q", "--labtrust-spec=credit.yaml"],
        "`labtrust.validate()`": [sys.executable, "-c", library],
        "`labtrust export`": [LABTRUST, "export", "latest", "--out", "all.zip"],
        "`labtrust verify` of the export": [LABTRUST, "verify", "all.zip"],
        "`labtrust validate` of the export": [LABTRUST, "validate", "all.zip"],
        "`ledger extract`": [LABTRUST, "ledger", "extract", "evidence.db", "APP-1", "--out", "one"],
    }
    for way, command in commands.items():
        cost = measure(command, project, env=SIGNING)
        yield Row(f"A ledger of {cases:,} cases: {way}", f"{cost}, {cost.wall:.2f} s by the clock")


def _million(project: Path) -> Iterator["Row"]:
    filling = "import pathlib, sys, benchmarks.ledger as it; "
    filling += "it.fill(pathlib.Path(sys.argv[1]), range(10**6))"
    cost = measure([sys.executable, "-c", filling, project], Path(__file__).parent.parent)
    size = (project / "evidence.db").stat().st_size / 1e9
    yield Row("Recording a million cases", f"{cost}; {cost.wall:.0f} s wall; {size:.2f} GB")
    yield Row("Auditing them with one job", str(_audit(project, "all")))


def rows(cases: str = "20000") -> Iterator["Row"]:
    with tempfile.TemporaryDirectory() as name:
        scratch, project = Path(name), Path(name, "growing")
        if cases == "million":
            yield from _million(project)
            return
        yield from _recording(scratch, RECORDED_CASES)
        if cases == "recording":
            return
        size = int(cases)
        fill(scratch / "few", range(FEW_CASES))
        yield from _each_way(scratch / "few", FEW_CASES)
        fill(project, range(size // 5))
        small = _audit(project, "small")
        yield from _each_way(project, size // 5)
        fill(project, range(size // 5, size))
        yield from _period(scratch, size)
        fill(project, range(size, 2 * size))
        large = _audit(project, "large")
        work = f"A full audit of {2 * size:,} cases, against {size // 5:,}"
        yield _ratio(f"{work}: time", "s", large.cpu, small.cpu, 11)
        yield _ratio(f"{work}: memory", "MB", large.peak_mb, small.peak_mb, 1.3)
        default = measure([LABTRUST, "validate", "credit.yaml"], project, env=SIGNING)
        yield Row(
            f"That audit on the machine's {os.cpu_count()} cores, by the clock",
            f"{default.wall:.1f} s",
            f"`--jobs 1`: {large.wall:.1f} s",
            f"{large.wall / default.wall:.1f} times as fast",
        )


def _time_recording(target: Path, cases: int) -> None:
    ledger = labtrust.Ledger(target) if target.suffix == ".db" else None
    record_case(None, 0)
    wall, cpu = time.perf_counter(), time.process_time()
    for number in range(cases):
        record_case(ledger or target / str(number), number)
    print(time.perf_counter() - wall, time.process_time() - cpu)
    if ledger:
        ledger.close()


if __name__ == "__main__":  # as a script, so that another release's Python can run it
    _time_recording(Path(sys.argv[1]), int(sys.argv[2]))
else:
    from benchmarks.measure import LABTRUST, PYTEST, Cost, Row, measure
