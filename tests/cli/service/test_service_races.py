"""Many clients and two services on one store, all killed at random."""

import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.service import grant

CLIENTS = 32


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("signatures, most_files", [(160, 3), pytest.param(10_000, 15, marks=pytest.mark.slow)])
def test_no_index_signs_twice_and_every_retry_gets_the_same_bytes(serve, caller, site, signatures, most_files):
    site.keygen("key", "10/4" if signatures < 1000 else "15/4")
    services = [serve(grant(per_day=signatures), on=site) for _ in range(2)]
    users = [caller(services[0]) for _ in range(CLIENTS)]
    progress, killed = threading.Semaphore(0), []

    def sign(user, files, chance):
        """Gives the indices and signatures of a call that ran to its end."""
        while True:
            call = ("--json", "sign", "--key", "key", "--request-id", files[0], "--force", *files)
            process = user.start(*call, "--server", chance.choice(services).url)
            if chance.random() < 0.2:
                threading.Timer(chance.expovariate(2), process.popen.kill).start()
            result = process.wait(code=None)
            if result.code == 0:
                return [(record["index"], user.read(record["signature_file"])) for record in result.records]
            assert result.code in (6, -signal.SIGKILL), result
            killed.append(result.code)

    def work(client):
        chance, user, made = random.Random(client), users[client], []
        waiting = [user.write(str(n), f"firmware {n}").name for n in range(client, signatures, CLIENTS)]
        while waiting:
            files = [waiting.pop() for _ in range(min(len(waiting), chance.randint(1, most_files)))]
            made += sign(user, files, chance)
            if chance.random() < 0.1:
                assert sign(user, files, chance) == made[-len(files) :]
            progress.release()
        return made

    chance, crashes, calls_left = random.Random(0), 0, 5
    with ThreadPoolExecutor(CLIENTS) as pool:
        working = [pool.submit(work, client) for client in range(CLIENTS)]
        while not all(one.done() for one in working):
            calls_left -= progress.acquire(timeout=0.1)
            if calls_left == 0:
                calls_left = chance.randint(5, 15 + signatures // 200)
                victim = chance.choice(services)
                victim.stop(signal.SIGKILL)
                victim.start()
                crashes += 1
        made = [pair for one in working for pair in one.result()]

    print(f"{crashes} services and {killed.count(-signal.SIGKILL)} clients were killed")
    assert crashes >= 3 and killed
    assert sorted(index for index, _ in made) == list(range(signatures))
    assert all(int.from_bytes(signature[4:8]) == index for index, signature in made)
    published = [path for user in users for path in user.dir.glob("*.sig")]
    *findings, summary = site("--json", "audit", "key", *published).records
    assert [finding["finding"] for finding in findings] == ["logged"] * signatures
    assert (summary["clean"], summary["signatures"], summary["pending"]) == (True, signatures, 0)
