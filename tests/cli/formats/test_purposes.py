"""A signature that was made in one format must not pass for one in another."""

import hashlib
import shutil

import cbor2
import pytest

from cli.formats.layouts import LOADERS, SAMPLES, Image, Node, SignedData, pem_body, wolfboot_entries
from cli.steps import split
from harness.cli import Hbsign

WOLFBOOT = ("--format", "wolfboot", "--header-size", 16384, "--image-version", 1)
FIRMWARE = SAMPLES / "app.bin"
CERTIFICATE = Node.parse((SAMPLES / "hss.crt").read_bytes())
BODY = CERTIFICATE[0]
INSIDE = BODY.indefinite()[2:-2]
NAME, TIME = BODY[3], BODY[4][0]
NOW = Node(0x18, b"20300131120000Z")
GOOD = Node(0x30, children=[Node(0x30, children=[BODY[2], BODY[1]]), Node(0x80), NOW])
STATUS = [NOW, Node(0x30, children=[GOOD])]
BY_NAME, BY_KEY = Node(0xA1, children=[NAME]), Node(0xA2, children=[Node(0x04, bytes(20))])

SIGNED_BYTES = {
    "image": Image((SAMPLES / "hss.img").read_bytes()).signed,
    "cms": SignedData((SAMPLES / "app.bin.p7s").read_bytes()).signed_bytes,
    "cose": cbor2.dumps(["Signature1", b"\xa1\x01\x38\x2d", b"", b"payload"]),
    "cose with signers": cbor2.dumps(["Signature", b"", b"\xa1\x01\x38\x2d", b"", b"payload"]),
    "x509": BODY.der(),
    "x509 request": Node.parse((SAMPLES / "xmss.csr").read_bytes())[0].der(),
    "x509 of version 1": Node(0x30, children=BODY.children[1:-1]).der(),
    "x509 list": Node(0x30, children=[BODY[2], NAME, TIME]).der(),
    "x509 OCSP response": Node(0x30, children=[BY_NAME, *STATUS]).der(),
    "x509 OCSP response by key": Node(0x30, children=[Node(0xA0, children=[Node(0x02, b"\0")]), BY_KEY, *STATUS]).der(),
    "x509 in BER": BODY.indefinite(),
    "x509 with a padded length": b"\x30\x88" + len(INSIDE).to_bytes(8) + INSIDE,
    "x509 with a padded tag": b"\x3f" + b"\x80" * 2000 + b"\x10" + BODY.der()[1:],
}


@pytest.fixture(scope="module")
def owner(binary, tmp_path_factory):
    user = Hbsign(tmp_path_factory.mktemp("purposes"), binary)
    user.keygen()
    user.keygen("plain", "5/4", "--formats", "raw,lms")
    return user


def sign(user, content, *options, key="key", code=0):
    return user.json("sign", "--key", key, "--force", user.write("content", content), *options, code=code)


@pytest.mark.sanitized
@pytest.mark.parametrize("name", SIGNED_BYTES)
def test_the_signed_bytes_of_another_format_are_refused_tuned_or_not(owner, name):
    content, before = SIGNED_BYTES[name], owner.json("status", "key")["next_index"]
    assert f"format {name.split()[0]}," in sign(owner, content, code=2)["error"]
    assert "--formats lms" in sign(owner, content[:-8], "--format", "lms", "--tune", 2, code=2)["hint"]
    assert owner.json("status", "key")["next_index"] == before
    sign(owner, content, key="plain")


def test_whole_containers_and_keys_are_ordinary_files(owner):
    files = [SAMPLES / name for name in ("hss.img", "hss.crt", "xmss.csr", "app.bin.p7s", "app.bin.cose")]
    others = [pem_body((SAMPLES / "hss.pub").read_bytes()), b"1\n2\n3\n4\n5\n6\n", b"0", SIGNED_BYTES["image"] + b"!"]
    for content in *(file.read_bytes() for file in files), *others:
        sign(owner, content)


