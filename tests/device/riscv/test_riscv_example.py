"""The examples of docs/riscv.md, built as someone else's firmware."""

import re

import pytest

from device.riscv.system import PORT
from harness import ROOT
from harness.process import run


def example(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs/riscv.md").read_text(), re.DOTALL)[1]


@pytest.mark.parametrize("dropped", ["LMS", "XMSS"])
def test_the_manuals_example_links_with_one_scheme_and_no_c_library(tmp_path, dropped):
    (tmp_path / "hbsign").symlink_to(ROOT)
    (tmp_path / "boot.c").write_text(example("c"))
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.21)
        project(boot C)
        add_compile_options(-Wall -Wextra -Werror)
        add_executable(boot boot.c hbsign/core/ports/riscv/firmware/string.c)
        target_link_options(boot PRIVATE -nostdlib LINKER:--entry=is_signed,--undefined=hbs_rv32_backend)
        {example("cmake")}
        target_link_libraries(boot PRIVATE gcc)"""
    )
    options = [f"-DHBS_WITH_{name}=OFF" for name in (dropped, "SHA512", "SHAKE")]
    run("cmake", "-GNinja", "-B", "build", "--toolchain", PORT / "toolchain.cmake", *options, cwd=tmp_path)
    run("cmake", "--build", "build", "--target", "boot", cwd=tmp_path)
    symbols = run("riscv64-unknown-elf-nm", tmp_path / "build/boot").stdout.split()
    assert {"hbs_accelerator_open", "hbs_rv32_compress"} <= set(symbols)
    assert f"hbs_{dropped.lower()}_construction" not in symbols
