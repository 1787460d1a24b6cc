"""Makes the folder that later releases must open: `PYTHONPATH=tests:tests/support python -m cli.keep_store NAME`.

Run it once for each store format, and never change a folder afterwards. Its keys are public.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import ROOT
from harness.cli import Hbsign
from harness.process import Argument

KEPT = ROOT / "tests/vectors/stores"
PASSPHRASE = "kept store"

RETRIES = {
    output: ("sign", "--key", key, "message", "--request-id", output, "-o", output, *options)
    for output, key, options in (
        ("plain.sig", "hss", ()),
        ("tuned.img", "hss", ("--format", "image", "--image-version", "1.2.3", "--tune", "8")),
        ("tuned.p7s", "hss", ("--format", "cms", "--tune", "8")),
        ("tuned.cose", "hss", ("--format", "cose", "--tune", "8", "--tune-in", "randomizer")),
        ("xmssmt.sig", "xmssmt", ()),
    )
}
"""Calls by the file that each writes."""

CERTIFICATE = ("cert", "self-sign", "--key", "hss", "--subject", "CN=Kept", "--request-id", "root", "-o", "root.crt")
"""From format 2 on."""


def fill(user: Hbsign, backup_options: Sequence[Argument] = ("--store", "backup.db")) -> None:
    user("keygen", "hss", "--params", "5/4,5/8", env={"HBSIGN_PASSPHRASE": PASSPHRASE})
    user.env["HBSIGN_PASSPHRASE"] = PASSPHRASE
    user.keygen("xmssmt", "XMSSMT-SHA2_20/4_192", "--formats", "raw,image")
    user.keygen("retired")
    user("key", "retire", "retired")
    user("key", "advance", "xmssmt", "--to", 1000)
    user("key", "recover", "xmssmt", "--to", 1023)

    user.write("message", "firmware\1")
    for call in RETRIES.values():
        user(*call)
    user("sign", "--key", "hss", "message", "--tune", 10, "--request-id", "job", "--export-job", "job.json")
    user("search", "job.json", "-o", "result.json")
    backup = user.json("init", *backup_options)["store_id"]
    user("key", "split", "hss", "--count", 40, "--for", backup, "-o", "hss.bundle")


def record_expectations(user: Hbsign) -> None:
    expected = {
        status["key"]: {
            "status": status,
            "log": [entry["hash"] for entry in user("log", status["key"], "--json").records],
        }
        for status in user("status", "--json").records
    }
    user.write("expected.json", json.dumps(expected, indent=1) + "\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        user = Hbsign(Path(scratch))
        user.store, user.witness = "store.db", "witness"
        fill(user)
        user(*CERTIFICATE)
        record_expectations(user)
        shutil.copytree(user.dir, KEPT / sys.argv[1])


if __name__ == "__main__":
    main()
