"""A ledger's database as it was at one moment. It needs only the right to read."""

import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

from labtrust.ledger.contents import unpacked
from labtrust.ledger.entries import HEADER, Entry
from labtrust.ledger.errors import LedgerError

BLOCK = 1024
_RETRIES, _PAUSE_SECONDS = 100, 0.02

Row = tuple[Any, ...]
"""The fields of an Entry. A plain tuple is several times quicker to make and to pickle."""


class LedgerSnapshot:
    def __init__(self, address: str) -> None:
        from labtrust.ledger.database import Database

        self._database = Database(address, writable=False)
        self.name = self._database.name
        self._close = weakref.finalize(self, self._database.close)
        self._is_open = False
        self._head = self._rows("head")  # the snapshot starts with this read
        self.location = f"{self.name}#{self._database.schema}"

    def close(self) -> None:
        self._close()

    @cached_property
    def _last(self) -> int:
        """Where the snapshot ends, even if it must be taken again."""
        self._require_whole(map(itemgetter(0), self._head))
        return int(self._head[0][0]) if self._head else 0

    def _rows(self, statement: str, **values: object) -> list[Row]:
        """A guest's read can fail or be torn while a writer starts or stops, so it is repeated."""
        database, failures = self._database, 0
        while True:
            try:
                if not self._is_open:
                    database.begin(write=False)
                    self._is_open = True
                rows = database.rows(statement, **values)
                if not database.is_overtaken():
                    return rows
            except LedgerError:
                if not database.is_guest or (failures := failures + 1) > _RETRIES:
                    raise
                time.sleep(_PAUSE_SECONDS)
            database.close()
            self._is_open = False

    def blocks(self) -> Iterator[list[Row]]:
        """Every entry, without its content, in order."""
        self._placed("unplaced")
        low = self._end("first")
        while low is not None and low <= self._last:
            high = min(low + BLOCK - 1, self._last)
            yield self._placed("entries", low=low, high=high)
            low = self._end("next", low=high)

    def _placed(self, statement: str, **values: object) -> list[Row]:
        """Rows that start with a position. One that has none could hide from every range."""
        rows = self._rows(statement, **values)
        self._require_whole(map(itemgetter(0), rows))
        return rows

    def _end(self, statement: str, **values: object) -> int | None:
        position: int | None = self._rows(statement, **values)[0][0]
        self._require_whole([] if position is None else [position])
        return position

    def _require_whole(self, positions: Iterable[object]) -> None:
        if set(map(type, positions)) - {int}:
            cause = "its table was altered, and has a row whose position is not a whole number"
            raise LedgerError(f"{cause}; restore it from a backup", self.name)

    def between(self, low: int, high: int) -> list[Entry]:
        rows = self._placed("entries", low=low, high=high)
        return [entry for entry in map(Entry._make, rows) if entry.is_well_formed]

    def before(self, position: int) -> Entry | None:
        """The last entry before a position. A blank one stands for one that is malformed."""
        for entry in map(Entry._make, self._placed("before", high=position)):
            blank = Entry(entry.position, "", 0, bytes(HEADER.size), b"")
            return entry if entry.is_well_formed else blank
        return None

    def entries_of(self, case: str) -> list[Entry]:
        return [Entry._make(row) for row in self._placed("case", name=case) if row[0] <= self._last]

    def forked_cases(self) -> list[str]:
        return sorted({str(case) for (case,) in self._rows("forks")})

    def contents(self, entries: Sequence[Entry]) -> dict[int, bytes]:
        """By position, each content that has the hash which its entry gives."""
        headers = {entry.position: entry.header for entry in entries}
        found = {}
        for low, high in runs_of(sorted(headers)):
            for position, stored in self._placed("contents", low=low, high=high):
                if (content := unpacked(stored, headers[position])) is not None:
                    found[position] = content
        return found


def runs_of(positions: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each unbroken run in ascending numbers."""
    run: tuple[int, int] | None = None
    for position in positions:
        if run and position != run[1] + 1:
            yield run
            run = None
        run = (run[0] if run else position, position)
    if run:
        yield run
