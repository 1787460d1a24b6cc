"""Exit 0 means that the work was done, and messages say what to do."""

import pytest

from cli.steps import sign
from harness.process import run


@pytest.mark.parametrize("stray", [["--version", "1.2.3"], ["--version"], ["--help"], ["-h"]])
@pytest.mark.parametrize("call", [("verify", "--pub", "key.pub", "--format", "image"), ("sign", "--key", "key")])
def test_a_stray_option_does_not_pass_for_a_verdict(hbsign, call, stray):
    hbsign.keygen()
    hbsign.write("junk", "junk")
    for words in [*call, *stray, "junk"], [*stray[:1], *call, "junk"]:
        assert ("--image-version" in hbsign(*words, code=2).stderr) == (stray[0] == "--version")


def test_an_audit_counts_what_it_could_not_check(hbsign):
    hbsign.keygen()
    image = hbsign.read(sign(hbsign, "a", "--format", "image")["signature_file"])
    files = ["a.img", hbsign.write("bad.img", image[:512] + b"?" + image[513:]), hbsign.write("other.zip", "PK")]
    summary = hbsign("audit", "key", *files, "--json", code=1).records[-1]
    assert (summary["clean"], summary["unverified"]) == (False, 2)
    shown = hbsign("audit", "key", *files, code=1)
    assert "could not be checked: 2" in shown.stderr and "clean" not in shown.stdout


@pytest.mark.parametrize(
    "call",
    [
        ("sign", "--key", "key", "key.pub", "--tune", 60),
        ("keygen", "big", "--params", "LMS_SHAKE_M32_H25/LMOTS_SHAKE_N32_W8", "--no-passphrase"),
    ],
)
def test_long_work_is_announced_without_a_terminal(hbsign, call):
    hbsign.keygen()
    process = hbsign.start("-q", "--threads", 1, *call)
    assert b"will take about" in process.popen.stderr.readline()


def test_formats_that_cannot_fit_are_refused_before_the_tree_is_built(hbsign):
    call = ("keygen", "key", "--params", "XMSS-SHAKE_20_512", "--formats", "cms", "--no-passphrase", "--threads", 1)
    assert "CMS" in hbsign.start(*call).wait(code=2).stderr


@pytest.mark.parametrize("options", [("--format", "cose"), ("--tune", 8, "--tune-in", "randomizer")])
def test_an_endless_pipe_is_refused_at_the_formats_limit(hbsign, options):
    hbsign.keygen()
    endless = ["prlimit", f"--fsize={100 << 20}", "sh", "-c", 'cat /dev/zero | "$@"', "sh"]
    assert "larger than" in hbsign("sign", "--key", "key", "-", "-o", "out", *options, under=endless, code=2).stderr


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig"])
def test_jobs_and_results_are_read_as_windows_saves_them(hbsign, encoding):
    hbsign.keygen()
    call = ("--tune", 8, "--request-id", "r")
    sign(hbsign, "a", *call, "--export-job", "job")
    hbsign("search", hbsign.write("saved", hbsign.read("job").decode().encode(encoding)), "-o", "result")
    sign(hbsign, "a", *call, "--results", hbsign.write("saved", hbsign.read("result").decode().encode(encoding)))


def test_an_empty_store_variable_is_refused_and_keygen_names_the_store(hbsign):
    keygen = ("keygen", "key", "--params", "5/4", "--no-passphrase")
    for variable in "HBSIGN_STORE", "HBSIGN_WITNESS":
        assert f"{variable} is set but empty" in hbsign(*keygen, env={variable: ""}, code=2).stderr
    made = hbsign(*keygen, env={"HBSIGN_STORE": None})
    assert f"{hbsign.home}/.local/share/hbsign/store.db" in made.stdout


def test_a_library_without_scrypt_is_not_worth_a_retry(hbsign):
    hbsign("keygen", "key", "--params", "5/4", env={"HBSIGN_PASSPHRASE": "correct horse"})
    source = hbsign.write("no_scrypt.c", "int EVP_PBE_scrypt(void) { return 0; }")  # As in FIPS mode.
    run("cc", "-shared", "-fPIC", "-o", source.with_suffix(".so"), source)
    env = {"HBSIGN_PASSPHRASE": "correct horse", "LD_PRELOAD": source.with_suffix(".so")}
    assert "FIPS" in hbsign("sign", "--key", "key", "key.pub", env=env, code=2).stderr


def test_help_is_found_by_either_word_order_and_fits_a_terminal(hbsign):
    text = hbsign("help", "key", "recover").stdout
    assert text == hbsign("key", "recover", "--help").stdout
    assert max(map(len, hbsign("help", "sign").stdout.partition("Examples:")[0].splitlines())) <= 80
    assert "Replace an output file" in hbsign("help", "sign").stdout


@pytest.mark.parametrize(
    "words, cause",
    [
        (("sign", "a", "--key", "k", "--key", "l"), "--key was given more than once"),
        (("sign", "a", "--key"), "--key needs a value"),
        (("sign", "a", "--key", "k", "--force=3"), "--force takes no value"),
        (("status", "a", "b"), "not expected: b"),
        (("status", "--device", "tpu"), '--device cannot be "tpu"'),
    ],
)
def test_bad_usage_is_told_in_our_own_words(hbsign, words, cause):
    assert hbsign.json(*words, code=2)["error"] == cause


def test_a_reader_that_leaves_early_is_no_error_to_report(hbsign):
    gone = ["bash", "-c", 'exec > >(exit); wait $!; exec "$@"', "bash"]
    assert hbsign("params", under=gone, code=141).stderr == ""


def test_a_limited_key_says_which_format_would_do(hbsign):
    hbsign.keygen("key", "5/4", "--formats", "image")
    assert "--format image" in sign(hbsign, "a", code=2)["hint"]
