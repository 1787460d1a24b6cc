"""CMS SignedData by RFC 9708, judged by Bouncy Castle."""

import base64
import copy
import hashlib

import pytest

from cli.formats.layouts import SAMPLES, Node, SignedData, raw_key
from harness.params import lms_name
from harness.peers import Signed

CONTENT = (SAMPLES / "app.bin").read_bytes()
P7S = (SAMPLES / "app.bin.p7s").read_bytes()
RANDOM_NONCE = bytes.fromhex("2a864886f70d01091903")
OTHER_TYPE = bytes.fromhex("2a864886f70d010705")


def attribute_of(value):
    return Node(0x30, children=[Node(0x06, OTHER_TYPE), Node(0x31, children=[Node(0x04, value)])])


def verify(hbsign, signature, content=CONTENT, *, key=SAMPLES / "hss.pub", code=0):
    """With `content` None, the signature is given as the container."""
    container = hbsign.write("signature", signature)
    files = [container, "--attached"] if content is None else [hbsign.write("content", content), "--sig", container]
    return hbsign.json("verify", "--pub", key, "--format", "cms", *files, code=code)


@pytest.mark.parametrize("params", ["5/4", "5/8,5/2", lms_name("5/4", n=24), lms_name("5/4", "SHAKE")])
def test_bouncy_castle_verifies_ours_tuned_and_not(hbsign, bouncycastle, params):
    key = hbsign.keygen(params=params)
    for content, tuning in (CONTENT, []), (CONTENT, ["--tune", 10]), (b"", []):
        hbsign("sign", "--key", "key", hbsign.write("file", content), "--format", "cms", "--force", *tuning)
        assert bouncycastle.verify_cms(hbsign.read("file.p7s"), key.read_bytes(), content), bouncycastle.reason
        assert not bouncycastle.verify_cms(hbsign.read("file.p7s"), key.read_bytes(), content + b"!")
        assert hbsign.json("verify", "--pub", key, "file", "--format", "cms")["valid"]


@pytest.mark.parametrize("params", ["5/4,5/4", lms_name("5/4", n=24)])
@pytest.mark.parametrize("attributes", [True, False], ids=["attributes", "no attributes"])
@pytest.mark.parametrize("attached", [True, False], ids=["attached", "detached"])
def test_we_verify_bouncy_castles(hbsign, bouncycastle, params, attributes, attached):
    key = hbsign.write("key", bouncycastle.public_key(params))
    signature = bouncycastle.sign_cms(params, CONTENT, attributes=attributes, attached=attached)
    assert bool(verify(hbsign, signature, key=key)["signed_attributes"]) == attributes
    verify(hbsign, signature, CONTENT + b"!", key=key, code=1)
    verify(hbsign, signature, None, key=key, code=0 if attached else 2)
    if attached:
        verify(hbsign, signature.replace(CONTENT, CONTENT.upper()), None, key=key, code=1)
        verify(hbsign, signature.replace(CONTENT, CONTENT.upper()), key=key, code=1)


@pytest.mark.parametrize(
    "family, digest", [("SHA256", hashlib.sha256(CONTENT).digest()), ("SHAKE", hashlib.shake_256(CONTENT).digest(64))]
)
def test_the_counter_is_the_last_of_the_sorted_signed_attributes(hbsign, pyhsslms, family, digest):
    key = raw_key(hbsign.keygen(params=lms_name("5/4", family)).read_bytes())
    record = hbsign.json("sign", "--key", "key", hbsign.write("file", CONTENT), "--format", "cms", "--tune", 10)
    cms = SignedData(hbsign.read("file.p7s"))
    encodings = [attribute.der() for attribute in cms.attributes.children]
    assert encodings == sorted(encodings) and cms.root.der() == hbsign.read("file.p7s")
    assert (cms.attributes[1][1][0].value, cms.attributes[2][0].value) == (digest, RANDOM_NONCE)
    assert int.from_bytes(cms.signed_bytes[-8:]) == int(record["counter"], 16)
    assert pyhsslms.verify(Signed("hss", key, cms.signed_bytes, cms.signer[-1].value))


