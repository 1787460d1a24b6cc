"""The judge of released signatures, which owes nothing to hbsign's store or verifier."""

import atexit
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from cli.formats.layouts import pem_body
from harness.peers import Signed
from harness.peers.bouncycastle import BouncyCastle
from harness.peers.hsslms import Pyhsslms

HEIGHT = 5
"""Of every tree of every key here."""

Use = tuple[object, int, bytes]
"""What names a tree, a leaf of it, and the one-time signature that the leaf revealed."""


def params(levels: int) -> str:
    """An HSS set whose chains are quick to verify in Python."""
    return ",".join([f"{HEIGHT}/2"] * levels)


class Ledger(ABC):
    """Asserts that signatures are whole and valid, and that no one-time key, on any level, signs two digests."""

    PUBLIC_KEY_SIZE: int

    def __init__(self, pem: bytes) -> None:
        self._public_key = pem_body(pem)[-self.PUBLIC_KEY_SIZE :]
        self._revealed: dict[tuple[object, int], int] = {}
        self.indices: set[int] = set()

    @abstractmethod
    def _signature_size(self) -> int: ...

    @abstractmethod
    def _is_valid(self, message: bytes, signature: bytes) -> bool: ...

    @abstractmethod
    def _uses(self, signature: bytes) -> Iterator[Use]:
        """One for each level, from the top."""

    def add(self, message: bytes, signature: bytes) -> int:
        """Gives the signature's index."""
        assert len(signature) == self._signature_size(), f"a partial signature of {len(signature)} bytes was released"
        assert self._is_valid(message, signature), "a bad signature was released"
        index = 0
        for tree, leaf, revealed in self._uses(signature):
            index = index << HEIGHT | leaf
            first = self._revealed.setdefault((tree, leaf), hash(revealed))
            assert first == hash(revealed), f"the one-time key of index {index} was used twice"
        self.indices.add(index)
        return index

    def add_file(self, signature: Path) -> int:
        """The same for FILE.sig, with FILE beside it."""
        return self.add(signature.with_suffix("").read_bytes(), signature.read_bytes())


class HssLedger(Ledger):
    """For a key of `params(levels)`, laid out as in RFC 8554, Section 6.2."""

    TREE_KEY = 56
    PUBLIC_KEY_SIZE = 4 + TREE_KEY
    ONE_TIME = 4 + 32 + 133 * 32
    LEVEL = 4 + ONE_TIME + 4 + HEIGHT * 32

    def _signature_size(self) -> int:
        return 4 + int.from_bytes(self._public_key[:4]) * (self.LEVEL + self.TREE_KEY) - self.TREE_KEY

    def _is_valid(self, message: bytes, signature: bytes) -> bool:
        return Pyhsslms().verify(Signed("hss", self._public_key, message, signature))

    def _uses(self, signature: bytes) -> Iterator[Use]:
        tree, rest = self._public_key[4:], signature[4:]
        while rest:
            yield tree[8:24], int.from_bytes(rest[:4]), rest[4 : 4 + self.ONE_TIME]
            rest = rest[self.LEVEL :]
            tree, rest = rest[: self.TREE_KEY], rest[self.TREE_KEY :]


@cache
def _bouncycastle() -> BouncyCastle:
    peer = BouncyCastle()
    atexit.register(peer.close)
    return peer


class XmssLedger(Ledger):
    """For a key of `PARAMS`, laid out as in RFC 8391, Section 4.2.3."""

    PARAMS = "XMSSMT-SHA2_20/4_256"
    LAYERS = 4
    PUBLIC_KEY_SIZE = 4 + 2 * 32
    INDEX = 3
    ONE_TIME = 67 * 32
    LAYER = ONE_TIME + HEIGHT * 32

    def _signature_size(self) -> int:
        return self.INDEX + 32 + self.LAYERS * self.LAYER

    def _is_valid(self, message: bytes, signature: bytes) -> bool:
        return _bouncycastle().verify(Signed("xmssmt", self._public_key, message, signature))

    def _uses(self, signature: bytes) -> Iterator[Use]:
        index = int.from_bytes(signature[: self.INDEX])
        for layer in reversed(range(self.LAYERS)):
            tree, leaf = divmod(index >> layer * HEIGHT, 1 << HEIGHT)
            start = self.INDEX + 32 + layer * self.LAYER
            yield (layer, tree), leaf, signature[start : start + self.ONE_TIME]
