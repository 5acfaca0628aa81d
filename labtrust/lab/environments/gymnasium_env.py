"""The Gymnasium environment: one policy chooses every free person's next job."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from labtrust.lab.environments.game import REST, Game, Mask, Observation
from labtrust.lab.episode import Episode
from labtrust.lab.schedulers import Job, Offer

Action = int | np.integer[Any]


class LabEnv(gymnasium.Env[Observation, Action]):
    """`setup` takes a study's task, axes and parameters; `policy` is the path of an overlay."""

    def __init__(
        self,
        policy: str | Path | None = None,
        reward_config: Mapping[str, float] | None = None,
        render_mode: None = None,
        **setup: object,
    ) -> None:
        self._game = Game(setup, policy, reward_config)
        self.action_names = self._game.actions
        self.action_space = gymnasium.spaces.Discrete(len(self.action_names))
        self.observation_space = self._game.observation_space()
        self._offer: Offer | None = None
        self._choices: dict[int, Job] = {}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self.action_space.seed(seed)
        self._game.reset(seed)
        return self._advance()

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        game, offer = self._game, self._offer
        if offer is None:
            raise ResetNeeded("no shift is open; call reset()")
        number = game.number(action)
        job = self._choices.get(number)
        game.shift.give(offer.agent_id, job)
        observation, info = self._advance()
        reward = game.collect_reward(masked=job is None and number != REST)
        return observation, reward, game.shift.closed, False, info

    def action_masks(self) -> Mask:
        mask = np.zeros(len(self.action_names), np.int8)
        mask[[REST, *self._choices]] = 1
        return mask

    def scripted_action(self) -> int:
        return self._game.scripted_action(self._offer, self._choices)

    def episode(self) -> Episode:
        """The finished shift's metrics, log and evidence."""
        return self._game.episode()

    def _advance(self) -> tuple[Observation, dict[str, Any]]:
        game = self._game
        offer = self._offer = game.shift.advance()
        seen, masks = game.blank([offer.agent_id if offer else game.people[0]])
        self._choices = game.show(offer, seen[0], masks[0]) if offer else {}
        return seen[0], {"action_mask": masks[0]}
