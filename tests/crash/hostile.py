"""Someone who can write a store's tables, has seen all that they ever held, and gets every checksum right."""

import copy
import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

from cli.steps import encoded
from crash.tables import Cell, Row, Tables, checksum, flipped
from harness.postgres import Server

State = dict[str, list[Row]]
"""The rows of each table."""

KEYS, LOG, RESERVATIONS, SPLITS, LINKS = (
    f"hbsign_{name}" for name in ("keys", "log", "reservations", "splits", "links")
)

PLACEMENT = """concat_ws('/', (SELECT system_identifier FROM pg_control_system()),
    (SELECT oid FROM pg_database WHERE datname = current_database()), '{table}'::regclass::oid,
    left(pg_walfile_name(pg_current_wal_lsn()), 8), pg_current_xact_id()::xid)"""


class WholeStore(Tables):
    """Reads and replaces all rows at once."""

    def __init__(self, store: Path | str, server: Server | None) -> None:
        super().__init__(store, server)
        self._names = sorted(self.names() - {"hbsign_store_format"})

    def read(self) -> State:
        if self._server:
            lists = (f"(SELECT coalesce(json_agg(t), '[]') FROM {name} t)" for name in self._names)
            rows = json.loads(self.sql(f"SELECT json_build_array({', '.join(lists)})"))
            return {name: list(map(self._decoded, table)) for name, table in zip(self._names, rows, strict=True)}
        with closing(sqlite3.connect(self._store)) as database:
            database.row_factory = sqlite3.Row
            return {name: list(map(dict, database.execute(f"SELECT * FROM {name}"))) for name in self._names}

    def write(self, state: State) -> None:
        """Of rows with one primary key, the last counts."""
        script = ["BEGIN"]
        for table, rows in state.items():
            script.append(f"DELETE FROM {table}")
            script += (f"INSERT INTO {table} {self._values(table, row)} ON CONFLICT DO NOTHING" for row in rows[::-1])
        self.sql(";\n".join([*script, "COMMIT"]))

    def _values(self, table: str, row: Row) -> str:
        cells = {column: self.literal(value) for column, value in (row | {"checksum": checksum(table, row)}).items()}
        if self._server and "placement" in row:  # Only the server knows the transaction that it names.
            at, values = list(row).index("placement"), list(row.values())
            before, after = encoded(table, *values[:at]) + b"\1", encoded(*values[at + 1 : -1])
            text = cells["placement"] = PLACEMENT.format(table=table)
            middle = f"int4send(length({text})) || convert_to({text}, 'UTF8')"
            cells["checksum"] = f"sha256({self.literal(before)}::bytea || {middle} || {self.literal(after)}::bytea)"
        return f"({', '.join(cells)}) VALUES ({', '.join(cells.values())})"

    @staticmethod
    def _decoded(row: dict[str, int | str]) -> Row:
        return {
            column: bytes.fromhex(value[2:]) if isinstance(value, str) and value.startswith("\\x") else value
            for column, value in row.items()
        }


def entry_hash(entry: Row) -> bytes:
    cells = (value for column, value in entry.items() if column not in ("key_id", "checksum"))
    return hashlib.sha256(encoded("hbsign log entry", *cells)).digest()


