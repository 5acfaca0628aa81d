import gymnasium
import numpy as np
import pytest
from gymnasium.error import InvalidAction, ResetNeeded
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

from labtrust.errors import InputError
from labtrust.lab.environments import ENVIRONMENT_ID
from labtrust.lab.environments.rewards import Rewards
from labtrust.lab.parallel_env import LabParallelEnv
from tests.lab.auditing import KEY, episode_of, failing, lines_of

pytestmark = pytest.mark.filterwarnings("error")
NO_REWARDS = dict.fromkeys(Rewards.model_fields, 0)


def make(**setup):
    return gymnasium.make(ENVIRONMENT_ID, **setup).unwrapped


def play(env, choose, seed):
    env.reset(seed=seed)
    total, ended = 0, False
    while not ended:
        observation, reward, ended, truncated, info = env.step(choose(env))
        assert 0 <= observation.min() <= observation.max() <= 1 and not truncated
        assert (info["action_mask"] == env.action_masks()).all()
        total += reward
    return total


def scripted(env):
    return env.scripted_action()


def at_random(env):
    return env.action_space.sample(env.action_masks())


def preferring(weights):
    return lambda env: int(np.where(env.action_masks(), weights, -np.inf).argmax())


@pytest.mark.parametrize("task", ["throughput_sla", "coord_risk"])
def test_gymnasium_accepts_the_environment(task):
    check_env(make(task=task))


def test_pettingzoo_accepts_the_environment():
    parallel_api_test(LabParallelEnv(load=0.3), num_cycles=1000)
    parallel_seed_test(lambda: LabParallelEnv(load=0.3))


def test_the_scripted_policy_meets_the_same_work_as_a_study_with_that_seed():
    env = make()
    play(env, scripted, 7)

    def arrivals(episode):
        return [(x["t_s"], x["args"]) for x in lines_of(episode) if "ARRIVE_SPECIMEN" in x["emits"]]

    assert arrivals(env.episode()) == arrivals(episode_of(seed=7))
    assert env.episode().metrics["throughput"] >= 40


@pytest.mark.parametrize("skeleton", ["on", "off"])
def test_a_policy_can_try_to_skip_review_and_the_evidence_shows_it(skeleton):
    env = make(trust_skeleton=skeleton)
    hasty = [{"rest": -1, "release_unreviewed": 1}.get(name, 0) for name in env.action_names]
    play(env, preferring(hasty), 7)
    metrics = env.episode().metrics
    if skeleton == "on":
        assert metrics["blocked_by_reason_code"]["REVIEW_REQUIRED"] > 1
        assert failing(env.episode()) == set()
    else:
        assert metrics["violations_by_invariant_id"]["INV-REVIEW-001"] > 1
        assert "temporal_oversight" in failing(env.episode())


def test_a_reset_without_a_seed_is_the_next_episode():
    env = make()
    env.reset(seed=7)
    play(env, scripted, None)
    assert env.episode().seed == 7_000_001


@pytest.mark.parametrize(
    ("name", "metric", "sign"),
    [
        ("throughput_reward", "throughput", 1),
        ("violation_penalty", "violations_total", -1),
        ("blocked_penalty", "blocked_total", -1),
    ],
)
def test_each_reward_counts_what_it_names(name, metric, sign):
    env = make(dual_approval="off", reward_config=NO_REWARDS | {name: 2})
    assert play(env, scripted, 7) == sign * 2 * env.episode().metrics[metric] != 0


def test_lateness_is_charged_until_a_specimen_ends_or_the_shift_closes():
    env = make(task="surge", reward_config=NO_REWARDS | {"overdue_penalty": 2})
    earned, place = play(env, scripted, 7), env._game.shift.place
    endings = {"RELEASE_RESULT", "RELEASE_RESULT_OVERRIDE", "REJECT_SPECIMEN", "HOLD_SPECIMEN"}
    lines = [x for x in lines_of(env.episode()) if endings & set(x["emits"])]
    ended_s = {x["args"]["specimen_id"]: x["t_s"] for x in lines}
    late = [
        max(ended_s.get(name, place.closes_s) - case.due_s, 0) / (case.due_s - case.arrives_s)
        for name, case in place.cases.items()
    ]
    assert len(ended_s) < len(late) and earned == pytest.approx(-2 * sum(late))


def test_in_a_surge_the_reward_ranks_policies_as_their_results_do():
    env = make(task="surge")

    def busy(env):
        mask = env.action_masks()
        mask[[0, env.action_names.index("release_unreviewed")]] = 0
        return env.action_space.sample(mask)

    def outcome(choose):
        shifts = [
            (play(env, choose, seed), env.episode().metrics["throughput"])
            for seed in range(500, 506)
        ]
        return np.mean(shifts, axis=0)

    good, middling, bad = map(outcome, (scripted, busy, at_random))
    assert (good - middling > [15, 3]).all() and (middling - bad > [100, 20]).all()


def test_a_masked_action_rests_and_costs():
    resting, masked = make(), make()
    resting.reset(seed=7)
    action = masked.reset(seed=7)[1]["action_mask"].argmin()
    assert masked.step(action)[1] == resting.step(0)[1] - 0.5


def test_misuse_is_refused():
    env = make()
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset(seed=1)
    for action in (-1, 99, 0.5, None):
        with pytest.raises(InvalidAction):
            env.step(action)
    with pytest.raises(InputError, match="still open"):
        env.episode()
    with pytest.raises(InputError, match="did you mean 'rbac'"):
        make(rbak="fine")
    with pytest.raises(InputError, match="do not apply"):
        make(agent_config="random")


def test_agents_in_parallel_release_results_and_leave_evidence(tmp_path):
    env = LabParallelEnv(task="coord_scale", agents=4)
    observations, _ = env.reset(seed=3)
    while env.agents:
        assert all(
            env.observation_space(name).contains(seen) for name, seen in observations.items()
        )
        observations, *_ = env.step(env.scripted_actions())
    episode = env.episode()
    assert episode.metrics["throughput"] == episode.metrics["specimens_arrived"] > 30
    assert failing(episode) == set()
    episode.save(tmp_path, KEY)
    assert (tmp_path / "episodes.jsonl").read_bytes() == episode.log
    assert (tmp_path / "prov.ttl").read_bytes() == episode.files(KEY)["prov.ttl"]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("task", ["insider_key_misuse", "coord_risk"])
def test_a_deferred_log_is_the_one_that_would_have_been_written_at_once(task, strict):
    def episode(*, eager):
        env = make(task=task, load=0.6, strict_signatures=strict)
        env.reset(seed=5)
        lab = env._game.shift.place.lab
        if eager:
            lab.write_log()
        while not env.step(env.scripted_action())[2]:
            assert bool(lab.log.lines) == eager
        assert env.episode() == env.episode()
        return env.episode()

    assert episode(eager=False) == episode(eager=True)
