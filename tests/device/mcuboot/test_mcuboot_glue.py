"""The glue for stock MCUboot, against each way in which a simpler one lets a wrong image in or a right one go."""

import hashlib
import re
import struct
from dataclasses import replace

import pytest

from device.mcuboot.fleet import HEADER_SIZE, Fleet, flipped, signed_size, true_hash, unprotected, with_unprotected
from device.mcuboot.stand_in import ALONE, BY_HASH, GLUE, HSS, LMS, PORT, USUAL, Answer, Builder, Slot
from harness import ROOT
from harness.cli import Hbsign
from harness.process import run

FAILURE, REGULAR, SUCCESS = Answer
ENCRYPT = "--encrypt", "encryption.pem"
RAM_IMAGE = "--load-addr", "0x20100000"

# Each build serves several tests. Together they have each option both beside MCUboot's checks and alone.
BESIDE = ("MCUBOOT_SERIAL",)
COUNTING = ALONE, "MCUBOOT_HW_ROLLBACK_PROT", "MCUBOOT_HW_ROLLBACK_PROT_COUNTER_LIMITED", "MCUBOOT_USE_TLV_ALLOW_LIST"
MEASURED = ALONE, "MCUBOOT_MEASURED_BOOT", "MCUBOOT_SHA512", "MCUBOOT_DIRECT_XIP", "HBS_MCUBOOT_OWN_HOOKS=1"
OFFSET = ALONE, "MCUBOOT_SWAP_USING_OFFSET", "MCUBOOT_ENC_IMAGES", "HBS_MCUBOOT_CHUNK_SIZE=100"
MAPPED = ALONE, "HBS_MCUBOOT_MAPPED=1"
RAM_LOAD = "MCUBOOT_RAM_LOAD", "MCUBOOT_ENC_IMAGES", "BOOT_IMAGE_NUMBER=2"


@pytest.fixture(scope="module")
def fleet(binary, tmp_path_factory):
    return Fleet(Hbsign(tmp_path_factory.mktemp("fleet"), binary))


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    return Builder(tmp_path_factory.mktemp("mcuboot"))


@pytest.fixture(params=["host", "host-hardened", "small", "fast-hardened"])
def ask(request, builder, fleet):
    """The hook's answer on an image. The Cortex-M4 profiles run under QEMU."""
    machine, _, hardened = request.param.partition("-")

    def ask(macros, image, /, keys=None, **settings):
        settings.setdefault("true_hash", true_hash(image[settings.get("start", 0) :]))
        slot = Slot(image, [fleet.key("boot"), fleet.key("spare")] if keys is None else keys, **settings)
        answer, ask.bytes_read = builder.ask(
            machine, [*macros, *(["MCUBOOT_FIH_PROFILE_MEDIUM"] if hardened else [])], slot
        )
        return answer

    ask.hardened = bool(hardened)
    return ask


@pytest.mark.parametrize("slot", [0, 1])
def test_only_an_unchanged_image_under_one_of_our_keys_goes_on_to_mcuboots_checks(ask, fleet, slot):
    good = fleet.hybrid()
    assert ask(BESIDE, good, slot=slot) == REGULAR
    changed = [flipped(good, offset) for offset in (20, HEADER_SIZE, signed_size(good) - 1, len(good) - 1)]
    for image in *changed, fleet.hybrid(key="stranger"), fleet.classical().read_bytes():
        assert ask(BESIDE, image, slot=slot) == FAILURE
    assert ask(BESIDE, good, keys=[], slot=slot) == FAILURE


def test_a_spare_key_costs_one_pass_and_a_revoked_one_boots_nothing(ask, fleet):
    spare = fleet.hybrid(key="spare")
    assert ask(BESIDE, spare, revoked=0b01) == ask(BESIDE, spare) == REGULAR
    assert ask.bytes_read < len(spare) + 1000
    assert ask(BESIDE, fleet.hybrid(), revoked=0b01) == FAILURE
    if ask.hardened:
        assert ask(BESIDE, spare, revoked=0, revoked_later=0b10) == FAILURE, "one bad reading of the fuses let it in"


def test_a_key_that_is_known_by_its_hash_comes_with_the_image(ask, fleet):
    fused = [(HSS | BY_HASH, hashlib.sha256(fleet.key("boot")[1]).digest())]
    assert ask(BESIDE, fleet.hybrid(ours=("--embed-key",)), keys=fused) == REGULAR
    assert ask(BESIDE, fleet.hybrid(), keys=fused) == FAILURE
    assert ask(BESIDE, fleet.hybrid(key="stranger", ours=("--embed-key",)), keys=fused) == FAILURE


