"""The reader of trail and maze files."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mooreforge.errors import InputError
from mooreforge.validation import validated
from mooreforge.worlds.options import WorldOptions

MAX_CELLS = 4_000_000
MAX_GRID_BYTES = 4 * MAX_CELLS

_OPTION = re.compile(r"([A-Za-z_]+)\s*[:=]\s*(.*)")
_STRAY = re.compile(r"[^#.SGsg]")
_YES_NO = {"yes": "true", "on": "true", "no": "false", "off": "false"}
_KEYS = "steps", "kind", "heading", "wrap", "moves"


@dataclass(frozen=True)
class Grid:
    """Equal rows of `#`, `.`, `S` and `G`, with the file's line number for each."""

    source: str
    rows: tuple[str, ...]
    lines: tuple[int, ...]
    options: WorldOptions

    @property
    def cells(self) -> NDArray[np.bytes_]:
        return np.frombuffer("".join(self.rows).encode(), "S1").reshape(len(self.rows), -1)

    def error(self, row: int | None, cause: str) -> InputError:
        return InputError.at(self.source, None if row is None else self.lines[row], cause)

    def start(self) -> tuple[int, int] | None:
        found = np.argwhere(self.cells == b"S")[:2].tolist()
        if len(found) > 1:
            first = self.lines[found[0][0]]
            raise self.error(found[1][0], f"a second start S (the first is on line {first})")
        return (found[0][0], found[0][1]) if found else None


def parse_grid(text: str, source: str, overrides: WorldOptions) -> Grid:
    options: dict[str, object] = {}
    rows: list[str] = []
    lines: list[int] = []
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.partition(";")[0].strip()
        if not line:
            continue
        stray = _STRAY.search(line)
        if stray is None:
            if (len(rows) + 1) * len(line) > MAX_CELLS:
                raise InputError.at(source, number, f"a grid has at most {MAX_CELLS:,} cells")
            rows.append(line.upper())
            lines.append(number)
        elif option := _OPTION.fullmatch(line):
            if rows:
                raise InputError.at(source, number, "options belong above the grid")
            _add_option(options, option[1].lower(), option[2].lower(), f"{source}:{number}")
        elif line.split()[0].lower() in _KEYS and len(line.split()) == 2:
            raise InputError.at(source, number, "an option is written as 'key: value'")
        elif not _is_prose(line) or (rows and not line.startswith(("# ", "//"))):
            mark = "a space" if stray[0] == " " else repr(stray[0])
            column = raw.index(line) + stray.start() + 1
            raise InputError.at(
                source,
                number,
                f"{mark} in column {column} is not a cell; "
                "a row holds only # . S G, and ; begins a comment",
            )
    if not rows:
        raise InputError.at(source, None, "there is no grid of # . S G in it")
    width = int(np.bincount([len(row) for row in rows]).argmax())
    for row, number in zip(rows, lines, strict=True):
        if len(row) != width:
            cause = f"this row has {len(row)} cells, but other rows have {width}"
            raise InputError.at(source, number, cause)
    merged = validated(WorldOptions, options | overrides.given())
    return Grid(source, tuple(rows), tuple(lines), merged)


def _add_option(options: dict[str, object], key: str, value: str, where: str) -> None:
    if key in ("name", "title"):
        return
    parsed: object = _YES_NO.get(value, value)
    if re.fullmatch(r"\d{1,3}(,\d{3})+", value):
        parsed = value.replace(",", "")
    checked = validated(WorldOptions, {key: parsed}, where).given()
    if key not in _KEYS:
        raise InputError(f"{where}: {key!r} does not apply to a grid")
    if options.get(key, checked.get(key)) != checked.get(key):
        raise InputError(f"{where}: {key} is given twice, with different values")
    options |= checked


def _is_prose(line: str) -> bool:
    """Words, as in a title; a row with a typing slip is still mostly cells."""
    words = re.search(r"[^\W\d_]{3}", line) and re.search(r"[^\W\d_sgSG]", line)
    return bool(words) and 2 * (line.count("#") + line.count(".")) < len(line)
