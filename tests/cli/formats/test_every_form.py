"""What holds for each way of signing: a dry run foretells it, a retry repeats it, an audit sees it."""

import hashlib

import cbor2
import pytest

from cli.formats.layouts import SAMPLES, raw_key
from cli.steps import whole_machine_clone
from harness.peers import Signed

WOLFBOOT = "--format wolfboot --header-size 4096 --image-version 3"
FORMS = {
    "raw, tuned": "--tune 4",
    "cms, tuned": "--format cms --tune 4",
    "image, tuned": "--format image --tune 4",
    "wolfboot": WOLFBOOT,
    "wolfboot, tuned": f"{WOLFBOOT} --tune 4 --tune-in randomizer",
    "wolfboot in hex": f"{WOLFBOOT} --hex-address 0x8000 -o out.hex",
    "infineon": "--format infineon",
    "infineon in hex": "--format infineon --hex-address 0x8000 -o out.hex",
    "added image": "--format image --add-signature",
    "added infineon": "--format infineon --add-signature",
    "prehashed raw": "--prehash sha256",
    "prehashed lms": "--format lms --prehash sha384 --tune 4 --tune-in randomizer",
    "detached cose": "--format cose --detached",
}


def sign_in(user, form, *options, sample="hss.img", code=0):
    user.write("file", (SAMPLES / sample).read_bytes()[0 if "added" in form else 1 :])
    return user.json("sign", "--key", "key", "file", *FORMS[form].split(), *options, code=code)


@pytest.mark.parametrize("form", FORMS)
def test_a_dry_run_foretells_the_files_and_a_retry_gives_the_same_bytes(hbsign, form):
    hbsign.keygen()
    foretold = sign_in(hbsign, form, "--request-id", "r", "--dry-run")
    assert sorted(file.name for file in hbsign.dir.iterdir()) == ["file", "key.pub"]
    assert [entry["event"] for entry in hbsign("log", "key", "--json").records] == ["keygen"]

    record = sign_in(hbsign, form, "--request-id", "r")
    output = hbsign.read(record["signature_file"])
    assert (record["index"], foretold["size"]) == (0, len(output))
    assert all(foretold[key] == record[key] for key in ("signed_file", "signature_file", "sha256"))
    (hbsign.dir / record["signature_file"]).unlink()
    assert sign_in(hbsign, form, "--request-id", "r") == record
    assert hbsign.read(record["signature_file"]) == output


@pytest.mark.parametrize("form", FORMS)
def test_an_audit_finds_a_reused_index(hbsign, new_hbsign, form):
    hbsign.keygen()
    clone = whole_machine_clone(hbsign, new_hbsign("clone"))
    ours = sign_in(hbsign, form)["signature_file"]
    again = clone.dir / sign_in(clone, form, sample="xmss.img")["signature_file"]
    prehash = ["--prehash", "sha384" if "lms" in form else "sha256"] if "prehashed" in form else []
    assert hbsign("--json", "audit", "key", ours, *prehash).records[0]["finding"] == "logged"
    assert hbsign("--json", "audit", "key", again, *prehash, code=4).records[0]["finding"] == "reused"


def test_a_dry_run_fails_as_the_call_would(hbsign):
    hbsign("keygen", "key", "--params", "5/4", env={"HBSIGN_PASSPHRASE": "right and long"})
    dry = ("sign", "--key", "key", "--dry-run")
    right = {"HBSIGN_PASSPHRASE": "right and long"}
    files = [hbsign.write(str(number), "content") for number in range(33)]
    hbsign(*dry, "0", env={"HBSIGN_PASSPHRASE": "wrong"}, code=5)
    hbsign(*dry, *files, env=right, code=3)
    hbsign(*dry, "0", "-o", "1", env=right, code=2)
    assert hbsign(*dry, "0", "1", env=right).stdout.count("(2352 bytes)") == 2


def test_pyhsslms_accepts_caliptras_set_over_a_sha384_digest(hbsign, pyhsslms):
    key = raw_key(hbsign.keygen(params="LMS_SHA256_M24_H15/LMOTS_SHA256_N24_W4").read_bytes())[4:]
    content = bytes(5000)
    options = ("--format", "lms", "--prehash", "sha384")
    tuning = ("--tune", 4, "--tune-in", "randomizer")
    hbsign("sign", "--key", "key", "-", "-o", "file.sig", *options, *tuning, stdin=content)
    assert pyhsslms.verify(Signed("lms", key, hashlib.sha384(content).digest(), hbsign.read("file.sig")))

    verify = ("verify", "--pub", "key.pub", hbsign.write("file", content))
    assert hbsign.json(*verify, *options)["valid"]
    for other in options[:2], (*options[:3], "sha256"):
        hbsign(*verify, *other, code=1)
    hbsign(*verify, "--format", "cms", "--prehash", "sha384", code=2)
    hbsign("sign", "--key", "key", "file", "--force", *options, "--tune", 4, code=2)


def test_an_audit_with_prehash_still_checks_other_signatures(hbsign):
    hbsign.keygen()
    hbsign("sign", "--key", "key", hbsign.write("a", "a"), "--prehash", "sha256")
    hbsign("sign", "--key", "key", hbsign.write("b", "b"))
    *files, _ = hbsign("--json", "audit", "key", "a.sig", "b.sig", "--prehash", "sha256").records
    assert [record["finding"] for record in files] == ["logged", "logged"]


def test_detached_cose_has_a_null_payload_and_signs_the_file(hbsign, pyhsslms):
    key = raw_key(hbsign.keygen().read_bytes())
    record = hbsign.json("sign", "--key", "key", hbsign.write("manifest", "text"), "--format", "cose", "--detached")
    message = cbor2.loads(hbsign.read("manifest.cose"))
    protected, _, payload, signature = message.value
    assert (message.tag, payload, record["signed_file"]) == (18, None, str(hbsign.dir / "manifest"))
    assert pyhsslms.verify(Signed("hss", key, cbor2.dumps(["Signature1", protected, b"", b"text"]), signature))

    verify = ("verify", "--pub", "key.pub", "--format", "cose", "manifest")
    assert hbsign.json(*verify, "--detached") == hbsign.json(*verify, "--sig", "manifest.cose")
    hbsign.write("manifest", "other")
    hbsign(*verify, "--detached", code=1)
