"""Regenerates the tables of docs/measurements/device.md, its chart, and xmss-tuned-27.jsonl beside this file.

Run from the root as `PYTHONPATH=tests:tests/support:tests/support/tools python -m device.performance`.
Every signature is made afresh by the hbsign command, with a new key, so means move a little from run to run.
"""

import argparse
import json
import random
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

from device import chart
from device.metering import blank_lms, blank_xmss, cycles_per_block, mean_cycles, measure, meter, typical_shake
from harness import ROOT
from harness.cli import Hbsign
from harness.vectors import OWN, Vector, read

PAGE = ROOT / "docs/measurements/device.md"
XMSS, W4, W8 = "XMSS-SHA2_10_256", "LMS H10/W4", "LMS H10/W8"
SETS = {XMSS: ("xmss", XMSS, "xmss-sha2-10-256"), W4: ("lms", "10/4", "lms-h10-w4"), W8: ("lms", "10/8", "lms-h10-w8")}
"""The scheme, the --params and the name of the benchmark file."""
TUNINGS = (0, 5, 10, 15, 20, 24, 27)


class Signer:
    """One key of each set."""

    def __init__(self, folder: Path) -> None:
        self.hbsign = Hbsign(folder)
        self.random = random.Random(0)
        for _, params, key in SETS.values():
            self.hbsign.keygen(key, params)

    def sign(self, name: str, tuning: int, count: int, size: int = 32) -> list[Vector]:
        scheme, _, key = SETS[name]
        format = "lms" if scheme == "lms" else "raw"
        public_key = self.hbsign("pubkey", key, "--format", format, "-o", "-").output
        files = [self.hbsign.write(f"{key}-{tuning}-{size}-{i}", self.random.randbytes(size)) for i in range(count)]
        tune = ["--tune", str(tuning)] if tuning else []
        return [
            {
                "id": f"{key}-t{tuning}-{record['index']}",
                "scheme": scheme,
                "params": name,
                "public_key": public_key.hex(),
                "message": self.hbsign.read(record["signed_file"]).hex(),
                "signature": self.hbsign.read(record["signature_file"]).hex(),
                "valid": True,
            }
            for record in self.hbsign("--json", "sign", "--key", key, "--format", format, *tune, *files).records
        ]


def millions(cycles: float) -> str:
    return f"{cycles / 1e6:.2f} M"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] + ["---:"] * (len(head) - 1), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def profiles(bench: Path) -> str:
    rows = []
    for profile in ("fast", "small"):
        for name, (scheme, _, file) in SETS.items():
            build = f"{scheme}-{profile}"
            results = measure(build, read(bench / f"{file}.jsonl"))
            ram = max(result.stack for result in results) + meter(build).ram
            cycles = millions(mean(result.cycles for result in results))
            rows.append(
                [
                    f"{name}, {profile}",
                    cycles,
                    f"{cycles_per_block(build):,.0f}",
                    f"{ram:,} B",
                    f"{meter(build).flash:,} B",
                ]
            )
    return table(["Set and profile", "Cycles", "Cycles per 64 bytes of message", "RAM", "Flash"], rows)


def tuning(signer: Signer, count: int) -> str:
    series: dict[str, list[float]] = {name: [] for name in SETS}
    for name, (scheme, _, _) in SETS.items():
        for t in TUNINGS:
            vectors = signer.sign(name, t, count)
            series[name].append(mean_cycles(f"{scheme}-fast", vectors))
            if (name, t) == (XMSS, 27):
                lines = "".join(json.dumps(vector) + "\n" for vector in vectors)
                (ROOT / "tests/device/xmss-tuned-27.jsonl").write_text(lines)
    PAGE.with_name("device-tuning.svg").write_text(chart.draw(TUNINGS, series))
    return table(["T", *map(str, TUNINGS)], ([name, *map(millions, cycles)] for name, cycles in series.items()))


def large_image(signer: Signer) -> str:
    rows = []
    for name, (scheme, _, _) in SETS.items():
        build = f"{scheme}-fast"
        plain, tuned = (mean_cycles(build, signer.sign(name, t, 4, 256 << 10)) for t in (0, 27))
        hashing = 4096 * cycles_per_block(build)
        rows.append([name, millions(plain), f"{hashing / plain:.0%}", millions(tuned), f"{1 - tuned / plain:.0%}"])
    return table(["256 KiB", "Untuned", "Of which hashing the image", "T = 27", "Saved"], rows)


def worst_case() -> str:
    cases = {f"LMS H25/W{w}": ("lms", [blank_lms(n, w, 25) for n in (32, 24)]) for w in (1, 2, 4, 8)}
    cases["XMSS, h = 20"] = ("xmss", [blank_xmss(n, 20) for n in (32, 24)])
    rows = []
    for name, (scheme, vectors) in cases.items():
        results = [
            r for profile in ("fast", "small") for r in measure(f"{scheme}-{profile}", vectors, odd=True, worst=True)
        ]
        rows.append([name, *(millions(result.cycles) for result in results)])
    return table(["One level, SHA-256", "Fast, n = 32", "Fast, n = 24", "Small, n = 32", "Small, n = 24"], rows)


def shake() -> str:
    cases = {
        "LMS SHAKE H10/W4": ("lms", blank_lms(32, 4, 10, shake=True)),
        "XMSS-SHAKE256_10_256": ("xmss", blank_xmss(32, 10, shake=True)),
    }
    rows = []
    for name, (scheme, blank) in cases.items():
        result = typical_shake(scheme)
        worst, longer = measure("all", [blank, blank | {"message": "00" * (32 + 136 * 64)}], odd=True, worst=True)
        block = f"{(longer.cycles - worst.cycles) / 64:,.0f}"
        rows.append([name, millions(result.cycles), millions(worst.cycles), block, f"{result.stack:,} B"])
    return table(["Set", "510 chain steps", "Worst case", "Cycles per 136 bytes of message", "RAM"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", type=Path, default=OWN / "bench", help="the folder of untuned benchmark vectors")
    parser.add_argument("--count", type=int, default=16, help="signatures for each point of the chart")
    parser.add_argument("--only", action="append", metavar="TABLE", help="profiles, tuning, image, worst or shake")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        signer = Signer(Path(folder))
        makers = {
            "profiles": lambda: profiles(args.bench),
            "tuning": lambda: tuning(signer, args.count),
            "image": lambda: large_image(signer),
            "worst": worst_case,
            "shake": shake,
        }
        for name in args.only or makers:
            made = makers[name]()
            text, found = re.subn(rf"(<!-- table: {name} -->\n)(?:\|.*\n)*", rf"\g<1>{made}", PAGE.read_text())
            assert found == 1, f"{PAGE} has no place for the table {name}"
            PAGE.write_text(text)


if __name__ == "__main__":
    main()
