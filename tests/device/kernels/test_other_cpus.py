"""The kernels on CPUs that this machine is not, under qemu-user."""

import platform

import pytest

from harness import ROOT, locked
from harness.cli import binary_under_test
from harness.process import run

BUILD = binary_under_test().parent
TRANSCRIPT = BUILD / "tests/kernel_transcript"

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 build")


def transcripts(*command):
    return dict(line.split() for line in run(*command).stdout.splitlines())


@pytest.fixture(scope="module")
def expected():
    (digest,) = set(transcripts(TRANSCRIPT).values())
    return digest


def test_neon_and_armv8_sha2_answer_as_this_machines_kernels_do(expected):
    with locked("kernels-aarch64") as build:
        run(
            *("cmake", "-G", "Ninja", "-S", ROOT / "tests/device/kernels/aarch64", "-B", build),
            *("-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64"),
            *("-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc", "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++"),
        )
        run("cmake", "--build", build, "--parallel", 1)
        found = transcripts("qemu-aarch64", "-cpu", "cortex-a53", build / "tests/kernel_transcript")
    assert found == dict.fromkeys(["armv8-sha2", "neon", "portable"], expected)


@on_x86
@pytest.mark.parametrize(("cpu", "kernels"), [("qemu64", ["portable"]), ("Haswell", ["avx2", "portable"])])
def test_an_older_x86_gets_only_kernels_that_it_can_run(expected, cpu, kernels):
    assert transcripts("qemu-x86_64", "-cpu", cpu, TRANSCRIPT) == dict.fromkeys(kernels, expected)


@on_x86
def test_the_command_signs_on_the_first_x86_64(hbsign):
    oldest = ["qemu-x86_64", "-cpu", "qemu64"]
    hbsign("keygen", "key", "--params", "5/2", "--no-passphrase", under=oldest)
    hbsign("sign", "--key", "key", hbsign.write("firmware", "bytes"), "--tune", 8, under=oldest)
    hbsign("verify", "--pub", "key.pub", "firmware.tuned")


def test_no_instruction_set_shares_a_function_with_other_code():
    """The linker keeps any one copy of a shared function, perhaps one that the CPU cannot run."""
    objects = list(BUILD.glob("core/kernels/CMakeFiles/hbsign_routines.dir/cpu/*.o"))
    assert objects
    for path in objects:
        (symbol,) = run("nm", "--extern-only", "--defined-only", "--demangle", path).stdout.splitlines()
        assert symbol.endswith("_routines")
