"""The requests and answers of core/device-sign/runner/runner.c."""

import hashlib
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

from device.variants.model import VARIANTS
from harness import params
from harness.vectors import Vector

SCHEMES = {"lms": 1, "hss": 2, "xmss": 3, "xmssmt": 4}
SECTOR_SIZE, JOURNAL_SECTORS, CELL = 4096, 2, 32

Number = IntEnum("Number", "STOP SET_UP LOAD_FLASH DUMP_FLASH KEYGEN STATE PREPARE SIGN DUMP_STACK", start=0)


class Status(IntEnum):
    """From hbs/status.h and hbs/sign.h."""

    READY = 0x0F0F0F0F
    INVALID = 0x55555555
    BAD_KEY = 0x96969696
    UNSUPPORTED = 0x99999999
    HASH_FAILED = 0xA5A5A5A5
    TOO_LARGE = 0xC3C3C3C3
    MISUSED = 0xF0F0F0F0
    NO_KEY = 0x3C5A0F33
    KEY_EXISTS = 0x5A0F3355
    EXHAUSTED = 0x0F335566
    DAMAGED = 0x33556696
    FLASH_FAILED = 0x55669699
    STOPPED = 0x669699A5


@dataclass(frozen=True)
class Spec:
    """An hbs_key_spec, and the heights of its trees, top first."""

    scheme: str
    codes: Sequence[int]
    heights: Sequence[int]
    cache_height: int = 0

    @classmethod
    def named(cls, name: str) -> Self:
        """From a name as `hbsign keygen --params` takes it."""
        name = name.upper().replace(" ", "")
        for variant in VARIANTS:
            if name.removesuffix("-D1") == str(variant):
                heights = [variant.height // variant.layers] * variant.layers
                if variant.scheme != "hss":
                    return cls(variant.scheme, [int.from_bytes(variant.code(variant.height, variant.layers))], heights)
                level = [int.from_bytes(variant.code(heights[0], 1)), int.from_bytes(variant.code(0, 0))]
                return cls("hss", level * variant.layers, heights)
        try:
            scheme = params.scheme_of(name)
            if scheme != "hss":
                height, _, layers = name.split("_")[1].partition("/")
                return cls(scheme, params.type_codes(name), [int(height) // int(layers or 1)] * int(layers or 1))
            levels = [params.lms_name(level) if level[:1].isdigit() else level for level in name.split(",")]
            pairs = [level.split("/") for level in levels]
            codes = [code for lms, ots in pairs for code in (params.LMS[lms], params.LMOTS[ots])]
        except (KeyError, ValueError) as error:
            raise ValueError(f"unknown parameter set {name!r}: `hbsign params` lists them") from error
        if len(levels) > 8:
            raise ValueError("an HSS key has at most 8 levels")
        return cls(scheme, codes, [int(lms.rpartition("H")[2]) for lms, _ in pairs])

    @classmethod
    def of(cls, vector: Vector) -> Self:
        """From a key-generation vector."""
        name = vector.get("params") or f"{vector['lms_type']}/{vector['lmots_type']}"
        return replace(cls.named(name), scheme=vector["scheme"])


def seed_of(vector: Vector) -> bytes:
    return bytes.fromhex(
        "".join(vector.get(part, "") for part in ("seed", "identifier", "sk_seed", "sk_prf", "pub_seed"))
    )


@dataclass(frozen=True)
class Answer:
    status: Status = Status.READY
    data: bytes = b""
    cycles: int = 0
    cycles_at_limit: tuple[int, int] = (0, 0)
    ram: int = 0
    next_index: int = 0
    seed_size: int = 0
    flash_size: int = 0


@dataclass(frozen=True)
class Request:
    words: Sequence[int]
    read: Callable[[Iterator[int]], Answer]


def _words(data: bytes) -> list[int]:
    return [len(data), *(word for (word,) in struct.iter_unpack("<I", data + bytes(-len(data) % 4)))]


def _bytes(words: Iterator[int]) -> bytes:
    size = next(words)
    return b"".join(next(words).to_bytes(4, "little") for _ in range(0, size, 4))[:size]


def _wide(words: Iterator[int]) -> int:
    return next(words) | next(words) << 32


def _measured(words: Iterator[int]) -> Answer:
    return Answer(
        Status(next(words)),
        cycles=_wide(words),
        cycles_at_limit=(_wide(words), _wide(words)),
        ram=next(words),
        data=_bytes(words),
    )


def set_up(spec: Spec) -> Request:
    def read(words: Iterator[int]) -> Answer:
        status, seed_size, _, flash_size = (next(words) for _ in range(4))
        return Answer(Status(status), seed_size=seed_size, flash_size=flash_size)

    codes = [*spec.codes, *[0] * (16 - len(spec.codes))]
    return Request([Number.SET_UP, SECTOR_SIZE, JOURNAL_SECTORS, SCHEMES[spec.scheme], spec.cache_height, *codes], read)


def keygen(seed: bytes, leaf_limit: int = 0) -> Request:
    """With a limit it stops after that many leaves, and gives the cycles after half of them and after all."""
    return Request([Number.KEYGEN, leaf_limit, *_words(seed)], _measured)


def sign(message: bytes) -> Request:
    return Request([Number.SIGN, *_words(message)], _measured)


def load_flash(image: bytes) -> Request:
    """Overwrites the start of the flash."""
    return Request([Number.LOAD_FLASH, *_words(image)], lambda _: Answer())


PREPARE = Request([Number.PREPARE], _measured)
STATE = Request([Number.STATE], lambda words: Answer(Status(next(words)), next_index=_wide(words), data=_bytes(words)))
DUMP_FLASH = Request([Number.DUMP_FLASH], lambda words: Answer(data=_bytes(words)))
DUMP_STACK = Request([Number.DUMP_STACK], lambda words: Answer(data=_bytes(words)))

REACHABLE = (2**32 - 1) * (SECTOR_SIZE // CELL - 2)
"""The indices that the journal can count."""


def skip_to(index: int) -> Request:
    """Replaces the journal with one, written from docs/device-signing.md, whose next index is this."""
    journal = bytearray(b"\xff" * SECTOR_SIZE * JOURNAL_SECTORS)
    rounds, spent = divmod(index, SECTOR_SIZE // CELL - 2)
    for cell in range(spent + 1):
        place = struct.pack(">II", rounds + 1, cell)
        offset = (rounds + 1) % JOURNAL_SECTORS * SECTOR_SIZE + cell * CELL
        journal[offset : offset + CELL] = place + hashlib.sha256(b"JRNL" + place).digest()[8:]
    return load_flash(bytes(journal))
