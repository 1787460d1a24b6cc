"""Who changed a key: in its log, under a MAC, and after a question."""

import getpass
import hashlib
import json
import shutil
import socket

import pytest

from cli.custodians.people import THREE, ceremony, forger_of, present
from cli.keep_store import KEPT, PASSPHRASE
from cli.steps import NOWHERE, encoded, events, moved, restore, sign, snapshot, status
from cli.test_terminal import at_terminal, exit_code
from crash.tables import checksum

ME = {"user": getpass.getuser(), "host": socket.gethostname()}
CHANGES = {
    "split": ("split", "key", "--count", 2, "--for", NOWHERE, "-o", "bundle"),
    "skip": ("advance", "key", "--to", 3),
    "recover": ("recover", "key"),
    "pin": ("pin", "key"),
    "witness": ("witness", "key", "--to", "elsewhere"),
}


def log(user, key="key"):
    return user("log", key, "--json").records


def test_every_change_needs_the_quorum_and_records_who_made_it_and_why(hbsign):
    ceremony(hbsign, "--note", "keygen")
    quorum = present(hbsign, "quality", "security")
    for event, call in CHANGES.items():
        hbsign("key", *call, *quorum[:2], code=5)
        hbsign("key", *call, *quorum, "--note", event)
    hbsign.witness = hbsign.dir / "elsewhere"
    hbsign("key", "custodians", "key", "--remove", "release", *quorum, "--note", "custodians")
    hbsign("key", "retire", "key", *quorum, "--note", "retire")

    made, *changes = entries = log(hbsign)
    assert [entry["event"] for entry in entries] == ["keygen", *CHANGES, "custodians", "retire"]
    assert all((entry["by"], entry["note"]) == (ME, entry["event"]) for entry in entries)
    assert made["custodians"] == list(THREE) and "any 2 of" in made["change"]
    assert all(entry["custodians"] == ["quality", "security"] for entry in changes)
    assert changes[-2]["change"] == 'removed "release"; now opened by any 2 of "security" and "quality"'
    assert 'custodians "quality", "security"  note "retire"' in hbsign("log", "key").stdout
    assert hbsign.json("audit", "key", "--authenticate", *quorum)["unproven"] == 0


def test_a_sealed_key_is_retired_without_its_passphrase_and_the_audit_says_so(hbsign):
    hbsign.keygen()
    sealed = {"HBSIGN_PASSPHRASE": "correct horse"}
    hbsign("key", "passwd", "key", env={"HBSIGN_NEW_PASSPHRASE": "correct horse"})
    for call in CHANGES.values():
        hbsign("key", *call, code=5)
    assert "unproven" in hbsign("key", "retire", "key", env={"HBSIGN_PASSPHRASE": "another key's"}).stderr
    made, changed, retired = log(hbsign)
    assert (made["change"].split("; ")[1], changed["change"]) == ("not sealed", "now sealed under a passphrase")
    assert retired["by"] == ME and "custodians" not in retired
    assert ["(unproven)" in line for line in hbsign("log", "key").stdout.splitlines()] == [False, False, True]
    assert hbsign.json("audit", "key", "--authenticate", env=sealed)["unproven"] == 1


def test_an_audit_freezes_a_key_that_it_cannot_open(hbsign, new_hbsign):
    ceremony(hbsign, names=("ann",), quorum=1)
    clone = new_hbsign("clone")
    clone.store = snapshot(hbsign, "clone.db")
    shutil.copytree(hbsign.witness, clone.witness)
    clone(*moved(hbsign), *present(clone, "ann"))
    sign(clone, "stray", *present(clone, "ann"))
    hbsign("audit", "key", clone.dir / "stray.sig", code=4)
    assert [(entry["event"], entry["by"]) for entry in log(hbsign)[1:]] == [("skip", ME), ("freeze", ME)]
    hbsign("key", "recover", "key", "--to", 5, *present(hbsign, "ann"))
    assert hbsign.json("audit", "key", "--authenticate", *present(hbsign, "ann"))["unproven"] == 2


def test_a_note_stays_text_and_has_a_limit(hbsign):
    note = 'two\nlines \x1b[2J "é" ","mac":"00"}'
    hbsign.keygen("key", "5/4", "--note", note)
    for bad in "x" * 1001, "\udcff":
        hbsign("key", "advance", "key", "--to", 1, "--note", bad, code=2)
    assert [entry["note"] for entry in log(hbsign)] == [note]
    assert hbsign("log", "key").stdout.rstrip("\n").isprintable()
    hbsign("audit", "key", "--authenticate")


CLAIM = {"by": {"user": "the boss"}, "change": ""}


