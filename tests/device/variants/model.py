"""Verifies the research variants, from docs/variants.md and the primitives' specifications.

It shares nothing with core/variants. Every hash takes a list of messages of one length, so that
numpy can walk all the chains of a signature at once.
"""

import hashlib
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Words = NDArray[Any]
"""Unsigned 32-bit words: one row for each word of the state, one column for each message."""

DESIGNS = ["LMS_W4", "LMS_W8", "XMSS_ROBUST", "XMSS_SIMPLE", "XMSS_SIMPLE_PRE"]
HASHES = ["SHA256", "SHAKE256", "GIMLI", "KECCAK800_22", "KECCAK800_12"]
SHAPES = [(5, 1), (10, 1), (10, 2)]


def rotate(words: Words, bits: int | Words) -> Words:
    return np.asarray(words << bits | words >> (32 - bits) % 32, np.uint32)


def gimli(state: Words) -> Words:
    x, y, z = state.reshape(3, 4, -1)
    for number in range(24, 0, -1):
        x, y = rotate(x, 24), rotate(y, 9)
        x, y, z = z ^ y ^ (x & y) << 3, y ^ x ^ (x | z) << 1, x ^ z << 1 ^ (y & z) << 2
        if number % 4 == 0:
            x = x[[1, 0, 3, 2]]
            x[0] ^= 0x9E377900 | number
        elif number % 4 == 2:
            x = x[[2, 3, 0, 1]]
    return np.concatenate([x, y, z])


def _keccak_tables() -> tuple[list[int], Words, list[int]]:
    """FIPS 202, Algorithms 2, 3, 5 and 6, for lanes of 32 bits."""
    offsets, x, y = np.zeros((25, 1), np.uint32), 1, 0
    for t in range(24):
        offsets[x + 5 * y] = (t + 1) * (t + 2) // 2 % 32
        x, y = y, (2 * x + 3 * y) % 5
    bits, register = [], 1
    for _ in range(7 * 22):
        bits.append(register & 1)
        register = register << 1 ^ (0x171 if register & 0x80 else 0)
    constants = [sum(bits[7 * i + j] << 2**j - 1 for j in range(6)) for i in range(22)]
    return constants, offsets, [(x + 3 * y) % 5 + 5 * x for y in range(5) for x in range(5)]


_CONSTANTS, _RHO, _PI = _keccak_tables()
_NEXT, _SECOND, _LAST = (np.roll(range(5), -shift) for shift in (1, 2, 4))


def keccak800(rounds: int, state: Words) -> Words:
    for constant in _CONSTANTS[-rounds:]:
        rows = state.reshape(5, 5, -1)
        parity = np.bitwise_xor.reduce(rows)
        state = (rows ^ parity[_LAST] ^ rotate(parity[_NEXT], 1)).reshape(25, -1)
        rows = rotate(state, _RHO)[_PI].reshape(5, 5, -1)
        state = (rows ^ ~rows[:, _NEXT] & rows[:, _SECOND]).reshape(25, -1)
        state[0] ^= constant
    return state


