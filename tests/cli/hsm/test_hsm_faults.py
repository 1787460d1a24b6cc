"""A token that fails, lies or is restored, a store that lies, and callers that race or die."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import PyKCS11
import pytest

from cli.hsm.keys import XMSS, keygen, skips
from cli.steps import decoded, encoded, events, restore, sign, snapshot, status, verify
from crash.forger import Forger
from crash.ledger import HssLedger
from crash.tables import Tables, checksum
from harness.hsm import Token
from harness.postgres import wait_until

LOST, OUTSIDE = "its answer was lost", "spent outside hbsign"


@pytest.fixture(params=["counted", "uncounted"])
def counts(request, token):
    if request.param == "uncounted":
        token.switch("no-count")
    return request.param == "counted"


def refused(user, name, code, *args):
    """Gives the error of a call that must release nothing."""
    record = sign(user, name, *args, code=code)
    assert not (user.dir / f"{name}.sig").exists()
    return record["error"]


def start(user, name, *args):
    return user.start("--json", "sign", "--key", "key", user.write(name, name), *args)


def test_a_restored_token_releases_nothing_and_freezes_the_key(user, token, counts):
    keygen(user)
    sign(user, "a")
    old = token.back_up("old")
    sign(user, "b")
    current = token.back_up("current")
    token.restore(old)
    assert "gone back" in refused(user, "c", 4)
    assert status(user)["state"] == "frozen" and "token" in status(user)["reason"]
    assert "frozen" in refused(user, "c", 4)
    # A token that counts was not even asked to sign.
    assert token.sign_outside()[0][7] == (1 if counts else 2)

    token.restore(old)
    user("key", "recover", "key", "--to", 4)
    assert "gone back" in refused(user, "c", 4)
    token.restore(current)
    user("key", "recover", "key", "--to", 4)
    assert verify(user, sign(user, "c"))["index"] == 4


def test_a_restored_xmss_token_freezes_the_key(user, token):
    keygen(user, XMSS)
    backup = token.back_up()
    sign(user, "a")
    token.restore(backup)
    refused(user, "b", 4)
    assert status(user)["state"] == "frozen"


def test_the_witness_notices_a_store_that_went_back_with_its_token(user, token):
    keygen(user)
    store, backup = snapshot(user, "old.db"), token.back_up()
    first = sign(user, "a", "--request-id", "r")
    restore(user, store)
    token.restore(backup)
    refused(user, "b", 4)
    user("key", "recover", "key")
    assert sign(user, "a", "--request-id", "r") == first
    assert "gone back" in refused(user, "b", 4)


def test_indices_spent_outside_are_reported_logged_and_never_given_back(user, token, counts):
    keygen(user)
    sign(user, "a")
    backup = token.back_up()
    token.sign_outside(2)
    result = start(user, "b").wait()
    assert result.record["index"] == 3 and "outside hbsign" in result.stderr
    assert skips(user) == [(1, 2, OUTSIDE)] and status(user)["state"] == "active"
    token.restore(backup)
    refused(user, "c", 4)


def test_an_audit_freezes_for_a_signature_from_outside_until_a_recovery(user, token):
    keygen(user)
    user.write("outside", "outside")
    user.write("outside.sig", token.sign_outside()[0])
    assert user("--json", "audit", "key", "outside.sig", code=4).records[0]["finding"] == "unknown"
    backup = token.back_up()
    refused(user, "a", 4)
    user("key", "recover", "key", "--to", 1)
    assert sign(user, "a")["index"] == 1
    token.restore(backup)
    refused(user, "b", 4)


def test_a_copy_of_the_token_never_signs_again_with_an_index_that_an_audit_has_seen(user, token):
    keygen(user)
    original = token.back_up()
    user.write("outside", "outside")
    user.write("outside.sig", token.sign_outside(2)[1])
    token.restore(original)
    user("audit", "key", "outside.sig", code=4)
    user("key", "recover", "key", "--to", 2)
    assert "gone back" in refused(user, "a", 4)
    assert token.sign_outside()[0][7] == 0


def test_the_token_signs_its_way_past_indices_that_were_given_up(user, counts):
    keygen(user)
    sign(user, "a")
    user("key", "advance", "key", "--to", 5)
    assert [sign(user, name)["index"] for name in "bc"] == [5, 6]
    assert [count for _, count, _ in skips(user)] == [4] and user.json("audit", "key")["clean"]


def test_no_more_is_given_up_at_once_than_a_token_could_sign(user):
    keygen(user, "5/1,5/1,5/1,5/1")
    for command in "advance", "recover":
        assert "--to 100000 or less" in user("key", command, "key", "--to", 100001, code=2).stderr
    assert events(user) == ["keygen"]


@pytest.mark.parametrize(
    ("fault", "code"),
    [("lose-answer", 6), pytest.param("wrong-signature", 4, marks=pytest.mark.sanitized), ("short-signature", 4)],
)
def test_a_lost_or_wrong_answer_wastes_one_index_and_the_log_says_so(user, token, counts, fault, code):
    keygen(user)
    token.switch(fault)
    refused(user, "a", code, "--request-id", "r")
    assert events(user) == ["keygen", "intent", "fail"] and status(user)["state"] == "active"
    token.sign_outside()
    assert verify(user, sign(user, "a", "--request-id", "r"))["index"] == 2
    assert skips(user) == [(0, 1, LOST), (1, 1, OUTSIDE)]
    assert user("--json", "audit", "key", "a.sig", "--authenticate").records[-1]["clean"]


def test_another_keys_signature_is_not_released(user, token):
    keygen(user, name="other")
    keygen(user)
    sign(user, "a")
    token.switch("sign-with", 1)
    assert "not valid" in refused(user, "b", 4)
    assert sign(user, "b")["index"] == 1


def test_a_key_that_was_made_again_under_its_name_is_not_used(user, token):
    keygen(user)
    with token.client() as client:
        for half in PyKCS11.CKO_PRIVATE_KEY, PyKCS11.CKO_PUBLIC_KEY:
            client.session.destroyObject(client.find("key", half))
        client.generate("key", "hss", (5, 3))
    assert "another key" in refused(user, "a", 4)
    assert events(user) == ["keygen"] and token.sign_outside()[0][7] == 0


@pytest.mark.parametrize(("fault", "wasted"), [("kill-before", 0), ("kill-after", 1)])
def test_a_caller_that_dies_in_the_token_freezes_nothing(user, token, counts, fault, wasted):
    keygen(user)
    token.switch(fault)
    start(user, "a").wait(code=-signal.SIGKILL)
    result = start(user, "a").wait()
    assert result.record["index"] == wasted and "outside" not in result.stderr
    assert skips(user) == [(0, 1, LOST)] * wasted


def test_a_batch_that_fails_halfway_releases_what_it_recorded_and_a_retry_finishes_it(user, token):
    keygen(user)
    token.switch("longest-message", 10)
    files = [user.write(name, name * size) for name, size in [("a", 1), ("b", 11), ("c", 1)]]
    call = ("--json", "sign", "--key", "key", *files, "--request-id", "r")
    user(*call, code=2)
    assert [file.name for file in user.dir.glob("*.sig")] == ["a.sig"]
    token.switch("longest-message", None)
    assert [record["index"] for record in user(*call).records] == [0, 1, 2]


def test_a_message_that_is_too_long_names_the_formats_that_take_it(user, token):
    keygen(user)
    token.switch("longest-message", 1000)
    user.write("big", bytes(5000))
    hint = sign(user, "big", code=2)["hint"]
    assert all(word in hint for word in ("--prehash", "cms", "infineon", "wolfboot", "mcuboot-lms"))
    token.sign_outside()
    for options in ["--prehash", "sha256"], ["--format", "cms"], ["--format", "infineon"]:
        sign(user, "big", *options)
    assert skips(user) == [(0, 1, OUTSIDE)]


@pytest.mark.parametrize("quirk", [None, "fails-when-spent", "no-count"])
def test_a_key_that_was_used_up_outside_is_exhausted(user, token, quirk):
    if quirk:
        token.switch(quirk)
    keygen(user)
    token.sign_outside(32)
    refused(user, "a", 3)
    assert status(user)["state"] == ("active" if quirk == "no-count" else "exhausted")


def test_a_batch_signs_nothing_if_the_token_has_too_little_left(user, token):
    keygen(user)
    token.sign_outside(23)
    user("sign", "--key", "key", user.write("a", "a"), user.write("b", "b"), code=3)
    assert events(user) == ["keygen", "skip"]


def test_a_slow_token_has_a_deadline_and_can_be_interrupted(user, token):
    keygen(user)
    token.switch("slow-answer", 600)
    assert "--hsm-timeout" in sign(user, "a", "--hsm-timeout", "3s", code=6)["hint"]
    token.switch("slow-answer", 600)
    process = start(user, "a")
    wait_until(lambda: token.has_struck("slow-answer"), "the signature")
    assert "turn" in refused(user, "b", 6, "--hsm-timeout", "3s")
    keygen(user, name="other")
    sign(user, "c", key="other")
    process.popen.send_signal(signal.SIGINT)
    process.wait(code=130)
    assert sign(user, "a")["index"] == 2 and skips(user) == [(0, 1, LOST), (1, 1, LOST)]


@pytest.mark.parametrize(("change", "code"), [(["retire"], 3), (["advance", "--to", 4], 6)])
def test_a_change_of_the_key_while_the_token_signs_discards_that_signature(user, token, change, code):
    keygen(user)
    token.switch("slow-answer", 1)
    process = start(user, "a")
    wait_until(lambda: token.has_struck("slow-answer"), "the signature")
    process.popen.send_signal(signal.SIGSTOP)
    user("key", change[0], "key", *change[1:])
    process.popen.send_signal(signal.SIGCONT)
    process.wait(code=code)
    assert not (user.dir / "a.sig").exists() and status(user)["state"] != "frozen"


@pytest.mark.parametrize("delay", ["slow", "slow-answer"])
def test_a_caller_that_has_lost_its_turn_releases_nothing_and_freezes_nothing(user, token, counts, delay):
    keygen(user)
    token.switch(delay, 1)
    process = start(user, "a", "--request-id", "r")
    wait_until(lambda: token.has_struck(delay), "the call of the token")
    process.popen.send_signal(signal.SIGSTOP)
    (turn,) = user.store.parent.glob("store-turn-*")
    turn.unlink()
    overtaker = sign(user, "a", "--request-id", "r", "-o", "other.sig")
    process.popen.send_signal(signal.SIGCONT)
    process.wait(code=6)
    assert not (user.dir / "a.sig").exists()
    assert sign(user, "a", "--request-id", "r")["index"] == overtaker["index"]
    assert sign(user, "b")["index"] == 2 and [cause for *_, cause in skips(user)] == [LOST]


def race(user, signers, calls, kill_rate):
    """Gives the number of signatures that were released, and of kills."""
    ledger = HssLedger(user.read("key.pub"))

    def signer(number):
        random, kills = Random(number), 0
        for call in range(calls):
            name = f"{number}-{call}"
            process = start(user, name)
            if random.random() < kill_rate:
                time.sleep(random.random() * 0.04 * signers)
                result = process.kill()
            else:
                result = process.wait()
            assert result.code in (0, -signal.SIGKILL) and "outside" not in result.stderr, result
            kills += result.code != 0
        return kills

    with ThreadPoolExecutor(signers) as pool:
        kills = sum(pool.map(signer, range(signers)))
    released = sorted(user.dir.glob("*.sig"))
    for file in released:
        ledger.add_file(file)
    assert len(ledger.indices) == len(released) >= signers * calls - kills
    assert user("--json", "audit", "key", *released, "--authenticate").records[-1]["clean"]
    assert status(user)["state"] == "active" and status(user)["next_index"] <= len(released) + kills
    return len(released), kills


def test_parallel_callers_waste_no_index_and_kills_repeat_none(site, token, counts):
    keygen(token.attach(site), "5/2,5/2")
    race(site, signers=6, calls=5, kill_rate=0.3)


@pytest.mark.slow
def test_many_parallel_callers_and_kills(site, token, counts):
    keygen(token.attach(site), "5/2,5/2")
    print("{} signatures and {} kills".format(*race(site, signers=16, calls=40, kill_rate=0.4)))


def test_racing_tries_of_one_request_get_one_signature(site, token):
    keygen(token.attach(site))
    site.write("a", "a")
    call = ("--json", "sign", "--key", "key", "a", "--request-id", "r", "-o")
    for process in [site.start(*call, f"{number}.sig") for number in range(4)]:
        assert process.wait().record["index"] == 0
    assert token.sign_outside()[0][7] == 1


def rewrite_key(user, **cells):
    tables = Tables(user.store, None)
    row = tables.row("hbsign_keys", "id = 1") | cells
    tables.update("hbsign_keys", "id = 1", row | {"checksum": checksum("hbsign_keys", row)})


def seal_of(user, number=1):
    return Tables(user.store, None).row("hbsign_keys", f"id = {number}")["sealed_seed"]


def test_a_writer_of_the_store_can_neither_redirect_a_key_nor_give_it_a_seal_of_their_own(user, token, new_hbsign):
    keygen(user, "5/4", "--formats", "raw")
    keygen(user, name="root")
    signer, terms, kind, body, box = decoded(seal_of(user)[1:])
    uri, counted = decoded(body)
    planted = new_hbsign("planted")
    planted.keygen("key", "5/4", "--formats", "raw")
    _, _, *open_slot_and_box = decoded(seal_of(planted)[1:])

    def slot(*cells):
        return b"\3" + encoded(signer, terms, kind, encoded(*cells), box)

    genuine = Tables(user.store, None).row("hbsign_keys", "id = 1")
    forger = Forger(Tables(user.store, None))
    forger.append("passwd", 0, 0, anchor=forger.key()["anchor"])  # So that the witness expects a new seal.
    for seal, code in [
        (slot(uri.replace("=key", "=root"), counted), 4),
        (slot(uri, 0), 4),
        (slot(uri), 4),
        (slot(f"{uri}?module-path={user.dir / 'evil.so'}", counted), 2),
        (slot(f"{uri}?pin-source={user.dir / 'a'}", counted), 2),
        (b"\3" + encoded(signer, terms, *open_slot_and_box), 4),
        (b"\3" + encoded("seed", terms, kind, body, box), 4),
        (seal_of(user, 2), 4),
    ]:
        rewrite_key(user, sealed_seed=seal)
        refused(user, "a", code)
    rewrite_key(
        user, sealed_seed=b"\3" + encoded(signer, decoded(seal_of(user, 2)[1:])[1], kind, body, box), formats=""
    )
    refused(user, "a", 4)
    rewrite_key(user, **genuine)
    assert events(user) == ["keygen"]
    assert sign(user, "a")["index"] == sign(user, "b", key="root")["index"] == 0


def test_the_pin_goes_to_no_token_that_lacks_the_key(user, token, tmp_path):
    keygen(user)
    stranger = Token(tmp_path / "stranger")
    stranger.switch("pin", "another")
    assert "mark" in refused(stranger.attach(user), "a", 4)
    assert stranger.wrong_pins == 0


def test_without_the_pin_nobody_can_read_or_plant_the_key_of_the_seal(user, token):
    keygen(user)
    label = f"hbsign seal {status(user)['fingerprint']}"
    with token.client(pin=None) as client:
        assert client.session.findObjects([(PyKCS11.CKA_LABEL, label)]) == []
    with token.client() as client:
        genuine = client.find(label, PyKCS11.CKO_DATA)
        value = client.attribute(genuine, PyKCS11.CKA_VALUE)
        assert value not in seal_of(user)
        client.session.destroyObject(genuine)
    with token.client(pin=None) as client:
        names = [(PyKCS11.CKA_CLASS, PyKCS11.CKO_DATA), (PyKCS11.CKA_TOKEN, True), (PyKCS11.CKA_LABEL, label)]
        client.session.createObject([*names, (PyKCS11.CKA_PRIVATE, False), (PyKCS11.CKA_VALUE, value)])
    assert "lost the object" in refused(user, "a", 4)
