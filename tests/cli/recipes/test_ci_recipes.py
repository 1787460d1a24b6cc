"""The recipes in docs/ci release firmware with a PostgreSQL store and a witness on a second server."""

import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cli.recipes.pipelines import GitHubActions, GitLabCi
from harness import ROOT
from harness.postgres import PASSWORD, wait_until
from harness.process import run

PASSPHRASE = "correct horse battery staple"
FIRMWARE = Path("/usr/share/seabios/bios.bin")


@pytest.fixture
def store_server(new_postgres):
    return new_postgres()


@pytest.fixture(params=[GitHubActions, GitLabCi])
def pipeline(request, tmp_path, hbsign, store_server, postgres):
    """Prepares a project by the commands in docs/ci.md."""
    hbsign.store, hbsign.witness = store_server.new_database(), postgres.new_database()
    hbsign.env["HBSIGN_PASSPHRASE"] = PASSPHRASE
    secrets = {name: value for name, value in hbsign.environment().items() if name.startswith("HBSIGN_")}
    pipeline = request.param(tmp_path / "ci", hbsign.binary, hbsign.dir, secrets)
    (keygen,) = re.findall(r"^ *hbsign keygen .*", (ROOT / "docs/ci.md").read_text(), re.MULTILINE)
    hbsign(*keygen.split()[1:])
    hbsign.write("Makefile", f"firmware.bin:\n\tcp {FIRMWARE} $@\n")
    return pipeline


def indices_spent(hbsign):
    return hbsign.json("status", "release")["next_index"]


def test_a_tag_is_released_and_a_second_run_spends_no_index(pipeline, hbsign):
    image = pipeline.published / "firmware.bin.img"
    assert pipeline.run() is None, pipeline.log
    hbsign("verify", "--pub", "release.pub", "--format", "image", image)
    assert "Image version: 1.2.3" in run(sys.executable, "-m", "imgtool.main", "verify", image).stdout
    first = image.read_bytes()
    assert FIRMWARE.read_bytes() in first

    image.unlink()
    shutil.rmtree(pipeline.artifacts)
    pipeline.artifacts.mkdir()
    assert pipeline.run() is None, pipeline.log
    assert image.read_bytes() == first
    assert indices_spent(hbsign) == 1
    assert PASSWORD not in pipeline.log and PASSPHRASE not in pipeline.log


def test_signing_waits_for_a_store_that_is_down(pipeline, hbsign, store_server, tmp_path):
    paused, resumed = tmp_path / "paused", tmp_path / "resumed"
    pipeline.stand_in("sleep", f"touch '{paused}'; until [ -e '{resumed}' ]; do /bin/sleep 0.05; done")
    store_server.stop()
    with ThreadPoolExecutor() as background:
        outcome = background.submit(pipeline.run)
        try:
            wait_until(lambda: paused.exists() or outcome.done(), "the first try to fail")
            store_server.start()
        finally:
            resumed.touch()
    assert paused.exists() and outcome.result() is None, pipeline.log
    assert indices_spent(hbsign) == 1


def test_nothing_is_published_with_the_wrong_key_or_a_changed_image(pipeline, hbsign, new_hbsign):
    right_key = hbsign.read("release.pub")
    hbsign.write("release.pub", new_hbsign("other").keygen().read_bytes())
    assert pipeline.run() == ("sign", 2), pipeline.log
    assert indices_spent(hbsign) == 0

    hbsign.write("release.pub", right_key)
    assert pipeline.run("sign") is None, pipeline.log
    (image,) = pipeline.artifacts.rglob("firmware.bin.img")
    changed = bytearray(image.read_bytes())
    changed[4096] ^= 1
    image.write_bytes(changed)
    assert pipeline.run("verify", "publish") == ("verify", 1), pipeline.log
    assert not any(pipeline.published.iterdir())
