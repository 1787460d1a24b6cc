"""--add-signature on imgtool's images, and Infineon's entries, judged by those projects' tools."""

import hashlib
import random
import re
import sys
from contextlib import closing

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from intelhex import IntelHex

from cli.formats import layouts
from cli.formats.layouts import INPUTS, LOADERS, SAMPLES, Image, flipped, raw_key
from harness import ROOT
from harness.cli import Hbsign
from harness.peers import Signed
from harness.process import run
from harness.service import Service, grant, token_of

FIRMWARE = b"\x00\x80\x00\x20" + random.Random(2).randbytes(70_000)
SLOT = 0x20000
ADD = ("sign", "--key", "key", "--force", "--add-signature", "--format")


@pytest.fixture(scope="module")
def fleet(binary, tmp_path_factory):
    """A user with an ECDSA key for imgtool, and an LMS key."""
    user = Hbsign(tmp_path_factory.mktemp("fleet"), binary)
    user.keygen(params="10/8")
    user.write("app.bin", FIRMWARE)
    key = ec.generate_private_key(ec.SECP256R1())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    user.write("ecdsa.pem", key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    user.write("ecdsa.pub", key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo))
    return user


def imgtool(user, *arguments):
    return run(sys.executable, "-m", "imgtool.main", *arguments, cwd=user.dir).stdout


def theirs(user, name, *options, slot=SLOT):
    usual = "-k ecdsa.pem --version 1.2.3 --security-counter 5 --header-size 0x200 --pad-header --align 8"
    imgtool(user, "sign", *usual.split(), "-S", slot, *options, "app.bin", name)
    return name


def memory(user, name):
    return IntelHex(str(user.dir / name)).todict() if name.endswith(".hex") else dict(enumerate(user.read(name)))


@pytest.mark.parametrize(
    "format, suffix, options",
    [
        ("mcuboot-lms", ".bin", ()),
        ("mcuboot-lms", ".bin", ("--pad",)),
        ("infineon", ".bin", ("--confirm", "--erased-val", "0")),
        ("image", ".bin", ("--dependencies", "(1, 2.0.0)", "--custom-tlv", "0xa0", "vendor")),
        ("mcuboot-lms", ".hex", ("--hex-addr", "0xc000")),
        ("image", ".hex", ("--hex-addr", "0x800fff0", "--confirm")),
        ("image", ".hex", ("--hex-addr", "0xc000", "--confirm", "--erased-val", "0")),
        ("image", ".hex", ("--hex-addr", "0xc000", "--test", "--erased-val", "0")),
    ],
)
def test_the_classical_signature_and_the_trailer_stay_as_they_were(fleet, format, suffix, options):
    before = memory(fleet, theirs(fleet, "signed" + suffix, *options))
    fleet(*ADD, format, "signed" + suffix, "-o", "hybrid" + suffix)
    assert "correctly validated" in imgtool(fleet, "verify", "-k", "ecdsa.pem", "hybrid" + suffix)
    record = fleet.json("verify", "--pub", "key.pub", "--format", format, "hybrid" + suffix)
    assert (record["image_version"], record["security_counter"]) == ("1.2.3", 5)

    # Only the area's size and the new entries differ, and no other address is written.
    after, area = memory(fleet, "hybrid" + suffix), min(before) + record["signed_size"]
    old_end, new_end = (area + flash[area + 2] + 256 * flash[area + 3] for flash in (before, after))
    assert new_end - old_end == 36 + 4 + (1456 if format == "image" else 1452)
    for address in area + 2, area + 3, *range(old_end, new_end):
        before[address] = after[address]
    assert after == before


def test_the_added_entries_are_a_key_hash_and_a_signature_on_the_image_hash(fleet, pyhsslms):
    original = Image(fleet.read(theirs(fleet, "signed.bin")))
    fleet(*ADD, "mcuboot-lms", "signed.bin", "--tune", 4, "--tune-in", "randomizer")
    *kept, key_hash, (kind, signature) = Image(fleet.read("signed.bin.img")).unprotected
    key = raw_key(fleet.read("key.pub"))[4:]
    assert (kept, key_hash, kind) == (original.unprotected, (1, hashlib.sha256(key).digest()), layouts.TLV_MCUBOOT_LMS)
    assert pyhsslms.verify(Signed("lms", key, hashlib.sha256(original.signed).digest(), signature))


