"""`verify --ca`, and CMS that encloses certificates and content."""

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from cli.formats.layouts import Node, SignedData, flipped, pem_body
from cli.formats.pki import CODE_SIGNING, Pki
from harness.service import clock_ahead

CONTENT = bytes(range(256)) * 300


@pytest.fixture
def pki(hbsign):
    hbsign.write("file", CONTENT)
    return Pki(hbsign)


def sign(hbsign, *options, cert="signer.crt", key="signer"):
    return hbsign.json("sign", "--key", key, "--format", "cms", "--cert", cert, "--force", "file", *options)


def verify_cms(hbsign, *options, ca="root.crt", file="file", code=0):
    return hbsign.json("verify", "--format", "cms", "--ca", ca, file, *options, code=code)


def verify_x509(hbsign, file, *options, ca="root.crt", code=0):
    return hbsign.json("verify", "--format", "x509", "--ca", ca, file, *options, code=code)


def assert_both_refuse(hbsign, reason, *options, chain="signer.crt", ca="root.crt"):
    sign(hbsign, cert=chain)
    for record in verify_cms(hbsign, *options, ca=ca, code=1), verify_x509(hbsign, chain, *options, ca=ca, code=1):
        assert record["valid"] is False and reason in record["error"]


@pytest.mark.parametrize("params", ["5/4,5/4", "XMSSMT-SHA2_20/4_256"])
def test_a_file_verifies_against_the_root_through_an_intermediate(hbsign, pki, bouncycastle, params):
    pki.root("root", params=params)
    pki.issue("root", "sub", "--ca")
    pki.issue("sub", "signer", *CODE_SIGNING)
    made = sign(hbsign, cert=pki.join("chain.pem", "sub.crt", "signer.crt", "sub.crt"))
    record = verify_cms(hbsign)
    assert (record["chain"], record["signer"]) == (["CN=signer", "CN=sub", "CN=root"], "CN=signer")
    assert (record["path_validated"], record["revocation_checked"], record["index"]) == (True, False, made["index"])
    assert bouncycastle.verify_cms(hbsign.read("file.p7s"), hbsign.read("signer.crt"), CONTENT), bouncycastle.reason
    enclosed = [node.der() for node in SignedData(hbsign.read("file.p7s")).body[3].children]
    assert enclosed == sorted(pem_body(hbsign.read(name)) for name in ("signer.crt", "sub.crt"))

    assert verify_x509(hbsign, pki.join("leaf-first.pem", "signer.crt", "sub.crt"))["subject"] == "CN=signer"
    assert verify_x509(hbsign, "signer.crt", "--ca", "sub.crt")["chain"] == record["chain"]
    assert "issuer certificate" in verify_x509(hbsign, "signer.crt", code=1)["error"]
    assert "issuer certificate" in verify_cms(hbsign, ca="sub.crt", code=1)["error"], "only a root ends a path"

    signature = hbsign.read("file.p7s")
    for part in *enclosed, SignedData(signature).signer.der():
        hbsign.write("changed.p7s", signature.replace(part, flipped(part, -1)))
        assert "signature" in verify_cms(hbsign, "--sig", "changed.p7s", code=1)["error"]
    hbsign.write("file", flipped(CONTENT, 70_000))
    assert "message-digest" in verify_cms(hbsign, code=1)["error"]


@pytest.mark.parametrize("content", [b"", b"x" * 127, CONTENT], ids=len)
def test_attached_content_is_tuned_enclosed_and_extracted(hbsign, pki, bouncycastle, content):
    pki.root("root")
    pki.issue("root", "signer")
    hbsign.write("file", content)
    made = sign(hbsign, "--attached", "--tune", 12, "-o", "signed.p7m")
    signed = hbsign.read("signed.p7m")
    assert Node.parse(signed).der() == signed and SignedData(signed).content_info[1][0].value == content
    assert bouncycastle.verify_cms(signed, hbsign.read("signer.crt")), bouncycastle.reason

    record = verify_cms(hbsign, "--extract", "out", file="signed.p7m")
    assert hbsign.read("out") == content and record["chain_steps"] == made["chain_steps"]
    assert "randomNonce" in record["signed_attributes"]
    hbsign("verify", "--format", "cms", "--pub", "signer.pub", "signed.p7m")
    assert hbsign("--json", "audit", "signer", "signed.p7m").records[0]["finding"] == "logged"
    assert "differs" in verify_cms(hbsign, "--sig", "signed.p7m", file=hbsign.write("other", b"y"), code=1)["error"]


