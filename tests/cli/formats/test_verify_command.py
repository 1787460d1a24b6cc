"""`verify`: verdicts, exit codes and hints, across all formats."""

import os
import shutil
from pathlib import Path

import pytest

from cli.formats.layouts import SAMPLES, Image, Node, SignedData, flipped, raw_key
from harness import vectors
from harness.peers import Signed


@pytest.fixture
def user(hbsign):
    """A user with the sample files and no store."""
    shutil.copytree(SAMPLES, hbsign.dir, dirs_exist_ok=True)
    return hbsign


def cose_signed(data):
    payload = data.index((SAMPLES / "app.bin").read_bytes())
    return [*range(2, 7), *range(payload - 2, payload + 40)]


def part_of(data, part):
    return range(data.index(part), data.index(part) + len(part))


# The file to change, the arguments that verify it, and the offsets of its signed bytes.
CONTAINERS = {
    "raw": ("app.bin", "hss.pub app.bin", lambda data: range(len(data))),
    "image": ("hss.img", "hss.pub hss.img --format image", lambda data: range(len(Image(data).signed))),
    "mcuboot-lms": (
        "mcuboot.img",
        "mcuboot.pub mcuboot.img --format mcuboot-lms",
        lambda data: range(len(Image(data).signed)),
    ),
    "cms": (
        "app.bin.p7s",
        "hss.pub app.bin --format cms",
        lambda data: part_of(data, SignedData(data).attributes.der()),
    ),
    "cms content": ("app.bin", "hss.pub app.bin --format cms", lambda data: range(len(data))),
    "cose": ("app.bin.cose", "hss.pub app.bin.cose --format cose", cose_signed),
    "x509": ("hss.crt", "hss.pub hss.crt --format x509", lambda data: part_of(data, Node.parse(data)[0].der())),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_changing_any_signed_byte_exits_with_1(user, name):
    file, arguments, signed_offsets = CONTAINERS[name]
    original = user.read(file)
    assert user.json("verify", "--pub", *arguments.split())["valid"]
    for offset in signed_offsets(original):
        user.write(file, flipped(original, offset, 1 << offset % 8))
        assert set(user.json("verify", "--pub", *arguments.split(), code=1)) == {"valid", "error", "hint"}


def test_verify_needs_no_store_and_reports_the_signature(user):
    record = user.json("verify", "--pub", "hss.pub", "app.bin")
    assert list(record) == ["valid", "params", "index", "chain_steps"]
    assert (record["params"], record["index"]) == ("LMS_SHA256_M32_H5/LMOTS_SHA256_N32_W4", 0)
    assert not user.store.exists() and not user.witness.exists()
    assert user("verify", "-q", "--pub", "hss.pub", "app.bin").stdout == ""


def test_the_vectors_of_independent_signers_get_their_verdicts(hbsign):
    for vector in vectors.read(vectors.OWN / "verify"):
        for field in "public_key", "message", "signature":
            hbsign.write(field, bytes.fromhex(vector[field]))
        arguments = ["--pub", "public_key", "message", "--sig", "signature", "--scheme", vector["scheme"]]
        assert hbsign.json("verify", *arguments, code=0 if vector["valid"] else 1)["valid"] == vector["valid"]


@pytest.mark.parametrize("piped", ["hss.pub", "app.bin", "app.bin.sig"])
def test_any_one_file_can_come_from_standard_input(user, piped):
    arguments = ["-" if word == piped else word for word in "--pub hss.pub app.bin --sig app.bin.sig".split()]
    assert "yes" in user("verify", *arguments, stdin=user.read(piped)).stdout


@pytest.mark.sanitized
@pytest.mark.parametrize("size", [0, 3, 100, 2351, 2353, 2 << 20])
def test_a_signature_of_the_wrong_length_is_not_valid(user, size):
    user.write("app.bin.sig", user.read("app.bin.sig")[:size].ljust(size, b"\0"))
    assert user.json("verify", "--pub", "hss.pub", "app.bin", code=1)["valid"] is False


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("--pub missing app.bin", "cannot read the public key"),
        ("--pub hss.pub missing", "cannot read the file"),
        ("--pub hss.pub app.hex", "cannot read the signature"),
        ("--pub hss.pub .", "directory"),
        ("--pub hss.pub -", "no name to find a signature by"),
        ("--pub - - --sig app.bin.sig", "only one file"),
        ("--pub hss.pub app.bin --min-security-counter 1", "means nothing to --format raw"),
        ("--pub hss.pub hss.img --format image --sig app.bin.sig", "means nothing to --format image"),
        ("--pub hss.pub app.bin.p7s --format cms", "detached"),
        ("--pub hss.pub app.bin --format cms --extract out", "nothing to extract"),
        ("--pub xmss.pub app.bin --format cms", "needs an HSS key"),
        ("--pub xmss.pub app.bin --format lms", "needs an LMS key"),
    ],
)
def test_unusable_input_exits_with_2_and_gives_no_verdict(user, arguments, cause):
    refusal = user.json("verify", *arguments.split(), code=2)
    assert cause in refusal["error"] and refusal["hint"] and "valid" not in refusal


