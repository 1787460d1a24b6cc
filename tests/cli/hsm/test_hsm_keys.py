"""Making and adopting keys in a token, and using them for all that a seed can do."""

import re
import shutil

import cbor2
import pexpect
import PyKCS11
import pytest

from cli.formats.layouts import SAMPLES, raw_key
from cli.hsm.keys import XMSS, adopt, keygen, skips
from cli.steps import NOWHERE, events, sign, status, verify
from harness import ROOT
from harness.hsm import MODULE, PIN, URI
from harness.peers import Signed
from harness.process import run

H5_W4, H5_W2 = (5, 3), (5, 2)


@pytest.mark.parametrize(
    ("scheme", "params"),
    [
        pytest.param("hss", "5/4,5/2", marks=pytest.mark.sanitized),
        ("hss", "LMS_SHAKE_M24_H5/LMOTS_SHAKE_N24_W4"),
        ("hss", ",".join(["5/1"] * 7)),
        ("xmss", XMSS),
        ("xmssmt", "XMSSMT-SHA2_20/4_256"),
    ],
)
def test_bouncy_castle_accepts_what_a_key_made_in_the_token_signs(user, token, bouncycastle, scheme, params):
    token.switch("signs-for-length")
    token.switch("xmss-counts-zero")
    key = keygen(user, params)
    user.write("empty", "")
    for index, name in enumerate(["a", "empty", "c"]):
        signed = sign(user, name)
        assert verify(user, signed)["index"] == index
        assert bouncycastle.verify(Signed(scheme, key, user.read(name), user.read(f"{name}.sig")))
    assert events(user) == ["keygen", *["intent", "reserve", "sign"] * 3]
    assert (status(user)["hsm"], status(user)["next_index"]) == (URI, 3)
    assert user("--json", "audit", "key", "a.sig", "c.sig", "--authenticate").records[-1]["clean"]
    with token.client() as client:
        assert client.public_key("key") == key
        assert client.attribute(client.find("key"), PyKCS11.CKA_EXTRACTABLE) == b"\0"


def test_every_format_verifies_is_repeated_by_a_retry_and_passes_an_audit(user, bouncycastle):
    key = keygen(user, "10/8")
    forms = ["raw", "raw --prehash sha256", "lms", "image", "mcuboot-lms", "infineon", "cms", "cose"]
    forms += ["wolfboot --header-size 4096 --image-version 3"]
    for index, form in enumerate(forms):
        name, options = f"fw{index}", ["--format", *form.split()]
        user.write(name, (SAMPLES / "app.bin").read_bytes())
        sign(user, name, *options, "--dry-run")
        signed = sign(user, name, *options, "--request-id", name)
        output, prehash = signed["signature_file"], options[2:] if "prehash" in form else []
        checked = name if output.endswith((".sig", ".p7s")) else output
        assert user.json("verify", "--pub", "key.pub", checked, *options[:2], *prehash)["index"] == index
        made = user.read(output)
        (user.dir / output).unlink()
        assert sign(user, name, *options, "--request-id", name) == signed and user.read(output) == made
        assert user("--json", "audit", "key", output, *prehash).records[0]["finding"] == "logged"
    assert status(user)["next_index"] == len(forms)

    assert bouncycastle.verify(Signed("lms", key[4:], user.read("fw2"), user.read("fw2.sig")))
    assert bouncycastle.verify_cms(user.read("fw6.p7s"), user.read("key.pub"), user.read("fw6"))
    protected, _, payload, signature = cbor2.loads(user.read("fw7.cose")).value
    assert bouncycastle.verify(Signed("hss", key, cbor2.dumps(["Signature1", protected, b"", payload]), signature))
    user.write("log", user("--json", "log", "key").output)
    for source in ["--log", "log", "--head", status(user)["head"]], ["--witness", user.witness]:
        assert user("--json", "audit", *source, "--pub", "key.pub", "fw0.sig").records[-1]["clean"]


