"""Who opens a key that has custodians, and who does not."""

import shutil
from dataclasses import replace
from itertools import combinations

import pytest

from cli.custodians.people import THREE, Seal, ceremony, combined, key_of, passphrase, present
from cli.formats.layouts import SAMPLES
from cli.formats.test_every_form import FORMS
from cli.keep_store import KEPT, PASSPHRASE
from cli.steps import NOWHERE, events, sign, split, status, verify

FIVE = (*THREE, "operations", "legal")


@pytest.mark.parametrize("names, quorum", [(THREE, 2), pytest.param(FIVE, 3, marks=pytest.mark.slow)])
def test_every_quorum_signs_and_no_smaller_set_does(hbsign, names, quorum):
    ceremony(hbsign, names=names, quorum=quorum)
    assert status(hbsign).items() >= {"custodians": list(names), "quorum": quorum, "sealed": True}.items()
    for few in (some for size in range(quorum) for some in combinations(names, size)):
        assert f"needs {quorum} of" in sign(hbsign, "a", *present(hbsign, *few), code=5)["error"]
        if few:
            padded = few + few[:1] * (quorum - len(few))
            assert "twice" in sign(hbsign, "a", *present(hbsign, *padded), code=5)["error"]
    for index, some in enumerate(combinations(names, quorum)):
        assert verify(hbsign, sign(hbsign, f"file-{index}", *present(hbsign, *reversed(some))))["index"] == index


@pytest.mark.parametrize("names, quorum", [(THREE, 2), pytest.param(FIVE, 3, marks=pytest.mark.slow)])
def test_botan_gets_the_data_key_from_every_quorum_of_shares_and_from_no_fewer(hbsign, pyhsslms, names, quorum):
    ceremony(hbsign, names=names, quorum=quorum)
    seal = Seal.of(hbsign)
    shares = [seal.share(name) for name in names]
    assert [share[0] for share in shares] == list(range(1, len(names) + 1))
    (data_key,) = {combined(*some) for some in combinations(shares, quorum)}
    clear = seal.opened_with(data_key)
    seed, keys = clear[33:81], clear[81:]
    assert pyhsslms.lms_public_key("5/4", seed[:32], seed[32:]) == seal.key[1][4:]
    assert keys == b"".join(key_of(name, settings) for name, settings, _ in seal.custodians)

    for few in combinations(shares, quorum - 1):
        assert seal.opened_with(combined(*few) if len(few) > 1 else few[0][1:]) is None
    stored = hbsign.store.read_bytes()
    assert not any(secret in stored for secret in (data_key, seed[:32], keys[:32], *shares))


def test_one_wrong_passphrase_or_stranger_is_refused_even_beside_a_quorum(hbsign):
    ceremony(hbsign)
    quorum = present(hbsign, "security", "release")
    wrong = sign(hbsign, "a", *quorum, "--custodian", "quality=release.pass", code=5)
    assert 'wrong passphrase of custodian "quality"' in wrong["error"]
    assert "no custodian" in sign(hbsign, "a", *quorum, *present(hbsign, "mallory"), code=5)["error"]
    assert "no terminal" in sign(hbsign, "a", *quorum[:2], "--custodian", "quality", code=5)["error"]
    assert "needs 2 of" in sign(hbsign, "a", "--passphrase-file", "security.pass", code=5)["error"]
    assert "--custodian" in sign(hbsign, "a", *quorum, "-o", "release.pass", "--force", code=2)["error"]
    assert status(hbsign)["next_index"] == 0


def test_a_leaver_opens_nothing_even_with_an_old_share_and_the_absent_keep_their_passphrases(hbsign):
    ceremony(hbsign)
    old = Seal.of(hbsign)
    change = ("--remove", "release", *present(hbsign, "operations", option="--add"))
    hbsign("key", "custodians", "key", *change, *present(hbsign, "security"), code=5)
    done = hbsign.json("key", "custodians", "key", *change, *present(hbsign, "security", "release"))
    assert (done["custodians"], done["quorum"]) == (["security", "quality", "operations"], 2)
    assert events(hbsign)[-1] == "custodians"
    assert not any(share in hbsign.store.read_bytes() for _, _, share in old.custodians)
    sign(hbsign, "a", *present(hbsign, "security", "release"), code=5)
    verify(hbsign, sign(hbsign, "a", *present(hbsign, "quality", "operations")))

    new = Seal.of(hbsign)
    assert new.opened_with(combined(old.share("release"), new.share("security"))) is None
    assert new.opened_with(combined(old.share("release"), old.share("security"))) is None
    replace(new, custodians=[*new.custodians, old.custodians[1]]).put(hbsign)
    assert "sealed seed" in sign(hbsign, "b", *present(hbsign, "security", "release"), code=4)["error"]


