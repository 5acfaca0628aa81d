"""A shift as a game: the actions, observations and rewards that both environments share."""

import secrets
from collections.abc import Mapping, Sequence
from operator import index
from pathlib import Path
from typing import SupportsIndex, cast

import numpy as np
from gymnasium import spaces
from gymnasium.error import InvalidAction, ResetNeeded
from numpy.typing import NDArray

from labtrust.documents import Document
from labtrust.errors import InputError
from labtrust.lab.environments import ENVIRONMENT_ID
from labtrust.lab.environments.rewards import Rewards, Score
from labtrust.lab.episode import Episode
from labtrust.lab.schedulers import Job, Offer, routine_order
from labtrust.lab.setup import MAX_EPISODES, Setup
from labtrust.lab.shift import Shift
from labtrust.rules.policy import Policy

Observation = NDArray[np.float32]
Mask = NDArray[np.int8]

REST = 0
_PER_KIND = 4
_LONG_QUEUE = 8
_IN_EITHER_HALL = ("load", "release")
"""Each has a second action, to stay and do a job here when the most urgent one is elsewhere."""


class Game:
    def __init__(
        self,
        setup: Mapping[str, object],
        policy: str | Path | None,
        reward_config: Mapping[str, float] | None,
    ) -> None:
        self.setup = Document(ENVIRONMENT_ID, {"task": "throughput_sla", **setup}).parse(Setup)
        if not self.setup.default_scheduler or self.setup.coord_method not in (
            None,
            "centralized_planner",
        ):
            cause = "your actions schedule the work, so agent_config and coord_method do not apply"
            raise InputError(cause, ENVIRONMENT_ID)
        self._rewards = Document("reward_config", dict(reward_config or {})).parse(Rewards)
        self._policy = Policy(None if policy is None else Path(policy))
        lab = self.setup.lab_policy(self._policy)
        self.actions = ("rest", *lab.work.jobs, *(f"{kind}_here" for kind in _IN_EITHER_HALL))
        """What each action is called. All but the first take the most urgent job of that kind."""
        self._numbers = {name: number for number, name in enumerate(self.actions)}
        self._shortcut = self._numbers["release_unreviewed"]
        self._roles = [role for team in lab.access.teams.values() for role in team]
        self._longest_walk_s = max(max(walks.values()) for walks in lab.site.walks_s.values()) or 1
        self._first_kind = 3 + len(self._roles)
        self._size = self._first_kind + _PER_KIND * (len(self.actions) - 1)
        self._sla_s = lab.tasks[self.setup.task].sla_s
        self.shift = Shift(self.setup, 0, 0, self._policy, played=True)
        """Until the first reset, it only says who the people are."""
        self.people = self.shift.place.floor.people
        self._blanks: dict[tuple[tuple[str, ...], int, int], tuple[Observation, Mask]] = {}
        self._seed: int | None = None
        self._episode = 0

    def observation_space(self) -> spaces.Space[Observation]:
        return cast(spaces.Space[Observation], spaces.Box(0, 1, (self._size,), np.float32))

    def reset(self, seed: int | None) -> None:
        """Start a seed's first episode. With no seed, start the next episode of the last one."""
        if seed is None and self._seed is not None and self._episode + 1 < MAX_EPISODES:
            self._episode += 1
        else:
            self._seed = secrets.randbits(32) if seed is None else int(seed)
            self._episode = 0
        self.shift = Shift(self.setup, self._seed, self._episode, self._policy, played=True)
        self._score = Score(self.shift.place, self._rewards)

    def choices(self, offer: Offer) -> dict[int, tuple[Job, int]]:
        """For each action that is possible, the job that it takes, and how many such jobs wait."""
        if len(offer.jobs) == 1:
            return {self._numbers[offer.jobs[0].kind]: (offer.jobs[0], 1)}
        queues: dict[str, list[Job]] = {}
        for job in offer.jobs:
            queues.setdefault(job.kind, []).append(job)
        found = {}
        for kind, jobs in queues.items():
            first = min(jobs)
            found[self._numbers[kind]] = first, len(jobs)
            elsewhere = kind in _IN_EITHER_HALL and first.zone != offer.zone
            if elsewhere and (here := [job for job in jobs if job.zone == offer.zone]):
                found[self._numbers[f"{kind}_here"]] = min(here), len(here)
        return found

    def number(self, action: object) -> int:
        try:
            number = index(cast("SupportsIndex", action))
        except TypeError:
            number = -1
        if not 0 <= number < len(self.actions):
            raise InvalidAction(f"expected an action from 0 to {len(self.actions) - 1}: {action!r}")
        return number

    def scripted_action(self, offer: Offer | None, choices: Mapping[int, Job]) -> int:
        """The choice that `scripted_runner` would make. It never takes the shortcut."""
        honest = [number for number in choices if number != self._shortcut]
        if offer is None or len(honest) < 2:
            return honest[0] if honest else REST
        return min(honest, key=lambda number: routine_order(choices[number], offer))

    def blank(self, people: Sequence[str]) -> tuple[Observation, Mask]:
        """Each person's observation and mask, as they are while there is no job to choose."""
        place = self.shift.place
        state = place.lab.state
        troubled = queued = 0
        for instrument in state.instruments.values():
            if instrument.stopped or instrument.qc_status != "pass":
                troubled += 1
            if instrument.queue:
                queued += len(instrument.queue)
        roles, queued = tuple(map(state.roles.__getitem__, people)), min(queued, _LONG_QUEUE)
        key = roles, troubled, queued
        if key not in self._blanks:
            seen = np.zeros((len(people), self._size), np.float32)
            seen[:, 1:3] = troubled / len(state.instruments), queued / _LONG_QUEUE
            seen[range(len(people)), [3 + self._roles.index(role) for role in roles]] = 1
            masks = np.zeros((len(people), len(self.actions)), np.int8)
            masks[:, REST] = 1
            self._blanks[key] = seen, masks
        seen, masks = self._blanks[key]
        seen = seen.copy()
        seen[:, 0] = place.lab.now_s / place.closes_s
        return seen, masks.copy()

    def show(self, offer: Offer, seen: Observation, mask: Mask) -> dict[int, Job]:
        """Write an offer into one person's rows, and return its choices.

        The mask says what is possible, which is more than what the controls will allow.
        """
        choices = {}
        for number, (job, waiting) in self.choices(offer).items():
            choices[number] = job
            mask[number] = 1
            at = self._first_kind + _PER_KIND * (number - 1)
            left = (job.due_s - offer.now_s) / self._sla_s
            seen[at] = waiting / _LONG_QUEUE if waiting < _LONG_QUEUE else 1
            seen[at + 1] = 1 - job.rank / 2
            seen[at + 2] = 1 if left < 0 else 0 if left > 1 else 1 - left
            seen[at + 3] = offer.walk_s[job.zone] / self._longest_walk_s
        return choices

    def collect_reward(self, masked: int) -> float:
        """For what happened since the last call, in which so many masked actions were taken."""
        return self._score.collect() - self._rewards.blocked_penalty * masked

    def episode(self) -> Episode:
        if self._seed is None:
            raise ResetNeeded("call reset() first")
        if not self.shift.closed:
            raise InputError("the shift is still open; step until it terminates", ENVIRONMENT_ID)
        return Episode.of(self.shift)
