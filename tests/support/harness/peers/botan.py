"""Botan 2's command: the 12 XMSS sets of RFC 8391."""

import base64
import hashlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness.peers import Signed
from harness.process import run

# Botan 2 predates RFC 9802: it uses 0.4.0.127.0.15.1.1.13.0, and wraps the key in an OCTET STRING.
_ALGORITHM = bytes.fromhex("300b060904007f000f01010d00")


def _der(tag: int, content: bytes) -> bytes:
    size = len(content)
    return bytes([tag, size] if size < 0x80 else [tag, 0x81, size]) + content


class Botan:
    def sign(self, scheme: str, params: str, messages: Sequence[bytes], seed: bytes) -> list[Signed]:
        assert scheme == "xmss"
        random = ["--rng-type=drbg", f"--drbg-seed={hashlib.sha512(seed).hexdigest()}"]
        with tempfile.TemporaryDirectory() as name:
            key, file = Path(name, "key"), Path(name, "message")
            key.write_bytes(run("botan", "keygen", "--algo=XMSS", f"--params={params}", *random).output)
            n = int(params[-3:]) // 8
            public_key = run("botan", "pkcs8", "--pub-out", "--der-out", key).output[-(4 + 2 * n) :]
            signed = []
            for message in messages:
                file.write_bytes(message)
                signature = base64.b64decode(run("botan", "sign", key, file).output)
                signed.append(Signed(scheme, public_key, message, signature))
            return signed

    def verify(self, signed: Signed) -> bool:
        assert signed.scheme == "xmss"
        key = _der(0x30, _ALGORITHM + _der(0x03, b"\0" + _der(0x04, signed.public_key)))
        files = {"key": key, "message": signed.message, "signature": base64.b64encode(signed.signature)}
        with tempfile.TemporaryDirectory() as name:
            for file, content in files.items():
                Path(name, file).write_bytes(content)
            # The exit code is 0 for either verdict.
            verdict = run("botan", "verify", *files, cwd=Path(name)).stdout.strip()
        return {"Signature is valid": True, "Signature is invalid": False}[verdict]
