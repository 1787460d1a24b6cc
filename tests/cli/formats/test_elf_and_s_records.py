"""ELF files judged by objcopy, and S-records judged by srecord in both directions."""

import os
import random
import struct

import pytest
from intelhex import IntelHex

from cli.formats.layouts import INPUTS, SAMPLES, Image
from cli.formats.spellings import SPELLINGS
from harness.cli import Hbsign
from harness.process import run

SIGN = ("sign", "--key", "key", "--format", "image", "--force")
VERIFY = ("verify", "--pub", "key.pub", "--format", "image")


@pytest.fixture(scope="module")
def maker(binary, tmp_path_factory):
    user = Hbsign(tmp_path_factory.mktemp("firmware"), binary)
    user.keygen(params="10/2")
    return user


def tool(user, line):
    return run(*line.split(), cwd=user.dir)


def body_from(user, file, *options):
    user(*SIGN, file, "-o", "out.img", *options)
    return Image(user.read("out.img")).body


def refusal(user, name, content):
    return user.json(*SIGN, user.write(name, content), code=2)["error"]


SOURCE = """
const char text[] = "in flash";
const int far[3] __attribute__((section(".far"))) = {7, 8, 9};
volatile int copied[5] = {1, 2, 3, 4, 5}, cleared[300];
__attribute__((section(".fast"))) int from_ram(int i) { return copied[i] + 1; }
int (*volatile call)(int) = from_ram;
void _start(void) { for (;;) cleared[1] = call(text[cleared[0]]) + far[cleared[2]]; }
"""
SCRIPT = """
MEMORY { flash : ORIGIN = %#x, LENGTH = 1M  ram : ORIGIN = %#x, LENGTH = 64K }
SECTIONS {
  .text : { *(.text*) *(.*rodata*) } > flash
  .far : ALIGN(1024) { *(.far) } > flash
  .data : { *(.*data*) } > ram AT > flash
  .fast : { *(.fast) } > ram AT > flash
  .bss : { *(.*bss*) } > ram
  /DISCARD/ : { *(.ARM.exidx* .eh_frame) }
}
"""
# The compiler, and the prefix and options of the binutils that link for it.
TARGETS = {
    "GCC, 32 bits, little": ("arm-none-eabi-gcc -mcpu=cortex-m4", "arm-none-eabi-", "-EL"),
    "GCC, 32 bits, big": ("arm-none-eabi-gcc -mbig-endian", "arm-none-eabi-", "-EB"),
    "GCC, 64 bits, little": ("riscv64-unknown-elf-gcc -mcmodel=medany", "riscv64-unknown-elf-", "-EL"),
    "GCC, 64 bits, big": ("aarch64-linux-gnu-gcc -mbig-endian", "aarch64-linux-gnu-", "-EB"),
    "clang, 32 bits, little": ("clang --target=thumbv7em-none-eabi", "arm-none-eabi-", "-EL"),
    "clang, 32 bits, big": ("clang --target=armebv7r-none-eabi", "arm-none-eabi-", "-EB"),
    "clang, 64 bits, little": ("clang --target=aarch64-none-elf", "aarch64-linux-gnu-", "-EL"),
    "clang, 64 bits, big": ("clang --target=aarch64_be-none-elf", "aarch64-linux-gnu-", "-EB"),
}


def link(user, target, base=0):
    compiler, binutils, order = TARGETS[target]
    user.write("app.c", SOURCE)
    user.write("app.ld", SCRIPT % (base + 0x0800_0200, base + 0x2000_0000))
    tool(user, f"{compiler} -g -O1 -fno-pic -c app.c -o app.o")
    tool(user, f"{binutils}ld {order} -T app.ld app.o -o app.elf")
    return f"{binutils}objcopy"


