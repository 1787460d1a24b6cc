"""Nothing is reserved before a quorum of different people has approved this very request."""

import hashlib
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.postgres import wait_until
from harness.process import run
from harness.service import clock_ahead, grant, token_of

SIGN = ("sign", "--key", "key", "fw", "--force")
IMAGE = (*SIGN, "--format", "image", "--image-version", "1.2.3", "--security-counter", 4)
RELEASE = grant(approvals=2)
ANN, BOB, CAT = (grant(name, ["approve"], actor_ids=[]) for name in ("ann", "bob", "cat"))


def spent(host):
    return host.json("status", "key")["next_index"]


def waiting(user, *call, **options):
    return user.json(*call, code=8, **options)["approval_id"]


def approve(user, approval, *names, code=0):
    for name in names:
        user("approve", approval, env={"HBSIGN_TOKEN": token_of(name)}, code=code)


@pytest.mark.sanitized
def test_approvers_see_what_they_approve_and_the_same_call_goes_on(serve, caller, host):
    service = serve(RELEASE, ANN, BOB)
    user, ann = caller(service), caller(service, "ann")
    approval = waiting(user, *IMAGE)
    assert approval in user(*IMAGE, code=8).stderr

    listed, digest = ann.json("approvals"), hashlib.sha256(user.read("fw")).hexdigest()
    wanted = {"approval_id": approval, "key": "key", "file": "fw", "sha256": digest, "by": {"grant": "ci"}}
    wanted |= {"image_version": "1.2.3", "security_counter": 4, "approved_by": [], "quorum": 2}
    assert {name: listed[name] for name in wanted} == wanted
    shown = ann("approvals").stdout
    assert [text for text in (approval, digest, "1.2.3", "security counter 4", "ci") if text not in shown] == []

    approve(ann, approval, "ann", "ann")
    service.stop(signal.SIGKILL)
    service.start()
    assert waiting(user, *IMAGE) == approval and spent(host) == 0
    approve(ann, approval, "bob")

    assert [user.json(*IMAGE)["index"] for _ in range(2)] == [0, 0]
    assert host("--json", "log", "key").records[-1]["approved_by"] == ["ann", "bob"]
    assert ann("--json", "approvals").records == [] and host.json("audit", "key")["clean"]


def test_an_approval_serves_no_other_content_options_request_key_or_grant(serve, caller, host):
    host.keygen("second")
    both = {"keys": ["key", "second"]}
    service = serve(grant(approvals=1) | both, grant("other", approvals=1), ANN | both)
    user, call = caller(service), (*IMAGE, "--request-id", "v1")
    approval = waiting(user, *call)
    approve(user, approval, "ann")

    changed = caller(service)
    changed.write("fw", b"\x00\x80\x00\x20\x01\x04\x00\x08malware")
    others = [
        waiting(changed, *call),
        waiting(user, *[5 if word == 4 else word for word in call]),
        waiting(user, *call, "--tune", 4),
        waiting(user, *IMAGE, "--request-id", "v2"),
        waiting(user, *["second" if word == "key" else word for word in call]),
        waiting(caller(service, "other"), *call),
    ]
    assert len({approval, *others}) == 7 and spent(host) == 0
    user(*call)


def test_nobody_counts_twice_or_approves_their_own_request(serve, caller, host, issuer):
    job = {"issuer": issuer.url, "claims": {"repository_id": "7"}, "keys": ["key"]}
    service = serve(
        job | {"name": "release", "may": ["sign", "approve"], "approvals": 2},
        job | {"name": "gate", "may": ["approve"], "claims": {"repository_id": "8"}},
        grant("author", ["approve"], actor_ids=["42"]),
        grant("ann", ["approve"], actor_ids=["1"]),
        grant("ann's laptop", ["approve"], actor_ids=["9", "1"]),
        ANN | {"name": "ann's token again"},
        BOB,
        grant("elsewhere", ["approve"], keys=[host.keygen("second").stem]),
        policy={"issuers": [{"issuer": issuer.url, "audience": "hbsign"}]},
    )
    user = caller(service, None)
    for claim in ("actor_id", "user_id"):
        call, requester = (*SIGN, "--request-id", claim), {"HBSIGN_TOKEN": issuer.token(**{claim: "42"})}
        approval = waiting(user, *call, env=requester)
        user("approve", approval, env={"HBSIGN_TOKEN": issuer.token(actor_id="5")}, code=7)
        user("approve", approval, env={"HBSIGN_TOKEN": issuer.token(repository_id="8", actor_id="42")}, code=7)
        approve(user, approval, "author", code=7)
        approve(user, approval, "elsewhere", code=2)
        approve(user, approval, "ann", "ann", "ann's laptop")
        user("approve", approval, env={"HBSIGN_TOKEN": issuer.token(repository_id="8", actor_id="1")})
        waiting(user, *call, env=requester)
        approve(user, approval, "bob")
        user(*call, env=requester)


