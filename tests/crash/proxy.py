"""A loopback proxy in front of a test's own PostgreSQL server, which breaks one connection at a chosen statement."""

import select
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.postgres import Server

MOMENTS = ["before", "during", "after"]
COMMIT = b"COMMIT\0"
ANY_STATEMENT = b"S\0\0\0\4"
"""The protocol's Sync message, which ends each one."""


@dataclass
class Cut:
    """Breaks the connection at the statement, counted from 0, among those that hold `marker`.

    before   The server never gets it.
    during   The client is cut off first, and the server gets it only later, while others are at work.
    after    The server has answered, and the client never hears.

    `crash` runs at that moment, or with "during" as soon as the statement is on its way.
    """

    moment: str
    at: int
    marker: bytes = COMMIT
    crash: Callable[[], None] | None = None
    struck: bool = False


class Proxy:
    def __init__(self, server: Server) -> None:
        self.cut: Cut | None = None
        self.rewrite: Callable[[bytes], bytes] = lambda statement: statement
        self._server_port = server.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._relays: list[threading.Thread] = []
        self._acceptor = threading.Thread(target=self._accept)
        self._acceptor.start()

    def url(self, direct: Path | str | None) -> str:
        """The way through this proxy to a schema of users.new_schema()."""
        assert isinstance(direct, str)
        through = direct.replace(f":{self._server_port}/", f":{self._listener.getsockname()[1]}/")
        return f"{through}&sslmode=disable&gssencmode=disable"

    def settle(self) -> None:
        """Waits until every connection so far has ended."""
        while self._relays:
            self._relays.pop().join()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                relay = threading.Thread(target=self._relay, args=[self._listener.accept()[0]], daemon=True)
                self._relays.append(relay)
                relay.start()

    def _relay(self, client: socket.socket) -> None:
        with client, suppress(OSError), socket.create_connection(("127.0.0.1", self._server_port)) as server:
            for end in client, server:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                sender = select.select([client, server], [], [])[0][0]
                data = sender.recv(1 << 16)
                if not data:
                    return
                if sender is server:
                    client.sendall(data)
                elif cut := self._due(data):
                    _break(cut, data, client, server)
                    return
                else:
                    server.sendall(self.rewrite(data))

    def _due(self, data: bytes) -> Cut | None:
        cut = self.cut
        if not cut or cut.struck or cut.marker not in data:
            return None
        cut.at -= 1
        cut.struck = cut.at < 0
        return cut if cut.struck else None


def _break(cut: Cut, statement: bytes, client: socket.socket, server: socket.socket) -> None:
    if cut.moment == "during" and not cut.crash:
        client.close()
        time.sleep(0.2)
    if cut.moment != "before":
        server.sendall(statement)
    if cut.moment == "after":
        server.recv(1 << 16)
    if cut.crash:
        cut.crash()
