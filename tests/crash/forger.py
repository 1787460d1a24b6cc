"""Someone who can write a store, knows its format, and has neither witness nor passphrase."""

from crash.tables import Cell, Row, Tables, checksum

ENTRY = ("sequence", "time_us", "event", "first_index", "index_count", "file", "sha256", "request_id", "detail")


class Forger:
    """Works on the store's first key."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables

    def key(self) -> Row:
        return self.tables.row("hbsign_keys", "id = 1")

    def edit(self, table: str, condition: str, **cells: Cell) -> None:
        row = self.tables.row(table, condition) | cells
        self.tables.update(table, condition, row | {"checksum": checksum(table, row)})

    def edit_key(self, **cells: Cell) -> None:
        self.edit("hbsign_keys", "id = 1", **cells)

    def insert(self, table: str, row: Row) -> None:
        values = ", ".join(map(self.tables.literal, [*row.values(), checksum(table, row)]))
        self.tables.sql(f"INSERT INTO {table} VALUES ({values})")

    def append(self, event: str, index: int, count: int, *, anchor: Cell, **cells: Cell) -> None:
        """Adds a well-chained entry to the log, as if a crash had kept it from the witness."""
        key = self.key()
        blank: Row = dict(
            zip(ENTRY, (int(key["sequence"]) + 1, 1, event, index, count, b"", b"", b"", ""), strict=True)
        )
        entry = blank | {"evidence": b"", "previous": key["head"]} | cells
        self.insert("hbsign_log", {"key_id": 1} | entry)
        self.edit_key(sequence=entry["sequence"], head=checksum("hbsign log entry", entry), anchor=anchor)
