"""The learner's Verilog in cocotb, against the software kernel."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from mooreforge import api
from mooreforge.errors import CheckFailed
from mooreforge.evolve.learning.lives import learned_values
from mooreforge.evolve.packing import pack
from mooreforge.sim import learner as bench
from mooreforge.sim.learner import Life, check_learner, random_brood
from mooreforge.sim.learner_task import Task, rule_for
from mooreforge.worlds.loading import load_world
from mooreforge.worlds.world import World


def life(task, config, size, trials, *, plus_plus, alpha=0.6, gamma=0.9):
    brood = random_brood(task, config.lanes, size, seed=size)
    brood.alpha[:], brood.gamma[:] = alpha, gamma
    return Life(rule_for(config, trials, plus_plus=plus_plus), brood)


@pytest.mark.parametrize(("world", "states"), [("santafe", 8), ("aliased28", 6)])
def test_it_learns_the_world_from_a_fresh_table(cli, world, states):
    result = cli("sim", "--learner", world, "--max-states", states, "--json")
    assert (result.status, result.json["matched"], result.json["solved"]) == (0, True, True)
    assert result.json["checked_steps"] > 1000
    assert result.json["checked_entries"] >= 2 * states**2


def test_the_netlist_matches_too():
    result = api.sim_learner("santafe", netlist=True, max_states=3, steps=15, max_steps=45)
    assert result.matched and result.checked_steps >= 30


@pytest.mark.parametrize(
    "choices", [{"serial": True}, {"lanes": 3, "ways": 2}, {"word_bits": 24, "ways": 4}], ids=str
)
def test_lives_after_a_reset_match_in_each_kind_of_learner(choices):
    task = Task.of(load_world("aliased28").with_steps(25))
    config = task.config(5, **choices)
    lives = [
        life(task, config, 5, 5, plus_plus=False),
        life(task, config, 3, 5, plus_plus=True, alpha=1, gamma=0.1),
        life(task, config, 1, 1, plus_plus=True),
    ]
    steps = [lived.steps for lived in check_learner(task, config, lives)]
    assert steps == [config.lanes * 25 * trials for trials in (6, 6, 2)]


@pytest.mark.parametrize(("reward", "limit"), [(3, 2**15 - 1), (-3, -(2**15))])
def test_values_saturate(reward, limit):
    zeros = np.zeros(1, np.int32)
    tables = {"next": zeros[:, None], "reward": np.array([[reward]], float), "observation": zeros}
    task = Task.of(
        World.without_items(
            "pump", "a", "o", starts=[0], steps=40, end=zeros.astype(np.int8), **tables
        )
    )
    config = task.config(2)
    pumped = life(task, config, 2, 2, plus_plus=True, alpha=1, gamma=1)
    assert limit in learned_values(pack(task.world), None, pumped.rule, pumped.brood)
    assert check_learner(task, config, [pumped])[0].entries == 4


def test_a_learner_with_other_arithmetic_fails_the_bench(monkeypatch):
    task = Task.of(load_world("santafe").with_steps(20))
    config, verilog = task.config(4), bench.learner_verilog
    monkeypatch.setattr(bench, "learner_verilog", lambda c: verilog(replace(c, word_bits=17)))
    with pytest.raises(CheckFailed, match="in software"):
        check_learner(task, config, [life(task, config, 4, 2, plus_plus=True)])


def test_export_is_sized_by_a_world_and_passes_lint(cli):
    result = cli("export", "--learner", "santafe", "-o", "ant.v", "--max-states", 5, "--json")
    assert [result.json[key] for key in ("name", "states", "observations")] == ["ant", 5, 2]
    assert cli("export", "--learner", "--json").json["observations"] == 16
    if not shutil.which("verilator"):
        pytest.skip("Verilator is absent")
    for name in "ant.v", "learner.v":
        subprocess.run(["verilator", "--lint-only", "-Wall", name], check=True)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("export --learner --max-states 65", "2 to 64 states"),
        ("export --learner --word-bits 12", "too large for 12-bit"),
        ("export --learner -o learner.c", "end the name in .v"),
        ("export --learner --encoding bram", "does not apply to the learner"),
        ("export", "name a machine file"),
        ("sim --learner santafee", "did you mean 'santafe'"),
        ("sim --learner santafe --method sos+", "method cannot be"),
        ("sim m.json santafe --seed 1", "for --learner"),
    ],
)
def test_bad_input_is_named(cli, command, cause):
    result = cli(*command.split())
    assert result.status == 2 and cause in result.err
