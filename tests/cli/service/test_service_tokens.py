"""Only a good token of a trusted issuer, or a known static one, gets anything from the service."""

import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from harness.issuer import Issuer, base64url, jwk, key_named
from harness.postgres import wait_until
from harness.service import grant, tls_files, token_of

SIGN = ("sign", "--key", "key", "fw", "--force")


def policy_for(issuer, claims=None, **settings):
    release = {"name": "release", "issuer": issuer.url, "claims": claims or {"repository_id": "7"}}
    return {
        "issuers": [{"issuer": issuer.url, "audience": "hbsign"} | settings],
        "grants": [release | {"keys": ["key"], "may": ["sign", "read"]}],
    }


def bad_tokens(issuer):
    now = int(time.time())
    public = key_named("first").public_key()
    pem = public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    header, _, signature = issuer.token(key="first", repository_id="8").split(".")

    def token(**changes):
        return issuer.token(**({"key": "first"} | changes))

    def hs256(secret, kid="first"):
        return token(header={"alg": "HS256", "kid": kid}, sign=lambda data: hmac.digest(secret, data, "sha256"))

    good = token()
    return {
        "expired": token(exp=now - 1),
        "no expiry": token(exp=None),
        "expiry as text": token(exp=str(now + 3600)),
        "not yet valid": token(nbf=now + 600),
        "issued in the future": token(iat=now + 600),
        "unsigned": token(header={"alg": "none"}, sign=lambda _: b""),
        "signature cut off": token(sign=lambda _: b""),
        "signed by another key": token(key="stranger", header={"kid": "first"}),
        "its own key in the header": token(key="stranger", header={"jwk": jwk("stranger"), "jku": f"{issuer.url}/own"}),
        "another's signature": ".".join([header, token().split(".")[1], signature]),
        "wrong audience": token(aud="hbsign-staging"),
        "wrong audiences": token(aud=["a", "b"]),
        "no audience": token(aud=None),
        "wrong issuer": token(iss=f"{issuer.url}/other"),
        "HMAC with the public key": hs256(pem),
        "HMAC with the modulus": hs256(public.public_numbers().n.to_bytes(256)),
        "HMAC with a published secret": hs256(b"s" * 32, kid="shared"),
        "RSA called ECDSA": token(header={"alg": "ES256"}),
        "ECDSA called RSA": token(key="ec", header={"alg": "RS256"}),
        "ECDSA of zeros": token(key="ec", sign=lambda _: bytes(64)),
        "a short RSA key": token(key="weak"),
        "a critical extension": token(header={"crit": ["b64"], "b64": False}),
        "another repository": token(repository_id="77"),
        "another id as a number": token(repository_id=77),
        "other ids in a list": token(repository_id=["77", 8]),
        "no such claim": token(repository_id=None),
        "not JSON": f"{base64url(b'[' * 5000)}.e30.AA",
        "padded": token() + "=",
        "a stray character": token() + "!",
        "a spare bit": good[:-1] + chr(ord(good[-1]) + 1),
        "only dots": "..",
        "an unknown static token": "static-token-of-nobody",
    }


@pytest.mark.sanitized
def test_every_bad_token_gives_exit_7_and_spends_nothing(serve, caller, host, issuer):
    issuer.keys = ["first", "ec", "weak"]
    shared = {"kty": "oct", "kid": "shared", "k": base64url(b"s" * 32)}
    keys = host.write("keys.json", json.dumps({"keys": [*issuer.jwks()["keys"], shared]}))
    service = serve(policy=policy_for(issuer, jwks_file=str(keys)))
    user, tokens = caller(service, None), bad_tokens(issuer)

    results = {name: user(*SIGN, code=None, env={"HBSIGN_TOKEN": token}) for name, token in tokens.items()}

    assert {name: result.code for name, result in results.items()} == dict.fromkeys(tokens, 7)
    user(*SIGN, code=7)
    assert [entry["event"] for entry in host("--json", "log", "key").records] == ["keygen"]
    assert issuer.requests == [] and not (user.dir / "fw.sig").exists()
    said = service.log + "".join(result.stderr for result in results.values())
    assert [name for name, token in tokens.items() if len(token) > 9 and token[-40:] in said] == []
    for good in (issuer.token(key="first"), issuer.token(key="ec", aud=["other", "hbsign"])):
        user(*SIGN, env={"HBSIGN_TOKEN": good})


