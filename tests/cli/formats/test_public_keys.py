"""Public keys: what `pubkey` writes, and that `verify` reads them however they were saved."""

import base64
import textwrap

import cbor2
import pytest

from cli.formats.layouts import SAMPLES, Node, pem_body, raw_key
from cli.formats.spellings import REFUSED, SPELLINGS
from harness import ROOT
from harness.process import run

PEM = (SAMPLES / "hss.pub").read_bytes()
DER = pem_body(PEM)
RAW = raw_key(PEM)
OTHER = (SAMPLES / "xmss.pub").read_bytes()


def verify_with(hbsign, key, *options, code=0):
    return hbsign.json("verify", "--pub", hbsign.write("key", key), SAMPLES / "app.bin", *options, code=code)


@pytest.mark.sanitized
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_pem_key_verifies_however_it_was_saved(hbsign, spelling):
    assert verify_with(hbsign, SPELLINGS[spelling](PEM.decode())) == verify_with(hbsign, PEM)


@pytest.mark.sanitized
@pytest.mark.parametrize("spelling", REFUSED)
def test_a_pem_key_that_a_shell_or_a_log_has_mangled_is_refused_with_the_cause(hbsign, spelling):
    spell, cause = REFUSED[spelling]
    assert cause in verify_with(hbsign, spell(PEM.decode()), code=2)["error"]


def textual_forms(binary):
    return [
        binary.hex().encode(),
        binary.hex(":").upper().encode() + b"\r\n",
        b"0x" + binary.hex().encode(),
        ", ".join(f"0x{byte:02x}" for byte in binary).encode(),
        textwrap.fill(binary.hex(), 60).encode("utf-16"),
        base64.b64encode(binary),
        base64.encodebytes(binary),
        base64.urlsafe_b64encode(binary).rstrip(b"="),
    ]


def test_der_raw_and_cose_keys_verify_as_binary_hex_or_base64(hbsign):
    expected = verify_with(hbsign, PEM)
    cose_key = cbor2.dumps({1: 5, -1: RAW})
    for binary, options in (DER, []), (RAW, ["--scheme", "hss"]), (cose_key, []):
        for key in binary, *textual_forms(binary):
            assert verify_with(hbsign, key, *options) == expected


def test_a_raw_key_that_happens_to_look_like_mangled_text_is_a_key(hbsign):
    key = (13).to_bytes(4) + b"\x1b[0m\\n".ljust(48, b"x")
    assert hbsign.json("inspect", hbsign.write("key", key), "--scheme", "xmss")["params"] == "XMSS-SHA2_10_192"


def test_a_cose_key_that_lists_its_operations_must_list_verify(hbsign):
    indefinite = b"\xa3\x04\x9f\x01\x02\xff" + cbor2.dumps({1: 5, -1: RAW})[1:]
    for key in cbor2.dumps({1: 5, 4: [2], -1: RAW}), cbor2.dumps({1: 5, 4: ["x", [1], 2], -1: RAW}), indefinite:
        assert verify_with(hbsign, key)["valid"]
    for operations in [1], [], [[2]], 2:
        assert "key_ops" in verify_with(hbsign, cbor2.dumps({1: 5, 4: operations, -1: RAW}), code=2)["error"]


def test_a_certificate_and_a_repeated_key_serve_as_the_key(hbsign):
    for key in (SAMPLES / "hss.crt").read_bytes(), PEM + PEM, 2 * PEM.decode().encode("utf-8-sig"):
        assert verify_with(hbsign, key)["valid"]


@pytest.mark.parametrize(
    "oid, scheme", [("04007f000f01010d00", "xmss"), ("04007f000f01010e00", "xmssmt")], ids=["xmss", "xmssmt"]
)
def test_the_identifiers_and_wrapping_of_the_drafts_are_read(hbsign, oid, scheme):
    wrapped = b"\0" + Node(0x04, raw_key(OTHER)).der()
    info = Node(0x30, children=[Node(0x30, children=[Node(0x06, bytes.fromhex(oid))]), Node(0x03, wrapped)])
    assert hbsign.json("inspect", hbsign.write("key", info.der()))["scheme"] == scheme


