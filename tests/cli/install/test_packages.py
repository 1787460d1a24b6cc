"""The .deb and the .tar.gz hold a working hbsign and all that goes with it."""

import os
import shutil

import pytest

from harness.cli import Hbsign
from harness.process import run

EVERYWHERE = [
    "bin/hbsign",
    "include/hbs/verify.h",
    "lib/libhbs_verify.a",
    "lib/cmake/hbsign/hbsignConfig.cmake",
    "lib/pkgconfig/hbsign-verify.pc",
    "share/hbsign/amalgamation/hbs_verify.c",
    "share/hbsign/amalgamation/hbs_verify.h",
    "share/hbsign/amalgamation/hbsverify.c",
    "share/bash-completion/completions/hbsign",
    "share/fish/vendor_completions.d/hbsign.fish",
    "share/doc/hbsign/README.md",
    "share/doc/hbsign/docs/ci/gitlab-ci.yml",
]


@pytest.fixture(scope="module")
def packages(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", binary.parent / "CPackConfig.cmake", "-B", folder)
    run("sha256sum", "--check", *folder.glob("*.sha256"), cwd=folder)
    return folder


@pytest.fixture
def deb(packages):
    (path,) = packages.glob("hbsign_*.deb")
    return path


def assert_complete_and_working(prefix, also, scratch):
    assert [name for name in EVERYWHERE + also if not (prefix / name).is_file()] == []
    hbsign = Hbsign(scratch, prefix / "bin/hbsign")
    key, firmware = hbsign.keygen(), hbsign.write("firmware.bin", b"firmware")
    hbsign("sign", "--key", "key", firmware)
    hbsign("verify", "--pub", key, firmware)


def test_the_archive_works_wherever_it_is_unpacked(packages, tmp_path):
    (archive,) = packages.glob("hbsign-*.tar.gz")
    run("tar", "--extract", "--file", archive, cwd=tmp_path)
    also = ["share/man/man1/hbsign.1", "share/zsh/site-functions/_hbsign", "lib/ossl-modules/hbsign.so"]
    assert_complete_and_working(tmp_path / archive.name.removesuffix(".tar.gz"), also, tmp_path / "user")


def test_the_deb_has_debians_layout(deb, tmp_path):
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    also = ["share/man/man1/hbsign.1.gz", "share/zsh/vendor-completions/_hbsign"]
    assert_complete_and_working(tmp_path / "root/usr", also, tmp_path / "user")


def test_the_deb_puts_the_provider_where_openssl_looks(deb):
    modules = run("openssl", "info", "-modulesdir").stdout.strip()
    assert f" .{modules}/hbsign.so\n" in run("dpkg-deb", "--contents", deb).stdout


def test_the_deb_depends_on_its_libraries_but_only_suggests_libpq(deb):
    depends = run("dpkg-deb", "--field", deb, "Depends").stdout
    assert "libssl3" in depends and "libsqlite3" in depends and "libpq" not in depends
    assert "libpq5" in run("dpkg-deb", "--field", deb, "Suggests").stdout


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap and chroot need root")
def test_the_deb_installs_and_signs_in_a_fresh_debian_root(deb, tmp_path):
    root = tmp_path / "root"
    run("debootstrap", "--variant=minbase", "bookworm", root)
    shutil.copy(deb, root / "tmp/hbsign.deb")
    shutil.copy("/usr/share/seabios/bios.bin", root / "tmp")
    script = """
        apt-get update
        apt-get install --yes --no-install-recommends /tmp/hbsign.deb
        cd /tmp
        hbsign keygen release
        hbsign sign --key release bios.bin --tune 16
        hbsign verify --pub release.pub bios.bin.tuned
    """
    env = {"PATH": "/usr/sbin:/usr/bin", "HOME": "/root", "HBSIGN_PASSPHRASE": "passphrase"}
    run("chroot", root, "sh", "-exc", script, env=env | {"DEBIAN_FRONTEND": "noninteractive"})
    assert not list(root.glob("usr/lib/*/libpq*"))
