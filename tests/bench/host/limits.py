"""How near one core comes to the hardware's limit. tests/bench/host_limits.sh builds what it needs."""

import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.host.in_process import LMS_H10_W4, XMSS_H10
from bench.host.measure import CEILING, MIB, OURS, Cost, Table, cost_of, duration, seconds
from bench.host.whole_process import openssl, sign
from harness import ROOT
from harness.cli import Hbsign
from harness.peers.openssl import OpenSSL
from harness.process import run

TURNS = 8

# What is measured, its arguments, the compressions or trials in it, and its least share.
HASHING: list[tuple[str, tuple[str | int, ...], int, float | None]] = [
    ("LMS H10/W4 key", ("keygen", "10/4"), LMS_H10_W4, 0.95),
    ("XMSS-SHA2_10_256 key", ("keygen", "XMSS-SHA2_10_256"), XMSS_H10, 1.00),
    ("Search, counter last in its block", ("search", 47, 0), 1, 1.10),
    ("Search, counter first in its block", ("search", 0, 0), 1, None),
    ("Search, padding in a second block", ("search", 54, 0), 1, None),
]


def ceiling_rate(kernel: str) -> float:
    """A CPU with AVX-512 can stand in for one without: `sha-ni` is set against its own rows."""
    rates = dict(line.split() for line in run(CEILING).stdout.splitlines())
    return max(float(rate) for name, rate in rates.items() if kernel != "sha-ni" or name.startswith(kernel))


def hashing(kernel: str) -> Table:
    def rates() -> Iterator[float]:
        yield ceiling_rate(kernel)
        for _, arguments, count, _ in HASHING:
            yield count / min(seconds(OURS, *arguments, kernel=kernel) for _ in range(2))

    limit, *ours = map(max, zip(*(list(rates()) for _ in range(TURNS)), strict=True))
    table = Table(["Work", "Millions a second", "Share of the ceiling", "Target"])
    table.add("The ceiling", f"{limit / 1e6:.1f}", "", "")
    for (name, _, _, least), rate in zip(HASHING, ours, strict=True):
        share = table.judge(f"{rate / limit:.0%}", rate / limit >= (least or 0))
        table.add(name, f"{rate / 1e6:.1f}", share, f"{least:.0%}" if least else "")
    return table


def large_file(hbsign: Hbsign) -> Table:
    """In elapsed time, so only a machine with two idle cores gives a fair answer."""
    path = hbsign.write("large", os.urandom(MIB) * 256)
    public = hbsign.keygen("key", "10/4")
    provider = OpenSSL(hbsign.binary.parent / "ossl-modules")
    pkeyutl = ("-verify", "-rawin", "-pubin", "-inkey", public, "-in", path, "-sigfile", f"{path}.sig")
    works: list[tuple[str, Callable[[], Cost], float | None]] = [
        ("`openssl dgst -sha256`", lambda: openssl(path), None),
        ("`sign --format raw`", lambda: sign(hbsign, "key", path), 2.2),
        ("`sign --format image`", lambda: sign(hbsign, "key", path, "--format", "image"), 3.8),
        ("`verify`", lambda: cost_of(lambda: hbsign("verify", "--pub", public, path, "--sig", f"{path}.sig")), None),
        ("`openssl pkeyutl -verify` through the provider", lambda: cost_of(lambda: provider("pkeyutl", *pkeyutl)), 3.5),
    ]

    def turn() -> list[Cost]:
        path.with_suffix(".img").unlink(missing_ok=True)
        os.sync()
        return [work() for _, work, _ in works]

    costs = list(zip(*(turn() for _ in range(TURNS)), strict=True))
    theirs = min(cost.wall for cost in costs[0])
    table = Table(["Work on 256 MiB", "Processor time", "Elapsed", "Ratio, elapsed", "Target"])
    for (name, _, most), turns in zip(works, costs, strict=True):
        best = min(turns, key=lambda cost: cost.wall)
        ratio = table.judge(f"{best.wall / theirs:.2f}", most is None or best.wall / theirs <= most)
        table.add(name, duration(best.processor), duration(best.wall), ratio, f"at most {most}" if most else "")
    return table


if __name__ == "__main__":
    print(hashing(os.environ.get("HBSIGN_KERNEL", "")), end="\n\n", flush=True)
    with tempfile.TemporaryDirectory(dir=ROOT / "build/bench") as folder:
        print(large_file(Hbsign(Path(folder))))
