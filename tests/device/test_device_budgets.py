"""Modelled cycles, RAM and flash. They are counts, not timings, so they can be held exactly."""

import pytest

from device import board
from device.metering import blank_lms, blank_xmss, cycles_per_block, mean_cycles, measure, meter, typical_shake
from harness import ROOT
from harness.process import run
from harness.vectors import OWN, read, third_party

KIB = 1024


@pytest.mark.parametrize("source", ["own", "third-party"])
@pytest.mark.parametrize(
    ("build", "name", "limit"),
    [("xmss-fast", "xmss-sha2-10-256", 4.4e6), ("lms-fast", "lms-h10-w4", 1.1e6), ("lms-fast", "lms-h10-w8", 8.7e6)],
)
def test_mean_cycles_stay_within_budget(build, name, limit, source):
    folder = OWN / "bench" if source == "own" else third_party("bench")
    assert mean_cycles(build, read(folder / f"{name}.jsonl")) <= limit


def test_xmss_tuned_at_27_stays_within_budget():
    assert mean_cycles("xmss-fast", read(ROOT / "tests/device/xmss-tuned-27.jsonl")) <= 3.1e6


@pytest.mark.parametrize(("scheme", "limit"), [("lms", 6.2e6), ("xmss", 21e6)])
def test_shake256_at_510_chain_steps_stays_within_budget(scheme, limit):
    assert limit / 2 < typical_shake(scheme).cycles <= limit


@pytest.mark.parametrize("odd", [False, True])
@pytest.mark.parametrize("build", ["lms-fast", "xmss-fast"])
def test_a_block_of_message_stays_within_budget(build, odd):
    assert 1500 < cycles_per_block(build, odd=odd) <= 2000


@pytest.mark.parametrize(
    ("build", "limit"),
    [("lms-fast", 24 * KIB), ("xmss-fast", 24 * KIB), ("lms-small", 3 * KIB), ("xmss-small", 4 * KIB)],
)
def test_flash_stays_within_budget(build, limit):
    assert meter(build).flash <= limit


@pytest.mark.parametrize("profile", ["fast", "small"])
@pytest.mark.parametrize(("scheme", "limit"), [("lms", 768), ("xmss", 1280)])
def test_ram_stays_within_budget_for_one_level_or_several_and_either_n(scheme, limit, profile):
    layered = [
        vector
        for vector in read(OWN / "verify")
        if vector["valid"] and "SHAKE" not in vector["params"] and "_512" not in vector["params"]
        if ("," in vector["params"] if scheme == "lms" else vector["scheme"] == "xmssmt")
    ]
    vectors = [blank_lms(n, 2, 25) if scheme == "lms" else blank_xmss(n, 10) for n in (32, 24)]
    vectors.append(min(layered, key=lambda v: len(v["signature"]) + 10**6 * ("W8" in v["params"])))
    build = f"{scheme}-{profile}"
    assert max(result.stack for result in measure(build, vectors)) + meter(build).ram <= limit


@pytest.mark.parametrize("name", ["all", "lms-small", "xmss-small"])
def test_the_library_has_no_mutable_global_and_calls_only_mem_functions(name):
    (library,) = board.images().rglob(f"libhbs_verify_{name}.a")
    listed = [line.split()[:2] for line in run("arm-none-eabi-nm", "-P", library).stdout.splitlines() if " " in line]
    defined = {symbol for symbol, kind in listed if kind != "U"}
    assert {symbol for symbol, _ in listed} - defined <= {"memcpy", "memset", "memcmp"}
    assert any(symbol.startswith("hbs_image_verify_lms") for symbol in defined)
    assert [symbol for symbol, kind in listed if kind in "bBdDC"] == []
