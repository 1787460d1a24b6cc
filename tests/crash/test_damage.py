"""Flipped bytes, stale rows and newer formats: exit 4 or a rebuilt cache, and never a bad signature."""

import signal
import time
from itertools import count
from random import Random

import pytest

from cli.steps import NOWHERE, moved
from crash.disk import read_image, write_image
from crash.ledger import HssLedger, params
from crash.tables import Tables, checksum, flipped
from crash.users import (
    POSTGRES,
    SQLITE,
    SQLITE_WITNESSED_BY_POSTGRES,
    UNWITNESSED,
    assert_clean,
    assert_frozen,
    new_file,
    new_key,
    rival_finishes,
    sign_new,
)
from harness.postgres import wait_until

# The row that each table is damaged in. The store is that of Victim.
ROWS = {
    "hbsign_store": "id = 1",
    "hbsign_keys": "id = 1",
    "hbsign_log": "sequence = 2",
    "hbsign_reservations": "signature_index = 0",
    "hbsign_splits": "key_id = 1",
    "hbsign_searches": "key_id = 1",
    "hbsign_links": "level = 1 AND tree = 0",
    "hbsign_nodes": "level = 1 AND tree = 0",
}
RETRY = ["sign", "--key", "key", "first", "--request-id", "first", "--tune", 4, "--force"]
SPLIT = ["key", "split", "key", "--count", 8, "--for", NOWHERE, "-o", "bundle", "--force"]
SEARCH = ["sign", "--key", "key", "first", "--request-id", "search", "--tune", 50, "--threads", 1, "-o", "search"]


class Victim:
    """A store with a row in every table: index 0 is signed, and the search for index 1 was interrupted."""

    def __init__(self, user, server=None):
        self.user = user
        self.tables = Tables(user.store, server)
        self.public_key = user.keygen("key", params(2)).read_bytes()
        user.write("first", "the first message")
        user(*SPLIT)
        user(*RETRY)
        self.released = user.read("first.tuned"), user.read("first.tuned.sig")
        wait_until(self.interrupt_search, "a checkpoint")

    def interrupt_search(self):
        """False if that came too early for a checkpoint."""
        search = self.user.start("-v", *SEARCH)
        assert any(b"reserved index 1" in line for line in search.popen.stderr)
        time.sleep(0.02)
        search.popen.send_signal(signal.SIGINT)
        return "progress is saved" in search.wait(code=None).stderr

    def ledger(self):
        ledger = HssLedger(self.public_key)
        ledger.add(*self.released)
        return ledger

    def assert_noticed(self, table, column):
        user, ledger = self.user, self.ledger()
        if table in ("hbsign_links", "hbsign_nodes"):
            assert sign_new(user, ledger) == 2
            return
        if table == "hbsign_searches":
            assert "resuming" not in user(*SEARCH, "--accept-best").stderr
            assert ledger.add_file(user.dir / "search.sig") == 1
            return
        assert "damaged" in user("audit", "key", code=4).stderr
        if table == "hbsign_keys":
            assert "damaged" in user("sign", "--key", "key", new_file(user), code=4).stderr
        elif table == "hbsign_log":
            assert "log entry" in user("log", "key", code=4).stderr
        elif table == "hbsign_splits":
            user(*SPLIT, "--again", code=2 if column == "key_id" else 4)
        elif table == "hbsign_reservations" and column in ("key_id", "request_id"):
            # The retry cannot find its row, and so spends another index.
            user(*RETRY)
            assert ledger.add_file(user.dir / "first.tuned.sig") == 2
        elif table == "hbsign_reservations":
            user(*RETRY, code=4)

    def flip(self, table, column):
        value = self.tables.row(table, ROWS[table])[column]
        # A higher bit of a number, so that it collides with no other row's primary key.
        self.tables.update(table, ROWS[table], {column: value ^ 64 if isinstance(value, int) else flipped(value)})
        try:
            self.assert_noticed(table, column)
        except AssertionError as failure:
            failure.add_note(f"with {table}.{column} flipped")
            raise


@pytest.fixture
def victim(new_user):
    return Victim(new_user("user", SQLITE))


def test_a_flip_in_any_field_of_an_sqlite_store_is_noticed_or_repaired(victim):
    assert victim.tables.names() == set(ROWS)
    root = victim.user.dir.parent
    start = read_image(root)
    for table, condition in ROWS.items():
        for column in victim.tables.row(table, condition):
            victim.flip(table, column)
            write_image(root, start)


