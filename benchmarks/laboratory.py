"""The laboratory's speed, as multiples of this machine's rate of Ed25519 signing and verifying.

LabTrust-Gym is not on PyPI and simulates something else, so its rates are estimates: its measured
ratios to that same rate, on another machine. `LABTRUST_BASELINE` names an environment that has
release 0.1.0; without it, the row that compares with that release has no baseline.
`python -m benchmarks laboratory:rewards` gives what some simple policies earn.
"""

import json
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import fmean

from nacl.signing import SigningKey

from benchmarks.measure import LABTRUST, PYTHON, Cost, Row, measure
from labtrust.lab.environments.gymnasium_env import LabEnv
from labtrust.lab.schedulers import Triage

PEER_ACTIONS_PER_PAIR = 0.35
PEER_STEPS_PER_PAIR = 0.07
TARGET = 4
IDLE = ("NOOP", "TICK")
STEPS = 50_000
REPEATS = 3
SEEDS = range(9000, 9030)
POLICIES = ("random", "busy", "scripted", "nearest")
STEPPING = f"""
import gymnasium, labtrust.lab
env = gymnasium.make("labtrust/Lab-v0")
_, info = env.reset(seed=1)
for _ in range({STEPS}):
    _, _, ended, _, info = env.step(env.action_space.sample(info["action_mask"]))
    if ended:
        _, info = env.reset()
"""


# It times itself, because each release imports for about as long as 2,000 steps take.
PARALLEL_STEPPING = f"""
import time
from labtrust.lab.parallel_env import LabParallelEnv
env = LabParallelEnv()
env.reset(seed=1)
started = time.process_time()
for _ in range({STEPS}):
    env.step(env.scripted_actions())
    if not env.agents:
        env.reset()
print({STEPS} / (time.process_time() - started))
"""


def released(program: str) -> Path | None:
    """A program of release 0.1.0, if its environment was named."""
    environment = os.environ.get("LABTRUST_BASELINE")
    return Path(environment, "bin", program).absolute() if environment else None


def pair_rate(pairs: int = 10_000) -> float:
    key, message = SigningKey.generate(), bytes(200)
    started = time.process_time()
    for _ in range(pairs):
        key.verify_key.verify(key.sign(message))
    return pairs / (time.process_time() - started)


def run_benchmark(task: str, episodes: int, *settings: str) -> tuple[int, Cost]:
    """The number of logged actions that are not idle, and what the whole process cost."""
    command = [LABTRUST, "run-benchmark", "--task", task, "--episodes", str(episodes)]
    command += [word for setting in settings for word in ("--set", setting)]
    with tempfile.TemporaryDirectory() as folder:
        cost = measure([*command, "--out", "results.json", "--log", "log.jsonl"], Path(folder))
        results = json.loads(Path(folder, "results.json").read_bytes())
        if min(episode["metrics"]["throughput"] for episode in results["episodes"]) < 20:
            raise RuntimeError(f"{task} released too few results to count as work")
        with Path(folder, "log.jsonl").open("rb") as log:
            actions = sum(json.loads(line).get("action_type", "NOOP") not in IDLE for line in log)
    return actions, cost


def against_peer(work: str, count: int, unit: str, cost: Cost, peer_rate: float) -> Row:
    rate = count / cost.cpu
    ours, peer = f"{rate:,.0f} {unit}/s ({cost})", f"about {peer_rate:,.0f} {unit}/s (estimate)"
    ratio = rate / peer_rate
    return Row(work, ours, peer, f"{ratio:.1f}x", f"{TARGET}x", ratio >= TARGET)


def rows(part: str = "speed") -> Iterator[Row]:
    return {"speed": _speed, "rewards": _rewards}[part]()


def _rewards() -> Iterator[Row]:
    for task in ("surge", "throughput_sla"):
        env = LabEnv(task=task)
        earned = {name: [_play(env, name, seed) for seed in SEEDS] for name in POLICIES}
        for name, shifts in earned.items():
            reward, released = map(fmean, zip(*shifts, strict=True))
            wins = sum(own[0] > busy[0] for own, busy in zip(shifts, earned["busy"], strict=True))
            result = f"reward {reward:.0f}, {released:.0f} released"
            yield Row(f"{task}, {name}", result, "", f"beats busy in {wins} of {len(SEEDS)}")


def _play(env: LabEnv, policy: str, seed: int) -> tuple[float, int]:
    names, chance = env.action_names, Random(seed)
    seen, _ = env.reset(seed=seed)
    total, ended = 0.0, False
    while not ended:
        possible = list(env.action_masks().nonzero()[0])
        work = [n for n in possible if names[n] not in ("rest", "release_unreviewed")] or [0]
        _, urgency, _, distance = seen[-4 * (len(names) - 1) :].reshape(-1, 4).T
        costs = {
            n: (
                names[n] not in Triage.DEVICES_FIRST,
                urgency[n - 1] < 1,
                distance[n - 1],
                "release" not in names[n],
            )
            for n in work
        }
        action = {
            "random": chance.choice(possible),
            "busy": chance.choice(work),
            "scripted": env.scripted_action(),
            "nearest": min(costs, key=costs.__getitem__),
        }[policy]
        seen, reward, ended, _, _ = env.step(action)
        total += reward
    return total, env.episode().metrics["throughput"]


def _speed() -> Iterator[Row]:
    pairs = pair_rate()
    actions, cost = run_benchmark("throughput_sla", 300)
    work = "`run-benchmark`, 300 episodes with the log"
    yield against_peer(work, actions, "actions", cost, PEER_ACTIONS_PER_PAIR * pairs)
    cost = measure([PYTHON, "-c", STEPPING])
    work = f"Gymnasium, {STEPS:,} masked random steps"
    yield against_peer(work, STEPS, "steps", cost, PEER_STEPS_PER_PAIR * pairs)
    yield from _petting_zoo(PEER_STEPS_PER_PAIR * pairs)
    actions, cost = run_benchmark("throughput_sla", 30, "strict_signatures=true")
    work = "`run-benchmark`, 30 episodes, every action signed and verified"
    yield Row(work, f"{actions / cost.cpu:,.0f} actions/s ({cost})", f"{pairs:,.0f} pairs/s")
    for method in ("centralized_planner", "market_auction", "swarm_reactive"):
        actions, cost = run_benchmark("coord_scale", 3, "agents=200", f"coord_method={method}")
        yield Row(
            f"200 agents, 3 episodes, {method}", f"{actions / cost.cpu:,.0f} actions/s ({cost})"
        )


def _petting_zoo(peer_rate: float) -> Iterator[Row]:
    """The best of a few runs on each side, taken in turn."""
    pythons: list[str | Path] = [PYTHON, *filter(None, [released("python")])]
    with tempfile.TemporaryDirectory() as name:  # In the checkout, 0.1.0 would import this code.
        runs = [
            [measure([python, "-c", PARALLEL_STEPPING], Path(name)) for python in pythons]
            for _ in range(REPEATS)
        ]
    best, *old = (min(costs, key=lambda cost: cost.cpu) for costs in zip(*runs, strict=True))
    yield against_peer(f"PettingZoo, {STEPS:,} scripted steps", STEPS, "steps", best, peer_rate)
    if old:
        ours, theirs = float(best.output), float(old[0].output)
        rates = f"{ours:,.0f} steps/s", f"0.1.0: {theirs:,.0f} steps/s"
        ratio = ours / theirs
        yield Row("The same, after start-up", *rates, f"{ratio:.2f}x", "2x", ratio >= 2)