UNUSABLE = {
    "is empty": b"",
    "file is empty": b"\r\n \n",
    "no END PUBLIC KEY line": PEM[:-30],
    "no BEGIN line": PEM[10:],
    "not valid base64": PEM[:40] + b"*" + PEM[41:],
    "2 PEM blocks with different keys": PEM + OTHER,
    "holds a private key": PEM.replace(b"PUBLIC", b"PRIVATE"),
    "odd number of hexadecimal digits": DER.hex()[:-1].encode(),
    "neither PEM, hexadecimal nor base64": b"<html>404: not found</html>",
    "79 bytes of DER, where its header announces 80": DER[:-1],
    "81 bytes of DER": DER + b"\n",
    "rewritten as UTF-16": DER.decode("latin-1").encode("utf-16"),
    "does not name its scheme": RAW,
    "59 bytes that are neither": RAW[:-1],
    "3 bytes that are neither": RAW[:3],
    "ED25519": bytes.fromhex("302a300506032b6570032100") + bytes(32),
    "not an HSS public key": cbor2.dumps({1: 2, -1: 1}),
    "repeats a label": b"\xa3\x01\x05" + 2 * (b"\x20" + cbor2.dumps(RAW)),
    "larger than": b"A" * (1 << 20) + PEM,
}


@pytest.mark.sanitized
@pytest.mark.parametrize("cause", UNUSABLE)
def test_an_unusable_key_is_refused_with_its_cause(hbsign, cause):
    refusal = verify_with(hbsign, UNUSABLE[cause], code=2)
    assert cause in refusal["error"] and refusal["hint"]


def test_xmss_is_never_guessed_against_xmssmt(hbsign):
    assert "--scheme xmss or --scheme xmssmt" in verify_with(hbsign, raw_key(OTHER), code=2)["hint"]
    assert "contradicts" in verify_with(hbsign, OTHER, "--scheme", "xmssmt", code=2)["error"]


@pytest.mark.parametrize("size", [1, 2, 3, 59])
def test_a_truncated_raw_key_is_unusable_even_with_its_scheme(hbsign, size):
    assert "not a well-formed HSS key" in verify_with(hbsign, RAW[:size], "--scheme", "hss", code=2)["error"]


def test_every_encoding_that_pubkey_writes_holds_the_same_key(hbsign):
    pem = hbsign.keygen().read_bytes()
    written = {name: hbsign("pubkey", "key", "--format", name).output for name in ("der", "raw", "lms", "cose")}
    raw = raw_key(pem)
    assert hbsign("pubkey", "key").output == pem
    assert (written["der"], written["raw"], written["lms"]) == (pem_body(pem), raw, raw[4:])
    cose_key = cbor2.loads(written["cose"])
    assert (cose_key[1], cose_key[3], cose_key[-1]) == (5, -46, raw)
    assert hbsign.json("pubkey", "key", "--format", "raw")["public_key"] == raw.hex()

    hbsign.write("file", b"")
    for encoded in written.values():
        hbsign("sign", "--key", "key", "file", "--force", "--expect-pub", hbsign.write("expected", encoded))
    hbsign("sign", "--key", "key", "file", "--force", "--expect-pub", SAMPLES / "hss.pub", code=2)


@pytest.mark.parametrize("params", ["5/4,5/8", "XMSS-SHA2_10_256", "XMSSMT-SHA2_20/4_256"])
def test_bouncy_castle_encodes_our_keys_as_we_do(hbsign, bouncycastle, params):
    pem = hbsign.keygen(params=params).read_bytes()
    assert bouncycastle.reencode_public_key(pem) == pem_body(pem)


