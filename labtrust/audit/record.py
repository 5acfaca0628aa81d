"""The record of an audit: `validation_report.json`, from which every report is rendered."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, computed_field, field_serializer, field_validator

from labtrust.audit.attestation import Attestation
from labtrust.audit.exhibit import Exhibit
from labtrust.audit.plan import Excerpt, ExpectedCases, Waiver
from labtrust.audit.study_record import StudyRecord
from labtrust.documents import read_json, require_format
from labtrust.files import digest
from labtrust.findings import Finding, Measure, Severity
from labtrust.ledger.state import LedgerState
from labtrust.version import __version__

RECORD_FILE = "validation_report.json"
RECORD_FORMAT = 1
MAX_LISTED = 10_000
"""The most inputs, unsigned files, or findings of one kind, that a scenario's record lists."""
NEW_KEY_NOTE = (
    "The only key that this run trusts was made during it, so its signatures do not show who made "
    "the evidence. In CI, set LABTRUST_SIGNING_KEY, or name the signers in `trust`."
)

Outcome = Literal["pass", "fail", "unproven", "error", "waived", "expected_fail", "not_applicable"]
Role = Literal[
    "spec", "evidence", "trust", "policy", "shapes", "check", "results", "attestation", "withheld"
]
"""A `withheld` input is sealed by its hash, but no export holds it."""
FAILING: tuple[Outcome, ...] = ("error", "fail", "unproven")
"""The outcomes that make a run red, worst first."""


class Unlisted(BaseModel):
    """Findings of one kind that are in the scenario's `overflow` file, and not in the record."""

    code: str
    outcome: Severity
    waiver: int | None = None
    count: int


class CheckRecord(BaseModel):
    outcome: Outcome
    examined: int = 0
    message: str
    evidence: dict[str, Any] = {}
    findings: list[Finding] = []
    unlisted: list[Unlisted] = []
    measures: list[Measure] = []
    fixes: dict[str, str] = {}
    """What to do about each finding code that appears."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return self.outcome == "pass"

    @computed_field(exclude_if=lambda value: value is None)  # type: ignore[prop-decorator]
    @property
    def value(self) -> Any:
        """The label that `risk_level` or `forwarding_policy` found."""
        return self.evidence.get("value")


class WaiverRecord(BaseModel):
    waiver: Waiver
    status: Literal["used", "unused", "expired"]
    findings: int
    """How many findings it matches."""


@dataclass(frozen=True, slots=True)
class Input:
    path: str
    """Relative to the scenario's root; `builtin:` for what labtrust ships."""
    role: Role
    sha256: str


class Metrics(BaseModel):
    """Totals over the main workflow of every audited bundle."""

    envelope_bytes: int = 0
    prov_bytes: int = 0
    entity_count: int = 0
    activity_count: int = 0
    agent_count: int = 0
    artifact_count: int = 0
    performance: dict[str, Any] = {}
    """A pipeline's step timings, where it left a metrics file."""


