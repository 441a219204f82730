"""The on-chip learner: its number format against floats, and its speed on each kind of chip."""

import tempfile

import numpy as np

from benchmarks.harness import print_table, run_parts
from mooreforge import api
from mooreforge.boards.catalog import find_board
from mooreforge.boards.learner import plans
from mooreforge.evolve.learning.lives import OnWorkers
from mooreforge.evolve.learning.sos import REWARD, SOLVED
from mooreforge.evolve.packing import pack
from mooreforge.evolve.places.workers import Workers
from mooreforge.sim.learner import random_brood
from mooreforge.sim.learner_board import SimulatedBoard
from mooreforge.sim.learner_task import Task, rule_for
from mooreforge.worlds.loading import load_world

GENOMES = 1000
BUILDS = ("santafe", "icebreaker"), ("santafe", "icestick"), ("aliased28", "icestick")


def _formats(name: str, states: int, trials: int, figure: int) -> None:
    task, evaluate = Task.of(load_world(name)), OnWorkers(Workers())

    def row(method: str) -> list[str]:
        brood = random_brood(task, GENOMES, states, seed=0)
        if method == "SOS++":
            brood.alpha[:], brood.gamma[:] = np.random.default_rng(0).random((2, GENOMES))
        fixed = rule_for(task.config(states), trials, plus_plus=method == "SOS++")
        means = [
            np.vstack([lives.figures for lives in evaluate(pack(task.world), None, rule, brood)])
            .mean(axis=0)[:, figure]
            for rule in (fixed._replace(word_bits=0), fixed)
        ]  # fmt: skip
        cells = [f"{a:.3g} | {b:.3g} | {b / a:.0%}" for a, b in zip(*means, strict=True)]
        return [name, method, *cells]

    header = "last trial: float", "fixed", "kept", "frozen: float", "fixed", "kept"
    print_table(["World", "Method", *header], map(row, ("SOS", "SOS++")))


def santafe() -> None:
    _formats("santafe", 16, 400, REWARD)


def losaltos() -> None:
    _formats("losaltos", 40, 1000, REWARD)


def losaltos_short() -> None:
    _formats("losaltos", 40, 400, REWARD)


def aliased28() -> None:
    _formats("aliased28", 16, 400, SOLVED)


def speed() -> None:
    keys = "states lanes cells brams dsps fmax_mhz clock_mhz cycles_per_update updates_per_second"

    def row(world: str, board: str) -> list[object]:
        with tempfile.TemporaryDirectory() as folder:
            summary = api.build(learner=world, board=board, output=folder).summary()
        return [world, board, *(summary[key] for key in keys.split())]

    print_table(["world", "board", *keys.split()], (row(*build) for build in BUILDS))


def alone() -> None:
    def row(world: str, board: str) -> list[object]:
        task, millions = Task.of(load_world(world)), 0
        chip = SimulatedBoard(next(plans(task, find_board(board))).station(task))
        while not chip.leds & 1:
            chip.wait(10**6)
            millions += 1
        return [world, board, millions]

    header = "world", "board", "million cycles from power-up to success"
    print_table(header, (row(*build) for build in BUILDS))


if __name__ == "__main__":
    run_parts(santafe, losaltos, losaltos_short, aliased28, speed, alone)
