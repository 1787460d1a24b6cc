"""The service with a key in a token: approvals, many callers, and a token that comes and goes."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from cli.hsm.keys import keygen, skips
from cli.steps import events, sign, status
from harness.peers import Signed
from harness.service import Service, grant, token_of


@pytest.fixture
def serve(user, new_hbsign):
    """Starts a service for `user`, and gives it and a caller who has neither token nor PIN."""
    with ExitStack() as services:

        def start(*grants, options=()):
            service = services.enter_context(closing(Service(user, {"grants": grants or [grant()]}, *options)))
            return service, service.client(new_hbsign("caller"))

        yield start


def post(service, request_id):
    code, answer = service.http("POST", f"/v1/keys/key/sign?request-id={request_id}", b"firmware", token_of("ci"))
    return code, json.loads(answer.splitlines()[-1])


@pytest.mark.sanitized
def test_the_token_is_asked_only_once_a_request_is_approved(user, serve, bouncycastle):
    key = keygen(user)
    _, caller = serve(grant(approvals=1), grant("ann", ["approve"], actor_ids=[]))
    approval = sign(caller, "fw", code=8)["approval_id"]
    assert "intent" not in events(user)
    caller("approve", approval, env={"HBSIGN_TOKEN": token_of("ann")})
    assert [sign(caller, "fw", "--force")["index"] for _ in range(2)] == [0, 0]
    assert bouncycastle.verify(Signed("hss", key, b"fw", caller.read("fw.sig")))

    last = user("--json", "log", "key").records[-1]
    assert (last["event"], last["by"], last["approved_by"]) == ("sign", {"grant": "ci"}, ["ann"])
    assert user.json("audit", "key", "--authenticate")["clean"] and status(caller)["hsm"] == status(user)["hsm"]
    assert "HSM" in sign(caller, "tuned", "--tune", 4, code=2)["error"]


def test_callers_of_the_service_and_of_the_store_share_the_token(user, serve):
    keygen(user, "5/2,5/2")
    service, _ = serve()

    def index(number):
        return (sign(user, f"file{number}") if number % 4 == 0 else post(service, number)[1])["index"]

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(index, range(24))) == list(range(24))


@pytest.mark.sanitized
def test_the_service_connects_again_and_outlives_a_token_that_hangs(user, token, serve):
    keygen(user)
    keygen(user, name="second")
    service, caller = serve(grant(keys=["key", "second"]), options=("--hsm-timeout", "4s"))
    for index, fault in enumerate(["disconnect", "drop-sessions"]):
        token.switch(fault)
        assert post(service, fault)[1]["index"] == index and token.has_struck(fault)
        assert sign(caller, fault, key="second")["index"] == index

    for fault, value in ("lose-answer", ""), ("slow-answer", 600):
        token.switch(fault, value)
        assert post(service, fault)[0] == 500
        assert post(service, fault)[0] == 200
    assert [(first, count) for first, count, _ in skips(user)] == [(2, 1), (4, 1)]

    token.switch("drop-sessions")
    token.switch("absent")
    assert post(service, "absent")[0] == 500
    token.switch("absent", None)
    assert post(service, "absent")[1]["index"] == 6


def test_a_service_whose_pin_has_gone_stale_does_not_lock_the_token(user, token, serve):
    keygen(user)
    keygen(user, name="second")
    service, caller = serve(grant(keys=["key", "second"]))
    token.switch("pin", "changed")
    token.switch("drop-sessions")
    assert all(post(service, number)[0] >= 500 for number in range(3))
    assert caller("sign", "--key", "second", caller.write("fw", "fw"), code=None).code != 0
    assert token.wrong_pins == 1


def test_a_second_key_of_a_token_that_is_logged_in_still_needs_the_right_pin(user, token):
    keygen(user)
    keygen(user, name="second")
    keys = {"key": {}, "second": {"passphrase_file": str(user.write("pin", "wrong"))}}
    policy = user.write("policy", json.dumps({"grants": [grant(keys=list(keys))], "keys": keys}))
    assert "wrong PIN" in user("serve", "--policy", policy, "--listen", "127.0.0.1:0", code=5).stderr


def test_a_token_that_is_restored_under_the_service_freezes_the_key(user, token, serve):
    keygen(user)
    service, caller = serve()
    backup = token.back_up()
    assert post(service, "first")[0] == 200
    token.restore(backup)
    sign(caller, "fw", code=4)
    assert status(caller)["state"] == "frozen" and not (caller.dir / "fw.sig").exists()


def test_the_retry_after_a_lost_answer_is_not_charged_again(user, token, serve):
    keygen(user)
    _, caller = serve(grant(per_day=1))
    token.switch("lose-answer")
    sign(caller, "fw", "--request-id", "r", code=6)
    sign(caller, "fw", "--request-id", "r")
    sign(caller, "other", code=7)
