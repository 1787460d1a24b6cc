"""tidy_sources.py BUILD OUT: chooses what clang-tidy reads.

Copies the product's part of BUILD/compile_commands.json to OUT, one command for each
file, and prints those files' names, each ended by a NUL. The tests are left out, since parsing
Catch2 again for each would double the time.
"""

import json
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def is_product(file: Path, build: Path) -> bool:
    """A library that compiles as one unit is read as that unit, which lies in the build."""
    folders = [top / name for top in (ROOT, build.resolve()) for name in ("app", "core", "formats", "state")]
    return file.suffix in (".c", ".cpp", ".cxx") and any(map(file.resolve().is_relative_to, folders))


def main(build: Path, out: Path) -> None:
    chosen: dict[str, dict[str, str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if is_product(Path(entry["file"]), build):
            chosen.setdefault(entry["file"], entry)
    assert chosen, f"{build} compiles none of the product's sources"
    out.mkdir(parents=True, exist_ok=True)
    (out / "compile_commands.json").write_text(json.dumps(list(chosen.values())))
    print("".join(f"{file}\0" for file in sorted(chosen)), end="")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
