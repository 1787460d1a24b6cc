"""hbsign params and hbsign estimate, against the reference model, the paper and real signatures."""

from statistics import mean

import pytest

from harness.params import type_codes
from tuning_model import best_of, cost_counts


@pytest.mark.parametrize(
    ("params", "digest_bits", "digit_bits"),
    [
        ("5/1", 256, 1),
        ("5/2", 256, 2),
        ("5/1,5/4", 256, 4),
        ("5/8", 256, 8),
        ("XMSSMT-SHA2_20/4_192", 192, 4),
        ("XMSSMT-SHAKE_20/4_512", 512, 4),
    ],
)
def test_chain_steps_are_those_of_the_reference_model(hbsign, params, digest_bits, digit_bits):
    counts = cost_counts(digest_bits, digit_bits)
    for t in (10, 63):
        estimate = hbsign.json("estimate", "--params", params, "--tune", t, "--threads", 1)
        figures = (estimate["expected_chain_steps"], estimate["chain_steps_deviation"])
        assert figures == pytest.approx(best_of(counts, 1 << t), abs=1e-4)
        assert estimate["untuned_chain_steps"] == pytest.approx(best_of(counts, 1)[0])
        assert estimate["worst_chain_steps"] == max(counts)
        assert figures[0] < estimate["likely_worst_chain_steps"] < max(counts)


@pytest.mark.parametrize(("t", "upper", "average"), [(10, 405.43, 382.93), (21, 340.68, 318.18), (27, 313.04, 290.54)])
def test_theorem_4_gives_the_figures_of_the_papers_table(hbsign, t, upper, average):
    estimate = hbsign.json("estimate", "--params", "XMSS-SHA2_10_256", "--tune", t, "--threads", 1)
    assert estimate["theorem4_upper_chain_steps"] == pytest.approx(upper, abs=0.01)
    assert estimate["theorem4_chain_steps"] == pytest.approx(average, abs=0.01)


@pytest.mark.parametrize("params", ["10/4", "XMSS-SHA2_10_256"])
def test_real_signatures_have_the_estimated_size_and_the_models_mean(hbsign, params):
    hbsign.keygen("key", params)
    files = [hbsign.write(f"f{number}", str(number)) for number in range(100)]
    signed = hbsign("sign", "--json", "--key", "key", "--tune", 12, *files).records
    expected, deviation = best_of(cost_counts(256, 4), 1 << 12)
    assert abs(mean(record["chain_steps"] for record in signed) - expected) < 6 * deviation / 10

    estimate = hbsign.json("estimate", "--params", params)
    assert estimate["signature_size"] == len(hbsign.read("f0.tuned.sig"))
    assert estimate["capacity"] == signed[-1]["remaining"] + len(files)


def test_a_time_budget_becomes_a_number_of_trials(hbsign):
    estimate = hbsign.json("estimate", "--params", "25/4,5/4", "--tune-time", "2h")
    assert estimate["trials"] == pytest.approx(7200 * estimate["trials_per_second"], rel=1e-3)
    assert estimate["expected_chain_steps"] == pytest.approx(best_of(cost_counts(256, 4), estimate["trials"])[0])
    assert estimate["keygen_seconds"] > estimate["lower_trees_seconds"] > 0
    assert not hbsign.store.exists()


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "arguments",
    [
        ("estimate", "--params", "15/3"),
        ("estimate", "--tune", 64),
        ("estimate", "--tune", 3, "--tune-time", "1s"),
        ("estimate", "--tune-time", "soon"),
        ("estimate", "--params", "XMSS-SHAKE_10_256", "--device", "cuda"),
        ("params", "md5"),
        ("params", "5/4,XMSS-SHA2_10_256"),
        ("params", "XMSS_SIMPLE-GIMLI-H5"),
    ],
)
def test_bad_usage_exits_2_with_a_remedy(hbsign, arguments):
    assert hbsign.json(*arguments, code=2)["hint"]


def test_params_lists_every_standard_set_and_filters_them(hbsign):
    names = [record["params"] for record in hbsign("params", "--json").records]
    assert len(set(names)) == 80 + 21 + 56
    assert all(type_codes(name) for name in names)
    assert len(hbsign("params", "--json", "xmss-shake256").records) == 6
    assert len(hbsign("params").stdout.splitlines()) == len(names) + 1
    two_levels = hbsign.json("params", "10/4,10/4")
    assert (two_levels["signature_size"], two_levels["capacity"]) == (5076, 1 << 20)