def test_a_writer_of_the_store_cannot_lower_the_quorum_or_add_a_custodian(hbsign):
    ceremony(hbsign)
    true = Seal.of(hbsign)
    replace(true, quorum=1).put(hbsign)
    for some in THREE[:1], THREE[:2]:
        assert "sealed seed" in sign(hbsign, "a", *present(hbsign, *some), code=4)["error"]

    # The writer is a custodian too, and gives a second name a copy of that share.
    forged = Seal.of(hbsign)
    forged.quorum = 2
    forged.add("mallory", true.share("security"))
    forged.put(hbsign)
    assert "sealed seed" in sign(hbsign, "a", *present(hbsign, "security", "mallory"), code=4)["error"]

    for quorum in 0, 4:
        replace(true, quorum=quorum).put(hbsign)
        sign(hbsign, "a", *present(hbsign, "security"), code=4)
    true.put(hbsign)
    assert sign(hbsign, "a", *present(hbsign, "security", "release"))["index"] == 0


def test_a_bad_ceremony_is_refused_before_anyone_types_and_makes_no_key(hbsign):
    two = ("--custodian", "a", "--custodian", "b")
    many = [word for number in range(33) for word in ("--custodian", f"c{number}")]
    for options, cause in [
        (two, "need a quorum"),
        (("--quorum", 1), "no custodians"),
        ((*two, "--quorum", 0), "cannot be"),
        ((*two, "--quorum", 3), "more than the 2"),
        ((*two, "--custodian", "a", "--quorum", 2), "twice"),
        ((*two, "--quorum", 2, "--no-passphrase"), "contradicts"),
        ((*two, "--quorum", 2, "--passphrase-file", "p"), "contradicts"),
        ((*many, "--quorum", 2), "at most 32"),
        (("--custodian", "a=", "--quorum", 1), "empty name"),
        *((("--custodian", name, "--quorum", 1), "cannot be named") for name in ("=p", "a\x1b", "a,b", "a ", "x" * 65)),
    ]:
        assert cause in hbsign.json("keygen", "key", *options, code=2)["error"]
    assert not hbsign.store.exists()

    hbsign.write("short", "seven77")
    first = (*present(hbsign, "a"), "--quorum", 2, "--custodian")
    assert "8 characters" in hbsign.json("keygen", "key", *first, "b=short", code=2)["error"]
    assert "same passphrase" in hbsign.json("keygen", "key", *first, "b=a.pass", code=2)["error"]
    assert hbsign("status", "--json").records == []


def test_a_change_that_would_lose_or_weaken_the_key_by_mistake_is_refused(hbsign):
    ceremony(hbsign, names=("ann", "Zoë B."), quorum=2)
    both = present(hbsign, "ann", "Zoë B.")
    for options, cause in [
        ((), "no change"),
        (("--remove", "ann"), "more than the 1"),
        (("--remove", "bob"), "no custodian"),
        (("--add", "ann"), "twice"),
        (("--add", "bob=ann.pass", *both), "same passphrase"),
    ]:
        assert cause in hbsign.json("key", "custodians", "key", *options, code=2)["error"]
    assert "--no-custodians" in hbsign.json("key", "passwd", "key", "--no-passphrase", *both, code=2)["hint"]
    assert events(hbsign) == ["keygen"]

    hbsign("key", "passwd", "key", "--no-passphrase", "--no-custodians", *both)
    assert "custodians" not in status(hbsign)
    assert "not sealed" in sign(hbsign, "a", *both, code=5)["error"]


def test_a_custodian_changes_a_passphrase_by_leaving_and_joining(hbsign):
    ceremony(hbsign, names=("ann",), quorum=1)
    hbsign.write("new", "another passphrase")
    hbsign("key", "custodians", "key", "--remove", "ann", "--add", "ann=new", *present(hbsign, "ann"))
    sign(hbsign, "a", *present(hbsign, "ann"), code=5)
    sign(hbsign, "a", "--custodian", "ann=new")


