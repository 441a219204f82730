"""A world as the on-chip learner sees it, and the software kernel as that learner's reference."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mooreforge.errors import InputError
from mooreforge.evolve.freezing import Freezer, is_certain
from mooreforge.evolve.learning.lives import Brood, live_brood
from mooreforge.evolve.learning.sos import Rule
from mooreforge.evolve.tables import Box, Outcome, Start
from mooreforge.hdl.learner.config import LearnerConfig
from mooreforge.hdl.world_tables import WorldTables, factor
from mooreforge.machine import Machine
from mooreforge.worlds.world import RUNNING, AnyWorld, Ints, World

Percept = dict[str, int]
# What the learner is shown, and the action that it must answer with, if that is performed.
Exchange = tuple[Percept, int | None]


@dataclass(frozen=True)
class Task:
    world: World

    @classmethod
    def of(cls, world: AnyWorld) -> "Task":
        if not isinstance(world, World) or not is_certain(world):
            raise InputError(
                f"the on-chip learner needs tables without chance; {world.name} has none"
            )
        if (world.reward % 1).any() or world.bonus % 1:
            raise InputError(
                f"the on-chip learner needs whole rewards, unlike those of {world.name}"
            )
        return cls(world)

    @cached_property
    def seen(self) -> World:
        """The world with only the observations that occur, numbered as the kernel numbers them."""
        world, codes = self.world, self.world.sensed
        number = np.zeros(len(world.observations), np.int32)
        number[codes] = np.arange(len(codes))
        return replace(
            world,
            observations=tuple(world.observations[code] for code in codes),
            observation=number[world.observation],
            observation_with=number[world.observation_with],
        )

    @cached_property
    def tables(self) -> WorldTables:
        return factor(self.seen)

    def config(self, states: int, **choices: Any) -> LearnerConfig:
        world = self.seen
        rewards = world.step_rewards
        sizes = states, len(world.observations), len(world.actions)
        return LearnerConfig(*sizes, (int(rewards[0]), int(rewards[1])), **choices)

    def machine(self, genes: Ints, policy: Ints) -> Machine:
        return Freezer(self.world).freeze(genes, policy)[0]

    def exchanges(self, rule: Rule, individual: Brood) -> list[Exchange]:
        """Every step of the software kernel's life, the frozen round included."""
        recorder = _Recorder(self.seen)
        live_brood(recorder, None, rule, individual)
        count, trials = recorder.episodes, recorder.trials
        learning, frozen = trials[:-count], trials[-count:]
        # The kernel leaves out rounds that it knows to repeat the last.
        while len(learning) < rule.trials:
            learning += learning[-count:]
        return [exchange for trial in learning for exchange in trial] + [
            (percept | {"frozen": 1}, action) for trial in frozen for percept, action in trial
        ]


def rule_for(config: LearnerConfig, trials: int, *, plus_plus: bool) -> Rule:
    """The kernel's rule that this learner follows."""
    optimism = float(config.rewards[1])
    return Rule(trials, optimism, plus_plus, plus_plus, config.word_bits, config.fraction_bits)


class _Recorder(Box):
    """The kernel runs as plain Python on a box, so a box sees each action."""

    def __init__(self, world: World) -> None:
        self._world, self.episodes = world, len(world.starts)
        self.actions, self.observations = len(world.actions), len(world.observations)
        self.trials: list[list[Exchange]] = []

    def begin(self, random: int) -> Start:
        self.episode = episode = self._world.episode(len(self.trials) % self.episodes)
        self.trials.append([({"observation": episode.observation, "first": 1}, None)])
        return 0, episode.observation, episode.limit, 0, random

    def advance(self, action: int, random: int) -> Outcome:
        episode, trial = self.episode, self.trials[-1]
        reward = episode.step(int(action))
        trial[-1] = trial[-1][0], int(action)
        final = int(episode.end != RUNNING)
        trial.append(
            ({"observation": episode.observation, "reward": int(reward), "final": final}, None)
        )
        return 0, episode.observation, reward, episode.end, 0, random
