"""Builds shim.c, sets it up for a command, and reads its trace."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import locked
from harness.process import Argument, Process, run


@cache
def library(name: str = "shim") -> Path:
    """NAME.c of this folder, built for LD_PRELOAD."""
    source = Path(__file__).with_name(f"{name}.c")
    with locked("crash") as folder:
        built = folder / f"{name}.so"
        if not built.exists() or built.stat().st_mtime < source.stat().st_mtime:
            warnings = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
            run("cc", "-O1", "-U_FORTIFY_SOURCE", *warnings, "-shared", "-fPIC", source, "-o", folder / "new.so")
            (folder / "new.so").replace(built)
    return built


def pretend(**settings: Argument) -> dict[str, Argument]:
    """The environment for pretend.c, whose variables are given in lower case and without PRETEND_."""
    return {"LD_PRELOAD": library("pretend")} | {f"PRETEND_{name.upper()}": value for name, value in settings.items()}


END_OF_SEARCH = "FROM hbsign_searches"
"""For `sent`. A search begins by reading its checkpoint, and the next statement is for what it has found."""


def wait_until_stopped(process: Process) -> None:
    state = os.waitid(os.P_PID, process.popen.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    assert state and state.si_code == os.CLD_STOPPED, f"the command never stopped\n{process.wait(code=None)}"


@dataclass(frozen=True)
class Step:
    kind: str
    path: Path
    argument: str
    data: bytes

    def __str__(self) -> str:
        return f"{self.kind} {self.path} {self.argument}"


class Shim:
    """Watches what commands do below `root`. `settings` are shim.c's variables, in lower case and without SHIM_."""

    def __init__(self, root: Path, trace: Path, **settings: Argument) -> None:
        self._trace = trace
        self._settings = {"root": root, "trace": trace, **settings}
        trace.write_text("")

    def env(self, **settings: Argument) -> dict[str, Argument]:
        variables = {f"SHIM_{name.upper()}": value for name, value in (self._settings | settings).items()}
        return {"LD_PRELOAD": library(), **variables}

    def steps(self) -> list[Step]:
        """The trace of every command that has run with `env`, less a line that is still being written."""
        lines = (line.split("\t") for line in self._trace.read_text().split("\n")[:-1])
        return [Step(kind, Path(path), argument, bytes.fromhex(data)) for kind, path, argument, data in lines]

    def saw(self, kind: str) -> bool:
        return any(step.kind == kind for step in self.steps())


def landmarks(steps: Sequence[Step]) -> list[int]:
    """The steps that begin something new: of the writes to a file between two syncs, only the first."""
    found = []
    written: set[Path] = set()
    for at, step in enumerate(steps):
        if step.kind == "sync":
            written.discard(step.path)
        elif step.kind in ("write", "truncate"):
            if step.path in written:
                continue
            written.add(step.path)
        found.append(at)
    return found
