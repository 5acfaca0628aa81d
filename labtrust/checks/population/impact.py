"""Compares the groups of one grouping: their rates, their ratios, and what may be shown of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from math import floor
from operator import attrgetter
from typing import get_args

from labtrust.checks.population.census import Census, Fate, Stage
from labtrust.checks.population.disclosure import GroupId, must_be_rounded, rounded
from labtrust.checks.population.fairness_options import CODES, FairnessOptions
from labtrust.checks.population.groups import HIDDEN, Cells, Grouping
from labtrust.checks.population.intervals import Rate, ratio_interval
from labtrust.checks.population.options import MOST_UNKNOWN
from labtrust.findings import Finding, Measure
from labtrust.wording import counted

Rates = Mapping[Cells | None, Rate]
_ROUNDABLE = 6
"""Counts of fewer steps than this would be distorted by rounding, so they are withheld."""


class Rounding:
    """The groups whose counts are not shown exactly: of all decisions, and of those with truth."""

    def __init__(self, census: Census, groupings: list[Grouping], fewest: int) -> None:
        def among(chosen: Callable[[Fate], bool]) -> set[GroupId]:
            return must_be_rounded(census.sizes(chosen), groupings, fewest)

        self.selection = among(lambda _: True)
        self.errors = among(lambda it: it.deserved is True) | among(lambda it: it.deserved is False)
        if census.count(lambda it: it.deserved is not None):
            self.errors |= self.selection


class Impact:
    def __init__(
        self,
        census: Census,
        by: Grouping,
        options: FairnessOptions,
        rounding: Rounding,
        absent: Mapping[str, str],
    ) -> None:
        """`absent` says what is wrong with each name in `by` that no decision has."""
        self._absent = absent
        self._census, self._by, self._options, self._rounding = census, by, options, rounding
        self._minimum = Fraction(str(options.min_ratio))
        self._rates = {stage: census.rates(by, attrgetter(stage)) for stage in census.stages}
        self._sizes = sizes = {group: rate.n for group, rate in self._rates["ai"].items()}
        share = Fraction(str(options.min_share)) * census.total
        self._fewest = max(options.min_cases, options.min_shown, -floor(-share))
        self.judged = [group for group, n in sizes.items() if group and n >= self._fewest]
        self.hidden = {group for group, n in sizes.items() if group and n < options.min_shown}
        self.lowest: float | None = None
        """The least of the judged groups' ratios that `measures` has given."""

    def findings(self) -> Iterator[Finding]:
        total, unknown = self._census.total, self._sizes.get(None, 0)
        if absent := [name for name in self._by.names if name in self._absent]:
            yield _finding("group_unknown", self._absent[absent[0]], str(self._by))
        elif unknown > MOST_UNKNOWN * total:
            cause = f"the group is unknown for {unknown / total:.0%} of the decisions"
            yield _finding("group_unknown", f"{cause}; expected at most a fifth", str(self._by))
        enough = f"at least {counted(self._fewest, 'decision')}"
        if len(self.judged) < 2:
            if unknown < total:
                cause = f"{counted(len(self.judged), 'group has', 'groups have')} {enough}"
                yield _finding("too_few_groups", f"{cause}; expected two", str(self._by))
            return
        if 2 * sum(self._sizes[group] for group in self.judged) < total - unknown:
            cause = f"under half of the decisions are in groups with {enough}"
            yield _finding("too_few_groups", cause, str(self._by))
        for stage, rates in self._rates.items():
            if self._highest(rates):
                yield from self._gaps(stage, rates)
            else:
                cause = f"no judged group has a favourable outcome at stage {stage}"
                yield _finding("favourable_not_found", cause, str(self._by))
        if self._census.late:
            yield from self._late_gaps()

    def _late_gaps(self) -> Iterator[Finding]:
        """The gaps that no audit would see, if each covered one period and ran at its end."""
        seen = {group for rates in self._rates.values() for group in self._below(rates)}
        for stage in get_args(Stage):
            rates = self._census.rates_with_late(self._by, stage)
            judged = [group for group, rate in rates.items() if group and rate.n >= self._fewest]
            top = self._highest(rates, judged)
            for group in sorted(self._below(rates, judged) - seen):
                if ratio_interval(rates[group], rates[top])[1] < 1:
                    seen.add(group)
                    cause = (
                        "with the earlier decisions that were recorded or changed in this period"
                    )
                    low = f"its impact ratio at stage {stage} is under {self._options.min_ratio:g}"
                    yield _finding("late_impact", f"{cause}, {low}", self._name(group))

    def _highest(self, rates: Rates, judged: Sequence[Cells] = ()) -> Cells | None:
        """Of equal rates, that of the larger group, which is the better known."""
        selected = (group for group in judged or self.judged if rates[group].hits)
        return max(selected, key=lambda it: (Fraction(*rates[it]), rates[it].n), default=None)

    def _below(self, rates: Rates, judged: Sequence[Cells] = ()) -> set[Cells]:
        bar = self._minimum * Fraction(*rates[top]) if (top := self._highest(rates, judged)) else 0
        return {group for group in judged or self.judged if Fraction(*rates[group]) < bar}

    def _gaps(self, stage: Stage, rates: Rates) -> Iterator[Finding]:
        top, below = self._highest(rates), self._below(rates)
        readings = [below]
        if stage == "final":
            for settled in (True, False):
                either = self._census.rates(self._by, _final_if(settled))
                readings.append(self._below(either))
        for group in self.judged:
            # A waiver of the AI's gap must not also cover one that review adds.
            subject = self._name(group) + " (final)" * (stage == "final")
            if all(group in reading for reading in readings):
                is_clear = ratio_interval(rates[group], rates[top])[1] < 1
                code = "adverse_impact" if is_clear else "impact_uncertain"
                yield _finding(code, self._gap(stage, group, top), subject)
            elif any(group in reading for reading in readings):
                cause = f"whether its final impact ratio is under {self._options.min_ratio:g}"
                why = "depends on outcomes that reviews set aside and did not replace"
                yield _finding("final_outcome_unknown", f"{cause} {why}", subject)

    def _gap(self, stage: Stage, group: Cells, top: Cells | None) -> str:
        own, highest = (self._shown(it, self._rates[stage][it]) for it in (group, top))
        expected = f"expected at least {self._options.min_ratio:g}"
        if not own or not highest or not highest.hits:
            return f"at stage {stage}, its rate is too far below that of {self._name(top)}"
        low, high = ratio_interval(own, highest)
        hundredths = Fraction(*own) / Fraction(*highest) * 100
        ratio = round(hundredths) / 100
        if ratio >= self._options.min_ratio:  # one just short of the minimum must not reach it
            ratio = floor(hundredths) / 100
        exact = self._rounding.selection.isdisjoint({(self._by, group), (self._by, top)})
        return (
            f"at stage {stage}, {own.value:.1%} of {own.n:,} are favourable, against "
            f"{highest.value:.1%} for {self._name(top)}: a ratio of {'' if exact else 'about '}"
            f"{ratio:.2f} (95% interval {low:.2f} to {high:.2f}); {expected}"
        )

    def _name(self, group: Cells | None) -> str:
        named = self._census.spellings.of(self._by, group)
        return ", ".join(f"{column}={value}" for column, value in named.items())

    def _shown(self, group: Cells | None, rate: Rate, *, error: bool = False) -> Rate | None:
        """The counts as a report may have them."""
        step = self._options.min_shown
        if (self._by, group) in (self._rounding.errors if error else self._rounding.selection):
            return rounded(rate, step) if rate.n >= _ROUNDABLE * step else None
        return rate if rate.n >= step else None

    def measures(self) -> Iterator[Measure]:
        for stage, rates in self._rates.items():
            top = self._highest(rates) if len(self.judged) > 1 else None
            highest = self._shown(top, rates[top]) if top else None
            if highest:
                # Which group is highest by the exact counts would tell what rounding hides.
                public = {it: self._shown(it, rate) or Rate(0, 1) for it, rate in rates.items()}
                highest = public[top := self._highest(public) or top]
            errors = self._errors(stage)
            for group, rate in rates.items():
                if group in self.hidden:
                    continue
                of = {**self._census.spellings.of(self._by, group), "stage": stage}
                if (shown := self._shown(group, rate)) is None:
                    count = rate.n if group is None and rate.n < self._options.min_shown else None
                    yield Measure("selection_rate", None, of, n=count)
                    continue
                yield shown.measure("selection_rate", of)
                if highest and highest.hits and group is not None:
                    yield self._ratio(shown, highest, of, group, top)
                yield from self._error_rates(errors, group, of)
            if self.hidden:
                of = dict.fromkeys(self._by.names, HIDDEN) | {"stage": stage}
                yield Measure("selection_rate", None, of)

    def _ratio(
        self, rate: Rate, highest: Rate, of: Mapping[str, str], group: Cells, top: Cells | None
    ) -> Measure:
        value = float(Fraction(*rate) / Fraction(*highest))
        ends = (1.0, 1.0) if group == top else ratio_interval(rate, highest)
        measure = Measure("impact_ratio", value, of, *ends, n=rate.n)
        if group not in self.judged:
            return measure
        self.lowest = value if self.lowest is None else min(value, self.lowest)
        return replace(measure, threshold=self._options.min_ratio)

    def _errors(self, stage: Stage) -> dict[str, Rates]:
        rates, by, got = self._census.rates, self._by, attrgetter(stage)
        return {
            "wrongly_unfavourable_rate": rates(by, lambda it: not got(it), _deserved(True)),
            "wrongly_favourable_rate": rates(by, got, _deserved(False)),
        }

    def _error_rates(
        self, errors: Mapping[str, Rates], group: Cells | None, of: Mapping[str, str]
    ) -> Iterator[Measure]:
        own = {name: rates[group] for name, rates in errors.items() if group in rates}
        # With the selection rate, either of the two would give the other away.
        too_few = any(rate.n < self._options.min_shown for rate in own.values())
        for name, rate in own.items():
            shown = None if too_few else self._shown(group, rate, error=True)
            yield shown.measure(name, of) if shown else Measure(name, None, of)

    def unjudged_gaps(self) -> Iterator[str]:
        """The groups that are shown and not judged, although their whole interval is too low."""
        for group in self._sizes:
            if group not in self.judged and any(
                (top := self._highest(rates))
                and self._shown(group, rates[group])
                and ratio_interval(rates[group], rates[top])[1] < self._minimum
                for rates in self._rates.values()
            ):
                yield self._name(group)


def _final_if(settled: bool) -> Callable[[Fate], bool]:
    return lambda it: settled if it.unsettled else it.final


def _deserved(answer: bool) -> Callable[[Fate], bool]:
    return lambda it: it.deserved is answer


def _finding(code: str, cause: str, subject: str) -> Finding:
    return Finding(code, cause, subject, outcome=CODES[code].outcome)
