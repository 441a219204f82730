"""The fewest states that solve a world, and the fewest steps at that size."""

import math
from bisect import bisect
from dataclasses import dataclass

import numpy as np

from mooreforge.evolve.exhaustive import BEST_STEPS, DEPTH, PARTS, WORK, explore, new_part
from mooreforge.evolve.freezing import Freezer
from mooreforge.evolve.guide import Guide
from mooreforge.evolve.run import Run
from mooreforge.evolve.settings import MAX_LEARNED_STATES
from mooreforge.evolve.tables import Tables
from mooreforge.machine import Machine

_SLICE = 20_000_000  # the most work that a part does before the bound is shared again


@dataclass
class Prover:
    """What is known so far. It stays true when the search is cut short."""

    run: Run
    tables: Tables
    guide: Guide
    states: int = 1  # no machine with fewer solves the world
    machine: Machine | None = None  # the fastest found with that many
    steps: int | None = None
    proven: bool = False  # no machine with that many is faster
    work: int = 0

    def search(self, max_states: int, budget: float) -> None:
        while self.states <= max_states and self._exhaust(budget):
            if self.machine is not None:
                self.proven = True
                return
            self.states += 1

    def largest_size(self, machines: float) -> int:
        """The most states at which there are no more machines than this, renumberings apart."""

        def logarithm_of_count(states: int) -> float:
            targets = self.tables.observations * math.log(states)
            return states * (math.log(len(self.guide.actions)) + targets) - math.lgamma(states)

        sizes = range(1, MAX_LEARNED_STATES + 1)
        return bisect(sizes, math.log(machines), key=logarithm_of_count)

    def _exhaust(self, budget: float) -> bool:
        """Try every machine of the present size; False if the budget ran out first."""
        tables, run = self.tables, self.run
        run.stage = f"all machines of {self.states} states"
        parts = [new_part(tables, self.states, number) for number in range(PARTS)]
        bound, work = int(tables.limits.sum(dtype=np.int64)), 50_000
        while parts:
            if self.work >= budget:
                return False
            work = int(min(2 * work, _SLICE, (budget - self.work) / len(parts) + 1))
            tasks, parts = [(part, bound, work) for part in parts], []
            for (before, *_), part in zip(
                tasks, run.map(explore, tasks, tables, self.guide), strict=True
            ):
                self.work += int(part.counters[WORK] - before.counters[WORK])
                if part.counters[BEST_STEPS] <= bound:
                    self._keep(np.maximum(part.best, 0), int(part.counters[BEST_STEPS]))
                    bound = int(part.counters[BEST_STEPS]) - 1
                if part.counters[DEPTH] >= 0:
                    parts.append(part)
                run.report(self.work, budget)
        return True

    def _keep(self, genes: np.ndarray, steps: int) -> None:
        machine, _ = Freezer(self.run.world).freeze(genes[-self.states :], genes)
        self.machine, self.steps = machine, steps
        self.run.offer(machine)
