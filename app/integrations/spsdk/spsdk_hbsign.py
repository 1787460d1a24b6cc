"""A signature provider for NXP's SPSDK, chosen by `signer: "type=hbsign;key=NAME"`.

It only runs the `hbsign` command, which finds its store or service and its passphrase as it always does.
"""

import json
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

from spsdk.crypto.hash import EnumHashAlgorithm, get_hash
from spsdk.crypto.keys import PublicKey, PublicKeyLMS
from spsdk.crypto.signature_provider import SignatureProvider
from spsdk.exceptions import SPSDKError


class HbsignProvider(SignatureProvider):  # type: ignore[misc]
    """Signs as bare LMS, and spends one index on each signature."""

    identifier = "hbsign"

    def __init__(
        self,
        key: str = "",
        wait: str | None = None,
        hash_alg: EnumHashAlgorithm | str | None = None,
        pss_padding: bool = False,  # SPSDK gives this to every provider, though only RSA has a use for it.
        **unknown: object,
    ) -> None:
        # A misspelled setting must not be passed over, since another key or store might then sign.
        if unknown or not key:
            raise SPSDKError(f'Write the signer as "type=hbsign;key=NAME". Not expected: {sorted(unknown) or "no key"}')
        self.key = key
        self.wait = wait
        self.hash_alg = EnumHashAlgorithm.from_label(hash_alg) if isinstance(hash_alg, str) else hash_alg

    @cached_property
    def public_key(self) -> PublicKeyLMS:
        return PublicKeyLMS.parse(bytes.fromhex(_hbsign("pubkey", "--format=lms", "--", self.key)["public_key"]))

    @property
    def signature_length(self) -> int:
        return int(self.public_key.signature_size)

    def verify_public_key(self, public_key: PublicKey) -> bool:
        """Compares the keys. Signing a sample would spend an index."""
        return isinstance(public_key, PublicKeyLMS) and public_key.export() == self.public_key.export()

    def sign(self, data: bytes) -> bytes:
        options = [f"--key={self.key}", "--format=lms", *([f"--wait={self.wait}"] if self.wait else [])]
        if self.hash_alg in (EnumHashAlgorithm.SHA256, EnumHashAlgorithm.SHA384):
            options.append(f"--prehash={self.hash_alg.label}")
        elif self.hash_alg not in (None, EnumHashAlgorithm.NONE):
            data = get_hash(data, self.hash_alg)
        with tempfile.TemporaryDirectory() as folder:
            # Piped data has no name that could differ, so a repeated call finds its approvals.
            made = _hbsign("sign", *options, "--output", f"{folder}/signature", "-", stdin=data)
            return Path(made["signature_file"]).read_bytes()

    def info(self) -> str:
        return f"hbsign, with the key {self.key}"


def _hbsign(*arguments: str, stdin: bytes = b"") -> dict[str, Any]:
    """Gives what the command reports. Its warnings and prompts go to the terminal."""
    try:
        result = subprocess.run(["hbsign", "--json", *arguments], input=stdin, stdout=subprocess.PIPE, check=False)
    except OSError as error:
        raise SPSDKError(f"Cannot run hbsign ({error.strerror}). Is it on the PATH?") from error
    report: dict[str, Any] = json.loads(result.stdout.splitlines()[-1]) if result.stdout else {}
    if result.returncode != 0:
        cause = "; ".join(report[part] for part in ("error", "hint") if part in report)
        raise SPSDKError(f"hbsign exited with {result.returncode}: {cause}")
    return report
