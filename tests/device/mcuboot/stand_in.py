"""Builds the glue for MCUboot with loader.c, which stands in for MCUboot, and asks it about a slot."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile, mkdtemp

from device import board
from harness import ROOT
from harness.process import Argument, Result, run

HERE = Path(__file__).parent
PORT, RUNTIME = ROOT / "core/ports/mcuboot", ROOT / "core/ports/cortex-m4/runtime"
GLUE = PORT / "hbs_mcuboot.c"
USUAL = ("MCUBOOT_IMAGE_ACCESS_HOOKS", "MCUBOOT_VALIDATE_PRIMARY_SLOT")
ALONE = "HBS_MCUBOOT_ALONE=1"
LMS, HSS, BY_HASH = 1, 2, 0x80
HEADERS = (
    "bootutil/boot_public_hooks.h",
    "bootutil/crypto/sha.h",
    "bootutil/fault_injection_hardening.h",
    "bootutil/security_cnt.h",
    "bootutil_priv.h",
    "mcuboot_config/mcuboot_config.h",
)
LMS_ONLY = [f"-DHBS_WITH_{name}=0" for name in ("XMSS", "SHA512", "SHAKE", "EXTRA_SETS")]
PROFILES = {
    "small": ["-DHBS_SMALL=1", "-DHBS_WITH_BACKEND=0"],
    "fast": ["-DHBS_DEFAULT_BACKEND=hbs_cortex_m4_backend"],
}
ARM = ("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-ffreestanding", "-ffunction-sections", "-fdata-sections")
STRICT = ("-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wpedantic", "-Werror")

Key = tuple[int, bytes]


class Answer(IntEnum):
    FAILURE = 0
    REGULAR = 1
    SUCCESS = 2


@dataclass(frozen=True)
class Slot:
    """A scenario of loader.c. `header` is what MCUboot holds, and by default that of the image."""

    flash: bytes
    keys: Sequence[Key]
    other_images_keys: Sequence[Key] = ()
    image: int = 0
    slot: int = 0
    start: int = 0
    max_size: int | None = None
    counter: int = 0
    counter_fails: bool = False
    counter_is_full: bool = False
    revoked: int = 0
    revoked_later: int | None = None
    bad_reads: range = range(0)
    bad_reads_succeed: bool = False
    key_is_loaded: bool = False
    header: bytes | None = None
    ram: bytes = b""
    key_stream: bytes = b""
    true_hash: bytes = bytes(64)

    def packed(self) -> bytes:
        words = [self.image, self.slot, self.start]
        words.append(len(self.flash) - self.start if self.max_size is None else self.max_size)
        words += [self.counter, self.counter_fails, self.counter_is_full]
        words += [self.revoked, self.revoked if self.revoked_later is None else self.revoked_later]
        words += [self.bad_reads.start, len(self.bad_reads), self.bad_reads_succeed, self.key_is_loaded]
        data = bytearray(256)

        def place(part: bytes) -> list[int]:
            data.extend(bytes(-len(data) % 4) + part)
            return [len(data) - len(part), len(part)]

        header = self.flash[self.start :][:32] if self.header is None else self.header
        for part in self.flash, header, self.ram, self.key_stream, self.true_hash:
            words += place(part)
        for keys in (self.keys, self.other_images_keys)[:: -1 if self.image else 1]:
            for scheme, key in [*keys, *[(0, b"")] * 4][:4]:
                words += [scheme, *place(key)]
        struct.pack_into(f"<{len(words)}I", data, 0, *words)
        return bytes(data)


def linking(profile: str) -> list[Argument]:
    library = board.images() / f"core/ports/cortex-m4/libhbs_verify_lms-{profile}.a"
    return [library, "-nostdlib", f"-L{RUNTIME}", "-Tloader.ld", "-Wl,--gc-sections,-z,max-page-size=4"]


def write_headers(folder: Path) -> Path:
    for name in HEADERS:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f'#include "{HERE / "stand_in.h"}"\n')
    return folder


def outcome(printed: str) -> tuple[Answer, int]:
    """The hook's answer and the bytes of flash that it read, from a run in which it misused nothing."""
    answer, misuses, bytes_read = (int(line, 16) for line in printed.split())
    assert misuses == 0, "a plain return, a read out of bounds, a bad decryption, or a key left behind"
    return Answer(answer), bytes_read


class Builder:
    """Builds in `folder`, each configuration once. A machine is "host", or a profile for the Cortex-M4."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        includes = write_headers(folder / "include"), PORT / "include", ROOT / "core/verify/include", RUNTIME
        self.flags = [*STRICT, "-Os", *LMS_ONLY, *(f"-I{path}" for path in includes)]
        self.loader = cache(self._link)
        self.host_verifier = cache(self._compile_verifier)

    def check_syntax(self, source: Path, *macros: str) -> Result:
        return run("cc", *self.flags, *(f"-D{macro}" for macro in macros), "-fsyntax-only", source, code=None)

    def _compile_verifier(self) -> list[Path]:
        sources = [*(ROOT / "core/verify/src").glob("*.c"), *(ROOT / "core/verify/hash").glob("sha256*.c")]
        wanted = [source for source in sources if not source.name.startswith("xmss")]
        run("cc", *self.flags, "-c", *wanted, cwd=self.folder)
        return [self.folder / f"{source.stem}.o" for source in wanted]

    def _link(self, machine: str, *macros: str) -> Path:
        folder = Path(mkdtemp(dir=self.folder))
        flags = [*self.flags, *(f"-D{macro}" for macro in (*USUAL, *macros))]
        compiler: list[Argument] = ["cc", *flags] if machine == "host" else [*ARM, *flags, *PROFILES[machine]]
        run(*compiler, "-c", GLUE, cwd=folder)
        rest: list[Argument] = ["-Wno-unused-parameter", "-o", "loader", HERE / "loader.c", "hbs_mcuboot.o"]
        if machine == "host":
            rest += self.host_verifier()
        else:
            rest += ["-w", RUNTIME / "board.c", RUNTIME / "memory.c", *linking(machine), "-Wl,--entry=board_reset"]
        run(*compiler, *rest, cwd=folder)
        return folder / "loader"

    def ask(self, machine: str, macros: Sequence[str], slot: Slot) -> tuple[Answer, int]:
        loader = self.loader(machine, *macros)
        if machine == "host":
            return outcome(run(loader, stdin=slot.packed()).stdout)
        with NamedTemporaryFile(dir=self.folder) as file:
            Path(file.name).write_bytes(slot.packed())
            result = board.qemu(loader, Path(file.name), board.PSRAM)
        assert result.code == 0, result
        return outcome(result.stdout)
