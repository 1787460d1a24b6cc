"""The HTTP interface, as curl and other callers than hbsign use it."""

import hashlib
import json

from harness.process import run
from harness.service import token_of

SIGN = ("sign", "--key", "key", "fw")


def test_curl_can_sign(serve, host):
    service = serve(tls=True)
    firmware = host.write("fw", b"\x00\x80\x00\x20\x01\x04\x00\x08code")
    curl = ["curl", "--fail", "--silent", "--noproxy", "*", "--cacert", service.certificate]
    curl += ["--oauth2-bearer", token_of("ci"), "--data-binary", f"@{firmware}"]
    url = f"{service.url}/v1/keys/key/sign?format=image&image-version=1.2.3%2B4&request-id=a%20b&file=fw.bin"

    host.write("fw.img", run(*curl, "--header", "Accept: application/octet-stream", url).output)

    assert host.json("verify", "--pub", "key.pub", "--format", "image", "fw.img")["image_version"] == "1.2.3+4"
    answer = run(*curl, "--header", "Transfer-Encoding: chunked", url).record
    assert (answer["index"], answer["request_id"]) == (0, "a b")
    assert bytes.fromhex(answer["signature"]) in host.read("fw.img")
    assert host("--json", "log", "key").records[-1]["file"] == "fw.bin"


def test_only_a_files_own_bytes_are_signed_and_accept_is_parsed(serve, host):
    service = serve()

    def post(body=b"file", **headers):
        return service.http("POST", "/v1/keys/key/sign", body, token_of("ci"), **headers)

    for headers in (
        {"Content_Type": "multipart/form-data; boundary=cut"},
        {"Content_Encoding": "gzip"},
        {"Content_Type": "application/json"},
    ):
        assert post(**headers)[0] == 415
    assert post(accept="image/png")[0] == 406 and host.json("status", "key")["next_index"] == 0

    manifest = json.dumps({"files": [{"name": "a", "size": 4}]}).encode() + b"\nfile"
    answer = post(manifest, Content_Type="Application/vnd.hbsign.call; charset=utf-8")[1]
    assert json.loads(answer)["sha256"] == hashlib.sha256(b"file").hexdigest()
    assert json.loads(post(accept="application/octet-stream;q=0.5, application/json")[1])["index"] == 1
    signature = host.write("file.sig", post(accept="application/octet-stream, */*")[1])
    host("verify", "--pub", "key.pub", host.write("file", "file"), "--sig", signature)

    with service.connect() as connection:
        connection.sendall(b"HEAD /healthz HTTP/1.1\r\nConnection: close\r\n\r\n")
        head = connection.makefile("rb").read()
    assert head.startswith(b"HTTP/1.1 200") and head.endswith(b"\r\n\r\n")


def test_no_option_names_a_file_of_the_service(serve, caller, host):
    service = serve()
    user, call = caller(service), (*SIGN, "--tune", 4, "--request-id", "far")
    user(*call, "--export-job", "job")
    user("search", "job", "-o", host.dir / "result")

    target = "/v1/keys/key/sign?tune=4&request-id=far&"
    for option in ("results=result", "output=written", "export-job=written", "expect-pub=key.pub", "store=written"):
        assert service.http("POST", target + option, user.read("fw"), token_of("ci"))[0] == 400
    assert host.json("audit", "key")["signatures"] == 0 and not (host.dir / "written").exists()
