"""No reviewer's verdicts or times look like those of someone who only signs."""

from collections.abc import Mapping

from labtrust.checks.base import Check, Conclusion, Examination
from labtrust.checks.population.looks import Look, ReviewsSummary
from labtrust.checks.population.members import CountedDecision, population, time_limits
from labtrust.checks.population.reviewer_options import CODES, ReviewerOptions
from labtrust.decisions.review_time import counted_time
from labtrust.decisions.rows import Effort
from labtrust.evidence.bundle import Bundle
from labtrust.sources.tables.cases import outcome_key


class ReviewerBehaviour(Check[ReviewerOptions, ReviewsSummary]):
    name = "reviewer_behaviour"
    shows = (
        "Reviewers sometimes disagree with the AI, and none does so implausibly seldom beside "
        "colleagues with the same kinds of case. Where times are recorded, they vary and fit in "
        "a day."
    )
    cannot_show = (
        "That a review was careful, or that a verdict was right. Someone who disagrees at random "
        "passes. A finding is a reason to look, and not a judgement of a person."
    )
    options_model = ReviewerOptions
    codes = CODES

    def examine(self, bundle: Bundle) -> Examination[ReviewsSummary]:
        found = population(bundle, self.context, self.options.named, self.options.outcome)
        sittings: set[object] = set()
        looks, untimed = [], {}
        for member in found.everyone:
            for effort in member.row.efforts:
                # A review counts in its own period, or clearing a backlog would never be seen.
                if (at := member.reviewed_at(effort)) is None:
                    at, untimed[member.row.entity] = member.row.made_at, member
                if at is None or found.window.holds(at) or found.window.recorded_late(at):
                    looks.append(self._look(member, effort, sittings))
        doubts = [self.about(bundle.main, *doubt) for doubt in found.doubts]
        summary = ReviewsSummary(looks, found.undated(untimed.values()), found.software)
        # Whether a decision needed a review is for `temporal_oversight` to say.
        return Examination(len(looks), doubts, summary, idle=found.idle)

    def _look(self, member: CountedDecision, effort: Effort, sittings: set[object]) -> Look:
        options, named = self.options, effort.standing != "unnamed"
        limits = time_limits(self.context, options.max_review_seconds)
        time = counted_time(member.row, effort, limits, before_acting=False)
        # A wait, or a time without its start or its end, is not the length of a review.
        spans = [(start, end) for start, end in time.spans if start < end]
        if effort.is_only_a_wait or not named:
            spans = []
        repeated = bool(spans) and (effort.person, *time.activities) in sittings
        if spans:
            sittings.add((effort.person, *time.activities))
        kinds = {verdict.kind for verdict in effort.verdicts}
        disagrees = bool(kinds - {"approved", None}) or (False if kinds == {"approved"} else None)
        # A case that someone has already passed is easier to agree with.
        own = min((it.at for it in effort.verdicts if it.at is not None), default=0)
        earlier = [it.kind for it in member.verdicts() if it.at is not None and it.at < own]
        mix = (member.outcome(options.outcome), *map(member.value, options.case_mix))
        truth = member.truth(options.truth)
        return Look(
            effort.person if named else None,
            effort.name,
            (*(value and outcome_key(value) for value in mix), earlier[-1] if earlier else None),
            disagrees,
            truth and outcome_key(truth),
            spans,
            repeated,
        )

    def conclude(
        self, summaries: Mapping[str, ReviewsSummary], outside: Mapping[str, ReviewsSummary]
    ) -> Conclusion:
        # Only here, since workers and the collection of tests have no use for SciPy.
        from labtrust.checks.population.reviewer_judge import ReviewerJudge

        return ReviewerJudge(self.options).conclude(summaries.values())
