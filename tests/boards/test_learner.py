"""Whole learning boards, simulated, through the host's own API."""

import os
import random
import select
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from mooreforge import api
from mooreforge.boards.bitstream import DoesNotFit
from mooreforge.boards.catalog import find_board
from mooreforge.boards.learner import Plan, plans
from mooreforge.boards.learner_host import LearningBoard
from mooreforge.errors import InputError, ToolError
from mooreforge.evolve.learning.lives import learned_values, live_brood
from mooreforge.evolve.packing import pack
from mooreforge.sim.learner import random_brood
from mooreforge.sim.learner_board import SimulatedBoard
from mooreforge.sim.learner_task import Task, rule_for
from mooreforge.worlds import replay
from mooreforge.worlds.grids import grid_world
from mooreforge.worlds.loading import load_world

SANTA_FE = Task.of(load_world("santafe"))
MAZE = "######\n#...G#\n#.##.#\n#....#\n######\n"  # it starts from every free cell


@pytest.fixture(scope="module")
def icebreaker():
    plan = next(plans(SANTA_FE, find_board("icebreaker")))
    assert (plan.config.states, plan.config.lanes, plan.config.spram) == (16, 32, True)
    return SimulatedBoard(plan.station(SANTA_FE))


@pytest.fixture(scope="module")
def maze():
    task = Task.of(grid_world("steps: 20\n" + MAZE, "maze"))
    return task, SimulatedBoard(Plan(task.config(20, lanes=2, ways=2)).station(task))


def assert_same_lives(board, size, trials, plus_plus):
    rule = rule_for(board.config, trials, plus_plus=plus_plus)
    brood, tables = random_brood(board.task, board.config.lanes, size, 1), pack(board.task.world)
    if plus_plus:
        brood.alpha[:], brood.gamma[:] = np.random.default_rng(0).random((2, len(brood.size)))
    (found,), wanted = board(tables, None, rule, brood), live_brood(tables, None, rule, brood)
    assert found.figures.tolist() == wanted.figures.tolist()
    assert found.policy.tolist() == wanted.policy.tolist()
    table = board.table(board.config.lanes - 1)[:size, :, :size]
    assert table.tolist() == learned_values(tables, None, rule, brood).tolist()


@pytest.mark.parametrize("plus_plus", [False, True])
def test_lives_are_the_kernels(icebreaker, maze, plus_plus):
    assert_same_lives(LearningBoard(icebreaker, SANTA_FE), 16 - 5 * plus_plus, 12, plus_plus)
    assert_same_lives(LearningBoard(maze[1], maze[0]), 19, 100, plus_plus)


def test_generations_on_the_board_give_the_machine_of_the_software_run(icebreaker):
    search = {"method": "sos++", "islands": (5, 7), "population": 20, "generations": 3, "trials": 6}
    on_board = api.learn("santafe", device="board", port=icebreaker, seed=3, **search)
    in_software = api.learn("santafe", fixed_point=True, seed=3, **search)
    assert on_board.machine.to_json() == in_software.machine.to_json()


def test_the_icestick_design_learns_santa_fe_alone(monkeypatch):
    monkeypatch.setattr("mooreforge.hdl.learner.station.ALONE_TRIALS", 40)
    chip = SimulatedBoard(next(plans(SANTA_FE, find_board("icestick"))).station(SANTA_FE))
    chip.wait(10**6)
    assert chip.leds == 0b00010
    for _ in range(200):
        if not chip.leds & 1:
            chip.wait(10**6)
    assert chip.leds & 1


def test_a_board_draws_genomes_until_one_succeeds_and_gives_up_its_machine():
    task = Task.of(grid_world("steps: 4\n#####\n#S..#\n###G#\n#####\n", "bend"))
    chip = SimulatedBoard(Plan(task.config(2, serial=True)).station(task))
    board = LearningBoard(chip, task)
    with pytest.raises(ToolError, match="still learning"):
        board.machine()
    for _ in range(200):
        if not chip.leds & 1:
            chip.wait(10**5)
    assert chip.leds & 1 and chip.leds >> 1 > 1 and board.progress().solved
    assert replay(board.machine(), task.world).solved
    assert_same_lives(board, 2, 3, plus_plus=True)