def test_two_keys_of_one_kind_can_sign_one_image(fleet):
    fleet.keygen("successor", "5/4")
    fleet("sign", "--key", "successor", "app.bin", "--format", "image", "-o", "one.img")
    index = fleet.json(*ADD, "image", "one.img", "-o", "two.img")["index"]
    for key in "key", "successor":
        assert fleet.json("verify", "--pub", f"{key}.pub", "--format", "image", "two.img")["valid"]
    assert fleet("--json", "audit", "key", "two.img").records[0]["index"] == index


def test_a_bare_signature_is_found_behind_another_keys(fleet):
    fleet.keygen("bare", "5/4")
    fleet("sign", "--key", "key", "app.bin", "--format", "image", "--security-counter", 1, "-o", "first.img")
    fleet("sign", "--key", "bare", "first.img", "--format", "image", "--add-signature", "--bare-lms", "-o", "both.img")
    verify = ("verify", "--pub", "bare.pub", "--format", "image", "both.img")
    verdict = fleet.json(*verify)
    assert "below the minimum" in fleet.json(*verify, "--min-security-counter", 2, code=1)["error"]
    record = fleet.json("inspect", "--pub", "bare.pub", "both.img")
    assert (record["scheme"], record["chain_steps"]) == ("lms", verdict["chain_steps"])
    assert record["key_hash"] == hashlib.sha256(raw_key(fleet.read("bare.pub"))[4:]).hexdigest()


@pytest.mark.parametrize("format", ["image", "mcuboot-lms"])
@pytest.mark.parametrize("name, hash", [("other-hash.bin", "sha512"), ("clear-image.hex", "sha256"), ("", "sha384")])
def test_other_hashes_and_clear_images_get_a_signature(fleet, pyhsslms, format, name, hash):
    if name:
        given, classical = INPUTS / name, (INPUTS / name).with_suffix(".pub")
    else:
        imgtool(fleet, "keygen", "-k", classical := "p384.pem", "-t", "ecdsa-p384")
        given = theirs(fleet, "p384.bin", "-k", classical)
    fleet(*ADD, format, given, "-o", "hybrid.bin")
    image = Image(fleet.read("hybrid.bin"))
    message = image.signed if format == "image" else hashlib.sha256(image.signed).digest()
    scheme, key = (
        ("hss", raw_key(fleet.read("key.pub"))) if format == "image" else ("lms", raw_key(fleet.read("key.pub"))[4:])
    )
    assert pyhsslms.verify(Signed(scheme, key, message, image.unprotected[-1][1]))
    assert "correctly validated" in imgtool(fleet, "verify", "-k", classical, "hybrid.bin")

    verify = ("verify", "--pub", "key.pub", "--format", format)
    assert "encrypted_body_checked" not in fleet.json(*verify, "hybrid.bin")
    fleet(*verify, fleet.write("bad.bin", flipped(fleet.read("hybrid.bin"), 600)), code=1)
    record = fleet.json("inspect", "hybrid.bin")
    assert (record["hash_function"], record["image_hash"]) == (hash, hashlib.new(hash, image.signed).hexdigest())
    assert fleet("--json", "audit", "key", "hybrid.bin").records[0]["finding"] == "logged"
    assert ("is encrypted" if "clear" in name else "does not have the hash") in refused(fleet, "bad.bin")


