"""The manual's links lead somewhere, and its first page can be followed as written."""

import re

from harness import ROOT
from harness.process import run


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_page_and_a_heading():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_getting_started_runs_as_written(hbsign):
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/getting-started.md").read_text(), re.DOTALL))
    hbsign.store = hbsign.witness = None
    hbsign.write("firmware.bin", bytes(5000))
    path = f"{hbsign.binary.parent}:{hbsign.env['PATH']}"
    run(
        "bash",
        "-ec",
        script,
        cwd=hbsign.dir,
        env=hbsign.environment({"PATH": path, "HBSIGN_PASSPHRASE": "correct horse"}),
    )
    assert hbsign.json("audit", "release")["signatures"] == 4
