"""The Cortex-M4 build with the variants in it."""

import json
from pathlib import Path
from typing import Any

import m4meter
from harness import ROOT, locked
from harness.process import run

BUDGET = 2_000_000_000


def build(*images: str, variants: bool = True) -> Path:
    """Builds those images, in a folder apart from the preset's own, and gives that folder."""
    with locked("cortex-m4-variants" if variants else "cortex-m4-no-variants") as folder:
        option = f"-DHBS_METER_VARIANTS={'ON' if variants else 'OFF'}"
        run("cmake", "--preset", "cortex-m4", "-B", folder, option, cwd=ROOT)
        run("cmake", "--build", folder, "--target", *images)
    return folder


class Device(m4meter.Meter):
    """meter-variants.elf. Unless `metered`, it runs many times faster and counts no cycles."""

    def __init__(self, *, metered: bool) -> None:
        super().__init__(build("meter-variants") / "meter-variants.elf", "meter_verify")
        self.metered = metered

    def boot(self) -> Any:
        cpu: Any = super().boot()
        if not self.metered:
            cpu.hook_add = lambda *_: None
        return cpu

    def check(self, scheme: str, key: bytes, message: bytes, signature: bytes, *, valid: bool) -> m4meter.Result:
        """Asserts the verdict."""
        inputs = {"public_key": key.hex(), "message": message.hex(), "signature": signature.hex()}
        line = json.dumps({"id": "", "params": "", "scheme": scheme, "valid": valid, **inputs})
        result = self.run(m4meter.parse_vector(1, line), odd=not self.metered, strict=False, budget=BUDGET)
        assert result.verdict == "right", result
        return result
