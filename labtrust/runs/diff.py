"""What changed between two runs.

A finding is known by its scenario, check, code, bundle, context and subject, and not by its
message, which holds measured values. It counts as fixed only if the later run looked again.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from labtrust.audit.record import FAILING, Record, ScenarioRecord
from labtrust.audit.verdicts import plain_name
from labtrust.findings import Finding, Measure
from labtrust.report.findings import finding_text
from labtrust.report.overview import verdict
from labtrust.wording import printable

MAX_LISTED_OF_A_CODE = 10
MAX_LISTED_MEASURES = 40

_Identity = tuple[str | None, ...]


@dataclass(frozen=True)
class ComparedFinding:
    scenario: str
    check: str
    finding: Finding
    covered: bool
    """Whether a waiver, or a study's `expect`, covers it."""


@dataclass
class Difference:
    new: list[ComparedFinding] = field(default_factory=list)
    """This includes findings that are no longer covered, as when a waiver expires."""
    fixed: list[ComparedFinding] = field(default_factory=list)
    remaining: list[ComparedFinding] = field(default_factory=list)
    not_examined: list[ComparedFinding] = field(default_factory=list)
    """Gone from the later run, which did not look at their evidence."""
    stopped_checks: list[str] = field(default_factory=list)
    new_problems: list[str] = field(default_factory=list)

    @property
    def worse(self) -> bool:
        return bool(self.new or self.stopped_checks or self.new_problems)


def difference(before: Record, after: Record) -> Difference:
    ran = set(_checks_run(after))
    result = Difference(
        stopped_checks=[
            f"{s}::{check}" for s, check in _checks_run(before) if (s, check) not in ran
        ],
        new_problems=[problem for problem in after.problems if problem not in before.problems],
    )
    earlier = _entries(before)
    for identity, entries in _entries(after).items():
        known = earlier.get(identity, [])
        for entry in entries:
            lost_cover = bool(known) and known[-1].covered and not entry.covered
            (result.remaining if known and not lost_cover else result.new).append(entry)
            del known[-1:]
    later = _LaterRun(before, after, ran)
    for entry in (entry for entries in earlier.values() for entry in entries):
        (result.fixed if later.examined(entry) else result.not_examined).append(entry)
    return result


def _checks_run(record: Record) -> Iterator[tuple[str, str]]:
    for scenario in record.scenarios:
        for name, check in scenario.checks.items():
            if check.outcome != "not_applicable":
                yield scenario.scenario, name


def _entries(record: Record) -> dict[_Identity, list[ComparedFinding]]:
    entries: dict[_Identity, list[ComparedFinding]] = {}
    for scenario in record.scenarios:
        for name, check in scenario.checks.items():
            expected = check.outcome == "expected_fail"
            found = [
                ComparedFinding(scenario.scenario, name, f, expected or f.waiver is not None)
                for f in check.findings
            ]
            if check.outcome in FAILING and all(entry.covered for entry in found):
                found.append(
                    ComparedFinding(
                        scenario.scenario, name, Finding(check.outcome, check.message), False
                    )
                )
            for entry in found:
                entries.setdefault(_identity(scenario, entry), []).append(entry)
    return entries


def _identity(scenario: ScenarioRecord, entry: ComparedFinding) -> _Identity:
    finding = entry.finding
    context, subject = finding.context_id, finding.subject
    if scenario.kind in ("pipeline", "test"):  # recorded afresh, under a new context id each run
        context, subject = None, None if subject == context else subject
    return entry.scenario, entry.check, finding.code, finding.bundle, context, plain_name(subject)


class _LaterRun:
    """What the later run is known to have examined."""

    def __init__(self, before: Record, after: Record, ran: set[tuple[str, str]]) -> None:
        self._ran = ran
        self._dropped_files = _files(before) - _files(after)
        self._partial: set[str] = set()
        """The scenarios in which it did not judge every bundle that the earlier run did."""
        self._judged: set[tuple[str, str | None]] = set()
        """Of those, the bundles and files that it did judge."""
        self._unreadable: set[tuple[str, str, str | None]] = set()
        moved = (before.since, before.until) != (after.since, after.until)
        ledgers = {scenario.scenario: scenario.ledger for scenario in before.scenarios}
        for scenario in after.scenarios:
            name, old, new = scenario.scenario, ledgers.get(scenario.scenario), scenario.ledger
            # A finding that went with an erased case was not put right.
            was_erased = new is not None and new.erased > (old.erased if old else 0)
            if was_erased or (moved and scenario.bundles_outside_period):
                self._partial.add(name)
            own_files = {file.path for file in scenario.inputs}.difference(scenario.packed_whole)
            cases = new.judged_again(old) if old and new and not was_erased else ()
            self._judged.update((name, it) for it in (*own_files, *cases))
            for check, result in scenario.checks.items():
                for finding in result.findings:
                    if finding.outcome == "error" or finding.code == "evidence_missing":
                        self._unreadable.add((name, check, finding.bundle))
                    elif finding.bundle and finding.file and not was_erased:
                        self._judged.add((name, finding.bundle))

    def examined(self, entry: ComparedFinding) -> bool:
        name, check, finding = entry.scenario, entry.check, entry.finding
        in_bundle = finding.file and finding.file.startswith(f"{finding.bundle}/")
        known_as = {(name, finding.bundle), (name, finding.file if in_bundle else None)}
        return (
            (name, check) in self._ran
            and (name not in self._partial or not self._judged.isdisjoint(known_as))
            and (name, finding.file) not in self._dropped_files
            and self._unreadable.isdisjoint({(name, check, finding.bundle), (name, check, None)})
        )


