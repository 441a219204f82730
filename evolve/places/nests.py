"""Nests: arrays and plain values inside tuples, which is all that passes to and from workers."""

import dataclasses
import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

# Fields that differ between two runs of the same work.
_INCIDENTAL = "name", "position_names", "deadline"


class OtherRelease(ValueError):
    """A stored tuple has other fields than its class has now."""


def leaves(nest: Any) -> Iterator[Any]:
    if isinstance(nest, tuple):
        for part in nest:
            yield from leaves(part)
    else:
        yield nest


def mapped(function: Callable[..., Any], *nests: Any) -> Any:
    """A nest of the same form, made of `function` of the nests' corresponding leaves."""
    if not isinstance(nests[0], tuple):
        return function(*nests)
    parts = (mapped(function, *parts) for parts in zip(*nests, strict=True))
    return getattr(nests[0], "_make", tuple)(parts)


def fingerprint(value: Any) -> str:
    """Of a nest, which here may hold dataclasses and anything else with a full `repr`."""
    digest = hashlib.sha256()

    def feed(part: Any) -> None:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        elif dataclasses.is_dataclass(part) or hasattr(part, "_fields"):
            names = getattr(part, "_fields", None) or part.__dataclass_fields__
            feed(tuple(getattr(part, name) for name in names if name not in _INCIDENTAL))
        elif isinstance(part, tuple):
            digest.update(f"({len(part)}".encode())
            for inner in part:
                feed(inner)
        else:
            digest.update(f"{part!r},".encode())

    feed(value)
    return digest.hexdigest()[:16]


def to_plain(nest: Any) -> Any:
    """Lists and scalars that MessagePack can hold. Each list begins with its kind."""
    if isinstance(nest, np.ndarray | np.generic):
        kind = "array" if isinstance(nest, np.ndarray) else "number"
        return [kind, nest.dtype.str, nest.shape, nest.tobytes()]
    if isinstance(nest, tuple):
        return [f"{type(nest).__module__}:{type(nest).__name__}", *map(to_plain, nest)]
    if not isinstance(nest, int | float | str | None):
        raise TypeError(f"a nest cannot hold a {type(nest).__name__}")
    return nest


def from_plain(plain: Any) -> Any:
    """Imports nothing and calls nothing that the data names. Raises ValueError or TypeError."""
    if not isinstance(plain, list):
        return plain
    kind, *parts = plain
    if kind in ("array", "number"):
        dtype, shape, data = parts
        if not re.fullmatch(r"[<>|][biuf][1248]", dtype):
            raise ValueError(f"{dtype!r} is no kind of number")
        array = np.frombuffer(data, dtype).reshape(shape).copy()
        return array if kind == "array" else array[()]
    module, _, name = str(kind).partition(":")
    found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    if not isinstance(found, type) or not issubclass(found, tuple):
        raise ValueError(f"{kind!r} is no kind of tuple")
    if len(parts) != len(getattr(found, "_fields", parts)):
        raise OtherRelease(kind)
    return tuple.__new__(found, map(from_plain, parts))
