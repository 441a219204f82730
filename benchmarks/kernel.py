"""The SOS kernel and the polish, each against a plain Numba version of itself."""

from functools import partial

import numpy as np
from numba import njit

from benchmarks.harness import print_table, run_parts, timed
from mooreforge.evolve.guide import guide_for
from mooreforge.evolve.learning.lives import Brood, OnWorkers, live_all, scratch_for, unlived
from mooreforge.evolve.learning.sos import REWARD, Rule
from mooreforge.evolve.packing import pack
from mooreforge.evolve.places.workers import Workers
from mooreforge.evolve.polish.chains import Chain, run_chain
from mooreforge.evolve.polish.elites import Table
from mooreforge.evolve.polish.replay import Terms
from mooreforge.evolve.seeding import generator, stream_seeds
from mooreforge.evolve.tables import Tables
from mooreforge.worlds import World, load_world

PRICE, HEAT = 20.0, 12.0
# World, states, trials, individuals.
CASES = ("santafe", 10, 400, 400), ("losaltos", 40, 1000, 48), ("losaltos", 100, 1000, 32)


@njit
def first_best(row: np.ndarray) -> int:
    best = 0
    for index in range(1, len(row)):
        if row[index] > row[best]:
            best = index
    return best


@njit
def literal_life(
    genome: np.ndarray, following: np.ndarray, takes: np.ndarray, sees: np.ndarray,
    start: int, food: int, steps: int, trials: int,
) -> tuple[int, int]:  # fmt: skip
    """Plain SOS on a trail; returns the last trial's food and the number of updates."""
    table = np.ones((len(genome), 2, len(genome)))
    updates = eaten = 0
    for _ in range(trials):
        there = np.ones(food, np.bool_)
        position, state, eaten = start, 0, 0
        seen = int(sees[position] >= 0)
        chosen = first_best(table[state, seen])
        for _ in range(steps):
            position = following[position, genome[chosen]]
            reward = 0.0
            if takes[position] >= 0 and there[takes[position]]:
                there[takes[position]] = False
                reward, eaten = 1.0, eaten + 1
            seen_next = int(sees[position] >= 0 and there[sees[position]])
            chosen_next = first_best(table[chosen, seen_next])
            ahead = 0.0 if eaten == food else table[chosen, seen_next, chosen_next]
            table[state, seen, chosen] += 0.6 * (reward + 0.9 * ahead - table[state, seen, chosen])
            updates += 1
            if eaten == food:
                break
            state, seen, chosen = chosen, seen_next, chosen_next
    return eaten, updates


def random_brood(count: int, states: int, seed: int = 2027) -> Brood:
    random = generator(seed)
    return Brood(
        random.integers(0, 4, (count, states), np.int32),
        np.full(count, states, np.int32),
        np.full(count, 0.6),
        np.full(count, 0.9),
        stream_seeds(random, count),
    )


def compare(name: str, states: int, trials: int, count: int) -> list[object]:
    world = load_world(name)
    assert isinstance(world, World)
    tables, rule = pack(world), Rule(trials, 1.0)

    def literal(brood: Brood) -> np.ndarray:
        facts = world.next, world.takes, world.sees, int(world.starts[0]), world.items, world.steps
        return np.array([literal_life(genome, *facts, trials) for genome in brood.genes])

    def tuned(brood: Brood, jobs: int) -> np.ndarray:
        pieces = OnWorkers(Workers(jobs))(tables, None, rule, brood)
        return np.concatenate([piece.figures[:, 0, REWARD] for piece in pieces])

    literal(random_brood(1, states)), tuned(random_brood(1, states), 1)
    brood, crowd = random_brood(count, states), random_brood(6 * count, states)
    expected, slow = timed(lambda: literal(brood))
    food, fast = timed(lambda: tuned(brood, 1))
    assert (food == expected[:, 0]).all()
    one, two = (min(timed(lambda j=jobs: tuned(crowd, j))[1] for _ in range(2)) for jobs in (1, 2))
    rate = expected[:, 1].sum() / 1e6
    return [
        name,
        states,
        f"{rate / slow:.0f}",
        f"{rate / fast:.0f}",
        f"{slow / fast:.1f}x",
        f"{one / two:.2f}x",
    ]


