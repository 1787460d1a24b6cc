"""The manual's links lead somewhere, its examples run, and every command line in it parses."""

import os
import re
import shlex
import signal
from contextlib import suppress

import pytest

from harness import ROOT
from harness.process import Process

PAGES = {str(page.relative_to(ROOT)): page for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]}

# A comment "run", "run: exit N" or "run" with hidden lines, and the block that may stand right below it.
STEP = re.compile(r"^ *<!-- run(?:: exit (\d+))?(\s.*?)-->\n(?: *```sh\n(.*?)^ *```$)?", re.DOTALL | re.MULTILINE)
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
CALL = re.compile(
    r"(?:^|[|;&(`]|\$ |\bdo |\bthen )\s*(?:sudo |\w+=\S* )*(?:\S*/)?hbsign (?!=)([^|;&)`\n]*)", re.MULTILINE
)
STORED_LABELS = {"hbsign bundle", "hbsign search job 1", "hbsign seal FINGERPRINT", "hbsign mark FINGERPRINT"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_page_and_a_heading():
    broken = []
    for page in PAGES.values():
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def script_of(text):
    steps = STEP.findall(text)
    assert len(steps) == text.count("<!-- run"), "a mark is misspelled"
    for code, hidden, shown in steps:
        assert hidden.strip() or shown, "a mark has no sh block right below it"
        yield hidden
        yield f"code=0; {{\n{shown}}} || code=$?; test $code = {code}" if code else shown


def run_examples(user, text, code=0):
    user.store = user.witness = None
    for name in "firmware.bin", "app.bin":
        user.write(name, bytes(range(1, 251)) * 20)
    settings = {"PATH": f"{user.binary.parent}:{user.env['PATH']}", "HBSIGN_PASSPHRASE": "correct horse", "ROOT": ROOT}
    # Output goes to a file, since a background job would hold a pipe open.
    script = "\n".join(["exec >../output 2>&1", *script_of(text)])
    shell = Process(["bash", "-exo", "pipefail", "-c", script], cwd=user.dir, env=user.environment(settings))
    try:
        assert shell.wait(code=None).code == code, user.read("../output").decode(errors="replace")[-3000:]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.popen.pid, signal.SIGKILL)


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if "<!-- run" in page.read_text()])
def test_the_examples_run_as_written(hbsign, name):
    run_examples(hbsign, PAGES[name].read_text())


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("<!-- run -->\n```sh\nhbsign status\ntrue\n```\n", 2),
        ("<!-- run: exit 2 -->\n```sh\nhbsign status\n```\n```sh\nfalse\n```\n", 0),
        ("<!-- run: exit 2 -->\n```sh\nhbsign params\n```\n", 1),
        ("<!-- run\ntest -e missing\n-->\n", 1),
    ],
)
def test_an_example_that_goes_wrong_is_noticed(hbsign, text, code):
    run_examples(hbsign, text, code)


def command_lines(text):
    shell = [body for kind, body in FENCE.findall(text) if kind in ("sh", "console", "make")]
    spans = re.findall(r"`(hbsign [^`]*)`", FENCE.sub("", text))
    for code in [*shell, *(span.replace("\n", " ") for span in spans if span not in STORED_LABELS)]:
        code = re.sub(r"[$<]\((?!hbsign)[^()]*\)", "value", code.replace("\\\n", " "))
        for call in CALL.findall(code):
            with suppress(ValueError):  # A quoted operator has cut it short.
                words = shlex.split(re.sub(r"\s\d?[<>].*", "", call), comments=True)
                yield tuple(word for word in words if word not in ("...", "--help", "--", "--version", "COMMAND"))


def test_every_command_line_parses(hbsign):
    """An unknown option at its end keeps it from running, and must be the first thing to be refused."""
    lines = {words: name for name, page in PAGES.items() for words in command_lines(page.read_text())}
    assert len(lines) > 50
    wrong = []
    for words, name in lines.items():
        # In running text, a line may stop at an option's name. The mark is then its value, and the second one counts.
        error = hbsign.json(*words, "--end-mark", "--end-mark", code=2)["error"]
        if error != "not expected: --end-mark" and not re.search(r'cannot be "(--end-mark|[A-Z$].*)"', error):
            wrong.append(f"{name}: hbsign {shlex.join(words)}: {error}")
    assert not wrong, "\n".join(wrong)
