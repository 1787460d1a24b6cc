"""`verify --ca` on chains that other CAs made: NIST's PKITS, policies, delta lists and RAUC's keyring."""

import base64

import pytest

from cli.formats.layouts import SAMPLES
from cli.formats.pki import Pki
from harness import vectors

VALID_BUT_REFUSED = [
    *("4.1.4", "4.1.5"),  # Keys of 1,024 bits.
    *("4.4.19", "4.5.4", "4.5.6", "4.14.30"),  # Lists by another key than the one that signed the certificate.
    *("4.15.2", "4.15.5", "4.15.7", "4.15.8"),  # Delta lists.
]


def verify(hbsign, case, *options, code):
    folder = SAMPLES / "paths" / case
    lists = [word for name in options for word in ("--crl", folder / name)]
    trust = ("--ca", folder / "root.crt", *lists, "--at", "2030-01-01")
    return hbsign.json("verify", "--format", "cms", *trust, folder / "fw.bin", code=code)


def test_no_invalid_path_of_nists_is_accepted(hbsign):
    cases = vectors.read(vectors.third_party("paths/nist-pkits.jsonl"))

    def pem(label, blocks):
        return hbsign.write(
            label, "".join(f"-----BEGIN {label}-----\n{one}\n-----END {label}-----\n" for one in blocks)
        )

    def is_accepted(case):
        lists = ("--crl", pem("X509 CRL", case["lists"])) if case["lists"] else ()
        trust = ("--ca", pem("CERTIFICATE", case["cas"]), *lists, "--at", "2020-01-01")
        leaf = hbsign.write("leaf", base64.b64decode(case["certificate"]))
        result = hbsign("verify", "--format", "x509", *trust, leaf, code=None)
        assert result.code in (0, 1) or "delta list" in result.stderr, result
        return result.code == 0

    assert len(cases) == 214
    assert {case["id"]: case["valid"] for case in cases if is_accepted(case) != case["valid"]} == dict.fromkeys(
        VALID_BUT_REFUSED, True
    )


@pytest.mark.sanitized
@pytest.mark.parametrize("lists", [("base.crl", "delta.crl"), ("delta.crl",)])
def test_a_delta_list_is_not_taken_for_a_complete_one_nor_passed_over(hbsign, lists):
    assert "delta list" in verify(hbsign, "delta-list", *lists, code=2)["error"]


@pytest.mark.sanitized
def test_a_policy_that_a_ca_requires_is_required(hbsign):
    assert "no explicit policy" in verify(hbsign, "policy-constraints", code=1)["error"]


@pytest.mark.sanitized
def test_the_lists_in_a_keyring_are_used(hbsign):
    assert verify(hbsign, "keyring-with-list", code=0)["revocation_checked"]
    pki = Pki(hbsign)
    pki.root("root")
    pki.issue("root", "signer")
    pki.crl("root", "root.crl", "--revoke", "signer.crt")
    keyring = pki.join("keyring.pem", "root.crt", "root.crl")
    assert "revoked" in hbsign.json("verify", "--format", "x509", "--ca", keyring, "signer.crt", code=1)["error"]
