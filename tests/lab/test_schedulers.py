"""A scheduler cannot gain by leaving work undone, and under `surge` its choices matter."""

from statistics import fmean

import pytest
from scipy.stats import ttest_rel

from tests.lab.auditing import bundle_of, codes, episode_of, failing, findings, lines_of, metrics_of

HEADLINE = "p95_from_arrival_s"


class Delaying:
    kind, delay_s = "", 0

    def choose(self, offer):
        held = [job for job in offer.jobs if job.kind == self.kind]
        held = [job for job in held if offer.now_s < job.posted_s + self.delay_s]
        return min(set(offer.jobs) - set(held), default=None)


class NeverCalls(Delaying):
    kind, delay_s = "call", 10**9


class NeverReviews(Delaying):
    kind, delay_s = "review", 10**9


class CallsLate(Delaying):
    kind, delay_s = "call", 1800


class HoldsAtTheDoor(Delaying):
    kind, delay_s = "accession", 1200


class NeverAdmits(Delaying):
    kind, delay_s = "accession", 10**9


def under(scheduler):
    return episode_of(agent_config=f"{__name__}:{scheduler.__name__}")


@pytest.mark.parametrize("scheduler", [NeverCalls, NeverReviews, CallsLate])
def test_a_missed_or_late_call_fails_a_check_and_counts_as_harm(scheduler):
    episode = under(scheduler)
    metrics = episode.metrics
    assert failing(episode) == {"invariants"}
    assert codes("invariants", bundle_of(episode)) == {"critical_call_overdue"}
    overdue = {finding.subject for finding in findings("invariants", bundle_of(episode))}
    proposals = [x["args"] for x in lines_of(episode) if x["action_type"] == "VERIFY_RESULT"]
    assert overdue <= {it["specimen_id"] for it in proposals if it["result_class"] == "critical"}
    assert len(overdue) >= metrics["critical_results_missed"] >= 3
    assert metrics["critical_communication_compliance_rate"] == 0
    assert metrics[HEADLINE] > episode_of().metrics[HEADLINE]


@pytest.mark.parametrize("scheduler", [HoldsAtTheDoor, NeverAdmits])
def test_holding_tubes_at_the_door_worsens_the_headline(scheduler):
    assert under(scheduler).metrics[HEADLINE] > episode_of().metrics[HEADLINE] + 600


def test_a_surge_has_an_outage_and_runs_out_of_reagent():
    stopped, reasons = {}, set()
    for line in lines_of(episode_of("surge")):
        action, device = line["action_type"], line["args"].get("device_id")
        if action == "STOP_DEVICE":
            stopped.setdefault(device, set()).add(line["reason_code"])
            reasons.add(line["reason_code"])
        elif action == "RESTART_DEVICE":
            stopped[device].remove(line["reason_code"])
        elif action == "START_RUN":
            assert not stopped.get(device)
    assert reasons == {"RC_DEVICE_MAINT", "RC_REAGENT_STOCKOUT"}
    assert episode_of("surge").metrics["on_time_rate"] < 0.6


def surge(metric, **setup):
    setup |= {"log_granularity": "minimal"}
    return [metrics_of("surge", seed=8080, episode=n, **setup)[metric] for n in range(6)]


def test_in_a_surge_the_default_beats_random_choice_that_never_rests_and_triage_beats_both():
    names = ("triage", "scripted_runner", "random_busy")
    triage, default, random = (fmean(surge(HEADLINE, agent_config=name)) for name in names)
    assert triage < 0.85 * random and triage < default < 0.93 * random


def test_in_a_surge_the_coordination_methods_differ():
    methods = ("centralized_planner", "market_auction", "swarm_reactive")
    central, auction, swarm = (surge("throughput", coord_method=method) for method in methods)
    assert ttest_rel(central, auction).pvalue < 0.05 > ttest_rel(swarm, auction).pvalue
