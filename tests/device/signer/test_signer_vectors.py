"""The signer for devices makes the vectors' keys and signatures on every machine, and others accept its own."""

import hashlib
import json
from dataclasses import replace

import pytest

from device.riscv.system import DESIGNS
from device.signer.runner import (
    DUMP_FLASH,
    PREPARE,
    REACHABLE,
    STATE,
    Spec,
    Status,
    keygen,
    load_flash,
    seed_of,
    set_up,
    sign,
    skip_to,
)
from device.signer.targets import Host, Qemu, RiscV
from device.variants.model import VARIANTS
from harness import ROOT, vectors
from harness.peers import Signed

OWN = {vector["id"]: vector for vector in vectors.read(vectors.OWN / "keygen")}
slow = pytest.mark.slow


def reproduce(target, vector, *, key_on=None, links_on=None):
    """Makes the vector's key, then its links and its signature. The first two may be left to another machine."""
    spec = Spec.of(vector)
    signs = "signature" in vector and vector["index"] < REACHABLE
    _, made, state, image = (key_on or target).succeed(set_up(spec), keygen(seed_of(vector)), STATE, DUMP_FLASH)
    assert state.data.hex() == vector["public_key"], vector["id"]
    if not signs:
        return made, None
    start = [set_up(spec), load_flash(image.data), skip_to(vector["index"])]
    if links_on:
        start[1:] = [load_flash(links_on.succeed(*start, PREPARE, DUMP_FLASH)[-1].data)]
    signed = target.succeed(*start, sign(bytes.fromhex(vector["message"])))[-1]
    assert signed.data.hex() == vector["signature"], vector["id"]
    return made, signed


def chosen(cases, *, height, levels):
    picked = [v for v in cases if v["height"] <= height and len(Spec.of(v).heights) <= levels]
    assert picked
    return picked


def is_quick(vector):
    return vector["height"] == 5 and vector["scheme"] == "lms" and not vector["lmots_type"].endswith("W8")


def test_the_hosts_build_reproduces_our_own_vectors_of_low_trees():
    for vector in [*filter(is_quick, OWN.values()), OWN["model-xmssmt-shake256_20-4_192"]]:
        reproduce(Host(), vector)


def test_the_hosts_build_reproduces_the_public_vectors_of_one_low_tree():
    cases = list(filter(is_quick, vectors.read(vectors.third_party("keygen"))))
    assert len(cases) >= 36
    for vector in cases:
        reproduce(Host(), vector)


@slow
@pytest.mark.timeout(0)
def test_the_hosts_build_reproduces_all_vectors_up_to_height_10():
    for vector in chosen([*OWN.values(), *vectors.read(vectors.third_party("keygen"))], height=10, levels=12):
        reproduce(Host(), vector)


@pytest.mark.parametrize(
    ("image", "name"),
    [
        ("sha256", "bouncycastle-lms-sha256-32-5-4"),
        ("sha256", "bouncycastle-lms-sha256-24-5-2"),
        ("sha256", "model-xmssmt-sha2_20-4_256"),
        ("all", "bouncycastle-lms-shake-24-5-1"),
        pytest.param("all", "model-xmssmt-shake256_20-4_256", marks=slow),
        pytest.param("sha256", "bouncycastle-lms-sha256-32-10-4", marks=slow),
        pytest.param("sha256", "model-xmss-sha2_10_256", marks=slow),
    ],
)
def test_a_cortex_m4_reproduces_our_own_vectors(image, name):
    reproduce(Qemu(image), OWN[name], links_on=Host())


def test_a_cortex_m4_reproduces_public_vectors():
    cases = {vector["id"]: vector for vector in vectors.read(vectors.third_party("keygen"))}
    for name in "acvp-keygen-sha256-m24-h5-w2-1", "rfc9858-tc1":  # The first has a SEED longer than n.
        reproduce(Qemu("sha256"), cases[name])


@slow
@pytest.mark.timeout(0)
def test_a_cortex_m4_reproduces_the_public_vectors_of_one_low_tree():
    for vector in chosen(vectors.read(vectors.third_party("keygen")), height=5, levels=1):
        reproduce(Qemu("all"), vector)


def test_the_leaf_engine_reproduces_an_xmssmt_vector():
    reproduce(RiscV("leaf"), OWN["model-xmssmt-sha2_20-4_256"], links_on=Host())


@slow
@pytest.mark.timeout(0)
def test_the_leaf_engine_reproduces_a_whole_public_xmss_key_within_the_cycles_of_wang_et_al():
    cases = vectors.read(vectors.third_party("keygen"))
    vector = next(v for v in cases if v.get("params") == "XMSS-SHA2_10_256" and "signature" in v)
    made, signed = reproduce(RiscV("leaf"), vector)
    print(f"{vector['id']}: the key took {made.cycles:,} cycles, and the signature {signed.cycles:,}")
    assert made.cycles <= 320_000_000 and signed.cycles <= 926_000


