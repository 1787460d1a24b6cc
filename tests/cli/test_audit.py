"""log, and audit of published signatures."""

import base64
import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cli.formats.layouts import TLV_SIGNATURE, Image, SignedData
from cli.steps import encoded, sign, split, status, whole_machine_clone


def on_date(date):
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketime.so.1")
    return {"LD_PRELOAD": library, "FAKETIME": f"@{date} 12:00:00", "NO_FAKE_STAT": "1", "DONT_FAKE_MONOTONIC": "1"}


def findings(user, *files, code=0):
    records = user("audit", "key", "--json", *files, code=code).records
    return [record["finding"] for record in records[:-1]]


def test_the_log_is_a_hash_chain_that_anyone_can_recompute(site, new_site):
    site.keygen()
    sign(site, "a", "--tune", 4)
    site("key", "advance", "key", "--to", 5)
    split(site, new_site("second"), 4)
    log = site("log", "key", "--json").records
    assert [(entry["event"], entry["index"], entry["count"]) for entry in log] == [
        ("keygen", 0, 32),
        ("reserve", 0, 1),
        ("bind", 0, 1),
        ("sign", 0, 1),
        ("skip", 1, 4),
        ("split", 28, 4),
    ]
    assert (log[3]["file"], log[3]["sha256"]) == ("a", hashlib.sha256(b"a").hexdigest())
    assert log[3]["evidence"] == hashlib.sha256(site.read("a.tuned.sig")).hexdigest()

    head = hashlib.sha256(encoded("hbsign log", status(site)["fingerprint"] + "-origin")).digest()
    for entry in log:
        cells = [entry[name] for name in ("sequence", "time_us", "event", "index", "count")]
        cells += [entry.get("file", "").encode(), bytes.fromhex(entry.get("sha256", ""))]
        cells += [entry.get("request_id", "").encode(), entry.get("detail", "")]
        cells += [bytes.fromhex(entry.get("evidence", "")), head]
        head = hashlib.sha256(encoded("hbsign log entry", *cells)).digest()
        assert entry["hash"] == head.hex()


def test_signatures_of_every_format_are_found_in_the_log(site):
    site.keygen()
    files = [sign(site, name, "--format", name)["signature_file"] for name in ("raw", "lms", "image", "cms", "cose")]
    files.append(sign(site, "a", "--tune", 4)["signature_file"])
    site("cert", "self-sign", "--key", "key", "--subject", "CN=Root", "-o", "root.pem")
    assert findings(site, *files, "root.pem", files[0]) == ["logged"] * 8


def test_only_signatures_that_verify_count(hbsign):
    hbsign.keygen()
    sign(hbsign, "a")
    hbsign.write("forged", "other content")
    hbsign.write("forged.sig", hbsign.read("a.sig")[:-1] + b"?")
    hbsign.write("junk.sig", "junk")
    assert findings(hbsign, "a.sig", "forged.sig", "junk.sig", code=1) == ["logged", "unverified", "unverified"]
    hbsign("audit", "key", "missing.sig", code=2)
    assert status(hbsign)["state"] == "active"


def test_indices_that_were_split_off_are_foreign(hbsign, new_hbsign):
    hbsign.keygen()
    second = new_hbsign("second")
    second("key", "import", "key", split(hbsign, second, 8))
    sign(second, "a")
    assert findings(hbsign, second.dir / "a.sig", code=1) == ["foreign"]


def test_an_index_used_twice_freezes_the_key(hbsign, new_hbsign):
    hbsign.keygen()
    clone = whole_machine_clone(hbsign, new_hbsign("clone"))
    sign(hbsign, "a")
    sign(clone, "b")
    assert findings(hbsign, clone.dir / "b.sig", "missing.sig", code=4) == ["reused"]
    sign(hbsign, "c", code=4)
    assert "used twice" in hbsign("log", "key").stdout
    hbsign("key", "retire", "key")


def behind_another_entry(container, _):
    image = Image(container)
    return image.with_unprotected([(TLV_SIGNATURE["xmss"], b""), *image.unprotected])


def behind_another_signer(container, logged):
    cms = SignedData(container)
    cms.signers.children.insert(0, SignedData(logged).signer)
    return cms.root.der()


def as_pem_below_an_images_magic(container, _):
    return b"\x3d\xb8\xf3\x96\n-----BEGIN CMS-----\n" + base64.encodebytes(container) + b"-----END CMS-----\n"


@pytest.mark.parametrize(
    "format, disguise, expected",
    [
        ("image", behind_another_entry, ["reused"]),
        ("cms", behind_another_signer, ["logged", "reused"]),
        ("cms", as_pem_below_an_images_magic, ["reused"]),
        ("cose", lambda container, _: b"\xd8\x12" + container[1:], ["reused"]),  # The tag in its longer form.
    ],
)
def test_unsigned_bytes_cannot_hide_a_reuse(hbsign, new_hbsign, format, disguise, expected):
    hbsign.keygen()
    clone = whole_machine_clone(hbsign, new_hbsign("clone"))
    logged = hbsign.read(sign(hbsign, "a", "--format", format)["signature_file"])
    reused = clone.read(sign(clone, "b", "--format", format)["signature_file"])
    assert findings(hbsign, hbsign.write("published", disguise(reused, logged)), code=4) == expected


