"""Spin checks the store's rules, finds the fault when one is taken away, and writes histories for hbsign to repeat."""

import re
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest

from cli.steps import NOWHERE
from crash.ledger import HssLedger, params
from crash.shim import Shim
from crash.tables import Tables, checksum
from crash.users import SQLITE, TUNED, copy_sqlite, set_up
from harness.process import run

HOSTILE = ("HOSTILE", "FORGERIES=1")
SMALL = ("INDICES=1", "LENGTH=3")


@pytest.fixture
def model(tmp_path):
    """A folder with the model, since Spin writes beside it."""
    for source in Path(__file__).parent.glob("*.pml"):
        shutil.copy(source, tmp_path)
    return tmp_path


def search(model, settings, optimise):
    """What the verifier says after trying every history."""
    run("spin", *(f"-D{setting}" for setting in settings), "-a", "check.pml", cwd=model)
    run("cc", optimise, "-w", "-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-o", "pan", "pan.c", cwd=model)
    return run(model / "pan", "-n", "-m2000000", "-w24", cwd=model).stdout


def long(*settings):
    return pytest.param(settings, marks=[pytest.mark.slow, pytest.mark.timeout(3600)])


@pytest.mark.parametrize(
    "settings",
    [
        (*SMALL, "RESTORES"),
        (*SMALL, *HOSTILE),
        ("INDICES=1", "LENGTH=2", "RACES"),
        (*SMALL, "IMPORTS", "RETIREMENT"),
        ("INDICES=2", "LENGTH=2", "SHARED"),
        long("INDICES=2", "LENGTH=3", "SHARED"),
        long("INDICES=2", "LENGTH=3", "SHARED", *HOSTILE),
        long("INDICES=2", "LENGTH=2", "SHARED", "OLD_READS"),
        long("INDICES=1", "LENGTH=2", "SHARED", "RACES", "OLD_READS"),
        long("INDICES=1", "LENGTH=2", "RACES", "OLD_READS"),
        long("INDICES=1", "LENGTH=2", "RACES", "OLD_READS", "IMPORTS", "RETIREMENT"),
        long(*SMALL, "IMPORTS", "RETIREMENT", "RESTORES"),
        long("INDICES=2", "LENGTH=3"),
        long("INDICES=1", "LENGTH=4"),
        long("INDICES=2", "LENGTH=2", "RESTORES"),
        long("INDICES=2", "LENGTH=3", *HOSTILE),
        long("INDICES=1", "LENGTH=4", *HOSTILE),
        long(*SMALL, "HOSTILE", "FORGERIES=2", "RESTORES"),
    ],
    ids=" ".join,
)
def test_no_index_is_released_twice_and_no_healthy_key_freezes(model, settings):
    report = search(model, settings, "-O1")
    assert "errors: 0" in report, report
    assert "too small" not in report and "not completed" not in report, report
    states = int(re.search(r"(\d+) states, stored", report)[1])
    assert states > 1000, report
    print(f"{' '.join(settings)}: {states} states")


