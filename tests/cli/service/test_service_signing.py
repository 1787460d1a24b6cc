"""`--server` gives what the same command gives beside the store."""

import fcntl
import hashlib
import json
import os
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import pytest

from harness import ROOT
from harness.postgres import wait_until
from harness.process import run
from harness.relay import Relay
from harness.service import Service, clock_faster, grant, tls_files, token_of, witness_record

SIGN = ("sign", "--key", "key", "fw")
IMAGE = ("--image-version", "1.2.3", "--security-counter", 4)
CALLS = [
    (),
    ("--format", "lms", "-o", "named"),
    ("--format", "image", *IMAGE, "--header-size", 1024, "--bare-lms"),
    ("--format", "image", *IMAGE, "--tune", 10),
    ("--format", "mcuboot-lms", "--tune", 10, "--tune-in", "randomizer"),
    ("--format", "cms", "--tune", 10),
    ("--format", "cose"),
    ("--format", "wolfboot", "--header-size", 4096, "--image-version", 2, "--tlv", "0x30=aa", "--tlv", "0x31=bb"),
    ("--format", "infineon", "-o", "out.hex", "--hex-address", "0x8000"),
    ("--prehash", "sha384"),
    ("--tune", 10, "-o", "pair"),
    ("empty", "second"),
]


def files_of(user):
    return {path.name: path.read_bytes() for path in user.dir.iterdir() if path.is_file()}


def test_every_format_gives_the_bytes_and_json_of_a_local_sign(serve, caller, new_hbsign):
    """A local call under the service's own request id is a retry of it, so even the signatures are the same."""
    host = new_hbsign("host")
    host.keygen("key", "10/8")
    service = serve(on=host)
    for number, options in enumerate(CALLS):
        remote, local = caller(service), new_hbsign(f"local{number}")
        local.store, local.witness = host.store, host.witness
        for user in (remote, local):
            for name, content in {"fw": remote.read("fw"), "empty": b"", "second": b"2"}.items():
                user.write(name, content)

        got = remote("--json", *SIGN, *options, "--request-id", number).records
        wanted = local("--json", *SIGN, *options, "--request-id", f"ci/{number}").records

        assert got == [record | {"request_id": str(number)} for record in wanted]
        assert files_of(remote) == files_of(local) and len(files_of(remote)) > 3
        again = remote(*SIGN, *options, "--request-id", number)
        assert again.stdout == local(*SIGN, *options, "--request-id", f"ci/{number}").stdout
    assert host.json("audit", "key")["signatures"] == len(CALLS) + 2


def test_a_certificate_travels_as_its_content(serve, caller, host):
    host("cert", "self-sign", "--key", "key", "--subject", "Signer", "--extension", "extendedKeyUsage=codeSigning")
    user = caller(serve())
    user(*SIGN, "--format", "cms", "--cert", "key.crt", code=2)
    user.write("mine.crt", host.read("key.crt"))
    user(*SIGN, "--format", "cms", "--cert", "mine.crt", "--attached")
    assert user.json("verify", "--format", "cms", "--ca", "mine.crt", "fw.p7s")["signer"] == "CN=Signer"


@pytest.mark.sanitized
def test_failures_have_the_exit_codes_of_a_local_sign(serve, caller, new_hbsign):
    host = new_hbsign("host")
    host.keygen("key", "10/2")
    user = caller(serve(on=host))
    user(*SIGN, "--request-id", "first")
    user.write("other", "other")

    assert "already exists" in user(*SIGN, code=2).stderr
    assert "already exists" in user(*SIGN, "--request-id", "second", code=2).stderr
    assert '"first" was used' in user("sign", "--key", "key", "other", "--request-id", "first", code=2).stderr
    user(*SIGN, "--force", "--image-version", "1", code=2)
    user(*SIGN, "--force", "--expect-pub", new_hbsign("other").keygen(), code=2)
    user(*SIGN, "--force", "-o", "no/such/folder", code=2)
    user("sign", "--key", "key", "missing", code=2)
    assert host.json("status", "key")["next_index"] == 1

    piped = user("sign", "--key", "key", "-", stdin=b"other").output
    user("verify", "--pub", host.dir / "key.pub", "other", "--sig", user.write("piped", piped))
    host("key", "advance", "key", "--to", 1024 - 9)
    assert "running low" in user(*SIGN, "--force").stderr
    assert set(user.json(*SIGN, "--force", code=3)) == {"error", "hint"}


