"""The installed manual pages and completions agree with --help, and work in man and in each shell."""

import os
import re
from pathlib import Path

import pytest

from harness import ROOT
from harness.process import run


@pytest.fixture(scope="module")
def share(binary, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", binary.parent, "--prefix", prefix)
    return prefix / "share"


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def test_every_command_has_a_clean_manual_page_with_all_its_options(share, hbsign):
    pages = {page.stem for page in (share / "man/man1").iterdir()}
    assert {"hbsign", "hbsign-sign", "hbsign-key-split", "hbsign-cert-self-sign"} <= pages
    env = os.environ | {"MANPATH": str(share / "man"), "MANWIDTH": "100", "LC_ALL": "C.UTF-8"}
    for page in pages:
        manual = run("man", "--warnings=w", page, env=env)
        assert manual.stderr == ""
        assert options_in(hbsign(*page.split("-", 2)[1:], "--help").stdout) <= options_in(manual.stdout), page
        assert set(re.findall(r"(hbsign[a-z-]*)\(1\)", manual.stdout)) <= pages


def bash(share, line, folder):
    script = """
        source "$1"; shift
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        $(complete -p hbsign | cut -d ' ' -f 3)
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    words = line.replace("=", " = ").split(" ")
    return run("bash", "-c", script, "bash", share / "bash-completion/completions/hbsign", *words, cwd=folder)


def zsh(share, line, folder):
    return run("zsh", "-f", Path(__file__).parent / "complete.zsh", share / "zsh/site-functions", line, cwd=folder)


def fish(share, line, folder):
    script = "source $argv[1]; complete --do-complete $argv[2] | cut -f 1 | string replace -r '.*=' ''"
    file = share / "fish/vendor_completions.d/hbsign.fish"
    env = {"PATH": os.environ["PATH"], "HOME": str(folder.parent)}
    return run("fish", "--no-config", "--command", f"{script}; true", file, line, cwd=folder, env=env)


@pytest.mark.parametrize("shell", [bash, zsh, fish])
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("hbsign key", {"key", "keygen"}),
        ("hbsign key re", {"recover", "retire"}),
        ("hbsign --store key ver", {"verify"}),
        ("hbsign sign --req", {"--request-id"}),
        ("hbsign sign --wit", {"--witness"}),
        ("hbsign key split --cou", {"--count"}),
        ("hbsign sign --format im", {"image"}),
        ("hbsign sign --format=im", {"image"}),
        ("hbsign sign --key key firm", {"firmware.bin"}),
        ("hbsign verify --pub firm", {"firmware.bin"}),
        ("hbsign sign --request-id firm", set()),
    ],
)
def test_tab_offers_commands_options_choices_and_files(share, hbsign, shell, line, offered):
    hbsign.write("firmware.bin", b"")
    result = shell(share, line, hbsign.dir)
    assert (set(result.stdout.split()), result.stderr) == (offered, "")


def test_help_and_manual_page_have_every_format_and_exit_code(share, hbsign):
    formats = (
        hbsign.json("verify", "x", "--format", "?", code=2)["hint"].removeprefix("choose").replace(",", "").split()
    )
    assert {"wolfboot", "infineon", *formats} - {"or"} <= set(re.findall(r"[\w-]+", hbsign("keygen", "--help").stdout))
    codes = re.findall(r"^\| (\d+) \|", (ROOT / "docs/commands.md").read_text(), re.MULTILINE)
    assert re.findall(r"^\.TP\n(\d+)$", (share / "man/man1/hbsign.1").read_text(), re.MULTILINE) == codes
    assert re.findall(r"^  (\d+) ", hbsign("--help").stdout, re.MULTILINE) == codes
