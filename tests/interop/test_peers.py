"""Fresh raw signatures pass between the hbsign command and three independent implementations."""

import os
from dataclasses import replace

import pytest

from harness.params import LMS_HASHES, XMSS_HASHES, lms_name
from harness.peers import Signed

ONE_TREE = [lms_name(f"5/{w}", family, n) for family, n in LMS_HASHES for w in (1, 2, 4, 8)]
TWO_LEVELS = [lms_name("5/4,5/4", family, n) for family, n in LMS_HASHES]
MIXED_LEVELS = ["10/4,5/8", "5/2,10/4,5/1", ",".join(["5/1"] * 8)]
RFC_8391_HASHES = XMSS_HASHES[:4]
BOUNCY_CASTLE_HASHES = [(family, bits) for family, bits in XMSS_HASHES if bits != 192]

# Empty, just too long for one SHA-256 block, and many blocks.
MESSAGE_SIZES = [0, 56, 70_001]


def our_signatures(hbsign, scheme, *options):
    """What a recipient would get of three files. Each has its own call, since a batch leaves the last indices."""
    encoding = "lms" if scheme == "lms" else "raw"
    public_key = hbsign("pubkey", "key", "--format", encoding).output
    files = [hbsign.write(f"{size}.bin", os.urandom(size)) for size in MESSAGE_SIZES]
    records = [hbsign.json("sign", "--force", "--key", "key", "--format", encoding, file, *options) for file in files]
    signed = [
        Signed(scheme, public_key, hbsign.read(record["signed_file"]), hbsign.read(record["signature_file"]))
        for record in records
    ]
    for file, record, one in zip(files, records, signed, strict=True):
        assert ("counter" in record) == ("--tune" in options)
        appended = bytes.fromhex(record.get("counter", ""))
        assert one.message == file.read_bytes() + appended
    return signed


def assert_accepted(peers, signatures):
    for peer in peers:
        for signed in signatures:
            assert peer.verify(signed), f"{type(peer).__name__} rejects {signed}"
        assert not peer.verify(replace(signatures[0], message=b"something else"))


def assert_accepted_tuned_and_not(hbsign, peers, scheme):
    assert_accepted(peers, our_signatures(hbsign, scheme) + our_signatures(hbsign, scheme, "--tune", 10))


@pytest.mark.parametrize("params", ONE_TREE + ["15/4"])
def test_peers_accept_our_lms_signatures_bare_and_as_hss(hbsign, bouncycastle, pyhsslms, params):
    hbsign.keygen("key", params)
    for scheme in ("lms", "hss"):
        assert_accepted_tuned_and_not(hbsign, [bouncycastle, pyhsslms], scheme)


@pytest.mark.parametrize("params", TWO_LEVELS + MIXED_LEVELS)
def test_peers_accept_our_hss_signatures_across_tree_boundaries(hbsign, bouncycastle, pyhsslms, params):
    hbsign.keygen("key", params)
    hbsign("key", "advance", "key", "--to", 30)
    assert_accepted_tuned_and_not(hbsign, [bouncycastle, pyhsslms], "hss")


@pytest.mark.parametrize("params", [lms_name("5/4", family, n) for family, n in LMS_HASHES])
def test_peers_accept_a_counter_in_the_randomizer(hbsign, bouncycastle, pyhsslms, params):
    hbsign.keygen("key", params)
    digest = hbsign.write("digest", os.urandom(32))
    record = hbsign.json("sign", "--key", "key", digest, "--tune", 10, "--tune-in", "randomizer")
    public_key = hbsign("pubkey", "key", "--format", "raw").output
    signed = Signed("hss", public_key, digest.read_bytes(), hbsign.read(record["signature_file"]))
    assert_accepted([bouncycastle, pyhsslms], [signed])


@pytest.mark.parametrize(("family", "bits"), BOUNCY_CASTLE_HASHES)
def test_peers_accept_our_xmss_signatures(hbsign, bouncycastle, botan, family, bits):
    hbsign.keygen("key", f"XMSS-{family}_10_{bits}")
    hbsign("key", "advance", "key", "--to", 1018)
    peers = [bouncycastle, botan] if (family, bits) in RFC_8391_HASHES else [bouncycastle]
    assert_accepted_tuned_and_not(hbsign, peers, "xmss")


@pytest.mark.parametrize(
    ("params", "first"),
    [(f"XMSSMT-{family}_20/4_{bits}", 1022) for family, bits in BOUNCY_CASTLE_HASHES]
    + [("XMSSMT-SHA2_20/2_256", 1022), ("XMSSMT-SHA2_40/8_256", 2**32 - 2), ("XMSSMT-SHA2_60/12_256", 2**60 - 6)],
)
def test_bouncy_castle_accepts_our_xmssmt_signatures_across_tree_boundaries(hbsign, bouncycastle, params, first):
    hbsign.keygen("key", params)
    hbsign("key", "advance", "key", "--to", first)
    assert_accepted_tuned_and_not(hbsign, [bouncycastle], "xmssmt")


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("peer", "scheme", "params"),
    [(peer, "lms", params) for peer in ("bouncycastle", "pyhsslms") for params in ONE_TREE]
    + [(peer, "hss", params) for peer in ("bouncycastle", "pyhsslms") for params in TWO_LEVELS]
    + [("bouncycastle", "hss", params) for params in MIXED_LEVELS]
    + [("bouncycastle", "xmssmt", f"XMSSMT-{family}_20/4_{bits}") for family, bits in BOUNCY_CASTLE_HASHES]
    + [(peer, "xmss", "XMSS-SHA2_10_256") for peer in ("bouncycastle", "botan")]
    + [slow("bouncycastle", "xmss", f"XMSS-{family}_10_{bits}") for family, bits in BOUNCY_CASTLE_HASHES[1:]]
    + [slow("botan", "xmss", f"XMSS-{family}_10_{bits}") for family, bits in RFC_8391_HASHES[1:]],
)
def test_we_accept_the_peers_signatures(request, hbsign, peer, scheme, params):
    messages = [os.urandom(size) for size in MESSAGE_SIZES]
    verify = ["verify", "--pub", "key.raw", "--scheme", scheme, "message"]
    for index, signed in enumerate(request.getfixturevalue(peer).sign(scheme, params, messages, os.urandom(16))):
        hbsign.write("key.raw", signed.public_key)
        hbsign.write("message", signed.message)
        hbsign.write("message.sig", signed.signature)
        verdict = hbsign.json(*verify)
        assert (verdict["valid"], verdict["index"]) == (True, index)

    hbsign.write("message", "something else")
    hbsign(*verify, code=1)
