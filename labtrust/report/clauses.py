"""What a run's checks and attestations say toward each clause of a framework."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from labtrust.audit.record import FAILING, Record, ScenarioRecord
from labtrust.report.check_descriptions import INTEGRITY
from labtrust.report.clause_checks import (
    ABSENT,
    NOT_RUN,
    PARTIAL,
    Contribution,
    contribution,
    mapping_title,
    split,
)
from labtrust.report.findings import Item
from labtrust.report.overview import ATTESTED, LEFT_OUT, rests_on_a_new_key, state_of
from labtrust.rules.clauses import Clause, Framework, frameworks
from labtrust.rules.policy import Policy
from labtrust.wording import counted

# Each result, worst first: the state whose colour it borrows, and what it means.
RESULTS = {
    "Failed": ("fail", "A check found a violation of the team's own rules."),
    "Unproven": ("unproven", "Evidence that a check needs is missing, too weak or unreadable."),
    "Attestation lapsed": ("unproven", "An attestation is out of date, or lacks a file."),
    "Waived": ("waived", "A check has findings, and the team has waived them."),
    "Attested": (ATTESTED, "The team states it. No check has tested the statement."),
    "Partial": ("waived", "What ran passed, but it covers only a part of the clause or the cases."),
    "Unsigned evidence": ("waived", "Its checks passed, on evidence whose origin is not verified."),
    "Simulated only": ("expected_fail", "Its checks passed, on simulated evidence alone."),
    "Controls only": ("expected_fail", "Its checks ran only where they were meant to fail."),
    "Evidence": ("pass", "All its checks ran and passed, on signed evidence."),
    "Not examined": (ABSENT, "No check covers it, or none that does gave a result."),
}
_WORST_FIRST = ("fail", "error", "unproven", "waived", PARTIAL, "pass", "expected_fail", LEFT_OUT)


class ClauseLine(NamedTuple):
    """One mapped check, told by the scenario in which it did worst."""

    title: str
    state: str
    said: str
    item: Item | None
    """Where its findings are, if it has any."""


@dataclass(frozen=True)
class ClauseRow:
    number: str
    clause: Clause
    lines: list[ClauseLine]
    attestations: list[Item]
    result: str
    is_unverified: bool
    """Whether a check passed on evidence whose origin is not verified."""

    @property
    def none_ran(self) -> bool:
        """Whether checks are mapped to it, and the run has nothing at all to say."""
        return {line.said for line in self.lines} == {NOT_RUN} and not self.attestations


@dataclass(frozen=True)
class ClauseTable:
    framework: Framework
    rows: list[ClauseRow]


def clause_tables(record: Record, policies: Sequence[Policy]) -> list[ClauseTable]:
    reader = _ClauseReader(record)
    tables = []
    for key, framework in _every_framework(policies):
        attested: dict[str, list[Item]] = {}
        for scenario in record.scenarios:
            for name, it in scenario.attestations.items():
                for number in framework.rows_of(it.number) if it.framework == key else ():
                    attested.setdefault(number, []).append((scenario, name))
        rows = [reader.row(n, it, attested.get(n, [])) for n, it in framework.listed.items()]
        tables.append(ClauseTable(framework, rows))
    return tables


def _every_framework(policies: Sequence[Policy]) -> list[tuple[str, Framework]]:
    """Where the overlays of a run's specs give a framework differently, each version is shown."""
    versions: dict[str, list[Framework]] = {}
    for key, framework in (pair for policy in policies for pair in frameworks(policy).items()):
        if framework not in versions.setdefault(key, []):
            versions[key].append(framework)
    return [
        (key, it.model_copy(update={"title": f"{it.title} (mapping {n} of {len(its)})"}))
        if its[1:]
        else (key, it)
        for key, its in versions.items()
        for n, it in enumerate(its, 1)
    ]


def tally_of(tables: Iterable[ClauseTable]) -> dict[str, int]:
    counts = Counter(row.result for table in tables for row in table.rows)
    return {result: counts[result] for result in RESULTS if counts[result]}


