"""From a kernel's table to the machine that is saved."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from mooreforge.evolve.macros import Library, Macro
from mooreforge.machine import Machine
from mooreforge.worlds.outcome import Transition, outcome
from mooreforge.worlds.world import AnyWorld, Ints, World


class Freezer:
    def __init__(self, world: AnyWorld, library: Library | None = None) -> None:
        self.world = world
        self.library = library or Library(world)

    def freeze(self, genes: Sequence[int] | Ints, policy: Ints) -> tuple[Machine, int]:
        """The small, flat machine, and its count of top-level states.

        `policy[state * sensed observations + observation]` is the next state; state 0 starts.
        """
        world, library = self.world, self.library
        table = np.zeros((len(genes), len(world.observations)), int)
        table[:, world.sensed] = policy[: len(genes) * len(world.sensed)].reshape(len(genes), -1)
        top = Machine.from_table(library.actions, world.observations, genes, table.tolist())
        if is_certain(world):
            flat, decisions = library.flatten(top)
            pairs = decisions.keys() & taken_transitions(flat, world)
            top = _restricted(top, {(decisions[pair], pair[1]) for pair in pairs})
        top = top.minimized()
        if not library.macros:
            return top, len(top.states)
        flat = library.flatten(top)[0].minimized()
        return flat.with_notes(hierarchy=library.hierarchy(Macro(top))), len(top.states)


def is_certain(world: AnyWorld) -> bool:
    """Whether one replay shows all that a machine will ever do in the world."""
    return isinstance(world, World) and world.chance is None


def taken_transitions(machine: Machine, world: AnyWorld) -> set[Transition]:
    assert isinstance(world, World)
    return outcome(machine, world).transitions


def with_untaken(machine: Machine, world: AnyWorld) -> Machine:
    """Note the transitions that the world never asks for, where that is certain."""
    if not is_certain(world):
        return machine
    taken = taken_transitions(machine, world)
    pairs = np.ndindex(len(machine.states), len(machine.observations))
    return machine.with_notes(untaken=[list(pair) for pair in pairs if pair not in taken])


def _restricted(machine: Machine, taken: set[Transition]) -> Machine:
    """Point untaken transitions where the machine usually goes, so that unused states fall away."""
    by_observation: dict[int, Counter[int]] = defaultdict(Counter)
    by_state: dict[int, Counter[int]] = defaultdict(Counter)
    for state, code in sorted(taken):
        by_observation[code][machine.states[state].next[code]] += 1
        by_state[state][machine.states[state].next[code]] += 1

    def target(state: int, code: int) -> int:
        if (state, code) in taken:
            return machine.states[state].next[code]
        votes = by_observation.get(code) or by_state.get(state)
        return votes.most_common(1)[0][0] if votes else machine.start

    codes = range(len(machine.observations))
    table = [[target(state, code) for code in codes] for state in range(len(machine.states))]
    return Machine.from_table(machine.actions, machine.observations, machine.outputs, table)
