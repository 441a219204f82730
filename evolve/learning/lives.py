"""Genomes and seeds in, results out: the evaluator that the genetic algorithm is handed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mooreforge.evolve.compiled import kernel, portable
from mooreforge.evolve.learning.blocks import BLOCK
from mooreforge.evolve.learning.sos import (
    NOTES,
    OVER,
    UNBORN,
    Life,
    Rule,
    Scratch,
    at_rest,
    in_trial,
    life_of,
    next_trial,
    step,
)
from mooreforge.evolve.learning.value_table import read, shape_for, table_for
from mooreforge.evolve.macro_calls import MacroTables
from mooreforge.evolve.places.workers import Workers
from mooreforge.evolve.tables import Box, Packed, Tables
from mooreforge.worlds.world import Floats, Ints

PIECE_UPDATES = 20_000_000  # about a tenth of a second, so that Ctrl-C and --time are prompt


class Brood(NamedTuple):
    """Individuals, one to a row. Genes beyond an individual's `size` mean nothing."""

    genes: Ints  # [individual, state] action
    size: Ints
    alpha: Floats
    gamma: Floats
    seed: NDArray[np.int64]  # the start of its own random stream

    def rows(self, which: Any) -> "Brood":
        return Brood(*(column[which] for column in self))


class Lives(NamedTuple):
    figures: Floats  # [individual, last learning round | frozen round, SOLVED..STEPS]
    policy: Ints  # [individual, state * observations + observation], over the sensed observations


# Yields the lives of the whole brood in order, in pieces of any size.
Evaluator = Callable[[Packed, MacroTables | None, Rule, Brood], Iterator[Lives]]


@dataclass(frozen=True)
class OnWorkers:
    """The evaluator for threads or a cluster."""

    workers: Workers

    def __call__(
        self, world: Packed, macros: MacroTables | None, rule: Rule, brood: Brood
    ) -> Iterator[Lives]:
        count = len(brood.size)
        if isinstance(world, Box):  # one environment, and Python holds the GIL anyway
            return (live_brood(world, macros, rule, brood.rows([i])) for i in range(count))
        updates = max(rule.trials, world.episodes) * int(world.limits.max())
        each = max(1, min(PIECE_UPDATES // updates, count // 32))
        pieces = (brood.rows(slice(first, first + each)) for first in range(0, count, each))
        return self.workers.map(live_brood, pieces, world, macros, rule)


def live_brood(world: Packed, macros: MacroTables | None, rule: Rule, brood: Brood) -> Lives:
    """The lives of these individuals, on this thread."""
    return _live_brood(world, macros, rule, brood)[0]


def learned_values(world: Packed, macros: MacroTables | None, rule: Rule, brood: Brood) -> Floats:
    """The last individual's table at the end of its life: [state, sensed observation, next]."""
    table, states = _live_brood(world, macros, rule, brood.rows([-1]))[1].table, int(brood.size[-1])
    shape, rows = shape_for(states), range(states * world.observations)
    values = [[read(table, shape, row, column) for column in range(states)] for row in rows]
    return np.reshape(values, (states, world.observations, states))


def scratch_for(world: Packed, states: int) -> Scratch:
    table = table_for(states, states * world.observations)
    return Scratch(
        table,
        snapshot=np.empty_like(table.trees),
        notes=np.empty(NOTES),
        taken=np.empty(world.items, np.int64),
        entered=np.empty(states, np.int64),
    )


def unlived(world: Packed, brood: Brood) -> Lives:
    count, states = brood.genes.shape
    return Lives(np.zeros((count, 2, 4)), np.zeros((count, states * world.observations), np.int32))


def _live_brood(
    world: Packed, macros: MacroTables | None, rule: Rule, brood: Brood
) -> tuple[Lives, Scratch]:
    """Also returns the memory of the first lane."""
    rule, lives = rule._replace(optimism=float(rule.optimism)), unlived(world, brood)
    states = int(brood.size.max())
    scratch = scratch_for(world, states)
    if isinstance(world, Box):
        for index in range(len(brood.size)):
            live_one(world, macros, rule, brood, index, scratch, lives)
    else:
        # In a maze each choice waits for the move before it. On a trail the core guesses ahead, and
        # with chance or a larger table one life keeps it busy; a second then only crowds it.
        paired = isinstance(world, Tables) and not world.items and states <= BLOCK
        spare = scratch_for(world, states) if paired else scratch
        live_all(world, macros, rule, brood, scratch, spare, lives, paired)
    return lives, scratch


@portable
def _life(world: Any, rule: Rule, brood: Brood, index: int, scratch: Scratch, lives: Lives) -> Life:
    return life_of(
        world, rule, brood.genes[index, : brood.size[index]], brood.alpha[index],
        brood.gamma[index], scratch, lives.figures[index], lives.policy[index],
    )  # fmt: skip


@portable
def live_one(
    world: Any, macros: MacroTables | None, rule: Rule, brood: Brood, index: int,
    scratch: Scratch, lives: Lives,
) -> None:  # fmt: skip
    life = _life(world, rule, brood, index, scratch, lives)
    walk = at_rest(UNBORN, brood.seed[index])
    while walk.trial != OVER:
        walk = next_trial(world, rule, life, walk)
        while in_trial(walk):
            walk = step(world, macros, rule, life, walk)


@kernel
def live_all(
    world: Any, macros: MacroTables | None, rule: Rule, brood: Brood,
    scratch: Scratch, spare: Scratch, lives: Lives, paired: bool,
) -> None:  # fmt: skip
    """Paired lives go in lockstep, so that the core works on one while the other waits."""
    life = _life(world, rule, brood, 0, scratch, lives)
    other_life = _life(world, rule, brood, 0, spare, lives)
    walk = other = at_rest(OVER, 0)
    born, count = 0, len(brood.size)
    while born < count or walk.trial != OVER or other.trial != OVER:
        if walk.trial == OVER and born < count and (paired or other.trial == OVER):
            life = _life(world, rule, brood, born, life.scratch, lives)
            walk = at_rest(UNBORN, brood.seed[born])
            born += 1
        if walk.trial != OVER and not in_trial(walk):
            walk = next_trial(world, rule, life, walk)
        alone = other.trial == OVER and (born == count or not paired)
        while in_trial(walk) and (alone or in_trial(other)):
            walk = step(world, macros, rule, life, walk)
            if not alone:
                other = step(world, macros, rule, other_life, other)
        life, walk, other_life, other = other_life, other, life, walk
