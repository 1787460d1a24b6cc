"""Restores and copies of an SQLite store freeze, and thaw only forwards."""

import shutil

import pytest

from cli.steps import NOWHERE, restore, sign, snapshot, split, status, verify


def assert_frozen(user):
    refusal = sign(user, "refused", code=4)
    assert "frozen" in refusal["error"]
    assert "hbsign key recover" in refusal["hint"]
    assert not (user.dir / "refused.sig").exists()
    assert status(user)["state"] == "frozen"
    user("audit", "key", code=4)
    user("key", "advance", "key", "--to", 30, code=4)
    user("key", "split", "key", "--count", 1, "--for", NOWHERE, "-o", "bundle-of-frozen", code=4)


def test_a_restored_store_freezes_and_recovers_only_beyond_the_witness(hbsign):
    hbsign.keygen()
    backup = snapshot(hbsign, "backup")
    sign(hbsign, "a")
    sign(hbsign, "b")
    restore(hbsign, backup)
    assert_frozen(hbsign)
    assert status(hbsign)["witness_next_index"] == 2

    hbsign("key", "recover", "key", "--to", 1, code=2)
    hbsign("key", "recover", "key", "--to", 1, "--end", 32, "--no-witness", code=2)
    hbsign("key", "recover", "key", "--to", 2)
    assert verify(hbsign, sign(hbsign, "c"))["index"] == 2
    assert hbsign.json("audit", "key")["clean"]


def test_of_two_copies_the_first_to_change_goes_on_and_recovery_turns_that_round(hbsign, new_hbsign):
    hbsign.keygen()
    copy = new_hbsign("copy")
    copy.store, copy.witness = snapshot(hbsign, "copy.db"), hbsign.witness
    assert sign(copy, "a")["index"] == 0
    assert_frozen(hbsign)
    hbsign("key", "recover", "key", "--to", 1)
    assert_frozen(copy)


def test_a_store_that_is_only_moved_goes_on(hbsign):
    hbsign.keygen()
    sign(hbsign, "a")
    hbsign.store = hbsign.store.rename(hbsign.dir / "moved.db")
    assert sign(hbsign, "b")["index"] == 1


def test_a_store_restored_to_the_middle_of_a_tuned_signing_freezes(hbsign):
    hbsign.keygen()
    call = ("--tune", 12, "--request-id", "r", "--force")
    sign(hbsign, "a", *call, "--export-job", "job")
    middle = snapshot(hbsign, "middle")
    first = hbsign.read(sign(hbsign, "a", *call)["signature_file"])
    restore(hbsign, middle)
    sign(hbsign, "a", *call, code=4)
    hbsign("key", "recover", "key")
    assert hbsign.read(sign(hbsign, "a", *call)["signature_file"]) == first


def test_recovery_never_takes_back_a_range_that_was_split_off(hbsign, new_hbsign):
    hbsign.keygen()
    backup = snapshot(hbsign, "backup")
    split(hbsign, new_hbsign("second"), 12)
    restore(hbsign, backup)
    assert_frozen(hbsign)
    hbsign("key", "recover", "key", "--to", 21, code=2)
    hbsign("key", "recover", "key", "--to", 0, "--end", 32, "--no-witness", code=2)
    assert hbsign.json("key", "recover", "key", "--to", 19)["remaining"] == 1
    sign(hbsign, "a")
    sign(hbsign, "b", code=3)


@pytest.mark.parametrize("signatures", [0, 1])
def test_a_store_without_its_witness_freezes_until_the_operator_gives_the_range(hbsign, signatures):
    hbsign.keygen()
    for i in range(signatures):
        sign(hbsign, f"f{i}")
    shutil.rmtree(hbsign.witness)
    assert_frozen(hbsign)
    hbsign("init", code=4)
    hbsign.keygen("other")
    assert_frozen(hbsign)

    hbsign("key", "recover", "key", "--to", 5, code=4)
    hbsign("key", "recover", "key", "--to", 5, "--no-witness", code=2)
    assert hbsign.json("key", "recover", "key", "--to", 5, "--end", 20, "--no-witness")["remaining"] == 15
    assert sign(hbsign, "a")["index"] == 5


def test_naming_the_wrong_witness_once_does_no_lasting_harm(hbsign):
    hbsign.keygen()
    sign(hbsign, "a", "--witness", "typo", code=4)
    assert not (hbsign.dir / "typo").exists()
    assert sign(hbsign, "a")["index"] == 0


def test_a_restored_witness_freezes_the_key_too(hbsign):
    hbsign.keygen()
    shutil.copytree(hbsign.witness, hbsign.dir / "old")
    sign(hbsign, "a")
    hbsign.witness = hbsign.dir / "old"
    assert_frozen(hbsign)
    hbsign("key", "recover", "key", "--to", 0, code=2)


def test_a_restore_does_not_bring_a_retired_key_back(hbsign):
    hbsign.keygen()
    backup = snapshot(hbsign, "backup")
    hbsign("key", "retire", "key")
    restore(hbsign, backup)
    sign(hbsign, "a", code=4)
    hbsign("key", "recover", "key", code=3)
    assert status(hbsign)["state"] == "retired" and hbsign.json("audit", "key")["clean"]


def test_a_key_is_retired_only_if_its_witness_hears_of_it(hbsign):
    hbsign.keygen()
    stale = snapshot(hbsign, "stale")
    sign(hbsign, "a")
    for wrong in ("--store", stale), ("--witness", "typo"):
        assert "nothing was retired" in hbsign("key", "retire", "key", *wrong, code=4).stderr
    assert sign(hbsign, "b")["index"] == 1


def test_a_mistaken_end_does_not_use_up_a_healthy_key(hbsign):
    hbsign.keygen()
    hbsign("key", "advance", "key", "--to", 2)
    for end in 1, 2:
        hbsign("key", "recover", "key", "--to", 2, "--end", end, code=2)
    assert status(hbsign)["remaining"] == 30


def test_init_gives_no_id_for_a_store_that_could_not_import(hbsign):
    assert hbsign("init").stderr == ""
    shutil.rmtree(hbsign.witness)
    refusal = hbsign("init", code=4)
    assert "cannot import" in refusal.stderr and refusal.stdout == ""
    hbsign("init", "--witness", f"postgresql:///none?host={hbsign.dir}", code=6)
