"""A person reviewed each decision, and nothing was done before or against their verdict."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from labtrust.checks.base import Check, Conclusion, Context, Examination
from labtrust.checks.decision_options import RETIRED_CODES
from labtrust.checks.oversight.approval import bypassed
from labtrust.checks.oversight.attention import Attention
from labtrust.checks.oversight.cases import Case, Reviewer, Shortfall
from labtrust.checks.oversight.codes import CODES
from labtrust.checks.oversight.exemptions import Exemptions, Value
from labtrust.checks.oversight.options import OversightOptions
from labtrust.checks.oversight.parts import PartsJudge
from labtrust.checks.oversight.totals import Totals
from labtrust.decisions.actions import Actions
from labtrust.decisions.reading import read_decisions
from labtrust.decisions.review_time import Limits, counted_time
from labtrust.decisions.row_reader import decision_rows, given_rows
from labtrust.decisions.rows import DecisionRow
from labtrust.decisions.times import as_datetime, microseconds, shown
from labtrust.evidence.bundle import Bundle
from labtrust.evidence.structure.sharing import shared
from labtrust.findings import Finding


class OversightSummary(NamedTuple):
    cases: Sequence[Case]
    software: Sequence[str] = ()
    """The agents that this bundle says are not people."""
    calling: Sequence[Value] = ()
    """The values of `only_when` that its decisions have."""
    named_actions: Sequence[str] = ()
    """Those of the option `actions` that it holds."""
    excuses_steps: bool = False
    """Whether a later step in it is not taken as an action."""
    only_failed: bool = False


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
        self._named, self._exemptions = options.named, Exemptions(options)
        self._needs_approval = "approval" in options.require
        self._judge_of_parts = PartsJudge(options, self._limits, defaultdict(Attention))
        self._software: set[str] = set()
        """Both are replaced by `conclude`, once every bundle is known."""

    def examine(self, bundle: Bundle) -> Examination[OversightSummary]:
        findings: list[Finding] = []
        cases, calling = [], []
        for row in decision_rows(bundle, self.context.policy, self._named):
            case, values = self._case(bundle, row)
            cases.append(case)
            calling += values
            # An exempt decision is not judged, but reviewing it still took someone's time.
            if not case.exemption:
                findings += self._faults_of_time(bundle, row)
        summary = OversightSummary(cases, calling=calling)
        if given_rows(bundle, self._named) is None:
            doubts, whole = shared(bundle, self, self._of_whole_graph)
            findings += doubts
            summary = whole._replace(cases=cases, calling=calling)
        findings = list(dict.fromkeys(findings))
        return Examination(len(cases), findings, summary, idle=summary.only_failed)

    def _of_whole_graph(self, bundle: Bundle) -> tuple[list[Finding], OversightSummary]:
        reading = read_decisions(bundle.main, self.context.policy.roles, self._named)
        findings = [self.about(bundle.main, *doubt) for doubt in reading.doubts]
        if self._needs_approval:
            findings += self._unlinked(bundle, reading.actions)
        held = [it for it in self.options.actions if reading.actions.named(it)]
        excuses = bool(self.options.actions and reading.actions.steps - reading.actions.all)
        software = tuple(sorted(reading.cast.software))
        return findings, OversightSummary((), software, (), held, excuses, reading.only_failed)

    def _unlinked(self, bundle: Bundle, actions: Actions) -> Iterator[Finding]:
        strays = actions.loose.strays if actions.loose else ()
        early = "it is marked as an action, and followed no decision that it could concern"
        foreign = "it acts on an output of another case, whose verdicts are not in this one"
        causes = dict.fromkeys(strays, early) | dict.fromkeys(actions.on_other_cases(), foreign)
        for action in sorted(causes):
            yield self.about(bundle.main, action, "action_unlinked", causes[action])

    def due_times(self, bundle: Bundle) -> Iterable[datetime]:
        if self.options.review_within is None:
            return ()
        rows = decision_rows(bundle, self.context.policy, self._named)
        judged = (
            row for row in rows if self.options.sample or not self._exemptions.judge(bundle, row)[0]
        )
        return [
            as_datetime(due)
            for row in judged
            if (due := self._deadline(row.waiting_since or row.made_at))
        ]

    def _case(self, bundle: Bundle, row: DecisionRow) -> tuple[Case, list[Value]]:
        exemption, calling = self._exemptions.judge(bundle, row)
        before_acting = self._needs_approval and not exemption
        reviewers = [
            Reviewer(
                effort.person,
                effort.name,
                effort.standing,
                counted_time(row, effort, self._limits, before_acting=before_acting),
                [it._replace(facts=None) if it.facts else it for it in effort.verdicts],
                effort.is_only_a_wait,
                min((it.end for it in effort.sittings if it.saw_decision), default=None),
                effort.remarked,
            )
            for effort in row.efforts
        ]
        return Case(
            *(row.decision, row.ai_activity, row.made_at, reviewers, row.first_action, exemption),
            *(row.cannot_show, not row.faults, row.step_outputs > 1, row.file, row.context_id),
            row.waiting_since or row.made_at,
        ), calling

    def _faults_of_time(self, bundle: Bundle, row: DecisionRow) -> Iterator[Finding]:
        yield from (self.about(bundle.main, *fault) for fault in row.faults)
        now, tolerance, _ = self._limits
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

    def _deadline(self, made_at: int | None) -> int | None:
        within = self.options.review_within
        return None if within is None or made_at is None else made_at + microseconds(within)

    def conclude(
        self, summaries: Mapping[str, OversightSummary], outside: Mapping[str, OversightSummary]
    ) -> Conclusion:
        software = self._software = set()
        attention: defaultdict[str, Attention] = defaultdict(Attention)
        for summary in chain(summaries.values(), outside.values()):
            software.update(summary.software)
            for case in summary.cases:
                for reviewer in case.reviewers:
                    if not reviewer.is_only_a_wait:
                        attention[reviewer.person].add(reviewer.time.spans)
        judge = self._judge_of_parts = PartsJudge(self.options, self._limits, attention)
        totals = Totals(self.options)
        findings = []
        for bundle, summary in summaries.items():
            totals.add_bundle(
                summary.calling, summary.named_actions, summary.excuses_steps, summary.only_failed
            )
            for case in map(self._without_software, summary.cases):
                for shortfall in self._judge(case, judge, totals):
                    findings.append(self._as_finding(shortfall, case, bundle))
        findings += [
            self.finding(code, cause) for code, cause in totals.doubts(self._exemptions.calling)
        ]
        return Conclusion(totals.sentence(), totals.evidence(), findings, totals.notes())

    def _without_software(self, case: Case) -> Case:
        people = [it for it in case.reviewers if it.person not in self._software]
        return case if len(people) == len(case.reviewers) else case._replace(reviewers=people)

    def as_judged(self, bundle: Bundle, row: DecisionRow) -> tuple[Case, list[float]]:
        """One decision as `conclude` saw it, and the seconds that counted for each reviewer."""
        case = self._without_software(self._case(bundle, row)[0])
        return case, list(map(self._judge_of_parts.seconds, case.reviewers))

    def _judge(self, case: Case, judge: PartsJudge, totals: Totals) -> list[Shortfall]:
        deadline = self._deadline(case.waiting_since)
        if case.exemption:
            reviewed = bool(case.reviewers) and not judge.shortfalls(case, deadline)[0]
            totals.add_exempt(case.exemption, reviewed, due=reviewed or not self._is_early(case))
            return (
                list(bypassed(case.reviewers, self._limits.tolerance))
                if self._needs_approval
                else []
            )
        shortfalls, seconds = judge.shortfalls(case, deadline)
        if self.options.review_within and deadline is None:
            cause = "the decision has no usable time, so its deadline is unknown"
            shortfalls.append(Shortfall("review_time_unknown", cause))
        acted = self._needs_approval and case.action is not None
        # A trace that stops at a request for review shows neither the answer nor the action yet.
        unanswered = not case.reviewers and case.cannot_show >= {"reviews", "actions"}
        unanswered &= "lost_actions" not in case.cannot_show
        waiting = [it for it in shortfalls if it.code in _CURABLE or unanswered]
        if self._is_early(case) and not acted and (waiting or not case.reviewers):
            totals.pending += 1
            return [it for it in shortfalls if it not in waiting]
        totals.add_judged(case, seconds)
        return shortfalls

    def _is_early(self, case: Case) -> bool:
        """A decision that is dated in the future is not allowed to wait for its date."""
        now, deadline = self._limits.now, self._deadline(case.waiting_since)
        began = case.made_at is not None and case.made_at <= now + self._limits.tolerance
        return began and deadline is not None and now < deadline

    def _as_finding(self, shortfall: Shortfall, case: Case, bundle: str) -> Finding:
        code, message, reviewer = shortfall
        place = {"subject": case.decision, "file": case.file, "context_id": case.context_id}
        finding = self.finding(code, message, bundle=bundle, reviewer=reviewer, **place)
        # A time that could not be read might have made up for it.
        certain = case.measurable or code == "no_reviewer"
        return finding if certain else replace(finding, outcome="unproven")


_CURABLE = {code for code, about in CODES.items() if about.part in ("person", "time", "source")}
"""What a review before the deadline can still put right."""
