"""Any old copy of a store is a backup: each kind of witness keeps the log, and gives it back."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cli.steps import NOWHERE, restore, snapshot, split, status
from crash.forger import Forger
from crash.shim import Shim
from crash.tables import Tables
from crash.users import assert_clean, assert_frozen, new_file, new_key, new_schema, sign_new
from harness.service import Service, grant, token_of

KINDS = ["directory", "postgres", "bucket"]


@pytest.fixture
def new_witness(request):
    """Gives a user the settings for a new witness of some kind, and returns where that is."""

    def make(user, kind, name="witness"):
        if kind == "bucket":
            present, location = user.witness, request.getfixturevalue("s3").use(user)
            user.witness = present
            return location
        return new_schema(request.getfixturevalue("postgres")) if kind == "postgres" else user.home / name

    return make


@pytest.fixture(params=KINDS)
def user(request, hbsign, new_witness):
    hbsign.witness = new_witness(hbsign, request.param)
    return hbsign


def log_of(user, *options):
    return user("--json", "log", "key", *options).records


@pytest.mark.parametrize("signatures", [30, pytest.param(1000, marks=pytest.mark.slow)])
def test_a_copy_from_the_first_day_comes_back_whole_with_one_command(user, new_hbsign, signatures):
    ledger = new_key(user, levels=3)
    first_day = snapshot(user, "first-day.db")
    files = [new_file(user) for _ in range(signatures)]
    retries = {
        f"{files[-1]}.sig": ("sign", "--key", "key", *files, "--request-id", "batch"),
        "tuned.p7s": ("sign", "--key", "key", new_file(user), "--tune", 6, "--format", "cms", "-o", "tuned.p7s"),
        "key.crt": ("cert", "self-sign", "--key", "key", "--subject", "CN=Root"),
    }
    retries = {output: call if "batch" in call else (*call, "--request-id", output) for output, call in retries.items()}
    for call in retries.values():
        user(*call)
    second = new_hbsign("second")
    bundle = split(user, second, 50).read_bytes()
    user("sign", "--key", "key", files[0], "--tune", 8, "--request-id", "open", "--export-job", "job")

    policy = {"grants": [grant(approvals=1), grant("ann", ["approve"], actor_ids=[])]}
    with closing(Service(user, policy)) as service:
        caller = service.client(new_hbsign("caller"))
        approved = ("sign", "--key", "key", caller.write("fw", "firmware"))
        caller("approve", caller.json(*approved, code=8)["approval_id"], env={"HBSIGN_TOKEN": token_of("ann")})
    before, log, newer = status(user), log_of(user), snapshot(user, "newer.db")

    restore(user, first_day)
    assert_frozen(user)
    assert user("--json", "audit", "key", f"{files[0]}.sig", code=4).records[0]["finding"] == "logged"
    recovered = user.json("key", "recover", "key")
    assert all(recovered[name] == before[name] for name in ("first_index", "next_index", "end_index"))
    assert log_of(user)[:-1] == log and log_of(user)[-1]["event"] == "recover"
    assert_frozen(user, "--store", newer)

    for output, call in retries.items():
        then = user.read(output)
        (user.dir / output).unlink()
        user(*call)
        assert user.read(output) == then
    assert split(user, second, 50, "--again", name="again").read_bytes() == bundle
    with closing(Service(user, policy)) as service:
        assert service.client(caller).json(*approved)["index"] == before["next_index"]
    assert sign_new(user, ledger) == before["next_index"] + 1
    assert_clean(user, *retries)
    user("audit", "key", "--authenticate")


def test_an_auditor_needs_only_the_witness_and_sees_every_range_in_it(user, new_hbsign):
    ledger, second, auditor = new_key(user), new_hbsign("second"), new_hbsign("auditor")
    for other in second, auditor:
        other.witness, other.env = user.witness, user.env | {"HOME": str(other.home)}
    second("key", "import", "key", split(user, second, 8))
    assert [sign_new(site, ledger) for site in (user, second)] == [0, 1016]
    files = [*user.dir.glob("*.sig"), *second.dir.glob("*.sig")]
    audit = ("--json", "audit", "--pub", user.dir / "key.pub", "--complete")
    *findings, summary = auditor(*audit, *files).records
    assert [one["finding"] for one in findings] == ["logged"] * 2 and summary["signatures"] == 2
    assert auditor(*audit, files[0], code=1).records[1]["finding"] == "unpublished"
    assert "no log" in auditor("audit", "--pub", new_hbsign("stranger").keygen(), code=2).stderr
    assert not auditor.store.exists()


@pytest.mark.parametrize("route", [KINDS + KINDS[:1], KINDS[:2] + KINDS[:1]], ids=["round", "back"])
def test_a_key_moves_between_witnesses_with_its_log_and_old_copies_freeze(hbsign, new_hbsign, new_witness, route):
    user = hbsign
    places = {kind: new_witness(user, kind) for kind in set(route)}
    user.witness = places[route[0]]
    ledger, source = new_key(user), new_hbsign("source")
    source.keygen()
    used, fresh = (split(source, user, 4, name=name) for name in ("used", "fresh"))
    first_day = snapshot(user, "first-day.db")
    user("key", "import", "imported", used)
    for index, kind in enumerate(route[1:]):
        assert sign_new(user, ledger) == index
        copy, old = snapshot(user, f"copy{index}.db"), user.witness
        user("key", "witness", "key", "--to", old, code=2)
        for _ in range(2):
            user("key", "witness", "key", "--to", places[kind])
        user("key", "witness", "key", "--to", user.home / "elsewhere", code=4)
        assert_frozen(user)
        user("key", "recover", "key", code=4)
        user(
            "key",
            "recover",
            "key",
            "--to",
            9,
            "--end",
            20,
            "--no-witness",
            "--store",
            snapshot(user, "copy.db"),
            code=4,
        )
        user("key", "import", "twice", used, "--store", first_day, code=4)
        user("key", "import", "fresh", fresh, "--moved", code=4)
        user.witness = places[kind]
        for witness in old, user.witness:
            assert_frozen(user, "--store", copy, "--witness", witness)
        user("key", "import", "twice", used, "--store", first_day, code=4)

    user("key", "import", "fresh", fresh)
    restore(user, first_day)
    assert user.json("key", "recover", "key")["next_index"] == len(route) - 1
    assert_clean(user, *user.dir.glob("*.sig"))


def test_a_split_that_the_witness_never_saw_costs_no_range(hbsign):
    hbsign.keygen()
    copy = snapshot(hbsign, "copy.db")
    killed = Shim(hbsign.witness, hbsign.home / "trace", only="rename", fault="kill", at=0).env()
    hbsign("key", "split", "key", "--count", 8, "--for", NOWHERE, "-o", "bundle", env=killed, code=-9)
    hbsign("key", "advance", "key", "--to", 1, "--store", copy)
    assert hbsign.json("key", "recover", "key")["remaining"] == 31


@pytest.mark.parametrize("kind", KINDS[:2])
def test_a_damaged_log_in_the_witness_is_noticed_and_costs_no_index_twice(hbsign, new_witness, request, kind):
    user = hbsign
    user.witness = new_witness(user, kind)
    ledger = new_key(user)
    old = snapshot(user, "old.db")
    sign_new(user, ledger)
    if kind == "directory":
        (log,) = user.witness.glob("*.log")
        log.write_bytes(log.read_bytes().replace(b"reserve", b"reserv_"))
    else:
        tables = Tables(user.witness, request.getfixturevalue("postgres"))
        tables.sql("DELETE FROM hbsign_witness WHERE name LIKE 'log/%/4'")
    for source in ["key"], ["--pub", "key.pub"]:
        assert "deleted or changed" in user("audit", *source, code=4).stderr
    restore(user, old)
    assert "--to" in user.json("key", "recover", "key", code=4)["hint"]
    user("key", "recover", "key", "--to", 0, code=2)
    user("key", "recover", "key", "--to", 1)
    assert sign_new(user, ledger) == 1
    assert user.json("audit", "key", code=1)["gaps"] == 1


@pytest.mark.parametrize(
    "moves", [[("key", "b"), ("other", "c")], [("key", "b"), ("key", "b")]], ids=["apart", "twice"]
)
def test_two_moves_at_once_lose_no_key_and_leave_one_witness_that_imports(new_hbsign, moves):
    for turn in range(3):
        user, source = new_hbsign(f"user{turn}"), new_hbsign(f"source{turn}")
        for owner, name in (user, "key"), (user, "other"), (source, "key"):
            owner.keygen(name)
        bundle = split(source, user, 4)
        calls = [("key", "witness", name, "--to", user.home / place) for name, place in moves]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda call, user=user: user(*call, code=None), calls))
        for call in calls:
            user(*call)
            assert user.json("status", call[2], "--witness", call[-1])["state"] == "active"
        codes = [
            user(
                "key", "import", "in", bundle, "--store", snapshot(user, f"{at}.db"), "--witness", place, code=None
            ).code
            for at, place in enumerate([user.witness, user.home / "b", user.home / "c"])
        ]
        assert sorted(codes) == [0, 4, 4]


def test_a_move_names_the_keys_that_stay_and_takes_no_damaged_log_along(hbsign):
    sign_new(hbsign, new_key(hbsign))
    hbsign.keygen("other")
    assert hbsign.json("key", "witness", "other", "--to", "new")["still_to_move"] == ["key"]
    Tables(hbsign.store, None).sql("UPDATE hbsign_log SET detail = 'x' WHERE key_id = 1 AND sequence = 2")
    hbsign("key", "witness", "key", "--to", "new", code=4)
    assert hbsign.json("audit", "--pub", "key.pub")["clean"]


def test_a_backup_finishes_a_move_whose_store_was_lost_halfway(hbsign):
    ledger, new = new_key(hbsign), hbsign.home / "new"
    backup = snapshot(hbsign, "backup.db")
    sign_new(hbsign, ledger)
    killed = Shim(new, hbsign.home / "trace", only="rename", fault="kill", at=1).env()
    hbsign("key", "witness", "key", "--to", new, env=killed, code=-9)
    restore(hbsign, backup)
    assert "run that again" in hbsign.json("key", "recover", "key", code=4)["hint"]
    hbsign("key", "witness", "key", "--to", new)
    hbsign.witness = new
    assert sign_new(hbsign, ledger) == 1 and hbsign.json("audit", "key")["signatures"] == 2


def test_a_store_that_doubts_the_witness_still_takes_its_log(hbsign):
    ledger = new_key(hbsign)
    backup = snapshot(hbsign, "backup.db")
    sign_new(hbsign, ledger)
    restore(hbsign, backup)
    Forger(Tables(hbsign.store, None)).edit_key(anchor=bytes(32))
    hbsign("key", "recover", "key", code=4)
    assert "may lack entries" in hbsign("key", "recover", "key", "--to", 1).stderr
    finding, summary = hbsign("--json", "audit", "key", *hbsign.dir.glob("*.sig"), code=1).records
    assert (finding["finding"], summary["gaps"]) == ("logged", 1)


def test_a_recovery_saves_the_entries_that_only_its_store_had(hbsign):
    ledger = new_key(hbsign)
    rival = snapshot(hbsign, "rival.db")
    sign_new(hbsign, ledger)
    signed, own_log = list(hbsign.dir.glob("*.sig")), log_of(hbsign)
    head = own_log[-1]["hash"]
    shutil.rmtree(hbsign.witness)
    hbsign("key", "recover", "key", "--to", 5, "--end", 20, "--no-witness", "--store", rival)
    hbsign("key", "recover", "key", code=4)
    assert not list(hbsign.dir.glob("replaced-*"))

    saved = hbsign.write(f"replaced-{head[:16]}.log", "in the way")
    assert "another folder" in hbsign.json("key", "recover", "key", "--to", 6, code=2)["hint"]
    assert log_of(hbsign) == own_log and saved.read_text() == "in the way"

    saved.unlink()
    said = hbsign("key", "recover", "key", "--to", 6).stderr
    assert saved.name in said and head in said and not log_of(hbsign, "--event", "sign")
    finding, summary = hbsign("--json", "audit", "--pub", "key.pub", "--log", saved, "--head", head, *signed).records
    assert finding["finding"] == "logged" and summary["clean"]
    assert sign_new(hbsign, ledger) == 6


def test_a_recovery_saves_the_last_commit_that_a_rival_copy_missed(hbsign):
    """The rival is a backup from between a signature's two commits."""
    new_key(hbsign)
    sign = ("sign", "--key", "key", "--request-id", "one", hbsign.write("file", "content"))
    once_reserved = Shim(hbsign.witness, hbsign.home / "trace", only="sync\t.", fault="kill", at=1)
    hbsign(*sign, env=once_reserved.env(), code=-9)
    rival = snapshot(hbsign, "rival.db")
    hbsign(*sign)
    head = log_of(hbsign)[-1]["hash"]
    shutil.rmtree(hbsign.witness)
    hbsign("key", "recover", "key", "--to", 5, "--end", 20, "--no-witness", "--store", rival)
    hbsign("key", "recover", "key")
    hbsign("audit", "--pub", "key.pub", "--log", f"replaced-{head[:16]}.log", "--head", head, "file.sig")


