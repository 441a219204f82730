"""The SOS++ paper's five experiments, and what its adaptive reward adds."""

import statistics

import numpy as np

from benchmarks.harness import print_table, run_parts
from mooreforge import api
from mooreforge.evolve.experiments import EXPERIMENTS
from mooreforge.evolve.learning.lives import Brood, OnWorkers
from mooreforge.evolve.learning.sos import REWARD, SOLVED, Rule
from mooreforge.evolve.packing import pack
from mooreforge.evolve.places.workers import Workers
from mooreforge.evolve.seeding import generator, stream_seeds
from mooreforge.worlds import World, load_world


def experiment(name: str, seeds: int) -> None:
    runs = (api.reproduce(name, seeds=[seed]).attempts[0] for seed in range(seeds))
    print_table(
        [f"{EXPERIMENTS[name].title}: seed", "Result", f"As good as {EXPERIMENTS[name].paper}"],
        ([run.seed, run, run.matches_paper] for run in runs),
    )


def short() -> None:
    experiment("santafe", 10)
    experiment("maze", 3)
    experiment("macros", 3)


def long() -> None:
    experiment("islands", 2)
    experiment("losaltos", 2)


def ablation() -> None:
    """The same random genomes, rates and seeds live with and without the adaptive reward."""

    def row(name: str, states: int, count: int) -> list[object]:
        world, random = load_world(name), generator(2027)
        assert isinstance(world, World)
        genes = random.integers(int("nop" in world.actions), 4, (count, states), np.int32)
        rates = random.random((2, count))
        brood = Brood(genes, np.full(count, states, np.int32), *rates, stream_seeds(random, count))  # type: ignore[call-arg]
        frozen = []
        for adaptive in False, True:
            rule = Rule(1000, world.best_step_reward, True, adaptive)
            lives = OnWorkers(Workers())(pack(world), None, rule, brood)
            frozen.append(np.concatenate([piece.figures[:, 1] for piece in lives]))
        gain = (frozen[1] - frozen[0])[:, REWARD]
        margin = 1.96 * statistics.stdev(gain) / count**0.5
        cells = [f"{f[:, REWARD].mean():.1f}; {f[:, SOLVED].mean():.1%}" for f in frozen]
        return [name, states, count, *cells, f"{gain.mean():+.1f} ± {margin:.1f}"]

    print_table(
        ["World", "States", "Genomes", "Plain: reward; solved", "Adaptive", "Gain in reward"],
        (
            row(*case)
            for case in (("santafe", 10, 2000), ("losaltos", 40, 600), ("aliased28", 8, 2000))
        ),
    )


if __name__ == "__main__":
    run_parts(short, long, ablation)
