"""The limits that docs/formats.md states, and the formats that have none."""

import os

import cbor2
import pytest

from cli.formats.layouts import SAMPLES, Node, SignedData

MIB = 1 << 20
KEY = SAMPLES / "hss.pub"
SIGN1_START = b"\xd2\x84\x44\xa1\x01\x38\x2d"


def sparse(hbsign, name, size, start=b""):
    os.truncate(hbsign.write(name, start), size)
    return name


def peak_memory(hbsign, *arguments, code=0):
    result = hbsign(*arguments, under=["/usr/bin/time", "--quiet", "--format=%M", "--output=peak"], code=code)
    return int(hbsign.read("peak")) * 1024, result


@pytest.mark.parametrize("size", [96 * MIB, pytest.param(4096 * MIB - 1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("format, suffix", [("raw", ""), ("cms", ""), ("image", ".img"), ("mcuboot-lms", ".img")])
def test_detached_formats_and_images_stream_in_constant_memory(hbsign, format, suffix, size):
    hbsign.keygen(params="10/8")
    sparse(hbsign, "big", size)
    signing, _ = peak_memory(hbsign, "sign", "--key", "key", "big", "--format", format)
    verifying, _ = peak_memory(hbsign, "verify", "--pub", "key.pub", "big" + suffix, "--format", format)
    (hbsign.dir / ("big" + suffix)).unlink()
    print(f"{format}: signing {signing / MIB:.1f} MiB, verifying {verifying / MIB:.1f} MiB")
    assert max(signing, verifying) < 64 * MIB


# A terabyte that was read, even without being kept, would run into the test's time limit.
@pytest.mark.parametrize(
    "arguments, code, limit",
    [
        ("huge --format cose", 2, "65 MiB"),
        ("small --sig huge --format cms", 2, "65 MiB"),
        ("huge --format x509", 2, "1 MiB"),
        ("small --sig huge", 1, "1 MiB"),
        ("huge --format image", 1, "image header"),
    ],
)
def test_an_oversized_container_is_refused_without_being_read(hbsign, arguments, code, limit):
    sparse(hbsign, "huge", 1 << 40)
    hbsign.write("small", b"")
    assert limit in hbsign.json("verify", "--pub", KEY, *arguments.split(), code=code)["error"]


def test_the_largest_cose_payload_verifies_and_one_byte_more_is_refused(hbsign):
    hbsign.keygen()
    refusal = hbsign.json("sign", "--key", "key", sparse(hbsign, "big", 64 * MIB + 1), "--format", "cose", code=2)
    assert "64 MiB" in refusal["error"]
    assert hbsign.json("sign", "--key", "key", sparse(hbsign, "big", 64 * MIB), "--format", "cose")["index"] == 0
    hbsign("verify", "--pub", "key.pub", "big.cose", "--format", "cose")
    (hbsign.dir / "big.cose").unlink()


@pytest.mark.parametrize(
    "format, start, cause",
    [("image", b"", "4 GiB"), ("image", b":00000001FF\n", "256 MiB"), ("cose", b"", "64 MiB")],
)
def test_oversized_input_is_refused_without_being_read(hbsign, format, start, cause):
    hbsign.keygen()
    huge = sparse(hbsign, "huge", 1 << 40, start)
    assert cause in hbsign.json("sign", "--key", "key", huge, "--format", format, code=2)["error"]


def many_signers():
    cms = SignedData((SAMPLES / "app.bin.p7s").read_bytes())
    cms.signers.children *= 17
    return cms.root.der()


def many_attributes():
    cms = SignedData((SAMPLES / "app.bin.p7s").read_bytes())
    cms.attributes.children += [cms.attributes[2]] * 62
    return cms.root.der()


def nested_content():
    cms = SignedData((SAMPLES / "app.bin.p7s").read_bytes())
    cms.content_info.children.append(Node(0xA0, b"\x24\x80" * 10_000 + b"\0\0" * 10_000))
    return cms.root.der()


EXCESSIVE = {
    "deep arrays": ("cose", lambda: SIGN1_START + b"\xa1\x00" + b"\x81" * MIB, "16 levels"),
    "deep tags": ("cose", lambda: SIGN1_START + b"\xa1\x00" + b"\xc6" * MIB, "16 levels"),
    "a vast array": ("cose", lambda: SIGN1_START + b"\xa1\x00\x9b" + b"\xff" * 8, "cut short"),
    "a vast payload": ("cose", lambda: SIGN1_START + b"\xa0\x5b" + b"\xff" * 8, "cut short"),
    "many labels": ("cose", lambda: cbor2.dumps([cbor2.dumps(dict.fromkeys(range(65))), {}, b"", b""]), "64 labels"),
    "many COSE signers": ("cose", lambda: cbor2.dumps([b"", {}, b"", [[b"", {}, b""]] * 17]), "16 signers"),
    "many CMS signers": ("cms", many_signers, "16 signers"),
    "many attributes": ("cms", many_attributes, "64 attributes"),
    "many elements": ("cms", lambda: b"\x30\x80" + b"\x05\x00" * MIB, "16384 other"),
    "deep content": ("cms", nested_content, "well-formed"),
    "deep sequences": ("x509", lambda: b"\x30\x80" * 100_000, "well-formed"),
}


@pytest.mark.sanitized
@pytest.mark.parametrize("name", EXCESSIVE)
def test_excessive_nesting_and_counts_are_not_valid(hbsign, name):
    format, make, cause = EXCESSIVE[name]
    files = [hbsign.write("container", make())]
    if format == "cms":
        files = [SAMPLES / "app.bin", "--sig", *files]
    assert cause in hbsign.json("verify", "--pub", KEY, "--format", format, *files, code=1)["error"]


@pytest.mark.parametrize("size", [72 * MIB, pytest.param(1024 * MIB, marks=pytest.mark.slow)])
def test_the_formats_for_boot_loaders_stream_in_constant_memory(hbsign, size):
    hbsign.keygen()
    sparse(hbsign, "big", size)
    sign, verify = "sign --key key --force --format", "verify --pub key.pub --format"
    for command in (
        f"{sign} wolfboot big --header-size 4096 --image-version 1",
        f"{verify} wolfboot big.img",
        f"{sign} infineon big",
        f"{verify} infineon big.img",
        f"{sign} image big.img --add-signature -o both.img",
        "audit key both.img",
        f"{sign} cose big --detached",
        f"{verify} cose big --detached",
        f"{sign} raw big --prehash sha384",
        f"{verify} raw big --prehash sha384",
    ):
        peak, _ = peak_memory(hbsign, *command.split())
        print(f"{command}: {peak / MIB:.1f} MiB")
        assert peak < 64 * MIB
    for image in hbsign.dir.glob("*.img"):
        image.unlink()


def test_a_call_with_many_hex_files_holds_one_body_at_a_time(hbsign):
    hbsign.keygen()
    segments = (f":0200000400{upper:02X}{(0xFA - upper) % 256:02X}\n:0100000001FE\n" for upper in range(256))
    spanning_16_mib = "".join(segments) + ":00000001FF\n"
    files = [hbsign.write(f"{number}.hex", spanning_16_mib) for number in range(10)]
    peak, _ = peak_memory(hbsign, "sign", "--key", "key", "--format", "image", *files)
    print(f"{peak / MIB:.1f} MiB")
    for image in hbsign.dir.glob("*.img"):
        image.unlink()
    assert peak < 64 * MIB
