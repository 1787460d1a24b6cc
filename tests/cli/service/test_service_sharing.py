"""Work that the service does once for many calls."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from harness.postgres import wait_until
from harness.service import grant, token_of


def sign(service):
    return service.http("POST", "/v1/keys/key/sign", os.urandom(9), token_of("ci"))[0]


def test_the_next_lower_tree_is_built_from_the_middle_of_this_one_and_only_within_the_range(serve, new_hbsign):
    host = new_hbsign("two-levels")
    host.keygen("key", "5/4,5/4")

    def linked():
        with closing(sqlite3.connect(host.store)) as store:
            return [tree for (tree,) in store.execute("SELECT tree FROM hbsign_links ORDER BY tree")]

    host("key", "advance", "key", "--to", 15)
    service = serve(on=host)
    assert sign(service) == 200 and linked() == [0]
    assert sign(service) == 200
    wait_until(lambda: linked() == [0, 1], "the next tree")

    host("key", "advance", "key", "--to", 1024 - 16)
    assert sign(service) == 200 and service.stop() == 0
    assert linked() == [0, 1, 31] and "was not built" not in service.log


def test_a_quota_is_exact_among_callers_who_share_commits(serve, site):
    site.keygen("key", "10/4")
    service = serve(grant(per_day=100), on=site)
    with ThreadPoolExecutor(32) as pool:
        statuses = list(pool.map(sign, [service] * 160))
    assert sorted(statuses) == [200] * 100 + [403] * 60
    summary = site.json("audit", "key")
    assert (summary["clean"], summary["signatures"], summary["pending"]) == (True, 100, 0)
