"""A world as data: the one form that kernels, benches and on-chip worlds all read."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mooreforge.errors import InputError
from mooreforge.worlds.sensors import Sensor

# Values of `World.end`, and of `Episode.end`.
RUNNING, GOAL, FAILED = 0, 1, 2
NO_ITEM = -1
MAX_STEPS = 100_000_000

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Scene:
    """Where a run of positions lies on a grid: for pictures, and to factor the tables."""

    name: str
    kind: Literal["trail", "maze"]
    rows: tuple[str, ...]
    headings: int  # 4 on trails (west, north, east, south), 1 in mazes
    first_position: int = 0

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.rows), len(self.rows[0]), self.headings

    def locate(self, position: int) -> tuple[int, int, int] | None:
        """Row, column and heading; None once the agent has left the grid."""
        cell, heading = divmod(position - self.first_position, self.headings)
        row, column = divmod(cell, len(self.rows[0]))
        return (row, column, heading) if 0 <= row < len(self.rows) else None


@dataclass(frozen=True, eq=False)
class Chance:
    """Distributions in place of table entries.

    The outcomes of `action` at `position` are the indices from `offsets[entry]` up to
    `offsets[entry + 1]`, where `entry = position * len(actions) + action`. They replace the
    world's `next` and `reward`, and every observation but the first. What is observed depends
    only on the action and on the position that it led to.
    """

    offsets: Ints
    probability: Floats
    next: Ints
    reward: Floats
    observation: Ints
    start_probability: Floats  # one for each of `World.starts`
    endless: bool = False  # the value counts every step; the limit only ends sampled episodes
    costs: bool = False  # the rewards are a file's costs, negated
    target: float | None = None  # the expected reward that counts as solving the world


class Episode(ABC):
    """One run through a world, played from Python."""

    observation: int
    position: int | None = None
    taken: int = NO_ITEM  # the consumable that the last step took
    end: int = RUNNING
    steps: int = 0
    limit: int

    @property
    def done(self) -> bool:
        return self.end != RUNNING or self.steps >= self.limit

    @abstractmethod
    def step(self, action: int) -> float:
        """Perform the action and return its reward."""

    def frame(self) -> dict[str, Any] | None:
        """Where agents and things stand now, in a world that has such a picture."""
        return None


class _Pictured:
    def _repr_svg_(self: Any) -> str:
        from mooreforge.report.pictures import world_picture  # only notebooks come here

        return world_picture(self)


@dataclass(frozen=True, eq=False)
class World(_Pictured):
    """Tables over positions. A machine must do the task from every start.

    A consumable (food) has one flag, restored for each episode. While it is there, arriving at a
    position that `takes` it earns `bonus`, and a position that `sees` it gives
    `observation_with` instead of `observation`.
    """

    name: str
    actions: tuple[str, ...]
    observations: tuple[str, ...]
    starts: Ints  # [start] position
    limits: Ints  # [start] most steps
    needs: Ints  # [start] consumables whose taking is the goal; 0 for none
    next: Ints  # [position, action]
    reward: Floats  # [position, action]
    observation: Ints  # [position]
    end: NDArray[np.int8]  # [position]
    takes: Ints  # [position] consumable or NO_ITEM
    sees: Ints  # [position] consumable or NO_ITEM
    observation_with: Ints  # [position]
    items: int = 0
    bonus: float = 0.0
    chance: Chance | None = None
    discount: float | None = None  # set where the score is an expected discounted value
    prefer: Literal["states", "steps"] = "states"  # what breaks a tie in reward
    scenes: tuple[Scene, ...] = ()  # [start], for worlds on grids
    position_names: tuple[str, ...] = ()  # [position], where the world's author named them

    @classmethod
    def without_items(
        cls,
        name: str,
        actions: Sequence[str],
        observations: Sequence[str],
        *,
        starts: Sequence[int] | Ints,
        steps: int,
        next: Ints,
        reward: Floats,
        observation: Ints,
        end: NDArray[np.int8],
    ) -> "World":
        """A world with no consumables and one step limit."""
        nothing = np.full(len(observation), NO_ITEM, np.int32)
        return cls(
            name,
            tuple(actions),
            tuple(observations),
            starts=np.asarray(starts, np.int32),
            limits=np.full(len(starts), steps, np.int32),
            needs=np.zeros(len(starts), np.int32),
            next=next,
            reward=reward,
            observation=observation,
            end=end,
            takes=nothing,
            sees=nothing,
            observation_with=observation,
        )

    @property
    def positions(self) -> int:
        return len(self.observation)

    @property
    def steps(self) -> int:
        """The step limit of one episode; the largest, where starts differ."""
        return int(self.limits.max())

    @cached_property
    def has_goal(self) -> bool:
        return bool(self.needs.any() or (self.end == GOAL).any())

    @cached_property
    def sensed(self) -> Ints:
        """The observations that can occur, in order. Searches spend nothing on the others."""
        occurs = np.zeros(len(self.observations), bool)
        if self.chance is not None:
            occurs[self.chance.observation] = occurs[self.observation[self.starts]] = True
        else:
            # On a grid, walls are positions that nothing leads to.
            entered = np.zeros(self.positions, bool)
            entered[self.starts] = True
            own = np.arange(self.positions, dtype=np.int32)
            for targets in self.next.T:
                entered[targets[targets != own]] = True
            occurs[self.observation[entered]] = True
            occurs[self.observation_with[entered & (self.sees != NO_ITEM)]] = True
        return np.flatnonzero(occurs).astype(np.int32)

    @cached_property
    def best_step_reward(self) -> float:
        """The largest reward of one step: SOS's optimistic value."""
        rewards = self.reward if self.chance is None else self.chance.reward
        return float(rewards.max()) + max(self.bonus, 0.0)

    @cached_property
    def step_rewards(self) -> tuple[float, float]:
        """The least and the largest reward of one step, in a world without chance."""
        return float(self.reward.min()) + min(self.bonus, 0.0), self.best_step_reward

    def with_steps(self, steps: int) -> "World":
        chance = self.chance and replace(self.chance, endless=False)
        return replace(self, limits=np.full_like(self.limits, steps), chance=chance)

    def episode(self, index: int = 0) -> Episode:
        """The episode from start number `index`; with chance, the one that `index` seeds."""
        return _TableEpisode(self, index)


