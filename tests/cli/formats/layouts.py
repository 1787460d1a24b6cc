"""Takes containers apart and puts them together again, sharing no code with hbsign."""

import base64
import struct
from dataclasses import dataclass, field
from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"
"""Small files of every format, made by make_samples.sh."""

LOADERS = SAMPLES / "loaders"
"""Images from the tools of wolfBoot and Infineon, with their keys."""

INPUTS = SAMPLES / "inputs"
"""Firmware and keys as other tools save them."""


def flipped(data: bytes, offset: int, mask: int = 1) -> bytes:
    changed = bytearray(data)
    changed[offset] ^= mask
    return bytes(changed)


def pem_body(pem: bytes) -> bytes:
    return base64.b64decode(b"".join(pem.splitlines()[1:-1]))


def raw_key(pem: bytes) -> bytes:
    return Node.parse(pem_body(pem))[1].value[1:]


@dataclass
class Node:
    """A DER element: `value` if it is primitive, `children` if it is constructed."""

    tag: int
    value: bytes = b""
    children: list["Node"] = field(default_factory=list)

    @staticmethod
    def parse(der: bytes) -> "Node":
        (node,) = Node._parse_all(der)
        return node

    @staticmethod
    def _parse_all(der: bytes) -> list["Node"]:
        nodes = []
        while der:
            start = 2 + (der[1] & 0x7F if der[1] >= 0x80 else 0)
            end = start + (int.from_bytes(der[2:start]) if der[1] >= 0x80 else der[1])
            value = der[start:end]
            nodes.append(Node(der[0], children=Node._parse_all(value)) if der[0] & 0x20 else Node(der[0], value))
            der = der[end:]
        return nodes

    def __getitem__(self, index: int) -> "Node":
        return self.children[index]

    def der(self) -> bytes:
        value = self.value + b"".join(child.der() for child in self.children)
        length = len(value).to_bytes(max(1, (len(value).bit_length() + 7) // 8))
        return bytes([self.tag]) + (bytes([0x80 | len(length)]) if len(value) >= 0x80 else b"") + length + value

    def indefinite(self) -> bytes:
        """The BER form that streaming writers use."""
        return bytes([self.tag, 0x80]) + b"".join(child.der() for child in self.children) + b"\0\0"


class SignedData:
    """The parts of a CMS SignedData with one signer, by name."""

    def __init__(self, der: bytes) -> None:
        self.root = Node.parse(der)
        self.body = self.root[1][0]
        self.content_info = self.body[2]
        self.signers = self.body[-1]
        self.signer = self.signers[0]

    @property
    def attributes(self) -> Node:
        return self.signer[3]

    @property
    def signed_bytes(self) -> bytes:
        return b"\x31" + self.attributes.der()[1:]

    def attach(self, content: bytes) -> None:
        self.content_info.children[1:] = [Node(0xA0, children=[Node(0x04, content)])]


Entries = list[tuple[int, bytes]]
TLV_KEY_HASH, TLV_SHA256, TLV_MCUBOOT_LMS, TLV_SECURITY_COUNTER, TLV_TUNING = 0x01, 0x10, 0x26, 0x50, 0x48A0
TLV_SIGNATURE = {"lms": 0x48A1, "hss": 0x48A2, "xmss": 0x48A3, "xmssmt": 0x48A4}


def _entries(area: bytes) -> Entries:
    entries, rest = [], area[4:]
    while rest:
        kind, size = struct.unpack_from("<HH", rest)
        entries.append((kind, rest[4 : 4 + size]))
        rest = rest[4 + size :]
    return entries


class Image:
    """An image in MCUboot's layout."""

    def __init__(self, data: bytes) -> None:
        magic, self.load_address, header_size, protected_size, body_size, self.flags = struct.unpack_from(
            "<IIHHII", data
        )
        assert magic == 0x96F3B83D
        self.version = struct.unpack_from("<BBHI", data, 20)
        self.header = data[:header_size]
        self.body = data[header_size : header_size + body_size]
        self.signed = data[: header_size + body_size + protected_size]
        self.protected = _entries(self.signed[header_size + body_size :])
        self.unprotected = _entries(data[len(self.signed) :])
        assert self.with_unprotected(self.unprotected) == data

    def with_unprotected(self, entries: Entries) -> bytes:
        area = b"".join(struct.pack("<HH", kind, len(value)) + value for kind, value in entries)
        return self.signed + struct.pack("<HH", 0x6907, 4 + len(area)) + area


def wolfboot_entries(image: bytes) -> dict[int, tuple[int, bytes]]:
    """The offset and value of each entry of a wolfBoot header, by tag."""
    entries, at, end = {}, 8, len(image) - int.from_bytes(image[4:8], "little")
    while at < end:
        if image[at] == 0xFF:
            at += 1
            continue
        tag, size = struct.unpack_from("<HH", image, at)
        entries[tag] = (at + 4, image[at + 4 : at + 4 + size])
        at += 4 + size
    return entries