class Enemy:
    """Aims at the key with the id `key_id`. Edits that stop at the first check teach little, so some come in sets."""

    def __init__(self, random: Random, key_id: Cell) -> None:
        self.random = random
        self.key_id = key_id
        self.history: list[State] = []
        self.state: State = {}

    def tamper(self, present: State) -> tuple[State, list[str]]:
        """Gives the new state, and the names of the edits."""
        self.state = copy.deepcopy(present)
        weights = {
            self.edit_cells: 6,
            self.delete_rows: 2,
            self.replay_row: 3,
            self.replay_table: 2,
            self.go_back_under_the_present_head: 3,
            self.unbind: 3,
            self.forge_entry: 4,
        }
        edits = self.random.choices(list(weights), list(weights.values()), k=self.random.choice([1, 1, 2, 3]))
        for edit in edits:
            edit()
        return self.state, [edit.__name__ for edit in edits]

    def _table(self) -> str:
        return self.random.choice([*self.state, KEYS, KEYS, RESERVATIONS, RESERVATIONS, SPLITS])

    def _ours(self, table: str, state: State) -> list[Row]:
        column = "id" if table == KEYS else "key_id"
        return [row for row in state[table] if row.get(column, self.key_id) == self.key_id]

    def _past(self, table: str) -> list[Row]:
        return [row for state in self.history[-12:] for row in self._ours(table, state)]

    def _other_value(self, table: str, row: Row, column: str) -> Cell:
        value = row[column]
        earlier = [other[column] for state in self.history for other in state[table]]
        beside = [other for other in row.values() if type(other) is type(value)]
        near = [max(value - 1, 0), value + 1] if isinstance(value, int) else [flipped(value)]
        pools: list[list[Cell]] = [earlier or beside, beside, [*near], [type(value)()]]
        return self.random.choice(self.random.choice(pools))

    def edit_cells(self) -> None:
        table = self._table()
        for row in self._ours(table, self.state)[-self.random.randint(1, 4) :][:1]:
            for column in self.random.sample(list(row)[:-1], self.random.randint(1, 2)):
                row[column] = self._other_value(table, row, column)

    def delete_rows(self) -> None:
        table, share = self._table(), self.random.choice([0.3, 1])
        self.state[table] = [row for row in self.state[table] if self.random.random() > share]

    def replay_row(self) -> None:
        table = self._table()
        if past := self._past(table):
            self.state[table].append(dict(self.random.choice(past)))

    def replay_table(self) -> None:
        table = self._table()
        self.state[table] = copy.deepcopy(self.random.choice(self.history)[table])

    def go_back_under_the_present_head(self) -> None:
        """An old state, with some cells of the present key's row, and an anchor that the witness knows."""
        present, log = self._ours(KEYS, self.state), self.state[LOG]
        self.state = copy.deepcopy(self.random.choice(self.history))
        if self.random.random() < 0.5:
            self.state[LOG] = log
        for old, new in zip(self._ours(KEYS, self.state), present, strict=False):
            kept = self.random.choice([[], ["sequence", "head"], ["sequence", "head", "next_index", "end_index"]])
            old |= {column: new[column] for column in kept} | {"anchor": new["head"]}
            old["witnessed"] = int(self.random.random() < 0.8)

    def unbind(self) -> None:
        """Makes reservations look as if they had never been bound, signed or voided, and splits as if unwritten."""
        for row in self._ours(RESERVATIONS, self.state):
            row |= {"counter": 0, "trials": 0, "digest": b"", "chain_steps": 0, "signature": b""}
        for row in self._ours(KEYS, self.state):
            row["void_below"] = 0
        self.state[SPLITS] += [row | {"written": 0} for row in self._past(SPLITS)]

    def forge_entry(self) -> None:
        """Chains an old entry to the log, as if a crash had kept it from the witness."""
        past = self._past(LOG)
        for key in self._ours(KEYS, self.state) if past else []:
            entry = dict(self.random.choice(past[-8:]))
            if self.random.random() < 0.5:
                column = self.random.choice(["event", "first_index", "index_count", "evidence", "detail"])
                entry[column] = self._other_value(LOG, entry, column)
            entry |= {"sequence": int(key["sequence"]) + 1, "previous": key["head"]}
            self.state[LOG].append(entry)
            key |= {"anchor": key["head"], "sequence": entry["sequence"], "head": entry_hash(entry)}
            if entry["event"] in ("reserve", "skip", "recover") and self.random.random() < 0.5:
                key["next_index"] = int(entry["first_index"]) + (entry["event"] != "recover")
