"""Whatever a writer of the store does to it between and within commands, no one-time key signs two digests."""

import shutil
import signal
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from random import Random

import pytest

from cli.keep_store import KEPT, PASSPHRASE
from cli.steps import checked_id
from crash.hostile import KEYS, LINKS, RESERVATIONS, Enemy, WholeStore
from crash.ledger import HEIGHT, params
from crash.shim import Shim
from crash.users import POSTGRES_WITNESSED_BY_FOLDER, SQLITE, new_file
from harness.postgres import wait_until


@dataclass(frozen=True)
class Target:
    """A key whose trees all have HEIGHT, with the bytes of a one-time signature's values on each level."""

    name: str
    values: tuple[int, ...]
    kept: bool = False

    def uses(self, signature):
        """For each level: the number of its leaf among all of that level, and what the leaf revealed."""
        if self.name == "xmssmt":  # RFC 8391, Section 4.2.3, with n = 24.
            index, layer = int.from_bytes(signature[:3]), self.values[0] + HEIGHT * 24
            return [(index >> HEIGHT * up, signature[27 + up * layer :][: self.values[0]]) for up in (3, 2, 1, 0)]
        found, number, rest = [], 0, signature[4:]  # RFC 8554, Section 6.2.
        for size in self.values:
            number = number << HEIGHT | int.from_bytes(rest[:4])
            found.append((number, rest[40 : 40 + size]))
            rest = rest[40 + size + 4 + HEIGHT * 32 + 56 :]
        return found


NEW = Target("key", (133 * 32,) * 2)
KEPT_XMSS = Target("xmssmt", (51 * 24,) * 4, kept=True)
KEPT_SEALED = Target("hss", (67 * 32, 34 * 32), kept=True)