def test_an_exported_search_runs_elsewhere_and_finishes(serve, caller, host):
    user = caller(serve())
    call = (*SIGN, "--tune", 12, "--request-id", "far")
    exported = user.json(*call, "--export-job", "job")
    assert (exported["index"], exported["trials"], exported["job_file"]) == (0, 4096, "job")
    for shard in (1, 2):
        user("search", "job", "--shard", f"{shard}/2", "-o", f"part{shard}")

    user(*call, "--results", "part1", code=2)
    assert user.json(*call, "--results", "part1", "--results", "part2")["trials"] == 4096
    user("verify", "--pub", host.dir / "key.pub", "fw.tuned")


def test_a_file_in_the_way_leaves_a_reserved_index_pending(serve, caller, host):
    user, call = caller(serve()), (*SIGN, "--tune", 8, "--request-id", "far")
    for _ in range(2):
        user(*call, "--export-job", "job")
    stranger = user.write("fw.tuned", "unrelated")
    assert "already exists" in user(*call, code=2).stderr
    assert host.json("audit", "key")["signatures"] == 0

    stranger.unlink()
    assert user.json(*call) == user.json(*call)
    stranger.write_text("unrelated")
    user(*call, code=2)


def test_a_request_id_may_have_any_bytes(serve, caller):
    user = caller(serve())
    ids = [os.fsdecode(b"\xff" * 256), os.fsdecode(b"\xff"), "\\xff"]
    assert [user.json(*SIGN, "--force", "--request-id", one)["index"] for one in ids * 2] == [0, 1, 2] * 2


def test_no_option_names_a_file_of_the_service(serve, caller, host):
    service = serve()
    user, call = caller(service), (*SIGN, "--tune", 4, "--request-id", "far")
    user(*call, "--export-job", "job")
    user("search", "job", "-o", host.dir / "result")

    target = "/v1/keys/key/sign?tune=4&request-id=far&"
    for option in ("results=result", "output=written", "export-job=written", "expect-pub=key.pub", "store=written"):
        assert service.http("POST", target + option, user.read("fw"), token_of("ci"))[0] == 400
    assert host.json("audit", "key")["signatures"] == 0 and not (host.dir / "written").exists()


def test_status_pubkey_and_log_say_what_they_say_beside_the_store(serve, caller, host):
    host.keygen("hidden")
    user = caller(serve())
    user(*SIGN, "--tune", 4, "--request-id", "one")
    for command in (("status", "key"), ("log", "key"), ("pubkey", "key"), ("pubkey", "key", "--format", "c")):
        for style in ((), ("--json",)):
            assert user(*style, *command).output == host(*style, *command).output != b""
    assert user("--json", "status").records == [host.json("status", "key")]
    for command in ("status", "log", "pubkey"):
        assert user(command, "hidden", code=7).stderr.replace("hidden", "none") == user(command, "none", code=7).stderr


def test_a_store_on_the_command_line_outranks_the_servers_variable(serve, caller, host):
    user = caller(serve(), "nobody")
    user("status", code=7)
    user("status", "--store", host.store, "--witness", host.witness)


