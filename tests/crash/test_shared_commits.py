"""Callers of the service who share commits, with a power cut or a failed call at each step that it takes."""

import fcntl
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from crash.disk import Disk, everything, no_data, nothing, read_image, write_image
from crash.ledger import HssLedger, params
from crash.proxy import Cut, Proxy
from crash.shim import Shim, landmarks
from crash.users import POSTGRES_WITNESSED_BY_FOLDER, SQLITE, assert_clean, sign_new
from harness.bucket import S3Proxy
from harness.service import Service, grant, token_of, witness_record

CALLERS = 8
CALL_TYPE = "application/vnd.hbsign.call"


class Crowd:
    """Calls that all arrive while the first waits for the witness. Each message is its call's id."""

    def __init__(self, new_user, new_hbsign, tmp_path):
        self.user, self.host = new_user("all/user", SQLITE), new_hbsign("host")
        self.host.store, self.host.witness = self.user.store, self.user.witness
        self.public_key = self.user.keygen("key", params(1)).read_bytes()
        self.record = witness_record(self.user)
        self.root, self.trace = tmp_path / "all", tmp_path / "trace"
        self.start = read_image(self.root)

    def run(self, **sabotage):
        """Gives the service's steps, and the status of each call."""
        write_image(self.root, self.start)
        shim = Shim(self.root, self.trace, answers=1, **sabotage)
        under = ["env", *(f"{name}={value}" for name, value in shim.env().items())]
        with closing(Service(self.host, {"grants": [grant(per_day=CALLERS)]}, under=under)) as service:
            self.steps_to_start = shim.steps()

            def call(number):
                target = f"/v1/keys/key/sign?request-id=call{number}"
                return service.http("POST", target, b"call%d" % number, token_of("ci"))[0]

            with ThreadPoolExecutor(CALLERS) as pool, self.record.open() as record:
                fcntl.flock(record, fcntl.LOCK_EX)
                statuses = pool.map(call, range(CALLERS))
                time.sleep(0.3)
            return shim.steps(), list(statuses)

    def check(self, released):
        """Store and witness both have each released signature, and the key signs on."""
        ledger = HssLedger(self.public_key)
        for name, signature in released.items():
            ledger.add(name.encode(), signature)
            self.user.write(name, name)
        files = [self.user.write(f"{name}.sig", signature).name for name, signature in released.items()]
        assert_clean(self.user, *files)
        store, self.user.store = self.user.store, None
        *findings, _ = self.user("--json", "audit", "--pub", "key.pub", "--witness", self.user.witness, *files).records
        self.user.store = store
        assert [finding["finding"] for finding in findings] == ["logged"] * len(files), "the witness lacks one"
        sign_new(self.user, ledger)

    def cut_everywhere(self, steps, survivors):
        """Each disk is checked with all that was released while a cut would have left it."""
        disk, released, disks = Disk(self.start), {}, {}
        for step in steps:
            disk.apply(step)
            released = released | released_by([step])
            for survives in survivors:
                image = disk.image(survives)
                disks[hash(tuple(image.items()))] = image, released
        for image, released in disks.values():
            write_image(self.root, image)
            self.check(released)
        return len(disks)


def released_by(steps):
    lines = (line for step in steps if step.kind == "answer" for line in re.findall(rb'{.*"signature".*}', step.data))
    return {line["request_id"]: bytes.fromhex(line["signature"]) for line in map(json.loads, lines)}


def strikable(steps):
    """The steps that the shim's `at` counts, from 0."""
    return [step for step in steps if step.kind not in ("answer", "wait")]


@pytest.fixture
def crowd(new_user, new_hbsign, tmp_path):
    return Crowd(new_user, new_hbsign, tmp_path)


def test_callers_share_commits_and_no_power_cut_loses_a_signature_that_one_was_given(crowd):
    steps, statuses = crowd.run()
    assert statuses == [200] * CALLERS and len(released_by(steps)) == CALLERS
    assert sum(step.kind == "rename" for step in steps) < 2 * CALLERS, "each call had its own two commits"
    assert crowd.cut_everywhere(steps, [nothing]) >= 4


