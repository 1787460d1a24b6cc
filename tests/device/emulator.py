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
from m4meter import IT_BITS

PAGE, MIB = 1 << 12, 1 << 20
LOADER_RAM, APPLICATION, UART, SYSTEM_CONTROL = 0x2000_0000, 0x2010_0000, 0x4000_4000, 0xE000_E000
MPU_CTRL = 0xE000_ED94
BREAKPOINT = 7
NOWHERE = 0xFFFF_FFF0
REGISTERS = [getattr(arm, f"UC_ARM_REG_{name}") for name in (*(f"R{n}" for n in range(13)), "SP", "LR", "XPSR")]


class Outcome(StrEnum):
    BOOTED = "booted"  # It jumped into the loaded image, or into any data while the MPU was off.
    STRAYED = "strayed"  # It jumped elsewhere in the application's memory.
    CONFINED = "confined"  # It jumped into the slot or the loader's RAM, where only the MPU stops it.
    WILD = "wild"  # It jumped out of the loader's code, to an address that faults with no MPU.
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
            APPLICATION: ctypes.create_string_buffer(MIB + PAGE),
            UART: ctypes.create_string_buffer(PAGE),
            SYSTEM_CONTROL: ctypes.create_string_buffer(PAGE),
        }
        for address, buffer in self.ram.items():
            self.cpu.mem_map_ptr(address, len(buffer), uc.UC_PROT_READ | uc.UC_PROT_WRITE, buffer)
        self._pages = {
            address + offset: ctypes.addressof(buffer) + offset
            for address, buffer in self.ram.items()
            for offset in range(0, len(buffer), PAGE)
        }
        self._touched: set[int] = set()

        self.outcome, self.jumped_to = Outcome.STOPPED, 0
        self.cpu.hook_add(uc.UC_HOOK_INTR, self._on_exception)
        self.cpu.ctl_set_tlb_mode(uc.UC_TLB_VIRTUAL)
        self.cpu.hook_add(uc.UC_HOOK_TLB_FILL, self._translate)
        self.cpu.reg_write(arm.UC_ARM_REG_SP, self.symbols["stack_top"])

    def _on_exception(self, cpu: Any, number: int, _: None) -> None:
        if self.outcome == Outcome.STOPPED:
            self.outcome = Outcome.REFUSED if number == BREAKPOINT else Outcome.FAULTED
        cpu.emu_stop()

    def _translate(self, cpu: Any, address: int, access: int, entry: Any, _: None) -> bool:
        """Maps each page to itself. Unicorn runs five times faster once it is told that RAM holds no code."""
        entry.paddr = address
        entry.perms = uc.UC_PROT_ALL if address < MIB else uc.UC_PROT_READ | uc.UC_PROT_WRITE
        if access == uc.UC_MEM_FETCH and address >= MIB:
            if (pc := cpu.reg_read(arm.UC_ARM_REG_PC)) >= MIB:  # Otherwise Unicorn is only looking up NOWHERE.
                self.outcome, self.jumped_to = self._landing(pc), pc
            return False
        self._touched.add(address & -PAGE)
        return True

    def _landing(self, address: int) -> Outcome:
        in_application = 0 <= address - APPLICATION < len(self.ram[APPLICATION])
        in_other_data = 0 <= address - SLOT < MIB or 0 <= address - LOADER_RAM < len(self.ram[LOADER_RAM])
        # A branch to an even address faults before anything there is executed.
        if not (in_application or in_other_data) or not self.cpu.reg_read(arm.UC_ARM_REG_XPSR) >> 24 & 1:
            return Outcome.WILD
        # Unicorn has no MPU, so we stand in for it, except that the image's own bytes always count.
        if not self.cpu.mem_read(MPU_CTRL, 1)[0] & 1 or 0 <= address - APPLICATION < self.image_size:
            return Outcome.BOOTED
        return Outcome.STRAYED if in_application else Outcome.CONFINED

    def copy_from(self, source: "Emulator") -> None:
        """Takes the registers and memory of another, outside any IT block. Pages that neither has touched are equal."""
        for page in self._touched | source._touched:
            if page in self._pages:
                ctypes.memmove(self._pages[page], source._pages[page], PAGE)
        if len(self._touched) > 2 * len(source._touched):  # After a run that went astray.
            self._touched.clear()
            self.cpu.ctl(uc.UC_CTL_TLB_FLUSH, uc.UC_CTL_IO_WRITE)
        *values, status = source.cpu.reg_read_batch(REGISTERS)
        self.cpu.reg_write_batch(list(zip(REGISTERS, [*values, status & ~IT_BITS], strict=True)))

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
