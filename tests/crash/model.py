"""The manual's rules for a store and its witness, with no files, locks or cryptography. Commands give their exit code.

A copy of a store is healthy if its history begins with the last one that the witness has seen. How hbsign finds that
out, with hashes and anchors, is no part of this.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count as counter

OK, NOT_CLEAN, USAGE, EXHAUSTED, UNSAFE = 0, 1, 2, 3, 4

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

    log: "Log" = field(default_factory=lambda: Log())


@dataclass
class Log:
    """What a recovery takes from the witness, besides the history itself."""

    signed: dict[str, int] = field(default_factory=dict)
    known: set[str] = field(default_factory=set)
    splits: set[Span] = field(default_factory=set)
    """Those since the last gap."""

    gaps: int = 0
    rivals: set[History] = field(default_factory=set)
    """Where the witness was when a recovery went on without its entries."""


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
    log: Log = field(default_factory=Log)
    anchor: History = ()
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
        if not witness.lost:
            self.anchor = witness.seen
        if not crash:
            witness.log = deepcopy(self.log)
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
        self.log.known.add(request)
        self.next += 1
        return self.commit(crash)

    def sign(self, request: str, crash: bool = False) -> int:
        if request in self.log.signed:
            return UNSAFE if self.frozen else self.catch_up()
        if code := self.reserve(request):
            return code
        self.log.signed[request] = self.pending.pop(request)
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
        self.log.splits.add(span)
        if crash:
            self.unwritten.insert(0, span)
        return self.commit(crash), None if crash else span

    def recover(self, to: int) -> int:
        witness = self.witness
        stale = not witness.lost and self.history[: len(witness.seen)] != witness.seen
        rebuilds = stale and (witness.seen[: len(self.anchor)] == self.anchor or self.anchor in witness.log.rivals)
        if self.retired:
            return EXHAUSTED
        if witness.retired and not witness.lost:
            if rebuilds:
                self.take_log()
                self.next, self.end, self.retired, self.moved = witness.next, witness.end, True, False
            return EXHAUSTED
        least = max(self.next, witness.next)
        end = witness.end if rebuilds else max(min(self.end, witness.end), self.next)
        if not least <= to <= max(end, least):
            return USAGE
        if stale:  # The witness's log counts, even if it lacks entries that this store saw it take.
            self.take_log()
        if witness.lost or (stale and not rebuilds):
            self.log.gaps += 1
            self.log.rivals |= set() if witness.lost else {witness.seen}
            self.log.splits.clear()
            self.unwritten.clear()
        self.next, self.end, self.moved = min(to, end), end, False
        self.pending.clear()
        return self.commit()

    def take_log(self) -> None:
        self.history = self.anchor = self.witness.seen
        self.log = deepcopy(self.witness.log)
        self.unwritten = [span for span in self.unwritten if span in self.log.splits]
        self.pending.clear()

    def passwd(self) -> int:
        return UNSAFE if self.frozen else self.commit()

    def retire(self) -> int:
        if self.frozen:
            return UNSAFE
        was_retired, self.retired = self.retired, True
        self.pending.clear()
        return self.catch_up() if was_retired else self.commit()