class ScenarioRecord(BaseModel):
    scenario: str
    kind: str = "evidence"
    label: str | None = None
    axes: dict[str, str] = {}
    risk_level: str | None = None
    checks: dict[str, CheckRecord]
    expected_because: dict[str, str] = {}
    """Why each negative control must fail."""
    attestations: dict[str, Attestation] = {}
    """By the name that each has among `checks`."""
    left_out: list[str] = []
    """Checks that the spec asks for, but that `-k`, `-x` or an interrupt kept from running."""
    not_requested: list[str] = []
    """Checks in policy that the spec does not ask for."""
    bundles: int = 0
    bundles_outside_period: int = 0
    bundles_with_unverified_dates: int = 0
    """Of `bundles`, those that were judged only because nothing reliable puts them outside."""
    expected: ExpectedCases | None = None
    ledger: LedgerState | None = None
    excerpt: Excerpt | None = None
    simulated: bool = False
    trust: str = ""
    """Where the trusted keys came from."""
    unsigned_files: list[str] = []
    """Evidence that no verified signature covers."""
    more_unsigned_files: int = 0
    packed_whole: list[str] = []
    """Tables and traces, which an export holds in full whatever the period."""
    waivers: list[WaiverRecord] = []
    notes: list[str] = []
    reproduce: str = ""
    """A command that repeats this audit."""
    metrics: Metrics = Metrics()
    exhibits: list[Exhibit] = []
    figures: list[str] = []
    """SVG files, relative to the run directory."""
    folder: str = ""
    """The folder that the paths of inputs are relative to."""
    places: list[str] = []
    """Where in it the evidence was looked for: folders, globs or a ledger."""
    unread_files: list[str] = []
    """What lies with the evidence, and was not read."""
    more_unread_files: int = 0
    inputs: list[Input] = []
    more_inputs: int = 0
    overflow: dict[str, str] = {}
    """The files in the run directory that hold the `findings` and `inputs` that did not fit."""
    _unwritten: dict[str, Iterable[Any]] = {}

    def set_aside(self, kind: Literal["findings", "inputs"], rest: Iterable[Any]) -> None:
        self.overflow[kind] = name = overflow_file(self.scenario, kind)
        self._unwritten[name] = rest

    def take_unwritten(self) -> dict[str, Iterable[Any]]:
        unwritten, self._unwritten = self._unwritten, {}
        return unwritten

    @property
    def failing(self) -> list[str]:
        return [name for name, check in self.checks.items() if check.outcome in FAILING]

    @property
    def failed(self) -> bool:
        return bool(self.failing)

    @property
    def overall_passed(self) -> bool:
        passed = {name for name, check in self.checks.items() if check.passed}
        # Statements alone pass no whole audit. One that selects only them is incomplete anyway.
        return not self.failed and bool(passed if self.left_out else passed - {*self.attestations})

    # PAC-AI's report keeps a scenario's verdict among its checks.
    @field_serializer("checks", mode="wrap")
    def _with_verdict(self, checks: Any, serialize: Any) -> Any:
        return serialize(checks) | {"overall_passed": {"passed": self.overall_passed}}

    @field_validator("checks", mode="before")
    @classmethod
    def _without_verdict(cls, checks: Any) -> Any:
        if isinstance(checks, dict):
            return {name: check for name, check in checks.items() if name != "overall_passed"}
        return checks


class Record(BaseModel):
    format: int = RECORD_FORMAT
    labtrust_version: str = __version__
    complete: bool = True
    created_at: datetime
    as_of: datetime
    """The moment against which times and expiry dates were judged."""
    since: datetime | None = None
    until: datetime | None = None
    problems: list[str] = []
    """What went wrong outside any check, such as a crashed worker. Any makes the run red."""
    notes: list[str] = []
    scenarios: list[ScenarioRecord]
    studies: list[StudyRecord] = []
    _directory: Path | None = None

    @property
    def directory(self) -> Path | None:
        """The run directory that holds this record and its reports, if they were written."""
        return self._directory

    def written_to(self, directory: Path) -> Self:
        self._directory = directory.resolve()
        return self

    @computed_field  # type: ignore[prop-decorator]
    @property
    def overall_passed(self) -> bool:
        """Something passed, and nothing that ran failed. `complete` says whether all ran."""
        red = self.problems or any(scenario.failed for scenario in self.scenarios)
        return not red and any(scenario.overall_passed for scenario in self.scenarios)

    @property
    def exit_code(self) -> int:
        """0 if it passed, 2 if any input was unusable, and otherwise 1."""
        outcomes = {check.outcome for s in self.scenarios for check in s.checks.values()}
        return 0 if self.overall_passed else 2 if "error" in outcomes else 1

    @classmethod
    def read(cls, run_directory: Path) -> Self:
        document = read_json(run_directory / RECORD_FILE)
        require_format(document.data, RECORD_FORMAT, document.file)
        return document.parse(cls).written_to(run_directory)


def overflow_file(scenario: str, kind: str) -> str:
    return f"overflow/{kind}-{digest(scenario.encode())[:8]}.jsonl"
