"""X.509 by RFC 9802, judged by Bouncy Castle, OpenSSL and pyca/cryptography."""

import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID

from cli.formats.layouts import SAMPLES, Node, flipped, pem_body
from harness.process import run

SETS = {
    "5/4,5/4": "1.2.840.113549.1.9.16.3.17",
    "XMSS-SHA2_10_256": "1.3.6.1.5.5.7.6.34",
    "XMSSMT-SHA2_20/4_256": "1.3.6.1.5.5.7.6.35",
}
ISSUE = ["cert", "issue", "--key", "root", "--issuer", "root.crt"]


def make_root(hbsign, *options, params="5/4"):
    hbsign.keygen("root", params)
    hbsign("cert", "self-sign", "--key", "root", "--subject", "CN=Root,O=Example", *options)
    return load(hbsign, "root.crt")


def load(hbsign, name):
    return x509.load_pem_x509_certificate(hbsign.read(name))


def extension(certificate, kind):
    return certificate.extensions.get_extension_for_class(kind)


def verify(hbsign, certificate, issuer, code=0):
    return hbsign.json("verify", "--format", "x509", "--pub", issuer, certificate, code=code)


@pytest.mark.parametrize("params", SETS)
def test_bouncy_castle_verifies_our_root_request_and_issued_certificate(hbsign, bouncycastle, params):
    root = make_root(hbsign, params=params)
    hbsign.keygen("leaf", params)
    hbsign("cert", "request", "--key", "leaf", "--subject", "/O=Example/CN=Leaf")
    assert hbsign.json(*ISSUE, "leaf.csr")["index"] == 1

    assert bouncycastle.verify_certificate(hbsign.read("root.crt"), hbsign.read("root.pub")), bouncycastle.reason
    assert bouncycastle.verify_request(hbsign.read("leaf.csr")), bouncycastle.reason
    assert bouncycastle.verify_certificate(hbsign.read("leaf.crt"), hbsign.read("root.crt")), bouncycastle.reason
    assert not bouncycastle.verify_certificate(hbsign.read("leaf.crt"), hbsign.read("leaf.crt"))

    leaf = load(hbsign, "leaf.crt")
    assert leaf.signature_algorithm_oid.dotted_string == leaf.public_key_algorithm_oid.dotted_string == SETS[params]
    assert (leaf.issuer, leaf.subject.rfc4514_string()) == (root.subject, "CN=Leaf,O=Example")
    assert pem_body(hbsign.read("leaf.pub")) in leaf.tbs_certificate_bytes
    assert (
        extension(leaf, x509.AuthorityKeyIdentifier).value.key_identifier
        == extension(root, x509.SubjectKeyIdentifier).value.digest
    )
    assert verify(hbsign, "leaf.crt", "root.crt")["subject"] == "CN=Leaf,O=Example"
    verify(hbsign, "leaf.crt", "leaf.crt", code=1)


@pytest.mark.parametrize("params", SETS)
def test_we_verify_bouncy_castles_and_it_certifies_our_request(hbsign, bouncycastle, params):
    root = hbsign.write("theirs.crt", bouncycastle.self_sign(params))
    assert verify(hbsign, root, root)["ca"]
    hbsign.keygen()
    hbsign("cert", "request", "--key", "key", "--subject", "Signer")
    issued = hbsign.write("key.crt", bouncycastle.issue(params, hbsign.read("key.csr")))
    assert verify(hbsign, issued, root)["subject"] == "CN=Signer"
    hbsign("sign", "--key", "key", hbsign.write("file", b"content"))
    hbsign("verify", "--pub", issued, "file")

    make_root(hbsign)
    hbsign(*ISSUE, hbsign.write("their-leaf.csr", bouncycastle.request(params)))
    assert bouncycastle.verify_certificate(hbsign.read("their-leaf.crt"), hbsign.read("root.crt"))


