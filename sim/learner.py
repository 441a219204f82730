"""Checking the learner's Verilog against the software kernel, in cocotb."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mooreforge.evolve.learning.lives import Brood, learned_values, live_brood
from mooreforge.evolve.learning.sos import REWARD, SOLVED, Rule
from mooreforge.evolve.packing import pack
from mooreforge.evolve.seeding import generator, stream_seeds
from mooreforge.export.learner import learner_verilog
from mooreforge.hdl.learner.config import LearnerConfig
from mooreforge.hdl.learner.core import POWER_UP_RATES
from mooreforge.hdl.learner.protocol import load_words
from mooreforge.machine import Machine
from mooreforge.sim.learner_task import Task
from mooreforge.sim.runner import run_bench

CANDIDATES = 500
STALLS = 0.3
_MOST_CYCLES = 400  # for one percept


class Life(NamedTuple):
    """One individual for each lane, all of one size."""

    rule: Rule
    brood: Brood


class Lived(NamedTuple):
    machines: list[Machine]  # read back from the hardware, one for each lane
    steps: int  # whose actions were compared
    entries: int  # of the tables, compared at the end


def random_brood(task: Task, count: int, states: int, seed: int) -> Brood:
    random = generator(seed, 0)
    genes = random.integers(len(task.world.actions), size=(count, states), dtype=np.int32)
    alpha, gamma = (np.full(count, rate) for rate in POWER_UP_RATES)
    return Brood(genes, np.full(count, states, np.int32), alpha, gamma, stream_seeds(random, count))


def quickest_life(task: Task, rule: Rule, candidates: Brood) -> Life:
    """The candidate that needs the fewest trials in software; if none succeeds, the best."""
    tables, trials = pack(task.world), 1
    while True:
        tried = rule._replace(trials=min(trials, rule.trials))
        frozen = live_brood(tables, None, tried, candidates).figures[:, 1]
        best = int(np.lexsort([frozen[:, REWARD], frozen[:, SOLVED]])[-1])
        if frozen[best, SOLVED] == tables.episodes or trials >= rule.trials:
            return Life(tried, candidates.rows([best]))
        trials = max(trials * 3 // 2, trials + tables.episodes)


def check_learner(
    task: Task, config: LearnerConfig, lives: Sequence[Life], stalls: float = STALLS, **bench: Any
) -> list[Lived]:
    """Compare each action, then machine and table; CheckFailed names the first difference.

    `stalls` is the chance of back-pressure in a cycle. `bench` goes to `run_bench`.
    """
    records = [_record(task, config, life) for life in lives]
    answers = run_bench(
        {"learner.v": learner_verilog(config)},
        "learner",
        "mooreforge.sim.learner_bench",
        files={"lives.json": json.dumps({"lives": records, "stalls": stalls})},
        **bench,
    )
    results = []
    for life, record, states in zip(lives, records, answers, strict=True):
        size = int(life.brood.size[0])
        machines = [
            task.machine(genes[:size], np.array(own))
            for genes, own in zip(life.brood.genes, states, strict=True)
        ]
        living, (table,), _ = record["phases"]
        steps = sum(bool(wanted) for script in living for _, wanted in script)
        results.append(Lived(machines, steps, len(table)))
    return results


def _record(task: Task, config: LearnerConfig, life: Life) -> dict[str, Any]:
    rule, brood = life
    lanes = [_scripts(task, rule, brood.rows([lane]), lane) for lane in range(len(brood.size))]
    # `value` shows only the latest choice, so the tables are read by one script, entry by entry.
    phases = [
        [life for life, _, _ in lanes],
        [[step for _, table, _ in lanes for step in table]],
        [policy for _, _, policy in lanes],
    ]
    return {
        "rule": {
            "size": int(brood.size[0]),
            "random_ties": int(rule.random_ties),
            "adaptive_reward": int(rule.adaptive_reward),
        },
        "loads": [
            (lane, *load)
            for lane, (genes, size, *rest) in enumerate(zip(*brood, strict=True))
            for load in load_words(genes[:size], *rest)
        ],
        "phases": phases,
        "most_cycles": 2 * config.bank_words
        + _MOST_CYCLES * sum(len(script) for lane in lanes for script in lane),
    }


def _scripts(task: Task, rule: Rule, individual: Brood, lane: int) -> tuple[list[Any], ...]:
    """To live, to read the table, to read the machine: percepts, and what ports show in answer."""
    values = learned_values(pack(task.world), None, rule, individual).astype(int)

    def probe(state: int, observation: int) -> dict[str, int]:
        return {"lane": lane, "first": 1, "frozen": 1, "state": state, "observation": observation}

    return (
        [
            (percept | {"lane": lane}, {} if action is None else {"answer_action": action})
            for percept, action in task.exchanges(rule, individual)
        ],
        [
            (probe(*place[:2]) | {"peek": 1, "column": place[2]}, {"value": int(value)})
            for place, value in np.ndenumerate(values)
        ],
        [
            (probe(*row), {"answer_state": int(best)})
            for row, best in np.ndenumerate(values.argmax(axis=2))
        ],
    )
