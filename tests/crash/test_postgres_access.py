"""What using PostgreSQL asks of a runner and a database user, and what it never shows."""

import pytest

from crash.users import POSTGRES, SQLITE, UNWITNESSED, assert_clean, assert_frozen, new_file, new_key, sign_new
from harness.postgres import PASSWORD

SECRET = "hunter2"


def test_a_user_who_is_no_superuser_needs_only_a_schema(hbsign, postgres):
    postgres.sql(f"CREATE ROLE runner LOGIN PASSWORD '{SECRET}'")
    hbsign.store = hbsign.witness = f"postgresql://runner:{SECRET}@127.0.0.1:{postgres.port}/postgres"
    assert "let this user create" in hbsign("init", code=2).stderr

    postgres.sql("CREATE SCHEMA runner AUTHORIZATION runner")
    assert "own server" in hbsign("keygen", "other", "--params", "5/2", "--no-passphrase").stderr
    assert sign_new(hbsign, new_key(hbsign), "--tune", 4) == 0
    assert_clean(hbsign)


def test_a_runner_keeps_no_local_file(new_user, tmp_path):
    first, second = new_user("first", POSTGRES), new_user("second", SQLITE)
    second.store, second.witness = first.store, first.witness
    ledger = new_key(first)
    assert [sign_new(runner, ledger) for runner in (first, second, first)] == [0, 1, 2]
    for runner in first, second:
        root = runner.dir.parent
        assert [path for path in root.rglob("*") if path.is_file() and path.parent != runner.dir] == []


def test_the_choice_of_witness_is_demanded_and_kept_with_the_key(new_user):
    user = new_user("user", POSTGRES)
    refusal = user("keygen", "key", "--no-passphrase", env={"HBSIGN_WITNESS": None}, code=2)
    assert "needs a choice of witness" in refusal.stderr
    ledger = new_key(user)
    assert_frozen(user, "--witness", "none")
    user("key", "recover", "key", "--to", 0, "--end", 1024, "--no-witness", "--witness", "none", code=4)
    assert sign_new(user, ledger) == 0
    new_user("local", SQLITE)("keygen", "key", "--no-passphrase", "--witness", "none", code=2)


def test_a_key_moves_between_engines_by_split_and_import(new_user):
    users = [new_user("first", SQLITE), new_user("second", POSTGRES), new_user("third", UNWITNESSED)]
    users.append(new_user("last", SQLITE))
    ledger = new_key(users[0])
    for index, (source, destination) in enumerate(zip(users, users[1:], strict=False)):
        assert sign_new(source, ledger) == index
        store_id = destination.json("init")["store_id"]
        source("key", "split", "key", "--count", 1023 - index, "--for", store_id, "-o", "bundle")
        destination("key", "import", "key", source.dir / "bundle")
        destination("key", "import", "twice", source.dir / "bundle", code=2)
        source("sign", "--key", "key", new_file(source), code=3)
        assert_clean(source)
    assert sign_new(users[-1], ledger) == 3


def test_libpq_is_loaded_only_when_a_url_is_named(new_user):
    def loads_libpq(user):
        keygen = user("keygen", "key", "--params", "5/2", "--no-passphrase", env={"LD_DEBUG": "files"})
        sign = user("sign", "--key", "key", new_file(user), env={"LD_DEBUG": "files"})
        return ["libpq" in result.stderr for result in (keygen, sign)]

    assert loads_libpq(new_user("local", SQLITE)) == [False, False]
    assert loads_libpq(new_user("remote", UNWITNESSED)) == [True, True]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://hbsign:{secret}@{server}/postgres",
        "postgresql://{server}/postgres?user=hbsign&password={secret}",
        "postgresql://hbsign:{right}@{server}/missing",
        "postgresql://hbsign:{right}@{server}/template1",
        "postgresql://hbsign:{secret}@{secret}@{server}/postgres",
        "postgresql://hbsign:{secret}/{secret}@{server}/postgres",
        "postgresql://hbsign:{secret}%zz@{server}/postgres",
        "postgresql://hbsign:{secret} {secret}@{server}/postgres?unknown=1",
        "postgresql://hbsign:{secret}@[{server}/postgres",
        "postgresql://hbsign:{secret}/postgres",
        "postgresql://hbsign:{digits}/postgres",
        "postgresql://hbsign%3A{secret}@{server}/postgres",
        "postgresql:///hbsign:{secret}@{server}/postgres",
        "postgresql://hbsign:{right}@{server}/postgres&password={secret}",
        "postgresql://{server}/postgres?sslmode=disable?password={secret}",
        "postgresql://{server}/postgres?user=hbsign;password={secret}",
        "postgresql:/hbsign:{secret}@{server}/postgres",
        "PostgreSQL://hbsign:{secret}@{server}/postgres",
        "postgress://hbsign:{secret}@{server}/postgres",
        " postgresql://hbsign:{secret}@{server}/postgres",
        "hbsign:{secret}@{server}/postgres",
        "host=127.0.0.1 user=hbsign password={secret}",
    ],
)
def test_no_message_shows_a_database_password(hbsign, postgres, url):
    secrets = {"secret": SECRET, "right": PASSWORD, "digits": "31415926"}
    url = url.format(server=f"127.0.0.1:{postgres.port}", **secrets)
    # However libpq reads the URL, it can then reach no server but ours.
    hbsign.env |= {"PGHOSTADDR": "127.0.0.1", "PGPORT": str(postgres.port), "PGPASSWORD": SECRET}
    commands = [["-v", "status", "--store", url], ["--json", "status", f"--stor={url}"], ["init", url]]
    if not url.endswith("template1"):
        commands.append(["-v", "--json", "init", "--witness", url])
    for command in commands:
        result = hbsign(*command, code=None)
        assert result.code in (2, 6), result
        assert not any(secret in result.stdout + result.stderr for secret in secrets.values()), result
    assert list(hbsign.dir.iterdir()) == []


@pytest.mark.parametrize("option, code", [("", 2), ("?sslmode=prefer", 2), ("?sslmode=disable", 0)])
def test_another_machine_is_reached_in_plain_text_only_on_request(hbsign, postgres, option, code):
    """The resolver takes 127.1 for 127.0.0.1, but to hbsign it is a name like any other."""
    url = postgres.new_database().replace("127.0.0.1", "127.1") + option
    result = hbsign("init", "--store", url, "--witness", "none", code=code)
    assert ("sslmode=disable" in result.stderr) == (code == 2)
