"""The CUDA kernels: each thread takes its lane of the arrays, and calls a portable function."""

# Numba's type stubs do not describe CUDA.
# mypy: disable-error-code="attr-defined, call-arg, arg-type, index, misc, var-annotated"

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

from numba import config, cuda, types
from numba.extending import overload

from mooreforge.evolve.guide import Guide
from mooreforge.evolve.learning.lives import Brood, Lives, live_one
from mooreforge.evolve.learning.sos import Rule, Scratch
from mooreforge.evolve.macro_calls import MacroTables
from mooreforge.evolve.places.nests import mapped
from mooreforge.evolve.polish.chains import anneal
from mooreforge.evolve.tables import Tables

_WARP = 32
_WARPS = 2048  # about what the largest GPUs run at once
_REGISTERS = 128  # of a thread: the most that leaves room for so many warps on an H100

# Link-time optimisation would fuse again what `unfused` keeps apart.
_kernel = cuda.jit
if not config.ENABLE_CUDASIM:
    _kernel = partial(cuda.jit, lto=False, max_registers=_REGISTERS)


def launch(kernel: Any, lanes: int, *arguments: Any, stream: Any = 0) -> None:
    """Threads of a warp wait for each other's branches, so a few lanes get a warp each."""
    block = min(-(-lanes // _WARPS), _WARP)
    with unfused(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*under-utilization")
        kernel[-(-lanes // block), block, stream](lanes, *arguments)


@contextmanager
def unfused() -> Iterator[None]:
    """Compile `a * b + c` with two roundings, as on the CPU. `cuda.jit` has no option for it."""
    if config.ENABLE_CUDASIM:
        yield
        return
    nvvm = cuda.cudadrv.nvvm
    with patch.object(nvvm, "compile_ir", partial(nvvm.compile_ir, fma=0)):
        yield


def lane(nest: Any, index: int) -> Any:
    """The nest with row `index` in place of each array."""
    return mapped(lambda leaf: leaf[index] if getattr(leaf, "ndim", 0) else leaf, nest)


@overload(lane, strict=False)
def _compile_lane(nest: Any, index: Any) -> Any:
    if not isinstance(nest, types.BaseTuple) or not len(nest):
        return lambda nest, index: nest
    if isinstance(nest, types.BaseNamedTuple):
        kind = nest.instance_class
        return lambda nest, index: kind(*lane(nest[0:], index))
    if isinstance(nest[0], types.Array):  # a device function may return a view only in a tuple
        return lambda nest, index: (nest[0][index],) + lane(nest[1:], index)  # noqa: RUF005
    return lambda nest, index: (lane(nest[0], index),) + lane(nest[1:], index)  # noqa: RUF005


@_kernel
def live_plainly(
    lanes: int, world: Any, rule: Rule, scratch: Scratch, brood: Brood, lives: Lives
) -> None:
    index = cuda.grid(1)
    if index < lanes:
        live_one(world, None, rule, brood, index, lane(scratch, index), lives)


@_kernel
def live_with_macros(
    lanes: int, world: Any, rule: Rule, scratch: Scratch, brood: Brood, lives: Lives,
    macros: MacroTables,
) -> None:  # fmt: skip
    index = cuda.grid(1)
    if index < lanes:
        live_one(world, macros, rule, brood, index, lane(scratch, index), lives)


@_kernel
def polish(
    lanes: int, world: Tables, guide: Guide, chains: Any, scratch: Any, records: Any
) -> None:
    index = cuda.grid(1)
    if index < lanes:
        anneal(world, guide, lane(chains, index), lane(scratch, index), lane(records, index))
