"""Deliberate changes to a store, with every checksum and hash redone."""

import hashlib
import hmac
import os

import pytest

from cli.steps import NOWHERE, decoded, encoded
from crash.forger import ENTRY, Forger
from crash.tables import Tables, checksum
from crash.users import (
    POSTGRES,
    POSTGRES_WITNESSED_BY_FOLDER,
    SQLITE,
    assert_frozen,
    new_file,
    new_key,
    rival_finishes,
    sign_new,
)

SEALED = {"HBSIGN_PASSPHRASE": "correct horse"}
INDEX_0 = "signature_index = 0"
SPLIT = ("key", "split", "key", "--count", 8, "--for", NOWHERE, "-o", "bundle")


@pytest.fixture
def user(new_user):
    return new_user("user", SQLITE)


@pytest.fixture
def forger(user):
    return Forger(Tables(user.store, None))


@pytest.mark.parametrize("setup", [SQLITE, POSTGRES])
@pytest.mark.parametrize(
    "more", [{}, {"witnessed": 0}, {"witnessed": 0, "range_id": "cd" * 16}], ids=["anchor", "unwitnessed", "renamed"]
)
def test_a_rewound_row_is_frozen_and_the_witness_stays(new_user, request, setup, more):
    user = new_user("user", setup)
    server = request.getfixturevalue("postgres") if setup == POSTGRES else None
    forger, ledger = Forger(Tables(user.store, server)), new_key(user)
    assert [sign_new(user, ledger) for _ in range(2)] == [0, 1]
    honest = forger.key()
    if server:  # No placement betrays it: that of a part which is unknown always fits.
        more = more | {"placement": "?/?/?/?/?"}
    forger.edit_key(next_index=0, anchor=honest["head"], **more)
    forger.tables.sql("DELETE FROM hbsign_reservations")
    assert_frozen(user)

    forger.edit_key(witnessed=1, range_id="origin")
    assert user.json("status", "key")["witness_next_index"] == 2
    user("key", "recover", "key", "--to", 2)
    assert sign_new(user, ledger) == 2


@pytest.mark.parametrize(
    "event, index, count, row",
    [
        ("reserve", 0, 1, {}),
        ("reserve", 2, 0, {}),
        ("skip", 2, 2**63 - 1, {"next_index": 1}),
        ("recover", 0, 1024, {"next_index": 0}),
        ("keygen", 0, 1024, {"next_index": 0}),
        ("split", 1024, 0, {"next_index": 0}),
    ],
)
def test_entries_that_no_crash_could_have_left_are_not_taken_for_one(user, forger, event, index, count, row):
    ledger = new_key(user)
    assert [sign_new(user, ledger) for _ in range(2)] == [0, 1]
    forger.append(event, index, count, anchor=forger.key()["head"])
    forger.edit_key(**row)
    assert_frozen(user)


def test_entries_that_a_crash_could_have_left_only_waste_indices(user, forger):
    ledger = new_key(user)
    forger.append("skip", 0, 3, anchor=forger.key()["head"])
    forger.edit_key(next_index=3)
    assert sign_new(user, ledger) == 3


def test_a_forged_recovery_does_not_thaw_a_key(user, forger):
    new_key(user)
    forger.append("freeze", 0, 0, anchor=forger.key()["head"])
    forger.edit_key(state="frozen")
    user("key", "passwd", "key", "--no-passphrase")  # The witness hears of it.
    forger.append("recover", 0, 1024, anchor=forger.key()["head"])
    forger.edit_key(state="active")
    assert_frozen(user)


def test_a_reservation_that_a_recovery_voided_stays_void(user, forger):
    new_key(user)
    one, _ = rival_finishes(user)
    user("key", "recover", "key", "--to", 1)
    forger.edit_key(void_below=0)
    assert "the record of index 0" in user(*one, code=4).stderr


def test_a_second_bind_in_the_log_does_not_free_an_index(user, forger):
    new_key(user)
    one, other = rival_finishes(user)
    user(*one)
    forger.append("bind", 0, 1, anchor=forger.key()["head"], evidence=b"d" * 32)
    forger.edit("hbsign_reservations", INDEX_0, signature=b"", digest=b"d" * 32)
    assert "the record of index 0" in user(*other, code=4).stderr


