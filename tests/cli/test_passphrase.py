"""Sealed seeds, and the ways a passphrase arrives."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from cli.keep_store import KEPT
from cli.keep_store import PASSPHRASE as KEPT_PASSPHRASE
from cli.steps import ENDLESS, NOWHERE, decoded, encoded, sign, start_search, status
from crash.forger import Forger
from crash.tables import Tables

PASSPHRASE = "correct horse "


def sealed_key(user):
    user("keygen", "key", "--params", "5/4", env={"HBSIGN_PASSPHRASE": PASSPHRASE})


def stored(user):
    with closing(sqlite3.connect(user.store)) as database:
        return database.execute("SELECT params, public_key, sealed_seed FROM hbsign_keys").fetchone()


def test_a_wrong_or_missing_passphrase_spends_nothing(site):
    sealed_key(site)
    assert "no terminal" in sign(site, "a", code=5)["error"]
    assert "wrong" in sign(site, "a", "--passphrase-file", site.write("p", PASSPHRASE.strip()), code=5)["error"]
    assert status(site)["next_index"] == 0


def test_keygen_makes_no_unsealed_key_by_accident(hbsign):
    for arguments in ((), ("--passphrase-file", hbsign.write("empty", "\n"))):
        hbsign("keygen", "key", *arguments, env={"HBSIGN_PASSPHRASE": ""}, code=5)
    assert hbsign("status", "--json").records == []


def test_the_seal_is_scrypt_and_aes_gcm_bound_to_the_public_key(hbsign, pyhsslms):
    sealed_key(hbsign)
    params, public_key, sealed = stored(hbsign)
    assert sealed[0] == 3
    *header, box = signer, terms, kind, slot, _ = decoded(sealed[1:])
    assert (signer, kind, slot[:3]) == ("seed", "passphrase", bytes([15, 8, 3]))
    assert terms == hashlib.sha256(encoded("hbsign terms", "", "origin", 1)).digest()
    key = hashlib.scrypt(PASSPHRASE.encode(), salt=slot[3:19], n=2**15, r=8, p=3, maxmem=2**26, dklen=32)
    data_key = AESGCM(key).decrypt(slot[19:31], slot[31:], b"")
    clear = AESGCM(data_key).decrypt(box[:12], box[12:], encoded(encoded(*header), params, public_key))
    mac_key, seed = clear[1 : 1 + clear[0]], clear[1 + clear[0] :]
    assert len(mac_key) == 32 and mac_key not in seed
    assert pyhsslms.lms_public_key("5/4", seed[:32], seed[32:]) == public_key[4:]
    assert seed[:32] not in hbsign.store.read_bytes()


@pytest.mark.sanitized
def test_a_passphrase_file_is_read_however_an_editor_saved_it(hbsign):
    sealed_key(hbsign)
    for ending, encoding in (("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")):
        sign(hbsign, "a", "--force", "--passphrase-file", hbsign.write("p", (PASSPHRASE + ending).encode(encoding)))
    refusal = sign(hbsign, "b", "--passphrase-file", hbsign.write("p", f"{PASSPHRASE}\nmore\n"), code=5)
    assert "more than one line" in refusal["error"]


def test_passwd_seals_reseals_and_unseals_and_leaves_no_old_seed_behind(hbsign):
    hbsign.keygen()
    data_key = decoded(stored(hbsign)[2][1:])[3]
    one, two = hbsign.write("one", "the first"), hbsign.write("two", "the second")
    hbsign("key", "passwd", "key", "--new-passphrase-file", one)
    assert data_key not in hbsign.store.read_bytes()
    hbsign("key", "passwd", "key", "--passphrase-file", two, "--no-passphrase", code=5)
    hbsign("key", "passwd", "key", "--passphrase-file", one, env={"HBSIGN_NEW_PASSPHRASE": "the second"})
    sign(hbsign, "a", "--passphrase-file", one, code=5)
    hbsign("key", "passwd", "key", "--passphrase-file", two, "--no-passphrase")
    assert sign(hbsign, "a")["index"] == 0


def test_force_does_not_replace_the_passphrase_file(hbsign):
    sealed = ("--passphrase-file", hbsign.write("secret", "only copy"))
    hbsign("keygen", "key", "--params", "5/4", *sealed)
    for call in (
        ("sign", "--key", "key", hbsign.write("file", "file"), "-o"),
        ("key", "split", "key", "--count", 1, "--for", NOWHERE, "-o"),
        ("cert", "request", "--key", "key", "--subject", "x", "-o"),
        ("keygen", "other", "--params", "5/4", "--pub"),
    ):
        assert "--passphrase-file" in hbsign.json(*call, "./secret", "--force", *sealed, code=2)["error"]
    assert hbsign.read("secret") == b"only copy"


def test_utf16_needs_its_mark_and_the_limit_leaves_out_the_line_end(hbsign):
    longest = "x" * 4096
    hbsign("keygen", "key", "--params", "5/4", "--passphrase-file", hbsign.write("p", longest + "\n"))
    sign(hbsign, "a", "--passphrase-file", hbsign.write("p", (longest + "\r\n").encode("utf-16")))
    assert (
        "UTF-16"
        in sign(hbsign, "b", "--passphrase-file", hbsign.write("p", longest.encode("utf-16-le")), code=5)["error"]
    )
    for content, cause in (longest + "x", "larger"), ("one\0two", "binary"):
        assert cause in hbsign.json("keygen", "new", "--passphrase-file", hbsign.write("p", content), code=5)["error"]


def test_passwd_leaves_no_old_seed_behind_while_a_signer_has_the_store_open(hbsign):
    hbsign.keygen()
    data_key = decoded(stored(hbsign)[2][1:])[3]
    search = start_search(hbsign, hbsign.write("file", "file"), *ENDLESS)
    hbsign("key", "passwd", "key", env={"HBSIGN_NEW_PASSPHRASE": "a new one"})
    search.popen.kill()
    search.wait(code=None)
    assert [
        file.name for file in hbsign.store.parent.iterdir() if file.is_file() and data_key in file.read_bytes()
    ] == []


def test_passwd_is_not_done_while_a_reader_keeps_the_old_seal_in_the_file(hbsign):
    hbsign.keygen()
    data_key = decoded(stored(hbsign)[2][1:])[3]
    hbsign.env |= dict.fromkeys(["HBSIGN_PASSPHRASE", "HBSIGN_NEW_PASSPHRASE"], "a new one")
    with closing(sqlite3.connect(hbsign.store)) as reader:
        reader.executescript("BEGIN; SELECT * FROM hbsign_keys")
        assert "still hold" in hbsign("key", "passwd", "key", code=6).stderr
    hbsign("key", "passwd", "key")
    assert data_key not in hbsign.store.read_bytes()


def test_a_new_passphrase_needs_eight_characters(hbsign):
    for short in "x", "seven77", "ééééééé":
        assert "8 characters" in hbsign("keygen", "key", env={"HBSIGN_PASSPHRASE": short}, code=2).stderr
    hbsign.keygen()
    hbsign("key", "passwd", "key", env={"HBSIGN_NEW_PASSPHRASE": "seven77"}, code=2)
    assert not status(hbsign)["sealed"]


def test_a_short_passphrase_of_a_released_key_still_unlocks_it(hbsign):
    shutil.copytree(KEPT / "format-2", hbsign.dir, dirs_exist_ok=True)
    hbsign.store, hbsign.witness = hbsign.dir / "store.db", hbsign.dir / "witness"
    forger = Forger(Tables(hbsign.store, None))
    row = forger.key()
    header = row["sealed_seed"][:64]
    associated = encoded(header, row["params"], row["public_key"])
    old, short = (
        AESGCM(hashlib.scrypt(text.encode(), salt=header[4:20], n=2**15, r=8, p=3, maxmem=2**26, dklen=32))
        for text in (KEPT_PASSPHRASE, "x")
    )
    seed = old.decrypt(header[20:32], row["sealed_seed"][64:], associated)
    forger.edit_key(sealed_seed=header + short.encrypt(header[20:32], seed, associated))
    hbsign.env["HBSIGN_PASSPHRASE"] = "x"
    sign(hbsign, "a", key="hss")

    hbsign("key", "passwd", "hss", env={"HBSIGN_NEW_PASSPHRASE": PASSPHRASE})
    hbsign("audit", "hss", "--authenticate", env={"HBSIGN_PASSPHRASE": PASSPHRASE})  # Its MACs stay under the seed.


def test_the_seed_is_in_memory_that_cannot_be_swapped_out(hbsign):
    sealed_key(hbsign)
    hbsign.env["HBSIGN_PASSPHRASE"] = PASSPHRASE
    search = start_search(hbsign, hbsign.write("file", "file"), *ENDLESS)
    assert int(Path(f"/proc/{search.popen.pid}/status").read_text().split("VmLck:")[1].split()[0]) >= 64
