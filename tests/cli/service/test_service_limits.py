"""Slow, oversized and malformed requests are refused while others are served."""

import fcntl
import json
import os
import select
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from harness.postgres import wait_until
from harness.service import grant, token_of, witness_record

SIGN = ("sign", "--key", "key", "fw", "--force")
POST = b"POST /v1/keys/key/sign HTTP/1.1\r\nHost: service\r\n"
TRUSTED = POST + f"Authorization: Bearer {token_of('ci')}\r\n".encode()
CALL = TRUSTED + b"Content-Type: application/vnd.hbsign.call\r\n"
LARGE_HEADER = {"format": ["image"], "header-size": ["65535"]}
MEMORY_CAP_KIB = 64 << 10


def status_of(connection):
    """That of the first answer, or None if the service closed the connection without one."""
    with suppress(ConnectionError):
        if line := connection.makefile("rb").readline():
            return int(line.split()[1])
    return None


def ask(service, request):
    with service.connect() as connection:
        with suppress(ConnectionError):
            connection.sendall(request)
        return status_of(connection)


def call(manifest, content=b""):
    body = (manifest if isinstance(manifest, bytes) else json.dumps(manifest).encode()) + b"\n" + content
    return CALL + b"Content-Length: %d\r\n\r\n" % len(body) + body


def empty_files(count, options):
    return call({"options": options, "files": [{"name": "a", "size": 0}] * count})