@pytest.mark.parametrize(
    "settings, broken",
    [
        (("RELEASED_ANCHOR_RULE", *HOSTILE), "used_twice"),
        (("NO_WITNESS_WRITE",), "used_twice"),
        (("NO_CONDITION", "RACES"), "used_twice"),
        (("UNHEARD_RETIREMENT", "RETIREMENT"), "used_after_retirement"),
        (("EARLY_ANSWER", "SHARED"), "used_twice"),
        (("NO_AHEAD_RULE",), "frozen_needlessly"),
        pytest.param(("NO_LOG_CHECK", *HOSTILE), "used_twice", marks=pytest.mark.slow),
        pytest.param(("NO_BREAK", *HOSTILE), "used_twice", marks=pytest.mark.slow),
        pytest.param(("NO_PIN", "RESTORES"), "used_twice", marks=pytest.mark.slow),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else value,
)
def test_the_check_fails_without_each_rule(model, settings, broken):
    assert re.search(rf"assertion violated +!\({broken}\)", search(model, (*SMALL, *settings), "-O0"))


class Replay:
    """Gives hbsign the commands of one run of walk.pml. The model's indices are the last of a real key."""

    FIRST = 32 - 14

    def __init__(self, user):
        self.user = user
        self.ledger = HssLedger(user.keygen("key", params(1)).read_bytes())
        user("key", "advance", "key", "--to", self.FIRST)
        self.stores = [user.store, copy_sqlite(user.store, user.home / "copy/store.db")]
        self.requests = {}
        self.seen = Counter()

    def follow(self, trace):
        lines = [line.split() for line in trace.splitlines() if line.startswith(("do ", "then "))]
        for (_, action, *numbers), (_, *outcome) in zip(lines[::2], lines[1::2], strict=True):
            self.copy_number, self.writes_left, *arguments = map(int, numbers)
            was_healthy, self.alive, index, healthy, next_index, end_index = map(int, outcome)
            self.index = self.FIRST + index
            self.user.store = self.stores[self.copy_number]
            self.code = -signal.SIGKILL if not self.alive else 0 if was_healthy or action == "recover" else 4
            getattr(self, action)(*arguments)
            self.seen[action, self.code] += 1

            status = self.user.json("status", "key")
            found = (status["state"] != "frozen", status["next_index"] - self.FIRST, status["end_index"] - self.FIRST)
            assert found == (healthy, next_index, end_index), f"after {action} {numbers}"

    def run(self, *command):
        shim = Shim(self.user.witness, self.user.home / "trace", only="rename", fault="kill", at=self.writes_left)
        return self.user("--json", *command, code=self.code, env=shim.env())

    def sign(self, time, request):
        self.user.write(f"file{time}", f"signed at {time}")
        tuning = TUNED if request == 3 else ()
        self.requests[time] = ["sign", "--key", "key", f"file{time}", "--request-id", time, "--force", *tuning]
        self.retry(time)

    def retry(self, time):
        result = self.run(*self.requests[time])
        if self.code == 0:
            assert self.ledger.add_file(self.user.dir / result.record["signature_file"]) == self.index

    def split(self):
        result = self.run("key", "split", "key", "--count", 1, "--for", NOWHERE, "-o", f"bundle{self.seen.total()}")
        assert self.code != 0 or result.record["first_index"] == self.index

    def recover(self, to):
        self.run("key", "recover", "key", "--to", self.FIRST + to)

    def copy(self):
        self.code, self.user.store = 0, copy_sqlite(self.user.store, self.stores[1 - self.copy_number])

    def rewind(self, to):
        tables = Tables(self.user.store, None)
        row = tables.row("hbsign_keys", "id = 1")
        row |= {"next_index": self.FIRST + to, "anchor": row["head"]}
        tables.update("hbsign_keys", "id = 1", row | {"checksum": checksum("hbsign_keys", row)})
        tables.sql("DELETE FROM hbsign_reservations")


@pytest.mark.parametrize("seeds", [range(1, 4), pytest.param(range(4, 44), marks=pytest.mark.slow)], ids=str)
def test_hbsign_does_what_the_model_does(model, new_hbsign, seeds):
    seen = Counter()
    for seed in seeds:
        replay = Replay(set_up(new_hbsign(f"user{seed}"), SQLITE))
        trace = run("spin", f"-n{seed}", "-T", "walk.pml", cwd=model).stdout
        assert "assertion violated" not in trace
        replay.follow(trace)
        seen += replay.seen
    print(f"{seen.total()} commands: {sorted(seen.items())}")
    killed = -signal.SIGKILL
    wanted = [("sign", 0), ("sign", 4), ("sign", killed), ("retry", 0), ("split", 0), ("recover", 0), ("rewind", 0)]
    assert all(seen[one] for one in wanted), seen
