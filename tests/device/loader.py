"""A boot.elf that trusts keys of all four schemes, and images for it, all made with the hbsign command."""

import hashlib
import struct
from itertools import count
from pathlib import Path

from device import board
from harness.cli import Hbsign
from harness.process import Argument, Result

MINIMUM = 5
"""The loader's least security counter."""

TRUSTED = {
    "hss": "5/4,5/2",
    "lms": "10/8",
    "single": "10/4",
    "xmss": "XMSS-SHA2_10_256",
    "xmssmt": "XMSSMT-SHA2_20/4_256",
}
"""Parameter sets by key name. "lms" is held in its bare form, and "stranger" is a key that is not held."""
SPARES = {"revoked": "5/4", "fused": "5/4"}
"""These follow in the set. The loader knows the last only by its hash."""
PUBLIC_KEY_ENTRY = 0x02


class Loader:
    def __init__(self, root: Path) -> None:
        self.hbsign = Hbsign(root)
        self._numbers = count()
        for name, params in (TRUSTED | SPARES).items():
            self.hbsign.keygen(name, params)
            bare = ["--scheme", "lms"] if name == "lms" else []
            self.hbsign("pubkey", name, "--format", "c", *bare, "-o", f"{name}.h")
        self.hbsign.keygen("stranger", TRUSTED["single"])
        self.hbsign.keygen("small-stranger", SPARES["fused"])
        keys = [str(self.hbsign.dir / f"{name}.h") for name in (*TRUSTED, "revoked")]
        keys.append(f"hss:{hashlib.sha256(self.raw_key('fused')).hexdigest()}")
        options = [f"-DHBS_BOOT_KEYS={';'.join(keys)}", f"-DHBS_BOOT_REVOKED_KEYS={1 << len(TRUSTED):#x}"]
        options.append(f"-DHBS_BOOT_MIN_SECURITY_COUNTER={MINIMUM}")
        folder = board.build(root / "device", *options, targets=["boot", "sample"])
        self.elf = folder / "boot.elf"
        self.application = (folder / "sample.bin").read_bytes()
        self.hbsign.write("sample.bin", self.application)

    def sign(self, key: str = "single", *options: Argument, counter: int = MINIMUM, format: str = "image") -> bytes:
        """The sample application as a signed image."""
        out = f"{next(self._numbers)}.img"
        self.hbsign(
            "sign", "--key", key, "sample.bin", "-o", out, "--format", format, "--security-counter", counter, *options
        )
        return self.hbsign.read(out)

    def raw_key(self, name: str) -> bytes:
        return self.hbsign("pubkey", name, "--format", "raw", "-o", "-").output

    def carrying(self, key: str, image: bytes) -> bytes:
        """The image with that key in an entry of its own."""
        return with_entries_in_front(image, (PUBLIC_KEY_ENTRY, self.raw_key(key)))

    def boot(self, image: bytes) -> Result:
        """Under QEMU."""
        return board.qemu(self.elf, self.hbsign.write("slot.bin", image), board.SLOT)


def replaced(image: bytes, offset: int, new: bytes) -> bytes:
    return image[:offset] + new + image[offset + len(new) :]


def signed_size(image: bytes) -> int:
    return sum(struct.unpack_from("<HHI", image, 8))


def entry_offset(image: bytes, wanted: int) -> int:
    """Where the value of an unprotected entry starts."""
    offset = signed_size(image) + 4
    while (entry := struct.unpack_from("<HH", image, offset))[0] != wanted:
        offset += 4 + entry[1]
    return offset + 4


def with_entries_in_front(image: bytes, *entries: tuple[int, bytes]) -> bytes:
    """With these types and values at the start of the unprotected area."""
    start = signed_size(image) + 4
    added = b"".join(struct.pack("<HH", kind, len(value)) + value for kind, value in entries)
    total = int.from_bytes(image[start - 2 : start], "little") + len(added)
    return image[: start - 2] + struct.pack("<H", total) + added + image[start:]


def tampered(image: bytes) -> bytes:
    """With other text in the application, and the unsigned image hash brought up to date."""
    changed = image.replace(b"running", b"hostile")
    assert changed != image
    return replaced(changed, entry_offset(changed, 0x10), hashlib.sha256(changed[: signed_size(changed)]).digest())
