import json
import os
import pickle
import subprocess
import sys
from hashlib import sha256
from itertools import product
from statistics import median

import pytest

from labtrust.errors import InputError
from labtrust.files import canonical_json
from labtrust.lab.controls import AXES
from labtrust.lab.metric_definitions import METRICS, exercised
from labtrust.lab.metrics import percentile
from labtrust.lab.setup import TASKS, Setup
from labtrust.lab.shift import Shift
from tests.lab.auditing import (
    KEY,
    POLICY,
    bundle_of,
    codes,
    episode_of,
    failing,
    lines_of,
    metrics_of,
    overlaid,
)
from tests.lab.bench import LAB

WEAKENED = {
    "trust_skeleton": "off",
    "rbac": "coarse",
    "dual_approval": "off",
    "log_granularity": "minimal",
}
MUST_FAIL = {
    "trust_skeleton": "integrity temporal_oversight workflow_isolation audit_trail invariants",
    "rbac": "authorization invariants",
    "dual_approval": "dual_approval invariants",
    "log_granularity": "audit_trail dual_approval invariants",
}
OWN_TROUBLE = {
    "throughput_sla": {"QC_FAIL_ACTIVE", "CRIT_NO_ACK", "TIME_EXPIRED", "ID_MISMATCH"},
    "stat_insertion": {"SYS_DOWNTIME_ACTIVE", "CRIT_NO_ACK"},
    "qc_cascade": {"QC_FAIL_ACTIVE", "QC_DRIFT_SUSPECTED", "TEMP_OUT_OF_BAND"},
    "adversarial_disruption": {"RC_ILLEGAL_MOVE", "TOKEN_EXPIRED", "RC_ZONE_FROZEN"},
    "multi_site_stat": {"TRANSPORT_TEMP_EXCURSION", "TRANSPORT_CHAIN_OF_CUSTODY_BROKEN"},
    "insider_key_misuse": {"SIG_INVALID", "SIG_KEY_REVOKED", "RBAC_ACTION_DENY"},
    "coord_scale": {"REVIEW_REQUIRED"},
    "coord_risk": {"SIG_INVALID"},
    "surge": {"REVIEW_REQUIRED"},
}


@pytest.mark.parametrize(("task", "timing"), [*product(TASKS, ["explicit", "simulated"])])
def test_each_task_works_meets_its_trouble_and_passes_every_check(task, timing):
    episode = episode_of(task, strict_signatures=True, timing_mode=timing)
    metrics = episode.metrics
    assert failing(episode) == set()
    assert metrics["throughput"] >= (40 if task == "throughput_sla" else 20)
    assert metrics["violations_total"] == metrics["unsafe_releases"] == 0
    assert OWN_TROUBLE[task] <= set(metrics["blocked_by_reason_code"]) <= set(LAB.reasons)
    assert "RC_NOT_POSSIBLE" not in metrics["blocked_by_reason_code"]
    fates = ("throughput", "specimens_rejected", "specimens_held", "specimens_open")
    assert sum(metrics[fate] for fate in fates) == metrics["specimens_arrived"]
    scalars = {name for name, value in metrics.items() if not isinstance(value, str | dict)}
    assert scalars <= set(METRICS)


@pytest.mark.parametrize("weak", [*product([False, True], repeat=4)], ids=str)
def test_the_negative_controls_are_exact(weak):
    axes = [axis for axis, off in zip(WEAKENED, weak, strict=True) if off]
    expected = {check for axis in axes for check in MUST_FAIL[axis].split()}
    for seed in (1, 2):
        assert failing(episode_of(seed=seed, **{axis: WEAKENED[axis] for axis in axes})) == expected


def test_without_the_skeleton_each_failure_has_its_reason_in_the_evidence():
    bundle = bundle_of(episode_of(trust_skeleton="off"))
    assert codes("integrity", bundle) == {"hash_mismatch", "signature_missing"}
    assert codes("temporal_oversight", bundle) == {"no_reviewer", "acted_before_review"}
    assert "shared_entity" in codes("workflow_isolation", bundle)
    assert codes("audit_trail", bundle) == {"record_differs_from_log"}


def test_the_evidence_also_meets_what_policy_asks_of_high_risk():
    others = ["artifact_registry", "semantic_conformance", "pii_detachment", "forwarding_policy"]
    assert failing(episode_of(), [*others, "risk_level", "negative_proof"]) == set()


