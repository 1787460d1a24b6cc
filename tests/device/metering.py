"""Measures the meter images with tests/support/tools/m4meter.py."""

import json
import struct
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any

import unicorn as uc
from elftools.elf.elffile import ELFFile
from unicorn import arm_const as arm

import m4meter
from device.board import images
from harness.vectors import Vector

BUDGET = 2_000_000_000
WORST = bytes(32)
"""The digest with the most chain steps, which no search could find."""
TYPICAL = {4: b"\x78" * 32, 8: b"\x7f" * 32}
"""By the bits in a digit, digests of 510 and 4,590 chain steps: the possible values nearest the means."""


def symbols(elf: Path) -> dict[str, int]:
    """Addresses by name, without the Thumb bit."""
    with elf.open("rb") as file:
        table: Any = ELFFile(file).get_section_by_name(".symtab")
        return {symbol.name: symbol["st_value"] & ~1 for symbol in table.iter_symbols()}


class ForcedMeter(m4meter.Meter):
    """Replaces each digest, and so chooses how many steps are walked. It counts the levels in `levels`."""

    def __init__(self, path: Path, digest: bytes) -> None:
        super().__init__(path, "meter_verify")
        self.digest = digest
        self.symbols = symbols(path)
        self.levels = 0

    def boot(self) -> Any:
        def force(cpu: Any, *_: Any) -> None:
            cpu.mem_write(cpu.reg_read(arm.UC_ARM_REG_R1), self.digest)
            self.levels += 1

        def agree(cpu: Any, *_: Any) -> None:
            """HSS would stop at a lower level whose root is wrong. The verdict does not use memcmp."""
            cpu.reg_write(arm.UC_ARM_REG_R1, cpu.reg_read(arm.UC_ARM_REG_R0))

        cpu, self.levels = super().boot(), 0
        for name, hook in (("hbs_append_checksum", force), ("memcmp", agree)):
            if name in self.symbols:
                cpu.hook_add(uc.UC_HOOK_CODE, hook, begin=self.symbols[name], end=self.symbols[name])
        return cpu


@cache
def meter(build: str, *, worst: bool = False) -> m4meter.Meter:
    path = images() / f"meter-{build}.elf"
    return ForcedMeter(path, WORST) if worst else m4meter.Meter(path, "meter_verify")


def measure(
    build: str, vectors: Iterable[Vector], *, odd: bool = False, strict: bool = False, worst: bool = False
) -> list[m4meter.Result]:
    """Runs the vectors, each of which must get the right verdict without a fault."""
    parsed = [m4meter.parse_vector(number, json.dumps(vector)) for number, vector in enumerate(vectors, 1)]
    results = [meter(build, worst=worst).run(vector, odd, strict, BUDGET) for vector in parsed]
    failed = [result for result in results if result.verdict != "right"]
    assert results and not failed, failed
    return results


def mean_cycles(build: str, vectors: Iterable[Vector]) -> float:
    return mean(result.cycles for result in measure(build, vectors))


def blank_lms(n: int, w: int, height: int, *, shake: bool = False) -> Vector:
    """A well-formed signature of zeros: invalid, but only the last comparison finds that out."""
    lms_type = (4 if n == 32 else 9) + height // 5 + 10 * shake
    ots_type = (0 if n == 32 else 4) + w.bit_length() + 8 * shake
    chains = 8 * n // w + {1: 9 if n == 32 else 8, 2: 5, 4: 3, 8: 2}[w]
    key = struct.pack(">II", lms_type, ots_type) + bytes(16 + n)
    signature = struct.pack(">II", 0, ots_type) + bytes(n + n * chains) + lms_type.to_bytes(4) + bytes(n * height)
    return blank_vector("lms", key, signature)


def blank_xmss(n: int, height: int, *, shake: bool = False) -> Vector:
    oid = ({32: 16, 24: 19} if shake else {32: 1, 24: 13})[n] + (10, 16, 20).index(height)
    return blank_vector("xmss", oid.to_bytes(4) + bytes(2 * n), bytes(4 + n * (1 + 2 * n + 3 + height)))


def typical(forced: ForcedMeter, blank: Vector, digit_bits: int = 4, levels: int = 1) -> m4meter.Result:
    """The cost of a blank signature with a typical digest on each level."""
    forced.digest = TYPICAL[digit_bits]
    result = forced.run(m4meter.parse_vector(1, json.dumps(blank)), odd=False, strict=False, budget=BUDGET)
    assert (result.verdict, forced.levels) == ("right", levels), result
    return result


def typical_shake(scheme: str) -> m4meter.Result:
    """LMS_SHAKE_M32_H10 with W4, or XMSS-SHAKE256_10_256, in meter-all.elf."""
    blank = blank_lms(32, 4, 10, shake=True) if scheme == "lms" else blank_xmss(32, 10, shake=True)
    return typical(ForcedMeter(images() / "meter-all.elf", WORST), blank)


def blank_vector(scheme: str, key: bytes, signature: bytes) -> Vector:
    fields = {"public_key": key.hex(), "message": "00" * 32, "signature": signature.hex()}
    return {"id": "blank", "scheme": scheme, "params": "", "valid": False, **fields}


def cycles_per_block(build: str, *, odd: bool = False) -> float:
    """The cost of 64 more bytes of message. The digest is forced, so that the chains cost the same."""
    blank = blank_lms(32, 1, 5) if build.startswith("lms") else blank_xmss(32, 10)
    short, long = measure(build, [blank | {"message": "00" * 64 * n} for n in (4, 260)], odd=odd, worst=True)
    return (long.cycles - short.cycles) / 256
