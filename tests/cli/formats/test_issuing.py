"""`cert issue --subject-key`, `cert crl`, retries, and what RFC 5280 forbids a CA."""

import hashlib
import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from cli.formats.layouts import Node, flipped, pem_body
from cli.formats.pki import CODE_SIGNING, Pki
from harness.service import clock_ahead

BY_ROOT = ("--key", "root", "--issuer", "root.crt")


@pytest.fixture
def pki(hbsign):
    made = Pki(hbsign)
    made.root("root")
    return made


def certificate(hbsign, name):
    return x509.load_pem_x509_certificate(hbsign.read(name))


def revocation_list(hbsign, name):
    return x509.load_pem_x509_crl(hbsign.read(name))


def value(holder, kind):
    return holder.extensions.get_extension_for_class(kind).value


def assert_refused_for_free(hbsign, command, cases):
    before = hbsign.json("status", "root")["next_index"]
    for options, cause in cases:
        assert cause in hbsign.json(*command, *options.split(), code=2)["error"], options
    assert hbsign.json("status", "root")["next_index"] == before


def test_a_key_that_may_not_sign_a_request_gets_a_certificate(hbsign, pki, bouncycastle):
    public = hbsign.keygen("boot", "5/4", "--formats", "image")
    hbsign("cert", "request", "--key", "boot", "--subject", "boot", code=2)
    pki.issue("root", "boot")
    assert pem_body(public.read_bytes()) in certificate(hbsign, "boot.crt").tbs_certificate_bytes
    assert bouncycastle.verify_certificate(hbsign.read("boot.crt"), hbsign.read("root.crt")), bouncycastle.reason
    assert hbsign.json("status", "boot")["next_index"] == 0

    hbsign.write("bare.bin", pem_body(public.read_bytes())[-56:])
    for file, *scheme in ("bare.bin", "--scheme", "lms"), ("boot.crt",):
        hbsign("cert", "issue", *BY_ROOT, "--subject-key", file, *scheme, "--subject", "x", "-o", "x.crt", "--force")
        assert pem_body(public.read_bytes()) in certificate(hbsign, "x.crt").tbs_certificate_bytes

    pki.issue("root", "classical", params="ec")
    assert pem_body(hbsign.read("classical.pub")) in certificate(hbsign, "classical.crt").tbs_certificate_bytes
    assert_refused_for_free(
        hbsign,
        ["cert", "issue", *BY_ROOT],
        [
            ("", "either"),
            ("--subject-key boot.pub --subject x boot.csr", "either"),
            ("--subject-key boot.pub", "--subject"),
            ("--subject-key bare.bin --subject x", "raw"),
            ("--subject-key classical.key --subject x -o out", "private key"),
            ("--subject-key boot.crt --subject x --force", "--subject-key"),
            ("boot.csr --scheme lms", "--scheme"),
        ],
    )


@pytest.mark.sanitized
def test_extensions_that_rfc_5280_forbids_are_refused(hbsign, pki):
    cases = [
        ("--extension keyUsage=keyCertSign", "keyCertSign with CA:FALSE"),
        ("--extension basicConstraints=critical,CA:FALSE,pathlen:1", "path length with CA:FALSE"),
        ("--extension basicConstraints=CA:TRUE", "unless it is critical"),
        ("--ca --extension 2.5.29.19=DER:30030101FF", "unless it is critical"),
        ("--ca --path-length 1 --extension keyUsage=cRLSign", "path length without keyCertSign"),
        ("--extension basicConstraints=critical,CA:TRUE,pathlen:-1", "negative"),
        ("--extension nameConstraints=critical,permitted;DNS:example.com", "nameConstraints with CA:FALSE"),
        ("--extension subjectKeyIdentifier=critical,0102", "critical key identifier"),
        ("--extension basicConstraints=DER:0500", "malformed"),
    ]
    pki.issue("root", "classical", params="ec")
    for key in "root.pub", "classical.pub":
        issue = ["cert", "issue", *BY_ROOT, "--subject-key", key, "--subject", "x", "-o", "out"]
        assert_refused_for_free(hbsign, issue, cases)
    self_sign = ["cert", "self-sign", "--key", "root", "--subject", "x", "-o", "out"]
    assert_refused_for_free(hbsign, self_sign, cases[1:3])

    hbsign(*self_sign, "--extension", "basicConstraints=CA:FALSE")
    assert not value(certificate(hbsign, "out"), x509.KeyUsage).key_cert_sign


