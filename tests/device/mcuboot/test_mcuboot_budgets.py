"""What the glue and the verifier add to a loader on a modelled Cortex-M4. MCUboot's own work is not counted."""

import pytest

import m4meter
from device.mcuboot.fleet import Fleet
from device.mcuboot.stand_in import ALONE, ARM, Answer, Builder, Slot, linking, outcome
from device.signer.targets import run_modelled
from harness.process import run


def test_a_tuned_image_of_256_kib_in_mapped_flash_takes_under_9_million_cycles(hbsign, tmp_path):
    fleet = Fleet(hbsign, "10/4", body_size=256 * 1024)
    keys = [fleet.key("boot")]
    hbsign("sign", "--key", "boot", "--format", "image", "--tune", 16, "app.bin", "-o", "app.img")
    slot = Slot(hbsign.read("app.img"), keys)
    printed, cycles = run_modelled(Builder(tmp_path).loader("fast", ALONE, "HBS_MCUBOOT_MAPPED=1"), slot.packed())
    assert outcome(printed)[0] == Answer.SUCCESS
    assert 7_000_000 < cycles <= 9_000_000


@pytest.mark.parametrize("macros", [(), (ALONE,)])
def test_the_small_profile_adds_under_6_kib_of_flash(tmp_path, macros):
    """All that the glue calls, apart from the verifier, is in a loader already."""
    glue = Builder(tmp_path).loader("small", *macros).with_name("hbs_mcuboot.o")
    kept = "-Wl,--entry=boot_image_check_hook,--unresolved-symbols=ignore-all,--undefined=boot_perform_update_hook"
    run(*ARM, glue, *linking("small"), kept, "-o", tmp_path / "added.elf")
    assert 4096 < m4meter.Meter(tmp_path / "added.elf", "boot_image_check_hook").flash <= 6 * 1024
