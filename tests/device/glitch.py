"""Skips one executed instruction of boot.elf at a time, and sees how each such run ends.

One emulator runs undisturbed. Before each instruction outside SHA-256's rounds its state is copied
to a second, which omits that instruction, that once, and runs on to the end. Every jump out of the
loader's code is recorded, wherever it lands. If there is none, the MPU had nothing to stop.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import unicorn as uc

from device.emulator import MIB, Emulator, Outcome

NOPS = {2: bytes.fromhex("00bf"), 4: bytes.fromhex("aff30080")}
PATIENCE = 60
"""A run has hung once it has taken this many times the processor time of an undisturbed one."""
SELDOM = 32
JUMPS = (Outcome.BOOTED, Outcome.STRAYED, Outcome.CONFINED, Outcome.WILD)

Choice = Callable[[int, int], bool]
"""Whether to skip an execution, given its number from 0 and how often its instruction runs in all."""


def every(_: int, __: int) -> bool:
    return True


def sample(number: int, total: int) -> bool:
    """Every execution of code that runs seldom, as the parser's does. Of other code, the first and the last."""
    return total <= SELDOM or number in (0, total - 1)


@dataclass(frozen=True)
class Jump:
    """A skip after which the processor left the loader's code."""

    outcome: Outcome
    skipped: int
    execution: int
    target: int

    def __str__(self) -> str:
        return f"{self.outcome}: {self.skipped:#x}, execution {self.execution}, into {self.target:#x}"


@dataclass
class Report:
    undisturbed: Outcome
    executed: int
    """Instructions outside the rounds, in an undisturbed run."""
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    jumps: list[Jump] = field(default_factory=list)

    @property
    def booted_at(self) -> list[str]:
        """The skips that reached the application's memory, whether or not the MPU would have stopped them."""
        return [str(jump) for jump in self.jumps if jump.outcome in (Outcome.BOOTED, Outcome.STRAYED)]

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
        undisturbed = self.trial.run()  # This also translates the code, which the next run's time leaves out.
        self.trial.copy_from(Emulator(self.elf, self.image))
        started = time.process_time()
        self.trial.run()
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
                if outcome in JUMPS:
                    report.jumps.append(Jump(outcome, address, seen[address], self.trial.jumped_to))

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
        while not finished.wait(0.02):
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
        self.trial.copy_from(source)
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
