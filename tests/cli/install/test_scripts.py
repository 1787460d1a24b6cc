"""app/quickstart.sh and tests/run.sh, as a newcomer runs them."""

import os
import shutil

import pytest

from harness import ROOT
from harness.process import run

QUICKSTART = ROOT / "app/quickstart.sh"


def snapshot(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


@pytest.mark.parametrize("arguments", [[], ["--my firmware.bin"]])
def test_the_quickstart_signs_and_verifies_and_leaves_the_users_files_alone(hbsign, arguments):
    hbsign.keygen("demo")
    hbsign.write("--my firmware.bin", os.urandom(5000))
    scratch = hbsign.home / "tmp"
    scratch.mkdir()
    env = hbsign.environment({"HBSIGN_PASSPHRASE": "the user's own", "TMPDIR": scratch})
    # A compiler cache would write to the user's home.
    env["CCACHE_DISABLE"] = "1"
    before = snapshot(hbsign.dir.parent)

    result = run(QUICKSTART, *arguments, cwd=hbsign.dir, env=env)

    assert f"Signing a copy of {arguments[0] if arguments else '/usr/share/seabios/bios.bin'}" in result.stdout
    assert "$ hbsign verify --pub demo.pub firmware.bin.tuned" in result.stdout
    assert snapshot(hbsign.dir.parent) == before


@pytest.mark.parametrize("arguments", [["missing.bin"], ["."], ["one", "two"]])
def test_the_quickstart_refuses_bad_arguments_before_building(tmp_path, arguments):
    result = run(QUICKSTART, *arguments, cwd=tmp_path, code=2)
    assert result.stdout == "" and ("hint:" in result.stderr or "usage:" in result.stderr)


def test_the_test_runner_names_its_stages_when_given_an_unknown_one():
    assert "sanitize" in run(ROOT / "tests/run.sh", "lint", "sanitise", code=2).stderr


class TestInstallingPackages:
    """With stand-ins for apt-get and sudo that only print their arguments."""

    @pytest.fixture
    def install(self, tmp_path):
        def call(*packages, root, stand_ins=("apt-get", "sudo"), code=0):
            for tool in ("bash", "dpkg-query", "env", "grep"):
                (tmp_path / tool).symlink_to(shutil.which(tool))
            scripts = {name: f'echo "ran {name} $*" >&2' for name in stand_ins} | {"id": f"echo {0 if root else 1000}"}
            for name, script in scripts.items():
                (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
                (tmp_path / name).chmod(0o755)
            script = 'source app/packages.sh; install_missing "$@"'
            return run("bash", "-euc", script, "-", *packages, cwd=ROOT, env={"PATH": str(tmp_path)}, code=code)

        return call

    def test_nothing_runs_when_nothing_is_missing(self, install):
        result = install("bash", "grep", root=False)
        assert result.stdout + result.stderr == ""

    @pytest.mark.parametrize(("root", "program"), [(True, "apt-get"), (False, "sudo")])
    def test_only_what_is_missing_is_announced_and_installed(self, install, root, program):
        result = install("bash", "hbsign-absent", root=root)
        update, installation = result.stderr.splitlines()
        assert update.startswith(f"ran {program} ") and update.endswith(" update")
        assert installation.startswith(f"ran {program} ") and installation.endswith(" --no-remove hbsign-absent")
        assert result.stdout.endswith("apt-get: hbsign-absent\n")

    def test_without_sudo_the_user_is_given_the_command_for_root(self, install):
        result = install("hbsign-absent", root=False, stand_ins=["apt-get"], code=1)
        assert "apt-get install hbsign-absent" in result.stderr and "ran " not in result.stderr