def test_an_extension_does_not_drop_the_path_length(hbsign, pki):
    issue = ["cert", "issue", *BY_ROOT, "--subject-key", "root.pub", "--subject", "x", "-o", "out", "--ca"]
    as_ca = "--path-length 0 --extension basicConstraints=critical,CA:TRUE"
    assert_refused_for_free(hbsign, issue, [(as_ca, "path length of 0"), (as_ca + ",pathlen:1", "path length of 0")])
    assert_refused_for_free(hbsign, issue, [(as_ca.replace("TRUE", "FALSE"), "path length of 0")])
    hbsign(*issue, *f"{as_ca},pathlen:0".split())


def test_a_request_may_leave_things_to_its_ca_but_not_contradict_itself(hbsign, pki):
    request = ["cert", "request", "--key", "root", "--subject", "x", "--force", "--extension"]
    cases = [
        ("basicConstraints=CA:FALSE --extension keyUsage=keyCertSign", "keyCertSign with CA:FALSE"),
        ("basicConstraints=CA:FALSE,pathlen:1", "path length with CA:FALSE"),
    ]
    assert_refused_for_free(hbsign, request, cases)
    hbsign(*request, "basicConstraints=CA:TRUE,pathlen:0")
    hbsign(*request, "keyUsage=keyCertSign")


@pytest.mark.sanitized
def test_a_certificate_that_no_path_can_hold_is_refused(hbsign, pki):
    pki.openssl("genrsa -out weak.key 1024")
    pki.openssl("pkey -in weak.key -pubout -out weak.pub")
    issue = ["cert", "issue", *BY_ROOT, "--subject", "x", "-o", "x", "--subject-key"]
    cases = [("weak.pub", "112 bits"), ("root.pub --extension extendedKeyUsage=DER:00", "malformed")]
    assert_refused_for_free(hbsign, issue, cases)

    # Other verifiers may know this one, as those of DICE know theirs.
    assert "critical extension" in hbsign(*issue, "root.pub", "--extension", "1.2.3=critical,DER:0500").stderr
    hbsign("verify", "--format", "x509", "--ca", "root.crt", "x", code=1)


@pytest.mark.sanitized
def test_an_audit_finds_a_certificate_in_a_chain_or_with_trust_settings(hbsign, pki):
    pki.issue("root", "signer")
    pki.openssl("x509 -in signer.crt -addtrust codeSigning -trustout -out trusted.pem")
    for file, indices in (pki.join("chain.pem", "signer.crt", "root.crt"), [1, 0]), ("trusted.pem", [1]):
        *findings, _ = hbsign("--json", "audit", "root", file).records
        assert [(one["finding"], one["index"]) for one in findings] == [("logged", index) for index in indices]


def test_a_list_names_what_it_revokes(hbsign, pki):
    pki.issue("root", "signer")
    crl = ("cert", "crl", *BY_ROOT, "--force", "--revoke", "signer.crt")
    assert '"CN=signer"' in hbsign(*crl, "--first").stdout
    assert hbsign.json(*crl, "--from-log", "--revoke", "root.crt")["revoked_subjects"] == ["CN=signer", "CN=root"]


def test_a_cas_default_outlasts_its_leaves_and_no_default_outlasts_the_issuer(hbsign, pki):
    pki.issue("root", "sub", "--ca")
    pki.issue("root", "spelled", "--extension", "basicConstraints=critical,CA:TRUE")
    pki.issue("sub", "leaf")
    for name, days in ("sub", 3653), ("spelled", 3653), ("leaf", 365):
        made = certificate(hbsign, f"{name}.crt")
        assert made.not_valid_after_utc - made.not_valid_before_utc == timedelta(days=days)

    pki.issue("root", "brief", "--ca", "--days", 30)
    for kind in ["--ca"], []:
        pki.issue("brief", "below", "--force", *kind)
        assert len({certificate(hbsign, name).not_valid_after_utc for name in ("brief.crt", "below.crt")}) == 1


