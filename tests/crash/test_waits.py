"""Every wait has a deadline and ends at the first SIGTERM, and none costs more than the index that was in hand."""

import fcntl
import os
import signal
import sqlite3
import time
from contextlib import closing, contextmanager

import pytest

from crash.shim import END_OF_SEARCH, Shim, library, pretend, wait_until_stopped
from crash.users import (
    SQLITE,
    SQLITE_WITNESSED_BY_POSTGRES,
    TUNED,
    UNWITNESSED,
    assert_clean,
    new_file,
    new_key,
    set_up,
    sign_new,
)
from harness.postgres import wait_until


@contextmanager
def busy_sqlite(user, server):
    with closing(sqlite3.connect(user.store, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield "database is locked"


@contextmanager
def locked_witness(user, server):
    with next(user.witness.glob("*-origin")).open() as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        yield "unlock the witness"


@contextmanager
def stopped_server(user, server):
    """The kernel still accepts connections for it, and nothing answers."""
    postmaster = int((server.data / "postmaster.pid").read_text().split()[0])
    os.kill(postmaster, signal.SIGSTOP)
    try:
        yield "no answer"
    finally:
        os.kill(postmaster, signal.SIGCONT)


@contextmanager
def missing_standby(user, server):
    def require(standbys):
        server.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{standbys}'; SELECT pg_reload_conf()")
        wait_until(lambda: server.sql("SHOW synchronous_standby_names") == standbys, "the new setting")

    require("absent")
    server.sql("CHECKPOINT")  # Commits wait only once the checkpointer, too, has read the setting.
    try:
        yield "synchronous standbys"
    finally:
        require("")


OBSTACLES = [
    (SQLITE, busy_sqlite),
    (SQLITE, locked_witness),
    (UNWITNESSED, stopped_server),
    (UNWITNESSED, missing_standby),
    (SQLITE_WITNESSED_BY_POSTGRES, missing_standby),
]


def catches_sigterm(process):
    with open(f"/proc/{process.popen.pid}/status") as status:
        caught = next(line for line in status if line.startswith("SigCgt:"))
    return int(caught.split()[1], 16) >> signal.SIGTERM - 1 & 1


def ready(new_hbsign, own_postgres, setup):
    user = set_up(new_hbsign("user"), setup, own_postgres)
    return user, new_key(user), ["sign", "--key", "key", new_file(user), "--request-id", "job"]


def assert_retry_takes_the_first_index(user, ledger, sign):
    assert ledger.add_file(user.dir / user.json(*sign)["signature_file"]) == 0
    assert_clean(user)


@pytest.mark.parametrize("setup, obstacle", OBSTACLES)
def test_the_first_sigterm_ends_a_wait(new_hbsign, own_postgres, setup, obstacle):
    user, ledger, sign = ready(new_hbsign, own_postgres, setup)
    with obstacle(user, own_postgres):
        process = user.start(*sign)
        wait_until(lambda: catches_sigterm(process), "the command to start")
        time.sleep(0.5)
        process.popen.terminate()
        process.wait(code=130, timeout=15)
    assert_retry_takes_the_first_index(user, ledger, sign)


@pytest.mark.parametrize("speed", [30, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("setup, obstacle", OBSTACLES)
def test_a_wait_ends_in_exit_6_at_its_deadline(new_hbsign, own_postgres, setup, obstacle, speed):
    user, ledger, sign = ready(new_hbsign, own_postgres, setup)
    with obstacle(user, own_postgres) as complaint:
        began = time.monotonic()
        refusal = user.start(*sign, env=pretend(speed=speed)).wait(code=6, timeout=100)
        assert (time.monotonic() - began) * speed >= 20
        assert complaint in refusal.stderr or "timeout expired" in refusal.stderr
    assert_retry_takes_the_first_index(user, ledger, sign)


def test_a_backend_that_stops_during_a_search_does_not_hang_the_signer(new_hbsign, own_postgres):
    user, ledger, sign = ready(new_hbsign, own_postgres, UNWITNESSED)
    sign += TUNED
    env = pretend(speed=30) | Shim(user.dir, user.home / "trace").env(sent=END_OF_SEARCH)
    # The name leaves out the backends of earlier commands, which may end at any moment.
    named = f"{user.store}&application_name=searcher"
    process = user.start(*sign, "--store", named, env=env | {"LD_PRELOAD": f"{library('pretend')}:{library()}"})
    wait_until_stopped(process)
    backends = own_postgres.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'searcher'").split()
    assert backends
    try:
        for backend in backends:
            os.kill(int(backend), signal.SIGSTOP)
        process.popen.send_signal(signal.SIGCONT)
        assert process.wait(code=None, timeout=50).code in (0, 6)
    finally:
        for backend in backends:
            os.kill(int(backend), signal.SIGCONT)
    retried = user.json(*sign, "--force")
    assert ledger.add_file(user.dir / retried["signature_file"]) == 0


def test_a_commit_whose_wait_for_the_standby_is_cancelled_releases_nothing(new_hbsign, own_postgres):
    user, ledger, sign = ready(new_hbsign, own_postgres, UNWITNESSED)
    waiting = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    with missing_standby(user, own_postgres):
        process = user.start(*sign)

        def cancelled_until_it_ends():
            own_postgres.sql(f"SELECT pg_cancel_backend(pid) {waiting}")
            return process.popen.poll() is not None

        wait_until(cancelled_until_it_ends, "the command to end")
        assert "synchronous replication" in process.wait(code=6).stderr
        assert not list(user.dir.glob("*.sig"))
    assert_retry_takes_the_first_index(user, ledger, sign)


def test_a_signer_that_waits_for_the_witness_goes_on_when_it_is_free(new_user):
    user = new_user("user", SQLITE)
    ledger = new_key(user)
    with locked_witness(user, None):
        shims = [Shim(user.dir, user.home / f"trace{number}") for number in range(3)]
        processes = [user.start("--json", "sign", "--key", "key", new_file(user), env=shim.env()) for shim in shims]
        wait_until(lambda: all(shim.saw("wait") for shim in shims), "the signers to wait")
        assert [process.popen.poll() for process in processes] == [None] * 3
    signatures = [process.wait().record["signature_file"] for process in processes]
    assert {ledger.add_file(user.dir / name) for name in signatures} == {0, 1, 2}
    assert sign_new(user, ledger) == 3
