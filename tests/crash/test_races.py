"""Many processes at once on one key: with kills, with one request id, and on copies of the store."""

import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from random import Random

import pytest

from crash.disk import read_image, write_image
from crash.ledger import HssLedger, XmssLedger, params
from crash.proxy import COMMIT, Proxy
from crash.shim import Shim, wait_until_stopped
from crash.users import (
    POSTGRES,
    SQLITE,
    SQLITE_WITNESSED_BY_POSTGRES,
    TUNED,
    UNWITNESSED,
    assert_clean,
    assert_frozen,
    copy_sqlite,
    new_file,
    new_key,
    rival_finishes,
    sign_new,
)
from harness.postgres import wait_until
from harness.process import Process


class Race:
    """Signers that sign one to three files a call. A killed call is retried or abandoned, at random."""

    def __init__(self, user, ledger, signatures, kills):
        self.user = user
        self.ledger = ledger
        self.wanted_signatures = signatures
        self.wanted_kills = kills
        self.released = []
        self.kills = 0
        self.kill_within = 0.05
        self.lock = threading.Lock()

    def run(self, signers):
        with ThreadPoolExecutor(signers) as pool:
            try:
                for signer in as_completed(pool.submit(self.signer, Random(seed)) for seed in range(signers)):
                    signer.result()
            finally:
                self.wanted_signatures = self.wanted_kills = 0
        assert len(self.ledger.indices) == len(self.released)
        for first in range(0, len(self.released), 5000):
            assert_clean(self.user, *self.released[first : first + 5000])
        spent = self.user.json("status", "key")["next_index"]
        assert spent <= len(self.released) + 3 * self.kills, "indices were wasted without a kill"
        print(f"{signers} signers: {len(self.released)} signatures, {self.kills} kills, {spent} indices spent")

    def signer(self, random):
        while len(self.released) < self.wanted_signatures or self.kills < self.wanted_kills:
            self.job(random)

    def job(self, random):
        names = [new_file(self.user) for _ in range(random.randint(1, 3))]
        tuning = TUNED if random.random() < 0.25 else ()
        command = [self.user.binary, "sign", "--key", "key", *names, "--request-id", names[0], *tuning]
        outputs = [self.user.dir / f"{name}{'.tuned' if tuning else ''}.sig" for name in names]
        seen = {}
        while True:
            finished = self.call(command, random)
            for output in outputs:
                if finished or output.exists():
                    assert seen.setdefault(output, output.read_bytes()) == output.read_bytes()
            if finished or random.random() < 0.5:
                break
        with self.lock:
            for output in seen:
                self.ledger.add_file(output)
                self.released.append(output.name)

    def call(self, command, random):
        behind = self.kills * self.wanted_signatures <= len(self.released) * self.wanted_kills
        aimed = behind and self.kills < self.wanted_kills and random.random() < 0.5
        process = Process(command, cwd=self.user.dir, env=self.user.environment())
        if aimed:
            with suppress(subprocess.TimeoutExpired):
                process.popen.wait(random.uniform(0, self.kill_within))
            process.popen.kill()
        result = process.wait(code=None)
        assert result.code in (0, -signal.SIGKILL), f"a signer failed\n{result}"
        if aimed:
            # Settles where one kill in five comes too late, so that they cover a whole call under any load.
            with self.lock:
                self.kills += result.code != 0
                self.kill_within *= 1.1 if result.code != 0 else 0.7
        return result.code == 0


