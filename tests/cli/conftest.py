"""Fixtures that run a test once on each engine."""

from collections.abc import Callable

import pytest

from harness.cli import Hbsign

NewUser = Callable[[str], Hbsign]


@pytest.fixture(params=["sqlite", "postgres"])
def new_site(request: pytest.FixtureRequest, new_hbsign: NewUser) -> NewUser:
    """Makes users whose store and witness are both on the engine under test."""

    def make(name: str) -> Hbsign:
        user = new_hbsign(name)
        if request.param == "postgres":
            server = request.getfixturevalue("postgres")
            user.store, user.witness = server.new_database(), server.new_database()
        return user

    return make


@pytest.fixture
def site(new_site: NewUser) -> Hbsign:
    return new_site("site")
