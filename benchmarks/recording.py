"""What recording adds to a step, and what `--labtrust-mutate` adds to a gate."""

import hashlib
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measure import PYTEST, Row, measure
from labtrust import Facts, Recorder, SigningKey

STEP_SECONDS = 0.010
TARGET = 0.05
STEPS_PER_SIZE = 400
DOCUMENT = {"readings": [{"analyte": f"analyte-{n}", "value": n / 7} for n in range(20)]}


def _work(given: object) -> Facts:
    """Ten milliseconds of CPU, so that the recorder starts each step with cold caches."""
    done = time.thread_time() + STEP_SECONDS
    block = bytes(2**16)
    while time.thread_time() < done:
        hashlib.sha256(block).digest()
    return Facts(risk_assessment="high", confidence_score=0.93, situation="acute_episode")


def _overhead(steps: int, folder: Path, key: SigningKey) -> float:
    """CPU time outside the steps' own work, as a share of it. Signing and writing are included."""
    working = 0.0
    started = time.thread_time()
    with Recorder(folder, scope="healthcare_triage", risk_level="high", key=key) as recorder:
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
    for steps in (1, 5, 20):
        cases = range(min(STEPS_PER_SIZE // steps, 60))
        share = statistics.median(_overhead(steps, scratch / f"{steps}-{n}", key) for n in cases)
        yield Row(
            f"Recording a case of {steps} x 10 ms steps, signed and written",
            f"{share * STEP_SECONDS * 1000:.2f} ms a step",
            "10 ms a step",
            f"{share:.1%} more",
            "under 5%",
            share < TARGET,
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
    parts: list[Callable[[Path], Iterator[Row]]] = [_recording, _mutating]
    for part in parts:
        with tempfile.TemporaryDirectory() as scratch:
            yield from part(Path(scratch))
