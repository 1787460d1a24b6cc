"""How near one core comes to the hardware's limit. tests/bench/host_limits.sh builds what it needs."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.host.in_process import LMS_H10_W4, XMSS_H10
from bench.host.measure import CEILING, MIB, OURS, Table, duration, seconds
from bench.host.whole_process import openssl, sign
from harness import ROOT
from harness.cli import Hbsign
from harness.process import run

TURNS = 8

# What is measured, its arguments, and the compressions or trials in it.
HASHING: list[tuple[str, tuple[str | int, ...], int]] = [
    ("LMS H10/W4 key", ("keygen", "10/4"), LMS_H10_W4),
    ("XMSS-SHA2_10_256 key", ("keygen", "XMSS-SHA2_10_256"), XMSS_H10),
    ("Search, counter last in its block", ("search", 47, 0), 1),
    ("Search, counter first in its block", ("search", 0, 0), 1),
    ("Search, padding in a second block", ("search", 54, 0), 1),
]


def ceiling_rate(kernel: str) -> float:
    """A CPU with AVX-512 can stand in for one without: `sha-ni` is set against its own rows."""
    rates = dict(line.split() for line in run(CEILING).stdout.splitlines())
    return max(float(rate) for name, rate in rates.items() if kernel != "sha-ni" or name.startswith(kernel))


def hashing(kernel: str) -> Table:
    def rates() -> Iterator[float]:
        yield ceiling_rate(kernel)
        for _, arguments, count in HASHING:
            yield count / min(seconds(OURS, *arguments, kernel=kernel) for _ in range(2))

    limit, *ours = map(max, zip(*(list(rates()) for _ in range(TURNS)), strict=True))
    table = Table(["Work", "Millions a second", "Share of the ceiling"])
    table.add("The ceiling", f"{limit / 1e6:.1f}", "")
    for (name, _, _), rate in zip(HASHING, ours, strict=True):
        table.add(name, f"{rate / 1e6:.1f}", f"{rate / limit:.0%}")
    return table


def large_file(hbsign: Hbsign) -> Table:
    formats = ("raw", "image")
    path = hbsign.write("large", os.urandom(MIB) * 256)
    hbsign.keygen("key", "10/4")

    def times() -> Iterator[float]:
        yield openssl(path).processor
        for name in formats:
            yield sign(hbsign, "key", path, "--format", name).processor

    theirs, *ours = map(min, zip(*(list(times()) for _ in range(TURNS)), strict=True))
    table = Table(["Work on 256 MiB", "Processor time", "Ratio"])
    table.add("`openssl dgst -sha256`", duration(theirs), "")
    for name, time in zip(formats, ours, strict=True):
        table.add(f"`sign --format {name}`", duration(time), f"{time / theirs:.2f}")
    return table


if __name__ == "__main__":
    print(hashing(os.environ.get("HBSIGN_KERNEL", "")), end="\n\n", flush=True)
    with tempfile.TemporaryDirectory(dir=ROOT / "build/bench") as folder:
        print(large_file(Hbsign(Path(folder))))
