"""What the signer for devices costs, what it leaves behind, and what it leaves alone."""

import re
from dataclasses import replace

import pytest

from device import board
from device.riscv import system
from device.signer.measuring import measure
from device.signer.runner import DUMP_FLASH, DUMP_STACK, STATE, Spec, Status, keygen, load_flash, set_up, sign
from device.signer.targets import Host, Modelled, Qemu, RiscV, build
from harness import ROOT
from harness.process import run

RAM = 3 * 1024


def lms_w4_compressions(height):
    """A leaf has 67 chains of a secret and 15 steps, 34 blocks of their ends, and its own hash. A parent has 2."""
    return 2**height * (67 * 16 + 34 + 1) + (2**height - 1) * 2


def xmss_compressions(height):
    """A chain has a secret of 2 blocks and 15 steps of 4. Each node of an L-tree or of the tree has 6."""
    return 2**height * (67 * (2 + 15 * 4) + 66 * 6) + (2**height - 1) * 6


def assert_within(measured, *, key, signature):
    assert measured.keygen_cycles <= key
    assert max(answer.cycles for _, answer in measured.signed) <= signature
    assert 0 < max(measured.keygen_ram, *(answer.ram for _, answer in measured.signed)) <= RAM


def test_the_benchmark_signs_16_times_with_a_whole_lms_key_within_the_budgets(hbsign):
    records = run(ROOT / "tests/bench/device-sign.sh", "cortex-m4", "5/4").records
    assert len(records) == 16
    for index, record in enumerate(records):
        assert not record["scaled"] and record["keygen_cycles"] <= 1900 * lms_w4_compressions(5)
        assert record["sign_cycles"] <= 2_500_000 and 0 < record["ram"] <= RAM
        for name in "public_key", "message", "signature":
            hbsign.write(name, bytes.fromhex(record[name]))
        arguments = "--pub", "public_key", "--scheme", record["scheme"], "message", "--sig", "signature"
        assert hbsign.json("verify", *arguments)["index"] == index


def test_the_benchmark_names_a_set_that_it_does_not_know():
    assert "unknown parameter set '5/3'" in run(ROOT / "tests/bench/device-sign.sh", "leaf", "5/3", code=2).stderr


def test_a_cortex_m4_keeps_its_budgets_at_height_10():
    lms, xmss = (measure(Modelled("sha256"), Spec.named(name), 1, scaled=True) for name in ("10/4", "XMSS-SHA2_10_256"))
    assert_within(lms, key=1900 * lms_w4_compressions(10), signature=2_500_000)
    assert_within(xmss, key=1900 * xmss_compressions(10), signature=9_500_000)


def test_the_leaf_engine_keeps_within_the_cycles_of_wang_et_al():
    measured = measure(RiscV("leaf"), Spec.named("XMSS-SHA2_10_256"), 1, scaled=True)
    assert measured.keygen_cycles <= 320_000_000
    assert measured.signed[0][1].cycles <= 926_000


@pytest.mark.slow
def test_a_scaled_key_is_within_one_percent_of_a_whole_one():
    whole, scaled = (measure(Modelled("sha256"), Spec.named("5/2"), 0, scaled=flag) for flag in (False, True))
    assert scaled.keygen_cycles == pytest.approx(whole.keygen_cycles, rel=0.01)


def assert_clean(stack, seed):
    """Below the public call's own frame there is only the wiping's, and nowhere is a word of the seed."""
    words = [stack[at : at + 4] for at in range(0, len(stack), 4)]
    secrets = {piece for at in range(29) for piece in (seed[at : at + 4], seed[at : at + 4][::-1])}
    assert len(words) > 256 and not secrets & set(words)
    assert sum(word != bytes(4) for word in words[-256:]) <= 6, "the stack goes deeper than what is wiped"


