"""Images in MCUboot's layout, judged by imgtool and by independent verifiers."""

import hashlib
import random
import sys

import pytest

from cli.formats import layouts
from cli.formats.layouts import SAMPLES, Image, raw_key
from harness.peers import Signed
from harness.process import run

FIRMWARE = b"\x00\x80\x00\x20" + random.Random(1).randbytes(70_000)


def sign_image(hbsign, *options, firmware=FIRMWARE, format="image"):
    hbsign.write("app.bin", firmware)
    hbsign("sign", "--key", "key", "app.bin", "--format", format, "--force", *options)
    return Image(hbsign.read("app.bin.img"))


def verify_image(hbsign, *options, format="image", code=0):
    return hbsign.json("verify", "--pub", "key.pub", "app.bin.img", "--format", format, *options, code=code)


def imgtool_verify(hbsign):
    return run(sys.executable, "-m", "imgtool.main", "verify", hbsign.dir / "app.bin.img").stdout


@pytest.mark.parametrize(
    "scheme, params",
    [("lms", "5/4"), ("hss", "5/4,5/8"), ("xmss", "XMSS-SHA2_10_256"), ("xmssmt", "XMSSMT-SHA2_20/4_256")],
)
def test_imgtool_checks_the_hash_and_bouncy_castle_the_signature(hbsign, bouncycastle, scheme, params):
    key = raw_key(hbsign.keygen(params=params).read_bytes())[4 if scheme == "lms" else 0 :]
    options = ["--image-version", "1.2.300+4", "--security-counter", 9, *(["--bare-lms"] if scheme == "lms" else [])]
    for tuning in [], ["--tune", 10]:
        image = sign_image(hbsign, *options, *tuning)
        entries = dict(image.unprotected)
        assert (image.body, image.version) == (FIRMWARE, (1, 2, 300, 4))
        assert image.protected[0] == (layouts.TLV_SECURITY_COUNTER, b"\x09\0\0\0")
        assert entries[layouts.TLV_KEY_HASH] == hashlib.sha256(key).digest()
        assert bouncycastle.verify(Signed(scheme, key, image.signed, entries[layouts.TLV_SIGNATURE[scheme]]))
        assert hashlib.sha256(image.signed).hexdigest() in imgtool_verify(hbsign)

        record = verify_image(hbsign)
        assert (record["image_version"], record["security_counter"]) == ("1.2.300+4", 9)
        assert (record["body_size"], record["tuned"]) == (len(FIRMWARE), bool(tuning))


def test_the_signed_part_is_byte_for_byte_what_imgtool_builds(hbsign):
    hbsign.keygen()
    ours = sign_image(hbsign, "--image-version", "3.1", "--security-counter", 5, "--load-address", "0x20000000")
    options = "--version 3.1 --security-counter 5 --load-addr 0x20000000 --header-size 512 --pad-header -S 0x20000"
    run(sys.executable, "-m", "imgtool.main", "sign", *options.split(), "app.bin", "theirs.bin", cwd=hbsign.dir)
    assert ours.signed == Image(hbsign.read("theirs.bin")).signed
    assert (
        "no hash-based signature"
        in hbsign.json("verify", "--pub", "key.pub", "theirs.bin", "--format", "image", code=1)["error"]
    )


@pytest.mark.parametrize(
    "params, prefix, block, end",
    [
        ("10/4", 54, 64, 52),
        ("LMS_SHAKE_M24_H10/LMOTS_SHAKE_N24_W4", 46, 136, 128),
        ("XMSSMT-SHA2_20/4_192", 76, 64, 52),
        ("XMSSMT-SHA2_20/4_512", 256, 128, 104),
        ("XMSSMT-SHAKE_20/4_256", 128, 168, 160),
    ],
)
def test_the_counter_ends_the_protected_area_inside_the_last_hash_block(hbsign, params, prefix, block, end):
    hbsign.keygen(params=params)
    for size in 64, 1, 30, 63:
        hbsign.write("app.bin", FIRMWARE[:size])
        record = hbsign.json("sign", "--key", "key", "app.bin", "--format", "image", "--force", "--tune", 6)
        image = Image(hbsign.read("app.bin.img"))
        assert image.protected[-1][0] == layouts.TLV_TUNING
        assert int.from_bytes(image.signed[-8:]) == int(record["counter"], 16)
        assert (prefix + len(image.signed)) % block == end
        assert verify_image(hbsign)["chain_steps"] == record["chain_steps"]


