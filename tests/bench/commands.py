"""Times every command on a small and a large input, beside release 3e261d5 or, where that lacks it, a plainer call.

After a release build with the tests, run `PYTHONPATH=tests:tests/support python3 -m bench.commands [--write]`.
"""

import argparse
import random
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from pathlib import Path

from bench.host.main import replace_table
from bench.host.measure import Table, cost_of, duration
from bench.long_logs import PAGE
from bench.throughput import RELEASE
from cli.custodians.people import THREE, present
from cli.steps import restore, snapshot
from harness import ROOT
from harness.cli import Hbsign
from harness.hsm import MODULE, PIN, URI, Token
from harness.process import Argument, run
from harness.releases import binary_of
from harness.service import Service, grant, token_of

FEWEST_TURNS, MOST_TURNS, SECONDS_FOR_MORE = 2, 9, 0.5
NOISE = 1.15
ADDRESS = "0x08000200"
MOST_WAITING = 40


@dataclass(frozen=True)
class Size:
    content: int  # Bytes.
    files: int
    keys: int
    batches: int  # Of all the files, which the key has signed before anything is timed.
    lms: str
    xmss: str
    tune: int


SMALL = Size(content=3_001, files=2, keys=1, batches=1, lms="5/4", xmss="XMSS-SHA2_10_256", tune=11)
LARGE = Size(content=11_000_003, files=310, keys=130, batches=7, lms="15/4", xmss="XMSSMT-SHA2_40/4_256", tune=23)

Call = tuple[Argument, ...]
SIGN: Call = ("sign", "--key", "key", "--force")
BY_CA: Call = ("--key", "ca", "--issuer", "ca.crt", "--force")


class Site:
    """One release's store and files of one size. What few cases need is made when one of them asks."""

    def __init__(self, folder: Path, size: Size, binary: Path | None, stack: ExitStack) -> None:
        self.user, self.size, self.stack = Hbsign(folder, binary), size, stack
        self.numbers = count(1)
        self.user.write("fw", b"\1" + random.Random(1).randbytes(size.content - 1))
        self.files = [f"file{number}" for number in range(size.files)]
        for name in self.files:
            self.user.write(name, name * 50)
        self.user.keygen("key", "15/4")
        for _ in range(size.keys - 1):
            self.new_key()
        self.first_day = snapshot(self.user, "first-day.db")
        for _ in range(size.batches):
            self.user(*SIGN, *self.files)

    def new_name(self) -> str:
        return f"new{next(self.numbers)}"

    def new_key(self) -> str:
        return self.user.keygen(self.new_name(), "5/2").stem

    def made(self, name: str, *call: Argument) -> str:
        """The file that `call` writes."""
        if not (self.user.dir / name).exists():
            self.user(*call, "-o", name)
        return name

    def converted(self, name: str) -> str:
        """The firmware as fw.hex, fw.srec or fw.elf."""
        copy = ("objcopy", "-I", "binary", "--change-addresses", ADDRESS, "fw", name, "-O")
        link = ("ld", "-b", "binary", f"-Tdata={ADDRESS}", "-e", "0", "-N", "fw", "-o", name)
        if not (self.user.dir / name).exists():
            run(*{"fw.hex": (*copy, "ihex"), "fw.srec": (*copy, "srec"), "fw.elf": link}[name], cwd=self.user.dir)
        return name

    @cached_property
    def boot_key(self) -> str:
        return self.user.keygen("boot", "10/8").stem

    @cached_property
    def request(self) -> str:
        """For a certificate from the key "ca"."""
        self.user.keygen("ca", "15/4")
        self.user("cert", "self-sign", "--key", "ca", "--subject", "CN=ca", "-o", "ca.crt")
        return self.made("key.csr", "cert", "request", "--key", "key", "--subject", "CN=key")

    @cached_property
    def requests(self) -> list[str]:
        """The CA has issued as many certificates as the key has signatures."""
        names = [self.user.write(f"{name}.csr", self.user.read(self.request)).name for name in self.files]
        for _ in range(self.size.batches):
            self.user("cert", "issue", *BY_CA, *names)
        return names

    @cached_property
    def elsewhere(self) -> tuple[str, Call]:
        """A second store's id, and the options that name it."""
        options = ("--store", "second.db", "--witness", "second-witness")
        return self.user.json("init", *options)["store_id"], options

    @cached_property
    def sealed(self) -> Call:
        """The options that open the key "sealed"."""
        options = ("--passphrase-file", self.user.write("pass", "correct horse battery staple"))
        self.user("keygen", "sealed", "--params", self.size.lms, *options)
        return options

    @cached_property
    def quorum(self) -> Call:
        """The options that open the key "shared"."""
        self.user("keygen", "shared", "--params", self.size.lms, *present(self.user, *THREE), "--quorum", 2)
        return tuple(present(self.user, *THREE[:2]))

    @cached_property
    def token(self) -> Call:
        """The options that reach the key "hsm"."""
        self.user.env["HBSIGN_TEST_TOKEN"] = str(Token(self.user.dir / "token").folder)
        options = ("--hsm-module", MODULE, "--passphrase-file", self.user.write("pin", PIN))
        self.user("keygen", "hsm", "--params", "5/2", "--hsm", URI, *options)
        return options

    @cached_property
    def service(self) -> Service:
        """A request for each of the files awaits approval."""
        held = {"keys": [self.user.keygen("held", "10/4").stem]}
        grants = [grant(), grant("held", approvals=1) | held, grant("ann", ["approve"], actor_ids=[]) | held]
        service = self.stack.enter_context(closing(Service(self.user, {"grants": grants})))
        for name in self.files[:MOST_WAITING]:
            self.user("sign", "--key", "held", "--force", name, *self.through(service, "held"), code=8)
        return service

    def through(self, service: Service, name: str) -> Call:
        return "--server", service.url, "--token-file", self.user.write(name, token_of(name))


