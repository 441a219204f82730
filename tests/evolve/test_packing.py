import numpy as np
import pytest

from mooreforge.evolve.learning.sos import Rule
from mooreforge.evolve.packing import pack
from mooreforge.evolve.tables import advance, begin
from mooreforge.worlds import World, joined, load_world
from tests.evolve.test_sos import assert_same_as_oracle, brood
from tests.evolve.tiny_worlds import tiny_maze, tiny_trail


def tangle(positions, observations):
    """No two positions are alike."""
    random = np.random.default_rng(positions)
    return World.without_items(
        "tangle", "abcd", [f"o{code}" for code in range(observations)], starts=[0, 1], steps=200,
        next=random.integers(positions, size=(positions, 4), dtype=np.int32),
        reward=random.choice([0, 0, -1, 0.25], (positions, 4)),
        observation=random.integers(observations, size=positions, dtype=np.int32),
        end=random.choice(np.int8([0, 1, 2]), positions, p=[0.98, 0.01, 0.01]),
    )  # fmt: skip


@pytest.mark.parametrize(
    "make",
    [
        lambda: load_world("losaltos"),
        lambda: load_world("sanmateo"),
        lambda: joined([tiny_trail(seed, 5, 6, 200) for seed in range(8)]),
        lambda: tiny_maze(1, 6, 7, 100),
        lambda: tangle(500, 1),
        lambda: tangle(2**14, 3),
        lambda: tangle(300_000, 2**16),
    ],
)
def test_packed_steps_are_the_worlds_own(make):
    world, random = make(), np.random.default_rng(0)
    tables, taken = pack(world), np.full(world.items, -1)
    for visit in range(30):
        start = visit % len(world.starts)
        episode = world.episode(start)
        position, observation, _, left, _ = begin(tables, start, 0)
        while not episode.done:
            assert world.sensed[observation] == episode.observation
            action = int(random.integers(4))
            position, observation, reward, end, left, _ = advance(
                tables, position, action, left, taken, visit, 0
            )
            assert (reward, position, end) == (episode.step(action), episode.position, episode.end)


def test_a_grids_moves_do_not_grow_with_its_area():
    small, large = (pack(tiny_trail(0, side)) for side in (30, 300))
    assert len(large.kind) > 99 * len(small.kind)
    assert len(large.moves) < 2 * len(small.moves) < 1000


def test_kernels_follow_more_kinds_than_sixteen_bits_count():
    world = tangle(20_000, 3)
    assert len(pack(world).moves) > 2**16
    assert_same_as_oracle(world, brood(0, 5), Rule(20, 0.25))
