"""COSE by RFC 8778, judged by cbor2 and pyhsslms."""

import cbor2
import pytest

from cli.formats.layouts import SAMPLES, raw_key
from harness.peers import Signed

PAYLOAD = (SAMPLES / "app.bin").read_bytes()
HSS = cbor2.dumps({1: -46})


def verify(hbsign, message, *options, key=SAMPLES / "hss.pub", code=0):
    container = hbsign.write("message", message if isinstance(message, bytes) else cbor2.dumps(message))
    return hbsign.json("verify", "--pub", key, "--format", "cose", container, *options, code=code)


def peer_signs(hbsign, pyhsslms, structure):
    (signed,) = pyhsslms.sign("hss", "5/2", [cbor2.dumps(structure)], b"cose")
    return hbsign.write("key", cbor2.dumps({1: 5, -1: signed.public_key})), signed.signature


@pytest.mark.parametrize(
    "size, tuning", [(0, []), (23, []), (24, []), (70_000, []), (300, ["--tune", 10, "--tune-in", "randomizer"])]
)
def test_cbor2_and_pyhsslms_verify_ours(hbsign, pyhsslms, size, tuning):
    key = hbsign.keygen(params="5/4,5/4")
    hbsign("sign", "--key", "key", hbsign.write("file", b"x" * size), "--format", "cose", *tuning)
    message = cbor2.loads(hbsign.read("file.cose"))
    protected, unprotected, payload, signature = message.value
    assert (message.tag, protected, payload) == (18, HSS, b"x" * size)
    assert cbor2.dumps(message, canonical=True) == hbsign.read("file.cose")

    cose_key = cbor2.loads(hbsign("pubkey", "key", "--format", "cose").output)
    assert unprotected == {4: cose_key[2]} and cose_key[-1] == raw_key(key.read_bytes())
    assert pyhsslms.verify(Signed("hss", cose_key[-1], cbor2.dumps(["Signature1", protected, b"", payload]), signature))
    assert verify(hbsign, message, "--extract", "payload", key=key)["valid"]
    assert hbsign.read("payload") == payload


def test_we_verify_theirs_tagged_untagged_and_detached(hbsign, pyhsslms):
    protected = cbor2.dumps({1: -46, 2: [1], 3: "application/suit", "vendor": [{}]})
    key, signature = peer_signs(hbsign, pyhsslms, ["Signature1", protected, b"", PAYLOAD])
    assert verify(hbsign, cbor2.CBORTag(18, [protected, {}, PAYLOAD, signature]), key=key)["valid"]
    assert verify(hbsign, [protected, {}, PAYLOAD, signature], key=key)["valid"]
    assert "detached" in verify(hbsign, [protected, {}, None, signature], key=key, code=2)["error"]
    for inside in None, PAYLOAD:
        separate = hbsign.write("separate", cbor2.dumps([protected, {}, inside, signature]))
        assert verify(hbsign, PAYLOAD, "--sig", separate, key=key)["valid"]
        verify(hbsign, PAYLOAD + b"!", "--sig", separate, key=key, code=1)


def test_one_good_signer_among_several_makes_a_cose_sign_valid(hbsign, pyhsslms):
    key, signature = peer_signs(hbsign, pyhsslms, ["Signature", b"", HSS, b"", PAYLOAD])
    others = [[cbor2.dumps({1: -7}), {}, bytes(64)], [HSS, {}, signature[:-1] + b"?"]]
    assert verify(hbsign, cbor2.CBORTag(98, [b"", {}, PAYLOAD, [*others, [HSS, {}, signature]]]), key=key)["valid"]
    assert verify(hbsign, [cbor2.dumps({}), {}, PAYLOAD, [[HSS, {}, signature]]], key=key)["valid"]
    verify(hbsign, cbor2.CBORTag(98, [b"", {}, PAYLOAD, others]), key=key, code=1)
    verify(hbsign, cbor2.CBORTag(18, [HSS, {}, PAYLOAD, signature]), key=key, code=1)


@pytest.mark.parametrize(
    "protected, cause",
    [
        (b"", "no protected header that names HSS"),
        (cbor2.dumps({1: -7}), "no protected header that names HSS"),
        (cbor2.dumps({1: -46, 2: [99], 99: 0}), "critical"),
        (b"\xa2\x01\x26\x01\x38\x2d", "repeats a label"),
        (HSS + b"\0", "bytes follow"),
    ],
)
def test_a_well_signed_header_that_breaks_rfc_9052_is_rejected_by_name(hbsign, pyhsslms, protected, cause):
    key, signature = peer_signs(hbsign, pyhsslms, ["Signature1", protected, b"", PAYLOAD])
    assert cause in verify(hbsign, [protected, {1: -46}, PAYLOAD, signature], key=key, code=1)["error"]


@pytest.mark.sanitized
def test_the_unprotected_header_changes_neither_the_verdict_nor_the_report(hbsign):
    original = (SAMPLES / "app.bin.cose").read_bytes()
    protected, _, payload, signature = cbor2.loads(original).value
    odd_values = [1.5, None, cbor2.CBORTag(18, {}), cbor2.CBORSimpleValue(16), cbor2.CBORSimpleValue(255)]
    for unprotected in {}, {1: -7, 2: [99], 4: b"someone else", "x": odd_values}:
        assert verify(hbsign, [protected, unprotected, payload, signature]) == verify(hbsign, original)
    assert "bytes follow" in verify(hbsign, original + b"\0", code=1)["error"]
    assert "tag 17" in verify(hbsign, b"\xd1" + original[1:], code=1)["error"]
