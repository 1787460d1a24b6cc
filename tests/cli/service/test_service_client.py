"""The client through lost answers, proxies and TLS, and when it takes no answer on trust."""

import socket
import time
from contextlib import closing

import pytest

from harness.relay import Relay
from harness.service import clock_faster, tls_files, token_of

SIGN = ("sign", "--key", "key", "fw")


def names_of(user):
    return {path.name for path in user.dir.iterdir() if path.is_file()}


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


def test_the_client_waits_for_a_service_that_restarts(serve, caller):
    service = serve()
    assert service.stop() == 0
    waiting = caller(service).start(*SIGN, "--verbose")
    assert b"trying again" in waiting.popen.stderr.readline()
    service.start()
    waiting.wait()


def test_a_wrong_signature_from_the_service_is_never_written(serve, caller):
    def spoil(answer):
        at = answer.find(b'"signature"') + 200
        return answer if at < 200 else answer[:at] + (b"1" if answer[at] == ord("0") else b"0") + answer[at + 1 :]

    service = serve()
    user = caller(service)
    with closing(Relay(service.port, spoil)) as relay:
        assert "does not verify" in user(*SIGN, "--server", relay.url, code=1).stderr
    assert names_of(user) == {"fw"}


@pytest.mark.parametrize("body", [b"", b"<html>Welcome</html>\n", b"{}\n"])
def test_another_servers_200_is_no_success(serve, caller, body):
    service = serve()
    user, page = caller(service), b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
    with closing(Relay(service.port, lambda _: page)) as relay:
        for command in (SIGN, ("status", "--check"), ("approve", "0" * 32), ("log", "key", "--export", "log")):
            user(*command, "--server", relay.url, code=6)
    assert names_of(user) == {"fw"}


@pytest.mark.parametrize("status, code", [(413, 2), (403, 7), (404, 2), (500, 6)])
def test_a_proxys_refusal_is_named_as_such(serve, caller, status, code):
    service, page = serve(), b"HTTP/1.1 %d No\r\nContent-Length: 7\r\n\r\n<html>\n" % status
    with closing(Relay(service.port, lambda _: page)) as relay:
        assert "proxy" in caller(service)(*SIGN, "--server", relay.url, code=code).stderr
    assert b"User-Agent: hbsign/" in relay.sent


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


def test_a_store_on_the_command_line_outranks_the_servers_variable(serve, caller, host):
    user = caller(serve(), "nobody")
    user("status", code=7)
    user("status", "--store", host.store, "--witness", host.witness)


def test_no_local_key_signs_for_one_who_meant_the_service(serve, host):
    host.write("fw", "firmware")
    local = {"HBSIGN_STORE": None, "HBSIGN_WITNESS": None}
    host("keygen", "key", "--params", "5/4", "--no-passphrase", "--force", env=local)
    for meant in ({"HBSIGN_SERVER": ""}, {"HBSIGN_TOKEN": "token"}):
        assert "HBSIGN_SERVER" in host(*SIGN, env=local | meant, code=2).stderr
    root = ("cert", "self-sign", "--key", "key", "--subject", "Root")
    assert "HBSIGN_SERVER" in host(*root, env={"HBSIGN_SERVER": serve().url}, code=2).stderr
    assert [host.json("status", "key", env=env)["next_index"] for env in (local, {})] == [0, 0]
