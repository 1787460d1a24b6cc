"""Times signing 16 MiB of firmware as Intel HEX and as S-records, beside objcopy reading the same files.

PYTHONPATH=tests/support python tests/bench/firmware_files.py
"""

import random
import tempfile
import time
from pathlib import Path

from harness.cli import Hbsign
from harness.process import Argument, run

ROUNDS = 5


def seconds(user: Hbsign, *command: Argument) -> float:
    start = time.perf_counter()
    run(*command, cwd=user.dir, env=user.environment())
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        user = Hbsign(Path(scratch))
        user.keygen(params="10/4")
        user.write("app.bin", b"\1" + random.Random(1).randbytes((16 << 20) - 1))
        print("| Input | Output | `hbsign sign` | `objcopy` | Ratio |\n|---|---|---|---|---|")
        for kind, suffix in ("ihex", "hex"), ("srec", "srec"):
            given = f"app.{suffix}"
            seconds(user, "objcopy", "-I", "binary", "-O", kind, "--change-addresses", 0x0800_0200, "app.bin", given)
            for output, output_kind in ("out.bin", "binary"), (f"out.{suffix}", kind):
                sign = (user.binary, "sign", "--key", "key", "--format", "image", "--force", given, "-o", output)
                copy = ("objcopy", "-I", kind, "-O", output_kind, given, "copy")
                pairs = [(seconds(user, *sign), seconds(user, *copy)) for _ in range(ROUNDS)]
                ours, theirs = map(min, zip(*pairs, strict=True))
                print(f"| {kind} | {output_kind} | {ours:.3f} s | {theirs:.3f} s | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
