"""Benchmarks of the stores.

After a release build, run `PYTHONPATH=tests:tests/support python3 -m bench.store [--write]`.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from bench.host.main import replace_table
from bench.host.measure import Table, cost_of, duration, medians, peak_mib
from cli.steps import restore, snapshot
from harness import ROOT
from harness.bucket import S3Proxy, S3Server
from harness.cli import Hbsign
from harness.postgres import Server

PAGE = ROOT / "docs/measurements/host.md"
SIGNERS = (1, 8, 32)
SIGNATURES = 192
NOISE = 0.95


def rate(user: Hbsign, signers: int) -> float:
    """Signatures a second, each from a process of its own."""

    def signer(number: int) -> None:
        own = Hbsign(user.dir / str(number))
        own.store, own.witness = user.store, user.witness
        own.write("firmware", "firmware")
        for _ in range(SIGNATURES // signers):
            own("sign", "--key", "key", "firmware", "--force")

    with ThreadPoolExecutor(signers) as pool:
        return SIGNATURES / cost_of(lambda: list(pool.map(signer, range(signers)))).wall


def throughput(folder: Path) -> Table:
    table = Table(["Store and witness", *(f"{count} at once" for count in SIGNERS)])
    with closing(Server(on_disk=True)) as first, closing(Server(on_disk=True)) as second:
        sqlite, postgres = Hbsign(folder / "sqlite"), Hbsign(folder / "postgres")
        postgres.store, postgres.witness = (server.initialise().start().url() for server in (first, second))
        for name, user in (("SQLite and a directory", sqlite), ("Two PostgreSQL servers", postgres)):
            user.keygen("key", "15/4")
            rates = medians(5, partial(map, partial(rate, user), SIGNERS))
            cells = [f"{now:.0f}/s ({now / rates[0]:.2f})" for now in rates]
            kept_up = [now >= NOISE * max(rates[: i + 1]) for i, now in enumerate(rates)]
            table.add(name, *map(table.judge, cells, kept_up))
    return table


def with_log(folder: Path, entries: int, s3: S3Server | None = None) -> Hbsign:
    """A store whose log has grown by real signatures, two entries each."""
    user = Hbsign(folder / str(entries))
    if s3:
        s3.use(user)
    user.keygen("key", "20/2")
    snapshot(user, "first-day.db")
    # Outputs in memory, if there is such a place: only the store's growth matters here.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as scratch:
        files = [Path(scratch, str(i)) for i in range(min(entries // 2, 500))]
        for file in files:
            file.write_text(file.name)
        for _ in range(entries // 2 // len(files)):
            user("sign", "--key", "key", "--force", "-q", *files)
    assert user.json("audit", "key")["log_entries"] == entries + 1
    user.write("firmware", "firmware")
    return user


def growth(folder: Path) -> Table:
    table = Table(["Command", "At 100 log entries", "At 100,000", "Ratio"])
    users = [with_log(folder, entries) for entries in (100, 100_000)]

    def costs(command: tuple[str, ...]) -> list[float]:
        return [cost_of(partial(user, *command)).processor for user in users]

    for command in (("sign", "--key", "key", "firmware", "--force"), ("status",)):
        few, many = medians(25, partial(costs, command))
        ratio = table.judge(f"{many / few:.2f}", many / few <= 1.25)
        table.add(f"`{command[0]}`", duration(few), duration(many), ratio)
    return table


def bucket(folder: Path) -> Table:
    """What a signature asks of a bucket, and what it takes to recover the first day's copy of the store."""
    table = Table(["Log entries", "Writes", "Reads", "Recovery", "For each entry", "Peak memory"])
    with closing(S3Server()) as s3, closing(S3Proxy(s3)) as proxy:
        for entries in (1_000, 10_000, 100_000):
            user = with_log(folder, entries, s3)
            for _ in range(2):  # The first call to a new address also tests the server's condition.
                proxy.calls.clear()
                user("sign", "--key", "key", "firmware", "--force", env={"AWS_ENDPOINT_URL": proxy.url})
            writes, reads = proxy.calls["PUT"], proxy.calls["GET"]
            restore(user, user.dir / "first-day.db")
            started = time.perf_counter()
            memory = peak_mib(user, "key", "recover", "key")
            wall = time.perf_counter() - started
            assert user.json("status", "key")["next_index"] == entries // 2 + 2
            costs = duration(wall), duration(wall / entries), table.judge(f"{memory:.0f} MiB", memory < 64)
            table.add(f"{entries:,}", *(table.judge(str(calls), calls <= 2) for calls in (writes, reads)), *costs)
    return table


def main(benchmarks: Mapping[str, Callable[[Path], Table]], prefix: str = "", page: Path = PAGE) -> None:
    """The page marks each table with `prefix` and its benchmark's name."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--write", action="store_true", help=f"put the tables in {page.relative_to(ROOT)}")
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=list(benchmarks))
    arguments = parser.parse_args()
    for name in arguments.only:
        with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
            table = benchmarks[name](Path(folder))
        print(f"{table}\n", flush=True)
        if arguments.write:
            replace_table(prefix + name, table, page)


if __name__ == "__main__":
    main({"throughput": throughput, "growth": growth, "bucket": bucket})