def test_a_recovery_that_drops_no_entry_saves_no_file(hbsign):
    ledger = new_key(hbsign)
    sign_new(hbsign, ledger)
    backup = snapshot(hbsign, "backup.db")
    sign_new(hbsign, ledger)
    restore(hbsign, backup)
    hbsign("key", "recover", "key")
    assert not list(hbsign.dir.glob("replaced-*"))


def test_a_backup_from_before_a_new_passphrase_says_so(hbsign):
    hbsign.keygen()
    backup = snapshot(hbsign, "backup.db")
    hbsign("key", "passwd", "key", "--new-passphrase-file", hbsign.write("new", "a new passphrase"))
    restore(hbsign, backup)
    assert "change them again" in hbsign("key", "recover", "key").stderr


@pytest.fixture
def two_ranges(hbsign, new_hbsign):
    """The range "key" has the indices 0 to 23 and "second" 28 to 31. Those between are at another site."""
    far = new_hbsign("far")
    hbsign.keygen()
    far("key", "import", "key", split(hbsign, far, 8))
    hbsign("key", "import", "second", split(far, hbsign, 4))


def test_an_audit_names_or_misses_no_range(hbsign, two_ranges):
    for source in ["key"], ["--pub", "key.pub"]:
        assert hbsign.json("audit", *source)["split_off"] == ["indices 24 to 31"]
    (log,) = (log for log in hbsign.witness.glob("*.log") if not log.stem.endswith("origin"))
    log.with_suffix("").unlink()
    hbsign("audit", "--pub", "key.pub", code=4)


def test_an_entry_that_is_forged_in_one_range_shows_in_the_audit_of_another(hbsign, two_ranges):
    forger = Forger(Tables(hbsign.store, None))
    forger.append("approve", 0, 0, anchor=forger.key()["head"], detail="{}")
    assert "without the key" in hbsign.json("audit", "second", "--authenticate", code=4)["error"]


@pytest.mark.slow
def test_an_entry_too_large_to_come_back_never_reaches_the_witness(hbsign):
    ledger = new_key(hbsign)
    forger = Forger(Tables(hbsign.store, None))
    forger.append("resync", 0, 0, anchor=forger.key()["head"], detail="x" * (31 << 20))
    assert_frozen(hbsign)
    hbsign("key", "recover", "key")
    assert sign_new(hbsign, ledger) == 0
    assert_clean(hbsign)