def test_curl_can_sign(serve, host):
    service = serve(tls=True)
    firmware = host.write("fw", b"\x00\x80\x00\x20\x01\x04\x00\x08code")
    curl = ["curl", "--fail", "--silent", "--noproxy", "*", "--cacert", service.certificate]
    curl += ["--oauth2-bearer", token_of("ci"), "--data-binary", f"@{firmware}"]
    url = f"{service.url}/v1/keys/key/sign?format=image&image-version=1.2.3%2B4&request-id=a%20b&file=fw.bin"

    host.write("fw.img", run(*curl, "--header", "Accept: application/octet-stream", url).output)

    assert host.json("verify", "--pub", "key.pub", "--format", "image", "fw.img")["image_version"] == "1.2.3+4"
    answer = run(*curl, "--header", "Transfer-Encoding: chunked", url).record
    assert (answer["index"], answer["request_id"]) == (0, "a b")
    assert bytes.fromhex(answer["signature"]) in host.read("fw.img")
    assert host("--json", "log", "key").records[-1]["file"] == "fw.bin"


def test_a_lost_answer_is_asked_for_again_and_spends_one_index(serve, caller, host):
    service, lost = serve(), []

    def lose_twice(answer):
        if b'"signature"' not in answer or len(lost) == 2:
            return answer
        return lost.append(answer)

    user = caller(service)
    with closing(Relay(service.port, lose_twice)) as relay:
        user(*SIGN, "--server", relay.url)
    assert len(lost) == 2 and all(user.read("fw.sig").hex().encode() in answer for answer in lost)
    assert host.json("status", "key")["next_index"] == 1


def test_the_client_gives_up_on_a_silent_service(serve, caller):
    user = caller(serve())
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        user("approve", "0" * 32, "--server", url, under=clock_faster(2000), code=6)


@pytest.mark.parametrize("options, least", [((), 7), pytest.param(("--tune", 4), 100, marks=pytest.mark.slow)])
def test_only_a_search_earns_more_tries_and_not_for_ever(serve, caller, options, least):
    def lose_late(answer):
        """After 22 s on the client's clock."""
        return answer if b'"public_key"' in answer else time.sleep(0.22)

    service = serve()
    with closing(Relay(service.port, lose_late)) as relay:
        said = caller(service)(*SIGN, *options, "-v", "--server", relay.url, under=clock_faster(100), code=6).stderr
    assert least <= said.count("trying again") < least + 30


def test_a_wrong_signature_from_the_service_is_never_written(serve, caller):
    def spoil(answer):
        at = answer.find(b'"signature"') + 200
        return answer if at < 200 else answer[:at] + (b"1" if answer[at] == ord("0") else b"0") + answer[at + 1 :]

    service = serve()
    user = caller(service)
    with closing(Relay(service.port, spoil)) as relay:
        assert "does not verify" in user(*SIGN, "--server", relay.url, code=1).stderr
    assert set(files_of(user)) == {"fw"}


@pytest.mark.parametrize("body", [b"", b"<html>Welcome</html>\n", b"{}\n"])
def test_another_servers_200_is_no_success(serve, caller, body):
    service = serve()
    user, page = caller(service), b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
    with closing(Relay(service.port, lambda _: page)) as relay:
        for command in (SIGN, ("status", "--check"), ("approve", "0" * 32), ("log", "key", "--export", "log")):
            user(*command, "--server", relay.url, code=6)
    assert set(files_of(user)) == {"fw"}


