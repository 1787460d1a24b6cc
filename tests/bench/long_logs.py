"""Times `log` and `audit` on 100,000 entries beside release 3e261d5, and the reading of a log from a slow bucket.

After a release build, run `PYTHONPATH=tests:tests/support python3 -m bench.long_logs [--write]`.
The release takes a minute or more to fill its SQLite stores, which are kept for later runs.
"""

import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.host.measure import Table, cost_of, duration
from bench.store import main
from bench.throughput import BUCKET_DELAY, RELEASE
from cli.steps import restore, snapshot
from harness import ROOT
from harness.bucket import Answer, Call, S3Proxy, S3Server
from harness.cli import Hbsign, binary_under_test
from harness.postgres import Server
from harness.process import Argument
from harness.releases import binary_of

PAGE = ROOT / "docs/measurements/commands.md"
KEPT = ROOT / "build/bench/long-logs"
FEW, MANY = 10_000, 100_000
BATCH = 500
SINGLE_SIGNATURES = 500
WITH_FILES = "`audit` of the store and every file"
SPEED_TARGET = 5
GROWTH_LIMIT_MIB = 4

TIMED = ["sh", "-c", 'exec /usr/bin/time --format "%U %S %M" "$@" >output', "sh"]
"""GNU time, since a child of this process would inherit its peak. Standard output goes to a file."""


@dataclass(frozen=True)
class Usage:
    seconds: float  # Of the processor.
    mib: float


def usage_of(user: Hbsign, command: Sequence[Argument]) -> Usage:
    in_user, in_system, kib = map(float, user(*command, under=TIMED).stderr.split()[-3:])
    return Usage(in_user + in_system, kib / 1024)


def files_of(entries: int) -> list[str]:
    """A signature has two entries. The names are short, so that one command line holds them all."""
    return [f"f/{number}" for number in range(entries // 2)]


def fill(user: Hbsign, entries: int) -> Hbsign:
    user.keygen("key", "10/4,10/4")
    files = files_of(entries)
    for name in files:
        user.write(name, name)
    for first in range(0, len(files), BATCH):
        user("sign", "--key", "key", "-q", *files[first : first + BATCH])
    return user


def kept_store(release: Path, entries: int) -> Hbsign:
    """It is filled in memory, if there is such a place, since the release syncs five times for each signature."""
    folder = KEPT / str(entries)
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as scratch:
            fill(Hbsign(Path(scratch), release), entries)
            shutil.copytree(scratch, folder.with_suffix(".partial"), dirs_exist_ok=True)
        folder.with_suffix(".partial").rename(folder)
    return Hbsign(folder, release)


def upgraded(old: Hbsign, folder: Path) -> Hbsign:
    """A copy of the release's store, with the same files. Pinning it gives the witness the whole log."""
    shutil.copytree(old.dir.parent, folder, ignore=shutil.ignore_patterns(old.dir.name))
    user = Hbsign(folder)
    user.dir = old.dir
    user("key", "pin", "key")
    return user


def commands_of(user: Hbsign, entries: int) -> dict[str, tuple[Argument, ...]]:
    export = ("--log", "key.log", "--head", user.json("status", "key")["head"])
    return {
        "`log`": ("log", "key"),
        "`log --json`": ("log", "key", "--json"),
        "`log --export`": ("log", "key", "--export", "key.log", "--force"),
        "`audit` of the export": ("audit", "--pub", "key.pub", *export),
        "`audit` of the store": ("audit", "key"),
        WITH_FILES: ("audit", "key", *(f"{name}.sig" for name in files_of(entries))),
    }


def on_sqlite(folder: Path) -> Table:
    release = binary_of(RELEASE)
    then = kept_store(release, MANY)
    few, many = (upgraded(kept_store(release, entries), folder / str(entries)) for entries in (FEW, MANY))
    few_calls, many_calls, then_calls = commands_of(few, FEW), commands_of(many, MANY), commands_of(then, MANY)
    table = Table(["Command", RELEASE, "Now", "Times as fast", f"Memory at {FEW:,} entries", f"At {MANY:,}"])
    all_before = {name: usage_of(then, call) for name, call in then_calls.items()}
    for name, before in all_before.items():
        small, now = usage_of(few, few_calls[name]), usage_of(many, many_calls[name])
        ratio = before.seconds / now.seconds
        table.add(
            name,
            duration(before.seconds),
            duration(now.seconds),
            table.judge(f"{ratio:.1f}", ratio >= SPEED_TARGET),
            f"{small.mib:.0f} MiB",
            table.judge(f"{now.mib:.0f} MiB", name == WITH_FILES or now.mib - small.mib <= GROWTH_LIMIT_MIB),
        )
    return table


def on_postgres(folder: Path) -> Table:
    """In elapsed time, which counts the server's work too."""

    def best_seconds() -> dict[str, float]:
        calls = commands_of(user, FEW)
        names = "`log`", "`log --export`", "`audit` of the store"
        return {name: min(cost_of(partial(user, *calls[name])).wall for _ in range(3)) for name in names}

    with closing(Server()) as server:
        user = Hbsign(folder, binary_of(RELEASE))
        user.store = server.initialise().start().new_database()
        fill(user, FEW)
        then = best_seconds()
        user.binary = binary_under_test()
        user("key", "pin", "key")
        table = Table(["Command", RELEASE, "Now", "Times as fast"])
        for name, now in best_seconds().items():
            table.add(name, duration(then[name]), duration(now), f"{then[name] / now:.1f}")
    return table


def from_slow_bucket(folder: Path) -> Table:
    """Each signature was made alone, which gives a log the most objects that it can have."""

    def slowly(call: Call) -> Answer:
        time.sleep(BUCKET_DELAY)
        return call.forward()

    table = Table(["Command", "Elapsed", "For each signature"])
    with closing(S3Server()) as s3, closing(S3Proxy(s3)) as proxy:
        user = Hbsign(folder)
        s3.use(user)
        user.keygen("key", "10/4")
        first_day = snapshot(user, "first-day.db")
        for _ in range(SINGLE_SIGNATURES):
            user("sign", "--key", "key", "--force", user.write("firmware", "firmware"))
        restore(user, first_day)
        proxy.answer = slowly
        for name, call in ("`key recover`", ("key", "recover", "key")), ("`audit`", ("audit", "key")):
            seconds = cost_of(partial(user, *call, env={"AWS_ENDPOINT_URL": proxy.url})).wall
            table.add(name, duration(seconds), duration(seconds / SINGLE_SIGNATURES))
    return table


if __name__ == "__main__":
    main({"sqlite": on_sqlite, "postgres": on_postgres, "bucket": from_slow_bucket}, "long logs ", PAGE)
