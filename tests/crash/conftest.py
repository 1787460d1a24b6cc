"""Fixtures for the crash suites. They try to reuse an index, lose a range or freeze a healthy key.

An output counts as released from the moment that it has its name, even if a power cut then takes it away. After each
fault the key must sign, a retry must give the same bytes, a copy of the store from before a release must be frozen,
and `audit` must be clean. A retry after a fault sees what the failed try never synced, so power cuts follow retries
too. Replaying a whole trace must give exactly the real files, which shows that the shim misses no write.
"""

from collections.abc import Callable, Iterator
from contextlib import closing

import pytest

from crash.users import set_up
from harness.cli import Hbsign
from harness.postgres import Server


@pytest.fixture
def new_user(new_hbsign: Callable[[str], Hbsign], request: pytest.FixtureRequest) -> Callable[[str, str], Hbsign]:
    """Makes a user with a name and one of the setups of users.py. Only those that need PostgreSQL start it."""

    def make(name: str, setup: str) -> Hbsign:
        return set_up(new_hbsign(name), setup, request.getfixturevalue("postgres") if "postgres" in setup else None)

    return make


@pytest.fixture(scope="module")
def own_postgres() -> Iterator[Server]:
    """A server that the tests of one file may stop and change, if they put it back as it was."""
    with closing(Server()) as server:
        yield server.initialise().start()
