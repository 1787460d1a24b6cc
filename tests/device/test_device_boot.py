"""boot.elf on QEMU's mps2-an386, and on flash that changes its answers."""

import struct
from collections import Counter

import pytest

from device import board
from device.emulator import Emulator, Outcome
from device.loader import MINIMUM, Loader, entry_offset, replaced, signed_size, tampered, with_entries_in_front
from harness import ROOT
from harness.process import run

NO_KEY, MALFORMED = "no trusted key", "no well-formed signed image"


@pytest.fixture(scope="module")
def loader(binary, tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("loader"))


@pytest.fixture(scope="module")
def good(loader):
    return loader.sign("single", "--tune", 10)


def assert_boots(loader, image):
    result = loader.boot(image)
    assert (result.code, result.stdout) == (0, "boot: verified\napplication: running\n"), result


def assert_refuses(loader, image, reason):
    result = loader.boot(image)
    assert result.code == 1 and result.stdout.startswith("boot: refused") and reason in result.stdout, result


@pytest.mark.parametrize(
    ("key", "options", "format"),
    [
        ("hss", [], "image"),
        ("lms", ["--bare-lms", "--tune", 8], "image"),
        ("lms", ["--tune", 8, "--tune-in", "randomizer"], "mcuboot-lms"),
        ("single", ["--load-address", "0x20100000"], "image"),
        ("xmss", ["--tune", 8], "image"),
        ("xmssmt", ["--header-size", 32], "image"),
    ],
)
def test_each_trusted_key_boots_its_image_and_no_changed_one(loader, key, options, format):
    image = loader.sign(key, *options, format=format)
    assert_boots(loader, image)
    assert_refuses(loader, tampered(image), NO_KEY)


def test_a_changed_byte_in_any_part_is_refused(loader, good):
    version, padding, tuning_counter, signature = 20, 100, signed_size(good) - 1, len(good) - 1
    for offset in (version, padding, 512, tuning_counter, signature):
        assert_refuses(loader, replaced(good, offset, bytes([good[offset] ^ 1])), NO_KEY)


def test_another_key_is_refused_even_under_a_trusted_name(loader, good):
    image = loader.sign("stranger")
    assert_refuses(loader, image, NO_KEY)
    trusted_name = good[entry_offset(good, 0x01) :][:32]
    assert_refuses(loader, replaced(image, entry_offset(image, 0x01), trusted_name), NO_KEY)


def test_a_revoked_key_boots_nothing_even_if_the_image_carries_it(loader):
    image = loader.sign("revoked")
    assert_refuses(loader, image, NO_KEY)
    assert_refuses(loader, loader.carrying("revoked", image), NO_KEY)


def test_a_key_that_is_known_by_its_hash_boots_only_an_image_that_carries_it_and_that_it_signed(loader):
    image, foreign = loader.sign("fused"), loader.sign("small-stranger")
    assert_boots(loader, loader.sign("fused", "--embed-key"))
    assert_boots(loader, loader.carrying("small-stranger", loader.carrying("fused", image)))
    assert_refuses(loader, image, NO_KEY)
    assert_refuses(loader, tampered(loader.carrying("fused", image)), NO_KEY)
    for carried in ("fused", "small-stranger"):
        assert_refuses(loader, loader.carrying(carried, foreign), NO_KEY)


def test_a_loader_takes_a_table_of_keys_in_one_header(loader, good, tmp_path):
    loader.hbsign("pubkey", "hss", "single", "--format", "c", "--symbol", "fleet", "-o", tmp_path / "fleet.h")
    options = [f"-DHBS_BOOT_KEYS={tmp_path / 'fleet.h'}", "-DHBS_BOOT_REVOKED_KEYS=1"]
    elf = board.build(tmp_path / "device", *options, targets=["boot"]) / "boot.elf"
    for image, code in ((good, 0), (loader.sign("hss"), 1)):
        assert board.qemu(elf, loader.hbsign.write("slot.bin", image), board.SLOT).code == code


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("KEYS=hss:0123", "neither a header nor"),
        ("KEYS=" + ";".join(33 * ["hss:" + 64 * "0"]), "at most 32"),
        ("KEYS=" + ";".join(2 * ["hss:" + 64 * "0"]), "twice"),
        ("REVOKED_KEYS=0x100000000", "below 2^32"),
        ("REVOKED_KEYS=0;1", "below 2^32"),
    ],
    ids=["short-hash", "33-keys", "twice", "wide-mask", "list"],
)
def test_a_set_that_the_loader_cannot_hold_is_refused_when_it_is_configured(option, complaint, tmp_path):
    result = run("cmake", "--preset", "cortex-m4", "-B", tmp_path, f"-DHBS_BOOT_{option}", cwd=ROOT, code=1)
    assert complaint in " ".join(result.stderr.split())


