"""Real PostgreSQL servers on loopback, each in a scratch directory."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from harness import reserve_port
from harness.process import Argument, Result, run

USER = "hbsign"
PASSWORD = "scratch-db-password"
"""Every connection needs it, so tests can check that it is never shown."""

_database_numbers = count(1)


def _program(name: str) -> Path:
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    assert initdb, "PostgreSQL is not installed: run `tests/run.sh install`"
    return Path(initdb).resolve().parent / name


def _memory_folder() -> Path | None:
    """Each database is 300 files, which some disks take a minute to delete."""
    folder = Path("/dev/shm")
    return folder if folder.is_dir() and shutil.disk_usage(folder).free > 4 << 30 else None


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)


class Server:
    """One data directory and one port, which it keeps across restarts. `USER` is its superuser."""

    def __init__(self, *, on_disk: bool = False) -> None:
        # Not under pytest's tmp_path, which only the user who runs the tests may enter.
        self.root = Path(tempfile.mkdtemp(prefix="hbsign-postgres-", dir=None if on_disk else _memory_folder()))
        self._as_owner = ["setpriv"]
        if os.geteuid() == 0:
            # The server refuses to run as root; Debian's package makes an account for it.
            shutil.chown(self.root, "postgres", "postgres")
            self._as_owner += ["--reuid=postgres", "--regid=postgres", "--clear-groups"]
        self.data = self.root / "data"
        self.log = self.root / "log"
        self._reserved = reserve_port()
        self.port: int = self._reserved.getsockname()[1]
        self._copies: list[Server] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._env = {
            "PATH": os.environ["PATH"],
            "LC_ALL": "C",
            "PGHOST": "127.0.0.1",
            "PGPORT": str(self.port),
            "PGUSER": USER,
            "PGPASSWORD": PASSWORD,
            "PGDATABASE": "postgres",
        }

    def initialise(self) -> "Server":
        """Makes a new cluster, with an identifier of its own."""
        (self.root / "password").write_text(PASSWORD)
        (self.root / "password").chmod(0o644)
        options = ["--auth=scram-sha-256", "--pwfile=password", "--encoding=UTF8", "--wal-segsize=1", "--no-sync"]
        self.tool("initdb", f"--username={USER}", *options, self.data)
        return self

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def moved(self, url: str) -> str:
        """The URL on this server of a database that was copied from another."""
        return self.url(url.rpartition("/")[2])

    def new_database(self) -> str:
        """Makes an empty database and gives its URL."""
        name = f"scratch{next(_database_numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return self.url(name)

    def tool(self, name: str, *args: Argument, code: int | None = 0, stdin: bytes = b"") -> Result:
        """Runs one of PostgreSQL's programs against this server, as the owner of its files."""
        return run(*self._as_owner, _program(name), *args, code=code, stdin=stdin, cwd=self.root, env=self._env)

    def sql(self, script: str, database: str = "postgres") -> str:
        """Runs SQL and gives the rows, with "|" between columns. `database` is a name or a URL."""
        options = ["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"]
        return self.tool("psql", *options, f"--dbname={database}", stdin=script.encode()).stdout.strip()

    def dump(self, database: str) -> str:
        """A script for `sql` that restores the database, into an empty one or in place."""
        return self.tool("pg_dump", "--clean", "--if-exists", f"--dbname={database}").stdout

    def start(self, **settings: str) -> "Server":
        """Starts the server and waits until it takes connections. `settings` last until it stops."""
        assert self._process is None, "the server is running already"
        defaults = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "max_connections": "150"}
        options = [f"--{name}={value}" for name, value in (defaults | settings).items()]
        # The parent-death signal stops the server even if pytest is killed.
        command = [*self._as_owner, "--pdeathsig=QUIT", str(_program("postgres")), "-D", str(self.data), *options]
        with self.log.open("ab") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.root, env=self._env)
        self._process = process

        def ready() -> bool:
            assert process.poll() is None, f"the server did not start:\n{self.log.read_text()[-2000:]}"
            return self.tool("pg_isready", code=None).code == 0

        wait_until(ready, "the server to start")
        return self

    def stop(self) -> None:
        """Shuts down cleanly, ending all connections."""
        self._end(signal.SIGINT)

    def kill(self) -> None:
        """Ends every process of the server with SIGKILL, so that the next start is a crash recovery."""
        assert self._process, "the server is not running"
        self._process.send_signal(signal.SIGSTOP)
        children = run("pgrep", "--parent", self._process.pid, code=None).stdout.split()
        for child in children:
            with suppress(ProcessLookupError):
                os.kill(int(child), signal.SIGKILL)
        # While one of them holds the shared memory, a new server refuses to start.
        wait_until(lambda: all(map(_has_ended, children)), "the server's processes to end")
        self._end(signal.SIGKILL)

    def restart(self, **settings: str) -> None:
        self.stop()
        self.start(**settings)

    def base_backup(self, *options: str) -> "Server":
        """A copy made by pg_basebackup, not yet started, with a port of its own."""
        copy = Server()
        self._copies.append(copy)
        self.tool("pg_basebackup", f"--pgdata={copy.data}", "--checkpoint=fast", "--no-sync", *options)
        return copy

    def replica(self) -> "Server":
        """A running standby that streams from this server."""
        return self.base_backup("--write-recovery-conf").start()

    def catch_up_with(self, primary: "Server") -> None:
        position = primary.sql("SELECT pg_current_wal_flush_lsn()")
        wait_until(lambda: self.sql(f"SELECT pg_last_wal_replay_lsn() >= '{position}'") == "t", "the replica")

    def promote(self) -> None:
        assert self.sql("SELECT pg_promote()") == "t"

    def close(self) -> None:
        """Stops and deletes this server and its copies."""
        for copy in self._copies:
            copy.close()
        self._end(signal.SIGQUIT)
        self._reserved.close()
        shutil.rmtree(self.root)

    def _end(self, how: signal.Signals) -> None:
        if self._process:
            self._process.send_signal(how)
            self._process.wait()
            self._process = None


def _has_ended(pid: str) -> bool:
    try:
        return Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()[0] in "ZX"
    except OSError:
        return True