def spooled(service):
    links = []
    for descriptor in Path(f"/proc/{service.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            links.append(os.readlink(descriptor))
    return [link for link in links if link.startswith(str(service.spool))]


needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root may look into an undumpable process")


@pytest.mark.sanitized
def test_malformed_and_oversized_requests_are_refused(serve, caller, host):
    service = serve()
    one = [{"name": "fw", "size": 2}]
    requests = {
        "not HTTP": (b"\x16\x03\x01\x02\x00" + bytes(range(256)) + b"\r\n\r\n", 400),
        "another version": (b"GET /healthz HTTP/9.9\r\n\r\n", 400),
        "a long target": (b"GET /" + b"a" * 20000 + b" HTTP/1.1\r\n\r\n", 431),
        "a long header": (POST + b"X: " + b"a" * 20000 + b"\r\n\r\n", 431),
        "many headers": (POST + b"X: a\r\n" * 5000 + b"\r\n", 431),
        "two tokens": (TRUSTED + b"Authorization: Bearer x\r\n\r\n", 400),
        "a negative length": (TRUSTED + b"Content-Length: -1\r\n\r\n", 400),
        "two lengths": (TRUSTED + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400),
        "a length and chunks": (TRUSTED + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
        "an unknown coding": (TRUSTED + b"Transfer-Encoding: gzip\r\n\r\nab", 400),
        "no body at all": (TRUSTED + b"\r\n", 411),
        "a bad chunk": (TRUSTED + b"Transfer-Encoding: chunked\r\n\r\nzz\r\nab\r\n", 400),
        "a huge chunk": (TRUSTED + b"Transfer-Encoding: chunked\r\n\r\n100000001\r\nab", 413),
        "a huge body": (TRUSTED + b"Content-Length: 4294967297\r\n\r\n", 413),
        "no such route": (b"GET /../../etc/passwd HTTP/1.1\r\n\r\n", 404),
        "administration": (TRUSTED.replace(b"/sign", b"/retire") + b"\r\n", 404),
        "another method": (TRUSTED.replace(b"POST", b"DELETE") + b"\r\n", 404),
        "a manifest that is not JSON": (call(b"{"), 400),
        "a deep manifest": (call(b"[" * 100000), 400),
        "an endless manifest": (CALL + b"Content-Length: 5000000\r\n\r\n" + b" " * 5000000, 413),
        "no files": (call({"options": {}, "files": []}), 400),
        "too little content": (call({"files": one}, b"a"), 400),
        "too much content": (call({"files": one}, b"abc"), 400),
        "sizes that wrap": (call({"files": [{"name": "a", "size": 2**64 - 1}, {"name": "b", "size": 3}]}, b"ab"), 400),
        "an unknown option": (call({"options": {"store": ["other"]}, "files": one}, b"ab"), 400),
        "an option that is no list": (call({"options": {"format": 7}, "files": one}, b"ab"), 400),
    }
    assert {name: ask(service, request) for name, (request, _) in requests.items()} == {
        name: status for name, (_, status) in requests.items()
    }
    assert host.json("status", "key")["next_index"] == 0
    assert ask(service, call({"files": one}, b"ab")) == 200
    caller(service)(*SIGN)


@needs_root
def test_nothing_is_read_or_spooled_for_a_stranger(serve):
    service = serve(grant(), grant("reader", ["read"]))
    reader = f"Authorization: Bearer {token_of('reader')}\r\n".encode()
    for token, status in ((b"", 401), (b"Authorization: Bearer wrong\r\n", 401), (reader, 403)):
        head = POST + token + b"Content-Length: 1000000000\r\n"
        assert ask(service, head + b"Expect: 100-continue\r\n\r\n") == status
        with service.connect() as connection:
            connection.sendall(head + b"\r\n")
            assert status_of(connection) == status and spooled(service) == []
            # No more gets through than the kernel buffers.
            with pytest.raises(ConnectionError):
                connection.sendall(bytes(64 << 20))

    with service.connect() as connection:
        connection.sendall(TRUSTED + b"Content-Length: 200000\r\nExpect: 100-continue\r\n\r\n")
        assert status_of(connection) == 100
        connection.sendall(bytes(150_000))
        wait_until(lambda: len(spooled(service)) == 1, "the spool")
    wait_until(lambda: spooled(service) == [], "the spool to be dropped")
    assert list(service.spool.iterdir()) == []


def test_slow_requests_are_cut_off_and_crowd_nobody_out(serve, caller, host):
    service = serve()
    with ExitStack() as stack:
        slow_body = stack.enter_context(service.connect())
        slow_body.sendall(TRUSTED + b"Content-Length: 100000\r\nExpect: 100-continue\r\n\r\n")
        assert status_of(slow_body) == 100
        crowd = [stack.enter_context(service.connect()) for _ in range(600)]
        for connection in crowd:
            with suppress(ConnectionError):
                connection.sendall(POST + b"X: " + b"a" * 15000)

        caller(service)(*SIGN)

        # A byte now and then earns no more time.
        for dripping in (crowd[-1], slow_body):
            dripping.settimeout(0.5)
            for _ in range(60):
                with suppress(TimeoutError):
                    with suppress(ConnectionError):
                        dripping.sendall(b"a")
                    assert status_of(dripping) == 408
                    break
            else:
                pytest.fail("a slow request was never cut off")
        assert {status_of(connection) for connection in crowd[:-1]} == {None, 408}
    assert service.figure("status", "VmHWM") < MEMORY_CAP_KIB
    assert host.json("status", "key")["next_index"] == 1


@pytest.mark.threads
def test_one_grant_cannot_take_every_connection(serve, caller):
    service = serve(grant(), grant("other"))
    with ExitStack() as stack:
        statuses = []
        for _ in range(65):
            connection = stack.enter_context(service.connect())
            connection.sendall(TRUSTED + b"Content-Length: 1000\r\nExpect: 100-continue\r\n\r\n")
            statuses.append(status_of(connection))
        assert statuses == [100] * 64 + [429]
        caller(service, "other")(*SIGN)
    caller(service)(*SIGN)


def test_a_grant_has_few_calls_that_hold_much_memory(serve, caller):
    service = serve()
    user = caller(service)
    intel_hex = ("POST", "/v1/keys/key/sign?format=image", b":0100000041BE\n:00000001FF\n", token_of("ci"))
    with ExitStack() as stack:
        uploads = [stack.enter_context(service.connect()) for _ in range(5)]
        for upload in uploads:
            with suppress(ConnectionError):
                upload.sendall(CALL + b"Content-Length: 900000\r\n\r\n" + b" " * 200000)
        # Whichever is refused, its answer shows that the others have their seats.
        refused = select.select(uploads, [], [])[0][0]
        assert status_of(refused) == 429
        assert service.http(*intel_hex)[0] == 429
        assert ask(service, empty_files(100, LARGE_HEADER)) == 429
        user(*SIGN, "--format", "image")

        # A call gives up its seat before it is told that it failed.
        uploads.remove(refused)
        for upload in uploads:
            upload.shutdown(socket.SHUT_WR)
        assert [status_of(upload) for upload in uploads] == [400] * 4
    assert service.http(*intel_hex)[0] == 200


def test_headers_and_options_count_for_each_file(serve):
    service = serve()
    assert ask(service, empty_files(2900, LARGE_HEADER)) == 413
    assert ask(service, empty_files(2900, {"format": ["image"], "add-signature": []})) == 413
    assert ask(service, empty_files(2900, {"format": ["wolfboot"], "tlv": ["0x30=" + "aa" * 15000]})) == 413
    assert service.figure("status", "VmHWM") < MEMORY_CAP_KIB


def test_preparing_a_call_ends_with_its_caller(serve, host):
    service = serve()
    segments = (
        b":02000004%04X%02X\n:0100000041BE\n" % (upper, -(6 + sum(upper.to_bytes(2))) % 256) for upper in range(512)
    )
    far_apart = b"".join(segments) + b":00000001FF\n"
    manifest = {"options": {"format": ["image"]}, "files": [{"name": "a", "size": len(far_apart)}] * 1000}
    idle_kib = service.figure("status", "VmHWM")
    with service.connect() as connection:
        connection.sendall(call(manifest, far_apart * 1000))
        wait_until(lambda: service.figure("status", "VmHWM") > idle_kib + (24 << 10), "the first file")
    wait_until(lambda: "the caller has left" in service.log, "the call to end")
    assert host.json("status", "key")["next_index"] == 0


def test_no_body_is_read_for_an_approval(serve):
    head = TRUSTED.replace(b"keys/key/sign", b"approvals/0") + b"Content-Length: 1000000000\r\n"
    assert ask(serve(), head + b"Expect: 100-continue\r\n\r\n") == 403


@contextmanager
def locked_key(host):
    record = witness_record(host)
    with record.open("r+") as locked:
        fcntl.flock(locked, fcntl.LOCK_EX)
        fcntl.lockf(locked, fcntl.LOCK_EX)
        yield


@pytest.mark.threads
def test_health_checks_do_not_wait_for_a_store_that_hangs(serve, host):
    service = serve()
    with ThreadPoolExecutor(8) as pool, locked_key(host):
        asked = [pool.submit(service.http, "GET", "/healthz") for _ in range(8)]
        assert {one.result(timeout=30)[0] for one in asked} == {503}
    wait_until(lambda: service.http("GET", "/healthz")[0] == 200, "the store to be found again")


@pytest.mark.threads
def test_a_locked_key_stops_no_other(serve, host):
    host.keygen("other")
    service = serve(grant(keys=["key", "other"]))

    def sign(key):
        return service.http("POST", f"/v1/keys/{key}/sign", b"file", token_of("ci"))[0]

    with ThreadPoolExecutor(12) as pool, locked_key(host):
        waiting = [pool.submit(sign, "key") for _ in range(10)]
        assert pool.submit(service.http, "GET", "/healthz").result(timeout=30)[0] == 200
        assert pool.submit(sign, "other").result(timeout=30) == 200
        assert not any(one.done() for one in waiting)
    assert {one.result() for one in waiting} == {200}


@pytest.mark.parametrize("mebibytes", [96, pytest.param(1024, marks=pytest.mark.slow)])
def test_a_large_upload_takes_little_memory(serve, caller, host, mebibytes):
    service = serve(tls=True)
    user = caller(service)
    os.truncate(user.dir / "fw", mebibytes << 20)

    client_kib = int(user(*SIGN, "--format", "image", "-q", under=["time", "--format=%M"]).stderr.split()[-1])

    user("verify", "--pub", host.dir / "key.pub", "--format", "image", "fw.img")
    service_kib = service.figure("status", "VmHWM")
    print(f"peak memory: service {service_kib} KiB, client {client_kib} KiB")
    assert max(service_kib, client_kib) < MEMORY_CAP_KIB


def test_a_long_search_starves_nobody_and_ends_with_its_caller(serve, caller, host):
    service = serve(grant(max_tune=50))
    searcher, search = caller(service), (*SIGN, "--tune", 50, "--request-id", "long")
    running = searcher.start(*search)
    wait_until(lambda: host.json("status", "key")["next_index"] == 1, "the search to begin")

    user = caller(service)
    assert [user.json(*SIGN, *more)["index"] for more in ((), ("--tune", 8))] == [1, 2]
    assert running.popen.poll() is None

    running.popen.send_signal(signal.SIGINT)
    assert "long" in running.wait(code=130).stderr
    wait_until(lambda: service.figure("status", "Threads") == 1, "the search to stop")
    assert searcher.json(*search, "--accept-best")["index"] == 0
    searcher("verify", "--pub", host.dir / "key.pub", "fw.tuned")


@pytest.mark.threads
def test_sigterm_lets_a_call_finish_and_takes_no_new_one(serve, host):
    service = serve()
    with service.connect() as idle, service.connect() as busy:
        busy.sendall(TRUSTED + b"Content-Length: 2\r\nExpect: 100-continue\r\n\r\n")
        assert status_of(busy) == 100
        service.process.send_signal(signal.SIGTERM)
        assert status_of(idle) is None
        with pytest.raises(ConnectionRefusedError):
            service.connect()
        time.sleep(0.2)
        busy.sendall(b"ab")
        assert status_of(busy) == 200
    assert service.stop() == 0
    assert host.json("audit", "key")["signatures"] == 1


@pytest.mark.slow
def test_a_search_that_outlasts_the_drain_goes_on_after_the_restart(serve, caller, host):
    service = serve(grant(max_tune=50))
    running = caller(service).start(*SIGN, "--tune-time", "25s")
    wait_until(lambda: host.json("status", "key")["next_index"] == 1, "the search to begin")
    assert service.stop() == 0
    service.start()
    running.wait()
    assert "resuming the search" in service.log and host.json("status", "key")["next_index"] == 1
