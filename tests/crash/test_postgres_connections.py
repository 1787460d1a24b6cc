"""Connections that are refused, lost and made again, and servers that allow less than usual."""

import re
import signal
from contextlib import closing

import pytest

from crash.proxy import Proxy
from crash.shim import END_OF_SEARCH, Shim, wait_until_stopped
from crash.users import (
    POSTGRES,
    SQLITE_WITNESSED_BY_POSTGRES,
    TUNED,
    UNWITNESSED,
    assert_clean,
    assert_frozen,
    copy_sqlite,
    new_file,
    new_key,
    set_up,
    sign_new,
)
from harness import ROOT
from harness.postgres import PASSWORD, USER, wait_until


def as_role(url, role):
    return url.replace(f"//{USER}:", f"//{role}:")


def schema_of(url):
    return url.rpartition("%3D")[2]


def searching(user, shim):
    """A signer that has reserved its index, and is stopped as its search ends."""
    command = ["-v", "--json", "sign", "--key", "key", new_file(user), *TUNED]
    process = user.start(*command, env=shim.env(sent=END_OF_SEARCH))
    wait_until_stopped(process)
    return process


def test_a_restart_during_a_search_loses_nothing_and_the_session_is_set_up_again(new_hbsign, own_postgres):
    user = set_up(new_hbsign("user"), POSTGRES, own_postgres)
    ledger, shim = new_key(user), Shim(user.dir, user.home / "trace")
    process = searching(user, shim)
    assert own_postgres.sql("SELECT count(*) FROM hbsign_reservations", user.store) == "1"
    own_postgres.stop()
    process.popen.send_signal(signal.SIGCONT)
    wait_until(lambda: shim.saw("wait") or process.popen.poll() is not None, "the signer to find no server")
    assert process.popen.poll() is None
    own_postgres.log.write_text("")
    own_postgres.start(log_statement="all")
    assert ledger.add_file(user.dir / process.wait().record["signature_file"]) == 0
    assert own_postgres.log.read_text().count("set_config('lock_timeout'") >= 2
    own_postgres.restart()
    assert_clean(user)


def test_a_server_that_ends_idle_sessions_loses_no_search(new_user, postgres):
    user = new_user("user", POSTGRES)
    ledger = new_key(user)
    user.store += "%20-cidle_session_timeout%3D1000&application_name=idler"
    process = searching(user, Shim(user.dir, user.home / "trace"))
    sessions = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'idler'"
    wait_until(lambda: postgres.sql(sessions) == "0", "the server to end the session")
    process.popen.send_signal(signal.SIGCONT)
    signed = process.wait()
    assert "connecting again" in signed.stderr
    assert ledger.add_file(user.dir / signed.record["signature_file"]) == 0


def test_of_two_copies_that_have_read_the_same_record_only_one_appends(new_user, postgres):
    """One copy has committed its store, and the other signs before the first has told the witness."""
    user = new_user("user", SQLITE_WITNESSED_BY_POSTGRES)
    ledger = new_key(user)
    copy = copy_sqlite(user.store, user.home / "copy/store.db")
    signed = []

    def interfere(statement):
        if b"BEGIN ISOLATION LEVEL READ COMMITTED" in statement and not signed:
            signed.append(sign_new(user, ledger, "--store", copy))
        return statement

    with closing(Proxy(postgres)) as proxy:
        proxy.rewrite = interfere
        name = new_file(user)
        loser = user("sign", "--key", "key", name, "--witness", proxy.url(user.witness), code=None)
    assert signed == [0] and loser.code == 4, loser
    assert not (user.dir / f"{name}.sig").exists()
    assert_frozen(user)


@pytest.mark.parametrize("role", ["store", "witness"])
def test_what_no_retry_can_mend_is_exit_2_and_spends_nothing(new_user, postgres, role):
    user = new_user("user", POSTGRES)
    ledger = new_key(user)
    url = getattr(user, role)
    reader = f"reader_{schema_of(url)}"
    postgres.sql(f"""CREATE ROLE {reader} LOGIN PASSWORD '{PASSWORD}';
        GRANT USAGE ON SCHEMA {schema_of(url)} TO {reader};
        GRANT SELECT ON ALL TABLES IN SCHEMA {schema_of(url)} TO {reader}""")
    for wrong, cause in {
        url.replace(PASSWORD, "wrong"): "authentication failed",
        url.replace(f":{PASSWORD}", ""): "no password",
        as_role(url, "nobody"): "authentication failed",
        url.replace("/postgres?", "/absent?"): "does not exist",
        url + "&sslmode=often": "invalid sslmode",
        url + "&sslmode=require": "SSL",
        url + "%20-cno_such_setting%3D1": "unrecognized",
        url + "%20-cdefault_transaction_read_only%3Don": "only read",
        as_role(url, reader): "permission denied",
    }.items():
        refusal = user.json("sign", "--key", "key", new_file(user), f"--{role}", wrong, code=2)
        assert cause in refusal["error"] and refusal["hint"], refusal
    assert sign_new(user, ledger) == 0