def test_the_signer_is_named_by_the_key_identifier_of_its_certificate():
    extensions = Node.parse((SAMPLES / "hss.crt").read_bytes())[0][-1][0]
    assert Node(0x04, SignedData(P7S).signer[1].value).der() in [
        extension[-1].value for extension in extensions.children
    ]


def test_pem_and_streamed_ber_are_read_and_content_is_extracted_only_if_valid(hbsign):
    pem = b"-----BEGIN CMS-----\r\n" + base64.encodebytes(P7S) + b"-----END CMS-----"
    assert verify(hbsign, pem) == verify(hbsign, P7S)

    cms = SignedData(P7S)
    pieces = Node(0x24, children=[Node(0x04, CONTENT[:7]), Node(0x04, CONTENT[7:])])
    cms.content_info.children.append(Node(0xA0, pieces.indefinite()))
    ber = cms.root.indefinite()
    extract = ["verify", "--pub", SAMPLES / "hss.pub", "--format", "cms", "--extract", "out"]
    hbsign(*extract, hbsign.write("bad.p7m", ber.replace(b"sample", b"simple")), code=1)
    assert not (hbsign.dir / "out").exists()
    hbsign(*extract, hbsign.write("good.p7m", ber))
    assert hbsign.read("out") == CONTENT


def test_only_the_caller_can_say_that_a_file_is_a_container(hbsign):
    def check(name, content, *options, code):
        arguments = ["--pub", SAMPLES / "hss.pub", "--format", "cms", hbsign.write(name, content), *options]
        return hbsign.json("verify", *arguments, code=code)

    cms = SignedData(P7S)
    cms.attach(CONTENT)
    der = cms.root.der()
    pem = b"-----BEGIN CMS-----\n" + base64.encodebytes(der) + b"-----END CMS-----\n"
    assert "--attached" in check("install.sh", b"#!/bin/sh\necho not signed\nexit\n" + pem, code=2)["hint"]
    assert "app.zip.p7s" in check("app.zip", der, code=2)["error"]
    check("app.zip", der, "--attached", code=0)
    check("app.zip", der, "--attached", "--sig", SAMPLES / "app.bin.p7s", code=2)
    for name in "app.p7m", "app.p7s", "app.cms", "app.der":
        check(name, der, code=0)

    cms.signer.children.append(Node(0xA1, children=[attribute_of((SAMPLES / "xmss.pub").read_bytes())]))
    check("key.p7m", cms.root.der(), code=0)
    check("key.der", cms.root.der(), code=2)


@pytest.mark.sanitized
def test_stripped_attributes_cannot_pose_as_the_content(hbsign, pyhsslms):
    cms = SignedData(P7S)
    attributes = cms.signed_bytes
    del cms.signer.children[3]
    assert pyhsslms.verify(Signed("hss", raw_key((SAMPLES / "hss.pub").read_bytes()), attributes, cms.signer[-1].value))
    assert "stripped" in verify(hbsign, cms.root.der(), attributes, code=1)["error"]
    cms.attach(attributes)
    assert "stripped" in verify(hbsign, cms.root.der(), None, code=1)["error"]


@pytest.mark.parametrize("content", [Node(0x31, children=[Node(0x02, b"\x01")]).der(), b"1.4.2 ".ljust(48, b"z")])
def test_content_that_is_or_resembles_some_other_set_needs_no_attributes(hbsign, bouncycastle, content):
    signature = bouncycastle.sign_cms("5/4,5/4", content, attributes=False)
    assert verify(hbsign, signature, content, key=hbsign.write("key", bouncycastle.public_key("5/4,5/4")))["valid"]


@pytest.mark.parametrize("size", [64 << 10, 2 << 20])
def test_attributes_too_large_to_parse_cannot_pose_as_the_content_either(hbsign, size):
    key = hbsign.keygen("key", "5/4", "--formats", "raw")
    cms = SignedData(P7S)
    cms.attributes[2][1][0].value = bytes(size)
    content = cms.signed_bytes
    hbsign("sign", "--key", "key", hbsign.write("file", content))
    del cms.signer.children[3]
    cms.signer[-1].value = hbsign.read("file.sig")
    assert "stripped" in verify(hbsign, cms.root.der(), content, key=key, code=1)["error"]


