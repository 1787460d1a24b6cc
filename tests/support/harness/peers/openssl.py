"""An unmodified OpenSSL that loads our provider: the system's, or one from conda-forge."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import ROOT, locked
from harness.process import Argument, Result, run

WITHOUT_CXX = {"CXX": "/bin/false"}


@dataclass(frozen=True)
class OpenSSL:
    """`modules` is the folder that holds hbsign.so, and `prefix` the installation that it was built against."""

    modules: Path
    prefix: Path = Path("/usr")

    @property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, run(self.prefix / "bin/openssl", "version").stdout.split()[1].split(".")[:2]))

    def __call__(self, command: str, *args: Argument, code: int | None = 0, cwd: Path | None = None) -> Result:
        providers: list[Argument] = ["-provider-path", self.modules, "-provider", "default", "-provider", "hbsign"]
        return run(self.prefix / "bin/openssl", command, *providers, *args, code=code, cwd=cwd)

    def compile(self, source: Path, program: Path) -> Path:
        """Builds a C program against this libcrypto."""
        lib = self.prefix / "lib"
        flags = ["-Wall", "-Wextra", "-Werror", f"-I{self.prefix}/include", f"-L{lib}", f"-Wl,-rpath,{lib}"]
        run("cc", *flags, source, "-lcrypto", "-o", program)
        return program


def build_provider_alone(folder: Path, *options: str) -> Path:
    """Builds the provider as the manual says, with no C++ compiler, and gives the folder that holds it."""
    alone = ["-DHBSIGN_SIGNER=OFF", "-DHBSIGN_PROVIDER=ON", "-DCMAKE_BUILD_TYPE=MinSizeRel", "-DHBSIGN_WERROR=ON"]
    run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *alone, *options, env=os.environ | WITHOUT_CXX)
    run("cmake", "--build", folder, "--target", "hbsign_module")
    return folder / "ossl-modules"


def from_conda_forge(version: str) -> OpenSSL:
    if shutil.which("micromamba") is None:
        pytest.skip(f"OpenSSL {version} comes through micromamba, which is not here")
    with locked(f"openssl-{version}") as folder:
        prefix = folder / "prefix"
        if not (prefix / "bin/openssl").exists():
            channel = ["--override-channels", "--channel", "conda-forge"]
            run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, f"openssl={version}")
        return OpenSSL(build_provider_alone(folder / "provider", f"-DOPENSSL_ROOT_DIR={prefix}"), prefix)
