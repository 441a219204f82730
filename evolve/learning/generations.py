"""Running the genetic algorithm in a world: the named methods, and the first stage of `auto`."""

from collections.abc import Iterator, Sequence

import numpy as np

from mooreforge import arithmetic
from mooreforge.errors import InputError
from mooreforge.evolve.freezing import Freezer, is_certain
from mooreforge.evolve.learning.genetic import Population
from mooreforge.evolve.learning.lives import Brood, Lives
from mooreforge.evolve.learning.sos import REWARD, SOLVED, STATES, STEPS, Rule
from mooreforge.evolve.macros import Library
from mooreforge.evolve.run import Run
from mooreforge.evolve.seeding import generator
from mooreforge.evolve.settings import Evolution
from mooreforge.worlds.world import AnyWorld, World

MAX_TABLE_ENTRIES = 2**26  # of one individual
MAX_POLICY_ENTRIES = 2**29  # of a whole population


def learning_rule(world: AnyWorld, evolution: Evolution) -> Rule:
    optimism = evolution.optimism
    if optimism is None:
        optimism = world.best_step_reward if isinstance(world, World) else 1.0
    rule = Rule(evolution.trials, float(optimism), evolution.random_ties, evolution.adaptive_reward)
    if not evolution.fixed_point:
        return rule
    if not isinstance(world, World) or world.chance or (world.reward % 1).any() or optimism % 1:
        raise InputError("fixed point needs a world without chance, and whole rewards")
    largest = int(max(map(abs, (optimism, *world.step_rewards))))
    fraction_bits = arithmetic.fraction_bits_for(largest, arithmetic.WORD_BITS)
    return rule._replace(word_bits=arithmetic.WORD_BITS, fraction_bits=fraction_bits)


def evolve(run: Run, evolution: Evolution, library: Library | None = None) -> None:
    """Stop once a solution has gone `patience` generations without improving, or at the cap."""
    best, stale = None, 0
    for _ in generations(run, evolution, library):
        assert run.best is not None
        stale = stale + 1 if run.best is best and run.best.score.solved is not False else 0
        best = run.best
        if stale >= evolution.patience:
            return


def generations(
    run: Run, evolution: Evolution, library: Library | None = None
) -> Iterator[tuple[Brood, Lives]]:
    """Yield each generation's newborn and their lives. Record holders are offered to the run."""
    world, freezer = run.world, Freezer(run.world, library)
    tables, rule = run.tables, learning_rule(world, evolution)
    macros = freezer.library.tables(world.sensed)
    _check_size(evolution, tables.observations)
    population = Population(
        evolution, alleles(freezer.library, evolution.without), generator(run.settings.seed, 0)
    )
    step_limit = int(world.limits.sum()) if is_certain(world) else world.steps * tables.episodes  # type: ignore[union-attr]
    costs = [STATES, STEPS] if run.prefer == "states" else [STEPS, STATES]
    record: list[float] = []
    for number in range(evolution.generations):
        run.stage = f"generation {number}"
        who = population.newborn
        if not len(who):
            return
        brood, pieces, done = population.brood.rows(who), [], 0
        if not is_certain(world):
            record = []  # sampled figures are noisy, so one lucky round must not bar later ones
        for lives in run.evaluate(tables, macros, rule, brood):
            frozen = lives.figures[:, 1]
            ranks = np.hstack([frozen[:, [SOLVED, REWARD]], -frozen[:, costs]]).tolist()
            for index, (rank, policy) in enumerate(zip(ranks, lives.policy, strict=True), done):
                run.tried += 1
                if rank > record:
                    record = rank
                    run.offer(*freezer.freeze(brood.genes[index, : brood.size[index]], policy))
            pieces.append(lives)
            done += len(ranks)
            run.report(done, len(who))
        lives = Lives(*map(np.concatenate, zip(*pieces, strict=True)))
        population.score(who, lives.figures[:, 0], step_limit)
        yield brood, lives
        population.breed()


def alleles(library: Library, without: Sequence[str]) -> np.ndarray:
    """The actions that a gene may hold."""
    for name in set(without) - set(library.actions):
        raise InputError.unknown("action", name, library.actions)
    allowed = [code for code, name in enumerate(library.actions) if name not in without]
    if not allowed:
        raise InputError("'without' leaves no action")
    return np.array(allowed, np.int32)


def _check_size(evolution: Evolution, observations: int) -> None:
    states, count = max(evolution.islands), evolution.population * len(evolution.islands)
    if states * states * observations > MAX_TABLE_ENTRIES:
        raise InputError(
            f"{states} states and {observations} observations need a table of more than "
            f"{MAX_TABLE_ENTRIES:,} entries; lower max_states"
        )
    if count * states * observations > MAX_POLICY_ENTRIES:
        raise InputError(
            f"{count:,} machines of this size pass the limit of {MAX_POLICY_ENTRIES:,} "
            "transitions in all; lower population or max_states"
        )
