"""The Cortex-M4 build with the variants in it."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import m4meter
from device.metering import WORST, ForcedMeter, blank_vector, typical
from device.variants.model import Variant
from harness import ROOT, locked
from harness.process import run

BUDGET = 2_000_000_000


def build(*images: str, variants: bool = True) -> Path:
    """Builds those images, in a folder apart from the preset's own, and gives that folder."""
    with locked("cortex-m4-variants" if variants else "cortex-m4-no-variants") as folder:
        option = f"-DHBS_METER_VARIANTS={'ON' if variants else 'OFF'}"
        run("cmake", "--preset", "cortex-m4", "-B", folder, option, "-DHBSIGN_TESTS=ON", cwd=ROOT)
        run("cmake", "--build", folder, "--target", *images)
    return folder


class Device(m4meter.Meter):
    """meter-variants.elf, with inputs at odd addresses. It counts no cycles, and so runs many times faster."""

    def __init__(self) -> None:
        super().__init__(build("meter-variants") / "meter-variants.elf", "meter_verify")

    def boot(self) -> Any:
        cpu: Any = super().boot()
        cpu.hook_add = lambda *_: None
        return cpu

    def check(self, scheme: str, key: bytes, message: bytes, signature: bytes, *, valid: bool) -> m4meter.Result:
        """Asserts the verdict."""
        inputs = {"public_key": key.hex(), "message": message.hex(), "signature": signature.hex()}
        line = json.dumps({"id": "", "params": "", "scheme": scheme, "valid": valid, **inputs})
        result = self.run(m4meter.parse_vector(1, line), odd=True, strict=False, budget=BUDGET)
        assert result.verdict == "right", result
        return result


@cache
def _forced_meter() -> ForcedMeter:
    return ForcedMeter(build("meter-variants") / "meter-variants.elf", WORST)


def typical_cost(variant: Variant) -> m4meter.Result:
    """Cycles and stack for a message of 32 bytes, with 510 chain steps on each level, or 4,590 at W8."""
    digit_bits, chains = (8, 34) if variant.design == "LMS_W8" else (4, 67)
    height, layers = variant.height // variant.layers, variant.layers
    if variant.scheme == "hss":
        lms_type, ots_type = variant.code(height, 1), variant.code(0, 0)
        level_key = lms_type + ots_type + bytes(16 + 32)
        level = bytes(4) + ots_type + bytes(32 + 32 * chains) + lms_type + bytes(32 * height)
        key, signature = layers.to_bytes(4) + level_key, (layers - 1).to_bytes(4) + level_key.join([level] * layers)
    else:
        key = variant.code(variant.height, layers) + bytes(64)
        signature = bytes((4 if layers == 1 else 2) + 32 + 32 * (chains + height) * layers)
    return typical(_forced_meter(), blank_vector(variant.scheme, key, signature), digit_bits, layers)
