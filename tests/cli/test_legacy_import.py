"""key import from the private key files of other signers."""

import pytest
from pyhsslms import pyhsslms as theirs

from cli.steps import restore, sign, snapshot, split, verify
from harness import vectors
from harness.peers import Signed

pytestmark = pytest.mark.sanitized

SEED, IDENTIFIER = bytes(range(32)), bytes(range(100, 116))
H5_W4, H10_W4 = b"\x53", b"\x63"


def hash_sigs_key(index, levels):
    return index.to_bytes(8) + levels.ljust(8, b"\xff") + SEED + IDENTIFIER


def xmss_reference_key(name, index, index_size):
    vector = next(v for v in vectors.read(vectors.OWN / "keygen") if v.get("params") == name)
    public_key = bytes.fromhex(vector["public_key"])
    seeds = bytes.fromhex(vector["sk_seed"] + vector["sk_prf"])
    index = vector["index"] if index is None else index
    return vector, public_key + public_key[:4] + index.to_bytes(index_size) + seeds + public_key[4:]


def take_over(user, signer, content, *args, code=0, name="key"):
    user.write("old", content)
    args += () if "--margin" in args else ("--margin", 1)
    return user("--json", "key", "import", name, "old", "--from", signer, "--no-passphrase", *args, code=code)


@pytest.fixture
def top_key(pyhsslms):
    return pyhsslms.lms_public_key("5/4", SEED, IDENTIFIER)


@pytest.mark.parametrize(
    ("levels", "recorded", "margin", "first"),
    [
        (1, 7, (), 8),
        (1, 7, ("--margin", 10), 17),
        (2, 33, (), 64),
        (2, 60, ("--margin", 16), 96),
        (3, 1, ("--margin", 0), 1024),
    ],
)
def test_a_hash_sigs_key_goes_on_beyond_its_index(hbsign, pyhsslms, top_key, levels, recorded, margin, first):
    public_key = levels.to_bytes(4) + top_key
    hbsign.write("old.pub", public_key)
    result = take_over(hbsign, "hash-sigs", hash_sigs_key(recorded, H5_W4 * levels), "--pub", "old.pub", *margin)
    assert "destroy" in result.stderr
    assert sign(hbsign, "a")["index"] == first
    assert pyhsslms.verify(Signed("hss", public_key, b"a", hbsign.read("a.sig")))


def test_hash_sigs_keys_that_are_unsafe_or_wrong_are_refused_by_name(hbsign, top_key):
    hbsign.write("old.pub", (1).to_bytes(4) + top_key)
    good = hash_sigs_key(0, H5_W4)
    assert "--pub" in take_over(hbsign, "hash-sigs", good, code=2).record["hint"]
    for content, code, cause in (
        (good[:48], 2, "48-byte"),
        (good[:63], 2, "64 bytes"),
        (b"", 2, "64 bytes"),
        (b"\xff" * 64, 3, "no signatures left"),
        (hash_sigs_key(31, H5_W4), 3, "no signatures left"),
        (hash_sigs_key(0, H5_W4 + H10_W4), 2, "differ in height"),
        (hash_sigs_key(0, b"\x19"), 2, "unknown parameter set"),
        (good[:-1] + b"\0", 2, "expected public key"),
    ):
        assert cause in take_over(hbsign, "hash-sigs", content, "--pub", "old.pub", code=code).record["error"]
    assert hbsign("status", "--json").records == []


@pytest.mark.parametrize(("name", "index_size"), [("XMSS-SHA2_10_256", 4), ("XMSSMT-SHA2_20/4_192", 3)])
def test_an_xmss_reference_key_signs_as_it_would_have(hbsign, name, index_size):
    vector, content = xmss_reference_key(name, None, index_size)
    assert take_over(hbsign, "xmss-reference", content + bytes(9000), "--margin", 0).record["params"] == name
    hbsign.write("a", bytes.fromhex(vector["message"]))
    signed = sign(hbsign, "a")
    assert hbsign.read("a.sig").hex() == vector["signature"]
    hbsign("pubkey", "key", "-o", "key.pub")
    verify(hbsign, signed)


def test_xmss_reference_keys_that_are_spent_or_derive_otherwise_are_refused(hbsign):
    _, good = xmss_reference_key("XMSSMT-SHA2_20/4_256", 5, 3)
    seed_at = 68 + 4 + 3
    for content, code, word in (
        (good[:seed_at] + bytes(128), 3, "successor"),
        (good[:seed_at] + b"\1" * 32 + good[seed_at + 32 :], 2, "April 2020"),
        (good[:-1], 2, "--from"),
        (good[:3], 2, "--from"),
    ):
        assert word in take_over(hbsign, "xmss-reference", content, code=code).record["hint"]


def test_a_key_that_the_store_or_its_witness_holds_is_not_imported_again(hbsign):
    _, content = xmss_reference_key("XMSSMT-SHA2_20/4_256", 5, 3)
    assert take_over(hbsign, "xmss-reference", content, "--margin", 1024).record["next_index"] == 5 + 1024
    assert "already holds" in take_over(hbsign, "xmss-reference", content, name="again", code=2).record["error"]
    take_over(hbsign, "xmss-reference", content, "--store", "other.db", "--margin", 9999, code=4)


