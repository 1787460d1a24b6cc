"""The parser names the word that it does not know, and shows no password."""

import pytest

ISSUE = ("cert", "issue", "--key", "k", "--issuer", "k.crt")


@pytest.mark.parametrize(
    ("words", "named", "why"),
    [
        ((*ISSUE, "--sever", "https://sign.example", "a.csr"), "--sever", '"hbsign cert issue" has no such option'),
        (("sign", "--kye", "k", "a"), "--kye", "no such option"),
        (("status", "--token=secret"), "--token", "no such option"),
        (("status", "-qx"), "-x", "no such option"),
        (("sing", "--key", "k", "a"), "sing", '"hbsign" has no such command'),
        (("sing", "--help"), "sing", "no such command"),
        (("key", "spilt", "k", "--count", "1"), "spilt", '"hbsign key" has no such command'),
        (("status", "a", "b", "c"), "b", "no further argument"),
        (("status", "a", "https://sign.example/v1"), "https://sign.example/v1", "no further argument"),
        (("status", "a", "https://me:secret@sign.example"), "https://...", "no further argument"),
        (("status", "a", "postgresql://me:secret@db/keys"), "postgresql://...", "no further argument"),
        (("status", "a", "me:secret@db/keys"), "...", "no further argument"),
    ],
)
def test_the_first_unknown_word_is_named(hbsign, words, named, why):
    refusal = hbsign.json(*words, code=2)
    assert refusal["error"] == f"not expected: {named}" and why in refusal["hint"]


def test_a_flag_may_be_repeated(hbsign):
    """As when a wrapper adds one that its caller has given too."""
    assert hbsign("--json", "params", "5/4", "--json").output == hbsign("--json", "params", "5/4").output != b""
