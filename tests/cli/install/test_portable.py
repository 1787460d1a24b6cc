"""The archive of app/portable.sh needs nothing but a kernel."""

import os
import shutil
from contextlib import closing

import pytest

from harness import ROOT
from harness.process import run
from harness.service import Service, grant, token_of


@pytest.fixture(scope="module")
def unpacked(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("portable")
    run(ROOT / "app/portable.sh", "--binary", binary, "--output", folder)
    (archive,) = folder.glob(f"hbsign-*-linux-{os.uname().machine}.tar.gz")
    run("sha256sum", "--check", f"{archive}.sha256", cwd=folder)
    run("tar", "--extract", "--file", archive, cwd=folder)
    return folder / archive.name.removesuffix(".tar.gz")


@pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")
def test_it_makes_a_key_signs_and_verifies_in_an_empty_root(unpacked, hbsign, tmp_path):
    root = tmp_path / "root"
    shutil.copytree(unpacked, root / "any where")
    (root / "fw").write_text("\1firmware")

    def inside(*args, code=0, **env):
        env |= {"HOME": "/home", "HBSIGN_PASSPHRASE": "a long passphrase"}
        return run(shutil.which("chroot"), root, "/any where/bin/hbsign", *args, env=env, code=code)

    inside("keygen", "own", "--params", "5/4")
    inside("sign", "--key", "own", "--tune", 8, "fw")
    inside("verify", "--pub", "own.pub", "fw.tuned")
    inside("verify", "--pub", "own.pub", "--sig", "fw.tuned.sig", "fw", code=1)

    hbsign.keygen()
    with closing(Service(hbsign, {"grants": [grant()]}, tls=True)) as service:
        shutil.copy(service.certificate, root / "ca.crt")
        (root / "token").write_text(token_of("ci"), encoding="utf-16")
        remote = ("--server", service.url, "--server-ca", "ca.crt", "--token-file", "token")
        inside("pubkey", "key", "-o", "key.pub", *remote)
        inside("sign", "--key", "key", "--format", "image", "fw", *remote)
    inside("verify", "--pub", "key.pub", "--format", "image", "fw.img")
    hbsign("verify", "--pub", "key.pub", "--format", "image", root / "fw.img")


def test_it_runs_through_a_link_and_loads_only_its_own_libraries(unpacked, hbsign, postgres):
    hbsign.binary = hbsign.home / "hbsign"
    hbsign.binary.symlink_to(unpacked / "bin/hbsign")
    hbsign.store, hbsign.witness = postgres.new_database(), "none"
    trace = hbsign("keygen", "key", "--params", "5/4", "--no-passphrase", env={"LD_DEBUG": "libs"}).stderr
    loaded = [line.partition("calling init: ")[2] for line in trace.splitlines() if "calling init: " in line]
    assert any("libpq" in path for path in loaded)
    assert [path for path in loaded if not path.startswith(str(unpacked))] == []


def test_it_carries_the_notice_of_each_library(unpacked):
    notices = unpacked / "share/doc/hbsign/notices"
    packages = [line.split()[0] for line in (notices / "PACKAGES").read_text().splitlines()[1:]]
    assert {"libc6", "libssl3", "libcurl4", "libcjose0", "libcli11-dev", "nlohmann-json3-dev"} <= set(packages)
    listed = {os.path.basename(path) for path in run("dpkg-query", "--listfiles", *packages).stdout.splitlines()}
    assert [path.name for path in unpacked.glob("lib/hbsign/lib*") if path.name not in listed] == []
    for package in packages:
        assert (notices / f"{package}.copyright").read_bytes() == run(
            "cat", f"/usr/share/doc/{package}/copyright"
        ).output
    assert (notices / "common-licenses/LGPL-2.1").is_file()
