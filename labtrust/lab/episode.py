"""One simulated shift: its metrics, its log and its evidence."""

from dataclasses import dataclass

from labtrust.evidence.keys import SigningKey
from labtrust.lab.glossary import Metrics
from labtrust.lab.setup import Setup
from labtrust.rules.policy import Policy


@dataclass(frozen=True)
class Episode:
    seed: int
    metrics: Metrics
    log: bytes

    def files(self, key: SigningKey) -> dict[str, bytes]:
        raise NotImplementedError


def run_episode(
    setup: Setup, seed: int, episode: int, policy: Policy, *, evidence: bool = True
) -> Episode:
    raise NotImplementedError
