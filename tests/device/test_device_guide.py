"""The examples in docs/device.md build, by both of its recipes, and the C ones work."""

import hashlib

import pytest

from device import board
from harness import ROOT
from harness.process import run

FIRMWARE = ROOT / "tests/device/firmware"
PORT = ROOT / "core/ports/cortex-m4"


@pytest.fixture
def project(hbsign):
    """A firmware project, whose main.c is the guide's C and then a program that calls it."""
    for name in ("boot", "spare", "fused"):
        hbsign.keygen(name, "5/4")
        hbsign("pubkey", name, "--format", "c", "-o", f"{name}_key.h")
    digest = hashlib.sha256(hbsign("pubkey", "fused", "--format", "raw", "-o", "-").output).digest()
    fuses = f"const uint8_t fused_key_hash[32] = {{{', '.join(map(str, digest))}}};\n"
    hbsign.write("main.c", board.from_manual("c") + (FIRMWARE / "guide.inc").read_text() + fuses)
    (hbsign.dir / "hbsign").symlink_to(ROOT)
    return hbsign.dir


def test_the_cmake_recipe_builds_the_examples_without_a_warning(project):
    head = "cmake_minimum_required(VERSION 3.21)\nproject(firmware C)\nadd_library(bootloader STATIC main.c)\n"
    options = f"target_compile_options(bootloader PRIVATE -std=c99 -Wall -Wextra -Wconversion -Werror -I{PORT}/runtime)"
    (project / "CMakeLists.txt").write_text(head + board.from_manual("cmake") + options)
    run("cmake", "-G", "Ninja", "-B", "build", "--toolchain", PORT / "toolchain.cmake", cwd=project)
    run("cmake", "--build", "build", cwd=project)


def test_the_make_recipe_builds_examples_that_tell_good_from_bad(project, hbsign):
    (project / "Makefile").write_text(
        "CFLAGS = -mcpu=cortex-m4 -mthumb -O2 -ffreestanding -ffunction-sections -fdata-sections\n"
        f"SOURCES = main.c {PORT}/runtime/board.c {PORT}/runtime/memory.c\n"
        + board.from_manual("make")
        + "guide.elf:\n"
        f"\tarm-none-eabi-gcc $(CFLAGS) $(CPPFLAGS) -I{PORT}/runtime $(SOURCES) -o $@ "
        f"-nostdlib -L{PORT}/runtime -Tloader.ld -Wl,--gc-sections,--entry=board_reset\n"
    )
    run("make", cwd=project)
    hbsign.write("app.bin", bytes(range(256)))
    hbsign("sign", "--key", "boot", "app.bin", "--format", "image", "--security-counter", 3)
    image = hbsign.read("app.bin.img")

    def answers(slot):
        return board.qemu(project / "guide.elf", hbsign.write("slot", slot), board.SLOT).stdout.split()

    assert answers(image) == ["message:yes", "image:yes", "mapped:yes", "engine:yes", "broken-engine:no", "signer:0"]
    changed = image[:600] + b"?" + image[601:]
    assert answers(changed) == ["message:no", "image:no", "mapped:no", "engine:no", "broken-engine:no", "signer:none"]

    for name, options, signer in [("spare", [], "none"), ("fused", [], "none"), ("fused", ["--embed-key"], "2")]:
        hbsign("sign", "--key", name, "app.bin", "--format", "image", "--security-counter", 3, "--force", *options)
        assert answers(hbsign.read("app.bin.img"))[-1] == f"signer:{signer}"
