"""Judges whether actions waited for a verdict, and kept to it."""

from collections.abc import Iterator, Sequence
from math import inf

from labtrust.checks.oversight.cases import Case, Reviewer, Shortfall
from labtrust.decisions.rows import ReviewVerdict
from labtrust.decisions.times import shown


def waited(case: Case, reviewers: Sequence[Reviewer], tolerance: int) -> Iterator[Shortfall]:
    """The first action started after a verdict."""
    action = case.action
    if "lost_actions" in case.cannot_show:
        yield Shortfall("action_unknown", "part of the evidence is missing, and may hold an action")
    if action is None:
        if "actions" in case.cannot_show:
            yield Shortfall("action_unknown", "the evidence does not record its actions")
        return
    start = action.moment
    made = -inf if case.made_at is None else case.made_at - tolerance
    given = [(v, it) for it in reviewers for v in it.verdicts if v.at is None or v.at >= made]
    before = [(v, it) for v, it in given if _precedes(v, it, start, tolerance)]
    done = [it for it in reviewers if it.first_done and it.first_done <= start + tolerance]
    started = action.activity + (f" started at {shown(action.start)}" if action.start else "")
    untimed = action.start is None or any(v.at is None for v, _ in given)
    if before:
        standing, reviewer = max(before, key=lambda pair: (pair[0].at, pair[0].kind is None))
        if standing.kind is None:
            cause = f"{started}, after a verdict whose word policy does not know"
            yield Shortfall("verdict_unknown", cause, reviewer.name)
        elif undated := [it for v, it in given if v.at is None and v.kind != "approved"]:
            cause = f"{started}, and a verdict that is no approval has no usable time"
            yield Shortfall("verdict_unknown", cause, undated[0].name)
        elif standing.kind != "rejected" and (
            last := _had_the_last_word(reviewers, standing, start)
        ):
            cause = f"{started}, after a further review whose output is no verdict"
            yield Shortfall("verdict_unknown", cause, last.name)
    elif given and untimed and "times" in case.cannot_show:
        cause = f"the evidence has no times to put {action.activity} and the verdict in order"
        yield Shortfall("verdict_unknown", cause, given[0][1].name)
    elif given:
        first, reviewer = min(given, key=lambda pair: pair[0].moment)
        when = "has no usable time" if first.at is None else f"came at {shown(first.at)}"
        cause = f"{started}; expected after a verdict, and the first {when}"
        yield Shortfall("acted_before_review", cause, reviewer.name)
    elif done:
        cause = f"{started}, after a review that records no verdict"
        yield Shortfall("verdict_unknown", cause, done[0].name)
    elif not reviewers and "reviews" in case.cannot_show:
        yield Shortfall("verdict_unknown", f"{started}, and the evidence could hide a verdict")
    else:
        cause = f"{started}; expected after a verdict, and no review had ended by then"
        yield Shortfall("acted_before_review", cause, reviewers[0].name if reviewers else None)


def bypassed(reviewers: Sequence[Reviewer], tolerance: int) -> Iterator[Shortfall]:
    """No action used an output while it stood rejected or overridden."""
    for reviewer in reviewers:
        for verdict in reviewer.verdicts:
            since = verdict.moment - tolerance
            until = inf if verdict.stood_until is None else verdict.stood_until
            # A doubt between two clocks goes to the approval only if the rejection is old.
            until -= tolerance if until - since > 2 * tolerance else 0
            for action in verdict.bypassed_by:
                if action.start is None or since <= action.start < until:
                    cause = f"{action.activity} used the output after it was {verdict.kind}"
                    yield Shortfall("acted_against_verdict", cause, reviewer.name)
                    return
            if late := verdict.misused_by:
                cause = (
                    f"{late.activity} used a version or a refusal that a later approval replaced"
                )
                yield Shortfall("acted_against_verdict", cause, reviewer.name)
                return
    for reviewer in reviewers:
        for verdict in reviewer.verdicts:
            if loose := verdict.followed_loosely_by:
                cause = f"{loose.activity} names no decision, and ran after it was {verdict.kind}"
                yield Shortfall("action_unlinked", cause, reviewer.name)
                return


def held_back(case: Case) -> Iterator[Shortfall]:
    """An exempt decision needs no verdict, but the last word before its action may be "hold"."""
    if not case.action or not case.reviewers:
        return
    said = [(v.moment, v.kind is None, it.name) for it in case.reviewers for v in it.verdicts]
    said += [(at, True, it.name) for it in case.reviewers for at in it.remarked]
    before = [it for it in said if it[0] <= case.action.moment]
    if before and (last := max(before))[1]:
        cause = f"{case.action.activity} followed a review whose output is no known verdict"
        yield Shortfall("verdict_unknown", cause, last[2])


def _had_the_last_word(
    reviewers: Sequence[Reviewer], verdict: ReviewVerdict, acted: float
) -> Reviewer | None:
    """A later "declined" or "on hold" is in no list of words, and may have meant stop."""
    return next(
        (it for it in reviewers for at in it.remarked if verdict.moment < at <= acted), None
    )


def _precedes(verdict: ReviewVerdict, reviewer: Reviewer, start: float, tolerance: int) -> bool:
    """Two clocks excuse a small overlap, but not an action that began before the review did."""
    if verdict.at is None:
        return False
    if verdict.at <= start:
        return True
    began = reviewer.time.began <= start
    may_be_skew = verdict.order == "used" or (verdict.order == "two_clocks" and began)
    return may_be_skew and verdict.at <= start + tolerance
