"""A service as its operator runs it: its start, its metrics, and what only its own log may say."""

import fcntl
import json
import re
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import pytest

from harness import ROOT
from harness.postgres import wait_until
from harness.process import run
from harness.service import Service, grant, tls_files, token_of, witness_record

SIGN = ("sign", "--key", "key", "fw")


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


def test_metrics_show_only_what_the_caller_may_read(serve, host):
    host.keygen("unannounced")
    service = serve(grant(), grant("builder", ["sign"], keys=["unannounced"]))
    answers = [service.http("GET", "/metrics", token=token) for token in ("", token_of("builder"), token_of("ci"))]
    assert [status for status, _ in answers] == [401, 403, 200]
    assert b'key="key"' in answers[2][1] and not any(b"unannounced" in text for _, text in answers)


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

    def sign(query=""):
        status, answer = service.http("POST", "/v1/keys/key/sign" + query, b"firmware", token_of("ci"))
        assert status == 400 and str(host.dir.parent).encode() not in answer

    kept = record.rename(host.dir / "record")
    record.mkdir()
    sign()
    wait_until(lambda: str(host.witness) in service.log, "the witness's path in the log")
    record.rmdir()
    kept.rename(record)

    # One call holds the only connection while it waits for the witness, so the other must open the store anew.
    # A dry run does not queue for the other's commit.
    host.store.rename(host.dir / "moved")
    with ThreadPoolExecutor(2) as pool, record.open("r+") as locked:
        fcntl.flock(locked, fcntl.LOCK_EX)
        fcntl.lockf(locked, fcntl.LOCK_EX)
        next(as_completed([pool.submit(sign, query) for query in ("", "?dry-run")])).result()
    wait_until(lambda: "there is no store" in service.log, "the cause in the log")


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
