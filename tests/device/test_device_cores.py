"""The manual's Make recipe on the other Cortex-M processors, run under QEMU on the host's vectors."""

from typing import NamedTuple

import pytest

from device import board
from device.metering import symbols
from harness import ROOT
from harness.process import run
from harness.vectors import OWN, read, third_party

FIRMWARE, RUNTIME = ROOT / "tests/device/firmware", ROOT / "core/ports/cortex-m4/runtime"


class Machine(NamedTuple):
    options: str
    code: int
    ram: int
    vectors: int


MACHINES = {
    # QEMU has no M0+. The micro:bit's M0 has the same instructions, and also faults on any unaligned access.
    "cortex-m0plus": Machine("-machine microbit -global nrf51-soc.flash-size=0x2000000", 0, 0x2000_0000, 0x0010_0000),
    "cortex-m3": Machine("-machine mps2-an385", 0, 0x2000_0000, 0x2100_0000),
    "cortex-m7": Machine("-machine mps2-an500", 0, 0x2000_0000, 0x6000_0000),
    "cortex-m33": Machine("-machine mps2-an505", 0x1000_0000, 0x3800_0000, 0x8000_0000),
}


def build(cpu, folder, machine):
    (folder / "hbsign").symlink_to(ROOT)
    (folder / "machine.ld").write_text(
        f"MEMORY {{ CODE : ORIGIN = {machine.code}, LENGTH = 256K\n DATA : ORIGIN = {machine.ram}, LENGTH = 16K }}\n"
        "INCLUDE sections.ld\n"
    )
    (folder / "Makefile").write_text(
        f"SOURCES = {FIRMWARE}/vectors.c {FIRMWARE}/semihosted.c {RUNTIME}/memory.c\n{board.from_manual('make')}"
        "vectors.elf:\n\tarm-none-eabi-gcc -mcpu=$(CPU) -mthumb -O2 -ffreestanding -ffunction-sections -fdata-sections "
        f"-Wall -Wextra -Werror $(CPPFLAGS) -DVECTORS_AT={machine.vectors}U -I{RUNTIME} $(SOURCES) -o $@ "
        f"-nostdlib -L{RUNTIME} -Tmachine.ld -Wl,--gc-sections,--entry=board_reset $(LDLIBS)\n"
    )
    run("make", f"CPU={cpu}", cwd=folder)
    return folder / "vectors.elf"


@pytest.mark.parametrize("source", ["own", pytest.param("third-party", marks=pytest.mark.slow)])
@pytest.mark.parametrize("cpu", MACHINES)
def test_every_vector_gets_the_right_verdict(cpu, source, tmp_path):
    vectors = read(OWN / "verify" if source == "own" else third_party("verify"))
    machine = MACHINES[cpu]
    elf = build(cpu, tmp_path, machine)
    assembly = {"hbs_m4_lms_chain_32", "hbs_m4_xmss_chain", "hbs_m4_keccak_rounds"}
    assert assembly & set(symbols(elf)) == (set() if cpu == "cortex-m0plus" else assembly)

    packed = board.pack(vectors, machine.vectors, tmp_path)
    output = ["-display", "none", "-chardev", "stdio,id=out", "-semihosting-config", "enable=on,chardev=out"]
    loader = ["-kernel", elf, "-device", f"loader,file={packed},addr={machine.vectors}"]
    statuses = run("qemu-system-arm", *machine.options.split(), *output, *loader).stdout.split()
    assert [int(status, 16) == board.VALID for status in statuses] == [vector["valid"] for vector in vectors]


def test_the_recipe_gives_a_cortex_m23_the_portable_c(tmp_path):
    assert "hbs_m4_lms_chain_32" not in symbols(build("cortex-m23", tmp_path, MACHINES["cortex-m33"]))


def test_the_assembly_refuses_a_processor_without_thumb_2(tmp_path):
    source = RUNTIME.parent / "sha256_small.S"
    result = run("arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-mthumb", "-c", source, "-o", tmp_path / "out.o", code=1)
    assert "build the portable C instead" in result.stderr
