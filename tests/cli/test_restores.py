"""A store and its witness that are restored, or moved, together."""

import re
import shutil

import pytest

from cli.steps import moved, restore, sign, snapshot, split, status, store_id, whole_machine_clone
from harness.postgres import wait_until
from harness.process import OBEYING_MODES, run

RESTORES = {
    "tar": "tar -C backup -cf - . | tar -C home -xf -",
    "rsync": "rsync -a --ignore-times --delete backup/ home/",
    "cp": "cp -a backup/. home/",
    "fresh": "rm -r home && cp -a backup home",
}


@pytest.fixture
def at_home(hbsign):
    hbsign.store = hbsign.witness = None
    return hbsign


def shell(user, script):
    run("sh", "-c", script, cwd=user.home.parent)


def assert_vouches_for_nothing(user):
    refusal = sign(user, "refused", code=4)
    assert "frozen" in refusal["error"] and not re.search(r"\d", refusal["hint"])
    assert "witness_next_index" not in status(user)
    for to in 0, 5:
        refusal = user.json("key", "recover", "key", "--to", to, code=None)
        assert not re.search(r"\d", refusal["hint"])
    assert status(user)["state"] == "frozen"


@pytest.mark.parametrize("restore", RESTORES)
def test_a_restored_home_directory_freezes_a_key_with_the_default_witness(at_home, restore):
    at_home.keygen()
    assert status(at_home)["pinned"]
    shell(at_home, "cp -a home backup")
    assert sign(at_home, "a")["index"] == 0
    shell(at_home, RESTORES[restore])
    assert_vouches_for_nothing(at_home)

    at_home("key", "recover", "key", "--to", 8, "--end", 32, "--no-witness")
    assert sign(at_home, "b")["index"] == 8
    assert at_home("log", "key", "--json").records[2]["change"] == "without a witness"
    assert status(at_home)["pinned"]


def test_a_witness_that_is_named_is_pinned_too_and_so_is_one_that_was_lost(hbsign):
    hbsign.keygen()
    for lost in False, True:
        if lost:
            shutil.rmtree(hbsign.witness)
            hbsign("key", "recover", "key", "--to", 8, "--end", 32, "--no-witness")
        assert status(hbsign)["pinned"]
        hbsign.witness = shutil.copytree(hbsign.witness, hbsign.dir / f"copy-{lost}")
        assert_vouches_for_nothing(hbsign)
        hbsign("key", "pin", "key", code=4)


def test_a_clone_of_a_standby_with_a_named_witness_imports_nothing(hbsign, new_hbsign):
    hbsign.keygen()
    standby = new_hbsign("standby")
    bundle = split(hbsign, standby, 8)
    whole_machine_clone(standby, new_hbsign("clone"))("key", "import", "key", bundle, code=4)
    standby("key", "import", "key", bundle)


def test_a_restored_backup_cannot_pass_for_a_move(at_home):
    at_home.keygen()
    shell(at_home, "cp -a home backup")
    sign(at_home, "a")
    move = moved(at_home)
    shell(at_home, RESTORES["cp"])
    assert "head" not in status(at_home)
    at_home("key", "recover", "key", "--moved", code=2)
    assert "not at that head" in at_home(*move, code=4).stderr
    sign(at_home, "b", code=4)


def test_the_operators_word_covers_one_import_and_only_if_that_succeeds(at_home, new_hbsign):
    source = new_hbsign("source")
    source.keygen()
    used, fresh = (split(source, at_home, 4, name=name) for name in ("used", "fresh"))
    shell(at_home, "cp -a home backup")
    at_home("key", "import", "used", used)
    shell(at_home, RESTORES["fresh"])
    for other_key, code in (["--pub", new_hbsign("other").keygen()], 2), ([], 0):
        at_home("key", "import", "key", fresh, "--moved", *other_key, code=code)
        at_home("key", "import", "used", used, code=4)
    move = moved(at_home)
    shell(at_home, "rm -r backup && cp -a home backup && " + RESTORES["fresh"])
    at_home(*move)
    at_home("key", "import", "used", used, code=4)


def test_an_honest_move_keeps_the_range_and_is_pinned_again(at_home):
    at_home.keygen()
    sign(at_home, "a")
    move = moved(at_home)
    shell(at_home, "cp -a home backup && " + RESTORES["fresh"])
    assert "--moved" in sign(at_home, "b", code=4)["hint"]
    assert "cannot import" in at_home("init", code=4).stderr
    at_home("key", "recover", "key", "--to", 99, "--end", 99, "--no-witness", code=2)
    assert at_home.json(*move)["remaining"] == 31
    assert at_home("init").stderr == ""
    assert sign(at_home, "b")["index"] == 1
    assert at_home.json("audit", "key")["clean"]

    shell(at_home, RESTORES["cp"])
    sign(at_home, "c", code=4)