def test_a_reservation_cannot_be_pointed_at_another_file_of_its_batch(user, forger):
    """The writer may have seen the first file's signature in a commit that never reached the witness."""
    new_key(user)
    batch = ("sign", "--key", "key", new_file(user), new_file(user), "--request-id", "r", "--force")
    user(*batch)
    second = forger.tables.row("hbsign_reservations", "signature_index = 1")
    forger.tables.sql("DELETE FROM hbsign_reservations WHERE signature_index = 1")
    forger.edit("hbsign_reservations", INDEX_0, item=1, sha256=second["sha256"], signature=b"", digest=b"")
    assert "the record of index 0" in user(*batch, code=4).stderr


@pytest.mark.parametrize("written", [0, 1])
def test_a_made_up_split_gives_away_no_index_that_is_spent(user, forger, written):
    sign_new(user, new_key(user))
    split = {"key_id": 1, "first_index": 0, "end_index": 8, "range_id": "cd" * 16, "destination": NOWHERE}
    forger.insert("hbsign_splits", split | {"written": written})
    assert "nothing proves" in user(*SPLIT, *["--again"] * written, code=4).stderr
    assert not (user.dir / "bundle").exists()


def test_a_recovery_does_not_bless_a_made_up_split_but_keeps_a_true_one(user, forger):
    sign_new(user, new_key(user))
    user(*SPLIT)
    bundle = user.read("bundle")
    detail = f"range {'cd' * 16} for store {NOWHERE}"
    forger.append("split", 0, 4, anchor=forger.key()["head"], detail=detail)
    split = {"key_id": 1, "first_index": 0, "end_index": 4, "range_id": "cd" * 16, "destination": NOWHERE}
    forger.insert("hbsign_splits", split | {"written": 1})
    forger.edit_key(witnessed=0)
    user("key", "recover", "key", "--moved", "--head", forger.key()["head"].hex(), code=4)
    forger.edit_key(witnessed=1)
    user("key", "recover", "key", "--to", 1)
    user(*SPLIT[:4], 4, *SPLIT[5:-1], "forged", "--again", code=2)  # The recovery has dropped it.
    user(*SPLIT[:-1], "again", "--again")
    assert user.read("again") == bundle


def test_the_formats_of_a_sealed_key_cannot_be_widened(user, forger):
    user("keygen", "key", "--params", "5/2", "--formats", "image", env=SEALED)
    forger.edit_key(formats="")
    user("sign", "--key", "key", new_file(user), env=SEALED, code=4)

    signer, _, *rest = decoded(forger.key()["sealed_seed"][1:])
    terms = hashlib.sha256(encoded("hbsign terms", "", "origin", 1)).digest()
    forger.edit_key(sealed_seed=b"\3" + encoded(signer, terms, *rest))
    assert "frozen" in user("sign", "--key", "key", new_file(user), env=SEALED, code=4).stderr
    forger.append("passwd", 0, 0, anchor=forger.key()["head"])  # So that the witness expects a new seal.
    assert "sealed seed" in user("sign", "--key", "key", new_file(user), env=SEALED, code=4).stderr
    forger.edit_key(sealed_seed=b"\1" + rest[-2][:19] + rest[-1])  # As a seal of format 1, which has no terms.
    user("sign", "--key", "key", new_file(user), env=SEALED, code=5)
    assert user.json("status", "key")["next_index"] == 0


def test_a_sealed_key_does_not_sign_without_its_witness_whatever_the_row_says(new_user, postgres):
    user = new_user("user", POSTGRES)
    user("keygen", "key", "--params", "5/2", env=SEALED)
    tables = Tables(user.store, postgres)
    forger = Forger(tables)
    forger.edit_key(witnessed=0, placement=f"{forger.key()['placement'].rpartition('/')[0]}/?")
    assert user.json("status", "key", "--witness", "none")["state"] == "active"
    assert "sealed with" in user("sign", "--key", "key", new_file(user), "--witness", "none", env=SEALED, code=4).stderr


def test_a_certificate_is_not_made_from_bytes_that_the_store_supplied(user, forger):
    new_key(user)
    call = ("cert", "self-sign", "--key", "key", "--subject", "CN=Root", "--request-id", "r", "--force")
    user(*call)
    first = user.read("key.crt")
    assert user.json(*call)["index"] == 0 and user.read("key.crt") == first

    kept = forger.tables.row("hbsign_reservations", INDEX_0)["request"]
    forger.edit("hbsign_reservations", INDEX_0, request=kept.replace(b"Root", b"Evil"), signature=b"", digest=b"")
    assert "the record of index 0" in user(*call, code=4).stderr


