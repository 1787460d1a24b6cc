"""What a programmer would write to flash: only signed bytes, and only at the right address."""

import struct

import pytest
from intelhex import IntelHex

from cli.formats.layouts import INPUTS, SAMPLES, TLV_SIGNATURE, Image, wolfboot_entries
from harness.cli import Hbsign

SIGN = ("sign", "--key", "key", "--force", "--format")
VERIFY = ("verify", "--pub", "key.pub", "--format")
START = 0x0800FFF0 - 512


@pytest.fixture(scope="module")
def maker(binary, tmp_path_factory):
    user = Hbsign(tmp_path_factory.mktemp("flashing"), binary)
    user.keygen()
    user(*SIGN, "image", SAMPLES / "app.hex", "-o", "app.hex", "--tune", 2)
    user(*SIGN, "image", SAMPLES / "app.bin", "-o", "app.img")
    return user


def flashed(file):
    return IntelHex(str(file)).tobinstr()


def as_hex(user, data, address):
    memory = IntelHex()
    memory.puts(address, data)
    memory.write_hex_file(str(user.dir / "placed.hex"))
    return "placed.hex"


def test_an_image_with_addresses_signs_its_address_and_is_not_valid_elsewhere(maker):
    data = flashed(maker.dir / "app.hex")
    assert Image(data).protected[0] == (0x48B0, START.to_bytes(4, "little"))
    for file in "app.hex", maker.write("copy.img", data):
        record = maker.json(*VERIFY, "image", file, "--hex-address", START)
        assert (record["hex_address"], record["address_signed"]) == (START, True)
        assert (
            "--hex-address is 0x08000000"
            in maker.json(*VERIFY, "image", file, "--hex-address", 1 << 27, code=1)["error"]
        )
    moved = as_hex(maker, data, 1 << 27)
    for options in (), ("--hex-address", 1 << 27):
        assert "its signed address is 0x0800fdf0" in maker.json(*VERIFY, "image", moved, *options, code=1)["error"]
    assert maker.json("inspect", moved)["address_signed"] is False


def test_an_added_signature_keeps_the_signed_address(maker):
    binary = maker.write("copy.img", flashed(maker.dir / "app.hex"))
    maker(*SIGN, "image", "--add-signature", binary, "-o", "twice.hex")
    assert maker.json(*VERIFY, "image", "twice.hex")["hex_address"] == START
    refusal = maker.json(*SIGN, "image", "--add-signature", binary, "-o", "twice.hex", "--hex-address", 0, code=2)
    assert "0x0800fdf0" in refusal["error"]


def test_one_request_never_signs_for_two_addresses(maker):
    call = (*SIGN, "image", SAMPLES / "app.bin", "--request-id", "placed")
    maker(*call, "-o", "out.hex", "--hex-address", 0x1000)
    for other in ("-o", "out.hex", "--hex-address", 0x2000), ("-o", "out.img"):
        assert "other content or options" in maker.json(*call, *other, code=2)["error"]


def test_an_address_that_is_not_signed_is_reported_as_such_and_compared(maker):
    maker(*SIGN, "wolfboot", SAMPLES / "app.hex", "-o", "wolf.hex", "--header-size", 4096, "--image-version", 1)
    released = (
        "verify",
        "--pub",
        INPUTS / "unsigned-address.pub",
        "--format",
        "image",
        INPUTS / "unsigned-address.hex",
    )
    for verify, start in (released, START), ((*VERIFY, "wolfboot", "wolf.hex"), 0x0800FFF0 - 4096):
        record = maker.json(*verify, "--hex-address", start)
        assert (record["hex_address"], record["address_signed"]) == (start, False)
        maker(*verify, "--hex-address", start + 1, code=1)
    assert "hex_address" not in maker.json(*VERIFY, "image", "app.img")
    maker(*VERIFY, "image", "app.img", "--hex-address", 0, code=2)


def test_an_image_that_tools_place_differently_is_not_valid(maker):
    lines = maker.read(as_hex(maker, maker.read("app.img"), 0x20000)).decode()
    assert maker.json(*VERIFY, "image", "placed.hex")["hex_address"] == 0x20000
    mixed = maker.write("mixed.hex", ":020000021000EC\n" + lines)
    assert "02 and 04" in maker.json(*VERIFY, "image", mixed, code=1)["error"]


@pytest.mark.sanitized
@pytest.mark.parametrize("gap, blank", [(1 << 20, b"\xff"), (0, b"\xff" * 4097), (0, bytes(4097))], ids=range(3))
def test_blank_records_far_behind_an_image_are_valid_only_inside_a_given_slot(maker, gap, blank):
    memory = IntelHex(str(maker.dir / "app.hex"))
    memory.puts(memory.maxaddr() + 1 + gap, blank)
    memory.write_hex_file(str(maker.dir / "erasing.hex"))
    assert "--slot-size" in maker.json(*VERIFY, "image", "erasing.hex", code=1)["hint"]
    size = memory.maxaddr() + 1 - START
    maker(*VERIFY, "image", "erasing.hex", "--slot-size", size)
    maker(*VERIFY, "image", "erasing.hex", "--slot-size", size - 1, code=1)


def test_a_given_slot_bounds_a_trailer_and_a_binary_too(maker):
    maker(*SIGN, "image", "--add-signature", INPUTS / "trailer-gap.hex", "-o", "padded.hex")
    for file, size in ("padded.hex", len(flashed(maker.dir / "padded.hex"))), ("app.img", len(maker.read("app.img"))):
        maker(*VERIFY, "image", file)
        maker(*VERIFY, "image", file, "--slot-size", size)
        assert "1 more than" in maker.json(*VERIFY, "image", file, "--slot-size", size - 1, code=1)["error"]
    assert "means nothing" in maker.json(*VERIFY, "raw", "app.img", "--slot-size", 1, code=2)["error"]


