"""Stores of the earlier releases: their migration, and what those releases' own binaries leave behind."""

import shutil
from contextlib import closing
from itertools import count

import pytest

from cli.keep_store import KEPT, PASSPHRASE, RETRIES, fill
from cli.steps import sign, status, verify
from crash.disk import nothing
from crash.forger import Forger
from crash.proxy import COMMIT, MOMENTS, Cut, Proxy
from crash.scenarios import Scenario
from crash.tables import Tables
from crash.test_disk_faults import Bench
from crash.users import POSTGRES, SQLITE, UNWITNESSED, assert_clean, new_file, new_key, sign_new
from harness.process import run
from harness.releases import binary_of

RELEASES = ["50d132f", "3e261d5"]
"""Those of store formats 1 and 2."""


def lay_out(user, number):
    kept = KEPT / f"format-{number}"
    shutil.copytree(kept, user.dir, dirs_exist_ok=True, ignore=shutil.ignore_patterns("witness", "*.db"))
    shutil.copytree(kept / "witness", user.witness)
    user.store.parent.mkdir(parents=True)
    shutil.copy(kept / "store.db", user.store)


def format_of(user):
    return run("sqlite3", user.store, "PRAGMA user_version").stdout.strip()


class Migration(Scenario):
    """The store's first change."""

    number = 1

    def prepare(self):
        lay_out(self.user, self.number)
        self.command = ["key", "advance", "xmssmt", "--to", 1025]

    def check(self, released, finished):
        assert not finished or format_of(self.user) == "3"
        for key in "hss", "xmssmt", "retired":
            assert_clean(self.user, key=key)
        then = self.user.read("xmssmt.sig")
        self.user(*RETRIES["xmssmt.sig"], "--force")
        assert self.user.read("xmssmt.sig") == then
        self.repeat()
        assert status(self.user, "xmssmt")["next_index"] == 1025 and format_of(self.user) == "3"


class SecondMigration(Migration):
    number = 2


@pytest.mark.parametrize("kind", [pytest.param(Migration, marks=pytest.mark.slow), SecondMigration])
def test_a_kill_or_power_cut_at_any_step_of_the_migration_loses_nothing(new_user, tmp_path, kind):
    bench = Bench(kind, new_user, tmp_path)
    for at in range(len(bench.steps)):
        bench.fault("kill", at)
    assert bench.cut_everywhere([nothing]) >= 3


def test_reading_migrates_nothing(new_user):
    user = new_user("user", SQLITE)
    lay_out(user, 1)
    for command in ["status"], ["log", "hss"], ["pubkey", "hss"], ["audit", "hss"]:
        user(*command)
    assert format_of(user) == "1"


def test_a_reuse_that_the_first_release_proved_and_forgot_is_marked(new_user):
    user = new_user("user", SQLITE)
    lay_out(user, 1)
    forger = Forger(Tables(user.store, None))
    forger.append("freeze", 0, 0, anchor=forger.key()["head"], detail="index 0 was used twice")
    assert status(user, "hss").items() >= {"state": "frozen", "reused": True}.items()
    sign(user, "new", key="xmssmt")
    assert format_of(user) == "3" and forger.key()["state"] == "active,reused"
    user("key", "recover", "hss", "--accept-reuse", env={"HBSIGN_PASSPHRASE": PASSPHRASE})
    assert status(user, "hss").items() >= {"state": "active", "reused": True}.items()


@pytest.fixture(scope="module", params=RELEASES)
def released_binary(request):
    return binary_of(request.param)


@pytest.mark.slow
@pytest.mark.parametrize("setup", [SQLITE, POSTGRES, UNWITNESSED])
def test_what_the_released_binary_stored_opens_whole_and_signs_on(new_user, released_binary, setup):
    user = new_user("user", setup)
    user.binary, current = released_binary, user.binary
    backup = new_user("backup", setup)
    fill(user, ("--store", backup.store, "--witness", backup.witness))
    before = {key: user("log", key, "--json").records for key in ("hss", "xmssmt", "retired")}

    user.binary = current
    for key, log in before.items():
        # Entries have gained keys, for audits without a store. Each released one keeps its value.
        for then, now in zip(log, user("log", key, "--json").records, strict=True):
            assert now.items() >= then.items()
        # The first release logged every recovery of a key with no witness as one that may have lost entries.
        gaps = int(key == "xmssmt" and setup == UNWITNESSED and RELEASES[0] in str(released_binary))
        assert user.json("audit", key, code=gaps)["gaps"] == gaps
    for output, call in RETRIES.items():
        then = user.read(output)
        (user.dir / output).unlink()
        user(*call)
        assert user.read(output) == then
    verify(
        user,
        sign(user, "message", "--tune", 10, "--request-id", "job", "--results", "result.json", key="hss"),
        "hss.pub",
    )
    assert verify(user, sign(user, "new", key="xmssmt"), "xmssmt.pub")["index"] == 1024
    backup("key", "import", "hss", user.dir / "hss.bundle", env={"HBSIGN_PASSPHRASE": PASSPHRASE})
    user("key", "split", "hss", "--count", 40, "--for", backup.json("init")["store_id"], "-o", "again", "--again")
    assert user.read("again") == user.read("hss.bundle")

    user.binary = released_binary
    assert "upgrade hbsign" in user("status", code=4).stderr


@pytest.mark.slow
@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("role", ["store", "witness"])
def test_a_cut_at_any_commit_of_a_migration_on_postgres_loses_nothing(
    new_user, postgres, released_binary, role, moment
):
    with closing(Proxy(postgres)) as proxy:
        for at in count():
            user = new_user(f"user-{at}", POSTGRES)
            user.binary, current = released_binary, user.binary
            ledger = new_key(user)
            sign_new(user, ledger)
            user.binary = current
            log = user("log", "key", "--json").records
            proxy.cut = Cut(moment, at, COMMIT, None)
            call = ("sign", "--key", "key", new_file(user), "--request-id", "first")
            result = user(*call, f"--{role}", proxy.url(getattr(user, role)), code=None)
            assert result.code in (0, 6), result
            assert ledger.add_file(user.dir / user.json(*call)["signature_file"]) == 1
            assert user("log", "key", "--json").records[: len(log)] == log
            assert_clean(user)
            assert user.json("audit", "--pub", "key.pub")["signatures"] == 2
            if not proxy.cut.struck:
                assert at > 1
                return