def test_the_systemd_unit_starts_reloads_and_stops_the_service(host):
    """Its commands run as written, with the test's folders for /etc/hbsign and for systemd's credentials."""
    lines = (ROOT / "app/packaging/hbsign.service").read_text().replace("\\\n", "").splitlines()
    unit = dict(line.replace("/etc/hbsign", str(host.dir)).split("=", 1) for line in lines if "=" in line)
    host.write("policy.json", json.dumps({"grants": [grant()]}))
    settings = " ".join(line.removeprefix("Environment=") for line in lines if line.startswith("Environment="))
    assert all(f"{name}=/etc/hbsign/" in settings for name in ("PGSSLROOTCERT", "PGSSLCERT", "PGSSLKEY", "PGPASSFILE"))
    old_certificate = host.write("old.crt", tls_files(host.dir)[0].read_bytes())
    name, source = unit["LoadCredential"].split(":")
    credential = host.write(f"credentials/{name}", host.read(source))
    (host.dir / source).unlink()
    command = unit["ExecStart"].replace("${LISTEN}", "127.0.0.1:0").replace("%d", str(credential.parent))
    service = host.start(*command.split()[1:], "--json")
    url = json.loads(service.popen.stdout.readline())["listening"]
    status, env = ("status", "--server", url, "--server-ca"), {"HBSIGN_TOKEN": token_of("ci"), "no_proxy": "*"}
    host(*status, old_certificate, env=env)

    new_certificate = host.dir / "tls.crt"
    names = ("-subj", "/CN=renewed", "-addext", "subjectAltName=IP:127.0.0.1")
    run("openssl", "req", "-x509", "-key", credential, *names, "-out", new_certificate)
    run("bash", "-c", unit["ExecReload"], env={"MAINPID": str(service.popen.pid)})
    wait_until(lambda: host(*status, new_certificate, env=env, code=None).code == 0, "the new certificate")
    service.popen.terminate()
    service.wait()


def test_the_client_waits_for_a_service_that_restarts(serve, caller):
    service = serve()
    assert service.stop() == 0
    waiting = caller(service).start(*SIGN, "--verbose")
    assert b"trying again" in waiting.popen.stderr.readline()
    service.start()
    waiting.wait()


@pytest.mark.sanitized
@pytest.mark.threads
def test_tls_needs_the_right_ca_and_name_and_passes_through_a_proxy(serve, caller, tmp_path):
    service = serve(tls=True)
    user = caller(service)
    user("status", "--server-ca", tls_files(tmp_path)[0], code=2)
    user("status", "--server", service.url.replace("127.0.0.1", "localhost"), code=2)
    user("status", env={"HBSIGN_SERVER_CA": None, "SSL_CERT_FILE": None, "CURL_CA_BUNDLE": None}, code=2)
    user("status", env={"HBSIGN_SERVER_CA": None, "SSL_CERT_FILE": service.certificate})

    with closing(Relay(service.port, as_proxy=True)) as proxy:
        user(*SIGN, env={"HTTPS_PROXY": proxy.url})
    assert proxy.sent.startswith(f"CONNECT 127.0.0.1:{service.port} ".encode())
    assert token_of("ci").encode() not in proxy.sent


def test_plain_http_is_for_loopback_only(serve, caller, host):
    service = serve()
    user = caller(service)
    with closing(Relay(service.port, as_proxy=True)) as proxy:
        proxies = dict.fromkeys(("http_proxy", "all_proxy"), proxy.url)
        user("status", env=proxies)
        # This name leads to the test's own listener, should the check ever fail.
        refused = user("status", "--server", proxy.url.replace("127.0.0.1", "sign.localhost"), code=2)
        assert "loopback only" in refused.stderr
        assert "hunter2" not in user("status", "--server", proxy.url.replace("//", "//me:hunter2@"), code=2).stderr
    assert proxy.sent == b""

    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = ("serve", "--policy", service.policy_file, "--listen")
        assert "loopback only" in host(*listen, f"0.0.0.0:{taken.getsockname()[1]}", code=2).stderr
        assert "in use" in host(*listen, f"127.0.0.1:{taken.getsockname()[1]}", code=2).stderr