def test_the_caller_who_signs_is_no_approver_and_keeps_waiting(serve, caller, host, issuer):
    release = {"name": "release", "issuer": issuer.url, "claims": {"repository_id": "7"}, "approvals": 1}
    service = serve(
        release | {"keys": ["key"], "may": ["sign"]},
        grant("author", ["approve"], actor_ids=["42"]),
        ANN,
        policy={"issuers": [{"issuer": issuer.url, "audience": "hbsign"}]},
    )
    user, author = caller(service, None), {"HBSIGN_TOKEN": issuer.token(actor_id="42")}
    approval = waiting(user, *SIGN, env={"HBSIGN_TOKEN": issuer.token(actor_id="1")})
    approve(user, approval, "author")

    staying = user.start(*SIGN, "--wait", "5m", env=author)
    wait_until(lambda: service.log.count("answered GET /v1/approvals/*") >= 2, "two looks at the request")
    assert service.log.count("answered 202") <= 2 and spent(host) == 0
    approve(user, approval, "ann")
    staying.wait()
    assert host("--json", "log", "key").records[-1]["approved_by"] == ["ann"]


def test_approvers_see_a_hash_of_many_options_and_approve_them_all(serve, caller):
    user = caller(serve(grant(approvals=1), ANN))
    values = [f"{0x100 + tag}=aa" for tag in range(200)]
    call = [*SIGN, "--request-id", "v1", "--format", "wolfboot", "--image-version", 1, "--header-size", 8192]
    call += [word for value in values for word in ("--tlv", value)]
    approve(user, waiting(user, *call), "ann")

    rest = hashlib.sha256("".join(f"tlv={value}\n" for value in values[13:]).encode()).hexdigest()
    assert user.json("approvals")["options"][15:] == [f"tlv={values[12]}", f"187 more, sha256:{rest}"]
    waiting(user, *call[:-1], call[-1].replace("aa", "bb"))
    assert "approvals_needed" not in user.json(*call, "--dry-run")
    user(*call)


def test_an_interrupted_wait_says_how_to_go_on(serve, caller):
    user = caller(serve(grant(approvals=1), ANN))
    staying = user.start(*SIGN, "--wait", "5m")
    first_line = staying.popen.stderr.readline().decode()
    staying.popen.send_signal(signal.SIGINT)
    hint = staying.wait(code=130).stderr
    assert "the same call goes on" in hint and "--request-id" not in hint
    assert waiting(user, *SIGN) in first_line

    approve(user, waiting(user, *SIGN), "ann")
    assert "approvals_needed" not in user.json(*SIGN, "--dry-run")


def test_curl_does_not_take_a_wait_for_the_signed_file(serve, host):
    curl = ["curl", "--fail", "--silent", "--noproxy", "*", "--oauth2-bearer", token_of("ci")]
    curl += ["--header", "Accept: application/octet-stream", "--data-binary", "firmware"]
    assert run(*curl, f"{serve(RELEASE, ANN, BOB).url}/v1/keys/key/sign", code=22).output == b""
    assert host("--json", "log", "key").records[-1]["event"] == "request"


def test_an_approver_whose_token_was_withdrawn_no_longer_counts(serve, caller):
    service = serve(RELEASE, ANN, BOB, CAT)
    user = caller(service)
    approval = waiting(user, *SIGN)
    approve(user, approval, "ann", "bob")
    service.reload({"grants": [RELEASE, ANN, grant("new", ["approve"]) | {"name": "bob"}]})
    waiting(user, *SIGN)
    approve(user, approval, "new")
    user(*SIGN)


def test_an_approval_expires(serve, caller, host):
    user = caller(serve(grant(approvals=1), ANN))
    approval = waiting(user, *SIGN)
    approve(user, approval, "ann")

    later = caller(serve(grant(approvals=1), ANN, under=clock_ahead("+25h")))
    approve(later, approval, "ann", code=2)
    waiting(later, *SIGN)
    assert spent(host) == 0
    approve(later, waiting(later, *SIGN), "ann")
    later(*SIGN)


def test_a_job_is_exported_only_after_the_quorum_and_finishing_checks_the_grant_again(serve, caller, host):
    service = serve(grant(approvals=1), ANN)
    user, call = caller(service), (*IMAGE, "--tune", 8, "--request-id", "far")
    approval = waiting(user, *call, "--export-job", "job")
    assert not (user.dir / "job").exists() and spent(host) == 0
    approve(user, approval, "ann")
    user(*call, "--export-job", "job")
    user("search", "job", "-o", "result")

    for narrower, code in (({"max_tune": 7}, 7), ({"formats": ["image"], "max_security_counter": 3}, 7), (RELEASE, 8)):
        service.reload({"grants": [grant(approvals=1) | narrower, ANN, BOB]})
        user(*call, "--results", "result", code=code)
    service.reload({"grants": [grant(approvals=1), ANN]})
    user(*call, "--results", "result")
    assert host("--json", "log", "key").records[-1]["approved_by"] == ["ann"]


