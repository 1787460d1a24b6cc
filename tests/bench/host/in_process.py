"""One core, no process start: the kernels against the ceiling, and hbsign against its peers."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.host.measure import BOTAN, CEILING, HBS_LMS, OURS, Table, best_rates, duration, medians, seconds
from harness.cli import Hbsign
from harness.process import run

# The SHA-256 compressions in a tree: for each leaf, its chains, its public key and one parent.
LMS_H10_W4 = (1 << 10) * (67 * 16 + 34 + 1 + 2)
XMSS_H10 = (1 << 10) * (67 * (2 + 15 * 4) + 67 * 6)

# What is measured, its arguments, the compressions or trials in it, and its least share.
AGAINST_THE_CEILING: list[tuple[str, tuple[str | int, ...], int, float | None]] = [
    ("LMS H10/W4 key", ("keygen", "10/4"), LMS_H10_W4, 0.95),
    ("XMSS-SHA2_10_256 key", ("keygen", "XMSS-SHA2_10_256"), XMSS_H10, 1.00),
    ("Search, counter last in its block", ("search", 47, 0), 1, 1.10),
    ("Search, counter first in its block", ("search", 0, 0), 1, 0.75),
    ("Search, counter across two blocks", ("search", 60, 0), 1, 0.75),
    ("Search, padding in a second block", ("search", 54, 0), 1, 0.75),
    ("Search, 1,200 bytes after the counter", ("search", 47, 1200), 1, None),
]


def ceiling_rate(kernel: str) -> float:
    """A CPU with AVX-512 can stand in for one without: `sha-ni` is set against its own rows."""
    rates = dict(line.split() for line in run(CEILING).stdout.splitlines())
    return max(float(rate) for name, rate in rates.items() if kernel != "sha-ni" or name.startswith(kernel))


def ceiling(_hbsign: Hbsign) -> Table:
    kernel = os.environ.get("HBSIGN_KERNEL", "")

    def rates() -> Iterator[float]:
        yield ceiling_rate(kernel)
        for _, arguments, count, _ in AGAINST_THE_CEILING:
            yield count / min(seconds(OURS, *arguments, kernel=kernel) for _ in range(2))

    limit, *ours = best_rates(rates)
    table = Table(["Work", "Millions a second", "Share of the ceiling", "Target"])
    table.add("The ceiling", f"{limit / 1e6:.1f} compressions", "", "")
    for (name, _, count, least), rate in zip(AGAINST_THE_CEILING, ours, strict=True):
        table.add(
            name,
            f"{rate / 1e6:.1f} {'trials' if count == 1 else 'compressions'}",
            table.judge(f"{rate / limit:.0%}", rate / limit >= (least or 0)),
            f"{least:.0%}" if least else "",
        )
    return table


def kernels(_hbsign: Hbsign) -> Table:
    def rates(kernel: str) -> Iterator[float]:
        for name in ("10/4", "XMSS-SHA2_10_256", "XMSS-SHA2_10_512", lms_set("SHAKE", 32, 4)):
            yield 1 / seconds(OURS, "keygen", name, kernel=kernel)
        yield 1 / seconds(OURS, "search", 47, 0, kernel=kernel)

    sets = ("LMS H10/W4", "XMSS-SHA2_10_256", "XMSS-SHA2_10_512", "LMS SHAKE H10/W4")
    table = Table(["Kernel", *(f"{name} key" for name in sets), "Trials a second"])
    for kernel in run(OURS, "kernels").stdout.split():
        *keys, trials = best_rates(partial(rates, kernel))
        table.add(f"`{kernel}`", *(duration(1 / rate) for rate in keys), f"{trials / 1e6:.1f} M")
    return table


def lms_set(function: str, n: int, w: int) -> str:
    return f"LMS_{function}_M{n}_H10/LMOTS_{function}_N{n}_W{w}"


def signatures_for(hbsign: Hbsign, name: str) -> Path:
    """A folder with a raw key and 32 signed messages of 32 bytes, for every contestant."""
    label = name.replace("/", "-").lower()
    folder = hbsign.dir / label
    hbsign.keygen(label, name)
    hbsign("sign", "--key", label, *(hbsign.write(f"{label}/{i}", os.urandom(32)) for i in range(32)))
    hbsign("pubkey", label, "--format", "raw", "-o", folder / "key")
    return folder


def peers(hbsign: Hbsign) -> Table:
    """Every hash, n and Winternitz width that a peer has, at height 10."""
    sets = [
        (f"LMS {function}, n = {n}, W{w}", lms_set(function, n, w), HBS_LMS)
        for function in ("SHA256", "SHAKE")
        for n in (32, 24)
        for w in (1, 2, 4, 8)
    ]
    xmss = ("XMSS-SHA2_10_256", "XMSS-SHA2_10_512", "XMSS-SHAKE_10_256", "XMSS-SHAKE_10_512")
    sets += [(name, name, BOTAN) for name in xmss]

    def both(peer: Path, *arguments: str | Path) -> tuple[float, float]:
        return seconds(OURS, *arguments), seconds(peer, *arguments)

    table = Table(["Set", "Our key", "Peer's", "Times as fast", "Our verification", "Peer's", "Times as fast"])
    for label, name, peer in sets:
        cells = []
        for rounds, arguments, least in (
            (1, ("keygen", name), 3 if "SHAKE" in name else 0),
            (9, ("verify", name, signatures_for(hbsign, name)), 2.5),
        ):
            ours, theirs = medians(rounds, partial(both, peer, *arguments))
            cells += [duration(ours), duration(theirs), table.judge(f"{theirs / ours:.1f}", theirs / ours >= least)]
        table.add(label, *cells)
    return table


def peer_search(_hbsign: Hbsign) -> Table:
    ours, theirs = medians(
        5, lambda: (seconds(OURS, "search", 47, 0), seconds(HBS_LMS, "search", "LMOTS_SHA256_N32_W4"))
    )
    table = Table(["Work", "Ours", "`hbs-lms`", "Times as fast"])
    table.add("Trials a second", f"{1e-6 / ours:.1f} M", f"{1e-6 / theirs:.1f} M", f"{theirs / ours:.1f}")
    return table