def test_an_audit_finds_what_a_ca_signed_inside_cms(hbsign, pki):
    pki.root("root")
    pki.issue("root", "sub", "--ca")
    pki.issue("sub", "signer")
    pki.crl("root", "root.crl", "--der")
    sign(hbsign, cert=pki.join("chain.pem", "signer.crt", "sub.crt"))
    signed = SignedData(hbsign.read("file.p7s"))
    signed.body.children.insert(4, Node(0xA1, children=[Node.parse(hbsign.read("root.crl"))]))
    hbsign.write("file.p7s", signed.root.der())
    for key, indices in ("root", [1, 2]), ("sub", [0]), ("signer", [0]):
        findings = hbsign("--json", "audit", key, "file.p7s", code=None).records
        assert [one["index"] for one in findings if one.get("finding") == "logged"] == indices


def test_a_retry_is_bound_to_the_certificates_content_and_not_to_its_path(hbsign, pki):
    pki.root("root")
    pki.issue("root", "signer")
    pki.issue("root", "signer", "-o", "second.crt")
    first, signature = sign(hbsign, "--request-id", "r"), hbsign.read("file.p7s")
    assert sign(hbsign, "--request-id", "r", cert=pki.join("copy.crt", "signer.crt"))["index"] == first["index"]
    assert hbsign.read("file.p7s") == signature
    hbsign("sign", "--key", "signer", "--format", "cms", "--cert", "second.crt", "--request-id", "r", "file", code=2)


def test_what_cannot_be_enclosed_is_refused_before_an_index_is_spent(hbsign, pki):
    pki.root("root")
    pki.issue("root", "signer")
    with (hbsign.dir / "large").open("wb") as large:
        large.truncate((64 << 20) + 1)
    for options, cause in [
        ("file --format cms --cert root.crt", "for this key"),
        ("file --format cms --cert signer.pub", "not a well-formed certificate"),
        ("file --format cms --cert missing", "missing"),
        ("file --format cms --cert signer.crt -o signer.crt --force", "--cert"),
        ("large --format cms --attached", "64 MiB"),
        ("file --cert signer.crt", "means nothing"),
        ("file --format cose --attached", "means nothing"),
    ]:
        assert cause in hbsign.json("sign", "--key", "signer", *options.split(), code=2)["error"]
    assert hbsign.json("status", "signer")["next_index"] == 0


@pytest.mark.sanitized
def test_an_xmss_root_stands_over_an_ecdsa_signer(hbsign, pki):
    pki.root("root", params="XMSS-SHA2_10_256")
    pki.issue("root", "signer", *CODE_SIGNING, params="ec")
    command = "cms -sign -binary -in file -signer signer.crt -inkey signer.key -outform DER -out file.p7s "
    for options in "", "-keyid -md sha384", "-nodetach -stream":
        hbsign.write("file", CONTENT)
        pki.openssl(command + options)
        record = verify_cms(hbsign)
        assert record["chain"] == ["CN=signer", "CN=root"] and "index" not in record
        signature = hbsign.read("file.p7s")
        hbsign.write("changed.p7s", flipped(signature, -12))
        assert "not the certified key's" in verify_cms(hbsign, "--sig", "changed.p7s", code=1)["error"]
        hbsign.write("file", flipped(CONTENT, -1))
        verify_cms(hbsign, code=1)
    pki.openssl(command + "-md sha1")
    assert "weak" in verify_cms(hbsign, code=1)["error"]

    pki.openssl(command)
    stripped = SignedData(hbsign.read("file.p7s"))
    hbsign.write("file", stripped.signed_bytes)
    del stripped.signer.children[3]
    hbsign.write("file.p7s", stripped.root.der())
    assert "signed attributes" in verify_cms(hbsign, code=1)["error"]


def test_a_certificates_signature_does_not_pass_for_cms(hbsign, pki):
    pki.root("root")
    pki.issue("root", "signer")
    sign(hbsign, key="root", cert="root.crt")
    wrapped, certificate = SignedData(hbsign.read("file.p7s")), Node.parse(pem_body(hbsign.read("signer.crt")))
    del wrapped.signer.children[3]
    wrapped.signer.children[-1] = Node(0x04, certificate[2].value[1:])
    hbsign.write("file", certificate[0].der())
    hbsign.write("file.p7s", wrapped.root.der())
    assert "signed attributes" in verify_cms(hbsign, "--purpose", "any", code=1)["error"]


