"""What a run's checks say toward each clause of a framework."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from labtrust.audit.record import FAILING, Record, ScenarioRecord
from labtrust.report.overview import LEFT_OUT, state_of, tally
from labtrust.rules.clauses import Clause, Framework, frameworks
from labtrust.rules.policy import Policy


@dataclass(frozen=True)
class ClauseRow:
    number: str
    clause: Clause
    checks: dict[str, dict[str, int]]
    """For each mapped check, how many scenarios are in each state. Empty if it ran in none."""
    colour: str
    """The state of a check whose colour the result borrows."""
    result: str


@dataclass(frozen=True)
class ClauseTable:
    framework: Framework
    covered: list[ClauseRow]
    uncovered: dict[str, Clause]
    """The clauses that no check is mapped to."""


def clause_tables(record: Record, policy: Policy) -> list[ClauseTable]:
    asked: dict[str, list[ScenarioRecord]] = {}
    for scenario in record.scenarios:
        for check in (*scenario.checks, *scenario.left_out):
            if state_of(scenario, check) != "not_applicable":
                asked.setdefault(check, []).append(scenario)
    return [
        ClauseTable(
            framework,
            [_row(n, clause, asked) for n, clause in framework.clauses.items() if clause.checks],
            {n: clause for n, clause in framework.clauses.items() if not clause.checks},
        )
        for framework in frameworks(policy).values()
    ]


def _row(number: str, clause: Clause, asked: dict[str, list[ScenarioRecord]]) -> ClauseRow:
    names = [
        name
        for pattern in clause.checks
        for name in [check for check in asked if fnmatchcase(check, pattern)] or [pattern]
    ]
    checks = {name: tally(state_of(s, name) for s in asked.get(name, ())) for name in names}
    states = {state for counts in checks.values() for state in counts}
    passed = [s for name in names for s in asked.get(name, ()) if state_of(s, name) == "pass"]
    if worst := next((state for state in FAILING if state in states), None):
        return ClauseRow(number, clause, checks, worst, "Findings")
    if "waived" in states:
        return ClauseRow(number, clause, checks, "waived", "Waived findings")
    if not passed:  # a negative control that fails says nothing in a clause's favour
        result = "Controls only" if "expected_fail" in states else "Not examined"
        return ClauseRow(number, clause, checks, "not_applicable", result)
    if LEFT_OUT in states:
        return ClauseRow(number, clause, checks, LEFT_OUT, "Incomplete")
    if all(scenario.simulated for scenario in passed):
        return ClauseRow(number, clause, checks, "expected_fail", "Simulated only")
    if any(scenario.unsigned_files for scenario in passed):
        return ClauseRow(number, clause, checks, "waived", "Unsigned evidence")
    return ClauseRow(number, clause, checks, "pass", "Evidence")
