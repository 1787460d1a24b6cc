"""A token, and users who have it."""

from pathlib import Path

import pytest

from harness.cli import Hbsign
from harness.hsm import Token


@pytest.fixture
def token(tmp_path: Path) -> Token:
    return Token(tmp_path / "token")


@pytest.fixture
def user(hbsign: Hbsign, token: Token) -> Hbsign:
    return token.attach(hbsign)
