"""What the suites here ask of a user of hbsign."""

import shutil
from itertools import count
from pathlib import Path

from crash.ledger import HssLedger, Ledger, params
from harness.cli import Hbsign
from harness.postgres import Server
from harness.process import Argument

# A setup is named STORE+WITNESS.
SQLITE = "sqlite+folder"
POSTGRES = "postgres+postgres"
UNWITNESSED = "postgres+none"
SQLITE_WITNESSED_BY_POSTGRES = "sqlite+postgres"
POSTGRES_WITNESSED_BY_FOLDER = "postgres+folder"

TUNED = ("--tune", "8")

_numbers = count()


def set_up(user: Hbsign, setup: str, server: Server | None = None) -> Hbsign:
    """Points `user` at a store and a witness that do not exist yet, each in a place of its own."""
    store, witness = setup.split("+")
    root = user.dir.parent
    user.store = new_schema(server) if store == "postgres" else root / "data/hbsign/store.db"
    if witness == "postgres":
        user.witness = new_schema(server)
    else:
        user.witness = root / "state/hbsign/witness" if witness == "folder" else witness
    return user


def new_schema(server: Server | None) -> str:
    """The URL of an empty place for tables, which is much cheaper than a database."""
    assert server
    name = f"schema{next(_numbers)}"
    server.sql(f"CREATE SCHEMA {name}")
    return f"{server.url()}?options=-csearch_path%3D{name}"


def new_key(user: Hbsign, name: str = "key", levels: int = 2) -> Ledger:
    return HssLedger(user.keygen(name, params(levels)).read_bytes())


def new_file(user: Hbsign) -> str:
    """The name of a file with content that no other has."""
    name = f"file{next(_numbers)}"
    user.write(name, f"the content of {name}")
    return name


def sign_new(user: Hbsign, ledger: Ledger, *options: Argument, key: str = "key") -> int:
    """Signs new content, and gives the index."""
    signed = user.json("sign", "--key", key, new_file(user), *options)
    index = ledger.add_file(user.dir / signed["signature_file"])
    assert index == signed["index"], signed
    return index


def assert_frozen(user: Hbsign, *options: Argument, key: str = "key") -> None:
    name = new_file(user)
    refusal = user.json("sign", "--key", key, name, *options, code=4)
    assert "is frozen" in refusal["error"] and refusal["hint"], refusal
    assert not (user.dir / f"{name}.sig").exists()


def assert_clean(user: Hbsign, *signatures: Argument, key: str = "key") -> None:
    """The log explains the store, the witness agrees, and the store knows each of `signatures` as its own."""
    *findings, summary = user("--json", "audit", key, *signatures).records
    assert [finding["finding"] for finding in findings] == ["logged"] * len(signatures), findings
    assert summary["clean"], summary


def copy_sqlite(store: Path | str | None, to: Path | str | None) -> Path:
    """Copies a store's folder, write-ahead log and all, over that of `to`."""
    assert isinstance(store, Path) and isinstance(to, Path)
    shutil.rmtree(to.parent, ignore_errors=True)
    shutil.copytree(store.parent, to.parent)
    return to


def rival_finishes(user: Hbsign) -> list[list[Argument]]:
    """Reserves an index for a search, and gives two commands that finish it with different counters.

    They write one.sig and other.sig.
    """
    name = new_file(user)
    sign: list[Argument] = ["sign", "--key", "key", name, "--request-id", name, *TUNED]
    user(*sign, "--export-job", f"{name}.job")
    commands = []
    for shard, output in enumerate(["one", "other"]):
        user("search", f"{name}.job", "--shard", f"{shard}/2", "-o", f"{name}.{output}")
        commands.append([*sign, "--results", f"{name}.{output}", "--accept-best", "-o", f"{output}.sig"])
    return commands
