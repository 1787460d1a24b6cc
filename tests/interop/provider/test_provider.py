"""Unmodified OpenSSL verifies through the provider. With --slow, so do conda-forge's 3.5 and 4.0."""

import hashlib
import random
import re
import ssl
from pathlib import Path

import pytest

from cli.formats.layouts import Node, SignedData, flipped, pem_body
from cli.formats.pki import CODE_SIGNING, Pki
from harness import vectors
from harness.peers.openssl import OpenSSL, build_provider_alone, from_conda_forge
from harness.process import run

OIDS = {"hss": "2a864886f70d0109100311", "xmss": "2b06010505070622", "xmssmt": "2b06010505070623"}
SETS = {"5/4,5/4": "HSS", "XMSS-SHA2_10_256": "XMSS", "XMSSMT-SHA2_20/4_256": "XMSS^MT"}
CONTENT = b"firmware\r\n\0\n" * 1000


@pytest.fixture(scope="module", params=["system", *(pytest.param(v, marks=pytest.mark.slow) for v in ("3.5", "4.0"))])
def openssl(request, binary):
    if request.param == "system":
        return OpenSSL(binary.parent / "ossl-modules")
    peer = from_conda_forge(request.param)
    assert ".".join(map(str, peer.version)) == request.param
    return peer


@pytest.fixture(scope="module")
def verdicts(openssl, tmp_path_factory):
    """Gives a line of verdicts.c for each (key info, message, signature)."""
    program = openssl.compile(Path(__file__).parent / "verdicts.c", tmp_path_factory.mktemp("verdicts") / "verdicts")

    def ask(cases, modules=openssl.modules):
        fields = b"".join(len(field).to_bytes(4) + field for case in cases for field in case)
        return run(program, modules, stdin=fields).stdout.splitlines()

    return ask


def key_info(scheme, key, unused_bits=0, parameters=()):
    algorithm = Node(0x30, children=[Node(0x06, bytes.fromhex(OIDS[scheme])), *parameters])
    return Node(0x30, children=[algorithm, Node(0x03, bytes([unused_bits]) + key)]).der()


def case_of(vector):
    key, message, signature = (bytes.fromhex(vector[name]) for name in ("public_key", "message", "signature"))
    if vector["scheme"] == "lms":  # RFC 9802 knows one tree only as HSS with one level.
        return key_info("hss", (1).to_bytes(4) + key), message, bytes(4) + signature
    return key_info(vector["scheme"], key), message, signature


def wrong_verdicts(verdicts, cases, **options):
    assert {vector["valid"] for vector in cases} == {True, False}
    answers = zip(cases, verdicts(map(case_of, cases), **options), strict=True)
    return [(v["id"], got) for v, got in answers if got not in (["1 1 1 1"] if v["valid"] else ["0 0 0 0", "no key"])]


def as_pem(der):
    return ssl.DER_cert_to_PEM_cert(der)


def check_certificate(openssl, hbsign, certificate, root, title):
    """Both are DER. The certificate verifies and prints, but not with a bit changed in its body or signature."""

    def verify(der, code):
        trusted = der if certificate == root else root
        arguments = ["-no_check_time", "-check_ss_sig", "-CAfile", hbsign.write("trusted.pem", as_pem(trusted))]
        return openssl("verify", *arguments, hbsign.write("checked.pem", as_pem(der)), code=code)

    verify(certificate, 0)
    text = openssl("x509", "-noout", "-text", "-in", hbsign.dir / "checked.pem")
    assert f"{title} Public-Key:" in text.stdout and text.stderr == ""
    expiry = Node.parse(certificate)[0][4][1].value
    for offset in (certificate.index(expiry) + len(expiry) - 2, -1):
        assert "certificate signature failure" in verify(flipped(certificate, offset), 2).stderr


def verify_cms(openssl, hbsign, signature, *options, code=0):
    arguments = ["-verify", "-binary", "-inform", "DER", "-in", hbsign.write("checked.p7s", signature)]
    return openssl("cms", *arguments, *options, code=code, cwd=hbsign.dir)


