"""The hbsign command as a user runs it: start, store, hashing, signing and output."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from bench.host.measure import CEILING, MIB, Cost, Table, best_rate, cost_of, duration, medians, peak_mib
from harness.cli import Hbsign
from harness.process import Argument, Process, run

HEADING = ["Work", "Measured", "Compared with", "Ratio", "Target"]
serial = count()


def sign(hbsign: Hbsign, key: str, path: Path, *options: Argument) -> Cost:
    return cost_of(lambda: hbsign("sign", "--key", key, path, "--force", *options))


def keygen(hbsign: Hbsign, params: str, *options: Argument) -> Cost:
    return cost_of(lambda: hbsign.keygen(f"key{next(serial)}", params, *options))


def openssl(path: Path, function: str = "sha256") -> Cost:
    return cost_of(lambda: run("openssl", "dgst", f"-{function}", path))


def sparse_file(hbsign: Hbsign, name: str, size: int) -> Path:
    path = hbsign.write(name, b"")
    os.truncate(path, size)
    return path


def add_ratio(table: Table, work: str, ours: float, other: str, theirs: float, most: float | None) -> None:
    ratio = table.judge(f"{ours / theirs:.2f}", most is None or ours / theirs <= most)
    table.add(work, duration(ours), f"{other}: {duration(theirs)}", ratio, f"at most {most}" if most else "")


def sealing(hbsign: Hbsign) -> Table:
    """The default key, whose passphrase goes through scrypt, beside an unsealed one."""
    hbsign.store = hbsign.witness = None
    hbsign.env["HBSIGN_PASSPHRASE"] = "a passphrase"
    hbsign("keygen", "sealed")
    hbsign.keygen("unsealed", "15/4")
    firmware = hbsign.write("firmware", os.urandom(MIB))
    times = medians(15, lambda: (sign(hbsign, key, firmware).processor for key in ("sealed", "unsealed")))
    table = Table(["Work", "Sealed key", "Unsealed key"])
    table.add("`sign` 1 MiB, H15/W4", *map(duration, times))
    return table


def signing(hbsign: Hbsign) -> Table:
    hbsign.store = hbsign.witness = None  # The default witness, which is pinned.
    table = Table(HEADING)
    firmware, small = hbsign.write("firmware", os.urandom(MIB)), hbsign.write("small", os.urandom(64))

    def beside_openssl(key: str) -> tuple[float, float]:
        return sign(hbsign, key, firmware).processor, openssl(firmware).processor

    for height in (15, 20):
        key = f"h{height}"
        hbsign.keygen(key, f"{height}/4")
        # Runs of 15: at the start, across the middle of the tree, and up to its last leaf.
        for first in (0, (1 << height - 1) - 8, (1 << height) - 15):
            if first:
                hbsign("key", "advance", key, "--to", first)
            ours, theirs = medians(15, partial(beside_openssl, key))
            add_ratio(table, f"`sign` 1 MiB, H{height}/W4, from index {first:,}", ours, "`openssl dgst`", theirs, 4)

    def tuning(key: str) -> Iterator[float]:
        return (sign(hbsign, key, path, "--tune", 25, "--threads", 1).processor for path in (firmware, small))

    for key, params in ("lms", "10/4"), ("xmss", "XMSS-SHA2_10_256"):
        hbsign.keygen(key, params)
        ours, theirs = medians(3, partial(tuning, key))
        add_ratio(table, f"`sign --tune 25` 1 MiB, {key.upper()}", ours, "64 bytes", theirs, 1.3)

    large, public = sparse_file(hbsign, "large", 256 * MIB), hbsign.keygen("shake", "XMSS-SHAKE256_10_256")
    sign(hbsign, "shake", large)
    verify = partial(hbsign, "verify", "--pub", public, large)
    ours, theirs = medians(3, lambda: (cost_of(verify).processor, openssl(large, "shake256").processor))
    add_ratio(table, "`verify` 256 MiB, SHAKE256", ours, "`openssl dgst`", theirs, None)
    return table


def threads(hbsign: Hbsign) -> Table:
    """In elapsed time, so only a machine with two idle cores gives a fair answer."""
    hbsign.keygen("threads", "10/4")
    firmware = hbsign.write("threads.bin", os.urandom(MIB))

    def ceilings(copies: int) -> float:
        def work() -> None:
            for process in [Process([CEILING]) for _ in range(copies)]:
                best_rate(process.wait())

        return cost_of(work).wall / copies

    def times() -> Iterator[float]:
        yield from (ceilings(copies) for copies in (1, 2))
        yield from (keygen(hbsign, "15/8", "--threads", n).wall for n in (1, 2))
        tune = ("--format", "image", "--tune", 27)
        yield from (sign(hbsign, "threads", firmware, *tune, "--threads", n).wall for n in (1, 2))

    alone, paired, *ours = medians(7, times)
    table = Table(["Work", "One thread", "Two threads", "Speed-up"])
    table.add("Copies of the ceiling program", "", "", f"{alone / paired:.2f}")
    for work, (one, two) in (("`keygen` H15/W8", ours[:2]), ("`sign --format image --tune 27`", ours[2:])):
        # The process's start and its waits for the disk do not halve: allow them 5 %.
        table.add(
            work, duration(one), duration(two), table.judge(f"{one / two:.2f}", one / two >= 0.95 * alone / paired)
        )
    return table


def memory(hbsign: Hbsign) -> Table:
    table = Table(["Work", "MiB", "Limit"])

    def add(work: str, mib: float, limit: int) -> None:
        table.add(work, table.judge(f"{mib:.1f}", mib < limit), str(limit))

    add(
        "`keygen` H20/W4, peak resident", peak_mib(hbsign, "keygen", "tall", "--params", "20/4", "--no-passphrase"), 256
    )
    stored = [path for path in hbsign.dir.parent.rglob("*") if path.is_file() and not path.is_relative_to(hbsign.dir)]
    add("That key's store and witness on disk", sum(path.stat().st_size for path in stored) / MIB, 16)
    huge = sparse_file(hbsign, "huge", 4096 * MIB)
    add("`sign` 4 GiB, peak resident", peak_mib(hbsign, "sign", "--key", "tall", huge), 64)
    add("`verify` 4 GiB, peak resident", peak_mib(hbsign, "verify", "--pub", "tall.pub", huge), 64)
    return table
