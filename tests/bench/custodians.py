"""What a quorum costs beside one passphrase.

After a release build, run `PYTHONPATH=tests:tests/support python3 -m bench.custodians [--write]`.
"""

import os
from functools import partial
from pathlib import Path

from bench.host.measure import Table, cost_of, duration, medians
from bench.store import main
from cli.custodians.people import ceremony, present
from harness import ROOT
from harness.cli import Hbsign

ROUNDS = 15


def quorum(folder: Path) -> Table:
    """A whole `sign` with a small key, nearly all of which is the unlocking."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    user = Hbsign(folder)
    ceremony(user)
    alone = ("--passphrase-file", "security.pass")
    user("keygen", "alone", "--params", "5/4", *alone)
    calls = [("--key", "alone", *alone), ("--key", "key", *present(user, "security", "release"))]
    one, two = medians(ROUNDS, lambda: [cost_of(partial(user, "sign", "key.pub", "--force", *c)).wall for c in calls])
    table = Table(["One passphrase", "A quorum of two", "Ratio"])
    table.add(duration(one), duration(two), table.judge(f"{two / one:.2f}", two / one <= 1.3))
    return table


if __name__ == "__main__":
    main({"quorum": quorum}, page=ROOT / "docs/custodians.md")
