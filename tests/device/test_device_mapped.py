"""Whole images in mapped flash: the RAM that they need, and how often a watchdog is fed."""

from itertools import pairwise

import pytest
import unicorn as uc

import m4meter
from device import board
from device.loader import entry_offset, replaced, with_entries_in_front
from device.metering import BUDGET, measure, meter, symbols
from harness import ROOT
from harness.cli import Hbsign

FORMATS = {"image": 1, "mcuboot-lms": 2}
BODY_SIZE = 64 << 10
HSS_ENTRY = 0x48A2


@pytest.fixture(scope="module")
def signed(binary, tmp_path_factory):
    """Signs an image with a new key, and gives it as a vector for firmware/mapped.c."""
    hbsign = Hbsign(tmp_path_factory.mktemp("mapped"))
    hbsign.write("app.bin", bytes(BODY_SIZE))
    vectors = {}

    def sign(params, format="image"):
        if (params, format) not in vectors:
            name = f"key{len(vectors)}"
            scheme = "xmss" if params.startswith("XMSS") else "hss" if format == "image" else "lms"
            hbsign.keygen(name, params)
            hbsign("pubkey", name, "--format", "lms" if scheme == "lms" else "raw", "-o", f"{name}.raw")
            hbsign("sign", "--key", name, "app.bin", "--format", format, "--security-counter", 1, "-o", f"{name}.img")
            key, image = (hbsign.read(f"{name}.{suffix}").hex() for suffix in ("raw", "img"))
            inputs = {"public_key": key, "message": image, "signature": f"{FORMATS[format]:02x}"}
            vectors[params, format] = {"id": name, "scheme": scheme, "params": params, "valid": True, **inputs}
        return vectors[params, format]

    return sign


def changed(vector):
    return vector | {"message": replaced(bytes.fromhex(vector["message"]), 1000, b"?").hex(), "valid": False}


@pytest.mark.parametrize("build", ["lms-fast", "lms-small", "preset", "key-set"])
def test_a_whole_lms_image_is_verified_in_1280_bytes_of_ram(signed, build):
    vectors = [signed("10/4"), changed(signed("10/4")), signed("5/2,5/1"), signed("10/8", "mcuboot-lms")]
    ram = max(result.stack for result in measure(f"mapped-{build}", vectors, odd=True)) + meter(f"mapped-{build}").ram
    print(f"\n{build}: {ram} B of RAM, {meter(f'mapped-{build}').flash} B of flash")
    assert ram <= 1280


def test_an_image_that_imgtool_signed_with_ecdsa_and_lms_is_verified():
    samples = ROOT / "tests/cli/formats/samples"
    key, image = ((samples / f"mcuboot-dual-{name}").read_bytes().hex() for name in ("lms.raw", "ecdsa-lms.img"))
    inputs = {"public_key": key, "message": image, "signature": f"{FORMATS['mcuboot-lms']:02x}"}
    vector = {"id": "dual", "scheme": "lms", "params": "10/8", "valid": True, **inputs}
    measure("mapped-lms-fast", [vector, changed(vector)])


class FeedMeter(m4meter.Meter):
    """Notes the modelled cycle at which each feed comes."""

    def __init__(self, path):
        super().__init__(path, "meter_verify")
        self.feed, self.feeds = symbols(path)["hbs_feed_watchdog"], []

    def boot(self):
        cpu, now, last = super().boot(), 0, -1

        def on_block(_, address, size, __):
            nonlocal now, last
            _, cycles, last = self.blocks.get((last, address, size)) or self.learn(cpu, last, address, size)
            now += cycles
            if address == self.feed:
                self.feeds.append(now)

        cpu.hook_add(uc.UC_HOOK_BLOCK, on_block)
        return cpu


def longest_wait(vector, *, copied=False):
    feeder = FeedMeter(board.images() / "meter-mapped-watchdog.elf")
    inputs = {name: bytes.fromhex(vector[name]) for name in m4meter.INPUTS}
    inputs["signature"] += bytes([copied])
    result = feeder.run(vector | inputs | {"scheme": m4meter.SCHEMES[vector["scheme"]]}, False, False, BUDGET)
    assert result.verdict == "right"
    longest = max(after - before for before, after in pairwise([0, *feeder.feeds, result.cycles]))
    print(f"\n{vector['params']}: at most {longest} of {result.cycles} cycles between feeds")
    return longest


@pytest.mark.parametrize(
    ("params", "format", "limit"),
    [("10/4", "image", 130_000), ("XMSS-SHA2_10_256", "image", 200_000), ("10/8", "mcuboot-lms", 500_000)],
)
def test_the_watchdog_is_fed_throughout_although_the_assembly_walks_the_chains(signed, params, format, limit):
    assert longest_wait(signed(params, format)) <= limit


def test_the_watchdog_is_fed_while_the_body_is_copied(signed):
    assert longest_wait(signed("10/4"), copied=True) <= 130_000


@pytest.mark.parametrize("kind", [0x99, HSS_ENTRY], ids=["foreign", "own"])
def test_the_watchdog_is_fed_between_entries_that_anyone_can_add(signed, kind):
    vector = signed("10/4")
    image = bytes.fromhex(vector["message"])
    assert entry_offset(image, HSS_ENTRY)
    assert longest_wait(vector | {"message": with_entries_in_front(image, *[(kind, b"")] * 2000).hex()}) <= 130_000
