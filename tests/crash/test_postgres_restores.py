"""Which things that are done to a PostgreSQL server freeze a key, and which must not."""

import shutil

import pytest

from cli.steps import NOWHERE
from crash.users import (
    SQLITE,
    UNWITNESSED,
    assert_clean,
    assert_frozen,
    copy_sqlite,
    new_file,
    new_key,
    new_schema,
    set_up,
    sign_new,
)
from harness.postgres import wait_until

SPLIT = 1000


class History:
    """A key that is backed up after one signature, and then signs again and splits."""

    def __init__(self, user, store, witness):
        user.store, user.witness = store, witness
        self.user = user
        self.ledger = new_key(user)
        sign_new(user, self.ledger)

    def go_on(self):
        assert sign_new(self.user, self.ledger) == 1
        self.user("key", "split", "key", "--count", 1024 - SPLIT, "--for", NOWHERE, "-o", "bundle")

    def assert_frozen_until_recovered(self, store):
        user = self.user
        user.store = store
        assert_frozen(user)
        user("key", "split", "key", "--count", 1, "--for", NOWHERE, "-o", "another", code=4)
        if user.witness == "none":
            user("key", "recover", "key", "--to", 2, code=4)
            recovered = user.json("key", "recover", "key", "--to", 2, "--end", SPLIT, "--no-witness")
        else:
            user("key", "recover", "key", "--to", 1, code=2)
            recovered = user.json("key", "recover", "key")
        assert recovered["end_index"] == SPLIT
        assert sign_new(user, self.ledger) == 2
        if user.witness == "none":
            assert user.json("audit", "key", code=1)["gaps"] == 1
        else:
            assert_clean(user, *user.dir.glob("*.sig"))


def into_a_new_database(server, url):
    dump = server.dump(url)
    yield
    copy = server.new_database()
    server.sql(dump, copy)
    yield copy


def in_place(server, url):
    dump = server.dump(url)
    yield
    server.sql(dump, url)
    yield url


def data_only(server, url):
    dump = server.tool("pg_dump", "--data-only", f"--dbname={url}").stdout
    yield
    tables = server.sql("SELECT string_agg(tablename, ',') FROM pg_tables WHERE schemaname = 'public'", url)
    server.sql(f"TRUNCATE {tables};\n{dump}", url)
    yield url


def as_a_template(server, url):
    name = url.rpartition("/")[2]
    server.sql(f"CREATE DATABASE {name}_copy TEMPLATE {name}")
    yield
    yield f"{url}_copy"


@pytest.mark.parametrize(
    "restore, witnessed",
    [(into_a_new_database, False), (in_place, False), (data_only, False), (as_a_template, False), (in_place, True)],
)
def test_a_restored_database_is_frozen_until_recovered(hbsign, postgres, restore, witnessed):
    history = History(hbsign, postgres.new_database(), new_schema(postgres) if witnessed else "none")
    steps = restore(postgres, hbsign.store)
    next(steps)
    history.go_on()
    history.assert_frozen_until_recovered(next(steps))


def test_an_audit_of_a_restored_database_does_not_stand_in_for_its_recovery(hbsign, postgres):
    history = History(hbsign, postgres.new_database(), "none")
    dump = postgres.dump(hbsign.store)
    history.go_on()
    postgres.sql(dump, hbsign.store)
    assert "unknown to the log" in hbsign("audit", "key", *hbsign.dir.glob("*.sig"), code=4).stderr
    history.assert_frozen_until_recovered(hbsign.store)


def test_a_restored_database_without_a_witness_imports_no_bundle_again(hbsign, new_user, postgres):
    hbsign.store, hbsign.witness = postgres.new_database(), "none"
    source = new_user("source", SQLITE)
    new_key(source)
    source("key", "split", "key", "--count", 8, "--for", hbsign.json("init")["store_id"], "-o", "bundle")
    dump = postgres.dump(hbsign.store)
    hbsign("key", "import", "key", source.dir / "bundle")
    postgres.sql(dump, hbsign.store)
    hbsign("key", "import", "key", source.dir / "bundle", code=4)


def test_a_restored_database_without_a_witness_takes_no_key_over_again(hbsign, postgres, pyhsslms):
    hbsign.store, hbsign.witness = postgres.new_database(), "none"
    seed, identifier = b"s" * 32, b"i" * 16
    hbsign.write("old", bytes(8) + b"\x53".ljust(8, b"\xff") + seed + identifier)
    hbsign.write("old.pub", (1).to_bytes(4) + pyhsslms.lms_public_key("5/4", seed, identifier))
    take_over = ("key", "import", "key", "old", "--from", "hash-sigs", "--pub", "old.pub", "--no-passphrase")
    take_over += ("--margin", "1")
    hbsign("init")
    dump = postgres.dump(hbsign.store)
    hbsign(*take_over)
    assert "unsealed seed" in hbsign("key", "passwd", "key", env={"HBSIGN_NEW_PASSPHRASE": "a new one"}).stderr
    postgres.sql(dump, hbsign.store)
    hbsign(*take_over, code=4)


