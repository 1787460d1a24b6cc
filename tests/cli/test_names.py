"""Users' text stays text in SQL, JSON, the log and the terminal."""

import os

import pytest

NAMES = [
    (b"x'); DROP TABLE hbsign_keys; --", "x'); DROP TABLE hbsign_keys; --"),
    (b'say "hi" \\ $1 {} %s', 'say "hi" \\ $1 {} %s'),
    (b"two\nlines\r\x1b[2J\x07", "two\nlines\r\x1b[2J\x07"),
    (b"latin-\xe9\xff", "latin-\\xe9\\xff"),
    ("é\u009b\u202e鍵".encode(), "é\u009b\u202e鍵"),
    (b"[a,b]", "[a,b]"),
    (b"status", "status"),
]


@pytest.mark.sanitized
def test_odd_names_of_keys_files_and_requests_come_back_as_text(site):
    for raw, in_json in NAMES:
        name = os.fsdecode(raw)
        site.keygen(name)
        site.write(name, "content")
        signed = site.json("sign", "--key", name, name, "--request-id", name)
        assert (signed["key"], signed["signed_file"], signed["request_id"]) == (in_json,) * 3
        assert site("log", name, "--json").records[-1]["file"] == in_json
        site("verify", "--pub", f"{name}.pub", name)

        shown = [site("log", name), site("audit", name, f"{name}.sig"), site("sign", "--key", name, name, code=2)]
        for result, count in zip(shown, (3, 3, 2), strict=True):
            lines = (result.output.decode() + result.stderr).split("\n")
            assert len(lines) == count + 1
            assert all(line.isprintable() and "\ufffd" not in line for line in lines)
    assert len(site("status").output.decode().splitlines()) == 1 + len(NAMES)
