"""How this package's hot loops are compiled.

A `portable` function is plain Python that allocates nothing. The same source compiles into CPU
kernels and GPU kernels, and runs as it stands for black boxes.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numba.extending import overload, register_jitable

from mooreforge import arithmetic
from mooreforge.evolve.settings import MAX_LEARNED_STATES

portable = register_jitable
# For one that is too large for LLVM to inline by choice, and too hot to be called.
inlined = register_jitable(forceinline=True)

# Without Numba's runtime there is no reference counting, which threads would fight over.
kernel = njit(cache=True, nogil=True, _nrt=False, forceinline=True, error_model="numpy")  # type: ignore[call-overload]

# Indexing by an unsigned number skips Numba's test for a negative index.
at = np.uintp
# Keeps a variable at one width in Numba, whichever table its value came from.
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]

# A GPU's logarithm may round differently, so all kernels read the host's.
_LOGS = np.array([arithmetic.log_of_count(n) for n in range(1, MAX_LEARNED_STATES + 1)])
overload(arithmetic.log_of_count, strict=False)(lambda count: lambda count: _LOGS[at(count - 1)])

for _, _shared in inspect.getmembers(arithmetic, inspect.isfunction):
    if _shared is not arithmetic.log_of_count:
        portable(_shared)
