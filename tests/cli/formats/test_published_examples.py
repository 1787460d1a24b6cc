"""Keys, certificates, CMS and COSE as the RFCs and other projects publish them."""

import pytest

from cli.formats.layouts import SignedData, flipped
from harness import vectors

SIGNER = "cms-cose-signer-pub.pem"


@pytest.fixture
def pki():
    return vectors.third_party("pki")


def test_every_file_loads_or_verifies_and_the_one_without_content_type_is_named(hbsign, pki):
    outcomes = {}
    for file in sorted(pki.iterdir()):
        if file.name.endswith("-cert.pem"):
            arguments = ["--format", "x509", "--pub", file]
        elif file.suffix == ".cbor":
            arguments = ["--format", "cose", "--pub", pki / SIGNER]
        elif file.name.startswith("generated-bc-cms"):
            enclosed = SignedData(file.read_bytes()).body[3][0].der()
            arguments = ["--format", "cms", "--pub", hbsign.write("enclosed", enclosed)]
        elif file.name == "cms-hss-signed-data.der":
            arguments = ["--format", "cms", "--pub", pki / SIGNER]
        else:
            outcomes[file.name] = hbsign.json("inspect", file)["kind"] == "public key"
            continue
        record = hbsign.json("verify", *arguments, file, code=None)
        outcomes[file.name] = record["valid"] or record["error"]
        changed = hbsign.write("changed" + file.suffix, flipped(file.read_bytes(), -70))
        hbsign("verify", *arguments, changed, code=1)

    assert "lack the content-type attribute" in outcomes.pop("cms-hss-signed-data.der")
    assert len(outcomes) >= 16 and set(outcomes.values()) == {True}, outcomes


def test_openssls_keys_verify_the_signatures_made_for_them(hbsign, pki):
    signatures = {vector["id"]: vector for vector in vectors.read(vectors.third_party("verify/bouncycastle.jsonl"))}
    keys = sorted(pki.glob("openssl-*-pub.pem"))
    assert len(keys) == 3
    for key in keys:
        vector = signatures["bc-" + key.name.removeprefix("openssl-").removesuffix("-pub.pem")]
        hbsign.write("message.sig", bytes.fromhex(vector["signature"]))
        message = hbsign.write("message", bytes.fromhex(vector["message"]))
        hbsign("verify", "--pub", key, message, "--scheme", vector["scheme"])
