"""log, and audit of published signatures."""

import base64
import hashlib

import pytest

from cli.formats.layouts import TLV_SIGNATURE, Image, SignedData
from cli.steps import encoded, sign, split, status, whole_machine_clone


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
    assert findings(hbsign, "a.sig", "forged.sig", "junk.sig") == ["logged", "unverified", "unverified"]
    hbsign("audit", "key", "missing.sig", code=2)
    assert status(hbsign)["state"] == "active"


def test_indices_that_were_split_off_are_foreign(hbsign, new_hbsign):
    hbsign.keygen()
    second = new_hbsign("second")
    second("key", "import", "key", split(hbsign, second, 8))
    sign(second, "a")
    assert findings(hbsign, second.dir / "a.sig") == ["foreign"]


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
    assert findings(hbsign, clone.dir / "b.sig") == ["skipped"]


@pytest.mark.parametrize("suffix", ["", "-wal", "-shm"])
def test_the_open_store_is_never_read_as_an_input_which_would_drop_its_locks(hbsign, suffix):
    hbsign.keygen()
    (hbsign.dir / "link").symlink_to(f"{hbsign.store}{suffix}")
    for command in ("audit", "key"), ("sign", "--key", "key"):
        assert "a file of the store" in hbsign.json(*command, "link", code=2)["error"]
    assert hbsign.json("audit", "key")["pending"] == 0