def test_alone_it_checks_the_security_counter(ask, fleet):
    image = fleet.hybrid("--security-counter", "5")
    assert [ask(COUNTING, image, counter=counter) for counter in (4, 5, 6)] == [SUCCESS, SUCCESS, FAILURE]
    assert ask(COUNTING, image, counter_fails=True) == FAILURE
    assert [ask(COUNTING, image, counter=counter, counter_is_full=True) for counter in (4, 5)] == [FAILURE, SUCCESS]
    assert ask(COUNTING, fleet.hybrid(), counter=0) == FAILURE, "it would be confirmed, and then never boot"


def test_an_image_may_not_run_into_the_trailer(ask, fleet):
    image = fleet.hybrid("--security-counter", "5")
    assert [ask(COUNTING, image, max_size=len(image) - short) for short in (0, 1)] == [SUCCESS, FAILURE]


def test_alone_it_checks_the_hash_that_an_update_claims_or_measured_boot_reports(ask, fleet):
    update = fleet.hybrid("--security-counter", "5")
    assert [ask(COUNTING, image, slot=1) for image in (update, flipped(update, signed_size(update) + 8))] == [
        SUCCESS,
        FAILURE,
    ]
    image = fleet.hybrid("-k", "ed25519.pem", "--sha", "512", "--boot-record", "app")
    (kind, value), *rest = unprotected(image)
    assert kind == 0x12
    assert ask(MEASURED, image, true_hash=true_hash(image, "sha512")) == SUCCESS
    forged = kind, flipped(value, 63)
    for entries in [forged, *rest], [(kind, value), *rest, forged], [(kind, value[:32]), *rest], rest:
        assert ask(MEASURED, with_unprotected(image, entries), true_hash=value) == FAILURE


@pytest.mark.parametrize("kind", [0x40, 0x50, 0x60, 0x74, 0xA0, 0x48A0])
def test_an_unsigned_entry_that_mcuboot_or_an_application_could_believe_is_refused(ask, fleet, kind):
    image = fleet.hybrid()
    assert ask(BESIDE, with_unprotected(image, [*unprotected(image), (kind, bytes(4))])) == FAILURE


def test_the_header_must_be_the_one_on_which_mcuboot_acts(ask, fleet):
    image = fleet.hybrid()
    assert ask(BESIDE, image, header=flipped(image[:32], 8)) == FAILURE
    assert ask(BESIDE, image, header=b"") == REGULAR, "serial recovery lists images with no header in the state"
    assert ask(BESIDE, flipped(image, HEADER_SIZE), header=b"") == FAILURE


def test_mapped_flash_is_read_in_place_but_an_update_is_not(ask, fleet):
    image = fleet.hybrid()
    assert ask(MAPPED, image) == SUCCESS and ask.bytes_read < 32, "more than the types of its entries was copied"
    assert ask(MAPPED, image, slot=1) == SUCCESS and ask.bytes_read >= len(image) - 200
    assert ask(MAPPED, flipped(image, HEADER_SIZE)) == FAILURE
    assert ask(MAPPED, image, header=flipped(image[:32], 8)) == FAILURE
    assert ask(MAPPED, image, max_size=len(image) - 1) == FAILURE


def test_with_ram_load_the_copy_is_verified(ask, fleet):
    image = fleet.hybrid(*RAM_IMAGE)
    changed = flipped(image, HEADER_SIZE)
    assert ask(RAM_LOAD, changed, ram=image) == REGULAR
    assert ask(RAM_LOAD, image, ram=changed) == FAILURE
    assert ask(RAM_LOAD, image, ram=image[:-1]) == FAILURE
    assert ask(RAM_LOAD, image, ram=image, header=flipped(image[:32], 6)) == FAILURE, "it was copied elsewhere"
    encrypted, clear = fleet.hybrid(*RAM_IMAGE, *ENCRYPT), fleet.classical(*RAM_IMAGE, *ENCRYPT, "--clear").read_bytes()
    copy = clear[: signed_size(clear)] + encrypted[signed_size(clear) :]
    assert ask(RAM_LOAD, encrypted, ram=copy, slot=1) == REGULAR


