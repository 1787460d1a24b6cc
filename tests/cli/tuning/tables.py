"""Reproduces Tables 7.1 and 7.2 of Bos et al. with the real command, on one thread."""

import argparse
import re
import resource
import tempfile
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from cli.tuning.jobs import sha256_job
from device.variants.pages import duration, processor, table
from harness import ROOT
from harness.cli import Hbsign
from harness.process import Argument

SETS = {"XMSS": "XMSS-SHA2_16_256", "LMS": "15/4"}

PAPER_7_1 = {32: "30 s", 1024: "2 min 42 s", 10240: "20 min 19 s", 102400: "3 h 19 min"}
"""By message size: the time without a stored state. With one, it is 14 s throughout."""

PAPER_7_2 = {10: ("0.04 s", 335.66, 421.64), 21: ("1 s", 289.84, 348.77), 27: ("1 min", 267.54, 324.36)}
"""By T: the time to sign, and the least and most chain steps, extrapolated from 1,000 signatures."""

SIGNATURES = {10: 1000, 21: 300, 27: 40}


def timed(hbsign: Hbsign, *arguments: Argument) -> tuple[float, list[dict[str, Any]]]:
    """The processor time of one call, and what it printed."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    records = hbsign(*arguments, "--json", "--threads", 1, "--force").records
    return used() - before, records


def table_7_1(hbsign: Hbsign) -> str:
    rows = []
    for size, paper in PAPER_7_1.items():
        hbsign.write("message", bytes(size))
        stored = [timed(hbsign, "sign", "--key", key, "message", "--tune", 25)[0] for key in SETS]
        # With the counter first, every trial hashes as many blocks as XMSS's whole input has.
        trials = (1 << 25) // (size // 64 + 3)
        hbsign.write("job", sha256_job(b"", bytes(128 + size), 0, trials))
        unstored = timed(hbsign, "search", "job", "-o", "result")[0] * (1 << 25) / trials
        rows.append([f"{size:,}", *map(duration, stored), "14 s", duration(unstored), paper])
    return table(["Message bytes", "XMSS", "LMS", "Paper", "Without a midstate", "Paper"], rows)


def table_7_2(hbsign: Hbsign) -> str:
    rows = []
    for t, count in SIGNATURES.items():
        files = [hbsign.write(f"m{number}", number.to_bytes(32)) for number in range(count)]
        model = hbsign.json("estimate", "--tune", t)
        for key in SETS:
            seconds, records = timed(hbsign, "sign", "--key", key, "--tune", t, *files)
            steps = [record["chain_steps"] for record in records]
            measured = f"{mean(steps):.1f} ± {stdev(steps) / count**0.5:.1f}"
            saved = f"{100 * (1 - mean(steps) / model['untuned_chain_steps']):.1f} %"
            rows.append(
                [t, f"{key}, {count:,} signatures", duration(seconds / count), measured, saved, min(steps), max(steps)]
            )
        exact = model["expected_chain_steps"]
        rows.append(
            [t, "Exact model", "", f"{exact:.1f}", f"{100 * (1 - exact / model['untuned_chain_steps']):.1f} %", "", ""]
        )
        time, least, most = PAPER_7_2[t]
        theorem = f"{model['theorem4_chain_steps']:.1f} to {model['theorem4_upper_chain_steps']:.1f}"
        rows.append([t, "Paper: Theorem 4", time, theorem, "", f"{least:.0f}", f"{most:.0f}"])
    return table(["T", "Source", "Time to sign", "Mean chain steps", "Saved", "Least", "Most"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the tables in docs/measurements/tuning.md")
    write = parser.parse_args().write
    with tempfile.TemporaryDirectory() as folder:
        hbsign = Hbsign(Path(folder))
        for key, params in SETS.items():
            hbsign.keygen(key, params)
        parts = {
            "machine": f"Processor time on one core of {processor()}.",
            "7.1": table_7_1(hbsign),
            "7.2": table_7_2(hbsign),
        }
    print(*parts.values(), sep="\n\n")
    if write:
        page = ROOT / "docs/measurements/tuning.md"
        text = page.read_text()
        for name, part in parts.items():
            text = re.sub(rf"(<!-- {name} -->\n).*?(<!-- end -->)", rf"\g<1>{part}\n\g<2>", text, count=1, flags=re.S)
        page.write_text(text)


if __name__ == "__main__":
    main()
