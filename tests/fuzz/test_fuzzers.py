"""Runs each libFuzzer target under ASan and UBSan: briefly, or with --slow for ten minutes."""

import base64
import os
import re

import pytest

from cli.formats.layouts import SAMPLES, Image, SignedData, pem_body, raw_key
from cli.formats.spellings import SPELLINGS
from cli.steps import NOWHERE
from harness import ROOT, locked, vectors
from harness.process import Process, run


def samples(*patterns):
    return [file.read_bytes() for pattern in patterns for file in sorted(SAMPLES.glob(pattern)) if file.is_file()]


def spelled(name):
    return [spell((SAMPLES / name).read_text()) for spell in SPELLINGS.values()]


def signatures(_):
    for vector in vectors.read(vectors.OWN / "verify"):
        key, message, signature = (bytes.fromhex(vector[name]) for name in ("public_key", "message", "signature"))
        scheme = ["lms", "hss", "xmss", "xmssmt"].index(vector["scheme"]) + 1
        if len(signature) < 6000 and len(message) < 256:
            yield bytes([scheme, len(key), *key, len(message), *message, *signature])


def signed_data(_):
    (der,) = samples("*.p7s")
    cms = SignedData(der)
    cms.attach(*samples("app.bin"))
    attached = cms.root.indefinite()
    cms.attach(cms.signed_bytes)
    del cms.signer.children[3]
    return [der, attached, cms.root.der(), base64.encodebytes(der)]


def cose_messages(_):
    (sign1,) = samples("*.cose")
    return [sign1, b"\xd8\x62\x84\x40\xa0\xf6\x81\x83\x47\xa2\x01\x38\x2d\x02\x81\x01\xbf\x00\x9f\xff\xff\x40"]


def public_keys(_):
    (pem,) = samples("hss.pub")
    return [
        *spelled("hss.pub"),
        *samples("*.cose-key", "*.crt", "inputs/*.pem"),
        pem_body(pem),
        raw_key(pem),
        raw_key(pem).hex().encode(),
    ]


def search_jobs(hbsign):
    for name, params in ("lms", "5/4"), ("xmss", "XMSSMT-SHAKE_20/4_256"):
        hbsign.keygen(name, params)
        hbsign(
            "sign",
            "--key",
            name,
            SAMPLES / "app.bin",
            "--format",
            "image",
            "-o",
            "out",
            "--tune",
            4,
            "--request-id",
            "fuzz",
            "--export-job",
            f"{name}.job",
        )
        yield hbsign.read(f"{name}.job")


def search_results(hbsign):
    hbsign("search", hbsign.write("job", next(search_jobs(hbsign))), "--shard", "1/2", "-o", "result")
    return [hbsign.read("result")]


def bundles(hbsign):
    hbsign.keygen("key", "5/8,5/8", "--formats", "raw,image")
    hbsign("key", "split", "key", "--count", 5, "--for", NOWHERE, "-o", "bundle")
    return [hbsign.read("bundle")[:-32]]


def legacy_keys(_):
    public = b"\0\0\0\1" + b"r" * 32 + b"p" * 32
    xmss = [public + public[:4] + bytes(index_size) + b"s" * 64 + public[4:] for index_size in (3, 4)]
    return [(33).to_bytes(8) + b"\x54\x53" + b"\xff" * 6 + b"s" * 48, *xmss]


def images_in_slots(_):
    image = Image(*samples("hss.img"))
    unsigned = image.with_unprotected(image.unprotected[:1])
    magic = bytes.fromhex("77c295f360d2ef7f3552500f2cb67980")
    return [*samples("*.img"), unsigned + bytes(200), unsigned + b"\xff" * 3300 + magic]


def lms_private_keys(_):
    tree = bytes.fromhex("0000000500000004") + b"s" * 48 + (3).to_bytes(4)
    wolfboot = (33).to_bytes(8) + b"\x54\x54" + b"\xff" * 6 + b"s" * 108
    return [tree, bytes.fromhex("00000002111111110000003c") + tree, bytes.fromhex("0000000200000009") + tree, wolfboot]


SEEDS = {
    "signature": signatures,
    "image": lambda _: samples("*.img"),
    "cms": signed_data,
    "cose": cose_messages,
    "x509": lambda _: samples("*.crt", "*.csr"),
    "published": lambda _: samples("*", "loaders/*.bin", "inputs/imgtool.hex"),
    "wolfboot": lambda _: samples("loaders/wolfboot-*.bin"),
    "added_signature": images_in_slots,
    "hex_output": lambda _: [b"\x08\x00\xff\xf3" + bytes(range(100))],
    "lms_private_key": lms_private_keys,
    "public_key": public_keys,
    "intel_hex": lambda _: [*spelled("app.hex"), *samples("inputs/[bct]*.hex")],
    "s_record": lambda _: [*spelled("inputs/app.srec"), b"S1050400AABB91\nS206010000CCDD4F\nS5030002FA\n"],
    "elf": lambda _: samples("inputs/*.elf"),
    "option_text": lambda _: [b"sCN=a\\,b, O=c", b"s/C=DE/CN=x", b"t2030-01-31T12:00:00Z", b"v1.2.3+4", b"w1 0x34=ab"],
    "search_job": search_jobs,
    "search_result": search_results,
    "bundle": bundles,
    "witness": lambda _: [b"hbsign-witness 1 sequence 2 head 00ff next 3 end 32 state active"],
    "legacy_key": legacy_keys,
}


@pytest.fixture(scope="module")
def fuzzer():
    with locked("fuzz") as folder:
        run("cmake", "--preset", "fuzz", cwd=ROOT)
        run("cmake", "--build", "--preset", "fuzz", cwd=ROOT)
    return folder / "fuzz"


def test_every_target_has_seeds(fuzzer):
    assert set(run(fuzzer, "-runs=0", code=2).stderr.split("one of:")[1].split()) == set(SEEDS)


@pytest.mark.parametrize("limit", ["-runs=400", pytest.param("-max_total_time=600", marks=pytest.mark.slow)])
@pytest.mark.parametrize("target", SEEDS)
def test_no_input_crashes_a_parser_or_passes_for_a_signed_one(fuzzer, hbsign, target, limit):
    for number, seed in enumerate(SEEDS[target](hbsign)):
        hbsign.write(f"corpus/{number}", seed)
    # The brief run has a fixed seed. Only the keys in its corpus differ between runs.
    options = [limit, f"-seed={int(limit.startswith('-runs'))}", "-max_len=8192", "-malloc_limit_mb=64"]
    process = Process(
        [fuzzer, *options, "-timeout=120", "corpus"], cwd=hbsign.dir, env=os.environ | {"HBSIGN_FUZZ_TARGET": target}
    )
    last = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", process.wait(timeout=800).stderr)[-1]
    print(f"{target}: {last[0]} executions, {last[1]} edges")
    assert int(last[1]) > 100
