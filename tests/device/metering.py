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


def symbols(elf: Path) -> dict[str, int]:
    """Addresses by name, without the Thumb bit."""
    with elf.open("rb") as file:
        table: Any = ELFFile(file).get_section_by_name(".symtab")
        return {symbol.name: symbol["st_value"] & ~1 for symbol in table.iter_symbols()}


class WorstCaseMeter(m4meter.Meter):
    """Replaces each digest with zeros, which no search could find, and so walks the most steps."""

    def __init__(self, path: Path, symbol: str) -> None:
        super().__init__(path, symbol)
        self.checksum = symbols(path)["hbs_append_checksum"]

    def boot(self) -> Any:
        def zero_digest(cpu: Any, *_: Any) -> None:
            cpu.mem_write(cpu.reg_read(arm.UC_ARM_REG_R1), bytes(32))

        cpu = super().boot()
        cpu.hook_add(uc.UC_HOOK_CODE, zero_digest, begin=self.checksum, end=self.checksum)
        return cpu


@cache
def meter(build: str, *, worst: bool = False) -> m4meter.Meter:
    return (WorstCaseMeter if worst else m4meter.Meter)(images() / f"meter-{build}.elf", "meter_verify")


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


def blank_lms(n: int, w: int, height: int) -> Vector:
    """A well-formed SHA-256 signature of zeros: invalid, but only the last comparison finds that out."""
    lms_type = (4 if n == 32 else 9) + height // 5
    ots_type = (0 if n == 32 else 4) + w.bit_length()
    chains = 8 * n // w + {1: 9 if n == 32 else 8, 2: 5, 4: 3, 8: 2}[w]
    key = struct.pack(">II", lms_type, ots_type) + bytes(16 + n)
    signature = struct.pack(">II", 0, ots_type) + bytes(n + n * chains) + lms_type.to_bytes(4) + bytes(n * height)
    return _blank("lms", key, signature)


def blank_xmss(n: int, height: int) -> Vector:
    oid = (1 if n == 32 else 13) + (10, 16, 20).index(height)
    return _blank("xmss", oid.to_bytes(4) + bytes(2 * n), bytes(4 + n * (1 + 2 * n + 3 + height)))


def _blank(scheme: str, key: bytes, signature: bytes) -> Vector:
    fields = {"public_key": key.hex(), "message": "00" * 32, "signature": signature.hex()}
    return {"id": "blank", "scheme": scheme, "params": "", "valid": False, **fields}


def cycles_per_block(build: str, *, odd: bool = False) -> float:
    """The cost of 64 more bytes of message. The digest is forced, so that the chains cost the same."""
    blank = blank_lms(32, 1, 5) if build.startswith("lms") else blank_xmss(32, 10)
    short, long = measure(build, [blank | {"message": "00" * 64 * n} for n in (4, 260)], odd=odd, worst=True)
    return (long.cycles - short.cycles) / 256
