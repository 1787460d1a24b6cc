"""XMSS and XMSS^MT signing, transcribed from RFC 8391 with the key derivation of SP 800-208.

None of the peers has that derivation or the 192-bit sets, so those of the project's vectors come
from here. tests/interop/test_own_vectors.py holds this model to the third-party vectors.
"""

import hashlib
import re
import struct
from functools import cache

from harness.params import type_codes

Address = tuple[int, int]
"""The layer and the tree within it."""

_OTS, _LTREE, _TREE = range(3)


class XmssKey:
    def __init__(self, params: str, sk_seed: bytes, sk_prf: bytes, pub_seed: bytes) -> None:
        match = re.fullmatch(r"XMSS(?:MT)?-(\w+?)_(\d+)(?:/(\d+))?_(\d+)", params)
        assert match
        family, self.total_height, self.layers = match[1], int(match[2]), int(match[3] or 1)
        self.height = self.total_height // self.layers
        self.n = int(match[4]) // 8
        self.sk_seed, self.sk_prf, self.pub_seed = sk_seed, sk_prf, pub_seed
        self._sha2 = hashlib.sha512 if self.n == 64 else hashlib.sha256
        self._shake = hashlib.shake_128 if (family, self.n) == ("SHAKE", 32) else hashlib.shake_256
        self._is_sha2 = family == "SHA2"
        self._tree = cache(self._build_tree)
        self.root = self._tree((self.layers - 1, 0))[-1][0]
        self.public_key = type_codes(params)[0].to_bytes(4) + self.root + pub_seed

    def sign(self, index: int, message: bytes) -> bytes:
        """Algorithms 12 and 16."""
        r = self._hash(3, self.sk_prf + index.to_bytes(32))
        signed = self._hash(2, r + self.root + index.to_bytes(self.n) + message)
        signature = index.to_bytes(4 if self.layers == 1 else (self.total_height + 7) // 8) + r
        for layer in range(self.layers):
            index, leaf = divmod(index, 1 << self.height)
            *levels, (root,) = self._tree((layer, index))
            for chain, digit in enumerate(self._digits(signed)):
                signature += self._chain((layer, index), leaf, chain, digit)
            signature += b"".join(level[(leaf >> height) ^ 1] for height, level in enumerate(levels))
            signed = root
        return signature

    def _hash(self, function: int, data: bytes) -> bytes:
        """Section 5.1; SP 800-208, Section 5 shortens the prefix of the 192-bit sets."""
        data = function.to_bytes(4 if self.n == 24 else self.n) + data
        return self._sha2(data).digest()[: self.n] if self._is_sha2 else self._shake(data).digest(self.n)

    def _keyed(self, function: int, data: bytes, *address: int) -> bytes:
        """F (0) or H (1), under the key and bitmasks of an address."""
        key, *masks = (
            self._hash(3, self.pub_seed + struct.pack(">IQ5I", *address, i)) for i in range(1 + len(data) // self.n)
        )
        masked = int.from_bytes(data) ^ int.from_bytes(b"".join(masks))
        return self._hash(function, key + masked.to_bytes(len(data)))

    def _digits(self, digest: bytes) -> list[int]:
        digits = [int(digit, 16) for digit in digest.hex()]
        return digits + [int(digit, 16) for digit in f"{sum(15 - digit for digit in digits):03x}"]

    def _chain(self, tree: Address, leaf: int, chain: int, steps: int) -> bytes:
        """PRF_keygen, then Algorithm 2."""
        value = self._hash(4, self.sk_seed + self.pub_seed + struct.pack(">IQ5I", *tree, _OTS, leaf, chain, 0, 0))
        for step in range(steps):
            value = self._keyed(0, value, *tree, _OTS, leaf, chain, step)
        return value

    def _reduce(self, nodes: list[bytes], *address: int) -> list[list[bytes]]:
        """Every level of a tree in which an odd node moves up unchanged (Algorithms 8 and 9)."""
        levels = [nodes]
        while len(nodes) > 1:
            pairs = range(len(nodes) // 2)
            parents = [self._keyed(1, nodes[2 * i] + nodes[2 * i + 1], *address, len(levels) - 1, i) for i in pairs]
            nodes = parents + nodes[2 * len(parents) :]
            levels.append(nodes)
        return levels

    def _build_tree(self, tree: Address) -> list[list[bytes]]:
        leaves = []
        for leaf in range(1 << self.height):
            ends = [self._chain(tree, leaf, chain, 15) for chain in range(2 * self.n + 3)]
            leaves.append(self._reduce(ends, *tree, _LTREE, leaf)[-1][0])
        return self._reduce(leaves, *tree, _TREE, 0)
