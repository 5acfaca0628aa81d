"""The record as plain text, for the terminal and for JUnit."""

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap

from labtrust.audit.record import Record, ScenarioRecord
from labtrust.report import findings, overview, qualifications, sentences
from labtrust.report.overview import STATES, Grid, state_of
from labtrust.wording import counted, printable

WIDTH = 80
MAX_GROUPS = 12
MAX_FINDINGS_OF_A_GROUP = 5
MAX_SCENARIOS = 48
MAX_REMARKS = 12


def failure_text(scenario: ScenarioRecord, check: str, *, named: bool = True) -> str:
    """Why a check did not pass, what to do about it, and how to see it again.

    It is not `named` where a heading already gives the scenario and the check.
    """
    word = STATES[scenario.checks[check].outcome][0]
    name = f" {scenario.scenario}::{check}" if named else ""
    lines = [f"{word}{name}: {sentences.result_text(scenario, check)}"]
    groups = findings.groups(scenario, check)
    for group in groups[:MAX_GROUPS]:
        lines += ["", f"{group.code} ({STATES[group.state][0].lower()}, {group.count})"]
        lines += _finding_lines(group)
        if group.waiver:
            lines.append(f"  {group.waiver}")
        elif group.fix and group.state != "expected_fail":
            lines.append(f"  Fix: {group.fix}")
    if rest := groups[MAX_GROUPS:]:
        lines += ["", f"Also: {', '.join(f'{it.code} ({it.total:,})' for it in rest)}"]
    if scenario.reproduce:
        lines += ["", f"Reproduce: {findings.command(scenario, check)}"]
    return "\n".join(map(printable, lines))


def excuse_text(scenario: ScenarioRecord, check: str) -> str:
    """Why a check that has findings does not fail the run."""
    result = scenario.checks[check]
    if result.outcome == "waived":
        waivers = dict.fromkeys(it.waiver for it in findings.groups(scenario, check) if it.waiver)
        return printable(f"waived: {sentences.result_text(scenario, check)} {'; '.join(waivers)}")
    because = scenario.expected_because.get(check)
    return printable(f"expected fail{f' ({because})' if because else ''}: {result.message}")


def _finding_lines(group: findings.Group) -> list[str]:
    shown = group.findings[:MAX_FINDINGS_OF_A_GROUP]
    lines = [f"  - {findings.finding_text(it)}" for it in shown]
    if not (rest := group.total - len(shown)):
        return lines
    more = f"and {rest:,} more, all in findings.csv"
    bundles = list(dict.fromkeys(it.bundle for it in shown if it.bundle))
    is_repeated = len({(it.message, it.subject, it.reviewer) for it in shown}) == 1
    if is_repeated and len(bundles) == MAX_FINDINGS_OF_A_GROUP:
        return [lines[0], f"  - the same in {', '.join(bundles[1:])}", f"  ... {more}"]
    return [*lines, f"  ... {more}"]


def summary_lines(record: Record) -> list[str]:
    """The closing table of checks against scenarios, then the verdict and what qualifies it."""
    lines = [line for grid in overview.grids(record) for line in (*_table(grid), "")]
    said = [str(overview.verdict(record)), f"Examined {overview.examined(record)}."]
    if not overview.is_complete(record):
        said.append("The run is incomplete: it does not cover all that its specs ask for.")
    said += _capped([f"Problem: {problem}" for problem in record.problems])
    said += [f"Note: {note}" for note in notes(record)]
    return lines + [line for remark in said for line in _wrapped(remark)]


def notes(record: Record) -> list[str]:
    """All that qualifies the verdict, with only the first few of each kind."""
    kinds = (
        list(filter(None, [qualifications.new_key(record)])),
        qualifications.not_examined(record),
        qualifications.oversight(record),
        qualifications.notes(record),
        qualifications.unchecked_signatures(record),
        _unsigned(record),
        list(_idle_waivers(record)),
    )
    return [note for kind in kinds for note in _capped(kind)]


def _unsigned(record: Record) -> list[str]:
    if not (count := qualifications.unsigned_count(record)):
        return []
    said = f"No verified signature covers {counted(count, 'file')}"
    if where := qualifications.where_unsigned(record):
        return [f"{said}{where}."]
    names = qualifications.unsigned_files(record)[:5]
    rest = f" and {count - len(names):,} more" if count > len(names) else ""
    return [f"{said}: {', '.join(names)}{rest}."]


