"""Judges one decision on the four parts of oversight: person, time, source and approval."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf
from operator import itemgetter

from labtrust.checks.oversight.approval import bypassed, waited
from labtrust.checks.oversight.attention import Attention
from labtrust.checks.oversight.cases import Case, Reviewer, Shortfall
from labtrust.checks.oversight.options import OversightOptions
from labtrust.decisions.review_time import Limits
from labtrust.decisions.rows import Action
from labtrust.decisions.times import shown
from labtrust.rules.oversight import REFUSALS


class PartsJudge:
    def __init__(
        self, options: OversightOptions, limits: Limits, attention: Mapping[str, Attention]
    ) -> None:
        self._options, self._limits, self._attention = options, limits, attention
        self._required = set(options.require)

    def shortfalls(self, case: Case, deadline: int | None) -> tuple[list[Shortfall], float]:
        """What the decision lacks, and its review time."""
        everyone = case.reviewers
        known = [it for it in everyone if it.standing == "reviewer"]
        if "person" not in self._required or len(known) == len(everyone):
            return self._judged(case, everyone, deadline)
        lacking, seconds = self._judged(case, known, deadline)
        # Judging goes on as if the others could review, so that waiving the doubt hides nothing.
        rest, longer = self._judged(case, everyone, deadline)
        if known and {it.code for it in rest} >= {it.code for it in lacking}:
            return lacking, seconds
        doubted = next(it for it in everyone if it.standing != "reviewer")
        if doubted.standing == "unnamed":
            return [
                Shortfall("reviewer_unknown", "the evidence names no person as the reviewer"),
                *rest,
            ], longer
        cause = "expected a reviewer whose role policy lists as human or deciding"
        return [Shortfall("reviewer_unknown", cause, doubted.name), *rest], longer

    def _judged(
        self, case: Case, reviewers: Sequence[Reviewer], deadline: int | None
    ) -> tuple[list[Shortfall], float]:
        found: list[Shortfall] = []
        seconds = 0.0
        if reviewers or "person" not in self._required:
            timed = self._answerable(reviewers, case.action)
            seconds = max(map(self.seconds, timed), default=0.0)
            found += self._source(case, timed)
            found += self._time(case, timed, seconds)
            found += list(self._lateness(timed, seconds, deadline)) or _late(reviewers, deadline)
            found += self._undated(case, timed, deadline)
        elif "reviews" in case.cannot_show:
            found.append(Shortfall("reviewer_unknown", "the evidence does not record its reviews"))
        else:
            cause = f"no human used {case.decision} or anything derived from it"
            found.append(Shortfall("no_reviewer", cause + self._hint(case)))
        if "approval" in self._required and not case.exemption:
            found += waited(case, reviewers, self._limits.tolerance)
            found += bypassed(reviewers, self._limits.tolerance)
        return found, seconds

    def _answerable(
        self, reviewers: Sequence[Reviewer], action: Action | None
    ) -> Sequence[Reviewer]:
        """Those of whom one must reach the minimum. Different people's times are not added."""
        if len(reviewers) < 2:
            return reviewers
        pool = [it for it in reviewers if not it.is_only_a_wait] or reviewers
        settling = _settling(reviewers, action.moment if action else inf)
        pool = [it for it in pool if it.person in settling] or pool
        return [it for it in pool if it.time.opened_source and "source" in self._required] or pool

    def seconds(self, reviewer: Reviewer, by: int | None = None) -> float:
        spans = reviewer.time.spans
        if reviewer.is_only_a_wait:
            return Attention().seconds(spans, by)
        return self._attention[reviewer.person].seconds(spans, by)

    def _source(self, case: Case, reviewers: Sequence[Reviewer]) -> Iterator[Shortfall]:
        if "source" not in self._required or any(it.time.opened_source for it in reviewers):
            return
        if "sources" in case.cannot_show:
            yield Shortfall("source_unknown", "the evidence does not record what was opened")
        elif any(it.time.activities for it in reviewers) or "time" not in self._required:
            cause = "expected one of this decision's sources opened during a review, found none"
            yield Shortfall("no_source_opened", cause, reviewers[0].name if reviewers else None)

    def _time(self, case: Case, timed: Sequence[Reviewer], seconds: float) -> Iterator[Shortfall]:
        if "time" not in self._required:
            return
        minimum = self._options.min_review_seconds
        best = max(timed, key=self.seconds, default=None) if timed[1:] else next(iter(timed), None)
        reached = seconds >= minimum and any(it.time.spans for it in timed)
        if best is None and "reviews" in case.cannot_show:
            yield Shortfall("review_time_unknown", "the evidence does not record its reviews")
        elif best and not reached and not seconds and "times" in case.cannot_show:
            cause = "the evidence does not record when the review started and ended"
            yield Shortfall("review_time_unknown", cause, best.name)
        elif best and reached and best.is_only_a_wait and minimum:
            cause = f"the answer came after {shown_seconds(seconds)}, which is only an upper bound"
            yield Shortfall("review_time_unknown", cause, best.name)
        elif not reached and (forgot := next((it for it in timed if it.time.left_open), None)):
            start, end = forgot.time.left_open[0]
            cause = (
                f"a review ran unbroken for {shown_seconds((end - start) / 1e6)}; expected at most"
            )
            longest = shown_seconds(self._options.max_review_seconds)
            yield Shortfall("review_left_open", f"{cause} {longest}", forgot.name)
        elif not reached:
            alone = Attention().seconds(best.time.spans) if best else 0.0
            shared = (
                f" ({shown_seconds(alone)}, shared with other decisions)" if alone > seconds else ""
            )
            expected = f"expected at least {shown_seconds(minimum)}"
            cause = f"review time is {shown_seconds(seconds)}{shared}; {expected}"
            hint = self._hint(case) if shared else ""
            yield Shortfall("review_too_short", cause + hint, best and best.name)

    def _lateness(
        self, timed: Sequence[Reviewer], seconds: float, deadline: int | None
    ) -> Iterator[Shortfall]:
        worked = [it for it in timed if it.time.began < inf]
        if deadline is None or not worked:
            return
        minimum = self._options.min_review_seconds if "time" in self._required else 0
        begun = [it for it in worked if it.time.began <= deadline]
        in_time = max((self.seconds(it, deadline) for it in begun), default=0.0)
        if not begun or in_time < min(minimum, seconds):
            cause = f"review time by the deadline, {shown(deadline)}, is {shown_seconds(in_time)}"
            expected = f"at least {shown_seconds(minimum)}" if minimum else "a review"
            yield Shortfall("review_late", f"{cause}; expected {expected}", worked[0].name)

    def _undated(
        self, case: Case, timed: Sequence[Reviewer], deadline: int | None
    ) -> Iterator[Shortfall]:
        untimed = "times" in case.cannot_show and "time" not in self._required and timed
        if "order" in case.cannot_show and self._required & {"time", "approval"}:
            cause = "the evidence has no time for the decision, so the review may precede it"
            yield Shortfall("review_time_unknown", cause)
        elif deadline and untimed and all(it.time.began == inf for it in timed):
            cause = "the review has no usable time, so it may have missed the deadline"
            yield Shortfall("review_time_unknown", cause)

    def _hint(self, case: Case) -> str:
        advice = (
            ". Its step has several outputs; if only one is the decision, name it with `decision`"
        )
        return advice if case.shares_its_step and not self._options.decision else ""