@pytest.mark.sanitized
def test_a_block_that_other_tools_pass_over_decides_nothing(hbsign, pki):
    pki.root("root")
    pki.issue("root", "signer")
    pki.root("stranger")
    root, signer, stranger = (hbsign.read(f"{name}.crt") for name in ("root", "signer", "stranger"))
    for hidden, cause in (
        (b" " + signer, "not on the path"),
        (b"x" + signer, "stand alone"),
        (signer.replace(b"CERTIFICATE", b"NOTE"), "NOTE"),
    ):
        assert cause in verify_x509(hbsign, hbsign.write("both.crt", hidden + stranger), code=1)["error"]
    verify_x509(hbsign, pki.join("whole.crt", "signer.crt", "root.crt"))
    disabled = hbsign.write("roots.crt", stranger + b"# " + root)
    assert "commented out" in verify_x509(hbsign, "signer.crt", ca=disabled, code=2)["error"]


@pytest.mark.parametrize("digest", ["sha256", "sha1"])
def test_an_ecdsa_ca_stands_between_two_hash_based_keys_unless_it_signs_with_sha_1(hbsign, pki, digest):
    pki.root("root")
    pki.issue("root", "sub", "--ca", params="ec")
    hbsign.keygen("signer")
    # The body is one of ours, with another issuer and algorithm and no extensions.
    pki.issue("root", "signer", "--der", "-o", "template")
    body, sub = Node.parse(hbsign.read("template"))[0], Node.parse(pem_body(hbsign.read("sub.crt")))[0]
    algorithm = Node(
        0x30, children=[Node(0x06, bytes.fromhex("2a8648ce3d04" + {"sha256": "0302", "sha1": "01"}[digest]))]
    )
    body.children[2:4], body.children[7:] = [algorithm, sub[5]], []
    hbsign.write("body", body.der())
    pki.openssl(f"dgst -{digest} -sign sub.key -out body.sig body")
    der = Node(0x30, children=[body, algorithm, Node(0x03, b"\0" + hbsign.read("body.sig"))]).der()
    hbsign.write("signer.crt", x509.load_der_x509_certificate(der).public_bytes(Encoding.PEM))

    chain = pki.join("chain.pem", "signer.crt", "sub.crt")
    if digest == "sha1":
        assert_both_refuse(hbsign, "too weak", chain=chain)
    else:
        sign(hbsign, cert=chain)
        record = verify_cms(hbsign, "--purpose", "any")
        assert record["chain"] == verify_x509(hbsign, chain)["chain"] == ["CN=signer", "CN=sub", "CN=root"]


def test_two_roots_of_one_name_are_trusted_at_once_and_an_unrelated_one_is_not(hbsign, pki):
    for name in "root", "next", "stranger":
        pki.root(name, subject="Root")
        pki.issue(name, f"of-{name}")
    both = pki.join("both.pem", "root.crt", "next.crt")
    for name in "of-root", "of-next":
        sign(hbsign, key=name, cert=f"{name}.crt")
        verify_cms(hbsign, ca=both)
        verify_cms(hbsign, "--ca", "next.crt")
    assert "issuer certificate" in verify_cms(hbsign, code=1)["error"]

    sign(hbsign, key="of-stranger", cert=pki.join("chain.pem", "of-stranger.crt", "stranger.crt"))
    assert "self-signed certificate in certificate chain" in verify_cms(hbsign, ca=both, code=1)["error"]
    assert "self-signed" in verify_x509(hbsign, "stranger.crt", ca=both, code=1)["error"]
    pki.openssl("x509 -in stranger.crt -addtrust codeSigning -trustout -out claims-trust.pem")
    verify_x509(hbsign, pki.join("chain.pem", "of-stranger.crt", "claims-trust.pem"), ca=both, code=1)
    verify_cms(hbsign, ca="claims-trust.pem")


