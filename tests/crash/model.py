"""The manual's rules for a store and its witness, with no files, locks or cryptography. Commands give their exit code.

A copy of a store is healthy if its history begins with the last one that the witness has seen. How hbsign finds that
out, with hashes and anchors, is no part of this.
"""

from dataclasses import dataclass, field
from itertools import count as counter

OK, USAGE, EXHAUSTED, UNSAFE = 0, 2, 3, 4

Span = tuple[int, int]
"""A first index and an end."""

History = tuple[int, ...]
"""Changes in their order. No two changes have one number, whichever copies made them."""

_changes = counter()


@dataclass
class Witness:
    """What the witness knows of one range."""

    next: int
    end: int
    seen: History = ()
    retired: bool = False
    lost: bool = False
    """The record is gone, and only the operator remembers the rest."""


@dataclass
class Range:
    """One store's copy of a range. All its copies share `witness`."""

    witness: Witness
    first: int
    next: int
    end: int
    history: History = ()
    retired: bool = False
    moved: bool = False
    """The engine itself knows that this is a copy."""

    pending: dict[str, int] = field(default_factory=dict)
    signed: dict[str, int] = field(default_factory=dict)
    known: set[str] = field(default_factory=set)
    unwritten: list[Span] = field(default_factory=list)

    @property
    def frozen(self) -> bool:
        seen = self.witness.seen
        return self.witness.lost or self.moved or self.history[: len(seen)] != seen

    @property
    def state(self) -> str:
        if self.retired or self.frozen:
            return "retired" if self.retired else "frozen"
        return "exhausted" if self.next == self.end else "active"

    def commit(self, crash: bool = False) -> int:
        """With `crash`, the process dies between the store and the witness."""
        witness = self.witness
        self.history += (next(_changes),)
        if not crash:
            witness.seen, witness.next, witness.end = self.history, self.next, self.end
            witness.retired, witness.lost = self.retired, False
        return OK

    def catch_up(self) -> int:
        return OK if self.history == self.witness.seen else self.commit()

    def refusal(self) -> int:
        return EXHAUSTED if self.retired else UNSAFE if self.frozen else OK

    def reserve(self, request: str, crash: bool = False) -> int:
        if self.refusal():
            return self.refusal()
        if request in self.pending:
            return self.catch_up()
        if self.next == self.end:
            return EXHAUSTED
        self.pending[request] = self.next
        self.known.add(request)
        self.next += 1
        return self.commit(crash)

    def sign(self, request: str, crash: bool = False) -> int:
        if request in self.signed:
            return UNSAFE if self.frozen else self.catch_up()
        if code := self.reserve(request):
            return code
        self.signed[request] = self.pending.pop(request)
        return self.commit(crash)

    def advance(self, to: int) -> int:
        if self.refusal() or not self.next <= to <= self.end:
            return self.refusal() or USAGE
        if to == self.next:
            return self.catch_up()
        self.next = to
        return self.commit()

    def split(self, count: int, crash: bool = False) -> tuple[int, Span | None]:
        if self.frozen:
            return UNSAFE, None
        for first, end in self.unwritten:
            if end - first == count:
                self.unwritten.remove((first, end))
                return self.catch_up(), (first, end)
        if self.retired or count > self.end - self.next:
            return EXHAUSTED if self.retired or self.next == self.end else USAGE, None
        span = (self.end - count, self.end)
        self.end -= count
        if crash:
            self.unwritten.insert(0, span)
        return self.commit(crash), None if crash else span

    def recover(self, to: int) -> int:
        if self.retired or (self.witness.retired and not self.witness.lost):
            return EXHAUSTED
        least = max(self.next, self.witness.next)
        end = max(min(self.end, self.witness.end), self.next)
        if not least <= to <= max(end, least):
            return USAGE
        if self.frozen:
            self.unwritten.clear()
        self.next, self.end, self.moved = min(to, end), end, False
        self.pending.clear()
        return self.commit()

    def passwd(self) -> int:
        return UNSAFE if self.frozen else self.commit()

    def retire(self) -> int:
        if self.frozen:
            return UNSAFE
        was_retired, self.retired = self.retired, True
        self.pending.clear()
        return self.catch_up() if was_retired else self.commit()
