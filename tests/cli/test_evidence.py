"""An auditor with no store can check an exported log, and monitoring can check a key."""

import hashlib
import json
from contextlib import closing

import pexpect
import pytest

from cli.steps import whole_machine_clone
from harness.service import Service, grant

AUDIT = ("audit", "--pub", "key.pub", "--log")


def entry_hash(entry):
    """From docs/store-format.md."""

    def cell(value):
        kind = (int, str, bytes).index(type(value))
        data = value.to_bytes(8) if kind == 0 else value.encode() if kind == 1 else value
        return bytes([kind]) + len(data).to_bytes(4) + data

    def text(name):
        return entry.get(name, "")

    cells = ["hbsign log entry", entry["sequence"], entry["time_us"], entry["event"], entry.get("index", 0)]
    cells += [entry.get("count", 0), text("file").encode(), bytes.fromhex(text("sha256")), text("request_id").encode()]
    cells += [text("detail"), bytes.fromhex(text("evidence")), bytes.fromhex(entry["previous"])]
    return hashlib.sha256(b"".join(map(cell, cells))).hexdigest()


def rehashed(entries):
    chain, head = [], entries[0]["previous"]
    for number, entry in enumerate(entries, 1):
        chain.append(entry | {"sequence": number, "previous": head})
        head = chain[-1]["hash"] = entry_hash(chain[-1])
    return chain


@pytest.fixture
def exported(hbsign, new_hbsign):
    """An auditor who has the log, the public key and two releases; and the head, from the witness."""
    hbsign.keygen()
    for name in ("a", "b"):
        hbsign.write(name, name * 99 + "\1")
    hbsign("sign", "--key", "key", "a", "--tune", 4)
    hbsign("sign", "--key", "key", "b", "--format", "image", "--image-version", "1.2.3", "--security-counter", 4)
    head = hbsign.json("log", "key", "--export", "log")["head"]
    assert head == hbsign.json("status", "key")["head"]
    auditor = new_hbsign("auditor")
    for name in ("log", "key.pub", "a.tuned", "a.tuned.sig", "b.img"):
        auditor.write(name, hbsign.read(name))
    return auditor, head


def test_an_export_checks_with_no_store_however_it_was_saved(exported, hbsign):
    auditor, head = exported
    text = auditor.read("log").decode()
    auditor.write("windows", text.replace("\n", "\r\n").encode("utf-16"))
    auditor.write("sorted", "".join(json.dumps(json.loads(line), sort_keys=True) + "\n" for line in text.splitlines()))
    for log in ("log", "windows", "sorted"):
        *findings, summary = auditor("--json", *AUDIT, log, "--head", head.upper(), "a.tuned.sig", "b.img").records
        assert [(one["index"], one["finding"]) for one in findings] == [(0, "logged"), (1, "logged")]
        assert (summary["clean"], summary["log_entries"], summary["signatures"]) == (True, 6, 2)
    assert not auditor.store.exists()
    assert [json.loads(line) for line in text.splitlines()] == hbsign("--json", "log", "key").records


@pytest.mark.sanitized
def test_a_log_that_was_changed_rehashed_reordered_or_cut_short_is_found_out(exported, new_hbsign):
    auditor, head = exported
    entries = [json.loads(line) for line in auditor.read("log").splitlines()]
    assert rehashed(entries) == entries

    def changed(at, name):
        value = entries[at][name]
        other = value + 1 if isinstance(value, int) else value[:-2] + "00" if isinstance(value, str) else {}
        return [*entries[:at], entries[at] | {name: other if other != value else value[:-2] + "11"}, *entries[at + 1 :]]

    forgeries = {f"{name} of {at}": changed(at, name) for at in (0, 5) for name in entries[at]} | {
        "a key added": [*entries[:5], entries[5] | {"approved_by": ["ann"]}],
        "a key removed": [*entries[:5], {name: value for name, value in entries[5].items() if name != "by"}],
        "rehashed": rehashed(changed(1, "sha256")),
        "reordered": [entries[0], *entries[4:], *entries[1:4]],
        "an entry twice": [*entries, entries[5]],
        "a gap": entries[:1] + entries[4:],
        "cut short": entries[:4],
        "without its start": entries[4:],
        "empty": [],
    }
    assert {"by of 5", "output_sha256 of 5", "security_counter of 5", "time of 0"} <= set(forgeries)
    codes = {}
    for name, forged in forgeries.items():
        auditor.write("forged", "".join(json.dumps(entry) + "\n" for entry in forged))
        codes[name] = auditor(*AUDIT, "forged", "--head", head, code=None).code
    assert codes == dict.fromkeys(forgeries, 4)

    auditor.write("forged", auditor.read("log")[:-20])
    auditor(*AUDIT, "forged", "--head", head, code=4)
    auditor("audit", "--log", "log", "--head", head, "--pub", new_hbsign("other").keygen(), code=4)
    auditor(*AUDIT, "log", code=2)
    auditor(*AUDIT, "log", "--head", head[:-2], code=2)


