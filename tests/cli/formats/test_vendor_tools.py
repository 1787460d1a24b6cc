"""The manual's pages for vendors' tools, run with those tools. Each has an environment of its own."""

import re
import sys
from contextlib import closing

import pytest

from cli.formats.layouts import flipped
from cli.formats.test_added_signatures import INFINEON, infineon_image
from harness import ROOT, locked
from harness.process import run
from harness.service import Service, grant, token_of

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


@pytest.fixture(scope="module")
def spsdk():
    tools = installed("spsdk", "spsdk==3.12.0", "pyhsslms==2.0.0")
    with locked("spsdk"):
        run(tools / "pip", "install", "--force-reinstall", "--no-deps", ROOT / "app/integrations/spsdk")
    return tools


def nxpimage(user, tools, *arguments, code=0):
    env = user.environment({"PATH": f"{user.binary.parent}:{user.env['PATH']}"})
    result = run(tools / "nxpimage", "ahab", *arguments, cwd=user.dir, env=env, code=code)
    return " ".join((result.stdout + result.stderr).split())


def index_in(image):
    """That of the one signature: it stands before the type of LM-OTS, and 1,124 bytes before that of LMS."""
    (index,) = re.findall(rb"(?=(....)\0\0\0\x04.{1120}\0\0\0\x05)", image, re.DOTALL)
    return int.from_bytes(index)


def test_spsdk_signs_each_image_with_an_index_of_its_own(hbsign, new_hbsign, spsdk):
    run_page(hbsign, "nxp.md", spsdk, {"10/8": "5/8"})
    assert (index_in(hbsign.read("signed.bin")), hbsign.json("status", "srk0")["next_index"]) == (0, 1)
    verify = ("verify", "-f", "mimxrt2662", "-b")
    image = hbsign.read("signed.bin")
    nxpimage(
        hbsign, spsdk, *verify, hbsign.write("bad.bin", flipped(image, image.index(b"\0" * 7 + b"\4") + 99)), code=1
    )

    with closing(Service(hbsign, {"grants": [grant(keys=["srk0"], may=["sign"], formats=["lms"])]})) as service:
        remote = service.client(new_hbsign("remote"), token_of("ci"))
        remote.dir = hbsign.dir
        remote.write("app.bin", b"\1another release")
        nxpimage(remote, spsdk, "export", "-c", "ahab.yaml")
    nxpimage(remote, spsdk, *verify, "signed.bin")
    assert (index_in(hbsign.read("signed.bin")), hbsign.json("status", "srk0")["next_index"]) == (1, 2)

    page = hbsign.read("ahab.yaml").decode()
    for wrong, cause in ("key=nobody", "no key"), ("key=srk0;stor=other", "Not expected"):
        hbsign.write("wrong.yaml", page.replace("key=srk0", wrong))
        assert cause in nxpimage(hbsign, spsdk, "export", "-c", "wrong.yaml", code=2)
    assert hbsign.json("status", "srk0")["next_index"] == 2
