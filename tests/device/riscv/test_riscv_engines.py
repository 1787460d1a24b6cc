"""The engines with their drivers, and the RV32 assembly, against hashlib on seeded random inputs."""

import dataclasses
import random
from hashlib import sha256

import pytest

from device.riscv import rfc_model
from device.riscv.synthesis import yosys
from device.riscv.system import DESIGNS, PORT, RTL, Fault, Status, System, Tree, vexriscv
from harness.process import run

LMS_TYPES = {32: (6, 4), 24: (11, 8)}  # H10/W8, by n.


@pytest.fixture(scope="module", params=DESIGNS)
def system(request):
    with System(request.param) as running:
        yield running


@pytest.fixture
def leaf_system():
    with System("leaf") as running:
        yield running


@pytest.fixture
def rng(request):
    return random.Random(request.node.name)


def xmss_tree(rng):
    return Tree("xmssmt", 1, 0, rng.randbytes(32), rng.getrandbits(32), rng.getrandbits(64))


def lms_tree(rng, n):
    return Tree("lms", *LMS_TYPES[n], rng.randbytes(16))


def output(reply):
    assert reply.status == Status.READY
    return reply.output


def step_ranges(rng, last):
    return [range(last), range(1), range(last - 1, last), range(3, 3)] + [
        range(*sorted(rng.sample(range(last + 1), 2))) for _ in range(6)
    ]


def test_a_stream_gives_sha256_at_every_length_around_the_padding(system, rng):
    for size in [*range(0, 130), 1000]:
        n = rng.choice([24, 32])
        message, cut = rng.randbytes(size), rng.randint(0, size)
        system.misalignment = rng.randrange(4)
        assert output(system.hash(lms_tree(rng, n), message[:cut], message[cut:])) == sha256(message).digest()[:n]


def test_xmss_chains_follow_the_rfc_as_the_seed_changes(system, rng):
    for steps in step_ranges(rng, 15):
        system.misalignment = rng.randrange(4)
        arguments = xmss_tree(rng), rng.getrandbits(32), rng.randrange(67), steps, rng.randbytes(32)
        assert output(system.chain(*arguments)) == rfc_model.xmss_chain(*arguments)


@pytest.mark.parametrize("n", LMS_TYPES)
def test_lms_chains_follow_the_rfc(system, rng, n):
    for steps in step_ranges(rng, 255)[:6]:
        system.misalignment = rng.randrange(4)
        arguments = lms_tree(rng, n), rng.getrandbits(32), rng.getrandbits(16), steps, rng.randbytes(n)
        assert output(system.chain(*arguments)) == rfc_model.lms_chain(*arguments)


def test_xmss_nodes_follow_the_rfc(system, rng):
    for _ in range(12):
        system.misalignment = rng.randrange(4)
        arguments = xmss_tree(rng), rng.randint(1, 20), rng.getrandbits(32), rng.randbytes(32), rng.randbytes(32)
        assert output(system.parent(*arguments)) == rfc_model.xmss_parent(*arguments)


def test_leaf_follows_the_rfc_within_the_cycles_of_wang_et_al(leaf_system, rng):
    for leaf_system.misalignment in range(4):
        arguments = xmss_tree(rng), rng.getrandbits(32), rng.randbytes(32)
        reply = leaf_system.leaf(*arguments)
        assert output(reply) == rfc_model.xmss_leaf(*arguments)
        assert reply.cycles <= 306_000


def test_leaf_reproduces_the_leaves_of_a_key_made_by_hbsign(leaf_system, hbsign, rng):
    # XMSSMT-SHA2_20/4_256, whose trees have 32 leaves. An import checks the root, which only the seeds decide.
    secret_seed, secret_prf, public_seed = (rng.randbytes(32) for _ in range(3))
    top = Tree("xmssmt", 2, 0, public_seed, layer=3)
    nodes = [rfc_model.xmss_leaf(top, index, secret_seed) for index in range(32)]
    for height in range(1, 6):
        nodes = [rfc_model.xmss_parent(top, height, i, *nodes[2 * i : 2 * i + 2]) for i in range(len(nodes) // 2)]
    oid, public = top.type.to_bytes(4), nodes[0] + public_seed
    hbsign.write("key.bin", oid + public + oid + bytes(3) + secret_seed + secret_prf + public)
    hbsign("init")
    hbsign("key", "import", "key", "key.bin", "--from", "xmss-reference", "--no-passphrase", "--margin", 0)

    # On each layer, an authentication path starts with the sibling of the leaf that signed.
    for index in range(2):
        hbsign("sign", "--key", "key", hbsign.write(f"message{index}", rng.randbytes(32)))
        signature = hbsign.read(f"message{index}.sig")
        for layer in range(4 if index == 0 else 1):
            path = 3 + 32 + layer * (67 + 5) * 32 + 67 * 32
            reply = leaf_system.leaf(dataclasses.replace(top, layer=layer), index ^ 1, secret_seed)
            assert output(reply) == signature[path : path + 32]


@pytest.mark.parametrize("fault", Fault)
def test_a_faulty_leaf_engine_gives_no_leaf_and_recovers(leaf_system, rng, fault):
    arguments = xmss_tree(rng), 7, rng.randbytes(32)
    leaf_system.inject(fault, 2)  # The first command stores the prefix.
    reply = leaf_system.leaf(*arguments)
    assert (reply.status, reply.output) == (Status.HASH_FAILED, bytes(32))
    assert output(leaf_system.leaf(*arguments)) == rfc_model.xmss_leaf(*arguments)


def test_leaf_is_unsupported_without_its_engine_or_for_other_sets(leaf_system, rng):
    with System("chain") as smaller:
        assert smaller.leaf(xmss_tree(rng), 0, bytes(32)).status == Status.UNSUPPORTED
    for tree in lms_tree(rng, 32), Tree("xmss", 7, 0, bytes(32)), Tree("xmss", 13, 0, bytes(24)):
        assert leaf_system.leaf(tree, 0, bytes(32)).status == Status.UNSUPPORTED


@pytest.mark.parametrize("engines", range(len(DESIGNS)))
def test_the_system_is_verilog_2005_that_passes_all_of_verilators_lint(engines):
    options = ["--lint-only", "-Wall", "--default-language", "1364-2005", f"-I{PORT}/rtl", f"-GENGINES={engines}"]
    sources = [PORT / "sim/vexriscv.vlt", *RTL, vexriscv()]
    assert run("verilator", *options, "--top-module", "hbs_system", *sources).stderr == ""


@pytest.mark.parametrize("engines", range(1, len(DESIGNS)))
def test_the_accelerator_elaborates_in_yosys_with_no_latch_loop_or_undriven_wire(engines):
    yosys("hbs_accelerator", engines, "proc; flatten; check -assert; select -assert-none t:$dlatch")