def test_two_images_cannot_be_exchanged(ask, fleet):
    application, radio = fleet.hybrid(*RAM_IMAGE), fleet.hybrid(*RAM_IMAGE, key="spare")
    sets = [fleet.key("boot")], [fleet.key("spare")]

    def place(image, number, keys=sets):
        return ask(RAM_LOAD, image, keys[number], other_images_keys=keys[1 - number], image=number, ram=image)

    assert [place(application, 0), place(radio, 1)] == [REGULAR, REGULAR]
    assert [place(application, 1), place(radio, 0)] == [FAILURE, FAILURE]
    assert place(application, 1, keys=(sets[0], sets[1] + sets[0])) == FAILURE, "the two share a key"


def test_a_shared_key_is_found_in_each_of_its_forms(builder, fleet):
    def forms(name):
        whole = [fleet.key(name), (LMS, fleet.key(name)[1][4:])]
        return whole + [(scheme | BY_HASH, hashlib.sha256(key).digest()) for scheme, key in whole]

    image = fleet.hybrid(*RAM_IMAGE)
    for mine in forms("spare"):
        for other, answer in ("spare", FAILURE), ("stranger", REGULAR):
            for theirs in forms(other):
                if mine[0] & theirs[0] & BY_HASH and mine[0] != theirs[0]:
                    continue  # Two hashes do not show that they are of one key.
                slot = Slot(image, [fleet.key("boot"), mine], other_images_keys=[theirs], ram=image)
                assert builder.ask("host", RAM_LOAD, slot)[0] == answer, (mine[0], theirs[0])


def test_with_swap_using_offset_an_update_starts_a_sector_into_its_slot(ask, fleet):
    good, bad = fleet.hybrid(), flipped(fleet.hybrid(), HEADER_SIZE)
    assert ask(OFFSET, bad.ljust(8192) + good, slot=1, start=8192) == SUCCESS
    assert ask(OFFSET, good.ljust(8192) + bad, slot=1, start=8192) == FAILURE
    assert ask(OFFSET, good, slot=0) == SUCCESS


def test_an_encrypted_update_is_verified_as_plain_text_and_its_key_is_forgotten(ask, fleet):
    encrypted, clear = fleet.hybrid(*ENCRYPT), fleet.classical(*ENCRYPT, "--clear").read_bytes()
    end = HEADER_SIZE + struct.unpack_from("<I", clear, 12)[0]
    stream = bytes(a ^ b for a, b in zip(encrypted[HEADER_SIZE:end], clear[HEADER_SIZE:end], strict=True))
    update = {"slot": 1, "key_stream": stream, "true_hash": true_hash(clear)}
    assert ask(OFFSET, encrypted, **update) == ask(OFFSET, encrypted, key_is_loaded=True, **update) == SUCCESS
    assert ask(OFFSET, flipped(encrypted, end - 1), **update) == FAILURE
    assert ask(OFFSET, encrypted, **update | {"key_stream": b""}) == FAILURE

    installed = clear[:end] + encrypted[end:]
    assert ask(OFFSET, installed, slot=0) == SUCCESS
    assert ask(OFFSET, encrypted, slot=0, key_stream=stream) == FAILURE
    assert ask(OFFSET, installed, **update) == FAILURE, "MCUboot would decrypt it, and install rubbish"


def test_flash_that_keeps_failing_is_a_refusal(ask, fleet):
    assert ask(BESIDE, fleet.hybrid(), slot=1, bad_reads=range(3, 4)) == REGULAR
    assert ask(BESIDE, fleet.hybrid(), slot=1, bad_reads=range(3, 1000)) == FAILURE


def test_it_can_take_the_format_of_mcuboots_pull_request_in_place_of_ours(builder, hbsign):
    fleet, macros = Fleet(hbsign, "10/8"), ["HBS_MCUBOOT_FORMAT=HBS_FORMAT_MCUBOOT_LMS"]
    keys = [(LMS, fleet.key("boot")[1][4:])]
    hbsign("sign", "--key", "boot", "--format", "mcuboot-lms", "--add-signature", fleet.classical(), "-o", "lms.bin")
    images = hbsign.read("lms.bin"), flipped(hbsign.read("lms.bin"), HEADER_SIZE)
    assert [builder.ask("host", macros, Slot(image, keys))[0] for image in images] == [REGULAR, FAILURE]


def test_no_single_bad_read_gets_an_update_erased(builder, fleet):
    slot = Slot(fleet.hybrid(), [fleet.key("boot")], slot=1)
    undisturbed = builder.ask("host", BESIDE, slot)
    for garbles in False, True:
        tried = [replace(slot, bad_reads=range(read, read + 1), bad_reads_succeed=garbles) for read in range(60)]
        outcomes = [builder.ask("host", BESIDE, disturbed) for disturbed in tried]
        assert {answer for answer, _ in outcomes} == {REGULAR}
        assert outcomes[0] != undisturbed == outcomes[-1], "not every read was tried"


