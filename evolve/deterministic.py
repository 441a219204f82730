"""`auto` for worlds without chance: a short proof, SOS++ learners, then rounds of polish chains."""

import json
from collections.abc import Sequence

import numpy as np

from mooreforge.errors import InputError
from mooreforge.evolve.freezing import Freezer
from mooreforge.evolve.guide import guide_for
from mooreforge.evolve.learning.generations import alleles, evolve
from mooreforge.evolve.macros import Library
from mooreforge.evolve.polish.chains import Chain, run_chain
from mooreforge.evolve.polish.elites import Elite, Table, elites_of
from mooreforge.evolve.polish.replay import NEVER, Terms
from mooreforge.evolve.polish.schedule import MOST_PATIENCE, TOTAL_WORK, Schedule
from mooreforge.evolve.proof import Prover
from mooreforge.evolve.run import Run
from mooreforge.evolve.seeding import generator, stream_seeds
from mooreforge.evolve.settings import PAPER, resolve
from mooreforge.evolve.tables import Tables
from mooreforge.machine import Machine
from mooreforge.worlds.world import World

STAGES = "proof", "learners", "polish"
# In world steps, scaled by the `effort` setting.
PROOF_WORK = 2e7
LEARNER_WORK = 2e7

_PROOF_RUNS = 20  # the short proof may always play this many of the shortest solutions
_FEW_MACHINES = 1e7  # up to here, trying each is quicker than the polish's patience
_LEARNER_TRIALS = 100
_LONG_HUNGER = 5_000  # lets a few chains find machines that sweep the grid for their food
_CHAINS_IN_A_ROUND = 12
_SHORTEST_CHAIN, _USUAL_CHAIN, _LONGEST_CHAIN = 2e5, 2e7, 1e8


def search(world: World, run: Run, stages: Sequence[str] = STAGES) -> None:
    """`stages` is there so that the benchmarks can measure what each one adds."""
    auto = _Auto(world, run, Library(world), run.evolution.get("without", ()))
    if auto.schedule.fewest_steps > max(auto.schedule.budget, TOTAL_WORK):
        raise InputError(
            f"{world.name}: the shortest ways from its {len(world.starts):,} starts add up to "
            f"{auto.schedule.fewest_steps:,} steps, more than the whole search may take; "
            "use fewer starts (in a maze, mark one with S) or more effort"
        )
    for stage in stages:
        getattr(auto, stage)()


def polish_best(world: World, run: Run, library: Library, without: Sequence[str]) -> None:
    """Go on from what another method found. With macroactions, this works on the top level."""
    auto = _Auto(world, run, library, without)
    auto.adopt_best()
    auto.polish()


