"""Runs programs, and fails with everything they printed when they exit otherwise than expected."""

import json
import os
import shlex
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Argument = str | int | Path
TIMEOUT_SECONDS = 600

OBEYING_MODES = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
"""A wrapper under which even root obeys the modes of files."""


@dataclass(frozen=True)
class Result:
    """A finished process. `code` is minus the signal's number if a signal ended it."""

    command: list[str]
    code: int
    output: bytes
    stderr: str

    @property
    def stdout(self) -> str:
        return self.output.decode(errors="replace")

    @property
    def records(self) -> list[dict[str, Any]]:
        """Standard output as JSON Lines."""
        return [json.loads(line) for line in self.output.splitlines()]

    @property
    def record(self) -> dict[str, Any]:
        """The only line of JSON on standard output."""
        records = self.records
        assert len(records) == 1, f"expected one JSON object\n{self}"
        return records[0]

    def __str__(self) -> str:
        return f"$ {shlex.join(self.command)}\nexit {self.code}\n{self.stdout[-4000:]}{self.stderr[-4000:]}"


class Process:
    """A program running in a session of its own, so that it has no terminal to prompt on."""

    def __init__(
        self, command: Iterable[Argument], *, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        self.command = [str(argument) for argument in command]
        pipe = subprocess.PIPE
        self.popen = subprocess.Popen(
            self.command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )

    def wait(self, *, code: int | None = 0, stdin: bytes = b"", timeout: float = TIMEOUT_SECONDS) -> Result:
        """Feeds `stdin`, waits, and asserts the exit code unless `code` is None."""
        __tracebackhide__ = True
        try:
            output, errors = self.popen.communicate(stdin, timeout)
        except BaseException:
            self.popen.kill()
            raise
        result = Result(self.command, self.popen.returncode, output, errors.decode(errors="replace"))
        assert code is None or result.code == code, f"expected exit {code}\n{result}"
        return result

    def kill(self) -> Result:
        """Sends SIGKILL, unless the program has ended already."""
        self.popen.kill()
        return self.wait(code=None)


def run(
    *command: Argument,
    code: int | None = 0,
    stdin: bytes = b"",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Result:
    """Runs a program to its end, and asserts its exit code unless `code` is None."""
    return Process(command, cwd=cwd, env=env).wait(code=code, stdin=stdin)
