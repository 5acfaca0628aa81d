"""Judges one decision, which may be exempt from review, or not yet due for one."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from labtrust.checks.oversight.approval import bypassed, held_back
from labtrust.checks.oversight.attention import Attention
from labtrust.checks.oversight.cases import Case, Shortfall
from labtrust.checks.oversight.codes import CODES
from labtrust.checks.oversight.options import OversightOptions
from labtrust.checks.oversight.parts import PartsJudge
from labtrust.decisions.review_time import Limits
from labtrust.decisions.times import microseconds

_CURABLE = {code for code, about in CODES.items() if about.part in ("person", "time", "source")}
"""What a review before the deadline can still put right."""


class Judgement(NamedTuple):
    shortfalls: list[Shortfall]
    state: Literal["judged", "pending", "sampled", "not sampled", "not yet sampled"]
    """The last three are of exempt decisions."""
    seconds: float = 0.0


class CaseJudge:
    def __init__(
        self, options: OversightOptions, limits: Limits, attention: Mapping[str, Attention]
    ) -> None:
        self.parts, self.limits = PartsJudge(options, limits, attention), limits
        self._within = microseconds(options.review_within) if options.review_within else None
        self.needs_approval = "approval" in options.require

    def judge(self, case: Case) -> Judgement:
        deadline = self.deadline(case.waiting_since)
        is_early = self.is_early(case.made_at, case.waiting_since)
        if case.exemption:
            against = (*bypassed(case.reviewers, self.limits.tolerance), *held_back(case))
            shortfalls = (
                list(filter(None, (*against, case.outdated))) if self.needs_approval else []
            )
            if case.reviewers and not self.parts.shortfalls(case, deadline)[0]:
                return Judgement(shortfalls, "sampled")
            return Judgement(shortfalls, "not yet sampled" if is_early else "not sampled")
        shortfalls, seconds = self.parts.shortfalls(case, deadline)
        shortfalls += filter(None, [case.outdated])
        for later in case.later:
            shortfalls += self._added_by(later, {it.code for it in shortfalls})
        if self._within and deadline is None:
            cause = "the decision has no usable time, so its deadline is unknown"
            shortfalls.append(Shortfall("review_time_unknown", cause))
        if case.unexplained:
            cause = f"{case.unexplained} used it before any review, and may have had an effect"
            shortfalls.append(Shortfall("action_unmarked", cause))
        if is_early and not (self.needs_approval and case.action):
            # A trace that stops at a request for review shows neither the answer nor the action.
            unanswered = not case.reviewers and case.cannot_show >= {"reviews", "actions"}
            unanswered &= "lost_actions" not in case.cannot_show
            lasting = [it for it in shortfalls if it.code not in _CURABLE and not unanswered]
            if lasting != shortfalls or not case.reviewers:
                return Judgement(lasting, "pending")
        return Judgement(shortfalls, "judged", seconds)

    def _added_by(self, later: Case, known: set[str]) -> Iterator[Shortfall]:
        """What a later action lacks. The deadline is for the first review only."""
        name = later.action.activity if later.action else ""
        for it in self.parts.shortfalls(later, None)[0]:
            if it.code not in known:
                yield (
                    it
                    if name in it.message
                    else it._replace(message=f"before {name}, {it.message}")
                )

    def deadline(self, waiting_since: int | None) -> int | None:
        return (
            None if self._within is None or waiting_since is None else waiting_since + self._within
        )

    def is_early(self, made_at: int | None, waiting_since: int | None) -> bool:
        """A decision that is dated in the future is not allowed to wait for its date."""
        now, deadline = self.limits.now, self.deadline(waiting_since)
        if deadline is None or made_at is None:
            return False
        return made_at - self.limits.tolerance <= now < deadline
