import numpy as np
import pytest

from mooreforge.evolve.freezing import Freezer
from mooreforge.evolve.guide import guide_for
from mooreforge.evolve.packing import pack
from mooreforge.evolve.polish.chains import Chain, run_chain
from mooreforge.evolve.polish.elites import Table, elites_of
from mooreforge.evolve.polish.replay import NEVER, Terms
from mooreforge.worlds import load_world, replay
from tests.evolve.tiny_worlds import tiny_maze, tiny_trail

WORLDS = [
    *(lambda name=name: load_world(name) for name in ("santafe", "sanmateo", "aliased28")),
    *(lambda seed=seed: tiny_trail(seed, 6, 8, 80) for seed in range(4)),
    *(lambda seed=seed: tiny_maze(seed, 4, 5, 40) for seed in range(4)),
]


@pytest.mark.parametrize("make", WORLDS)
def test_resumed_runs_score_as_whole_replays_do(make):
    world, random = make(), np.random.default_rng(0)
    tables, guide, freezer = pack(world), guide_for(world), Freezer(world)
    checked = 0
    for seed in range(1, 9):
        genes = Table.random(9, tables.observations, guide.actions, random).genes
        chain = Chain(genes, Terms(9, 20.0, NEVER), 20.0, 8.0, 1_000_000, seed)
        for elite in elites_of(run_chain(tables, guide, chain), tables.observations):
            machine, _ = freezer.freeze(elite.table.outputs, elite.table.next.ravel())
            score = replay(machine, world)
            assert score.solved == elite.solved
            assert score.states <= elite.size
            if elite.solved:
                assert (score.reward, score.steps) == (elite.merit[1], elite.steps)
            elif world.items:
                assert score.reward == elite.merit[1]
            checked += 1
    assert checked > 16


def test_resizing_keeps_a_valid_table():
    random, actions = np.random.default_rng(1), np.arange(4, dtype=np.int32)
    table = Table.random(7, 3, actions, random)
    for size in range(1, 12):
        resized = table.resized(size, actions, random)
        assert resized.next.shape == (size, 3)
        assert 0 <= resized.next.min() <= resized.next.max() < size
        assert size < 7 or np.array_equal(resized.next[:7], table.next)


def test_distances_are_shortest_paths():
    world = load_world("aliased28")
    assert guide_for(world).distance[world.starts[0]] == 28
