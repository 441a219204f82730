"""Lives and polish chains on an NVIDIA GPU: one thread each, from the CPU kernels' own source."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numba import cuda

from mooreforge.errors import InputError, ToolError
from mooreforge.evolve.guide import Guide
from mooreforge.evolve.learning.lives import Brood, Lives, scratch_for, unlived
from mooreforge.evolve.learning.sos import Rule
from mooreforge.evolve.macro_calls import MacroTables
from mooreforge.evolve.places import gpu_kernels as kernels
from mooreforge.evolve.places.nests import leaves, mapped
from mooreforge.evolve.places.workers import Result, Workers
from mooreforge.evolve.polish.chains import Chain, Records, memory_for, run_chain
from mooreforge.evolve.tables import Packed, Tables

MOST_LANES = 2**18  # of one launch: enough to fill a GPU, and few enough to keep Ctrl-C prompt
MOST_CHAIN_BYTES = 2**30  # of one launch; they are laid out on the host first


class Gpu(Workers):
    """Work other than lives and chains stays on the threads."""

    def __init__(self, jobs: int | None = None) -> None:
        if not cuda.is_available():
            raise ToolError(
                "no NVIDIA GPU was found; check the driver with nvidia-smi, or use --device cpu"
            )
        super().__init__(jobs)
        self._room = cuda.current_context().get_memory_info().free / 2
        self._resident: dict[type, tuple[Any, Any]] = {}

    def evaluate(
        self, world: Packed, macros: MacroTables | None, rule: Rule, brood: Brood
    ) -> Iterator[Lives]:
        """An `Evaluator`. Only genomes go to the device, and only figures and policies return."""
        one = scratch_for(world, int(brood.size.max()))
        # Visits and rounds stay below 2**31, and narrower flags leave more cache to the tables.
        one = one._replace(taken=one.taken.astype(np.int32), entered=one.entered.astype(np.int32))
        each = _size((one, brood.rows([0]), unlived(world, brood.rows([0]))))
        lanes = min(len(brood.size), self._lanes(each, self._room))

        def for_all_lanes(array: np.ndarray) -> Any:
            # Lanes are seldom in the same row, so each keeps a block in one cache line of its own.
            order = "C" if array is one.table.trees else "F"
            return cuda.device_array((lanes, *array.shape), array.dtype, order=order)

        scratch = _each_array(for_all_lanes, one)
        common = self._kept(world), rule._replace(optimism=float(rule.optimism)), scratch
        for first in range(0, len(brood.size), lanes):
            piece = brood.rows(slice(first, first + lanes))
            genomes, lives = _uploaded((piece, unlived(world, piece)))
            if macros is None:  # a kernel cannot be passed None
                kernels.launch(kernels.live_plainly, len(piece.size), *common, genomes, lives)
            else:
                arguments = *common, genomes, lives, self._kept(macros)
                kernels.launch(kernels.live_with_macros, len(piece.size), *arguments)
            yield _downloaded(lives)

    def map(
        self, function: Callable[..., Result], items: Iterable[Any], *shared: Any
    ) -> Iterator[Any]:
        if function is run_chain:
            return self._polish(list(items), *shared)
        return super().map(function, items, *shared)

    def _polish(self, chains: list[Chain], world: Tables, guide: Guide) -> Iterator[Records]:
        each = max((_size((chain, *memory_for(world, chain))) for chain in chains), default=1)
        lanes = self._lanes(each, min(self._room, MOST_CHAIN_BYTES))
        for first in range(0, len(chains), lanes):
            yield from self._polish_at_once(chains[first : first + lanes], world, guide)

    def _polish_at_once(self, chains: list[Chain], world: Tables, guide: Guide) -> list[Records]:
        """Each size of machine has arrays of its own shape, and so a launch on its own stream."""
        common = self._kept(world), self._kept(guide)
        groups: dict[int, list[int]] = defaultdict(list)
        for index, chain in enumerate(chains):
            groups[len(chain.genes)].append(index)
        stacks = []
        for group in groups.values():
            members = ((chains[index], *memory_for(world, chains[index])) for index in group)
            stacks.append(_uploaded(mapped(lambda *column: np.array(column), *members)))
        for group, stack in zip(groups.values(), stacks, strict=True):
            kernels.launch(kernels.polish, len(group), *common, *stack, stream=cuda.stream())
        cuda.synchronize()
        results: dict[int, Records] = {}
        for group, (*_, records) in zip(groups.values(), stacks, strict=True):
            records = _downloaded(records)
            results |= {index: kernels.lane(records, row) for row, index in enumerate(group)}
        return [results[index] for index in range(len(chains))]

    def _kept(self, tables: Any) -> Any:
        """The device's copy, which stays there for as long as the same tables are asked for."""
        host, _ = self._resident.get(type(tables), (None, None))
        if host is not tables:
            self._resident[type(tables)] = tables, _uploaded(tables)
        return self._resident[type(tables)][1]

    @staticmethod
    def _lanes(each: int, room: float) -> int:
        if each > room:
            raise InputError(
                f"one machine's tables take {each:,} bytes, too many for this GPU; lower max_states"
            )
        return int(min(room / each, MOST_LANES))


def _each_array(function: Callable[[Any], Any], nest: Any) -> Any:
    return mapped(lambda leaf: function(leaf) if isinstance(leaf, np.ndarray) else leaf, nest)


def _size(nest: Any) -> int:
    return sum(np.asarray(leaf).nbytes for leaf in leaves(nest))


def _uploaded(nest: Any) -> Any:
    """Arrays are [lane, ...] in Fortran order: an entry of all lanes is one run of memory."""
    return _each_array(lambda array: cuda.to_device(np.asfortranarray(array)), nest)


def _downloaded(nest: Any) -> Any:
    return mapped(lambda array: np.ascontiguousarray(array.copy_to_host()), nest)