def test_a_store_that_is_behind_its_witness_was_not_merely_moved(at_home):
    at_home.keygen()
    shell(at_home, "cp -a home backup")
    sign(at_home, "a")
    shell(at_home, "cp -a backup/.local/share home/.local")
    assert "not simply moved" in at_home(*moved(at_home), code=4).stderr


@pytest.mark.parametrize("restore", ["cp", "fresh"])
def test_a_restored_home_directory_imports_no_bundle_again(at_home, new_hbsign, restore):
    source = new_hbsign("source")
    source.keygen()
    bundle = split(source, at_home, 8)
    shell(at_home, "cp -a home backup")
    at_home("key", "import", "key", bundle)
    shell(at_home, RESTORES[restore])
    at_home("key", "import", "key", bundle, code=4)


def test_an_empty_store_that_was_moved_imports_on_the_operators_word(at_home, new_hbsign):
    source = new_hbsign("source")
    source.keygen()
    bundle = split(source, at_home, 8)
    shell(at_home, "cp -a home backup && " + RESTORES["fresh"])
    assert "--moved" in at_home.json("key", "import", "key", bundle, code=4)["hint"]
    at_home("key", "import", "key", bundle, "--moved")
    assert sign(at_home, "a")["index"] == 24


def test_dumps_of_store_and_witness_restored_together_vouch_for_nothing(hbsign, postgres):
    hbsign.store, hbsign.witness = postgres.new_database(), postgres.new_database()
    hbsign.keygen()
    dumps = {url: postgres.dump(url) for url in (hbsign.store, hbsign.witness)}
    assert sign(hbsign, "a")["index"] == 0
    for url, dump in dumps.items():
        postgres.sql(dump, url)
    assert_vouches_for_nothing(hbsign)


@pytest.mark.parametrize("witness", ["postgres", "folder"])
def test_a_promotion_that_the_witness_vouches_for_freezes_nothing(hbsign, new_postgres, postgres, witness):
    primary = new_postgres()
    hbsign.store = primary.url()
    if witness == "postgres":
        hbsign.witness = postgres.new_database()
    hbsign.keygen()
    sign(hbsign, "a")
    replica = primary.replica()
    replica.catch_up_with(primary)
    replica.promote()
    assert sign(hbsign, "b", "--store", replica.url())["index"] == 1
    sign(hbsign, "c", code=4)  # The old primary.


def test_a_role_that_cannot_see_seeds_can_watch_and_audit(hbsign, postgres):
    hbsign.store, hbsign.witness = postgres.new_database(), postgres.new_database()
    public_key = hbsign.keygen().read_text()
    sign(hbsign, "a")
    columns = postgres.sql(
        "SELECT string_agg(column_name, ',') FROM information_schema.columns "
        "WHERE table_name = 'hbsign_keys' AND column_name <> 'sealed_seed'",
        hbsign.store,
    )
    everything = "GRANT SELECT ON ALL TABLES IN SCHEMA public TO watcher;"
    postgres.sql(f"CREATE ROLE watcher LOGIN PASSWORD 'watch'; {everything}", hbsign.witness)
    postgres.sql(
        f"{everything} REVOKE SELECT ON hbsign_keys FROM watcher; GRANT SELECT ({columns}) ON hbsign_keys TO watcher",
        hbsign.store,
    )
    hbsign.store, hbsign.witness = (re.sub("//.*@", "//watcher:watch@", url) for url in (hbsign.store, hbsign.witness))

    assert status(hbsign).items() >= {"state": "active", "next_index": 1}.items()
    assert len(hbsign("log", "key", "--json").records) == 3
    assert hbsign("pubkey", "key").stdout == public_key
    assert hbsign("audit", "key", "a.sig", "--json").records[-1]["clean"]
    sign(hbsign, "b", code=2)