@pytest.mark.parametrize(
    "arguments, code, hint",
    [
        ("hss.img", 2, "--format image"),
        ("mcuboot.img", 2, "--format mcuboot-lms"),
        ("app.bin.cose", 2, "--format cose"),
        ("hss.crt", 2, "--format x509"),
        ("app.bin --sig app.bin.p7s", 1, "--format cms"),
        ("mcuboot.img --format image", 1, "--format mcuboot-lms"),
        ("hss.img --format cose", 1, "--format image"),
        ("app.bin.sig", 2, "--sig"),
    ],
)
def test_a_container_without_its_format_gets_a_hint_and_no_success(user, arguments, code, hint):
    assert hint in user.json("verify", "--pub", "hss.pub", *arguments.split(), code=code)["hint"]


@pytest.mark.parametrize(
    "arguments, code, hint",
    [
        ("--format cms --sig missing", 2, "check the path"),
        ("--format cms --sig .", 2, "not a directory"),
        ("--format cms --extract app.hex", 2, "--force"),
        ("--format cose", 1, "app.bin.cose"),
    ],
)
def test_a_p7s_beside_the_file_displaces_no_better_hint(user, arguments, code, hint):
    assert hint in user.json("verify", "--pub", "hss.pub", "app.bin", *arguments.split(), code=code)["hint"]


@pytest.mark.parametrize(
    "arguments", ["app.bin --sig -", "- --format x509", "- --format cose", "- --format cms --extract out"]
)
def test_a_piped_signature_or_container_is_not_copied_beyond_its_limit(user, arguments):
    refusal = user("verify", "--pub", "hss.pub", *arguments.split(), stdin=bytes(66 << 20), code=2)
    assert '"-" is larger than' in refusal.stderr


def test_a_file_that_only_claims_to_be_empty_is_read(hbsign):
    hbsign.keygen()
    hbsign("sign", "--key", "key", hbsign.write("empty", b""))
    hbsign("verify", "--pub", "key.pub", "/proc/version", "--sig", "empty.sig", code=1)
    hbsign("sign", "--key", "key", "/proc/version", "-o", "version.sig")
    hbsign("verify", "--pub", "key.pub", hbsign.write("version", Path("/proc/version").read_bytes()))


def test_a_file_that_grows_during_verification_gets_no_verdict(user):
    os.mkfifo(user.dir / "pipe")
    verification = user.start("verify", "--pub", "hss.pub", "app.bin", "--sig", "pipe")
    # The pipe opens once the command has taken the file's size.
    with (user.dir / "pipe").open("wb") as pipe:
        user.write("app.bin", user.read("app.bin") + b"unsigned")
        pipe.write(user.read("app.bin.sig"))
    assert "changed while" in verification.wait(code=6).stderr


