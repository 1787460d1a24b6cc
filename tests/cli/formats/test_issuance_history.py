"""A CA's log keeps it from issuing a serial number twice, and from taking a revocation back."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from cryptography import x509

from cli.formats.layouts import flipped
from cli.formats.pki import Pki
from cli.keep_store import KEPT, PASSPHRASE
from crash.forger import Forger
from crash.tables import Tables
from harness.process import run

BY_ROOT = ("--key", "root", "--issuer", "root.crt")
ISSUE = ("cert", "issue", *BY_ROOT, "--subject-key", "root.pub", "--subject", "leaf", "--force", "-o")
CRL = ("cert", "crl", *BY_ROOT, "--force", "-o")


@pytest.fixture
def pki(hbsign):
    made = Pki(hbsign)
    made.root("root")
    return made


def revoked(user, name):
    return [entry.serial_number for entry in x509.load_pem_x509_crl(user.read(name))]


def sql(user, statement):
    with closing(sqlite3.connect(user.store)) as database, database:
        assert database.execute(statement).rowcount == 1


@pytest.mark.parametrize(("first", "again"), [("5", "0x05"), ("0x" + "7a" * 16, "0x00" + "7A" * 16)])
def test_a_serial_is_issued_once_and_its_retry_still_works(hbsign, pki, first, again):
    hbsign(*ISSUE, "a.crt", "--serial", first, "--request-id", "a")
    assert "is taken" in hbsign.json(*ISSUE, "b.crt", "--serial", again, code=2)["error"]
    hbsign(*ISSUE, "retry.crt", "--serial", first, "--request-id", "a")
    assert hbsign.read("retry.crt") == hbsign.read("a.crt")
    assert hbsign.json(*ISSUE, "b.crt", "--serial", 6)["index"] == 2


def test_a_list_continues_the_last_one_of_its_name(hbsign, pki):
    hbsign(*ISSUE, "leaf.crt", "--serial", 5)
    hbsign(*CRL, "1.crl", "--first")
    second = (*CRL, "2.crl", "--previous", "1.crl", "--revoke", "leaf.crt", "--request-id", "second")
    hbsign(*second)
    for start in ["--first"], ["--previous", "1.crl"], ["--previous", "1.crl", "--revoke", "leaf.crt"]:
        assert '"2.crl"' in hbsign.json(*CRL, "stale.crl", *start, code=2)["error"]

    hbsign("cert", "self-sign", "--key", "root", "--subject", "other name", "-o", "other.crt")
    hbsign("cert", "crl", "--key", "root", "--issuer", "other.crt", "--first")
    for _ in "call", "retry":
        assert hbsign.json(*CRL, "3.crl", "--from-log", "--request-id", "third")["index"] == 6
    assert revoked(hbsign, "3.crl") == [5]
    assert hbsign.json(*second)["index"] == 3


@pytest.mark.parametrize("call", [(*ISSUE, "out", "--serial", 5), (*CRL, "out", "--first")], ids=["serial", "list"])
def test_of_racing_calls_only_one_signs(site, call):
    Pki(site).root("root")
    racers = [site.start(*call) for _ in range(6)]
    assert sorted(racer.wait(code=None).code for racer in racers) == [0, 2, 2, 2, 2, 2]
    assert site.json("status", "root")["next_index"] == 2


@pytest.mark.parametrize("call", [(*ISSUE, "out", "--serial", 5), (*CRL, "out", "--first")], ids=["serial", "list"])
def test_a_call_that_was_killed_after_its_reservation_counts(hbsign, pki, call):
    # The output is first spelled as PEM once it is signed, and before that is recorded.
    source = """#include <signal.h>
        int PEM_write_bio(void) { return raise(SIGKILL); }"""
    run("cc", "-shared", "-fPIC", "-o", "kill.so", hbsign.write("kill.c", source), cwd=hbsign.dir)
    hbsign(*call, "--request-id", "killed", env={"LD_PRELOAD": hbsign.dir / "kill.so"}, code=-9)
    assert hbsign.json("audit", "root")["pending"] == 1
    hbsign(*call, code=2)
    assert hbsign.json(*call, "--request-id", "killed")["index"] == 1


def test_a_random_serial_needs_no_walk_through_the_log(hbsign, pki):
    hbsign(*ISSUE, "a.crt")
    sql(hbsign, "DELETE FROM hbsign_log WHERE sequence = 2")
    hbsign(*ISSUE, "b.crt")
    hbsign(*ISSUE, "c.crt", "--serial", 5, code=4)


def test_deleting_the_last_lists_row_does_not_hide_it(hbsign, pki):
    hbsign(*CRL, "1.crl", "--first")
    sql(hbsign, "DELETE FROM hbsign_reservations WHERE signature_index = 1")
    hbsign(*CRL, "again.crl", "--first", code=4)


@pytest.mark.parametrize("lost", ["nothing", "log", "row"])
def test_after_a_recovery_the_log_gives_a_list_only_if_no_later_one_can_be_lost(hbsign, pki, lost):
    hbsign(*ISSUE, "leaf.crt", "--serial", 5)
    hbsign(*CRL, "1.crl", "--first")
    backup = hbsign.store.read_bytes()
    hbsign(*CRL, "2.crl", "--previous", "1.crl", "--revoke", "leaf.crt")
    hbsign.store.write_bytes(backup)
    if lost == "log":
        shutil.rmtree(hbsign.witness)
    hbsign("key", "recover", "root", *(["--no-witness", "--to", 10, "--end", 32] if lost == "log" else []))
    if lost == "row":
        sql(hbsign, "DELETE FROM hbsign_reservations WHERE signature_index = 3")
    if lost != "nothing":
        assert "may be lost" in hbsign.json(*CRL, "3.crl", "--from-log", code=2)["error"]
        assert "--from-log" not in hbsign.json(*CRL, "3.crl", "--first", code=2)["hint"]
        hbsign(*CRL, "3.crl", "--previous", "2.crl")
    hbsign(*CRL, "last.crl", "--from-log")
    assert revoked(hbsign, "last.crl") == [5]


def test_no_list_starts_from_one_that_the_key_did_not_draft(hbsign, pki):
    hbsign(*CRL, "1.crl", "--first")
    forger, where = Forger(Tables(hbsign.store, None)), "signature_index = 1"
    kept = forger.tables.row("hbsign_reservations", where)["request"]
    forger.edit("hbsign_reservations", where, request=flipped(kept, -1))
    assert "the record of index 1" in hbsign.json(*CRL, "2.crl", "--from-log", code=4)["error"]


def test_a_serial_that_the_last_release_issued_is_taken(hbsign):
    shutil.copytree(KEPT / "format-2", hbsign.dir, dirs_exist_ok=True)
    hbsign.store, hbsign.witness = hbsign.dir / "store.db", hbsign.dir / "witness"
    hbsign.env["HBSIGN_PASSPHRASE"] = PASSPHRASE
    serial = hex(x509.load_pem_x509_certificate(hbsign.read("root.crt")).serial_number)
    call = ("cert", "self-sign", "--key", "hss", "--subject", "CN=Kept", "--serial", serial, "-o", "again.crt")
    assert "is taken" in hbsign.json(*call, code=2)["error"]
