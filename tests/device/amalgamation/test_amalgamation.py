"""The generated hbs_verify.c and hbsverify.c, with GCC and clang, and on a big-endian processor."""

import base64
import shutil
import struct
from functools import cache
from pathlib import Path

import pytest

from cli.formats.layouts import Node
from device.loader import replaced, with_entries_in_front
from harness.cli import Hbsign
from harness.process import run
from harness.vectors import OWN, read, third_party
from m4meter import INPUTS, SCHEMES

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
COMPILERS = {"gcc": ["gcc"], "clang": ["clang"], "big-endian": ["powerpc-linux-gnu-gcc", "-static"]}
OIDS = {"hss": "2a864886f70d0109100311", "xmss": "2b06010505070622", "xmssmt": "2b06010505070623"}


@pytest.fixture(scope="module")
def files(binary, tmp_path_factory):
    """A copy, away from the sources."""
    return shutil.copytree(binary.parent / "amalgamation", tmp_path_factory.mktemp("amalgamation") / "files")


@cache
def build(files, compiler, *sources):
    """Gives the command that runs the program."""
    program = files / f"{Path(sources[0]).stem}-{compiler}"
    run(*COMPILERS[compiler], *STRICT, "-O2", "-I.", *sources, "-o", program, cwd=files)
    return ["qemu-ppc", program] if compiler == "big-endian" else [program]


@pytest.mark.parametrize(
    ("compiler", "source"),
    [
        *((compiler, "own") for compiler in COMPILERS),
        ("gcc", "third-party"),
        ("clang", "third-party"),
        pytest.param("big-endian", "third-party", marks=pytest.mark.slow),
    ],
)
def test_the_two_files_give_every_vector_its_verdict(files, compiler, source):
    vectors = read(OWN / "verify" if source == "own" else third_party("verify"))
    packed = bytearray()
    for vector in vectors:
        fields = [bytes.fromhex(vector[name]) for name in INPUTS]
        packed += bytes([SCHEMES[vector["scheme"]]]) + b"".join(len(field).to_bytes(4) + field for field in fields)
    command = build(files, compiler, Path(__file__).with_name("verdicts.c"), "hbs_verify.c")
    verdicts = run(*command, stdin=bytes(packed)).stdout
    assert [v["id"] for v, verdict in zip(vectors, verdicts, strict=True) if (verdict == "1") != v["valid"]] == []


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("scheme", ["LMS", "XMSS"])
def test_the_build_options_apply_to_the_two_files(files, compiler, scheme):
    options = [f"-DHBS_WITH_{name}=0" for name in (scheme, "SHA512", "SHAKE", "BACKEND", "EXTRA_SETS")]
    options += ["-DHBS_SMALL=1", "-DHBS_WITH_WATCHDOG=1", "-ffreestanding"]
    run(compiler, *STRICT, *options, "-c", "hbs_verify.c", "-o", "small.o", cwd=files)
    needed = set(run("nm", "--undefined-only", "--just-symbols", files / "small.o").stdout.split())
    assert needed - {"_GLOBAL_OFFSET_TABLE_"} == {"memcpy", "memset", "memcmp", "hbs_feed_watchdog"}


def test_all_the_files_build_together_too(files):
    run("gcc", "hbsverify.c", "hbs_verify.c", "-o", "together", cwd=files)
    assert "usage: hbsverify KEY FILE [SIGNATURE]" in run(files / "together", code=2).stderr


@pytest.fixture(scope="module")
def publisher(binary, tmp_path_factory):
    hbsign = Hbsign(tmp_path_factory.mktemp("publisher"))
    for name in ("key", "other"):
        hbsign.keygen(name, "5/4")
    hbsign.write("app.bin", bytes(range(256)) * 600)
    hbsign("sign", "--key", "key", "app.bin")
    hbsign("sign", "--key", "key", "app.bin", "--format", "image", "--image-version", "1.2.3", "-o", "app.img")
    return hbsign


@pytest.fixture(params=["gcc", "big-endian"])
def hbsverify(request, files, publisher):
    command = build(files, request.param, "hbsverify.c")
    return lambda *arguments, code=0: run(*command, *arguments, cwd=publisher.dir, code=code)


def pem(scheme, key):
    algorithm = Node(0x30, children=[Node(0x06, bytes.fromhex(OIDS[scheme]))])
    der = Node(0x30, children=[algorithm, Node(0x03, b"\0" + key)]).der()
    return b"-----BEGIN PUBLIC KEY-----\n" + base64.encodebytes(der) + b"-----END PUBLIC KEY-----\n"