def test_a_flip_in_any_table_of_a_postgres_store_is_noticed_or_repaired(new_user, postgres):
    for table in ROWS:
        victim = Victim(new_user(table, UNWITNESSED), postgres)
        victim.flip(table, list(victim.tables.row(table, ROWS[table]))[-2])


@pytest.mark.slow
def test_a_flip_in_any_field_of_a_postgres_store_is_noticed_or_repaired(new_user, postgres):
    victims = (Victim(new_user(f"user{number}", UNWITNESSED), postgres) for number in count())
    sample = next(victims).tables
    assert sample.names() == {*ROWS, "hbsign_store_format"}
    for table, condition in ROWS.items():
        for column in sample.row(table, condition):
            next(victims).flip(table, column)


@pytest.mark.parametrize("flips", [60, pytest.param(1000, marks=pytest.mark.slow)])
def test_a_flip_anywhere_in_the_sqlite_file_gives_no_bad_signature_and_no_index_twice(victim, flips):
    user, random = victim.user, Random(flips)
    start, content = read_image(user.dir.parent), user.store.read_bytes()
    # The headers of the pages, and whatever else is in use but for the long signatures.
    pages = range(0, len(content), 4096)
    sparse = [at for at, byte in enumerate(content) if byte and 0 in content[at : at + 12]]
    codes = set()
    for at in random.sample([*sparse, *(page + at for page in pages for at in range(12))], flips):
        write_image(user.dir.parent, start)
        user.store.write_bytes(content[:at] + bytes([content[at] ^ 1 << random.randrange(8)]) + content[at + 1 :])
        ledger = victim.ledger()
        for command in ["sign", "--key", "key", new_file(user)], RETRY:
            result = user("--json", *command, code=None)
            assert result.code in (0, 4), f"with byte {at} flipped\n{result}"
            if result.code == 0:
                ledger.add_file(user.dir / result.record["signature_file"])
            codes.add(result.code)
    assert codes == {0, 4}


def test_a_damaged_sqlite_index_does_not_pass_off_another_request_as_this_one(victim):
    """An index that is declared to hold no row is not updated, so the two rows swap ids behind its back."""
    tables = victim.tables
    declare = "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = {} WHERE name = 'hbsign_requests'"
    tables.sql(declare.format("sql || ' WHERE 0'"))
    for index, request_id in enumerate([b"search", b"first"]):
        row = tables.row("hbsign_reservations", f"signature_index = {index}") | {"request_id": request_id}
        row["checksum"] = checksum("hbsign_reservations", row)
        tables.update("hbsign_reservations", f"signature_index = {index}", row)
    tables.sql(declare.format("replace(sql, ' WHERE 0', '')"))
    assert "damaged" in victim.user(*RETRY, code=4).stderr


@pytest.mark.parametrize(
    "table, column, code",
    [("hbsign_nodes", "nodes", 0), ("hbsign_links", "link", 4), ("hbsign_keys", "sealed_seed", 4)],
)
def test_wrong_bytes_with_a_right_checksum_give_no_bad_signature(victim, table, column, code):
    row = victim.tables.row(table, ROWS[table])
    assert checksum(table, row) == row["checksum"]
    row[column] = flipped(row[column])
    victim.tables.update(table, ROWS[table], row | {"checksum": checksum(table, row)})
    victim.user("sign", "--key", "key", "first", code=code)
    if code == 0:
        assert victim.ledger().add_file(victim.user.dir / "first.sig") == 2
        assert victim.tables.row(table, ROWS[table])[column] == flipped(row[column]), "the cache was not rebuilt"


def test_audit_finds_an_old_log_entry_that_was_rewritten_with_its_checksum(victim):
    row = victim.tables.row("hbsign_log", "sequence = 2") | {"file": b"innocent"}
    victim.tables.update("hbsign_log", "sequence = 2", row | {"checksum": checksum("hbsign_log", row)})
    assert "log entry 3" in victim.user("audit", "key", code=4).stderr


