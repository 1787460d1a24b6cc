"""Measures the variants and writes docs/measurements/comparison.md from comparison.md.in, and variants.csv beside it.

campos_2020.csv holds the cycles of that paper's Tables 9 to 11, and the verifier's stack from its
Tables 8 and 12 to the nearest 100 bytes.
"""

import argparse
import csv
import json
import re
import subprocess
import tempfile
from pathlib import Path
from string import Template
from typing import Any

from device.variants.cortex_m4 import Device, typical_cost
from device.variants.model import VARIANTS, Variant
from device.variants.pages import duration, processor, table
from harness import ROOT
from harness.cli import Hbsign

Records = dict[str, dict[str, Any]]
"""By the name of a parameter set."""

HERE = Path(__file__).parent
PAGE = ROOT / "docs/measurements/comparison.md"
CSV = PAGE.with_name("variants.csv")
MEASUREMENTS = ROOT / "build/comparison.json"
OPERATIONS = ("keygen", "sign", "verify")

CAMPOS_3 = {
    "LMS_W4-SHA256-H5": 2352,
    "LMS_W8-SHA256-H5": 1296,
    "LMS_W4-SHA256-H10": 2512,
    "LMS_W8-SHA256-H10": 1456,
    "XMSS_ROBUST-SHA256-H5": 2340,
    "XMSS_ROBUST-SHA256-H10": 2500,
    "LMS_W4-SHA256-H10-D2": 4756,
    "LMS_W8-SHA256-H10-D2": 2644,
    "XMSS_ROBUST-SHA256-H10-D2": 4642,
}
CAMPOS_5 = {
    "LMS_W4-SHA256-H10": (1105990, 2216417, 2217208),
    "XMSS_SIMPLE-SHA256-H10": (1100800, 2202194, 2202686),
    "LMS_W4-SHA256-H10-D2": (34566, 112542, 113493),
    "XMSS_SIMPLE-SHA256-H10-D2": (34400, 104371, 105359),
}
KAMPANAKIS_3 = {
    "10/4": (56, 2508),
    "XMSS-SHA2_10_256": (68, 2500),
    "20/4": (56, 2828),
    "XMSS-SHA2_20_256": (68, 2820),
    "10/4,10/4": (60, 5076),
    "XMSSMT-SHA2_20/2_256": (68, 4963),
    "20/4,20/4": (60, 5716),
    "XMSSMT-SHA2_40/2_256": (68, 5605),
    "20/4,20/4,20/4": (60, 8600),
    "XMSSMT-SHA2_60/3_256": (68, 8392),
    ",".join(["10/4"] * 6): (60, 15533),
    "XMSSMT-SHA2_60/6_256": (68, 14824),
}
KAMPANAKIS_5 = {"keygen": (603.5, 2473), "sign": (318.25, 1072), "verify": (285.25, 1401)}
KAMPANAKIS_6 = {
    ("10/4,10/4", "XMSSMT-SHA2_20/2_256"): ((0.89, 3.26), (1.21e-3, 4.72e-3), (0.339e-3, 1.76e-3)),
    ("20/4,20/4", "XMSSMT-SHA2_40/2_256"): ((720, 3340), (1.91e-3, 7.70e-3), (0.350e-3, 1.75e-3)),
}


