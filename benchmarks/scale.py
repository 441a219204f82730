"""A Dask cluster against threads, a model of larger ones, checkpoints, and a GPU."""

import pickle
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.harness import print_table, run_parts, timed
from benchmarks.kernel import literal_life, random_brood
from mooreforge import api
from mooreforge.errors import ToolError
from mooreforge.evolve.learning.lives import Brood, Lives, live_brood
from mooreforge.evolve.learning.sos import Rule
from mooreforge.evolve.packing import pack
from mooreforge.evolve.places.checkpoints import Checkpoint
from mooreforge.evolve.places.workers import Workers
from mooreforge.worlds import World, load_world

Job = Callable[..., Any]

SOS = partial(api.learn, "losaltos", method="sos++", generations=1)
AUTO = partial(api.learn, "losaltos")
PLAN = partial(api.plan, "wumpus")


def two_workers() -> Any:
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


def against_threads(name: str, job: Job, warm_up: Job) -> None:
    """The scheduler and the client share the two cores with the workers."""
    warm_up()
    local, on_threads = timed(lambda: job(jobs=2))
    with two_workers() as cluster:
        warm_up(scheduler=cluster.scheduler_address)
        remote, on_dask = timed(lambda: job(scheduler=cluster.scheduler_address))
    assert local.machine.to_json() == remote.machine.to_json()
    print_table(
        ["Run", "Two threads, s", "Two Dask workers, s", "Share of the speed"],
        [[name, f"{on_threads:.1f}", f"{on_dask:.1f}", f"{on_threads / on_dask:.0%}"]],
    )


def dask_lives() -> None:
    against_threads("SOS++ on Los Altos", partial(SOS, generations=8), partial(SOS, population=4))


def dask_polish() -> None:
    against_threads("`auto` on Los Altos", partial(AUTO, effort=4.5), partial(AUTO, effort=0.02))


class Item(NamedTuple):
    """The mean piece of work of one kind."""

    seconds: float
    longest: float
    serial: float  # seconds that the search itself spends on it
    traffic: float  # bytes, there and back
    shared: int  # bytes that a worker fetches once


def profile(job: Job, function_name: str) -> Item:
    """Of a run on this thread alone. Its start and end count as serial work, too."""
    from mooreforge.evolve.places.cluster import packed

    seconds, traffic, shared_bytes, working = [], [], 0, 0.0

    def measuring(_: Workers, function: Job, items: Any, *shared: Any) -> Iterator[Any]:
        nonlocal shared_bytes, working
        for item in items:
            began = time.thread_time()
            result = function(*shared, item)
            if function.__name__ == function_name:
                seconds.append(time.thread_time() - began)
                traffic.append(len(pickle.dumps((item, result))))
                shared_bytes = shared_bytes or len(packed(shared))
            working += time.thread_time() - began
            yield result

    with patch.object(Workers, "map", measuring):
        began = time.thread_time()
        job()
        serial = (time.thread_time() - began - working) / len(seconds)
    return Item(fmean(seconds), max(seconds), serial, fmean(traffic), shared_bytes)


def seconds_per_task() -> float:
    """The CPU time of the client and the scheduler, which here share a process."""
    from mooreforge.evolve.places.cluster import batched, cluster

    items = range(20_000)
    with two_workers() as local, cluster(local.scheduler_address) as workers:
        list(workers.map(abs, range(100)))
        began = time.process_time()
        list(workers.map(abs, items))
        return (time.process_time() - began) / len(list(batched(items, workers.jobs)))


