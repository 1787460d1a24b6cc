"""The host's vector files on the Cortex-M4 builds."""

import re

import pytest

from device import board
from device.metering import measure
from harness.vectors import OWN, read, third_party
from harness.xmss_model import XmssKey

BUILDS = ["lms-fast", "lms-small", "xmss-fast", "xmss-small"]


def vectors_from(source):
    return read(OWN / "verify" if source == "own" else third_party("verify"))


def is_in(build, vector):
    schemes = ("lms", "hss") if build.startswith("lms") else ("xmss", "xmssmt")
    return vector["scheme"] in schemes and not re.search("SHAKE|_512", vector["params"])


def wrong_verdicts(build, vectors, scratch):
    statuses = board.statuses(build, vectors, scratch)
    return [v["id"] for v, status in zip(vectors, statuses, strict=True) if (status == board.VALID) != v["valid"]]


@pytest.mark.parametrize("source", ["own", "third-party"])
def test_every_vector_gets_the_right_verdict_under_qemu(source, tmp_path):
    assert wrong_verdicts("all", vectors_from(source), tmp_path) == []


@pytest.mark.parametrize("source", ["own", "third-party"])
@pytest.mark.parametrize("build", BUILDS)
def test_each_profile_gets_its_vectors_right_under_qemu(build, source, tmp_path):
    vectors = [vector for vector in vectors_from(source) if is_in(build, vector)]
    assert {vector["valid"] for vector in vectors} == {True, False}
    assert wrong_verdicts(build, vectors, tmp_path) == []


@pytest.mark.parametrize("build", BUILDS)
def test_a_set_that_is_left_out_is_unsupported(build, tmp_path):
    others = [v for v in vectors_from("own") if v["valid"] and "," not in v["params"] and not is_in(build, v)]
    assert set(board.statuses(build, others, tmp_path)) == {board.UNSUPPORTED}


def test_indices_around_32_bits_verify_on_a_32_bit_processor(tmp_path):
    key = XmssKey("XMSSMT-SHA2_40/8_256", b"s" * 32, b"p" * 32, b"S" * 32)
    vectors = []
    for index in (2**32 - 1, 2**32):
        signature = key.sign(index, b"")
        wrapped = (index ^ 2**32).to_bytes(5) + signature[5:]
        common = {"id": index, "scheme": "xmssmt", "public_key": key.public_key.hex(), "message": ""}
        vectors += [common | {"signature": s.hex(), "valid": s is signature} for s in (signature, wrapped)]
    for build in ("xmss-fast", "xmss-small"):
        assert wrong_verdicts(build, vectors, tmp_path) == []


def test_each_scheme_and_hash_passes_at_odd_addresses_in_the_meter():
    cheapest = {}
    for vector in sorted(vectors_from("own"), key=lambda v: ("W8" in v["params"], len(v["signature"]))):
        one_tree = vector["valid"] and vector["scheme"] in ("lms", "xmss")
        family = re.sub(r"_(10|16|20)_|_H\d.*", " ", vector["params"]) if one_tree else ""
        cheapest.setdefault((vector["scheme"], vector["valid"], family), vector)
    assert len(cheapest) >= 16
    measure("all", cheapest.values(), odd=True)


@pytest.mark.parametrize("build", BUILDS)
def test_each_profile_passes_at_odd_addresses_in_the_meter(build):
    name = "lms-h10-w4" if build.startswith("lms") else "xmss-sha2-10-256"
    good = read(OWN / f"bench/{name}.jsonl")[0]
    measure(build, [good, good | {"signature": good["signature"][:-2], "valid": False}], odd=True)


@pytest.mark.slow
@pytest.mark.timeout(0)
@pytest.mark.parametrize("source", ["own", "third-party"])
def test_every_vector_passes_at_odd_addresses_in_the_meter(source):
    measure("all", vectors_from(source), odd=True)
