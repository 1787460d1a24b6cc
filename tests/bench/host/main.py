"""Runs the host benchmarks and prints their tables. tests/bench/host.sh builds what they need."""

import argparse
import os
import re
import tempfile
from pathlib import Path

from bench.host import in_process, large_files, whole_process
from bench.host.measure import OURS, Table
from harness import ROOT
from harness.cli import Hbsign
from harness.process import run

PAGE = ROOT / "docs/measurements/host.md"


def machine(_hbsign: Hbsign) -> Table:
    cpu = dict(re.findall(r"^(.+?):\s+(.*)$", run("lscpu").stdout, re.MULTILINE))
    table = Table(["CPU", "Cores", "Kernel", "Compiler", "libcrypto"])
    table.add(
        f"{cpu['Model name']} (family {cpu.get('CPU family', '?')}, model {cpu['Model']})",
        str(len(os.sched_getaffinity(0))),
        f"`{run(OURS, 'kernels').stdout.split()[0]}`",
        "GCC " + run("g++", "-dumpfullversion").stdout.strip(),
        " ".join(run("openssl", "version").stdout.split()[:2]),
    )
    return table


BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        machine,
        in_process.ceiling,
        in_process.kernels,
        in_process.peers,
        in_process.peer_search,
        large_files.large_file,
        large_files.firmware,
        whole_process.sealing,
        whole_process.signing,
        whole_process.threads,
        whole_process.memory,
    )
}


def replace_table(name: str, table: Table, path: Path = PAGE) -> None:
    """The page marks each table with a comment on the line before it."""
    page, found = re.subn(
        rf"(<!-- table: {name} -->\n)(\|.*\n)*", lambda m: f"{m[1]}{table.plain()}\n", path.read_text()
    )
    if found != 1:
        raise SystemExit(f"{path} must have one <!-- table: {name} --> comment")
    path.write_text(page)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/host.sh")
    parser.add_argument("--write", action="store_true", help="put the tables in docs/measurements/host.md")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    arguments = parser.parse_args()
    missed = 0
    for name in arguments.only:
        with tempfile.TemporaryDirectory(dir=ROOT / "build/bench") as folder:
            table = BENCHMARKS[name](Hbsign(Path(folder)))
        print(f"{table}\n", flush=True)
        missed += table.missed
        if arguments.write:
            replace_table(name, table)
    print(f"Targets missed: {missed}")


if __name__ == "__main__":
    main()
