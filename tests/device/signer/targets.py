"""Builds the signer's runner for each machine, and runs a list of requests on it."""

import struct
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from unicorn import UC_PROT_READ, UC_PROT_WRITE
from unicorn import arm_const as arm

import m4meter
from device import board
from device.riscv import system
from device.signer.clock import Clock
from device.signer.runner import Answer, Number, Request, Status
from harness import ROOT, locked
from harness.process import Process, run

OPTIONS = ("-DHBSIGN_DEVICE_SIGNER=ON", "-DHBSIGN_SIGNER=OFF", "-DHBSIGN_WERROR=ON")


@cache
def build(preset: str, *targets: str) -> Path:
    """Builds those targets of the preset with the signer, apart from any build that a user has configured."""
    with locked(f"signer-{preset}") as folder:
        if not (folder / "build.ninja").exists():
            run("cmake", "--preset", preset, "-B", folder, *OPTIONS, cwd=ROOT)
        run("cmake", "--build", folder, "--parallel", 2, "--target", *targets)
    return folder


class Target(ABC):
    """Each `run` starts from a reset."""

    @abstractmethod
    def exchange(self, words: Sequence[int]) -> str:
        """Gives the words that the runner answers with, as lines of hex."""

    def run(self, *requests: Request) -> list[Answer]:
        text = self.exchange([*(word for request in requests for word in request.words), Number.STOP])
        words = (int(line, 16) for line in text.split())
        return [request.read(words) for request in requests]

    def succeed(self, *requests: Request) -> list[Answer]:
        answers = self.run(*requests)
        assert all(answer.status == Status.READY for answer in answers), [answer.status.name for answer in answers]
        return answers


def _over_pipes(command: Sequence[str | Path], words: Sequence[int]) -> str:
    lines = "".join(f"{int(word):x}\n" for word in words)
    return Process(command).wait(stdin=lines.encode(), timeout=24 * 3600).stdout


class Host(Target):
    def exchange(self, words: Sequence[int]) -> str:
        return _over_pipes([build("release", "signer-runner") / "signer-runner"], words)


class RiscV(Target):
    """A design under Verilator. `fault` breaks the accelerator during its `command`th command."""

    def __init__(self, design: str, fault: int = 0, command: int = 0) -> None:
        self.design, self.fault = design, fault << 24 | command

    def exchange(self, words: Sequence[int]) -> str:
        system.build()
        firmware = build("riscv", "signer.elf") / "signer.hex"
        return _over_pipes([system.SIMULATOR, self.design, f"+firmware={firmware}"], [self.fault, *words])


class CortexM4(Target):
    """The image `name`: "sha256", or "all" with SHAKE and the research variants too."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def elf(self) -> Path:
        return build("cortex-m4", f"signer-{self.name}") / f"signer-{self.name}.elf"


class Qemu(CortexM4):
    """Fast, but its cycles mean nothing."""

    def exchange(self, words: Sequence[int]) -> str:
        with tempfile.TemporaryDirectory() as folder:
            requests = Path(folder) / "requests.bin"
            requests.write_bytes(struct.pack(f"<{len(words)}I", *words))
            result = board.qemu(self.elf, requests, board.PSRAM)
        assert result.code == 0, result
        return result.stdout


@cache
def _meter(elf: Path) -> m4meter.Meter:
    """It keeps the prices that it has learnt."""
    return m4meter.Meter(elf, "main")


UART, COUNTER_PAGE = 0x4000_4000, 0x4002_8000


def run_modelled(elf: Path, data: bytes) -> tuple[str, int]:
    """Runs main() under Unicorn, with `data` in the PSRAM. Gives what it printed, and its modelled cycles."""
    meter = _meter(elf)
    cpu: Any = meter.boot()
    clock, printed = Clock(meter, cpu), bytearray()

    def on_print(_: Any, offset: int, __: int, value: int, ___: None) -> None:
        if offset == 0:
            printed.append(value)

    cpu.mmio_map(UART, m4meter.PAGE, lambda *_: 0, None, on_print, None)
    cpu.mmio_map(COUNTER_PAGE, m4meter.PAGE, lambda *_: clock.read() % 2**32, None, None, None)
    cpu.mem_map(board.PSRAM, board.PSRAM_SIZE, UC_PROT_READ | UC_PROT_WRITE)
    cpu.mem_write(board.PSRAM, data)
    cpu.reg_write(arm.UC_ARM_REG_SP, m4meter.STACK + m4meter.STACK_SIZE)
    cpu.reg_write(arm.UC_ARM_REG_LR, m4meter.RETURN | 1)
    with closing(clock):
        cpu.emu_start(meter.entry, m4meter.RETURN)
        cycles = clock.read()
    assert (cpu.reg_read(arm.UC_ARM_REG_PC), cpu.reg_read(arm.UC_ARM_REG_R0)) == (m4meter.RETURN, 0)
    return printed.decode(), cycles


class Modelled(CortexM4):
    """With the modelled cycles in the board's counter."""

    def exchange(self, words: Sequence[int]) -> str:
        return run_modelled(self.elf, struct.pack(f"<{len(words)}I", *words))[0]
