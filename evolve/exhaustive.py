"""Branch and bound over all machines of one size, as a kernel that can pause and go on.

A table entry is filled in only when the run first needs it, and a new state is always the lowest
unused one, so no two branches differ only in unused entries or in the numbering of states.
"""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mooreforge.evolve.compiled import at, kernel, portable
from mooreforge.evolve.guide import Guide, retake, to_go
from mooreforge.evolve.tables import Tables, advance, begin
from mooreforge.worlds.world import GOAL, RUNNING, Ints

OPEN = -1
PARTS = 16  # the tree is dealt into this many, whatever the number of workers
_DEAL_DEPTH = 5
# Brent's search for a cycle, begun anew at each consumable. A lost ant is soon on its cycle, but a
# lap may be long, so the waits between marks grow much faster than the usual doubling.
_FIRST_WAIT, _WAIT_GROWTH = 5, 32
# A frame: the run when it needed an open entry, and the option being tried there.
(
    _OPTION,
    _ENTRY,
    _EPISODE,
    _STEPS,
    _TOTAL,
    _POSITION,
    _LEFT,
    _LOGGED,
    _USED,
    _PATH,
    _NAMED_START,
) = range(11)
# Counters.
DEPTH, BEST_STEPS, WORK, _VISIT = range(4)


class Part(NamedTuple):
    """All that one share of the search needs to go on. It is over when its depth is below 0."""

    number: int
    states: int
    counters: NDArray[np.int64]
    frames: NDArray[np.int64]
    genes: Ints  # transitions, then actions; state 0 starts
    best: Ints
    log: Ints  # consumables, as they were taken


def new_part(world: Tables, states: int, number: int) -> Part:
    genes = np.full(states * (world.observations + 1), OPEN, np.int32)
    frames = np.zeros((states * world.observations + 1, 11), np.int64)
    position, observation, _, left, _ = begin(world, 0, 0)
    frames[0, [_OPTION, _ENTRY, _POSITION, _LEFT, _USED]] = -1, observation, position, left, 1
    log = np.zeros(np.where(world.needs > 0, world.needs, world.items).sum(), np.int32)
    counters = np.array([0, np.iinfo(np.int64).max, 0, 0])
    return Part(number, states, counters, frames, genes, genes.copy(), log)


def explore(world: Tables, guide: Guide, task: tuple[Part, int, int]) -> Part:
    """Go on with a part for about `work` steps, looking for solutions of at most `bound` steps."""
    part, bound, work = task
    part = copy.deepcopy(part)
    floors, taken = np.zeros(world.episodes + 1, np.int64), np.full(world.items, -1)
    _explore(world, guide, part, floors, taken, bound, work)
    return part


@kernel
def _explore(
    world: Tables, guide: Guide, part: Part, floors: NDArray, taken: NDArray, bound: int, work: int
) -> None:
    for episode in range(world.episodes - 1, -1, -1):
        floors[episode] = floors[episode + 1] + to_go(
            guide, world.starts[episode], world.needs[episode]
        )
    counters, genes, kinds = part.counters, part.genes, len(guide.actions)
    actions_at = part.states * world.observations
    depth, until = counters[DEPTH], counters[WORK] + work
    while depth >= 0 and counters[WORK] < until:
        frame = part.frames[depth]
        if frame[_NAMED_START]:
            genes[actions_at] = OPEN
        frame[_OPTION] += 1
        option, used = frame[_OPTION], frame[_USED]
        # The options: the start state (with each action, if it has yet to act), each other state
        # so far, and a new state with each action.
        starts = kinds if genes[actions_at] == OPEN else 1
        frame[_NAMED_START] = option < starts and genes[actions_at] == OPEN
        target = min(max(0, option - starts + 1), used)
        if frame[_NAMED_START]:
            genes[actions_at] = guide.actions[option]
        elif target == used:
            kind = option - starts + 1 - used
            if used == part.states or kind == kinds:
                genes[frame[_ENTRY]] = OPEN
                depth -= 1
                continue
            genes[actions_at + used] = guide.actions[kind]
            used += 1
        genes[frame[_ENTRY]] = target
        path = (frame[_PATH] * 31 + option + 1) & 0xFFFF_FFFF
        if depth == _DEAL_DEPTH and (path * 40_503 >> 8) % PARTS != part.number:
            continue

        deeper = part.frames[depth + 1]
        total = _follow(world, guide, part, floors, taken, bound, frame, deeper)
        if total == OPEN:
            deeper[_OPTION], deeper[_NAMED_START], deeper[_USED], deeper[_PATH] = -1, 0, used, path
            depth += 1
        elif total <= bound:
            counters[BEST_STEPS], bound = total, total - 1
            for gene in range(len(genes)):
                part.best[gene] = genes[gene]
    counters[DEPTH] = depth


@portable
def _follow(
    world: Tables,
    guide: Guide,
    part: Part,
    floors: NDArray,
    taken: NDArray,
    bound: int,
    frame: NDArray,
    deeper: NDArray,
) -> int:
    """Run on from the frame. Returns the total steps of a solution, more than `bound` for a
    failure, or OPEN where the run needs another entry; `deeper` then says where it stands."""
    genes, width = part.genes, world.observations
    actions_at = part.states * width
    entry, episode, steps, total = frame[_ENTRY], frame[_EPISODE], frame[_STEPS], frame[_TOTAL]
    position, left, logged = frame[_POSITION], frame[_LEFT], frame[_LOGGED]
    part.counters[_VISIT] += 1
    retake(taken, part.log, logged - (world.needs[episode] - left), logged, part.counters[_VISIT])
    while True:
        visit, first_step, end = part.counters[_VISIT], steps, RUNNING
        limit = min(world.limits[episode], bound - total - floors[episode + 1])
        loop_position, loop_entry, wait, loop_mark = -1, -1, _FIRST_WAIT, steps + _FIRST_WAIT
        state = genes[at(entry)]
        while state != OPEN and steps + max(to_go(guide, position, left), 1) <= limit:
            left_before = left
            position, observation, _, end, left, _ = advance(
                world, position, genes[at(actions_at + state)], left, taken, visit, 0
            )
            steps += 1
            entry = state * width + observation
            if left != left_before:
                part.log[logged] = world.takes[at(position)]
                logged += 1
                loop_position, wait, loop_mark = -1, _FIRST_WAIT, steps + _FIRST_WAIT
            if end != RUNNING or (position == loop_position and entry == loop_entry):
                break
            if steps == loop_mark:
                loop_position, loop_entry, wait = position, entry, _WAIT_GROWTH * wait
                loop_mark = steps + wait
            state = genes[at(entry)]
        part.counters[WORK] += steps - first_step + 8
        if state == OPEN and steps + max(to_go(guide, position, left), 1) <= limit:
            deeper[_ENTRY], deeper[_EPISODE], deeper[_STEPS], deeper[_TOTAL] = (
                entry,
                episode,
                steps,
                total,
            )
            deeper[_POSITION], deeper[_LEFT], deeper[_LOGGED] = position, left, logged
            return OPEN
        if end != GOAL:
            return bound + 1
        total, steps, episode = total + steps, 0, episode + 1
        if episode == world.episodes:
            return total
        position, entry, _, left, _ = begin(world, episode, 0)
        part.counters[_VISIT] += 1
