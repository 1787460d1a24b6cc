"""The research variants, through the command, against the model and on the Cortex-M4 build."""

import pytest
from elftools.elf.elffile import ELFFile

from device.variants import cortex_m4, model
from device.variants.comparison import paper_figures
from device.variants.model import VARIANTS, Variant
from harness import vectors


@pytest.fixture(scope="module")
def device():
    return cortex_m4.Device()


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def test_the_models_primitives_match_their_vectors():
    def permuted(permute, state):
        return permute(model.np.frombuffer(bytes.fromhex(state), "<u4").reshape(-1, 1)).tobytes().hex()

    folder = vectors.third_party("primitives")
    for vector in vectors.read(folder / "keccak-f800.jsonl"):
        assert permuted(lambda words: model.keccak800(22, words), vector["input"]) == vector["output"]
    for vector in vectors.read(folder / "gimli-hash-lwc.jsonl")[:40]:
        (digest,) = Variant("LMS_W4", "GIMLI", 5, 1).hashes([bytes.fromhex(vector["message"])])
        assert digest.hex() == vector["digest"]


def test_the_variants_are_listed_only_when_asked_for(hbsign):
    assert not any(record["experimental"] for record in hbsign("params", "--json").records)
    listed = hbsign("params", "--json", "--experimental").records
    assert {record["params"] for record in listed if record["experimental"]} == set(map(str, VARIANTS))


def case(variant):
    """CI runs every design with every hash at height 5, and the taller shapes with SHA-256."""
    slow = variant.height > 5 and variant.hash != "SHA256"
    return pytest.param(variant, id=str(variant), marks=[pytest.mark.slow] if slow else [])


@pytest.mark.parametrize("variant", [case(variant) for variant in VARIANTS])
def test_a_tuned_signature_passes_everywhere_and_a_tampered_one_nowhere(hbsign, device, variant):
    hbsign.keygen("key", str(variant), "--experimental")
    index = (1 << variant.height) - 11  # Both left and right turns, in a tree that is not the first.
    hbsign("key", "advance", "key", "--to", index, "--experimental")
    hbsign.write("file", bytes(range(VARIANTS.index(variant))))
    signed = hbsign.json("sign", "--key", "key", "file", "--tune", 8, "--experimental")
    hbsign("pubkey", "key", "--format", "raw", "-o", "raw", "--experimental")
    key, message, signature = map(hbsign.read, ("raw", "file.tuned", "file.tuned.sig"))

    assert variant.verify(key, message, signature) == signed["chain_steps"]
    device.check(variant.scheme, key, message, signature, valid=True)
    verdict = hbsign.json("verify", "--pub", "key.pub", "file.tuned", "--experimental")
    assert (verdict["params"], verdict["index"]) == (str(variant), index)

    tampered = [(flipped(message, 0), signature)]
    tampered += [(message, flipped(signature, at)) for at in (100, len(signature) - 1)]
    for bad_message, bad_signature in [*tampered, (message, signature[:-1])]:
        hbsign.write("bad", bad_message)
        hbsign.write("bad.sig", bad_signature)
        hbsign("verify", "--pub", "key.pub", "bad", "--experimental", code=1)
    device.check(variant.scheme, key, *tampered[VARIANTS.index(variant) % 3], valid=False)
    if variant.hash == "SHA256":
        assert [variant.verify(key, *pair) for pair in tampered] == [None] * 3


@pytest.mark.parametrize("variant", [v for v in VARIANTS if (v.height, v.layers) == (10, 1)], ids=str)
def test_one_tree_takes_no_more_modelled_cycles_than_the_papers_board_at_either_height(variant):
    """Height 10 costs more than height 5, so it stands for both. A set that the paper lacks meets its nearest."""
    name = str(variant).replace("SIMPLE_PRE-SHAKE256", "SIMPLE-SHAKE256")
    limit = min(paper_figures()[row]["verify"] for row in (name, name.replace("-H10", "-H5")))
    assert cortex_m4.typical_cost(variant).cycles <= limit


@pytest.mark.sanitized
@pytest.mark.parametrize("name", ["XMSS_SIMPLE_PRE-KECCAK800_12-H5", "lms_w4-gimli-h5"])
def test_without_the_flag_every_command_exits_2_and_spends_nothing(hbsign, name):
    refusal = hbsign.json("keygen", "key", "--params", name, "--no-passphrase", code=2)
    assert "--experimental" in refusal["hint"]
    hbsign("estimate", "--params", name, code=2)
    hbsign.keygen("key", name, "--experimental")
    hbsign.write("file", "firmware")
    hbsign("sign", "--key", "key", "file", code=2)
    assert hbsign.json("--experimental", "sign", "--key", "key", "file")["index"] == 0
    hbsign("verify", "--pub", "key.pub", "file", code=2)
    hbsign("verify", "--pub", "key.pub", "file", "--experimental")


def test_device_images_hold_no_variant_and_do_not_change_when_variants_are_built():
    def contents(folder):
        with (folder / "meter-all.elf").open("rb") as file:
            elf = ELFFile(file)
            names = {symbol.name for symbol in elf.get_section_by_name(".symtab").iter_symbols()}
            return names, [segment.data() for segment in elf.iter_segments("PT_LOAD")]

    names, segments = contents(cortex_m4.build("meter-all", variants=False))
    assert "hbs_sha256" in names
    assert not {"hbs_variant_sets", "hbs_gimli", "hbs_keccak_p800", "hbs_xmss_simple_construction"} & names
    assert contents(cortex_m4.build("meter-all"))[1] == segments