def sponge(
    permute: Callable[[Words], Words], size: int, rate: int, end: tuple[int, int], texts: list[bytes]
) -> list[bytes]:
    """Pads with 0x01, and XORs `end`, a value, into the state's byte of that number."""
    padded = b"".join(text + b"\x01".ljust(rate - len(text) % rate, b"\0") for text in texts)
    blocks = np.frombuffer(padded, "<u4").reshape(len(texts), -1, rate // 4).transpose(1, 2, 0)
    state = np.zeros((size // 4, len(texts)), np.uint32)
    for number, block in enumerate(blocks):
        state = permute(state) if number else state
        state[: rate // 4] ^= block
    state[end[0] // 4] ^= end[1] << end[0] % 4 * 8
    output: list[Words] = []
    while len(output) * rate < 32:
        state = permute(state)
        output.append(state[: rate // 4].copy())
    return [column.astype("<u4").tobytes()[:32] for column in np.concatenate(output).T]


@dataclass(frozen=True)
class Variant:
    design: str
    hash: str
    height: int
    layers: int

    def __str__(self) -> str:
        return f"{self.design}-{self.hash}-H{self.height}" + ("-D2" if self.layers == 2 else "")

    @property
    def scheme(self) -> str:
        return "hss" if self.design.startswith("LMS") else "xmssmt" if self.layers > 1 else "xmss"

    def hashes(self, texts: list[bytes]) -> list[bytes]:
        if self.hash == "SHA256":
            return [hashlib.sha256(text).digest() for text in texts]
        if self.hash == "SHAKE256":
            return [hashlib.shake_256(text).digest(32) for text in texts]
        if self.hash == "GIMLI":
            return sponge(gimli, 48, 16, (47, 0x01), texts)
        rate = 64 if self.design == "XMSS_SIMPLE_PRE" else 68
        return sponge(partial(keccak800, int(self.hash[-2:])), 100, rate, (rate - 1, 0x80), texts)

    def code(self, height: int, layers: int) -> bytes:
        return bytes([0xE1 + DESIGNS.index(self.design), 1 + HASHES.index(self.hash), height, layers])

    def digits(self, digest: bytes) -> tuple[list[int], int]:
        """Where each chain starts, and where they all end."""
        if self.design == "LMS_W8":
            return [*digest, *sum(255 - byte for byte in digest).to_bytes(2)], 255
        digits = [int(digit, 16) for digit in digest.hex()]
        return digits + [int(digit, 16) for digit in f"{sum(15 - digit for digit in digits):03x}"], 15

    def verify(self, key: bytes, message: bytes, signature: bytes) -> int | None:
        """The chain steps of the level that signs the message, if the signature is valid."""
        reader = _Reader(signature)
        steps = (_verify_hss if self.scheme == "hss" else _verify_xmss)(self, key, message, reader)
        return steps if reader.at == len(signature) else None


VARIANTS = [Variant(design, hash, *shape) for shape in SHAPES for hash in HASHES for design in DESIGNS]


@dataclass
class _Reader:
    data: bytes
    at: int = 0

    def take(self, size: int) -> bytes:
        self.at += size
        return self.data[self.at - size : self.at]


def _chain_ends(
    variant: Variant, digest: bytes, reader: _Reader, step: Callable[[int, dict[int, bytes]], list[bytes]]
) -> tuple[list[bytes], int]:
    digits, top = variant.digits(digest)
    values = {chain: reader.take(32) for chain in range(len(digits))}
    for position in range(min(digits), top):
        moving = {chain: value for chain, value in values.items() if digits[chain] <= position}
        values.update(zip(moving, step(position, moving), strict=True))
    return list(values.values()), sum(top - digit for digit in digits)


def _verify_lms(variant: Variant, key: bytes, message: bytes, reader: _Reader) -> int | None:
    """RFC 8554, Algorithms 4b and 6a."""
    height, identifier = variant.height // variant.layers, key[8:24]
    q, ots_type, randomizer = reader.take(4), reader.take(4), reader.take(32)

    def step(position: int, values: dict[int, bytes]) -> list[bytes]:
        return variant.hashes([identifier + q + struct.pack(">HB", i, position) + x for i, x in values.items()])

    (digest,) = variant.hashes([identifier + q + b"\x81\x81" + randomizer + message])
    ends, steps = _chain_ends(variant, digest, reader, step)
    if not key[:8] == reader.take(4) + ots_type == variant.code(height, 1) + variant.code(0, 0):
        return None
    number = (1 << height) + int.from_bytes(q)
    (node,) = variant.hashes([identifier + q + b"\x80\x80" + b"".join(ends)])
    (node,) = variant.hashes([identifier + number.to_bytes(4) + b"\x82\x82" + node])
    for _ in range(height):
        pair = reader.take(32) + node if number % 2 else node + reader.take(32)
        number //= 2
        (node,) = variant.hashes([identifier + number.to_bytes(4) + b"\x83\x83" + pair])
    return steps if node == key[24:] else None


def _verify_hss(variant: Variant, key: bytes, message: bytes, reader: _Reader) -> int | None:
    if not int.from_bytes(key[:4]) == int.from_bytes(reader.take(4)) + 1 == variant.layers:
        return None
    key = key[4:]
    if variant.layers == 2:
        middle = len(reader.data) // 2 + 2
        child = reader.data[middle - 28 : middle + 28]
        if _verify_lms(variant, key, child, reader) is None:
            return None
        key = reader.take(56)
    return _verify_lms(variant, key, message, reader)


def _xmss_root(
    variant: Variant, seed: bytes, layer: int, index: int, digest: bytes, reader: _Reader
) -> tuple[bytes, int]:
    """RFC 8391, Algorithm 13, with each design's tweakable hash."""
    height = variant.height // variant.layers
    tree, leaf = divmod(index, 1 << height)

    def tweaked(inputs: dict[tuple[int, int, int, int], bytes]) -> list[bytes]:
        def prf(key_and_mask: int) -> list[bytes]:
            addresses = (struct.pack(">IQ5I", layer, tree, *words, key_and_mask) for words in inputs)
            return variant.hashes([(3).to_bytes(32) + seed + address for address in addresses])

        texts = []
        if variant.design == "XMSS_ROBUST":
            blocks = len(next(iter(inputs.values()))) // 32
            for text, key, *masks in zip(inputs.values(), *map(prf, range(blocks + 1)), strict=True):
                masked = bytes(a ^ b for a, b in zip(text, b"".join(masks), strict=True))
                texts.append((blocks - 1).to_bytes(32) + key + masked)
        elif variant.design == "XMSS_SIMPLE":
            texts = [seed + struct.pack(">IQ5I", layer, tree, *words, 0) + text for words, text in inputs.items()]
        else:
            padded = seed + bytes(32)
            texts = [padded + struct.pack(">BQB3I", layer, tree, *words) + text for words, text in inputs.items()]
        return variant.hashes(texts)

    def step(position: int, values: dict[int, bytes]) -> list[bytes]:
        return tweaked({(0, leaf, chain, position): value for chain, value in values.items()})

    nodes, steps = _chain_ends(variant, digest, reader, step)
    if variant.design != "XMSS_ROBUST":
        nodes = tweaked({(1, leaf, 0, 0): b"".join(nodes)})
    level = 0
    while pairs := len(nodes) // 2:
        nodes = (
            tweaked({(1, leaf, level, i): nodes[2 * i] + nodes[2 * i + 1] for i in range(pairs)}) + nodes[2 * pairs :]
        )
        level += 1
    for level in range(height):
        pair = reader.take(32) + nodes[0] if leaf >> level & 1 else nodes[0] + reader.take(32)
        nodes = tweaked({(2, 0, level, leaf >> level + 1): pair})
    return nodes[0], steps


def _verify_xmss(variant: Variant, key: bytes, message: bytes, reader: _Reader) -> int | None:
    root, seed = key[4:36], key[36:]
    index = int.from_bytes(reader.take(4 if variant.layers == 1 else 2))
    (node,) = variant.hashes([(2).to_bytes(32) + reader.take(32) + root + index.to_bytes(32) + message])
    node, steps = _xmss_root(variant, seed, 0, index, node, reader)
    if variant.layers == 2:
        node, _ = _xmss_root(variant, seed, 1, index >> variant.height // 2, node, reader)
    return steps if (key[:4], node) == (variant.code(variant.height, variant.layers), root) else None
