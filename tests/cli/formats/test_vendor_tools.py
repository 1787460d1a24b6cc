"""The manual's pages for vendors' tools, run with those tools. Each has an environment of its own."""

import re
import sys

import pytest

from cli.formats.layouts import flipped
from cli.formats.test_added_signatures import INFINEON, infineon_image
from harness import ROOT, locked
from harness.process import run

pytestmark = pytest.mark.slow


def installed(name, *packages):
    """The folder of its programs."""
    with locked(name) as folder:
        if not (folder / "installed").exists():
            run(sys.executable, "-m", "venv", folder / "venv")
            run(folder / "venv/bin/pip", "install", "--no-compile", *packages)
            (folder / "installed").touch()
    return folder / "venv/bin"


def run_page(user, page, tools, changes):
    """Runs each of its shell blocks, but those that run tests or install something."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/loaders" / page).read_text(), re.DOTALL)
    script = "".join(block for block in blocks if "pytest" not in block and "pip install" not in block)
    for old, new in changes.items():
        assert old in script
        script = script.replace(old, new)
    user.write("app.bin", bytes(range(1, 251)) * 20)
    user.env |= {"PATH": f"{user.binary.parent}:{tools}:{user.env['PATH']}", "HBSIGN_PASSPHRASE": "correct horse"}
    run("bash", "-exc", script, cwd=user.dir, env=user.environment())


@pytest.fixture(scope="module")
def edgeprotecttools():
    return installed("edgeprotecttools", "edgeprotecttools==2.3.0") / "edgeprotecttools"


@pytest.mark.parametrize("scheme, params, _", INFINEON)
def test_edgeprotecttools_accepts_our_images(hbsign, edgeprotecttools, scheme, params, _):
    hbsign.write("damaged.bin", flipped(infineon_image(hbsign, scheme, params), 1100))
    verify = (edgeprotecttools, "verify-image", "--key", "key.raw", "--image")
    run(*verify, "signed.bin", cwd=hbsign.dir, env=hbsign.environment())
    refusal = run(*verify, "damaged.bin", cwd=hbsign.dir, env=hbsign.environment(), code=2)
    assert "Invalid image signature" in refusal.stdout + refusal.stderr


def test_both_flows_with_edgeprotecttools_run_as_written(hbsign, edgeprotecttools):
    run_page(hbsign, "infineon.md", edgeprotecttools.parent, {"15/8": "5/8"})
    verify = ("verify", "--pub", "boot.pub", "--format", "infineon")
    assert [hbsign.json(*verify, name)["index"] for name in ("app.bin.img", "signed.bin", "theirs.bin")] == [0, 1, 2]
