"""--request-id: retries, and searches that are interrupted and resumed."""

import json
import signal
import sqlite3
from contextlib import closing

import pytest

from cli.steps import ENDLESS, events, sign, start_search, status, verify
from crash.shim import pretend
from harness.postgres import wait_until


@pytest.mark.parametrize("options", [(), ("--tune", 8), ("--tune-time", "20ms"), ("--format", "image", "--tune", 8)])
def test_a_retry_gets_the_same_bytes_and_spends_nothing(site, options):
    site.keygen()
    first = sign(site, "a", "--request-id", "r", *options)
    signature = site.read(first["signature_file"])
    log = events(site)
    assert sign(site, "a", "--request-id", "r", *options) == first
    (site.dir / first["signature_file"]).unlink()
    assert sign(site, "a", "--request-id", "r", *options) == first
    assert site.read(first["signature_file"]) == signature
    assert events(site) == log


def test_an_id_covers_the_same_files_in_the_same_order_with_the_same_options(site):
    site.keygen()
    for name in "abc":
        site.write(name, name)
    call = ("sign", "--key", "key", "--request-id", "r", "--force", "--json")
    site(*call, "a", "b")
    for other in (
        ("b", "a"),
        ("a",),
        ("a", "c"),
        ("a", "b", "c"),
        ("a", "b", "--tune", 1),
        ("a", "b", "--format", "lms"),
    ):
        assert "other content or options" in site(*call, *other, code=2).record["error"]
    assert [signed["index"] for signed in site(*call, "a", "b", "--threads", 1).records] == [0, 1]


def test_a_retry_does_not_replace_a_file_that_is_not_its_own(hbsign):
    hbsign.keygen()
    sign(hbsign, "a", "--request-id", "r")
    hbsign.write("a.sig", "someone else's")
    assert "already exists" in sign(hbsign, "a", "--request-id", "r", code=2)["error"]
    assert hbsign.read("a.sig") == b"someone else's"


def test_the_last_signature_of_a_key_can_be_fetched_again(hbsign):
    hbsign.keygen()
    hbsign("key", "advance", "key", "--to", 31)
    assert sign(hbsign, "a", "--request-id", "r") == sign(hbsign, "a", "--request-id", "r")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_search_offers_its_best_on_the_same_index(site, stop):
    site.keygen()
    site.write("a", "a")
    process = start_search(site, "a", *ENDLESS, "--request-id", "r")
    process.popen.send_signal(stop)
    assert '--request-id "r"' in process.wait(code=130).record["hint"]
    assert site.json("audit", "key")["pending"] == 1

    assert sign(site, "b")["index"] == 1
    signed = sign(site, "a", *ENDLESS, "--request-id", "r", "--accept-best")
    assert verify(site, signed)["index"] == 0
    assert signed["trials"] < 2**50


def checkpointed_trials(user):
    with closing(sqlite3.connect(user.store)) as database:
        return database.execute("SELECT coalesce(max(next_counter), 0) FROM hbsign_searches").fetchone()[0]


def test_a_killed_search_resumes_from_its_checkpoint_and_finds_the_same_winner(hbsign):
    hbsign.keygen()
    hbsign.write("a", "a")
    call = ("--tune", 25, "--request-id", "r")
    hbsign("sign", "--key", "key", "a", *call, "--export-job", "job")
    hbsign("search", "job", "-o", "whole")

    # A slow search under a fast clock, so that the first checkpoint comes long before its end.
    slow = {"HBSIGN_KERNEL": "portable"} | pretend(speed=10)
    process = hbsign.start("sign", "--key", "key", "a", *call, "--threads", 1, env=slow)
    wait_until(lambda: checkpointed_trials(hbsign), "a checkpoint")
    process.kill()
    done = checkpointed_trials(hbsign)
    assert 0 < done < 2**25

    resumed = hbsign("sign", "--key", "key", "a", *call, "--json")
    assert f"resuming the search after {done} trials" in resumed.stderr
    assert checkpointed_trials(hbsign) == 0

    whole = json.loads(hbsign.read("whole"))
    assert (resumed.record["counter"], resumed.record["chain_steps"]) == (
        whole["counter"],
        whole["chain_steps"],
    )
    assert verify(hbsign, resumed.record)["index"] == 0 and resumed.record["trials"] == 2**25


def test_exporting_a_job_can_be_retried_even_after_it_was_finished(site):
    site.keygen()
    call = ("--tune", 8, "--request-id", "r")
    exported = sign(site, "a", *call, "--export-job", "job")
    assert sign(site, "a", *call, "--export-job", "job") == exported
    site("search", "job", "-o", "result")
    assert verify(site, sign(site, "a", *call, "--results", "result"))["index"] == 0
    sign(site, "a", *call, "--export-job", "again")
    assert site.read("again") == site.read("job")


def test_recovery_voids_a_pending_reservation_and_retirement_ends_it(site):
    site.keygen()
    call = ("--tune", 8, "--request-id", "r")
    sign(site, "a", *call, "--export-job", "job")
    site("key", "recover", "key", "--to", 1)
    assert sign(site, "a", *call)["index"] == 1

    sign(site, "b", "--tune", 8, "--request-id", "s", "--export-job", "other")
    site("key", "retire", "key")
    sign(site, "b", "--tune", 8, "--request-id", "s", code=3)
    assert status(site)["next_index"] == 3
