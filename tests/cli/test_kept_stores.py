"""What earlier releases wrote still opens, whole. keep_store.py makes a release's folder."""

import json
import shutil

import pytest

from cli.keep_store import CERTIFICATE, KEPT, PASSPHRASE, RETRIES
from cli.steps import pin_in_place, restore, sign, snapshot, status, verify


@pytest.fixture(params=sorted(folder.name for folder in KEPT.glob("format-*")))
def kept(request, hbsign):
    shutil.copytree(KEPT / request.param, hbsign.dir, dirs_exist_ok=True)
    hbsign.store, hbsign.witness = hbsign.dir / "store.db", hbsign.dir / "witness"
    hbsign.env["HBSIGN_PASSPHRASE"] = PASSPHRASE
    if request.param >= "format-3":  # Its witness is pinned, and has been copied.
        for key, then in json.loads(hbsign.read("expected.json")).items():
            assert [entry["hash"] for entry in hbsign("log", key, "--json").records] == then["log"]
        pin_in_place(hbsign.witness)
    return hbsign


def test_its_keys_and_logs_read_as_they_did_and_go_on_signing(kept):
    for key, then in json.loads(kept.read("expected.json")).items():
        assert kept.json("status", key).items() >= then["status"].items()
        assert [entry["hash"] for entry in kept("log", key, "--json").records] == then["log"]
        assert kept.json("audit", key)["clean"]
        if then["status"]["state"] == "active":
            signed = sign(kept, f"new-{key}", key=key)
            assert verify(kept, signed, f"{key}.pub")["index"] == then["status"]["next_index"]


def test_its_requests_return_the_signatures_of_then(kept):
    for output, call in RETRIES.items():
        then = kept.read(output)
        (kept.dir / output).unlink()
        kept(*call)
        assert kept.read(output) == then


def test_its_exported_job_is_searched_and_finished(kept):
    kept("search", "job.json", "-o", "now.json")
    assert json.loads(kept.read("now.json")).items() >= json.loads(kept.read("result.json")).items()
    signed = sign(kept, "message", "--tune", 10, "--request-id", "job", "--results", "result.json", key="hss")
    verify(kept, signed, "hss.pub")


@pytest.mark.parametrize("kept", ["format-1"], indirect=True)
def test_its_signatures_name_no_signer_and_the_audit_says_so(kept):
    assert "nothing says who made them" in kept("audit", "hss", "--authenticate").stderr


def test_its_bundle_imports_into_its_destination(kept):
    kept.store = kept.dir / "backup.db"
    kept("key", "import", "hss", "hss.bundle")
    assert verify(kept, sign(kept, "new", key="hss"), "hss.pub")["index"] == 1024 - 40


@pytest.mark.parametrize("kept", ["format-2"], indirect=True)
def test_its_certificate_comes_back_and_its_pinned_witness_knows_that_it_has_moved(kept):
    then = kept.read("root.crt")
    kept(*CERTIFICATE, "--force")
    assert kept.read("root.crt") == then
    kept("audit", "hss", "--authenticate")

    kept.witness = kept.dir / "pinned"
    sign(kept, "new", key="hss", code=4)
    kept("key", "recover", "hss", "--moved", "--head", json.loads(kept.read("expected.json"))["hss"]["log"][-1])
    verify(kept, sign(kept, "new", key="hss"), "hss.pub")


def test_its_destination_has_an_id_that_checks_out_and_imports_by_it(kept):
    there = ("--store", "backup.db")
    kept("key", "split", "xmssmt", "--count", 4, "--for", kept.json("init", *there)["store_id"], "-o", "new.bundle")
    assert kept.json("key", "import", "xmssmt", "new.bundle", *there)["remaining"] == 4


def test_its_entries_reach_the_witness_at_the_first_change_and_come_back_from_there(kept):
    old = snapshot(kept, "old.db")
    assert verify(kept, sign(kept, "new", key="hss"), "hss.pub") and status(kept, "hss")["pinned"]
    audited = kept("--json", "audit", "--pub", "hss.pub", "--witness", kept.witness, "plain.sig", "new.sig", code=1)
    assert [line.get("finding") for line in audited.records] == ["unverified", "logged", None]  # "plain" is missing.
    log = kept("log", "hss", "--json").records
    restore(kept, old)
    kept("key", "recover", "hss")
    assert kept("log", "hss", "--json").records[:-1] == log
    then = kept.read("tuned.img")
    kept(*RETRIES["tuned.img"], "--force")
    assert kept.read("tuned.img") == then and kept.json("audit", "hss")["clean"]
