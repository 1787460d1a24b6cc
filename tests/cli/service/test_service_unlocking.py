"""A key that has custodians, in a service."""

import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from cli.custodians.people import THREE, Seal, ceremony, key_of, passphrase, present
from harness.service import clock_faster, clock_in, grant, token_of

GRANTS = [grant(may=["sign", "read", "approve"]), *(grant(name, may=["unlock"]) for name in (*THREE, "mallory"))]


@pytest.fixture
def host(new_hbsign):
    user = new_hbsign("host")
    ceremony(user)
    return user


def unlock(user, name, code=0):
    return user.json("unlock", "--key", "key", *present(user, name), code=code)


def keys_of(host):
    return {name: key_of(name, settings) for name, settings, _ in Seal.of(host).custodians}


def post(service, name, key, token=None):
    status, body = service.http("POST", f"/v1/keys/key/unlock?custodian={name}", key, token_of(token or name))
    return status, json.loads(body)


def metrics(service):
    return service.http("GET", "/metrics", token=token_of("ci"))[1].decode()


def is_locked(service):
    (value,) = re.findall(r'^hbsign_key_locked\{key="key"\} (\d)$', metrics(service), re.MULTILINE)
    assert f'hbsign_key_state{{key="key",state="locked"}} {value}' in metrics(service)
    return value == "1"


def test_it_signs_only_between_a_quorums_unlocking_and_its_next_start(host, serve, caller):
    service = serve(*GRANTS)
    ci, security, quality = (caller(service, name) for name in ("ci", "security", "quality"))
    sign = ("sign", "--key", "key", "fw", "--force")
    assert "is locked" in ci.json(*sign, code=6)["error"]
    assert "is locked" in ci.json("approvals", code=6)["error"]
    assert "is locked" in ci.json("approve", "0" * 32, code=6)["error"]
    assert ci.json("status", "key", "--check", code=6).items() >= {"state": "locked", "quorum": 2}.items()
    assert "may not unlock" in unlock(ci, "security", code=7)["error"]
    assert "no custodian" in unlock(security, "nobody", code=5)["error"]

    for _ in range(2):
        assert unlock(security, "security").items() >= {"locked": True, "present": ["security"]}.items()
    ci(*sign, code=6)
    assert is_locked(service)
    service.reload({"grants": GRANTS})
    assert unlock(quality, "quality")["locked"] is False
    assert not is_locked(service)
    service.reload({"grants": GRANTS})
    assert ci.json(*sign)["index"] == 0
    ci("verify", "--pub", host.dir / "key.pub", "fw")

    _, unlocked, *_, signed = host("log", "key", "--json").records
    assert (unlocked["event"], unlocked["by"]) == ("unlock", {"grant": "quality"})
    assert unlocked["custodians"] == signed["custodians"] == ["security", "quality"]
    assert json.loads(unlocked["detail"])["callers"]["security"] == {"grant": "security"}

    shown = metrics(service).encode()
    service.stop(signal.SIGKILL)
    service.start()
    assert is_locked(service)
    ci(*sign, code=6)

    for file in host.dir.glob("*.pass"):
        file.unlink()
    written = shown + b"".join(file.read_bytes() for file in host.dir.parent.rglob("*") if file.is_file())
    assert b"is unlocked" in written
    for name, key in keys_of(host).items():
        for secret in passphrase(name).encode(), key, Seal.of(host).share(name)[1:]:
            assert secret not in written and secret.hex().encode() not in written


def test_wrong_tries_wait_for_each_other_and_keep_nobody_else_out(host, serve):
    service = serve(*GRANTS)
    keys = keys_of(host)
    assert post(service, "security", keys["security"])[1]["present"] == ["security"]
    with ThreadPoolExecutor(40) as pool:
        guesses = [pool.submit(post, service, name, bytes(32), "mallory") for name in ("security", "quality") * 20]
        first = next(iter(wait(guesses, return_when="FIRST_COMPLETED").done)).result()
        assert (first[0], first[1]["exit"]) == (403, 5)
        assert service.log.count("a wrong try") < len(guesses)
        assert post(service, "quality", keys["quality"])[1]["locked"] is False
        assert not all(guess.done() for guess in guesses)


def test_a_key_of_the_wrong_size_is_refused_whatever_the_custodians_name(host, serve):
    service = serve(*GRANTS)
    for name in "security", "a-name-too-long-to-lie-inside-its-string":
        assert post(service, name, bytes(31), "security")[0] == 400
    assert is_locked(service)


@pytest.mark.slow
def test_a_custodian_gets_in_behind_wrong_tries_with_the_same_token(host, serve, caller):
    service = serve(*GRANTS, under=clock_faster(4))
    user = caller(service, "security")
    user.write("wrong", "not the passphrase")
    assert "wrong passphrase" in user.json("unlock", "--key", "key", "--custodian", "security=wrong", code=5)["error"]
    for body in b"", bytes(33):
        assert post(service, "security", body)[0] == 400
    with ThreadPoolExecutor(3) as pool:
        guesses = [pool.submit(post, service, "security", bytes(32)) for _ in range(3)]
        wait(guesses, return_when="FIRST_COMPLETED")
        assert user.json("unlock", "--key", "key", *present(user, "security", "release"))["locked"] is False


def test_a_leaver_who_has_come_no_longer_counts(host, serve):
    service = serve(*GRANTS, under=clock_faster(4))
    keys = keys_of(host)
    post(service, "release", keys["release"])
    host("key", "custodians", "key", "--remove", "release", *present(host, "security", "quality"))
    assert post(service, "security", keys["security"])[1]["present"] == ["security"]
    assert post(service, "release", keys["release"])[0] == 403
    assert post(service, "quality", keys["quality"])[1]["locked"] is False


@pytest.mark.slow
def test_a_custodian_who_came_over_an_hour_ago_no_longer_counts(host, serve):
    offset = host.write("offset", "+0")
    service = serve(*GRANTS, under=[*clock_in(offset), "FAKETIME_DONT_FAKE_MONOTONIC=0"])
    keys = keys_of(host)
    post(service, "release", keys["release"])
    offset.write_text("+61m")
    assert post(service, "security", keys["security"])[1]["present"] == ["security"]


def test_a_service_takes_no_custodians_passphrase_at_its_start(host):
    policy = host.write("policy.json", json.dumps({"grants": GRANTS}))
    serve = ("serve", "--policy", policy, "--listen", "127.0.0.1:0", *present(host, *THREE))
    assert "hbsign unlock" in host.json(*serve, code=2)["hint"]