def model() -> None:
    from mooreforge.evolve.places.cluster import batched

    SOS(population=2), AUTO(effort=0.02), PLAN(episodes=1)
    items = {
        "ten lives": profile(partial(SOS, population=150), "live_brood"),
        "chain": profile(partial(AUTO, effort=0.3), "run_chain"),
        "episode": profile(partial(PLAN, episodes=100), "live"),
    }
    print_table(
        ["Item", "Mean, ms", "Longest, ms", "Serial, ms", "Traffic, kB", "Shared, kB"],
        (
            [name, *(f"{1e3 * s:.3g}" for s in item[:3]), *(f"{b / 1e3:.1f}" for b in item[3:])]
            for name, item in items.items()
        ),
    )
    per_task = seconds_per_task()
    print(f"\nA task costs the client and the scheduler {1e3 * per_task:.2f} ms.")

    def predicted(item: Item, count: int) -> Iterator[str]:
        for workers in 100, 1000:
            tasks = list(batched(range(count), workers))
            parallel = max(item.seconds * max(count / workers, len(tasks[0])), item.longest)
            seconds = parallel + count * item.serial + len(tasks) * per_task
            yield f"{count * (item.seconds + item.serial) / seconds:.0f}x"
            yield f"{count * item.traffic / seconds / 1e6:.1f}"

    rounds = {"ten lives": (150, 15_000), "chain": (12, 3000), "episode": (10_000,)}
    print_table(
        ["Item", "In a round", "100 workers", "MB/s", "1,000 workers", "MB/s"],
        ([name, f"{n:,}", *predicted(items[name], n)] for name in items for n in rounds[name]),
    )


def checkpoints() -> None:
    def row(name: str, job: Job) -> list[str]:
        recording, record = 0.0, Checkpoint.record

        def measuring(*arguments: Any) -> None:
            nonlocal recording
            recording += timed(lambda: record(*arguments))[1]

        with tempfile.TemporaryDirectory() as folder, patch.object(Checkpoint, "record", measuring):
            _, whole = timed(lambda: job(jobs=2, resume=folder))
            _, again = timed(lambda: job(jobs=2, resume=folder))
            size = sum(path.stat().st_size for path in Path(folder).iterdir())
        hourly = f"{size / whole * 3600 / 1e6:.0f}"
        return [name, f"{whole:.1f}", f"{recording / whole:.2%}", hourly, f"{again / whole:.1%}"]

    SOS(population=2), AUTO(effort=0.02), PLAN(episodes=1)
    jobs = {
        "SOS++ on Los Altos": partial(SOS, population=50),
        "SOS on Santa Fe": partial(
            api.learn, "santafe", method="sos", population=2000, generations=8
        ),
        "`auto` on Los Altos": partial(AUTO, effort=0.2),
        "`prove` on Los Altos": partial(api.prove, "losaltos", effort=0.3),
        "`plan wumpus`": partial(PLAN, episodes=100),
    }
    print_table(
        ["Run", "Seconds", "Time in recording", "MB an hour", "Time to replay"],
        (row(*case) for case in jobs.items()),
    )


def gpu(individuals: int = 65_536, trials: int = 400, sample: int = 1024) -> None:
    """Plain SOS with 10 states on Santa Fe, transfers included and compilation not."""
    from mooreforge.evolve.places.placement import graphics_card

    try:
        device = graphics_card()
    except ToolError as error:
        print(f"\nThe GPU is not timed: {error}")
        return
    world = load_world("santafe")
    assert isinstance(world, World)
    brood, case = random_brood(individuals, 10), (pack(world), None, Rule(trials, 1.0))
    few = brood.rows(slice(sample))

    def on_gpu(brood: Brood) -> Lives:
        return Lives(*map(np.concatenate, zip(*device.evaluate(*case, brood), strict=True)))

    on_gpu(few), live_brood(*case, brood.rows([0]))
    lives, fast = timed(lambda: on_gpu(brood))
    expected, slow = timed(lambda: live_brood(*case, few))
    assert all(
        (ours[:sample] == theirs).all() for ours, theirs in zip(lives, expected, strict=True)
    )
    facts = world.next, world.takes, world.sees, int(world.starts[0]), world.items, world.steps
    each = np.mean([literal_life(genome, *facts, trials)[1] for genome in few.genes])
    rates = each * individuals / fast / 1e9, each * sample / slow / 1e9
    print_table(
        ["Individuals", "GPU, G updates/s", "One core", "Ratio"],
        [[f"{individuals:,}", *(f"{rate:.3g}" for rate in rates), f"{rates[0] / rates[1]:.3g}x"]],
    )


if __name__ == "__main__":
    run_parts(dask_lives, dask_polish, model, checkpoints, gpu)