Step = Callable[[Site], Call]
"""Prepares one turn, and gives the call to time."""


def always(*call: Argument) -> Step:
    return lambda _: call


def signing(*options: Argument) -> Step:
    return always(*SIGN, "fw", *options, "-o", "output")


def verifying(kind: str) -> Step:
    def step(site: Site) -> Call:
        signed = site.made(f"fw.{kind}", *SIGN, "fw", "--format", kind)
        files = ("--sig", signed, "fw") if kind in ("raw", "cms") else (signed,)
        return "verify", "--pub", "key.pub", "--format", kind, *files

    return step


def signing_converted(name: str) -> Step:
    return lambda site: (*SIGN, "--format", "image", site.converted(name), "-o", "output.bin")


def keygen(params: Callable[[Size], str]) -> Step:
    return lambda site: ("keygen", site.new_name(), "--no-passphrase", "--params", params(site.size))


def search(site: Site) -> Call:
    if not (site.user.dir / "job.json").exists():
        site.user(*SIGN, "fw", "-o", "job", "--tune", site.size.tune, "--request-id", "job", "--export-job", "job.json")
    return "search", "job.json", "-o", site.new_name()  # An earlier result would be a checkpoint.


def issue(site: Site) -> Call:
    return "cert", "issue", *BY_CA, site.request


def issue_after_many(site: Site) -> Call:
    return "cert", "issue", *BY_CA, site.requests[0]


def revocation_list(site: Site) -> Call:
    issued = site.made("revoked.crt", *issue(site))
    last = "list.crl"
    site.made(last, "cert", "crl", *BY_CA, "--first")
    return "cert", "crl", *BY_CA, "--previous", last, "--revoke", issued, "-o", last


def split(site: Site) -> Call:
    return "key", "split", "key", "--count", 8, "--for", site.elsewhere[0], "-o", site.new_name()


def take_in(site: Site) -> Call:
    call = split(site)
    site.user(*call)
    return "key", "import", site.new_name(), call[-1], *site.elsewhere[1]


def passwd(site: Site) -> Call:
    return "key", "passwd", "sealed", *site.sealed, "--new-passphrase-file", "pass"


def custodians(site: Site) -> Call:
    return "key", "custodians", "shared", *site.quorum, *present(site.user, site.new_name(), option="--add")


def advance(site: Site) -> Call:
    return "key", "advance", "key", "--to", site.user.json("status", "key")["next_index"] + 1


def recover(site: Site) -> Call:
    restore(site.user, site.first_day)
    return "key", "recover", "key"


def move_witness(site: Site) -> Call:
    old, site.user.witness = site.user.witness, site.user.dir / site.new_name()
    return "key", "witness", "key", "--witness", str(old), "--to", site.user.witness


def remotely(name: str, *call: Argument) -> Step:
    return lambda site: (*call, *site.through(site.service, name))


@dataclass(frozen=True)
class Case:
    name: str
    step: Step
    beside: tuple[str, Step] | None = None  # Without it, the release makes the same call.


AUDIT = ("`audit`", always("audit", "key"))
AS_BINARY = ("The binary", always(*SIGN, "--format", "image", "fw", "-o", "output.bin"))

