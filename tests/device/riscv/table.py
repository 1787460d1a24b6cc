"""Prints the RISC-V table of docs/measurements/device.md: `python -m device.riscv.table`.

It needs the hbsign binary for the tuned signatures, and takes about 10 minutes.
"""

import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from device.riscv.synthesis import count_cells
from device.riscv.system import DESIGNS, Status, System, Tree
from harness.cli import Hbsign
from harness.vectors import OWN, Vector, read

TUNE = 20

# Wang et al., with their precomputation where they have it: Tables 1, 4, 5 and 6.
PAPER = {
    "verify": ("15,200,000", "2,610,000", "1,800,000", "541,000", "541,000"),
    "chain": ("371,000", "", "", "4,990", ""),
    "leaf": ("27,700,000", "", "", "", "309,000"),
    "alms": ("1,350", "2,860", "3,660", "4,560", "6,500"),
    "registers": ("1,660", "3,880", "5,170", "6,460", "9,540"),
}


def tuned(untuned: list[Vector], params: str) -> list[Vector]:
    """The same messages, signed with --tune by a new key."""
    scheme = untuned[0]["scheme"]
    with TemporaryDirectory() as folder:
        hbsign = Hbsign(Path(folder))
        hbsign.keygen("key", params)
        hbsign("pubkey", "key", "--format", "lms" if scheme == "lms" else "raw", "-o", "key.raw")
        names = [hbsign.write(vector["id"], bytes.fromhex(vector["message"])).name for vector in untuned]
        hbsign("sign", "--key", "key", "--tune", TUNE, "--format", "lms" if scheme == "lms" else "raw", *names)
        files = {"public_key": "key.raw", "message": "{}.tuned", "signature": "{}.tuned.sig"}
        return [
            {"scheme": scheme} | {field: hbsign.read(file.format(name)).hex() for field, file in files.items()}
            for name in names
        ]


def verification_cycles(vectors: list[Vector]) -> list[list[int]]:
    """For each design, the cycles of each vector."""
    cycles = []
    for design in DESIGNS:
        with System(design) as system:
            replies = [system.verify(vector) for vector in vectors]
        assert {reply.status for reply in replies} == {Status.VALID}
        cycles.append([reply.cycles for reply in replies])
    return cycles


def means(cycles: list[list[int]]) -> list[float]:
    return [statistics.fmean(counts) for counts in cycles]


def row(name: str, *cells: str | float) -> None:
    texts = (cell if isinstance(cell, str) else f"{round(cell):,}" for cell in cells)
    print("|", " | ".join([name, *texts]), "|", flush=True)


def main() -> None:
    xmss, lms_w4 = (read(OWN / f"bench/{name}.jsonl") for name in ("xmss-sha2-10-256", "lms-h10-w4"))
    row("Cycles", *(f"`{design}`" for design in DESIGNS))
    row("---", *["--:"] * len(DESIGNS))

    cycles = verification_cycles(xmss)
    row("**Verify XMSS-SHA2_10_256**", *means(cycles))
    row("the slowest of them", *(max(counts) for counts in cycles))
    row("*Wang et al., Table 6*", *PAPER["verify"])
    row("*Wang et al., Table 1*", "17,400,000", "", "", "", "")
    for name, vectors in {
        f"Verify XMSS-SHA2_10_256, `--tune {TUNE}`": tuned(xmss, "XMSS-SHA2_10_256"),
        "Verify LMS H10/W4": lms_w4,
        f"Verify LMS H10/W4, `--tune {TUNE}`": tuned(lms_w4, "10/4"),
    }.items():
        row(name, *means(verification_cycles(vectors)))

    tree = Tree("xmss", 1, 0, bytes(32))
    chains = []
    for design in DESIGNS:
        with System(design) as system:
            chains.append(system.chain(tree, 0, 0, range(15), bytes(32)).cycles)
    row("**One XMSS chain** of 15 steps", *chains)
    row("*Wang et al., Tables 1 and 4*", *PAPER["chain"])
    with System("leaf") as system:
        row("**One XMSS leaf**", "", "", "", "", system.leaf(tree, 0, bytes(32)).cycles)
    row("*Wang et al., Tables 1 and 5*", *PAPER["leaf"])

    cells = [count_cells(engines) for engines in range(len(DESIGNS))]
    row("**Yosys LUT cells**", *(count.luts for count in cells))
    row("*Wang et al., Table 6: ALMs*", *PAPER["alms"])
    row("**Yosys flip-flops**", *(count.registers for count in cells))
    row("*Wang et al., Table 6: registers*", *PAPER["registers"])


if __name__ == "__main__":
    main()
