"""The sources suit current compilers and libraries as well as Debian 12's."""

import re
import shutil

import pytest

from harness import ROOT
from harness.process import run


@pytest.mark.skipif(shutil.which("micromamba") is None, reason="current libraries come through micromamba")
def test_the_sources_parse_with_gcc_15_and_openssl_4():
    summary = run(ROOT / "tests/current-libraries.sh", "--syntax-only").stdout
    assert re.search(r"^\d{2,} units parse with GCC 15\.\S+ and OpenSSL 4\.", summary, re.MULTILINE), summary
    found = (ROOT / "build/current/CMakeCache.txt").read_text()
    for name in "OPENSSL_INCLUDE_DIR", "CLI11_DIR", "SQLite3_INCLUDE_DIR", "spdlog_DIR":
        assert re.search(rf"^{name}:PATH=.*/build/conda/libraries/", found, re.MULTILINE), name