@pytest.mark.parametrize(
    ("macros", "remedy"),
    [
        (["MCUBOOT_VALIDATE_PRIMARY_SLOT"], "Define MCUBOOT_IMAGE_ACCESS_HOOKS"),
        (["MCUBOOT_IMAGE_ACCESS_HOOKS"], "Define MCUBOOT_VALIDATE_PRIMARY_SLOT"),
        ([*USUAL, "MCUBOOT_SINGLE_APPLICATION_SLOT"], "two slots"),
        ([*USUAL, "MCUBOOT_SINGLE_APPLICATION_SLOT_RAM_LOAD", "MCUBOOT_RAM_LOAD"], "two slots"),
        ([*USUAL, "MCUBOOT_FIRMWARE_LOADER"], "two slots"),
        ([*USUAL, "MCUBOOT_BOOT_GO_HOOKS"], "set HBS_MCUBOOT_OWN_HOOKS"),
        ([*USUAL, "MCUBOOT_DECOMPRESS_IMAGES"], "Turn off MCUBOOT_DECOMPRESS_IMAGES"),
        ([*USUAL, "MCUBOOT_USE_TLV_ALLOW_LIST"], "Turn off MCUBOOT_USE_TLV_ALLOW_LIST"),
        ([*USUAL, ALONE, "MCUBOOT_UUID_VID"], "HBS_MCUBOOT_ALONE would skip"),
        ([*USUAL, ALONE, "MCUBOOT_UUID_CID"], "HBS_MCUBOOT_ALONE would skip"),
        ([*USUAL, ALONE, "MCUBOOT_SIGN_PURE"], "HBS_MCUBOOT_ALONE would skip"),
        ([*USUAL, "HBS_MCUBOOT_CHUNK_SIZE=8"], "at least 16"),
        (["MCUBOOT_IMAGE_ACCESS_HOOKS", "MCUBOOT_DIRECT_XIP"], None),
        ([*USUAL, "MCUBOOT_BOOT_GO_HOOKS", "HBS_MCUBOOT_OWN_HOOKS=1"], None),
        ([*USUAL, "MCUBOOT_UUID_VID", "MCUBOOT_UUID_CID", "MCUBOOT_SIGN_PURE", "BOOT_IMAGE_NUMBER=2"], None),
    ],
)
def test_a_configuration_that_it_cannot_protect_does_not_compile(builder, macros, remedy):
    result = builder.check_syntax(GLUE, *macros)
    errors = [line for line in result.stderr.splitlines() if "error: #error" in line]
    assert (result.code, [remedy in line for line in errors]) == ((1, [True]) if remedy else (0, [])), result


def test_our_sha256_serves_as_mcuboots_hash(builder, tmp_path):
    source = tmp_path / "hash.c"
    source.write_text(
        """#include <stdio.h>
        #include "hbs/mcuboot_sha256.h"
        int main(void) {
          bootutil_sha_context context;
          uint8_t digest[32];
          return bootutil_sha_init(&context) || bootutil_sha_update(&context, "ab", 2) ||
                 bootutil_sha_update(&context, "c", 1) || bootutil_sha_finish(&context, digest) ||
                 bootutil_sha_drop(&context) || fwrite(digest, 32, 1, stdout) != 1;
        }
        """
    )
    run("cc", *builder.flags, source, *builder.host_verifier(), "-o", tmp_path / "hash")
    assert run(tmp_path / "hash").output == hashlib.sha256(b"abc").digest()
    for macro in "MCUBOOT_SHA512", "MCUBOOT_SIGN_EC384":
        assert "cannot serve" in builder.check_syntax(PORT / "include/hbs/mcuboot_sha256.h", macro).stderr


@pytest.mark.parametrize(("spare", "fits"), [("5/8", True), ("5/2", False)])
def test_the_manuals_table_of_keys_compiles_only_if_each_signature_fits(builder, hbsign, spare, fits):
    hbsign.keygen("boot")
    hbsign.keygen("spare", spare)
    hbsign("pubkey", "boot", "spare", "--format", "c", "-o", "boot_keys.h")
    example = re.search("```c\n(.*?)```", (ROOT / "docs/loaders/stock-mcuboot.md").read_text(), re.DOTALL)[1]
    result = builder.check_syntax(hbsign.write("keys.c", example))
    assert (result.code == 0, "would not fit" not in result.stderr) == (fits, fits), result
