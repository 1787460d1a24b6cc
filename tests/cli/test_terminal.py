"""What only a terminal sees: prompts, progress, and the question after Ctrl-C."""

import io

import pexpect

from cli.steps import ENDLESS, status


def at_terminal(user, *args):
    session = pexpect.spawn(str(user.binary), list(args), cwd=user.dir, env=user.environment(), timeout=120)
    session.logfile_read = io.BytesIO()
    return session


def exit_code(session):
    session.expect(pexpect.EOF)
    session.close()
    return session.exitstatus


def test_a_new_passphrase_is_typed_twice_and_never_shown(hbsign):
    for second, code in (("slip", 5), ("hunter2222", 0)):
        session = at_terminal(hbsign, "keygen", "key", "--params", "5/4")
        for prompt, answer in (("New passphrase", "hunter2222"), ("again", second)):
            session.expect(prompt)
            session.sendline(answer)
        assert exit_code(session) == code
        assert b"hunter2222" not in session.logfile_read.getvalue()
    hbsign("sign", "--key", "key", "key.pub", env={"HBSIGN_PASSPHRASE": "hunter2222"})


def test_a_search_shows_the_time_left_and_ctrl_c_offers_the_best_so_far(hbsign):
    hbsign.keygen()
    session = at_terminal(hbsign, "sign", "--key", "key", "key.pub", *ENDLESS, "--threads", "1")
    session.expect(r"\] 0%, \d+ \w+ left")
    session.sendintr()
    session.expect(r"chain steps\. Sign with it\?")
    session.sendline("y")
    assert exit_code(session) == 0
    hbsign("verify", "--pub", "key.pub", "key.pub.tuned")


def test_ctrl_c_during_key_generation_leaves_no_key(hbsign):
    session = at_terminal(hbsign, "keygen", "key", "--params", "25/8", "--no-passphrase", "--threads", "1")
    session.expect("left")
    session.sendintr()
    assert exit_code(session) == 130
    hbsign.keygen()


def test_no_binary_goes_to_a_terminal(hbsign):
    hbsign.keygen()
    assert exit_code(at_terminal(hbsign, "sign", "--key", "key", "key.pub", "-o", "-")) == 2
    assert status(hbsign)["next_index"] == 0


def test_a_slip_at_the_prompt_gets_two_more_tries(hbsign):
    hbsign("keygen", "key", "--params", "5/4", env={"HBSIGN_PASSPHRASE": "correct horse"})
    for last, code in ("wrong", 5), ("correct horse", 0):
        session = at_terminal(hbsign, "sign", "--key", "key", "key.pub")
        for answer in "wrong", "wrong", last:
            session.expect("Passphrase for")
            session.sendline(answer)
        assert exit_code(session) == code
