"""Earlier releases of hbsign."""

import os
from pathlib import Path

from harness import ROOT, locked
from harness.process import run


def binary_of(commit: str) -> Path:
    """Built once, from the repository's history."""
    with locked(f"release-{commit}") as tree:
        binary = tree / "build/release/hbsign"
        if not binary.exists():
            run("tar", "-x", stdin=run("git", "archive", commit, cwd=ROOT).output, cwd=tree)
            run("cmake", "--preset", "release", cwd=tree)
            assert os.spawnlp(os.P_WAIT, "ninja", "ninja", "-C", tree / "build/release", "hbsign") == 0
    return binary
