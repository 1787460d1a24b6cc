"""Builds the Cortex-M4 images, and runs them on QEMU's mps2-an386."""

import re
import struct
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from harness import ROOT, locked
from harness.process import Argument, Result, run
from harness.vectors import Vector
from m4meter import INPUTS, SCHEMES

SLOT = 0x0010_0000
PSRAM, PSRAM_SIZE = 0x2100_0000, 16 << 20
VALID, UNSUPPORTED = 0x5AC3693C, 0x99999999


def build(folder: Path, *options: Argument, targets: Sequence[str] = ("all",)) -> Path:
    run("cmake", "--preset", "cortex-m4", "-B", folder, "-DHBSIGN_WERROR=ON", *options, cwd=ROOT)
    run("cmake", "--build", folder, "--parallel", 2, "--target", *targets)
    return folder


@cache
def images() -> Path:
    """The preset as it comes, with the vector runners, apart from any build that a user has configured."""
    with locked("cortex-m4-tests") as folder:
        return build(folder, "-DHBSIGN_TESTS=ON")


def qemu(elf: Path, data: Path, address: int) -> Result:
    """Runs `elf` with the file `data` at `address`."""
    machine = ["-machine", "mps2-an386", "-display", "none", "-serial", "stdio", "-semihosting"]
    return run("qemu-system-arm", *machine, "-kernel", elf, "-device", f"loader,file={data},addr={address}", code=None)


def from_manual(language: str) -> str:
    """The examples of docs/device.md in that language, one after the other."""
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/device.md").read_text(), re.DOTALL)
    assert found
    return "\n".join(found)


def pack(vectors: Sequence[Vector], address: int, scratch: Path) -> Path:
    """The file that firmware/vectors.c reads at `address`. The vectors' fields take every alignment in turn."""
    table, data = b"", bytearray()
    start = address + 28 * len(vectors) + 4
    for number, vector in enumerate(vectors):
        table += struct.pack("<I", SCHEMES[vector["scheme"]])
        for field in (bytes.fromhex(vector[key]) for key in INPUTS):
            data += bytes((number - len(data)) % 4)
            table += struct.pack("<II", start + len(data), len(field))
            data += field
    packed = scratch / "vectors.bin"
    assert packed.write_bytes(table + bytes(4) + data) <= PSRAM_SIZE
    return packed


def statuses(name: str, vectors: Sequence[Vector], scratch: Path) -> list[int]:
    """What the build `name` says of each vector."""
    result = qemu(images() / f"vectors-{name}.elf", pack(vectors, PSRAM, scratch), PSRAM)
    assert result.code == 0, result
    return [int(line, 16) for line in result.stdout.split()]
