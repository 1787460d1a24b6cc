"""Firmware and keys as other tools save them, and images written as Intel HEX."""

import hashlib

import pytest
from intelhex import IntelHex

from cli.formats.layouts import INPUTS, SAMPLES, Image, pem_body, raw_key
from cli.formats.spellings import SPELLINGS
from harness.cli import Hbsign
from harness.process import run

IMG = ("sign", "--key", "key", "--format", "image", "--force")
BINARY = (SAMPLES / "app.bin").read_bytes()


@pytest.fixture(scope="module")
def maker(binary, tmp_path_factory):
    user = Hbsign(tmp_path_factory.mktemp("found"), binary)
    user.keygen(params="10/2")
    return user


def signed(user, file, *options):
    assert user(*IMG, file, "-o", "out.img", *options).stderr == ""
    return Image(user.read("out.img"))


def test_a_far_segment_is_refused_unless_the_gap_is_meant(maker):
    call = (*IMG, INPUTS / "far-segment.hex", "-o", "out.img", "--dry-run")
    refusal, gap = maker.json(*call, code=2), 0x0100A150 - 0x00010240
    assert "from 0x00010240 to 0x0100a150" in refusal["error"] and refusal["hint"].endswith(f"--max-gap {gap}")
    maker(*call, "--max-gap", gap - 1, code=2)
    assert maker.json(*call, "--max-gap", gap)["size"] > gap


def test_blank_room_is_refused_until_the_header_takes_it(maker):
    hint = maker.json(*IMG, INPUTS / "blank-header.hex", "-o", "out.img", code=2)["hint"]
    assert "--header-in-place" in hint and "--input-format" not in hint
    in_place = signed(maker, INPUTS / "blank-header.hex", "--header-in-place")
    assert bytes(512) + in_place.body == IntelHex(str(INPUTS / "blank-header.hex")).tobinstr()
    wider = maker.write("wider.bin", bytes(1024) + BINARY)
    assert "--header-size" in maker.json(*IMG, wider, "--header-in-place", code=2)["hint"]


@pytest.mark.parametrize("mark", ["//", ";", "#"])
def test_comments_after_records_are_skipped(maker, mark):
    text = (INPUTS / "trailing-comments.hex").read_text()
    records = "".join(line.split()[0] + "\n" for line in text.splitlines())
    expected = IntelHex(str(maker.write("plain.hex", records))).tobinstr()
    assert signed(maker, maker.write("app.hex", text.replace("//", mark))).body == expected


@pytest.mark.parametrize("content", [(INPUTS / "coloured.hex").read_bytes(), b"404: not found\n", BINARY, b""])
@pytest.mark.sanitized
def test_what_is_called_hex_must_be_hex(maker, content):
    for arguments in ["app.hex"], ["APP.HEX"], ["app.txt", "--input-format", "hex"]:
        maker.write(arguments[0], content)
        assert "--input-format bin" in maker.json(*IMG, *arguments, code=2)["hint"]
    assert signed(maker, "app.hex", "--input-format", "bin").body == content


@pytest.mark.parametrize("content", [(INPUTS / "ti-txt.txt").read_bytes(), b"UF2\nWQ]\x9e".ljust(512, b"\0")])
def test_a_kind_that_is_not_converted_is_signed_only_when_told_to(maker, content):
    assert "--input-format bin" in maker.json(*IMG, maker.write("app", content), code=2)["hint"]
    assert signed(maker, "app", "--input-format", "bin").body == content
    assert "--input-format" not in maker.json(*IMG, "app", "--add-signature", code=2)["hint"]


@pytest.mark.parametrize("file", [INPUTS / "settings.json", SAMPLES / "app.hex"])
def test_text_with_records_can_be_signed_as_it_is(maker, file):
    assert signed(maker, file, "--input-format", "bin").body == file.read_bytes()


def test_the_reading_of_the_input_is_part_of_a_request(maker):
    signed(maker, SAMPLES / "app.hex", "--request-id", "reading")
    maker(*IMG, SAMPLES / "app.hex", "-o", "out.img", "--request-id", "reading", "--input-format", "bin", code=2)