def lay_out_kept_store(user, server):
    """The store of format 1, on either engine. Its tables are the same on both."""
    folder = KEPT / "format-1"
    shutil.copytree(folder / "witness", user.witness)
    original = shutil.copy(folder / "store.db", user.home)
    if not server:
        user.store.parent.mkdir(parents=True)
        shutil.copy(original, user.store)
        return
    with closing(sqlite3.connect(original)) as database:
        tables = [sql for (sql,) in database.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")]
    server.sql(";".join([*tables, "CREATE TABLE hbsign_store_format AS SELECT 1::bigint AS version"]), user.store)
    WholeStore(user.store, server).write(WholeStore(original, None).read())


class Siege:
    """An honest operator, who signs, retries, splits and recovers on the witness's word, and the enemy."""

    def __init__(self, user, server, target, seed):
        self.user, self.target, self.random = user, target, Random(seed)
        if target.kept:
            lay_out_kept_store(user, server)
            user.env["HBSIGN_PASSPHRASE"] = PASSPHRASE
        else:
            user.keygen(target.name, params(2))
            user("key", "advance", target.name, "--to", 29)
        self.store = WholeStore(user.store, server)
        self.state = self.store.read()
        (key_id,) = (row["id"] for row in self.state[KEYS] if row["name"] == target.name.encode())
        self.enemy = Enemy(self.random, key_id)
        self.revealed, self.bundles = {}, set()
        self.requests, self.story, self.outcomes = [], [], Counter()
        self.look_at({table: [] for table in self.state}, self.state)
        self.last_healthy = self.state

    def note(self, level, leaf, values):
        assert self.revealed.setdefault((level, leaf), values) == values, f"leaf {leaf} of level {level} signed twice"

    def note_signature(self, signature):
        for level, (leaf, values) in enumerate(self.target.uses(signature)):
            self.note(level, leaf, values)

    def look_at(self, before, after):
        """What hbsign has put in the store counts as released, whether or not it went on to write a file."""
        for table, column in (RESERVATIONS, "signature"), (LINKS, "link"):
            known = {row[column] for row in before[table]}
            for row in after[table]:
                if row[column] and row[column] not in known and row["key_id"] == self.enemy.key_id:
                    if table == RESERVATIONS:
                        self.note_signature(row[column])
                    else:
                        level = row["level"] - 1
                        self.note(level, row["tree"], row[column][: self.target.values[level]])
        self.state = after
        self.enemy.history.append(after)

    def write(self, state, what):
        self.story.append(what)
        self.store.write(state)
        self.state = self.store.read()

    def tamper(self):
        state, edits = self.enemy.tamper(self.state)
        self.write(state, f"the enemy: {', '.join(edits)}")
        self.outcomes["tamper"] += 1

    def run(self, *command):
        """Some commands are killed just before a write to the witness, and some stopped there for the enemy."""
        fault, at = self.random.choice(["kill", "stop", None, None, None]), self.random.randint(0, 2)
        shim = Shim(self.user.witness, self.user.home / "trace", only="rename", fault=fault, at=at)
        process = self.user.start("--json", *command, env=shim.env() if fault else None)
        if fault == "stop":
            wait_until(lambda: process.popen.poll() is not None or is_stopped(process), "the command")
            if process.popen.returncode is None:
                self.look_at(self.state, self.store.read())
                self.tamper()
                process.popen.send_signal(signal.SIGCONT)
        result = process.wait(code=None)
        self.story.append(f"{' '.join(map(str, command))} ({fault} at {at}) -> {result.code} {result.stdout[:200]}")
        assert result.code in (0, 2, 3, 4, 5, 6) or (fault, result.code) == ("kill", -signal.SIGKILL), result
        self.look_at(self.state, self.store.read())
        for record in result.records:
            if "signature_file" in record:
                self.note_signature(self.user.read(record["signature_file"]))
        self.outcomes[command[command[0] == "key"], result.code] += 1
        return result

    def sign(self):
        """Searches that are limited by time end differently, so a retry that searched again would sign twice."""
        files = [new_file(self.user) for _ in range(self.random.choice([1, 1, 3]))]
        tuning = self.random.choice([[], ["--tune-time", "0.002s"]])
        self.requests.append(["--request-id", files[0], *files, *tuning])
        return self.retry(self.requests[-1])

    def retry(self, request=None):
        request = request or self.random.choice(self.requests[-4:])
        return self.run("sign", "--key", self.target.name, "--force", *request)

    def split(self):
        destination, bundle = checked_id(self.random.choice(["ab", "cd"]) * 10), f"bundle{len(self.story)}"
        result = self.run("key", "split", self.target.name, "--count", 2, "--for", destination, "-o", bundle)
        if result.code == 0:
            self.bundles.add((result.record["first_index"], result.record["end_index"], destination))
        return result

    def recover(self):
        status = self.user("--json", "status", self.target.name, code=None).record
        to = max(status.get("next_index", 0), status.get("witness_next_index", 0))
        return self.run("key", "recover", self.target.name, "--to", to)

    def check_bundles(self):
        bottom = len(self.target.values) - 1
        given = [index for first, end, _ in self.bundles for index in range(first, end)]
        assert len(set(given)) == len(given), f"an index went into two bundles: {self.bundles}"
        assert not any((bottom, index) in self.revealed for index in given), "an index signed and went into a bundle"

    def round(self):
        if self.sign().code == 0:
            self.last_healthy = self.state
        if self.random.random() < 0.3:
            self.split()
        self.tamper()
        actions = [self.sign, self.retry, self.split, self.recover]
        codes = [action().code for action in self.random.choices(actions, [3, 4, 1, 1], k=2)]
        if codes[-1] > 0 and (self.random.random() < 0.5 or self.recover().code > 0 or self.retry().code > 0):
            self.write(self.last_healthy, "the last healthy store is put back")
            self.recover()
        self.check_bundles()


def is_stopped(process):
    with open(f"/proc/{process.popen.pid}/stat") as status:
        return status.read().rpartition(")")[2].split()[0] == "T"


def campaign(setup, target, seeds):
    return pytest.param(setup, target, seeds, 12, marks=[pytest.mark.slow, pytest.mark.timeout(3600)])


@pytest.mark.parametrize(
    "setup, target, seeds, rounds",
    [
        (SQLITE, NEW, range(3), 10),
        (SQLITE, KEPT_XMSS, range(3, 5), 8),
        (POSTGRES_WITNESSED_BY_FOLDER, NEW, range(5, 6), 5),
        (POSTGRES_WITNESSED_BY_FOLDER, KEPT_XMSS, range(6, 7), 4),
        campaign(SQLITE, NEW, range(100, 140)),
        campaign(SQLITE, KEPT_XMSS, range(200, 220)),
        campaign(SQLITE, KEPT_SEALED, range(300, 302)),
        campaign(POSTGRES_WITNESSED_BY_FOLDER, NEW, range(400, 405)),
        campaign(POSTGRES_WITNESSED_BY_FOLDER, KEPT_XMSS, range(500, 503)),
    ],
    ids=lambda value: getattr(value, "name", str(value)),
)
def test_no_index_signs_twice_at_any_level(new_user, request, setup, target, seeds, rounds):
    server = None if setup == SQLITE else request.getfixturevalue("postgres")
    outcomes = Counter()
    for seed in seeds:
        siege = Siege(new_user(f"user{seed}", setup), server, target, seed)
        try:
            if target.kept and seed % 2:
                siege.tamper()  # Before the first change, which migrates the store.
            for _ in range(rounds):
                siege.round()
        except AssertionError as failure:
            failure.add_note("\n".join([f"seed {seed}:", *siege.story]))
            raise
        outcomes += siege.outcomes + Counter(leaves=len(siege.revealed))
    print(sorted(outcomes.items(), key=str))
    assert outcomes["sign", 0] and outcomes["sign", 4], outcomes
