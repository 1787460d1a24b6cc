"""Seeded random sequences of commands, crashes, copies and restores at two sites, against model.py."""

import copy
import signal
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import pytest

from crash.model import NOT_CLEAN, OK, UNSAFE, USAGE, Range, Witness
from crash.shim import Shim
from crash.users import POSTGRES_WITNESSED_BY_FOLDER, SQLITE, copy_sqlite, new_file, new_key, new_schema
from harness.cli import Hbsign

KILLED = -signal.SIGKILL
MOST_COPIES = 3

COPY_SCHEMA = """
DROP SCHEMA {to} CASCADE;
CREATE SCHEMA {to};
SELECT format('CREATE TABLE {to}.%1$I (LIKE {source}.%1$I INCLUDING ALL)', tablename),
       format('INSERT INTO {to}.%1$I TABLE {source}.%1$I', tablename)
FROM pg_tables WHERE schemaname = '{source}' \\gexec
"""


@dataclass
class Store:
    location: Path | str
    ranges: dict[str, Range] = field(default_factory=dict)


@dataclass
class Site:
    """One witness, and one store with its copies."""

    user: Hbsign
    store_id: str
    stores: list[Store]


@dataclass
class Bundle:
    path: Path
    source: str
    destination: Site
    span: tuple[int, int]
    witness: Witness | None = None


class Walk:
    """Each step picks a site, a store and a range, takes one action there, and compares with the model."""

    def __init__(self, users, server, seed):
        self.random = Random(seed)
        self.server = server
        self.sites = [Site(user, user.json("init")["store_id"], [Store(user.store)]) for user in users]
        self.ledger = new_key(users[0])
        users[0]("key", "advance", "key", "--to", 920)
        self.sites[0].stores[0].ranges["key"] = first = Range(Witness(920, 1024), 0, 920, 1024)
        first.commit()
        self.bundles = []
        self.requests = {}
        self.history = []
        self.outcomes = Counter()

    def step(self):
        weights = {
            self.sign: 8,
            self.crash_in_sign: 4,
            self.retry: 8,
            self.reuse_request_id: 1,
            self.advance: 2,
            self.split: 4,
            self.import_bundle: 4,
            self.recover: 6,
            self.passwd: 1,
            self.audit: 2,
            self.copy_or_restore: 5,
            self.lose_witness: 0.7,
            self.retire: 0.3,
        }
        places = [(site, store, name) for site in self.sites for store in site.stores for name in store.ranges]
        liveliness = [5 if store.ranges[name].state == "active" else 1 for _, store, name in places]
        self.site, self.store, self.name = self.random.choices(places, liveliness)[0]
        self.range = self.store.ranges[self.name]
        self.action = self.random.choices(list(weights), weights.values())[0]
        self.action()
        self.compare()

    def compare(self):
        records = self.site.user("--json", "status", "--store", self.store.location).records
        found = {one["key"]: (one["state"], one["next_index"], one["end_index"]) for one in records}
        assert found == {name: (one.state, one.next, one.end) for name, one in self.store.ranges.items()}

    def run(self, code, *command, die_at=None):
        """With `die_at`, kills the command just before that write to the witness."""
        user, env = self.site.user, None
        if die_at is not None and code == OK:
            shim = Shim(user.witness, user.home / "trace", only="rename", fault="kill", at=die_at)
            code, env = KILLED, shim.env()
        self.history.append(f"{self.store.location}: {' '.join(map(str, command))} -> {code}")
        self.outcomes[self.action.__name__, code] += 1
        return user("--json", *command, "--store", self.store.location, code=code, env=env)

    def new_request(self):
        """Searches that are limited by time end differently, so copies would bind different digests."""
        request = new_file(self.site.user)
        tuning = self.random.choice([[], ["--tune-time", "0.002s"]])
        command = ["sign", "--key", self.name, "--request-id", request, *tuning, "--force", request]
        self.requests.setdefault(self.name, {})[request] = command
        return request, command

    def sign(self, request=None):
        request = request or self.new_request()[0]
        code = self.range.sign(request)
        signed = self.run(code, *self.requests[self.name][request]).record
        if code == OK:
            index = self.ledger.add_file(self.site.user.dir / signed["signature_file"])
            assert index == signed["index"] == self.range.log.signed[request]
            given_away = [bundle.span for bundle in self.bundles if bundle.source == self.name]
            assert not any(first <= index < end for first, end in given_away)

    def crash_in_sign(self):
        request, command = self.new_request()
        last = 2 if "--tune-time" in command else 1
        die_at = self.random.randint(0, last)
        if die_at == last:
            code = self.range.sign(request, crash=True)
        else:
            code = self.range.reserve(request, crash=die_at == 0)
            if code == OK and die_at == 1:
                self.range.commit(crash=True)
        self.run(code, *command, die_at=die_at)

    def retry(self):
        if recent := list(self.requests.get(self.name, {}))[-4:]:
            self.sign(self.random.choice(recent + list(self.range.pending)))

    def reuse_request_id(self):
        if self.range.log.known:
            command = self.requests[self.name][self.random.choice(sorted(self.range.log.known, key=by_age))]
            self.run(UNSAFE if self.range.frozen else USAGE, *command[:-1], new_file(self.site.user))

    def advance(self):
        to = self.range.next + self.random.randint(-1, 4)
        self.run(self.range.advance(to), "key", "advance", self.name, "--to", to)

    def split(self):
        count = self.random.choice([2, 7, 20])
        resumes = any(end - first == count for first, end in self.range.unwritten)
        crash = not resumes and self.random.random() < 0.4
        destination = next(site for site in self.sites if site is not self.site)
        path = self.site.user.dir / f"bundle{len(self.bundles)}"
        code, span = self.range.split(count, crash)
        command = ["key", "split", self.name, "--count", count, "--for", destination.store_id, "-o", path]
        result = self.run(code, *command, die_at=0 if crash else None)
        if span:
            assert (result.record["first_index"], result.record["end_index"]) == span
            if all((bundle.source, bundle.span) != (self.name, span) for bundle in self.bundles):
                self.bundles.append(Bundle(path, self.name, destination, span))
            else:
                path.unlink()

    def import_bundle(self):
        if not self.bundles:
            return
        bundle = self.random.choice(self.bundles[-3:])
        self.site, self.store = bundle.destination, self.random.choice(bundle.destination.stores)
        name, (first, end) = bundle.path.name, bundle.span
        crash = self.random.random() < 0.3
        if name in self.store.ranges or any(one.first < end and first < one.end for one in self.store.ranges.values()):
            code = USAGE
        elif bundle.witness and (bundle.witness.seen or bundle.witness.lost):
            code = UNSAFE
        else:
            bundle.witness = bundle.witness or Witness(first, end)
            self.store.ranges[name] = Range(bundle.witness, first, first, end)
            code = self.store.ranges[name].commit(crash)
        marked = any(record.stat().st_size for record in self.site.user.witness.glob("key-*"))
        last = 3 if marked else 4
        self.run(code, "key", "import", name, bundle.path, die_at=last if crash else None)

    def recover(self):
        witness = self.range.witness
        to = max(self.range.next, witness.next) + self.random.randint(0 if witness.lost else -1, 2)
        command = ["key", "recover", self.name, "--to", to]
        if witness.lost and not self.range.retired:
            self.run(UNSAFE, *command)
            command += ["--no-witness", "--end", min(self.range.end, witness.end)]
        self.run(self.range.recover(to), *command)

    def passwd(self):
        self.run(self.range.passwd(), "key", "passwd", self.name, "--no-passphrase", "--this-range")

    def retire(self):
        self.run(self.range.retire(), "key", "retire", self.name, "--this-range")

    def audit(self):
        ranges = self.store.ranges.values()
        unsafe = self.range.frozen or any(one.state == "frozen" for one in ranges)
        result = self.run(
            UNSAFE if unsafe else NOT_CLEAN if any(one.log.gaps for one in ranges) else OK, "audit", self.name
        )
        if not unsafe:
            expected = (sum(len(one.log.signed) for one in ranges), sum(len(one.pending) for one in ranges))
            assert (result.record["signatures"], result.record["pending"]) == expected
        assert self.run(OK, "log", self.name).records

    def lose_witness(self):
        events = self.run(OK, "log", self.name).records
        range_id = events[0]["change"].split(";")[0].split()[-1] if events[0]["event"] == "import" else "origin"
        for record in self.site.user.witness.glob(f"*-{range_id}"):
            if not record.name.startswith("store-"):
                record.unlink()
        self.range.witness.lost = True

    def copy_or_restore(self):
        """Copies the store to a new place, or over one of its copies, which may be ahead of it."""
        source, stores = self.store, self.site.stores
        sqlite = isinstance(source.location, Path)
        if len(stores) < MOST_COPIES:
            stores.append(Store(self.site.user.home / f"{len(stores)}/store.db" if sqlite else new_schema(self.server)))
            self.store = stores[-1]
        else:
            self.store = self.random.choice([store for store in stores if store is not source])
        if sqlite:
            copy_sqlite(source.location, self.store.location)
        else:
            self.server.sql(COPY_SCHEMA.format(source=schema_of(source), to=schema_of(self.store)))
        self.history.append(f"copy {source.location} to {self.store.location}")

        witnesses = {id(one.witness): one.witness for one in source.ranges.values()}
        self.store.ranges = copy.deepcopy(source.ranges, witnesses)
        for one in self.store.ranges.values():
            one.moved = not sqlite


