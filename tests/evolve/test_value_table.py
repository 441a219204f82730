import numpy as np
import pytest
from numba import njit

from mooreforge.evolve.learning import value_table
from mooreforge.evolve.learning.value_table import shape_for, table_for
from tests.evolve.oracle import Xorshift

PLAIN = value_table.write, value_table.choose
IN_VECTOR_LANES = (
    njit(lambda *arguments: value_table.write(*arguments)),
    njit(lambda *arguments: value_table.choose(*arguments)),
)


@pytest.mark.parametrize(("write", "choose"), [PLAIN, IN_VECTOR_LANES], ids=["plain", "lanes"])
@pytest.mark.parametrize("states", [1, 2, 15, 16, 17, 33, 256, 257, 1024])
def test_choices_are_those_of_a_scan_of_the_row(states, write, choose):
    random, rows, shape = np.random.default_rng(states), 3, shape_for(states)
    table, expected = table_for(1024, rows), np.ones((rows, states))
    value_table.fill(table, shape, rows, 1.0)
    for _ in range(400):
        row, seed = int(random.integers(rows)), int(random.integers(1, 2**32))
        best = np.flatnonzero(expected[row] == expected[row].max())
        drawn = best[Xorshift(seed).below(len(best))]
        assert choose(table, shape, row, False, seed) == (best[0], 1, seed)
        column, ties, after = choose(table, shape, row, True, seed)
        assert (column, ties, after == seed) == (drawn, len(best), len(best) == 1)
        assert table.top[row] == expected[row].max()

        column = int(random.choice([drawn, random.integers(states)]))
        expected[row, column] = random.choice([-3.5, -0.0, 0.0, 5e-324, 1.0, 2.0, 3.0])
        write(table, shape, row, column, expected[row, column])


@pytest.mark.parametrize(("write", "choose"), [PLAIN, IN_VECTOR_LANES], ids=["plain", "lanes"])
@pytest.mark.parametrize(("states", "other"), [(3, 2), (40, 2), (40, 39), (600, 20), (600, 599)])
def test_a_fading_winner_ties_with_the_next_and_then_gives_way(states, other, write, choose):
    table, shape = table_for(states, 1), shape_for(states)
    value_table.fill(table, shape, 1, 1.0)
    write(table, shape, 0, other, 5.0)
    for value, best in (9.0, {1}), (6.0, {1}), (5.0, {1, other}), (7.0, {1}), (4.0, {other}):
        write(table, shape, 0, 1, value)
        assert {choose(table, shape, 0, True, 7919**2 * seed)[0] for seed in range(1, 30)} == best
        assert table.top[0] == max(value, 5.0)


def test_only_written_rows_take_memory():
    table, shape = table_for(256, 1000), shape_for(256)
    value_table.fill(table, shape, 1000, 1.0)
    for row in 7, 999, 7:
        value_table.write(table, shape, row, 200, 0.5)
    assert table.filled[0] == 3 * shape.nodes
    assert [value_table.read(table, shape, row, 200) for row in (6, 7, 999)] == [1, 0.5, 0.5]