def test_a_root_in_the_token_issues_and_revokes_certificates(user, bouncycastle):
    keygen(user, "5/4", "--formats", "x509", name="root")
    keygen(user)
    user("cert", "self-sign", "--key", "root", "--subject", "CN=Root")
    user("cert", "request", "--key", "key", "--subject", "CN=Signer")
    issue = ("cert", "issue", "--key", "root", "--issuer", "root.crt", "key.csr", "--serial", 7)
    user(*issue, "--request-id", "r")
    user(*issue, "--request-id", "r", "-o", "again.crt")
    user(*issue, "-o", "same-serial.crt", code=2)
    crl = ("cert", "crl", "--key", "root", "--issuer", "root.crt")
    user(*crl, "--first", "-o", "1.crl")
    user(*crl, "--from-log", "--revoke", "key.crt", "-o", "2.crl")

    chain = [user.read("key.crt"), user.read("root.crt")]
    assert user.read("again.crt") == chain[0] and bouncycastle.verify_request(user.read("key.csr"))
    assert bouncycastle.validate_path(chain, [user.read("1.crl")])
    assert not bouncycastle.validate_path(chain, [user.read("2.crl")])
    sign(user, "file", key="root", code=2)
    assert status(user, "root")["next_index"] == 4


def test_a_used_key_is_adopted_where_the_token_stands_and_only_once(user, token, new_hbsign):
    with token.client() as client:
        client.generate("key", "hss", H5_W4, H5_W2)
        key = client.public_key("key")
    token.sign_outside(3)
    adopt(user, "--pub", SAMPLES / "hss.pub", code=2)
    adopt(user, "--params", "5/4,5/4", code=2)
    assert adopt(user)["next_index"] == 3 and raw_key(user.read("key.pub")) == key
    assert verify(user, sign(user, "a"))["index"] == 3 and skips(user) == []

    assert "already holds" in user("key", "import", "second", "--hsm", URI, code=2).stderr
    other = token.attach(new_hbsign("other"))
    other.witness = user.witness
    adopt(other, code=4)
    assert sign(user, "b")["index"] == 4


def test_what_a_token_does_not_show_or_shows_wrongly_can_be_given(user, token):
    with token.client() as client:
        client.generate("key", "hss", H5_W4, H5_W2)
    token.sign_outside(2)
    token.switch("hides-parameters")
    token.switch("counts-from", 3)
    assert "--params" in adopt(user, code=2)["hint"]
    for wrong in "5/4", "5/2,5/2", XMSS:
        adopt(user, "--params", wrong, code=2)
    adopt(user, "--params", "5/4,5/2", "--signed", 1024, code=3)
    assert adopt(user, "--params", "5/4,5/2", "--signed", 2)["remaining"] == 1022
    assert [sign(user, name)["index"] for name in "abc"] == [2, 3, 4]


def test_a_new_key_whose_count_is_wrong_loses_no_index(user, token):
    token.switch("counts-from", 2)
    keygen(user)
    assert [sign(user, name)["index"] for name in "abc"] == [0, 1, 2]


def test_a_key_that_can_leave_the_token_is_not_adopted(user, token):
    token.switch("exports-keys")
    with token.client() as client:
        client.generate("key", "hss", H5_W4, extractable=True)
    assert "taken out" in adopt(user, code=4)["error"]


@pytest.mark.parametrize(
    ("switch", "value", "code", "is_made"),
    [("refuses-template", "", 2, False), ("lose-answer", "", 6, True), ("no-data-objects", "", 2, True)],
)
def test_a_keygen_that_fails_names_the_import_that_takes_up_its_key(user, token, switch, value, code, is_made):
    token.switch(switch, value)
    assert "key import" in user("keygen", "key", "--params", "5/4", "--hsm", URI, code=code).stderr
    assert user("--json", "status").records == [] and not (user.dir / "key.pub").exists()
    if not token.has_struck(switch):
        token.switch(switch, None)
    if is_made:
        assert "key import" in user("keygen", "key", "--params", "5/4", "--hsm", URI, code=2).stderr
    adopt(user, code=0 if is_made else 2)


def test_a_key_of_another_set_than_was_asked_for_is_refused(user, token):
    token.switch("makes-lms-type", 5)
    assert "is not of the set" in user("keygen", "key", "--params", "10/2", "--hsm", URI, code=2).stderr


