"""pyhsslms: LMS and HSS. It accepts an over-long signature, so it is no judge of invalid ones."""

from collections.abc import Sequence
from random import Random
from unittest import mock

import pyhsslms

from harness.params import type_codes
from harness.peers import Signed


class Pyhsslms:
    def sign(self, scheme: str, params: str, messages: Sequence[bytes], seed: bytes) -> list[Signed]:
        codes = [code.to_bytes(4) for code in type_codes(params)]
        lms, lmots, levels = codes[0], codes[1], len(codes) // 2
        assert codes == [lms, lmots] * levels, "pyhsslms gives every level the same parameters"
        with mock.patch("pyhsslms.pyhsslms.randBytes", Random(seed).randbytes):
            key = pyhsslms.LmsPrivateKey(lms, lmots) if scheme == "lms" else pyhsslms.HssPrivateKey(levels, lms, lmots)
            return [Signed(scheme, key.publicKey().serialize(), message, key.sign(message)) for message in messages]

    def verify(self, signed: Signed) -> bool:
        kind = {"lms": pyhsslms.LmsPublicKey, "hss": pyhsslms.HssPublicKey}[signed.scheme]
        try:
            return bool(kind.deserialize(signed.public_key).verify(signed.message, signed.signature))
        except ValueError:
            return False

    def lms_public_key(self, params: str, seed: bytes, identifier: bytes) -> bytes:
        """The bare LMS key that RFC 8554, Appendix A derives."""
        lms, lmots = (code.to_bytes(4) for code in type_codes(params))
        return bytes(pyhsslms.LmsPrivateKey(lms, lmots, seed, identifier).publicKey().serialize())
