"""A batch of several groups, on a machine that is short of something or stops it."""

import signal

import pytest

from crash.shim import pretend
from harness.postgres import wait_until


def new_batch(hbsign, count, params="10/1"):
    hbsign.keygen("key", params)
    return "sign", "--key", "key", *(hbsign.write(f"file{number}", str(number)).name for number in range(count))


def written(hbsign, suffix="sig"):
    return len(list(hbsign.dir.glob(f"*.{suffix}")))


@pytest.mark.parametrize("want", ["no_threads", "full_temp"])
def test_a_batch_needs_no_second_thread_and_no_temporary_folder(hbsign, want):
    hbsign(*new_batch(hbsign, 600), env=pretend(**{want: 1}))
    assert written(hbsign) == 600


def test_near_the_limit_on_open_files_a_batch_succeeds_or_spends_nothing(hbsign):
    call = (*new_batch(hbsign, 300, "10/1,10/1"), "--force")
    signed = 0
    for limit in (*range(308, 320), 345, 360):
        result = hbsign(*call, under=["prlimit", f"--nofile={limit}"], code=None)
        assert result.code == 0 or (signed == 0 and "ulimit -n" in result.stderr), result.stderr
        signed += 300 * (result.code == 0)
        assert hbsign.json("status", "key")["next_index"] == signed
    assert 0 < signed < 14 * 300 and written(hbsign) == 300


def test_an_interrupted_batch_writes_what_it_has_recorded(hbsign):
    process = hbsign.start(*new_batch(hbsign, 3000, "10/4,10/4"), "-q", "--format", "image", "--input-format", "bin")
    wait_until(lambda: written(hbsign, "img") > 0, "the first image")
    process.popen.send_signal(signal.SIGTERM)
    process.wait(code=130)
    assert hbsign.json("audit", "key")["signatures"] - written(hbsign, "img") in (0, 1)


def test_a_batch_that_is_interrupted_in_its_first_group_writes_that_group(hbsign):
    """A long wait for the passphrase must not make the first file go alone."""
    hbsign.env["HBSIGN_PASSPHRASE"] = "correct horse battery staple"
    hbsign("keygen", "key", "--params", "10/8")
    files = [hbsign.write(f"file{number}", str(number)).name for number in range(500)]
    process = hbsign.start("-v", "sign", "--key", "key", "--format", "image", "--input-format", "bin", *files)
    assert any(b"reserved index 20" in line for line in process.popen.stderr)
    process.popen.send_signal(signal.SIGTERM)
    process.wait(code=130)
    recorded = hbsign.json("audit", "key")["signatures"]
    assert recorded >= 20 and recorded - written(hbsign, "img") in (0, 1)  # A group of one may be cut short.