def test_a_draft_that_is_withdrawn_during_the_prompt_is_not_signed(user, forger):
    user("keygen", "key", "--params", "5/2", env=SEALED)
    call = ("cert", "self-sign", "--key", "key", "--subject", "CN=Root", "--request-id", "r", "--force", "--der")
    user(*call, env=SEALED)
    kept = forger.tables.row("hbsign_reservations", INDEX_0)["request"]
    forger.edit("hbsign_reservations", INDEX_0, request=kept.replace(b"Root", b"Evil"), signature=b"", digest=b"")

    os.mkfifo(user.dir / "prompt")
    signer = user.start(*call, "--passphrase-file", "prompt")
    with open(user.dir / "prompt", "w") as prompt:
        forger.tables.sql("DELETE FROM hbsign_reservations")
        prompt.write(SEALED["HBSIGN_PASSPHRASE"])
    signer.wait()
    assert b"Root" in user.read("key.crt") and b"Evil" not in user.read("key.crt")


def test_a_changed_row_is_damage_and_no_proof_of_a_reuse(user, forger):
    new_key(user)
    signature = user.json("sign", "--key", "key", new_file(user))["signature_file"]
    forger.edit("hbsign_reservations", INDEX_0, signature=b"another")
    assert "damaged" in user("audit", "key", signature, code=4).stderr
    assert not user.json("status", "key")["reused"]


@pytest.mark.parametrize("setup", [POSTGRES, POSTGRES_WITNESSED_BY_FOLDER])
def test_a_witness_that_was_lost_knows_the_key_again_under_any_range_id(new_user, postgres, user, setup):
    ledger, second = new_key(user), new_user("second", setup)
    user("key", "split", "key", "--count", 8, "--for", second.json("init")["store_id"], "-o", "bundle")
    second("key", "import", "key", user.dir / "bundle")
    second.witness = new_user("elsewhere", setup).witness
    second("key", "recover", "key", "--to", 1020, "--end", 1024, "--no-witness")
    assert sign_new(second, ledger) == 1020

    forger = Forger(Tables(second.store, postgres))
    forger.tables.sql("DELETE FROM hbsign_reservations")
    forger.edit_key(range_id="cd" * 16, witnessed=0, next_index=1020, placement="?/?/?/?/?")
    assert_frozen(second)


def test_a_new_passphrase_seals_no_terms_that_a_forged_row_chose(user, forger):
    user.env |= SEALED | {"HBSIGN_NEW_PASSPHRASE": "another one"}
    user("keygen", "key", "--params", "5/4")
    row = {name: cell for name, cell in forger.key().items() if name != "checksum"}
    bait = {"id": 2, "name": b"old", "range_id": "cd" * 16, "witnessed": 0, "state": "retired", "sealed_seed": b"\1"}
    forger.insert("hbsign_keys", row | bait)
    assert "no witness" in user("key", "passwd", "key", code=4).stderr
    assert forger.tables.row("hbsign_keys", "id = 2")["sealed_seed"] == b"\1"
    user("key", "passwd", "key", "--this-range")


def test_a_seed_that_was_planted_authenticates_no_entry(user, forger):
    new_key(user)
    seed = bytes(48)
    cells = (2, 1, "approve", 0, 0, b"", b"", b"", '{"by":{"grant":"ann"}}')
    entry = dict(zip(ENTRY, cells, strict=True)) | {"evidence": b"", "previous": forger.key()["head"]}
    mac = hmac.new(seed, checksum("hbsign log entry", entry), "sha256").hexdigest()
    forger.append("approve", 0, 0, anchor=entry["previous"], detail=f'{entry["detail"][:-1]},"mac":"{mac}"}}')
    forger.append("passwd", 0, 0, anchor=entry["previous"])  # So that the witness expects a new seal.
    forger.edit_key(sealed_seed=b"\0" + seed)
    assert "seed does not give" in user("audit", "key", "--authenticate", code=4).stderr


@pytest.mark.parametrize("table, column", [("hbsign_keys", "range_id"), ("hbsign_store", "store_id")])
def test_an_id_in_the_store_names_no_file_outside_the_witness(user, forger, table, column):
    new_key(user)
    forger.edit(table, "id = 1", **{column: "x/../../victim"})
    assert "damaged" in user("key", "recover", "key", "--to", 1, "--end", 1024, "--no-witness", code=4).stderr
    assert os.listdir(user.witness.parent) == [user.witness.name]