@pytest.mark.parametrize("setup", [SQLITE, UNWITNESSED])
def test_a_reservation_restored_by_itself_is_not_bound_to_a_second_digest(new_user, request, setup):
    """As when one table is restored, or an old SQLite file is put beside a newer write-ahead log."""
    user = new_user("user", setup)
    tables = Tables(user.store, None if setup == SQLITE else request.getfixturevalue("postgres"))
    new_key(user)
    one, other = rival_finishes(user)
    unbound = tables.row("hbsign_reservations", "signature_index = 0")
    user(*one)
    tables.update("hbsign_reservations", "signature_index = 0", unbound)
    assert "the record of index 0" in user(*other, code=4).stderr
    assert not (user.dir / "other.sig").exists()


def test_a_flip_in_any_field_of_a_witness_file_freezes_the_key(hbsign):
    ledger = new_key(hbsign)
    (path,) = hbsign.witness.glob("*-origin")
    record = path.read_bytes()
    word_ends = [at for at in range(len(record) - 1) if record[at] != ord(" ") == record[at + 1]]
    assert len(word_ends) == 24
    damaged = [record[:at] + flipped(record[at : at + 1]) + record[at + 1 :] for at in [*word_ends, 450, 511]]
    for content in [*damaged, record[:100], bytes(512), b""]:
        path.write_bytes(content)
        assert_frozen(hbsign)
    path.write_bytes(record)
    assert sign_new(hbsign, ledger) == 0


def test_a_flip_in_any_field_of_a_postgres_witness_freezes_the_key(new_user, postgres):
    user = new_user("user", SQLITE_WITNESSED_BY_POSTGRES)
    ledger = new_key(user)
    tables, condition = Tables(user.witness, postgres), "name NOT LIKE 'store-%' AND name NOT LIKE 'log/%'"
    row = tables.row("hbsign_witness", condition)
    words, move = row["record"].split(), moved(user)
    records = [" ".join([*words[:at], flipped(words[at]), *words[at + 1 :]]) for at in range(1, len(words), 2)]
    for change in [{"name": flipped(row["name"])}, *({"record": record} for record in records)]:
        tables.update("hbsign_witness", condition, row | change)
        assert_frozen(user)
    tables.update("hbsign_witness", condition, row)
    assert_frozen(user)  # To put the record back is to restore it.
    user(*move)
    assert sign_new(user, ledger) == 0


@pytest.mark.parametrize(
    "setup, role, set_format",
    [
        (SQLITE, "store", "PRAGMA user_version = {}"),
        (POSTGRES, "store", "UPDATE hbsign_store_format SET version = {}"),
        (POSTGRES, "witness", "UPDATE hbsign_witness_format SET version = {}"),
    ],
    ids=["sqlite", "postgres", "postgres-witness"],
)
def test_a_newer_format_is_refused_and_left_as_it_is(new_user, request, setup, role, set_format):
    user = new_user("user", setup)
    ledger = new_key(user)
    tables = Tables(getattr(user, role), None if setup == SQLITE else request.getfixturevalue("postgres"))
    tables.sql(set_format.format(4))
    for command in (
        ["sign", "--key", "key", new_file(user)],
        ["keygen", "other", "--params", params(1), "--no-passphrase"],
        ["key", "recover", "key", "--to", 5, "--end", 1024, "--no-witness"],
    ):
        assert "upgrade hbsign" in user(*command, code=4).stderr
    tables.sql(set_format.format(1))
    assert sign_new(user, ledger) == 0
    assert_clean(user)


def test_a_witness_file_of_a_newer_format_is_not_overwritten(hbsign):
    new_key(hbsign)
    (path,) = hbsign.witness.glob("*-origin")
    line = path.read_text().partition(" checksum ")[0].replace("hbsign-witness 3", "hbsign-witness 4")
    record = f"{line} checksum {checksum('hbsign witness', {'name': path.name, 'line': line}).hex()}"
    path.write_text(record)
    recover = ["key", "recover", "key", "--to", 5, "--end", 1024, "--no-witness"]
    assert "upgrade hbsign" in hbsign(*recover, code=4).stderr
    assert path.read_text() == record


def test_a_wrong_passphrase_spends_nothing(hbsign):
    right, wrong = ({"HBSIGN_PASSPHRASE": text} for text in ("the right one", "wrong"))
    hbsign("keygen", "key", "--params", params(2), env=right)
    before = hbsign("--json", "log", "key").records
    hbsign("sign", "--key", "key", new_file(hbsign), env=wrong, code=5)
    hbsign(*SPLIT, env=wrong, code=5)
    assert hbsign("--json", "log", "key").records == before
