"""`--server` gives what the same command gives beside the store."""

import os

import pytest

SIGN = ("sign", "--key", "key", "fw")
IMAGE = ("--image-version", "1.2.3", "--security-counter", 4)
CALLS = [
    (),
    ("--format", "lms", "-o", "named"),
    ("--format", "image", *IMAGE, "--header-size", 1024, "--bare-lms"),
    ("--format", "image", *IMAGE, "--tune", 10),
    ("--format", "mcuboot-lms", "--tune", 10, "--tune-in", "randomizer"),
    ("--format", "cms", "--tune", 10),
    ("--format", "cose"),
    ("--format", "wolfboot", "--header-size", 4096, "--image-version", 2, "--tlv", "0x30=aa", "--tlv", "0x31=bb"),
    ("--format", "infineon", "-o", "out.hex", "--hex-address", "0x8000"),
    ("--prehash", "sha384"),
    ("--tune", 10, "-o", "pair"),
    ("empty", "second"),
]


def files_of(user):
    return {path.name: path.read_bytes() for path in user.dir.iterdir() if path.is_file()}


def test_every_format_gives_the_bytes_and_json_of_a_local_sign(serve, caller, new_hbsign):
    """A local call under the service's own request id is a retry of it, so even the signatures are the same."""
    host = new_hbsign("host")
    host.keygen("key", "10/8")
    service = serve(on=host)
    for number, options in enumerate(CALLS):
        remote, local = caller(service), new_hbsign(f"local{number}")
        local.store, local.witness = host.store, host.witness
        for user in (remote, local):
            for name, content in {"fw": remote.read("fw"), "empty": b"", "second": b"2"}.items():
                user.write(name, content)

        got = remote("--json", *SIGN, *options, "--request-id", number).records
        wanted = local("--json", *SIGN, *options, "--request-id", f"ci/{number}").records

        assert got == [record | {"request_id": str(number)} for record in wanted]
        assert files_of(remote) == files_of(local) and len(files_of(remote)) > 3
        again = remote(*SIGN, *options, "--request-id", number)
        assert again.stdout == local(*SIGN, *options, "--request-id", f"ci/{number}").stdout
    assert host.json("audit", "key")["signatures"] == len(CALLS) + 2


def test_a_certificate_travels_as_its_content(serve, caller, host):
    host("cert", "self-sign", "--key", "key", "--subject", "Signer", "--extension", "extendedKeyUsage=codeSigning")
    user = caller(serve())
    user(*SIGN, "--format", "cms", "--cert", "key.crt", code=2)
    user.write("mine.crt", host.read("key.crt"))
    user(*SIGN, "--format", "cms", "--cert", "mine.crt", "--attached")
    assert user.json("verify", "--format", "cms", "--ca", "mine.crt", "fw.p7s")["signer"] == "CN=Signer"


@pytest.mark.sanitized
def test_failures_have_the_exit_codes_of_a_local_sign(serve, caller, new_hbsign):
    host = new_hbsign("host")
    host.keygen("key", "10/2")
    user = caller(serve(on=host))
    user(*SIGN, "--request-id", "first")
    user.write("other", "other")

    assert "already exists" in user(*SIGN, code=2).stderr
    assert "already exists" in user(*SIGN, "--request-id", "second", code=2).stderr
    assert '"first" was used' in user("sign", "--key", "key", "other", "--request-id", "first", code=2).stderr
    user(*SIGN, "--force", "--image-version", "1", code=2)
    user(*SIGN, "--force", "--expect-pub", new_hbsign("other").keygen(), code=2)
    user(*SIGN, "--force", "-o", "no/such/folder", code=2)
    user("sign", "--key", "key", "missing", code=2)
    assert host.json("status", "key")["next_index"] == 1

    piped = user("sign", "--key", "key", "-", stdin=b"other").output
    user("verify", "--pub", host.dir / "key.pub", "other", "--sig", user.write("piped", piped))
    host("key", "advance", "key", "--to", 1024 - 9)
    assert "running low" in user(*SIGN, "--force").stderr
    assert set(user.json(*SIGN, "--force", code=3)) == {"error", "hint"}


def test_an_exported_search_runs_elsewhere_and_finishes(serve, caller, host):
    user = caller(serve())
    call = (*SIGN, "--tune", 12, "--request-id", "far")
    exported = user.json(*call, "--export-job", "job")
    assert (exported["index"], exported["trials"], exported["job_file"]) == (0, 4096, "job")
    for shard in (1, 2):
        user("search", "job", "--shard", f"{shard}/2", "-o", f"part{shard}")

    user(*call, "--results", "part1", code=2)
    assert user.json(*call, "--results", "part1", "--results", "part2")["trials"] == 4096
    user("verify", "--pub", host.dir / "key.pub", "fw.tuned")


def test_a_file_in_the_way_leaves_a_reserved_index_pending(serve, caller, host):
    user, call = caller(serve()), (*SIGN, "--tune", 8, "--request-id", "far")
    for _ in range(2):
        user(*call, "--export-job", "job")
    stranger = user.write("fw.tuned", "unrelated")
    assert "already exists" in user(*call, code=2).stderr
    assert host.json("audit", "key")["signatures"] == 0

    stranger.unlink()
    assert user.json(*call) == user.json(*call)
    stranger.write_text("unrelated")
    user(*call, code=2)


def test_a_request_id_may_have_any_bytes(serve, caller):
    user = caller(serve())
    ids = [os.fsdecode(b"\xff" * 256), os.fsdecode(b"\xff"), "\\xff"]
    assert [user.json(*SIGN, "--force", "--request-id", one)["index"] for one in ids * 2] == [0, 1, 2] * 2


def test_status_pubkey_and_log_say_what_they_say_beside_the_store(serve, caller, host):
    host.keygen("hidden")
    user = caller(serve())
    user(*SIGN, "--tune", 4, "--request-id", "one")
    for command in (("status", "key"), ("log", "key"), ("pubkey", "key"), ("pubkey", "key", "--format", "c")):
        for style in ((), ("--json",)):
            assert user(*style, *command).output == host(*style, *command).output != b""
    assert user("--json", "status").records == [host.json("status", "key")]
    for command in ("status", "log", "pubkey"):
        assert user(command, "hidden", code=7).stderr.replace("hidden", "none") == user(command, "none", code=7).stderr
