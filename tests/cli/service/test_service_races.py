"""Many clients and two services on one store, all killed at random."""

import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.service import grant

CLIENTS = 32


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("signatures", [128, pytest.param(10_000, marks=pytest.mark.slow)])
def test_no_index_signs_twice_and_every_retry_gets_the_same_bytes(serve, caller, site, signatures):
    site.keygen("key", "10/4" if signatures < 1000 else "15/4")
    services = [serve(grant(per_day=signatures), on=site) for _ in range(2)]
    users = [caller(services[0]) for _ in range(CLIENTS)]
    progress, killed = threading.Semaphore(0), []

    def sign(user, number, chance):
        """Gives the index and signature of a call that ran to its end."""
        while True:
            call = ("--json", "sign", "--key", "key", "--request-id", number, "--force", number)
            process = user.start(*call, "--server", chance.choice(services).url)
            if chance.random() < 0.1:
                threading.Timer(chance.expovariate(5), process.popen.kill).start()
            result = process.wait(code=None)
            if result.code == 0:
                return result.record["index"], user.read(f"{number}.sig")
            assert result.code in (6, -signal.SIGKILL), result
            killed.append(result.code)

    def work(client):
        chance, user, made = random.Random(client), users[client], []
        for number in range(client, signatures, CLIENTS):
            user.write(str(number), f"firmware {number}")
            made.append(sign(user, number, chance))
            if chance.random() < 0.1:
                assert sign(user, number, chance) == made[-1]
            progress.release()
        return made

    chance, crashes = random.Random(0), 0
    with ThreadPoolExecutor(CLIENTS) as pool:
        working = [pool.submit(work, client) for client in range(CLIENTS)]
        while not all(one.done() for one in working):
            if all(progress.acquire(timeout=2) for _ in range(chance.randint(5, 20 + signatures // 100))):
                victim = chance.choice(services)
                victim.stop(signal.SIGKILL)
                victim.start()
                crashes += 1
        made = [pair for one in working for pair in one.result()]

    print(f"{crashes} services and {killed.count(-signal.SIGKILL)} clients were killed")
    assert crashes >= 3
    assert sorted(index for index, _ in made) == list(range(signatures))
    assert all(int.from_bytes(signature[4:8]) == index for index, signature in made)
    published = [path for user in users for path in user.dir.glob("*.sig")]
    *findings, summary = site("--json", "audit", "key", *published).records
    assert [finding["finding"] for finding in findings] == ["logged"] * signatures
    assert (summary["clean"], summary["signatures"], summary["pending"]) == (True, signatures, 0)