@pytest.mark.sanitized
@pytest.mark.parametrize("target", TARGETS)
def test_an_elf_file_gives_the_bytes_and_the_address_that_objcopy_gives(maker, target):
    objcopy = link(maker, target)
    elf = maker.read("app.elf")
    assert (elf[4], elf[5]) == (2 if "64" in target else 1, 2 if "big" in target else 1)
    tool(maker, f"{objcopy} -O binary --gap-fill 0xff app.elf app.bin")
    body = body_from(maker, "app.elf")
    assert body == maker.read("app.bin")
    assert struct.pack(">5i" if "big" in target else "<5i", 1, 2, 3, 4, 5) in body and b"\xff" * 100 in body
    maker(*SIGN, "app.elf", "-o", "out.hex")
    assert maker.json(*VERIFY, "out.hex")["hex_address"] == 0x0800_0000


def test_an_elf_file_beyond_32_bits_gives_only_a_binary(maker):
    tool(maker, f"{link(maker, 'GCC, 64 bits, big', 1 << 40)} -O binary --gap-fill 0xff app.elf app.bin")
    assert body_from(maker, "app.elf") == maker.read("app.bin")
    assert "0xffffffff" in maker.json(*SIGN, "app.elf", "-o", "out.hex", code=2)["error"]


def patched(data, offset, value):
    return data[:offset] + value + data[offset + len(value) :]


def test_load_addresses_that_are_all_zero_are_read_as_objcopy_reads_them(maker):
    maker.write("two.c", "int x = 5; const int y = 6; void _start(void) {}")
    tool(maker, "arm-none-eabi-gcc -nostdlib two.c -o two.elf")
    elf = maker.read("two.elf")
    (table,), (count,) = struct.unpack_from("<I", elf, 28), struct.unpack_from("<H", elf, 44)
    assert count > 1
    for number in range(count):
        elf = patched(elf, table + 32 * number + 12, bytes(4))
    maker.write("two.elf", elf)
    tool(maker, "arm-none-eabi-objcopy -O binary --gap-fill 0xff two.elf two.bin")
    assert body_from(maker, "two.elf", "--max-gap", 1 << 17) == maker.read("two.bin")


@pytest.mark.sanitized
def test_an_elf_file_that_is_damaged_unlinked_or_too_large_is_refused(maker):
    elf = (INPUTS / "app.elf").read_bytes()
    (sections,) = struct.unpack_from("<I", elf, 32)
    for content, cause in [
        (elf[:40], "cut short"),
        (elf[:-1], "cut short"),
        (patched(elf, 4, b"\3"), "ELF file"),
        (patched(elf, 16, b"\1\0"), "not a linked program"),
        (patched(elf, 48, bytes(2)), "no sections"),
        (patched(elf, 44, struct.pack("<H", 1025)) + bytes(40_000), "1024 segments"),
        (patched(elf, sections + 40 + 20, b"\xff" * 4), "cut short or damaged"),
        (patched(elf, sections + 40 + 12, struct.pack("<I", 1 << 30)), "32 MiB"),
        (b"\1firmware", "should be ELF"),
    ]:
        assert cause in refusal(maker, "bad.elf", content)
    os.truncate(maker.write("huge.elf", elf), 1 << 40)
    assert "256 MiB" in maker.json(*SIGN, "huge.elf", code=2)["error"]
    assert body_from(maker, INPUTS / "app.elf", "--input-format", "bin") == elf
    assert "image header" in maker.json(*VERIFY, INPUTS / "app.elf", code=1)["error"]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "suffix, address, size, kind, options",
    [
        ("s19", 0x1003, 3000, "S1", ""),
        ("mot", 0xFF00, 3000, "S2", "-line-length 514"),
        ("s28", 0x12_3457, 70_000, "S2", "-execution-start-address 0x123457"),
        ("s37", 0x0800_0200, 1_100_000, "S3", "-obs 16"),
        ("srec", 0xFFFF_0000, 3000, "S3", "-disable data-count -execution-start-address 0 -crlf"),
    ],
)
def test_s_records_agree_with_srecord_in_both_directions(maker, suffix, address, size, kind, options):
    firmware = b"\1" + random.Random(address).randbytes(size)
    maker.write("app.bin", firmware)
    hole = f"-exclude {address + 100} {address + 117}"
    tool(maker, f"srec_cat app.bin -binary -offset {address} {hole} -o app.{suffix} {options}")
    maker(*SIGN, f"app.{suffix}", "-o", f"out.{suffix}")

    assert tool(maker, f"srec_cat out.{suffix} -o back.hex -intel").stderr == ""
    tool(maker, f"srec_cat out.{suffix} -offset -{address - 512} -o back.bin -binary")
    assert Image(maker.read("back.bin")).body == firmware[:100] + b"\xff" * 17 + firmware[117:]
    assert {line[:2] for line in maker.read(f"out.{suffix}").decode().split()[1:-2]} == {kind}
    record = maker.json(*VERIFY, f"out.{suffix}", "--hex-address", address - 512)
    assert record == maker.json(*VERIFY, "back.hex") == maker.json(*VERIFY, "back.bin")
    assert maker("--json", "audit", "key", f"out.{suffix}").records[0]["index"] == record["index"]