@pytest.mark.threads
def test_a_sealed_key_is_unlocked_once_and_no_secret_is_shown(caller, new_hbsign):
    host, passphrase = new_hbsign("host"), "correct horse battery staple"
    secret = host.write("key.pass", f"{passphrase}\n")
    fingerprint = host.json("keygen", "key", "--params", "5/4", "--passphrase-file", secret)["fingerprint"]
    policy = {"keys": {"key": {"passphrase_file": "../key.pass", "fingerprint": fingerprint}}, "grants": [grant()]}
    with closing(Service(host, policy, "--verbose")) as service:
        secret.unlink()
        user = caller(service)
        shown = user(*SIGN, "-v").stderr
        service.reload(policy)
        shown += user(*SIGN, "--force").stdout + user("--json", "log", "key").stdout
        service.http("GET", f"/v1/keys?access_token={token_of('ci')}")
        # An answer is counted only once it has been sent.
        wait_until(
            lambda: b'status="401"' in service.http("GET", "/metrics", token=token_of("ci"))[1],
            "the refusal to be counted",
        )
        health, metrics = service.http("GET", "/healthz"), service.http("GET", "/metrics", token=token_of("ci"))

    assert (health[0], json.loads(health[1]), metrics[0]) == (200, {"healthy": True}, 200)
    lines = metrics[1].decode().splitlines()
    assert {'hbsign_key_remaining{key="key"} 30', 'hbsign_signatures_total{key="key"} 2'} <= set(lines)
    assert 'hbsign_requests_total{status="401"} 1' in lines
    shown += service.log + metrics[1].decode()
    assert "warning" not in service.log
    assert [text for text in (passphrase, token_of("ci"), grant()["token_sha256"]) if text in shown] == []


def test_no_failure_tells_a_caller_where_the_store_or_witness_is(serve, caller, hbsign, new_postgres):
    server = new_postgres()
    hbsign.store = server.new_database()
    hbsign.keygen()
    service = serve(on=hbsign)
    user = caller(service)
    record = witness_record(hbsign)
    record.write_text("damaged")
    said = user(*SIGN, code=4).stderr + user("status", "key").stdout
    server.sql("""
        ALTER USER hbsign PASSWORD 'changed';
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname LIKE 'scratch%'
    """)
    results = [user(*SIGN, code=None) for _ in range(2)]
    assert results[1].code == 2

    said += "".join(result.stderr for result in results)
    assert service.stop() == 0  # A refusal is logged only once it has been sent.
    # The port's digits may also occur within a random id.
    for place in (re.escape(str(hbsign.witness)), rf"(?<![0-9a-f]){server.port}(?![0-9a-f])"):
        assert re.search(place, service.log) and not re.search(place, said)


def test_a_lost_witness_or_store_is_named_only_in_the_log(serve, host):
    service = serve()
    record = witness_record(host)

    def sign():
        status, answer = service.http("POST", "/v1/keys/key/sign", b"firmware", token_of("ci"))
        assert status == 400 and str(host.dir.parent).encode() not in answer

    kept = record.rename(host.dir / "record")
    record.mkdir()
    sign()
    wait_until(lambda: str(host.witness) in service.log, "the witness's path in the log")
    record.rmdir()
    kept.rename(record)

    # One call holds the only connection while it waits for the witness, so the other must open the store anew.
    host.store.rename(host.dir / "moved")
    with ThreadPoolExecutor(2) as pool, record.open("r+") as locked:
        fcntl.flock(locked, fcntl.LOCK_EX)
        fcntl.lockf(locked, fcntl.LOCK_EX)
        next(as_completed([pool.submit(sign) for _ in range(2)])).result()
    wait_until(lambda: "there is no store" in service.log, "the cause in the log")


def test_a_call_that_may_build_a_tree_may_be_silent(serve, caller, new_hbsign):
    def delay(answer):
        """By 180 s on the client's clock."""
        if b'"signature"' in answer:
            time.sleep(1.8)
        return answer

    host = new_hbsign("host")
    host.keygen("key", "5/4,5/4")
    service = serve(on=host)
    with closing(Relay(service.port, delay)) as relay:
        caller(service)(*SIGN, "--server", relay.url, under=clock_faster(100))


