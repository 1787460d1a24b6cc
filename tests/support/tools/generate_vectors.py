"""Writes tests/vectors/verify and tests/vectors/keygen. hbsign has no part in making them.

    PYTHONPATH=tests:tests/support build/venv/bin/python tests/support/tools/generate_vectors.py

Every byte follows from the vectors' names, so a second run changes nothing.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import product

from harness.params import LMS_HASHES, XMSS_HASHES, lms_name, scheme_of
from harness.peers import Peer, Signed
from harness.peers.botan import Botan
from harness.peers.bouncycastle import BouncyCastle
from harness.peers.hsslms import Pyhsslms
from harness.vectors import OWN, Vector
from harness.xmss_model import XmssKey


def derive(label: str, size: int) -> bytes:
    return hashlib.shake_256(label.encode()).digest(size)


def name_of(*parts: object) -> str:
    return re.sub(r"[/,]", "-", "-".join(map(str, parts))).lower()


def message_for(name: str) -> bytes:
    return derive(name, derive(f"{name} length", 1)[0])


def verify_vector(name: str, params: str, signed: Signed, valid: bool = True) -> Vector:
    return {
        "id": name,
        "scheme": signed.scheme,
        "params": params,
        "public_key": signed.public_key.hex(),
        "message": signed.message.hex(),
        "signature": signed.signature.hex(),
        "valid": valid,
    }


def flipped(data: bytes, offset: int, mask: int = 1) -> bytes:
    changed = bytearray(data)
    changed[offset] ^= mask
    return bytes(changed)


def damaged(good: Signed, thoroughly: bool) -> Iterator[tuple[str, Signed]]:
    yield "other-message", replace(good, message=good.message + b"\0")
    if not thoroughly:
        return
    index = 4 if good.scheme == "hss" else 0
    signatures = {
        "index-out-of-range": flipped(good.signature, index, 0x80),
        "changed-chain": flipped(good.signature, 100),
        "changed-path": flipped(good.signature, -1),
        "short-signature": good.signature[:-1],
        "long-signature": good.signature + b"\0",
        "empty-signature": b"",
    }
    for fault, signature in signatures.items():
        yield fault, replace(good, signature=signature)
    yield "other-key", replace(good, public_key=flipped(good.public_key, -1))


class Generator:
    def __init__(self, bouncycastle: BouncyCastle) -> None:
        self.bouncycastle = bouncycastle
        self.pyhsslms = Pyhsslms()
        self.botan = Botan()

    def signed_by(self, peer: Peer, scheme: str, shape: str, index: int, label: str) -> tuple[str, Signed]:
        name = name_of(type(peer).__name__, label, index)
        messages = [message_for(name) if index else b""] * (index + 1)
        signed = peer.sign(scheme, shape, messages, name.encode())[-1]
        assert self.bouncycastle.verify(signed), name
        return name, signed

    def with_damage(self, name: str, params: str, good: Signed, thoroughly: bool = False) -> Iterator[Vector]:
        yield verify_vector(name, params, good)
        for fault, bad in damaged(good, thoroughly):
            assert not self.bouncycastle.verify(bad), f"{name}-{fault}"
            yield verify_vector(f"{name}-{fault}", params, bad, valid=False)

    def verify_lms(self) -> Iterator[Vector]:
        for (family, n), (w, index) in product(LMS_HASHES, [(1, 0), (2, 9), (4, 18), (8, 31)]):
            params = lms_name(f"5/{w}", family, n)
            name, signed = self.signed_by(self.pyhsslms, "lms", params, index, f"lms-{family}-{n}-5/{w}")
            if w == 8:
                yield from self.with_damage(name, params, signed, thoroughly=(family, n) == LMS_HASHES[0])
            else:
                yield verify_vector(name, params, signed)

    def verify_hss(self) -> Iterator[Vector]:
        for family, n in LMS_HASHES:
            params = lms_name("5/8,5/8", family, n)
            name, signed = self.signed_by(self.pyhsslms, "hss", params, 33, f"hss-{family}-{n}-5/8,5/8")
            yield from self.with_damage(name, params, signed, thoroughly=(family, n) == LMS_HASHES[0])
        for shape, index in [("10/4", 1023), ("10/8,5/4", 32), ("5/8,10/4,5/8", 0), (",".join(["5/8"] * 8), 1)]:
            name, signed = self.signed_by(self.bouncycastle, "hss", shape, index, f"hss-{shape}")
            yield verify_vector(name, lms_name(shape), signed)

    def verify_xmss(self) -> Iterator[Vector]:
        params = "XMSS-SHA2_10_256"
        name, signed = self.signed_by(self.bouncycastle, "xmss", params, 1023, params)
        yield from self.with_damage(name, params, signed, thoroughly=True)
        for index, (family, bits) in enumerate(XMSS_HASHES[:4]):
            params = f"XMSS-{family}_10_{bits}"
            name, signed = self.signed_by(self.botan, "xmss", params, index, params)
            yield from self.with_damage(name, params, signed)
        params = "XMSS-SHAKE256_10_256"
        name, signed = self.signed_by(self.bouncycastle, "xmss", params, 5, params)
        yield from self.with_damage(name, params, signed)
        for params in ["XMSS-SHA2_10_192", "XMSS-SHAKE256_10_192"]:
            yield from self.short_hash(params, 700)

    def verify_xmssmt(self) -> Iterator[Vector]:
        params = "XMSSMT-SHA2_20/2_256"
        name, signed = self.signed_by(self.bouncycastle, "xmssmt", params, 1024, params)
        yield from self.with_damage(name, params, signed, thoroughly=True)
        cases = {"SHA2_40/8_256": 33, "SHA2_20/2_512": 0, "SHAKE_20/4_256": 32, "SHAKE_20/2_512": 1}
        for shape, index in (cases | {"SHAKE256_20/4_256": 31}).items():
            name, signed = self.signed_by(self.bouncycastle, "xmssmt", f"XMSSMT-{shape}", index, f"xmssmt-{shape}")
            yield verify_vector(name, f"XMSSMT-{shape}", signed)
        yield from self.short_hash("XMSSMT-SHA2_60/12_192", 2**60 - 1)
        yield from self.short_hash("XMSSMT-SHAKE256_20/4_192", 654321)

    def short_hash(self, params: str, index: int) -> Iterator[Vector]:
        """A 192-bit set, which only the model gets right."""
        name = name_of("model", params, index)
        key, message = self.model_key(params), message_for(name)
        good = Signed(scheme_of(params), key.public_key, message, key.sign(index, message))
        yield verify_vector(name, params, good)
        if good.scheme == "xmss":
            for fault, bad in damaged(good, thoroughly=False):
                yield verify_vector(f"{name}-{fault}", params, bad, valid=False)

    @staticmethod
    def model_key(params: str) -> XmssKey:
        n = int(params[-3:]) // 8
        return XmssKey(params, *(derive(f"{params} {seed}", n) for seed in ("sk_seed", "sk_prf", "pub_seed")))

    def keygen_lms(self) -> Iterator[Vector]:
        shapes = [(5, 1), (5, 2), (5, 4), (5, 8), (10, 4)]
        for (family, n), (h, w) in product(LMS_HASHES, shapes):
            name, params = name_of("bouncycastle-lms", family, n, h, w), lms_name(f"{h}/{w}", family, n)
            seed, identifier = derive(f"{name} seed", n), derive(f"{name} identifier", 16)
            index = int.from_bytes(derive(f"{name} index", 2)) % 2**h
            signed = self.bouncycastle.sign_lms(params, seed, identifier, index, message_for(name))
            assert self.pyhsslms.lms_public_key(params, seed, identifier) == signed.public_key, name
            assert self.pyhsslms.verify(signed), name
            lms_type, lmots_type = params.split("/")
            yield {
                "id": name,
                "scheme": "lms",
                "lms_type": lms_type,
                "lmots_type": lmots_type,
                "height": h,
                "seed": seed.hex(),
                "identifier": identifier.hex(),
                "public_key": signed.public_key.hex(),
                "index": index,
                "message": signed.message.hex(),
                "signature": signed.signature.hex(),
            }

    def keygen_xmss(self, pattern: str) -> Iterator[Vector]:
        for family, bits in XMSS_HASHES:
            params = pattern.format(family, bits)
            name, key = name_of("model", params), self.model_key(params)
            index, message = int.from_bytes(derive(f"{name} index", 8)) % 2**key.total_height, message_for(name)
            signed = Signed(scheme_of(params), key.public_key, message, key.sign(index, message))
            assert bits == 192 or self.bouncycastle.verify(signed), name
            vector = {
                "id": name,
                "scheme": signed.scheme,
                "params": params,
                "height": key.height,
                "sk_seed": key.sk_seed.hex(),
                "sk_prf": key.sk_prf.hex(),
                "pub_seed": key.pub_seed.hex(),
                "public_key": key.public_key.hex(),
            }
            # A 512-bit XMSS^MT signature would add 70 kB and nothing new.
            if len(signed.signature) < 10_000:
                vector |= {"index": index, "message": message.hex(), "signature": signed.signature.hex()}
            yield vector


def write(name: str, vectors: Iterable[Vector]) -> None:
    lines = [json.dumps(vector, separators=(",", ":")) + "\n" for vector in vectors]
    path = OWN / f"{name}.jsonl"
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(lines))
    print(f"{path}: {len(lines)} vectors", flush=True)


def main() -> None:
    with closing(BouncyCastle()) as bouncycastle:
        generator = Generator(bouncycastle)
        write("verify/lms", generator.verify_lms())
        write("verify/hss", generator.verify_hss())
        write("verify/xmss", generator.verify_xmss())
        write("verify/xmssmt", generator.verify_xmssmt())
        write("keygen/lms", generator.keygen_lms())
        write("keygen/xmss", generator.keygen_xmss("XMSS-{}_10_{}"))
        write("keygen/xmssmt", generator.keygen_xmss("XMSSMT-{}_20/4_{}"))


if __name__ == "__main__":
    main()
