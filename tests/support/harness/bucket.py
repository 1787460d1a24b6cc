"""A real S3 server on loopback, and a proxy in front of it that loses, repeats and changes answers."""

import http.client
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import quote

import pytest

from harness import locked, reserve_port
from harness.cli import Hbsign
from harness.postgres import wait_until
from harness.process import Argument, run

USER, SECRET = "test-access-key", "test-secret-key"
BUCKET = "signing"


def minio_binary() -> Path:
    with locked("minio") as folder:
        binary = folder / "prefix/bin/minio"
        if not binary.exists():
            if shutil.which("micromamba") is None:
                missing = pytest.fail if os.environ.get("HBSIGN_REQUIRE_S3") else pytest.skip
                missing("the S3 server comes through micromamba, which is not here")
            channel = ["--override-channels", "--channel", "conda-forge"]
            run("micromamba", "create", "--yes", "--quiet", "--prefix", folder / "prefix", *channel, "minio-server")
        return binary


class S3Server:
    """MinIO with one bucket, in which each test takes a prefix of its own."""

    def __init__(self) -> None:
        binary = minio_binary()
        self._folder = tempfile.TemporaryDirectory(prefix="s3-")
        self._reserved = reserve_port()
        self._prefixes = count()
        self.port: int = self._reserved.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        settings = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
        settings |= {"MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": SECRET, "HOME": self._folder.name}
        command = [str(binary), "server", "--quiet", "--address", f"127.0.0.1:{self.port}", f"{self._folder.name}/data"]
        self._process = subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(lambda: self._curl("", "-X", "PUT", code=None) is not None, "the S3 server")

    def _curl(self, path: str, *options: Argument, code: int | None = 0) -> bytes | None:
        signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{USER}:{SECRET}"]
        signed += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--noproxy", "*"]
        result = run("curl", "--silent", "--fail", *signed, *options, f"{self.url}/{BUCKET}/{path}", code=code)
        return result.output if result.code == 0 else None

    def use(self, user: Hbsign, witness: str | None = None) -> str:
        """Gives `user` the settings and a witness, by default a new one."""
        user.env = {name: value for name, value in user.env.items() if not name.startswith("AWS_")}
        user.env |= {"AWS_ENDPOINT_URL": self.url, "AWS_ACCESS_KEY_ID": USER, "AWS_SECRET_ACCESS_KEY": SECRET}
        user.witness = witness or f"s3://{BUCKET}/team/witness-{next(self._prefixes)}"
        return user.witness

    def keys(self, witness: str) -> list[str]:
        """Those of the first 1,000 objects of a witness. Each record's newest comes first."""
        prefix = quote(witness.removeprefix(f"s3://{BUCKET}/") + "/", safe="")
        return re.findall(r"<Key>([^<]*)", (self._curl(f"?list-type=2&prefix={prefix}") or b"").decode())

    def get(self, key: str) -> bytes:
        return self._curl(key) or b""

    def put(self, key: str, content: bytes) -> None:
        """`key` may be a range, as curl spells one."""
        with tempfile.NamedTemporaryFile() as file:
            file.write(content)
            file.flush()
            self._curl(key, "-X", "PUT", "--data-binary", f"@{file.name}")

    def delete(self, key: str) -> None:
        self._curl(key, "-X", "DELETE")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._reserved.close()
        self._folder.cleanup()


Answer = tuple[int, bytes]


def error(status: int, code: str, more: str = "") -> Answer:
    return status, f"<Error><Code>{code}</Code><Message>{more}</Message></Error>".encode()


@dataclass
class Call:
    method: str
    path: str
    headers: dict[str, str]
    body: bytes
    port: int

    def forward(self) -> Answer:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as server:
            server.request(self.method, self.path, self.body, self.headers)
            response = server.getresponse()
            return response.status, response.read()


class S3Proxy(ThreadingHTTPServer):
    """`answer` decides about each call. With None, the connection is cut."""

    request_queue_size = 64  # A log is fetched on many connections at once.

    def __init__(self, server: S3Server) -> None:
        self.answer: Callable[[Call], Answer | None] = Call.forward
        self.calls: Counter[str] = Counter()
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def relay(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name: value for name, value in self.headers.items() if name != "Expect"}
                proxy.calls[self.command] += 1
                answer = proxy.answer(Call(self.command, self.path, headers, body, server.port))
                self.close_connection = answer is None
                if answer:
                    self.wfile.write(
                        b"HTTP/1.1 %d -\r\nContent-Length: %d\r\n\r\n%s" % (answer[0], len(answer[1]), answer[1])
                    )

            def handle(self) -> None:
                with suppress(OSError):  # Its client may have been killed.
                    super().handle()

            do_GET = do_PUT = relay  # noqa: N815

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