class Noisy:
    """Drops or spoils some of the bytes that go each way."""

    name = "a noisy line"

    def __init__(self, port, rate):
        self.port, self.rate, self.random = port, rate, random.Random(0)

    def spoil(self, data):
        for byte in data:
            if self.random.random() >= self.rate:
                yield byte
            elif self.random.random() < 0.5:
                yield byte ^ self.random.randrange(1, 256)

    def write(self, data):
        self.port.write(bytes(self.spoil(data)))

    def read(self, size):
        return bytes(self.spoil(self.port.read(size)))


def test_lost_and_corrupt_bytes_are_retried_or_reported(maze):
    task, chip = maze
    line = Noisy(chip, 0.002)
    board = LearningBoard(line, task)
    assert_same_lives(board, 6, 50, plus_plus=True)
    assert board.link.retries > 10
    line.rate = 0.5
    with pytest.raises(ToolError, match="no sound reply from a noisy line"):
        board.table()


@contextmanager
def terminal(chip):
    """A real serial device that leads to the simulation."""
    ours, theirs = os.openpty()
    stop = threading.Event()

    def serve():
        while not stop.is_set():
            if select.select([ours], [], [], 0)[0]:
                chip.write(os.read(ours, 4096))
            chip.wait(500)
            os.write(ours, chip.read(chip.in_waiting))

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield os.ttyname(theirs)
    finally:
        stop.set()
        thread.join()
        os.close(ours)
        os.close(theirs)


def test_the_command_on_a_serial_port(cli, tmp_path, maze):
    (tmp_path / "maze.txt").write_text("steps: 20\n" + MAZE)
    search = ["learn", "maze.txt", "--method=sos", "--population=4", "--generations=2", "--json"]
    search += ["--trials=20"]
    with terminal(maze[1]) as port:
        on_board = cli(*search, "--device", "board", "--port", port, "-o", "board.json")
        other = cli(*search, "--device", "board", "--port", port, "--steps", 21)
        large = cli(*search, "--device", "board", "--port", port, "--max-states", 21)
    assert on_board.json["reward"] == cli(*search, "--fixed-point", "-o", "cpu.json").json["reward"]
    assert (tmp_path / "board.json").read_text() == (tmp_path / "cpu.json").read_text()
    assert other.status == 2 and "holds another world" in other.err
    assert large.status == 2 and "give --max-states 20" in large.err


def test_what_the_board_cannot_do_is_refused(maze):
    task, chip = maze
    for options, cause in [
        ({"optimism": 3}, "cannot follow"),
        ({"trials": 10**6}, "trials"),
        ({"macros": ["twice = east east"]}, "no macroactions"),
    ]:
        with pytest.raises(InputError, match=cause):
            api.learn(task.world, device="board", port=chip, **{"method": "sos", **options})
    with pytest.raises(InputError, match="needs --port"):
        api.learn(task.world, device="board")
    with pytest.raises(InputError, match="apply to --device board"):
        api.learn(task.world, port="sim")


def test_a_world_too_large_for_the_chip_is_refused_without_synthesis():
    with pytest.raises(DoesNotFit, match="block RAMs"):
        next(plans(Task.of(load_world("losaltos")), find_board("icestick"), 40))


def test_build_for_the_icestick(cli, tmp_path):
    result = cli("build", "--learner", "santafe", "--board", "icestick", "--json").json
    assert result["cells"] <= 1280 and result["clock_mhz"] <= result["fmax_mhz"]
    assert (result["states"], result["lanes"]) == (8, 1) and 50 < result["cycles_per_update"] < 70
    assert (tmp_path / "out" / "learner.bin").stat().st_size > 30_000