STRAY = {
    "an unknown type": [(0x7777, b"UNSIGNED" * 512)],
    "an empty one": [(0xA0, b"")],
    "a security counter": [(0x50, b"\xff" * 4)],
    "a long key hash": [(0x01, bytes(33))],
    "a long key": [(0x02, bytes(4096))],
    "a long classical signature": [(0x22, bytes(4096))],
    "a second hash": [(0x10, bytes(32))],
    "a malformed signature": [(TLV_SIGNATURE["hss"], bytes(2352))],
    "an XMSS signature of no set": [(TLV_SIGNATURE["xmss"], bytes(2501))],
    "many key hashes": [(0x01, bytes(32))] * 40,
}


@pytest.mark.sanitized
@pytest.mark.parametrize("name", STRAY)
def test_a_stray_unprotected_entry_is_not_valid_and_gets_no_further_signature(maker, name):
    image = Image(maker.read("app.img"))
    stray = maker.write("stray.img", image.with_unprotected(image.unprotected + STRAY[name]))
    cause = maker.json(*VERIFY, "image", stray, code=1)["error"]
    assert "unsigned bytes" in cause or "unprotected entries" in cause
    assert maker.json(*SIGN, "image", "--add-signature", stray, code=2)["error"] == cause
    assert maker("--json", "audit", "key", stray).records[0]["finding"] == "logged"


LONG_HSS = struct.pack(">III", 0, 0, 1) + bytes(32 * 266) + struct.pack(">I", 9) + bytes(32 * 25)


@pytest.mark.sanitized
@pytest.mark.parametrize("entry", [(0x105, bytes(4627)), (TLV_SIGNATURE["hss"], LONG_HSS)], ids=["ml-dsa", "hss"])
def test_other_signatures_have_little_room_beside_the_one_that_verifies(maker, entry):
    image = Image(maker.read("app.img"))
    maker(*VERIFY, "image", maker.write("crowded.img", image.with_unprotected([entry, *image.unprotected])))
    maker.write("crowded.img", image.with_unprotected([entry, entry, *image.unprotected, entry]))
    cause = maker.json(*VERIFY, "image", "crowded.img", code=1)["error"]
    assert "unsigned bytes beside" in cause
    assert maker.json(*SIGN, "image", "--add-signature", "crowded.img", code=2)["error"] == cause
    assert maker("--json", "audit", "key", "crowded.img").records[0]["finding"] == "logged"


def test_a_long_signature_may_join_its_like_but_never_crowds_out_a_short_one(maker):
    for name in "old", "new":
        maker.keygen(name, "5/1,5/1")
    maker("sign", "--key", "old", "--format", "image", SAMPLES / "app.bin", "-o", "old.img")
    add = ("sign", "--key", "new", "--format", "image", "--add-signature")
    maker(*add, "old.img", "-o", "both.img")
    for name in "old", "new":
        maker("verify", "--pub", f"{name}.pub", "--format", "image", "both.img")
    assert "signature of 2352 bytes" in maker.json(*add, "app.img", "-o", "mixed.img", code=2)["error"]


def test_a_wolfboot_header_has_no_room_for_a_long_unsigned_entry(maker):
    maker(*SIGN, "wolfboot", SAMPLES / "app.bin", "-o", "wolf.img", "--header-size", 8192, "--image-version", 1)
    image = maker.read("wolf.img")
    assert max(offset + len(value) for offset, value in wolfboot_entries(image).values()) < 3000
    for size, code in (68, 0), (4096, 1):
        entry = struct.pack("<HH", 0x21, size) + bytes(size)
        maker(
            *VERIFY, "wolfboot", maker.write("policy.img", image[:3000] + entry + image[3000 + len(entry) :]), code=code
        )


def test_what_the_input_left_unwritten_after_the_image_stays_unwritten(maker):
    maker(*SIGN, "image", "--add-signature", INPUTS / "trailer-gap.hex", "-o", "hybrid.hex")
    before, after = (IntelHex(str(file)) for file in (INPUTS / "trailer-gap.hex", maker.dir / "hybrid.hex"))
    assert after.segments()[1:] == before.segments()[1:] == [(0x13FC0, 0x13FE0), (0x13FF0, 0x14000)]
    assert after[0x13FC0:0x14000].todict() == before[0x13FC0:0x14000].todict()


@pytest.mark.parametrize("name", ["out.uf2", "out.elf", "OUT.AXF", "out.dfu"])
def test_no_binary_is_written_under_the_name_of_another_type(maker, name):
    assert "cannot write" in maker.json(*SIGN, "image", SAMPLES / "app.bin", "-o", name, code=2)["error"]
    assert not (maker.dir / name).exists()


@pytest.mark.parametrize("name", ["both.uf2", "BOTH.UF2", "both.dfu", "both.elf"])
def test_no_image_is_valid_under_the_name_of_a_type_that_is_not_read(maker, name):
    image = maker.read("app.img")
    block = struct.pack("<8s6I476sI", b"UF2\nWQ]\x9e", 0, 1 << 27, 256, 0, 1, 0, b"another loader", 0x0AB16F30)
    maker.write(name, image + b"\xff" * (-len(image) % 512) + block)
    assert "is named as" in maker.json(*VERIFY, "image", name, code=1)["error"]