def sos() -> None:
    print_table(
        [
            "World",
            "States",
            "Literal, M updates/s",
            "Tuned, same work",
            "Ratio",
            "Two cores over one",
        ],
        (compare(*case) for case in CASES),
    )


def lockstep() -> None:
    """The same kernel and lives, one at a time and in pairs."""

    def row(name: str, states: int, rule: Rule, count: int) -> list[object]:
        tables, brood = pack(load_world(name)), random_brood(count, states)
        memory = *(scratch_for(tables, states) for _ in range(2)), unlived(tables, brood)
        live = partial(live_all, tables, None, rule, brood, *memory)
        times = [timed(partial(live, in_pairs))[1] for in_pairs in (False, True) * 4]
        alone, paired = min(times[::2]), min(times[1::2])
        method = "SOS++" if rule.random_ties else "SOS"
        return [name, method, states, f"{alone:.2f}", f"{paired:.2f}", f"{alone / paired:.2f}x"]

    cases = [
        ("santafe", 10, Rule(400, 1.0), 2000),
        ("aliased28", 9, Rule(1000, 10.0, True, True), 1000),
        ("family:mazes/1", 9, Rule(1000, 10.0, True, True), 400),
        ("losaltos", 100, Rule(1000, 1.0, True, True), 32),
    ]
    header = ["World", "Method", "States", "Alone, s", "In pairs, s", "Ratio"]
    print_table(header, (row(*case) for case in cases))


@njit
def plain_chain(
    states: int, following: np.ndarray, takes: np.ndarray, sees: np.ndarray,
    start: int, food: int, steps: int, candidates: int,
) -> float:  # fmt: skip
    """Metropolis on a trail: change one gene, and replay the whole run."""
    np.random.seed(1)
    table, outputs = np.random.randint(0, states, 2 * states), np.random.randint(1, 4, states)
    there, energy = np.ones(food, np.bool_), np.inf
    for _ in range(candidates):
        genes, low, high = (table, 0, states) if np.random.random() < 2 / 3 else (outputs, 1, 4)
        gene = np.random.randint(len(genes))
        old, genes[gene] = genes[gene], np.random.randint(low, high)
        there[:] = True
        position, state, left, last_meal = start, 0, food, 0
        for step in range(steps):
            state = table[2 * state + (sees[position] >= 0 and there[sees[position]])]
            position = following[position, outputs[state]]
            if takes[position] >= 0 and there[takes[position]]:
                there[takes[position]] = False
                left, last_meal = left - 1, step + 1
                if not left:
                    break
        if last_meal + PRICE * left <= energy - HEAT * np.log(np.random.random()):
            energy = last_meal + PRICE * left
        else:
            genes[gene] = old
    return energy


def compare_polish(name: str, states: int) -> list[object]:
    world = load_world(name)
    assert isinstance(world, World)
    tables, guide, random = pack(world), guide_for(world), generator(2027)
    assert isinstance(tables, Tables)
    facts = world.next, world.takes, world.sees, int(world.starts[0]), world.items, world.steps

    def tuned(work: int) -> int:
        genes = Table.random(states, 2, guide.actions, random).genes
        chain = Chain(genes, Terms(states, PRICE, 60), HEAT, HEAT, work, 1)
        return int(run_chain(tables, guide, chain).candidates[0])

    plain_chain(states, *facts, 1), tuned(1)
    plain = 200_000 / timed(lambda: plain_chain(states, *facts, 200_000))[1]
    count, seconds = timed(lambda: sum(tuned(20_000_000) for _ in range(10)))
    return [
        name,
        states,
        f"{plain:,.0f}",
        f"{count / seconds:,.0f}",
        f"{count / seconds / plain:.1f}x",
    ]


def polish() -> None:
    print_table(
        ["World", "States", "Plain loop, candidates/s", "Polish", "Ratio"],
        (compare_polish(*case) for case in (("santafe", 10), ("losaltos", 8), ("losaltos", 16))),
    )


if __name__ == "__main__":
    run_parts(sos, lockstep, polish)
