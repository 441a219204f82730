"""Every command and its API call: cold and warm, on usual and on large inputs, with peak memory.

"Cold" is a first run, with Numba's cache empty; Yosys's own one-time compile is not counted. No
bitstream comes from the cache. This process imports nothing heavy, as a child's peak memory starts
from its parent's.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from benchmarks.harness import print_table, run_parts, timed

# A command line, and the same call of `mooreforge.api`.
Case = tuple[str, str]

USUAL: list[Case] = [
    ("--help", ""),
    ("worlds", "worlds()"),
    ("boards", "boards()"),
    ("doctor", "doctor()"),
    ("learn santafe -o ant.json", "learn('santafe')"),
    ("eval ant.json santafe", "eval('ant.json', 'santafe')"),
    ("prove santafe", "prove('santafe')"),
    ("export ant.json -o ant.v", "export('ant.json', 'ant.v')"),
    ("sim ant.json santafe", "sim('ant.json', 'santafe')"),
    ("build ant.json --world santafe", "build('ant.json', world='santafe')"),
    ("flash out/controller.bin --dry-run", "flash('out/controller.bin', dry_run=True)"),
    ("report ant.json -o ant.html", "report('ant.json', output='ant.html')"),
    ("run santafe", "run('santafe')"),
    ("plan wumpus --episodes 10", "plan('wumpus', episodes=10)"),
    ("reproduce santafe --quick", "reproduce('santafe', quick=True)"),
]
_CROWD = "method='sos', population=100_000, trials=40, generations=1"
_WIDE = "moves=8, method='sos', max_states=256, generations=1"
LARGE: list[Case] = [
    ("learn trail.txt -o long.json", "learn('trail.txt')"),
    ("eval long.json trail.txt", "eval('long.json', 'trail.txt')"),
    ("prove trail.txt", "prove('trail.txt')"),
    ("sim long.json trail.txt", "sim('long.json', 'trail.txt')"),
    ("report long.json -o long.html", "report('long.json', output='long.html')"),
    (
        "learn santafe --method sos --population 100000 --trials 40 --generations 1",
        f"learn('santafe', {_CROWD})",
    ),
    (
        "learn maze.txt --moves 8 --method sos --max-states 256 --generations 1",
        f"learn('maze.txt', {_WIDE})",
    ),
    ("eval wide.json maze.txt --moves 8", "eval('wide.json', 'maze.txt', moves=8)"),
    ("export wide.json -o wide.v", "export('wide.json', 'wide.v')"),
    ("sim wide.json maze.txt --moves 8", "sim('wide.json', 'maze.txt', moves=8)"),
    (
        "report wide.json maze.txt --moves 8 -o wide.html",
        "report('wide.json', 'maze.txt', moves=8, output='wide.html')",
    ),
    ("learn corridors.txt -o everywhere.json", "learn('corridors.txt')"),
    ("eval circling.json corridors.txt", "eval('circling.json', 'corridors.txt')"),
    ("learn losaltos --method sos++ --generations 1", ""),
]


def write_large_inputs(folder: Path) -> None:
    """A 1,000 x 1,000 trail, two mazes, a machine of 256 states and observations, a lost one."""
    draw = random.Random(2027)
    trail = [["."] * 1000 for _ in range(1000)]
    for row in range(0, 1000, 50):
        for column in range(1000):
            trail[row][column] = "#" if column in (0, 999) or draw.random() < 0.9 else "."
        for down in range(1, 50):
            trail[row + down][999 if row % 100 == 0 else 0] = "#"
    trail[0][0] = "S"
    maze = [draw.choices("#...", k=60) for _ in range(60)]
    maze[0][0], maze[0][1], maze[59][59], maze[59][58] = "S", ".", "G", "."
    for name, cells in ("trail", trail), ("maze", maze), ("corridors", corridors(61)):
        (folder / f"{name}.txt").write_text("\n".join(map("".join, cells)))
    states = [
        {"name": f"s{n}", "action": draw.randrange(8), "next": draw.choices(range(256), k=256)}
        for n in range(256)
    ]
    (folder / "wide.json").write_text(machine_file(states, 8))
    to_and_fro = [{"name": f"s{n}", "action": 2 * n, "next": [1 - n] * 16} for n in range(2)]
    (folder / "circling.json").write_text(machine_file(to_and_fro, 4))


def corridors(side: int) -> list[list[str]]:
    """A maze with no loop and no start: each room opens to the east or the south."""
    draw, cells = random.Random(side), [["#"] * side for _ in range(side)]
    for row, column in product(range(0, side, 2), repeat=2):
        cells[row][column] = "."
        if doors := [d for d in ((row + 1, column), (row, column + 1)) if max(d) < side]:
            down, across = draw.choice(doors)
            cells[down][across] = "."
    cells[0][0] = "G"
    return cells


def machine_file(states: list[dict[str, object]], moves: int) -> str:
    names = {
        "actions": [f"a{n}" for n in range(moves)],
        "observations": [f"o{n}" for n in range(2**moves)],
    }
    return json.dumps({"format": "mooreforge/1", **names, "start": 0, "states": states})


def launch(
    arguments: Sequence[str], folder: Path, caches: dict[str, str]
) -> tuple[str, float, float]:
    """Output, seconds and peak megabytes of a Python process. Status 1 is an answer too."""
    process = subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, env=os.environ | caches, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )  # fmt: skip
    assert process.stdout is not None
    (output, (_, status, usage)), seconds = timed(
        lambda: (process.stdout.read(), os.wait4(process.pid, 0))
    )
    if os.waitstatus_to_exitcode(status) > 1 or "Traceback" in output:
        sys.exit(f"{' '.join(arguments)} failed:\n{output}")
    return output, seconds, usage.ru_maxrss / 1024


def measure(cases: list[Case], cold: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_large_inputs(folder)

        def row(command: str, call: str) -> list[str]:
            arguments, cells = ["-m", "mooreforge", *command.split()], [f"`{command}`"]
            kernels = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)} if cold else {}

            def caches() -> dict[str, str]:
                shutil.rmtree(folder / "cache" / "builds", ignore_errors=True)
                return kernels | {"MOOREFORGE_CACHE": str(folder / "cache")}

            if cold:
                cells.append(f"{launch(arguments, folder, caches())[1]:.2f}")
            _, seconds, megabytes = launch(arguments, folder, caches())
            script = (
                f"import time; from mooreforge import api; api.{call.partition('(')[0]}; "
                f"t = time.perf_counter(); api.{call}; print(time.perf_counter() - t)"
            )
            inner = call and f"{float(launch(['-c', script], folder, caches())[0].split()[-1]):.2f}"
            return [*cells, f"{seconds:.2f}", inner, f"{megabytes:.0f}"]

        header = ["Command", *["Cold, s"] * cold, "Warm, s", "API call, s", "Peak MB"]
        print_table(header, (row(*case) for case in cases))


def usual() -> None:
    measure(USUAL, cold=True)


def large() -> None:
    measure(LARGE, cold=False)


if __name__ == "__main__":
    run_parts(usual, large)