def test_a_format_that_the_key_cannot_sign_is_no_concern(hbsign):
    hbsign.keygen(params="XMSSMT-SHA2_20/4_256")
    sign(hbsign, SIGNED_BYTES["cose"])
    sign(hbsign, SIGNED_BYTES["image"], code=2)


def test_a_prehash_is_refused_on_what_a_loader_hashes_unless_the_key_lists_both(owner):
    image = (LOADERS / "wolfboot-lms-v1.bin").read_bytes()
    hashed = image[: wolfboot_entries(image)[0x03][0] - 4] + (LOADERS / "app.bin").read_bytes()
    assert "wolfboot" in sign(owner, hashed, "--prehash", "sha384", code=2)["error"]
    assert "infineon" in sign(owner, SIGNED_BYTES["image"], "--prehash", "sha256", code=2)["error"]
    sign(owner, SIGNED_BYTES["x509"], "--prehash", "sha256")
    owner.keygen("both", "5/4", "--formats", "infineon,lms")
    owner("sign", "--key", "both", "--format", "infineon", FIRMWARE, "-o", "both.img")
    sign(owner, SIGNED_BYTES["image"], "--format", "lms", "--prehash", "sha256", key="both")
    sign(owner, bytes(32), "--format", "lms", key="both")


@pytest.mark.parametrize("loader", [("--format", "infineon"), WOLFBOOT], ids=["infineon", "wolfboot"])
def test_a_key_with_no_limit_signs_no_digest_once_it_has_signed_for_a_loader(hbsign, loader):
    hbsign.keygen()
    digest = hashlib.sha256(b"an image").digest()
    hbsign("sign", "--key", "key", "--format", "image", FIRMWARE, "-o", "ours.img")
    first = sign(hbsign, digest, "--request-id", "before")
    sign(hbsign, bytes(48))
    hbsign("sign", "--key", "key", *loader, FIRMWARE, "-o", "theirs.img")
    sign(hbsign, bytes(33))
    for content, *options in [digest], [bytes(48)], [digest, "--format", "lms"], [digest[:24], "--tune", 2]:
        assert f"has signed in the format {loader[1]}" in sign(hbsign, content, *options, code=2)["error"]
    sign(hbsign, digest, "--prehash", "sha256")
    assert sign(hbsign, digest, "--request-id", "before")["index"] == first["index"]


def test_a_stored_key_for_raw_may_sign_wolfboot_and_a_new_one_may_not(hbsign, new_hbsign):
    hbsign.keygen("key", "5/4", "--formats", "raw")
    refusal = hbsign.json("sign", "--key", "key", *WOLFBOOT, FIRMWARE, "-o", "app.img", code=2)
    assert "for life to raw;" in refusal["hint"] and hbsign.json("status", "key")["formats"] == ["raw"]

    # A store of release 3e261d5, after "keygen key --params 5/8 --formats raw".
    old = new_hbsign("old")
    shutil.copytree(SAMPLES / "raw-key", old.dir, dirs_exist_ok=True)
    old.store, old.witness = old.dir / "store.db", old.dir / "witness"
    old("sign", "--key", "key", *WOLFBOOT, FIRMWARE, "-o", "app.img")
    old("verify", "--pub", "key.pub", "--format", "wolfboot", "app.img")


def test_a_loader_that_one_range_has_signed_for_counts_in_the_others_of_its_store(hbsign, new_hbsign):
    far = new_hbsign("far")
    hbsign.keygen()
    far("key", "import", "key", split(hbsign, far, 8))
    hbsign("key", "import", "second", split(far, hbsign, 4))
    hbsign("sign", "--key", "second", *WOLFBOOT, FIRMWARE, "-o", "theirs.img")
    assert "has signed in the format wolfboot" in sign(hbsign, bytes(32), code=2)["error"]