def test_a_signature_that_the_log_does_not_know_freezes_the_key_beyond_its_index(hbsign, new_hbsign):
    hbsign.keygen()
    clone = whole_machine_clone(hbsign, new_hbsign("clone"))
    clone("key", "advance", "key", "--to", 9)
    sign(clone, "b")
    assert findings(hbsign, clone.dir / "b.sig", code=4) == ["unknown"]
    sign(hbsign, "a", code=4)
    hbsign("key", "recover", "key", "--to", 9, code=2)
    hbsign("key", "recover", "key", "--to", 10)
    assert findings(hbsign, clone.dir / "b.sig", code=1) == ["skipped"]


@pytest.mark.parametrize("suffix", ["", "-wal", "-shm"])
def test_the_open_store_is_never_read_as_an_input_which_would_drop_its_locks(hbsign, suffix):
    hbsign.keygen()
    (hbsign.dir / "link").symlink_to(f"{hbsign.store}{suffix}")
    for command in ("audit", "key"), ("sign", "--key", "key"):
        assert "a file of the store" in hbsign.json(*command, "link", code=2)["error"]
    assert hbsign.json("audit", "key")["pending"] == 0


def test_every_range_in_the_store_is_audited(hbsign, new_hbsign):
    hbsign.keygen()
    second = new_hbsign("second")
    for name in "key", "other":
        second("key", "import", name, split(hbsign, second, 8, name=name))
    clone = whole_machine_clone(second, new_hbsign("clone"))
    sign(second, "ours", key="other")
    sign(clone, "theirs", key="other")
    assert findings(second, "ours.sig") == ["logged"]
    assert findings(second, clone.dir / "theirs.sig", code=4) == ["reused"]
    assert status(second)["reused"] and status(second, "other")["reused"]


def test_a_signature_that_could_not_be_checked_is_not_clean(hbsign):
    hbsign.keygen()
    sign(hbsign, "a", "--prehash", "sha384")
    assert findings(hbsign, "a.sig", code=1) == ["unverified"]
    assert findings(hbsign, "a.sig", "--prehash", "sha384") == ["logged"]


def test_a_log_with_a_gap_is_never_clean(hbsign):
    hbsign.keygen()
    shutil.rmtree(hbsign.witness)
    hbsign("key", "recover", "key", "--to", 4, "--end", 32, "--no-witness")
    head = hbsign.json("log", "key", "--export", "log")["head"]
    for source in ["key"], ["--pub", "key.pub"], ["--pub", "key.pub", "--log", "log", "--head", head]:
        summary = hbsign.json("audit", *source, code=1)
        assert (summary["clean"], summary["gaps"]) == (False, 1) and "gaps" in summary["error"]


def test_a_complete_audit_wants_every_signature_of_its_period(hbsign):
    hbsign.keygen()
    for name, year in ("a", 2031), ("b", 2032), ("c", 2033):
        hbsign("sign", "--key", "key", hbsign.write(name, name).name, env=on_date(f"{year}-06-30"))
    for source in ["key"], ["--pub", "key.pub"]:
        *lines, _ = hbsign("--json", "audit", *source, "--complete", "b.sig", code=1).records
        assert [(line["file"], line["finding"]) for line in lines] == [
            ("b.sig", "logged"),
            ("a", "unpublished"),
            ("c", "unpublished"),
        ]
        period = ("--since", "2032-06-30", "--until", "2032-06-30")
        summary = hbsign("--json", "audit", *source, "--complete", *period, "b.sig").records[-1]
        assert summary["signatures"] == 1 and list(summary["signatures_by"].values()) == [1]
    hbsign("audit", "key", "--since", "2033-01-01", "--until", "2032-01-01", code=2)


def test_with_no_name_log_and_audit_cover_every_key(hbsign):
    for key, year in ("one", 2031), ("two", 2032):
        hbsign.keygen(key)
        hbsign("sign", "--key", key, hbsign.write(key, key), env=on_date(f"{year}-01-01"))
    entries = hbsign("--json", "log", "--event", "sign").records
    assert [entry["key"] for entry in entries] == ["one", "two"]
    assert hbsign("--json", "log", "--event", "sign", "--since", "2031-06-01").records == entries[1:]
    assert [(one["key"], one["signatures"]) for one in hbsign("--json", "audit").records] == [("one", 1), ("two", 1)]
    next(hbsign.witness.glob(status(hbsign, "one")["fingerprint"] + "-origin")).unlink()
    assert [one.get("clean") for one in hbsign("--json", "audit", code=4).records] == [None, True]


def test_with_no_name_no_key_is_clean_in_a_store_that_is_damaged_as_a_whole(hbsign):
    for key in "one", "two":
        hbsign.keygen(key)
    with closing(sqlite3.connect(hbsign.store)) as store, store:
        store.execute("INSERT INTO hbsign_splits VALUES (99, 0, 1, '', '', 0, x'00')")
    records = hbsign("--json", "audit", code=4).records
    assert [(one["key"], "is damaged" in one["error"]) for one in records] == [("one", True), ("two", True)]
