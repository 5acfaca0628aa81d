"""What recording adds to a step, what a late review costs, and what mutation adds to a gate."""

import hashlib
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

from benchmarks.measure import PYTEST, Row, measure
from labtrust import Facts, Recorder, SigningKey
from labtrust.ledger.store import Ledger
from labtrust.recorder.folder_store import FolderStore

STEP_SECONDS = 0.010
TARGET = 0.05
STEPS_PER_SIZE = 400
LATE_REVIEWS = 20
DOCUMENT = {"readings": [{"analyte": f"analyte-{n}", "value": n / 7} for n in range(20)]}


def _work(given: object) -> Facts:
    """Ten milliseconds of CPU, so that the recorder starts each step with cold caches."""
    done = time.thread_time() + STEP_SECONDS
    block = bytes(2**16)
    while time.thread_time() < done:
        hashlib.sha256(block).digest()
    return Facts(risk_assessment="high", confidence_score=0.93, situation="acute_episode")


def _overhead(steps: int, where: Path | Ledger, key: SigningKey) -> float:
    """CPU time outside the steps' own work, as a share of it. Signing and writing are included."""
    working = 0.0
    started = time.thread_time()
    with Recorder(where, scope="healthcare_triage", risk_level="high", key=key) as recorder:
        artifact = recorder.source("results", DOCUMENT)
        for number in range(steps):
            with recorder.step(f"step{number}") as step:
                given = step.use(artifact)
                before = time.thread_time()
                result = _work(given)
                working += time.thread_time() - before
                artifact = step.output(result)
    return (time.thread_time() - started - working) / working


def _recording(scratch: Path) -> Iterator[Row]:
    key = SigningKey.generate()
    with Ledger(scratch / "evidence.db") as ledger:
        for kind, steps in product(("folder", "ledger"), (1, 5, 20)):
            cases = range(min(STEPS_PER_SIZE // steps, 60))
            places = (ledger if kind == "ledger" else scratch / f"{steps}-{n}" for n in cases)
            share = statistics.median(_overhead(steps, where, key) for where in places)
            yield Row(
                f"Recording a case of {steps} x 10 ms steps, signed and synced, in a {kind}",
                f"{share * STEP_SECONDS * 1000:.2f} ms a step",
                "10 ms a step",
                f"{share:.1%} more",
                "under 5%",
                share < TARGET,
            )
    floor = statistics.median(_bare_folder(scratch / f"bare-{number}") for number in range(60))
    yield Row(
        "Only writing and syncing a case's folder, after a 10 ms step",
        f"{floor * 1000:.2f} ms",
        "10 ms a step",
        f"{floor / STEP_SECONDS:.1%} more",
    )


def _bare_folder(folder: Path) -> float:
    _work(None)
    started = time.thread_time()
    FolderStore(folder).add(1, dict.fromkeys(("envelope.json", "prov.ttl"), bytes(1500)))
    return time.thread_time() - started


def _batch(where: Path | Ledger, size: int, key: SigningKey) -> None:
    settings = {"scope": "healthcare_triage", "risk_level": "high", "context_id": f"batch-{size}"}
    with Recorder(where, key=key, **settings) as recorder:  # type: ignore[arg-type]
        sources = [recorder.source(f"labs{n}", {"potassium": n}) for n in range(size)]
        with recorder.decision("decision", *sources) as step:
            for number in range(size):
                step.output(Facts(risk_assessment="routine"), name=f"item{number}")


def _late_review(where: Path | Ledger, size: int, item: int, key: SigningKey) -> float:
    started = time.thread_time()
    with (
        Recorder.resume(where, f"batch-{size}", key=key) as recorder,
        recorder.review(f"item{item}", reviewer="did:hospital:physician") as review,
    ):
        review.open(f"labs{item}")
        review.approve()
    return time.thread_time() - started


def _resuming(scratch: Path) -> Iterator[Row]:
    key = SigningKey.generate()
    with Ledger(scratch / "evidence.db") as ledger:
        for kind in ("folder", "ledger"):
            costs = []
            for size in (100, 10_000):
                where = ledger if kind == "ledger" else scratch / str(size)
                _batch(where, size, key)
                items = range(0, size, size // LATE_REVIEWS)
                costs.append(statistics.median(_late_review(where, size, n, key) for n in items))
            small, large = costs
            yield Row(
                f"A late review of one decision in a batch of 10,000, in a {kind}",
                f"{large * 1000:.1f} ms",
                f"in a batch of 100: {small * 1000:.1f} ms",
                f"{large / small:.1f} times",
                "at most 2 times",
                large <= 2 * small,
            )


def _mutating(scratch: Path) -> Iterator[Row]:
    for spec in ("builtin:healthcare", "trust_ablations.yaml"):
        command = [PYTEST, "-q", f"--labtrust-spec={spec}"]
        plain, mutated = (
            measure(command, scratch),
            measure([*command, "--labtrust-mutate"], scratch),
        )
        yield Row(
            f"`--labtrust-mutate` on {spec}",
            str(mutated),
            f"without it: {plain}",
            f"{mutated.cpu / plain.cpu:.1f} times",
        )


def rows() -> Iterator[Row]:
    parts: list[Callable[[Path], Iterator[Row]]] = [_recording, _resuming, _mutating]
    for part in parts:
        with tempfile.TemporaryDirectory() as scratch:
            yield from part(Path(scratch))
