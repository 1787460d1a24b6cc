"""Whoever can write the store, but has no seed, gains no approval and no quota."""

import json

import pytest

from crash.forger import Forger
from crash.tables import Tables
from harness.service import grant

SIGN = ("sign", "--key", "key", "fw", "--force")
APPROVERS = [grant(name, ["approve"]) for name in ("ann", "bob")]


@pytest.fixture
def forger(host):
    return Forger(Tables(host.store, None))


def entries(host, event):
    return host("--json", "log", "key", "--event", event).records


def append_like(forger, entry, **changes):
    """A well-chained copy of an entry, which the witness takes for one that a crash kept from it."""
    cells = {"time_us": entry["time_us"], "request_id": entry["request_id"].encode(), "detail": entry["detail"]}
    cells |= {"evidence": bytes.fromhex(entry["evidence"])} | changes
    forger.append(entry["event"], 0, 0, anchor=forger.key()["head"], **cells)


def test_an_approval_written_into_the_store_counts_for_nothing(serve, caller, host, forger):
    service = serve(grant(approvals=1), *APPROVERS)
    user, ann = caller(service), caller(service, "ann")
    ann("approve", user.json(*SIGN, code=8)["approval_id"])
    user(*SIGN)
    host("audit", "key", "--authenticate")
    (genuine,) = entries(host, "approve")

    user.write("fw", "malware")
    approval = user.json(*SIGN, code=8)["approval_id"]
    request = entries(host, "request")[-1]
    rebound = genuine["detail"].replace(genuine["approval_id"], approval)
    bare = json.dumps({name: value for name, value in json.loads(rebound).items() if name != "mac"})
    for detail in (genuine["detail"], rebound, bare, "{", ""):
        append_like(forger, request | {"event": "approve"}, detail=detail)
        assert user.json(*SIGN, code=8)["approval_id"] == approval
        assert ann.json("approvals")["approved_by"] == []

    assert host.json("status", "key")["next_index"] == 1
    assert "5 of the log's entries" in host("audit", "key", "--authenticate", code=4).stderr


def test_forged_entries_neither_hide_nor_use_up_a_quota(serve, caller, host, forger):
    user = caller(serve(grant(per_day=2)))
    user(*SIGN)
    (charge,) = entries(host, "admit")
    append_like(forger, charge)
    user(*SIGN)

    append_like(forger, charge, time_us=1)
    user(*SIGN, code=7)
    caller(serve(grant(per_day=2)))(*SIGN, code=7)


@pytest.mark.parametrize("limit, code", [({"per_day": 0}, 7), ({"approvals": 1}, 8)])
def test_a_reservation_that_the_service_did_not_admit_is_no_retry(serve, caller, host, limit, code):
    """A reservation carries no MAC, so the one that a local call leaves is just what a forger can write."""
    user, call = caller(serve(grant() | limit, *APPROVERS)), (*SIGN, "--tune", 4, "--request-id")
    host.write("fw", user.read("fw"))
    host(*call, "ci/v1", "--export-job", "job")
    user(*call, "v1", code=code)
    assert host.json("audit", "key")["signatures"] == 0


def test_a_request_whose_commit_failed_is_not_remembered(serve, caller, host, forger):
    service = serve(grant(approvals=1), *APPROVERS)
    user, ann = caller(service), caller(service, "ann")
    forger.tables.sql("CREATE TRIGGER full BEFORE INSERT ON hbsign_keys BEGIN SELECT RAISE(ABORT, 'full'); END")
    assert user(*SIGN, code=None).code in (4, 6)
    forger.tables.sql("DROP TRIGGER full")
    assert entries(host, "request") == [] == ann("--json", "approvals").records
    ann("approve", user.json(*SIGN, code=8)["approval_id"])
    user(*SIGN)
