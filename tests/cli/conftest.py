import pytest


@pytest.fixture(params=["sqlite", "postgres"])
def new_site(request, new_hbsign):
    """Makes users whose store and witness are both on the engine under test."""

    def make(name):
        user = new_hbsign(name)
        if request.param == "postgres":
            server = request.getfixturevalue("postgres")
            user.store, user.witness = server.new_database(), server.new_database()
        return user

    return make


@pytest.fixture
def site(new_site):
    return new_site("site")