def test_hbsverify_gives_the_vectors_their_verdicts(files, tmp_path):
    command = build(files, "gcc", "hbsverify.c")
    for vector in read(OWN / "verify"):
        if vector["scheme"] in OIDS:
            key, message, signature = (bytes.fromhex(vector[name]) for name in INPUTS)
            for name, data in (("key", pem(vector["scheme"], key)), ("file", message), ("file.sig", signature)):
                (tmp_path / name).write_bytes(data)
            code = run(*command, "key", "file", cwd=tmp_path, code=None).code
            assert code in ((0,) if vector["valid"] else (1, 2)), vector["id"]


def test_hbsverify_checks_a_raw_signature(hbsverify, publisher):
    assert hbsverify("key.pub", "app.bin").stdout == "app.bin: valid\n"
    content, signature = publisher.read("app.bin"), publisher.read("app.bin.sig")
    hbsverify("key.pub", publisher.write("copy", content), "app.bin.sig")
    assert "no .sig file" in hbsverify("key.pub", "copy", code=1).stderr
    assert hbsverify("other.pub", "app.bin", code=1).stdout == ""
    for changed in (content[:-1], content + b"\0", b""):
        hbsverify("key.pub", publisher.write("copy", changed), "app.bin.sig", code=1)
    for changed in (signature[:-1], signature + b"\0", signature + bytes(1 << 20), b""):
        hbsverify("key.pub", "app.bin", publisher.write("copy", changed), code=1)


def test_hbsverify_checks_an_image_and_allows_nothing_beside_it(hbsverify, publisher):
    image = publisher.read("app.img")
    assert hbsverify("key.pub", "app.img").stdout == "app.img: valid image, version 1.2.3+0\n"
    hbsverify("other.pub", "app.img", code=1)
    confirmed = b"\x01" + b"\xff" * 7 + bytes.fromhex("77c295f360d2ef7f3552500f2cb67980")
    ecdsa = [(0x01, bytes(32)), (0x22, bytes(71))]
    ml_dsa = (0x105, bytes(4627))
    hbsverify("key.pub", publisher.write("copy.img", with_entries_in_front(image, ml_dsa)))
    for good in (image + b"\xff" * 5000, image + b"\xff" * 9 + confirmed, with_entries_in_front(image, *ecdsa)):
        hbsverify("key.pub", publisher.write("copy.img", good))
    for bad in (replaced(image, 20, b"\x09"), replaced(image, 100_000, b"?"), image[:-1]):
        hbsverify("key.pub", publisher.write("copy.img", bad), code=1)
    entries = [[(0x7777, b"extra")], [(0x22, bytes(4096))], [(0x10, bytes(32))], [(0x48A2, b"junk")], ecdsa * 20]
    added = [with_entries_in_front(image, *extra) for extra in (*entries, [ml_dsa] * 3)]
    for bad in (*added, image + b"extra", image + b"\xff" * 5000 + b"\0"):
        assert "unsigned data" in hbsverify("key.pub", publisher.write("copy.img", bad), code=1).stderr


@pytest.mark.parametrize(("params", "options"), [("5/4", ["--bare-lms"]), ("XMSSMT-SHA2_20/4_256", ["--tune", 8])])
def test_hbsverify_takes_the_other_kinds_of_image(files, hbsign, params, options):
    public = hbsign.keygen("key", params)
    hbsign("sign", "--key", "key", hbsign.write("app.bin", bytes(range(256))), "--format", "image", *options)
    run(*build(files, "gcc", "hbsverify.c"), public, "app.bin.img", cwd=hbsign.dir)


def test_hbsverify_gives_no_verdict_on_what_it_cannot_read(hbsverify, publisher):
    key = publisher.read("key.pub")
    hbsverify(publisher.write("copy.pub", b"Our key:\r\n" + key.replace(b"\n", b"\r\n")), "app.bin")
    unknown_set = pem("hss", struct.pack(">III", 1, 99, 3) + bytes(48))
    for bad in (
        b"",
        key[:-30],
        key + publisher.read("other.pub"),
        key + b"\0",
        key.replace(b"M", b"*", 1),
        unknown_set,
    ):
        assert "PEM public key" in hbsverify(publisher.write("copy.pub", bad), "app.bin", code=2).stderr
    for arguments in (["gone", "app.bin"], ["key.pub", "gone"], ["key.pub", "app.bin", "gone"], ["key.pub", "."]):
        hbsverify(*arguments, code=2)
    hbsverify("key.pub", ".", "app.bin.sig", code=2)