@pytest.mark.parametrize(
    "setup, signers, signatures",
    [
        (SQLITE, 8, 1000),
        (SQLITE, 32, 200),
        (POSTGRES, 32, 200),
        (UNWITNESSED, 32, 200),
        pytest.param(SQLITE, 8, 10_000, marks=[pytest.mark.slow, pytest.mark.timeout(3600)]),
        pytest.param(POSTGRES, 32, 10_000, marks=[pytest.mark.slow, pytest.mark.timeout(3600)]),
    ],
)
def test_racing_signers_that_get_killed_never_share_an_index(new_user, setup, signers, signatures):
    user = new_user("user", setup)
    Race(user, new_key(user, levels=3), signatures, kills=signatures // 10).run(signers)


@pytest.mark.parametrize("signatures", [200, pytest.param(10_000, marks=[pytest.mark.slow, pytest.mark.timeout(3600)])])
def test_nor_do_they_with_an_xmss_key(new_user, signatures):
    user = new_user("user", SQLITE)
    ledger = XmssLedger(user.keygen("key", XmssLedger.PARAMS).read_bytes())
    Race(user, ledger, signatures, kills=signatures // 10).run(8)


def test_the_race_test_fails_without_the_row_lock(new_user, postgres):
    def without_lock(statement):
        time.sleep(0.05 if COMMIT in statement else 0)
        return statement.replace(b"FOR UPDATE", b" " * len("FOR UPDATE"))

    user = new_user("user", UNWITNESSED)
    with closing(Proxy(postgres)) as proxy:
        user.store = proxy.url(user.store)
        race = Race(user, new_key(user, levels=3), signatures=200, kills=0)
        proxy.rewrite = without_lock
        with pytest.raises(AssertionError, match="a signer failed|used twice"):
            race.run(8)


@pytest.mark.parametrize("tuning", [(), ("--tune-time", "0.02s")], ids=["untuned", "tuned"])
@pytest.mark.parametrize("setup", [SQLITE, POSTGRES, UNWITNESSED])
def test_retries_of_one_request_at_once_give_one_signature(new_user, setup, tuning):
    """Searches that are limited by time find different winners, of which only one may be signed."""
    user = new_user("user", setup)
    ledger = new_key(user)
    for index in range(3):
        name = new_file(user)
        command = ["--json", "sign", "--key", "key", name, "--request-id", name, *tuning]
        outputs = ["shared", "shared", "own", "other"]
        for process in [user.start(*command, "-o", f"{name}-{output}.sig") for output in outputs]:
            signed = process.wait().record
            assert ledger.add(user.read(signed["signed_file"]), user.read(signed["signature_file"])) == index
    assert user.json("status", "key")["next_index"] == 3
    assert_clean(user)


@pytest.mark.parametrize("setup", [SQLITE, POSTGRES])
def test_first_keygens_at_once_share_one_new_store(new_user, setup):
    for attempt in range(3):
        user = new_user(f"user{attempt}", setup)
        names = ["a", "b", "c", "d", "same", "same"]
        keygen = ["keygen", "--params", params(1), "--no-passphrase"]
        processes = [user.start(*keygen, name, "--pub", f"{at}.pub") for at, name in enumerate(names)]
        codes = [process.wait(code=None).code for process in processes]
        assert codes in ([0, 0, 0, 0, 0, 2], [0, 0, 0, 0, 2, 0])
        for at, name in enumerate(names):
            if codes[at] == 0:
                assert sign_new(user, HssLedger(user.read(f"{at}.pub")), key=name) == 0
            else:
                assert not (user.dir / f"{at}.pub").exists()


@pytest.mark.parametrize("setup", [SQLITE, SQLITE_WITNESSED_BY_POSTGRES])
def test_of_copies_that_start_at_once_only_one_signs(new_user, setup):
    user = new_user("user", setup)
    ledger = new_key(user)
    for attempt in range(4):
        copies = [copy_sqlite(user.store, user.home / f"copy-{attempt}-{at}/store.db") for at in range(4)]
        processes = [user.start("--json", "sign", "--key", "key", new_file(user), "--store", copy) for copy in copies]
        results = [process.wait(code=None) for process in processes]
        assert sorted(result.code for result in results) == [0, 4, 4, 4]
        winner = [result.code for result in results].index(0)
        assert ledger.add_file(user.dir / results[winner].record["signature_file"]) == attempt
        assert_frozen(user)
        user.store = copies[winner]


class Interleaver:
    """Stops a command at its start, each sync and each witness write in turn, and runs another until it waits."""

    def __init__(self, new_user, tmp_path, **sabotage):
        self.user = new_user("all/user", SQLITE)
        self.root = tmp_path / "all"
        self.new_shim = lambda name: Shim(self.root, tmp_path / name, **sabotage)
        self.public_key = self.user.keygen("key", params(1)).read_bytes()

    def run(self, first, second):
        """Gives the two results for each stop."""
        start = read_image(self.root)
        shim = self.new_shim("first")
        self.user("--json", *first, env=shim.env())
        steps = shim.steps()
        for at, step in enumerate(steps):
            if at == 0 or step.kind == "sync" or "witness" in step.path.parts:
                write_image(self.root, start)
                yield self.stopped_at(at, first, second)

    def stopped_at(self, at, first, second):
        one_shim, other_shim = self.new_shim("first"), self.new_shim("second")
        one = self.user.start("--json", *first, env=one_shim.env(fault="stop", at=at))
        wait_until_stopped(one)
        other = self.user.start("--json", *second, env=other_shim.env())
        wait_until(lambda: other.popen.poll() is not None or other_shim.saw("wait"), "the second command")
        one.popen.send_signal(signal.SIGCONT)
        return one.wait(code=None), other.wait(code=None)

    def sign_on_copies(self):
        user = self.user
        copy = copy_sqlite(user.store, user.home / "copy/store.db")
        sign = ["sign", "--key", "key"]
        for results in self.run([*sign, new_file(user)], [*sign, new_file(user), "--store", copy]):
            ledger = HssLedger(self.public_key)
            for signature in user.dir.glob("*.sig"):
                ledger.add_file(signature)
            assert sorted(result.code for result in results) == [0, 4], "\n".join(map(str, results))


def test_a_copy_used_at_any_moment_of_a_signing_shares_no_index(new_user, tmp_path):
    Interleaver(new_user, tmp_path).sign_on_copies()


def test_the_copy_test_sees_an_index_twice_without_the_witness_lock(new_user, tmp_path):
    with pytest.raises(AssertionError, match="index 0 was used twice"):
        Interleaver(new_user, tmp_path, no_lock=1).sign_on_copies()


def test_a_retry_with_another_winner_at_any_moment_gives_the_same_signature(new_user, tmp_path):
    interleaver = Interleaver(new_user, tmp_path)
    user = interleaver.user
    one, other = rival_finishes(user)
    winners = set()
    for results in interleaver.run(one, other):
        assert [result.code for result in results] == [0, 0], "\n".join(map(str, results))
        assert user.read("one.sig") == user.read("other.sig")
        assert HssLedger(interleaver.public_key).add_file(user.dir / "one.sig") == 0
        winners.add(results[0].record["counter"])
    assert len(winners) == 2, "each of the two should have come first at some moment"


def test_a_bundle_imported_into_two_copies_at_any_moment_goes_into_one(new_user, tmp_path):
    interleaver = Interleaver(new_user, tmp_path)
    user, source = interleaver.user, new_user("source", SQLITE)
    new_key(source)
    source("key", "split", "key", "--count", 8, "--for", user.json("init")["store_id"], "-o", "bundle")
    copy = copy_sqlite(user.store, user.home / "copy/store.db")
    command = ["key", "import", "imported", source.dir / "bundle"]
    for results in interleaver.run(command, [*command, "--store", copy]):
        assert sorted(result.code for result in results) == [0, 4], "\n".join(map(str, results))
