"""Skips one executed instruction of boot.elf at a time, and sees how each such run ends.

One emulator runs undisturbed. Before each instruction outside SHA-256's rounds its state is copied
to a second, which omits that instruction, that once, and runs on to the end.
"""

import ctypes
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import unicorn as uc
from unicorn import arm_const as arm

from device.emulator import MIB, MPU_CTRL, UART, Emulator, Outcome
from m4meter import IT_BITS

NOPS = {2: bytes.fromhex("00bf"), 4: bytes.fromhex("aff30080")}
CORE_REGISTERS = [getattr(arm, f"UC_ARM_REG_{name}") for name in (*(f"R{n}" for n in range(13)), "SP", "LR")]
PATIENCE = 20
"""A run has hung once it has taken this many times the processor time of an undisturbed one."""
SELDOM = 32

Choice = Callable[[int, int], bool]
"""Whether to skip an execution, given its number from 0 and how often its instruction runs in all."""


def every(_: int, __: int) -> bool:
    return True


def sample(number: int, total: int) -> bool:
    """Every execution of code that runs seldom, as the parser's does. Of other code, the first and the last."""
    return total <= SELDOM or number in (0, total - 1)


@dataclass
class Report:
    undisturbed: Outcome
    executed: int
    """Instructions outside the rounds, in an undisturbed run."""
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    booted_at: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        endings = ", ".join(f"{self.outcomes[outcome]} {outcome}" for outcome in Outcome)
        return f"{self.outcomes.total()} skips of {self.executed} executed instructions: {endings}"


class Campaign:
    def __init__(self, elf: Path, image: bytes) -> None:
        self.elf, self.image = elf, image
        self.trial = Emulator(elf, image)
        self.code = bytes(self.trial.cpu.mem_read(0, MIB))
        self.deadline = float("inf")

    def run(self, choose: Choice) -> Report:
        started = time.process_time()
        undisturbed = Emulator(self.elf, self.image).run()
        allowance = PATIENCE * (time.process_time() - started)

        totals: Counter[int] = Counter()
        self._trace(lambda _, __, address: totals.update([address]))
        report, seen = Report(undisturbed, totals.total()), Counter[int]()

        def try_skip(source: Emulator, start: int, address: int) -> None:
            seen[address] += 1
            if choose(seen[address] - 1, totals[address]):
                self.deadline = time.process_time() + allowance
                outcome = self._skip(source, start, address)
                self.deadline = float("inf")
                report.outcomes[outcome] += 1
                if outcome == Outcome.BOOTED:
                    report.booted_at.append(
                        f"{address:#x}, execution {seen[address]}, into {self.trial.booted_into:#x}"
                    )

        finished = threading.Event()
        watchdog = threading.Thread(target=self._watch, args=[finished])
        watchdog.start()
        try:
            self._trace(try_skip)
        finally:
            finished.set()
            watchdog.join()
        return report

    def _watch(self, finished: threading.Event) -> None:
        while not finished.wait(0.05):
            if time.process_time() > self.deadline:
                self.trial.cpu.emu_stop()

    def _size(self, address: int) -> int:
        return 4 if self.code[address + 1] >= 0xE8 else 2

    def _governed_by(self, address: int) -> Iterator[int]:
        """The instructions that the one at `address` makes conditional, if it is an IT."""
        mask = self.code[address] & 15 if self.code[address + 1] == 0xBF else 0
        while mask:
            address += self._size(address)
            yield address
            mask = mask << 1 & 15

    def _trace(self, visit: Callable[[Emulator, int, int], None]) -> None:
        """Calls `visit(emulator, pc, address)` for each execution. In an IT block, pc is still at the IT."""
        source = Emulator(self.elf, self.image)
        conditional: set[int] = set()

        def on_instruction(_: Any, pc: int, *__: Any) -> None:
            if pc not in conditional:
                governed = list(self._governed_by(pc))
                conditional.update(governed)
                for address in (pc, *governed):
                    visit(source, pc, address)

        begins, ends = (
            sorted(address for name, address in source.symbols.items() if name.startswith(f"hash_rounds_{edge}"))
            for edge in ("begin", "end")
        )
        for first, after in zip([0, *ends], [*begins, MIB], strict=True):
            if first < after:
                source.cpu.hook_add(uc.UC_HOOK_CODE, on_instruction, begin=first, end=after - 1)
        source.run()

    def _skip(self, source: Emulator, start: int, address: int) -> Outcome:
        cpu = self.trial.cpu
        for base, buffer in source.ram.items():
            ctypes.memmove(self.trial.ram[base], buffer, len(buffer))
        for register in CORE_REGISTERS:
            cpu.reg_write(register, source.cpu.reg_read(register))
        cpu.reg_write(arm.UC_ARM_REG_XPSR, source.cpu.reg_read(arm.UC_ARM_REG_XPSR) & ~IT_BITS)
        cpu.mem_write(UART, bytes(8))  # An earlier run may have left the port looking busy.
        cpu.mem_write(MPU_CTRL, bytes(source.cpu.mem_read(MPU_CTRL, 4)))
        if address == start:
            return self.trial.run(address + self._size(address))
        return self._skip_conditional(start, address)

    def _skip_conditional(self, start: int, address: int) -> Outcome:
        """Unicorn cannot start inside an IT block, so a NOP stands in until the IT comes round again."""
        cpu, size, visits = self.trial.cpu, self._size(address), 0

        def stop_at_second_visit(*_: Any) -> None:
            nonlocal visits
            visits += 1
            if visits == 2:
                cpu.emu_stop()

        def write(instruction: bytes) -> None:
            cpu.mem_write(address, instruction)
            cpu.ctl_remove_cache(start, address + size)

        hook = cpu.hook_add(uc.UC_HOOK_CODE, stop_at_second_visit, begin=start, end=start)
        write(NOPS[size])
        outcome = self.trial.run(start)
        cpu.hook_del(hook)
        write(self.code[address : address + size])
        assert visits in (1, 2)
        return self.trial.run(start) if visits == 2 else outcome
