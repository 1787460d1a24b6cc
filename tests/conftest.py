"""Fixtures and options for every pytest suite."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from harness.bucket import S3Server
from harness.cli import Hbsign, binary_under_test
from harness.peers.botan import Botan
from harness.peers.bouncycastle import BouncyCastle
from harness.peers.hsslms import Pyhsslms
from harness.postgres import Server


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--slow", action="store_true", help="also run the longer campaigns")


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("a longer campaign: give --slow")


@pytest.fixture(scope="session")
def binary() -> Path:
    """The hbsign executable: $HBSIGN_BINARY, or else that of the release preset."""
    path = binary_under_test()
    if not path.is_file():
        pytest.fail(f"there is no {path}: run `tests/run.sh build`, or set HBSIGN_BINARY")
    return path


@pytest.fixture
def new_hbsign(binary: Path, tmp_path: Path) -> Iterator[Callable[[str], Hbsign]]:
    """Makes further users, each with a working directory, store and witness under the given name."""
    made: list[Hbsign] = []

    def make(name: str) -> Hbsign:
        made.append(Hbsign(tmp_path / name, binary))
        return made[-1]

    yield make
    for user in made:
        user.close()


@pytest.fixture
def hbsign(new_hbsign: Callable[[str], Hbsign]) -> Hbsign:
    """The command, with a scratch working directory, home, store and witness."""
    return new_hbsign("user")


@pytest.fixture(scope="session")
def bouncycastle() -> Iterator[BouncyCastle]:
    with closing(BouncyCastle()) as peer:
        yield peer


@pytest.fixture(scope="session")
def pyhsslms() -> Pyhsslms:
    return Pyhsslms()


@pytest.fixture(scope="session")
def botan() -> Botan:
    return Botan()


@pytest.fixture(scope="session")
def postgres() -> Iterator[Server]:
    """A running server that many tests share: use `new_database`, and never stop it."""
    with closing(Server()) as server:
        yield server.initialise().start()


@pytest.fixture(scope="session")
def s3() -> Iterator[S3Server]:
    """A running S3 server that many tests share: call `use`, and never stop it."""
    with closing(S3Server()) as server:
        yield server


@pytest.fixture
def new_postgres() -> Iterator[Callable[..., Server]]:
    """Starts further servers, with the given settings, for one test to treat as it likes."""
    with ExitStack() as servers:
        yield lambda **settings: servers.enter_context(closing(Server())).initialise().start(**settings)