@pytest.mark.parametrize(
    "event, detail",
    [
        ("passwd", ""),
        ("passwd", CLAIM),
        ("custodians", CLAIM | {"custodians": THREE, "mac": "00" * 32}),
        ("skip", ""),
        ("skip", CLAIM),
        ("retire", ""),
        ("retire", CLAIM | {"custodians": THREE}),
        ("retire", CLAIM | {"mac": "00" * 32}),
        ("pin", "copied"),
    ],
)
def test_an_entry_that_a_writer_of_the_store_adds_is_exposed(hbsign, event, detail):
    hbsign.keygen()
    text = log(hbsign)[0]["detail"] if detail == "copied" else detail and json.dumps(detail)
    forger = forger_of(hbsign)
    forger.append(event, 0, 0, anchor=forger.key()["head"], detail=text)
    assert "the first is entry 2" in hbsign.json("audit", "key", "--authenticate", code=4)["error"]


@pytest.mark.parametrize("forgery, cause", [("another user", "without the key"), ("stripped", "last vouches for")])
def test_a_rewritten_log_is_exposed_even_if_the_witness_was_brought_into_line(hbsign, forgery, cause):
    hbsign.keygen()
    forger = forger_of(hbsign)
    entry = forger.tables.row("hbsign_log", "sequence = 1")
    detail = "5/4" if forgery == "stripped" else entry["detail"].replace(f'"user":"{ME["user"]}"', '"user":"boss"')
    forger.edit("hbsign_log", "sequence = 1", detail=detail)
    cells = {name: cell for name, cell in entry.items() if name != "key_id"} | {"detail": detail}
    head = checksum("hbsign log entry", cells)
    forger.edit_key(head=head)
    hbsign("audit", "key", code=4)

    (record,) = hbsign.witness.glob("*-origin")
    words = record.read_text().split(" checksum ")[0].split(" ")
    line = " ".join([*words[:5], head.hex(), *words[6:12], "place - left 0 log 0 0 0", *words[-2:]])
    digest = hashlib.sha256(encoded("hbsign witness", record.name, line)).hexdigest()
    record.write_text(f"{line} checksum {digest}" + "\n")
    hbsign("audit", "key")
    assert cause in hbsign.json("audit", "key", "--authenticate", code=4)["error"]


def test_an_old_seal_freezes_the_key_and_its_recovery_is_on_record(hbsign):
    ceremony(hbsign, names=("ann", "bob"), quorum=1)
    backup, old_seal = snapshot(hbsign, "backup"), forger_of(hbsign).key()["sealed_seed"]
    leaver = present(hbsign, "bob")
    hbsign("key", "custodians", "key", "--remove", "bob", *present(hbsign, "ann"))
    forger = forger_of(hbsign)
    forger.edit_key(sealed_seed=old_seal)
    assert status(hbsign)["state"] == "frozen"
    forger.append("resync", 0, 0, anchor=forger.key()["head"])
    sign(hbsign, "a", *leaver, code=4)

    restore(hbsign, backup)
    sign(hbsign, "a", *leaver, code=4)
    assert "changed since" in hbsign("key", "recover", "key", *leaver).stderr
    *_, removal, recovery = log(hbsign)
    assert (removal["event"], recovery["custodians"], recovery["older_seal"]) == ("custodians", ["bob"], True)
    assert sign(hbsign, "a", *leaver)["index"] == 0


def test_a_planted_seal_changes_nothing(hbsign):
    """The witness of a released key does not know its seal, so only the seed can tell."""
    shutil.copytree(KEPT / "format-2", hbsign.dir, dirs_exist_ok=True)
    hbsign.store, hbsign.witness = hbsign.dir / "store.db", hbsign.dir / "witness"
    forger = forger_of(hbsign)
    before, true_seal = events(hbsign, "hss"), forger.key()["sealed_seed"]
    forger.edit_key(sealed_seed=bytes(1 + 48))
    hbsign("key", "advance", "hss", "--to", 100, code=4)
    assert events(hbsign, "hss") == before

    forger.edit_key(sealed_seed=true_seal)
    hbsign.env["HBSIGN_PASSPHRASE"] = PASSPHRASE
    hbsign("key", "advance", "hss", "--to", 100)
    hbsign("audit", "hss", "--authenticate")


@pytest.mark.parametrize(
    "call, question, remaining",
    [
        (("advance", "key", "--to", "5"), "Give up 5 ", 27),
        (("recover", "key", "--to", "5", "--end", "30"), "Give up 7 ", 25),
        (("retire", "key"), "Give up 32 ", 0),
    ],
)
def test_a_terminal_asks_before_indices_are_given_up(hbsign, call, question, remaining):
    hbsign.keygen()
    for answer, code, left in ("", 2, 32), ("no", 2, 32), ("y", 0, remaining):
        session = at_terminal(hbsign, "key", *call)
        session.expect(question + r'.*"key".*\[y/N\]')
        session.sendline(answer)
        assert (exit_code(session), status(hbsign)["remaining"]) == (code, left)

    hbsign.keygen("other")
    assert exit_code(at_terminal(hbsign, "key", "recover", "other")) == 0  # It gives nothing up.
    assert exit_code(at_terminal(hbsign, "key", call[0], "other", *call[2:], "--yes")) == 0
    assert status(hbsign, "other")["remaining"] == remaining