@pytest.mark.parametrize("source", ["discovery", "file"])
@pytest.mark.threads
def test_a_new_key_of_the_issuer_works_at_once_and_the_old_one_stops(serve, caller, host, issuer, source):
    keys = host.write("keys.json", json.dumps(issuer.jwks()))
    user = caller(serve(policy=policy_for(issuer, **({"jwks_file": str(keys)} if source == "file" else {}))))
    old = issuer.token()
    user(*SIGN, env={"HBSIGN_TOKEN": old})

    issuer.keys = ["second"]
    keys.write_text(json.dumps(issuer.jwks()))

    user(*SIGN, env={"HBSIGN_TOKEN": issuer.token()})
    user(*SIGN, env={"HBSIGN_TOKEN": old}, code=7)


def test_an_issuer_that_is_down_lets_nobody_new_in(serve, caller, host, issuer):
    user = caller(serve(policy=policy_for(issuer)))
    issuer.up = False
    assert "cannot be had" in user(*SIGN, env={"HBSIGN_TOKEN": issuer.token()}, code=6).stderr
    issuer.up = True
    user(*SIGN, env={"HBSIGN_TOKEN": issuer.token()})

    issuer.up = False
    user(*SIGN, env={"HBSIGN_TOKEN": issuer.token(key="second")}, code=6)
    user(*SIGN, env={"HBSIGN_TOKEN": issuer.token(key="second", header={"kid": "first"})}, code=7)
    user(*SIGN, env={"HBSIGN_TOKEN": issuer.token()})
    assert host.json("status", "key")["next_index"] == 2


def test_the_discovery_document_must_be_the_issuers_own(serve, caller, issuer):
    issuer.discovery["issuer"] += "/other"
    service = serve(policy=policy_for(issuer))
    caller(service)(*SIGN, env={"HBSIGN_TOKEN": issuer.token()}, code=6)
    assert "another issuer's" in service.log


def test_a_stranger_learns_nothing_of_the_store_or_the_key_file(serve, hbsign, issuer, new_postgres):
    server = new_postgres()
    hbsign.store = server.new_database()
    hbsign.keygen()
    keys = hbsign.write("keys.json", json.dumps(issuer.jwks()))
    service = serve(on=hbsign, policy=policy_for(issuer, jwks_file=str(keys)))
    server.sql("""
        ALTER USER hbsign PASSWORD 'changed';
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname LIKE 'scratch%'
    """)
    wait_until(lambda: service.http("GET", "/v1/keys", token=issuer.token())[0] == 400, "the last connection to go")
    forged = issuer.token(key="stranger")
    assert service.http("GET", "/v1/keys", token=forged)[0] == 401

    keys.unlink()
    status, answer = service.http("GET", "/v1/keys", token=forged)
    assert status == 502 and b"keys.json" not in answer and "keys.json" in service.log


@pytest.mark.threads
def test_strangers_cannot_make_the_service_flood_the_issuer(serve, issuer):
    service = serve(policy=policy_for(issuer))
    tokens = [issuer.token(header={"kid": str(number)}) for number in range(40)]
    began = time.monotonic()
    with ThreadPoolExecutor(40) as pool:
        statuses = set(pool.map(lambda token: service.http("GET", "/v1/keys", token=token)[0], tokens))
    assert statuses == {401}
    assert 1 <= issuer.requests.count("/keys") <= 1 + time.monotonic() - began


def test_only_a_star_is_special_in_a_claim(serve, issuer):
    service = serve(policy=policy_for(issuer, {"repository_id": "7", "ref": "refs/tags/v*.[0]?"}))
    refs = {
        "refs/tags/v1.[0]?": 200,
        "refs/tags/v.[0]?": 200,
        "refs/tags/v1/é\n.[0]?": 200,
        "refs/tags/v1.0x": 403,
        "refs/tags/v1.[0]?\0more": 403,
        "refs/heads/refs/tags/v1.[0]?": 403,
    }
    assert {ref: service.http("GET", "/v1/keys", token=issuer.token(ref=ref))[0] for ref in refs} == refs