def test_no_local_key_signs_for_one_who_meant_the_service(serve, host):
    host.write("fw", "firmware")
    local = {"HBSIGN_STORE": None, "HBSIGN_WITNESS": None}
    host("keygen", "key", "--params", "5/4", "--no-passphrase", "--force", env=local)
    for meant in ({"HBSIGN_SERVER": ""}, {"HBSIGN_TOKEN": "token"}):
        assert "HBSIGN_SERVER" in host(*SIGN, env=local | meant, code=2).stderr
    root = ("cert", "self-sign", "--key", "key", "--subject", "Root")
    assert "HBSIGN_SERVER" in host(*root, env={"HBSIGN_SERVER": serve().url}, code=2).stderr
    assert [host.json("status", "key", env=env)["next_index"] for env in (local, {})] == [0, 0]


def test_only_a_files_own_bytes_are_signed_and_accept_is_parsed(serve, host):
    service = serve()

    def post(body=b"file", **headers):
        return service.http("POST", "/v1/keys/key/sign", body, token_of("ci"), **headers)

    for headers in (
        {"Content_Type": "multipart/form-data; boundary=cut"},
        {"Content_Encoding": "gzip"},
        {"Content_Type": "application/json"},
    ):
        assert post(**headers)[0] == 415
    assert post(accept="image/png")[0] == 406 and host.json("status", "key")["next_index"] == 0

    manifest = json.dumps({"files": [{"name": "a", "size": 4}]}).encode() + b"\nfile"
    answer = post(manifest, Content_Type="Application/vnd.hbsign.call; charset=utf-8")[1]
    assert json.loads(answer)["sha256"] == hashlib.sha256(b"file").hexdigest()
    assert json.loads(post(accept="application/octet-stream;q=0.5, application/json")[1])["index"] == 1
    signature = host.write("file.sig", post(accept="application/octet-stream, */*")[1])
    host("verify", "--pub", "key.pub", host.write("file", "file"), "--sig", signature)

    with service.connect() as connection:
        connection.sendall(b"HEAD /healthz HTTP/1.1\r\nConnection: close\r\n\r\n")
        head = connection.makefile("rb").read()
    assert head.startswith(b"HTTP/1.1 200") and head.endswith(b"\r\n\r\n")


@pytest.mark.parametrize("status, code", [(413, 2), (403, 7), (404, 2), (500, 6)])
def test_a_proxys_refusal_is_named_as_such(serve, caller, status, code):
    service, page = serve(), b"HTTP/1.1 %d No\r\nContent-Length: 7\r\n\r\n<html>\n" % status
    with closing(Relay(service.port, lambda _: page)) as relay:
        assert "proxy" in caller(service)(*SIGN, "--server", relay.url, code=code).stderr
    assert b"User-Agent: hbsign/" in relay.sent


def test_metrics_show_only_what_the_caller_may_read(serve, host):
    host.keygen("unannounced")
    service = serve(grant(), grant("builder", ["sign"], keys=["unannounced"]))
    answers = [service.http("GET", "/metrics", token=token) for token in ("", token_of("builder"), token_of("ci"))]
    assert [status for status, _ in answers] == [401, 403, 200]
    assert b'key="key"' in answers[2][1] and not any(b"unannounced" in text for _, text in answers)


@pytest.mark.parametrize("module", ["absent.so", "fake_cuda.so"])
def test_a_gpu_that_is_missing_or_fails_leaves_the_work_to_the_cpu(caller, host, module):
    host.env |= {"HBSIGN_CUDA_MODULE": str(host.binary.parent / "tests" / module), "FAKE_CUDA_FAULT": "launch"}
    host.env["FAKE_CUDA_ONCE_THERE_IS"] = str(host.dir / "broken")
    with closing(Service(host, {"grants": [grant()]}, "--device", "cuda")) as service:
        assert ("uses the CPU" in service.log) == (module == "absent.so")
        host.write("broken", "")
        user = caller(service)
        assert [user.json(*SIGN, "--tune", 8, "--force")["index"] for _ in range(2)] == [0, 1]
        assert service.log.count("uses the CPU") == 1