def check_list(openssl, hbsign, der, revoked):
    """It verifies under root.crt and revokes the certificate, but not with a bit changed in its body or signature."""

    def verify(crl):  # OpenSSL 3.0 exits with 0 whatever it finds.
        arguments = ["-verify", "-noout", "-CAfile", "root.crt", "-inform", "DER", "-in", hbsign.write("checked", crl)]
        return openssl("crl", *arguments, cwd=hbsign.dir, code=None).stderr

    assert "verify OK" in verify(der)
    arguments = ["-crl_check", "-CRLfile", "checked", "-CAfile", "root.crt", revoked]
    assert "certificate revoked" in openssl("verify", *arguments, cwd=hbsign.dir, code=2).stderr
    serial = Node.parse(der)[0][5][0][0].value
    for offset in (der.index(Node(0x02, serial).der() + b"\x17") + 1 + len(serial), -1):
        assert "verify failure" in verify(flipped(der, offset))


def test_the_projects_own_vectors_get_the_right_verdict(verdicts):
    assert wrong_verdicts(verdicts, vectors.read(vectors.OWN / "verify")) == []


def test_all_third_party_vectors_get_the_right_verdict(verdicts):
    cases = vectors.read(vectors.third_party("verify"))
    assert len(cases) >= 1025
    assert wrong_verdicts(verdicts, cases) == []


@pytest.mark.parametrize("scheme", OIDS)
def test_a_key_info_that_breaks_rfc_9802_gives_no_key(verdicts, scheme):
    vector = next(v for v in vectors.read(vectors.OWN / f"verify/{scheme}.jsonl") if v["valid"])
    key = bytes.fromhex(vector["public_key"])
    good, message, signature = case_of(vector)
    bad = [key_info(scheme, key[:size]) for size in range(len(key))] + [good[:size] for size in range(len(good))]
    bad += [key_info(scheme, key + bytes(extra)) for extra in (1, 100, 1000)]
    bad += [key_info(scheme, key, unused_bits=1), key_info(scheme, key, parameters=[Node(0x05)])]
    odd = key_info(scheme, key[:-1] + b"\0", unused_bits=1)
    bad.append(b"\x30\x80" + b"".join(part.der() for part in Node.parse(odd).children) + bytes(2))
    assert verdicts((info, message, signature) for info in [good, *bad]) == ["1 1 1 1"] + ["no key"] * len(bad)


@pytest.mark.parametrize("params", SETS)
def test_our_keys_certificates_requests_and_signatures(openssl, hbsign, params):
    public = hbsign.keygen("root", params)
    hbsign("cert", "self-sign", "--key", "root", "--subject", "Root")
    hbsign("cert", "request", "--key", "root", "--subject", "Leaf", "--der")
    hbsign("cert", "issue", "--key", "root", "--issuer", "root.crt", "root.csr", "--der", "-o", "leaf.crt")
    root = pem_body(hbsign.read("root.crt"))
    check_certificate(openssl, hbsign, root, root, SETS[params])
    check_certificate(openssl, hbsign, hbsign.read("leaf.crt"), root, SETS[params])
    assert "verify OK" in str(openssl("req", "-verify", "-noout", "-inform", "DER", "-in", hbsign.dir / "root.csr"))

    assert openssl("x509", "-noout", "-pubkey", "-in", hbsign.dir / "root.crt").output == public.read_bytes()
    assert openssl("pkey", "-pubin", "-in", public, "-outform", "DER").output == pem_body(public.read_bytes())

    hbsign("sign", "--key", "root", hbsign.write("file", CONTENT))
    pkeyutl = ["pkeyutl", "-verify", "-rawin", "-pubin", "-inkey", public, "-in"]
    openssl(*pkeyutl, "file", "-sigfile", "file.sig", cwd=hbsign.dir)
    openssl(*pkeyutl, hbsign.write("other", flipped(CONTENT, 5)), "-sigfile", "file.sig", cwd=hbsign.dir, code=1)
    for wrong in (flipped(hbsign.read("file.sig"), -1), hbsign.read("file.sig") + b"\0"):
        openssl(*pkeyutl, "file", "-sigfile", hbsign.write("wrong.sig", wrong), cwd=hbsign.dir, code=1)


