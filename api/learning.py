"""`learn`."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from mooreforge.api.evaluation import Evaluation, eval
from mooreforge.errors import InputError
from mooreforge.evolve.freezing import with_untaken
from mooreforge.evolve.macros import macro_files
from mooreforge.evolve.places.placement import placed
from mooreforge.evolve.run import Found, OutOfTime, Run
from mooreforge.evolve.search import search
from mooreforge.evolve.settings import Evolution, Placement, Settings
from mooreforge.files import StrPath, check_output
from mooreforge.machine import Machine
from mooreforge.progress import OnProgress, ignore_progress
from mooreforge.validation import named_settings, read_toml, validated
from mooreforge.worlds import AnyWorld, Score, WorldLike, WorldOptions, families
from mooreforge.worlds.loading import load_as_one, load_worlds, source_files
from mooreforge.worlds.world import BlackBox

_GROUPS: tuple[type[msgspec.Struct], ...] = Settings, Evolution, Placement, WorldOptions

log = logging.getLogger("mooreforge")


@dataclass(frozen=True)
class Learned:
    machine: Machine
    score: Score
    world: AnyWorld
    top_level_states: int | None  # of a machine that calls macroactions
    front: tuple[Found, ...]
    unseen: Evaluation | None  # on worlds that took no part in the search
    interrupted: bool
    path: Path | None

    @property
    def solved(self) -> bool | None:
        return self.score.solved

    def summary(self) -> dict[str, Any]:
        summary = {"world": self.world.name, **msgspec.to_builtins(self.score), "file": self.path}
        summary |= {"front": _points(self.front), "interrupted": self.interrupted}
        if self.top_level_states is not None:
            summary["top_level_states"] = self.top_level_states
        if self.unseen:
            worlds, solved = len(self.unseen.scores), self.unseen.solved_worlds
            summary["unseen"] = {"worlds": worlds, "solved": solved, "fraction": solved / worlds}
        return summary

    def __str__(self) -> str:
        limit = f" (limit {self.score.step_limit})" if self.score.step_limit else ""
        lines = [f"{self.world.name}: {self.score}{limit}"]
        if self.top_level_states is not None:
            lines.append(f"{self.top_level_states} top-level states before flattening")
        if len(self.front) > 1:
            points = ", ".join(f"{found.size}/{found.score.steps:.10g}" for found in self.front)
            lines.append(f"states/steps of the solutions found: {points}")
        if self.unseen:
            lines.append(
                f"unseen worlds: solved {self.unseen.solved_worlds} of {len(self.unseen.scores)}"
            )
        return "\n".join(lines)


def learn(
    *worlds: WorldLike,
    output: StrPath | None = None,
    front: StrPath | bool | None = None,
    unseen: Sequence[WorldLike] = (),
    settings: StrPath | None = None,
    later_outputs: Sequence[StrPath] = (),
    on_progress: OnProgress = ignore_progress,
    **options: Any,
) -> Learned:
    """Find one machine for all the worlds.

    `options` are the fields of `Settings`, `Evolution`, `Placement` and `WorldOptions`, and take
    precedence over the TOML file `settings`. `front` searches every size, and as a folder gets one
    machine for each. Ctrl-C ends the search and still saves and returns the best so far.
    `later_outputs`, files that the caller means to write, are checked as `output` is.
    """
    given = _grouped(read_toml(settings), settings) if settings else _grouped({}, "")
    if "scheduler" in given[Placement]:  # a cluster can run code here, and a data file must not
        raise InputError.at(settings, None, "a file cannot name a scheduler; give --scheduler")
    for group, values in _grouped(options | {"front": True if front else None}, "").items():
        given[group] |= values
    chosen = validated(Settings, given[Settings])
    world_options = validated(WorldOptions, given[WorldOptions])
    whole_families = [w for w in worlds if families.is_family(w) and "/" not in str(w)]
    training = [
        families.training_set(str(spec), world_options, chosen.seed, chosen.train)
        if spec in whole_families
        else spec
        for spec in worlds
    ]
    world = load_as_one(training, world_options)
    held_out = load_worlds([*unseen, *whole_families], world_options, range(chosen.test))
    inputs = [*source_files([*worlds, *unseen]), settings, *macro_files(chosen.macros)]
    folder = None if not front or front is True else Path(front)
    in_folder = [folder / "1-states.json", *folder.glob("*-states.json")] if folder else []
    for name in output, *in_folder, *later_outputs:
        if name is not None:
            check_output(name, inputs)

    placement = validated(Placement, given[Placement])
    run = Run(world, chosen, given[Evolution], on_progress=on_progress)
    interrupted = _search(run, placement)
    assert run.best is not None
    provenance = {
        "mooreforge": version("mooreforge"),
        "world": world.name,
        "world_options": world_options.given(),
        "settings": {
            "method": chosen.method,
            "seed": chosen.seed,
            **given[Settings],
            **({"max_states": run.settings.max_states} if run.settings.max_states else {}),
            **run.evolution,
        },
    }

    sensors = {"sensors": world.sensors} if isinstance(world, BlackBox) and world.sensors else {}

    def finished(found: Found) -> Machine:
        return with_untaken(found.machine, world).with_notes(
            **sensors, provenance=provenance, score=found.score
        )

    machine = finished(run.best).with_notes(front=_points(run.front), curve=run.curve)
    machine = Machine.from_json(machine.to_json())  # the very value that the file gives back
    path = None if output is None else machine.save(output)
    points = tuple(found._replace(machine=finished(found)) for found in run.front)
    if folder:
        for found in points:
            found.machine.save(folder / f"{found.size}-states.json")
    return Learned(
        machine,
        run.best.score,
        world,
        run.best.size if "hierarchy" in machine.notes else None,
        points,
        eval(machine, *held_out) if held_out and not interrupted else None,
        interrupted,
        path,
    )


def _search(run: Run, placement: Placement) -> bool:
    """Search until done or stopped, and say whether it was Ctrl-C that stopped it."""
    if placement.device == "gpu" and isinstance(run.world, BlackBox):
        raise InputError(f"{run.world.name} is Python code, which a GPU cannot run")
    try:
        with _board(run, placement) as board:
            # The clock only decides where a search stops, so a run may be resumed with more time.
            chosen = msgspec.structs.asdict(run.settings) | {"time": None, "test": None}
            chosen |= run.evolution
            with placed(placement, "learn", run.world, chosen, board) as (
                run.workers,
                run.evaluator,
            ):
                search(run)
    except OutOfTime:
        log.info("time is up; keeping the best so far")
    except KeyboardInterrupt:
        if run.best is None:
            raise
        log.info("interrupted; keeping the best so far")
        return True
    return False


def _board(run: Run, placement: Placement) -> AbstractContextManager[Any]:
    if placement.device != "board":
        return nullcontext()
    from mooreforge.api.learner import board_for

    return board_for(run, placement)


def _grouped(options: Mapping[str, Any], source: object) -> dict[type, dict[str, Any]]:
    """The checked values that were given, by the struct that each belongs to."""
    known = [name for group in _GROUPS for name in group.__struct_fields__]
    values = named_settings(options, known, source)
    grouped: dict[type, dict[str, Any]] = {}
    for group in _GROUPS:
        own = {name: values[name] for name in group.__struct_fields__ if name in values}
        checked = validated(group, own, source)
        grouped[group] = {name: getattr(checked, name) for name in own}
    return grouped


def _points(front: Sequence[Found]) -> list[dict[str, float]]:
    return [{"states": found.size, "steps": found.score.steps} for found in front]
