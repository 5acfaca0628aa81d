"""The work that a study sends out: one episode. A worker needs no key and writes no file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from labtrust import user_code
from labtrust.errors import InputError
from labtrust.lab.episode import Episode, run_episode
from labtrust.lab.schedulers import scheduler_digest
from labtrust.lab.setup import Setup
from labtrust.rules.policy import Policy
from labtrust.study.manifest import code_hash

_policies: dict[str, Policy] = {}


@dataclass(frozen=True)
class Assignment:
    setup: Setup
    seed: int
    episode: int
    policy: Policy
    spec_folder: Path
    program: tuple[str, str]
    """The sender's `program()`."""
    scheduler_hash: str | None


@cache
def program() -> tuple[str, str]:
    """The hashes of the code and the shipped policy in this process."""
    return code_hash(), Policy().fingerprint


def find_scheduler(setup: Setup, spec_folder: Path) -> str | None:
    """The hash of a user's scheduler, whose module may be beside the spec."""
    with user_code.importable(spec_folder):
        return scheduler_digest(setup.agent_config)


def simulate(work: Assignment) -> Episode:
    if work.program != program():
        cause = "a worker has other labtrust code or policy than this process"
        raise InputError(f"{cause}; install the same release on every machine")
    if work.scheduler_hash != find_scheduler(work.setup, work.spec_folder):
        cause = f"the source of {work.setup.agent_config} is not what the study began with"
        raise InputError(f"{cause}; give every worker the same file, and leave it unchanged")
    # Each assignment arrives with its own copy of the policy; one that was used has been parsed.
    policy = _policies.setdefault(work.policy.fingerprint, work.policy)
    with user_code.importable(work.spec_folder):
        return run_episode(work.setup, work.seed, work.episode, policy)