def test_dates_are_judged_now_or_at_the_given_time(hbsign, pki):
    pki.root("root", "--not-before", "2001-01-01", "--not-after", "2101-01-01")
    pki.issue("root", "signer", "--not-before", "2010-01-01", "--not-after", "2011-01-01")
    hbsign(
        "sign",
        "--key",
        "signer",
        "--format",
        "cms",
        "--cert",
        "signer.crt",
        "file",
        under=clock_ahead("@2010-06-01 00:00:00"),
    )
    for options, reason in ((), '"CN=signer": certificate has expired'), (("--at", "2009-12-31T23:59:59Z"), "not yet"):
        assert reason in verify_cms(hbsign, *options, code=1)["error"]
        assert reason in verify_x509(hbsign, "signer.crt", *options, code=1)["error"]
    verify_cms(hbsign, "--at", "2010-06-01")
    pki.issue("root", "signer", "--force", "--not-after", "2200-01-01")
    assert_both_refuse(hbsign, '"CN=root": certificate has expired', "--at", "2150-01-01")


@pytest.mark.parametrize("holder", ["signer", "sub"])
def test_a_revoked_signer_or_intermediate_is_refused(hbsign, pki, holder):
    pki.root("root")
    pki.issue("root", "sub", "--ca")
    pki.issue("sub", "signer")
    chain = pki.join("chain.pem", "signer.crt", "sub.crt")
    pki.crl("root", "root.crl")
    pki.crl("sub", "sub.crl", "--der")
    lists = ("--crl", "root.crl", "--crl", "sub.crl")
    assert verify_x509(hbsign, chain, *lists)["revocation_checked"]
    assert_both_refuse(hbsign, "unable to get certificate CRL", *lists[:2], chain=chain)

    issuer = {"signer": "sub", "sub": "root"}[holder]
    pki.crl(issuer, "new.crl", "--previous", f"{issuer}.crl", "--revoke", f"{holder}.crt")
    for all_lists in (*lists, "--crl", "new.crl"), ("--crl", "new.crl", *lists):
        assert_both_refuse(hbsign, f'"CN={holder}": certificate revoked', *all_lists, chain=chain)


@pytest.mark.sanitized
def test_an_old_list_does_not_outlive_the_one_that_replaced_it(hbsign, pki):
    pki.root("root", "--not-after", "2101-01-01")
    pki.issue("root", "signer", "--not-after", "2101-01-01")
    pki.crl("root", "1.crl", "--next-update", "2100-01-01")
    pki.crl("root", "2.crl", "--previous", "1.crl", "--revoke", "signer.crt", "--next-update", "2098-01-01")
    verify_x509(hbsign, "signer.crt", "--crl", "1.crl", "--at", "2099-01-01")
    assert_both_refuse(hbsign, "CRL has expired", "--crl", "1.crl", "--crl", "2.crl", "--at", "2099-01-01")


@pytest.mark.sanitized
def test_two_different_lists_with_one_number_vouch_for_nothing(hbsign, pki):
    pki.openssl("req -x509 -newkey ed25519 -nodes -keyout root.key -subj /CN=root -out root.crt")
    hbsign.write("ca.cnf", "[ca]\ndefault_ca = root\n[root]\ndatabase = index\ncrlnumber = number\n")
    revoked = "R\t491231235959Z\t200101000000Z\t05\tunknown\t/CN=signer\n"
    for name, number, entries in ("a", "01", revoked), ("b", "01", ""), ("later", "02", revoked):
        hbsign.write("index", entries)
        hbsign.write("number", number + "\n")
        pki.openssl(
            f"ca -config ca.cnf -gencrl -crldays 1 -md default -keyfile root.key -cert root.crt -out {name}.crl"
        )
    verify_x509(hbsign, "root.crt", "--crl", "b.crl", "--crl", "b.crl")
    for lists in ("a.crl", "b.crl"), ("b.crl", "a.crl"):
        assert "same number" in verify_x509(hbsign, "root.crt", "--crl", pki.join("both.crl", *lists), code=1)["error"]
    verify_x509(hbsign, "root.crt", "--crl", "both.crl", "--crl", "later.crl")


