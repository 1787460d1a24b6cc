"""Debian's unmodified RAUC and SWUpdate check what the manual's commands sign."""

import hashlib
import re
import shutil

import pytest

from cli.formats.layouts import flipped
from cli.formats.pki import CODE_SIGNING, Pki
from harness import ROOT, locked
from harness.process import run

IMAGE = hashlib.shake_128(b"an image that does not compress").digest(40_000)

# SWUpdate's sockets have fixed names, so it gets a /tmp and a network of its own, with only this folder in them.
SWUPDATE_ALONE = """#!/bin/sh
exec unshare --map-root-user --mount --net sh -ec '
  mount -t tmpfs none /tmp
  mkdir -p "$PWD" && mount --no-canonicalize --bind . "$PWD"
  exec unpacked/usr/bin/swupdate "$@"' swupdate "$@"
"""


def blocks(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


KEYS, PROVIDER, SYSTEM, BUILD, VERITY, PLAIN, REPLACE, SWUPDATE = blocks("linux-updates.md")


@pytest.fixture
def shell(hbsign, binary):
    """Runs lines of the manual. The provider is active from when they have written openssl.cnf."""
    modules = shutil.copytree(binary.parent / "ossl-modules", hbsign.dir / "modules")
    path = f"{hbsign.dir}/bin:{binary.parent}:{hbsign.env['PATH']}"

    def run_lines(script, code=0):
        settings = {"PATH": path, "HBSIGN_PASSPHRASE": "a passphrase", "OPENSSL_MODULES": modules}
        if (hbsign.dir / "openssl.cnf").exists():
            settings["OPENSSL_CONF"] = hbsign.dir / "openssl.cnf"
        return run("bash", "-eo", "pipefail", "-c", script, cwd=hbsign.dir, env=hbsign.environment(settings), code=code)

    return run_lines


@pytest.mark.parametrize("kind", ["plain", "verity"])
def test_rauc_accepts_our_bundle_but_not_a_changed_foreign_or_revoked_one(hbsign, shell, kind):
    hbsign.write("content/rootfs.img", IMAGE)
    manifest = f"[update]\ncompatible=example-board\n[bundle]\nformat={kind}\n[image.rootfs]\nfilename=rootfs.img\n"
    hbsign.write("content/manifest.raucm", manifest)
    shown = shell(KEYS + PROVIDER + SYSTEM + BUILD + (VERITY if kind == "verity" else PLAIN) + REPLACE).stdout
    assert "Release signer" in shown and hashlib.sha256(IMAGE).hexdigest() in shown
    bundle, signature = hbsign.read("release.raucb"), hbsign.read("release.cms")
    assert signature in bundle and len(signature) < 6 << 10

    def refusal(changed=bundle, command="rauc info --conf system.conf checked.raucb"):
        hbsign.write("checked.raucb", changed)
        return shell(command, code=1).stderr

    signed_byte = bundle.index(b"verity-hash=") + 20 if kind == "verity" else 1000
    for offset in signed_byte, -9:
        assert "signature verification failed" in refusal(flipped(bundle, offset))
    assert "verification failed" in refusal(command="OPENSSL_CONF=/dev/null rauc info --conf system.conf checked.raucb")

    root = hbsign.read("root.crt")
    Pki(hbsign).root("other", subject="CN=Update root,O=Example")
    hbsign.write("root.crt", hbsign.read("other.crt"))
    assert "unable to get local issuer certificate" in refusal()

    hbsign.write("root.crt", root)
    shell("""hbsign cert crl --key root --issuer root.crt --first -o 1.crl
             hbsign cert crl --key root --issuer root.crt --previous 1.crl --revoke signer.crt -o 2.crl
             echo check-crl=true >>system.conf""")
    hbsign.write("root.crt", hbsign.read("other.crt") + root + hbsign.read("1.crl"))
    shell("rauc info --conf system.conf release.raucb")
    hbsign.write("root.crt", root + hbsign.read("2.crl"))
    assert "certificate revoked" in refusal()


@pytest.fixture
def swupdate(hbsign):
    """Debian's program, unpacked: to install its package would start an update daemon on this machine."""
    probe = run("unshare", "--map-root-user", "--mount", "--net", "mount", "-t", "tmpfs", "none", "/tmp", code=None)
    if probe.code != 0:
        pytest.skip(f"SWUpdate needs namespaces of its own: {probe.stderr}")
    with locked("swupdate") as folder:
        if not any(folder.glob("*.deb")) and run("apt-get", "download", "swupdate", cwd=folder, code=None).code != 0:
            pytest.skip("apt-get cannot download swupdate")
        run("dpkg-deb", "--extract", *folder.glob("*.deb"), hbsign.dir / "unpacked")
    hbsign.write("bin/swupdate", SWUPDATE_ALONE).chmod(0o755)


def test_swupdate_accepts_our_update_but_not_a_changed_or_foreign_one(hbsign, shell, swupdate):
    digest = hashlib.sha256(IMAGE).hexdigest()
    description = f"""software = {{
      version = "1.0"; hardware-compatibility = ["1.0"];
      files = ({{ filename = "rootfs.img"; path = "/tmp/rootfs.img"; sha256 = "{digest}"; }});
    }}\n"""
    hbsign.write("sw-description", description)
    hbsign.write("rootfs.img", IMAGE)
    sign, pack, check = SWUPDATE.splitlines()
    shell(KEYS + PROVIDER + sign)

    def verdict():  # On a busy machine its exit code can be 1 after a success, so its words decide.
        return shell(f"{pack}\n{check} 2>&1", code=None).stdout

    def refusal():
        said = verdict()
        assert "SWUPDATE successful" not in said
        return said

    assert "SWUPDATE successful" in verdict()
    hbsign.write("sw-description", description.replace('version = "1.0"', 'version = "1.1"'))
    assert "Signature verification failed" in refusal()
    hbsign.write("sw-description", description)
    hbsign.write("rootfs.img", flipped(IMAGE, 0))
    assert "HASH mismatch" in refusal()
    hbsign.write("rootfs.img", IMAGE)

    pki = Pki(hbsign)
    pki.root("other", subject="CN=Update root,O=Example")
    pki.issue("other", "stranger", *CODE_SIGNING)
    again = ["sign", "--key", "stranger", "--format", "cms", "--cert", "stranger.crt", "--force"]
    hbsign(*again, "sw-description", "-o", "sw-description.sig")
    assert "Authentication of all signatures failed" in refusal()
    shell("cat other.crt >>root.crt")
    assert "SWUPDATE successful" in verdict()
