"""Findings and waivers, grouped, ordered and put into words for every report."""

import shlex
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from labtrust.audit.attestation import Attestation
from labtrust.audit.plan import Waiver
from labtrust.audit.record import FAILING, CheckRecord, Record, ScenarioRecord, WaiverRecord
from labtrust.findings import Finding
from labtrust.report.check_descriptions import MUTANT
from labtrust.report.overview import STATES, state_of
from labtrust.wording import counted


@dataclass
class Group:
    """One check's findings that have the same code, state and waiver."""

    code: str
    state: str
    fix: str | None
    waiver: str | None
    findings: list[Finding] = field(default_factory=list)
    unlisted: int = 0
    """How many more there are, which the record had no room for."""

    @property
    def total(self) -> int:
        return len(self.findings) + self.unlisted

    @property
    def bundles(self) -> int:
        """Among the findings that are listed."""
        return len({finding.bundle for finding in self.findings} - {None})

    @property
    def count(self) -> str:
        spread = f" in {'at least ' * bool(self.unlisted)}{self.bundles:,} bundles"
        return counted(self.total, "finding") + spread * (self.bundles > 1)


def groups(scenario: ScenarioRecord, check: str) -> list[Group]:
    """The worst first, so that a cap never hides a failure behind what is waived."""
    result = scenario.checks[check]
    found: dict[tuple[str, str, int | None], Group] = {}

    def group(code: str, outcome: str, waiver: int | None) -> Group:
        key = code, cover(result, outcome, waiver), waiver
        if key not in found:
            found[key] = Group(code, key[1], result.fixes.get(code), waiver_text(scenario, waiver))
        return found[key]

    for finding in result.findings:
        group(finding.code, finding.outcome, finding.waiver).findings.append(finding)
    for rest in result.unlisted:
        group(rest.code, rest.outcome, rest.waiver).unlisted += rest.count
    order = list(STATES)
    return sorted(found.values(), key=lambda it: (order.index(it.state), -it.total, it.code))


def cover(result: CheckRecord, outcome: str, waiver: int | None) -> str:
    """A finding's state, once waivers and negative controls are applied."""
    if result.outcome == "expected_fail":
        return result.outcome
    return outcome if waiver is None else "waived"


def waiver_text(scenario: ScenarioRecord, position: int | None) -> str | None:
    if position is None or not 0 <= position < len(scenario.waivers):
        return None
    waiver = scenario.waivers[position].waiver
    return f"Waived by {waiver.owner} until {waiver.expires}: {waiver.reason}"


Item = tuple[ScenarioRecord, str]


def with_findings(record: Record) -> list[Item]:
    """Each check that failed or is waived, the worst first. Negative controls are told apart."""
    found = [
        (scenario, name)
        for scenario in record.scenarios
        for name, check in scenario.checks.items()
        if check.outcome in (*FAILING, "waived")
    ]
    return sorted(found, key=lambda item: list(STATES).index(state_of(*item)))


def failing(record: Record) -> list[Item]:
    return [item for item in with_findings(record) if state_of(*item) in FAILING]


def attestations(record: Record) -> list[Item]:
    return [(scenario, name) for scenario in record.scenarios for name in scenario.attestations]


def file_names(attestation: Attestation) -> list[str]:
    """Without their folders, which differ between a project and its export."""
    return [PurePosixPath(file).name for file in attestation.files]


def places(finding: Finding) -> list[str]:
    """The bundle and the file, leaving out a bundle that the file's path already shows."""
    in_path = (finding.file or "").startswith(f"{finding.bundle}/")
    parts = (None if in_path else finding.bundle, finding.file)
    return list(dict.fromkeys(part for part in parts if part and part != "."))


def finding_text(finding: Finding) -> str:
    reviewer = finding.reviewer not in (None, finding.subject) and f"reviewer {finding.reviewer}"
    subject = finding.subject != finding.file and finding.subject
    place = ", ".join(part for part in (*places(finding), subject, reviewer) if part)
    return ": ".join(filter(None, [place, finding.message]))


def command(scenario: ScenarioRecord, check: str) -> str:
    """What reproduces one check's findings."""
    if not scenario.reproduce.startswith("labtrust validate "):
        return scenario.reproduce
    if check.startswith(MUTANT):
        # A pipeline's own command names its run directory, and pytest needs the spec.
        spec = scenario.checks[check].evidence.get("spec") or shlex.split(scenario.reproduce)[2]
        return shlex.join(["pytest", f"--labtrust-spec={spec}", "--labtrust-mutate", "-k", check])
    return f"{scenario.reproduce} --check {shlex.quote(check)}"


def waivers(record: Record) -> list[tuple[ScenarioRecord, WaiverRecord, str]]:
    """Each waiver and its status. One is not called unused unless its check examined something."""
    listed: list[tuple[ScenarioRecord, WaiverRecord, str]] = []
    for scenario in record.scenarios:
        for entry in scenario.waivers:
            result = scenario.checks.get(entry.waiver.check)
            stopped = not scenario.bundles or (result is not None and result.outcome == "error")
            left_out = entry.waiver.check in scenario.left_out
            untried = entry.status == "unused" and (stopped or left_out)
            listed.append((scenario, entry, "not tried" if untried else entry.status))
    return listed


def waived_count(record: Record) -> int:
    checks = [check for scenario in record.scenarios for check in scenario.checks.values()]
    listed = sum(it.waiver is not None for check in checks for it in check.findings)
    return listed + sum(it.count for c in checks for it in c.unlisted if it.waiver is not None)


def waiver_scope(waiver: Waiver) -> str:
    narrowed = {"in": waiver.bundle, "about": waiver.subject}
    limits = [f"{word} {glob}" for word, glob in narrowed.items() if glob]
    return " ".join([f"{waiver.check}: {waiver.code}", *limits])
