"""Other projects take the verifier by CMake package, pkg-config or FetchContent, with only a C compiler."""

import os
import shlex
import shutil
from pathlib import Path

import pytest

from harness import ROOT, vectors
from harness.process import run

CONSUMER = Path(__file__).parent / "consumer"
WITHOUT_CXX = os.environ | {"CXX": "/bin/false"}


def build(source, folder, *options):
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *options, env=WITHOUT_CXX)
    run("cmake", "--build", folder, env=WITHOUT_CXX)
    return folder


def assert_gives_right_verdicts(program, folder):
    cases = [v for v in vectors.read(vectors.OWN / "verify/hss.jsonl") if v["params"].startswith("LMS_SHA256")]
    assert {vector["valid"] for vector in cases} == {True, False}
    names = ("public_key", "message", "signature")
    for vector in cases:
        for name in names:
            (folder / name).write_bytes(bytes.fromhex(vector[name]))
        run(program, *names, cwd=folder, code=0 if vector["valid"] else 1)


@pytest.fixture(scope="module", params=["with the command", "alone and cut down"])
def prefix(request, tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("verifier")
    if request.param == "with the command":
        built = request.getfixturevalue("binary").parent
    else:
        built = build(ROOT, folder / "build", "-DHBSIGN_SIGNER=OFF", "-DHBS_WITH_XMSS=OFF", "-DHBS_WITH_SHA512=OFF")
    run("cmake", "--install", built, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_a_project_builds_against_the_cmake_package(prefix, tmp_path):
    built = build(CONSUMER, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert str(prefix) in (built / "build.ninja").read_text()
    assert_gives_right_verdicts(built / "consumer", tmp_path)


def test_a_program_builds_with_the_flags_from_pkg_config(prefix, tmp_path):
    (description,) = prefix.rglob("hbsign-verify.pc")
    env = os.environ | {"PKG_CONFIG_LIBDIR": str(description.parent)}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "hbsign-verify", env=env).stdout)
    assert f"-DHBS_WITH_SHA512={int((prefix / 'bin/hbsign').exists())}" in flags
    run("cc", "-std=c99", "-Wall", "-Wextra", "-Werror", CONSUMER / "main.c", *flags, "-o", tmp_path / "consumer")
    assert_gives_right_verdicts(tmp_path / "consumer", tmp_path)


def test_a_project_fetches_the_verifier_from_git(tmp_path):
    # A repository of the working tree, so that the test sees changes that are not yet committed.
    repository = tmp_path / "hbsign"
    for folder in ("app", "core", "formats", "state"):
        shutil.copytree(ROOT / folder, repository / folder)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    for command in ("init --initial-branch=main", "add .", "commit --message=snapshot"):
        run("git", "-c", "user.name=test", "-c", "user.email=", *command.split(), cwd=repository, env=env)

    built = build(CONSUMER, tmp_path / "build", f"-DHBSIGN_GIT_URL={repository.as_uri()}")
    assert_gives_right_verdicts(built / "consumer", tmp_path)

    run("cmake", "--install", built, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists(), "the verifier adds itself to its user's installation"
