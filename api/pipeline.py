"""`run`: learn, export, prove, simulate, build and report."""

import logging
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mooreforge.api.building import Build
from mooreforge.api.exporting import Export
from mooreforge.api.hardware import make_hardware
from mooreforge.api.learning import Learned, learn
from mooreforge.api.reporting import report
from mooreforge.api.simulation import Simulation
from mooreforge.boards.bitstream import Bitstream
from mooreforge.boards.catalog import DEFAULT_BOARD, find_board
from mooreforge.errors import CheckFailed
from mooreforge.export import tools
from mooreforge.export.options import VerilogOptions, pop_style
from mooreforge.files import StrPath, write_file
from mooreforge.progress import OnProgress, ignore_progress
from mooreforge.validation import validated
from mooreforge.worlds import WorldLike

OUTPUTS = "machine.json", "controller.v", "controller.bin", "report.html"
UNFINISHED = "unfinished.json"

notice = logging.getLogger("mooreforge").info


@dataclass(frozen=True)
class Finished:
    folder: Path
    learned: Learned
    exported: Export
    simulated: Simulation
    built: Build

    def summary(self) -> dict[str, Any]:
        checks = {"proved": self.exported.proved, "matched": self.simulated.matched}
        files = {"folder": self.folder, "report": self.folder / "report.html"}
        return self.learned.summary() | checks | self.built.summary() | files

    def __str__(self) -> str:
        proof = "proved equal to the Amaranth component, and " if self.exported.proved else ""
        return (
            f"{self.learned}\n"
            f"Verilog {proof}matched in simulation for {self.simulated.world_steps:,} steps\n"
            f"{Bitstream.__str__(self.built)}\n{self.built.wiring.usage}\n"
            f"wrote {', '.join(OUTPUTS)} in {self.folder}"
        )


def run(
    *worlds: WorldLike,
    output: StrPath | None = None,
    board: str = DEFAULT_BOARD,
    uart: bool = False,
    prove: bool = True,
    command: str | None = None,
    on_progress: OnProgress = ignore_progress,
    **options: Any,
) -> Finished:
    """Write machine.json, controller.v, controller.bin and report.html in the folder `output`.

    `options` are `learn`'s and those of `VerilogOptions`. The world goes on the chip where it fits,
    unless `uart` is set; `command` is shown in the report. The four files are replaced together.
    If a step after learning fails, an earlier run's files stay, and the new machine is kept too.
    """
    chosen = find_board(board)
    style = pop_style(options)
    validated(VerilogOptions, style)
    folder = Path(output) if output else _default_folder(worlds)
    written = [folder / name for name in (*OUTPUTS, UNFINISHED)]
    tools.warm_up()
    learned = learn(*worlds, later_outputs=written, on_progress=on_progress, **options)
    try:
        if learned.interrupted:
            raise KeyboardInterrupt
        with tempfile.TemporaryDirectory() as scratch:
            machine, world, staging = learned.machine, learned.world, Path(scratch)
            machine.save(staging / "machine.json")
            exported, simulated, built = make_hardware(
                machine, world, staging, style, on_progress,
                prove=prove, simulate=True, board=chosen, uart=uart,
            )  # fmt: skip
            assert simulated is not None
            if built is None:
                raise CheckFailed(simulated.mismatch)
            result = Finished(
                folder,
                replace(learned, path=folder / "machine.json"),
                replace(exported, path=folder / "controller.v"),
                simulated,
                replace(
                    built, path=folder / "controller.bin", verilog_path=folder / "controller.v"
                ),
            )
            report(
                machine, world, output=staging / "report.html", command=command,
                exported=result.exported, simulated=simulated, built=result.built,
            )  # fmt: skip
            for name in OUTPUTS:
                write_file(folder / name, (staging / name).read_bytes())
    except BaseException:
        earlier = any((folder / name).exists() for name in OUTPUTS)
        kept = learned.machine.save(folder / (UNFINISHED if earlier else "machine.json"))
        notice(f"the learned machine is saved as {kept}")
        raise
    return result


def _default_folder(worlds: tuple[WorldLike, ...]) -> Path:
    named = [Path(world).stem for world in worlds if isinstance(world, str | Path)]
    return Path("out", re.sub(r"[^\w.-]+", "_", "_".join(named)).strip(".")[:64] or "world")
