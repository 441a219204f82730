"""From what a user calls a world to the world."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from mooreforge.errors import InputError, ToolError, suggest
from mooreforge.files import StrPath, read_text
from mooreforge.worlds import families
from mooreforge.worlds.builtin import BUILT_IN
from mooreforge.worlds.grid_file import MAX_GRID_BYTES
from mooreforge.worlds.grids import grid_world
from mooreforge.worlds.options import WorldOptions
from mooreforge.worlds.pomdp.model_file import MAX_POMDP_BYTES, pomdp_world
from mooreforge.worlds.python_file import python_object
from mooreforge.worlds.python_world import python_world
from mooreforge.worlds.trail import trail_world
from mooreforge.worlds.trl_file import parse_trl
from mooreforge.worlds.world import AnyWorld, BlackBox, World, joined

# Anything with `step` will do as well: rules written in Python, or a Gymnasium environment.
WorldLike = AnyWorld | StrPath | object

_GRID_OPTIONS = "kind", "heading", "wrap", "moves"
PYTHON_SPEC = re.compile(r"(.*\.py)(?::([^:/\\]*))?", re.IGNORECASE | re.DOTALL)
_POMDP_LINE = re.compile(r"^[ \t]*(discount|observations)[ \t]*:", re.IGNORECASE | re.MULTILINE)


def load_world(spec: WorldLike, options: WorldOptions | None = None) -> AnyWorld:
    """A built-in name, a file, gym:ID, file.py:name, or a world that is already a value."""
    options = options or WorldOptions()
    if not isinstance(spec, str | os.PathLike):
        return _from_object(spec, getattr(spec, "__name__", type(spec).__name__), options)
    name = os.fspath(spec)
    if isinstance(spec, str) and name.lower() in BUILT_IN:
        options.refuse(name, "this kind of world", "thresholds")
        return BUILT_IN[name.lower()].load(options)
    if families.is_family(spec):
        return load_as_one([spec], options)
    if name.lower().startswith("gym:"):
        return _from_gymnasium(name[4:], name, options)
    if python := PYTHON_SPEC.fullmatch(name):
        return _from_object(python_object(python[1], python[2]), name, options)
    return _from_file(name, options)


def load_worlds(
    specs: Iterable[WorldLike], options: WorldOptions | None = None, members: range = range(200)
) -> list[AnyWorld]:
    """A family:NAME stands for those of its `members`."""
    worlds: list[AnyWorld] = []
    for spec in specs:
        if families.is_family(spec):
            worlds += families.members(str(spec), options or WorldOptions(), members)
        else:
            worlds.append(load_world(spec, options))
    return worlds


def load_as_one(specs: Sequence[WorldLike], options: WorldOptions | None = None) -> AnyWorld:
    """The world that a machine solves by solving each of these; a family's is its first member."""
    worlds = load_worlds(specs, options, range(1))
    if not worlds:
        raise InputError("name at least one world")
    if len(worlds) == 1:
        return worlds[0]
    tabled = [world for world in worlds if isinstance(world, World)]
    if len(tabled) < len(worlds):
        raise InputError("a black box cannot be joined with other worlds; learn it alone")
    return joined(tabled, " + ".join(map(str, specs)) if len(specs) < len(worlds) else None)


def source_files(specs: Iterable[object]) -> list[object]:
    """The files that world specs may name, so that no output overwrites one."""
    specs = list(specs)
    return specs + [
        spec.rpartition(":")[0] for spec in specs if isinstance(spec, str) and ":" in spec
    ]


def _from_file(name: str, options: WorldOptions) -> World:
    path = Path(name)
    if not path.exists() and not path.suffix and path.name == name:
        raise InputError(f"no built-in world or file is called {name!r}; {suggest(name, BUILT_IN)}")
    options.refuse(name, "this kind of world", "thresholds")
    is_pomdp = path.suffix.lower() == ".pomdp"
    text = read_text(path, MAX_POMDP_BYTES if is_pomdp else MAX_GRID_BYTES)
    if is_pomdp or _POMDP_LINE.search(text, 0, 2**16):
        options.refuse(name, "this kind of world", *_GRID_OPTIONS)
        return pomdp_world(text, name, options.steps)
    if path.suffix.lower() == ".trl":
        return trail_world(parse_trl(text, name, options), name)
    return grid_world(text, name, options)


def _from_object(source: object, name: str, options: WorldOptions) -> AnyWorld:
    if isinstance(source, World | BlackBox):
        return source if options.steps is None else source.with_steps(options.steps)
    if hasattr(source, "reset") and hasattr(source, "action_space"):
        return _from_gymnasium(source, name, options)
    options.refuse(name, "this kind of world", "thresholds", *_GRID_OPTIONS)
    return python_world(source, name, options.steps)


def _from_gymnasium(source: object, name: str, options: WorldOptions) -> BlackBox:
    options.refuse(name, "this kind of world", *_GRID_OPTIONS)
    try:
        from mooreforge.worlds.gym_box import GymBox
    except ModuleNotFoundError:
        raise ToolError(f"{name} needs Gymnasium: pip install 'mooreforge[gym]'") from None
    return GymBox(source, name, options)
