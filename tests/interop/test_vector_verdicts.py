"""Every signature vector gets the right verdict from `hbsign verify`."""

import pytest

from harness import vectors


def wrong_verdicts(hbsign, cases):
    wrong = []
    for vector in cases:
        for name in ("public_key", "message", "signature"):
            hbsign.write(name, bytes.fromhex(vector[name]))
        scheme = vector["scheme"]
        result = hbsign(
            "verify", "--json", "--pub", "public_key", "--scheme", scheme, "message", "--sig", "signature", code=None
        )
        if result.code != (0 if vector["valid"] else 1) or result.record["valid"] != vector["valid"]:
            wrong.append(f"{vector['id']}: {result}")
    return wrong


@pytest.mark.sanitized
@pytest.mark.parametrize("scheme", ["lms", "hss", "xmss", "xmssmt"])
def test_the_projects_own_vectors_get_the_right_verdict(hbsign, scheme):
    cases = vectors.read(vectors.OWN / "verify" / f"{scheme}.jsonl")
    assert {vector["valid"] for vector in cases} == {True, False}
    assert wrong_verdicts(hbsign, cases) == []


def test_all_third_party_vectors_get_the_right_verdict(hbsign):
    cases = vectors.read(vectors.third_party("verify"))
    assert len(cases) >= 1025
    assert wrong_verdicts(hbsign, cases) == []
