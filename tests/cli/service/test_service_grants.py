"""A policy says exactly what it seems to, and a grant allows no more than it says."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.postgres import wait_until
from harness.service import clock_ahead, clock_in, grant, tls_files, token_of

SIGN = ("sign", "--key", "key", "fw", "--force")
IMAGE = (*SIGN, "--format", "image")
APPROVERS = [grant(name, ["approve"]) for name in ("ann", "bob")]


def spent(host, key="key"):
    return host.json("status", key)["next_index"]


@pytest.mark.sanitized
def test_every_breach_of_a_grant_gives_exit_7_and_spends_nothing(serve, caller, host):
    host.keygen("other")
    limited = grant(may=["sign"], formats=["image"], max_tune=8, max_security_counter=5, per_day=2)
    service = serve(limited, grant("reader", ["read", "approve"]), grant("usual", keys=["other"]))
    user, reader, usual = (caller(service, name) for name in ("ci", "reader", "usual"))
    for name in ("a", "b"):
        user.write(name, user.read("fw") + name.encode())

    for who, *call in [
        (user, "sign", "--key", "other", "fw", "--format", "image"),
        (user, "sign", "--key", "no such key", "fw", "--format", "image"),
        (user, *SIGN),
        (user, *SIGN, "--format", "cms"),
        (user, *IMAGE, "--tune", 9),
        (user, *IMAGE, "--tune", 9, "--request-id", "job", "--export-job", "job"),
        (user, *IMAGE, "--security-counter", 6),
        (user, *IMAGE, "--security-counter", 2**32 - 1),
        (user, "sign", "--key", "key", "fw", "a", "b", "--format", "image"),
        (user, "status", "key"),
        (user, "log", "key"),
        (user, "approvals"),
        (user, "approve", "0" * 32),
        (reader, *IMAGE),
        (usual, "sign", "--key", "other", "fw", "--tune", 28),
    ]:
        assert set(who.json(*call, code=7)) == {"error", "hint"}
    assert len(host("--json", "log", "key").records) == 1 and spent(host, "other") == 0
    assert sorted(path.name for path in user.dir.iterdir()) == ["a", "b", "fw"]

    user(*IMAGE, "--tune", 8, "--security-counter", 5)
    assert user.json(*IMAGE, "--tune-time", "1h")["trials"] == 2**8


def test_the_counter_is_read_from_the_bytes_to_be_signed(serve, caller, host):
    user = caller(serve(grant(formats=["image", "wolfboot"], max_security_counter=5)))
    host.write("fw", user.read("fw"))
    for counter, code in ((6, 7), (5, 0)):
        host(*IMAGE, "--security-counter", counter)
        user.write("ready", host.read("fw.img"))
        user("sign", "--key", "key", "ready", "--format", "image", "--add-signature", code=code)
        user(*SIGN, "--format", "wolfboot", "--header-size", 4096, "--image-version", counter, code=code)
    assert spent(host) == 4


def test_request_ids_are_per_grant(serve, caller):
    service = serve(grant(), grant("other"))
    first, second = caller(service), caller(service, "other")
    second.write("fw", "other content")
    assert [user.json(*SIGN, "--request-id", "v1")["index"] for user in (first, second, first)] == [0, 1, 0]
    first(*SIGN, "--request-id", "x" * 256)


def test_a_quota_counts_a_retry_once_and_outlasts_a_restart(serve, caller, host):
    host.write("fw", "local")
    host(*SIGN, "--request-id", "ci/not the grant's")
    service = serve(grant(per_day=3), grant("other", per_day=1), grant("none", per_day=0))
    user = caller(service)
    caller(service, "none")(*SIGN, code=7)
    caller(service, "other")(*SIGN)
    for request in ("a", "a", "b", "a"):
        user(*SIGN, "--request-id", request)
    job = (*SIGN, "--request-id", "c", "--tune", 4)
    user(*job, "--export-job", "job")

    service.stop(signal.SIGKILL)
    service.start()

    assert "3 indices" in user(*SIGN, "--request-id", "d", code=7).stderr
    user(*SIGN, "--request-id", "b")
    user("search", "job", "-o", "result")
    user(*job, "--results", "result")
    assert spent(host) == 5


def test_a_quota_frees_an_index_after_24_hours(serve, caller, host):
    def signs_at(offset):
        service = serve(grant(per_day=1), under=clock_ahead(offset))
        return [caller(service)(*SIGN, code=None).code for _ in range(2)]

    assert [signs_at(offset) for offset in ("+0h", "+23h", "+25h")] == [[0, 7], [7, 7], [0, 7]]


def test_a_wrong_clock_neither_lifts_a_quota_nor_shuts_a_grant_out(serve, caller, host):
    clock = host.write("clock", "+0")
    service = serve(grant(per_day=2), grant("other", per_day=1), under=clock_in(clock))

    def statuses(offset, count, name="ci"):
        clock.write_text(offset)
        return [service.http("POST", "/v1/keys/key/sign", b"fw", token_of(name))[0] for _ in range(count)]

    assert statuses("+0", 3) == [200, 200, 403]
    assert statuses("-30d", 1) == [403]
    host.write("fw", "local")
    host(*SIGN, under=clock_ahead("-30d"))
    assert statuses("+365d", 2, "other") == [200, 403]
    for _ in range(2):
        assert statuses("+0", 1) + statuses("+0", 1, "other") == [403, 403]
        service.stop()
        service.start()
    assert statuses("+30d", 3) + statuses("+30d", 2, "other") == [200, 200, 403, 200, 403]


def test_no_grant_may_stand_in_for_a_stricter_one(serve, host):
    service = serve()
    for limit in ({"approvals": 1}, {"max_security_counter": 8}):
        for guarded, lax, accepted in [
            ("image", {}, False),
            ("mcuboot-lms", {"formats": ["raw"]}, False),
            ("wolfboot", {"formats": ["cms", "lms"]}, False),
            ("infineon", {"formats": ["mcuboot-lms"]}, False),
            ("image", {"formats": ["cms"]}, True),
            ("image", {"formats": ["image"]}, True),
        ]:
            service.reload({"grants": [grant("release", formats=[guarded], **limit), grant("docs", **lax), *APPROVERS]})
            assert ("is reloaded" if accepted else "can stand in") in service.log.splitlines()[-1]


@pytest.mark.threads
def test_a_quota_holds_exactly_when_two_services_race(serve, site):
    site.keygen("key", "10/4")
    services = [serve(grant(per_day=11), on=site) for _ in range(2)]

    def status(number):
        target = f"/v1/keys/key/sign?request-id={number // 2}"
        return services[number % 2].http("POST", target, b"firmware", token_of("ci"))[0]

    with ThreadPoolExecutor(32) as pool:
        statuses = list(pool.map(status, range(64)))

    assert statuses[::2] == statuses[1::2] and sorted(statuses) == [200] * 22 + [403] * 42
    assert spent(site) == 11 == site.json("audit", "key")["signatures"]


@pytest.mark.threads
def test_sighup_changes_the_policy_and_a_wrong_one_changes_nothing(serve, caller, host):
    host.keygen("added")
    service = serve()
    old, new = caller(service), caller(service, "new")
    service.reload({"grants": [grant("new", keys=["key", "added"])]})
    old(*SIGN, code=7)
    new("sign", "--key", "added", "fw")

    service.reload({"grants": [grant(per_dya=1)]})
    assert "not reloaded" in service.log and "per_dya" in service.log
    old(*SIGN, code=7)
    new(*SIGN)


def test_a_grant_that_is_withdrawn_during_an_upload_signs_nothing(serve, host):
    service = serve()
    with service.connect() as connection:
        head = f"POST /v1/keys/key/sign HTTP/1.1\r\nAuthorization: Bearer {token_of('ci')}\r\nContent-Length: 2\r\n"
        connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert b" 100 " in connection.recv(1000)
        service.reload({"grants": [grant(may=["read"])]})
        connection.sendall(b"ab")
        assert b" 403 " in connection.recv(1000)
    assert spent(host) == 0


@pytest.mark.threads
def test_a_search_goes_on_only_if_the_reloaded_policy_allows_it(serve, caller, host):
    service = serve()
    user, search = caller(service), (*SIGN, "--json", "--tune-time", "1h", "--request-id")

    def reload_during_search(policy, code):
        service.reload({"grants": [grant(max_tune=50)]})
        index = spent(host)
        running = user.start(*search, index)
        wait_until(lambda: spent(host) > index, "the search to begin")
        service.reload({"grants": policy})
        return running.wait(code=code)

    reload_during_search([grant("other")], 7)
    reload_during_search([grant(max_tune=50) | {"name": "renamed"}], 7)
    reload_during_search([grant(max_tune=50, approvals=1), *APPROVERS], 8)
    assert host.json("audit", "key")["signatures"] == 0
    signed = reload_during_search([grant(max_tune=8)], 0).record
    assert (signed["index"], signed["trials"]) == (3, 256)

    service.reload({"grants": [grant(max_tune=9)]})
    assert user(*search, 3).record == signed


def test_a_dry_run_checks_the_grant_and_leaves_no_trace(serve, caller, host):
    service = serve(grant(per_day=1, formats=["image"]), grant("release", approvals=2), *APPROVERS)
    user, call = caller(service), (*IMAGE, "--dry-run")
    host.write("fw", user.read("fw"))
    user.write("second", user.read("fw"))

    for more in ((), ("--tune", 8, "--request-id", "far", "--export-job", "job")):
        assert user.json(*call, *more) == host.json(*call, *more)
    user(*call, "second", code=7)
    user(*SIGN, "--dry-run", code=7)
    user(*call, "--threads", 0, code=2)
    assert caller(service, "release").json(*call)["approvals_needed"] == 2
    as_file = "application/octet-stream"
    assert service.http("POST", "/v1/keys/key/sign?format=image&dry-run", b"\1fw", token_of("ci"), as_file)[0] == 406
    assert [entry["event"] for entry in host("--json", "log", "key").records] == ["keygen"]
    assert {path.name for path in user.dir.iterdir()} == {"fw", "second"}

    user(*IMAGE, "--request-id", "v1")
    user(*call, code=7)
    user("sign", "--key", "key", "fw", "--format", "image", "--dry-run", "--request-id", "v1")


def test_a_policy_that_could_be_misread_is_refused(host):
    issuer = {"issuer": "https://ci.example", "audience": "hbsign", "jwks_file": "keys.json"}
    job = {"name": "job", "issuer": "https://ci.example", "keys": ["key"], "may": ["sign"]}
    host.write("keys.json", '{"keys": []}')
    wrong_grants = [
        (grant(per_dya=1), "per_dya"),
        (grant(per_day="20"), "per_day"),
        (grant(per_day=None), "per_day"),
        (grant(per_day=-1), "per_day"),
        (grant(max_tune=64), "max_tune"),
        (grant(approvals=0), "approvals"),
        (grant(approvals=1, approval_lifetime="8d"), "approval_lifetime"),
        (grant(formats=[]), "formats"),
        (grant(formats=["imgae"]), "imgae"),
        (grant(max_security_counter=3), "raw or lms"),
        (grant(max_security_counter=3, formats=["image", "lms"]), "raw or lms"),
        (grant(may=["admin"]), "admin"),
        (grant(keys=["missing"]), "missing"),
        (grant("a/b"), "name"),
        (grant(actor_ids=[42]), "actor_ids"),
        (grant(token_sha256="the token itself"), "token_sha256"),
        (grant(issuer="https://ci.example"), "static token"),
        (job, "everyone"),
        (job | {"claims": {"repository_id": "*"}}, "everyone"),
        (job | {"claims": {"repository_id": {"is": 7}}}, "repository_id"),
        (job | {"claims": {"repository_id": "7", "groups": []}}, "groups"),
        (job | {"claims": {"email_verified": True}}, "everyone"),
        (job | {"claims": {"repository_id": "7"}, "issuer": "https://other.example"}, "issuer"),
    ]
    policies = [(json.dumps({"issuers": [issuer], "grants": [wrong]}), word) for wrong, word in wrong_grants] + [
        (json.dumps({"grants": [grant(), grant()]}), "twice"),
        (json.dumps({"grants": [grant(per_day=1)]}).replace('"per_day"', '"per_day": 9, "per_day"'), "twice"),
        (json.dumps({"grants": [], "grant": []}), "unknown field"),
        (json.dumps({"grants": [], "issuers": [issuer | {"jwks_file": "absent"}]}), "absent"),
        (json.dumps({"grants": [], "issuers": [issuer | {"audience": ""}]}), "audience"),
        (json.dumps({"grants": [grant()], "keys": {"key": {"fingerprint": "00" * 32}}}), "fingerprint"),
        (json.dumps({"grants": [grant(approvals=2), APPROVERS[0]]}), "only 1 other"),
        (json.dumps({"grants": [grant(approvals=2), *(one | {"actor_ids": ["1"]} for one in APPROVERS)]}), "only 1"),
        (json.dumps({"grants": [grant(may=["sign", "approve"], approvals=1)]}), "only 0"),
        (
            json.dumps({"issuers": [issuer], "grants": [job | {"claims": {"id": 7}, "approvals": 1}, *APPROVERS]}),
            "actor_ids",
        ),
        ('{"grants": [],}', "not JSON"),
    ]
    for text, word in policies:
        host.write("policy.json", text)
        refusal = host.start("serve", "--policy", "policy.json", "--listen", "127.0.0.1:0").wait(code=2, timeout=60)
        assert word in refusal.stderr, text


def test_serve_warns_of_a_key_that_is_not_fully_protected(serve, hbsign, postgres):
    hbsign.store, hbsign.witness = postgres.new_database(), "none"
    hbsign.keygen()
    log = serve(on=hbsign).log
    assert [fault for fault in ("not sealed", "no witness", "no fingerprint") if fault not in log] == []


def test_beyond_loopback_a_key_needs_a_witness_elsewhere_or_the_operators_word(new_hbsign, postgres):
    """The port is taken, so a service that passes the check fails to bind, and none ever listens."""
    users = {name: new_hbsign(name) for name in ("directory", "none", "server")}
    users["none"].store, users["none"].witness = postgres.new_database(), "none"
    users["server"].witness = postgres.new_database()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for name, user in users.items():
            user.keygen()
            certificate, key = tls_files(user.dir)
            call = ("serve", "--policy", "policy.json", "--tls-cert", certificate, "--tls-key", key, "--listen")
            for vouched in (False, True):
                user.write(
                    "policy.json", json.dumps({"grants": [grant()], "keys": {"key": {"local_witness": vouched}}})
                )
                said = user.start(*call, f"0.0.0.0:{taken.getsockname()[1]}").wait(code=2, timeout=60).stderr
                assert ("in use" if vouched or name == "server" else "local_witness") in said
