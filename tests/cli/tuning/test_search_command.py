"""hbsign search, alone and between sign --export-job and sign --results."""

import hashlib
import json
import signal
import time
from pathlib import Path

import pytest

from cli.tuning.jobs import chain_steps, sha256_job
from harness.process import run

SIGN = ("sign", "--key", "key", "file", "--request-id", "r1")


def brute_force(before, after, counters):
    return min((chain_steps(hashlib.sha256(before + c.to_bytes(8) + after).digest()), c) for c in counters)


def exported(hbsign, params="5/4", *options):
    hbsign.keygen("key", params, "--experimental")
    hbsign.write("file", "firmware\1" * 20)
    hbsign(*SIGN, *options, "--export-job", "job.json", "--experimental")
    return json.loads(hbsign.read("job.json"))


def results(*names):
    return [argument for name in names for argument in ("--results", name)]


@pytest.mark.sanitized
@pytest.mark.parametrize("begin", [0, 2**32 - 1000, 2**64 - 3001])
def test_a_job_in_the_documented_format_finds_what_brute_force_does(hbsign, begin):
    job = sha256_job(b"a" * 70, b"b" * 9, begin, begin + 3000)
    found = json.loads(hbsign("search", "-", "-o", "-", stdin=job.encode()).output)
    expected = brute_force(b"a" * 70, b"b" * 9, range(begin, begin + 3000))
    assert (found["chain_steps"], int(found["counter"], 16)) == expected
    assert not hbsign.store.exists()


@pytest.mark.parametrize("first", [0, 1])
def test_shards_cover_the_job_whether_counted_from_0_or_1(hbsign, first):
    hbsign.write("job", sha256_job(b"", b"", 0, 1000))
    found = [hbsign.json("search", "job", "--shard", f"{i}/7", "-o", f"r{i}") for i in range(first, first + 7)]
    assert sum(shard["trials"] for shard in found) == 1000
    assert min((s["chain_steps"], int(s["counter"], 16)) for s in found) == brute_force(b"", b"", range(1000))


@pytest.mark.parametrize(
    ("params", "options"),
    [
        ("5/4", ()),
        ("5/4,5/2", ("--tune-in", "randomizer")),
        ("5/8", ("--format", "cms")),
        ("XMSSMT-SHAKE_20/4_256", ("--format", "image")),
        ("XMSS_SIMPLE-GIMLI-H5", ()),
    ],
)
def test_gnu_parallel_finds_the_winner_of_the_whole_job(hbsign, params, options):
    options = ("--tune", 14, *options)
    exported(hbsign, params, *options)
    shard = (hbsign.binary, "search", "job.json", "--shard", "{}/5", "-o", "r{}.json", "--threads", 1)
    no_store = hbsign.environment({"HBSIGN_STORE": None, "HBSIGN_WITNESS": None})
    run("parallel", "--halt", "now,fail=1", "-j", 2, *shard, ":::", *range(1, 6), cwd=hbsign.dir, env=no_store)

    signed = hbsign.json(*SIGN, *options, "--experimental", *results(*(f"r{i}.json" for i in range(1, 6))))
    whole = hbsign.json("search", "job.json", "-o", "whole.json")
    assert (signed["counter"], signed["chain_steps"]) == (whole["counter"], whole["chain_steps"])
    assert (signed["index"], signed["trials"]) == (0, 1 << 14)


@pytest.mark.sanitized
def test_missing_shards_are_named_and_need_accept_best(hbsign):
    exported(hbsign, "5/4", "--tune", 10)
    best = min(hbsign.json("search", "job.json", "--shard", f"{i}/4", "-o", f"r{i}")["chain_steps"] for i in (0, 2))
    call = (*SIGN, "--tune", 10, *results("r2", "r0", "r2"))
    assert "512 of the job's 1024 counters; the first missing is 256" in hbsign.json(*call, code=2)["error"]
    signed = hbsign.json(*call, "--accept-best")
    assert (signed["index"], signed["trials"], signed["chain_steps"]) == (0, 512, best)


