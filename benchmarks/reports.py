"""Reports, the seal, export, verify and diff. `reports:N` sets the number of bundles."""

import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.measure import LABTRUST, PYTEST, PYTHON, Row, measure
from labtrust import Facts, Recorder, SigningKey
from labtrust.audit.record import Record
from labtrust.report.report_files import write_reports
from labtrust.rules.policy import Policy

FEW, MANY = 10, 10_000
LIBRARY = "import labtrust; labtrust.validate('triage.yaml', jobs=1)"
FIRST_CASE = datetime(2026, 1, 5, 8, tzinfo=UTC)
SPEC = """\
scenario: triage
risk_level: high
evidence: {each: runs/*, envelopes: envelope.json, prov: prov.ttl}
trust: signers.yaml
"""


def record_case(folder: Path, number: int, key: SigningKey, review_seconds: float) -> None:
    """One triage decision and its review. Cases are 15 minutes apart, so no reviews overlap."""

    def between(start: float, end: float) -> dict[str, datetime]:
        opened = FIRST_CASE + timedelta(minutes=15 * number)
        return {"start": opened + timedelta(seconds=start), "end": opened + timedelta(seconds=end)}

    with Recorder(
        folder, scope="healthcare_triage", risk_level="high", context_id=f"ctx-{number}", key=key
    ) as recorder:
        labs = recorder.source("labs", {"potassium": 6.4, "case": number})
        with recorder.step("extract", labs, agent="did:hospital:reader", **between(0, 4)) as step:
            findings = step.output(Facts(lab_result="potassium_high"))
        with recorder.decision("decision", findings, **between(4, 12)) as step:
            decision = step.output(Facts(risk_assessment="urgent"))
        times = between(45, 45 + review_seconds)
        with recorder.review(decision, reviewer="did:hospital:physician", **times) as review:
            review.open(labs, **times)


def rows(many: int | str = MANY) -> Iterator[Row]:
    for bundles in (FEW, int(many)):
        yield from _rows(bundles)


def _rows(bundles: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        project, key = Path(scratch), SigningKey.generate()
        (project / "triage.yaml").write_text(SPEC)
        (project / "signers.yaml").write_text(key.signers_yaml())
        for number in range(bundles):  # every review is too short: the most there is to report
            record_case(project / f"runs/{number:05}", number, key, review_seconds=10)
        secret = {"LABTRUST_SIGNING_KEY": key.to_text()}
        command = [LABTRUST, "validate", "triage.yaml", "--jobs=1", "--out=run"]
        audit = measure(command, project, 1, secret)
        size = f"{bundles:,} failing bundles"

        pytest = [
            PYTEST,
            "--labtrust-spec=triage.yaml",
            "--labtrust-jobs=1",
            "--junitxml=junit.xml",
        ]
        for way, cost in {
            "pytest with JUnit XML": measure(pytest, project, 1, secret),
            "the library": measure([PYTHON, "-c", LIBRARY], project, env=secret),
        }.items():
            work, ratio = f"An audit through {way}, {size}", f"{cost.cpu / audit.cpu:.2f}x"
            yield Row(work, str(cost), f"the command: {audit}", ratio)

        for work, arguments in {
            "export": ["export", "run", "--out", "run.zip"],
            "verify of the run directory": ["verify", "run"],
            "verify of the export": ["verify", "run.zip"],
            "diff": ["diff", "run", "run"],
        }.items():
            cost = measure([LABTRUST, *arguments], project, env=secret)
            share = f"{cost.cpu / audit.cpu:.0%} of it"
            yield Row(f"{work}, {size}", str(cost), f"the whole audit: {audit}", share)

        record, started = Record.read(project / "run"), time.process_time()
        write_reports(record, project / "again", Policy())
        seconds = time.process_time() - started
        page = (project / "again/report.html").stat().st_size / 1000
        yield Row(
            f"The four reports, {size}",
            f"{seconds:.2f} s; report.html is {page:.0f} kB",
            f"the whole audit: {audit}",
            f"{seconds / audit.cpu:.0%} of it",
        )
