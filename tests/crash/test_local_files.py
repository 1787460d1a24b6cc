"""SQLite stores and directory witnesses: checkpoints, readers, read-only files and file systems not to be trusted."""

import shlex
import shutil
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from cli.keep_store import KEPT
from crash.ledger import HssLedger, params
from crash.shim import pretend
from crash.users import SQLITE, assert_clean, assert_frozen, new_file, new_key, sign_new
from harness.process import OBEYING_MODES, run

FUSE = 0x65735546


@pytest.fixture
def user(new_user):
    return new_user("user", SQLITE)


def assert_intact(user):
    with closing(sqlite3.connect(user.store)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_commit_that_meets_a_checkpoint_corrupts_nothing(user):
    """SQLite's WAL-reset race, forced: the log is restarted just as a checkpoint of it begins."""
    user.keygen("batch", "10/1")
    ledger = new_key(user)

    def meanwhile(mark, *command):
        return f"touch {mark}; timeout -s KILL 1 {shlex.join([str(user.binary), *command])}"

    env = pretend(
        before_checkpoint=meanwhile("before", "key", "advance", "key", "--to", "1"),
        in_checkpoint=meanwhile("within", "sign", "--key", "key", new_file(user)),
    )
    user("-q", "sign", "--key", "batch", *(new_file(user) for _ in range(600)), env=env)
    assert (user.dir / "before").exists(), "no checkpoint ran"
    sign_new(user, ledger)
    assert_intact(user)
    assert_clean(user)
    assert_clean(user, key="batch")


def test_many_keys_sign_at_once_and_the_log_stays_short(user):
    keys = {f"key{number}": HssLedger(user.keygen(f"key{number}", params(2)).read_bytes()) for number in range(6)}
    files = {key: [new_file(user) for _ in range(360)] for key in keys}

    def salt():
        """Each restart of the log raises it by one. The header's own count is only that of one connection."""
        return int.from_bytes(user.store.with_name("store.db-wal").read_bytes()[16:20])

    with closing(sqlite3.connect(user.store)) as idle, ThreadPoolExecutor(len(keys)) as pool:
        idle.execute("SELECT * FROM sqlite_master").fetchall()  # So that no signer is the last, and removes the log.
        user.keygen("first")  # So that the log has a header.
        before = salt()
        list(pool.map(lambda key: user("-q", "sign", "--key", key, *files[key]), keys))
        restarts = (salt() - before) % 2**32
    assert restarts >= 2
    assert_intact(user)
    for key, ledger in keys.items():
        assert ledger.add_file(user.dir / f"{files[key][-1]}.sig") == 359
        assert_clean(user, key=key)


def test_a_long_reader_stalls_no_signer(user):
    new_key(user)
    with closing(sqlite3.connect(user.store, isolation_level=None)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM hbsign_log")
        user.start("-q", "sign", "--key", "key", *(new_file(user) for _ in range(600))).wait(timeout=55)
        assert user.store.with_name("store.db-wal").stat().st_size > 1000 * 4096, "no checkpoint was due"
        assert reader.execute("SELECT count(*) FROM hbsign_reservations").fetchone() == (0,)
    assert_clean(user)


@pytest.mark.parametrize(
    "pattern",
    ["data/hbsign/*", "data/hbsign", "state/hbsign/witness/*", "state/hbsign/witness", "*/hbsign/**/*"],
    ids=["store", "store's folder", "records", "witness's folder", "all"],
)
def test_read_only_files_can_be_read_and_signing_is_exit_2(user, pattern):
    ledger = new_key(user)
    sign_new(user, ledger)
    root = user.dir.parent
    modes = {path: path.stat().st_mode for path in root.glob(pattern)}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)

    def call(*command, code=0):
        return user("--json", *command, under=OBEYING_MODES, code=code)

    assert call("status", "key").record.items() >= {"state": "active", "next_index": 1}.items()
    assert call("audit", "key").record["clean"] and call("log", "key").records
    call("pubkey", "key", "-o", "again.pub")
    assert "permissions" in call("sign", "--key", "key", new_file(user), code=2).record["hint"]
    assert [path.name for path in user.store.parent.iterdir()] == ["store.db"]
    for path, mode in modes.items():
        path.chmod(mode)
    assert sign_new(user, ledger) == 1


def test_a_read_only_store_is_read_with_the_commits_that_are_still_in_its_log(user):
    ledger = new_key(user)
    with closing(sqlite3.connect(user.store)) as idle:
        idle.execute("SELECT * FROM sqlite_master").fetchall()
        sign_new(user, ledger)
        for path in user.store.parent.iterdir():
            path.chmod(0o400)
        status = user("--json", "status", "key", under=OBEYING_MODES).record
    assert (status["state"], status["next_index"]) == ("active", 1)


@pytest.mark.parametrize(
    "role, magic, name",
    [
        ("witness", 0x6969, "NFS"),
        ("witness", FUSE, "fuse.sshfs"),
        ("store", 0x01021997, "9p"),
        ("store", FUSE, "virtiofs"),
        ("store", 0x786F4256, "vboxsf"),
    ],
)
def test_another_machines_file_system_takes_no_new_key_and_warns_of_an_old_one(user, role, magic, name):
    ledger = new_key(user)
    folder = user.witness if role == "witness" else user.store.parent
    mounts = user.write("mounts", f"disk / ext4 rw 0 0\nremote {folder} {name} rw 0 0\n")
    env = pretend(under=folder, magic=magic, mounts=mounts)
    assert name in user("keygen", "new", "--params", "5/2", "--no-passphrase", env=env, code=4).stderr
    signed = user("--json", "sign", "--key", "key", new_file(user), env=env)
    assert name in signed.stderr
    assert ledger.add_file(user.dir / signed.record["signature_file"]) == 0
    assert [key["key"] for key in user("--json", "status").records] == ["key"]


def test_a_local_fuse_file_system_is_trusted(user):
    mounts = user.write("mounts", "disk / fuse.gocryptfs rw 0 0\n")
    assert user("init", env=pretend(under="/", magic=FUSE, mounts=mounts)).stderr == ""
    user("keygen", "key", "--params", "5/2", "--no-passphrase", env=pretend(under="/", magic=FUSE, mounts=mounts))


def back_up(user, *options):
    """Copies store and witness aside, and gives the folders with their copies."""
    folders = {user.store.parent: user.home / "store-backup", user.witness: user.home / "witness-backup"}
    for folder, backup in folders.items():
        run("cp", "-a", *(options if folder == user.witness else ()), folder, backup)
    return folders.items()


def test_a_restore_over_the_top_is_noticed_within_one_tick_of_the_file_systems_clock(user):
    user.env |= {name: str(value) for name, value in pretend(birth_tick=500_000_000).items()}
    new_key(user)
    backups = back_up(user)
    user("key", "advance", "key", "--to", 1)
    for folder, backup in backups:
        run("cp", "-a", f"{backup}/.", folder)
    assert_frozen(user)


def test_a_backup_of_hard_links_does_not_keep_a_pin(user):
    ledger = new_key(user)
    backups = back_up(user, "--link")
    sign_new(user, ledger)
    for folder, backup in backups:
        shutil.rmtree(folder)
        backup.rename(folder)
    assert_frozen(user)


def test_a_pinned_record_keeps_its_mode(user):
    ledger = new_key(user)
    record = next(user.witness.glob("*-origin"))
    record.chmod(0o660)
    sign_new(user, ledger)
    assert record.stat().st_mode & 0o777 == 0o660


def test_a_file_system_that_cannot_pin_takes_no_new_key_and_warns_of_a_released_one(user):
    env = pretend(birth_tick=0)
    assert "pinned" in user("keygen", "key", "--params", params(1), "--no-passphrase", env=env, code=4).stderr
    assert user("--json", "status").records == []

    shutil.copytree(KEPT / "format-2", user.dir, dirs_exist_ok=True)
    user.store, user.witness = user.dir / "store.db", user.dir / "witness"
    assert "key witness" in user("sign", "--key", "xmssmt", new_file(user), env=env).stderr


def test_a_store_that_every_user_can_read_gets_a_warning(user):
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        user.store = folder / "store.db"
        user.keygen()
        for folder_mode, file_mode, is_open in (0o755, 0o644, True), (0o700, 0o644, False), (0o755, 0o660, False):
            folder.chmod(folder_mode)
            user.store.chmod(file_mode)
            said = user("sign", "--key", "key", new_file(user)).stderr
            assert said.count("every user of this machine can read the store") == is_open