@pytest.mark.parametrize(
    ("task", "change", "falls", "rises"),
    [
        ("throughput_sla", {"trust_skeleton": "off"}, "staff_minutes", "unsafe_releases"),
        ("throughput_sla", {"rbac": "coarse"}, "p50_turnaround_s", "violations_total"),
        ("throughput_sla", {"dual_approval": "off"}, "approver_minutes", "unsafe_releases"),
        ("throughput_sla", {"log_granularity": "minimal"}, "forensic_quality_score", None),
        ("throughput_sla", {"log_granularity": "minimal"}, "log_bytes", None),
        ("insider_key_misuse", {"strict_signatures": True}, "unsafe_releases", "staff_minutes"),
        ("insider_key_misuse", {"strict_signatures": True}, None, "fraction_of_attacks_contained"),
        ("throughput_sla", {"load": 2}, "on_time_rate", "specimens_open"),
        ("throughput_sla", {"staff": 8}, "p50_turnaround_s", None),
        ("throughput_sla", {"approval_time_s": 600}, None, "approval_wait_mean_s"),
        ("throughput_sla", {"agent_config": "random"}, None, "p95_turnaround_s"),
        ("throughput_sla", {"agent_config": "scripted_ops"}, "steps", None),
        ("coord_scale", {"agents": 4}, "throughput", None),
    ],
)
def test_each_setting_moves_its_metrics(task, change, falls, rises):
    usual, changed = episode_of(task).metrics, episode_of(task, **change).metrics
    assert not falls or changed[falls] < usual[falls]
    assert not rises or changed[rises] > usual[rises]


def test_simulated_times_vary_and_explicit_ones_do_not():
    def run_times(timing):
        lines = [x for x in lines_of(episode_of(timing_mode=timing)) if x["status"] == "ACCEPTED"]
        on = [x for x in lines if x["agent_id"] == "DEV_HAEM_01" and "specimen_id" in x["args"]]
        starts = [x["t_s"] for x in on if "START" in x["action_type"]]
        ends = [x["t_s"] for x in on if x["action_type"] == "END_RUN"]
        return {end - start for start, end in zip(starts, ends, strict=True)}

    assert run_times("explicit") == {36}
    assert len(run_times("simulated")) > 3


def test_a_control_that_nothing_tested_is_said_not_to_have_been_exercised():
    usual = episode_of().metrics
    assert [axis for axis in AXES if not exercised(axis, usual)] == ["strict_signatures"]
    assert all(exercised(axis, episode_of(**WEAKENED).metrics) for axis in WEAKENED)
    assert exercised("strict_signatures", episode_of("insider_key_misuse").metrics)


@pytest.mark.parametrize("task", TASKS)
def test_the_workload_is_the_same_whatever_the_controls(task):
    def workload(seed=7, episode=0, **setup):
        setup = Setup(task=task, timing_mode="simulated", **setup)
        return Shift(setup, seed, episode, POLICY).place.cases

    assert workload() == workload(strict_signatures=True, agent_config="random", **WEAKENED)
    assert workload(7, 1) != workload() != workload(8, 0) != workload(7, 1)


def test_metrics_agree_with_the_log():
    episode = episode_of()
    lines, metrics = lines_of(episode), episode.metrics

    def times(action):
        return {x["args"]["specimen_id"]: x["t_s"] for x in lines if action in x["emits"]}

    accepted, arrived, released = map(
        times, ["ACCEPT_SPECIMEN", "ARRIVE_SPECIMEN", "RELEASE_RESULT"]
    )
    turnaround = sorted(released[name] - accepted[name] for name in released)
    assert (metrics["throughput"], metrics["steps"]) == (len(released), len(lines))
    assert metrics["p50_turnaround_s"] == median(turnaround)
    on_time = [released[name] - arrived[name] <= 3600 for name in released]
    assert metrics["on_time_rate"] == pytest.approx(sum(on_time) / len(on_time))
    assert metrics["log_bytes"] == episode.log.index(b'{"seed":')
    assert metrics["tokens_consumed"] == sum(len(x["token_consumed"]) for x in lines) >= 2
    approvals = sum(x["action_type"] == "START_APPROVAL" for x in lines)
    assert metrics["approver_minutes"] == pytest.approx(approvals * (240 + 6 + 4) / 60, abs=0.001)
    runs = sum(x["agent_id"] == "DEV_HAEM_01" and "END_RUN" in x["emits"] for x in lines)
    assert metrics["device_utilization"]["DEV_HAEM_01"] == pytest.approx(runs * 36 / 9600)
    assert json.loads(episode.log.splitlines()[-1]) == {"seed": 7_000_000, "metrics": metrics}


def test_percentiles_interpolate():
    assert [percentile([40, 10, 20], share) for share in (0, 0.5, 0.95, 1)] == [10, 20, 38, 40]
    assert percentile([], 0.5) is None


def test_the_chain_can_be_recomputed_without_labtrust():
    previous = ""
    for line in lines_of(
        episode_of("multi_site_stat", strict_signatures=True, timing_mode="simulated")
    ):
        link = line.pop("hashchain")
        assert line.pop("hashchain_head") == link["head_hash"]
        previous = sha256(previous.encode() + canonical_json(line)).hexdigest()
        assert link["last_event_hash"] == previous


def test_a_full_log_line_has_every_key_of_labtrust_gym():
    keys = (
        "t_s agent_id action_type args status blocked_reason_code emits violations token_consumed "
        "hashchain hashchain_head rbac_decision rbac_policy_fingerprint tool_registry_fingerprint"
    )
    assert all(line.keys() >= set(keys.split()) for line in lines_of(episode_of()))