@pytest.mark.parametrize(
    "file, options, address",
    [
        (SAMPLES / "app.hex", (), 0x0800FFF0 - 512),
        (INPUTS / "blank-header.hex", ("--header-in-place",), 0xC000),
        (SAMPLES / "app.hex", ("--hex-address", 0), 0),
        (SAMPLES / "app.bin", ("--hex-address", "0xfffd"), 0xFFFD),
    ],
)
def test_an_output_named_hex_is_the_same_image_at_its_address(maker, file, options, address):
    request = ("--request-id", f"{file}{options}"[-200:], "--format", "infineon")
    sign = ("sign", "--key", "key", "--force", file, *request)
    maker(*sign, "-o", "out.hex", *options)
    maker(*sign, "-o", "out.img", *(() if "--hex-address" in options else options))
    run("objcopy", "-I", "ihex", "-O", "binary", "out.hex", "copied.bin", cwd=maker.dir)
    assert maker.read("copied.bin") == maker.read("out.img")
    assert IntelHex(str(maker.dir / "out.hex")).segments() == [(address, address + len(maker.read("out.img")))]
    assert maker(*sign, "-o", "-", "--output-format", "hex", *options).output == maker.read("out.hex")
    place = {"hex_address": address, "address_signed": False}
    assert maker.json("inspect", "out.hex") == maker.json("inspect", "out.img") | place


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("app.bin -o out.hex", "--hex-address"),
        ("low.hex -o out.hex", "below address 0"),
        ("app.bin -o out.bin --hex-address 0", "NAME.hex"),
        ("app.bin -o out.hex --hex-address 0xffffff00", "0xffffffff"),
    ],
)
def test_an_address_that_is_missing_or_impossible_is_refused(maker, arguments, cause):
    maker.write("app.bin", BINARY)
    maker.write("low.hex", ":0100000001FE\n:00000001FF\n")
    refusal = maker.json(*IMG, *arguments.split(), code=2)
    assert cause in refusal["error"] + refusal["hint"]


@pytest.mark.sanitized
def test_an_image_in_hex_verifies_however_it_was_saved_and_is_malformed_if_damaged(hbsign):
    verify = ("verify", "--pub", INPUTS / "imgtool-key.pem", "--format", "mcuboot-lms")
    expected, text = hbsign.json(*verify, INPUTS / "imgtool.img"), (INPUTS / "imgtool.hex").read_text()
    assert expected["valid"]
    record = hbsign.json(*verify, INPUTS / "imgtool.hex")
    assert record["valid"] and record["signed_size"] == expected["signed_size"]
    for name, spell in SPELLINGS.items():
        if name == "quoted":  # A programmer may pass over the first record, which has the address.
            hbsign(*verify, hbsign.write("image", spell(text)), code=1)
        else:
            assert hbsign.json(*verify, hbsign.write("image", spell(text))) == record
    assert "checksum" in hbsign.json(*verify, hbsign.write("image", text.replace("3DB8", "3DB9")), code=1)["error"]


@pytest.mark.sanitized
def test_a_hex_file_that_would_flash_more_than_its_image_is_not_valid(maker):
    maker(*IMG, SAMPLES / "app.bin", "-o", "joined.hex", "--hex-address", 0x07FF0000)
    joined = IntelHex(str(maker.dir / "joined.hex"))
    joined.puts(0x08000000, b"another loader")
    joined.write_hex_file(str(maker.dir / "joined.hex"))
    assert "unsigned" in maker.json("verify", "--pub", "key.pub", "--format", "image", "joined.hex", code=1)["error"]
    assert "other data" in maker.json(*IMG, "--add-signature", "joined.hex", "-o", "out.hex", code=2)["error"]


VERIFY = ("verify", "--pub", "key.pub", "--format", "image")


@pytest.mark.sanitized
def test_a_binary_image_named_hex_is_valid_only_without_records(maker):
    image = signed(maker, SAMPLES / "app.bin")
    clean, records = maker.read("out.img"), b"\n:0100000001FE\n:00000001FF\n"
    maker(*VERIFY, maker.write("binary.hex", clean))
    for both in clean + records, image.with_unprotected([*image.unprotected, (0x02, records.ljust(64))]):
        assert "holds such records" in maker.json(*VERIFY, maker.write("binary.hex", both), code=1)["error"]
        maker(*VERIFY, maker.write("binary.img", both))


@pytest.mark.sanitized
def test_a_record_that_a_programmer_may_pass_over_is_not_valid(maker):
    maker(*IMG, SAMPLES / "app.bin", "-o", "whole.hex", "--hex-address", 0x0800FF00)
    text = maker.read("whole.hex").decode()
    for start in "\n ", " ", "\r", "", " # :0100000001FE\n":
        maker.write("mixed.hex", text.replace("\n:020000040801", start + ":020000040801"))
        assert "behind other text" in maker.json(*VERIFY, "mixed.hex", code=1)["error"]