def on_host(mode: str, names: list[str]) -> Records:
    program = ROOT / "build/release/tests/measure_sets"
    lines = subprocess.run([program, mode, *names], check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return {record["params"]: record for record in map(json.loads, lines)}


def measure() -> dict[str, Any]:
    variants = on_host("portable", list(map(str, VARIANTS)))
    device = Device()
    for variant in VARIANTS:
        record = variants[str(variant)]
        key, message, signature = (bytes.fromhex(record.pop(name)) for name in ("public_key", "message", "signature"))
        assert variant.verify(key, message, signature), f"the model rejects {variant}"
        device.check(variant.scheme, key, message, signature, valid=True)
        result = typical_cost(variant)
        record |= {"cycles": result.cycles, "stack": result.stack, "size": len(signature)}
    with tempfile.TemporaryDirectory() as folder:
        sizes = {name: Hbsign(Path(folder)).json("params", name) for name in KAMPANAKIS_3}
    return {
        "machine": processor(),
        "variants": variants,
        "sizes": sizes,
        "counts": on_host("counts", [*CAMPOS_5, "XMSS_ROBUST-SHA256-H10"]),
        "shipped": on_host("shipped", [name for pair in KAMPANAKIS_6 for name in pair]),
    }


def beside(ours: float, theirs: float | None, form: str = ".2f") -> str:
    return f"{ours:{form}}" + ("" if theirs is None else f" ({theirs:{form}})")


def differing_sizes(variants: Records, sizes: Records) -> str:
    """The sizes that are not those of the papers' Tables 3."""
    pairs = [(name, "signature", variants[name]["size"], size) for name, size in CAMPOS_3.items()]
    for name, (key, signature) in KAMPANAKIS_3.items():
        record = sizes[name]
        prefix = 4 if (record["scheme"], record["levels"]) == ("hss", 1) else 0  # That paper's LMS is bare.
        pairs.append((name, "public key", record["public_key_size"] - prefix, key))
        pairs.append((name, "signature", record["signature_size"] - prefix, signature))
    rows = [[f"`{name}`", what, beside(ours, theirs, ",")] for name, what, ours, theirs in pairs if ours != theirs]
    return table(["Set", "Size of", "Bytes"], rows)


def calls_campos(counts: Records) -> str:
    rows = []
    for name, (keygen, sign, verify) in CAMPOS_5.items():
        pairs = zip(OPERATIONS, (keygen, sign, verify), strict=True)
        cells = [beside(counts[name][operation]["calls"], theirs, ",") for operation, theirs in pairs]
        rows.append([f"`{name}`", *cells, f"{verify - sign:,}"])
    return table(["Set", "Key generation", "Signing", "Verifying", "Paper: verifying less signing"], rows)


def compressions_kampanakis(counts: Records) -> str:
    rows = []
    for operation, (lms, xmss) in KAMPANAKIS_5.items():
        ours = [
            counts[f"{design}-SHA256-H10"][f"ots_{operation}"]["compressions"] for design in ("LMS_W4", "XMSS_ROBUST")
        ]
        rows.append(
            [operation, beside(ours[0], lms, ",g"), beside(ours[1], xmss, ",g"), beside(ours[1] / ours[0], xmss / lms)]
        )
    return table(["One-time operation", "LMS", "XMSS", "Ratio"], rows)


def times_kampanakis(shipped: Records) -> str:
    rows = []
    for pair, paper in KAMPANAKIS_6.items():
        for operation, theirs in zip(OPERATIONS, paper, strict=True):
            blocks = 1 << int(pair[0].split("/")[0]) - 10  # Of 1,024 leaves, in the top tree.
            key, scale = ("leaves_1024", blocks) if operation == "keygen" else (f"{operation}_32", 1 / 32)
            ours = [shipped[name][key] * scale for name in pair]
            cells = [f"{duration(a)} ({duration(b)})" for a, b in zip(ours, theirs, strict=True)]
            rows.append([f"`{pair[1]}`", operation, *cells, beside(ours[1] / ours[0], theirs[1] / theirs[0])])
    return table(["Like", "Operation", "HSS", "XMSS^MT", "Ratio"], rows)


def paper_figures() -> dict[str, dict[str, float]]:
    with (HERE / "campos_2020.csv").open() as file:
        rows = csv.DictReader(file)
        return {row.pop("params"): {key: float(value) for key, value in row.items() if value} for row in rows}


class Campos:
    """Our figures for each variant beside the paper's, which lacks XMSS_SIMPLE_PRE with SHAKE256."""

    def __init__(self, ours: Records) -> None:
        self.ours = ours
        self.paper = paper_figures()

    def ratios(self, above: Variant, below: Variant) -> list[str]:
        """Host time for each operation, then Cortex-M4 cycles."""
        a, b = str(above), str(below)
        cells = []
        for ours, theirs in (*zip(OPERATIONS, OPERATIONS, strict=True), ("cycles", "verify")):
            paper = self.paper[a][theirs] / self.paper[b][theirs] if a in self.paper else None
            cells.append(beside(self.ours[a][ours] / self.ours[b][ours], None if ours == "verify" else paper))
        return cells

    def speedups(self) -> str:
        variants = [v for v in VARIANTS if v.hash == "SHA256" and "SIMPLE" in v.design]
        rows = [[f"`{v}`", *self.ratios(Variant("XMSS_ROBUST", v.hash, v.height, v.layers), v)] for v in variants]
        return table(["Set", "Host keygen", "Host sign", "Host verify", "Cortex-M4 verify"], rows)

    def as_csv(self) -> str:
        """Host times and the paper's cycles for the same operation are multiples of LMS_W4 with SHA-256."""
        lines = [
            "params,keygen,paper_keygen,sign,paper_sign,verify,"
            "million_cycles,paper_million_cycles,stack_bytes,paper_stack_kb"
        ]
        for variant in sorted(VARIANTS, key=lambda v: (v.height, v.layers)):
            name, base = str(variant), str(Variant("LMS_W4", "SHA256", variant.height, variant.layers))
            ours, paper = self.ours[name], self.paper.get(name, {})
            figures: list[float | None] = []
            for operation in ("keygen", "sign"):
                figures.append(ours[operation] / self.ours[base][operation])
                figures.append(paper[operation] / self.paper[base][operation] if paper else None)
            figures.append(ours["verify"] / self.ours[base]["verify"])
            figures += [ours["cycles"] / 1e6, paper["verify"] / 1e6 if paper else None]
            cells = ["" if figure is None else f"{figure:.2f}" for figure in figures]
            lines.append(",".join([name, *cells, str(ours["stack"]), str(paper.get("stack_kb", ""))]))
        return "\n".join(lines) + "\n"


def page(measured: dict[str, Any]) -> str:
    variants = measured["variants"]
    campos = Campos(variants)
    fields = {
        "machine": measured["machine"],
        "sizes": differing_sizes(variants, measured["sizes"]),
        "calls_campos": calls_campos(measured["counts"]),
        "compressions_kampanakis": compressions_kampanakis(measured["counts"]),
        "times_kampanakis": times_kampanakis(measured["shipped"]),
        "speedups": campos.speedups(),
    }
    return filled(fields, {name: record["cycles"] for name, record in variants.items()})


def filled(fields: dict[str, str], cycles: dict[str, int]) -> str:
    tall = (v for v in VARIANTS if (v.height, v.layers) == (10, 1))
    headlines = {f"{v.design}_{v.hash}": f"{cycles[str(v)] / 1e6:.1f} M" for v in tall}
    return Template((HERE / "comparison.md.in").read_text()).substitute(fields | headlines)


def rewrite_cortex_m4() -> None:
    """Measures the cycles and stack again, and keeps the host's figures as they stand in the two files."""
    results = {str(variant): typical_cost(variant) for variant in VARIANTS}
    with CSV.open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        result = results[row["params"]]
        row |= {"million_cycles": f"{result.cycles / 1e6:.2f}", "stack_bytes": str(result.stack)}
    CSV.write_text("".join(",".join(line) + "\n" for line in [[*rows[0]], *([*row.values()] for row in rows)]))

    def speedup(row: re.Match[str]) -> str:
        robust = results[re.sub("SIMPLE(_PRE)?", "ROBUST", row[2])]
        return f"{row[1]}{robust.cycles / results[row[2]].cycles:.2f}"

    text = PAGE.read_text()
    tables = [found.rstrip() for found in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE)]
    names = ("sizes", "calls_campos", "compressions_kampanakis", "times_kampanakis", "speedups")
    fields = dict(zip(names, tables, strict=True))
    fields["speedups"] = re.sub(r"(\| `(.*)` .*\| )[\d.]+", speedup, fields["speedups"])
    (fields["machine"],) = re.findall(r"core of (.*?)\. Our", text)
    PAGE.write_text(filled(fields, {name: result.cycles for name, result in results.items()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reuse", action="store_true", help="write the page from the last run's measurements")
    parser.add_argument("--cortex-m4", action="store_true", help="measure only the Cortex-M4's columns")
    args = parser.parse_args()
    if args.cortex_m4:
        rewrite_cortex_m4()
        return
    if not args.reuse:
        MEASUREMENTS.write_text(json.dumps(measure()))
    measured = json.loads(MEASUREMENTS.read_text())
    PAGE.write_text(page(measured))
    CSV.write_text(Campos(measured["variants"]).as_csv())
    print(f"wrote {PAGE.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
