"""Synthesis for iCE40, without placement."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from mooreforge.export import tools
from mooreforge.export.ice40 import synthesis_script


class Cost(NamedTuple):
    luts: int
    depth: int  # of the longest chain of LUTs


def ice40_netlist(sources: Mapping[str, str], top: str) -> str:
    """The design as Verilog made of iCE40 cells. `sources` maps file names to their text."""
    with tools.workspace("synthesis", sources) as folder:
        reads = "".join(f"read_verilog -sv {name}\n" for name in sources)
        tools.yosys(f"{reads}{synthesis_script(top)}\nwrite_verilog -noattr mapped.out", folder)
        return (folder / "mapped.out").read_text("utf-8")


def ice40_cells(*designs: str) -> list[Counter[str]]:
    """The cells, by type, that `synth_ice40` makes of each Verilog text, in one run of Yosys."""
    files = {f"design{index}.v": text for index, text in enumerate(designs)}
    script = "\n".join(
        f"design -reset; read_verilog {name}; synth_ice40; tee -q -o {name}.json stat -json"
        for name in files
    )
    with tools.workspace("synthesis", files) as folder:
        tools.yosys(script, folder)
        reports = [json.loads((folder / f"{name}.json").read_bytes()) for name in files]
    return [Counter(report["design"].get("num_cells_by_type", {})) for report in reports]


def ice40_costs(modules: Mapping[str, str]) -> list[Cost]:
    """The cost of each flat Verilog module, by name. Much faster than synthesising each alone."""
    # The first step loads the cell library. Run any later, it would drop all modules but one.
    script = """
        synth_ice40 -run :flatten
        read_verilog modules.v
        proc
        synth_ice40 -run coarse:check
        tee -q -o cells.json stat -json
        ltp t:SB_LUT4 w:*"""
    with tools.workspace("synthesis", {"modules.v": "".join(modules.values())}) as folder:
        log = tools.yosys(script, folder).stdout
        reports = json.loads((folder / "cells.json").read_bytes())["modules"]
    depths = dict(re.findall(r"Longest topological path in (\w+) \(length=(\d+)\)", log))
    return [
        Cost(reports[f"\\{name}"]["num_cells_by_type"].get("SB_LUT4", 0), int(depths[name]))
        for name in modules
    ]
