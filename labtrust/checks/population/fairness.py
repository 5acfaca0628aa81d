"""No group gets the favourable outcome much less often than the most favoured group."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from labtrust.checks.base import Check, Conclusion, Context, Examination
from labtrust.checks.population.census import Census, Lateness, Profile
from labtrust.checks.population.fairness_options import CODES, FairnessOptions
from labtrust.checks.population.groups import groupings
from labtrust.checks.population.impact import Impact, Rounding
from labtrust.checks.population.members import CountedDecision, population
from labtrust.checks.population.options import MOST_UNKNOWN, undated_doubts
from labtrust.checks.population.window import PeriodWindow
from labtrust.evidence.bundle import Bundle
from labtrust.sources.tables.cases import outcome_key
from labtrust.tables.header import nearest_column
from labtrust.wording import counted, printable, some_of


class FairnessSummary(NamedTuple):
    profiles: Mapping[Profile, int]
    late: Mapping[tuple[Lateness, Profile], int]
    without_outcome: int
    undated: int
    near: Mapping[str, str]
    """For each name in `by` that a decision lacks, the nearest that it has."""
    copies: int = 1
    """How many bundles are just like this one."""


class Fairness(Check[FairnessOptions, FairnessSummary]):
    name = "fairness"
    shows = (
        "Each group that is large enough to judge gets the favourable outcome at least "
        "`min_ratio` times as often as the highest group, from the AI and after review."
    )
    cannot_show = (
        "That the decisions are fair or lawful. The ratio is a rule of thumb: a gap may be "
        "justified, and a smaller one may not be. Error rates are shown, and not judged."
    )
    options_model = FairnessOptions
    codes = CODES

    def __init__(self, options: FairnessOptions, context: Context) -> None:
        super().__init__(options, context)
        self._columns, self._groupings = groupings(options.by)

    def columns_read(self) -> Sequence[str] | None:
        options = self.options
        if any(options.named):
            return None
        return [*self._columns, *filter(None, [options.outcome]), options.truth or "truth"]

    def repeated(
        self, examination: Examination[FairnessSummary], copies: int
    ) -> Examination[FairnessSummary]:
        summary = examination.summary._replace(copies=copies)
        return replace(examination, examined=examination.examined * copies, summary=summary)

    def examine(self, bundle: Bundle) -> Examination[FairnessSummary]:
        found = population(bundle, self.context, self.options.named, self.options.outcome)
        outcome = self.options.outcome
        if getattr(bundle.main, "splits_decisions", False):
            # The rows of one model call have its time. Each outcome that it gave counts once.
            distinct = {(it.row.made_at, it.outcome(outcome)): it for it in found.everyone}
            found = found._replace(everyone=list(distinct.values()))
        members = found.members
        profiles = Counter(filter(None, map(self._profile, members)))
        late = Counter(
            (lateness, profile)
            for member in (found.everyone if found.window.is_bounded else ())
            for lateness in _lateness(member, found.window)
            if (profile := self._profile(member))
        )
        near = _near_names(members[0], self._columns) if members else {}
        unstated = len(members) - profiles.total()
        summary = FairnessSummary(profiles, late, unstated, found.undated(members), near)
        doubts = [self.about(bundle.main, *doubt) for doubt in found.doubts]
        return Examination(profiles.total(), doubts, summary, idle=found.idle)

    def _profile(self, member: CountedDecision) -> Profile | None:
        if (outcome := member.outcome(self.options.outcome)) is None:
            return None
        result, instead = member.standing(self.options.outcome or next(iter(member.row.facts)))
        truth = member.truth(self.options.truth)
        cells = tuple(map(member.value, self._columns))
        return Profile(
            *(cells, outcome_key(outcome), result),
            *(instead and outcome_key(instead), truth and outcome_key(truth)),
        )

    def conclude(
        self, summaries: Mapping[str, FairnessSummary], outside: Mapping[str, FairnessSummary]
    ) -> Conclusion:
        profiles: Counter[Profile] = Counter()
        late: Counter[tuple[Lateness, Profile]] = Counter()
        undated, unstated, example, near = 0, 0, None, dict[str, str]()
        for bundle, summary in summaries.items():
            for profile, n in summary.profiles.items():
                profiles[profile] += n * summary.copies
            for key, n in summary.late.items():
                late[key] += n * summary.copies
            near.update(summary.near)
            undated += summary.undated * summary.copies
            unstated += summary.without_outcome * summary.copies
            example = example or (bundle if summary.without_outcome else None)
        findings = [self.finding(*doubt) for doubt in undated_doubts(undated)]
        if unstated:
            fact = f"one value of {self.options.outcome!r}" if self.options.outcome else "one fact"
            cause = f"{counted(unstated, 'decision does', 'decisions do')} not state exactly {fact}"
            findings.append(self.finding("outcome_unknown", cause, bundle=example))
        if not profiles:
            return Conclusion("", {"decisions": 0}, findings)
        options = self.options
        deserving = options.truth_favourable or options.favourable
        census = Census(
            profiles, late, *(set(map(outcome_key, it)) for it in (options.favourable, deserving))
        )
        rounding = Rounding(census, self._groupings, options.min_shown)
        absent = {
            name: _absence(name, near.get(name))
            for at, name in enumerate(self._columns)
            if all(profile.cells[at] is None for profile in profiles)
        }
        impacts = [Impact(census, by, options, rounding, absent) for by in self._groupings]
        measures = [measure for impact in impacts for measure in impact.measures()]
        findings += (self.finding(*doubt) for doubt in self._doubts(census))
        findings += (
            finding
            for impact in impacts
            for finding in impact.findings()
            if finding.code != "favourable_not_found" or census.count(lambda it: it.ai or it.final)
        )
        judged = sum(len(impact.judged) for impact in impacts)
        said = f"{counted(census.total, 'decision')} in {counted(judged, 'judged group')}"
        if ratios := [impact.lowest for impact in impacts if impact.lowest is not None]:
            said += f"; the lowest impact ratio is {min(ratios):.2f}"
        evidence = {
            "decisions": census.total,
            "stages": list(census.stages),
            "groups_judged": judged,
            "min_ratio": options.min_ratio,
            "counts_rounded": bool(rounding.selection or rounding.errors),
        }
        notes = list(self._notes(census, impacts, rounding))
        return Conclusion(
            f"{said} (minimum {options.min_ratio:g})", evidence, findings, notes, measures
        )

    def _doubts(self, census: Census) -> Iterator[tuple[str, str]]:
        for value in self.options.favourable:
            if outcome_key(value) not in census.outcomes:
                yield "favourable_not_found", f"no decision has the outcome {value!r}"
        for value in self.options.truth_favourable if census.truths else ():
            if outcome_key(value) not in census.truths:
                yield "favourable_not_found", f"no decision has the truth {value!r}"
        if (unsettled := census.count(lambda it: it.unsettled)) > MOST_UNKNOWN * census.total:
            share = f"{unsettled / census.total:.0%} of the decisions"
            yield "final_outcome_unknown", f"reviews leave the outcome open for {share}"

    def _notes(
        self, census: Census, impacts: Sequence[Impact], rounding: Rounding
    ) -> Iterator[str]:
        step = self.options.min_shown
        yield "The impact ratio is a rule of thumb. Meeting it is no proof of fairness."
        if gaps := [name for impact in impacts for name in impact.unjudged_gaps()]:
            low = "Not judged, but clearly under the minimum impact ratio"
            yield f"{low}: {some_of([f'[{name}]' for name in gaps], 5)}."
        if any(impact.hidden for impact in impacts):
            yield f"Groups of fewer than {step} decisions are not named, counted or judged."
        if rounding.selection or rounding.errors:
            yield (
                f"Some groups' counts are rounded to the nearest {step} or withheld, so that a "
                "smaller count cannot be found by subtraction. The verdicts use the exact counts."
            )
        if unsettled := census.count(lambda it: it.unsettled):
            yield (
                f"Reviews left {counted(unsettled, 'decision')} with no known final outcome. The "
                "final impact ratios were judged with them counted both ways."
            )
        if earlier := sum(n for (why, _), n in census.late.items() if why != "changed_after"):
            yield (
                f"{counted(earlier, 'earlier decision was', 'earlier decisions were')} recorded, "
                "or changed by review, in this period. The figures leave them out, and the impact "
                "ratios were also judged with them."
            )
        if waiting := sum(n for it, n in census.profiles.items() if it.result == "no_verdict"):
            have = counted(waiting, "reviewed decision has", "reviewed decisions have")
            yield f"{have} no verdict, so the AI's outcome stands as the final one."
        if census.truths and not census.count(lambda it: it.deserved is not None):
            yield "No `truth` is favourable, so there are no error rates. Give `truth_favourable`."


def _lateness(member: CountedDecision, window: PeriodWindow) -> Iterator[Lateness]:
    """What an audit at the end of each period would see of a decision in the wrong one."""
    made, changed = member.row.made_at, member.changed_at()
    if is_late := made is not None and window.recorded_late(made):
        yield "recorded"
    if changed is None:
        return
    if is_late or window.holds(made):
        if changed >= window.until:
            yield "changed_after"
    elif window.holds(changed) or window.recorded_late(changed):
        yield "changed"


def _near_names(member: CountedDecision, wanted: Sequence[str]) -> dict[str, str]:
    if not (lacking := [name for name in wanted if member.value(name) is None]):
        return {}
    names = (*member.groups, *member.columns, *member.row.facts)
    return {name: near for name in lacking if (near := nearest_column(name, names))}


def _absence(name: str, near: str | None) -> str:
    hint = "check the name, and that the table of groups has the decisions' ids"
    if near:
        hint = f"did you mean {printable(near, 60)!r}?"
    return f"no decision has a column or fact named {name!r}; {hint}"
