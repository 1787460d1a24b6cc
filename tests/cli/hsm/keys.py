"""Steps that the tests of keys in an HSM share."""

import json
from typing import Any

from cli.formats.layouts import raw_key
from harness.cli import Hbsign
from harness.hsm import URI
from harness.process import Argument

XMSS = "XMSS-SHA2_10_256"


def keygen(user: Hbsign, params: str = "5/4", *args: Argument, name: str = "key") -> bytes:
    """Makes a key in the token, under its own name, and gives its raw public key."""
    user("keygen", name, "--params", params, "--hsm", URI.replace("=key", f"={name}"), *args)
    return raw_key(user.read(f"{name}.pub"))


def adopt(user: Hbsign, *args: Argument, code: int = 0) -> dict[str, Any]:
    record = user.json("key", "import", "key", "--hsm", URI, *args, code=code)
    if code == 0:
        user("pubkey", "key", "-o", "key.pub")
    return record


def skips(user: Hbsign) -> list[tuple[int, int, str | None]]:
    """The first index, the count, and what became of them in the token."""
    entries = [entry for entry in user("--json", "log", "key").records if entry["event"] == "skip"]
    return [(entry["index"], entry["count"], json.loads(entry.get("detail", "{}")).get("hsm")) for entry in entries]
