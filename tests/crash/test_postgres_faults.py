"""Cut connections and killed servers, at each COMMIT of the store and of the witness."""

from contextlib import closing
from itertools import count

import pytest

from crash.proxy import ANY_STATEMENT, COMMIT, MOMENTS, Cut, Proxy
from crash.scenarios import SCENARIOS, Import, Keygen, Sign, Split, TunedSign
from crash.users import POSTGRES, SQLITE, SQLITE_WITNESSED_BY_POSTGRES, UNWITNESSED, set_up
from harness.postgres import PASSWORD

TARGETS = [
    (POSTGRES, "store"),
    (POSTGRES, "witness"),
    (UNWITNESSED, "store"),
    (SQLITE_WITNESSED_BY_POSTGRES, "witness"),
]


@pytest.fixture
def cut_at_each(new_hbsign):
    """Runs a scenario afresh for each statement with `marker`, until one run is over before the cut."""

    def run(kind, setup, role, moment, server, marker=COMMIT, crash=None):
        with closing(Proxy(server)) as proxy:
            for at in count():
                user = set_up(new_hbsign(f"user-{moment}-{at}"), setup, server)
                scenario = kind(user, set_up(new_hbsign(f"partner-{moment}-{at}"), SQLITE))
                proxy.cut = Cut(moment, at, marker, crash)
                result = user(*scenario.command, f"--{role}", proxy.url(getattr(user, role)), code=None)
                if not proxy.cut.struck:
                    assert result.code == 0 and at > 0, result
                    print(f"{kind.__name__}, {setup}, {role}, {moment}: {at} cuts")
                    return
                assert result.code in (0, 6) and PASSWORD not in result.stdout + result.stderr, result
                if crash:
                    proxy.settle()
                    server.start()
                try:
                    scenario.check(scenario.present(), finished=result.code == 0)
                except AssertionError as failure:
                    failure.add_note(f"after a cut {moment} statement {at}:\n{result}")
                    raise

    return run


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("role", ["store", "witness"])
def test_a_connection_cut_at_any_commit_of_sign_reuses_no_index(cut_at_each, postgres, role, moment):
    cut_at_each(TunedSign if role == "witness" else Sign, POSTGRES, role, moment, postgres)


@pytest.mark.parametrize(
    "kind, setup, role, moment",
    [
        (Keygen, POSTGRES, "witness", "before"),
        (Split, UNWITNESSED, "store", "after"),
        (Import, SQLITE_WITNESSED_BY_POSTGRES, "witness", "after"),
        (Import, SQLITE_WITNESSED_BY_POSTGRES, "witness", "during"),
    ],
)
def test_a_connection_cut_at_any_commit_loses_no_key_or_range(cut_at_each, postgres, kind, setup, role, moment):
    cut_at_each(kind, setup, role, moment, postgres)


@pytest.mark.parametrize(
    "setup, role, moment", [(UNWITNESSED, "store", "after"), (SQLITE_WITNESSED_BY_POSTGRES, "witness", "during")]
)
def test_a_server_killed_at_any_commit_of_sign_reuses_no_index(cut_at_each, new_postgres, setup, role, moment):
    # Only hbsign's own setting then makes a commit outlive the server.
    server = new_postgres(synchronous_commit="off", wal_writer_delay="10s")
    cut_at_each(Sign, setup, role, moment, server, crash=server.kill)


@pytest.mark.slow
@pytest.mark.parametrize("setup, role", TARGETS)
@pytest.mark.parametrize("kind", SCENARIOS)
def test_every_cut_at_every_commit(cut_at_each, postgres, kind, setup, role):
    for moment in MOMENTS:
        cut_at_each(kind, setup, role, moment, postgres)


@pytest.mark.slow
@pytest.mark.parametrize("role", ["store", "witness"])
def test_a_cut_at_every_statement_of_tuned_signing(cut_at_each, postgres, role):
    cut_at_each(TunedSign, POSTGRES, role, "after", postgres, marker=ANY_STATEMENT)


@pytest.mark.slow
@pytest.mark.parametrize("setup, role", TARGETS)
def test_every_kill_of_the_server_during_tuned_signing(cut_at_each, new_postgres, setup, role):
    server = new_postgres()
    for moment in MOMENTS:
        cut_at_each(TunedSign, setup, role, moment, server, crash=server.kill)