def test_a_published_signature_that_the_log_lacks_is_found_out(exported, hbsign):
    auditor, head = exported
    hbsign("sign", "--key", "key", "a", "--format", "image")
    auditor.write("a.img", hbsign.read("a.img"))
    records = auditor("--json", *AUDIT, "log", "--head", head, "b.img", "a.img", code=4).records
    assert [record.get("finding") for record in records] == ["logged", "unknown", None]


def test_a_second_signature_for_a_logged_index_is_found_out(hbsign, new_hbsign):
    hbsign.keygen()
    clone = whole_machine_clone(hbsign, new_hbsign("clone"))
    for user in (hbsign, clone):
        user("sign", "--key", "key", user.write("fw", str(user.dir)))
    head = hbsign.json("log", "key", "--export", "log")["head"]
    records = hbsign("--json", *AUDIT, "log", "--head", head, clone.dir / "fw.sig", code=4).records
    assert records[0]["finding"] == "reused"


def test_an_export_by_server_is_the_local_one_and_keeps_any_file_name(hbsign, new_hbsign):
    hbsign.keygen()
    for name in ("caf\udce9", "caf\\xe9", 'é "\n'):
        hbsign("sign", "--key", "key", hbsign.write(name, "firmware").name, "--request-id", name)
    local = hbsign.json("log", "key", "--export", "log")
    with closing(Service(hbsign, {"grants": [grant()]})) as service:
        reader = service.client(new_hbsign("reader"))
        assert reader.json("log", "key", "--export", "log") == local
    assert reader.read("log") == hbsign.read("log")
    hbsign(*AUDIT, "log", "--head", local["head"])
    hbsign("log", "key", "--export", "log", code=2)
    hbsign("log", "key", "--export", "part", "--event", "sign", code=2)


def test_the_log_has_a_heading_request_ids_and_filters(hbsign):
    hbsign.keygen()
    hbsign.write("fw", "firmware")
    for request in ("build-1", "build-2"):
        hbsign("sign", "--key", "key", "fw", "--force", "--request-id", request)
    on_terminal = pexpect.run(f"{hbsign.binary} log key", env=hbsign.environment(), encoding="utf-8", timeout=120)
    heading, *lines = on_terminal.splitlines()
    assert lines == hbsign("log", "key").stdout.splitlines()
    assert heading.split()[:3] == ["ENTRY", "TIME", "EVENT"] and "build-2" in lines[-1]

    def sequences(*filters):
        return [entry["sequence"] for entry in hbsign("--json", "log", "key", *filters).records]

    assert sequences("--event", "sign") == [3, 5]
    assert sequences("--event", "sign", "--event", "keygen") == [1, 3, 5]
    assert sequences("--request-id", "build-2") == [4, 5]
    assert sequences("--index", 0, "--event", "reserve") == [2]
    hbsign("log", "key", "--event", "sing", code=2)


def test_status_check_tells_a_low_exhausted_or_frozen_key(hbsign, new_hbsign):
    for name in ("key", "other"):
        hbsign.keygen(name)
    with closing(Service(hbsign, {"grants": [grant(keys=["key", "other"])]})) as service:
        users = [hbsign, service.client(new_hbsign("monitor"))]

        def codes(*names):
            assert all(user("status", *names).code == 0 for user in users)
            (code,) = {user("status", "--check", *names, code=None).code for user in users}
            return code

        assert codes() == 0
        for index in (29, 32):
            hbsign("key", "advance", "key", "--to", index)
            assert (codes(), codes("key"), codes("other")) == (3, 3, 0)
        (record,) = hbsign.witness.glob(hbsign.json("status", "other")["fingerprint"] + "-origin")
        record.write_text("damaged")
        assert (codes(), codes("key"), codes("other")) == (4, 3, 4)
        assert [one["key"] for one in hbsign("--json", "status", "--check", code=4).records] == ["key", "other"]
