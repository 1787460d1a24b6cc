"""A bucket as witness, under clones, kills, and a network and a server that misbehave."""

import json
import re
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from random import Random

import pytest

from cli.keep_store import KEPT
from cli.steps import restore, snapshot, split, status
from crash.shim import pretend
from crash.tables import Tables
from crash.test_races import Race
from crash.users import TUNED, assert_clean, assert_frozen, new_file, new_key, sign_new
from harness import reserve_port
from harness.bucket import BUCKET, SECRET, USER, S3Proxy, error


@pytest.fixture
def proxy(s3):
    with closing(S3Proxy(s3)) as proxy:
        yield proxy


@pytest.fixture
def user(hbsign, s3, proxy):
    s3.use(hbsign)
    hbsign.env["AWS_ENDPOINT_URL"] = proxy.url
    return hbsign


def clone_of(user, new_hbsign, name):
    """The whole machine, as a snapshot of its disk would have it."""
    clone = new_hbsign(name)
    clone.store, clone.witness, clone.env = snapshot(user, f"{name}.db"), user.witness, user.env
    return clone


def unreliable(seed, share):
    """Of that share of calls, each is lost, repeated, late or refused, before or after the server has it."""
    random = Random(seed)

    def answer(call):
        if random.random() > share:
            return call.forward()
        fault = random.choice(["lost", "answer lost", "repeated", "slow", "late", 409, 429, 503])
        if fault == "slow":
            time.sleep(0.1)
        if fault == "late":
            threading.Timer(0.1, call.forward).start()
        if fault in ("answer lost", "repeated") or (isinstance(fault, int) and random.random() < 0.5):
            call.forward()
        if fault in ("repeated", "slow"):
            return call.forward()
        return error(fault, "SlowDown") if isinstance(fault, int) else None

    return answer


