"""What the engines compute, on hashlib alone, so that they are judged by code they share nothing with."""

import struct
from hashlib import sha256

from device.riscv.system import Tree

OTS, LTREE, HASH_TREE = range(3)
F, H, _, PRF, PRF_KEYGEN = range(5)


def keyed(domain: int, key: bytes, data: bytes) -> bytes:
    """RFC 8391, Section 5.1."""
    return sha256(domain.to_bytes(32) + key + data).digest()


def address(tree: Tree, *words: int) -> bytes:
    """RFC 8391, Section 2.5: `words` are the type and the four after it."""
    return struct.pack(">IQ5I", tree.layer, tree.address, *words)


def masked_hash(domain: int, tree: Tree, words: tuple[int, ...], *values: bytes) -> bytes:
    key, *masks = (keyed(PRF, tree.seed, address(tree, *words, i)) for i in range(1 + len(values)))
    return keyed(domain, key, bytes(a ^ b for a, b in zip(b"".join(values), b"".join(masks), strict=True)))


def xmss_chain(tree: Tree, leaf: int, chain: int, steps: range, value: bytes) -> bytes:
    """RFC 8391, Algorithm 2."""
    for step in steps:
        value = masked_hash(F, tree, (OTS, leaf, chain, step), value)
    return value


def xmss_parent(tree: Tree, height: int, index: int, left: bytes, right: bytes) -> bytes:
    """RFC 8391, Algorithm 7, for the node at `height` above the leaves."""
    return masked_hash(H, tree, (HASH_TREE, 0, height - 1, index), left, right)


def xmss_leaf(tree: Tree, leaf: int, secret_seed: bytes) -> bytes:
    """SP 800-208, Section 7.2.1, then RFC 8391, Algorithm 8."""
    secrets = (keyed(PRF_KEYGEN, secret_seed, tree.seed + address(tree, OTS, leaf, i, 0, 0)) for i in range(67))
    nodes = [xmss_chain(tree, leaf, i, range(15), secret) for i, secret in enumerate(secrets)]
    height = 0
    while len(nodes) > 1:
        pairs = len(nodes) // 2
        parents = [masked_hash(H, tree, (LTREE, leaf, height, i), *nodes[2 * i : 2 * i + 2]) for i in range(pairs)]
        nodes = parents + nodes[2 * pairs :]
        height += 1
    return nodes[0]


def lms_chain(tree: Tree, leaf: int, chain: int, steps: range, value: bytes) -> bytes:
    """RFC 8554, Algorithm 4b, step 3."""
    for step in steps:
        value = sha256(tree.seed + struct.pack(">IHB", leaf, chain, step) + value).digest()[: len(value)]
    return value
