"""Intel HEX as the input of an image, judged by objcopy and the intelhex library."""

import base64
import io
import random

import pytest
from intelhex import IntelHex

from cli.formats import spellings
from cli.formats.layouts import SAMPLES, Image
from cli.formats.spellings import SPELLINGS
from harness.cli import Hbsign
from harness.process import run

BINARY = (SAMPLES / "app.bin").read_bytes()
HEX = (SAMPLES / "app.hex").read_text()


def record(kind, address=0, data=b""):
    fields = bytes([len(data), *address.to_bytes(2), kind, *data])
    return f":{fields.hex()}{-sum(fields) % 256:02x}\n"


END = record(1)


@pytest.fixture(scope="module")
def signer(binary, tmp_path_factory):
    user = Hbsign(tmp_path_factory.mktemp("hex"), binary)
    user.keygen(params="5/2,5/2")
    return user


def body_from(signer, content, name="app.hex"):
    signer("sign", "--key", "key", signer.write(name, content), "--format", "image", "--force", "--max-gap", 1 << 17)
    return Image(signer.read(f"{name}.img")).body


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_hex_file_gives_the_same_image_however_it_was_saved(signer, spelling):
    assert body_from(signer, SPELLINGS[spelling](HEX)) == BINARY


def test_lower_case_comments_and_padding_change_nothing(signer):
    for content in HEX.lower(), f"; built 0123456789abcdef\n{HEX}# end\n", "\0" * 20 + HEX + "\0" * 20, HEX + "\x1a":
        assert body_from(signer, content) == BINARY


@pytest.mark.parametrize("address", [0, 0xF0000, 0x08000000])
def test_a_large_file_from_objcopy_gives_back_its_binary(signer, address):
    firmware = signer.write("big.bin", b"\0" + random.Random(address).randbytes(200_000))
    run("objcopy", "-I", "binary", "-O", "ihex", "--change-addresses", address, firmware, signer.dir / "big.hex")
    assert body_from(signer, signer.read("big.hex")) == firmware.read_bytes()


def test_records_come_in_any_order_and_gaps_are_erased_flash(signer):
    high, low = record(4, 0, b"\x08\x01") + record(0, 0x10, b"end"), record(4, 0, b"\x08\x00") + record(0, 4, b"start")
    text = high + low + END
    assert body_from(signer, text) == IntelHex(io.StringIO(text)).tobinstr()
    assert body_from(signer, low + text) == body_from(signer, text)


def test_a_binary_that_embeds_records_stays_as_it_is(signer):
    content = b"\x01\x02 " + HEX.encode()
    assert body_from(signer, content, "app.bin") == content


def test_only_images_decode_hex(signer):
    signer("sign", "--key", "key", signer.write("plain.hex", HEX))
    signer.write("plain.hex", HEX.lower())
    signer("verify", "--pub", "key.pub", "plain.hex", code=1)


DATA = record(0, 0, b"firmware")
SEGMENT, LINEAR = record(2, 0, b"\x10\x00"), record(4, 0, b"\x00\x02")


def test_both_kinds_of_address_record_may_stand_where_tools_agree_on_the_bytes(signer):
    for text in SEGMENT + DATA + record(2, 0, b"\0\0") + LINEAR + DATA + END, SEGMENT + LINEAR + DATA + END:
        run("objcopy", "-I", "ihex", "-O", "binary", "--gap-fill=0xff", signer.write("app.hex", text), signer.dir / "b")
        assert body_from(signer, text) == signer.read("b")
    refusal = signer.json("sign", "--key", "key", "app.hex", "--format", "image", "-o", "out.hex", code=2)
    assert "02 and 04" in refusal["error"] and "--hex-address" in refusal["hint"]


REFUSED = {
    "02 and 04 are mixed": SEGMENT + DATA + LINEAR + DATA + END,
    "line 2 of the Intel HEX file has a wrong checksum": DATA + DATA[:-3] + "00\r\n" + END,
    "no end-of-file record": DATA,
    "after the end-of-file record": HEX + HEX,
    "differs from its byte count": DATA[:-3] + "\n" + END,
    "not pairs of hexadecimal digits": DATA + DATA.replace("66", "6G") + END,
    "line 1 of the Intel HEX file is not a record": DATA[1:] + record(0, 8, b"more") + END,
    "line 2 of the Intel HEX file is not a record": DATA + "<<<<<<< HEAD\n" + END,
    "address 0x00000001 a second, different value": DATA + record(0, 1, b"!") + END,
    "unknown type 6": DATA + record(6) + END,
    "wrong length for its type": record(4, 0, b"\x08") + DATA + END,
    "past the end of its segment": record(2, 0, b"\x10\x00") + record(0, 0xFFFF, b"ab") + END,
    "further apart than the limit of 32 MiB": DATA + record(4, 0, b"\x1f\xff") + DATA + END,
    "holds no data": END,
    "already an image": record(0, 0, (SAMPLES / "hss.img").read_bytes()[:64]) + END,
    "should be Intel HEX, but is S-record": "# Build 7\nS00600004844521B\nS9030000FC\n",
    "longer than the limit of 1 MiB": DATA + ":" + "0" * (2 << 20),
}


@pytest.mark.sanitized
@pytest.mark.parametrize("cause", REFUSED)
def test_a_damaged_or_ambiguous_file_is_refused_with_its_cause(signer, cause):
    before = signer.json("status", "key")["next_index"]
    file = signer.write("bad.hex", REFUSED[cause])
    assert cause in signer.json("sign", "--key", "key", file, "--format", "image", code=2)["error"]
    assert signer.json("status", "key")["next_index"] == before


NO_RECORDS = {
    "base64": base64.b64encode(HEX.encode()),
    "hexadecimal": HEX.encode().hex(),
    "behind a comment": "# Build 7 " + HEX.replace("\n", " "),
    "a variable": 'FW="' + HEX.replace("\n", " ") + '"',
    "colons": b"mac=:0011223344 at 12:30\n",
}


@pytest.mark.parametrize("name", NO_RECORDS)
def test_text_in_which_no_line_starts_with_a_record_is_refused_whatever_its_name(signer, name):
    for file in "bad.hex", "bad.bin":
        refusal = signer.json("sign", "--key", "key", signer.write(file, NO_RECORDS[name]), "--format", "image", code=2)
        assert "no line of it starts with a record" in refusal["error"]


@pytest.mark.parametrize(
    "name", ["UTF-16 without a mark", "coloured text above", "literal backslash-n", "a JSON string"]
)
def test_a_spelling_that_would_need_a_guess_is_refused_with_its_cause(signer, name):
    spell, cause = spellings.REFUSED[name]
    for file in "bad.hex", "bad.bin":
        signer.write(file, spell(HEX))
        assert cause in signer.json("sign", "--key", "key", file, "--format", "image", code=2)["error"]
        assert cause in signer.json("verify", "--pub", "key.pub", file, "--format", "image", code=1)["error"]