def test_a_certificate_that_is_out_of_date_vouches_for_nothing(hbsign, pki):
    hbsign.keygen("leaf")
    issue = ["cert", "issue", *BY_ROOT, "--subject-key", "leaf.pub", "--subject", "Leaf", "--force"]
    assert "warning" not in hbsign(*issue).stderr
    hbsign("sign", "--key", "leaf", hbsign.write("file", b"content"))
    hbsign("verify", "--pub", "leaf.crt", "file")
    enclose = ("sign", "--key", "leaf", "--format", "cms", "--cert", "leaf.crt", "file")
    hbsign(*enclose, "--request-id", "in time")
    hbsign(*enclose, "--request-id", "in time", under=clock_ahead("+2y"))

    assert "outlives its issuer" in hbsign(*issue, "--days", 10_000).stderr
    assert_refused_for_free(hbsign, issue, [("--not-before 2200-01-01", "before this one would start")])
    hbsign(*issue, "--not-before", "2001-01-01", "--days", 1)
    expired = '"CN=Leaf" expired on 2001-01-02T00:00:00Z'
    assert expired in hbsign("verify", "--pub", "leaf.crt", "file", code=1).stderr
    assert expired in hbsign("verify", "--pub", "root.crt", "--format", "x509", "leaf.crt", code=1).stderr
    assert expired in hbsign(*enclose, "--force", code=2).stderr
    hbsign("verify", "--pub", "-", "file", stdin=hbsign("pubkey", "--from", "leaf.crt").output)


@pytest.mark.sanitized
def test_a_list_carries_its_entries_forward_and_raises_its_number(hbsign, pki):
    pki.issue("root", "a")
    pki.issue("root", "b", "--serial", "0x80" + "00" * 15, params="ec")
    pki.crl("root", "1.crl")
    pki.crl("root", "2.crl", "--previous", "1.crl", "--revoke", "a.crt")
    time.sleep(1)
    later = ("--revoke", pki.join("both.pem", "a.crt", "b.crt"), "--revoke", "b.crt", "--next-update", "2060-01-31")
    pki.crl("root", "3.crl", "--previous", "2.crl", *later)

    first, second, third = lists = [revocation_list(hbsign, f"{n}.crl") for n in (1, 2, 3)]
    a, b = (certificate(hbsign, name).serial_number for name in ("a.crt", "b.crt"))
    assert [value(crl, x509.CRLNumber).crl_number for crl in lists] == [1, 2, 3]
    assert [[entry.serial_number for entry in crl] for crl in lists] == [[], [a], [a, b]]
    assert third[0].revocation_date_utc == second.last_update_utc < third[1].revocation_date_utc
    assert first.next_update_utc - first.last_update_utc == timedelta(days=365)
    assert third.next_update_utc == datetime(2060, 1, 31, tzinfo=UTC)
    root = certificate(hbsign, "root.crt")
    assert third.issuer == root.subject
    assert value(third, x509.AuthorityKeyIdentifier).key_identifier == value(root, x509.SubjectKeyIdentifier).digest

    record = hbsign.json("verify", "--format", "x509", "--pub", "root.crt", "3.crl")
    assert (record["list_number"], [int(serial, 16) for serial in record["revoked"]]) == (3, [a, b])
    assert hbsign.json("inspect", "3.crl")["type"] == "revocation list"
    assert hbsign("--json", "audit", "root", "3.crl").records[0]["finding"] == "logged"
    changed = Node.parse(pem_body(hbsign.read("3.crl")))
    changed[1][0].value = bytes.fromhex("2b06010505070622")
    refusal = hbsign.json("verify", "--format", "x509", "--pub", "root.crt", hbsign.write("x", changed.der()), code=1)
    assert "two different signature algorithms" in refusal["error"]

    pki.crl("root", "3.crl", "--previous", "3.crl", "--force")
    assert len(revocation_list(hbsign, "3.crl")) == 2