@pytest.mark.parametrize("signatures", [60, pytest.param(2000, marks=[pytest.mark.slow, pytest.mark.timeout(3600)])])
def test_signers_that_race_and_get_killed_on_a_bad_network_share_no_index_and_never_freeze(user, proxy, signatures):
    proxy.answer = unreliable(1, 0.2)
    Race(user, new_key(user, levels=3), signatures, kills=signatures // 6).run(6)


@pytest.mark.parametrize("rounds", [4, pytest.param(100, marks=pytest.mark.slow)])
def test_of_whole_machines_that_are_cloned_and_race_one_goes_on(user, proxy, new_hbsign, rounds):
    ledger = new_key(user)
    proxy.answer = unreliable(2, 0.3)
    for turn in range(rounds):
        clones = [clone_of(user, new_hbsign, f"clone-{turn}-{at}") for at in range(3)]
        calls = [clone.start("--json", "sign", "--key", "key", new_file(clone), *TUNED) for clone in clones]
        results = [call.wait(code=None) for call in calls]
        assert sorted(result.code for result in results) == [0, 4, 4], results
        assert [ledger.add_file(file) for clone in clones for file in clone.dir.glob("*.sig")] == [turn]
        user = next(clone for clone, result in zip(clones, results, strict=True) if result.code == 4)
        assert user.json("key", "recover", "key")["next_index"] == turn + 1
    assert_clean(user)


@pytest.mark.parametrize("arrives", [False, True])
def test_a_kill_at_each_call_lets_no_clone_sign_its_index_and_freezes_no_healthy_key(user, proxy, new_hbsign, arrives):
    ledger, forward = new_key(user), proxy.answer
    for at in count():
        calls, clone, started = count(), clone_of(user, new_hbsign, f"clone{at}"), threading.Event()

        def kill(call, at=at, calls=calls, started=started):
            if next(calls) != at:
                return call.forward()
            if arrives:
                call.forward()
            started.wait()
            process.kill()  # noqa: B023

        proxy.answer = kill
        command = ("--json", "sign", "--key", "key", new_file(user), *TUNED, "--request-id", f"job{at}")
        process = user.start(*command)
        started.set()
        code = process.wait(code=None).code
        proxy.answer = forward
        if code == 0:
            break
        assert code == -signal.SIGKILL and status(user)["state"] == "active"
        rival = clone("--json", "sign", "--key", "key", new_file(clone), code=None)
        if rival.code == 0:
            ledger.add_file(clone.dir / rival.record["signature_file"])
            user(*command, code=4)
            user("key", "recover", "key")
        ledger.add_file(user.dir / user(*command).record["signature_file"])
    assert at == 5
    assert_clean(user)


def test_an_untuned_signature_reads_twice_and_writes_twice_and_overwrites_nothing(user, proxy, s3):
    ledger = new_key(user)
    user("sign", "--key", "key", *(new_file(user) for _ in range(20)))
    statuses = []

    def watch(call):
        assert call.method == "GET" or call.headers["If-None-Match"] == "*"
        answer = call.forward()
        statuses.append((call.method, answer[0]))
        return answer

    proxy.answer = watch
    sign_new(user, ledger)
    assert statuses == [("GET", 200)] * 2 + [("PUT", 200)] * 2
    seal = Tables(user.store, None).row("hbsign_keys", "id = 1")["sealed_seed"]
    assert not any(seal[-32:] in s3.get(key) for key in s3.keys(user.witness)[::5])


@pytest.mark.parametrize("harm", ["deleted", "changed", "swapped"])
def test_an_object_that_was_deleted_or_changed_is_noticed(user, s3, harm):
    ledger = new_key(user)
    old = snapshot(user, "old.db")
    assert [sign_new(user, ledger) for _ in range(2)] == [0, 1]
    newest, before, middle, *_ = (key for key in s3.keys(user.witness) if "-origin/" in key)

    def spoil(key):
        if harm == "deleted":
            return s3.delete(key)
        s3.put(key, s3.get(before) if harm == "swapped" else s3.get(key).replace(b"sequence", b"Sequence"))

    spoil(middle)
    for source in ["key"], ["--pub", "key.pub"]:
        assert "deleted or changed" in user("audit", *source, code=4).stderr
    user("key", "recover", "key", "--store", old, code=4)
    spoil(newest)
    spoil(before)
    assert_frozen(user)


@pytest.mark.parametrize("trouble", ["none", "bad network", "empty lists", "strange keys"])
def test_a_log_of_many_objects_is_fetched_whole_whatever_the_lists_of_its_folders_say(user, proxy, s3, trouble):
    ledger = new_key(user)
    old = snapshot(user, "old.db")
    indices = [sign_new(user, ledger) for _ in range(12)]
    entries = user("--json", "log", "key").records
    objects = [key for key in s3.keys(user.witness) if "-origin/" in key]
    folder = objects[0].rpartition("/")[0]
    if trouble == "strange keys":
        for name in "notes", "ffffe", "ff/ffe":  # The second has an offset at which no object begins.
            s3.put(f"{folder}/{name}", b"not an object")
    asked = []

    def answer(call):
        asked.append(call.path)
        if trouble == "empty lists" and "list-type" in call.path and "max-keys" not in call.path:
            return 200, b"<ListBucketResult></ListBucketResult>"
        return call.forward()

    proxy.answer = unreliable(1, 0.3) if trouble == "bad network" else answer
    restore(user, old)
    user("key", "recover", "key")
    assert user("--json", "log", "key").records[: len(entries)] == entries
    assert sign_new(user, ledger) == len(indices)
    if trouble != "bad network":
        assert [asked.count(f"/{BUCKET}/{key}") for key in objects[1:]] == [1] * len(objects[1:])


def test_the_objects_of_a_log_are_asked_for_together_and_a_signal_ends_the_wait(user, proxy, s3):
    ledger = new_key(user)
    for _ in range(3):
        sign_new(user, ledger)
    older = [f"/{BUCKET}/{key}" for key in s3.keys(user.witness) if "-origin/" in key][1:]
    all_asked, ended = threading.Barrier(len(older) + 1), threading.Event()

    def hold(call):
        if call.path not in older:
            return call.forward()
        all_asked.wait()
        ended.wait()
        return None

    proxy.answer = hold
    audit = user.start("audit", "key")
    try:
        all_asked.wait(timeout=60)
        audit.popen.send_signal(signal.SIGINT)
        audit.wait(code=130)
    finally:
        ended.set()


def test_a_server_that_keeps_further_connections_waiting_is_asked_on_one(user, proxy, s3):
    ledger = new_key(user)
    for _ in range(20):
        sign_new(user, ledger)
    served, held, ended = [], [], threading.Event()

    def serve_one_connection(call):
        served.append(threading.current_thread())
        if served[-1] is served[0]:
            return call.forward()
        held.append(call.path)
        ended.wait()
        return None

    proxy.answer = serve_one_connection
    try:
        assert user.json("audit", "key")["signatures"] == 20
    finally:
        ended.set()
    assert 0 < len(held) <= 16


def test_a_server_that_ignores_the_condition_is_never_relied_on(user, proxy, s3, new_hbsign):
    honest = {"AWS_ENDPOINT_URL": s3.url}
    user("keygen", "key", "--params", "5/2", "--no-passphrase", env=honest)
    local = new_hbsign("local")
    local.env = user.env
    local.keygen()
    proxy.answer = lambda call: (200, b"") if (answer := call.forward())[0] == 412 else answer
    for who, command in (
        (user, ["sign", "--key", "key", new_file(user)]),
        (user, ["keygen", "other", "--no-passphrase"]),
        (user, ["init", "--store", "new.db"]),
        (local, ["key", "witness", "key", "--to", user.witness + "/moved"]),
    ):
        assert "ignores If-None-Match" in who(*command, code=4).stderr
    assert user.json("status", "key", env=honest)["next_index"] == 0 and status(local)["state"] == "active"


def test_each_wrong_setting_has_its_exit_and_remedy_and_shows_no_credential(user, proxy):
    new_key(user)
    with closing(reserve_port()) as nobody:
        stopped = f"http://127.0.0.1:{nobody.getsockname()[1]}"
        cases = [
            ({"HBSIGN_WITNESS": "s3://missing/witness"}, 2, "create the bucket"),
            ({"HBSIGN_WITNESS": f"s3://{USER}:{SECRET}@{BUCKET}/witness"}, 2, "credentials come from"),
            ({"HBSIGN_WITNESS": f"s3://{BUCKET}/a/../b"}, 2, "single slashes"),
            ({"AWS_ACCESS_KEY_ID": "unknown-access-key"}, 2, "check the credentials"),
            ({"AWS_SECRET_ACCESS_KEY": "wrong-secret-key"}, 2, "check the credentials"),
            ({"AWS_SESSION_TOKEN": "stale-session-token"}, 2, "credentials"),
            ({"AWS_SESSION_TOKEN": "stale-session-token\r\nHost: other"}, 2, "take it out"),
            ({"AWS_SECRET_ACCESS_KEY": None}, 2, "AWS_SECRET_ACCESS_KEY"),
            ({"HBSIGN_S3_CREDENTIALS": user.write("env", f"export AWS_SECRET_ACCESS_KEY={SECRET}")}, 2, "--format"),
            ({"AWS_ENDPOINT_URL": proxy.url.replace("127.0.0.1", "127.0.0.1.invalid")}, 2, "https://"),
            ({"AWS_ENDPOINT_URL": None, "AWS_REGION": None}, 2, "AWS_REGION"),
            ({"AWS_ENDPOINT_URL": stopped, **pretend(speed=10)}, 6, "server is up"),
        ]
        for env, code, remedy in cases:
            result = user("-v", "--json", "sign", "--key", "key", new_file(user), env=env, code=code)
            assert remedy in result.record["hint"], result
            assert not re.search("access-key|secret-key|session-token", result.stdout + result.stderr), result
    assert status(user)["next_index"] == 0


def test_a_server_that_stays_busy_ends_in_exit_6_and_the_retry_takes_the_same_index(user, proxy):
    ledger, forward = new_key(user), proxy.answer
    proxy.answer = lambda call: error(503, "SlowDown") if call.method == "PUT" else call.forward()
    command = ("--json", "sign", "--key", "key", new_file(user), "--request-id", "job")
    assert "503" in user(*command, env=pretend(speed=40), code=6).record["error"]
    proxy.answer = forward
    assert ledger.add_file(user.dir / user(*command).record["signature_file"]) == 0


def test_credentials_in_a_file_are_read_again_when_they_expire(user, proxy):
    ledger, renewed = new_key(user), {"Version": 1, "AccessKeyId": USER, "SecretAccessKey": SECRET}
    file = user.write("credentials", json.dumps(renewed | {"SessionToken": "expired-session-token"}).encode("utf-16"))
    user.env |= {"HBSIGN_S3_CREDENTIALS": str(file), "AWS_SECRET_ACCESS_KEY": "not used"}
    renews = False

    def expire(call):
        if "x-amz-security-token" not in call.headers:
            return call.forward()
        if renews:
            file.write_text(json.dumps(renewed))
        return error(400, "ExpiredToken", call.headers["x-amz-security-token"])

    proxy.answer = expire
    refusal = user("sign", "--key", "key", new_file(user), code=2).stderr
    assert "renew the credentials" in refusal and "session-token" not in refusal
    renews = True
    assert sign_new(user, ledger) == 0


def test_a_batch_of_many_groups_reads_piped_credentials_once(user):
    user.keygen("key", "10/1,10/1")
    credentials = json.dumps({"Version": 1, "AccessKeyId": USER, "SecretAccessKey": SECRET}).encode()
    files = [new_file(user) for _ in range(1000)]
    user("-q", "sign", "--key", "key", *files, env={"HBSIGN_S3_CREDENTIALS": "/dev/stdin"}, stdin=credentials)
    assert user.json("audit", "key")["signatures"] == len(files)


def test_a_list_of_more_than_a_thousand_records_is_read_to_its_end(user, s3, proxy, new_hbsign):
    new_key(user)
    source = new_hbsign("source")
    source.keygen()
    bundle = split(source, user, 4)
    before = snapshot(user, "before.db")
    user("key", "import", "imported", bundle)
    with ThreadPoolExecutor(2) as pool:  # They come before the note of that import, which a move must take along.
        folder = user.witness.removeprefix(f"s3://{BUCKET}/")
        list(pool.map(lambda half: s3.put(f"{folder}/a{half}[1-510]/object", b"filler"), range(2)))
    pages = []
    proxy.answer = lambda call: (pages.append("continuation-token" in call.path), call.forward())[1]
    user("key", "witness", "key", "--to", user.home / "new")
    assert any(pages)
    user.witness = user.home / "new"
    assert "has seen" in user("key", "import", "again", bundle, "--store", before, code=4).stderr


def test_a_released_key_moves_to_a_bucket_and_its_old_store_is_then_a_backup(user):
    shutil.copytree(KEPT / "format-1", user.dir, dirs_exist_ok=True)
    user.store = user.dir / "store.db"
    old = snapshot(user, "old.db")
    user("key", "witness", "xmssmt", "--witness", "witness", "--to", user.witness)
    signed = user.json("sign", "--key", "xmssmt", new_file(user))
    restore(user, old)
    assert user.json("key", "recover", "xmssmt")["next_index"] == signed["index"] + 1
    assert_clean(user, signed["signature_file"], key="xmssmt")
