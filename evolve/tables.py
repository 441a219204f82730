"""A world packed for the kernels, and the one function that steps it there."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from mooreforge.arithmetic import fraction, next_random
from mooreforge.evolve.compiled import at, portable, wide
from mooreforge.worlds.replay import TRAINING_SEED
from mooreforge.worlds.world import GOAL, RUNNING, BlackBox, Floats, Ints

# What one step returns: position, observation, reward, end, consumables left, random state.
Outcome = tuple[int, int, float, int, int, int]
# What a start returns: position, observation, step limit, consumables left, random state.
Start = tuple[int, int, int, int, int]

SAMPLED_EPISODES = 10  # in a round of trials, where episodes differ by chance

# A move is one word: the change of position, the observation there, the end, and these flags.
STRIDE_SHIFT, OBSERVATION_SHIFT, END_SHIFT = 32, 16, 3
EVENTFUL, TAKES, SEES = 1, 2, 4  # without the first, all but the stride is 0, and so is the reward


class Tables(NamedTuple):
    """A world without chance. Observations are renumbered to those that occur (`World.sensed`).

    Positions of one kind share their moves, so that a large grid still fits in the caches.
    """

    actions: int
    observations: int
    episodes: int
    items: int
    kind: Ints  # [position] where its row begins in the next two
    moves: NDArray[np.int64]  # [kind + action]
    reward: Floats
    observation_with: Ints  # [position]
    takes: Ints
    sees: Ints
    bonus: float
    starts: Ints
    first_observation: Ints
    limits: Ints
    needs: Ints


class ChanceTables(NamedTuple):
    actions: int
    observations: int
    episodes: int
    items: int
    offsets: Ints
    probability: Floats
    next: Ints
    reward: Floats
    observation: Ints
    end: NDArray[np.int8]
    start_probability: Floats
    starts: Ints
    first_observation: Ints
    limits: Ints


class Box:
    """A black box behind the kernels' calls, which then run as plain Python."""

    episodes = SAMPLED_EPISODES
    items = 0

    def __init__(self, world: BlackBox) -> None:
        self.world = world
        self.actions, self.observations = len(world.actions), len(world.observations)

    def begin(self, random: int) -> Start:
        random = next_random(int(random))
        self.episode = self.world.episode(TRAINING_SEED + random)
        return 0, self.episode.observation, self.episode.limit, 0, random

    def advance(self, action: int, random: int) -> Outcome:
        reward = self.episode.step(int(action))
        end = self.episode.end or (TRUNCATED if self.episode.done else RUNNING)
        return 0, self.episode.observation, reward, end, 0, random


TRUNCATED = -1  # the box ran out of time early: the episode stops, but the update bootstraps

Packed = Tables | ChanceTables | Box


def begin(world: Any, episode: int, random: int) -> Start:
    """Start an episode."""
    if isinstance(world, Box):
        return world.begin(random)
    return (_begin if isinstance(world, Tables) else _begin_by_chance)(world, episode, random)


def advance(
    world: Any, position: int, action: int, left: int, taken: NDArray, visit: int, random: int
) -> Outcome:
    """Take one step. Consumable `i` is gone while `taken[i] >= visit`; visits count upwards."""
    if isinstance(world, Box):
        return world.advance(action, random)
    step = _advance if isinstance(world, Tables) else _advance_by_chance
    return step(world, position, action, left, taken, visit, random)


def _begin(world: Any, episode: int, random: int) -> Start:
    return (
        wide(world.starts[episode]),
        wide(world.first_observation[episode]),
        wide(world.limits[episode]),
        wide(world.needs[episode]),
        random,
    )


def _advance(
    world: Any, position: int, action: int, left: int, taken: NDArray, visit: int, random: int
) -> Outcome:
    entry = at(world.kind[at(position)] + action)
    move = world.moves[entry]
    position += move >> STRIDE_SHIFT
    # On a guessed branch, the machine need not wait for the world to learn that it sees nothing.
    observation, reward, end = 0, 0.0, RUNNING
    if move & EVENTFUL:
        here, reward = at(position), world.reward[entry]
        observation, end = move >> OBSERVATION_SHIFT & 0xFFFF, move >> END_SHIFT & 3
        if move & TAKES and taken[at(world.takes[here])] < visit:
            taken[at(world.takes[here])] = visit
            reward += world.bonus
            left -= 1
            if left == 0:
                end = GOAL
        if move & SEES and taken[at(world.sees[here])] < visit:
            observation = world.observation_with[here]
    return position, observation, reward, end, left, random


@portable
def _draw(probability: Floats, first: int, last: int, random: int) -> int:
    rest = fraction(random)
    while first < last - 1:
        rest -= probability[at(first)]
        if rest < 0:
            break
        first += 1
    return first


def _begin_by_chance(world: Any, episode: int, random: int) -> Start:
    random = next_random(random)
    start = _draw(world.start_probability, wide(0), len(world.starts), random)
    position, observation = world.starts[start], world.first_observation[start]
    return (
        wide(position),
        wide(observation),
        wide(world.limits[start]),
        wide(0),
        random,
    )


def _advance_by_chance(
    world: Any, position: int, action: int, left: int, taken: NDArray, visit: int, random: int
) -> Outcome:
    entry = position * world.actions + action
    random = next_random(random)
    first, last = wide(world.offsets[entry]), wide(world.offsets[entry + 1])
    outcome = _draw(world.probability, first, last, random)
    position, observation = wide(world.next[outcome]), wide(world.observation[outcome])
    return position, observation, world.reward[outcome], wide(world.end[position]), left, random


@overload(begin, strict=False)
def _compile_begin(world: Any, episode: Any, random: Any) -> Any:
    return _begin if world.instance_class is Tables else _begin_by_chance


@overload(advance, strict=False)
def _compile_advance(
    world: Any, position: Any, action: Any, left: Any, taken: Any, visit: Any, random: Any
) -> Any:
    return _advance if world.instance_class is Tables else _advance_by_chance
