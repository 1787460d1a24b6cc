"""A team sees what it is asked, approves only its own files, can say no, and hears of it all."""

import hashlib
import json
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pexpect
import pytest

from harness.postgres import wait_until
from harness.service import grant, token_of

SIGN = ("sign", "--key", "key", "fw", "--force")
RELEASE = grant(may=["sign"], approvals=1)
ANN, BOB = (grant(name, ["approve", "read"], actor_ids=[]) for name in ("ann", "bob"))


def waiting(user, *call, **options):
    return user.json(*call, code=8, **options)["approval_id"]


def events(host):
    return [entry["event"] for entry in host("--json", "log", "key").records]


def at_terminal(user, *args):
    command, env = str(user.binary), user.environment()
    return pexpect.spawn(command, list(args), cwd=user.dir, env=env, timeout=120, dimensions=(50, 100))


def rest_of(session, code=0):
    session.expect(pexpect.EOF)
    session.close()
    assert session.exitstatus == code, session.before
    return session.before.decode()


@pytest.fixture
def webhook():
    """It puts each POST in `heard`, and answers with `status` once `may_answer` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.heard.put((self.path, self.headers["Content-Type"], body))
            server.may_answer.wait()
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.may_answer, server.status = queue.Queue(), threading.Event(), 200
        server.policy = {"notify_url": f"http://127.0.0.1:{server.server_port}/secret-path"}
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.may_answer.set()
        server.shutdown()


def test_forty_files_fit_one_screen_with_who_asked_and_what_differs(serve, caller, host, issuer):
    job = {"name": "release", "issuer": issuer.url, "claims": {"repository_id": "7"}, "keys": ["key"]}
    policy = {"issuers": [{"issuer": issuer.url, "audience": "hbsign"}]}
    service = serve(job | {"may": ["sign"], "approvals": 1}, ANN, policy=policy)
    user, ann, commit = caller(service, None), caller(service, "ann"), "c0ffee" + "1" * 34
    names = [f"product-{number:02}.img" for number in range(40)]
    for counter, group in ((4, names[:-1]), (9, names[-1:])):
        inputs = [host.write(name.removesuffix(".img"), user.read("fw") + name.encode()) for name in group]
        image = ("--format", "image", "--image-version", "1.2.3", "--security-counter", counter)
        host("sign", "--key", host.keygen(f"vendor{counter}", "10/1").stem, *inputs, *image, "--output-dir", user.dir)
    token = issuer.token(actor="octocat", actor_id="42", sha=commit, ref="refs/tags/v1.2.3", repository="acme/fw")
    call = ("sign", "--key", "key", "--format", "image", "--add-signature", *names)
    approval = waiting(user, *call, env={"HBSIGN_TOKEN": token})

    rows = rest_of(at_terminal(ann, "approvals", approval)).splitlines()
    assert len(rows) <= 48 and max(map(len, rows)) <= 100
    shown = "\n".join(rows)
    assert [shown.count(text) for text in ("octocat", commit, "version 1.2.3", "security counter 9")] == [1] * 4
    hashes = [hashlib.sha256(user.read(name)).hexdigest() for name in names]
    assert all(one[:32] in row and name in row for one, name, row in zip(hashes, names, rows[-40:], strict=True))
    assert [line["sha256"] for line in ann("--json", "approvals", approval).records] == hashes


def test_with_files_it_approves_only_exactly_those(serve, caller, host):
    service = serve(RELEASE, ANN)
    user, ann = caller(service), caller(service, "ann")
    for person in (user, ann):
        person.write("second", "second")
    ann.write("other", "other")
    approval = waiting(user, *SIGN, "second")
    for files in (("fw",), ("fw", "other"), ("fw", "fw"), ("fw", "second", "other")):
        ann("approve", approval, *files, code=1)
    assert "approve" not in events(host)
    ann("approve", approval, "second", "fw")
    user(*SIGN, "second")


def test_a_terminal_shows_the_request_before_it_asks(serve, caller, host):
    service = serve(RELEASE, ANN)
    approval = waiting(caller(service), *SIGN)
    for answer, code, approvals in (("n", 2, 0), ("y", 0, 1)):
        session = at_terminal(caller(service, "ann"), "approve", approval)
        session.expect(r'"fw"[\s\S]*Approve this request')
        session.sendline(answer)
        rest_of(session, code)
        assert events(host).count("approve") == approvals


def test_a_rejection_ends_the_wait_and_is_final(serve, caller, host):
    service = serve(RELEASE, ANN, BOB, grant("reader", ["read"]), grant("other", approvals=1, may=["sign"]))
    user, ann = caller(service), caller(service, "ann")
    staying = user.start(*SIGN, "--wait", "5m")
    approval = staying.popen.stderr.readline().decode().split()[2]
    caller(service, "reader")("reject", approval, code=7)
    caller(service, "other")("reject", approval, code=2)

    assert [ann.json("reject", approval)["rejected_by"] for _ in range(2)] == ["ann", "ann"]
    assert "rejected" in staying.wait(code=7).stderr
    service.stop()
    service.start()
    caller(service, "bob")("approve", approval, code=7)
    user(*SIGN, code=7)
    assert ann("--json", "approvals").records == [] and events(host) == ["keygen", "request", "reject"]
    host("audit", "key", "--authenticate")

    again = waiting(user, *SIGN, "--request-id", "second")
    ann("approve", again)
    user(*SIGN, "--request-id", "second")
    assert "cannot be rejected" in ann("reject", again, code=2).stderr


def test_withdrawing_makes_room_in_a_full_queue_and_the_metric_follows(serve, caller):
    service = serve(RELEASE, ANN)
    user = caller(service)
    files = [user.write(f"file{number}", str(number)).name for number in range(101)]

    def open_requests(count):
        line = f'hbsign_open_requests{{key="key"}} {count}\n'.encode()
        wait_until(lambda: line in service.http("GET", "/metrics", token=token_of("ann"))[1], "the metric")

    assert "at most 100 files at a time" in user.json("sign", "--key", "key", *files, code=7)["hint"]
    stale = [waiting(user, "sign", "--key", "key", *files[at : at + 40]) for at in (0, 1)]
    open_requests(2)
    assert f"hbsign reject {stale[0]}" in user.json("sign", "--key", "key", *files[-40:], code=7)["hint"]
    user("reject", stale[0])
    open_requests(1)
    waiting(user, "sign", "--key", "key", *files[-40:])


@pytest.mark.threads
def test_a_request_is_either_signed_or_rejected_when_two_services_race(serve, site):
    site.keygen("key", "10/4")
    services = [serve(RELEASE, ANN, BOB, on=site) for _ in range(2)]

    def post(number, target, name):
        return services[number % 2].http("POST", target, b"file", token_of(name))

    signed = 0
    for attempt in range(8):
        sign = f"/v1/keys/key/sign?request-id={attempt}"
        request = "/v1/approvals/" + json.loads(post(0, sign, "ci")[1])["approval_id"]
        if attempt % 2:
            post(1, request, "ann")
        racers = [(sign, "ci"), (request, "ann"), (f"{request}/reject", "bob")]
        with ThreadPoolExecutor(6) as pool:
            racing = [(name, pool.submit(post, n, target, name)) for n in (0, 1) for target, name in racers]
        statuses = {(name, one.result()[0]) for name, one in racing}
        is_rejected = ("bob", 200) in statuses
        assert is_rejected != (("ci", 200) in statuses) and is_rejected != (("bob", 400) in statuses)
        assert {post(n, sign, "ci")[0] for n in (0, 1)} == {403 if is_rejected else 200}
        signed += not is_rejected
    assert [events(site).count(event) for event in ("sign", "reject")] == [signed, 8 - signed]


@pytest.mark.threads
def test_the_webhook_hears_each_request_and_decision_once_and_names_stay_text(serve, caller, webhook):
    service = serve(RELEASE, ANN, policy=webhook.policy)
    user, ann = caller(service), caller(service, "ann")
    name = user.write('<!channel> <x|y> & `@all`\n"', "content").name
    (approval,) = {waiting(user, "sign", "--key", "key", name) for _ in range(2)}
    for decision in ("approve", "approve", "reject", "reject"):
        ann(decision, approval)
    last = waiting(user, *SIGN)

    heard = [webhook.heard.get(timeout=60) for _ in range(4)]
    assert {(path, kind) for path, kind, _ in heard} == {("/secret-path", "application/json")}
    wanted = [("request", approval), ("approve", approval), ("reject", approval), ("request", last)]
    assert [(body["event"], body["approval_id"]) for *_, body in heard] == wanted
    assert heard[0][2]["text"].endswith('\n`&lt;!channel&gt; &lt;x|y&gt; &amp; \\x60@all\\x60\\x0a"`')


@pytest.mark.parametrize("fault", ["down", "slow", "redirecting"])
def test_a_faulty_webhook_delays_nothing(serve, caller, webhook, fault):
    webhook.status = 307
    if fault == "slow":
        webhook.may_answer.clear()
    if fault == "down":
        webhook.shutdown()
        webhook.server_close()
    service = serve(RELEASE, ANN, policy=webhook.policy)
    user = caller(service)
    caller(service, "ann")("approve", waiting(user, *SIGN))
    user(*SIGN)
    if fault == "slow":
        # A call that had waited for it would have ended only after the service gave up on it.
        assert "missed a notification" not in service.log
    else:
        wait_until(lambda: service.log.count("missed a notification") == 2, "both failures")
    assert service.stop() == 0 and "secret-path" not in service.log
    assert {path for path, *_ in webhook.heard.queue} <= {"/secret-path"}


def test_asking_and_withdrawing_cannot_fill_the_log(serve, caller):
    user = caller(serve(RELEASE, ANN))
    call = ("sign", "--key", "key", *(user.write(f"file{number}", str(number)).name for number in range(100)))
    for number in range(10):
        user("reject", waiting(user, *call, "--request-id", number))
    assert "withdrawn or rejected" in user.json(*call, code=7)["error"]