def _idle_waivers(record: Record) -> Iterator[str]:
    for scenario, entry, status in findings.waivers(record):
        if status in ("unused", "expired"):
            waiver, scope = entry.waiver, findings.waiver_scope(entry.waiver)
            whose = f"owner {waiver.owner}, last day {waiver.expires}"
            yield f"{status.capitalize()} waiver in {scenario.scenario}: {scope} ({whose})."


def _capped(remarks: list[str]) -> list[str]:
    rest = len(remarks) - MAX_REMARKS
    return remarks[:MAX_REMARKS] + [f"... and {rest:,} more in report.html"] * (rest > 0)


def _wrapped(text: str) -> list[str]:
    lines = wrap(
        printable(text),
        WIDTH,
        subsequent_indent="  ",
        break_on_hyphens=False,
        break_long_words=False,
    )
    # GitHub Actions obeys a line that starts with `::`.
    return [re.sub(r"^\s*(?=::)", "  | ", line) for line in lines]


def _table(grid: Grid) -> list[str]:
    """Checks down the side. Scenarios go across by name if they fit, and else by number."""
    if not grid.checks:
        return []
    names = [printable(grid.name(scenario)) for scenario in grid.scenarios]
    lines = _columns(grid, grid.scenarios, names, narrow=False)
    if max(map(len, lines)) > WIDTH:
        return _numbered_table(grid)
    if grid.axes:
        return [*lines, "", *_levels(grid, list(zip(names, grid.scenarios, strict=True)))]
    labelled = [s for s in grid.scenarios if s.label]
    return lines + [printable(f"{grid.name(s)}: {s.label}", WIDTH) for s in labelled]


def _numbered_table(grid: Grid) -> list[str]:
    shown = grid.failed_first(MAX_SCENARIOS)
    ids = [grid.name(scenario).removeprefix("cond_") for scenario in shown]
    own_numbers = all(id_.isdecimal() and len(id_) < 8 for id_ in ids)
    kept = list(zip(map(int, ids), shown, strict=True) if own_numbers else enumerate(shown, 1))
    digits = max(2, *(len(str(number)) for number, _ in kept))
    across = (WIDTH - _side_width(grid)) // (digits + 1)
    lines = []
    for start in range(0, len(kept), across):
        block = kept[start : start + across]
        heads = [str(number).rjust(digits) for number, _ in block]
        lines += [*_columns(grid, [scenario for _, scenario in block], heads, narrow=True), ""]
    marks = [f"{STATES[state][1]}={state}" for state in grid.states]
    lines += _wrapped("  ".join(marks))
    if grid.axes:
        lines += ["", *_levels(grid, [(f"{n:>{digits}}", scenario) for n, scenario in kept])]
    for number, scenario in () if grid.axes else kept:
        said = [None if own_numbers and scenario.label else grid.name(scenario), scenario.label]
        lines.append(printable(f"{number:>{digits}} {' '.join(filter(None, said))}", 300))
    if rest := len(grid.scenarios) - len(kept):
        lines.append(f"... and {rest:,} more in report.html; failed ones are shown first")
    return lines


def _levels(grid: Grid, named: Sequence[tuple[str, ScenarioRecord]]) -> list[str]:
    """One row for each condition, and one column for each axis."""
    axes = grid.axes
    rows = [["", *axes, ""]]
    rows += (
        [name, *(it.axes.get(a, "") for a in axes), overview.own_label(it)] for name, it in named
    )
    rows = [[printable(cell, WIDTH) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _side_width(grid: Grid) -> int:
    return min(max(len(printable(name)) for name in (grid.study or "", *grid.checks)), 56)


def _columns(
    grid: Grid, scenarios: Sequence[ScenarioRecord], heads: list[str], *, narrow: bool
) -> list[str]:
    side = _side_width(grid)
    rows = [[grid.study or "", *heads]]
    for check in grid.checks:
        states = [STATES[state_of(scenario, check)] for scenario in scenarios]
        rows.append([check, *(mark if narrow else word for word, mark, _ in states)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)][1:]
    align, gap = (str.rjust, " ") if narrow else (str.ljust, "  ")
    return [
        gap.join([printable(name, side).ljust(side), *map(align, cells, widths)]).rstrip()
        for name, *cells in rows
    ]
