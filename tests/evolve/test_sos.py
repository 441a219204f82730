import numpy as np
import pytest

from mooreforge import Machine
from mooreforge.evolve.learning.lives import Brood, OnWorkers, learned_values, live_brood
from mooreforge.evolve.learning.sos import Rule
from mooreforge.evolve.macros import Library
from mooreforge.evolve.packing import pack
from mooreforge.evolve.places.workers import Workers
from mooreforge.worlds import load_world, replay
from tests.evolve import oracle
from tests.evolve.tiny_worlds import tiny_maze, tiny_trail


def brood(seed, states, count=1, alleles=4):
    random = np.random.default_rng(seed)
    return Brood(
        random.integers(0, alleles, (count, states), np.int32),
        np.full(count, states, np.int32),
        random.uniform(0.3, 1, count),
        random.random(count),
        random.integers(1, 2**32, count),
    )


def assert_same_as_oracle(world, one, rule, calls=None, **sequences):
    table, figures = oracle.live(
        world, one.genes[0], one.alpha[0], one.gamma[0], one.seed[0], rule, **sequences
    )
    table = table[:, world.sensed]
    assert np.array_equal(learned_values(pack(world), calls, rule, one), table)
    lives = live_brood(pack(world), calls, rule, one)
    assert tuple(lives.figures[0, 0]) == figures
    assert np.array_equal(lives.policy[0], table.argmax(axis=2).ravel())


@pytest.mark.parametrize("plus_plus", [False, True])
@pytest.mark.parametrize(
    ("name", "states"), [("santafe", 10), ("losaltos", 37), ("sanmateo", 8), ("aliased28", 7)]
)
def test_the_table_equals_the_papers_entry_for_entry(name, states, plus_plus):
    world = load_world(name)
    rule = Rule(12, world.best_step_reward, plus_plus, plus_plus)
    for seed in range(2):
        assert_same_as_oracle(world, brood(seed, states), rule)


@pytest.mark.parametrize("seed", range(40))
def test_long_lives_that_settle_are_cut_short_without_a_trace(seed):
    world = (tiny_trail if seed % 2 else tiny_maze)(seed)
    rule = Rule(400, world.best_step_reward, seed % 4 < 2, seed % 3 == 0)
    assert_same_as_oracle(world, brood(seed, 1 + seed % 6), rule)


@pytest.mark.parametrize("states", [16, 17, 256, 257, 600])
def test_trees_of_every_height_equal_the_papers_rows(states):
    world = tiny_trail(states, steps=40)
    for plus_plus in False, True:
        assert_same_as_oracle(world, brood(states, states), Rule(6, 1.0, plus_plus, plus_plus))


@pytest.mark.parametrize("most", [16, 40])
@pytest.mark.parametrize("tiny", [tiny_maze, tiny_trail])
@pytest.mark.parametrize("seed", range(6))
def test_lives_of_unequal_length_equal_the_papers_in_lockstep_or_alone(seed, tiny, most):
    world, many = tiny(seed), brood(seed, most, count=2 + seed)
    many.size[1:] = np.random.default_rng(seed).integers(1, most, len(many.size) - 1)
    rule = Rule(60, world.best_step_reward, seed % 4 < 2, seed % 3 == 0)
    lives = live_brood(pack(world), None, rule, many)
    for (genes, size, *rest), figures, policy in zip(zip(*many, strict=True), *lives, strict=True):
        table, expected = oracle.live(world, genes[:size], *rest, rule)
        best = table[:, world.sensed].argmax(axis=2).ravel()
        assert tuple(figures[0]) == expected
        assert np.array_equal(policy[: len(best)], best)


def test_macroactions_learn_as_their_sequences_do():
    world = load_world("santafe")
    macros = Library(world, ["probe", "sweep"]).tables(world.sensed)
    paper = [3, 3, 1, 1, 1, 2, 3, 3], [3, 1, 1, 1, 1, 3, 1, 1, 1, 2, 3, 3]
    for seed in range(4):
        one = brood(seed, 9, alleles=6)
        assert_same_as_oracle(world, one, Rule(20, 1.0), macros, macros=paper, stop=1)


def test_frozen_figures_are_those_of_a_replay():
    world, many = load_world("sanmateo"), brood(5, 6, count=20)
    lives = live_brood(pack(world), None, Rule(90, 1.0, True, True), many)
    for genes, policy, figures in zip(many.genes, lives.policy, lives.figures[:, 1], strict=True):
        machine = Machine.from_table(world.actions, world.observations, genes, policy.reshape(6, 2))
        score = replay(machine, world)
        assert (score.solved_episodes, score.reward, score.steps) == tuple(figures[[0, 1, 3]])


def test_a_life_does_not_depend_on_its_neighbours():
    tables, many, rule = pack(load_world("aliased28")), brood(1, 8, 70), Rule(30, 10.0, True, True)
    together = live_brood(tables, None, rule, many)
    pieces = list(OnWorkers(Workers(3))(tables, None, rule, many))
    assert len(pieces) > 1
    assert np.array_equal(np.concatenate([piece.policy for piece in pieces]), together.policy)
