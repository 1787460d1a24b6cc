"""--device cuda without a card: the real module is built, and its logic runs on a stand-in runtime."""

import re
import shutil
import sysconfig
from pathlib import Path

import pytest

from bench.host.gpu import benchmark
from harness import ROOT, locked
from harness.cli import Hbsign, binary_under_test
from harness.process import run

ON_THE_HOST = {"HBSIGN_CUDA_MODULE": binary_under_test().parent / "tests/fake_cuda.so"}
NVCC = Path(sysconfig.get_path("purelib")) / "nvidia/cu13/bin/nvcc"


@pytest.fixture(scope="module")
def module():
    if not NVCC.exists():
        pytest.skip("nvcc is not installed from tests/requirements.txt")
    with locked("cuda") as build:
        only_h100 = "-DHBSIGN_NVCC_TARGETS=-gencode=arch=compute_90,code=sm_90"
        run("cmake", "-G", "Ninja", "-S", ROOT, "-B", build, f"-DHBSIGN_NVCC={NVCC}", only_h100)
        run("cmake", "--build", build, "--target", "hbsign_cuda")
    return build / "hbsign-cuda.so"


@pytest.fixture
def installed(tmp_path):
    """The command in a prefix of its own, with no module near it."""
    (tmp_path / "bin").mkdir()
    return Hbsign(tmp_path, Path(shutil.copy(binary_under_test(), tmp_path / "bin")))


def test_without_the_module_the_command_says_so_and_spends_nothing(installed):
    installed.keygen()
    firmware = installed.write("firmware", "bytes")
    refusal = installed.json("sign", "--key", "key", firmware, "--tune", 4, "--device", "cuda", code=2)
    assert "hbsign-cuda.so is not installed" in refusal["error"]
    assert "--device cpu" in refusal["hint"]
    assert installed.json("status", "key")["next_index"] == 0


@pytest.mark.parametrize("folder", ["bin", "lib/hbsign"])
def test_the_real_module_is_found_and_says_that_there_is_no_gpu(installed, module, tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    shutil.copy(module, tmp_path / folder)
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    refusal = installed.json("keygen", "key", "--no-passphrase", "--device", "cuda", code=2, env=hidden)
    assert refusal["error"].startswith("no GPU can be used: ")
    assert "nvidia-smi" in refusal["hint"]


def test_a_gpu_is_used_only_when_asked_for(hbsign):
    failing = ON_THE_HOST | {"FAKE_CUDA_FAULT": "launch"}
    keygen = ("keygen", "key", "--params", "5/1", "--no-passphrase")
    assert "launch failure" in hbsign.json(*keygen, "--device", "cuda", code=6, env=failing)["error"]
    hbsign(*keygen, env=failing)


@pytest.mark.parametrize("fault", ["launch", "flip"])
def test_a_card_that_cannot_run_the_module_costs_no_index(hbsign, fault):
    hbsign.keygen()
    sign = ("sign", "--key", "key", hbsign.write("firmware", "bytes"), "--tune", 4, "--device", "cuda")
    refusal = hbsign.json(*sign, code=6, env=ON_THE_HOST | {"FAKE_CUDA_FAULT": fault})
    assert refusal["error"].startswith("GPU cuda:0 ")
    assert "--device cpu" in refusal["hint"]
    assert hbsign.json("status", "key")["next_index"] == 0


def test_a_key_made_and_tuned_on_gpus_verifies(hbsign):
    cuda = ("--device", "cuda")
    hbsign("keygen", "key", "--params", "5/2", "--no-passphrase", *cuda, env=ON_THE_HOST)
    firmware = hbsign.write("firmware", "\1bytes")
    hbsign("sign", "--key", "key", firmware, "--format", "image", "--tune", 12, *cuda, env=ON_THE_HOST)
    hbsign("verify", "--pub", "key.pub", "firmware.img", "--format", "image")


def test_the_benchmark_for_a_card_runs_at_a_small_scale(hbsign):
    hbsign.env["HBSIGN_CUDA_MODULE"] = str(ON_THE_HOST["HBSIGN_CUDA_MODULE"])
    table = benchmark(hbsign, heights=(5, 10), trial_bits=10)
    made = {key["key"]: (key["end_index"], key["next_index"]) for key in hbsign("--json", "status").records}
    assert made == {"tall": (32, 0), "taller": (1024, 1)}
    assert hbsign.json("verify", "--pub", "taller.pub", "firmware.img", "--format", "image")["tuned"]
    assert [bool(re.search(r"[1-9][\d.]* (s|ms)", row[1])) for row in table.rows] == [True] * 3


def test_the_benchmark_for_a_card_fails_when_the_card_does(hbsign):
    hbsign.env |= {"HBSIGN_CUDA_MODULE": str(ON_THE_HOST["HBSIGN_CUDA_MODULE"]), "FAKE_CUDA_FAULT": "launch"}
    with pytest.raises(AssertionError, match="launch failure"):
        benchmark(hbsign, heights=(5, 5), trial_bits=10)
