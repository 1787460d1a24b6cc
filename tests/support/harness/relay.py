"""A go-between on loopback for one port, as a flaky network or an HTTPS proxy."""

import select
import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress


class Relay:
    """`alter` sees each piece of an answer, and drops the connection by giving None. `sent` is what clients sent."""

    def __init__(
        self, port: int, alter: Callable[[bytes], bytes | None] = lambda piece: piece, *, as_proxy: bool = False
    ) -> None:
        self.sent = b""
        relay = self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)) as upstream:
                    if as_proxy:
                        relay.sent += self.request.recv(1 << 16)
                        self.request.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
                    while piece := (source := select.select([self.request, upstream], [], [])[0][0]).recv(1 << 16):
                        if source is not upstream:
                            relay.sent += piece
                            upstream.sendall(piece)
                        elif altered := alter(piece):
                            self.request.sendall(altered)
                        else:
                            return

        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,)).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
