"""Measures the signer for devices, and rewrites the tables of docs/measurements/device-signing.md."""

import argparse
import csv
import re
from dataclasses import replace
from statistics import mean

from device.riscv.system import DESIGNS
from device.signer.measuring import Measured, measure, target_for
from device.signer.runner import Spec, set_up
from device.signer.targets import Host, Modelled, RiscV
from device.variants.model import DESIGNS as VARIANT_DESIGNS
from device.variants.model import HASHES, SHAPES, Variant
from device.variants.pages import table
from harness import ROOT

PAGE = ROOT / "docs/measurements/device-signing.md"
CAMPOS = ROOT / "tests/device/variants/campos_2020.csv"
XMSS = "XMSS-SHA2_10_256"

WANG = {
    "software": (28_300_000_000, 64_800_000),
    "sha256": (4_870_000_000, 11_200_000),
    "sha256xmss": (3_350_000_000, 7_700_000),
    "chain": (742_000_000, 1_700_000),
    "leaf": (320_000_000, 926_000),
}
"""Table 6, with the stored prefix: a key, and the mean of its first 16 signatures."""


def millions(cycles: float) -> str:
    value = cycles / 1e6
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 1 else 3}f}"


def beside(ours: float, theirs: float | str | None) -> str:
    return millions(ours) + ("" if theirs is None else f" ({millions(float(theirs))})")


def signing(measured: Measured) -> float:
    return mean(answer.cycles for _, answer in measured.signed)


def cortex_m4() -> str:
    rows = []
    cases = [("5/4", 0), ("10/4", 0), ("10/4", 2), ("10/4", 4), ("10/8", 0), ("15/4", 0), (XMSS, 0), (XMSS, 2)]
    for name, cache_height in [*cases, ("LMS_SHAKE_M32_H10/LMOTS_SHAKE_N32_W4", 0), ("XMSS-SHAKE256_10_256", 0)]:
        spec = replace(Spec.named(name), cache_height=cache_height)
        measured = measure(target_for("cortex-m4", spec), spec, 2, scaled=spec.heights[0] > 5)
        ram = max(measured.keygen_ram, *(answer.ram for _, answer in measured.signed))
        flash = Host().succeed(set_up(spec))[0].flash_size // 1024
        cycles = millions(measured.keygen_cycles), millions(max(answer.cycles for _, answer in measured.signed))
        rows.append([f"`{name}`", cache_height, f"{flash:,} KiB", *cycles, f"{ram:,} B"])
    return table(["Set", "Cache height", "Flash area", "Key", "Signature", "RAM"], rows)


def campos() -> str:
    with CAMPOS.open() as file:
        paper = {row["params"]: row for row in csv.DictReader(file)}
    rows = []
    for design in VARIANT_DESIGNS:
        for function in HASHES:
            cells = []
            for shape in SHAPES:
                name = str(Variant(design, function, *shape))
                spec, theirs = Spec.named(name), paper.get(name, {})
                measured = measure(Modelled("all"), spec, 1, scaled=True, leaves=2)
                cells += [
                    beside(measured.keygen_cycles, theirs.get("keygen")),
                    beside(signing(measured), theirs.get("sign")),
                ]
            rows.append([f"`{design}-{function}`", *cells])
    return table(
        ["Set", *(f"{shape} {what}" for shape in ("H5", "H10", "H10-D2") for what in ("key", "signature"))], rows
    )


def wang() -> str:
    rows = []
    for design in DESIGNS:
        measured = measure(RiscV(design), Spec.named(XMSS), 16, scaled=True)
        key, signature = WANG[design]
        rows.append([f"`{design}`", beside(measured.keygen_cycles, key), beside(signing(measured), signature)])
    return table(["Design", "Key", "Signature"], rows)


def main() -> None:
    makers = {"cortex-m4": cortex_m4, "campos": campos, "wang": wang}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=makers)
    for name in parser.parse_args().only or makers:
        made = makers[name]()
        text, found = re.subn(rf"(<!-- table: {name} -->\n)(?:\|.*\n)*", rf"\g<1>{made}\n", PAGE.read_text())
        assert found == 1, f"{PAGE} has no place for the table {name}"
        PAGE.write_text(text)


if __name__ == "__main__":
    main()
