"""Images as a fleet has them: made by imgtool with a classical signature, to which hbsign adds its own."""

import hashlib
import random
import struct
from contextlib import chdir
from functools import cache
from itertools import count
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from imgtool.main import imgtool

from device.mcuboot.stand_in import HSS, Key
from harness.cli import Hbsign

HEADER_SIZE = 0x200
PEM = serialization.Encoding.PEM


def signed_size(image: bytes) -> int:
    return int(sum(struct.unpack_from("<HHI", image, 8)))


def true_hash(image: bytes, name: str = "sha256") -> bytes:
    return hashlib.new(name, image[: signed_size(image)]).digest()


def flipped(image: bytes, offset: int) -> bytes:
    return image[:offset] + bytes([image[offset] ^ 1]) + image[offset + 1 :]


def unprotected(image: bytes) -> list[tuple[int, bytes]]:
    entries, at = [], signed_size(image) + 4
    while at < len(image):
        kind, size = struct.unpack_from("<HH", image, at)
        entries.append((kind, image[at + 4 : at + 4 + size]))
        at += 4 + size
    return entries


def with_unprotected(image: bytes, entries: list[tuple[int, bytes]]) -> bytes:
    area = b"".join(struct.pack("<HH", kind, len(value)) + value for kind, value in entries)
    return image[: signed_size(image)] + struct.pack("<HH", 0x6907, 4 + len(area)) + area


class Fleet:
    """Makes each key and each image once, when it is first asked for."""

    def __init__(self, user: Hbsign, params: str = "5/4", body_size: int = 3001) -> None:
        self.user, self.params, self.numbers = user, params, count()
        self.key, self.classical, self.hybrid = cache(self._key), cache(self._classical), cache(self._hybrid)
        user.write("app.bin", random.Random(1).randbytes(body_size))
        pkcs8, spki = serialization.PrivateFormat.PKCS8, serialization.PublicFormat.SubjectPublicKeyInfo
        ecdsa, eddsa = ec.generate_private_key(ec.SECP256R1()), ed25519.Ed25519PrivateKey.generate()
        user.write("ecdsa.pem", ecdsa.private_bytes(PEM, pkcs8, serialization.NoEncryption()))
        user.write("ed25519.pem", eddsa.private_bytes(PEM, pkcs8, serialization.NoEncryption()))
        user.write("encryption.pem", ecdsa.public_key().public_bytes(PEM, spki))

    def _key(self, name: str) -> Key:
        self.user.keygen(name, self.params)
        self.user("pubkey", name, "--format", "raw", "-o", f"{name}.raw")
        return HSS, self.user.read(f"{name}.raw")

    def _classical(self, *options: str) -> Path:
        path = self.user.dir / f"classical-{next(self.numbers)}.bin"
        usual = f"sign -k ecdsa.pem --version 1.2.3 --header-size {HEADER_SIZE} --pad-header --align 8 -S 0x60000"
        with chdir(self.user.dir):
            imgtool([*usual.split(), *options, "app.bin", str(path)], standalone_mode=False)
        return path

    def _hybrid(self, *options: str, key: str = "boot", ours: tuple[str, ...] = ()) -> bytes:
        """`options` are imgtool's, and `ours` are hbsign's."""
        self.key(key)
        if "--encrypt" in options and "--clear" not in options:
            ours += ("--plain", str(self.classical(*options, "--clear")))
        name = f"hybrid-{next(self.numbers)}.bin"
        self.user(
            "sign", "--key", key, "--format", "image", "--add-signature", *ours, self.classical(*options), "-o", name
        )
        return self.user.read(name)
