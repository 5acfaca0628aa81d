"""Finds the reviewers who disagree with the AI implausibly seldom beside their colleagues.

Each reviewer is compared with what the others did on the same kinds of case. Honest reviewers
differ, so the count is tested against a beta-binomial distribution and not a binomial one.
"""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, betaln, gammaln

from labtrust.checks.population.intervals import Rate

FALSE_ALARMS = 0.015
"""The chance of a finding that a whole honest team is allowed, however large it is."""
SPREAD = 0.41
"""How far honest reviewers' own rates lie from the team's: their coefficient of variation."""
STRICTEST = 2.0
"""No colleague counts as disagreeing more than this many times as often as the typical one."""
HARDLY_EVER = 0.02
"""Most of a team is measured against the rest only if each of them disagrees at most this often."""

Reviewed = Mapping[str, Mapping[Hashable, Rate]]
"""For each reviewer and kind of case, the disagreements among their reviews."""
_Array = NDArray[np.float64]


class Comparison(NamedTuple):
    own: Rate
    """Only on the kinds of case that colleagues also reviewed."""
    expected: float
    """How many disagreements the colleagues would have had on those cases."""
    chance: float
    """That of so few or fewer, for an honest reviewer."""


class Team:
    def __init__(self, reviewed: Reviewed, min_cases: int) -> None:
        self._names = list(reviewed)
        kinds = list(dict.fromkeys(kind for its in reviewed.values() for kind in its))
        counts = [[its.get(kind, (0, 0)) for kind in kinds] for its in reviewed.values()]
        table = np.array(counts, float).reshape(len(reviewed), len(kinds), 2)
        self._hits, self._n = table[..., 0], table[..., 1]
        usual = self._n @ (self._hits.sum(0) / np.maximum(self._n.sum(0), 1))
        self._strictness = (self._hits.sum(1) + 0.5) / (usual + 0.5)
        self._rates = self._hits.sum(1) / np.maximum(self._n.sum(1), 1)
        self._is_judged = self._n.sum(1) >= min_cases
        lowest_first = np.argsort(self._strictness, kind="stable")
        self._judged = [int(at) for at in lowest_first if self._is_judged[at]]

    def rarely_disagreeing(self) -> dict[str, Comparison]:
        """Several would lower the bar for each other, so they are set aside together.

        The largest set is taken of which each member is implausible beside everyone outside it.
        The bar for each rises with the size of the set, as in Benjamini and Hochberg's procedure.
        """
        judged, found = self._judged, dict[int, Comparison]()
        for size in range(len(judged), 0, -1):
            suspects = judged[:size]
            if size > 1 and 2 * size > len(judged) and max(self._rates[suspects]) > HARDLY_EVER:
                continue
            colleagues, bar = self._without(suspects), FALSE_ALARMS * size / len(judged)
            if all(self._compare(at, *colleagues).chance <= bar for at in reversed(suspects)):
                found = {at: self._compare(at, *colleagues) for at in suspects}
                break
        # A reviewer with few cases can come first in that order, and must not shield the next.
        silent = [at for at in judged if not self._hits[at].any()]
        for at in judged:
            if at not in found:
                compared = self._compare(at, *self._without([at, *found, *silent]))
                if compared.chance <= FALSE_ALARMS / len(judged):
                    found[at] = compared
        return {self._names[at]: compared for at, compared in found.items()}

    def never_compared(self, at_least: int) -> dict[str, int]:
        """Those who never disagree, and have this many cases of kinds that nobody else could show.

        A colleague who never disagrees either is no measure of what such cases call for.
        """
        active = self._hits.sum(1) > 0
        alone = self._n[:, self._n[active].sum(0) < at_least].sum(1)
        return {
            self._names[at]: int(alone[at])
            for at in self._judged
            if not active[at] and alone[at] >= at_least
        }

    def _without(self, suspects: list[int]) -> tuple[_Array, _Array]:
        """The other reviewers' disagreements and reviews, for each kind of case."""
        others = np.ones(len(self._names), bool)
        others[suspects] = False
        strictness = self._strictness[others]
        # Setting lenient reviewers aside must not make one very strict colleague the typical one.
        typical = self._strictness[(others | (self._rates > HARDLY_EVER)) & self._is_judged]
        most = STRICTEST * np.median(typical) if len(typical) else np.inf
        return np.minimum(1, most / strictness) @ self._hits[others], self._n[others].sum(0)

    def _compare(self, at: int, hits: _Array, n: _Array) -> Comparison:
        shared = n > 0
        own = Rate(int(self._hits[at, shared].sum()), int(self._n[at, shared].sum()))
        weights = self._n[at, shared] / n[shared]
        expected = float(weights @ hits[shared])
        if own.hits >= expected:
            return Comparison(own, expected, 1.0)
        # The colleagues' rate is itself only an estimate, which widens the spread.
        shape = 1 / (SPREAD**2 + float(weights**2 @ hits[shared]) / expected**2)
        rate = min(expected / own.n, 0.9)
        return Comparison(own, expected, _at_most(own, shape, shape * (1 - rate) / rate))


def is_below(team: Rate, least: float) -> bool:
    """Whether nobody disagrees, or the team's rate is below `least` with 95% confidence."""
    return least > 0 and (not team.hits or float(bdtr(team.hits, team.n, least)) <= 0.05)


def _at_most(own: Rate, a: float, b: float) -> float:
    """The beta-binomial distribution function."""
    k, n = np.arange(own.hits + 1), own.n
    ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    return float(np.exp(ways + betaln(k + a, n - k + b) - betaln(a, b)).sum())
