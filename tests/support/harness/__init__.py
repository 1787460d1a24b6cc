"""What the pytest suites share. The fixtures are in tests/conftest.py."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
"""The top of the source tree."""


@contextmanager
def locked(name: str) -> Iterator[Path]:
    """Gives the folder build/`name` to one pytest worker at a time."""
    folder = ROOT / "build" / name
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder
