"""One individual's life: SOS, SOS+ and SOS++, in floating or fixed point, in any world.

A life is rounds of one trial from each start, the last of them frozen. All that changes from step
to step is in a `Walk`, so that a caller can advance several lives in turn.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mooreforge.arithmetic import fixed_earned, fixed_rate, fixed_update, float_update, theta
from mooreforge.evolve.compiled import at, inlined, portable, wide
from mooreforge.evolve.learning.value_table import (
    Shape,
    ValueTable,
    choose,
    fill,
    first_best,
    read,
    shape_for,
    write,
)
from mooreforge.evolve.macro_calls import RETURN, MacroTables, begin_call, continue_call
from mooreforge.evolve.tables import advance, begin
from mooreforge.worlds.world import GOAL, RUNNING, Floats, Ints

# Columns of the figures of a round.
SOLVED, REWARD, STATES, STEPS = range(4)
# Values of `Walk.trial` before and after a life.
UNBORN, OVER = -1, -2
# Notes on the round before: its checksum, the random state after it, and the floats in the snapshot
# if it left one.
_CHECKSUM, _RANDOM, _COPIED = range(3)
NOTES = 3


class Rule(NamedTuple):
    """What all individuals of a run share."""

    trials: int  # rounded up to whole rounds
    optimism: float
    random_ties: bool = False
    adaptive_reward: bool = False
    word_bits: int = 0  # 0 for floating point
    fraction_bits: int = 0


class Scratch(NamedTuple):
    """One life's working memory."""

    table: ValueTable
    snapshot: Floats  # of the table's trees
    notes: Floats
    taken: NDArray[np.int64]  # [consumable]
    entered: NDArray[np.int64]  # [state] the trial that last entered it


class Life(NamedTuple):
    genome: Ints
    alpha: float
    gamma: float
    shape: Shape
    first_frozen: int  # trial
    scratch: Scratch
    figures: Floats  # gets [last learning round | frozen round, SOLVED..STEPS]
    policy: Ints  # gets [state * observations + observation] the frozen machine's next states


class Walk(NamedTuple):
    trial: int
    position: int
    observation: int
    left: int  # consumables
    row: int
    state: int  # chosen in that row
    ties: int  # that it was drawn from
    random: int
    stop: int  # the value of `steps` that ends the trial
    # Sums over the round.
    steps: int
    solved: int
    reward: float
    checksum: float


@portable
def life_of(
    world: Any, rule: Rule, genome: Ints, alpha: float, gamma: float,
    scratch: Scratch, figures: Floats, policy: Ints,
) -> Life:  # fmt: skip
    if rule.word_bits:
        alpha, gamma = float(fixed_rate(alpha)), float(fixed_rate(gamma))
    trials = (rule.trials + world.episodes - 1) // world.episodes * world.episodes
    return Life(genome, alpha, gamma, shape_for(len(genome)), trials, scratch, figures, policy)


@portable
def at_rest(trial: int, random: int) -> Walk:
    zero = wide(0)
    return Walk(
        wide(trial), zero, zero, zero, zero, zero, zero, wide(random), zero, zero, zero, 0.0, 0.0
    )


@portable
def in_trial(walk: Walk) -> bool:
    return walk.steps < walk.stop


@portable
def next_trial(world: Any, rule: Rule, life: Life, walk: Walk) -> Walk:
    """Begin the life's first or next trial. After the last, the results are written."""
    trial = walk.trial + 1
    episode = trial % world.episodes
    if episode == 0:
        if walk.trial == UNBORN:
            _prepare(world, rule, life)
        else:
            trial = _end_round(world, life, walk)
        walk = at_rest(trial, walk.random)
        if trial == OVER:
            return walk
    position, observation, limit, left, random = begin(world, episode, walk.random)
    random_ties = rule.random_ties and trial < life.first_frozen
    state, ties, random = choose(life.scratch.table, life.shape, observation, random_ties, random)
    return Walk(
        trial, position, observation, left, observation, state, ties, random, walk.steps + limit,
        walk.steps, walk.solved, walk.reward, walk.checksum,
    )  # fmt: skip