@pytest.mark.parametrize("params", SETS)
def test_our_lists_and_our_cms_under_a_chain(openssl, hbsign, params):
    pki = Pki(hbsign)
    pki.root("root", params=params)
    pki.issue("root", "sub", "--ca")
    pki.issue("sub", "signer", *CODE_SIGNING, params="5/4,5/4")
    pki.crl("root", "root.crl", "--revoke", "sub.crt", "--der")
    check_list(openssl, hbsign, hbsign.read("root.crl"), "sub.crt")

    sign = ["sign", "--key", "signer", "--format", "cms", "--cert", pki.join("chain.pem", "signer.crt", "sub.crt")]
    for how in [], ["--tune", 12], ["--attached"], ["--attached", "--tune", 12]:
        hbsign(*sign, *how, "--force", hbsign.write("file", CONTENT))
        signature = hbsign.read("file.p7s")
        options = ["-CAfile", "root.crt", "-purpose", "any", *([] if "--attached" in how else ["-content", "file"])]
        assert verify_cms(openssl, hbsign, signature, *options).output == CONTENT
        verify_cms(openssl, hbsign, flipped(signature, -1), *options, code=4)
        enclosed = pem_body(hbsign.read("signer.crt"))
        verify_cms(openssl, hbsign, signature.replace(enclosed, flipped(enclosed, -1)), *options, code=4)
        hbsign.write("file", flipped(CONTENT, 0))
        verify_cms(openssl, hbsign, signature.replace(CONTENT, flipped(CONTENT, 0)), *options, code=4)


@pytest.mark.parametrize(
    "name",
    ["rfc9802-hss", "rfc9802-xmss", "rfc9802-xmssmt", "legacy-xmss-bouncycastle", "legacy-xmss-isara"],
)
def test_published_certificates(openssl, hbsign, name):
    path = vectors.third_party(f"pki/{name}-cert.pem")
    der = openssl("x509", "-in", path, "-outform", "DER").output
    check_certificate(openssl, hbsign, der, der, name.split("-")[1].upper().replace("MT", "^MT"))

    body, _, signature = Node.parse(der).children
    pkeyutl = ["pkeyutl", "-verify", "-rawin", "-certin", "-inkey", path, "-in", hbsign.write("body", body.der())]
    openssl(*pkeyutl, "-sigfile", hbsign.write("sig", signature.value[1:]))
    openssl(*pkeyutl, "-sigfile", hbsign.write("sig", flipped(signature.value[1:], -1)), code=1)


@pytest.mark.parametrize("params", SETS)
def test_bouncy_castles_certificates_and_signatures(openssl, hbsign, bouncycastle, params):
    root = bouncycastle.self_sign(params)
    check_certificate(openssl, hbsign, root, root, SETS[params])
    leaf = bouncycastle.issue(params, bouncycastle.request(params))
    check_certificate(openssl, hbsign, leaf, root, SETS[params])
    hbsign.write("root.crt", as_pem(root))
    check_list(openssl, hbsign, bouncycastle.revocation_list(params, leaf), hbsign.write("leaf.crt", as_pem(leaf)))

    (signed,) = bouncycastle.sign(SETS[params].replace("^", "").lower(), params, [CONTENT], b"seed")
    key = hbsign.write("key.der", key_info(signed.scheme, signed.public_key))
    pkeyutl = ["pkeyutl", "-verify", "-rawin", "-pubin", "-keyform", "DER", "-inkey", key]
    pkeyutl += ["-sigfile", hbsign.write("sig", signed.signature), "-in"]
    openssl(*pkeyutl, hbsign.write("file", CONTENT))
    openssl(*pkeyutl, hbsign.write("file", flipped(CONTENT, -1)), code=1)


@pytest.mark.parametrize("attached", [False, True])
def test_bouncy_castles_cms(openssl, hbsign, bouncycastle, attached):
    signature = bouncycastle.sign_cms("5/4,5/4", CONTENT, attached=attached)
    hbsign.write("root.pem", as_pem(SignedData(signature).body[3][0].der()))
    options = ["-CAfile", "root.pem", *([] if attached else ["-content", hbsign.write("file", CONTENT)])]
    assert verify_cms(openssl, hbsign, signature, *options).output == CONTENT
    verify_cms(openssl, hbsign, flipped(signature, -1), *options, code=4)
    hbsign.write("file", flipped(CONTENT, 0))
    verify_cms(openssl, hbsign, signature.replace(CONTENT, flipped(CONTENT, 0)), *options, code=4)


