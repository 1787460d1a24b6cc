"""Steps that many command-line tests share."""

import hashlib
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from harness.cli import Hbsign
from harness.postgres import wait_until
from harness.process import Argument, Process, run

Record = dict[str, Any]

ENDLESS = ("--tune", "50")
"""A search that no test outlasts."""


def sign(user: Hbsign, name: str, *args: Argument, key: str = "key", code: int = 0) -> Record:
    """Signs a file, which is made with its name as content if it is missing. Firmware gets a byte that no text has."""
    if not (user.dir / name).exists():
        user.write(name, name + "\1" * ("image" in args))
    return user.json("sign", "--key", key, name, *args, code=code)


def verify(user: Hbsign, signed: Record, public_key: Path | str = "key.pub") -> Record:
    """Asserts that what `sign` reported is a valid raw signature with the reported index."""
    verdict = user.json("verify", "--pub", public_key, signed["signed_file"], "--sig", signed["signature_file"])
    assert (verdict["index"], verdict["chain_steps"]) == (signed["index"], signed["chain_steps"])
    return verdict


def status(user: Hbsign, key: str = "key") -> Record:
    return user.json("status", key)


def events(user: Hbsign, key: str = "key") -> list[str]:
    return [entry["event"] for entry in user("log", key, "--json").records]


def store_id(user: Hbsign) -> str:
    return str(user.json("init")["store_id"])


def split(user: Hbsign, to: Hbsign, count: int, *args: Argument, name: str = "bundle") -> Path:
    user("key", "split", "key", "--count", count, "--for", store_id(to), "-o", name, *args)
    return user.dir / name


def snapshot(user: Hbsign, name: str) -> Path:
    """A consistent copy of an SQLite store, even while it is in use."""
    copy = user.dir / name
    with closing(sqlite3.connect(str(user.store))) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
    return copy


def moved(user: Hbsign, key: str = "key") -> tuple[str, ...]:
    """The command that says, in a copy of the user's store and witness as they are now, that they were moved."""
    return ("key", "recover", key, "--moved", "--head", status(user, key)["head"])


def whole_machine_clone(user: Hbsign, clone: Hbsign) -> Hbsign:
    """Store and witness together, which the clone's operator falsely says were moved."""
    clone.store = snapshot(user, "clone.db")
    shutil.copytree(str(user.witness), str(clone.witness))
    for key in user("--json", "status").records:
        clone(*moved(user, key["key"]))
    return clone


def restore(user: Hbsign, copy: Path) -> None:
    for leftover in ("-wal", "-shm"):
        Path(f"{user.store}{leftover}").unlink(missing_ok=True)
    shutil.copy(copy, str(user.store))


def start_search(user: Hbsign, name: str, *args: Argument) -> Process:
    """Starts signing in the background, and returns once an index is reserved."""
    before = status(user)["next_index"]
    process = user.start("--json", "--threads", "1", "sign", "--key", "key", name, *args)
    wait_until(lambda: status(user)["next_index"] > before, "a reservation")
    return process


def encoded(*cells: int | str | bytes) -> bytes:
    """The encoding of cells that docs/store-format.md gives."""
    out = b""
    for cell in cells:
        value = cell.to_bytes(8) if isinstance(cell, int) else cell.encode() if isinstance(cell, str) else cell
        out += bytes([[int, str, bytes].index(type(cell))]) + len(value).to_bytes(4) + value
    return out


def decoded(data: bytes) -> list[int | str | bytes]:
    """The reverse of `encoded`."""
    cells: list[int | str | bytes] = []
    while data:
        end = 5 + int.from_bytes(data[1:5])
        value = data[5:end]
        cells.append(int.from_bytes(value) if data[0] == 0 else value.decode() if data[0] == 1 else value)
        data = data[end:]
    return cells


def checked_id(start: str) -> str:
    """The store id that begins with these 20 digits."""
    return (start + hashlib.sha256(encoded("hbsign store id", start)).hexdigest())[:32]


NOWHERE = checked_id("ab" * 10)
"""A well-formed id of no store."""


def pin_in_place(witness: Path) -> None:
    """Makes a copy of a directory witness what a snapshot of the whole disk would be: pinned where it lies."""
    for record in (path for path in witness.iterdir() if not path.suffix):
        born = run("stat", "--format=%.9W", record).stdout.strip()
        words, checked, _ = re.sub(r"place \S+", f"place {born}", record.read_text().strip()).partition(" checksum ")
        checksum = hashlib.sha256(encoded("hbsign witness", record.name, words)).hexdigest()
        record.write_text(words + checked + (checksum if checked else ""))
