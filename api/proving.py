"""`prove`."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mooreforge.errors import InputError
from mooreforge.evolve.freezing import is_certain, with_untaken
from mooreforge.evolve.guide import guide_for
from mooreforge.evolve.packing import pack
from mooreforge.evolve.places.placement import placed
from mooreforge.evolve.proof import Prover
from mooreforge.evolve.run import OutOfTime, Run
from mooreforge.evolve.settings import Placement, Settings
from mooreforge.evolve.tables import Tables
from mooreforge.files import StrPath, check_output
from mooreforge.machine import Machine
from mooreforge.progress import OnProgress, ignore_progress
from mooreforge.validation import validated
from mooreforge.worlds import World, WorldLike, WorldOptions
from mooreforge.worlds.loading import load_as_one, source_files

WORK = 6e9  # world steps, at an effort of 1
DEFAULT_MAX_STATES = 64


@dataclass(frozen=True)
class Proof:
    """No machine with fewer than `min_states` states solves the world within `step_limit`.

    `machine`, if there is one, has that many and takes `steps`. `proven` says that no machine of
    its size is faster.
    """

    world: str
    step_limit: int
    min_states: int
    steps: int | None
    proven: bool
    machine: Machine | None
    path: Path | None

    def summary(self) -> dict[str, Any]:
        keys = "world", "min_states", "steps", "proven", "step_limit"
        return {key: getattr(self, key) for key in keys} | {
            "states_proven": self.machine is not None,
            "file": self.path,
        }

    def __str__(self) -> str:
        head = f"{self.world}, within {self.step_limit} steps:"
        if self.machine is None:
            return f"{head} a solution needs at least {self.min_states} states; none was found"
        if self.proven:
            return (
                f"{head} proven: the fewest states are {self.min_states}, "
                f"and the fewest steps with them {self.steps}"
            )
        return (
            f"{head} the fewest states are {self.min_states} (proven); "
            f"{self.steps} steps is the best found with them (not proven)"
        )


def prove(
    *worlds: WorldLike,
    output: StrPath | None = None,
    max_states: int | None = None,
    effort: float | None = None,
    time: float | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    resume: StrPath | None = None,
    on_progress: OnProgress = ignore_progress,
    **world_options: Any,
) -> Proof:
    """Search all machines of 1, 2, ... states until one reaches the goal from every start.

    When the budget, `time` or Ctrl-C ends the search, the result is the bound proved so far.
    """
    settings = validated(Settings, {"max_states": max_states, "effort": effort, "time": time})
    placement = validated(Placement, {"jobs": jobs, "scheduler": scheduler, "resume": resume})
    world = load_as_one(worlds, validated(WorldOptions, world_options))
    if not is_certain(world) or not world.has_goal:
        raise InputError(f"{world.name}: a proof needs a world with a goal and without chance")
    if output is not None:
        check_output(output, source_files(worlds))
    tables = pack(world)
    assert isinstance(world, World) and isinstance(tables, Tables)
    run = Run(world, settings, on_progress=on_progress, needs_machine=False)
    prover = Prover(run, tables, guide_for(world))
    # With --time alone, the clock is the budget.
    budget = WORK * (1e6 if time and not effort else settings.effort)
    chosen = {"max_states": max_states, "effort": None if time and not effort else settings.effort}
    try:
        with placed(placement, "prove", world, chosen) as (run.workers, _):
            prover.search(settings.max_states or DEFAULT_MAX_STATES, budget)
    except (OutOfTime, KeyboardInterrupt):
        logging.getLogger("mooreforge").info("stopped early; this is what has been proved")
    machine = prover.machine and with_untaken(prover.machine, world)
    path = machine.save(output) if machine and output else None
    return Proof(world.name, world.steps, prover.states, prover.steps, prover.proven, machine, path)