@pytest.mark.sanitized
@pytest.mark.parametrize("format, suffix, options", [("image", ".bin", ()), ("mcuboot-lms", ".hex", ("-x", "0xc000"))])
def test_an_encrypted_image_is_signed_and_verified_by_its_clear_twin(fleet, format, suffix, options):
    secret = theirs(fleet, "secret" + suffix, "--encrypt", "ecdsa.pub", *options)
    twin = theirs(fleet, "twin" + suffix, "--encrypt", "ecdsa.pub", "--clear", *options)
    index = fleet.json(*ADD, format, secret, "--plain", twin, "-o", "hybrid.bin")["index"]
    hybrid, before, clear = (Image(bytes(memory(fleet, name).values())) for name in ("hybrid.bin", secret, twin))
    assert hybrid.signed == before.signed != clear.signed and hybrid.unprotected[:-2] == before.unprotected

    # What a loader has after decrypting verifies by itself.
    verify = ("verify", "--pub", "key.pub", "--format", format)
    decrypted = fleet.json(*verify, fleet.write("decrypted.bin", clear.with_unprotected(hybrid.unprotected)))
    assert fleet.json(*verify, "hybrid.bin", "--plain", twin) == decrypted | {"encrypted_body_checked": False}
    assert "--plain" in fleet.json(*verify, "hybrid.bin", code=1)["hint"]
    assert fleet.json("inspect", "hybrid.bin")["encrypted"] and not fleet.json("inspect", twin)["encrypted"]
    assert (
        fleet.json("inspect", "hybrid.bin", "--pub", "key.pub", "--plain", twin)["chain_steps"]
        == decrypted["chain_steps"]
    )
    assert decrypted["index"] == index
    assert fleet("--json", "audit", "key", "hybrid.bin", "--plain", twin).records[0]["finding"] == "logged"
    fleet("audit", "key", "hybrid.bin", code=1)

    other = fleet.write("other.bin", flipped(clear.with_unprotected(clear.unprotected), 600))
    for wrong in other, secret, "app.bin":
        fleet(*verify, "hybrid.bin", "--plain", wrong, code=1)
        assert "--clear" in refused(fleet, secret, "--plain", wrong)
    fleet(*verify, fleet.write("bad.bin", flipped(fleet.read("hybrid.bin"), 20)), "--plain", twin, code=1)
    assert "not encrypted" in refused(fleet, theirs(fleet, "signed.bin"), "--plain", twin)
    fleet(*verify, "hybrid.bin", "--plain", "signed.bin")


def test_a_twin_is_refused_for_an_image_that_is_not_encrypted(fleet):
    twin = theirs(fleet, "twin.bin", "--encrypt", "ecdsa.pub", "--clear")
    verify = ("verify", "--pub", "key.pub", "--plain", "app.bin", "--format")
    for image in theirs(fleet, "signed.bin"), twin:
        assert "not encrypted" in refused(fleet, image, "--plain", twin)
        fleet(*ADD, "image", image, "-o", "hybrid.bin")
        assert "not encrypted" in fleet.json(*verify, "image", "hybrid.bin", code=2)["error"]
        fleet(*verify, "image", fleet.write("bad.bin", flipped(fleet.read("hybrid.bin"), 600)), code=1)
    assert "--plain means nothing" in fleet.json(*verify, "wolfboot", "hybrid.bin", code=2)["error"]


def test_a_twin_travels_to_the_service_which_refuses_what_the_command_does(fleet, new_hbsign):
    secret = fleet.dir / theirs(fleet, "secret.bin", "--encrypt", "ecdsa.pub")
    twin = fleet.dir / theirs(fleet, "twin.bin", "--encrypt", "ecdsa.pub", "--clear")
    with closing(Service(fleet, {"grants": [grant(formats=["image"])]})) as service:
        remote = service.client(new_hbsign("remote"), token_of("ci"))
        remote(*ADD, "image", secret, "--plain", twin, "--embed-key", "-o", "hybrid.bin")
        build = ("sign", "--key", "key", "--format", "image")
        assert "is text" in remote.json(*build, remote.write("text", "404\n"), code=2)["error"]
        remote(*build, INPUTS / "app.elf", "-o", "app.srec")
    verify = ("verify", "--pub", fleet.dir / "key.pub", "--format", "image")
    remote(*verify, "hybrid.bin", "--plain", twin)
    assert remote.json(*verify, "app.srec")["address_signed"]


@pytest.mark.parametrize("format, prefix", [("image", 0), ("mcuboot-lms", 4)])
def test_an_embedded_key_takes_the_place_of_its_hash(fleet, format, prefix):
    key = raw_key(fleet.read("key.pub"))[prefix:]
    fleet(*ADD, format, theirs(fleet, "signed.bin"), "--embed-key", "-o", "added.bin")
    fleet("sign", "--key", "key", "--force", "--format", format, "app.bin", "--embed-key", "-o", "built.bin")
    for name in "added.bin", "built.bin":
        assert Image(fleet.read(name)).unprotected[-2] == (0x02, key)
        fleet("verify", "--pub", "key.pub", "--format", format, name)
        record = fleet.json("inspect", name)
        assert (record["embedded_key"], record["key_hash"]) == (True, hashlib.sha256(key).hexdigest())


