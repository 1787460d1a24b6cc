"""The commands that faults are aimed at, each with what must hold afterwards wherever it stopped."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

from crash.ledger import HssLedger, Ledger, XmssLedger, params
from crash.users import TUNED, assert_clean, assert_frozen, copy_sqlite, new_file, sign_new
from harness.cli import Hbsign, Overrides
from harness.process import Argument

Released = Mapping[str, bytes]
"""The outputs that ever stood under their own names: anyone may have taken a copy."""

SPLIT_OFF = 23
"""Less than a bottom tree has, so that the two ranges share a parent leaf."""


class Scenario(ABC):
    """`user` runs `command`. `partner` has another store, which no fault touches."""

    command: list[Argument]
    outputs: tuple[str, ...] = ()
    refusal = ""
    """What a second run says, with exit 2, if the first one did its work."""

    key_params = params(2)
    capacity = 1 << 10
    ledger: type[Ledger] = HssLedger

    def __init__(self, user: Hbsign, partner: Hbsign, key: str = "key") -> None:
        self.user = user
        self.partner = partner
        self.key = key
        self.split = self.capacity - SPLIT_OFF
        self.prepare()
        self.backup = None
        if isinstance(user.store, Path) and user.store.exists():
            self.backup = copy_sqlite(user.store, user.home / "backup/store.db")

    @abstractmethod
    def prepare(self) -> None: ...

    @abstractmethod
    def check(self, released: Released, finished: bool) -> None:
        """Asserts that nothing was reused, lost or frozen. `finished` says that the command reported success."""

    def repeat(self, env: Overrides | None = None) -> bool:
        """Runs the command again, as a user would after a failure. False if there was nothing left to do."""
        result = self.user(*self.command, code=None, env=env)
        assert result.code == 0 or (result.code == 2 and self.refusal and self.refusal in result.stderr), result
        return result.code == 0

    def present(self) -> dict[str, bytes]:
        return {name: self.user.read(name) for name in self.outputs if (self.user.dir / name).exists()}

    def check_outputs(self, released: Released, finished: bool) -> None:
        present = self.present()
        assert present.items() <= released.items(), "an output is partial, or was never released"
        assert not finished or len(present) == len(self.outputs), "an output was reported and then lost"

    def check_backup_is_frozen(self) -> None:
        if self.backup:
            assert_frozen(self.user, "--store", self.backup, key=self.key)

    def split_for(self, destination: Hbsign) -> list[Argument]:
        store_id = destination.json("init")["store_id"]
        return ["key", "split", self.key, "--count", SPLIT_OFF, "--for", store_id, "-o", "bundle"]


class Sign(Scenario):
    """Takes the first index of a bottom tree, so that it signs with a parent leaf too."""

    outputs: tuple[str, ...] = ("message.sig",)
    options: tuple[str, ...] = ()

    def prepare(self) -> None:
        self.user.keygen(self.key, self.key_params)
        self.user("key", "advance", self.key, "--to", 32)
        self.user.write("message", "the message")
        self.command = ["sign", "--key", self.key, "message", "--request-id", "job", *self.options]

    def check(self, released: Released, finished: bool) -> None:
        self.check_outputs(released, finished)
        ledger = self.ledger(self.user.read(f"{self.key}.pub"))
        signature = self.outputs[-1]
        if signature in released:
            ledger.add(released.get("message.tuned", b"the message"), released[signature])
        if released:
            self.check_backup_is_frozen()
        sign_new(self.user, ledger, key=self.key)
        self.repeat()
        assert released.items() <= self.present().items(), "the retry wrote something else"
        ledger.add_file(self.user.dir / signature)
        assert ledger.indices == {32, 33}, f"a retry wasted an index: {ledger.indices}"
        assert_clean(self.user, signature, key=self.key)


class TunedSign(Sign):
    outputs = ("message.tuned", "message.tuned.sig")
    options = TUNED


class Batch(Scenario):
    """Three files that are reserved together, recorded together and written together, across two bottom trees."""

    files = ("one", "two", "three")
    outputs = tuple(f"{name}.sig" for name in files)

    def prepare(self) -> None:
        self.user.keygen(self.key, self.key_params)
        self.user("key", "advance", self.key, "--to", 30)
        self.command = ["sign", "--key", self.key, "--request-id", "job"]
        self.command += [self.user.write(name, name).name for name in self.files]

    def check(self, released: Released, finished: bool) -> None:
        self.check_outputs(released, finished)
        ledger = self.ledger(self.user.read(f"{self.key}.pub"))
        for name, signature in released.items():
            ledger.add(name.removesuffix(".sig").encode(), signature)
        if released:
            self.check_backup_is_frozen()
            logged = {
                entry["file"] for entry in self.user("--json", "log", self.key).records if entry["event"] == "sign"
            }
            assert {name.removesuffix(".sig") for name in released} <= logged, "a released signature is not recorded"
        sign_new(self.user, ledger, key=self.key)
        self.repeat()
        assert released.items() <= self.present().items(), "the retry wrote something else"
        for name in self.outputs:
            ledger.add_file(self.user.dir / name)
        assert ledger.indices == {30, 31, 32, 33}, f"a retry wasted an index: {ledger.indices}"
        assert_clean(self.user, *self.outputs, key=self.key)


class Keygen(Scenario):
    """Makes the store and the witness too, if they are missing."""

    outputs = ("new.pub",)
    refusal = "already has a key"

    def prepare(self) -> None:
        self.command = ["keygen", self.key, "--params", params(1), "--no-passphrase", "--pub", "new.pub"]

    def check(self, released: Released, finished: bool) -> None:
        self.check_outputs(released, finished)
        if not released:
            self.repeat()
        public_key = released.get("new.pub") or self.user("pubkey", self.key, "-o", "-").output
        assert sign_new(self.user, self.ledger(public_key), key=self.key) == 0
        assert_clean(self.user, key=self.key)


class Split(Scenario):
    outputs = ("bundle",)
    refusal = "already exists"

    def prepare(self) -> None:
        self.user.keygen(self.key, self.key_params)
        self.user("key", "advance", self.key, "--to", self.split - 1)
        self.command = self.split_for(self.partner)

    def check(self, released: Released, finished: bool) -> None:
        self.check_outputs(released, finished)
        if released:
            self.check_backup_is_frozen()
            assert self.user.json("status", self.key)["end_index"] == self.split, "a released range came back"
        self.repeat()
        assert released.items() <= self.present().items(), "the retry wrote another bundle"
        imported = self.partner.json("key", "import", self.key, self.user.dir / "bundle")
        assert (imported["first_index"], imported["end_index"]) == (self.split, self.capacity), imported

        ledger = self.ledger(self.user.read(f"{self.key}.pub"))
        assert sign_new(self.partner, ledger, key=self.key) == self.split
        assert sign_new(self.user, ledger, key=self.key) == self.split - 1
        self.user("sign", "--key", self.key, new_file(self.user), code=3)
        assert_clean(self.user, key=self.key)


class Import(Scenario):
    refusal = "the store already"

    def prepare(self) -> None:
        self.partner.keygen(self.key, self.key_params)
        self.partner(*self.split_for(self.user))
        self.command = ["key", "import", self.key, self.partner.dir / "bundle"]

    def check(self, released: Released, finished: bool) -> None:
        if not finished:
            self.repeat()
        assert sign_new(self.user, self.ledger(self.partner.read(f"{self.key}.pub")), key=self.key) == self.split
        if self.backup:
            self.user(*self.command, "--store", self.backup, code=4)
        assert_clean(self.user, key=self.key)


class Passwd(Scenario):
    """Seals a key that was not, which costs one run of scrypt where a change of passphrase costs two."""

    def prepare(self) -> None:
        self.user.keygen(self.key, self.key_params)
        self.passphrase = ("--passphrase-file", self.user.write("passphrase", "correct horse"))
        self.command = ["key", "passwd", self.key, *self.passphrase, "--new-passphrase-file", "passphrase"]

    def check(self, released: Released, finished: bool) -> None:
        assert self.user.json("status", self.key)["sealed"] or not finished, "the new passphrase was lost"
        assert sign_new(self.user, self.ledger(self.user.read(f"{self.key}.pub")), *self.passphrase, key=self.key) == 0
        assert_clean(self.user, key=self.key)


class Xmss(Scenario):
    """Gives a scenario an XMSS^MT key."""

    key_params = XmssLedger.PARAMS
    capacity = 1 << 20
    ledger = XmssLedger


class XmssSign(Xmss, Sign):
    pass


class XmssSplit(Xmss, Split):
    pass


class Recover(Scenario):
    """Brings a copy from before a signature and a split up to date."""

    def prepare(self) -> None:
        self.user.keygen(self.key, self.key_params)
        old = copy_sqlite(self.user.store, self.user.home / "old/store.db")
        self.retry = ("sign", "--key", self.key, self.user.write("message", "the message"), "--request-id", "job")
        self.user(*self.retry)
        self.user(*self.split_for(self.partner))
        self.newer = copy_sqlite(self.user.store, self.user.home / "newer/store.db")
        copy_sqlite(old, self.user.store)
        self.command = ["key", "recover", self.key]

    def check(self, released: Released, finished: bool) -> None:
        if not finished:
            self.repeat()
        assert_frozen(self.user, "--store", self.newer, key=self.key)
        self.user(*self.retry)  # It finds the same bytes in its way.
        assert sign_new(self.user, self.ledger(self.user.read(f"{self.key}.pub")), key=self.key) == 1
        assert self.user.json("status", self.key)["end_index"] == self.split
        assert_clean(self.user, "message.sig", key=self.key)


class MoveWitness(Scenario):
    def prepare(self) -> None:
        self.user.keygen(self.key, self.key_params)
        self.new = ("--witness", self.user.home / "new/witness")
        self.command = ["key", "witness", self.key, "--to", self.new[1]]

    def check(self, released: Released, finished: bool) -> None:
        states = [self.user.json("status", self.key, *witness)["state"] for witness in ((), self.new)]
        assert states != ["active", "active"], "two witnesses let the key sign"
        if not finished:
            self.repeat()
        self.check_backup_is_frozen()
        assert_frozen(self.user, key=self.key)
        assert sign_new(self.user, self.ledger(self.user.read(f"{self.key}.pub")), *self.new, key=self.key) == 0
        assert self.user.json("audit", "--pub", f"{self.key}.pub", *self.new)["signatures"] == 1


SCENARIOS: list[type[Scenario]] = [Sign, TunedSign, Batch, Keygen, Split, Import, Passwd]
XMSS_SCENARIOS: list[type[Scenario]] = [XmssSign, XmssSplit]
"""Those in which a parent leaf signs, which is where the schemes differ."""
WITNESS_SCENARIOS: list[type[Scenario]] = [Recover, MoveWitness]
"""Those that need an SQLite store and a directory witness."""
