"""Records what a release does with command_lines.txt, as a table that later versions must keep.

    python -m cli.released.table PATH/TO/hbsign >tests/cli/released/RELEASE.jsonl

A row holds a line's exit code, the files that it creates, and the keys and types of each kind of JSON object that it
prints. Make a table once, with the released binary, and never again with a later one.
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from harness import vectors
from harness.cli import Hbsign
from harness.process import run

HERE = Path(__file__).parent
JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}

Shape = dict[str, str]
"""The keys of a JSON object, each with its type."""


@dataclass(frozen=True)
class Row:
    section: str
    line: str
    exit: int
    files: list[str]
    objects: list[Shape]


def lay_out_inputs(user: Hbsign) -> None:
    user.write("app.bin", bytes(range(256)))
    user.write("second.bin", bytes(range(1, 200)))
    user.write("blank.bin", bytes(64) + b"firmware")
    user.write("app.hex", ":0400000001020304F2\n:00000001FF\n")
    user.write("passphrase", "correct horse battery\n")

    known = vectors.read(vectors.OWN / "keygen")
    lms = next(v for v in known if v["scheme"] == "lms" and v["public_key"].startswith("00000005"))
    key = bytes.fromhex(lms["public_key"])
    levels = bytes([key[3] << 4 | key[7]]).ljust(8, b"\xff")
    user.write("old.prv", bytes(8) + levels + bytes.fromhex(lms["seed"] + lms["identifier"]))
    user.write("old.pub", (1).to_bytes(4) + key)
    xmss = next(v for v in known if v.get("params") == "XMSS-SHA2_10_256")
    key = bytes.fromhex(xmss["public_key"])
    user.write("old.key", key + key[:4] + bytes(4) + bytes.fromhex(xmss["sk_seed"] + xmss["sk_prf"]) + key[4:])


def perform(user: Hbsign, section: str, line: str, *, as_json: bool = True) -> Row:
    """Runs one line in bash, where `hbsign` is the user's binary."""
    option = "--json" if as_json and not line.startswith("$") else ""
    script = f'hbsign() {{ "$0" {option} "$@"; }}; {line.removeprefix("$")}'
    before = set(user.dir.iterdir())
    result = run("bash", "-c", script, user.binary, cwd=user.dir, env=user.environment(), code=None)
    # SQLite's companions of a store come and go.
    files = sorted(path.name for path in set(user.dir.iterdir()) - before if not path.name.endswith(("-wal", "-shm")))
    shapes: list[Shape] = []
    for text in re.findall(r'^\{".*', result.stderr if ">" in line else result.stdout, re.MULTILINE):
        shape = {key: JSON_TYPES.get(type(value), "null") for key, value in json.loads(text).items()}
        if shape not in shapes:
            shapes.append(shape)
    return Row(section, line, result.code, files, shapes)


def options_left_out(user: Hbsign, lines: list[str], command: tuple[str, ...] = ()) -> Iterator[str]:
    """The options in --help that no line gives to their command. Those of every command may go with any."""
    text = user(*command, "--help").stdout
    own = set(re.findall(r"^  (?:-\w,)?(--[a-z-]+)", text, re.MULTILINE))
    if command:
        own -= set(re.findall(r"--[a-z-]+", user("--help").stdout))
    words = {word for line in lines if f" {' '.join(command)}" in line for word in line.split()}
    yield from (" ".join([*command, option]) for option in sorted(own - words))
    listed = re.search(r"^(?:Subc|C)ommands:\n((?:  .*\n)+)", text, re.MULTILINE)
    for name in re.findall(r"^  (\S+)", listed[1] if listed else "", re.MULTILINE):
        yield from options_left_out(user, lines, (*command, name))


def main(binary: Path) -> None:
    text = re.sub(r"^#.*\n", "", (HERE / "command_lines.txt").read_text(), flags=re.MULTILINE)
    with tempfile.TemporaryDirectory() as folder:
        left_out = list(options_left_out(Hbsign(Path(folder), binary), [*text.splitlines(), "hbsign --json"]))
        assert not left_out, f"no line has {left_out}"
        for block in text.strip().split("\n\n"):
            heading, *lines = block.splitlines()
            section = heading.strip("[]")
            user = Hbsign(Path(folder, section), binary)
            lay_out_inputs(user)
            for line in lines:
                row = perform(user, section, line)
                assert row.exit == 0 or not line.startswith("$"), f"could not prepare: {line}"
                print(json.dumps(asdict(row)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
