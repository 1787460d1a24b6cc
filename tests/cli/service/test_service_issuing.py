"""A station that has only a token gets certificates, and none that says more than its grant."""

import json
from datetime import timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ed25519
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from harness.service import grant, token_of

ISSUE = ("cert", "issue", "--key", "key")
CLIENT_AUTH = "extendedKeyUsage=clientAuth"


def factory(host, **fields):
    host("cert", "self-sign", "--key", "key", "--subject", "CN=Devices")
    limits = {"issuer_file": str(host.dir / "key.crt"), "max_days": 30, "extensions": [CLIENT_AUTH]}
    return grant(may=["issue"], **limits | fields)


def write_requests(user, count):
    """Each asks to be a CA. Gives their names and keys."""
    keys = {f"device{number}.csr": ed25519.Ed25519PrivateKey.generate() for number in range(count)}
    for name, key in keys.items():
        request = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(f"CN={name}"))
        request = request.add_extension(x509.BasicConstraints(True, None), critical=True).sign(key, None)
        user.write(name, request.public_bytes(Encoding.PEM))
    return keys


def certificate(user, path):
    return x509.load_pem_x509_certificate(user.read(path))


@pytest.mark.parametrize("count", [20, pytest.param(5000, marks=pytest.mark.slow)])
def test_a_station_gets_its_certificates_with_no_serial_twice(serve, caller, new_hbsign, count):
    host = new_hbsign("host")
    host.keygen("key", "10/4" if count < 1000 else "15/4")
    station = caller(serve(factory(host, per_day=count), on=host))
    keys = write_requests(station, count)
    call = ("--json", *ISSUE, *keys, "--output-dir", "issued", "--request-id", "lot-1")

    lines = station(*call).records

    serials = set()
    for (name, key), line in zip(keys.items(), lines, strict=True):
        made = certificate(station, line["signature_file"])
        assert line["signature_file"] == "issued/" + name.replace(".csr", ".crt")
        assert (made.subject.rfc4514_string(), made.public_key()) == (f"CN={name}", key.public_key())
        assert made.not_valid_after_utc - made.not_valid_before_utc == timedelta(days=30)
        assert not made.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
        assert list(made.extensions.get_extension_for_class(x509.ExtendedKeyUsage).value) == [x509.OID_CLIENT_AUTH]
        serials.add(made.serial_number)
    assert len(serials) == count and [line["index"] for line in lines] == list(range(1, count + 1))
    host("verify", "--format", "x509", "--ca", "key.crt", station.dir / lines[-1]["signature_file"])

    assert station(*call).records == lines
    station(*ISSUE, "device0.csr", code=7)
    assert host.json("audit", "key")["signatures"] == count + 1


def test_nothing_beyond_the_grant_is_issued(serve, caller, host):
    service = serve(factory(host), grant("signer"))
    station = caller(service)
    (request, second), _ = zip(*write_requests(station, 2).items(), strict=True)
    host("cert", "self-sign", "--key", "key", "--subject", "CN=Other", "-o", station.dir / "other.crt")
    for beyond in [
        ("--ca",),
        ("--path-length", 0),
        ("--days", 31),
        ("--not-after", "2099-01-01"),
        ("--not-before", "2098-01-01", "--days", 1),
        ("--not-before", "2001-01-01", "--days", 20000),
        ("--serial", 5),
        ("--extension", "extendedKeyUsage=codeSigning"),
        ("--extension", "basicConstraints=critical,CA:TRUE"),
        ("--issuer", "other.crt"),
    ]:
        station(*ISSUE, request, *beyond, code=7)
    station("sign", "--key", "key", "fw", code=7)
    station(*ISSUE, request, env={"HBSIGN_TOKEN": token_of("signer")}, code=7)
    assert "fw" in station(*ISSUE, request, "fw", code=2).stderr
    station.write("device1.crt", "in the way")
    station(*ISSUE, request, second, code=2)
    assert service.http("POST", "/v1/keys/key/issue?tune=4", station.read(request), token_of("ci"))[0] == 400
    assert host.json("status", "key")["next_index"] == 2

    station(*ISSUE, request, "--days", 30, "--extension", CLIENT_AUTH, "--issuer", host.dir / "key.crt")
    public = ed25519.Ed25519PrivateKey.generate().public_key()
    station.write("bare.pem", public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo))
    station(*ISSUE, "--subject-key", "bare.pem", "--subject", "CN=Bare", "--der")
    assert x509.load_der_x509_certificate(station.read("bare.crt")).public_key() == public
    answer = service.http(
        "POST", "/v1/keys/key/issue", station.read(second), token_of("ci"), "application/octet-stream"
    )
    assert x509.load_pem_x509_certificate(answer[1]).subject.rfc4514_string() == f"CN={second}"


def test_a_grant_that_could_issue_a_ca_or_nothing_is_refused(host):
    good = factory(host)
    for wrong, word in [
        ({"extensions": ["basicConstraints=critical,CA:TRUE"]}, "CA's"),
        ({"extensions": ["2.5.29.19=critical,DER:30030101ff"]}, "CA's"),
        ({"extensions": ["nonsense=1"]}, "nonsense"),
        ({"keys": [host.keygen("other").stem]}, "another key"),
        ({"issuer_file": "absent.crt"}, "absent.crt"),
        ({"may": ["sign"]}, "issue"),
        ({"approvals": 1}, "approvals"),
    ]:
        host.write("policy.json", json.dumps({"grants": [good | wrong]}))
        refusal = host.start("serve", "--policy", "policy.json", "--listen", "127.0.0.1:0").wait(code=2, timeout=60)
        assert word in refusal.stderr


def test_a_local_call_issues_all_its_requests_or_none(host):
    factory(host)
    names, call = list(write_requests(host, 3)), (*ISSUE, "--issuer", "key.crt", "--output-dir", "out/lot")
    host.write("broken.csr", "no request")
    assert "broken.csr" in host(*call, *names, "broken.csr", code=2).stderr
    host(*call, *names, "--serial", 5, code=2)
    assert host.json("status", "key")["next_index"] == 1 and not (host.dir / "out").exists()

    first = host("--json", *call, *names, "--request-id", "lot").records
    assert host("--json", *call, *names, "--request-id", "lot").records == first
    made = [certificate(host, line["signature_file"]) for line in first]
    assert [one.subject.rfc4514_string() for one in made] == [f"CN={name}" for name in names]
    assert len({one.serial_number for one in made}) == 3


def test_a_station_cannot_stand_in_for_a_grant_that_needs_approvals(serve, host):
    service = serve()
    station, approver = factory(host), grant("ann", ["approve"])
    for guarded, outcome in ("raw", "can stand in"), ("image", "is reloaded"):
        service.reload({"grants": [station, approver, grant("release", formats=[guarded], approvals=1)]})
        assert outcome in service.log.splitlines()[-1]