@pytest.mark.sanitized
def test_a_list_with_a_weak_digest_vouches_for_nothing(hbsign, pki):
    pki.openssl("req -x509 -newkey rsa:2048 -nodes -keyout root.key -subj /CN=root -out root.crt")
    hbsign.write("ca.cnf", "[ca]\ndefault_ca = root\n[root]\ndatabase = index\n")
    hbsign.write("index", "")
    pss = " -sigopt rsa_padding_mode:pss"
    for digest in "sha256", "sha256" + pss, "sha1", "sha1" + pss, "md5":
        pki.openssl(f"ca -config ca.cnf -gencrl -crldays 1 -keyfile root.key -cert root.crt -out root.crl -md {digest}")
        record = verify_x509(hbsign, "root.crt", "--crl", "root.crl", code=0 if "sha256" in digest else 1)
        assert record["valid"] or "too weak" in record["error"]


def test_an_intermediate_with_trust_settings_ends_a_path(hbsign, pki):
    pki.root("root")
    pki.issue("root", "sub", "--ca")
    pki.issue("sub", "signer")
    pki.openssl("x509 -in sub.crt -addtrust codeSigning -trustout -out trusted.pem")
    assert verify_x509(hbsign, "signer.crt", ca="trusted.pem")["chain"] == ["CN=signer", "CN=sub"]


def test_an_eddsa_signer_gets_no_verdict_and_hides_no_other(hbsign, pki):
    pki.root("root")
    pki.openssl("genpkey -algorithm ed25519 -out edwards.key")
    pki.openssl("pkey -in edwards.key -pubout -out edwards.pub")
    pki.issue("root", "edwards", "--serial", 1)
    pki.issue("root", "signer", "--serial", 2)
    sign(hbsign, cert=pki.join("both.pem", "edwards.crt", "signer.crt"))
    genuine, changed = (SignedData(hbsign.read("file.p7s")) for _ in range(2))
    changed.signer[1][1].value = b"\x01"
    hbsign.write("file.p7s", changed.root.der())
    assert "EdDSA" in verify_cms(hbsign, code=2)["error"]
    changed.signers.children.append(genuine.signer)
    hbsign.write("file.p7s", changed.root.der())
    assert verify_cms(hbsign)["signer"] == "CN=signer"


def test_a_changed_or_stale_list_vouches_for_nothing(hbsign, pki):
    pki.root("root")
    pki.issue("root", "signer", "--days", 1000)
    pki.crl("root", "root.crl", "--der")
    hbsign.write("changed.crl", flipped(hbsign.read("root.crl"), -1))
    assert_both_refuse(hbsign, "CRL signature failure", "--crl", "changed.crl")
    expiry = verify_x509(hbsign, "signer.crt")["not_after"][:10]
    assert_both_refuse(hbsign, "CRL has expired", "--crl", "root.crl", "--at", expiry)


@pytest.mark.parametrize(
    ("of_sub", "of_signer"),
    [
        ("extendedKeyUsage=codeSigning", "extendedKeyUsage=serverAuth"),
        ("extendedKeyUsage=serverAuth", "extendedKeyUsage=codeSigning"),
        ("extendedKeyUsage=codeSigning", "keyUsage=cRLSign"),
        ("extendedKeyUsage=emailProtection", "extendedKeyUsage=emailProtection"),
    ],
)
def test_a_chain_for_another_purpose_is_refused(hbsign, pki, of_sub, of_signer):
    pki.root("root")
    pki.issue("root", "sub", "--ca", "--extension", of_sub)
    pki.issue("sub", "signer", "--extension", of_signer)
    chain = pki.join("chain.pem", "signer.crt", "sub.crt")
    assert_both_refuse(hbsign, "certificate purpose", "--purpose", "code", chain=chain)
    assert "purpose" in verify_cms(hbsign, code=1)["error"]
    verify_cms(hbsign, "--purpose", "email", code=0 if "email" in of_signer else 1)
    verify_cms(hbsign, "--purpose", "any")
    verify_x509(hbsign, chain)


@pytest.mark.parametrize("usage", [(), ("--extension", "extendedKeyUsage=anyExtendedKeyUsage")])
def test_only_a_certificate_that_names_code_signing_signs_code(hbsign, pki, usage):
    pki.root("root")
    hbsign.keygen("signer")
    by_root = ("--key", "root", "--issuer", "root.crt")
    hbsign("cert", "issue", *by_root, "--subject-key", "signer.pub", "--subject", "device", *usage)
    for name in "signer", "root":
        sign(hbsign, key=name, cert=f"{name}.crt")
        assert "lacks codeSigning" in verify_cms(hbsign, code=1)["error"]
        verify_cms(hbsign, "--purpose", "any")


