"""Custodians at a terminal."""

from cli.custodians.people import THREE, ceremony, passphrase, present
from cli.steps import sign, status
from cli.test_terminal import at_terminal, exit_code


def answer(session, *exchanges):
    for prompt, reply in exchanges:
        session.expect_exact(prompt)
        session.sendline(reply)


def asked(name):
    return f'Passphrase of custodian "{name}" for "key": ', passphrase(name)


def asked_twice(name):
    whose = f'passphrase of custodian "{name}" for "key": '
    return (f"New {whose}", passphrase(name)), (f"The same again, the {whose}", passphrase(name))


def named(*names):
    return [word for name in names for word in ("--custodian", name)]


def test_a_ceremony_asks_each_custodian_twice_and_shows_no_passphrase(hbsign):
    keygen = ("keygen", "key", "--params", "5/4", *named(*THREE), "--quorum", "2")
    session = at_terminal(hbsign, *keygen)
    first, (again, _) = asked_twice("security")
    answer(session, first, (again, "a slip of the finger"))
    assert exit_code(session) == 5

    session = at_terminal(hbsign, *keygen)
    for name in THREE:
        answer(session, *asked_twice(name))
    assert exit_code(session) == 0
    assert b"knows this" not in session.logfile_read.getvalue()

    change = ("--add", "operations", "--remove", "release", *present(hbsign, "security"), *named("quality"))
    session = at_terminal(hbsign, "key", "custodians", "key", *change)
    answer(session, asked("quality"), *asked_twice("operations"))
    assert exit_code(session) == 0
    assert b"knows this" not in session.logfile_read.getvalue()
    sign(hbsign, "a", *present(hbsign, "operations", "quality"))


def test_only_the_custodian_who_slipped_is_asked_again_and_twice_at_most(hbsign):
    ceremony(hbsign, names=("ann", "bob"))
    slip = (asked("bob")[0], "a slip of the finger")
    for tries, code in ((slip, slip, slip), 5), ((slip, asked("bob")), 0):
        session = at_terminal(hbsign, "sign", "--key", "key", "key.pub", *named("ann", "bob"))
        answer(session, asked("ann"), *tries)
        assert exit_code(session) == code
        assert session.logfile_read.getvalue().count(b'"ann"') == 1
    assert status(hbsign)["next_index"] == 1

    for too_few in named("ann"), named("ann", "ann"):
        session = at_terminal(hbsign, "sign", "--key", "key", "ann.pass", *too_few)
        assert exit_code(session) == 5
        assert b"Passphrase" not in session.logfile_read.getvalue()