@pytest.mark.parametrize("design", ["software", "sha256", "chain"])
def test_each_riscv_path_for_lms_reproduces_a_signature(design):
    name = "24-5-2" if design == "software" else "32-5-4"
    reproduce(RiscV(design), OWN[f"bouncycastle-lms-sha256-{name}"], key_on=Host())


@slow
@pytest.mark.parametrize("design", DESIGNS)
def test_each_riscv_design_reproduces_a_public_lms_key(design):
    cases = vectors.read(vectors.third_party("keygen"))
    reproduce(RiscV(design), next(v for v in cases if v["id"] == "acvp-keygen-sha256-m24-h5-w2-1"))


def life(target, spec, first, messages, *, key_on=None):
    """The public key and the signatures from index `first` on, of a key with a fixed seed."""
    seed = bytes(range(Host().succeed(set_up(spec))[0].seed_size))
    image = (key_on or target).succeed(set_up(spec), keygen(seed), skip_to(first), DUMP_FLASH)[-1].data
    return [answer.data for answer in target.succeed(set_up(spec), load_flash(image), STATE, *map(sign, messages))[2:]]


@pytest.mark.parametrize(
    ("design", "name"),
    [
        pytest.param("sha256", "XMSS_ROBUST-SHA256-H5", marks=slow),
        ("sha256xmss", "XMSS_ROBUST-SHA256-H5"),
        pytest.param("software", "XMSS_ROBUST-SHA256-H5", marks=slow),
        pytest.param("chain", "XMSS_SIMPLE_PRE-SHA256-H5", marks=slow),
        pytest.param("leaf", "XMSS_ROBUST-SHA256-H10-D2", marks=slow),
    ],
)
def test_riscv_signs_xmss_as_the_hosts_build_does(design, name):
    arguments = Spec.named(name), 30, [b"message"]
    assert life(RiscV(design), *arguments, key_on=Host()) == life(Host(), *arguments)


@pytest.mark.parametrize("name", ["LMS_W4-KECCAK800_12-H5", "XMSS_SIMPLE_PRE-SHA256-H5"])
def test_a_cortex_m4_signs_with_a_variant_and_the_independent_model_accepts_it(name):
    arguments = replace(Spec.named(name), cache_height=1), 31, [b"message"]
    key, signature = life(Qemu("all"), *arguments)
    assert [key, signature] == life(Host(), *arguments)
    assert next(variant for variant in VARIANTS if str(variant) == name).verify(key, b"message", signature)


@pytest.mark.parametrize(
    ("target", "name", "scheme", "first"),
    [
        pytest.param(Qemu("sha256"), "5/2,5/1", "hss", 31, id="cortex-m4-hss"),
        pytest.param(Qemu("sha256"), "5/4", "lms", 30, id="cortex-m4-lms"),
        pytest.param(Host(), "XMSS-SHA2_10_256", "xmss", 1022, id="host-xmss"),
        pytest.param(Host(), "XMSSMT-SHA2_20/4_256", "xmssmt", 2**20 - 2, id="host-xmssmt"),
        pytest.param(Host(), ",".join(["5/1"] * 8), "hss", 2**32 - 1, id="host-hss-8"),
    ],
)
def test_hbsign_and_bouncy_castle_accept_its_signatures_at_boundaries(
    hbsign, bouncycastle, target, name, scheme, first
):
    messages = [b"", b"a device's log"]
    key, *signatures = life(target, replace(Spec.named(name), scheme=scheme, cache_height=2), first, messages)
    verify = "verify", "--pub", hbsign.write("key", key), "--scheme", scheme, "message", "--sig", "signature"
    for index, (message, signature) in enumerate(zip(messages, signatures, strict=True), first):
        assert bouncycastle.verify(Signed(scheme, key, message, signature)), bouncycastle.reason
        hbsign.write("message", message)
        hbsign.write("signature", signature)
        assert hbsign.json(*verify)["index"] == index


def test_the_flash_that_the_last_release_wrote_goes_on_as_it_would_have():
    """The next signatures cross the end of a round of the journal, and of a lower tree."""
    kept = ROOT / "tests/vectors/stores/device-flash"
    expected, flash = json.loads((kept / "expected.json").read_text()), (kept / "flash.bin").read_bytes()
    digests = expected["next_signatures_sha256"]
    opening = set_up(Spec.named(expected["params"])), load_flash(flash), STATE, PREPARE, DUMP_FLASH
    _, _, state, _, after, *signed = Host().succeed(*opening, *[sign(expected["message"].encode())] * len(digests))
    assert (state.data.hex(), state.next_index) == (expected["public_key"], expected["next_index"])
    assert after.data == flash, "a cache or a link was not understood, and was made again"
    assert [hashlib.sha256(answer.data).hexdigest() for answer in signed] == digests


def test_a_key_with_more_indices_than_the_journal_can_count_stops_at_the_journals_end():
    spec = Spec.named(",".join(["5/1"] * 8))
    *_, last, beyond = Host().run(set_up(spec), keygen(bytes(48)), skip_to(REACHABLE - 1), sign(b""), sign(b""))
    assert (last.status, beyond.status) == (Status.READY, Status.EXHAUSTED)
