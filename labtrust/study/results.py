"""One condition's `results.json`, and its two hashes."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from labtrust.documents import read_json
from labtrust.files import canonical_json, digest, replacing, write_json
from labtrust.rules.lab.results import EpisodeResult, EpisodeResults
from labtrust.study.manifest import Origin

if TYPE_CHECKING:  # Reading results needs no simulator.
    from labtrust.lab.episode import Episode
    from labtrust.lab.setup import Setup


class Results(NamedTuple):
    episodes: list[EpisodeResult]
    result_hash: str
    """Over the whole file, which names the commit, the policy and the Python version."""
    outcome_hash: str
    """Over the episodes alone."""

    @classmethod
    def read(cls, path: Path) -> Self:
        document = read_json(path)
        episodes = document.parse(EpisodeResults).episodes
        whole, outcomes = document.data, document.data["episodes"]
        return cls(episodes, digest(canonical_json(whole)), digest(canonical_json(outcomes)))


def collect(episodes: Iterable["Episode"], log: Path | None) -> list[EpisodeResult]:
    """Write each episode's log as it arrives, and keep only its metrics."""
    kept = []
    with ExitStack() as stack:
        file = stack.enter_context(replacing(log)) if log else None
        for episode in episodes:
            if file:
                file.write(episode.log)
            kept.append(EpisodeResult(seed=episode.seed, metrics=episode.metrics))
    return kept


def write_results(
    path: Path,
    setup: "Setup",
    seed: int,
    episodes: list[EpisodeResult],
    origin: Origin,
    *,
    smoke: bool = False,
) -> None:
    """The keys are LabTrust-Gym's. Those for things that this laboratory lacks are null."""
    config = {
        **setup.model_dump(exclude={"task", "injection"}),
        "injection_id": setup.injection,
        **dict.fromkeys(["max_steps", "scripted_agents", "reward_config"]),
    }
    metadata = {
        "platform": origin.platform,
        "python_version": origin.python_version,
        "run_duration_wall_s": 0,  # a real duration would change the hash
        "run_duration_episodes_per_s": None,
    }
    results = {
        "schema_version": "0.2",
        "task": setup.task,
        "smoke": smoke,
        "num_episodes": len(episodes),
        "base_seed": seed,
        "seeds": [episode.seed for episode in episodes],
        "config": config,
        "agent_baseline_id": setup.agent_config,
        "policy_versions": origin.policy_versions,
        "policy_fingerprint": origin.policy_fingerprint,
        "git_sha": origin.git_commit_hash,
        "git_commit_hash": origin.git_commit_hash,
        "pipeline_mode": "deterministic",
        "allow_network": False,
        "non_deterministic": False,
        **dict.fromkeys(
            ["partner_id", "tool_registry_fingerprint", "llm_backend_id", "llm_model_id"]
        ),
        "metadata": metadata,
        "episodes": [episode.model_dump() for episode in episodes],
    }
    write_json(path, results)