def test_a_bundle_keeps_the_custodians_and_each_site_then_changes_its_own(hbsign, new_hbsign):
    ceremony(hbsign)
    there = new_hbsign("there")
    bundle = split(hbsign, there, 8, *present(hbsign, "security", "release"))
    assert passphrase("security").encode() not in bundle.read_bytes()
    there("key", "import", "key", bundle, *present(there, "quality"), code=5)
    quorum = present(there, "quality", "release")
    assert there.json("key", "import", "key", bundle, *quorum)["custodians"] == list(THREE)
    there("key", "custodians", "key", "--remove", "release", "--quorum", 1, *quorum)
    assert verify(there, sign(there, "a", *present(there, "security")), hbsign.dir / "key.pub")["index"] == 24
    assert status(hbsign)["quorum"] == 2


@pytest.mark.parametrize("release", [pytest.param("format-1", marks=pytest.mark.slow), "format-2"])
def test_a_released_key_is_given_to_custodians(hbsign, release):
    shutil.copytree(KEPT / release, hbsign.dir, dirs_exist_ok=True)
    hbsign.store, hbsign.witness = hbsign.dir / "store.db", hbsign.dir / "witness"
    hbsign.env["HBSIGN_PASSPHRASE"] = PASSPHRASE
    assert "no custodian" in sign(hbsign, "new", *present(hbsign, "ann"), key="hss", code=5)["error"]
    hbsign("key", "custodians", "hss", *present(hbsign, "ann", "bob", option="--add"), "--quorum", 2)
    sign(hbsign, "new", key="hss", code=5)
    both = present(hbsign, "ann", "bob")
    verify(hbsign, sign(hbsign, "new", *both, key="hss"), "hss.pub")
    assert hbsign.json("audit", "hss", "--authenticate", *both)["clean"]


def test_another_signers_key_is_taken_over_by_custodians(hbsign, pyhsslms):
    seed, identifier = bytes(range(32)), bytes(range(16))
    hbsign.write("old", bytes(8) + b"\x53".ljust(8, b"\xff") + seed + identifier)
    hbsign.write("key.pub", (1).to_bytes(4) + pyhsslms.lms_public_key("5/4", seed, identifier))
    origin = ("--from", "hash-sigs", "--pub", "key.pub", "--margin", 1)
    hbsign("key", "import", "key", "old", *origin, *present(hbsign, "ann"), "--quorum", 1)
    hbsign("key", "split", "key", "--count", 1, "--for", NOWHERE, "-o", "bundle", code=5)
    assert sign(hbsign, "a", *present(hbsign, "ann"))["index"] == 1
    hbsign("verify", "--pub", "key.pub", "--scheme", "hss", "a")


@pytest.mark.slow
@pytest.mark.parametrize("form", [*FORMS.values(), "--format lms", "--format cose", "--format mcuboot-lms"])
def test_a_quorum_signs_in_every_format(site, form):
    ceremony(site, params="10/8" if "mcuboot-lms" in form else "5/4")
    site.write("file", (SAMPLES / "hss.img").read_bytes()[0 if "--add-signature" in form else 1 :])
    sign(site, "file", *form.split(), *present(site, "quality"), code=5)
    assert sign(site, "file", *form.split(), *present(site, "quality", "release"))["index"] == 0


@pytest.mark.slow
def test_a_quorum_issues_certificates(hbsign):
    ceremony(hbsign)
    call = ("cert", "request", "--key", "key", "--subject", "root", "-o", "root.csr")
    hbsign(*call, *present(hbsign, "quality"), code=5)
    hbsign(*call, *present(hbsign, "quality", "release"))
    assert status(hbsign)["next_index"] == 1


def test_the_passphrase_of_a_leaver_does_not_come_back(hbsign):
    ceremony(hbsign)
    change = ("key", "custodians", "key", *present(hbsign, "security", "release"), "--remove", "release")
    assert "same passphrase" in hbsign.json(*change, "--add", "operations=release.pass", code=2)["error"]
    assert "has now" in hbsign.json(*change, "--add", "release=release.pass", code=2)["error"]
