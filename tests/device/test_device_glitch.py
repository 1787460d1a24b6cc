"""No single skipped instruction outside the hash rounds boots an image that the loader should refuse."""

import pytest

from device import board
from device.emulator import APPLICATION, LOADER_RAM, Outcome
from device.glitch import Campaign, every, sample
from device.loader import MINIMUM, Loader, tampered

TUNED = ("--tune", 22)  # Only so that each of the many runs is shorter.
IMAGES = {
    "changed-lms": lambda loader: tampered(loader.sign("single", *TUNED)),
    "rolled-back": lambda loader: loader.sign("single", *TUNED, counter=MINIMUM - 1),
    "changed-hss": lambda loader: tampered(loader.sign("hss", *TUNED)),
    "changed-xmss": lambda loader: tampered(loader.sign("xmss", *TUNED)),
    "wrong-key": lambda loader: loader.sign("stranger", *TUNED),
    "misplaced": lambda loader: loader.sign("single", *TUNED, "--load-address", "0x20200000"),
}


@pytest.fixture(scope="module")
def loader(binary, tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("loader"))


def assert_never_boots(loader, name, choose):
    report = Campaign(loader.elf, IMAGES[name](loader)).run(choose)
    print(f"\n{name}: {report}")
    assert report.undisturbed == Outcome.REFUSED
    assert report.outcomes[Outcome.REFUSED] > 1000
    assert report.booted_at == []


@pytest.mark.parametrize("name", ["changed-lms", "rolled-back", "misplaced"])
def test_a_sample_of_the_skips_never_boots(loader, name):
    assert_never_boots(loader, name, sample)


@pytest.mark.parametrize("address", [board.SLOT + 8, LOADER_RAM + 0x1000, APPLICATION])
def test_under_qemu_the_mpu_stops_the_stray_jumps_that_the_campaign_counts_as_faults(address, tmp_path):
    (tmp_path / "slot").write_bytes(address.to_bytes(4, "little"))
    assert board.qemu(board.images() / "confined.elf", tmp_path / "slot", board.SLOT).stdout == "ran\nfault\n"


def test_the_campaign_does_defeat_a_condition_that_is_tested_only_once():
    report = Campaign(board.images() / "tested-once.elf", bytes(4)).run(every)
    assert report.undisturbed == Outcome.REFUSED
    assert report.booted_at


@pytest.mark.slow
@pytest.mark.timeout(0)
@pytest.mark.parametrize("name", IMAGES)
def test_the_long_campaign_never_boots(loader, name):
    assert_never_boots(loader, name, every)
