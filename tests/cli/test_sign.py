"""keygen, sign and status in ordinary use."""

import hashlib
import stat

import pytest

from cli.steps import events, sign, status, verify
from harness.peers import Signed


def raw_key(user):
    return user("pubkey", "key", "--format", "raw", "-o", "-").output


def test_a_signature_is_reported_in_full_and_a_peer_accepts_it(site, pyhsslms):
    site.keygen()
    signed = sign(site, "firmware", "--request-id", "r")
    assert signed | {"chain_steps": None} == {
        "key": "key",
        "index": 0,
        "remaining": 31,
        "signed_file": "firmware",
        "signature_file": "firmware.sig",
        "sha256": hashlib.sha256(b"firmware").hexdigest(),
        "chain_steps": None,
        "request_id": "r",
    }
    verify(site, signed)
    assert pyhsslms.verify(Signed("hss", raw_key(site), b"firmware", site.read("firmware.sig")))
    assert status(site)["fingerprint"] == hashlib.sha256(raw_key(site)).hexdigest()


def test_defaults_are_private_files_under_the_home_directory(hbsign):
    hbsign.store = hbsign.witness = None
    assert hbsign.json("keygen", "key", "--no-passphrase")["params"] == "LMS_SHA256_M32_H15/LMOTS_SHA256_N32_W4"
    verify(hbsign, sign(hbsign, "a"))
    made = [hbsign.home / ".local/share/hbsign/store.db", *(hbsign.home / ".local/state/hbsign/witness").iterdir()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in made] == [0o600] * 4


def test_global_options_go_before_or_after_the_command(hbsign):
    hbsign("--store", "other.db", "keygen", "key", "--params", "5/4", "--no-passphrase")
    assert hbsign("key", "advance", "key", "--to", 3, "--store", "other.db", "--json").record["next_index"] == 3
    assert hbsign("-q", "status", "--store", "other.db").stdout == ""


def test_a_key_is_used_to_its_last_index_and_no_further(site):
    site.keygen()
    names = [site.write(f"f{i}", f"content {i}").name for i in range(33)]
    assert "too few" in site("sign", "--key", "key", *names, code=3).stderr
    assert status(site)["next_index"] == 0

    result = site("sign", "--key", "key", "--json", *names[:24])
    singles = [site("sign", "--key", "key", "--json", name) for name in names[24:32]]
    records = result.records + [single.record for single in singles]
    assert [verify(site, signed)["index"] for signed in records] == list(range(32))
    assert "running low" in singles[-1].stderr
    assert "spent all 32" in sign(site, "f32", code=3)["error"]
    assert not (site.dir / "f32.sig").exists()
    assert (status(site)["state"], status(site)["remaining"]) == ("exhausted", 0)


def test_the_last_tenth_of_a_key_brings_a_warning(hbsign):
    hbsign.keygen()
    hbsign.write("a", "a")
    hbsign("key", "advance", "key", "--to", 27)
    assert hbsign("sign", "--key", "key", "a").stderr == ""
    assert "3 of 32" in hbsign("sign", "--key", "key", "a", "--force", "-q").stderr
    assert "active, low" in hbsign("status").stdout


@pytest.mark.parametrize(
    ("params", "boundaries"),
    [
        ("5/4,10/2,5/1", [2**5, 2**15, 2**20 - 2]),
        ("XMSSMT-SHA2_40/8_256", [2**5, 2**32, 2**40 - 2]),
        ("XMSSMT-SHA2_60/12_256", [2**32, 2**60 - 2]),
        (",".join(["5/1"] * 8), [2**35, 2**40 - 2]),
        (",".join(["10/1"] * 7), [2**63 - 3]),
    ],
)
def test_tree_boundaries_are_crossed_within_a_call_and_across_calls(hbsign, params, boundaries):
    hbsign.keygen("key", params)
    for name in "abc":
        hbsign.write(name, name)
    for boundary in boundaries:
        hbsign("key", "advance", "key", "--to", boundary - 1)
        # A batch may not take the key's last indices.
        calls = ["a", "b", "c"] if boundary == boundaries[-1] else ["ab", "c"]
        signed = [one for names in calls for one in hbsign("sign", "--key", "key", *names, "--force", "--json").records]
        assert [verify(hbsign, one)["index"] for one in signed] == [boundary - 1, boundary, boundary + 1]
    sign(hbsign, "a", "--force", code=3)


