"""Signatures a second where commits are shared, against the last release without them.

After a release build, run `PYTHONPATH=tests:tests/support python3 -m bench.throughput [--write]`. It needs `wrk`.
"""

import os
import re
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from bench.host.measure import Table, cost_of, medians
from bench.store import main
from harness.bucket import Answer, Call, S3Proxy, S3Server
from harness.cli import Hbsign, binary_under_test
from harness.process import run
from harness.releases import binary_of
from harness.service import Service, grant, token_of

RELEASE = "3e261d5"
ROUNDS = 5
SECONDS = 2
FILES = 900
BUCKET_DELAY = 0.030

# Every call has 256 bytes of its own.
WRK_SCRIPT = """
local calls = 0
request = function()
  calls = calls + 1
  return wrk.format("POST", nil, nil, string.rep(string.format("%016d", calls), 16))
end
"""


def new_user(folder: Path, binary: Path) -> Hbsign:
    return Hbsign(Path(tempfile.mkdtemp(dir=folder)), binary)


def make_key(user: Hbsign) -> None:
    user.keygen("key", "15/4")
    if user.binary != binary_under_test():
        user("key", "pin", "key")  # Every key is pinned now.


def served_rate(host: Hbsign, connections: int) -> float:
    """Of a service with a new key and a quota. Its log must hold every signature that wrk has counted."""
    make_key(host)
    with closing(Service(host, {"grants": [grant(per_day=100_000)]})) as service:
        load = ["--threads=1", f"--connections={connections}", f"--duration={SECONDS}", "--timeout=60"]
        call = [f"--script={host.write('calls.lua', WRK_SCRIPT)}", f"--header=Authorization: Bearer {token_of('ci')}"]
        report = run("wrk", *load, *call, f"{service.url}/v1/keys/key/sign?file=firmware").stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    ((answers, rate),) = re.findall(r"(\d+) requests in .*Requests/sec:\s+(\S+)", report, re.DOTALL)
    audit = host.json("audit", "key")
    assert audit["clean"] and audit["signatures"] >= int(answers), audit
    return float(rate)


def batch_rate(user: Hbsign) -> float:
    make_key(user)
    files = [user.write(f"files/{number}", os.urandom(256)) for number in range(FILES)]
    os.sync()
    return FILES / cost_of(partial(user, "sign", "--key", "key", "--quiet", *files)).wall


def release(folder: Path) -> Table:
    def in_turn(rate: Callable[[Hbsign], float]) -> list[float]:
        return [rate(new_user(folder, binary)) for binary in (binary_of(RELEASE), binary_under_test())]

    table = Table(["Work", f"Release {RELEASE}", "Now", "Times as many"])
    for name, rate, target in (
        ("The service, on 1 connection", partial(served_rate, connections=1), 2),
        ("The service, on 32 connections", partial(served_rate, connections=32), 20),
        (f"`sign` with {FILES} files", batch_rate, 15),
    ):
        before, now = medians(ROUNDS, partial(in_turn, rate))
        table.add(name, f"{before:,.0f}/s", f"{now:,.0f}/s", table.judge(f"{now / before:.1f}", now >= target * before))
    return table


def slow_bucket(folder: Path) -> Table:
    def slowly(call: Call) -> Answer:
        time.sleep(BUCKET_DELAY)
        return call.forward()

    def rate(connections: int) -> float:
        host = new_user(folder, binary_under_test())
        s3.use(host)
        host.env["AWS_ENDPOINT_URL"] = proxy.url
        return served_rate(host, connections)

    table = Table(["Witness", "1 connection", "64 connections"])
    with closing(S3Server()) as s3, closing(S3Proxy(s3)) as proxy:
        proxy.answer = slowly
        one, many = medians(3, partial(map, rate, (1, 64)))
    table.add("A bucket that answers in 30 ms", f"{one:.0f}/s", table.judge(f"{many:.0f}/s", many >= 300))
    return table


if __name__ == "__main__":
    main({"release": release, "bucket": slow_bucket}, prefix="shared ")
