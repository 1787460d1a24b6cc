"""The verifier has no undefined behaviour on any input, and the proofs would notice if it had."""

import re
import shutil
from dataclasses import replace

import pytest

from proofs.frama_c import VERIFIER
from proofs.obligations import BUILDS, PROOFS

pytestmark = pytest.mark.timeout(0)

QUICK = {
    *("sha256-block", "sha256-finish", "hss-parser-initialisation", "xmss-parser"),
    *("lms-leaf", "lms-node", "image-parse", "image-verify", "long-input"),
    *("image-find-key", "key-set"),
}
"""On the default build these fit an ordinary test run."""


def cases():
    for build_name, build in BUILDS.items():
        for name, proof in PROOFS.items():
            if name not in build.omits and not any(build.lacks(option) for option in proof.needs):
                marks = [] if build_name == "default" and name in QUICK else [pytest.mark.slow]
                yield pytest.param(build, proof, id=f"{build_name}-{name}", marks=marks)


@pytest.mark.parametrize(("build", "proof"), list(cases()))
def test_the_proof_holds(build, proof, tmp_path):
    assert proof.failures(build, tmp_path) == []


def test_each_option_is_proven_with_both_its_values_and_no_proof_sets_one_for_itself():
    defaults = dict(re.findall(r"#ifndef (\w+)\n#define \1 (\d)", (VERIFIER / "include/hbs/config.h").read_text()))
    assert len(defaults) >= 8 and not BUILDS["default"].flags and not BUILDS["default"].omits
    flags = {flag for build in BUILDS.values() for flag in build.flags}
    assert {f"-D{option}={1 - int(value)}" for option, value in defaults.items()} <= flags
    assert [define for proof in PROOFS.values() for define in proof.defines if define.startswith("HBS_")] == []


def only(name, function):
    return replace(PROOFS[name], functions=[function])


# The source, its right and its faulty text, the proof, and what that must then report.
FAULTS = {
    "hss-over-read": (
        "src/hss.c",
        "if (room < TYPES_SIZE) return",
        "if (room < TYPES_SIZE - 1) return",
        only("hss-parser", "parse_lms_key"),
        "load_be32.*requires",
    ),
    "xmss-over-read": (
        "src/xmssmt.c",
        "if (key->size < 4) return",
        "if (key->size < 3) return",
        PROOFS["xmss-parser"],
        "load_be32: precondition|out of bounds",
    ),
    "image-over-read": (
        "src/image.c",
        "load_le16(bytes + 2)",
        "load_le16(bytes + 3)",
        PROOFS["image-parse"],
        "out of bounds read",
    ),
    "missing-level-check": (
        "src/hss.c",
        "out->count < 1 || out->count > HBS_MAX_HSS_LEVELS",
        "out->count < 1",
        only("hss-parser", "hbs_hss_key"),
        "hbs_hss_key_ensures",
    ),
    "wrapped-length": (
        "src/reader.h",
        "in->offset + size <= in->source->size",
        "(uint32_t)(in->offset + size) <= in->source->size",
        only("image-reader", "take"),
        "take_call_(callers_read|hbs_read_mapped)_requires",
    ),
    "unchecked-signature-buffer": (
        "src/reader.h",
        "require(in, size <= room->size, HBS_TOO_LARGE)",
        "require(in, size <= room->size + 1, HBS_TOO_LARGE)",
        only("image-reader", "view"),
        "view_call_take_requires",
    ),
    "one-layer-too-many": (
        "src/xmssmt.c",
        "up + 1 >= level.count",
        "up >= level.count",
        PROOFS["xmss-climb"],
        "assertion 'expected' got status invalid",
    ),
    "hash-over-read": (
        "hash/sha256_blocks.c",
        "count--, blocks += 64",
        "count--, blocks += 65",
        only("sha256-update", "hbs_sha256_blocks"),
        "hbs_sha256_blocks_loop_invariant",
    ),
    "copy-one-too-many": (
        "src/watchdog.h",
        "from + done, size - done)",
        "from + done, size - done + 1)",
        only("long-input", "copy_fed"),
        "copy_fed_call_memcpy_requires",
    ),
    "null-key": (
        "src/reader.h",
        "verifier, &request->key,",
        "verifier, NULL,",
        only("image-reader", "take_signature"),
        "take_signature_call_hbs_verify_init_requires",
    ),
    "null-verifier": (
        "src/reader.h",
        "hbs_verify_init(verifier,",
        "hbs_verify_init(NULL,",
        only("image-reader", "take_signature"),
        "take_signature_call_hbs_verify_init_requires",
    ),
    "null-stream": (
        "src/watchdog.h",
        "&engine->stream, data, size)",
        "NULL, data, size)",
        only("long-input", "absorb_message"),
        "absorb_message_call_hbs_stream_absorb_requires",
    ),
    "uninitialised-in-reader": (
        "src/watchdog.h",
        "size_t done = 0;",
        "size_t done;",
        PROOFS["image-reader-initialisation"],
        "uninitialized",
    ),
    "null-context": (
        "src/offer.h",
        "(engine)->backend->context,",
        "NULL,",
        PROOFS["lms-leaf"],
        "own_context",
    ),
    "digest-longer-than-its-hash": (
        "src/image.c",
        "#define IMAGE_HASH_SIZE 32",
        "#define IMAGE_HASH_SIZE 64",
        PROOFS["image-verify"],
        "assertion 'expected' got status invalid",
    ),
    "carried-key-too-long": (
        "src/image.c",
        "tlv.size <= HBS_MAX_CARRIED_KEY",
        "tlv.size <= HBS_MAX_CARRIED_KEY + 1",
        PROOFS["image-find-key"],
        "assertion got status",
    ),
    "one-key-too-many": (
        "src/key_set.c",
        "index < set->count; index++",
        "index <= set->count; index++",
        PROOFS["key-set"],
        "out of bounds read",
    ),
    "message-over-read": (
        "src/verify.c",
        "absorb_message(engine, data, size)",
        "absorb_message(engine, data, size + 1)",
        PROOFS["lms-streaming"],
        "whole_opaque",
    ),
    "uninitialised-counter": (
        "src/image.c",
        "  memset(counter, 0, 4);\n",
        "",
        PROOFS["image-parse"],
        "load_le32.*: precondition",
    ),
}


SLOW_FAULTS = {
    *("unchecked-signature-buffer", "one-layer-too-many", "hash-over-read", "uninitialised-counter"),
    *("null-verifier", "uninitialised-in-reader", "null-context", "digest-longer-than-its-hash"),
    *("carried-key-too-long", "one-key-too-many", "message-over-read"),
}


@pytest.mark.parametrize("name", [pytest.param(n, marks=[pytest.mark.slow] * (n in SLOW_FAULTS)) for n in FAULTS])
def test_a_planted_fault_fails_the_proof(name, tmp_path):
    source, right, faulty, proof, report = FAULTS[name]
    copy = shutil.copytree(VERIFIER, tmp_path / "verify")
    text = (copy / source).read_text()
    assert text.count(right) == 1
    (copy / source).write_text(text.replace(right, faulty))
    failures = proof.failures(BUILDS["default"], tmp_path, copy)
    assert any(re.search(report, failure) for failure in failures), failures
