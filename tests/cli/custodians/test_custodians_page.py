"""The commands of docs/custodians.md run as written."""

import re
import tempfile
from pathlib import Path

import pexpect

from cli.custodians.people import passphrase
from cli.steps import status
from harness import ROOT
from harness.postgres import wait_until
from harness.process import Process, run


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/custodians.md").read_text(), re.DOTALL)


def with_hbsign(user):
    user.write("firmware.bin", bytes(5000))
    return user.environment({"PATH": f"{user.binary.parent}:{user.env['PATH']}"})


def test_a_team_gets_from_the_ceremony_to_the_auditors_record(hbsign):
    script = "".join(blocks("sh")).replace("keygen root", "keygen root --params 5/4")
    script = script.replace("$HEAD", "$(hbsign status root | sed -n 's/^head: *//p')")
    session = pexpect.spawn("bash", ["-ec", script], cwd=hbsign.dir, env=with_hbsign(hbsign), timeout=120)
    while session.expect([r'of custodian "(\w+)" for "root": ', pexpect.EOF]) == 0:
        session.sendline(passphrase(session.match.group(1).decode()))
    session.close()
    assert session.exitstatus == 0, session.before
    assert status(hbsign, "root")["custodians"] == ["security", "quality", "operations"]
    assert b"Release manager has left" in hbsign.read("root.log")


def test_a_passphrase_is_kept_in_age_and_in_a_tpm(hbsign):
    in_age, in_tpm = blocks("bash")
    run("bash", "-ec", in_age, cwd=hbsign.dir, env=with_hbsign(hbsign))
    assert in_tpm.count("systemd-creds") == in_tpm.count("--tpm2-device=auto") == 2

    def with_new_tpm(script, code):
        with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
            socket = Path(folder, "tpm")
            channels = ("--server", f"type=unixio,path={socket}", "--ctrl", f"type=unixio,path={socket}.ctrl")
            state = ("--tpmstate", f"dir={folder}", "--flags", "not-need-init,startup-clear")
            tpm = Process(["swtpm", "socket", "--tpm2", *channels, *state])
            try:
                wait_until(lambda: socket.exists() and Path(f"{socket}.ctrl").exists(), "swtpm")
                script = script.replace("--tpm2-device=auto", f"--tpm2-device=swtpm:path={socket}")
                run("bash", "-ec", script, cwd=hbsign.dir, env=with_hbsign(hbsign), code=code)
            finally:
                tpm.kill()

    with_new_tpm(in_tpm, code=0)
    with_new_tpm(in_tpm[in_tpm.index("hbsign sign") :], code=5)  # Another machine's does not open it.
    assert hbsign.json("verify", "--pub", "nightly.pub", "firmware.bin")["index"] == 1
    secret = run("age", "--decrypt", "--identity", "identity.txt", "nightly.age", cwd=hbsign.dir).output.strip()
    assert len(secret) == 64
    assert not any(secret in file.read_bytes() for file in hbsign.dir.parent.rglob("*") if file.is_file())
