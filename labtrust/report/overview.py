"""What every report says about a record, before it is laid out as text, Markdown or HTML."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from labtrust.audit.plan import Waiver
from labtrust.audit.record import FAILING, CheckRecord, Record, ScenarioRecord, WaiverRecord
from labtrust.checks.base import Finding, counted

LEFT_OUT = "left_out"

# Each state of a check, worst first: its word, its mark in a narrow table, and what it means.
STATES = {
    "error": ("ERROR", "E", "a file is unusable"),
    "fail": ("FAIL", "F", "the evidence shows a violation"),
    "unproven": ("UNPROVEN", "U", "evidence is missing or too weak"),
    LEFT_OUT: ("not run", "?", "asked for, but left out of this run"),
    "waived": ("waived", "w", "a live waiver covers every finding"),
    "expected_fail": ("expected fail", "x", "a negative control that fails as it must"),
    "pass": ("pass", "ok", "the evidence shows it"),
    "not_applicable": ("n/a", "-", "not asked for"),
}

EVIDENCE_NOT_PROOF = "A passing check is evidence toward a clause, not proof of compliance."


def printable(value: object, limit: int = 2000) -> str:
    """Text that cannot move a cursor, start a line, reorder its neighbours or fill a page."""
    text = str(value)
    if len(text) > limit:
        text = f"{text[: limit - 3]}..."
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def moment(time: datetime) -> str:
    return time.isoformat(" ", "seconds").replace("+00:00", " UTC")


def some_of(names: Sequence[str], limit: int) -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def state_of(scenario: ScenarioRecord, check: str) -> str:
    if check in scenario.checks:
        return scenario.checks[check].outcome
    return LEFT_OUT if check in scenario.left_out else "not_applicable"


def tally(states: Iterable[str]) -> dict[str, int]:
    counts = Counter(states)
    return {state: counts[state] for state in STATES if counts[state]}


def tally_text(counts: dict[str, int]) -> str:
    said = {"expected_fail": "failed as expected"}
    return ", ".join(f"{n:,} {said.get(s, STATES[s][0].lower())}" for s, n in counts.items())


@dataclass(frozen=True)
class Verdict:
    word: Literal["PASSED", "INCOMPLETE", "FAILED"]
    reason: str

    def __str__(self) -> str:
        return f"{self.word}: {self.reason}"


def verdict(record: Record) -> Verdict:
    scenarios = record.scenarios
    counts = tally(state_of(s, check) for s in scenarios for check in (*s.checks, *s.left_out))
    counts.pop("not_applicable", None)
    checks = f"{counted(sum(counts.values()), 'check')}: {tally_text(counts)}"
    if record.problems:
        return Verdict("FAILED", f"the run itself went wrong; {checks if counts else 'none ran'}")
    if not counts:
        return Verdict("FAILED", "no check ran")
    if not record.overall_passed:
        failed = any(scenario.failed for scenario in scenarios)
        return Verdict("FAILED", checks if failed else f"no check passed; {checks}")
    if not is_complete(record):
        return Verdict("INCOMPLETE", f"nothing failed, but not everything ran; {checks}")
    return Verdict("PASSED", checks)


def is_complete(record: Record) -> bool:
    return record.complete and not any(scenario.left_out for scenario in record.scenarios)


def period(record: Record) -> str:
    ends = {"from": record.since, "until": record.until}
    return " ".join(f"{word} {moment(time)}" for word, time in ends.items() if time)


def examined(record: Record) -> str:
    bundles = counted(sum(scenario.bundles for scenario in record.scenarios), "bundle")
    nouns = {"condition": "study condition", "test": "test"}
    kinds = Counter(nouns.get(scenario.kind, "scenario") for scenario in record.scenarios)
    within = " and ".join(counted(count, noun) for noun, count in kinds.items())
    return " ".join(filter(None, [bundles, within and f"in {within}", period(record)]))


def by_scenarios(record: Record, said: Iterable[tuple[ScenarioRecord, str]]) -> list[str]:
    """Each remark once, with the scenarios that it is about unless it is about all."""
    about: dict[str, list[str]] = {}
    for scenario, remark in said:
        about.setdefault(remark, []).append(scenario.scenario)
    return [
        remark if len(names) == len(record.scenarios) else f"{some_of(names, 3)}: {remark}"
        for remark, names in about.items()
    ]


def not_examined(record: Record) -> list[str]:
    said = []
    for scenario in record.scenarios:
        if scenario.left_out:
            said.append((scenario, f"Left out of this run: {', '.join(scenario.left_out)}."))
        if scenario.not_requested:
            names = ", ".join(scenario.not_requested)
            said.append((scenario, f"In policy, but not asked for: {names}."))
        if outside := scenario.bundles_outside_period:
            said.append((scenario, f"{counted(outside, 'bundle')} outside the period."))
    return by_scenarios(record, said)


def notes(record: Record) -> list[str]:
    simulated = "The evidence is simulated: it records no real decision and no real review."
    said = [(s, simulated) for s in record.scenarios if s.simulated]
    said += [(s, note) for s in record.scenarios for note in dict.fromkeys(s.notes)]
    return list(dict.fromkeys([*record.notes, *by_scenarios(record, said)]))


def unsigned_files(record: Record) -> list[str]:
    several = len(record.scenarios) > 1
    return [
        f"{scenario.scenario}: {file}" if several else file
        for scenario in record.scenarios
        for file in scenario.unsigned_files
    ]


def where_unsigned(record: Record) -> str:
    scenarios = [scenario for scenario in record.scenarios if scenario.unsigned_files]
    if all(state_of(scenario, "integrity") == "expected_fail" for scenario in scenarios):
        return f", all in {counted(len(scenarios), 'negative control')}"
    return ""


@dataclass(frozen=True)
class Grid:
    """Scenarios that belong in one table: a study's conditions, or all the others."""

    study: str | None
    scenarios: list[ScenarioRecord]

    @property
    def checks(self) -> list[str]:
        return list(dict.fromkeys(c for s in self.scenarios for c in (*s.checks, *s.left_out)))

    def name(self, scenario: ScenarioRecord) -> str:
        return scenario.scenario.removeprefix(f"{self.study}/" if self.study else "")

    def failed_first(self, limit: int) -> list[ScenarioRecord]:
        """At most `limit` scenarios, in their own order. Those that passed are dropped first."""
        ranked = sorted(enumerate(self.scenarios), key=lambda pair: not pair[1].failed)
        return [scenario for _, scenario in sorted(ranked[:limit], key=lambda pair: pair[0])]

    @property
    def states(self) -> list[str]:
        checks = self.checks
        return list(tally(state_of(s, check) for s in self.scenarios for check in checks))


