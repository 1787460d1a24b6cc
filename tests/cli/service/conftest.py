"""Services, their callers, and an issuer of tokens."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import count
from typing import Any

import pytest

from harness.cli import Hbsign
from harness.issuer import Issuer
from harness.service import Service, grant, token_of

FIRMWARE = b"\x00\x80\x00\x20\x01\x04\x00\x08code" * 100


@pytest.fixture
def host(new_hbsign: Callable[[str], Hbsign]) -> Hbsign:
    """The signing machine, with a key "key" of 1,024 indices."""
    user = new_hbsign("host")
    user.keygen("key", "10/4")
    return user


@pytest.fixture
def issuer() -> Iterator[Issuer]:
    with closing(Issuer()) as server:
        yield server


@pytest.fixture
def serve(request: pytest.FixtureRequest) -> Iterator[Callable[..., Service]]:
    """Starts a service with these grants, by default that of "ci", for `host` unless `on` names another."""
    with ExitStack() as services:

        def start(*grants: dict[str, Any], on: Hbsign | None = None, policy: Any = None, **options: Any) -> Service:
            whole = {"grants": list(grants) or [grant()]} | (policy or {})
            service = Service(on or request.getfixturevalue("host"), whole, "--verbose", **options)
            return services.enter_context(closing(service))

        yield start


@pytest.fixture
def caller(new_hbsign: Callable[[str], Hbsign]) -> Callable[..., Hbsign]:
    """Makes a user who has the named grant's token, a file "fw" and no store."""
    numbers = count()

    def make(service: Service, name: str | None = "ci") -> Hbsign:
        user = service.client(new_hbsign(f"caller{next(numbers)}"), name and token_of(name))
        user.write("fw", FIRMWARE)
        return user

    return make