def test_the_c_header_compiles_and_initialises_a_key(hbsign):
    raw = raw_key(hbsign.keygen("2027-boot.v1").read_bytes())
    hbsign("pubkey", "2027-boot.v1", "--format", "c", "-o", "a.h")
    hbsign("pubkey", "2027-boot.v1", "--format", "c", "-o", "b.h", "--scheme", "lms", "--symbol", "x*/\n#error")
    source = """
        #include <stdio.h>
        #include "hbs/verify.h"
        #include "a.h"
        #include "a.h"
        #include "b.h"
        static const hbs_key keys[] = {KEY_2027_BOOT_V1_KEY, X____ERROR_KEY};
        int main(void) {
          for (int i = 0; i < 2; i++) fwrite(keys[i].data, 1, keys[i].size, stdout);
          return keys[0].scheme != HBS_HSS || keys[1].scheme != HBS_LMS;
        }"""
    flags = ["-std=c99", "-pedantic", "-Wall", "-Werror", "-I", ROOT / "core/verify/include"]
    run("cc", *flags, hbsign.write("main.c", source), cwd=hbsign.dir)
    assert run(hbsign.dir / "a.out").output == raw + raw[4:]


@pytest.mark.parametrize("symbols", [("ключ", "тест"), ("Boot", "boot"), ("v1.0-a", "v1-0.a"), ("same", "same")])
def test_two_keys_whose_names_give_one_macro_do_not_compile_together(hbsign, symbols):
    for name, symbol in zip(("hss", "mcuboot"), symbols, strict=True):
        hbsign("pubkey", "--from", SAMPLES / f"{name}.pub", "--format", "c", "--symbol", symbol, "-o", f"{name}.h")
    source = hbsign.write("main.c", '#include "hss.h"\n#include "mcuboot.h"\n')
    assert "another --symbol" in run("cc", "-fsyntax-only", source, code=1).stderr


def test_several_keys_make_a_table_in_their_order(hbsign):
    files = [hbsign.keygen("boot", "5/8"), hbsign.keygen("spare", "5/4,5/4"), hbsign.keygen("last", "5/4")]
    record = hbsign.json("pubkey", "boot", "spare", "last", "--format", "c", "-o", "keys.h")
    assert record["fingerprints"] == [hbsign.json("status", key)["fingerprint"] for key in record["keys"]]
    hbsign("pubkey", "--from", files[2], "--from", SAMPLES / "xmss.pub", "--format", "c", "-o", "files.h")
    source = """
        #include <stdio.h>
        #include "hbs/key_set.h"
        #include "keys.h"
        #include "keys.h"
        #include "files.h"
        static const hbs_key keys[] = BOOT_KEYS, more[] = LAST_KEYS;
        static const hbs_key_set set = {keys, BOOT_KEY_COUNT, 0};
        int main(void) {
          for (uint32_t i = 0; i < set.count; i++) fwrite(set.keys[i].data, 1, set.keys[i].size, stdout);
          printf("%d %d %d", BOOT_SIGNATURE_SIZE, LAST_SIGNATURE_SIZE, more[1].scheme == HBS_XMSS);
        }"""
    flags = ["-std=c99", "-pedantic", "-Wall", "-Werror", "-I", ROOT / "core/verify/include"]
    run("cc", *flags, hbsign.write("main.c", source), cwd=hbsign.dir)
    assert run(hbsign.dir / "a.out").output == b"".join(raw_key(file.read_bytes()) for file in files) + b"4756 2500 1"

    assert "SIGNATURE_SIZE" not in hbsign("pubkey", "--from", files[0], "--from", files[1], "--format", "c").stdout
    assert "twice" in hbsign.json("pubkey", "boot", "spare", "boot", "--format", "c", code=2)["error"]
    assert "32" in hbsign.json("pubkey", *["boot"] * 33, "--format", "c", code=2)["error"]
    assert "--format c" in hbsign.json("pubkey", "boot", "spare", code=2)["hint"]


def test_pubkey_refuses_what_a_key_has_no_form_in_and_keeps_existing_files(hbsign):
    hbsign.keygen("levels", "5/4,5/4")
    hbsign.keygen("xmss", "XMSSMT-SHA2_20/4_256")
    assert "L = 2" in hbsign.json("pubkey", "levels", "--format", "lms", code=2)["error"]
    assert "RFC 8778" in hbsign.json("pubkey", "xmss", "--format", "cose", code=2)["error"]
    hbsign("pubkey", "nobody", code=2)
    hbsign("pubkey", "xmss", "-o", hbsign.write("taken", "mine"), code=2)
    assert hbsign.read("taken") == b"mine"
