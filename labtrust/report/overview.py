"""What every report says about a record, before it is laid out as text, Markdown or HTML."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

from labtrust.audit.record import NEW_KEY_NOTE, Record, ScenarioRecord
from labtrust.evidence.trust import OWN_KEY
from labtrust.wording import counted, printable, some_of

LEFT_OUT, ATTESTED = "left_out", "attested"

# Each state of a check, worst first: its word, its mark in a narrow table, and what it means.
STATES = {
    "error": ("ERROR", "E", "a file is unusable"),
    "fail": ("FAIL", "F", "the evidence shows a violation"),
    "unproven": ("UNPROVEN", "U", "evidence is missing or too weak"),
    LEFT_OUT: ("not run", "?", "asked for, but left out of this run"),
    "waived": ("waived", "w", "a live waiver covers every finding"),
    "expected_fail": ("expected fail", "x", "a negative control that fails as it must"),
    ATTESTED: ("attested", "a", "the team states it, and no check tests the statement"),
    "pass": ("pass", "ok", "the evidence meets the check"),
    "not_applicable": ("n/a", "-", "not asked for"),
}

EVIDENCE_NOT_PROOF = "A passing check is evidence toward a clause, not proof of compliance."


def moment(time: datetime) -> str:
    return time.isoformat(" ", "seconds").replace("+00:00", " UTC")


def state_of(scenario: ScenarioRecord, check: str) -> str:
    if check in scenario.checks:
        outcome = scenario.checks[check].outcome
        return ATTESTED if outcome == "pass" and check in scenario.attestations else outcome
    return LEFT_OUT if check in scenario.left_out else "not_applicable"


def tally(states: Iterable[str]) -> dict[str, int]:
    counts = Counter(states)
    return {state: counts[state] for state in STATES if counts[state]}


def _tally_text(counts: dict[str, int]) -> str:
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
    checks = f"{counted(sum(counts.values()), 'check')}: {_tally_text(counts)}"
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


def everything_ran(record: Record) -> bool:
    """Unlike `is_complete`, this is false if a check stopped at a file that it could not use."""
    outcomes = {check.outcome for it in record.scenarios for check in it.checks.values()}
    return is_complete(record) and not record.problems and "error" not in outcomes


def period(record: Record) -> str:
    ends = {"from": record.since, "until": record.until}
    return " ".join(f"{word} {moment(time)}" for word, time in ends.items() if time)


def examined(record: Record) -> str:
    total = sum(scenario.bundles for scenario in record.scenarios)
    bundles = counted(total, "bundle")
    nouns = {"condition": "study condition", "test": "test"}
    kinds = Counter(nouns.get(scenario.kind, "scenario") for scenario in record.scenarios)
    within = " and ".join(counted(count, noun) for noun, count in kinds.items())
    said = " ".join(filter(None, [bundles, within and f"in {within}"]))
    if doubted := sum(scenario.bundles_with_unverified_dates for scenario in record.scenarios):
        kept = f"{doubted:,} kept only because nothing verifies a date outside it"
        return f"{said}: {total - doubted:,} in the period {period(record)}, and {kept}"
    return " ".join(filter(None, [said, period(record)]))


def rests_on_a_new_key(record: Record, scenario: ScenarioRecord) -> bool:
    return NEW_KEY_NOTE in record.notes and scenario.trust == OWN_KEY


@dataclass(frozen=True)
class Grid:
    """Scenarios that belong in one table: a study's conditions, or all the others."""

    study: str | None
    scenarios: list[ScenarioRecord]

    @property
    def checks(self) -> list[str]:
        names = dict.fromkeys(c for s in self.scenarios for c in (*s.checks, *s.left_out))
        return sorted(names, key=lambda name: name.startswith("mutant_"))

    def name(self, scenario: ScenarioRecord) -> str:
        """Without the study's name, or the test's file if all the tests are in one."""
        if self.study:
            return scenario.scenario.removeprefix(f"{self.study}/")
        return scenario.scenario.removeprefix(self._test_file)

    @cached_property
    def _test_file(self) -> str:
        files = {it.scenario.partition("::")[0] for it in self.scenarios if it.kind == "test"}
        return f"{files.pop()}::" if len(files) == 1 else ""

    @property
    def axes(self) -> list[str]:
        return list(dict.fromkeys(axis for scenario in self.scenarios for axis in scenario.axes))

    def holder(self, check: str) -> ScenarioRecord | None:
        """A scenario that has the attestation of this name, and so knows its clause."""
        return next((it for it in self.scenarios if check in it.attestations), None)

    def failed_first(self, limit: int) -> list[ScenarioRecord]:
        """At most `limit` scenarios, in their own order. Those that passed are dropped first."""
        ranked = sorted(enumerate(self.scenarios), key=lambda pair: not pair[1].failed)
        return [scenario for _, scenario in sorted(ranked[:limit], key=lambda pair: pair[0])]

    @property
    def states(self) -> list[str]:
        checks = self.checks
        return list(tally(state_of(s, check) for s in self.scenarios for check in checks))


def own_label(scenario: ScenarioRecord) -> str:
    """The label, unless it only spells out the axes."""
    spelt = re.sub(r"\W+", "_", scenario.label or "")
    repeats = scenario.axes and all(re.sub(r"\W+", "_", it) in spelt for it in scenario.axes)
    return "" if repeats else scenario.label or ""


def setting(scenario: ScenarioRecord) -> str:
    """What sets a condition apart from the others."""
    levels = [f"{axis} {level}" for axis, level in scenario.axes.items()]
    return ", ".join(filter(None, [own_label(scenario), *levels]))


def grids(record: Record) -> list[Grid]:
    groups: dict[str | None, list[ScenarioRecord]] = {}
    for scenario in record.scenarios:
        study = scenario.scenario.rpartition("/")[0] if scenario.kind == "condition" else None
        groups.setdefault(study or None, []).append(scenario)
    return [Grid(study, scenarios) for study, scenarios in groups.items()]


def title(record: Record) -> str:
    """The names of the studies and scenarios. Those of tests are long, so they are counted."""
    tests = sum(it.kind == "test" for it in record.scenarios) if record.scenarios[1:] else 0
    names: list[str] = []
    for grid in grids(record):
        named = (it for it in grid.scenarios if not (tests and it.kind == "test"))
        names += [grid.study] if grid.study else map(grid.name, named)
    said = [printable(some_of(names, 3), 160), counted(tests, "test") if tests else ""]
    return " and ".join(filter(None, said)) or "nothing"
