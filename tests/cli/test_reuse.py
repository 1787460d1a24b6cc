"""A proven reuse marks a key for good."""

import pytest

from cli.steps import NOWHERE, restore, sign, snapshot, split, status, whole_machine_clone


@pytest.fixture
def reused(hbsign, new_hbsign):
    """A clone of store and witness has signed "b" with the index of "a"."""
    hbsign.keygen()
    clone = whole_machine_clone(hbsign, new_hbsign("clone"))
    sign(hbsign, "a")
    return clone.dir / sign(clone, "b")["signature_file"]


def test_only_an_accepted_reuse_signs_again_and_the_mark_stays(hbsign, reused):
    hbsign("audit", "key", reused, code=4)
    assert "--accept-reuse" in hbsign.json("key", "recover", "key", "--to", 1, code=4)["hint"]
    assert status(hbsign).items() >= {"state": "frozen", "reused": True}.items()
    sign(hbsign, "c", code=4)

    assert hbsign.json("key", "recover", "key", "--accept-reuse")["next_index"] == 16
    hbsign("key", "recover", "key", "--to", 17)
    assert status(hbsign).items() >= {"state": "active", "reused": True}.items()
    assert "reused" in hbsign("status").stdout
    signing = hbsign("sign", "--key", "key", "c", "--json")
    assert signing.record["reused"] and "index twice" in signing.stderr
    assert "index twice" in hbsign.json("audit", "key", code=4)["error"]
    hbsign("key", "split", "key", "--count", 1, "--for", NOWHERE, "-o", "bundle", code=4)
    hbsign("key", "retire", "key")
    assert status(hbsign)["reused"]


def test_a_restore_of_the_store_does_not_take_the_mark_away(hbsign, reused):
    before = snapshot(hbsign, "before")
    hbsign("audit", "key", reused, code=4)
    restore(hbsign, before)
    assert status(hbsign)["reused"]
    hbsign("key", "recover", "key", "--to", 5, code=4)


def test_a_stale_copy_that_proves_a_reuse_stops_the_current_store(hbsign, reused):
    stale = snapshot(hbsign, "stale")
    sign(hbsign, "c")
    hbsign("audit", "key", reused, "--store", stale, code=4)
    assert "used twice" in sign(hbsign, "d", code=4)["error"]


def test_the_mark_covers_the_keys_other_ranges_in_the_store(hbsign, new_hbsign, reused):
    second = new_hbsign("second")
    second("key", "import", "key", split(hbsign, second, 8))
    hbsign("key", "import", "back", split(second, hbsign, 2))
    hbsign("audit", "key", reused, code=4)
    hbsign("key", "import", "later", split(second, hbsign, 2, name="later"))
    for name in "back", "later":
        assert status(hbsign, name)["reused"]
        sign(hbsign, "c", key=name, code=4)


def test_no_bundle_is_written_again_after_a_reuse(hbsign, reused):
    again = ("key", "split", "key", "--count", 4, "--for", NOWHERE, "-o")
    assert "twice" not in hbsign(*again, "first").stderr
    hbsign("audit", "key", reused, code=4)
    hbsign("key", "recover", "key", "--accept-reuse")
    assert "would not carry that mark" in hbsign(*again, "second", "--again", code=4).stderr
    assert not (hbsign.dir / "second").exists()
