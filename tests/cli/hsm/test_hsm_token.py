"""The test token is a PKCS #11 token: PyKCS11 can use it, and Bouncy Castle accepts what it signs."""

import PyKCS11
import pytest

from harness.hsm import KEYS_REMAINING, ulongs
from harness.peers import Signed

H5_W4, H5_W2 = (5, 3), (5, 2)


def refusal(call, *args):
    with pytest.raises(PyKCS11.PyKCS11Error) as raised:
        call(*args)
    return raised.value.value


@pytest.mark.parametrize(
    ("scheme", "levels", "index_at"),
    [("hss", [H5_W4], 7), ("hss", [H5_W4, H5_W2], 2352 + 56 + 3), ("xmss", [(1,)], 3), ("xmssmt", [(2,)], 2)],
)
def test_its_keys_sign_with_one_index_after_another(token, bouncycastle, scheme, levels, index_at):
    with token.client() as client:
        client.generate("key", scheme, *levels)
        key = client.public_key("key")
    for index, signature in enumerate(token.sign_outside(2, scheme) + token.sign_outside(1, scheme)):
        assert signature[index_at] == index
        assert bouncycastle.verify(Signed(scheme, key, b"outside", signature))
        assert not bouncycastle.verify(Signed(scheme, key, b"other", signature))
    with token.client() as client:
        left = ulongs(32 ** len(levels) - 3) if scheme == "hss" else None
        assert client.attribute(client.find("key"), KEYS_REMAINING) == left
        assert client.attribute(client.find("key"), PyKCS11.CKA_VALUE) is None


def test_a_spent_key_is_refused_and_a_restored_one_signs_again(token):
    with token.client() as client:
        client.generate("key", "hss", H5_W2)
    backup = token.back_up()
    first, *_ = token.sign_outside(32)
    assert refusal(token.sign_outside) == 0x203
    token.switch("fails-when-spent")
    assert refusal(token.sign_outside) == PyKCS11.CKR_FUNCTION_FAILED
    token.restore(backup)
    assert token.sign_outside() == [first]
    token.switch("signs-for-length")
    assert token.sign_outside()[0][7] == 2


def test_private_objects_need_the_pin_and_ten_wrong_ones_lock_it(token):
    with token.client() as client:
        client.generate("key", "hss", H5_W2)
    with token.client(pin=None) as client:
        assert len(client.session.findObjects()) == 1 and client.public_key("key")
        assert {refusal(client.session.login, "wrong") for _ in range(10)} == {PyKCS11.CKR_PIN_INCORRECT}
    assert refusal(token.sign_outside) == PyKCS11.CKR_PIN_LOCKED
