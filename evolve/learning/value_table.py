"""SOS's table T(s, o, s'), arranged so that choosing reads one number and writing never searches.

A row is a tournament tree of blocks: node i holds the greatest of block i + 1, and the entries are
the leaves. Up to 16 states, the tree is one block. A block's *winner* is twice the first column
below it that has its greatest value, plus 1 if another column has it too.

Rows share one fresh tree until they are first written, so memory follows what a life visits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mooreforge.arithmetic import below, next_random
from mooreforge.evolve.compiled import at, portable, wide
from mooreforge.evolve.learning.blocks import BLOCK, BLOCK_BITS, Best, best_with, count_equal
from mooreforge.worlds.world import Floats, Ints

_CACHE_LINE = 64


class ValueTable(NamedTuple):
    """Fixed-point values are whole numbers held in the same floats."""

    trees: Floats  # the fresh tree, then those of the written rows
    winners: Ints  # [block of `trees`] for all but a tree's first
    filled: NDArray[np.int64]  # one number: where the last tree ends
    root: Ints  # [row] where its tree begins
    top: Floats  # [row] its greatest value
    winner: Ints  # [row]
    rival: Floats  # [row] the next greatest, if the entry last written wins alone; else infinity


class Shape(NamedTuple):
    """Of one row's tree."""

    states: int
    first_leaf: int
    nodes: int


@portable
def shape_for(states: int) -> Shape:
    first_leaf, room = 0, BLOCK
    while room < states:
        first_leaf, room = first_leaf + room, room * BLOCK
    return Shape(states, first_leaf, first_leaf + (states + BLOCK - 1) // BLOCK * BLOCK)


def table_for(states: int, rows: int) -> ValueTable:
    """Room for any life of at most this size, with each block at the start of a cache line."""
    floats = (rows + 1) * shape_for(states).nodes
    memory = np.empty(floats + _CACHE_LINE)
    trees = memory[-memory.ctypes.data % _CACHE_LINE // memory.itemsize :][:floats]
    winners, root, winner = (np.empty(count, np.int32) for count in (floats // BLOCK, rows, rows))
    top, rival = np.empty(rows), np.empty(rows)
    return ValueTable(trees, winners, np.empty(1, np.int64), root, top, winner, rival)


@portable
def fill(table: ValueTable, shape: Shape, rows: int, value: float) -> None:
    for node in range(shape.nodes):
        leftmost = node
        while leftmost < shape.first_leaf:
            leftmost = BLOCK * (leftmost + 1)
        column = leftmost - shape.first_leaf
        table.trees[node] = value if column < shape.states else -np.inf
        if node % BLOCK == 0:
            table.winners[node // BLOCK] = 2 * column + (column + 1 < shape.states)
    table.filled[0] = shape.nodes
    for row in range(rows):
        table.root[row], table.winner[row] = 0, table.winners[0]
        table.top[row], table.rival[row] = value, np.inf


@portable
def read(table: ValueTable, shape: Shape, row: int, column: int) -> float:
    return table.trees[at(table.root[at(row)] + shape.first_leaf + column)]


@portable
def write(table: ValueTable, shape: Shape, row: int, column: int, value: float) -> None:
    root, node = wide(table.root[at(row)]), shape.first_leaf + column
    if value > table.rival[at(row)] and table.winner[at(row)] == 2 * column:
        # Most often the winner stays ahead, and no block need be read.
        table.top[at(row)] = table.trees[at(root + node)] = value
        while node >= BLOCK:
            node = (node >> BLOCK_BITS) - 1
            table.trees[at(root + node)] = value
        return
    if not root:
        root = _own_tree(table, shape, row)
    top, place, count, rival = _set(table.trees, root, node, value)
    winner = 2 * ((column & -BLOCK) + place) + (count > 1)
    while node >= BLOCK:
        table.winners[at((root + node) >> BLOCK_BITS)] = winner
        node = (node >> BLOCK_BITS) - 1
        top, place, count, rival_above = _set(table.trees, root, node, top)
        rival = max(rival, rival_above)
        winning_block = (root >> BLOCK_BITS) + (node & -BLOCK) + place + 1
        winner = table.winners[at(winning_block)] | (count > 1)
    table.top[at(row)], table.winner[at(row)] = top, winner
    table.rival[at(row)] = rival if winner == 2 * column else np.inf


@portable
def _set(trees: Floats, root: int, node: int, value: float) -> Best:
    # Storing first would stall the load of the whole block.
    best = best_with(trees, root + (node & -BLOCK), node & BLOCK - 1, value)
    trees[at(root + node)] = value
    return best


@portable
def _own_tree(table: ValueTable, shape: Shape, row: int) -> int:
    root = table.filled[0]
    table.root[at(row)], table.filled[0] = root, root + shape.nodes
    for node in range(shape.nodes):
        table.trees[at(root + node)] = table.trees[at(node)]
    for block in range(shape.nodes >> BLOCK_BITS):
        table.winners[at((root >> BLOCK_BITS) + block)] = table.winners[at(block)]
    return root


@portable
def first_best(table: ValueTable, row: int) -> int:
    return wide(table.winner[at(row)]) >> 1


@portable
def choose(
    table: ValueTable, shape: Shape, row: int, random_ties: bool, random: int
) -> tuple[int, int, int]:
    """The best next state, how many it was drawn from, and the random state after."""
    if not (random_ties and table.winner[at(row)] & 1):
        return first_best(table, row), 1, random
    trees, leaves, top = table.trees, table.root[at(row)] + shape.first_leaf, table.top[at(row)]
    ties = 0
    for start in range(0, shape.states, BLOCK):
        ties += count_equal(trees, leaves + start, top)
    random = next_random(random)
    # Count up to the one drawn, by blocks and then by entries, with no exit to guess wrong.
    drawn, seen, passed, start = below(random, ties), 0, 0, 0
    for block in range(0, shape.states - BLOCK, BLOCK):
        seen += count_equal(trees, leaves + block, top)
        start, passed = (block + BLOCK, seen) if seen <= drawn else (start, passed)
    column = start
    for place in range(BLOCK):
        passed += trees[at(leaves + start + place)] == top
        column += passed <= drawn
    return column, ties, random
