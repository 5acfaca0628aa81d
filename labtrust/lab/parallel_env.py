"""The PettingZoo environment: each person is an agent, and all share one reward."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gymnasium import spaces
from gymnasium.error import InvalidAction, ResetNeeded

from labtrust.errors import missing_extra, unknown
from labtrust.lab.environments.game import REST, Game, Mask, Observation
from labtrust.lab.episode import Episode
from labtrust.lab.schedulers import Job, Offer

try:
    from pettingzoo import ParallelEnv
except ModuleNotFoundError as error:
    raise missing_extra("env", "The PettingZoo environment") from error

Observations = dict[str, dict[str, Observation | Mask]]
Infos = dict[str, dict[str, Any]]


class LabParallelEnv(ParallelEnv):  # type: ignore[misc]
    """A step happens whenever someone is free and has work to choose. The others are ignored."""

    metadata = {"name": "labtrust_lab_v0", "render_modes": []}
    render_mode = None

    def __init__(
        self,
        policy: str | Path | None = None,
        reward_config: Mapping[str, float] | None = None,
        **setup: object,
    ) -> None:
        game = self._game = Game(setup, policy, reward_config)
        self.action_names = game.actions
        self.possible_agents = list(game.people)
        self.agents: list[str] = []
        self.action_spaces = {name: spaces.Discrete(len(game.actions)) for name in game.people}
        self.observation_spaces = {
            name: spaces.Dict(
                observation=game.observation_space(),
                action_mask=spaces.MultiBinary(len(game.actions)),
            )
            for name in game.people
        }
        self._offers: dict[str, Offer] = {}
        self._choices: dict[str, dict[int, Job]] = {}

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        self._game.reset(seed)
        self.agents = list(self.possible_agents)
        if seed is not None:
            for number, space in enumerate(self.action_spaces.values()):
                space.seed(seed * len(self.agents) + number)
        return self._advance(), {name: {} for name in self.agents}

    def step(
        self, actions: Mapping[str, object]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        game, people = self._game, self.agents
        if not people:
            raise ResetNeeded("no shift is open; call reset()")
        if not actions.keys() <= self.action_spaces.keys():
            name = next(name for name in actions if name not in self.action_spaces)
            raise InvalidAction(unknown("agent", name, people))
        numbers = {name: game.number(actions.get(name, REST)) for name in self._offers}
        masked, first = 0, True
        for name, number in numbers.items():
            masked += self._act(name, number, first=first)
            first = False
        observations = self._advance()
        reward = game.collect_reward(masked)
        if closed := game.shift.closed:
            self.agents = []
        return (
            observations,
            dict.fromkeys(people, reward),
            dict.fromkeys(people, closed),
            dict.fromkeys(people, False),
            {name: {} for name in people},
        )

    def scripted_actions(self) -> dict[str, int]:
        actions = dict.fromkeys(self.agents, REST)
        for name, offer in self._offers.items():
            actions[name] = self._game.scripted_action(offer, self._choices[name])
        return actions

    def episode(self) -> Episode:
        """The finished shift's metrics, log and evidence."""
        return self._game.episode()

    def _act(self, person: str, number: int, *, first: bool) -> bool:
        """Whether the action was masked. If a colleague took the job first, the action lapses."""
        game, shift = self._game, self._game.shift
        job = self._choices[person].get(number)
        if first:
            shift.give(person, job)
        elif offer := shift.place.floor.offer_to(person):
            if job is None:
                shift.give(person, None)
            elif still := game.choices(offer).get(number):
                shift.give(person, still[0])
        return job is None and number != REST

    def _advance(self) -> Observations:
        game, shift = self._game, self._game.shift
        first = shift.advance()
        observations = {
            name: {"observation": seen, "action_mask": mask}
            for name, seen, mask in zip(game.people, *game.blank(game.people), strict=False)
        }
        self._offers = {}
        for offer in shift.place.floor.offers(first) if first else ():
            name = offer.agent_id
            own = observations[name]
            self._offers[name] = offer
            self._choices[name] = game.show(offer, own["observation"], own["action_mask"])
        return observations
