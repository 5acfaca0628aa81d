"""Counts the decisions of `fairness` by group, outcome and truth."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Literal, NamedTuple

from labtrust.checks.population.groups import Cells, Grouping, Spellings, group_key
from labtrust.checks.population.intervals import Rate
from labtrust.checks.population.members import Result

Stage = Literal["ai", "final"]
Lateness = Literal["recorded", "changed", "changed_after"]
"""An earlier decision was recorded or changed by review in the period, or one changed after it."""


class Profile(NamedTuple):
    """All that is kept of a decision. Outcomes and the truth are as `outcome_key` gives them."""

    cells: Cells
    """Its groups as they were written. None where there is no such column or fact."""
    outcome: str
    result: Result
    instead: str | None
    truth: str | None


class Fate(NamedTuple):
    """Whether a decision was favourable at each stage, and deserved to be."""

    ai: bool
    final: bool
    """As things stand."""
    unsettled: bool
    """Whether a review set the outcome aside, or may have, without saying what replaces it."""
    deserved: bool | None


class Census:
    def __init__(
        self,
        profiles: Mapping[Profile, int],
        late: Mapping[tuple[Lateness, Profile], int],
        favourable: set[str],
        deserving: set[str],
    ) -> None:
        self.profiles, self._favourable, self._deserving = profiles, favourable, deserving
        self.late = late
        self.total = sum(profiles.values())
        self.outcomes = {value for it in profiles for value in (it.outcome, it.instead) if value}
        self.truths = {it.truth for it in profiles if it.truth is not None}
        written = (*profiles.items(), *((it, 0) for _, it in late))
        self.spellings = Spellings((it.cells, n) for it, n in written)
        self._counts: Counter[tuple[Cells, Fate]] = Counter()
        for profile, n in profiles.items():
            self._counts[tuple(map(group_key, profile.cells)), self._fate(profile)] += n

    def _fate(self, it: Profile) -> Fate:
        ai = final = it.outcome in self._favourable
        unsettled = it.result == "unknown"
        if it.instead is not None:
            final = it.instead in self._favourable
        elif it.result == "overridden" and len(self.outcomes) == 2:
            final = (self.outcomes - {it.outcome}) <= self._favourable
        elif it.result in ("rejected", "overridden"):
            # What was set aside is not granted, and to set a refusal aside grants nothing yet.
            final, unsettled = False, not ai or len(self._favourable) > 1
        readable = it.truth is not None and not self.truths.isdisjoint(self._deserving)
        return Fate(ai, final, unsettled, it.truth in self._deserving if readable else None)

    def count(self, chosen: Callable[[Fate], bool]) -> int:
        return sum(n for (_, fate), n in self._counts.items() if chosen(fate))

    @cached_property
    def stages(self) -> Sequence[Stage]:
        changed = self.count(lambda it: it.unsettled or it.final != it.ai)
        return ("ai", "final") if changed else ("ai",)

    def sizes(self, among: Callable[[Fate], bool]) -> Counter[Cells]:
        sizes: Counter[Cells] = Counter()
        for (cells, fate), n in self._counts.items():
            if among(fate):
                sizes[cells] += n
        return sizes

    def rates(
        self,
        by: Grouping,
        hit: Callable[[Fate], bool],
        among: Callable[[Fate], bool] = lambda _: True,
    ) -> dict[Cells | None, Rate]:
        """In the order of the groups' keys, with the unknown group last."""
        counts: defaultdict[Cells | None, list[int]] = defaultdict(lambda: [0, 0])
        for (cells, fate), n in self._counts.items():
            if among(fate):
                its = counts[by.group_of(cells)]
                its[0] += n * hit(fate)
                its[1] += n
        return {key: Rate(*counts[key]) for key in sorted(counts, key=lambda it: (not it, it))}

    def rates_with_late(self, by: Grouping, stage: Stage) -> dict[Cells | None, Rate]:
        """The selection rates, with each decision and change counted in the period that saw it.

        A late review adds only the difference that it made. If only refusals are reviewed, adding
        the reviewed decisions themselves would lower the rates, and some more than others.
        """
        own = self.rates(by, attrgetter(stage))
        counts = defaultdict(lambda: [0, 0], {group: list(rate) for group, rate in own.items()})
        for (why, profile), n in self.late.items():
            fate = self._fate(profile)
            its, hit = (
                counts[by.group_of(tuple(map(group_key, profile.cells)))],
                getattr(fate, stage),
            )
            if why == "recorded":
                its[0] += n * hit
                its[1] += n
            else:
                its[0] += n * (hit - fate.ai) * (1 if why == "changed" else -1)
        return {group: Rate(min(max(hits, 0), n), n) for group, (hits, n) in counts.items()}