@pytest.mark.parametrize("algorithm", ["ec -pkeyopt ec_paramgen_curve:P-256", "ed25519", "rsa:2048"])
def test_a_classical_key_gets_a_certificate_but_not_the_extensions_it_asks_for(hbsign, bouncycastle, algorithm):
    make_root(hbsign)
    options = f"-newkey {algorithm} -nodes -keyout private -subj /CN=Device -addext basicConstraints=CA:TRUE"
    run("openssl", "req", "-new", *options.split(), "-out", "device.csr", cwd=hbsign.dir)
    assert "not copied" in hbsign(*ISSUE, "device.csr").stderr
    device = load(hbsign, "device.crt")
    assert device.public_key() == x509.load_pem_x509_csr(hbsign.read("device.csr")).public_key()
    assert not extension(device, x509.BasicConstraints).value.ca
    assert bouncycastle.verify_certificate(hbsign.read("device.crt"), hbsign.read("root.crt"))
    assert "not copied" in hbsign(*ISSUE, "device.csr", "--force", "--extension", "keyUsage=keyAgreement").stderr
    assert "not copied" not in hbsign(*ISSUE, "device.csr", "--force", "--ca").stderr


def test_a_root_is_a_ca_for_twenty_years_with_a_random_serial(hbsign):
    root = make_root(hbsign)
    constraints, usage = extension(root, x509.BasicConstraints), extension(root, x509.KeyUsage)
    assert constraints.critical and constraints.value.ca and usage.critical and usage.value.key_cert_sign
    assert abs(root.not_valid_before_utc - datetime.now(UTC)) < timedelta(hours=1)
    assert root.not_valid_after_utc - root.not_valid_before_utc == timedelta(days=7305)
    assert root.serial_number.bit_length() > 64


def test_options_set_the_fields(hbsign):
    make_root(hbsign)
    hbsign(
        *ISSUE,
        SAMPLES / "xmss.csr",
        *("--output", "sub.crt", "--ca", "--path-length", 0, "--serial", "0x1" + "0" * 30),
        *("--subject", "CN=Gerät = 7, O=Example\\, Inc., C=DE"),
        *("--not-before", "2030-01-31", "--not-after", "9999-12-31T23:59:59Z"),
        *("--extension", "extendedKeyUsage=codeSigning", "--extension", "keyUsage=critical,keyCertSign"),
    )
    sub = load(hbsign, "sub.crt")
    assert [attribute.value for attribute in sub.subject] == ["DE", "Example, Inc.", "Gerät = 7"]
    assert (sub.serial_number, extension(sub, x509.BasicConstraints).value.path_length) == (16**30, 0)
    assert (sub.not_valid_before_utc, sub.not_valid_after_utc.year) == (datetime(2030, 1, 31, tzinfo=UTC), 9999)
    assert list(extension(sub, x509.ExtendedKeyUsage).value) == [ExtendedKeyUsageOID.CODE_SIGNING]
    assert not extension(sub, x509.KeyUsage).value.digital_signature


@pytest.mark.parametrize("subject", [r"CN=M\C3\BCller,O=A\2CB", r"CN=\ a\ ,O=\#1 C\+\+", r"CN=a\\,O=\<b\>"])
def test_a_subject_means_what_it_does_in_rfc_4514(hbsign, subject):
    hbsign.keygen()
    hbsign("cert", "self-sign", "--key", "key", "--subject", subject.replace("CN=", "cn="))
    assert load(hbsign, "key.crt").subject == x509.Name.from_rfc4514_string(subject)


def test_verify_says_that_it_is_not_path_validation(hbsign):
    make_root(hbsign, "--not-before", "2001-01-01", "--days", 1)
    assert "not path validation" in hbsign("verify", "--format", "x509", "--pub", "root.crt", "root.crt").stderr
    record = verify(hbsign, "root.crt", "root.crt")
    assert (record["valid"], record["path_validated"], record["not_after"]) == (True, False, "2001-01-02T00:00:00Z")


def test_the_unsigned_algorithm_cannot_differ_from_the_signed_one(hbsign):
    certificate = Node.parse((SAMPLES / "hss.crt").read_bytes())
    certificate[1].children.append(Node(0x05))
    refusal = verify(hbsign, hbsign.write("changed", certificate.der()), SAMPLES / "hss.pub", code=1)
    assert "two different signature algorithms" in refusal["error"]


