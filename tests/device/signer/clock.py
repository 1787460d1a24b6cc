"""The cycles of m4meter.py's model for a long run, counted by count_blocks.c."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

from unicorn import UC_HOOK_BLOCK
from unicorn.unicorn_py3.unicorn import uclib

import m4meter
from harness import locked
from harness.process import run


@cache
def _library() -> ctypes.CDLL:
    with locked("signer-clock") as folder:
        path = folder / "count_blocks.so"
        run("cc", "-O2", "-shared", "-fPIC", Path(__file__).with_name("count_blocks.c"), "-o", path)
        library = ctypes.CDLL(str(path))
    library.new_counts.restype = ctypes.POINTER(ctypes.c_uint64)
    return library


class Clock:
    def __init__(self, meter: m4meter.Meter, cpu: Any) -> None:
        self.meter, self.cpu = meter, cpu
        self.counts = _library().new_counts()
        self.prices: list[int] = []
        hook, everywhere = ctypes.c_size_t(), (ctypes.c_uint64(1), ctypes.c_uint64(0))
        callback = ctypes.cast(_library().on_block, ctypes.c_void_p)
        error = uclib.uc_hook_add(cpu._uch, ctypes.byref(hook), UC_HOOK_BLOCK, callback, self.counts, *everywhere)
        assert error == 0

    def close(self) -> None:
        _library().free_counts(self.counts)

    def _block(self, previous: int, block: int) -> tuple[int, int, int]:
        key = (previous, *divmod(block, 2**32))
        return self.meter.blocks.get(key) or self.meter.learn(self.cpu, *key)

    def read(self) -> int:
        edges = self.counts[2 : 2 + 3 * self.counts[1]]
        for at in range(3 * len(self.prices), len(edges), 3):
            last_instruction = self._block(-1, edges[at])[2] if edges[at] else -1
            self.prices.append(self._block(last_instruction, edges[at + 1])[1])
        return sum(price * count for price, count in zip(self.prices, edges[2::3], strict=True))
