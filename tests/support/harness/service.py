"""`hbsign serve` on loopback."""

import hashlib
import http.client
import json
import re
import signal
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import reserve_port
from harness.cli import Hbsign
from harness.postgres import wait_until
from harness.process import Argument, run


def token_of(name: str) -> str:
    return f"static-token-of-{name}"


def grant(name: str = "ci", may: Sequence[str] = ("sign", "read"), **fields: Any) -> dict[str, Any]:
    """A grant on the key "key", for the holder of `token_of(name)`."""
    digest = hashlib.sha256(token_of(name).encode()).hexdigest()
    return {"name": name, "token_sha256": digest, "keys": ["key"], "may": list(may)} | fields


def witness_record(host: Hbsign) -> Path:
    """The file of the key "key" in a directory witness, which is locked to read or change it."""
    files = Path(str(host.witness)).glob(host.json("status", "key")["fingerprint"] + "*")
    (record,) = (path for path in files if not path.suffix)
    return record


def clock_ahead(offset: str) -> list[str]:
    """A wrapper for a command whose calendar is ahead by `offset`, such as "+25h"."""
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    return ["env", f"LD_PRELOAD={library}", f"FAKETIME={offset}", "FAKETIME_DONT_FAKE_MONOTONIC=1"]


def clock_in(file: Path) -> list[str]:
    """A wrapper for a command whose calendar is off by what `file` says at each moment, such as "-30d"."""
    kept = [word for word in clock_ahead("") if word != "FAKETIME="]
    return [*kept, f"FAKETIME_TIMESTAMP_FILE={file}", "FAKETIME_NO_CACHE=1"]


def clock_faster(times: int) -> list[str]:
    """A wrapper for a command for which all time passes so much faster."""
    return [*clock_ahead(f"+0 x{times}"), "FAKETIME_DONT_FAKE_MONOTONIC=0"]


def tls_files(folder: Path, host: str = "IP:127.0.0.1") -> tuple[Path, Path]:
    """A certificate that is its own CA, and its key."""
    certificate, key = folder / "tls.crt", folder / "tls.key"
    kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=service"]
    run("openssl", "req", "-x509", *kind, "-addext", f"subjectAltName={host}", "-keyout", key, "-out", certificate)
    return certificate, key


class Service:
    """Serves the store of `host`, and keeps its port across restarts."""

    def __init__(
        self, host: Hbsign, policy: dict[str, Any], *args: Argument, tls: bool = False, under: Sequence[Argument] = ()
    ) -> None:
        self.host = host
        self.folder = Path(tempfile.mkdtemp(prefix="service-", dir=host.dir))
        self.policy_file = self.folder / "policy.json"
        self.policy_file.write_text(json.dumps(policy))
        self.spool = self.folder / "spool"
        self.spool.mkdir()
        self.certificate: Path | None = None
        self._reserved = reserve_port()
        self.port: int = self._reserved.getsockname()[1]
        self._command = [*under, host.binary, "--json", "serve", "--policy", self.policy_file, *args]
        if tls:
            self.certificate, key = tls_files(self.folder)
            self._command += ["--tls-cert", self.certificate, "--tls-key", key]
        self.start()

    def start(self) -> None:
        command = [*map(str, self._command), "--listen", f"127.0.0.1:{self.port}"]
        env = self.host.environment({"TMPDIR": self.spool})
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                command, cwd=self.host.dir, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log
            )
        assert self.process.stdout
        first = self.process.stdout.readline()
        assert b'"listening"' in first, f"{first!r}\n{self.log}"
        self.url: str = json.loads(first)["listening"]

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()

    def client(self, user: Hbsign, token: str | None = token_of("ci")) -> Hbsign:
        """Leaves `user` with no store, only this service and a token."""
        user.store = user.witness = None
        user.env = {k: v for k, v in user.env.items() if not re.search("proxy|^ACTIONS_", k, re.IGNORECASE)}
        settings = {"HBSIGN_SERVER": self.url, "HBSIGN_TOKEN": token, "HBSIGN_SERVER_CA": self.certificate}
        user.env |= {name: str(value) for name, value in settings.items() if value}
        return user

    def reload(self, policy: dict[str, Any]) -> None:
        before = self.log.count("reloaded")
        self.policy_file.write_text(json.dumps(policy))
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.log.count("reloaded") > before, "the reload")

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), timeout=120)

    def http(
        self, method: str, target: str, body: bytes | None = None, token: str = "", accept: str = "*/*", **more: str
    ) -> tuple[int, bytes]:
        """`more` are headers, with an underscore for each hyphen."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            headers = {"Accept": accept} | ({"Authorization": f"Bearer {token}"} if token else {})
            headers |= {name.replace("_", "-"): value for name, value in more.items()}
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def figure(self, file: str, name: str) -> int:
        """One number of the process from /proc, such as ("status", "VmHWM")."""
        (value,) = re.findall(rf"^{name}:\s+(\d+)", Path(f"/proc/{self.process.pid}/{file}").read_text(), re.MULTILINE)
        return int(value)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        self.process.communicate()
        return self.process.returncode

    def close(self) -> None:
        self._reserved.close()
        if self.process.returncode is None:
            assert self.stop() == 0, self.log