class _ClauseReader:
    def __init__(self, record: Record) -> None:
        self._record, self._scenarios = record, record.scenarios
        self._names = dict.fromkeys(
            name
            for it in record.scenarios
            for name in (*it.checks, *it.left_out)
            if name not in it.attestations
        )
        self._given: dict[str, list[Contribution]] = {}

    def row(self, number: str, clause: Clause, attestations: list[Item]) -> ClauseRow:
        needed = self._matching(clause.checks)
        extra = [name for name in self._matching(clause.optional) if name in self._names]
        names = list(dict.fromkeys([*needed, *extra]))
        result = self._result(clause, needed, names, {state_of(*it) for it in attestations})
        is_unverified = any(
            it.state in ("pass", PARTIAL)
            and not scenario.simulated
            and not self._is_signed(scenario)
            for name in names
            for scenario, it in zip(self._scenarios, self._of(name), strict=True)
        )
        if result == "Evidence" and is_unverified:
            result = "Unsigned evidence"
        lines = list(map(self._line, names))
        return ClauseRow(number, clause, lines, attestations, result, is_unverified)

    def _matching(self, patterns: Sequence[str]) -> list[str]:
        return [
            name
            for pattern in patterns
            for name in [it for it in self._names if fnmatchcase(it, pattern)] or [pattern]
        ]

    def _of(self, name: str) -> list[Contribution]:
        """One for each scenario."""
        if name not in self._given:
            self._given[name] = [contribution(it, name) for it in self._scenarios]
        return self._given[name]

    def _result(
        self, clause: Clause, needed: list[str], names: list[str], attested: set[str]
    ) -> str:
        states = {it.state for name in names for it in self._of(name)}
        for result, applies in {
            "Failed": "fail" in states,
            "Unproven": not states.isdisjoint(FAILING),
            "Attestation lapsed": not attested.isdisjoint(FAILING),
            "Waived": "waived" in states,
            "Attested": ATTESTED in attested,
        }.items():
            if applies:
                return result
        if states.isdisjoint(("pass", PARTIAL)):
            return "Controls only" if "expected_fail" in states else "Not examined"
        real = [n for n, scenario in enumerate(self._scenarios) if not scenario.simulated]
        in_real = {self._of(name)[n].state for name in names for n in real}
        if in_real.isdisjoint(("pass", PARTIAL)):
            return "Simulated only"
        lacking = any(self._of(name)[n].state != "pass" for name in needed for n in real)
        is_partial = clause.partial or lacking or not in_real <= {"pass", ABSENT}
        return "Partial" if is_partial else "Evidence"

    def _is_signed(self, scenario: ScenarioRecord) -> bool:
        verified = state_of(scenario, INTEGRITY) == "pass" and not scenario.unsigned_files
        return verified and not rests_on_a_new_key(self._record, scenario)

    def _line(self, name: str) -> ClauseLine:
        given, order = self._of(name), (*_WORST_FIRST, ABSENT)
        pairs = list(zip(self._scenarios, given, strict=True))
        if not pairs:
            return ClauseLine(mapping_title(name), ABSENT, NOT_RUN, None)
        scenario, worst = min(pairs, key=lambda pair: order.index(pair[1].state))
        said, counts = worst.reason, Counter(it.state for it in given)
        if len(pairs) > 1 and worst.state != ABSENT:
            said = _across(said, scenario, worst.state, counts)
        has_findings = worst.state in (*FAILING, "waived", "expected_fail")
        item = (scenario, split(name)[0]) if has_findings else None
        return ClauseLine(mapping_title(name), worst.state, said, item)


def _across(said: str, scenario: ScenarioRecord, state: str, counts: Counter[str]) -> str:
    """What a check did in several scenarios, given its worst."""
    noun = "condition" if scenario.kind == "condition" else "scenario"
    if state in ("pass", "expected_fail", LEFT_OUT):
        said = ""
    else:
        said, counts = f"In {scenario.scenario}: {said} ", counts - Counter([state])
        noun = f"other {noun}"
    words = {
        "has findings": sum(counts[it] for it in (*FAILING, "waived")),
        "passed": counts["pass"],
        "passed in part": counts[PARTIAL],
        "failed as expected": counts["expected_fail"],
        "gave no result": counts[LEFT_OUT] + counts[ABSENT],
    }
    told = [f"{word} in {counted(count, noun)}" for word, count in words.items() if count]
    return f"{said}It {', and '.join(told)}."
