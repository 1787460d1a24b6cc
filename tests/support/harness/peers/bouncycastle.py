"""Bouncy Castle: all four schemes, X.509 and CMS. It gets the 192-bit XMSS sets wrong.

One JVM answers every request of a test run. Run this module to fetch the jars ahead of time.
"""

import hashlib
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness import locked
from harness.params import scheme_of, type_codes
from harness.peers import Signed
from harness.process import run

_SOURCES = Path(__file__).parent / "java"


def prepare() -> str:
    """Fetches the jars and compiles the driver, unless that has been done, and gives the class path."""
    version = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(_SOURCES.glob("*.*")))).hexdigest()
    with locked("bouncycastle") as folder:
        jars, classes, stamp = folder / "jars", folder / "classes", folder / "version"
        if not stamp.exists() or stamp.read_text() != version:
            shutil.rmtree(jars, ignore_errors=True)
            run("mvn", "--batch-mode", "dependency:copy-dependencies", f"-DoutputDirectory={jars}", cwd=_SOURCES)
            run("javac", "-cp", jars / "*", "-d", classes, *_SOURCES.glob("*.java"))
            stamp.write_text(version)
        return f"{classes}:{jars}/*"


def _set(params: str, scheme: str | None = None) -> str:
    return " ".join([scheme or scheme_of(params), *map(str, type_codes(params))])


class BouncyCastle:
    """Certificates, requests, CMS and public keys go in as DER or PEM, and come out as DER.

    In the X.509 and CMS calls, `params` stands for the one key with those parameters that the JVM holds.
    `reason` says why the last verdict was False.
    """

    def __init__(self) -> None:
        command = ["java", "-XX:+UseSerialGC", "-cp", prepare(), "Driver"]
        self._jvm = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.reason = ""

    def close(self) -> None:
        self._jvm.communicate()

    def _call(self, *fields: str | bytes) -> list[bytes]:
        assert self._jvm.stdin and self._jvm.stdout
        print(*(f.hex() if isinstance(f, bytes) else f for f in fields), sep="\t", file=self._jvm.stdin, flush=True)
        status, *values = self._jvm.stdout.readline().rstrip("\n").split("\t")
        if status == "refused":
            raise ValueError(*values)
        if status != "ok":
            raise RuntimeError("the Bouncy Castle driver has stopped")
        return [bytes.fromhex(value) for value in values]

    def _accepts(self, *fields: str | bytes) -> bool:
        try:
            self._call(*fields)
        except ValueError as refusal:
            self.reason = str(refusal)
            return False
        return True

    def sign(self, scheme: str, params: str, messages: Sequence[bytes], seed: bytes) -> list[Signed]:
        key, *signatures = self._call("sign", _set(params, scheme), seed, *messages)
        return [Signed(scheme, key, *pair) for pair in zip(messages, signatures, strict=True)]

    def verify(self, signed: Signed) -> bool:
        return self._accepts("verify", signed.scheme, signed.public_key, signed.message, signed.signature)

    def sign_lms(self, params: str, seed: bytes, identifier: bytes, index: int, message: bytes) -> Signed:
        """Signs at `index` with the bare LMS key that RFC 8554, Appendix A derives."""
        key, signature = self._call("sign-lms", _set(params, "lms"), seed, identifier, str(index), message)
        return Signed("lms", key, message, signature)

    def public_key(self, params: str) -> bytes:
        """A SubjectPublicKeyInfo."""
        return self._call("public-key", _set(params))[0]

    def reencode_public_key(self, key: bytes) -> bytes:
        """Reads a SubjectPublicKeyInfo into a key object, and encodes that."""
        return self._call("reencode-public-key", key)[0]

    def self_sign(self, params: str) -> bytes:
        """A root certificate."""
        return self._call("self-sign", _set(params))[0]

    def request(self, params: str) -> bytes:
        """A certification request; `params` may also be "ec", for a P-256 key."""
        return self._call("request", params if params == "ec" else _set(params))[0]

    def issue(self, params: str, request: bytes) -> bytes:
        """A certificate for the request's key, issued by `self_sign(params)`."""
        return self._call("issue", _set(params), request)[0]

    def verify_request(self, request: bytes) -> bool:
        return self._accepts("verify-request", request)

    def verify_certificate(self, certificate: bytes, issuer: bytes) -> bool:
        """`issuer` is a certificate or a public key."""
        return self._accepts("verify-certificate", certificate, issuer)

    def validate_path(self, chain: Sequence[bytes], lists: Sequence[bytes]) -> bool:
        """By RFC 5280, Section 6, with revocation. `chain` ends with the trusted root."""
        return self._accepts("validate-path", str(len(chain)), *chain, *lists)

    def revocation_list(self, params: str, certificate: bytes) -> bytes:
        """A list by `self_sign(params)` that revokes the certificate."""
        return self._call("revoke", _set(params), certificate)[0]

    def sign_cms(self, params: str, content: bytes, *, attributes: bool = True, attached: bool = False) -> bytes:
        """SignedData that encloses a root certificate of the signer."""
        return self._call("sign-cms", _set(params), content, str(attributes), str(attached))[0]

    def verify_cms(self, signed_data: bytes, signer: bytes, content: bytes | None = None) -> bool:
        """`signer` is a certificate or a public key; `content` is None if it is attached."""
        return self._accepts("verify-cms", signed_data, signer, *([] if content is None else [content]))


if __name__ == "__main__":
    prepare()
