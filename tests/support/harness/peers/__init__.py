"""Independent implementations, behind one interface, to judge hbsign and to be judged by it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Signed:
    """A message, with the key and signature in the RFC's raw encoding for `scheme`."""

    scheme: str
    public_key: bytes
    message: bytes
    signature: bytes


class Peer(Protocol):
    def sign(self, scheme: str, params: str, messages: Sequence[bytes], seed: bytes) -> list[Signed]:
        """Makes a key and signs the messages in order from index 0. The same seed gives the same bytes."""

    def verify(self, signed: Signed) -> bool: ...
