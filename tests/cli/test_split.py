"""key split, and key import of its bundles."""

import hashlib
import shutil
import stat

import pytest

from cli.steps import NOWHERE, events, restore, sign, snapshot, split, status, store_id, verify
from crash.shim import Shim, pretend

SEALED = {"HBSIGN_PASSPHRASE": "correct horse"}


def test_a_split_range_signs_in_its_new_store_and_nowhere_else(site, new_site):
    public_key = site.keygen("key", "5/4", "--formats", "raw")
    second = new_site("second")
    bundle = split(site, second, 10)
    assert stat.S_IMODE(bundle.stat().st_mode) == 0o600
    second("key", "import", "key", bundle, "--pub", public_key)

    assert verify(second, sign(second, "a"), public_key)["index"] == 22
    sign(second, "b", "--format", "image", code=2)
    site("key", "advance", "key", "--to", 22)
    sign(site, "a", code=3)
    assert events(site)[1] == "split"
    assert events(second)[0] == "import"


def test_a_whole_key_moves_between_stores_that_share_a_witness(hbsign, new_hbsign):
    hbsign.keygen()
    second, third = new_hbsign("second"), new_hbsign("third")
    second.witness = third.witness = hbsign.witness
    second("key", "import", "key", split(hbsign, second, 32))
    third("key", "import", "key", split(second, third, 32))
    assert [status(user)["remaining"] for user in (hbsign, second, third)] == [0, 0, 32]


def test_a_bundle_imports_only_into_its_store_and_only_once(site, new_site):
    site.keygen()
    second, third = new_site("second"), new_site("third")
    bundle = split(site, second, 8)
    store_id(third)
    assert "is for store" in third.json("key", "import", "key", bundle, code=2)["error"]
    site("key", "import", "again", bundle, code=2)
    second("key", "import", "key", bundle)
    assert "already holds" in second.json("key", "import", "again", bundle, code=2)["error"]
    second("key", "import", "more", split(site, second, 8, name="more"))
    assert sign(second, "a", key="more")["index"] == 16


def test_a_copy_or_restore_of_the_destination_cannot_import_again(hbsign, new_hbsign):
    hbsign.keygen()
    second = new_hbsign("second")
    bundle = split(hbsign, second, 8)
    before = snapshot(second, "before")
    second("key", "import", "key", bundle)

    second("key", "import", "key", bundle, "--store", before, code=4)
    second("key", "import", "key", bundle, "--store", before, "--witness", "elsewhere", code=4)
    restore(second, before)
    second("key", "import", "key", bundle, code=4)
    for record in second.witness.glob(f"{status(hbsign)['fingerprint']}-*"):
        record.unlink()
    second("key", "import", "key", bundle, code=4)
    shutil.rmtree(second.witness)
    second("init", code=4)
    second("key", "import", "key", bundle, code=4)


def test_a_bundle_whose_write_failed_is_written_by_the_same_command(site, new_site):
    site.keygen()
    second = new_site("second")
    call = ("key", "split", "key", "--count", 8, "--for", store_id(second), "-o")
    site(*call, "-", under=["sh", "-c", 'exec "$@" >/dev/full', "sh"], code=6)
    assert site.json(*call, "bundle")["remaining"] == 24
    assert site.json(*call, "copy", "--again")["remaining"] == 24
    assert site.read("copy") == site.read("bundle")
    site(*call, "bundle", code=2)
    assert site.json(*call, "next")["remaining"] == 16
    assert second.json("key", "import", "key", site.dir / "bundle")["next_index"] == 24


def test_repeating_a_split_loses_no_range(hbsign):
    hbsign.keygen()
    call = ("key", "split", "key", "--count", 8, "--for", NOWHERE, "-o")
    hbsign(*call, "first")
    assert "indices 24 to 31" in hbsign.json(*call, "first", "--force", code=2)["error"]
    assert hbsign.json(*call, "second")["first_index"] == 16

    hbsign(*call, "copy", "--first-index", 24, code=2)
    hbsign(*call, "copy", "--again", "--first-index", 8, code=2)
    hbsign(*call, hbsign.write("other", "other"), "--again", code=2)
    assert hbsign.json(*call, "copy", "--again", "--first-index", 24)["remaining"] == 16
    assert hbsign.read("copy") == hbsign.read("first")


def test_a_url_in_place_of_an_id_or_a_name_keeps_its_password(hbsign):
    hbsign.keygen()
    url = "postgresql://user:S3CRET@127.0.0.1/store"
    for call in ("key", "split", "key", "--count", 1, "--for", url, "-o", "bundle"), ("status", url), ("keygen", url):
        assert "S3CRET" not in hbsign(*call, code=2).stderr