def test_a_key_that_the_witness_has_seen_as_a_bundle_is_not_taken_over(hbsign, new_hbsign):
    _, content = xmss_reference_key("XMSSMT-SHA2_20/4_256", 5, 3)
    take_over(hbsign, "xmss-reference", content)
    second = new_hbsign("second")
    bundle = split(hbsign, second, 8)
    before = snapshot(second, "before")
    second("key", "import", "key", bundle)
    restore(second, before)
    assert "has seen" in take_over(second, "xmss-reference", content, code=4).record["error"]


def test_a_copy_of_a_store_takes_no_key_over_without_its_witness(hbsign):
    _, content = xmss_reference_key("XMSSMT-SHA2_20/4_256", 5, 3)
    hbsign("init")
    copy = snapshot(hbsign, "copy")
    take_over(hbsign, "xmss-reference", content)
    elsewhere = ("--store", copy, "--witness", "empty")
    assert "witness is missing" in take_over(hbsign, "xmss-reference", content, *elsewhere, code=4).record["error"]


def test_a_key_is_not_limited_to_a_format_that_it_cannot_sign(hbsign):
    _, content = xmss_reference_key("XMSSMT-SHA2_20/4_256", 5, 3)
    take_over(hbsign, "xmss-reference", content, "--formats", "cms", code=2)
    take_over(hbsign, "xmss-reference", content, "--formats", "image")


def test_a_wolfboot_key_is_checked_against_the_public_key_in_its_file(hbsign, pyhsslms, top_key):
    public_key = (2).to_bytes(4) + top_key
    good = hash_sigs_key(33, H5_W4 * 2) + public_key
    for content, code, cause in (
        (good[:64], 2, "124 bytes"),
        (good[:-1] + b"?", 2, "expected public key"),
        (b"\xff" * 64 + public_key, 3, "no signatures left"),
        (hash_sigs_key(0, H5_W4 + H10_W4) + public_key, 2, "differ in height"),
    ):
        assert cause in take_over(hbsign, "wolfboot", content, code=code).record["error"]
    assert "destroy" in take_over(hbsign, "wolfboot", good).stderr
    assert sign(hbsign, "a")["index"] == 64
    assert pyhsslms.verify(Signed("hss", public_key, b"a", hbsign.read("a.sig")))
    assert "format wolfboot" in sign(hbsign, hbsign.write("digest", bytes(32)).name, code=2)["error"]
    assert "already holds" in take_over(hbsign, "wolfboot", good, name="again", code=2).record["error"]


def in_old_form(key):
    return key.levels.to_bytes(4) + key.remaining().to_bytes(4) + key.prv[0].serialize()


SHA256_32 = (theirs.lms_sha256_m32_h5, theirs.lmots_sha256_n32_w2)
SHAKE_24 = (theirs.lms_shake_m24_h5, theirs.lmots_shake_n24_w2)


@pytest.mark.parametrize(
    ("levels", "types", "form", "first"),
    [
        (1, SHA256_32, theirs.HssPrivateKey.serialize, 3),
        (1, SHAKE_24, in_old_form, 3),
        (1, SHA256_32, lambda key: key.prv[0].serialize(), 3),
        (2, SHA256_32, theirs.HssPrivateKey.serialize, 32),
        (3, SHAKE_24, in_old_form, 1024),
    ],
)
def test_a_pyhsslms_key_goes_on_at_a_leaf_that_it_never_used(hbsign, levels, types, form, first):
    key = theirs.HssPrivateKey(levels, *types)
    used = {key.sign(b"earlier")[4:8] for _ in range(3)}
    hbsign.write("old.pub", key.publicKey().serialize())
    take_over(hbsign, "pyhsslms", form(key), "--pub", "old.pub", "--margin", 0)
    assert sign(hbsign, "a")["index"] == first
    assert key.publicKey().verify(b"a", hbsign.read("a.sig")) and hbsign.read("a.sig")[4:8] not in used


def test_pyhsslms_keys_that_are_spent_or_wrong_are_refused_by_name(hbsign):
    key = theirs.HssPrivateKey(1, *SHA256_32)
    good = key.serialize()
    hbsign.write("old.pub", key.publicKey().serialize())
    assert "--pub" in take_over(hbsign, "pyhsslms", good, code=2).record["hint"]
    for content, code, cause in (
        (good[:-1], 2, "whole tree"),
        (b"", 2, "whole tree"),
        (bytes(4) + good[4:], 2, "whole tree"),
        (good[:-4] + (32).to_bytes(4), 3, "no signatures left"),
        (good[:20] + bytes(32) + good[52:], 2, "expected public key"),
        ((2).to_bytes(4) + good[4:], 2, "expected public key"),
    ):
        assert cause in take_over(hbsign, "pyhsslms", content, "--pub", "old.pub", code=code).record["error"]
    assert hbsign("status", "--json").records == []


def test_no_key_is_taken_over_without_a_margin(hbsign):
    _, content = xmss_reference_key("XMSSMT-SHA2_20/4_256", 5, 3)
    call = ("key", "import", "key", hbsign.write("old", content), "--from", "xmss-reference", "--no-passphrase")
    refusal = hbsign.json(*call, code=2)
    assert "index 5" in refusal["error"] and "--margin" in refusal["hint"]
    assert not hbsign.store.exists()