def test_s_records_keep_a_trailers_gaps_and_are_not_valid_once_moved(maker):
    tool(maker, f"objcopy -I ihex -O srec {INPUTS / 'trailer-gap.hex'} signed.srec")
    maker(*SIGN, "--add-signature", "signed.srec", "-o", "hybrid", "--output-format", "srec")
    tool(maker, "srec_cat hybrid -o hybrid.hex -intel")
    assert IntelHex(str(maker.dir / "hybrid.hex")).segments()[1:] == [(0x13FC0, 0x13FE0), (0x13FF0, 0x14000)]
    maker(*VERIFY, "hybrid")

    maker(*SIGN, SAMPLES / "app.hex", "-o", "placed.srec")
    tool(maker, "srec_cat placed.srec -offset 16 -o moved.srec")
    assert "signed address" in maker.json(*VERIFY, "moved.srec", code=1)["error"]
    maker(*SIGN, SAMPLES / "app.bin", "-o", "out.img")
    maker(*VERIFY, maker.write("binary.srec", maker.read("out.img") + b"\n" + maker.read("moved.srec")), code=1)


def record(kind, fields):
    return f"S{kind}{bytes([len(fields) + 1, *fields, ~(len(fields) + 1 + sum(fields)) % 256]).hex()}\n"


DATA, END = record(1, b"\x10\0\1firmware"), record(9, bytes(2))


def test_s_records_are_read_however_they_were_saved(maker):
    text = "Sample build\n" + record(0, b"\0\0title") + DATA + END
    for spell in SPELLINGS.values():
        assert body_from(maker, maker.write("app.srec", spell(text.split("\n", 1)[1]))) == b"\1firmware"
    assert body_from(maker, maker.write("app", text)) == b"\1firmware"


REFUSED = {
    "line 2 of the S-record file has a wrong checksum": DATA + DATA[:-3] + "00\n" + END,
    "cut short": DATA,
    "the file is cut short": DATA + record(5, b"\0\1") + DATA,
    "counts 2 data records, but 1": DATA + record(5, b"\0\2") + END,
    "after the end record": DATA + END + DATA + END,
    "unknown type S4": DATA + record(4, bytes(4)) + END,
    "wrong length for its type": DATA + record(3, bytes(3)) + END,
    "differs from its byte count": DATA + "S1\n" + END,
    "past address 0xffffffff": record(3, b"\xff" * 6) + END,
    "a second, different value": DATA + record(2, b"\0\x10\1!") + END,
    "further apart than the limit of 32 MiB": DATA + record(3, b"\x10\0\0\0!") + END,
    "holds no data": record(0, b"\0\0title") + END,
    "should be S-record, but is Intel HEX": (SAMPLES / "app.hex").read_text(),
}


@pytest.mark.sanitized
@pytest.mark.parametrize("cause", REFUSED)
def test_damaged_s_records_are_refused_with_their_cause(maker, cause):
    assert cause in refusal(maker, "bad.s19", REFUSED[cause])
