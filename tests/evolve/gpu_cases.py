"""The GPU's work in small. Numba chooses its simulator on import, so this is a program of its own.

`simulate` compares every result with the CPU's. `build FOLDER` compiles for an H100 instead.
"""

import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from numba import njit

from mooreforge.evolve.guide import guide_for
from mooreforge.evolve.learning.genetic import Population
from mooreforge.evolve.learning.lives import Lives, live_brood
from mooreforge.evolve.learning.sos import Rule
from mooreforge.evolve.macros import PAPER_MACROS, Library
from mooreforge.evolve.packing import pack
from mooreforge.evolve.places import gpu, gpu_kernels
from mooreforge.evolve.places.nests import leaves
from mooreforge.evolve.polish.chains import Chain, run_chain
from mooreforge.evolve.polish.elites import Table, elites_of
from mooreforge.evolve.polish.replay import NEVER, Terms
from mooreforge.evolve.settings import Evolution
from mooreforge.worlds import WorldOptions, load_world

PUMP = Path(__file__).parents[2] / "examples" / "pump.pomdp"
SHORT = WorldOptions(steps=30)
PLUS_PLUS = Rule(6, 1.0, random_ties=True, adaptive_reward=True)


def lives_cases():
    for name, rule, macros in [
        ("santafe", Rule(6, 1.0), ()),
        ("santafe", PLUS_PLUS._replace(word_bits=16, fraction_bits=12), ()),
        ("santafe", PLUS_PLUS, tuple(PAPER_MACROS)),
        ("aliased28", PLUS_PLUS, ()),
        (PUMP, PLUS_PLUS, ()),
    ]:
        world = load_world(name, SHORT)
        library = Library(world, macros)
        evolution = Evolution(islands=(3, 6), population=3, alpha=None, gamma=None)
        alleles = np.arange(len(library.actions), dtype=np.int32)
        brood = Population(evolution, alleles, np.random.default_rng(1)).brood
        yield pack(world), library.tables(world.sensed), rule, brood


def polish_cases():
    random = np.random.default_rng(2)
    for name in "santafe", "aliased28":
        world = load_world(name, SHORT)
        tables, guide = pack(world), guide_for(world)
        chains = [
            Chain(
                Table.random(size, tables.observations, guide.actions, random).genes,
                Terms(size, 20.5, NEVER), 11.0, 5.0, 3_000, seed,
            )
            for seed, size in enumerate([3, 5, 3, 4, 5, 3], 1)
        ]  # fmt: skip
        yield chains, tables, guide


def assert_same(ours, expected):
    for our, their in zip(leaves(tuple(ours)), leaves(tuple(expected)), strict=True):
        np.testing.assert_array_equal(our, their, strict=True)


def simulate():
    gpu.MOST_LANES = 4  # several launches, of which the last is not full
    gpu_kernels._WARP, gpu_kernels._WARPS = 3, 1  # blocks in which some threads have no lane
    nest = Lives(np.eye(3, order="F"), Rule(np.arange(3), 2.5))
    assert_same(njit(lambda n: gpu_kernels.lane(n, 1))(nest), ([0.0, 1, 0], Rule(1, 2.5)))
    device = gpu.Gpu()
    for case in lives_cases():
        pieces = list(device.evaluate(*case))
        assert len(pieces) == 2
        assert_same(Lives(*map(np.concatenate, zip(*pieces, strict=True))), live_brood(*case))
    for chains, tables, guide in polish_cases():
        for chain, ours in zip(chains, device.map(run_chain, chains, tables, guide), strict=True):
            expected = run_chain(tables, guide, chain)
            assert ours.candidates == expected.candidates > 10
            assert_same(*(elites_of(records, tables.observations) for records in (ours, expected)))


def build(folder):
    """The host's code runs as it would, on host arrays, up to the launch."""
    h100 = SimpleNamespace(device=SimpleNamespace(compute_capability=(9, 0), id=0))

    def compile_instead(kernel, *arguments, stream=0):
        signature = tuple(map(kernel.typeof_pyval, arguments))
        assert "none" not in map(str, signature)  # which compiles, but cannot be launched
        with gpu_kernels.unfused():
            library = kernel.compile(signature).library
            path = Path(folder, f"{kernel.py_func.__name__}-{len(kernel.overloads)}.ptx")
            path.write_text(library.get_asm_str())
            assert library.get_cubin().code and not library._lto

    memory = SimpleNamespace(get_memory_info=lambda: SimpleNamespace(free=2**30))
    stand_in = SimpleNamespace(
        is_available=lambda: True, current_context=lambda: memory, to_device=np.asarray,
        device_array=np.empty, stream=int, synchronize=int,
    )  # fmt: skip
    with (
        patch.multiple(gpu, cuda=stand_in, _downloaded=lambda nest: nest),
        patch.object(gpu_kernels, "launch", compile_instead),
        patch("numba.cuda.cudadrv.devices.get_context", lambda *_: h100),
        patch("numba.cuda.api.current_context", lambda *_: h100),
        patch("numba.cuda.dispatcher._Kernel.bind"),
    ):
        for case in lives_cases():
            list(gpu.Gpu().evaluate(*case))
        chains, *shared = next(polish_cases())
        list(gpu.Gpu().map(run_chain, [chains[0]] * 2, *shared))


if __name__ == "__main__":
    {"simulate": simulate, "build": build}[sys.argv[1]](*sys.argv[2:])