MAGIC = bytes.fromhex("77c295f360d2ef7f3552500f2cb67980")


@pytest.mark.sanitized
def test_blank_flash_has_one_value_and_its_zeros_run_on_from_the_image(maker):
    signed(maker, SAMPLES / "app.bin")
    image = maker.read("out.img")
    for distance, after, code in [
        (0, bytes(64), 0),
        (4032, b"\xff" * 64, 0),
        (4033, b"\xff" * 64, 1),
        (4096, b"\x01" + bytes(7) + MAGIC, 0),
        (4096, b"\x01" + bytes(31) + b"\xff" * 16 + bytes.fromhex("20002de15d29410b8d77679c110f1f8a"), 0),
        (0, b"\0\xff" * 8, 1),
        (4096, bytes(16), 1),
        (4096, bytes(16) + MAGIC, 1),
        (4096, b"\x01" + b"\xff" * 64 + MAGIC, 1),
    ]:
        flash = IntelHex()
        flash.puts(0, image)
        flash.puts(len(image) + distance, after)
        flash.write_hex_file(str(maker.dir / "padded.hex"))
        maker(*VERIFY, "padded.hex", code=code)


@pytest.mark.sanitized
def test_keys_in_other_tools_pem_are_read(hbsign):
    hbsign("verify", "--pub", INPUTS / "bare-lms.pem", "--format", "lms", INPUTS / "bare-lms.bin")
    hbsign("verify", "--pub", INPUTS / "trusted.pem", "--format", "x509", INPUTS / "trusted.crt")


def test_a_slot_must_have_room_for_mcuboots_trailer(hbsign):
    hbsign.keygen(params="10/8")
    sign = ("sign", "--key", "key", "--format", "mcuboot-lms", hbsign.write("app.bin", BINARY), "--dry-run")
    size = hbsign.json(*sign)["size"]
    assert "takes 3120" in hbsign.json(*sign, "--slot-size", size + 3119, code=2)["error"]
    hbsign(*sign, "--slot-size", size + 3120)
    hbsign(*sign, "--slot-size", size + 48, "--trailer-size", 48)

    # A slot of whole sectors loses a whole one.
    for image_size, code in (389_920, 2), (389_121, 2), (389_120, 0):
        hbsign.write("app.bin", BINARY.ljust(len(BINARY) + image_size - size))
        hbsign(*sign, "--slot-size", 393_216, code=code)
    hbsign(*sign, "--slot-size", 393_216, "--trailer-size", 8192, code=2)


def test_pubkey_converts_a_file_without_a_store(hbsign):
    def converted(file, format, *options):
        return hbsign("pubkey", "--from", file, "--format", format, *options).output

    theirs = (INPUTS / "imgtool-key.pem").read_bytes()
    pem = converted(INPUTS / "imgtool-key.pem", "pem")
    assert raw_key(pem) == (1).to_bytes(4) + pem_body(theirs)
    assert converted(hbsign.write("key.pem", pem), "mcuboot") == theirs
    assert converted(hbsign.write("bare", pem_body(theirs)), "pem", "--scheme", "lms") == pem
    assert converted(SAMPLES / "hss.crt", "pem") == (SAMPLES / "hss.pub").read_bytes()
    assert b"imgtool_key_public_key[60]" in converted(INPUTS / "imgtool-key.pem", "c")
    assert hbsign.json("pubkey", "--from", "key.pem")["fingerprint"] == hashlib.sha256(raw_key(pem)).hexdigest()

    for arguments in "", "key --from key.pem", "--from bare", "--from key.pem -o key.pem --force --format der":
        hbsign("pubkey", *arguments.split(), code=2)
    hbsign("pubkey", "--from", SAMPLES / "xmss.pub", "--format", "mcuboot", code=2)
    assert not hbsign.store.exists()


@pytest.mark.sanitized
def test_inspect_describes_a_bundle(hbsign, new_hbsign):
    fingerprint = hashlib.sha256(raw_key(hbsign.keygen().read_bytes())).hexdigest()
    hbsign("key", "split", "key", "--count", 8, "--for", new_hbsign("other").json("init")["store_id"], "-o", "bundle")
    record = hbsign.json("inspect", "bundle")
    assert [record[key] for key in ("kind", "fingerprint", "first_index", "end_index")] == [
        "bundle",
        fingerprint,
        24,
        32,
    ]
