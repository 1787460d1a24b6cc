"""Times `log` and `audit` on 100,000 entries beside release 3e261d5, and shows that their memory does not grow.

After a release build, run `PYTHONPATH=tests:tests/support python3 -m bench.long_logs [--write]`.
The release takes a minute or more to fill its SQLite store, which is kept for later runs.
"""

import argparse
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.host.main import replace_table
from bench.host.measure import Table, cost_of, duration
from harness import ROOT
from harness.cli import Hbsign
from harness.postgres import Server
from harness.process import Argument
from harness.releases import binary_of

RELEASE = "3e261d5"
PAGE = ROOT / "docs/measurements/commands.md"
FEW, MANY = 10_000, 100_000
BATCH = 500
AUDITED = [f"files/{number}.sig" for number in range(BATCH)]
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


def fill(user: Hbsign, entries: int) -> Hbsign:
    """Real signatures, of two entries each. The last batch of them stays in `files`."""
    user.keygen("key", "10/4,10/4")
    files = [name.removesuffix(".sig") for name in AUDITED]
    for name in files:
        user.write(name, name)
    for _ in range(entries // 2 // BATCH):
        user("sign", "--key", "key", "--force", "-q", *files)
    return user


def kept_store(release: Path, kept: Path) -> Hbsign:
    """It is filled in memory, if there is such a place, since the release syncs five times for each signature."""
    folder = kept / str(MANY)
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as scratch:
            fill(Hbsign(Path(scratch), release), MANY)
            shutil.copytree(scratch, folder.with_suffix(".partial"), dirs_exist_ok=True)
        folder.with_suffix(".partial").rename(folder)
    return Hbsign(folder, release)


def commands_of(user: Hbsign) -> dict[str, tuple[Argument, ...]]:
    head = user.json("status", "key")["head"]
    export = ("audit", "--pub", "key.pub", "--log", "key.log", "--head", head)
    return {
        "`log`": ("log", "key"),
        "`log --json`": ("log", "key", "--json"),
        "`log --export`": ("log", "key", "--export", "key.log", "--force"),
        "`audit`": ("audit", "key"),
        f"`audit`, {BATCH} files": ("audit", "key", *AUDITED),
        "`audit --authenticate`": ("audit", "key", "--authenticate"),
        "`audit --log`": export,
        "`audit --witness`": ("audit", "--pub", "key.pub"),
    }


def usages_of(user: Hbsign, *, is_release: bool = False) -> dict[str, Usage]:
    """The release's witness has no log to audit."""
    commands = commands_of(user).items()
    return {name: usage_of(user, call) for name, call in commands if not (is_release and "--witness" in name)}


def on_sqlite(release: Path, kept: Path, folder: Path) -> Table:
    users = [fill(Hbsign(folder / str(entries)), entries) for entries in (FEW, MANY)]
    then = usages_of(kept_store(release, kept), is_release=True)
    few, many = map(usages_of, users)
    table = Table(["Command", RELEASE, "Now", "Times as fast", f"Memory at {FEW:,} entries", f"At {MANY:,}"])
    for name, now in many.items():
        before = then.get(name, then["`audit`"])
        ratio = before.seconds / now.seconds
        table.add(
            name,
            duration(before.seconds) + ("" if name in then else ", from the store"),
            duration(now.seconds),
            table.judge(f"{ratio:.1f}", ratio >= SPEED_TARGET),
            f"{few[name].mib:.0f} MiB",
            table.judge(f"{now.mib:.0f} MiB", now.mib - few[name].mib <= GROWTH_LIMIT_MIB),
        )
    return table


def on_postgres(release: Path, _kept: Path, folder: Path) -> Table:
    """In elapsed time, which counts the server's work too."""
    with closing(Server()) as server:
        server.initialise().start()
        users = Hbsign(folder / "then", release), Hbsign(folder / "now")
        for user in users:
            user.store = server.new_database()
            fill(user, FEW)
        table = Table(["Command", RELEASE, "Now", "Times as fast"])
        for name in "`log`", "`log --export`", "`audit`":
            calls = [partial(user, *commands_of(user)[name]) for user in users]
            before, now = (min(cost_of(call).wall for _ in range(3)) for call in calls)
            table.add(name, duration(before), duration(now), table.judge(f"{before / now:.1f}", now <= before))
    return table


def main() -> None:
    benchmarks = {"sqlite": on_sqlite, "postgres": on_postgres}
    parser = argparse.ArgumentParser()
    parser.add_argument("--write", action="store_true", help=f"put the tables in {PAGE.relative_to(ROOT)}")
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=list(benchmarks))
    parser.add_argument("--release", type=Path, help=f"the binary of {RELEASE} (default: build it)")
    parser.add_argument("--keep", type=Path, default=ROOT / "build/bench/long-logs", help="for the release's store")
    arguments = parser.parse_args()
    for name in arguments.only:
        with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
            table = benchmarks[name](arguments.release or binary_of(RELEASE), arguments.keep, Path(folder))
        print(f"{table}\n", flush=True)
        if arguments.write:
            replace_table(f"long logs {name}", table, PAGE)


if __name__ == "__main__":
    main()
