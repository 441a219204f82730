"""One chain of local search on a whole table: Metropolis steps at a fixed temperature."""

from typing import NamedTuple

import numpy as np

from mooreforge.arithmetic import below, fraction, next_random
from mooreforge.evolve.compiled import at, kernel, portable
from mooreforge.evolve.guide import Guide
from mooreforge.evolve.polish.moves import Usage, mutate
from mooreforge.evolve.polish.replay import MARK_FIELDS, NEVER, Terms, Trace, replay
from mooreforge.evolve.tables import Tables
from mooreforge.worlds.world import Floats, Ints

SHORTFALL, REWARD, STEPS = range(3)
_ANOTHER_MOVE = 0.3
_CANDIDATE_WORK = 12  # what making a candidate costs, in world steps
# Exponential variates from a table, as a logarithm may round differently on a GPU.
_SLACK = -np.log((np.arange(1024) + 0.5) / 1024)


class Chain(NamedTuple):
    genes: Ints  # where it starts; the layout is replay.py's
    terms: Terms
    heat: float  # the temperature while the task is unsolved, in steps
    solved_heat: float
    work: int  # about one for each world step
    seed: int


class Records(NamedTuple):
    """The best that a chain met, for each number of states used."""

    figures: Floats  # [states, SHORTFALL | REWARD | STEPS]; an infinite shortfall for none
    genes: Ints  # [states, gene]
    states: Ints  # [states] which are the used ones
    candidates: np.ndarray  # one number
    work: np.ndarray  # one number: in a very long world, a single run passes the chain's own


class Scratch(NamedTuple):
    current: Ints
    candidate: Ints
    states: Ints
    trace: Trace


def run_chain(world: Tables, guide: Guide, chain: Chain) -> Records:
    scratch, records = memory_for(world, chain)
    _anneal(world, guide, chain, scratch, records)
    return records


def memory_for(world: Tables, chain: Chain) -> tuple[Scratch, Records]:
    states, length = chain.terms.states, len(chain.genes)
    logged = np.minimum(world.limits, np.where(world.needs > 0, world.needs, world.items)).sum()
    trace = Trace(
        rank=np.empty(length, np.int32),
        order=np.empty(length, np.int32),
        marks=np.empty((length, MARK_FIELDS)),
        log=np.empty(logged, np.int32),
        steps_until=np.empty(world.episodes),
        taken=np.empty(world.items, np.int64),
    )
    scratch = Scratch(*np.empty((2, length), np.int32), np.empty(states, np.int32), trace)  # type: ignore[call-arg]
    records = Records(
        np.empty((states + 1, 3)),
        np.zeros((states + 1, length), np.int32),
        np.zeros((states + 1, states), np.int32),
        np.zeros(1, np.int64),
        np.zeros(1, np.int64),
    )
    return scratch, records


@portable
def anneal(world: Tables, guide: Guide, chain: Chain, scratch: Scratch, records: Records) -> None:
    current, candidate, trace, terms = (
        scratch.current,
        scratch.candidate,
        scratch.trace,
        chain.terms,
    )
    length, random = len(current), chain.seed
    for gene in range(length):
        candidate[gene], trace.rank[gene] = chain.genes[gene], 0
    for item in range(world.items):
        trace.taken[item] = -1
    for count in range(terms.states + 1):
        records.figures[count, SHORTFALL] = np.inf
    # Giving up early assumes that energy only rises along a run.
    may_give_up = guide.has_goal and not guide.earns_on_the_way

    work = visit = resume = candidates = transition_count = state_count = 0
    energy, heat, ceiling, adopting = 0.0, 0.0, np.inf, True
    while adopting or work < chain.work:
        if adopting:
            for gene in range(length):
                current[gene] = candidate[gene]
                if trace.rank[gene] >= resume:
                    trace.rank[gene] = NEVER
        else:
            usage = Usage(trace.order, transition_count, scratch.states, state_count)
            random, resume = _propose(world, guide, terms.states, scratch, usage, random)
            work += _CANDIDATE_WORK + length // 8
            if resume == NEVER:
                continue
            random = next_random(random)
            ceiling = energy + heat * _SLACK[at(below(random, len(_SLACK)))]
            candidates += 1
        # An accepted candidate runs a second time, to record what it uses.
        found, shortfall, reward, steps, used, spent = replay(
            world, guide, terms, candidate, trace, resume, visit,
            ceiling if may_give_up and not adopting else np.inf, adopting,
        )  # fmt: skip
        visit += world.episodes
        work += spent
        if not adopting:
            adopting = found <= ceiling
            continue
        adopting, energy, transition_count = False, found, used
        heat = chain.heat if shortfall or not guide.has_goal else chain.solved_heat
        state_count, random = _survey(world.observations, terms.states, scratch, random)
        best = records.figures[state_count]
        if (-float(shortfall), reward, -float(steps)) > (
            -best[SHORTFALL],
            best[REWARD],
            -best[STEPS],
        ):
            best[SHORTFALL], best[REWARD], best[STEPS] = shortfall, reward, steps
            for gene in range(length):
                records.genes[state_count, gene] = current[gene]
            for index in range(state_count):
                records.states[state_count, index] = scratch.states[index]
    records.candidates[0], records.work[0] = candidates, work


@portable
def _propose(
    world: Tables, guide: Guide, states: int, scratch: Scratch, usage: Usage, random: int
) -> tuple[int, int]:
    """Make the candidate, and find the rank of the first used gene in which it differs."""
    current, candidate = scratch.current, scratch.candidate
    for gene in range(len(current)):
        candidate[gene] = current[gene]
    another = True
    while another:
        random = next_random(
            mutate(candidate, states, world.observations, guide.actions, usage, random)
        )
        another = fraction(random) < _ANOTHER_MOVE
    resume = NEVER
    for gene in range(len(current)):
        resume = min(
            resume, scratch.trace.rank[gene] if candidate[gene] != current[gene] else NEVER
        )
    return random, resume


@portable
def _survey(width: int, states: int, scratch: Scratch, random: int) -> tuple[int, int]:
    """List the used states, and give their unused transitions a target worth trying: that of
    another state on the same observation."""
    genes, rank = scratch.current, scratch.trace.rank
    start_gene = states * (width + 1)
    rank[start_gene] = 0
    count, spares = 0, states
    for state in range(states):
        if rank[states * width + state] != NEVER or state == genes[start_gene]:
            scratch.states[count] = state
            count += 1
        else:
            spares -= 1
            scratch.states[spares] = state
    for index in range(count):
        random = next_random(random)
        own, model = scratch.states[index] * width, scratch.states[below(random, count)] * width
        for observation in range(width):
            if rank[at(own + observation)] == NEVER and rank[at(model + observation)] != NEVER:
                genes[at(own + observation)] = genes[at(model + observation)]
    return count, random


@kernel
def _anneal(world: Tables, guide: Guide, chain: Chain, scratch: Scratch, records: Records) -> None:
    anneal(world, guide, chain, scratch, records)
