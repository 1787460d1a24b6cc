"""A caller links only if its HBS_WITH_* values are those of the library."""

import re
import subprocess

import pytest

from harness import ROOT
from harness.process import run

VERIFY = ROOT / "core/verify"
DEFAULTS = dict(re.findall(r"#define (HBS_WITH_\w+) (\d)", (VERIFY / "include/hbs/config.h").read_text()))
CALLS = {
    "one-shot": "hbs_verify(&key, 0, 0, 0, 0, 0).status",
    "streaming": "hbs_verify_init(&verifier, &key, 0, 0, 0)",
    "check": "hbs_verify_check(&verifier).status",
    "image": "hbs_image_verify(&verifier, &request, &info).status",
    "engine": "(hbs_engine_init(&verifier.engine, 0), verifier.engine.status)",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    run("cc", "-c", "-ffunction-sections", f"-I{VERIFY}/include", *VERIFY.glob("*/*.c"), cwd=folder)
    return list(folder.glob("*.o"))


def link(library, folder, source, *options):
    (folder / "main.c").write_text(source)
    command = ["cc", "-O2", "-Wl,--gc-sections", f"-I{VERIFY}/include", *options, "main.c", *library]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def caller(call):
    variables = "hbs_verifier verifier; hbs_key key; hbs_image_request request; hbs_image_info info;"
    return f'#include "hbs/image.h"\n{variables}\nint main(void) {{ return {CALLS[call]} == HBS_VALID; }}\n'


@pytest.mark.parametrize("option", DEFAULTS)
def test_any_other_value_fails_to_link(library, tmp_path, option):
    result = link(library, tmp_path, caller("streaming"), f"-D{option}={1 - int(DEFAULTS[option])}")
    assert result.returncode != 0
    assert re.search(r"undefined.*hbs_verify_init_lms\d_xmss\d", result.stderr), result.stderr


@pytest.mark.parametrize("call", CALLS)
def test_each_way_in_is_checked_and_links_however_the_same_value_is_spelt(library, tmp_path, call):
    assert "undefined" in link(library, tmp_path, caller(call), "-DHBS_WITH_XMSS=0").stderr
    assert link(library, tmp_path, caller(call), "-DHBS_WITH_XMSS=(1U)", "-DHBS_SMALL=1").returncode == 0
    run(tmp_path / "a.out")