def grids(record: Record) -> list[Grid]:
    groups: dict[str | None, list[ScenarioRecord]] = {}
    for scenario in record.scenarios:
        study = scenario.scenario.rpartition("/")[0] if scenario.kind == "condition" else None
        groups.setdefault(study or None, []).append(scenario)
    return [Grid(study, scenarios) for study, scenarios in groups.items()]


@dataclass(frozen=True)
class Group:
    """One check's findings that share a code and the same cover."""

    code: str
    state: str
    findings: list[Finding]
    fix: str | None
    waiver: str | None

    @property
    def count(self) -> str:
        bundles = len({finding.bundle for finding in self.findings} - {None})
        spread = f" in {bundles:,} bundles" if bundles > 1 else ""
        return counted(len(self.findings), "finding") + spread


def groups(scenario: ScenarioRecord, check: str) -> list[Group]:
    """The worst first, so that a cap never hides a failure behind what is waived."""
    result = scenario.checks[check]
    found: dict[tuple[str, str, int | None], list[Finding]] = {}
    for finding in result.findings:
        found.setdefault((finding.code, _cover(result, finding), finding.waiver), []).append(
            finding
        )
    made = [
        Group(code, state, findings, result.fixes.get(code), _waiver_text(scenario, waiver))
        for (code, state, waiver), findings in found.items()
    ]
    return sorted(made, key=lambda group: (list(STATES).index(group.state), group.code))


def _cover(result: CheckRecord, finding: Finding) -> str:
    if result.outcome == "expected_fail":
        return result.outcome
    return finding.outcome if finding.waiver is None else "waived"


def _waiver_text(scenario: ScenarioRecord, position: int | None) -> str | None:
    if position is None or not 0 <= position < len(scenario.waivers):
        return None
    waiver = scenario.waivers[position].waiver
    return f"Waived by {waiver.owner} until {waiver.expires}: {waiver.reason}"


Item = tuple[ScenarioRecord, str]


def with_findings(record: Record, *, controls: bool = True) -> list[Item]:
    """Each check that failed or has findings: the worst first, and negative controls last."""
    found = [
        (scenario, name)
        for scenario in record.scenarios
        for name, check in scenario.checks.items()
        if check.outcome in FAILING or (check.findings and (controls or check.outcome == "waived"))
    ]
    return sorted(found, key=lambda item: list(STATES).index(state_of(*item)))


def failing(record: Record) -> list[Item]:
    return [item for item in with_findings(record) if state_of(*item) in FAILING]


def positions(items: Sequence[Item]) -> dict[tuple[str, str], int]:
    return {(scenario.scenario, check): n for n, (scenario, check) in enumerate(items)}


def tally_of(items: Iterable[Item]) -> dict[str, int]:
    return tally(state_of(*item) for item in items)


def files_of(finding: Finding) -> str:
    """The bundle and the file, leaving out a bundle that the file's path already shows."""
    in_path = (finding.file or "").startswith(f"{finding.bundle}/")
    parts = (None if in_path else finding.bundle, finding.file)
    return ", ".join(dict.fromkeys(part for part in parts if part and part != "."))


def finding_text(finding: Finding) -> str:
    place = ", ".join(filter(None, [files_of(finding), finding.subject]))
    return ": ".join(filter(None, [place, finding.message]))


def waivers(record: Record) -> list[tuple[ScenarioRecord, WaiverRecord]]:
    return [(scenario, entry) for scenario in record.scenarios for entry in scenario.waivers]


def waiver_scope(waiver: Waiver) -> str:
    narrowed = {"in": waiver.bundle, "about": waiver.subject}
    limits = [f"{word} {glob}" for word, glob in narrowed.items() if glob]
    return " ".join([f"{waiver.check}: {waiver.code}", *limits])


def title(record: Record) -> str:
    names = [
        name
        for grid in grids(record)
        for name in ([grid.study] if grid.study else map(grid.name, grid.scenarios))
    ]
    return printable(some_of(names, 3), 160) or "nothing"
