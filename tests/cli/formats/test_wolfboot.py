"""wolfBoot's images, judged by images from its own tool and by independent verifiers."""

import hashlib
import struct

import pytest
from intelhex import IntelHex

from cli.formats.layouts import LOADERS, SAMPLES, flipped, raw_key, wolfboot_entries
from harness.peers import Signed

FIRMWARE = (LOADERS / "app.bin").read_bytes()
SIGN = ("sign", "--key", "key", "--format", "wolfboot", "--force")
KEY_HASH, SIGNATURE = 0x10, 0x20
THEIRS = {
    "wolfboot-lms-v1.bin": ("wolfboot-lms.raw", "hss", "1"),
    "wolfboot-hybrid-lms-ecc256-v3.bin": ("wolfboot-lms.raw", "hss", "3"),
    "wolfboot-xmss-v4.bin": ("wolfboot-xmss.raw", "xmss", "4"),
}


def sign_image(hbsign, *options, size=4096, version=1):
    hbsign(*SIGN, LOADERS / "app.bin", "-o", "app.img", "--header-size", size, "--image-version", version, *options)
    return hbsign.read("app.img")


def verify_image(hbsign, *options, file="app.img", code=0):
    return hbsign.json("verify", "--pub", "key.pub", "--format", "wolfboot", file, *options, code=code)


@pytest.mark.sanitized
@pytest.mark.parametrize("name", THEIRS)
def test_their_images_verify_and_with_a_changed_byte_do_not(hbsign, name):
    key, scheme, version = THEIRS[name]
    image = (LOADERS / name).read_bytes()
    verify = ("verify", "--pub", LOADERS / key, "--scheme", scheme, "--format", "wolfboot")
    record = hbsign.json(*verify, LOADERS / name)
    assert (record["image_version"], record["partition"], record["hybrid"]) == (version, 1, "hybrid" in name)
    assert hbsign.json("inspect", LOADERS / name)["header_size"] == len(image) - len(FIRMWARE)

    entries = wolfboot_entries(image)
    offsets = [0, 4, 12, 16, 24, 25, *(entries[tag][0] + 9 for tag in (KEY_HASH, 0x03, SIGNATURE)), len(image) - 1]
    for damaged in [*(flipped(image, offset) for offset in offsets), image[:-1], image + b"\xff", image[:100]]:
        hbsign(*verify, hbsign.write("damaged", damaged), code=1)


@pytest.mark.parametrize(
    "name, params, size, version",
    [("wolfboot-lms-v1.bin", "10/8", 4096, 1), ("wolfboot-xmss-v4.bin", "XMSS-SHA2_10_256", 8192, 4)],
)
def test_our_header_is_theirs_but_for_key_hash_digest_and_signature(hbsign, name, params, size, version):
    hbsign.keygen(params=params)
    ours, theirs = bytearray(sign_image(hbsign, size=size, version=version)), (LOADERS / name).read_bytes()
    for tag in KEY_HASH, 0x03, SIGNATURE:
        offset, value = wolfboot_entries(theirs)[tag]
        ours[offset : offset + len(value)] = value
    assert ours == theirs


@pytest.mark.parametrize(
    "scheme, params, hash, tag",
    [
        ("hss", "5/8,5/8", "sha256", 0x03),
        ("hss", "5/4", "sha3-384", 0x13),
        ("xmssmt", "XMSSMT-SHA2_20/4_256", "sha384", 0x14),
    ],
)
def test_the_signature_is_on_the_digest_of_header_and_firmware(hbsign, bouncycastle, scheme, params, hash, tag):
    key = raw_key(hbsign.keygen(params=params).read_bytes())
    tuning = ("--tune", 6, "--tune-in", "randomizer") if scheme == "hss" else ()
    custom = ("--tlv", "0x34=aabbcc", "--tlv", "4660=01", "--partition", 0)
    image = sign_image(hbsign, "--image-hash", hash, *custom, *tuning, size=16384, version=7)
    entries = wolfboot_entries(image)
    digest = hashlib.new(hash, image[: entries[tag][0] - 4] + FIRMWARE).digest()
    assert list(entries) == [0x01, 0x04, 0x34, 0x1234, KEY_HASH, tag, SIGNATURE]
    assert all(offset % 8 == 0 for offset, _ in list(entries.values())[1:])
    assert (entries[tag][1], entries[KEY_HASH][1]) == (digest, hashlib.new(hash, key).digest())
    assert (entries[0x34][1], image[16384:]) == (b"\xaa\xbb\xcc", FIRMWARE)
    assert bouncycastle.verify(Signed(scheme, key, digest, entries[SIGNATURE][1]))

    record = verify_image(hbsign, "--min-security-counter", 7)
    assert (record["hash_function"], record["partition"]) == (hash, 0)
    assert {"scheme": scheme, "index": record["index"]}.items() <= hbsign.json("inspect", "app.img").items()
    assert "below the minimum" in verify_image(hbsign, "--min-security-counter", 8, code=1)["error"]


