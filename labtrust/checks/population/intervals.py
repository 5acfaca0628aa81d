"""Rates and ratios of rates, with 95% intervals."""

from collections.abc import Mapping
from math import sqrt
from typing import NamedTuple

from labtrust.findings import Measure

_Z = 1.959963984540054


class Rate(NamedTuple):
    hits: int
    n: int

    @property
    def value(self) -> float:
        return self.hits / self.n

    def interval(self) -> tuple[float, float]:
        """Wilson's score interval, which holds its level for small counts and at 0 and 1."""
        hits, n = self
        centre = (hits + _Z**2 / 2) / (n + _Z**2)
        half = _Z * sqrt(hits * (n - hits) / n + _Z**2 / 4) / (n + _Z**2)
        return (centre - half if hits else 0.0), (centre + half if hits < n else 1.0)

    def measure(self, name: str, of: Mapping[str, str]) -> Measure:
        return Measure(name, self.value, of, *self.interval(), n=self.n)


def ratio_interval(rate: Rate, reference: Rate) -> tuple[float, float]:
    """For `rate / reference`, recovered from the two Wilson intervals (the MOVER method).

    The reference must have at least one hit.
    """
    (p, (p_low, p_high)), (q, (q_low, q_high)) = (
        (it.value, it.interval()) for it in (rate, reference)
    )

    def root(p_end: float, q_end: float) -> float:
        return sqrt(max(0.0, (p * q) ** 2 - p_end * (2 * p - p_end) * q_end * (2 * q - q_end)))

    # The lower end is written so that it never divides by zero.
    low = p_low * (2 * p - p_low) / (p * q + root(p_low, q_high)) if rate.hits else 0.0
    return low, (p * q + root(p_high, q_low)) / (q_low * (2 * q - q_low))