class BlackBox(_Pictured, ABC):
    """A world that cannot be tabled. It learns slowly and has no proof and no on-chip copy."""

    name: str
    actions: tuple[str, ...]
    observations: tuple[str, ...]
    steps: int
    has_goal: bool = False
    target: float | None = None  # the mean reward that counts as solving the world
    sensors: tuple[Sensor, ...] = ()  # where observations are thresholded readings

    @abstractmethod
    def episode(self, index: int = 0) -> Episode:
        """The episode that `index` seeds. Beginning one may abandon the one before."""

    @property
    def sensed(self) -> Ints:
        return np.arange(len(self.observations), dtype=np.int32)

    def with_steps(self, steps: int) -> "BlackBox":
        changed = copy.copy(self)
        changed.steps = steps
        return changed

    def tables(self) -> World | None:
        """The box's own account of its rules, where it gives one. Only the search uses it."""
        return None


AnyWorld = World | BlackBox


class _TableEpisode(Episode):
    position: int

    def __init__(self, world: World, index: int) -> None:
        self._world = world
        self._gone: set[int] = set()
        if world.chance is not None:
            self._random = np.random.default_rng(index)
            index = self._draw(world.chance.start_probability)
        self.limit = world.limits.item(index)
        self._needs = world.needs.item(index)
        self.position = world.starts.item(index)
        self.observation = self._look()

    def step(self, action: int) -> float:
        world, chance = self._world, self._world.chance
        if chance is None:
            reward = world.reward.item(self.position, action)
            self.position = world.next.item(self.position, action)
        else:
            entry = self.position * len(world.actions) + action
            first, last = chance.offsets[entry : entry + 2]
            outcome = first + self._draw(chance.probability[first:last])
            reward, self.position = chance.reward.item(outcome), chance.next.item(outcome)
        self.steps += 1
        self.end = world.end.item(self.position)
        item = world.takes.item(self.position)
        self.taken = NO_ITEM if item in self._gone else item
        if self.taken != NO_ITEM:
            self._gone.add(item)
            reward += world.bonus
            if len(self._gone) == self._needs:
                self.end = GOAL
        self.observation = self._look() if chance is None else chance.observation.item(outcome)
        return reward

    def _look(self) -> int:
        item = self._world.sees.item(self.position)
        present = item != NO_ITEM and item not in self._gone
        table = self._world.observation_with if present else self._world.observation
        return table.item(self.position)

    def _draw(self, weights: Floats) -> int:
        bounds = weights.cumsum()
        return int(bounds.searchsorted(self._random.random() * bounds[-1], side="right"))


def joined(worlds: Sequence[World], name: str | None = None) -> World:
    """One world with the starts of all: a machine solves it by solving each."""
    first = worlds[0]
    if len(worlds) == 1:
        return first if name is None else replace(first, name=name)
    for world in worlds:
        if world.chance is not None:
            raise InputError(f"{world.name} has chance in it, so it can only be learned alone")
        if (world.actions, world.observations) != (first.actions, first.observations):
            raise InputError(
                f"{first.name} and {world.name} differ in their actions or observations, "
                "so one machine cannot serve both"
            )
    origins = np.cumsum([0] + [world.positions for world in worlds]).tolist()
    first_items = np.cumsum([0] + [world.items for world in worlds]).tolist()

    def stacked(table: str, shifts: Sequence[int] = ()) -> NDArray:
        parts = [getattr(world, table) for world in worlds]
        for index, shift in enumerate(shifts[:-1]):
            parts[index] = np.where(parts[index] == NO_ITEM, NO_ITEM, parts[index] + shift)
        return np.concatenate(parts)

    return replace(
        first,
        name=name or " + ".join(world.name for world in worlds),
        starts=stacked("starts", origins),
        limits=stacked("limits"),
        needs=stacked("needs"),
        next=stacked("next", origins),
        reward=stacked("reward"),
        observation=stacked("observation"),
        end=stacked("end"),
        takes=stacked("takes", first_items),
        sees=stacked("sees", first_items),
        observation_with=stacked("observation_with"),
        items=first_items[-1],
        prefer="states",  # the smallest machine for several worlds is the likeliest to suit more
        position_names=(),
        scenes=tuple(
            replace(scene, first_position=scene.first_position + origin)
            for world, origin in zip(worlds, origins, strict=False)
            for scene in world.scenes
        ),
    )