def test_a_promoted_replica_is_frozen_until_recovered(hbsign, new_postgres):
    primary = new_postgres()
    history = History(hbsign, primary.url(), "none")
    replica = primary.replica()
    replica.catch_up_with(primary)
    assert "standby" in hbsign("sign", "--key", "key", new_file(hbsign), "--store", replica.url(), code=6).stderr
    replica.promote()
    history.go_on()
    history.assert_frozen_until_recovered(replica.url())


def test_a_point_in_time_recovery_is_frozen_until_recovered(hbsign, new_postgres):
    server = new_postgres(wal_keep_size="64MB")
    backup = server.base_backup()
    history = History(hbsign, server.url(), "none")
    server.sql("SELECT pg_create_restore_point('earlier')")
    history.go_on()
    server.stop()

    (backup.data / "recovery.signal").touch()
    archive = server.data / "pg_wal"
    backup.start(
        restore_command=f"cp {archive}/%f %p", recovery_target_name="earlier", recovery_target_action="promote"
    )
    wait_until(lambda: backup.sql("SELECT pg_is_in_recovery()") == "f", "the recovery")
    assert hbsign.json("status", "key", "--store", backup.url())["next_index"] == 1
    history.assert_frozen_until_recovered(backup.url())


def test_a_started_base_backup_is_seen_by_the_witness(hbsign, new_postgres, postgres):
    server = new_postgres()
    history = History(hbsign, server.url(), new_schema(postgres))
    backup = server.base_backup().start()
    history.go_on()
    history.assert_frozen_until_recovered(backup.url())
    assert_frozen(hbsign, "--store", server.url())


def test_crashes_restarts_and_maintenance_freeze_nothing_and_fsync_off_is_refused(new_hbsign, new_postgres):
    server = new_postgres()
    user, witnessed = set_up(new_hbsign("user"), UNWITNESSED, server), new_hbsign("witnessed")
    witnessed.witness = new_schema(server)
    ledgers = {user: new_key(user), witnessed: new_key(witnessed)}

    def crash():
        server.kill()
        server.start()

    def maintain():
        server.sql("VACUUM FULL; VACUUM FREEZE; REINDEX DATABASE postgres; SELECT pg_switch_wal(); CHECKPOINT")

    def run_without_fsync():
        server.restart(fsync="off")
        for signer, role in (user, "store"), (witnessed, "witness"):
            refusal = signer("sign", "--key", "key", new_file(signer), code=4).stderr
            assert f"the {role}'s PostgreSQL server runs with fsync off" in refusal
        server.restart()

    for index, event in enumerate([crash, server.restart, maintain, run_without_fsync]):
        event()
        for signer, ledger in ledgers.items():
            assert sign_new(signer, ledger) == index


def test_a_postgres_witness_sees_a_snapshot_of_the_whole_machine(new_user, tmp_path):
    user = new_user("machine", "sqlite+postgres")
    history = History(user, user.store, user.witness)
    shutil.copytree(tmp_path / "machine", tmp_path / "snapshot")
    history.go_on()
    shutil.rmtree(tmp_path / "machine")
    shutil.copytree(tmp_path / "snapshot", tmp_path / "machine")
    history.assert_frozen_until_recovered(user.store)


def test_a_witness_that_was_restored_freezes_the_key_and_its_old_copies(hbsign, postgres):
    history = History(hbsign, hbsign.home / "data/store.db", postgres.new_database())
    old = copy_sqlite(hbsign.store, hbsign.home / "old/store.db")
    hbsign("key", "advance", "key", "--to", 2)
    dump = postgres.dump(hbsign.witness)
    assert sign_new(hbsign, history.ledger) == 2
    postgres.sql(dump, hbsign.witness)
    assert_frozen(hbsign)
    assert_frozen(hbsign, "--store", old)
    hbsign("key", "recover", "key", "--to", 2, code=2)
    hbsign("key", "recover", "key", "--to", 3, code=4)
    hbsign("key", "recover", "key", "--to", 3, "--end", 1024, "--no-witness")
    assert sign_new(hbsign, history.ledger) == 3