def test_a_missing_signature_points_to_the_one_that_exists(user):
    (user.dir / "app.bin.sig").unlink()
    assert "--format cms" in user.json("verify", "--pub", "hss.pub", "app.bin", code=2)["hint"]
    user.write("app.hex.tuned.sig", b"")
    assert "app.hex.tuned" in user.json("verify", "--pub", "hss.pub", "app.hex", code=2)["hint"]


def test_bare_lms_takes_the_pem_key_or_the_bare_one_and_is_never_guessed(user):
    user.write("bare.sig", user.read("app.bin.sig")[4:])
    user.write("bare.key", raw_key(user.read("hss.pub"))[4:])
    files = ["app.bin", "--sig", "bare.sig"]
    assert user.json("verify", "--pub", "hss.pub", *files, "--format", "lms")["valid"]
    assert user.json("verify", "--pub", "bare.key", *files, "--scheme", "lms")["valid"]
    assert "--format lms" in user.json("verify", "--pub", "hss.pub", *files, code=1)["hint"]


def test_a_research_variant_needs_the_experimental_flag_and_enters_no_standard_container(hbsign):
    variant = hbsign("params", "--experimental", "--json").records[-1]["params"]
    hbsign.keygen("key", variant, "--experimental")
    hbsign.write("file", b"content")
    hbsign("sign", "--key", "key", "file", "--experimental")
    assert "--experimental" in hbsign.json("verify", "--pub", "key.pub", "file", code=2)["hint"]
    assert hbsign.json("verify", "--pub", "key.pub", "file", "--experimental")["params"] == variant
    refusal = hbsign.json("cert", "self-sign", "--key", "key", "--subject", "x", "--experimental", code=2)
    assert "research variant" in refusal["error"]


def test_wolfboot_gets_a_raw_key_and_a_raw_signature_on_its_digest_file(hbsign, pyhsslms):
    hbsign.keygen("boot", "5/8,5/8")
    key = hbsign("pubkey", "boot", "--format", "raw").output
    digest = hbsign.write("app_v1_digest.bin", bytes(range(32)))
    hbsign("sign", "--key", "boot", digest, "-o", "app_v1.sig", "--tune", 8, "--tune-in", "randomizer")
    assert len(key) == 60
    assert pyhsslms.verify(Signed("hss", key, bytes(range(32)), hbsign.read("app_v1.sig")))


def test_many_files_verify_under_any_of_several_keys_and_each_result_names_its_own(user):
    verify = ("--json", "verify", "--format", "image", "--pub", "hss.crt", "--pub", "xmss.pub")
    results = user(*verify, "xmss.img", "hss.img").records
    assert [(one["file"], one["public_key_file"]) for one in results] == [
        ("xmss.img", "xmss.pub"),
        ("hss.img", "hss.crt"),
    ]
    assert results[1]["fingerprint"] == user.json("inspect", "hss.pub")["fingerprint"]

    user.write("bad.img", flipped(user.read("hss.img"), 520))
    results = user(*verify, "missing", "bad.img", "hss.img", code=1).records
    assert [one.get("valid") for one in results] == [None, False, True]
    assert [one["file"] for one in results] == ["missing", "bad.img", "hss.img"]
    user(*verify, "hss.img", "missing", code=2)
    assert "below the minimum" in user(*verify, "hss.img", "--min-security-counter", 1 << 31, code=1).record["error"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("--pub hss.pub app.bin app.hex --sig app.bin.sig", "--sig is for one file only"),
        ("--pub hss.pub --format cose app.bin.cose app.bin.cose --extract out", "--extract is for one file only"),
        ("--pub hss.pub --pub app.hex app.bin", '"app.hex": '),
    ],
)
def test_what_cannot_apply_to_many_files_or_keys_is_refused(user, arguments, cause):
    assert cause in user.json("verify", *arguments.split(), code=2)["error"]
