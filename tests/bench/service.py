"""Benchmarks of the service, over TLS with OIDC tokens, a quota and a sealed key.

After a release build, run `PYTHONPATH=tests:tests/support python3 -m bench.service [--write]`.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import harmonic_mean

from bench.host.measure import MIB, Table, cost_of, duration, medians
from bench.store import NOISE, SIGNERS, main
from harness.cli import Hbsign
from harness.issuer import Issuer
from harness.postgres import Server
from harness.service import Service

SIGN = ("sign", "--key", "key", "firmware", "--force")
SIGNATURES = 512
ENGINES = ("SQLite and a directory", "Two PostgreSQL servers")


@contextmanager
def served(folder: Path, engine: str) -> Iterator[tuple[Service, list[Hbsign]]]:
    """A service with the default key, and as many clients as ever run at once."""
    with ExitStack() as stack:
        host = Hbsign(folder / engine)
        if "PostgreSQL" in engine:
            servers = (stack.enter_context(closing(Server(on_disk=True))) for _ in range(2))
            host.store, host.witness = (server.initialise().start().url() for server in servers)
        host.env["HBSIGN_PASSPHRASE"] = "correct horse battery staple"
        host("keygen", "key")
        issuer = stack.enter_context(closing(Issuer()))
        release = {"name": "release", "issuer": issuer.url, "claims": {"repository_id": "7"}}
        policy = {
            "issuers": [{"issuer": issuer.url, "audience": "hbsign"}],
            "grants": [release | {"keys": ["key"], "may": ["sign"], "per_day": 100_000}],
        }
        service = stack.enter_context(closing(Service(host, policy, tls=True)))
        clients = [service.client(Hbsign(host.dir / str(n)), issuer.token()) for n in range(max(SIGNERS))]
        for user in (host, *clients):
            user.write("firmware", os.urandom(MIB))
        yield service, clients


def processor_time(service: Service) -> float:
    fields = Path(f"/proc/{service.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def one_call(service: Service, client: Hbsign) -> list[float]:
    """Wall and processor time of a local call and of one by --server, whose service is counted in."""
    local, before, calls = cost_of(partial(service.host, *SIGN)), processor_time(service), 10
    remote = cost_of(lambda: [client(*SIGN) for _ in range(calls)])
    both_sides = remote.processor + processor_time(service) - before
    return [local.wall, remote.wall / calls, local.processor, both_sides / calls]


def latency(folder: Path) -> Table:
    table = Table(["Store and witness", "Time", "`--server`", "Ratio to a local `sign`"])
    for engine in ENGINES:
        with served(folder, engine) as (service, clients):
            figures = medians(7, partial(one_call, service, clients[0]))
        for kind, (local, remote) in (("wall", figures[:2]), ("processor", figures[2:])):
            ratio = table.judge(f"{remote / local:.2f}", remote <= local / 5)
            table.add(engine, kind, duration(remote), ratio)
    return table


def rate(clients: list[Hbsign], count: int) -> float:
    """Signatures a second, each from a process of its own, from the first start to the last exit."""
    # At the end, every client's last call queues for the key while a core idles. A short run would overrate that.
    each = min(64, SIGNATURES // count)

    def work(client: Hbsign) -> None:
        for _ in range(each):
            client(*SIGN)

    with ThreadPoolExecutor(count) as pool:
        return count * each / cost_of(lambda: list(pool.map(work, clients[:count]))).wall


def rates_there_and_back(clients: list[Hbsign]) -> list[float]:
    """Both orders, since a shared machine slows down under a lasting load."""
    there = [rate(clients, count) for count in SIGNERS]
    back = [rate(clients, count) for count in reversed(SIGNERS)]
    return [harmonic_mean(pair) for pair in zip(there, reversed(back), strict=True)]


def throughput(folder: Path) -> Table:
    table = Table(["Store and witness", *(f"{count} at once" for count in SIGNERS)])
    for engine in ENGINES:
        with served(folder, engine) as (_, clients):
            rates = medians(2, partial(rates_there_and_back, clients))
        cells = [f"{now:.0f}/s ({now / rates[0]:.2f})" for now in rates]
        kept_up = [now >= NOISE * max(rates[: i + 1]) for i, now in enumerate(rates)]
        table.add(engine, *map(table.judge, cells, kept_up))
    return table


if __name__ == "__main__":
    main({"latency": latency, "throughput": throughput}, prefix="service ")
