"""Many files in one call: where they go, what is said of them, and the progress on a terminal."""

import pexpect

FIRMWARE = bytes(range(256))
SIGN = ("sign", "--key", "key")
IMAGE = ("--format", "image", "--image-version", "1.2.3", "--security-counter", 4)


def test_outputs_go_into_the_folder_and_never_over_each_other(hbsign):
    hbsign.keygen()
    for name in ("a/app", "b/app", "b/boot"):
        hbsign.write(name, FIRMWARE + name.encode())
    call = (*SIGN, "--output-dir", "out/signed")
    for wrong in (("a/app", "b/app", "--force"), ("a/app", "-o", "named"), ("-",), ("a/app", "missing")):
        hbsign(*call, *wrong, code=2)
    hbsign(*call, "a/app", "--dry-run")
    assert not (hbsign.dir / "out").exists() and hbsign.json("status", "key")["next_index"] == 0

    hbsign(*call, "a/app", "b/boot", *IMAGE)
    hbsign(*call, "a/app", "--tune", 4)
    written = sorted(path.name for path in (hbsign.dir / "out/signed").iterdir())
    assert written == ["app.img", "app.tuned", "app.tuned.sig", "boot.img"]
    hbsign("verify", "--pub", "key.pub", "out/signed/app.tuned")
    hbsign("verify", "--pub", "key.pub", "--format", "image", "out/signed/boot.img")


def test_sign_says_which_version_and_counter_it_signed(hbsign):
    hbsign.keygen()
    call = (*SIGN, hbsign.write("app", FIRMWARE), *IMAGE, "--request-id", "one")
    for more in (("--dry-run",), ()):
        assert "version 1.2.3, security counter 4" in hbsign(*call, *more).stdout
        line = hbsign.json(*call, *more)
        assert (line["image_version"], line["security_counter"]) == ("1.2.3", 4)


def test_only_a_terminal_sees_a_batchs_progress(hbsign):
    hbsign.keygen()
    call = [*SIGN, "--force", *(hbsign.write(name, name).name for name in "abc")]
    shown, code = pexpect.run(
        f"{hbsign.binary} {' '.join(call)}", cwd=hbsign.dir, env=hbsign.environment(), withexitstatus=True, timeout=120
    )
    assert code == 0 and b"1 of 3 files" in shown and b"2 of 3 files" in shown
    assert hbsign(*call).stderr == ""


def test_an_output_folder_that_is_yet_to_be_made_hides_no_input(hbsign):
    hbsign.keygen("key")
    hbsign.write("real/a", "firmware")
    hbsign.write("real/a.sig", "another input")
    (hbsign.dir / "link").symlink_to("real")
    call = ("sign", "--key", "key", "--force", "--output-dir", "new/../link", "new/../link/a", "real/a.sig")
    assert "is also an input" in hbsign(*call, code=2).stderr
    assert hbsign.read("real/a.sig") == b"another input"