def test_a_list_that_would_mislead_is_refused(hbsign, pki):
    pki.root("twin", subject="root")
    pki.root("other")
    pki.issue("twin", "of-twin")
    pki.issue("other", "of-other")
    pki.issue("root", "signer")
    pki.crl("twin", "twin.crl")
    pki.crl("root", "root.crl", "--der")
    hbsign.write("changed.crl", flipped(hbsign.read("root.crl"), -1))
    without = ("--extension", "keyUsage=keyCertSign", "-o", "no-lists.crt")
    hbsign("cert", "self-sign", "--key", "root", "--subject", "root", *without)
    pki.join("chain.pem", "signer.crt", "root.crt")
    by_root = "--issuer root.crt -o out "
    assert_refused_for_free(
        hbsign,
        ["cert", "crl", "--key", "root"],
        [
            (by_root, "either --first or --previous"),
            (by_root + "--first --previous root.crl", "either --first or --previous"),
            (by_root + "--previous twin.crl", "not signed by this key"),
            (by_root + "--previous changed.crl", "not signed by this key"),
            (by_root + "--previous root.crt", "not a revocation list"),
            (by_root + "--first --revoke of-twin.crt", "not signed by this key"),
            (by_root + "--first --revoke of-other.crt", 'issued by "CN=other"'),
            (by_root + "--first --revoke chain.pem", 'a chain, so the certificate of "CN=root"'),
            (by_root + "--first --revoke signer.pub", "not a well-formed certificate"),
            (by_root + "--first --next-update 2001-01-01", "out of date"),
            ("--issuer twin.crt -o out --first", "another key"),
            ("--issuer no-lists.crt -o out --first", "revocation lists"),
            ("--issuer root.crt -o twin.crl --previous root.crl", "exists"),
            ("--issuer root.crt -o signer.crt --first --revoke signer.crt --force", "--revoke"),
        ],
    )


@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("issue --subject-key root.pub --subject x", "--days 7"),
        ("crl --first", "--revoke root.crt"),
        ("crl --first", "--next-update 2060-01-31"),
    ],
)
def test_a_retry_gives_the_same_bytes_and_a_changed_one_is_refused(hbsign, pki, command, change):
    call = ["cert", *command.split(), *BY_ROOT, "--request-id", "once", "-o"]
    index = hbsign.json(*call, "first")["index"]
    retried = hbsign("--json", *call, "second", under=clock_ahead("+1h")).record
    assert retried["index"] == index and hbsign.read("first") == hbsign.read("second")
    hbsign(*call, "third", *change.split(), code=2)
    assert hbsign.json("status", "root")["next_index"] == index + 1


def test_the_log_names_what_was_certified(hbsign, pki):
    pki.issue("root", "signer")
    signed = [entry for entry in hbsign("log", "root", "--json").records if entry["event"] == "sign"]
    entry = json.loads(signed[-1]["detail"])
    assert (entry["subject"], int(entry["serial"], 16)) == (
        "CN=signer",
        certificate(hbsign, "signer.crt").serial_number,
    )
    assert entry["output_sha256"] == hashlib.sha256(hbsign.read("signer.crt")).hexdigest()


@pytest.mark.parametrize("params", ["5/4,5/4", "XMSS-SHA2_10_256", "XMSSMT-SHA2_20/4_256"])
def test_bouncy_castle_validates_our_chain_and_our_lists(hbsign, bouncycastle, params):
    pki = Pki(hbsign)
    pki.root("root", params=params)
    pki.issue("root", "sub", "--ca", "--path-length", 0)
    pki.issue("sub", "signer", *CODE_SIGNING, params="ec")
    pki.crl("root", "root.crl")
    pki.crl("sub", "sub.crl")
    pki.crl("root", "revoking.crl", "--previous", "root.crl", "--revoke", "sub.crt")
    hbsign.write("changed.crl", flipped(pem_body(hbsign.read("root.crl")), -1))

    def validates(root_list):
        chain, lists = ["signer.crt", "sub.crt", "root.crt"], ["sub.crl", root_list]
        return bouncycastle.validate_path([*map(hbsign.read, chain)], [*map(hbsign.read, lists)])

    assert validates("root.crl"), bouncycastle.reason
    assert not validates("revoking.crl") and "revocation" in bouncycastle.reason
    assert not validates("changed.crl")