@pytest.mark.sanitized
def test_false_results_are_refused_and_the_index_still_signs(hbsign):
    job = exported(hbsign, "5/4", "--tune", 10)
    hbsign("search", "job.json", "-o", "good")
    good = json.loads(hbsign.read("good"))
    beyond = f"{1 << 11:016x}"
    for change, cause in [
        ({"chain_steps": good["chain_steps"] - 15}, "does not give"),
        ({"job": "00" * 32}, "another job"),
        ({"counter": job["end"]}, "outside the range"),
        ({"counter": job["end"], "next": beyond, "end": beyond}, "outside the job's counters"),
        ({"chain_steps": 2**32 + good["chain_steps"]}, "chain_steps"),
        ({"format": job["format"]}, "other kind"),
    ]:
        hbsign.write("bad", json.dumps(good | change))
        assert cause in hbsign.json(*SIGN, "--tune", 10, *results("good", "bad"), code=2)["error"]
    assert not (hbsign.dir / "file.tuned.sig").exists()
    assert hbsign.json(*SIGN, "--tune", 10, *results("good"))["index"] == 0


@pytest.mark.sanitized
def test_a_bad_job_is_refused_with_its_cause(hbsign):
    text = sha256_job(b"abc", b"", 0, 100)
    job = json.loads(text)
    edits = [
        ({"version": 2}, "does not know"),
        ({"hash": "md5"}, "unknown hash"),
        ({"digest_size": 64}, "no parameter set"),
        ({"digit_bits": 3}, "no parameter set"),
        ({"digit_bits": 2**32 + 4}, "digit_bits"),
        ({"state": "00"}, "wrong size"),
        ({"absorbed": 63}, "impossible length"),
        ({"absorbed": -64}, "absorbed"),
        ({"remaining": "0g"}, "remaining"),
        ({"remaining": "00" * (2**17 + 1)}, "too many bytes"),
        ({"counter_offset": 4}, "outside its bytes"),
        ({"counter_offset": 2**64 - 4}, "outside its bytes"),
        ({"end": job["begin"]}, "no counter"),
        ({"end": 100}, '"end"'),
        ({"remaining": "ff" + job["remaining"][2:]}, "damaged"),
    ]
    cases = [(json.dumps(job | change), cause) for change, cause in edits]
    cases += [(bad, "JSON") for bad in ("", text[:-1], text + "x", "[]", "[" * 100_000, '{"\udcff": 1}')]
    for bad, cause in cases:
        hbsign.write("job", bad.encode(errors="surrogateescape"))
        refusal = hbsign.json("search", "job", "-o", "out", code=2)
        assert cause in refusal["error"] and refusal["hint"]
    hbsign("search", "missing", "-o", "out", code=2)
    assert not (hbsign.dir / "out").exists()


@pytest.mark.sanitized
def test_a_shard_that_does_not_exist_is_refused(hbsign):
    hbsign.write("job", sha256_job(b"", b"", 0, 100))
    for shard in ("", "1", "1/", "/2", "0/0", "5/4", "-1/4", "1/4/2", "1/101", f"1/{2**64}"):
        assert hbsign.json("search", "job", f"--shard={shard}", "-o", "out", code=2)["hint"]


def test_only_the_shards_own_result_is_replaced_without_force(hbsign):
    hbsign.write("job", sha256_job(b"", b"", 0, 100))
    first = hbsign.json("search", "job", "--shard", "1/2", "-o", "out")
    assert hbsign.json("search", "job", "--shard", "1/2", "-o", "out") == first
    for taken in ("out", "job"):
        before = hbsign.read(taken)
        hbsign("search", "job", "--shard", "2/2", "-o", taken, code=2)
        assert hbsign.read(taken) == before
    assert hbsign.json("search", "job", "--shard", "2/2", "-o", "out", "--force") != first


def wait_for_a_second_thread(process):
    while len(list(Path(f"/proc/{process.popen.pid}/task").iterdir())) < 2:
        assert process.popen.poll() is None
        time.sleep(0.001)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_search_resumes_to_the_same_result(hbsign, stop):
    hbsign.write("job", sha256_job(b"", b"", 0, 1 << 25))
    process = hbsign.start("search", "job", "-o", "out", "--threads", 2, env={"HBSIGN_KERNEL": "portable"})
    wait_for_a_second_thread(process)
    process.popen.send_signal(stop)
    process.wait(code=130)
    assert 0 < int(json.loads(hbsign.read("out"))["next"], 16) < 1 << 25

    assert "resuming" in hbsign("search", "job", "-o", "out", "-v").stderr
    hbsign("search", "job", "-o", "unbroken")
    assert hbsign.read("out") == hbsign.read("unbroken")