@pytest.mark.sanitized
def test_an_empty_file_and_standard_streams_are_signed(hbsign):
    hbsign.keygen()
    hbsign.write("empty", "")
    verify(hbsign, sign(hbsign, "empty"))
    piped = hbsign("sign", "--key", "key", "-", "--json", stdin=b"piped")
    assert '"index":1' in piped.stderr
    hbsign.write("piped.sig", piped.output)
    hbsign("verify", "--pub", "key.pub", "-", "--sig", "piped.sig", stdin=b"piped")


def test_bare_lms_spends_the_same_indices(hbsign, pyhsslms):
    hbsign.keygen()
    sign(hbsign, "a")
    assert sign(hbsign, "b", "--format", "lms")["index"] == 1
    assert pyhsslms.verify(Signed("lms", raw_key(hbsign)[4:], b"b", hbsign.read("b.sig")))


@pytest.mark.parametrize(
    ("output", "files"),
    [
        ((), ("a.tuned", "a.tuned.sig")),
        (("-o", "out"), ("out", "out.sig")),
        (("-o", "out.sig"), ("out", "out.sig")),
        (("-o", "a.sig"), ("a.tuned", "a.sig")),
    ],
)
def test_tuning_writes_the_message_with_its_counter(hbsign, output, files):
    hbsign.keygen()
    signed = sign(hbsign, "a", "--tune", 10, *output)
    assert (signed["signed_file"], signed["signature_file"], signed["trials"]) == (*files, 1024)
    assert hbsign.read(files[0]) == b"a" + bytes.fromhex(signed["counter"])
    assert hbsign.read("a") == b"a"
    verify(hbsign, signed)
    assert events(hbsign) == ["keygen", "reserve", "bind", "sign"]


def test_tuning_the_randomizer_leaves_the_message_alone(hbsign, pyhsslms):
    hbsign.keygen()
    signed = sign(hbsign, "a", "--tune", 14, "--tune-in", "randomizer")
    signature = hbsign.read("a.sig")
    assert signature[36:44].hex() == signed["counter"]
    assert signed["chain_steps"] < 430
    assert pyhsslms.verify(Signed("hss", raw_key(hbsign), b"a", signature))


def test_a_timed_search_reports_the_trials_that_it_made(hbsign):
    hbsign.keygen()
    signed = sign(hbsign, "a", "--tune-time", "50ms")
    assert int(signed["counter"], 16) < signed["trials"]
    verify(hbsign, signed)


def test_expect_pub_admits_only_that_key(hbsign):
    hbsign.keygen()
    hbsign.keygen("other")
    assert "not the key" in sign(hbsign, "a", "--expect-pub", "other.pub", code=2)["error"]
    assert sign(hbsign, "a", "--expect-pub", "key.pub")["index"] == 0


def test_a_key_signs_only_the_formats_that_it_was_made_for(site):
    site.keygen("key", "5/4", "--formats", "image,cms")
    assert "cms,image" in sign(site, "a", code=2)["hint"]
    site("cert", "self-sign", "--key", "key", "--subject", "CN=Root", "-o", "root.pem", code=2)
    assert sign(site, "b", "--format", "image")["index"] == 0
    assert status(site)["formats"] == ["cms", "image"]


def test_advance_moves_only_forwards_and_within_the_key(site):
    site.keygen()
    site("key", "advance", "key", "--to", 10)
    for target in (9, 33, -1, 2**64):
        site("key", "advance", "key", "--to", target, code=2)
    assert sign(site, "a")["index"] == 10


def test_a_retired_key_signs_nothing_and_cannot_be_recovered(site):
    site.keygen()
    site("key", "retire", "key")
    assert "retired" in sign(site, "a", code=3)["error"]
    site("key", "recover", "key", "--to", 5, code=3)
    assert (status(site)["state"], status(site)["remaining"]) == ("retired", 0)


def test_init_keeps_a_store_and_its_id(site):
    first = site.json("init")
    site.keygen()
    assert site.json("init") == first
    assert status(site)["state"] == "active"


def test_every_command_has_examples_in_its_help(hbsign):
    for command in ("keygen", "sign", "status", "log", "audit", "init", "key split", "key import", "key recover"):
        assert f"Examples:\n  hbsign {command}" in hbsign(*command.split(), "--help").stdout
    assert "store format 3, kernel" in hbsign("--version").stdout


def test_a_tuned_output_named_after_its_input_may_spell_the_path_another_way(hbsign):
    hbsign.keygen()
    assert sign(hbsign, "a", "--tune", 4, "-o", "./a.sig")["signed_file"] == "a.tuned"
