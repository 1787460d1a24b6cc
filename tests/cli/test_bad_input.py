"""Bad input gets a cause, a remedy and its exit code, and costs nothing."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest

from cli.steps import sign, status
from crash.shim import Shim, wait_until_stopped
from harness.process import run

pytestmark = pytest.mark.sanitized

SIGN = ("sign", "--key", "key")
REFUSED = [
    ((), "command is missing"),
    (("key",), "command is missing"),
    (("frobnicate",), "not expected"),
    (("sign", "a"), "--key is required"),
    (("sign", "--key", "nobody", "a"), "no key named"),
    ((*SIGN, "missing"), "No such file"),
    ((*SIGN, "a", "missing"), "No such file"),
    ((*SIGN, "folder"), "directory"),
    ((*SIGN, "taken"), "already exists"),
    ((*SIGN, "a", "taken"), "already exists"),
    ((*SIGN, "a", "a"), "another output"),
    ((*SIGN, "a", "-o", "a", "--force"), "also an input"),
    ((*SIGN, "a", "-o", "../store", "--force"), "a store, a witness"),
    ((*SIGN, "a", "-o", "folder"), "not a regular file"),
    ((*SIGN, "a", "-o", "/dev/null", "--force"), "not a regular file"),
    ((*SIGN, "a", "-o", "nowhere/a.sig"), "cannot write"),
    ((*SIGN, "a", "-o", "x" * 300), "cannot write"),
    ((*SIGN, "a", "big", "-o", "x"), "one file only"),
    ((*SIGN, "a", "--format", "pgp"), "--format"),
    ((*SIGN, "a", "--tune", "64"), "cannot be"),
    ((*SIGN, "a", "--tune", "ten"), "cannot be"),
    ((*SIGN, "a", "--tune-time", "soon"), "cannot be"),
    ((*SIGN, "a", "--tune", "4", "--tune-time", "1s"), "contradicts"),
    ((*SIGN, "a", "--tune-in", "randomizer"), "tuned signing"),
    ((*SIGN, "big", "--tune", "4", "--tune-in", "randomizer"), "at most 1024"),
    ((*SIGN, "-", "--tune", "4"), "two files"),
    ((*SIGN, "a", "--tune", "4", "--export-job", "job"), "needs --request-id"),
    ((*SIGN, "a", "--tune", "4", "--request-id", "new", "--results", "a"), "no search to finish"),
    ((*SIGN, "a", "--tune", "4", "--request-id", "new", "--export-job", "big"), "already exists"),
    ((*SIGN, "a", "--request-id", ""), "empty"),
    ((*SIGN, "--request-id=", "a", "big"), "empty value"),
    ((*SIGN, "--force", "--output=", "a", "big"), "empty value"),
    (("pubkey", "key", "--passphrase-file", "a", "-o", "a", "--force"), "also this call's"),
    (("verify", "--pub", "key.pub", "--format", "cose", "a", "--extract", "key.pub", "--force"), "also this call's"),
    ((*SIGN, "a", "--threads", "0"), "cannot be"),
    ((*SIGN, "a", "--expect-pub", "missing"), "No such file"),
    (("keygen", "key", "--no-passphrase", "--force"), "already has a key"),
    (("keygen", "new", "--no-passphrase", "--params", "7/4"), "7/4"),
    (("keygen", "new", "--no-passphrase", "--pub", "a"), "already exists"),
    (("keygen", "new", "--no-passphrase", "--formats", "pgp"), "pgp"),
    (("keygen", "../new", "--no-passphrase"), "cannot be named"),
    (("keygen", "new", "--no-passphrase", "--witness", "none"), "cannot do without"),
    (("status", "--store", "absent.db"), "no store"),
    (("status", "--store", "mysql://u:secret@localhost/db"), "neither a path"),
]


def test_what_can_be_checked_first_is_refused_with_exit_2_and_changes_nothing(hbsign):
    hbsign.keygen()
    for name, content in {"a": "a", "big": "x" * 1025, "taken": "t", "taken.sig": "old", "folder/f": ""}.items():
        hbsign.write(name, content)
    before = {path: path.is_file() and path.read_bytes() for path in hbsign.dir.rglob("*")}

    for arguments, cause in REFUSED:
        refusal = hbsign.json(*arguments, code=2)
        assert cause in refusal["error"], arguments
        assert refusal["hint"], arguments

    assert {path: path.is_file() and path.read_bytes() for path in hbsign.dir.rglob("*")} == before
    assert [(key["key"], key["next_index"]) for key in hbsign("status", "--json").records] == [("key", 0)]


def test_people_get_cause_and_remedy_on_standard_error(hbsign):
    result = hbsign("status", code=2)
    assert result.stdout == ""
    assert [line.split(": ")[:2] for line in result.stderr.splitlines()] == [["hbsign", "error"], ["hbsign", "hint"]]


@pytest.mark.parametrize("change", ["overwrite", "append", "truncate", "replace"])
def test_a_file_that_changes_while_it_is_signed_gives_exit_6_and_no_output(hbsign, change):
    hbsign.keygen()
    path = hbsign.write("a", "original")
    # The second write to the witness comes between the search and the signing.
    env = Shim(hbsign.witness, hbsign.home / "trace").env(only="write", fault="stop", at=1)
    env["ASAN_OPTIONS"] = "exitcode=99:verify_asan_link_order=0"
    process = hbsign.start("--json", *SIGN, "a", "--tune", 8, env=env)
    wait_until_stopped(process)
    if change == "replace":
        os.replace(hbsign.write("new", "replaced"), path)
    else:
        path.write_text({"overwrite": "OriginaL", "append": "original and more", "truncate": "orig"}[change])
    process.popen.send_signal(signal.SIGCONT)
    assert "changed" in process.wait(code=6).record["error"]
    assert sorted(file.name for file in hbsign.dir.iterdir()) == ["a", "key.pub"]


def test_a_file_that_is_no_store_is_left_alone(hbsign):
    hbsign.write("notes.txt", "precious " * 100)
    with closing(sqlite3.connect(hbsign.dir / "other.db")) as database:
        database.execute("CREATE TABLE precious (x)")
    for name in ("notes.txt", "other.db"):
        before = hbsign.read(name)
        assert "not an hbsign store" in hbsign.json("init", "--store", name, code=4)["error"]
        assert hbsign.read(name) == before


def test_a_full_output_loses_no_signature(hbsign):
    hbsign.keygen()
    hbsign.write("a", "a")
    to_full_disk = ["sh", "-c", 'exec "$@" >/dev/full', "sh"]
    assert '"r"' in hbsign(*SIGN, "a", "-o", "-", "--request-id", "r", under=to_full_disk, code=6).stderr
    assert sign(hbsign, "a", "--request-id", "r")["index"] == 0


def test_closed_standard_streams_do_not_damage_the_state(hbsign):
    hbsign.keygen()
    hbsign.write("a", "a")
    hbsign(*SIGN, "a", "-v", under=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"], code=6)
    assert (status(hbsign)["state"], status(hbsign)["next_index"]) == ("active", 1)


def test_a_store_on_a_network_file_system_is_refused(hbsign):
    source = "#include <sys/vfs.h>\nint statfs(const char* p, struct statfs* s) { s->f_type = 0x6969; return !p; }"
    run("cc", "-shared", "-fPIC", "-o", hbsign.dir / "nfs.so", hbsign.write("nfs.c", source))
    on_nfs = {"LD_PRELOAD": hbsign.dir / "nfs.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    assert "network file system (NFS)" in hbsign.json("init", env=on_nfs, code=4)["error"]
    assert not hbsign.store.exists()


def test_standard_input_is_not_read_twice(hbsign):
    key = hbsign.keygen().read_bytes()
    assert "standard input" in hbsign(*SIGN, "-", "-o", "x", "--expect-pub", "-", stdin=key, code=2).stderr
    assert status(hbsign)["next_index"] == 0


def test_force_does_not_replace_a_stores_log(hbsign):
    hbsign.keygen()
    refusal = hbsign.json("pubkey", "key", "-o", f"{hbsign.store}-wal", "--force", code=2)
    assert "is a store" in refusal["error"]


def test_a_store_that_is_a_pipe_is_refused(hbsign):
    os.mkfifo(hbsign.dir / "pipe")
    assert "not a regular file" in hbsign("status", "--store", "pipe", code=2).stderr
