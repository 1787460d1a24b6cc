"""Fixtures for the crash suites. docs/crash-testing.md describes them."""

from collections.abc import Callable

import pytest

from crash.users import set_up
from harness.cli import Hbsign


@pytest.fixture
def new_user(new_hbsign: Callable[[str], Hbsign], request: pytest.FixtureRequest) -> Callable[[str, str], Hbsign]:
    """Makes a user with a name and one of the setups of users.py. Only those that need PostgreSQL start it."""

    def make(name: str, setup: str) -> Hbsign:
        return set_up(new_hbsign(name), setup, request.getfixturevalue("postgres") if "postgres" in setup else None)

    return make