class _Auto:
    def __init__(self, world: World, run: Run, library: Library, without: Sequence[str]) -> None:
        tables, guide = run.tables, guide_for(world)
        assert isinstance(tables, Tables)
        self.world, self.run, self.tables = world, run, tables
        self.freezer, allowed = Freezer(world, library), alleles(library, without)
        useful = allowed[np.isin(allowed, guide.actions) | (allowed >= len(world.actions))]
        self.guide = guide._replace(
            actions=useful if len(useful) else allowed, macros=library.tables(world.sensed)
        )
        self.schedule = Schedule(world, guide, run)
        self.prover: Prover | None = None
        self.random, self.effort = generator(run.settings.seed, 1), run.settings.effort

    def proof(self) -> None:
        """Small sizes are quicker to rule out than to search."""
        if not self.guide.has_goal:
            return
        schedule, self.prover = self.schedule, Prover(self.run, self.tables, self.guide)
        work = min(max(PROOF_WORK, _PROOF_RUNS * schedule.fewest_steps), MOST_PATIENCE)
        self._prove(self.prover, schedule.most_states, work * self.effort)

    def _finish_proof(self) -> None:
        """In a long world the short proof leaves tiny sizes open. Once there is an answer to show,
        or no other size is allowed, they are settled before the polish waits on them."""
        prover, schedule, best = self.prover, self.schedule, self.schedule.best
        if prover is None or best is None:
            return
        most = best.size if best.solved else schedule.most_states
        few = min(most, prover.largest_size(_FEW_MACHINES))
        if best.solved or few == most:
            self.prover = None
            if prover.states <= few and not prover.proven:
                self._prove(prover, few, prover.work + schedule.patience(few))

    def _prove(self, prover: Prover, most_states: int, budget: float) -> None:
        schedule, run = self.schedule, self.run
        prover.search(most_states, budget)
        schedule.fewest_states = prover.states
        if prover.proven and run.best and run.best.score.reward >= schedule.most_reward:
            schedule.settled = prover.states
        self.adopt_best()

    def learners(self) -> None:
        run, world = self.run, self.world
        life = max(_LEARNER_TRIALS, len(world.starts)) * world.steps
        population = min(int(LEARNER_WORK * self.effort / life / 2), 500)
        if run.evolution or (population >= 2 and not self.schedule.settled):
            small = {"islands": (6, 12), "population": max(population, 2), "generations": 1}
            defaults = PAPER["sos++"] | small | {"trials": _LEARNER_TRIALS}
            evolve(run, resolve(world, run.settings, defaults, run.evolution))
            self.adopt_best()

    def polish(self) -> None:
        run, schedule, work = self.run, self.schedule, _SHORTEST_CHAIN
        # More effort means wider rounds, which more workers can share.
        width = int(_CHAINS_IN_A_ROUND * max(1, self.effort) ** 0.8)
        offered: list[Elite] = []
        while sizes := schedule.open_sizes():
            run.stage = f"polish at {min(sizes)} to {max(sizes)} states"
            work = min(work, schedule.budget / width)
            turns = np.resize(self.random.permutation(sizes), width).tolist()
            chains = sorted((self._chain(size, work) for size in turns), key=lambda c: -c.work)
            results = run.map(run_chain, chains, self.tables, self.guide)
            try:
                for chain, records in zip(chains, results, strict=True):
                    schedule.charge(chain.terms.states, int(records.work[0]))
                    run.tried += int(records.candidates[0])
                    for elite in elites_of(records, self.tables.observations):
                        schedule.meet(elite)
                    run.report(schedule.spent, schedule.budget)
            finally:
                offered = self._offer_leaders(offered)
            work = min(2 * work, self._chain_work())
            self._finish_proof()

    def _offer_leaders(self, offered: list[Elite]) -> list[Elite]:
        leaders = self.schedule.elites.leaders()
        worthy = [elite for elite in leaders if elite.solved] or leaders[-1:]
        for elite in worthy:
            if not any(elite is old for old in offered):
                table = elite.table
                self.run.offer(*self.freezer.freeze(table.outputs, table.next.ravel()))
        return worthy

    def adopt_best(self) -> None:
        """Let the polish start from what an earlier stage found."""
        if self.run.best is None:
            return
        machine = self.run.best.machine
        if "hierarchy" in machine.notes:
            machine = Machine.from_json(json.dumps(machine.notes["hierarchy"]["machine"]))
        following = np.array(machine.table, np.int32)[:, self.world.sensed]
        genes = Table(np.array(machine.outputs, np.int32), following).genes
        standing = Chain(genes, Terms(len(machine.states), 1.0, NEVER), 0.0, 0.0, 0, 1)
        records = run_chain(self.tables, self.guide, standing)
        for elite in elites_of(records, self.tables.observations):
            self.schedule.meet(elite)

    def _chain_work(self) -> float:
        """Enough for thousands of candidates, and little enough for several rounds of patience."""
        best = self.schedule.best
        assert best is not None
        enough = min(max(_USUAL_CHAIN, 1e4 * best.steps), _LONGEST_CHAIN)
        return min(enough, self.schedule.patience(best.size) / self.effort / 24)

    def _chain(self, size: int, work: float) -> Chain:
        """Chains differ at random in origin and temperature, as no one choice suits all worlds."""
        random, actions = self.random, self.guide.actions

        def between(low: float, high: float) -> float:
            return float(low * (high / low) ** random.random())

        parent = self.schedule.elites.near(size, random) if random.random() < 0.6 else None
        if parent is None:
            table = Table.random(size, self.tables.observations, actions, random)
        else:
            table, work = parent.table.resized(size, actions, random), work / random.choice([1, 4])
        by_distance = len(self.guide.distance) > 0
        price = between(4, 60) if by_distance else between(15, 60)
        heat = price * between(0.35, 2)
        solved_heat = between(0.5, 20) if by_distance else between(5, 25)
        hunger = NEVER
        if self.guide.has_goal and not by_distance:
            patient = random.random() < 0.1
            hunger = _LONG_HUNGER if patient else int(between(1, 2) * self._hunger(size))
        seed = int(stream_seeds(random, 1)[0])
        return Chain(table.genes, Terms(size, price, hunger), heat, solved_heat, int(work), seed)

    def _hunger(self, size: int) -> float:
        """How long to wait for a consumable: a few laps of the states, or of the best's pace."""
        best = self.schedule.best
        pace = best.steps / max(1.0, self.schedule.fewest_steps + best.merit[0]) if best else 0
        inner = len(self.guide.macros.action) if self.guide.macros else 0
        return max(16 + 2.5 * (size + inner), 6 * pace)
