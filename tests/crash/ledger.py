"""The judge of released signatures, which owes nothing to hbsign's store or verifier."""

import base64
from collections.abc import Iterator
from pathlib import Path

from harness.peers import Signed
from harness.peers.hsslms import Pyhsslms

LEVEL = "5/2"
"""Every level of every key here: 32 leaves, and chains that are quick to verify in Python."""

HEIGHT = 5
ONE_TIME_SIGNATURE = 4 + 32 + 133 * 32
PATH = 4 + HEIGHT * 32
LMS_PUBLIC_KEY = 56


def params(levels: int) -> str:
    return ",".join([LEVEL] * levels)


def _uses(public_key: bytes, signature: bytes) -> Iterator[tuple[bytes, int, bytes]]:
    """For each level from the top: the tree's identifier, the leaf, and what that leaf revealed (RFC 8554, 6.2)."""
    tree, rest = public_key[4:], signature[4:]
    while rest:
        yield tree[8:24], int.from_bytes(rest[:4]), rest[4 : 4 + ONE_TIME_SIGNATURE]
        rest = rest[4 + ONE_TIME_SIGNATURE + PATH :]
        tree, rest = rest[:LMS_PUBLIC_KEY], rest[LMS_PUBLIC_KEY:]


class Ledger:
    """Asserts that signatures are whole and valid, and that no one-time key, on any level, signs two digests."""

    def __init__(self, pem: bytes) -> None:
        self._public_key = base64.b64decode(b"".join(pem.splitlines()[1:-1]))[-4 - LMS_PUBLIC_KEY :]
        self._revealed: dict[tuple[bytes, int], int] = {}
        self.indices: set[int] = set()

    def add(self, message: bytes, signature: bytes) -> int:
        """Gives the signature's index."""
        levels = int.from_bytes(self._public_key[:4])
        size = levels * (4 + ONE_TIME_SIGNATURE + PATH + LMS_PUBLIC_KEY) - LMS_PUBLIC_KEY + 4
        assert len(signature) == size, f"a partial signature of {len(signature)} bytes was released"
        assert Pyhsslms().verify(Signed("hss", self._public_key, message, signature)), "a bad signature was released"
        index = 0
        for identifier, leaf, revealed in _uses(self._public_key, signature):
            index = index << HEIGHT | leaf
            first = self._revealed.setdefault((identifier, leaf), hash(revealed))
            assert first == hash(revealed), f"the one-time key of index {index} was used twice"
        self.indices.add(index)
        return index

    def add_file(self, signature: Path) -> int:
        """The same for FILE.sig, with FILE beside it."""
        return self.add(signature.with_suffix("").read_bytes(), signature.read_bytes())