def test_a_chain_deeper_than_its_root_allows_is_refused(hbsign, pki):
    pki.root("root", "--path-length", 1)
    pki.issue("root", "upper", "--ca")
    pki.issue("upper", "lower", "--ca")
    pki.issue("lower", "signer")
    chain = pki.join("chain.pem", "signer.crt", "lower.crt", "upper.crt")
    assert_both_refuse(hbsign, "path length constraint exceeded", chain=chain)


def test_a_signer_cannot_act_as_a_ca(hbsign, pki):
    pki.root("root")
    pki.issue("root", "sub", "-o", "real.crt")
    hbsign("cert", "self-sign", "--key", "sub", "--subject", "sub")
    pki.issue("sub", "signer")
    assert_both_refuse(hbsign, "invalid CA certificate", chain=pki.join("chain.pem", "signer.crt", "real.crt"))


@pytest.mark.sanitized
def test_a_signature_needs_its_own_signers_certificate(hbsign, pki):
    pki.root("root")
    pki.issue("root", "signer")
    hbsign("sign", "--key", "signer", "--format", "cms", "file")
    assert "no certificate of its signer" in verify_cms(hbsign, code=1)["error"]
    verify_cms(hbsign, "--ca", "signer.crt")

    # A stranger's signature under the certified signer's name, alone and then beside the real one.
    sign(hbsign)
    genuine = SignedData(hbsign.read("file.p7s"))
    pki.root("stranger")
    sign(hbsign, key="stranger", cert="stranger.crt")
    forged = SignedData(hbsign.read("file.p7s"))
    forged.body.children[3], forged.signer.children[1] = genuine.body[3], genuine.signer[1]
    hbsign.write("file.p7s", forged.root.der())
    assert "not this key's signature" in verify_cms(hbsign, code=1)["error"]
    forged.signers.children.append(genuine.signer)
    hbsign.write("file.p7s", forged.root.der())
    assert verify_cms(hbsign)["signer"] == "CN=signer"

    forged.body[3].children *= 33
    hbsign.write("file.p7s", forged.root.der())
    assert "more than 32 certificates" in verify_cms(hbsign, code=1)["error"]


def test_bouncy_castles_cms_verifies_against_its_root(hbsign, pki, bouncycastle):
    signature = hbsign.write("file.p7s", bouncycastle.sign_cms("5/4", CONTENT, attributes=True))
    root = hbsign.write("root.der", SignedData(signature.read_bytes()).body[3][0].der())
    assert verify_cms(hbsign, "--purpose", "any", ca=root)["chain"] == ["CN=Bouncy Castle root"]
    verify_cms(hbsign, "--purpose", "any", "--sig", signature, ca=root, file=hbsign.write("other", b"other"), code=1)


def test_it_needs_no_module_on_disk(hbsign, pki):
    pki.root("root")
    trace = hbsign.dir / "trace"
    under = ["strace", "--trace=%file", "--output", trace]
    env = {"OPENSSL_MODULES": "/nonexistent", "ASAN_OPTIONS": "exitcode=99:detect_leaks=0"}
    hbsign("verify", "--format", "x509", "--ca", "root.crt", "root.crt", under=under, env=env)
    assert "root.crt" in trace.read_text() and "hbsign.so" not in trace.read_text()


@pytest.mark.sanitized
def test_options_that_cannot_take_effect_are_refused(hbsign, pki):
    pki.root("root")
    pki.crl("root", "root.crl")
    pki.join("mixed.pem", "root.crt", "root.pub")
    for options, cause in [
        ("--format x509", "--pub is required"),
        ("--format x509 --pub root.crt --ca root.crt", "in place of"),
        ("--format x509 --pub root.crt --crl root.crl", "--crl needs --ca"),
        ("--format x509 --pub root.crt --at 2030-01-01", "--at needs --ca"),
        ("--ca root.crt", "means nothing to --format raw"),
        ("--format x509 --ca root.pub", "not a well-formed certificate"),
        ("--format x509 --ca mixed.pem", "PUBLIC KEY"),
        ("--format x509 --ca root.crt --crl root.crt", "not a well-formed revocation list"),
        ("--format x509 --ca root.crt --at tomorrow", "not a date"),
        ("--format x509 --ca - --crl -", "standard input"),
    ]:
        assert cause in hbsign.json("verify", "root.crt", *options.split(), code=2)["error"]
