"""The accelerator's registers as docs/riscv.md describes them, without the driver."""

import struct
from hashlib import sha256

import pytest

from device.riscv import rfc_model
from device.riscv.system import DESIGNS, Status, System, Tree

BASE = 0x80000000
COMMAND, STATUS, CLEAR, IDENTITY = (BASE + 4 * i for i in range(4))
RESULT, KEY, LEFT, RIGHT, ADDRESS = (BASE + offset for offset in (0x20, 0x80, 0xA0, 0xC0, 0xE0))
AS_BYTES = 0x100
BUSY, FINISHED, FAILED = 1, 2, 4
COMPRESS, FIRST, NEXT, PREFIX, PRF, HASH768, HASH1024, XMSS_CHAIN, LMS_CHAIN, LMS_CHAIN_192, LEAF = range(1, 12)
LONG_CHAIN = LMS_CHAIN | 255 << 16


@pytest.fixture
def system():
    with System("leaf") as running:
        yield running


def put(system, bank, data):
    for i, (word,) in enumerate(struct.iter_unpack(">I", data)):
        system.write(bank + 4 * i, word)


def wait(system):
    while (status := system.read(STATUS)) == BUSY:
        pass
    return status


def result(system, command):
    system.write(COMMAND, command)
    assert wait(system) == FINISHED
    digest = b"".join(system.read(RESULT + 4 * i).to_bytes(4) for i in range(8))
    assert system.read(AS_BYTES + RESULT).to_bytes(4, "little") == digest[:4]
    return digest


@pytest.mark.parametrize(("design", "last"), list(zip(DESIGNS[1:], (NEXT, HASH1024, LMS_CHAIN_192, LEAF), strict=True)))
def test_each_design_names_its_engines_and_refuses_the_commands_of_others(design, last):
    with System(design) as system:
        assert system.read(IDENTITY).to_bytes(4) == b"HBS" + bytes([DESIGNS.index(design)])
        for command in 0, *range(last + 1, 16):
            system.write(CLEAR, 1)
            result(system, FIRST if design == "sha256" else PREFIX)
            system.write(COMMAND, command)
            assert system.read(STATUS) == FINISHED | FAILED


@pytest.mark.parametrize("domain", range(8))
def test_keyed_hashes_pad_in_hardware_in_every_domain(system, domain):
    key, left, right, address = (sha256(bytes([domain, i])).digest() for i in range(4))
    put(system, KEY, key + left + right + address)
    assert result(system, HASH768 | domain << 4) == rfc_model.keyed(domain, key, left)
    result(system, PREFIX)
    assert result(system, HASH1024 | domain << 4) == rfc_model.keyed(domain, key, left + right)
    assert result(system, PRF) == rfc_model.keyed(rfc_model.PRF, key, address)


def test_a_chain_of_no_steps_gives_its_value_back(system):
    put(system, LEFT, bytes(range(32)))
    assert result(system, LMS_CHAIN | 9 << 8 | 9 << 16) == bytes(range(32))


@pytest.mark.parametrize(
    ("address", "word"),
    [
        pytest.param(COMMAND, PRF, id="PRF without a prefix"),
        pytest.param(COMMAND, XMSS_CHAIN | 15 << 16, id="XMSS chain without a prefix"),
        pytest.param(COMMAND, LEAF, id="leaf without a prefix"),
        pytest.param(COMMAND, NEXT, id="next block without a first"),
        pytest.param(COMMAND, LMS_CHAIN | 2 << 8 | 1 << 16, id="chain that runs backwards"),
        pytest.param(STATUS, 0, id="read-only status"),
        pytest.param(RESULT, 0, id="read-only result"),
        pytest.param(BASE + 0x40, 0, id="no register"),
    ],
)
def test_a_refused_write_fails_every_command_until_cleared(system, address, word):
    system.write(address, word)
    assert system.read(STATUS) == FAILED
    system.write(COMMAND, FIRST)
    assert system.read(STATUS) == FAILED
    system.write(CLEAR, 1)
    put(system, LEFT, b"\x80\0\0\0")
    assert result(system, FIRST) == sha256(b"").digest()


@pytest.mark.parametrize("address", [COMMAND, KEY, LEFT, RIGHT, ADDRESS])
def test_a_write_during_a_command_is_an_error_and_withholds_the_result(system, address):
    system.write(COMMAND, LONG_CHAIN)
    system.write(address, FIRST)
    assert system.read(STATUS) == BUSY | FAILED
    while system.read(STATUS) & BUSY:
        pass
    assert system.read(RESULT) == 0


def test_clear_aborts_a_command_and_forgets_the_prefix(system):
    result(system, PREFIX)
    system.write(COMMAND, LONG_CHAIN)
    system.write(CLEAR, 1)
    assert {system.read(STATUS) for _ in range(20)} == {0}
    system.write(COMMAND, PRF)
    assert system.read(STATUS) == FAILED


@pytest.mark.parametrize("address", [KEY, AS_BYTES + KEY, RESULT])
def test_secrets_cannot_be_read_while_a_leaf_is_computed(system, address):
    put(system, KEY, b"\xff" * 32)
    result(system, PREFIX)
    system.write(COMMAND, LEAF)
    assert system.read(address) == 0
    assert system.read(STATUS) == BUSY | FAILED


def test_the_driver_leaves_no_secret_seed_behind(system):
    assert system.leaf(Tree("xmss", 1, 0, b"\x01" * 32), 0, b"\xff" * 32).status == Status.READY
    assert result(system, HASH1024) == sha256(bytes(128)).digest()
