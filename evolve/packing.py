"""Turning a world into the kernels' tables."""

import numpy as np
from numpy.typing import NDArray

from mooreforge.evolve.compiled import kernel
from mooreforge.evolve.tables import (
    END_SHIFT,
    EVENTFUL,
    OBSERVATION_SHIFT,
    SAMPLED_EPISODES,
    SEES,
    STRIDE_SHIFT,
    TAKES,
    Box,
    ChanceTables,
    Packed,
    Tables,
)
from mooreforge.worlds.world import NO_ITEM, AnyWorld, BlackBox, Chance, Floats, Ints, World

_HASH_FACTOR = 0x2545_F491_4F6C_DD1D


def pack(world: AnyWorld) -> Packed:
    if isinstance(world, BlackBox):
        return Box(world)
    renumber = np.zeros(len(world.observations), np.int32)
    renumber[world.sensed] = np.arange(len(world.sensed))
    if world.chance:
        return _with_chance(world, world.chance, renumber)
    return _without_chance(world, renumber)


def _with_chance(world: World, chance: Chance, renumber: Ints) -> ChanceTables:
    return ChanceTables(
        len(world.actions), len(world.sensed), SAMPLED_EPISODES, 0,
        _flat(chance.offsets), _flat(chance.probability, np.float64), _flat(chance.next),
        _flat(chance.reward, np.float64), renumber[chance.observation],
        _flat(world.end, np.int8), _flat(chance.start_probability, np.float64),
        _flat(world.starts), renumber[world.observation[world.starts]], _flat(world.limits),
    )  # fmt: skip


def _without_chance(world: World, renumber: Ints) -> Tables:
    arrivals = renumber.astype(np.uint32)[world.observation]
    # Where observations change at many steps, a branch on them would be guessed wrong too often.
    always = EVENTFUL if arrivals.any() else 0
    arrivals <<= OBSERVATION_SHIFT
    arrivals |= world.end.astype(np.uint8) << END_SHIFT | always
    arrivals[world.takes != NO_ITEM] |= TAKES
    arrivals[world.sees != NO_ITEM] |= SEES

    # Room for a kind at every position. Pages that are never written take no memory.
    kind = np.empty(world.positions, np.int32)
    moves, reward = np.empty(world.next.size, np.int64), np.empty(world.next.size)
    slots = np.zeros(2 << world.positions.bit_length(), np.int32)
    entries = _find_kinds(
        _flat(world.next), _flat(world.reward, np.float64), arrivals, slots, kind, moves, reward
    )
    if entries <= 2**16:
        kind = kind.astype(np.uint16)
    starts = _flat(world.starts)
    first = np.where(
        world.sees[starts] == NO_ITEM, world.observation[starts], world.observation_with[starts]
    )
    return Tables(
        len(world.actions), len(world.sensed), len(starts), world.items,
        kind, moves[:entries].copy(), reward[:entries].copy(), renumber[world.observation_with],
        _flat(world.takes), _flat(world.sees), float(world.bonus),
        starts, renumber[first], _flat(world.limits), _flat(world.needs),
    )  # fmt: skip


def _flat(table: NDArray, kind: type = np.int32) -> NDArray:
    return np.require(table, kind, ["C", "W"]).ravel()


@kernel
def _find_kinds(
    following: Ints, gains: Floats, arrivals: NDArray, slots: Ints,
    kind: Ints, moves: NDArray, reward: Floats,
) -> int:  # fmt: skip
    """Give positions with the same moves one row of `moves` and `reward`; return the entries used.

    `slots` is a hash table of the rows' ends, with linear probing.
    """
    actions, used = len(following) // len(kind), 0
    for position in range(len(kind)):
        digest = 0
        for action in range(actions):
            target, gain = (
                following[position * actions + action],
                gains[position * actions + action],
            )
            move = (target - position) << STRIDE_SHIFT | arrivals[target]
            move |= EVENTFUL if gain != 0 or arrivals[target] else 0
            moves[used + action], reward[used + action] = move, gain
            digest = (digest + move + np.float64(gain).view(np.int64)) * _HASH_FACTOR
            digest ^= digest >> 32
        slot, same = digest, False
        while not same:
            slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                slots[slot] = used + actions
            row, same = slots[slot] - actions, True
            for action in range(actions):
                same &= moves[row + action] == moves[used + action]
                same &= reward[row + action] == reward[used + action]
        kind[position] = row
        used = max(used, row + actions)
    return used
