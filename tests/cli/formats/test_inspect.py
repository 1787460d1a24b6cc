"""`inspect` describes keys, signatures and containers, and gives no verdict."""

import base64
import hashlib

import cbor2
import pytest

from cli.formats.layouts import SAMPLES, Image, SignedData, flipped, raw_key

HSS = "LMS_SHA256_M32_H5/LMOTS_SHA256_N32_W4"
KEY = SAMPLES / "hss.pub"


def test_a_key_shows_its_set_sizes_and_the_fingerprint_that_status_shows(hbsign):
    key = hbsign.keygen()
    record = hbsign.json("inspect", key)
    assert (record["kind"], record["params"], record["capacity"]) == ("public key", HSS, 32)
    assert (record["key_size"], record["signature_size"]) == (60, 2352)
    assert record["fingerprint"] == hbsign.json("status", "key")["fingerprint"]
    assert hbsign.json("inspect", hbsign.write("raw", raw_key(key.read_bytes()))) == record


def test_an_hss_key_with_lower_levels_does_not_pretend_to_know_them(hbsign):
    record = hbsign.json("inspect", hbsign.keygen(params="5/4,5/8"))
    assert record["levels"] == 2 and "capacity" not in record and "signature_size" not in record


@pytest.mark.parametrize(
    "file, verified, format, signed",
    [
        ("app.bin.sig", "app.bin", "raw", "content"),
        ("hss.img", "hss.img", "image", "protected area"),
        ("app.bin.p7s", "app.bin", "cms", "signed attributes"),
        ("app.bin.cose", "app.bin.cose", "cose", "payload"),
        ("hss.crt", "hss.crt", "x509", "subject key"),
    ],
)
def test_a_signature_in_any_format_shows_what_verify_reports(hbsign, file, verified, format, signed):
    verdict = hbsign.json("verify", "--pub", KEY, "--format", format, SAMPLES / verified)
    facts = {name: value for name, value in verdict.items() if name not in ("valid", "path_validated")}
    record = hbsign.json("inspect", "--pub", KEY, SAMPLES / file)
    assert facts.items() <= record.items() and "valid" not in record
    assert (record["format"], record["signature_size"]) == (format, 2352) and signed in record["signed_fields"]

    keyless = hbsign.json("inspect", SAMPLES / file)
    assert (keyless["params"], keyless["index"]) == (HSS, verdict["index"])
    assert ("chain_steps" in keyless) == (format == "x509")


def test_an_image_tells_its_unsigned_fields_apart(hbsign):
    record = hbsign.json("inspect", SAMPLES / "mcuboot.img")
    assert (record["format"], record["image_version"], record["security_counter"]) == ("mcuboot-lms", "1.2.3+4", 7)
    assert record["image_hash"] == hashlib.sha256(Image((SAMPLES / "mcuboot.img").read_bytes()).signed).hexdigest()
    assert {"image_hash", "key_hash"} <= set(record["unsigned_fields"])


def test_an_xmss_signature_lists_every_set_that_it_could_be_of(hbsign):
    signature = hbsign.write("sig", Image((SAMPLES / "xmss.img").read_bytes()).unprotected[-1][1])
    record = hbsign.json("inspect", signature)
    assert record["possible_params"] == ["XMSS-SHA2_10_256", "XMSS-SHAKE_10_256", "XMSS-SHAKE256_10_256"]
    assert "params" not in record and record["index"] == 0
    assert hbsign.json("inspect", signature, "--pub", SAMPLES / "xmss.pub")["params"] == "XMSS-SHA2_10_256"


def test_chain_steps_are_not_shown_for_other_content(hbsign):
    other = hbsign.write("other", flipped((SAMPLES / "app.bin").read_bytes(), 0))
    assert "chain_steps" not in hbsign.json("inspect", SAMPLES / "app.bin.sig", "--pub", KEY, "--content", other)


def test_names_in_a_certificate_cannot_drive_the_terminal(hbsign):
    hostile = (SAMPLES / "hss.crt").read_bytes().replace(b"Sample", b"\x1b[2J\n\x07")
    shown = hbsign("inspect", hbsign.write("hostile", hostile)).stdout
    assert "root" in shown and "\x1b" not in shown and "\x07" not in shown


@pytest.mark.sanitized
@pytest.mark.parametrize("content", [b"", b"hello, world\n", bytes(range(256)) * 9])
def test_any_other_file_is_refused(hbsign, content):
    assert hbsign.json("inspect", hbsign.write("file", content), code=2)["hint"]


def test_a_signature_that_was_cut_short_is_not_called_a_key(hbsign):
    piece = hbsign.write("piece", (SAMPLES / "app.bin.sig").read_bytes()[:100])
    assert "whole" in hbsign.json("inspect", piece, code=2)["hint"]


def test_a_large_cms_file_in_pem_is_recognised(hbsign):
    cms = SignedData((SAMPLES / "app.bin.p7s").read_bytes())
    cms.attach(bytes(1 << 20))
    pem = b"-----BEGIN CMS-----\n" + base64.encodebytes(cms.root.der()) + b"-----END CMS-----\n"
    assert hbsign.json("inspect", hbsign.write("large", pem))["content_size"] == 1 << 20


def test_an_untagged_cose_sign_is_recognised(hbsign):
    protected, _, payload, signature = cbor2.loads((SAMPLES / "app.bin.cose").read_bytes()).value
    message = cbor2.dumps([b"", {}, payload, [[protected, {}, signature]]])
    assert hbsign.json("inspect", hbsign.write("message", message))["format"] == "cose"


def test_an_image_with_only_a_classical_signature_is_described(hbsign):
    record = hbsign.json("inspect", SAMPLES / "inputs/stock.img")
    entries = dict(Image((SAMPLES / "inputs/stock.img").read_bytes()).unprotected)
    assert (record["format"], record["hash_based"], record["body_size"]) == ("mcuboot", False, 260)
    assert record["signatures"] == [f"ecdsa with key hash {entries[0x01].hex()}"]
    assert record["image_hash"] == entries[0x10].hex() and "security_counter" in record

    wolfboot = bytearray((SAMPLES / "loaders/wolfboot-lms-v1.bin").read_bytes())
    wolfboot[wolfboot.index(b"\x04\x00\x02\x00\x01\x09") + 5] = 0x02  # ECDSA on P-256.
    record = hbsign.json("inspect", hbsign.write("classical", bytes(wolfboot)))
    assert (record["format"], record["hash_based"], record["image_version"]) == ("wolfboot", False, "1")
