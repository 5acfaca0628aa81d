"""Judges all the reviews of an audit together: the team's, and each person's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from labtrust.checks.base import Conclusion
from labtrust.checks.population import reviewers
from labtrust.checks.population.disagreement import Team, is_below
from labtrust.checks.population.looks import ReviewsSummary
from labtrust.checks.population.options import (
    MOST_UNKNOWN,
    undated_doubts,
)
from labtrust.checks.population.reviewer_options import CODES, ReviewerOptions
from labtrust.checks.population.reviewers import Desk
from labtrust.decisions.times import shown
from labtrust.findings import Finding
from labtrust.sources.tables.cases import outcome_key
from labtrust.wording import counted, some_of

MOST_ALIKE = 0.8


class ReviewerJudge:
    def __init__(self, options: ReviewerOptions) -> None:
        self.options = options

    def conclude(self, summaries: Iterable[ReviewsSummary]) -> Conclusion:
        desks: defaultdict[str | None, Desk] = defaultdict(Desk)
        undated, software = 0, set[str]()
        for summary in summaries:
            undated += summary.undated
            software.update(summary.software)
            for look in summary.looks:
                desks[look.person].add(look)
        for agent in software:
            desks.pop(agent, None)
        everyone = list(desks.values())
        people = dict(sorted((key, desk) for key, desk in desks.items() if key is not None))
        judged = [it for it in people.values() if it.verdicts.total() >= self.options.min_cases]
        wrong = self._errors(everyone)
        doubts = [*undated_doubts(undated), *self._doubts(everyone, people, judged)]
        findings = [_finding(code, cause) for code, cause in doubts]
        findings += self._of_verdicts(everyone, people, wrong)
        findings += (finding for desk in people.values() for finding in self._of_one(desk))
        measures = list(reviewers.measures(everyone, {}, wrong or set()))
        for desk in people.values():
            measures += reviewers.measures([desk], {"reviewer": desk.name}, wrong or set())
        team, timed = reviewers.disagreement(everyone), sum(len(it.times) for it in everyone)
        evidence = {
            "reviews": sum(desk.reviews for desk in everyone),
            "reviews_with_a_verdict": team.n,
            "reviews_with_times": timed,
            "disagreements": team.hits,
            "reviewers": len(people),
            "reviewers_judged": len(judged),
        }
        said = (
            f"{counted(len(people), 'reviewer')} disagreed with the AI in {team.hits:,} of "
            f"{counted(team.n, 'review')}; nothing stands out in the verdicts"
            + (" or the times" if timed else ", and no times were recorded")
        )
        notes = list(self._notes(evidence, truth_unusable=wrong is None))
        suspected = {finding.subject for finding in findings}
        silent = [it.name for it in judged if not reviewers.disagreement([it]).hits]
        if team.hits and (unsure := [name for name in silent if name not in suspected]):
            why = "their cases are too few or too easy for that to mean anything yet"
            notes.append(f"{some_of(unsure, 5)} never disagreed with the AI, but {why}.")
        return Conclusion(said, evidence, findings, notes, measures)

    def _errors(self, desks: Sequence[Desk]) -> set[tuple[str, str]] | None:
        """The outcomes and truths that mean the AI was wrong. None if their words do not tell."""
        pairs = {(outcome, truth) for desk in desks for outcome, truth, _ in desk.known}
        favourable = set(map(outcome_key, self.options.favourable))
        deserving = set(map(outcome_key, self.options.truth_favourable)) or favourable
        truths = {truth for _, truth in pairs}
        if pairs and truths.isdisjoint(deserving or {outcome for outcome, _ in pairs}):
            return None
        if favourable:
            return {it for it in pairs if (it[0] in favourable) != (it[1] in deserving)}
        return {(outcome, truth) for outcome, truth in pairs if outcome != truth}

    def _doubts(
        self, everyone: Sequence[Desk], people: Mapping[str, Desk], judged: Sequence[Desk]
    ) -> Iterator[tuple[str, str]]:
        reviews, verdicts = sum(it.reviews for it in everyone), reviewers.disagreement(everyone).n
        unnamed = reviews - sum(desk.reviews for desk in people.values())
        among = f"of {counted(reviews, 'review')}"
        if unnamed > MOST_UNKNOWN * reviews:
            yield "reviewer_unknown", f"no reviewer is named in {unnamed:,} {among}"
        elif reviews - verdicts > MOST_UNKNOWN * reviews:
            yield "verdict_unknown", f"no known verdict is given in {reviews - verdicts:,} {among}"
        elif not reviews:
            yield "too_few_reviews", "no decision has a review"
        elif 2 * (covered := sum(desk.reviews for desk in judged)) < reviews:
            enough = f"someone with at least {self.options.min_cases:,} verdicts"
            yield "too_few_reviews", f"{covered:,} {among} are by {enough}; expected at least half"
        kinds = {kind for desk in everyone for kind, _ in desk.verdicts}
        for at, name in enumerate(self.options.case_mix, 1):
            if kinds and all(kind[at] is None for kind in kinds):
                yield "case_mix_unknown", f"no reviewed decision has a column or fact {name!r}"

    def _of_verdicts(
        self,
        everyone: Sequence[Desk],
        people: Mapping[str, Desk],
        wrong: set[tuple[str, str]] | None,
    ) -> Iterator[Finding]:
        fewest, least = self.options.min_cases, self.options.min_disagreement
        # What an unnamed account rejects, perhaps by a rule, says nothing for the people.
        if reviewers.disagreement(list(people.values())).n >= fewest:
            everyone = list(people.values())
        all_of_them = reviewers.disagreement(everyone)
        if all_of_them.n < fewest:
            return

        def missed_nothing(desks: Sequence[Desk]) -> bool:
            """Agreeing is no fault where the truth shows that the AI was right each time."""
            known = sum(desk.known.total() for desk in desks)
            caught, errors = reviewers.catches(desks, wrong or set())
            complete = wrong is not None and known == reviewers.disagreement(desks).n
            return complete and caught == errors

        if is_below(all_of_them, least) and not missed_nothing(everyone):
            found = f"{all_of_them.hits:,} of {counted(all_of_them.n, 'review')} disagree"
            cause = f"{found} with the AI; expected at least {least * 100:g}%"
            alone = everyone[0].name if len(everyone) == len(people) == 1 else None
            yield _finding("nobody_disagrees", cause, alone)
        if not all_of_them.hits or not people:
            return
        team = Team(reviewers.by_kind(people, fewest), fewest)
        rare = team.rarely_disagreeing()
        for person, (own, expected, _) in sorted(rare.items()):
            if not missed_nothing([people[person]]):
                found = f"disagreed with the AI in {own.hits:,} of {counted(own.n, 'review')}"
                cause = f"{found}; on such cases, colleagues would in about {expected:,.0f}"
                yield _finding("rarely_disagrees", cause, people[person].name)
        for person, cases in sorted(team.never_compared(fewest).items()) if least else ():
            if person not in rare and not missed_nothing([people[person]]):
                found = f"never disagreed with the AI, and {counted(cases, 'review')} are"
                cause = f"{found} of kinds of case that no colleague who disagrees has enough of"
                yield _finding("reviewer_not_compared", cause, people[person].name)

    def _of_one(self, desk: Desk) -> Iterator[Finding]:
        silent = desk.reviews - desk.verdicts.total()
        if desk.reviews >= self.options.min_cases and silent > MOST_UNKNOWN * desk.reviews:
            cause = f"gave no known verdict in {silent:,} of {counted(desk.reviews, 'review')}"
            yield _finding("verdict_unknown", cause, desk.name)
        if not desk.times:
            return
        alike, seconds = desk.times.most_alike()
        if alike.n >= self.options.min_cases and alike.value >= MOST_ALIKE:
            found = f"{alike.hits:,} of {counted(alike.n, 'review')} took about {seconds:,.0f} s"
            yield _finding(
                "times_too_uniform", f"{found}; expected their lengths to vary", desk.name
            )
        most = self.options.max_hours_per_day
        for code, limit in (("too_many_hours", most), ("reviews_overlap", 24)):
            hours, start = desk.times.fullest_day(overlaps_add=code == "reviews_overlap")
            if round(hours, 6) > limit:
                found = f"has {hours:,.1f} hours of review in the 24 from {shown(start)}"
                yield _finding(code, f"{found}; expected at most {limit:g}", desk.name)
                return

    def _notes(self, counts: Mapping[str, int], truth_unusable: bool) -> Iterator[str]:
        if few := counts["reviewers"] - counts["reviewers_judged"]:
            have = counted(few, "reviewer has", "reviewers have")
            yield f"{have} fewer than {self.options.min_cases:,} verdicts, too few to compare."
        if counts["reviewers"] == 1:
            yield "There is one reviewer, so their verdicts were compared with nobody else's."
        if untimed := counts["reviews"] - counts["reviews_with_times"]:
            have = counted(untimed, "review has", "reviews have")
            yield f"{have} no usable length, and took no part in the tests of reviewers' times."
        if truth_unusable:
            yield (
                "There is no `catch_rate`, since `truth` is not in the words of the outcomes. Give "
                "`reviewer_behaviour` the options `favourable` and `truth_favourable`."
            )


def _finding(code: str, cause: str, reviewer: str | None = None) -> Finding:
    return Finding(code, cause, reviewer, outcome=CODES[code].outcome, reviewer=reviewer)