def test_claims_may_be_lists_numbers_or_booleans_and_the_log_names_one_that_fails(serve, issuer):
    service = serve(policy=policy_for(issuer, {"repository_id": 7, "groups": "release-*", "protected": "true"}))
    good = {"groups": ["staff", "release-managers"], "protected": True}
    for number in (7, "7"):
        assert service.http("GET", "/v1/keys", token=issuer.token(repository_id=number, **good))[0] == 200
    for claim, value in (("groups", ["staff"]), ("protected", False)):
        status, answer = service.http("GET", "/v1/keys", token=issuer.token(**good | {claim: value}))
        assert status == 403 and claim.encode() not in answer
        wait_until(lambda name=claim: f'for the claim "{name}"' in service.log, "the claim in the log")


def test_es512_and_a_key_with_no_id_work(serve, host, issuer):
    nameless = {name: value for name, value in jwk("first").items() if name != "kid"}
    keys = host.write("keys.json", json.dumps({"keys": [nameless, jwk("ec521")]}))
    service = serve(policy=policy_for(issuer, jwks_file=str(keys)))
    tokens = [issuer.token(), issuer.token(key="ec521", header={"alg": "ES512"}), issuer.token(key="stranger")]
    assert [service.http("GET", "/v1/keys", token=token)[0] for token in tokens] == [200, 200, 401]


def test_one_503_of_an_issuer_or_a_token_endpoint_fails_nothing(serve, caller, issuer):
    user = caller(serve(policy=policy_for(issuer)), None)
    issuer.busy_once = {"/token", "/.well-known/openid-configuration", "/keys"}
    user(*SIGN, env=issuer.github_job())
    assert issuer.busy_once == set()


def test_keys_may_be_redirected_but_not_off_https(serve, issuer, tmp_path):
    files = tls_files(tmp_path)
    with closing(Issuer(files)) as secure:
        secure.discovery["jwks_uri"] = f"{secure.url}/moved"
        service = serve(policy=policy_for(secure, ca_file=str(files[0])))
        for target, status in ((issuer, 502), (secure, 200)):
            secure.redirects["/moved"] = f"{target.url}/keys"
            assert service.http("GET", "/v1/keys", token=secure.token())[0] == status
    assert issuer.requests == [] and "leaves HTTPS" in service.log


def test_the_services_private_ca_does_not_vouch_for_the_token_endpoint(serve, caller, tmp_path):
    files = tls_files(tmp_path)
    with closing(Issuer(files)) as endpoint:
        refusal = caller(serve(), None)(*SIGN, env=endpoint.github_job() | {"SSL_CERT_FILE": files[0]}, code=2)
    assert "certificate" in refusal.stderr and endpoint.requests == []


def test_a_github_job_fetches_its_own_token(serve, caller, host, issuer):
    user = caller(serve(policy=policy_for(issuer, audience="sign & ship")), None)
    user.env |= issuer.github_job(run_id="99")
    user(*SIGN, code=7)
    user(*SIGN, "--audience", "sign & ship")
    assert host("--json", "log", "key").records[-1]["by"]["claims"]["run_id"] == "99"


def test_claims_stay_text(serve, caller, host, issuer):
    hostile = '\x1b[2J\'); DROP TABLE log; --\n"},{"grant":"admin\u202e\0'
    service = serve(policy=policy_for(issuer))
    token = issuer.token(ref=hostile, grant="admin", **{hostile: "name"})
    user = caller(service, None)
    user(*SIGN, env={"HBSIGN_TOKEN": token})

    by = host("--json", "log", "key").records[-1]["by"]
    assert (by["grant"], by["claims"]["ref"], by["claims"][hostile]) == ("release", hostile, "name")
    shown = host("log", "key").stdout + user("log", "key", env={"HBSIGN_TOKEN": token}).stdout + service.log
    assert not set(shown) & set("\x1b\u202e\0")
    assert host.json("audit", "key")["clean"]


@pytest.mark.parametrize("saved", [b"%s", b"%s\r\n", b"\xef\xbb\xbf %s \n\n", "utf-16"])
def test_a_token_file_is_read_as_editors_save_it(serve, caller, saved):
    user = caller(serve(grant()), "nobody")
    user.write("token", f"{token_of('ci')}\r\n".encode(saved) if saved == "utf-16" else saved % token_of("ci").encode())
    user(*SIGN, "--token-file", "token")


def test_a_token_file_of_no_or_two_lines_is_refused_unquoted(serve, caller):
    user = caller(serve())
    for text in ("\n", "top-secret\nX-Other: header"):
        user.write("token", text)
        assert "top-secret" not in user(*SIGN, "--token-file", "token", code=2).stderr