def _files(record: Record) -> set[tuple[str, str | None]]:
    return {(s.scenario, file.path) for s in record.scenarios for file in s.inputs}


def difference_lines(result: Difference, before: Record, after: Record, every: bool) -> list[str]:
    lines = [f"Before: {verdict(before)}", f"After:  {verdict(after)}"]
    for title, names in {
        "Checks that no longer run": result.stopped_checks,
        "New problems with the run": result.new_problems,
    }.items():
        if names:
            lines += ["", f"{title} ({len(names):,})", *(f"  - {name}" for name in names)]
    sections = {
        "new": result.new,
        "fixed": result.fixed,
        "remaining": result.remaining,
        "not examined again": result.not_examined,
    }
    for title, entries in sections.items():
        if entries:
            lines += ["", f"{title.capitalize()} ({len(entries):,})", *_listed(entries, every)]
    if moved := list(_moved_measures(before, after)):
        most = len(moved) if every else MAX_LISTED_MEASURES
        lines += ["", f"Measures that moved ({len(moved):,})", *moved[:most]]
        if len(moved) > most:
            lines.append(f"  ... and {len(moved) - most:,} more; --all lists them")
    lines += ["", "Findings: " + ", ".join(f"{len(e):,} {title}" for title, e in sections.items())]
    return [printable(line) for line in lines]


def _moved_measures(before: Record, after: Record) -> Iterator[str]:
    """Those whose intervals have come apart are first, since chance explains them least well."""
    earlier, later = _measures(before), _measures(after)
    pairs = {name: (earlier[name], new) for name, new in later.items() if name in earlier}
    for name, (old, new) in sorted(pairs.items(), key=lambda item: not _apart(*item[1])):
        if _shown(old) != _shown(new):
            apart = "; the intervals do not overlap" * _apart(old, new)
            yield f"  - {name}: {_shown(old)} -> {_shown(new)}{apart}"


def _measures(record: Record) -> dict[str, Measure]:
    def name(measure: Measure) -> str:
        of = ", ".join(f"{key}={value}" for key, value in sorted(measure.of.items()))
        return f"{measure.name} ({of})" if of else measure.name

    return {
        f"{scenario.scenario}::{check} {name(measure)}": measure
        for scenario in record.scenarios
        for check, result in scenario.checks.items()
        for measure in result.measures
    }


def _shown(measure: Measure) -> str:
    if measure.value is None:
        return "none"
    if measure.low is None or measure.high is None or measure.low == measure.high:
        return f"{measure.value:.4g}"
    return f"{measure.value:.4g} [{measure.low:.3g}, {measure.high:.3g}]"


def _apart(old: Measure, new: Measure) -> bool:
    ends = ((old.high, new.low), (new.high, old.low))
    return any(high is not None and low is not None and high < low for high, low in ends)


def _listed(entries: list[ComparedFinding], every: bool) -> Iterator[str]:
    headings = [
        f"{e.scenario}::{e.check} {e.finding.code}{' [waived or expected]' * e.covered}"
        for e in entries
    ]
    totals, listed = Counter(headings), Counter[str]()
    for heading, entry in sorted(zip(headings, entries, strict=True), key=lambda pair: pair[0]):
        listed[heading] += 1
        if listed[heading] == 1:
            yield f"  * {heading} ({totals[heading]:,})"
        if every or listed[heading] <= MAX_LISTED_OF_A_CODE:
            yield f"    - {finding_text(entry.finding)}"
        elif listed[heading] == totals[heading]:
            yield f"    ... and {totals[heading] - MAX_LISTED_OF_A_CODE:,} more; --all lists them"
