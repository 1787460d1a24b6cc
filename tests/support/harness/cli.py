"""The hbsign command as one user on one machine sees it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from harness import ROOT
from harness.process import Argument, Process, Result

Overrides = Mapping[str, Argument | None]
"""Environment variables to set, or with None to remove."""

# The sanitizers exit with 1 by default, which a test would take for "not valid".
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "exitcode=99",
    "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
    "TSAN_OPTIONS": "exitcode=99:halt_on_error=1",
}


def binary_under_test() -> Path:
    return Path(os.environ.get("HBSIGN_BINARY", ROOT / "build/release/hbsign")).resolve()


class Hbsign:
    """Runs the binary in `dir`, with a home, store and witness of its own below `root`.

    Nothing of the caller's hbsign or PostgreSQL settings is inherited. `env` may be edited, and
    `store` and `witness` set to another path or URL, or to None for the command's default.
    """

    def __init__(self, root: Path, binary: Path | None = None) -> None:
        self.binary = binary or binary_under_test()
        self.dir = root / "work"
        self.home = root / "home"
        self.store: Path | str | None = root / "store"
        self.witness: Path | str | None = root / "witness"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("HBSIGN_", "XDG_", "PG"))}
        self.env = inherited | SANITIZER_OPTIONS | {"HOME": str(self.home)}
        self._started: list[Process] = []
        self.dir.mkdir(parents=True, exist_ok=True)
        self.home.mkdir(exist_ok=True)

    def environment(self, overrides: Overrides | None = None) -> dict[str, str]:
        merged = {"HBSIGN_STORE": self.store, "HBSIGN_WITNESS": self.witness, **self.env, **(overrides or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def start(self, *args: Argument, env: Overrides | None = None, under: Sequence[Argument] = ()) -> Process:
        """Starts the command in the background; `under` is a wrapper such as strace."""
        process = Process([*under, self.binary, *args], cwd=self.dir, env=self.environment(env))
        self._started = [earlier for earlier in self._started if earlier.popen.returncode is None] + [process]
        return process

    def __call__(
        self,
        *args: Argument,
        code: int | None = 0,
        stdin: bytes = b"",
        env: Overrides | None = None,
        under: Sequence[Argument] = (),
    ) -> Result:
        """Runs the command, and asserts its exit code unless `code` is None."""
        return self.start(*args, env=env, under=under).wait(code=code, stdin=stdin)

    def json(self, *args: Argument, code: int | None = 0, env: Overrides | None = None) -> dict[str, Any]:
        """Runs the command with --json and gives the one object that it prints."""
        return self("--json", *args, code=code, env=env).record

    def keygen(self, name: str = "key", params: str = "5/4", *args: Argument) -> Path:
        """Makes an unsealed key and gives the path of its public key."""
        self("keygen", name, "--params", params, "--no-passphrase", *args)
        return self.dir / f"{name}.pub"

    def write(self, name: str, content: bytes | str) -> Path:
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name: str | Path) -> bytes:
        return (self.dir / name).read_bytes()

    def close(self) -> None:
        """Kills whatever `start` left running."""
        for process in self._started:
            if process.popen.poll() is None:
                process.kill()