@pytest.mark.parametrize("tuning", [[], ["--tune", 10, "--tune-in", "randomizer"]], ids=["plain", "tuned"])
def test_mcuboot_lms_is_a_bare_signature_on_the_image_hash(hbsign, pyhsslms, tuning):
    key = raw_key(hbsign.keygen(params="10/8").read_bytes())[4:]
    image = sign_image(hbsign, *tuning, format="mcuboot-lms")
    entries, image_hash = dict(image.unprotected), hashlib.sha256(image.signed).digest()
    assert list(entries) == [layouts.TLV_SHA256, layouts.TLV_KEY_HASH, layouts.TLV_MCUBOOT_LMS]
    assert entries[layouts.TLV_KEY_HASH] == hashlib.sha256(key).digest() and len(key) == 56
    assert pyhsslms.verify(Signed("lms", key, image_hash, entries[layouts.TLV_MCUBOOT_LMS]))
    assert image_hash.hex() in imgtool_verify(hbsign)
    assert verify_image(hbsign, format="mcuboot-lms")["valid"]
    verify_image(hbsign, code=1)


@pytest.mark.parametrize("blank", [b"\x00", b"\xff"])
def test_the_header_takes_blank_room_only_when_told_to(hbsign, blank):
    hbsign.keygen()
    linked = blank * 256 + FIRMWARE
    in_place = sign_image(hbsign, "--header-size", 256, "--header-in-place", firmware=linked)
    assert (in_place.header[32:], in_place.body) == (blank * 224, FIRMWARE)
    refusal = hbsign.json("sign", "--key", "key", "app.bin", "--format", "image", "--force", code=2)
    assert "--header-in-place" in refusal["hint"] and "--input-format bin" in refusal["hint"]
    assert sign_image(hbsign, "--header-size", 256, "--input-format", "bin", firmware=linked).body == linked


