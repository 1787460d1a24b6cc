"""Large inputs, beside the tool that only reads them.

In elapsed time, as each side's best turn, so only a machine with two idle cores gives a fair answer.
"""

import os
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.host.measure import MIB, TURNS, Cost, Table, cost_of, duration
from bench.host.whole_process import openssl, sign
from harness.cli import Hbsign
from harness.peers.openssl import OpenSSL
from harness.process import run


def best_costs(works: list[Callable[[], Cost]], outputs: list[Path]) -> list[Cost]:
    """No work pays for freeing an earlier output, or for syncing what another has written."""

    def measure(work: Callable[[], Cost]) -> Cost:
        for output in outputs:
            output.unlink(missing_ok=True)
        os.sync()
        return work()

    turns = [[measure(work) for work in works] for _ in range(TURNS)]
    return [min(costs, key=lambda cost: cost.wall) for costs in zip(*turns, strict=True)]


def large_file(hbsign: Hbsign) -> Table:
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
    costs = best_costs([work for _, work, _ in works], [path.with_suffix(".img")])
    table = Table(["Work on 256 MiB", "Processor time", "Elapsed", "Ratio, elapsed", "Target"])
    for (name, _, most), cost in zip(works, costs, strict=True):
        ratio = cost.wall / costs[0].wall
        verdict = table.judge(f"{ratio:.2f}", most is None or ratio <= most)
        table.add(name, duration(cost.processor), duration(cost.wall), verdict, f"at most {most}" if most else "")
    return table


def firmware(hbsign: Hbsign) -> Table:
    """Whatever hbsign writes, objcopy writes only a binary, and syncs nothing."""
    hbsign.keygen("key", "10/4")
    binary = hbsign.write("app.bin", b"\1" + random.Random(1).randbytes(16 * MIB - 1))
    elf = hbsign.dir / "app.elf"
    run("ld", "--format=binary", "-Tdata=0x08000200", "--entry=0", binary, "-o", elf)
    for target, suffix in ("ihex", ".hex"), ("srec", ".srec"):
        run("objcopy", "-O", target, elf, elf.with_suffix(suffix))

    table = Table(["Input of 16 MiB", "Output", "`sign --format image`", "`objcopy -O binary`", "Ratio", "Target"])
    for name, kind, suffix, written, most in (
        ("Intel HEX", ("-I", "ihex"), ".hex", (".bin", ".hex"), 1.0),
        ("S-records", ("-I", "srec"), ".srec", (".bin", ".srec"), 1.0),
        ("ELF", (), ".elf", (".bin",), None),
    ):
        given, copy = elf.with_suffix(suffix), hbsign.dir / "copy"
        outputs = [hbsign.dir / f"out{ending}" for ending in written]
        works: list[Callable[[], Cost]] = [
            partial(cost_of, partial(run, "objcopy", *kind, "-O", "binary", given, copy))
        ]
        works += [partial(sign, hbsign, "key", given, "--format", "image", "-o", output) for output in outputs]
        theirs, *ours = (cost.wall for cost in best_costs(works, [copy, *outputs]))
        for ending, wall in zip(written, ours, strict=True):
            verdict = table.judge(f"{wall / theirs:.2f}", most is None or wall / theirs <= most)
            output_name = "Binary" if ending == ".bin" else name
            table.add(name, output_name, duration(wall), duration(theirs), verdict, f"at most {most}" if most else "")
    return table
