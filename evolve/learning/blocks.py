"""Two operations on a block of 16 floats, which a CPU does in vector lanes, without a branch.

The loops define them, and are what a GPU and plain Python run. Numba does not vectorise loops this
short, so for a CPU each is spelled in LLVM's vector operations, which suit any processor.
"""

# Numba's type stubs count the typing context among an intrinsic's arguments.
# mypy: disable-error-code="call-arg"

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, overload

from mooreforge.evolve.compiled import portable
from mooreforge.worlds.world import Floats

BLOCK_BITS = 4
BLOCK = 1 << BLOCK_BITS

# The greatest value, its first place and its count, and the greatest in the places not written.
Best = tuple[float, int, int, float]


@portable
def best_with(values: Floats, start: int, place: int, value: float) -> Best:
    """The best of the block that begins at `start`, were `value` in `place`."""
    block, rival, first, count = values[start : start + BLOCK], -np.inf, 0, 0
    for other in range(BLOCK):
        held = -np.inf if other == place else block[other]
        if held > rival:
            rival, first, count = held, other, 1
        elif held == rival:
            count += 1
    if value > rival:
        first, count = place, 1
    elif value == rival:
        first, count = min(first, place), count + 1
    return max(value, rival), first, count, rival


@portable
def count_equal(values: Floats, start: int, value: float) -> int:
    count = 0
    for held in values[start : start + BLOCK]:
        if held == value:
            count += 1
    return count


_INDEX, _WORD = ir.IntType(32), ir.IntType(64)
_FLOATS, _INDICES, _WORDS = (ir.VectorType(of, BLOCK) for of in (ir.DoubleType(), _INDEX, _WORD))


@overload(best_with, target="cpu", strict=False)
def _compile_best_with(values: Any, start: Any, place: Any, value: Any) -> Any:
    return lambda values, start, place, value: _best_in_lanes(values, start, place, value)


@overload(count_equal, target="cpu", strict=False)
def _compile_count_equal(values: Any, start: Any, value: Any) -> Any:
    return lambda values, start, value: _count_in_lanes(values, start, value)


@intrinsic
def _best_in_lanes(typing: Any, values: Any, start: Any, place: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, start, place, value = arguments
        # The new value is known last, so the others are compared first, without it.
        own = builder.icmp_signed("==", _in_every_lane(builder, place), _WORDS(list(range(BLOCK))))
        block = _load(context, builder, values, start)
        others = builder.select(own, _FLOATS([-np.inf] * BLOCK), block)
        rival = _greatest(builder, others)
        greatest = builder.select(builder.fcmp_ordered(">", rival, value), rival, value)
        holds = builder.zext(builder.fcmp_ordered(">=", value, rival), _WORD)
        bits = builder.or_(_equal_bits(builder, others, greatest), builder.shl(holds, place))
        first = builder.cttz(bits, ir.IntType(1)(True))
        answer = greatest, first, builder.ctpop(bits), rival
        return context.make_tuple(builder, signature.return_type, answer)

    result = types.Tuple([types.float64, types.int64, types.int64, types.float64])
    return result(types.float64[::1], types.int64, types.int64, types.float64), generate


@intrinsic
def _count_in_lanes(typing: Any, values: Any, start: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, start, value = arguments
        return builder.ctpop(_equal_bits(builder, _load(context, builder, values, start), value))

    return types.int64(types.float64[::1], types.int64, types.float64), generate


def _load(context: Any, builder: Any, values: Any, start: Any) -> Any:
    data = context.make_array(types.float64[::1])(context, builder, values).data
    return builder.load(builder.bitcast(builder.gep(data, [start]), _FLOATS.as_pointer()), align=8)


def _in_every_lane(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, BLOCK)(None)
    first = builder.insert_element(empty, value, _INDEX(0))
    return builder.shuffle_vector(first, empty, _INDICES(None))


def _greatest(builder: Any, block: Any) -> Any:
    kind, name = ir.FunctionType(ir.DoubleType(), [_FLOATS]), f"llvm.vector.reduce.fmax.v{BLOCK}f64"
    function = get_or_insert_function(builder.module, kind, name)
    return builder.call(function, [block], fastmath=("nnan", "nsz"))


def _equal_bits(builder: Any, block: Any, value: Any) -> Any:
    equal = builder.fcmp_ordered("==", block, _in_every_lane(builder, value))
    return builder.zext(builder.bitcast(equal, ir.IntType(BLOCK)), _WORD)
