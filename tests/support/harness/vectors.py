"""Reads test vectors: JSON Lines files of flat objects, with byte strings in hex."""

import json
import os
from pathlib import Path
from typing import Any

import pytest

from harness import ROOT

Vector = dict[str, Any]

OWN = ROOT / "tests/vectors"
"""The project's own vectors, which are always there."""


def read(path: Path) -> list[Vector]:
    """Every vector in a .jsonl file, or in all those of a folder."""
    files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
    vectors = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    assert vectors, f"no vectors in {path}"
    return vectors


def third_party(name: str) -> Path:
    """`name` inside the folder of third-party vectors, $HBSIGN_VECTORS or else ../shared/vectors.

    Without it the calling test is skipped, or fails if $HBSIGN_REQUIRE_VECTORS is set.
    """
    path = (ROOT / os.environ.get("HBSIGN_VECTORS", "../shared/vectors") / name).resolve()
    if not path.exists():
        if "HBSIGN_REQUIRE_VECTORS" in os.environ:
            pytest.fail(f"the third-party vectors {path} are required but not here")
        pytest.skip(f"the third-party vectors {path} are not here")
    return path