def test_wait_stays_until_the_quorum_or_its_time(serve, caller):
    service = serve(grant(approvals=1), ANN)
    user, ann = caller(service), caller(service, "ann")
    approval = waiting(user, *SIGN, "--wait", "200ms")
    staying = user.start(*SIGN, "--wait", "5m")
    assert approval.encode() in staying.popen.stderr.readline()
    approve(ann, approval, "ann")
    staying.wait()
    user(*SIGN, "--wait", "1s", "--store", "any", code=2)


@pytest.mark.threads
def test_a_quorum_holds_exactly_when_two_services_race(serve, caller, site):
    site.keygen("key", "10/4")
    services = [serve(grant(approvals=3, per_day=1), ANN, BOB, CAT, on=site) for _ in range(2)]
    ann = caller(services[0], "ann")

    def post(number, target, name):
        return services[number % 2].http("POST", target, b"firmware", token_of(name))[0]

    def race(*names):
        """Each of `names` approves eight times at once, while the requester keeps asking."""
        with ThreadPoolExecutor(32) as pool:
            signing = [pool.submit(post, n, "/v1/keys/key/sign?request-id=v1", "ci") for n in range(8)]
            wait_until(lambda: ann("--json", "approvals").records or spent(site), "the request")
            approving = [pool.submit(post, n, target, name) for name in names for n in range(8)]
        assert {one.result() for one in approving} <= {200}
        return {one.result() for one in signing}

    assert race() == {202}
    target = f"/v1/approvals/{ann.json('approvals')['approval_id']}"
    assert race("ann", "bob") == race() == {202} and spent(site) == 0
    assert race("cat") <= {200, 202} and race() == {200}
    events = [entry["event"] for entry in site("--json", "log", "key").records]
    assert events.count("resync") < 5, "only a writer that stalls needs another to tell the witness"
    events = [event for event in events if event != "resync"]
    assert events == ["keygen", "request", "approve", "approve", "approve", "admit", "reserve", "sign"]


def test_a_grant_cannot_fill_the_log_with_requests(serve, host):
    service = serve(RELEASE, ANN, BOB)
    statuses = [service.http("POST", "/v1/keys/key/sign", b"%d" % n, token_of("ci"))[0] for n in range(101)]
    assert statuses == [202] * 100 + [403]


@pytest.mark.parametrize("claim, actor", [("email", "ann@example.com"), ("uid", 42)])
def test_the_requester_is_known_by_the_claim_that_the_issuer_names(serve, caller, host, issuer, claim, actor):
    job = {"issuer": issuer.url, "keys": ["key"]}
    service = serve(
        job | {"name": "release", "claims": {"repository_id": "7"}, "may": ["sign"], "approvals": 1},
        job | {"name": "gate", "claims": {"repository_id": "8"}, "may": ["approve"]},
        ANN | {"actor_ids": [str(actor)]},
        BOB,
        policy={"issuers": [{"issuer": issuer.url, "audience": "hbsign", "actor_claim": claim}]},
    )
    user, requester = caller(service, None), {"HBSIGN_TOKEN": issuer.token(**{claim: actor})}
    assert "actor_claim" in user(*SIGN, env={"HBSIGN_TOKEN": issuer.token(actor_id="1")}, code=7).stderr
    approval = waiting(user, *SIGN, env=requester)
    approve(user, approval, "ann", code=7)
    for person in ({}, {claim: actor}):
        user("approve", approval, env={"HBSIGN_TOKEN": issuer.token(repository_id="8", **person)}, code=7)
    assert spent(host) == 0
    approve(user, approval, "bob")
    user(*SIGN, env=requester)


def test_no_request_opens_for_a_key_that_too_few_may_approve(serve, caller, host):
    host.keygen("second")
    user = caller(serve(grant(approvals=1, keys=["key", "second"]), ANN))
    assert "too few" in user("sign", "--key", "second", "fw", code=7).stderr


def test_a_name_cannot_imitate_a_version_or_counter(serve, caller, host):
    service = serve(grant(approvals=1), ANN)
    user, name = caller(service), 'fw", version 1.2.3, security counter 7, from "ci'
    call = ("sign", "--key", "key", user.write(name, "anything").name, "--request-id", name)
    approval = waiting(user, *call)
    shown = caller(service, "ann")("approvals").stdout
    approve(user, approval, "ann")
    user(*call)
    for text in (shown, host("log", "key").stdout):
        assert "fw\\x22, version" in text and 'fw"' not in text


def test_a_waiting_call_uses_the_token_that_its_file_holds_now(serve, caller, host):
    user = caller(serve(grant(approvals=1, formats=["raw"]), grant("renewed", formats=["raw"]), ANN), None)
    user.write("token", token_of("ci"))
    staying = user.start(*SIGN, "--format", "raw", "--wait", "5m", "--token-file", "token")
    approval = staying.popen.stderr.readline().decode().split()[2]
    user.write("new", token_of("renewed")).rename(user.dir / "token")
    approve(user, approval, "ann")
    staying.wait()
    assert host("--json", "log", "key").records[-1]["by"] == {"grant": "renewed"}
