"""The verifier on each simulated design: verdicts, faults, cycle budgets and the benchmark script."""

import json
import os
import random
import statistics
import sys

import pytest

from device.riscv.system import DESIGNS, Fault, Status, System
from harness import ROOT
from harness.process import run
from harness.vectors import OWN, read, third_party

XMSS = read(OWN / "bench/xmss-sha2-10-256.jsonl")
LMS = read(OWN / "bench/lms-h10-w4.jsonl")
VERIFYING = DESIGNS[:4]  # Leaf adds nothing that a verifier uses.


def uses_sha256(vector):
    return "SHAKE" not in vector["params"] and not vector["params"].endswith("_512")


def damaged(vector, field, position):
    data = bytearray.fromhex(vector[field])
    data[position] ^= 1
    return vector | {field: data.hex(), "valid": False}


def check_verdicts(design, vectors):
    assert {vector["valid"] for vector in vectors} == {True, False}
    with System(design) as system:
        for number, vector in enumerate(vectors):
            system.misalignment = number % 4
            status = system.verify(vector).status
            assert status != Status.HASH_FAILED, vector["id"]
            assert (status == Status.VALID) == vector["valid"], vector["id"]


# Every scheme, both hash lengths and both verdicts, from among the quickest to simulate.
SAMPLE = {
    "bc-depth_1-3",
    "botan-hss-invalid-1-signature-signs-only-root-level",
    "botan-xmss-invalid-3-removed-first-byte-from-signature",
    "botan-xmss-verify-37",
    "pqckat-sigver-sha256-m24-h5-w4-9-modify-signature",
    "pqckat-sigver-sha256-m32-h5-w4-9-modify-signature",
    "rfc9858-tc4",
    "synthetic-xmssmt-sha2_20-2_256-high",
}


@pytest.mark.parametrize("design", [pytest.param(VERIFYING[0], marks=pytest.mark.slow), *VERIFYING[1:]])
def test_a_sample_of_third_party_vectors_gets_the_right_verdicts(design):
    vectors = [vector for vector in read(third_party("verify")) if vector["id"] in SAMPLE]
    assert len(vectors) == len(SAMPLE)
    check_verdicts(design, vectors)


@pytest.mark.slow
@pytest.mark.timeout(0)
@pytest.mark.parametrize("design", VERIFYING)
def test_every_sha256_vector_gets_the_right_verdict(design):
    vectors = read(third_party("verify")) + read(OWN / "verify")
    check_verdicts(design, [vector for vector in vectors if uses_sha256(vector)])


@pytest.mark.parametrize("design", DESIGNS)
def test_damage_to_message_chain_path_or_key_is_rejected(design):
    places = [("message", 0), ("signature", 100), ("signature", -1), ("public_key", -1)]
    if design == "software":
        places = [("signature", 100)]  # It takes 20 times as long.
    check_verdicts(design, [LMS[0]] + [damaged(vector, *place) for vector in (LMS[0], XMSS[0]) for place in places])


@pytest.mark.parametrize("fault", Fault)
@pytest.mark.parametrize("design", VERIFYING[1:])
def test_an_engine_that_hangs_or_fails_gives_a_rejection_and_then_recovers(design, fault):
    rng = random.Random(f"{design} {fault}")
    with System(design) as system:
        for vector in XMSS[0], LMS[0]:
            # The message, the prefix, the first chains and nodes, and some way in.
            for command in *range(1, 9), rng.randrange(9, 100):
                system.inject(fault, command)
                assert system.verify(vector).status == Status.HASH_FAILED, command
            assert system.verify(vector).status == Status.VALID


@pytest.mark.slow
@pytest.mark.timeout(0)
@pytest.mark.parametrize("vector", [XMSS[0], LMS[0]], ids=["xmss", "lms"])
def test_an_error_in_any_command_of_a_verification_gives_a_rejection(vector):
    with System("chain") as system:
        for command in range(1, 1000):
            system.inject(Fault.ERROR, command)
            if system.verify(vector).status != Status.HASH_FAILED:
                break
        # The loop ended because it ran out of commands: the fault is still waiting for the next one.
        assert system.verify(vector).status == Status.HASH_FAILED
        assert command > 100


def test_a_missing_accelerator_gives_a_rejection():
    with System("software", use_accelerator=True) as system:
        assert system.opened == Status.HASH_FAILED
        assert [system.verify(vector).status for vector in (XMSS[0], LMS[0])] == [Status.HASH_FAILED] * 2


def test_other_hashes_are_left_to_the_verifier():
    vectors = read(third_party("verify"))
    params = "LMS_SHAKE_M24_H5/LMOTS_SHAKE_N24_W1"
    vector = next(vector for vector in vectors if vector["params"] == params and vector["valid"])
    with System("sha256") as system:
        system.inject(Fault.ERROR, 1)
        assert system.verify(vector).status == Status.VALID


def mean_cycles(design, vectors):
    with System(design) as system:
        replies = [system.verify(vector) for vector in vectors]
    assert {reply.status for reply in replies} == {Status.VALID}
    return statistics.mean(reply.cycles for reply in replies)


def test_xmss_takes_at_most_400k_cycles_with_chain():
    assert mean_cycles("chain", XMSS) <= 400_000


def test_xmss_takes_at_most_9m_cycles_in_software():
    # The first vector stands for all 32: it has 510 chain steps, and their mean is 504.
    assert mean_cycles("software", XMSS[:1]) <= 9_000_000


def bench(*arguments, code=0):
    return run(ROOT / "tests/bench/riscv.sh", *arguments, code=code, env=os.environ | {"HBSIGN_VENV": sys.prefix})


def test_the_benchmark_prints_id_verdict_and_cycles_whatever_ran_before(tmp_path):
    vectors = [XMSS[0], damaged(LMS[0], "message", 0), LMS[1] | {"signature": ""}, XMSS[0]]
    (tmp_path / "v.jsonl").write_text("".join(json.dumps(vector) + "\n\n" for vector in vectors))
    records = bench("chain", tmp_path / "v.jsonl").records
    assert [list(record) for record in records] == [["id", "accepted", "cycles"]] * 4
    assert [record["id"] for record in records] == [vector["id"] for vector in vectors]
    assert [record["accepted"] for record in records] == [True, False, False, True]
    assert records[2]["cycles"] < records[1]["cycles"] < records[0]["cycles"] == records[3]["cycles"]


@pytest.mark.parametrize(
    ("design", "line", "complaint"),
    [
        ("fpga", "", "invalid choice"),
        ("chain", None, "No such file"),
        ("chain", "[]", "v.jsonl:1: not a usable vector"),
        ("chain", json.dumps(LMS[0] | {"scheme": "rsa"}), "no such field or scheme: 'rsa'"),
        ("chain", json.dumps(LMS[0] | {"message": "00" * 200_000}), "that the system can hold"),
    ],
    ids=["design", "file", "line", "scheme", "size"],
)
def test_the_benchmark_explains_bad_input(tmp_path, design, line, complaint):
    if line is not None:
        (tmp_path / "v.jsonl").write_text(line)
    assert complaint in bench(design, tmp_path / "v.jsonl", code=2).stderr
