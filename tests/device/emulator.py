"""Runs boot.elf under Unicorn, where a test can reach what QEMU hides: each read and each instruction."""

import ctypes
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Any

import unicorn as uc
from elftools.elf.elffile import ELFFile
from unicorn import arm_const as arm

from device.board import SLOT
from device.metering import symbols

MIB = 1 << 20
LOADER_RAM, APPLICATION, UART, SYSTEM_CONTROL = 0x2000_0000, 0x2010_0000, 0x4000_4000, 0xE000_E000
MPU_CTRL = 0xE000_ED94
BREAKPOINT = 7
NOWHERE = 0xFFFF_FFF0


class Outcome(StrEnum):
    BOOTED = "booted"  # It jumped to the application, or could have executed other data.
    STRAYED = "strayed"  # It jumped elsewhere in the application's memory, where only the MPU stops it.
    REFUSED = "refused"
    FAULTED = "faulted"
    STOPPED = "hung"


class Emulator:
    """The board at reset, with `image` in its slot."""

    def __init__(self, elf: Path, image: bytes) -> None:
        self.symbols = symbols(elf)
        self.image_size = len(image)
        self.cpu: Any = uc.Uc(uc.UC_ARCH_ARM, uc.UC_MODE_THUMB | uc.UC_MODE_MCLASS)
        self.cpu.ctl_set_cpu_model(arm.UC_CPU_ARM_CORTEX_M4)
        self.cpu.mem_map(0, MIB, uc.UC_PROT_READ | uc.UC_PROT_EXEC)
        with elf.open("rb") as file:
            for segment in ELFFile(file).iter_segments("PT_LOAD"):
                if segment["p_filesz"]:
                    self.cpu.mem_write(segment["p_paddr"], segment.data())

        self.slot = ctypes.create_string_buffer(image.ljust(MIB, b"\xff"), MIB)
        self.cpu.mem_map_ptr(SLOT, MIB, uc.UC_PROT_READ, self.slot)

        self.ram = {
            LOADER_RAM: ctypes.create_string_buffer(128 << 10),
            APPLICATION: ctypes.create_string_buffer(MIB + 4096),
        }
        for address, buffer in self.ram.items():
            self.cpu.mem_map_ptr(address, len(buffer), uc.UC_PROT_READ | uc.UC_PROT_WRITE, buffer)
        for address in (UART, SYSTEM_CONTROL):
            self.cpu.mem_map(address, 4096, uc.UC_PROT_READ | uc.UC_PROT_WRITE)

        self.outcome, self.booted_into = Outcome.STOPPED, 0
        self.cpu.hook_add(uc.UC_HOOK_INTR, self._on_exception)
        self.cpu.hook_add(uc.UC_HOOK_MEM_FETCH_PROT, self._on_fetch)
        self.cpu.reg_write(arm.UC_ARM_REG_SP, self.symbols["stack_top"])

    def _on_exception(self, cpu: Any, number: int, _: None) -> None:
        self.outcome = Outcome.REFUSED if number == BREAKPOINT else Outcome.FAULTED
        cpu.emu_stop()

    def _on_fetch(self, cpu: Any, _: int, address: int, *__: Any) -> bool:
        # A branch to an even address, or to a peripheral, faults before anything there is executed.
        if address >= UART or not cpu.reg_read(arm.UC_ARM_REG_XPSR) >> 24 & 1:
            return False
        # Unicorn has no MPU, so we stand in for it, except that the image's own bytes always count.
        if not cpu.mem_read(MPU_CTRL, 1)[0] & 1 or 0 <= address - APPLICATION < self.image_size:
            self.outcome, self.booted_into = Outcome.BOOTED, address
        elif 0 <= address - APPLICATION < len(self.ram[APPLICATION]):
            self.outcome = Outcome.STRAYED
        return False

    def answer_reads_with(self, flash: Callable[[int], int]) -> None:
        """Asks `flash` for each byte of the slot, by offset, every time that the loader reads it."""

        def before_read(_: Any, __: int, address: int, size: int, *___: Any) -> None:
            for offset in range(address - SLOT, address - SLOT + size):
                self.slot[offset] = bytes([flash(offset)])

        self.cpu.hook_add(uc.UC_HOOK_MEM_READ, before_read, begin=SLOT, end=SLOT + MIB - 1)

    def run(self, start: int | None = None) -> Outcome:
        """Runs from `start`, or else from reset, until something ends it."""
        self.outcome = Outcome.STOPPED
        try:
            self.cpu.emu_start((self.symbols["board_reset"] if start is None else start) | 1, NOWHERE)
        except uc.UcError:
            if self.outcome == Outcome.STOPPED:
                self.outcome = Outcome.FAULTED
        return self.outcome

    def loaded(self, size: int) -> bytes:
        """The start of the application's memory."""
        return bytes(self.cpu.mem_read(self.symbols["application_start"], size))
