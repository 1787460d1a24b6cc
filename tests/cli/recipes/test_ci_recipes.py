"""The recipes in docs/ci release firmware through the service."""

import hashlib
import json
import re
import shutil
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from cli.recipes.pipelines import GitHubActions, GitLabCi
from harness import ROOT
from harness.issuer import Issuer
from harness.postgres import wait_until
from harness.process import run
from harness.service import Service

PASSPHRASE = "correct horse battery staple"
MANUAL = (ROOT / "docs/ci.md").read_text()
PROJECT_FILE = (ROOT / "docs/ci/hbsign.toml").read_text()
FIRMWARE = Path("/usr/share/seabios/vgabios-stdvga.bin")


@pytest.fixture(params=[GitHubActions, GitLabCi])
def platform(request):
    return request.param


def prepare_project(hbsign):
    """By the commands in docs/ci.md."""
    hbsign.env["HBSIGN_PASSPHRASE"] = PASSPHRASE
    (keygen,) = re.findall(r"^ *hbsign keygen .*", MANUAL, re.MULTILINE)
    hbsign(*keygen.split()[1:])
    hbsign.write("Makefile", f"firmware.bin:\n\tcp {FIRMWARE} $@\n")
    hbsign.write("hbsign.toml", PROJECT_FILE)


@pytest.fixture
def pipeline(platform, tmp_path, hbsign):
    """With the policy in docs/ci.md, and for the archive one that links to the binary under test."""
    prepare_project(hbsign)
    archive = tmp_path / "hbsign.tar.gz"
    with tarfile.open(archive, "w:gz") as packed:
        link = tarfile.TarInfo("hbsign-1.0.0-linux/bin/hbsign")
        link.type, link.linkname = tarfile.SYMTYPE, str(hbsign.binary)
        packed.addfile(link)
    with closing(Issuer()) as issuer:
        policy = json.loads(re.sub(r"https://[\w.]+", issuer.url, re.search(r"```json(.*?)```", MANUAL, re.DOTALL)[1]))
        del policy["issuers"][1]
        with closing(Service(hbsign, policy)) as service:
            pipeline = platform(tmp_path / "ci", hbsign.dir)
            pipeline.issuer, pipeline.service = issuer, service
            pipeline.variables = {
                "HBSIGN_SERVER": service.url,
                "HBSIGN_ARCHIVE_URL": archive.as_uri(),
                "HBSIGN_ARCHIVE_SHA256": hashlib.sha256(archive.read_bytes()).hexdigest(),
            }
            yield pipeline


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
    assert PASSPHRASE not in pipeline.log

    pipeline.tag = "v2026.12.1"
    shutil.rmtree(pipeline.artifacts)
    pipeline.artifacts.mkdir()
    assert pipeline.run() is None, pipeline.log
    fields = hbsign.json("verify", "--pub", "release.pub", "--format", "image", image)
    assert (fields["image_version"], fields["security_counter"]) == ("26.12.1", 1)


def test_no_job_signs_beyond_its_grant_or_with_a_changed_archive(pipeline, hbsign):
    assert "secrets" not in json.dumps(pipeline.recipe)
    hbsign.write("hbsign.toml", PROJECT_FILE.replace("security-counter = 1", "security-counter = 2"))
    assert pipeline.run() == ("sign", 7), pipeline.log
    hbsign.write("hbsign.toml", PROJECT_FILE)
    pipeline.variables["HBSIGN_ARCHIVE_SHA256"] = "0" * 64
    assert pipeline.run("sign") == ("sign", 1), pipeline.log
    assert indices_spent(hbsign) == 0


def test_signing_waits_for_a_service_that_is_down(pipeline, hbsign, tmp_path):
    paused, resumed = tmp_path / "paused", tmp_path / "resumed"
    pipeline.stand_in("sleep", f"touch '{paused}'; until [ -e '{resumed}' ]; do /bin/sleep 0.05; done")
    pipeline.service.stop()
    with ThreadPoolExecutor() as background:
        outcome = background.submit(pipeline.run)
        try:
            wait_until(lambda: paused.exists() or outcome.done(), "the first try to fail")
            pipeline.service.start()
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