@pytest.mark.sanitized
def test_what_must_not_be_certified_is_refused_before_an_index_is_spent(hbsign, bouncycastle):
    make_root(hbsign, "--path-length", 0)
    hbsign(
        "cert", "self-sign", "--key", "root", "--subject", "x", "-o", "leaf", "--extension", "basicConstraints=CA:FALSE"
    )
    request = (SAMPLES / "xmss.csr").read_bytes()
    hbsign.write("good.csr", request)
    hbsign.write("forged.csr", request.replace(b"Sample", b"Simple"))
    hbsign.write("forged-ec.csr", flipped(bouncycastle.request("ec"), -1))
    for options, code, cause in [
        ("forged.csr", 1, "not this key's signature"),
        ("forged-ec.csr", 1, "not signed by the key"),
        ("root.pub -o out", 2, "not a well-formed certification request"),
        ("good.csr -o leaf", 2, "exists"),
        ("good.csr --ca", 2, "path length of 0"),
        ("good.csr --path-length 1", 2, "only a CA"),
        ("good.csr --serial 0", 2, "positive"),
        ("good.csr --serial 0x" + "f" * 40, 2, "159 bits"),
        ("good.csr --subject C=Germany", 2, "C=Germany"),
        ("good.csr --subject XY=z", 2, "type is unknown"),
        ("good.csr --subject CN=a+OU=b", 2, "plus sign"),
        ("good.csr --subject CN=#0c0141", 2, "leading #"),
        ("good.csr --subject CN=a\\00b", 2, "zero byte"),
        ("good.csr --not-before 2030-02-30", 2, "not a date"),
        ("good.csr --not-after 2001-01-01", 2, "expire before"),
        ("good.csr --days 2999999", 2, "year 9999"),
        ("good.csr --days 1 --not-after 2100-01-01", 2, "both"),
        ("good.csr --extension keyUsage=keyEncipherment", 2, "RFC 9802"),
        ("good.csr --extension nonsense", 2, "not valid"),
    ]:
        assert cause in hbsign.json(*ISSUE, *options.split(), code=code)["error"]
    for issuer, cause in (SAMPLES / "hss.crt", "another key"), ("leaf", "does not allow"), ("root.pub", "well-formed"):
        assert cause in hbsign.json(*ISSUE[:-1], issuer, "good.csr", code=2)["error"]
    assert hbsign.json("status", "root")["next_index"] == 2


def test_every_certificate_signature_goes_through_the_store(hbsign):
    make_root(hbsign)
    hbsign("cert", "request", "--key", "root", "--subject", "Cross")
    assert [hbsign.json("inspect", file)["index"] for file in ("root.crt", "root.csr")] == [0, 1]
    hbsign("audit", "root", "root.crt", "root.csr")
    hbsign("key", "retire", "root")
    hbsign(*ISSUE, "root.csr", "-o", "late.crt", code=3)

    hbsign.keygen("images", "5/4", "--formats", "image")
    hbsign("cert", "self-sign", "--key", "images", "--subject", "x", code=2)