def test_entries_of_ones_own_are_signed_as_imgtool_signs_them(fleet):
    expected = Image(
        fleet.read(theirs(fleet, "signed.bin", "--custom-tlv", "0xa0", "0x01ab", "--custom-tlv", "4660", "v"))
    )
    sign = ("sign", "--key", "key", "--force", "--format", "mcuboot-lms", "app.bin", "--image-version", "1.2.3")
    fleet(*sign, "--security-counter", 5, "--tlv", "0xa0=01ab", "--tlv", "4660=76")
    assert Image(fleet.read("app.bin.img")).signed == expected.signed
    record = fleet.json("verify", "--pub", "key.pub", "--format", "mcuboot-lms", "app.bin.img")
    assert record["tlv"] == ["0x00a0=01ab", "0x1234=76"]
    for tag in "0x50", "0x9f", "0x100", "0x48a0", "0x48b0", "0xffff", "0x10000":
        assert "TAG=HEX" in fleet.json(*sign, "--tlv", f"{tag}=00000000", code=2)["hint"]
    long = "00" * 40_000
    assert "65535" in fleet.json(*sign, "--tlv", f"0xa0={long}", "--tlv", f"0xa1={long}", code=2)["error"]


def refused(user, *arguments):
    before = user.json("status", "key")["next_index"]
    refusal = user.json(*ADD, "mcuboot-lms", *arguments, code=2)
    assert user.json("status", "key")["next_index"] == before
    return refusal["error"] + refusal["hint"]


def test_a_slot_may_be_filled_up_to_its_trailer_and_no_further(fleet):
    image = fleet.read(theirs(fleet, "signed.bin"))
    for trailer, magic in (3120, "77c295f360d2ef7f3552500f2cb67980"), (12448, "20002de15d29410b8d77679c110f1f8a"):
        blanks = b"\xff" * (1492 + trailer - 16)
        fleet(*ADD, "mcuboot-lms", fleet.write("full.bin", image + blanks + bytes.fromhex(magic)))
        fleet.write("tight.bin", image + blanks[1:] + bytes.fromhex(magic))
        assert f"room for 1491 before a trailer of {trailer}" in refused(fleet, "tight.bin")
    fleet(*ADD, "mcuboot-lms", "tight.bin", "--slot-size", len(image) + 1492)
    assert "1 more than --slot-size" in refused(fleet, "signed.bin", "--slot-size", len(image) + 1491)
    fleet(*ADD, "mcuboot-lms", "tight.bin", "--trailer-size", 12447)
    assert "trailer takes" in refused(fleet, "signed.bin", "--slot-size", len(image) + 1492 + 3119)
    assert "other data" in refused(fleet, fleet.write("joined.bin", image + FIRMWARE))


@pytest.mark.sanitized
def test_an_image_that_must_not_be_signed_is_refused_with_the_remedy(fleet):
    assert "--plain" in refused(fleet, theirs(fleet, "secret.bin", "--encrypt", "ecdsa.pub"))
    assert "leave it out" in refused(fleet, "app.bin")
    image = Image(fleet.read(theirs(fleet, "signed.bin")))
    for option in (
        "--image-version 2",
        "--security-counter 9",
        "--header-size 512",
        "--header-in-place",
        "--tlv 0xa0=01",
    ):
        assert "stay as they are" in refused(fleet, "signed.bin", *option.split())
    assert "--tune-in" not in fleet.json(*ADD, "image", "signed.bin", "--tune", 4, code=2)["hint"]
    assert "--tune-in randomizer" in refused(fleet, "signed.bin", "--tune", 4)
    assert "--add-signature" in fleet.json("sign", "--key", "key", "--format", "image", "signed.bin", code=2)["hint"]

    whole = image.with_unprotected(image.unprotected)
    assert "does not have the hash" in refused(fleet, fleet.write("bad.bin", flipped(whole, 600)))
    assert "cut short" in refused(fleet, fleet.write("bad.bin", whole[:-1]))
    assert "no SHA-256" in refused(fleet, fleet.write("bad.bin", image.with_unprotected(image.unprotected[1:])))
    crowded = image.with_unprotected([*image.unprotected, *[(0x105, bytes(4627))] * 14])
    assert "65535" in refused(fleet, fleet.write("bad.bin", crowded))

    doubled = bytearray(image.signed + image.signed[-8:])
    doubled[10] = doubled[-18] = 20
    image.signed = bytes(doubled)
    rehashed = image.with_unprotected([(layouts.TLV_SHA256, hashlib.sha256(doubled).digest())])
    assert "doubled" in refused(fleet, fleet.write("bad.bin", rehashed))


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "format, image, key",
    [
        ("infineon", LOADERS / "infineon-lms.bin", LOADERS / "infineon-lms.raw"),
        ("mcuboot-lms", SAMPLES / "mcuboot-dual-ecdsa-lms.img", SAMPLES / "mcuboot-dual-lms.raw"),
    ],
)
def test_their_images_verify_and_with_a_changed_byte_do_not(hbsign, format, image, key):
    verify, data = ("verify", "--pub", key, "--scheme", "lms", "--format", format), image.read_bytes()
    size = hbsign.json(*verify, image)["signed_size"]
    for offset in 0, 20, 100, size // 2, size - 1, len(data) - 500:
        hbsign(*verify, hbsign.write("damaged", flipped(data, offset)), code=1)
    assert hbsign.json("inspect", image)["format"] == format

    parts, wrong = Image(data), (layouts.TLV_SHA256, bytes(32))
    others = [entry for entry in parts.unprotected if entry[0] != layouts.TLV_SHA256]
    for entries in others, [wrong, *others], [*parts.unprotected, wrong]:
        damaged = hbsign.write("damaged", parts.with_unprotected(entries))
        assert "SHA-256 entry" in hbsign.json(*verify, damaged, code=1)["error"]


