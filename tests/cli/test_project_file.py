"""--config, HBSIGN_CONFIG and HBSIGN_KEY."""

import pytest
from cryptography import x509

from cli.formats.layouts import SAMPLES
from cli.formats.spellings import SPELLINGS

pytestmark = pytest.mark.sanitized

VERIFY = f"""json = true  # For every command.

[verify]  # It's the fleet's keys.
pub = [
  "{SAMPLES}/xmss.pub" ,  # The old one, "2027".
  '{SAMPLES}/hss.pub',
]
format="image"

[key.split]
count = 8
"""
NOT_TOML = ("text above", "text above in Latin-1", "quoted")


@pytest.mark.parametrize("spelling", [name for name in SPELLINGS if name not in NOT_TOML])
def test_it_is_read_however_it_was_saved(hbsign, spelling):
    project = hbsign.write("project.toml", SPELLINGS[spelling](VERIFY))
    results = hbsign("verify", "--config", project, SAMPLES / "hss.img", SAMPLES / "xmss.img").records
    assert [result["public_key_file"] for result in results] == [f"{SAMPLES}/hss.pub", f"{SAMPLES}/xmss.pub"]


def test_the_command_line_replaces_a_list_and_the_file_is_never_found_by_itself(hbsign):
    hbsign.write("hbsign.toml", VERIFY)
    hbsign("verify", "--config", "hbsign.toml", "--pub", SAMPLES / "xmss.pub", SAMPLES / "hss.img", code=1)
    hbsign("verify", SAMPLES / "hss.img", env={"HBSIGN_CONFIG": "hbsign.toml"})
    assert "--pub is required" in hbsign("verify", SAMPLES / "hss.img", code=2).stderr


def test_the_key_comes_from_the_command_line_then_the_environment_then_the_file(hbsign):
    for name in "typed", "inherited", "filed":
        hbsign.keygen(name)
    hbsign.env["HBSIGN_CONFIG"] = str(hbsign.write("project.toml", '[sign]\nkey = "filed"\nforce = true\n'))
    sign = ("sign", hbsign.write("file", "content"))
    assert hbsign.json(*sign)["key"] == "filed"
    assert hbsign.json(*sign, env={"HBSIGN_KEY": "inherited"})["key"] == "inherited"
    assert hbsign.json(*sign, "--key", "typed", env={"HBSIGN_KEY": "inherited"})["key"] == "typed"
    for variable in "HBSIGN_KEY", "HBSIGN_CONFIG":
        assert hbsign.json(*sign, env={variable: ""}, code=2)["error"] == f"{variable} is set but empty"


def test_a_store_in_the_file_does_not_override_a_service_but_a_typed_one_does(hbsign):
    hbsign.keygen()
    sign = ("sign", "--key", "key", hbsign.write("file", "content"), "--config")
    local = hbsign.write("local.toml", f'store = "{hbsign.store}"\n')
    hbsign(*sign, local, env={"HBSIGN_STORE": None, "HBSIGN_SERVER": "no service"}, code=2)
    assert (
        hbsign.json(*sign, hbsign.write("remote.toml", '[sign]\nserver = "no service"\n'), "--store", hbsign.store)[
            "index"
        ]
        == 0
    )


def test_a_string_arrives_whole_and_a_section_overrides_the_top(hbsign):
    hbsign.keygen()
    subject = "CN=Gerät \\#1 = [a],O=Example\\, Inc."
    text = f"quiet = true\n[cert.self-sign]\nquiet = false\nsubject = '{subject}' # Ours.\n"
    assert hbsign("cert", "self-sign", "--config", hbsign.write("p", text), env={"HBSIGN_KEY": "key"}).stdout
    assert x509.load_pem_x509_certificate(hbsign.read("key.crt")).subject == x509.Name.from_rfc4514_string(subject)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[sign]\nsecurity_counter = 7", '"hbsign sign" has no option "security_counter"'),
        ("[sing]", 'no command "sing"'),
        ("[cert.isue]\ndays = 1", 'no command "cert isue"'),
        ("[cert]\njson = true", '"hbsign cert" has no option'),
        ('key = "boot"', '"hbsign" has no option "key"'),
        ('config = "other.toml"', 'no option "config"'),
        ('[sign]\nFILE = "a"', 'no option "FILE"'),
        ('[sign]\nkey = "a"\nkey = "b"', "exactly one value"),
        ('[sign]\nkey = "a"\ntune = 8\nkey = "b"', "set twice"),
        ("[sign]\nkey = two words", "exactly one value"),
        ('[sign]\nkey = ""', "empty"),
        ('[sign]\nforce = "no"', "neither true nor false"),
        ('[sign]\nformat = "pgp"', 'cannot be "pgp"'),
        ('[sign]\nkey = "boot', "line 2 has a string that is not closed"),
        ('[sign]\r\n\r\ncert = "C:\\new"', "line 3"),
        ('[sign]\nkey = """boot"""', "line 2"),
        ('[verify]\npub = [\n"a.pub",\n"b.pub"', "list that is not closed"),
        ("[\0s\0]\0", "no byte-order mark"),
        ("[cert.issue]\nsubject = \u201cCN=x\u201d", "curly quote"),
        ("#" * (200 << 10), "larger than"),
    ],
    ids=lambda text: repr(text[:40]),
)
def test_a_fault_in_any_section_is_named(hbsign, text, cause):
    assert cause in hbsign.json("params", "--config", hbsign.write("project.toml", text + "\n"), code=2)["error"]
