"""The rules of a store and its witness, with no files, locks or cryptography. Commands give their exit code."""

from dataclasses import dataclass, field

OK, USAGE, EXHAUSTED, UNSAFE = 0, 2, 3, 4

Span = tuple[int, int]
"""A first index and an end."""


@dataclass
class Witness:
    """What the witness knows of one range. A version stands for the head of the log."""

    next: int
    end: int
    version: int = 0
    retired: bool = False
    lost: bool = False
    """The record is gone, and only the operator remembers the rest."""

    versions: int = 0


@dataclass
class Range:
    """One store's copy of a range. All its copies share `witness`."""

    witness: Witness
    first: int
    next: int
    end: int
    version: int = 0
    anchor: int | None = None
    retired: bool = False
    moved: bool = False
    """The engine itself knows that this is a copy."""

    pending: dict[str, int] = field(default_factory=dict)
    signed: dict[str, int] = field(default_factory=dict)
    known: set[str] = field(default_factory=set)
    unwritten: list[Span] = field(default_factory=list)

    @property
    def frozen(self) -> bool:
        return self.witness.lost or self.moved or self.witness.version not in (self.version, self.anchor)

    @property
    def state(self) -> str:
        if self.retired or self.frozen:
            return "retired" if self.retired else "frozen"
        return "exhausted" if self.next == self.end else "active"

    def commit(self, crash: bool = False) -> int:
        """With `crash`, the process dies between the store and the witness."""
        witness = self.witness
        witness.versions += 1
        self.version, self.anchor = witness.versions, None if witness.lost else witness.version
        if not crash:
            witness.version, witness.next, witness.end = self.version, self.next, self.end
            witness.retired, witness.lost = self.retired, False
        return OK

    def catch_up(self) -> int:
        return OK if self.version == self.witness.version else self.commit()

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
        was_retired, self.retired = self.retired, True
        self.pending.clear()
        if self.frozen:
            self.version, self.anchor = -1, None
            return OK
        return self.catch_up() if was_retired else self.commit()