def test_a_move_does_not_thaw_what_an_audit_froze(at_home, new_hbsign):
    at_home.keygen()
    clone = new_hbsign("clone")
    clone.store = clone.witness = None
    shell(at_home, f"cp -a home/. '{clone.home}' && cp -a home backup")
    clone(*moved(at_home))
    at_home("audit", "key", clone.dir / sign(clone, "a")["signature_file"], code=4)
    move = moved(at_home)
    shell(at_home, "rm -r backup && cp -a home backup && " + RESTORES["fresh"])
    at_home(*move, code=4)
    at_home("key", "recover", "key", "--accept-reuse", code=4)
    assert at_home.json(*move, "--to", 9)["next_index"] == 9


def test_an_audit_that_nothing_vouches_for_costs_no_range_and_binds_the_recovery(at_home, new_hbsign):
    at_home.keygen()
    shell(at_home, "cp -a home backup")
    second = new_hbsign("second")
    second("key", "import", "key", split(at_home, second, 16))
    shell(at_home, RESTORES["cp"])
    at_home("audit", "key", second.dir / sign(second, "a")["signature_file"], code=4)

    recover = ("key", "recover", "key", "--no-witness", "--to", 5, "--end")
    for end in 32, 100:
        assert not re.search(r"\d", at_home.json(*recover, end, code=2)["hint"])
    assert at_home.json(*recover, 16)["remaining"] == 11


def test_an_honest_move_does_not_hide_an_earlier_restore_from_an_import(at_home, new_hbsign):
    source = new_hbsign("source")
    source.keygen()
    at_home.keygen("own")
    bundle = split(source, at_home, 8)
    shell(at_home, "cp -a home backup")
    at_home("key", "import", "key", bundle)
    shell(at_home, RESTORES["fresh"])
    at_home("key", "recover", "own", "--to", 5, "--end", 32, "--no-witness")

    move = moved(at_home, "own")
    shell(at_home, "rm -r backup && cp -a home backup && " + RESTORES["fresh"])
    at_home(*move)
    at_home("key", "import", "key", bundle, code=4)


def test_an_audit_in_an_old_copy_keeps_the_current_store_from_a_stray_index(hbsign, new_hbsign):
    hbsign.keygen()
    old = snapshot(hbsign, "old.db")
    sign(hbsign, "a")
    clone = whole_machine_clone(hbsign, new_hbsign("clone"))
    audit = ("audit", "key", clone.dir / sign(clone, "b")["signature_file"], "--store", old)
    (record,) = hbsign.witness.glob("*-origin")
    record.chmod(0o400)
    assert "could not be frozen" in hbsign(*audit, under=OBEYING_MODES, code=4).stderr
    record.chmod(0o600)
    hbsign(*audit, code=4)

    sign(hbsign, "c", code=4)
    hbsign("key", "recover", "key", "--to", 1, code=2)
    hbsign("key", "recover", "key", "--to", 2)
    assert sign(hbsign, "c")["index"] == 2


def test_an_end_below_the_witness_costs_no_range(hbsign):
    hbsign.keygen()
    old = snapshot(hbsign, "old.db")
    hbsign("key", "advance", "key", "--to", 10)
    restore(hbsign, old)
    assert "all that is left" in hbsign("key", "recover", "key", "--to", 10, "--end", 5, code=2).stderr
    assert hbsign.json("key", "recover", "key", "--to", 10)["remaining"] == 22


def test_a_dump_that_the_witness_agrees_with_keeps_a_split_that_was_not_written(hbsign, new_hbsign, postgres):
    hbsign.store = postgres.new_database()
    hbsign.keygen()
    second = new_hbsign("second")
    to_full_disk = ("sh", "-c", '"$@" >/dev/full', "sh")
    hbsign("key", "split", "key", "--count", 16, "--for", store_id(second), "-o", "-", under=to_full_disk, code=6)
    postgres.sql(postgres.dump(hbsign.store), hbsign.store)
    sign(hbsign, "a", code=4)
    hbsign("key", "recover", "key", "--to", 0)
    second("key", "import", "key", split(hbsign, second, 16))
    assert (status(hbsign)["remaining"], status(second)["next_index"]) == (16, 16)


def test_a_standby_of_the_witness_that_lags_is_not_taken_for_a_restored_one(hbsign, new_postgres):
    primary = new_postgres()
    hbsign.witness = primary.url()
    hbsign.keygen()
    standby = primary.replica()
    standby.catch_up_with(primary)
    standby.sql("SELECT pg_wal_replay_pause()")
    wait_until(lambda: standby.sql("SELECT pg_get_wal_replay_pause_state()").strip() == "paused", "the pause")
    sign(hbsign, "a")
    assert "standby" in hbsign("audit", "key", "--witness", standby.url(), code=6).stderr