@pytest.mark.sanitized
def test_bad_settings_are_refused_before_the_token_makes_anything(user, token):
    def refused(uri, *args, code=2, **env):
        return user("keygen", "key", "--params", "5/4", "--hsm", uri, *args, code=code, env=env).stderr

    for uri in f"{URI}?pin-value=sesame", f"{URI};pin-value=sesame", f"{URI}?pin-source=file:sesame":
        assert "sesame" not in refused(uri) and "--passphrase-file" in refused(uri)
    assert "--hsm-module" in refused(f"{URI}?module-path={MODULE}")
    for uri in "key", "pkcs11:", "pkcs11:token=test", f"{URI};colour=red", f"{URI}%zz", f"{URI} 2":
        assert "URI" in refused(uri)
    assert "no token" in refused("pkcs11:token=other;object=key")
    assert "no token" in refused("pkcs11:slot-id=1;object=key")
    for module in None, user.dir / "missing.so", user.write("text.so", "text"):
        assert "--hsm-module" in refused(URI, HBSIGN_HSM_MODULE=module)
    for option in ["--no-passphrase"], ["--custodian", "ann"], ["--quorum", 1], ["--hsm-timeout", "soon"]:
        assert option[0] in refused(URI, *option)
    refused(URI, HBSIGN_PASSPHRASE=None, code=5)
    for option in ["file"], ["--from", "hash-sigs"], ["--margin", 1]:
        adopt(user, *option, code=2)
    for option in [], ["file", "--params", "5/4"], ["file", "--signed", 1]:
        user("key", "import", "key", *option, code=2)
    assert list(token.folder.glob("*.object")) == []


def test_a_uri_may_escape_its_object_or_give_only_an_id(user, token):
    user("keygen", "key", "--params", "5/4", "--hsm", "pkcs11:object=my%20key;type=private")
    user("keygen", "second", "--params", "5/4", "--hsm", "pkcs11:model=stand-in;id=%00%01")
    assert sign(user, "a")["index"] == sign(user, "b", key="second")["index"] == 0
    with token.client() as client:
        assert client.public_key("my key") == raw_key(user.read("key.pub"))


def test_what_needs_a_seed_is_refused_before_the_pin_is_asked_for(user):
    keygen(user)
    user.write("file", "content")
    del user.env["HBSIGN_PASSPHRASE"]
    for call in (
        ("sign", "--key", "key", "file", "--tune", 4),
        ("key", "split", "key", "--count", 4, "--for", NOWHERE, "-o", "bundle"),
        ("key", "passwd", "key", "--no-passphrase"),
        ("key", "custodians", "key", "--add", "ann", "--quorum", 1),
    ):
        assert "HSM" in user(*call, code=2).stderr
    del user.env["HBSIGN_HSM_MODULE"]
    assert events(user) == ["keygen"] and status(user)["remaining"] == 32
    assert "--hsm-module" in sign(user, "file", code=2)["hint"]


def test_a_wrong_pin_is_tried_once(user, token):
    keygen(user)
    user.write("file", "content")
    call = ["sign", "--key", "key", "file"]
    assert "wrong PIN" in user(*call, env={"HBSIGN_PASSPHRASE": "wrong"}, code=5).stderr
    assert token.wrong_pins == 1
    token.switch("lose-login")
    user(*call, env={"HBSIGN_PASSPHRASE": "wrong"}, code=6)
    assert token.wrong_pins == 2

    for typed, code, wrong_pins in ("wrong", 5, 3), (PIN, 0, 0):
        env = user.environment({"HBSIGN_PASSPHRASE": None})
        terminal = pexpect.spawn(str(user.binary), call, cwd=user.dir, env=env, timeout=120)
        terminal.expect("PIN .*: ")
        terminal.sendline(typed)
        terminal.expect(pexpect.EOF)
        assert (terminal.wait(), token.wrong_pins) == (code, wrong_pins)

    token.switch("pin", "1234")
    assert sign(user, "next", "--passphrase-file", user.write("pin", "1234\n"))["index"] == 1
    (token.folder / "wrong-pins").write_text("10")
    assert "locked" in sign(user, "last", code=5)["error"]


def test_the_manuals_example_runs_as_written(user, token):
    (script,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/hsm.md").read_text(), re.DOTALL)[:1]
    shutil.copy(SAMPLES / "app.bin", user.dir / "firmware.bin")
    script = script.replace("/usr/lib/vendor.so", str(MODULE)).replace("token=firmware", "token=test")
    path = f"{user.binary.parent}:{user.env['PATH']}"
    run("bash", "-ec", script, cwd=user.dir, env=user.environment({"PATH": path, "HBSIGN_HSM_MODULE": None}))
    assert status(user, "boot")["next_index"] == 1