CASES = [
    Case("`--version`", always("--version")),
    Case("`params`", always("params")),
    Case("`estimate`", lambda site: ("estimate", "--params", site.size.lms, "--tune", site.size.tune)),
    Case("`status`", always("status")),
    Case("`pubkey`", always("pubkey", "key", "--format", "c")),
    Case("`log`", always("log", "key")),
    Case("`audit`", lambda site: ("audit", "key", *(f"{name}.sig" for name in site.files))),
    Case("`audit`, every key", always("audit"), AUDIT),
    Case("`keygen`, LMS", keygen(lambda size: size.lms)),
    Case("`keygen`, XMSS", keygen(lambda size: size.xmss)),
    *(Case(f"`sign`, `{kind}`", signing("--format", kind)) for kind in ("raw", "lms", "image")),
    Case(
        "`sign`, `mcuboot-lms`",
        lambda site: ("sign", "--key", site.boot_key, "--force", "--format", "mcuboot-lms", "fw"),
    ),
    Case("`sign`, `wolfboot`", signing("--format", "wolfboot", "--header-size", 4096, "--image-version", 2)),
    *(Case(f"`sign`, `{kind}`", signing("--format", kind)) for kind in ("cms", "cose")),
    Case("`sign`, Intel HEX", signing_converted("fw.hex")),
    Case("`sign`, S-records", signing_converted("fw.srec"), ("Intel HEX", signing_converted("fw.hex"))),
    Case("`sign`, ELF", signing_converted("fw.elf"), AS_BINARY),
    Case("`sign`, many files", lambda site: (*SIGN, *site.files)),
    Case("`sign --tune`", lambda site: (*SIGN, "fw", "--tune", site.size.tune, "-o", "output")),
    Case("`sign`, sealed key", lambda site: ("sign", "--key", "sealed", *site.sealed, "--force", "fw")),
    Case(
        "`sign`, test token",
        lambda site: ("sign", "--key", "hsm", *site.token, "--force", "--format", "cms", "fw"),
        ("A seed", signing("--format", "cms")),
    ),
    Case("`search`", search),
    *(Case(f"`verify`, `{kind}`", verifying(kind)) for kind in ("raw", "image", "cms", "cose")),
    Case(
        "`verify`, many files",
        lambda site: ("verify", "--pub", "key.pub", *site.files),
        ("One file", always("verify", "--pub", "key.pub", "file0")),
    ),
    Case("`inspect`", lambda site: ("inspect", "--pub", "key.pub", verifying("image")(site)[-1])),
    Case("`cert issue`", issue),
    Case("`cert crl`", revocation_list),
    Case(
        "`cert issue`, many requests",
        lambda site: ("cert", "issue", *BY_CA, *site.requests),
        ("`sign`, many files", lambda site: (*SIGN, *site.files)),
    ),
    Case(
        "`cert issue --serial`",
        lambda site: (*issue_after_many(site), "--serial", next(site.numbers)),
        ("A random serial", issue_after_many),
    ),
    Case("`key split`", split),
    Case("`key import`", take_in),
    Case("`key advance`", advance),
    Case("`key passwd`", passwd),
    Case("`key custodians`", custodians, ("`key passwd`", passwd)),
    Case("`key retire`", lambda site: ("key", "retire", site.new_key())),
    Case("`sign --server`", remotely("ci", *SIGN, "fw", "-o", "output"), ("A local `sign`", signing())),
    Case("`approvals`", remotely("ann", "approvals"), ("`status --server`", remotely("ci", "status"))),
    # These two come last, since they take the store back to its first day and change its witness.
    Case("`key recover`", recover, AUDIT),
    Case("`key witness`", move_witness, AUDIT),
]


def best_seconds(sides: list[tuple[Site, Step]]) -> Iterator[float]:
    """The sides take turns, and quick ones get more."""
    turns: list[list[float]] = []
    while len(turns) < FEWEST_TURNS or (len(turns) < MOST_TURNS and sum(map(sum, turns)) < SECONDS_FOR_MORE):
        turns.append([cost_of(partial(site.user, *step(site))).wall for site, step in sides])
    return map(min, zip(*turns, strict=True))


def commands(folder: Path, release: Path, cases: list[Case]) -> Table:
    table = Table(["Command", "Compared with", "Small", "Ratio", "Large", "Ratio"])
    with ExitStack() as stack:
        sites = [
            (Site(folder / f"{name}-now", size, None, stack), Site(folder / f"{name}-then", size, release, stack))
            for name, size in (("small", SMALL), ("large", LARGE))
        ]
        for case in cases:
            cells = [case.name, case.beside[0] if case.beside else RELEASE]
            for now, then in sites:
                other = (now, case.beside[1]) if case.beside else (then, case.step)
                ours, theirs = best_seconds([(now, case.step), other])
                ratio = ours / theirs
                cells += [duration(ours), table.judge(f"{ratio:.2f}", bool(case.beside) or ratio <= NOISE)]
            table.add(*cells)
            print(" | ".join(cells), flush=True)
    return table


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--write", action="store_true", help=f"put the table in {PAGE.relative_to(ROOT)}")
    parser.add_argument(
        "--only", nargs="+", default=[""], metavar="TEXT", help="the rows whose names hold one of these"
    )
    arguments = parser.parse_args()
    cases = [case for case in CASES if any(text in case.name for text in arguments.only)]
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        table = commands(Path(folder), binary_of(RELEASE), cases)
    print(f"Slower than {RELEASE}: {table.missed}")
    if arguments.write:
        replace_table("commands", table, PAGE)


if __name__ == "__main__":
    main()