def test_the_manuals_grants_are_enough_and_hide_the_seeds(hbsign, own_postgres):
    urls = hbsign.store, hbsign.witness = own_postgres.new_database(), own_postgres.new_database()
    ledger = new_key(hbsign)
    grants = re.search(r"### Roles.*?```sql(.*?)```", (ROOT / "docs/stores.md").read_text(), re.DOTALL)[1]
    own_postgres.sql("".join(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}';" for role in ("signer", "auditor")))
    own_postgres.sql(f"{grants}; UPDATE hbsign_store_format SET version = 1", hbsign.store)
    own_postgres.sql(grants.split("\n\n")[0], hbsign.witness)

    hbsign.store, hbsign.witness = (as_role(url, "signer") for url in urls)
    assert sign_new(hbsign, ledger, "--tune", 4) == 0
    new_key(hbsign, "other")
    hbsign.store, hbsign.witness = (as_role(url, "auditor") for url in urls)
    assert hbsign.json("status", "key").items() >= {"state": "active", "next_index": 1}.items()
    assert hbsign("log", "key").stdout and hbsign("pubkey", "key", "-o", "-").output == hbsign.read("key.pub")
    assert_clean(hbsign)
    seeds = own_postgres.tool("psql", hbsign.store, "--command=SELECT sealed_seed FROM hbsign_keys", code=1)
    assert "permission denied" in seeds.stderr


def test_a_server_that_is_down_or_full_is_exit_6(new_hbsign, own_postgres):
    user = set_up(new_hbsign("user"), UNWITNESSED, own_postgres)
    own_postgres.sql(f"CREATE ROLE latecomer LOGIN PASSWORD '{PASSWORD}' CONNECTION LIMIT 0")
    assert "too many connections" in user("init", "--store", as_role(user.store, "latecomer"), code=6).stderr
    own_postgres.stop()
    try:
        assert "refused" in user("init", code=6).stderr
    finally:
        own_postgres.start()


def test_a_url_with_the_standby_first_signs_and_the_standby_alone_reads(hbsign, own_postgres):
    user = set_up(hbsign, POSTGRES, own_postgres)
    ledger = new_key(user)
    standby = own_postgres.replica()
    store, witness = user.store, user.witness

    def via(*servers):
        hosts = ",".join(f"127.0.0.1:{server.port}" for server in servers)
        return [url.replace(f"127.0.0.1:{own_postgres.port}", hosts) for url in (store, witness)]

    user.store, user.witness = via(standby, own_postgres)
    assert sign_new(user, ledger) == 0
    standby.catch_up_with(own_postgres)
    user.store, user.witness = via(standby)
    for role in ("--store", store), ("--witness", witness):
        assert "standby" in user("sign", "--key", "key", new_file(user), *role, code=6).stderr
    assert (user.json("status", "key")["state"], user.json("status", "key")["next_index"]) == ("active", 1)
    assert user("log", "key").stdout and user("pubkey", "key", "-o", "-").output == user.read("key.pub")
    assert_clean(user)
    standby.stop()


@pytest.mark.parametrize(
    "restriction",
    [
        "REVOKE EXECUTE ON FUNCTION pg_control_system FROM PUBLIC",
        "CREATE OR REPLACE FUNCTION pg_catalog.pg_current_wal_lsn() RETURNS pg_lsn LANGUAGE plpgsql "
        "AS $$BEGIN RAISE feature_not_supported; END$$",
    ],
    ids=["revoked", "refused"],
)
def test_a_witnessed_key_signs_where_the_server_hides_part_of_its_placement(hbsign, own_postgres, restriction):
    database = own_postgres.new_database()
    role = database.rpartition("/")[2]
    own_postgres.sql(
        f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'; GRANT CREATE ON SCHEMA public TO {role}", database
    )
    hbsign.store = hbsign.witness = as_role(database, role)
    before = new_key(hbsign, "before")
    own_postgres.sql(restriction, database)
    after = new_key(hbsign, "after")
    assert (sign_new(hbsign, before, key="before"), sign_new(hbsign, after, key="after")) == (0, 0)
    assert_clean(hbsign, key="after")


@pytest.mark.parametrize("option", ["--store", "--witness"])
@pytest.mark.parametrize("keywords", ["host=db dbname=w", "dbname = w", "service=signing", "host=/run/db user=me"])
def test_a_connection_string_of_keywords_makes_no_folder(hbsign, option, keywords):
    assert "neither a path" in hbsign("keygen", "key", "--no-passphrase", option, keywords, code=2).stderr
    assert list(hbsign.dir.iterdir()) == []


@pytest.mark.parametrize("name", ["fw:v1@2.bin", "app:rc@1.2.3.img", "host=a.bin"])
def test_a_missing_file_that_looks_a_little_like_a_url_is_called_by_its_name(hbsign, name):
    hbsign.keygen()
    assert f'"{name}"' in hbsign.json("sign", "--key", "key", name, code=2)["error"]
