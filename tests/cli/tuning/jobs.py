"""Writes search jobs as docs/tuning.md describes them, without hbsign."""

import hashlib
import json
import struct

SHA256_START = bytes.fromhex("6a09e667bb67ae853c6ef372a54ff53a510e527f9b05688c1f83d9ab5be0cd19")


def sha256_job(before: bytes, after: bytes, begin: int, end: int) -> str:
    """For W4 digits of SHA-256(before || counter || after), with nothing absorbed in advance."""

    def sized(data: bytes) -> bytes:
        return len(data).to_bytes(4) + data

    remaining = before + bytes(8) + after
    layout = b"hbsign search job 1" + sized(b"sha256") + bytes([32, 4]) + sized(SHA256_START) + bytes(8)
    layout += sized(remaining) + struct.pack(">IQQ", len(before), begin, end)
    return json.dumps(
        {
            "format": "hbsign-search-job",
            "version": 1,
            "id": hashlib.sha256(layout).hexdigest(),
            "hash": "sha256",
            "digest_size": 32,
            "digit_bits": 4,
            "state": SHA256_START.hex(),
            "absorbed": 0,
            "remaining": remaining.hex(),
            "counter_offset": len(before),
            "begin": f"{begin:016x}",
            "end": f"{end:016x}",
        }
    )


def chain_steps(digest: bytes) -> int:
    checksum = sum(15 - int(digit, 16) for digit in digest.hex())
    return checksum + sum(15 - int(digit, 16) for digit in f"{checksum:03x}")
