"""Times --device cuda against the targets for one H100. tests/bench/gpu.sh builds what it needs."""

import os
import tempfile
from pathlib import Path

from bench.host.measure import MIB, Table, cost_of, duration
from bench.host.whole_process import sign
from harness.cli import Hbsign

CUDA = ("--device", "cuda")


def benchmark(hbsign: Hbsign, heights: tuple[int, int] = (20, 25), trial_bits: int = 40) -> Table:
    table = Table(["Work", "Elapsed", "Target on an H100"])
    firmware = hbsign.write("firmware", os.urandom(MIB))

    def add(work: str, seconds: float, most: int) -> None:
        table.add(work, table.judge(duration(seconds), seconds <= most), f"{most} s")

    def keygen(name: str, height: int) -> float:
        return cost_of(lambda: hbsign.keygen(name, f"{height}/4", *CUDA)).wall

    for name, height, most in zip(("tall", "taller"), heights, (2, 15), strict=True):
        add(f"`keygen` H{height}/W4", keygen(name, height), most)
    seconds = sign(hbsign, "taller", firmware, "--format", "image", "--tune", trial_bits, *CUDA).wall
    add(f"`sign --format image --tune {trial_bits}`: {2**trial_bits / seconds / 1e9:.1f} G trials/s", seconds, 75)
    hbsign("verify", "--pub", "taller.pub", "firmware.img", "--format", "image")
    return table


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(benchmark(Hbsign(Path(folder))))