def test_the_unsigned_key_hash_cannot_stop_a_good_image(loader, good):
    assert_boots(loader, replaced(good, entry_offset(good, 0x01), bytes(32)))


@pytest.mark.parametrize(("key", "format", "own_type"), [("single", "image", 0x48A2), ("lms", "mcuboot-lms", 0x26)])
def test_no_entry_in_front_can_stop_a_good_image(loader, key, format, own_type):
    image = loader.sign(key, format=format)
    signature = image[entry_offset(image, own_type) :]
    ecdsa = [(0x01, bytes(32)), (0x22, bytes(71))]
    junk = [(kind, b"junk") for kind in (0x26, 0x48A1, 0x48A2, 0x48A3, 0x48A4)]
    well_formed = [(own_type, signature[:-1] + bytes([signature[-1] ^ 1]))]
    slot_trailer = b"\xff" * 4000 + bytes.fromhex("77c295f360d2ef7f3552500f2cb67980")
    for entries in (ecdsa, junk, well_formed, ecdsa + well_formed + junk):
        assert_boots(loader, with_entries_in_front(image, *entries) + slot_trailer)
        assert_refuses(loader, with_entries_in_front(tampered(image), *entries), NO_KEY)


def test_a_lower_security_counter_is_refused_and_cannot_be_raised(loader):
    assert_boots(loader, loader.sign(counter=2**32 - 1))
    old = loader.sign(counter=MINIMUM - 1)
    assert_refuses(loader, old, "security counter")
    raised = old.replace(struct.pack("<HHI", 0x50, 4, MINIMUM - 1), struct.pack("<HHI", 0x50, 4, MINIMUM))
    assert_refuses(loader, raised, NO_KEY)


def test_lying_lengths_are_refused(loader, good):
    trailer = signed_size(good)
    for offset, lie in [
        (8, struct.pack("<H", 31)),
        (10, struct.pack("<H", 0xFFFF)),
        (12, struct.pack("<I", 1 << 20)),
        (12, struct.pack("<I", 2**32 - 512)),  # Header and body would add up to 0 in 32 bits.
        (trailer + 2, struct.pack("<H", 3)),
        (entry_offset(good, 0x48A2) - 2, struct.pack("<H", 0xFFFF)),
    ]:
        assert_refuses(loader, replaced(good, offset, lie), MALFORMED)


@pytest.mark.parametrize("erased", [b"\xff", b"\x00"])
def test_an_erased_or_half_written_slot_is_refused(loader, good, erased):
    assert_refuses(loader, erased * (1 << 20), MALFORMED)
    assert_refuses(loader, good[:-1000] + erased * 1000, NO_KEY)


def test_an_image_signed_for_another_address_is_refused(loader):
    assert_refuses(loader, loader.sign("single", "--load-address", "0x20200000"), "load address")


def test_a_loader_built_without_keys_boots_nothing(good, tmp_path):
    (tmp_path / "slot").write_bytes(good)
    result = board.qemu(board.images() / "boot.elf", tmp_path / "slot", board.SLOT)
    assert result.code == 1 and "without HBS_BOOT_KEYS" in result.stdout


def run_on_changing_flash(loader, first, later):
    """Each byte comes from `first` when it is first read, and from `later` ever after."""
    reads = Counter()

    def flash(offset):
        reads[offset] += 1
        return (first if reads[offset] == 1 else later)[offset]

    emulator = Emulator(loader.elf, b"")
    emulator.answer_reads_with(flash)
    return emulator.run(), emulator.loaded(len(loader.application)), reads


def test_flash_that_changes_its_header_or_counter_on_a_second_read_is_refused(loader, good):
    old = loader.sign(counter=MINIMUM - 1)
    raised = old.replace(struct.pack("<HHI", 0x50, 4, MINIMUM - 1), struct.pack("<HHI", 0x50, 4, MINIMUM))
    assert run_on_changing_flash(loader, good, good)[0] == Outcome.BOOTED
    for first, later in [(raised, old), (old, raised), (good, replaced(good, 20, b"\x09"))]:
        assert run_on_changing_flash(loader, first, later)[0] == Outcome.REFUSED


def test_flash_that_changes_its_body_on_a_second_read_never_runs_the_change(loader, good):
    assert run_on_changing_flash(loader, tampered(good), good)[0] == Outcome.REFUSED
    outcome, loaded, reads = run_on_changing_flash(loader, good, tampered(good))
    assert (outcome, loaded) == (Outcome.BOOTED, loader.application)
    assert {reads[512 + i] for i in range(len(loaded))} == {1}


def test_the_documented_command_boots_the_sample(hbsign):
    environment = hbsign.environment({"HBSIGN_BINARY": hbsign.binary})
    result = run(ROOT / "core/ports/cortex-m4/boot-sample.sh", env=environment)
    assert result.stdout.endswith("boot: verified\napplication: running\n")
    assert not hbsign.store.exists()