@pytest.mark.parametrize("unsynced", ["user/data", "user/state"])
def test_the_power_cut_test_fails_without_the_syncs_of_store_or_witness(crowd, unsynced):
    steps, _ = crowd.run(no_sync=unsynced)
    with pytest.raises(AssertionError):
        crowd.cut_everywhere(steps, [nothing])


@pytest.mark.parametrize("only", ["sync\tuser/data/hbsign/store.db-wal", "rename"])
def test_a_shared_commit_that_fails_releases_nothing_to_any_of_its_callers(crowd, only):
    steps, statuses = crowd.run(fault="EIO", only=only, at=1)
    assert set(statuses) <= {200, 500} and 500 in statuses
    assert len(released_by(steps)) == statuses.count(200)
    crowd.cut_everywhere(steps, [nothing])


def test_no_call_is_answered_from_a_log_whose_name_a_power_cut_would_lose(crowd):
    steps, _ = crowd.run()
    counted = strikable(steps)
    syncs = [at for at, step in enumerate(counted) if step.kind == "sync" and step.path == Path("user/data/hbsign")]
    assert syncs
    for at in syncs:
        crowd.cut_everywhere(crowd.run(fault="EIO", at=at)[0], [nothing])


def test_a_lost_connection_gives_no_caller_the_refusal_of_another(new_user, postgres):
    host = new_user("host", POSTGRES_WITNESSED_BY_FOLDER)
    host.keygen("key", "10/4")
    record = witness_record(host)
    with closing(Proxy(postgres)) as proxy:
        host.store = proxy.url(host.store)
        with closing(Service(host, {"grants": [grant("good"), grant("other")]})) as service:

            def call(name, content):
                return service.http("POST", "/v1/keys/key/sign?request-id=secret", content, token_of(name))

            assert call("other", b"one")[0] == 200
            proxy.cut = Cut("before", 0, b"ROLLBACK TO step")
            with ThreadPoolExecutor(2) as pool, record.open() as held:
                fcntl.flock(held, fcntl.LOCK_EX)
                good = pool.submit(call, "good", b"fine")
                time.sleep(0.5)
                pool.submit(call, "other", b"two")
                time.sleep(0.3)
            status, answer = good.result()
    assert proxy.cut.struck and status in (200, 500) and b"other content" not in answer


def test_many_large_calls_are_spread_over_commits_that_a_bucket_can_give_back(hbsign, s3):
    s3.use(hbsign)
    hbsign.keygen("key", "10/1,10/1")
    files = [{"name": f"{number:04}" + "x" * 4000, "size": 1} for number in range(50)]
    body = json.dumps({"options": {"tune": ["2"]}, "files": files}).encode() + b"\n" + b"a" * 50
    sizes, all_wait = [], threading.Event()

    def answer(call):
        if call.method == "PUT" and "probe" not in call.path:
            all_wait.wait()
            sizes.append(len(call.body))
        return call.forward()

    names = [f"grant{number}" for number in range(8)]
    with closing(S3Proxy(s3)) as proxy:
        hbsign.env["AWS_ENDPOINT_URL"] = proxy.url
        with closing(Service(hbsign, {"grants": [grant(name, max_tune=4) for name in names]})) as service:

            def call(name):
                return service.http("POST", "/v1/keys/key/sign", body, token_of(name), Content_Type=CALL_TYPE)[0]

            proxy.answer = answer
            with ThreadPoolExecutor(32) as pool:
                statuses = pool.map(call, names * 4)
                time.sleep(2)
                all_wait.set()
    assert set(statuses) == {200} and max(sizes) < 3 << 20 < sum(sizes) / 4


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_every_power_cut_and_every_failed_call_among_callers_who_share_commits(crowd):
    random = Random(1)

    def half(_):
        return random.random() < 0.5

    steps, _ = crowd.run()
    print(f"{crowd.cut_everywhere(steps, [nothing, no_data, half, everything])} disks")
    first = len(strikable(crowd.steps_to_start))  # An earlier fault stops the service's start.
    points = [at for at in landmarks(strikable(steps)) if at >= first]
    for fault in ("EIO", "ENOSPC"):
        for at in points:
            crowd.cut_everywhere(crowd.run(fault=fault, at=at)[0], [nothing])
    print(f"{len(points)} steps, each with two faults")
