import itertools

import numpy as np
import pytest
from numba import njit

from mooreforge import InputError, api
from mooreforge.worlds import joined, replay
from mooreforge.worlds.world import GOAL
from tests.evolve.tiny_worlds import tiny_maze, tiny_trail


@njit
def fewest_steps(
    states, outputs, width, following, seen, seen_with, takes, sees, end, starts, needs, limit
):
    """Over every table for these outputs, with no pruning; 0 if none solves the world."""
    best, table = 0, np.zeros(states * width, np.int64)
    for number in range(states ** len(table)):
        for digit in range(len(table)):
            table[digit] = number // states**digit % states
        total = 0
        for index in range(len(starts)):
            position, state, gone, count, solved = starts[index], 0, 0, 0, False
            for _ in range(limit):
                item = sees[position]
                there = item >= 0 and not gone >> item & 1
                state = table[state * width + (seen_with[position] if there else seen[position])]
                position, total = following[position, outputs[state]], total + 1
                if takes[position] >= 0 and not gone >> takes[position] & 1:
                    gone, count = gone | 1 << takes[position], count + 1
                solved = end[position] == GOAL or 0 < count == needs[index]
                if solved or end[position]:
                    break
            if not solved:
                total = 0
                break
        if total and (not best or total < best):
            best = total
    return best


def brute_force(world, most):
    codes = world.sensed
    seen, seen_with = (
        np.searchsorted(codes, t) for t in (world.observation, world.observation_with)
    )
    facts = len(codes), world.next, seen, seen_with, world.takes, world.sees, world.end
    for states in range(1, most + 1):
        every = itertools.product(range(4), repeat=states)
        found = {
            fewest_steps(states, np.array(o), *facts, world.starts, world.needs, world.steps)
            for o in every
        }
        if found != {0}:
            return states, min(found - {0})
    return most + 1, None


def assert_agrees(world, most):
    proof = api.prove(world, max_states=most)
    assert (proof.min_states, proof.steps) == brute_force(world, most)
    assert proof.proven == (proof.steps is not None)
    if proof.proven:
        score = replay(proof.machine, world)
        assert (score.solved, score.states, score.steps) == (True, proof.min_states, proof.steps)


@pytest.mark.parametrize("seed", range(30))
def test_trails_against_brute_force(seed):
    assert_agrees(tiny_trail(seed), 4 if seed < 4 else 3)


@pytest.mark.parametrize("seed", range(30))
def test_mazes_against_brute_force(seed):
    assert_agrees(tiny_maze(seed), 2)


@pytest.mark.parametrize("seed", range(15))
def test_several_trails_at_once_against_brute_force(seed):
    assert_agrees(joined([tiny_trail(100 * part + seed, 3, 2, 20) for part in (1, 2)]), 3)


def test_santa_fe_needs_five_states_and_405_steps(cli):
    result = cli("prove", "santafe", "--json", "-o", "best.json")
    assert result.status == 0
    expected = {"min_states": 5, "steps": 405, "proven": True, "step_limit": 500}
    assert expected.items() <= result.json.items()
    assert cli("eval", "best.json", "santafe", "--json").json["steps"] == 405


def test_out_of_budget_it_gives_the_bound_so_far(cli):
    result = cli("prove", "losaltos", "--effort", "0.001", "--json")
    assert result.status == 1
    assert 3 <= result.json["min_states"] <= 7
    assert (result.json["proven"], result.json["steps"]) == (False, None)


def test_chance_is_refused(shared):
    with pytest.raises(InputError, match="without chance"):
        api.prove(shared / "pomdp" / "tiger.95.pomdp")