def _late(reviewers: Sequence[Reviewer], deadline: int | None) -> list[Shortfall]:
    """Time that was spent early does not excuse a verdict in a sitting after the deadline."""
    given = [(v.at, it) for it in reviewers for v in it.verdicts if v.at] if deadline else []
    if deadline is None or not given:
        return []
    at, reviewer = min(given, key=itemgetter(0))
    began = max((start for start, _ in reviewer.time.spans if start <= at), default=at)
    cause = f"the first verdict came at {shown(at)}; expected by {shown(deadline)}"
    return [Shortfall("review_late", cause, reviewer.name)] if began > deadline else []


def _settling(reviewers: Sequence[Reviewer], acted: float) -> set[str]:
    """Those whose verdict lets the outcome through. A glance cannot rest on another's review."""
    given = [(v.moment, v, it.person) for it in reviewers for v in it.verdicts]
    given = [it for it in given if it[0] <= acted] or given
    refusals = [it for it in given if it[1].kind in REFUSALS]
    since, settling = -inf, set()
    if refusals:
        since, refusal, person = max(refusals, key=lambda it: it[0])
        if refusal.stood_until is not None and refusal.stood_until <= acted:
            since = refusal.stood_until
        elif refusal.kind == "overridden":
            settling.add(person)
        else:
            return set()  # a rejection lets nothing through, so anyone's review will do
    return settling | {who for at, v, who in given if at >= since and v.kind in ("approved", None)}


def shown_seconds(seconds: float) -> str:
    """Rounded down, so that a time just short of the minimum is not shown as reaching it."""
    return f"{round(seconds * 1e6) // 1000 / 1000:.10g} s"