def test_inspect_shows_each_signature_with_its_own_key_hash(hbsign):
    image = SAMPLES / "mcuboot-dual-ecdsa-lms.img"
    classical, ours = (value.hex() for kind, value in Image(image.read_bytes()).unprotected if kind == 1)
    expected = [f"ecdsa with key hash {classical}", f"lms (mcuboot-lms) with key hash {ours}"]
    record = hbsign.json("inspect", image)
    assert (record["signatures"], record["key_hash"]) == (expected, ours)


INFINEON = [("lms", "5/8", 0x100), ("xmss", "XMSS-SHA2_10_256", 0x101)]


def infineon_image(hbsign, scheme, params):
    hbsign.keygen(params=params)
    hbsign("pubkey", "key", "--format", "lms" if scheme == "lms" else "raw", "-o", "key.raw")
    options = ("--format", "infineon", "--header-size", "0x400", "--security-counter", 1)
    hbsign("sign", "--key", "key", LOADERS / "app.bin", *options, "-o", "signed.bin")
    return hbsign.read("signed.bin")


@pytest.mark.parametrize("scheme, params, kind", INFINEON)
def test_infineon_is_a_bare_signature_on_the_image_hash(hbsign, bouncycastle, scheme, params, kind):
    image = Image(infineon_image(hbsign, scheme, params))
    digest = hashlib.sha256(image.signed).digest()
    assert bouncycastle.verify(Signed(scheme, hbsign.read("key.raw"), digest, dict(image.unprotected)[kind]))
    assert hbsign.json("verify", "--pub", "key.pub", "--format", "infineon", "signed.bin")["valid"]
    assert "--format infineon" in hbsign.json("verify", "--pub", "key.pub", "signed.bin", code=2)["hint"]


@pytest.mark.parametrize("params", ["5/4,5/4", "XMSSMT-SHA2_20/4_256"])
def test_infineon_has_no_entry_for_a_key_of_several_trees(hbsign, params):
    hbsign.keygen(params=params)
    refusal = hbsign.json("sign", "--key", "key", "--format", "infineon", hbsign.write("a", FIRMWARE), code=2)
    assert "one level" in refusal["error"]


def test_the_cmake_snippet_of_the_manual_signs_what_was_built(hbsign):
    (snippet,) = re.findall(r"```cmake\n(.*?)```", (ROOT / "docs/boot-images.md").read_text(), re.DOTALL)
    hbsign.keygen("boot")
    hbsign.write("main.c", "int main(void) { return 0; }")
    start = "cmake_minimum_required(VERSION 3.21)\nproject(app VERSION 1.4.0 LANGUAGES C)\n"
    hbsign.write("CMakeLists.txt", f"{start}add_executable(app main.c)\n{snippet}")
    env = hbsign.environment({"PATH": f"{hbsign.binary.parent}:{hbsign.env['PATH']}"})
    for command in "cmake -G Ninja -B build", "cmake --build build", "cmake --build build":
        run(*command.split(), cwd=hbsign.dir, env=env)
    assert hbsign.json("verify", "--pub", "boot.pub", "--format", "image", "build/app.img")["image_version"] == "1.4.0"
    run("objcopy", "-O", "binary", "--gap-fill=0xff", "build/app", "build/app.bin", cwd=hbsign.dir)
    assert Image(hbsign.read("build/app.img")).body == hbsign.read("build/app.bin")
    assert hbsign.json("status", "boot")["next_index"] == 1