@pytest.mark.parametrize(
    ("target", "name"),
    [
        pytest.param(Qemu("sha256"), "5/1,5/1", id="sha256-hss"),
        pytest.param(Qemu("sha256"), "XMSSMT-SHA2_20/4_192", id="sha256-xmssmt"),
        pytest.param(Qemu("all"), "XMSS_ROBUST-SHAKE256-H5", id="all-shake"),
        pytest.param(Qemu("all"), "XMSS_SIMPLE-KECCAK800_12-H10-D2", id="all-simple"),
        pytest.param(RiscV("chain"), "XMSS_ROBUST-SHA256-H5", id="chain"),
    ],
)
def test_no_secret_is_left_on_the_stack(target, name):
    spec = replace(Spec.named(name), cache_height=1)
    seed = bytes(range(101, 101 + Host().succeed(set_up(spec))[0].seed_size))
    image = Host().succeed(set_up(spec), keygen(seed), sign(b""), DUMP_FLASH)[-1].data
    calls = keygen(seed, 1), DUMP_STACK, load_flash(image), sign(b""), DUMP_STACK
    _, stopped, after_keygen, _, signed, after_signing = target.run(set_up(spec), *calls)
    assert (stopped.status, signed.status) == (Status.STOPPED, Status.READY)
    assert_clean(after_keygen.data, seed)
    assert_clean(after_signing.data, seed)
    if isinstance(target, Qemu):
        assert signed.ram <= RAM


def test_firmware_with_a_c_library_wipes_no_more_stack_than_freestanding_firmware(tmp_path):
    includes = [f"-I{ROOT}/core/{folder}" for folder in ("device-sign/include", "verify/include", "verify/src")]
    source = ROOT / "core/device-sign/src/sign.c"

    def frames(mode):
        run("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-Os", "-fstack-usage", mode, *includes, "-c", source, cwd=tmp_path)
        return [int(line.split()[1]) for line in (tmp_path / "sign.su").read_text().splitlines()]

    assert max(frames("-fhosted")) == max(frames("-ffreestanding")) < RAM


@pytest.mark.parametrize(("fault", "command"), [(system.Fault.HANG, 70), (system.Fault.ERROR, 100)])
def test_an_engine_that_fails_while_signing_releases_nothing_and_costs_one_index(fault, command):
    spec = Spec.named("XMSS_ROBUST-SHA256-H5")
    *_, image, _, expected = Host().succeed(set_up(spec), keygen(bytes(96)), DUMP_FLASH, sign(b""), sign(b""))
    requests = set_up(spec), load_flash(image.data), sign(b""), STATE, sign(b"")
    *_, failed, state, signed = RiscV("leaf", fault, command).run(*requests)
    assert (failed.status, failed.data, state.next_index) == (Status.HASH_FAILED, b"", 1)
    assert signed.data == expected.data


def test_the_verify_only_images_are_the_same_with_and_without_the_signer():
    system.build()
    names = ["boot", "meter-all", "meter-lms-fast", "meter-lms-small", "meter-xmss-fast", "meter-xmss-small"]
    pairs = [(board.images(), build("cortex-m4", *names), f"{name}.elf") for name in names]
    pairs.append((system.FIRMWARE.parent, build("riscv", "firmware.elf"), "firmware.elf"))
    for without, with_signer, name in pairs:
        assert "device-sign" not in (without / "build.ninja").read_text()
        assert (without / name).read_bytes() == (with_signer / name).read_bytes(), name


@pytest.mark.parametrize("options", [["XMSS=OFF", "BACKEND=OFF", "SMALL"], ["LMS=OFF"]], ids=["lms-small", "xmss-fast"])
def test_the_manuals_example_links_with_one_scheme_no_c_library_and_no_static_ram(tmp_path, options):
    page = (ROOT / "docs/device-signing.md").read_text()
    source, cmake = (re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1] for language in ("c", "cmake"))
    (tmp_path / "hbsign").symlink_to(ROOT)
    (tmp_path / "attest.c").write_text(source)
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.21)
        project(firmware C ASM)
        add_compile_options(-Wall -Wextra -Wconversion -Werror)
        add_executable(firmware attest.c hbsign/core/ports/cortex-m4/runtime/memory.c)
        target_link_options(firmware PRIVATE -nostdlib LINKER:-r,--undefined=hbs_sign)
        {cmake}"""
    )
    flags = ["-DHBS_SMALL=ON" if option == "SMALL" else f"-DHBS_WITH_{option}" for option in options]
    toolchain = ROOT / "core/ports/cortex-m4/toolchain.cmake"
    run("cmake", "-GNinja", "-Bbuild", "--toolchain", toolchain, "-DHBS_CORTEX_M4=ON", *flags, cwd=tmp_path)
    run("cmake", "--build", "build", "--target", "firmware", cwd=tmp_path)
    symbols = [line.split()[-2:] for line in run("arm-none-eabi-nm", tmp_path / "build/firmware").stdout.splitlines()]
    assert {name for kind, name in symbols if kind == "U"} == {"board_random", "nor_erase", "nor_program", "nor_read"}
    assert not [name for kind, name in symbols if kind in "bBdD"]