def test_a_signature_on_a_digest_does_not_pass_for_cms_on_the_content(openssl, hbsign):
    hbsign.keygen()
    hbsign("cert", "self-sign", "--key", "key", "--subject", "Root")
    hbsign("sign", "--key", "key", "--format", "cms", hbsign.write("file", CONTENT))
    options = ["-CAfile", "key.crt", "-certfile", "key.crt", "-content", "file"]
    verify_cms(openssl, hbsign, hbsign.read("file.p7s"), *options)

    hbsign("sign", "--key", "key", hbsign.write("digest", hashlib.sha256(CONTENT).digest()))
    wrapped = SignedData(hbsign.read("file.p7s"))
    del wrapped.signer.children[3]
    wrapped.signer[-1].value = hbsign.read("digest.sig")
    verify_cms(openssl, hbsign, wrapped.root.der(), *options, code=4)


def test_smime_refuses_what_cms_accepts_as_the_manual_says(openssl, hbsign):
    hbsign.keygen()
    hbsign("cert", "self-sign", "--key", "key", "--subject", "Root")
    hbsign("sign", "--key", "key", "--format", "cms", "--cert", "key.crt", hbsign.write("file", CONTENT))
    options = ["-verify", "-noverify", "-binary", "-inform", "DER", "-in", "file.p7s"]
    assert openssl("cms", *options, "-content", "file", cwd=hbsign.dir).output == CONTENT
    assert "signature failure" in openssl("smime", *options, "-content", "file", cwd=hbsign.dir, code=4).stderr


@pytest.mark.parametrize("params", ["5/4", "LMS_SHAKE_M24_H5/LMOTS_SHAKE_N24_W4"])
def test_a_long_message_verifies_though_the_program_has_loaded_no_hashes(openssl, hbsign, params):
    public = hbsign.keygen("key", params)
    content = random.Random(1).randbytes((5 << 20) + 3)
    hbsign("sign", "--key", "key", hbsign.write("file", content))
    providers = ["-provider-path", openssl.modules, "-provider", "base", "-provider", "hbsign"]
    pkeyutl = [openssl.prefix / "bin/openssl", "pkeyutl", *providers, "-verify", "-rawin", "-pubin", "-inkey", public]
    run(*pkeyutl, "-sigfile", "file.sig", "-in", "file", cwd=hbsign.dir)
    run(*pkeyutl, "-sigfile", "file.sig", "-in", hbsign.write("other", flipped(content, -1)), cwd=hbsign.dir, code=1)


def test_it_cannot_sign_or_make_keys(openssl, hbsign):
    public = hbsign.keygen()
    openssl("genpkey", "-algorithm", "HSS", code=1)
    openssl("pkeyutl", "-sign", "-rawin", "-inkey", public, "-in", public, code=1)


def test_it_builds_with_a_c_compiler_alone_and_needs_only_libcrypto_and_libc(openssl, verdicts, tmp_path):
    build_provider_alone(tmp_path / "build", f"-DOPENSSL_ROOT_DIR={openssl.prefix}")
    run("cmake", "--install", tmp_path / "build", "--component", "provider", "--strip", "--prefix", tmp_path / "root")
    (module,) = (path for path in (tmp_path / "root").rglob("*") if path.is_file())
    assert module.parts[-2:] == ("ossl-modules", "hbsign.so") and module.stat().st_size < 48 * 1024
    assert sorted(re.findall(r"NEEDED.*\[(\w+)\.so", run("readelf", "--dynamic", module).stdout)) == [
        "libc",
        "libcrypto",
    ]
    assert run("nm", "--dynamic", "--defined-only", "--just-symbols", module).stdout == "OSSL_provider_init\n"
    assert wrong_verdicts(verdicts, vectors.read(vectors.OWN / "verify"), modules=module.parent) == []
