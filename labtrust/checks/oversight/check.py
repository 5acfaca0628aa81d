"""A person reviewed each decision, and nothing was done before or against their verdict."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import chain

from labtrust.checks.base import Check, Conclusion, Context, Examination
from labtrust.checks.decision_options import RETIRED_CODES
from labtrust.checks.oversight.attention import Attention
from labtrust.checks.oversight.case_reader import CaseReader
from labtrust.checks.oversight.cases import (
    Case,
    OversightSummary,
    Shortfall,
    Supposition,
    WholeGraph,
)
from labtrust.checks.oversight.codes import CODES
from labtrust.checks.oversight.judge import CaseJudge
from labtrust.checks.oversight.options import OversightOptions
from labtrust.checks.oversight.other_cases import OtherCases
from labtrust.checks.oversight.totals import Totals
from labtrust.decisions.as_of import Interim
from labtrust.decisions.borrowed import borrowings
from labtrust.decisions.reading import read_decisions
from labtrust.decisions.review_time import Limits
from labtrust.decisions.row_reader import decision_rows, given_rows
from labtrust.decisions.rows import DecisionRow
from labtrust.decisions.times import as_datetime, microseconds, shown
from labtrust.decisions.unmarked import unmarked_steps
from labtrust.evidence.bundle import Bundle
from labtrust.evidence.structure.sharing import shared
from labtrust.findings import Finding
from labtrust.rdf.terms import Term

_PLAIN = WholeGraph()


class TemporalOversight(Check[OversightOptions, OversightSummary]):
    name = "temporal_oversight"
    shows = (
        "A named person reviewed each decision after it was made, for the minimum time and with "
        "a source open. No action came before their verdict, or went against it."
    )
    cannot_show = (
        "That the reviewer paid attention or was competent, that every action was recorded, or "
        "that the recorded times are true. The minimum is local policy; no law sets one."
    )
    options_model = OversightOptions
    across_bundles = True
    codes = CODES
    retired_codes = RETIRED_CODES

    def __init__(self, options: OversightOptions, context: Context) -> None:
        super().__init__(options, context)
        seconds = (options.clock_tolerance, options.max_review_seconds)
        self._limits = Limits(microseconds(context.now), *(round(it * 1e6) for it in seconds))
        self._named = options.named
        now, tolerance, _ = self._limits
        read_at = max(now, microseconds(context.read_at or context.now))
        self._interim = Interim(now + tolerance, read_at + tolerance)
        self._judge = CaseJudge(options, self._limits, defaultdict(Attention))
        self._reader = CaseReader(options, context.policy, self._judge, self._interim)
        self._software: dict[str, str] = {}
        """The bundle that calls each agent software. `conclude` replaces this and the judge."""

    def examine(self, bundle: Bundle) -> Examination[OversightSummary]:
        findings: list[Finding] = []
        recorded = decision_rows(bundle, self.context.policy, self._named)
        rows = self._interim.without(recorded)
        cases, calling = self._reader.cases(bundle, rows, self._named)
        for row, case in zip(rows, cases, strict=True):
            # An exempt decision is not judged, but reviewing it still took someone's time.
            if not case.exemption:
                findings += self._faults_of_time(bundle, row)
        whole, supposition = _PLAIN, None
        if given_rows(bundle, self._named) is None:
            doubts, unmarked, whole = shared(bundle, self, self._of_whole_graph)
            findings += (doubt for doubt, at in doubts if not self._interim.holds(at))
            supposition = self._reader.supposition(bundle, recorded, unmarked) if unmarked else None
        summary = OversightSummary(cases, calling, rows != recorded, supposition, whole)
        idle = whole.idle or bool(recorded)
        examined = len(cases) + len(whole.borrowings.steps if whole.borrowings else ())
        return Examination(examined, list(dict.fromkeys(findings)), summary, idle=idle)

    def _of_whole_graph(
        self, bundle: Bundle
    ) -> tuple[list[tuple[Finding, int | None]], dict[Term, bool], WholeGraph]:
        """The doubts, each with its time if it has one; the unmarked steps; and what is kept."""
        main, policy, short = bundle.main, self.context.policy, bundle.graph.short
        reading = read_decisions(main, policy.roles, self._named)
        actions = reading.actions
        doubts: list[tuple[Finding, int | None]]
        doubts = [(self.about(main, *doubt), None) for doubt in reading.doubts]
        cause = "it is marked as an action, and followed no decision that it could concern"
        strays = actions.loose.strays if actions.loose and self._judge.needs_approval else ()
        for it in sorted(strays - reading.borrowing.keys()):
            doubts.append((self.about(main, it, "action_unlinked", cause), actions.start(it)))
        stands_for = reading.found.supporting | dict.fromkeys(reading.drafts, ())
        whole = WholeGraph(
            tuple(sorted(reading.cast.software)),
            tuple(filter(actions.named, self.options.actions)),
            bool(actions.steps - actions.all),
            tuple((short(it), tuple(map(short, stands_for[it]))) for it in sorted(stands_for)),
            reading.only_failed,
            reading.idle,
            borrowings(main, reading.borrowing, actions, policy.verdicts),
        )
        return doubts, unmarked_steps(reading), whole

    def due_times(self, bundle: Bundle) -> Iterable[datetime]:
        if self.options.review_within is None:
            return ()
        rows = decision_rows(bundle, self.context.policy, self._named)
        judged = (
            row
            for row in rows
            if self.options.sample or not self._reader.exemptions.judge(bundle, row)[0]
        )
        deadlines = (self._judge.deadline(row.due_from) for row in judged)
        return list(map(as_datetime, filter(None, deadlines)))

    def _faults_of_time(self, bundle: Bundle, row: DecisionRow) -> Iterator[Finding]:
        yield from (self.about(bundle.main, *fault) for fault in row.faults)
        tolerance = self._limits.tolerance
        now = self._interim.end - tolerance
        for effort in row.efforts:
            for it in effort.sittings:
                causes = {}
                if it.saw_decision and row.made_at and it.start < row.made_at - tolerance:
                    expected = f"expected at or after the AI's end, {shown(row.made_at)}"
                    causes["review_before_ai_end"] = f"it starts at {shown(it.start)}; {expected}"
                if it.end > min(now, it.sealed or now) + tolerance:
                    limit = "the time of the audit" if it.end > now else "its own sealing"
                    causes["review_in_future"] = f"it ends at {shown(it.end)}, after {limit}"
                for code, cause in causes.items():
                    place = {"subject": it.activity, "file": row.file, "reviewer": effort.name}
                    yield self.finding(code, cause, **place)

    def conclude(
        self, summaries: Mapping[str, OversightSummary], outside: Mapping[str, OversightSummary]
    ) -> Conclusion:
        self._software = {}
        attention: defaultdict[str, Attention] = defaultdict(Attention)
        lenders: set[str | None] = set()
        for bundle, summary in chain(summaries.items(), outside.items()):
            for agent in summary.whole.software:
                self._software.setdefault(agent, bundle)
            if borrowed := summary.whole.borrowings:
                lenders.update(it.context_id for it in borrowed.outputs.values())
            for case in summary.cases:
                if case.came_of and case.exemption:
                    lenders.update(context_id for context_id, _ in case.came_of)
                for reviewer in (case.later[-1] if case.later else case).reviewers:
                    if not reviewer.is_only_a_wait:
                        attention[reviewer.person].add(reviewer.time.spans)
        self._judge = CaseJudge(self.options, self._limits, attention)
        others = OtherCases(self._judge, self._interim)
        for summary in chain(summaries.values(), outside.values()) if lenders else ():
            if summary.cases and summary.cases[0].context_id in lenders:
                others.add(
                    list(map(self._without_software, summary.cases)), summary.whole.stands_for
                )
        totals, findings = Totals(self.options), list[Finding]()
        for bundle, summary in summaries.items():
            totals.add_bundle(summary)
            if lenders:
                summary = summary._replace(cases=list(map(others.without_exemption, summary.cases)))
            findings += self._judged(bundle, summary, totals)
            if borrowed := summary.whole.borrowings:
                for action, shortfall, certain in others.shortfalls(borrowed, summary.whole.idle):
                    findings.append(self._finding(shortfall, certain, bundle, subject=action))
        totals.acted_elsewhere = len(others.acted_on)
        doubts = totals.doubts(self._reader.exemptions.calling)
        findings += [self.finding(code, cause) for code, cause in doubts]
        return Conclusion(totals.sentence(), totals.evidence(), findings, totals.notes())

    def _judged(self, bundle: str, summary: OversightSummary, totals: Totals) -> Iterator[Finding]:
        found = set()
        for recorded in summary.cases:
            case = self._without_software(recorded)
            judgement = self._judge.judge(case)
            totals.add_case(case, judgement)
            for shortfall in judgement.shortfalls:
                found.add((case.decision, shortfall.code))
                if shortfall.code == "no_reviewer" and recorded.reviewers:
                    it = recorded.reviewers[0]
                    cause = f"its reviewer is recorded as software in {self._software[it.person]}"
                    yield self._about(case, Shortfall("no_reviewer", cause, it.name), bundle)
                else:
                    yield self._about(case, shortfall, bundle)
        if summary.supposition:
            yield from self._supposed(bundle, summary.supposition, found)

    def _supposed(
        self, bundle: str, supposition: Supposition, found: set[tuple[str, str]]
    ) -> Iterator[Finding]:
        """An unmarked step is a finding only if, as an action, it would add one."""
        steps, cases = supposition
        for case in map(self._without_software, cases):
            shortfalls = self._judge.judge(case).shortfalls
            if codes := [it.code for it in shortfalls if (case.decision, it.code) not in found]:
                first = case.action and case.action.activity
                names = first if first in steps else " or ".join(steps[:3])
                cause = f"if {names} had an effect, the decision has {', '.join(codes)}"
                yield self._about(case, Shortfall("action_unmarked", cause), bundle)

    def _without_software(self, case: Case) -> Case:
        people = [it for it in case.reviewers if it.person not in self._software]
        if len(people) == len(case.reviewers):
            return case
        return case._replace(reviewers=people, later=list(map(self._without_software, case.later)))

    def as_judged(self, bundle: Bundle, row: DecisionRow) -> tuple[Case, list[float]]:
        """One decision as `conclude` saw it, and the seconds that counted for each reviewer."""
        (case,), _ = self._reader.cases(bundle, self._interim.without([row]) or [row], self._named)
        case = self._without_software(case)
        return case, list(map(self._judge.parts.seconds, case.reviewers))

    def _about(self, case: Case, shortfall: Shortfall, bundle: str) -> Finding:
        place = {"subject": case.decision, "file": case.file, "context_id": case.context_id}
        return self._finding(shortfall, case.is_certain(shortfall), bundle, **place)

    def _finding(
        self, shortfall: Shortfall, certain: bool, bundle: str, **place: str | None
    ) -> Finding:
        code, message, reviewer = shortfall
        finding = self.finding(code, message, bundle=bundle, reviewer=reviewer, **place)
        return finding if certain else replace(finding, outcome="unproven")
