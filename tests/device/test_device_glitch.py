"""No single skipped instruction outside the hash rounds boots a bad image, or leaves the loader's code at all."""

import re

import pytest

from device import board
from device.emulator import APPLICATION, LOADER_RAM, Outcome
from device.glitch import NOPS, Campaign, every, sample
from device.loader import MINIMUM, Loader, tampered
from harness.process import run

TUNED = ("--tune", 22)  # Only so that each of the many runs is shorter.
IMAGES = {
    "changed-lms": lambda loader: tampered(loader.sign("single", *TUNED)),
    "rolled-back": lambda loader: loader.sign("single", *TUNED, counter=MINIMUM - 1),
    "changed-hss": lambda loader: tampered(loader.sign("hss", *TUNED)),
    "changed-xmss": lambda loader: tampered(loader.sign("xmss", *TUNED)),
    "wrong-key": lambda loader: loader.sign("stranger", *TUNED),
    "revoked-key": lambda loader: loader.sign("revoked", *TUNED),
    "carried-stranger": lambda loader: loader.carrying("small-stranger", loader.sign("small-stranger", *TUNED)),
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
    assert list(map(str, report.jumps)) == []


@pytest.mark.parametrize(
    "name",
    [
        "changed-lms",
        "rolled-back",
        "misplaced",
        "revoked-key",
        "carried-stranger",
        pytest.param("changed-xmss", marks=pytest.mark.slow),
    ],
)
def test_a_sample_of_the_skips_never_boots(loader, name):
    assert_never_boots(loader, name, sample)


@pytest.mark.parametrize("address", [board.SLOT + 8, LOADER_RAM + 0x1000, APPLICATION])
def test_under_qemu_the_mpu_stops_a_jump_into_data(address, tmp_path):
    (tmp_path / "slot").write_bytes(address.to_bytes(4, "little"))
    assert board.qemu(board.images() / "confined.elf", tmp_path / "slot", board.SLOT).stdout == "ran\nfault\n"


def test_the_campaign_does_defeat_a_condition_that_is_tested_only_once():
    report = Campaign(board.images() / "tested-once.elf", bytes(4)).run(every)
    assert report.undisturbed == Outcome.REFUSED
    assert report.booted_at


def instructions(elf):
    """Each one's address and text."""
    listing = run("arm-none-eabi-objdump", "--disassemble", "--no-show-raw-insn", elf).stdout
    found = re.findall(r"^ *([0-9a-f]+):\t([^@\n]*)", listing, re.MULTILINE)
    return [(int(address, 16), " ".join(text.split())) for address, text in found]


def test_every_indirect_jump_of_the_loader_is_checked_but_the_one_that_starts_the_application(loader):
    code = [text for _, text in instructions(loader.elf)]
    indirect = re.compile(r"bl?x|tb[bh]|(?!cmp|str)\S+ pc,|.*pc}")
    forms = [
        r"cmp.w \w+, #131072; bcs.*; [^;]*; udf #0$",
        r"cmp.w (\w+), #131072; bcc.*; udf #0; blx \1; [^;]*$",
    ]
    jumps = ["; ".join(code[at - 3 : at + 2]) for at, text in enumerate(code) if indirect.match(text)]
    unchecked = [jump for jump in jumps if not any(re.search(form, jump) for form in forms)]
    assert len(jumps) > 50
    assert len(unchecked) == 1 and "msr MSP" in unchecked[0], unchecked


def test_the_campaign_does_find_jumps_out_of_the_code_once_the_traps_are_gone(loader):
    traps = [address for address, text in instructions(loader.elf) if text == "udf #0"]
    campaign = Campaign(loader.elf, IMAGES["changed-lms"](loader))
    for address in traps:
        campaign.trial.cpu.mem_write(address, NOPS[2])
    report = campaign.run(lambda number, _: number == 0)
    assert report.undisturbed == Outcome.REFUSED
    assert report.jumps


@pytest.mark.slow
@pytest.mark.parametrize("name", ["revoked-key", "carried-stranger"])
def test_the_campaign_does_boot_an_untrusted_key_once_the_second_check_is_gone(loader, name):
    campaign = Campaign(loader.elf, IMAGES[name](loader))
    (check,) = (address for symbol, address in campaign.trial.symbols.items() if symbol.startswith("check_signer"))
    campaign.trial.cpu.mem_write(check, bytes.fromhex("7047"))  # bx lr
    report = campaign.run(sample)
    assert report.undisturbed == Outcome.REFUSED
    assert report.booted_at


@pytest.mark.slow
@pytest.mark.timeout(0)
@pytest.mark.parametrize("name", IMAGES)
def test_the_long_campaign_never_boots(loader, name):
    assert_never_boots(loader, name, every)