@inlined
def step(world: Any, macros: MacroTables | None, rule: Rule, life: Life, walk: Walk) -> Walk:
    """Perform the chosen state's action, choose the next state, and learn."""
    trial, position, observation, left, row, state, ties, random, stop, steps, solved, _, _ = walk
    scratch, table, shape = life.scratch, life.scratch.table, life.shape
    learning = trial < life.first_frozen
    scratch.entered[at(state)] = trial
    action, inner = begin_call(world, macros, life.genome[at(state)], observation)
    reward = 0.0
    while True:
        position, observation, gain, end, left, random = advance(
            world, position, action, left, scratch.taken, trial, random
        )
        reward += gain
        steps += 1
        action, inner = continue_call(world, macros, inner, observation)
        if inner == RETURN or end != RUNNING or steps == stop:
            break
    if end != RUNNING:
        stop, solved = steps, solved + (end == GOAL)

    next_row = state * world.observations + observation
    next_state, next_ties, ahead, new = 0, 1, 0.0, 0.0
    if end <= RUNNING:
        random_ties = rule.random_ties and learning
        next_state, next_ties, random = choose(table, shape, next_row, random_ties, random)
        ahead = table.top[at(next_row)]
    if learning:
        weight = theta(ties, shape.states, reward) if rule.adaptive_reward else 1.0
        new = _updated(rule, life, read(table, shape, row, state), weight, reward, ahead)
        write(table, shape, row, state, new)
    return Walk(
        trial, position, wide(observation), left, next_row, next_state, next_ties, random, stop,
        steps, solved, walk.reward + reward, walk.checksum + new,
    )  # fmt: skip


@portable
def _updated(
    rule: Rule, life: Life, old: float, weight: float, reward: float, ahead: float
) -> float:
    if not rule.word_bits:
        return float_update(old, weight * reward, ahead, life.alpha, life.gamma)
    earned = fixed_earned(weight, reward, rule.fraction_bits)
    alpha, gamma = int(life.alpha), int(life.gamma)
    return float(fixed_update(int(old), earned, int(ahead), alpha, gamma, rule.word_bits))


@portable
def _prepare(world: Any, rule: Rule, life: Life) -> None:
    scratch, states, optimism = life.scratch, life.shape.states, rule.optimism
    if rule.word_bits:
        optimism = float(fixed_earned(1.0, optimism, rule.fraction_bits))
    fill(scratch.table, life.shape, states * world.observations, optimism)
    for item in range(world.items):
        scratch.taken[item] = -1
    for state in range(states):
        scratch.entered[state] = -1
    for note in range(NOTES):
        scratch.notes[note] = np.nan


@portable
def _end_round(world: Any, life: Life, walk: Walk) -> int:
    """Record the round's figures, and return the trial to go on with."""
    scratch, states, frozen = life.scratch, life.shape.states, walk.trial >= life.first_frozen
    used = 1
    for state in range(1, states):
        used += scratch.entered[state] > walk.trial - world.episodes
    figures = life.figures[1 if frozen else 0]
    figures[SOLVED], figures[REWARD] = walk.solved, walk.reward
    figures[STATES], figures[STEPS] = used, walk.steps
    if not frozen:
        return life.first_frozen if _is_settled(scratch, walk) else walk.trial + 1
    for row in range(states * world.observations):
        life.policy[row] = first_best(scratch.table, row)
    return OVER


@portable
def _is_settled(scratch: Scratch, walk: Walk) -> bool:
    """A round that draws nothing and leaves the table as it found it would repeat for ever.

    The table is copied and compared only once the values written seem to repeat.
    """
    notes, trees, filled = scratch.notes, scratch.table.trees, scratch.table.filled[0]
    repeats = walk.checksum == notes[_CHECKSUM] and walk.random == notes[_RANDOM]
    same = repeats and filled == notes[_COPIED]
    if repeats:
        for node in range(filled):
            same &= scratch.snapshot[at(node)] == trees[at(node)]
            scratch.snapshot[at(node)] = trees[at(node)]
    notes[_CHECKSUM], notes[_RANDOM] = walk.checksum, walk.random
    notes[_COPIED] = filled if repeats else 0
    return same
