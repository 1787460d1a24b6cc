"""Runs Yosys on the system of core/ports/riscv."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from device.riscv.system import RTL, vexriscv
from harness.process import run


@dataclass(frozen=True)
class Cells:
    luts: int
    registers: int


def yosys(top: str, engines: int, script: str, cwd: Path | None = None) -> None:
    sources = [*RTL, vexriscv()] if top == "hbs_system" else RTL
    run("yosys", "-q", "-p", f"hierarchy -top {top} -chparam ENGINES {engines}; {script}", *sources, cwd=cwd)


def count_cells(engines: int) -> Cells:
    """The whole system in the cells of a Cyclone V, the family that Wang et al. used. RAM is not counted."""
    with TemporaryDirectory() as name:
        script = "synth_intel_alm -family cyclonev -noiopad; tee -o cells.json stat -json"
        yosys("hbs_system", engines, script, Path(name))
        cells: dict[str, int] = json.loads((Path(name) / "cells.json").read_text())["design"]["num_cells_by_type"]
    luts = sum(count for cell, count in cells.items() if cell.startswith(("MISTRAL_ALUT", "MISTRAL_NOT")))
    return Cells(luts, cells["MISTRAL_FF"])