def test_an_image_may_fill_its_slot_to_the_last_byte(hbsign):
    hbsign.keygen()
    sign_image(hbsign, "--tune", 4)
    size = len(hbsign.read("app.bin.img"))
    sign_image(hbsign, "--tune", 4, "--slot-size", size)
    arguments = ["--key", "key", "app.bin", "--format", "image", "--tune", 4, "--force", "--slot-size", size - 1]
    assert "1 more than --slot-size" in hbsign.json("sign", *arguments, code=2)["error"]
    assert hbsign.json("status", "key")["next_index"] == 2


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "params, firmware, options, cause",
    [
        ("5/4", b"\x7fELF\x01\x01\x01" + bytes(57), "--format image", "ELF file"),
        ("5/4", (SAMPLES / "hss.img").read_bytes(), "--format image", "already an image"),
        ("5/4", b"S00600004844521B\nS9030000FC\n", "--format image", "S-record file holds no data"),
        ("5/4", FIRMWARE, "--format image --header-in-place", "how much room"),
        ("5/4", bytes(63) + FIRMWARE[1:], "--format image --header-in-place --header-size 64", "64 blank bytes"),
        ("5/4", bytes(63), "--format image --header-in-place --header-size 64", "64 blank bytes"),
        ("5/4", FIRMWARE, "--format image --header-size 31", "32"),
        ("5/4", FIRMWARE, "--format image --image-version 256.0.0", "not a version"),
        ("5/4", FIRMWARE, "--format image --image-version 1.2.3-rc1", "not a version"),
        ("5/4", FIRMWARE, "--format image --image-version 1..3", "not a version"),
        ("5/4", FIRMWARE, "--format cms --security-counter 1", "image"),
        ("5/4", FIRMWARE, "--format mcuboot-lms", "LMS_SHA256_M32_H10/LMOTS_SHA256_N32_W8"),
        ("5/4,5/4", FIRMWARE, "--format image --bare-lms", "one level"),
        ("5/4,5/4", FIRMWARE, "--format lms", "one level"),
        (",".join(["5/1"] * 8), FIRMWARE, "--format image", "69868 bytes"),
        ("5/4", FIRMWARE[:1000], "--format cose --tune 4", "--tune-in randomizer"),
        ("5/4", b"", "--format image", "is empty"),
        ("5/4", b"version https://git-lfs.github.com/spec/v1\n", "--format image", "git lfs pull"),
        ("5/4", "Прошивка 7\n".encode(), "--format image", "is text"),
        ("5/4", FIRMWARE, "--format image --trailer-size 4096", "--slot-size"),
        ("XMSSMT-SHA2_20/4_256", FIRMWARE, "--format cms", "RFC 9708"),
        ("XMSSMT-SHA2_20/4_256", FIRMWARE, "--format cose", "RFC 8778"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_what_a_format_cannot_hold_is_refused_before_an_index_is_spent(hbsign, params, firmware, options, cause):
    hbsign.keygen(params=params)
    refusal = hbsign.json("sign", "--key", "key", hbsign.write("app.bin", firmware), *options.split(), code=2)
    assert cause in refusal["error"] + refusal["hint"]
    assert hbsign.json("status", "key")["next_index"] == 0
    assert sorted(file.name for file in hbsign.dir.iterdir()) == ["app.bin", "key.pub"]


def test_an_image_below_the_minimum_security_counter_is_not_valid(hbsign):
    hbsign.keygen()
    sign_image(hbsign, "--security-counter", 7)
    assert verify_image(hbsign, "--min-security-counter", 7)["valid"]
    assert "7, is below the minimum of 8" in verify_image(hbsign, "--min-security-counter", 8, code=1)["error"]
    sign_image(hbsign)
    assert "security_counter" not in verify_image(hbsign)
    verify_image(hbsign, "--min-security-counter", 1, code=1)


def test_known_unprotected_entries_change_neither_the_verdict_nor_the_report(hbsign):
    hbsign.keygen()
    image = sign_image(hbsign, "--security-counter", 7)
    expected, signature = verify_image(hbsign), image.unprotected[-1]
    for data in (
        image.with_unprotected([signature]),
        image.with_unprotected([(layouts.TLV_SHA256, bytes(32)), (layouts.TLV_KEY_HASH, bytes(32)), signature]),
        image.with_unprotected([(layouts.TLV_SIGNATURE["xmss"], bytes(2500)), (0x24, bytes(64)), signature]),
        image.with_unprotected(image.unprotected) + b"\xff" * 1000,
    ):
        hbsign.write("app.bin.img", data)
        assert verify_image(hbsign) == expected
        verify_image(hbsign, "--min-security-counter", 8, code=1)


def test_a_recomputed_image_hash_does_not_rescue_a_changed_body(hbsign):
    hbsign.keygen(params="10/8")
    image = sign_image(hbsign, format="mcuboot-lms")
    image.signed = layouts.flipped(image.signed, 1000)
    entries = dict(image.unprotected) | {layouts.TLV_SHA256: hashlib.sha256(image.signed).digest()}
    hbsign.write("app.bin.img", image.with_unprotected(list(entries.items())))
    assert "correctly validated" in imgtool_verify(hbsign)
    verify_image(hbsign, format="mcuboot-lms", code=1)


@pytest.mark.parametrize(
    "params, options", [("XMSSMT-SHA2_20/4_256", "--prehash sha256"), ("5/4", "--format cose")], ids=["xmss", "long"]
)
def test_the_randomizer_is_not_suggested_where_it_would_be_refused(hbsign, params, options):
    hbsign.keygen(params=params)
    sign = ("sign", "--key", "key", hbsign.write("app.bin", FIRMWARE), *options.split(), "--tune", 4)
    assert hbsign.json(*sign, code=2)["hint"] == "sign without tuning"
    hbsign(*sign, "--tune-in", "randomizer", code=2)
