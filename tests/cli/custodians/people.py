"""Custodians as the tests meet them, and their seal as docs/store-format.md gives it."""

import hashlib
from dataclasses import dataclass
from functools import cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from cli.steps import decoded, encoded
from crash.forger import Forger
from crash.tables import Tables
from harness.cli import Hbsign
from harness.process import Argument, run

THREE = ("security", "release", "quality")


def passphrase(name: str) -> str:
    return f"only {name} knows this"


def present(user: Hbsign, *names: str, option: str = "--custodian") -> list[str]:
    """The options with which these custodians give their passphrases in files."""
    return [word for name in names for word in (option, f"{name}={user.write(f'{name}.pass', passphrase(name))}")]


def ceremony(
    user: Hbsign, *args: Argument, names: tuple[str, ...] = THREE, quorum: int = 2, params: str = "5/4"
) -> None:
    user("keygen", "key", "--params", params, *present(user, *names), "--quorum", quorum, *args)


def forger_of(user: Hbsign) -> Forger:
    assert user.store
    return Forger(Tables(user.store, None))


@cache
def key_of(name: str, settings: bytes) -> bytes:
    """What scrypt makes of that custodian's passphrase."""
    log_n, r, p = settings[:3]
    return hashlib.scrypt(passphrase(name).encode(), salt=settings[3:], n=2**log_n, r=r, p=p, maxmem=2**26, dklen=32)


def combined(*shares: bytes) -> bytes:
    """Botan's interpolation of the shares, which it takes in the form of draft-mcgrew-tss with no hash."""
    header = bytes(16) + bytes([0, len(shares)]) + len(shares[0]).to_bytes(2)
    script = "botan tss_recover" + "".join(f" <(basenc -d --base16 <<<{(header + s).hex().upper()})" for s in shares)
    return run("bash", "-c", script).output


@dataclass
class Seal:
    """The seal of a store's first key, to read or to forge."""

    terms: bytes
    quorum: int
    custodians: list[tuple[str, bytes, bytes]]
    """Name, scrypt's settings and encrypted share."""
    box: bytes
    key: tuple[str, bytes]

    @staticmethod
    def of(user: Hbsign) -> "Seal":
        row = forger_of(user).key()
        sealed, params, public_key = row["sealed_seed"], row["params"], row["public_key"]
        assert isinstance(sealed, bytes) and isinstance(params, str) and isinstance(public_key, bytes)
        match decoded(sealed[1:]):
            case ["seed", bytes(terms), "custodians", bytes(slot), bytes(box)]:
                quorum, *cells = decoded(slot)
                triples = zip(cells[::3], cells[1::3], cells[2::3], strict=True)
                custodians = [(str(name), _bytes(settings), _bytes(share)) for name, settings, share in triples]
                return Seal(terms, int(quorum), custodians, box, (params, public_key))
        raise AssertionError("the key has no custodians")

    def header(self) -> bytes:
        slot = encoded(self.quorum, *(cell for custodian in self.custodians for cell in custodian))
        return encoded("seed", self.terms, "custodians", slot)

    def put(self, user: Hbsign) -> None:
        """With an entry that makes the witness expect a new seal, so that only the seal itself can object."""
        forger = forger_of(user)
        forger.append("custodians", 0, 0, anchor=forger.key()["anchor"])
        forger.edit_key(sealed_seed=b"\x03" + self.header() + encoded(self.box))

    def share(self, name: str) -> bytes:
        _, settings, box = next(custodian for custodian in self.custodians if custodian[0] == name)
        return AESGCM(key_of(name, settings)).decrypt(box[:12], box[12:], name.encode())

    def add(self, name: str, share: bytes) -> None:
        """Gives a further custodian this share, encrypted as hbsign would."""
        settings, nonce = bytes([15, 8, 3]) + bytes(16), bytes(12)
        box = nonce + AESGCM(key_of(name, settings)).encrypt(nonce, share, name.encode())
        self.custodians.append((name, settings, box))

    def opened_with(self, data_key: bytes) -> bytes | None:
        try:
            return AESGCM(data_key).decrypt(self.box[:12], self.box[12:], encoded(self.header(), *self.key))
        except InvalidTag:
            return None


def _bytes(cell: int | str | bytes) -> bytes:
    assert isinstance(cell, bytes)
    return cell
