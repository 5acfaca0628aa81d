"""The intervals against SciPy's, and a quick version of the simulations in docs/fairness.md."""

import numpy as np
import pytest

from labtrust.checks.population.disagreement import _at_most
from labtrust.checks.population.intervals import Rate, ratio_interval
from labtrust.checks.population.timesheet import MINUTE, SECOND
from tests.checks.population import simulations


@pytest.mark.parametrize("rate", [Rate(0, 7), Rate(7, 7), Rate(18, 100), Rate(1, 10**6)])
def test_a_rates_interval_is_wilsons(rate):
    from scipy.stats import binomtest

    assert rate.interval() == pytest.approx(binomtest(*rate).proportion_ci(method="wilson"))


def test_a_ratios_interval_holds_it_and_turns_over_with_it():
    chance = np.random.default_rng(1)
    for n, m in chance.integers(1, 40, (300, 2)):
        one, other = Rate(chance.integers(1, n + 1), n), Rate(chance.integers(1, m + 1), m)
        (low, high), (least, most) = ratio_interval(one, other), ratio_interval(other, one)
        assert low - 1e-9 <= one.value / other.value <= high + 1e-9
        assert (low, high) == pytest.approx((1 / most, 1 / least))


def test_intervals_cover_the_truth():
    assert 0.93 <= simulations.rate_coverage(1000, 200, 0.3) <= 0.97
    assert 0.93 <= simulations.ratio_coverage(1000, 100, 0.18, 0.3) <= 0.97
    assert 0.93 <= simulations.median_coverage(500, 100) <= 0.98


@pytest.mark.parametrize("team", simulations.HONEST_TEAMS)
def test_honest_teams_are_left_alone(team):
    assert simulations.false_alarms(150, simulations.HONEST_TEAMS[team]) <= 0.02


@pytest.mark.parametrize("tick", [SECOND, MINUTE])
def test_honest_times_are_left_alone(tick):
    assert simulations.false_alarms_of_times(30, 0.2, tick) == 0


@pytest.mark.parametrize("stampers", [1, 3, 8])
def test_rubber_stampers_are_found(stampers):
    assert simulations.power(150, 100, stampers) >= 0.95


@pytest.mark.parametrize(("hits", "n", "p"), [(0, 6, 0.5), (7, 100, 0.15), (40, 20_000, 0.005)])
def test_the_beta_binomial_agrees_with_scipy(hits, n, p):
    from scipy import stats

    assert _at_most(Rate(hits, n), 6, 6 / p) == pytest.approx(
        stats.betabinom.cdf(hits, n, 6, 6 / p)
    )
