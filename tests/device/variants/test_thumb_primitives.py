"""The Thumb-2 permutations, and the sponges on them, against hashlib, Python models and their designers' vectors."""

import hashlib
import json
import random
import struct

import numpy as np
import pytest

import m4meter
from device.variants import cortex_m4, model
from harness import vectors

KECCAK_1600, KECCAK_800, GIMLI, SHAKE128, SHAKE256, GIMLI_HASH = range(6)


@pytest.fixture(scope="module")
def gives():
    """Whether a primitive gives that output. The meter also fails a stray access or a clobbered register."""
    meter = m4meter.Meter(cortex_m4.build("meter-primitives") / "meter-primitives.elf", "meter_verify")

    def check(primitive, argument, data, expected):
        fields = {"public_key": bytes([primitive, argument]).hex(), "message": data.hex(), "signature": expected.hex()}
        line = json.dumps({"id": "", "params": "", "scheme": "lms", "valid": True, **fields})
        result = meter.run(m4meter.parse_vector(1, line), odd=True, strict=False, budget=10**7)
        assert result.fault is None
        return result.verdict == "right"

    return check


def states(size):
    return [bytes(size), b"\xff" * size, *(random.Random(seed).randbytes(size) for seed in range(4))]


def keccak_f1600(state):
    """FIPS 202, Section 3, on whole lanes."""

    def rotated(lane, bits):
        return (lane << bits % 64 | lane >> -bits % 64) % 2**64

    lanes, register = list(struct.unpack("<25Q", state)), 1
    for _ in range(24):
        parity = [lanes[x] ^ lanes[x + 5] ^ lanes[x + 10] ^ lanes[x + 15] ^ lanes[x + 20] for x in range(5)]
        lanes = [lane ^ parity[(i - 1) % 5] ^ rotated(parity[(i + 1) % 5], 1) for i, lane in enumerate(lanes)]
        moved, x, y = lanes.copy(), 1, 0
        for t in range(24):
            lane, x, y = lanes[x + 5 * y], y, (2 * x + 3 * y) % 5
            moved[x + 5 * y] = rotated(lane, (t + 1) * (t + 2) // 2)
        rows = [moved[at : at + 5] for at in range(0, 25, 5)]
        lanes = [row[x] ^ ~row[(x + 1) % 5] & row[(x + 2) % 5] for row in rows for x in range(5)]
        for j in range(7):
            lanes[0] ^= (register & 1) << 2**j - 1
            register = register << 1 ^ (register >> 7) * 0x171
    return struct.pack("<25Q", *lanes)


def test_keccak_f1600_matches_a_model_that_matches_hashlib(gives):
    assert keccak_f1600(b"\x1f" + bytes(166) + b"\x80" + bytes(32))[:168] == hashlib.shake_128().digest(168)
    for state in states(200):
        assert gives(KECCAK_1600, 0, state, keccak_f1600(state))
        assert not gives(KECCAK_1600, 0, state, state)


def test_the_small_permutations_match_the_model(gives):
    def column(state):
        return np.frombuffer(state, "<u4").reshape(-1, 1)

    for state in states(48):
        assert gives(GIMLI, 0, state, model.gimli(column(state)).tobytes())
    for state in states(100):
        assert gives(KECCAK_800, 0, state, state)
        for rounds in range(2, 23, 2):
            assert gives(KECCAK_800, rounds, state, model.keccak800(rounds, column(state)).tobytes())


@pytest.mark.parametrize(("primitive", "reference"), [(SHAKE128, hashlib.shake_128), (SHAKE256, hashlib.shake_256)])
def test_shake_matches_hashlib_at_every_length_of_input_and_output_however_it_is_cut(gives, primitive, reference):
    rate = reference().block_size
    for size in [*range(rate + 10), *range(2 * rate - 1, 2 * rate + 2)]:
        data, piece = random.Random(size).randbytes(size), (255, 1, 7, 8, 11, 23, 64)[size % 7]
        assert gives(primitive, piece, data, reference(data).digest(size % 65)), size


def test_the_designers_vectors(gives):
    folder = vectors.third_party("primitives")
    for primitive, name in ((GIMLI, "gimli-permutation"), (KECCAK_800, "keccak-f800")):
        for vector in vectors.read(folder / f"{name}.jsonl"):
            assert gives(primitive, 22, bytes.fromhex(vector["input"]), bytes.fromhex(vector["output"]))
    for vector in vectors.read(folder / "gimli-hash-lwc.jsonl"):
        assert gives(GIMLI_HASH, 23, bytes.fromhex(vector["message"]), bytes.fromhex(vector["digest"]))