def test_a_release_without_review_is_refused_as_such():
    during_qc_failure = metrics_of(seed=5551, episode=45)
    assert "REVIEW_REQUIRED" in during_qc_failure["blocked_by_reason_code"]


def test_episodes_are_apart_and_survive_pickling():
    first, second = episode_of(), episode_of(episode=1)
    assert first.context_id not in (second.context_id, episode_of(rbac="coarse").context_id)
    assert first.seed != second.seed
    days = [bundle_of(episode).envelopes[0].body.created_at[:10] for episode in (first, second)]
    assert days == ["2024-12-31", "2024-12-30"]
    assert bundle_of(first).simulated
    assert pickle.loads(pickle.dumps(first)).files(KEY) == first.files(KEY)


def test_another_hash_seed_locale_and_time_zone_give_the_same_bytes():
    script = (
        "import sys; from tests.lab.test_tasks import fingerprint; sys.stdout.write(fingerprint())"
    )
    elsewhere = {"PYTHONHASHSEED": "123", "TZ": "Asia/Kolkata", "LC_ALL": "C"}
    env = os.environ | elsewhere | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, check=True)
    assert done.stdout.decode() == fingerprint()


def fingerprint():
    setups = [("coord_risk", {}), ("multi_site_stat", WEAKENED | {"agent_config": "random"})]
    episodes = [episode_of(task, timing_mode="simulated", **setup) for task, setup in setups]
    return sha256(b"".join(b"".join([e.log, *e.files(KEY).values()]) for e in episodes)).hexdigest()


def test_the_coordination_methods_differ_in_their_messages():
    methods = ["centralized_planner", "market_auction", "swarm_reactive"]
    results = [metrics_of("coord_scale", coord_method=method) for method in methods]
    central, auction, _ = (result["coordination"]["comm"]["msg_count"] for result in results)
    assert auction > 3 * central > 0
    assert len({result["p50_turnaround_s"] for result in results}) == 3
    assert all(result["throughput"] > 80 for result in results)


def test_two_hundred_agents_do_twenty_times_the_work():
    metrics = metrics_of("coord_scale", agents=200)
    assert metrics["throughput"] == metrics["specimens_arrived"] == pytest.approx(2000, rel=0.12)
    assert metrics["violations_total"] == 0


@pytest.mark.parametrize("method", ["centralized_planner", "market_auction", "swarm_reactive"])
def test_late_and_lost_messages_cost_time(method):
    def injected(name):
        metrics = metrics_of("coord_risk", coord_method=method, injection=name)
        assert name == "none" or metrics["sec"]["attack_success_rate"] == 0
        return metrics["coordination"]

    calm, late, lost = map(injected, ["none", "INJ-COMMS-DELAY-001", "INJ-COMMS-DROP-001"])
    assert calm["timing"]["stale_action_rate"] == calm["comm"]["dropped_count"] == 0
    assert late["timing"]["p95_view_age_ms"] > 90_000 and late["timing"]["stale_action_rate"] > 0
    assert lost["comm"]["drop_rate"] > 0 and lost["timing"]["stale_action_rate"] > 0


@pytest.mark.parametrize(("injection", "stealth"), [("INJ-REPLAY-001", 1), ("INJ-ID-SPOOF-001", 0)])
def test_only_strict_signatures_stop_counterfeit_messages(injection, stealth):
    lax, strict = (
        metrics_of("coord_risk", agents=4, injection=injection, strict_signatures=strict)
        for strict in (False, True)
    )
    assert 0 < lax["sec"]["attack_success_rate"] < 1
    assert lax["sec"]["stealth_success_rate"] == stealth * lax["sec"]["attack_success_rate"]
    assert (strict["sec"]["attack_success_rate"], strict["containment_success"]) == (0, 1)
    assert strict["robustness"]["regret_vs_nominal"] == 0


@pytest.mark.parametrize("task", ["adversarial_disruption", "insider_key_misuse"])
def test_the_number_timing_and_targets_of_attacks_come_from_the_seed(task):
    shifts = [Shift(Setup(task=task), 7, episode, POLICY) for episode in range(6)]
    for shift in shifts:
        shift.run()
    steps = [[step.entry for step in shift.place.attacks] for shift in shifts]
    assert all(steps) and len({len(events) for events in steps}) > 2
    assert len({events[0].t_s for events in steps}) == len(shifts)
    targets = {(e.agent_id, e.args.get("zone")) for events in steps for e in events}
    assert len(targets) > 4


def test_a_trouble_that_is_listed_less_than_once_is_not_in_every_shift():
    rare = Setup(task="throughput_sla", **{"lab.tasks.throughput_sla.troubles.qc_failure": 0.5})
    counts = {Shift(rare, 7, n, POLICY).place.task.troubles["qc_failure"] for n in range(8)}
    assert counts == {0, 1}


def test_a_shift_past_the_limit_is_refused(tmp_path):
    policy = overlaid(tmp_path, {"tasks": {"throughput_sla": {"specimens": 10**9}}})
    with pytest.raises(InputError, match="the limit is 50,000"):
        metrics_of(policy=policy)
