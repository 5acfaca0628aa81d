"""Counts the decisions of an audit, and puts the counts into words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil
from typing import Any

from labtrust.checks.oversight.approval import bypassed
from labtrust.checks.oversight.cases import Case, OversightSummary
from labtrust.checks.oversight.exemptions import Exemption, Value
from labtrust.checks.oversight.judge import Judgement
from labtrust.checks.oversight.options import PARTS, OversightOptions
from labtrust.checks.oversight.parts import shown_seconds
from labtrust.decisions.times import shown
from labtrust.wording import counted


class Totals:
    def __init__(self, options: OversightOptions) -> None:
        self._options = options
        self.pending = self.acted_elsewhere = 0
        self._judged = self._acted_on = self._failed = self._against = 0
        self._sampled = self._could_be_sampled = 0
        self._exempt: Counter[Exemption] = Counter()
        self._calling: set[Value] = set()
        self._named_actions: set[str] = set()
        self._excuses_steps = self._has_later_work = False
        self._least: tuple[float, Case] | None = None

    def add_bundle(self, summary: OversightSummary) -> None:
        self._calling.update(summary.calling)
        self._named_actions.update(summary.whole.named_actions)
        self._excuses_steps |= summary.whole.excuses_steps
        self._has_later_work |= summary.has_later_work
        self._failed += summary.whole.only_failed

    def add_case(self, case: Case, judgement: Judgement) -> None:
        _, state, seconds = judgement
        if case.reviewers and "approval" not in self._options.require:
            self._against += any(bypassed(case.reviewers, 0))
        if case.exemption:
            self._exempt[case.exemption] += 1
            self._sampled += state == "sampled"
            self._could_be_sampled += state != "not yet sampled"
        elif state == "pending":
            self.pending += 1
        else:
            self._judged += 1
            self._acted_on += case.action is not None
            if self._least is None or seconds < self._least[0]:
                self._least = seconds, case

    def doubts(self, calling: Sequence[Value]) -> Iterator[tuple[str, str]]:
        """The findings about all the decisions together, as codes and messages."""
        unlisted = sum(count for it, count in self._exempt.items() if not it.is_listed)
        # One misspelt value would exempt the very decisions that it was meant to select.
        if unlisted and (unseen := [it for it in calling if it not in self._calling]):
            values = ", ".join(f"{name} {value!r}" for name, value in unseen)
            exempted = counted(unlisted, "decision")
            yield "nothing_to_review", f"only_when exempts {exempted}, and none has {values}"
        share, among = self._options.sample, self._could_be_sampled
        if self._sampled < (needed := ceil(Fraction(str(share)) * among)):
            found = f"{self._sampled:,} of {counted(among, 'exempt decision')} reviewed"
            yield "sample_too_small", f"{found}; expected at least {needed:,} ({share * 100:g}%)"
        for name in self._options.actions if "approval" in self._options.require else ():
            # A misspelt name matters only if some step is not an action without it.
            if name not in self._named_actions and self._excuses_steps:
                yield "action_unknown", f"no bundle has the activity {name!r} of `actions`"

    def sentence(self) -> str:
        required, least = self._options.require, self._least[0] if self._least else 0.0
        said = counted(self._judged, "decision")
        if "time" in required and self._judged:
            minimum = shown_seconds(self._options.min_review_seconds)
            said += f" reviewed for at least {shown_seconds(least)} (minimum {minimum})"
        else:
            said += " judged" if required == ["approval"] or not self._judged else " reviewed"
        counts = {
            "acted on, each after a verdict": self._acted_on * ("approval" in required),
            "acted on by another case": self.acted_elsewhere * ("approval" in required),
            "pending": self.pending,
            "exempt": self._exempt.total(),
            "that failed before deciding": self._failed,
        }
        return "; ".join([said, *(f"{count:,} {what}" for what, count in counts.items() if count)])

    def notes(self) -> list[str]:
        required, notes = self._options.require, []
        if waived := [part for part in PARTS if part not in required]:
            notes.append(f"These parts of oversight were not required: {', '.join(waived)}.")
        if self._against:
            against = counted(self._against, "decision was", "decisions were")
            notes.append(f"{against} used after a refusal. Only the part `approval` fails that.")
        for exemption, count in sorted(self._exempt.items()):
            were = "was" if count == 1 else "were"
            exempt = f"{counted(count, 'decision')} {were} exempt from review"
            notes.append(f"{exempt}, because {exemption.reason}.")
        if self._options.sample and self._exempt:
            notes.append(
                f"{self._sampled:,} of the exempt decisions had a full review as a sample."
            )
        if self.pending:
            waiting = counted(self.pending, "decision is", "decisions are")
            notes.append(f"{waiting} pending: not yet reviewed, and not yet due.")
        if self._has_later_work:
            notes.append(
                "Decisions, reviews and actions after the time of `--as-of` were left out."
            )
        if "approval" in required and self._judged and not (self._acted_on or self.acted_elsewhere):
            notes.append("No action on a reviewed decision was recorded, so none was checked.")
        return notes

    def evidence(self) -> dict[str, Any]:
        """The first four are of the decision with the least review time."""
        seconds, case = self._least or (0.0, None)
        done = {name for it in (case.reviewers if case else ()) for name in it.time.activities}
        return {
            "ai_activity": case and case.ai_activity,
            "ai_timestamp": shown(case.made_at) if case and case.made_at is not None else None,
            "human_activities_after_ai": sorted(done),
            "total_review_seconds": seconds,
            "min_required_seconds": float(self._options.min_review_seconds),
            "parts_required": [part for part in PARTS if part in self._options.require],
            "parts_not_required": [part for part in PARTS if part not in self._options.require],
            "decisions": self._judged,
            "decisions_acted_on": self._acted_on,
            "decisions_pending": self.pending,
            "decisions_exempt": self._exempt.total(),
            "exempt_by_value": {it.reason: count for it, count in sorted(self._exempt.items())},
            "exempt_and_reviewed": self._sampled,
            "cases_that_failed": self._failed,
        }
