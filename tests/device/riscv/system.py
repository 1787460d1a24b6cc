"""Builds the simulated RISC-V system of core/ports/riscv, and talks to its firmware/serve.c."""

import struct
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from harness import ROOT, locked
from harness.process import run
from harness.vectors import Vector

PORT = ROOT / "core/ports/riscv"
RTL = sorted((PORT / "rtl").glob("*.v"))
SIMULATOR = ROOT / "build/riscv-sim/hbs_sim"
FIRMWARE = ROOT / "build/riscv/firmware.hex"

DESIGNS = ("software", "sha256", "sha256xmss", "chain", "leaf")
"""Each at the position of its number of engines."""

SCHEMES = {"lms": 1, "hss": 2, "xmss": 3, "xmssmt": 4}
REQUEST_LIMIT = 192 * 1024 - 32
"""The bytes of key, message and signature that the firmware has room for."""

Request = IntEnum("Request", "READ WRITE VERIFY HASH CHAIN PARENT LEAF", start=0)
Fault = IntEnum("Fault", "HANG ERROR")
FAULT_REGISTER = 0x8000100C


class Status(IntEnum):
    """From hbs/status.h."""

    VALID = 0x5AC3693C
    READY = 0x0F0F0F0F
    INVALID = 0x55555555
    MALFORMED = 0x66666666
    BAD_KEY = 0x96969696
    UNSUPPORTED = 0x99999999
    HASH_FAILED = 0xA5A5A5A5


class SimulationError(Exception):
    """The simulator is missing something, or has stopped."""


@dataclass(frozen=True)
class Reply:
    status: Status
    cycles: int
    output: bytes


@dataclass(frozen=True)
class Tree:
    """An hbs_tree, with its parameters as registry codes."""

    scheme: str
    type: int
    ots_type: int
    seed: bytes
    layer: int = 0
    address: int = 0

    def arguments(self) -> tuple[int | bytes, ...]:
        return SCHEMES[self.scheme], self.type, self.ots_type, self.seed, self.layer, *divmod(self.address, 2**32)


def vexriscv() -> Path:
    package = find_spec("pythondata_cpu_vexriscv")
    if package is None or package.origin is None:
        raise SimulationError("the Python package pythondata-cpu-vexriscv is missing: run `tests/run.sh install`")
    return Path(package.origin).parent / "verilog/VexRiscv.v"


@cache
def build() -> None:
    """Brings the firmware and the simulator up to date."""
    with locked("riscv"):
        if not (FIRMWARE.parent / "build.ninja").exists():
            run("cmake", "--preset", "riscv", "-DHBSIGN_WERROR=ON", cwd=ROOT)
        if not (SIMULATOR.parent / "build.ninja").exists():
            run("cmake", "-GNinja", "-S", PORT / "sim", "-B", SIMULATOR.parent, f"-DVEXRISCV={vexriscv()}")
        for product in FIRMWARE, SIMULATOR:
            run("cmake", "--build", product.parent)


class System:
    """One design, running. Byte strings reach its memory `misalignment` bytes past a word boundary.

    `use_accelerator` overrides whether the firmware gives the verifier the accelerator's back end.
    """

    def __init__(self, design: str, *, use_accelerator: bool | None = None) -> None:
        build()
        self.engines = DESIGNS.index(design)
        self.misalignment = 0
        command = [str(SIMULATOR), design, f"+firmware={FIRMWARE}"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._send(self.engines > 0 if use_accelerator is None else use_accelerator)
        self.opened = Status(self._receive())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()

    def _words(self, argument: int | bytes) -> Iterable[int]:
        if isinstance(argument, int):
            return [int(argument)]
        padded = bytes(self.misalignment) + argument
        padded += bytes(-len(padded) % 4)
        return [len(argument), self.misalignment, *struct.unpack(f"<{len(padded) // 4}I", padded)]

    def _send(self, *arguments: int | bytes) -> None:
        assert self._process.stdin
        self._process.stdin.writelines(f"{word:x}\n" for argument in arguments for word in self._words(argument))
        self._process.stdin.flush()

    def _receive(self) -> int:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise SimulationError(f"the firmware stopped with status {self._process.wait()}: see firmware/host.h")
        return int(line, 16)

    def _call(self, *arguments: int | bytes) -> Reply:
        self._send(*arguments)
        status, cycles, size = (self._receive() for _ in range(3))
        return Reply(Status(status), cycles, bytes(self._receive() for _ in range(size)))

    def read(self, address: int) -> int:
        self._send(Request.READ, address)
        return self._receive()

    def write(self, address: int, word: int) -> None:
        self._send(Request.WRITE, address, word)

    def inject(self, fault: Fault, command: int) -> None:
        """Breaks the accelerator during its `command`th command from now, counting from 1."""
        self.write(FAULT_REGISTER, fault << 24 | command)

    def verify(self, vector: Vector) -> Reply:
        strings = [bytes.fromhex(vector[name]) for name in ("public_key", "message", "signature")]
        if sum(map(len, strings)) > REQUEST_LIMIT:
            raise ValueError(f"key, message and signature exceed the {REQUEST_LIMIT} bytes that the system can hold")
        return self._call(Request.VERIFY, SCHEMES[vector["scheme"]], *strings)

    def hash(self, tree: Tree, first: bytes, second: bytes) -> Reply:
        return self._call(Request.HASH, *tree.arguments(), first, second)

    def chain(self, tree: Tree, leaf: int, chain: int, steps: range, value: bytes) -> Reply:
        return self._call(Request.CHAIN, *tree.arguments(), leaf, chain, steps.start, steps.stop, value)

    def parent(self, tree: Tree, height: int, index: int, left: bytes, right: bytes) -> Reply:
        return self._call(Request.PARENT, *tree.arguments(), height, index, left, right)

    def leaf(self, tree: Tree, index: int, secret_seed: bytes) -> Reply:
        return self._call(Request.LEAF, *tree.arguments(), index, secret_seed)
