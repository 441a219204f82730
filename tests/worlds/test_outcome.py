from dataclasses import replace

import numpy as np
import pytest

from mooreforge import Machine
from mooreforge.worlds import WorldOptions, grid_world, joined, play, replay
from mooreforge.worlds.outcome import Outcome, outcome
from mooreforge.worlds.world import GOAL, MAX_STEPS
from tests.evolve.test_packing import tangle
from tests.evolve.tiny_worlds import tiny_maze, tiny_trail


def step_by_step(machine, world):
    total = Outcome()
    for index in range(len(world.starts)):
        episode, state = world.episode(index), machine.start
        for step in play(machine, episode):
            total.transitions.add((state, step.observation))
            total.reward, state = total.reward + step.reward, step.state
        total.steps += episode.steps
        total.solved += episode.end == GOAL
    return total


def from_everywhere(seed):
    """Runs join each other, and limits that differ cut some of them short."""
    world, limits = tangle(60 + seed, 3), np.random.default_rng(seed).integers(1, 80, 60)
    return replace(world, starts=np.arange(60), limits=limits, needs=np.zeros(60, int))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(
    "make",
    [
        lambda seed: joined([tiny_trail(seed + part, 5, 6, 150 + seed) for part in (0, 100)]),
        lambda seed: tiny_maze(seed, 5, 6, 1 + 3 * seed),
        from_everywhere,
    ],
)
def test_shortcuts_change_nothing(make, seed):
    world, random = make(seed), np.random.default_rng(seed)
    for states in 1, 2, 3, 5, 8, 13:
        table = random.integers(states, size=(states, len(world.observations))).tolist()
        outputs = random.integers(4, size=states).tolist()
        machine = Machine.from_table(world.actions, world.observations, outputs, table)
        assert outcome(machine, world) == step_by_step(machine, world)


@pytest.mark.parametrize(("action", "solved"), [("west", 0), ("east", 20_000)])
def test_billions_of_steps_are_counted_without_being_played(action, solved):
    world = grid_world("." * 20_000 + "G", "corridor", WorldOptions(steps=MAX_STEPS))
    if not solved:
        world = replace(world, starts=world.starts[:100])
    code = world.actions.index(action)
    score = replay(Machine.from_table(world.actions, world.observations, [code], [[0] * 16]), world)
    assert score.solved_episodes == solved
    if solved:
        assert (score.reward, score.steps) == (10 * solved, sum(range(solved + 1)))
    else:
        assert (score.reward, score.steps) == (sum(range(100)) - 100 * MAX_STEPS, 100 * MAX_STEPS)