def test_a_split_that_cannot_be_is_refused_before_anything_leaves(hbsign):
    hbsign.keygen()
    for count, destination in ((33, NOWHERE), (0, NOWHERE), (1, "typo"), (1, store_id(hbsign))):
        hbsign("key", "split", "key", "--count", count, "--for", destination, "-o", "bundle", code=2)
    hbsign("key", "split", "key", "--count", 1, "--for", NOWHERE, "-o", "bundle", "--again", code=2)
    assert status(hbsign)["remaining"] == 32


@pytest.mark.parametrize(
    ("params", "capacity", "upper"),
    [("5/4,5/8", 2**10, slice(0, 4 + 2348 + 56)), ("XMSSMT-SHA2_20/4_256", 2**20, slice(3 + 32 + 72 * 32, None))],
)
def test_both_sides_of_a_split_inside_a_tree_share_its_upper_signatures(hbsign, new_hbsign, params, capacity, upper):
    public_key = hbsign.keygen("key", params)
    second = new_hbsign("second")
    second("key", "import", "key", split(hbsign, second, 40))
    hbsign("key", "advance", "key", "--to", capacity - 41)
    assert verify(hbsign, sign(hbsign, "a"))["index"] == capacity - 41
    assert verify(second, sign(second, "b"), public_key)["index"] == capacity - 40
    assert hbsign.read("a.sig")[upper] == second.read("b.sig")[upper]
    assert hbsign.read("a.sig")[upper][100:1000] in hbsign.read("bundle")


@pytest.mark.sanitized
def test_a_bundle_is_sealed_as_its_key_is_and_cannot_be_altered(hbsign, new_hbsign):
    second = new_hbsign("second")
    hbsign.env |= SEALED
    hbsign("keygen", "key", "--params", "5/4")
    bundle = split(hbsign, second, 8)
    second("key", "import", "key", bundle, code=5)
    second("key", "import", "key", bundle, env={"HBSIGN_PASSPHRASE": "wrong"}, code=5)

    good = bundle.read_bytes()
    first_index = b"\0\0\0\0\x08" + (24).to_bytes(8)
    widened = good[:-32].replace(first_index, first_index[:-1] + b"\0")
    assert widened != good[:-32]
    for content, cause in (
        (b"", "not an hbsign bundle"),
        (good[:-1], "damaged"),
        (good[:99] + bytes([good[99] ^ 1]) + good[100:], "damaged"),
        (widened + hashlib.sha256(widened).digest(), "altered"),
    ):
        bad = second.write("bad", content)
        assert cause in second.json("key", "import", "key", bad, env=SEALED, code=2)["error"]

    second("key", "import", "key", bundle, env=SEALED)
    assert status(second)["sealed"]


def test_force_lets_no_other_command_replace_a_bundle(hbsign):
    hbsign.keygen()
    call = ("key", "split", "key", "--count", 8, "--for", NOWHERE, "-o", "bundle")
    hbsign(*call)
    bundle = hbsign.read("bundle")
    hbsign("pubkey", "key", "-o", "bundle", "--force", code=2)
    hbsign(*call, "--again", "--force")
    assert hbsign.read("bundle") == bundle


@pytest.mark.parametrize("force", [(), ("--force",)])
def test_a_split_that_is_killed_as_it_names_its_bundle_leaves_no_copy_of_the_seed(hbsign, force):
    hbsign.keygen()
    (hbsign.dir / "out").mkdir()
    if force:
        hbsign.write("out/bundle", "in the way")
    call = ("key", "split", "key", "--count", 8, "--for", NOWHERE, "-o", "out/bundle", *force)
    hbsign(*call, code=-9, env=Shim(hbsign.dir, hbsign.home / "trace", only="link", fault="kill", at=0).env())
    assert list((hbsign.dir / "out").iterdir()) == []
    assert hbsign.json(*call)["remaining"] == 24


def test_a_file_system_without_unnamed_files_gets_the_same_outputs(hbsign):
    hbsign.env |= {name: str(value) for name, value in pretend(no_tmpfile=1).items()}
    hbsign.keygen()
    hbsign.write("bundle.partial", "left by a kill")
    for again in (), ("--again", "--force"):
        hbsign("key", "split", "key", "--count", 8, "--for", NOWHERE, "-o", "bundle", *again)
    assert sorted(path.name for path in hbsign.dir.iterdir()) == ["bundle", "key.pub"]