def by_age(request):
    return int(request.removeprefix("file"))


def schema_of(store):
    return store.location.rpartition("%3D")[2]


@pytest.mark.parametrize(
    "setup, seeds, steps",
    [
        (SQLITE, range(4), 120),
        (POSTGRES_WITNESSED_BY_FOLDER, [1], 100),
        pytest.param(SQLITE, range(100, 130), 150, marks=pytest.mark.slow),
        pytest.param(POSTGRES_WITNESSED_BY_FOLDER, range(200, 205), 150, marks=pytest.mark.slow),
    ],
    ids=["sqlite", "postgres", "sqlite-long", "postgres-long"],
)
def test_random_histories_follow_the_model_and_reuse_no_index(new_user, request, setup, seeds, steps):
    server = None if setup == SQLITE else request.getfixturevalue("postgres")
    outcomes = Counter()
    for seed in seeds:
        walk = Walk([new_user(f"first{seed}", setup), new_user(f"second{seed}", SQLITE)], server, seed)
        try:
            for _ in range(steps):
                walk.step()
        except AssertionError as failure:
            failure.add_note("\n".join([f"seed {seed}:", *walk.history]))
            raise
        outcomes += walk.outcomes
    print(f"{outcomes.total()} commands: {sorted(outcomes.items())}")
    reached = [("sign", OK), ("sign", UNSAFE), ("crash_in_sign", KILLED), ("retry", OK), ("split", OK)]
    assert all(outcomes[one] for one in [*reached, ("import_bundle", KILLED), ("recover", OK)]), outcomes
