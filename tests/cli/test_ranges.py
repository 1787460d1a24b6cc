"""No command costs a range or an index unless that was asked for."""

import os
import shutil

import pytest

from cli.steps import NOWHERE, pin_in_place, restore, sign, snapshot, split, status, store_id


@pytest.fixture
def backup(hbsign, new_hbsign):
    hbsign.keygen()
    return new_hbsign("backup")


def test_an_audit_in_a_copy_from_before_a_split_knows_the_backups_signature(hbsign, backup):
    old = snapshot(hbsign, "old")
    backup("key", "import", "key", split(hbsign, backup, 16))
    sign(backup, "a")
    restore(hbsign, old)
    assert hbsign("audit", "key", backup.dir / "a.sig", "--json", code=4).records[0]["finding"] == "foreign"
    assert hbsign.json("key", "recover", "key", "--to", 1)["remaining"] == 15


@pytest.mark.parametrize("signatures", [0, 1])
def test_a_ranges_own_start_is_not_taken_for_its_end(hbsign, backup, signatures):
    backup("key", "import", "key", split(hbsign, backup, 16))
    for number in range(signatures):
        sign(backup, f"file{number}")
    shutil.rmtree(backup.witness)
    assert "key retire" in backup.json("key", "recover", "key", "--to", 17, "--end", 16, "--no-witness", code=2)["hint"]
    assert backup.json("key", "recover", "key", "--to", 20, "--end", 32, "--no-witness")["remaining"] == 12


def test_passwd_covers_every_range_and_retire_asks_which(hbsign, backup):
    backup("key", "import", "spare", split(hbsign, backup, 1))
    backup("key", "import", "key", split(hbsign, backup, 31, name="rest"))
    backup("key", "split", "key", "--count", 2, "--for", NOWHERE, "-o", "gone")
    backup.env |= {"HBSIGN_PASSPHRASE": "correct horse", "HBSIGN_NEW_PASSPHRASE": "correct horse"}
    assert backup.json("key", "passwd", "key", "--this-range")["other_ranges"] == ["spare"]
    assert not status(backup, "spare")["sealed"]
    changed = backup.json("key", "passwd", "key")
    assert (changed["ranges"], changed["split_off"]) == (["key", "spare"], [f"indices 29 to 30 in store {NOWHERE}"])
    assert status(backup, "spare")["sealed"]

    assert "--all-ranges" in backup.json("key", "retire", "key", code=2)["hint"]
    assert status(backup)["state"] == "active"
    assert backup.json("key", "retire", "key", "--this-range")["other_ranges"] == ["spare"]
    assert sign(backup, "a", key="spare")["index"] == 31
    assert backup.json("key", "retire", "key", "--all-ranges")["ranges"] == ["key", "spare"]
    assert status(backup, "spare")["state"] == "retired"


def test_a_batch_leaves_the_last_eight_indices_for_the_successors_update(hbsign):
    hbsign.keygen()
    hbsign("key", "advance", "key", "--to", 22)
    files = [hbsign.write(name, name) for name in "abc"]
    assert "successor" in hbsign("sign", "--key", "key", *files, code=3).stderr
    batch = ("sign", "--key", "key", *files[:2], "--request-id", "batch")
    hbsign(*batch)
    assert sign(hbsign, "c")["remaining"] == 7
    hbsign(*batch)  # A retry spends nothing.


def test_a_retired_stale_copy_does_not_block_a_fresh_range(hbsign, backup):
    old, witness = snapshot(hbsign, "old"), shutil.copytree(hbsign.witness, hbsign.dir / "old witness")
    backup("key", "import", "key", split(hbsign, backup, 16))
    hbsign.store, hbsign.witness = old, witness
    pin_in_place(witness)
    hbsign("key", "retire", "key")
    hbsign("key", "import", "fresh", split(backup, hbsign, 8))
    assert sign(hbsign, "a", key="fresh")["index"] == 24


def test_a_split_that_waited_for_its_passphrase_replaces_no_other_bundle(hbsign):
    hbsign("keygen", "key", "--params", "5/4", "--passphrase-file", hbsign.write("pass", "correct horse"))
    call = ("key", "split", "key", "--count", 8, "--for", NOWHERE, "-o", "bundle", "--force", "--passphrase-file")
    os.mkfifo(hbsign.dir / "slow")
    waiting = hbsign.start(*call, "slow")
    with open(hbsign.dir / "slow", "w") as pipe:
        hbsign(*call, "pass")
        bundle = hbsign.read("bundle")
        pipe.write("correct horse")
    waiting.wait(code=2)
    assert hbsign.read("bundle") == bundle
    assert status(hbsign)["remaining"] == 24


def test_a_split_takes_only_an_id_that_checks_out(hbsign, backup):
    right = store_id(backup)
    slips = {right[:at] + f"{int(right[at], 16) ^ 1 + at % 15:x}" + right[at + 1 :] for at in range(32)}
    slips |= {right[:at] + right[at + 1] + right[at] + right[at + 2 :] for at in range(0, 31, 5)}
    call = ("key", "split", "key", "--count", 1, "-o", "bundle", "--for")
    for slip in slips - {right}:
        assert right in hbsign.json(*call, slip.upper(), code=2)["hint"]
    for wrong in "96a8b418b7a1e96c98268906f9e90fa8", "0" * 32, status(hbsign)["fingerprint"][:32]:
        assert "check digits" in hbsign.json(*call, wrong, code=2)["error"]
    assert status(hbsign)["remaining"] == 32


def test_at_the_limit_on_open_files_sign_succeeds_or_spends_nothing(hbsign):
    hbsign.keygen()
    files = [hbsign.write(f"file{number}", str(number)) for number in range(20)]
    for limit in range(24, 48):
        result = hbsign("sign", "--key", "key", *files, under=["prlimit", f"--nofile={limit}"], code=None)
        if result.code == 0:
            break
        assert "ulimit -n" in result.stderr and status(hbsign)["next_index"] == 0
    assert 24 < limit < 47 and status(hbsign)["next_index"] == 20