def test_a_file_in_which_other_tools_would_find_another_certificate_is_refused(hbsign):
    make_root(hbsign)
    genuine = hbsign.read("root.crt")
    forged = ssl.DER_cert_to_PEM_cert(pem_body(genuine).replace(b"Root", b"Evil")).encode()
    start = (b"\xff\xfe\n" + forged).ljust(len(forged) // 2 * 2 + 4, b"\n")
    hbsign.write("both.crt", start + genuine.decode().encode("utf-16-le"))
    assert "Evil" in load(hbsign, "both.crt").subject.rfc4514_string()
    assert "mixes" in hbsign.json("verify", "--pub", "root.pub", "--format", "x509", "both.crt", code=1)["error"]
    hbsign("verify", "--pub", "both.crt", "--format", "x509", "root.crt", code=2)


def classical_request(name, comment=b""):
    builder = x509.CertificateSigningRequestBuilder().subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
    note = x509.UnrecognizedExtension(x509.ObjectIdentifier("1.2.3.4"), b"\n" + comment)
    return builder.add_extension(note, critical=False).sign(Ed25519PrivateKey.generate(), None)


def test_the_request_that_is_certified_is_the_one_that_openssl_shows(hbsign):
    make_root(hbsign)
    shown = classical_request("Shown").public_bytes(Encoding.PEM)
    assert "CN=Shown" in hbsign(*ISSUE, hbsign.write("shown.csr", shown)).stderr
    for cause, content in {
        "mixes a PEM block with binary data": classical_request("Hidden", shown).public_bytes(Encoding.DER),
        "another marker inside": b" -----BEGIN X-----\nAAAA\n" + shown + b" -----END X-----\n",
    }.items():
        file = hbsign.write("two.csr", content)
        assert "Shown" in run("openssl", "req", "-in", file, "-noout", "-subject", cwd=hbsign.dir).stdout
        assert cause in hbsign.json(*ISSUE, file, code=2)["error"]

    wrapped = hbsign.write("wrapped.csr", classical_request("Hidden", shown).public_bytes(Encoding.PEM))
    assert "PEM block inside" in hbsign.json(*ISSUE, wrapped, code=2)["error"]
    comment = ("--extension", "nsComment=-----BEGIN CERTIFICATE-----")
    assert "PEM block inside" in hbsign.json(*ISSUE, "shown.csr", "--force", *comment, code=2)["error"]
    assert hbsign.json("status", "root")["next_index"] == 2


def test_der_with_pem_inside_is_not_valid_but_its_index_still_counts(hbsign):
    hbsign.keygen("root", "5/4", "--formats", "raw")
    certificate = Node.parse((SAMPLES / "hss.crt").read_bytes())
    certificate[0][5][0][0][1].value = b"\n-----BEGIN CERTIFICATE-----\n"
    hbsign("sign", "--key", "root", hbsign.write("body", certificate[0].der()))
    certificate[2].value = b"\0" + hbsign.read("body.sig")
    assert "PEM block inside" in verify(hbsign, hbsign.write("both", certificate.der()), "root.pub", code=1)["error"]
    assert hbsign("--json", "audit", "root", "both").records[0]["finding"] == "logged"


def test_a_negative_serial_keeps_its_sign(hbsign):
    hbsign.keygen("root", "5/4", "--formats", "raw")
    certificate = Node.parse((SAMPLES / "hss.crt").read_bytes())
    certificate[0][1].value = b"\xff"
    hbsign("sign", "--key", "root", hbsign.write("body", certificate[0].der()))
    certificate[2].value = b"\0" + hbsign.read("body.sig")
    hbsign.write("negative", certificate.der())
    assert hbsign.json("verify", "--pub", "root.pub", "--format", "x509", "negative")["serial"] == "-01"


def test_issuing_replaces_no_input_and_no_extension_gets_round_the_path_length(hbsign):
    make_root(hbsign, "--path-length", 0)
    hbsign("cert", "request", "--key", "root", "--subject", "Cross")
    assert "--issuer" in hbsign.json(*ISSUE, "root.csr", "--force", code=2)["error"]
    as_ca = ("--extension", "basicConstraints=critical,CA:TRUE")
    assert "path length" in hbsign.json(*ISSUE, "root.csr", "-o", "out", *as_ca, code=2)["error"]

    without = ("--extension", "subjectKeyIdentifier=none", "--extension", "authorityKeyIdentifier=none")
    assert hbsign.json(*ISSUE, "root.csr", "-o", "out", *without)["index"] == 2
    assert {type(item.value) for item in load(hbsign, "out").extensions} == {x509.BasicConstraints, x509.KeyUsage}
    usual = ("--extension", "subjectKeyIdentifier=hash", "--extension", "authorityKeyIdentifier=keyid")
    hbsign(*ISSUE, "root.csr", "-o", "usual", *usual)
    assert len(load(hbsign, "usual").extensions) == 4
