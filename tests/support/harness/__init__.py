"""What the pytest suites share. The fixtures are in tests/conftest.py."""

import fcntl
import socket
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


def reserve_port() -> socket.socket:
    """Keeps a loopback port from other tests and from clients, for a server that stops and starts again.

    The socket never listens, so a server that sets SO_REUSEADDR may. While none does, connections are refused.
    """
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    return holder
