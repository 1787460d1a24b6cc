"""The tests' PKCS #11 token, and PyKCS11 as a client of it that owes nothing to hbsign."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_ulong
from pathlib import Path
from typing import Any
from unittest.mock import patch

import PyKCS11

from harness import ROOT
from harness.cli import Hbsign
from harness.process import Argument

MODULE = ROOT / "build/release/tests/test-token.so"
PIN = "test-token-pin"
URI = "pkcs11:token=test;object=key"

KEYS_REMAINING = 0x61C
GENERATE = {"hss": 0x4032, "xmss": 0x4034, "xmssmt": 0x4035}
SIGN = {"hss": 0x4033, "xmss": 0x4036, "xmssmt": 0x4037}

QUIRKS = {
    "absent": "the slot is empty",
    "counts-from": "HSS keys count down from this number, whatever their size",
    "exports-keys": "a key may be made with CKA_EXTRACTABLE",
    "fails-when-spent": "CKR_FUNCTION_FAILED, in place of CKR_KEY_EXHAUSTED",
    "hides-parameters": "a private key does not show its levels",
    "longest-message": "CKR_DATA_LEN_RANGE above this many bytes",
    "makes-lms-type": "a new key gets this LMS type, whatever was asked for",
    "no-count": "HSS keys have no CKA_HSS_KEYS_REMAINING",
    "no-data-objects": "C_CreateObject is refused",
    "pin": "the PIN has been changed to this",
    "refuses-template": "the standard's template makes no key",
    "signs-for-length": "asking for a signature's length spends an index",
    "xmss-counts-zero": "XMSS keys say that no signature is left",
}
"""These last until they are switched off."""

FAULTS = {
    "disconnect": "every call fails until the module is started again",
    "drop-sessions": "the sessions and the login are gone",
    "kill-after": "the caller dies after the token has signed",
    "kill-before": "the caller dies before the token signs",
    "lose-answer": "the token signs, or makes a key, and the connection fails",
    "lose-login": "the token checks the PIN, and the connection fails",
    "short-signature": "the signature lacks its last byte",
    "sign-with": "the private key with this handle signs instead",
    "slow": "so many seconds pass before the token signs",
    "slow-answer": "so many seconds pass after it has signed",
    "wrong-signature": "the signature has a flipped bit",
}
"""Each of these strikes once."""


def ulongs(*values: int) -> bytes:
    return b"".join(bytes(c_ulong(value)) for value in values)


class Client:
    """A session of PyKCS11."""

    def __init__(self, session: Any) -> None:
        self.session = session

    def generate(self, label: str, scheme: str, *levels: tuple[int, ...], extractable: bool = False) -> None:
        """A level is an LMS type and an LM-OTS type, or the number of an XMSS set alone."""
        both = [(PyKCS11.CKA_TOKEN, True), (PyKCS11.CKA_LABEL, label)]
        public: list[tuple[int, Any]] = [*both]
        private: list[tuple[int, Any]] = [*both, (PyKCS11.CKA_EXTRACTABLE, extractable)]
        types = [ulongs(*column) for column in zip(*levels, strict=True)]
        if scheme == "hss":
            private += [(0x617, ulongs(len(levels))), (0x61A, types[0]), (0x61B, types[1])]
        else:
            public += [(0x61D, types[0])]
        self.session.generateKeyPair(public, private, PyKCS11.Mechanism(GENERATE[scheme]))

    def find(self, label: str, kind: int = PyKCS11.CKO_PRIVATE_KEY) -> Any:
        (found,) = self.session.findObjects([(PyKCS11.CKA_CLASS, kind), (PyKCS11.CKA_LABEL, label)])
        return found

    def attribute(self, handle: Any, kind: int) -> bytes | None:
        (value,) = self.session.getAttributeValue(handle, [kind], allAsBinary=True)
        return None if value is None else bytes(value)

    def public_key(self, label: str) -> bytes | None:
        return self.attribute(self.find(label, PyKCS11.CKO_PUBLIC_KEY), PyKCS11.CKA_VALUE)

    def sign(self, label: str, message: bytes, scheme: str = "hss") -> bytes:
        return bytes(self.session.sign(self.find(label), message, PyKCS11.Mechanism(SIGN[scheme])))


class Token:
    def __init__(self, folder: Path) -> None:
        assert MODULE.is_file(), f"there is no {MODULE}: run `tests/run.sh build`"
        self.folder = folder
        (folder / "switches").mkdir(parents=True)

    def attach(self, user: Hbsign) -> Hbsign:
        """Gives `user` this token, its module and its PIN."""
        user.env |= {"HBSIGN_TEST_TOKEN": str(self.folder), "HBSIGN_HSM_MODULE": str(MODULE), "HBSIGN_PASSPHRASE": PIN}
        return user

    def switch(self, name: str, value: Argument | float | None = "") -> None:
        """None switches it off."""
        assert name in QUIRKS or name in FAULTS
        if value is None:
            (self.folder / "switches" / name).unlink()
        else:
            (self.folder / "next-switch").write_text(str(value))
            (self.folder / "next-switch").rename(self.folder / "switches" / name)

    def has_struck(self, fault: str) -> bool:
        return not (self.folder / "switches" / fault).exists()

    @property
    def wrong_pins(self) -> int:
        file = self.folder / "wrong-pins"
        return int(file.read_text()) if file.exists() else 0

    def back_up(self, name: str = "backup") -> Path:
        return Path(shutil.copytree(self.folder, self.folder.with_name(f"{self.folder.name}-{name}")))

    def restore(self, backup: Path) -> None:
        shutil.rmtree(self.folder)
        shutil.copytree(backup, self.folder)

    @contextmanager
    def client(self, pin: str | None = PIN) -> Iterator[Client]:
        with patch.dict(os.environ, HBSIGN_TEST_TOKEN=str(self.folder)):
            library = PyKCS11.PyKCS11Lib().load(str(MODULE))
            try:
                (slot,) = library.getSlotList(tokenPresent=True)
                assert library.getTokenInfo(slot).label.strip() == "test"
                session = library.openSession(slot, PyKCS11.CKF_RW_SESSION)
                if pin is not None:
                    session.login(pin)
                yield Client(session)
            finally:
                library.unload()

    def sign_outside(self, times: int = 1, scheme: str = "hss") -> list[bytes]:
        """Has the key "key" sign the message b"outside", behind hbsign's back."""
        with self.client() as client:
            return [client.sign("key", b"outside", scheme) for _ in range(times)]
