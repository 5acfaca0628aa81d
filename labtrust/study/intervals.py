"""A 95% interval for a difference between conditions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit  # the t quantile; scipy.stats would add a second of import

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    difference: float | None
    low: float | None
    high: float | None
    n: int
    """Episodes: the pairs, or unpaired, the fewest that any condition contributed."""
    conditions: int


def estimate(cells: NDArray[np.float64], signs: Sequence[int], *, paired: bool) -> Estimate:
    """The signed sum of the terms' means, averaged over strata.

    `cells[term, stratum, episode]` is NaN where there is no value. A stratum is one combination of
    the other axes. It counts only if it has every term, so that like is compared with like.
    """
    cells = cells[:, (~np.isnan(cells)).any(axis=2).all(axis=0)]
    terms, strata, episodes = cells.shape
    if not strata:
        return Estimate(None, None, None, 0, 0)
    weights = np.repeat(np.array(signs, float), strata) / strata
    samples = cells.reshape(terms * strata, episodes)
    if paired:
        # Each episode's own difference is one observation of a single sample.
        differences = (samples * weights[:, None]).sum(axis=0)
        samples, weights = differences[None, :], np.ones(1)
    counts = (~np.isnan(samples)).sum(axis=1)
    n = int(counts.min())
    if not n:
        return Estimate(None, None, None, 0, 0)
    means = np.nansum(samples, axis=1) / counts
    difference = float((weights * means).sum())
    if n < 2:
        return Estimate(difference, None, None, n, terms * strata)
    variances = np.nansum((samples - means[:, None]) ** 2, axis=1) / (counts - 1)
    margin = _margin(weights**2 * variances / counts, counts - 1)
    return Estimate(difference, difference - margin, difference + margin, n, terms * strata)


def _margin(variances: NDArray[np.float64], freedoms: NDArray[np.int64]) -> float:
    """Welch and Satterthwaite's half-width for a sum of independent means."""
    variance = variances.sum()
    if not variance:
        return 0.0
    freedom = 1 / ((variances / variance) ** 2 / freedoms).sum()
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variance))
