"""Markdown for the generated parts of the manual."""

import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def duration(seconds: float) -> str:
    for unit, size in (("h", 3600), ("min", 60), ("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.0f} µs"


def processor() -> str:
    description = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", description)
    features = [shown for flag, shown in (("avx512f", "AVX-512"), ("sha_ni", "SHA-NI")) if flag in description]
    return (name[1] if name else platform.machine()) + (f" ({', '.join(features)})" if features else "")
