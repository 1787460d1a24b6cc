"""What the project's own vectors rest on is itself held to the third-party ones."""

import json

import pytest

from harness import params, vectors
from harness.xmss_model import XmssKey


def test_the_harness_numbers_every_set_as_the_registries_do():
    registry = json.loads(vectors.third_party("registry.json").read_text())
    for kind in ("lms", "lmots", "xmss", "xmssmt"):
        assert getattr(params, kind.upper()) == {entry["name"]: entry["code"] for entry in registry[kind]}


@pytest.mark.parametrize(
    "name", [f"XMSSMT-{family}_20/4_{bits}" for family, bits in params.XMSS_HASHES] + ["XMSS-SHA2_10_192"]
)
def test_the_xmss_model_reproduces_a_third_party_key_and_signature(name):
    candidates = [v for v in vectors.read(vectors.third_party("keygen")) if v.get("params") == name]
    vector = next(v for v in candidates if "signature" in v)
    key = XmssKey(name, *(bytes.fromhex(vector[seed]) for seed in ("sk_seed", "sk_prf", "pub_seed")))
    assert key.public_key.hex() == vector["public_key"]
    assert key.sign(vector["index"], bytes.fromhex(vector["message"])).hex() == vector["signature"]