def test_unsigned_data_in_the_header_is_not_valid_but_hides_nothing_from_an_audit(hbsign):
    hbsign.keygen()
    image = sign_image(hbsign)
    expected = hbsign.json("inspect", "app.img")
    for unsigned in struct.pack("<HHI", 0x01, 4, 99), struct.pack("<HHI", 0x34, 4, 1), b"\0\0after the end":
        hbsign.write("app.img", image[:4000] + unsigned + image[4000 + len(unsigned) :])
        assert "unsigned data" in verify_image(hbsign, code=1)["error"]
        assert hbsign.json("inspect", "app.img") == expected
        assert hbsign("--json", "audit", "key", "app.img").records[0]["finding"] == "logged"


def test_a_version_that_was_not_hashed_makes_an_image_malformed(hbsign):
    hbsign.keygen()
    start = b"WOLF" + struct.pack("<IHHH", len(FIRMWARE), 0x04, 2, 0x0901)
    digest = hashlib.sha256(start + FIRMWARE).digest()
    hbsign("sign", "--key", "key", hbsign.write("digest", digest))
    signature = hbsign.read("digest.sig")
    rest = struct.pack("<HH32sHHIHH", 0x03, 32, digest, 0x01, 4, 99, SIGNATURE, len(signature)) + signature
    hbsign.write("app.img", start + rest + FIRMWARE)
    assert "version" in verify_image(hbsign, code=1)["error"]


def test_the_header_may_be_filled_to_its_last_byte_and_stands_before_the_hex_input(hbsign):
    hbsign.keygen(params="5/8")
    size = 0x70 + 1296
    source = IntelHex()
    source.frombytes(FIRMWARE, 0x0800_4000)
    source.write_hex_file(str(hbsign.dir / "app.hex"))
    hbsign(*SIGN, "app.hex", "-o", "out.hex", "--header-size", size, "--image-version", 1)
    assert IntelHex(str(hbsign.dir / "out.hex")).segments() == [(0x0800_4000 - size, 0x0800_4000 + len(FIRMWARE))]
    assert verify_image(hbsign, file="out.hex")["valid"]
    refusal = hbsign.json(*SIGN, "app.hex", "--header-size", size - 1, "--image-version", 1, code=2)
    assert f"needs {size}" in refusal["error"]


USUAL = "--header-size 8192 --image-version 1"


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "params, options, cause",
    [
        ("5/4", "--image-version 1", "IMAGE_HEADER_SIZE"),
        ("5/4", "--header-size 4096", "--image-version"),
        ("5/4", "--header-size 4096 --image-version 1.2.3", "not a version"),
        ("5/4", "--header-size 4096 --image-version 4294967296", "not a version"),
        ("5/4", "--header-size 256 --image-version 1", "too small"),
        ("5/4,5/8", USUAL, "levels differ"),
        ("LMS_SHAKE_M32_H5/LMOTS_SHAKE_N32_W4", USUAL, "SHA-256"),
        (",".join(["5/4"] * 5), "--header-size 16384 --image-version 1", "four HSS levels"),
        ("5/4", f"{USUAL} --tune 4", "--tune-in randomizer"),
        ("5/4", f"{USUAL} --security-counter 1", "means nothing"),
        ("5/4", f"{USUAL} --partition 16", "0 to 15"),
        ("5/4", f"{USUAL} --slot-size 8192", "512 more than --slot-size"),
        *(("5/4", f"{USUAL} --tlv {entry}", "TAG=HEX") for entry in ("0x20=00", "0x1ff=00", "48=0", "48", "48=")),
        ("5/4", f"{USUAL} --tlv 48=00 --tlv 0x30=01", "each tag once"),
    ],
)
def test_what_the_loader_cannot_take_is_refused_before_an_index_is_spent(hbsign, params, options, cause):
    hbsign.keygen(params=params)
    refusal = hbsign.json(*SIGN, hbsign.write("app.bin", FIRMWARE), *options.split(), code=2)
    assert cause in refusal["error"] + refusal["hint"]
    assert hbsign.json("status", "key")["next_index"] == 0


def test_a_key_for_wolfboot_signs_nothing_else(hbsign):
    hbsign.keygen("key", "5/4", "--formats", "wolfboot")
    sign_image(hbsign)
    assert "already an image" in hbsign.json(*SIGN, "app.img", *USUAL.split(), code=2)["error"]
    assert "--add-signature" not in hbsign.json(*SIGN, SAMPLES / "hss.img", *USUAL.split(), "-o", "x", code=2)["hint"]
    hbsign.keygen("boot", "5/4,5/4,5/4,5/4", "--formats", "wolfboot")
    hbsign("sign", "--key", "boot", "app.img", code=2)
    hbsign("keygen", "odd", "--params", "5/4,5/8", "--formats", "wolfboot", "--no-passphrase", code=2)