@pytest.mark.parametrize(
    "kept, cause",
    [
        ([1], "lack the content-type"),
        ([0], "lack the message-digest"),
        ([0, 1, 1], "message-digest attribute is repeated"),
    ],
)
def test_well_signed_attributes_that_break_rfc_5652_are_rejected_by_name(hbsign, kept, cause):
    key = hbsign.keygen("key", "5/4", "--formats", "raw")
    cms = SignedData(P7S)
    cms.attributes.children = [cms.attributes[index] for index in kept]
    hbsign("sign", "--key", "key", hbsign.write("attributes", cms.signed_bytes))
    cms.signer[-1].value = hbsign.read("attributes.sig")
    assert cause in verify(hbsign, cms.root.der(), key=key, code=1)["error"]


def test_a_well_signed_but_short_digest_is_rejected(hbsign):
    key = hbsign.keygen("key", "5/4", "--formats", "raw")
    cms = SignedData(P7S)
    cms.attributes[1][1][0].value = hashlib.sha256(CONTENT).digest()[:4]
    hbsign("sign", "--key", "key", hbsign.write("attributes", cms.signed_bytes))
    cms.signer[-1].value = hbsign.read("attributes.sig")
    assert "shorter" in verify(hbsign, cms.root.der(), key=key, code=1)["error"]


def test_content_cannot_be_relabelled_as_another_type(hbsign):
    cms = SignedData(P7S)
    cms.content_info[0].value = OTHER_TYPE
    assert "signed content-type" in verify(hbsign, cms.root.der(), code=1)["error"]


@pytest.mark.sanitized
def test_unsigned_fields_change_neither_the_verdict_nor_the_report(hbsign):
    cms = SignedData(P7S)
    stranger = copy.deepcopy(cms.signer)
    stranger[3][1][1][0].value = bytes(32)
    broken = copy.deepcopy(cms.signer)
    del broken[3].children[0]

    cms.signer[1].value = b"someone else"
    cms.signer[2][0].value = cms.signer[4][0].value = OTHER_TYPE
    cms.signer.children.append(Node(0xA1, children=stranger[3].children))
    cms.body[1].children = []
    cms.body.children.insert(3, Node(0xA0, (SAMPLES / "hss.crt").read_bytes()))
    cms.signers.children = [broken, stranger, cms.signer, stranger]
    assert verify(hbsign, cms.root.der()) == verify(hbsign, P7S)


@pytest.mark.sanitized
@pytest.mark.parametrize("outrun", ["the file", "its parent"])
def test_a_bad_length_where_libcrypto_does_not_look_cannot_hide_elements_from_the_limit(hbsign, outrun):
    cms = SignedData(P7S)
    crowd = attribute_of(b"")
    crowd[1].value = b"\x05\x00" * 20_000
    cms.signer.children.append(Node(0xA1, children=[crowd]))
    assert "16384 other" in verify(hbsign, cms.root.der(), code=1)["error"]

    header = b"\x04\x84\x7f\xff\xff\xff"
    cms.body[1][0].children[1:] = [Node(0x30, header)]
    der = cms.root.der()
    if outrun == "its parent":
        der = der.replace(header, header[:2] + len(der.partition(header)[2]).to_bytes(4))
    assert "well-formed" in verify(hbsign, der, code=1)["error"]


def test_a_long_content_type_is_reported_whole(hbsign):
    key = hbsign.keygen("key", "5/4", "--formats", "raw")
    cms = SignedData(P7S)
    cms.content_info[0].value = cms.attributes[0][1][0].value = b"\x2a" + b"\x07" * 100
    hbsign("sign", "--key", "key", hbsign.write("attributes", cms.signed_bytes))
    cms.signer[-1].value = hbsign.read("attributes.sig")
    assert verify(hbsign, cms.root.der(), key=key)["content_type"] == "1.2" + ".7" * 100
