"""Reads and tampers with a store's tables directly, on either engine."""

import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

from harness.postgres import Server

Cell = int | str | bytes
Row = dict[str, Cell]


def flipped(value: Cell) -> Cell:
    """With the lowest bit of its last byte changed, or with one byte if it had none."""
    if isinstance(value, int):
        return value ^ 1
    if isinstance(value, str):
        return value[:-1] + chr(ord(value[-1]) ^ 1) if value else "x"
    return value[:-1] + bytes([value[-1] ^ 1]) if value else b"x"


def checksum(table: str, row: Row) -> bytes:
    """What hbsign would store for the other cells of `row`."""
    digest = hashlib.sha256()
    for cell in [table, *(value for column, value in row.items() if column != "checksum")]:
        value = cell.to_bytes(8) if isinstance(cell, int) else cell.encode() if isinstance(cell, str) else cell
        digest.update(bytes([[int, str, bytes].index(type(cell))]) + len(value).to_bytes(4) + value)
    return digest.digest()


class Tables:
    def __init__(self, store: Path | str, server: Server | None) -> None:
        self._store = store
        self._server = server

    def names(self) -> set[str]:
        if self._server:
            return set(self.sql("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()").split())
        with closing(sqlite3.connect(self._store)) as database:
            return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def sql(self, script: str) -> str:
        if self._server:
            return self._server.sql(script, str(self._store))
        with closing(sqlite3.connect(self._store)) as database:
            database.executescript(script)
        return ""

    def row(self, table: str, condition: str) -> Row:
        """The only row that meets `condition`."""
        if self._server:
            (text,) = self.sql(f"SELECT row_to_json(found) FROM {table} found WHERE {condition}").splitlines()
            return {column: _from_json(value) for column, value in json.loads(text).items()}
        with closing(sqlite3.connect(self._store)) as database:
            database.row_factory = sqlite3.Row
            (found,) = database.execute(f"SELECT * FROM {table} WHERE {condition}")
            return dict(found)

    def update(self, table: str, condition: str, cells: Row) -> None:
        assignments = ", ".join(f"{column} = {self.literal(value)}" for column, value in cells.items())
        self.sql(f"UPDATE {table} SET {assignments} WHERE {condition}")

    def literal(self, value: Cell) -> str:
        if isinstance(value, bytes):
            return f"'\\x{value.hex()}'" if self._server else f"x'{value.hex()}'"
        return str(value) if isinstance(value, int) else "'" + value.replace("'", "''") + "'"


def _from_json(value: int | str) -> Cell:
    return bytes.fromhex(value[2:]) if isinstance(value, str) and value.startswith("\\x") else value
