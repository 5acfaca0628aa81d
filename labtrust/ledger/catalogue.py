"""The signed dates of every entry, from which an audit chooses the cases to read.

It is built from the rows that were verified, and never asks the database's indexes. So no edit to
a column or an index can keep a case out of its period.
"""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from labtrust.ledger.entries import ERASURE, HEADER, Entry, Header, microseconds
from labtrust.ledger.snapshot import Row
from labtrust.ledger.state import EarlierPeriod
from labtrust.spill import Spool, grouped, in_order

Window = tuple[int, int]
"""Its first microsecond, and the first one after it."""
ALWAYS: Window = (-(2**63), 2**63)
_PAGE = 256


class Marks:
    """A set of positions, at a byte for each."""

    def __init__(self) -> None:
        self._pages: dict[int, bytearray] = {}

    def add(self, position: int) -> None:
        page, at = divmod(position, _PAGE)
        if page not in self._pages:
            self._pages[page] = bytearray(_PAGE)
        self._pages[page][at] = 1

    def __contains__(self, position: int) -> bool:
        page = self._pages.get(position // _PAGE)
        return page is not None and page[position % _PAGE] == 1

    def __iter__(self) -> Iterator[int]:
        for number, page in sorted(self._pages.items()):
            yield from (number * _PAGE + at for at, marked in enumerate(page) if marked)

    def touches(self, pages: Sequence[int]) -> bool:
        return not self._pages.keys().isdisjoint(pages)


class _Block(NamedTuple):
    """Enough about a block of entries to pass over most blocks unread."""

    first: int
    last: int
    root_pages: Sequence[int]


class Catalogue:
    def __init__(
        self,
        period: Window = ALWAYS,
        deadlines: Sequence[int] = (),
        earlier: EarlierPeriod | None = None,
        also: Collection[str] = (),
    ) -> None:
        """`also` has the ids of cases to read whatever their own dates."""
        self._period, self._also = period, also
        self._seen, self._judged_until = (
            (earlier.size, microseconds(earlier.until)) if earlier else ALWAYS[::-1]
        )
        self.belated = Marks()
        """The entries that belong to the earlier period, but came after its audit."""
        self._windows = [period, *((period[0] - wait, period[1] - wait) for wait in deadlines)]
        self._rows: Spool[list[Row]] = Spool(chunk=1)
        self._blocks: list[_Block] = []
        self._wanted = Marks()
        self._erased: dict[tuple[int, str], int] = {}
        """By root and id, how many parts each erased case had."""
        self._emptied: Spool[Row] = Spool()
        self._open: tuple[int, list[Row]] = (-1, [])
        self.entries = self.cases = self.erased = 0

    def add(self, rows: list[Row], headers: Sequence[Row]) -> None:
        """`headers` has each row's unpacked header."""
        _, _, _, kinds, _, roots, firsts, lasts, created, appended, _, _ = zip(
            *headers, strict=True
        )
        self._rows.append(rows)
        block = _Block(min(firsts), max(lasts), array("q", {root // _PAGE for root in roots}))
        self._blocks.append(block)
        self.entries += len(rows)
        self.cases += sum(row[2] == 1 for row in rows)
        self._emptied.extend([row for row in rows if not row[5]])
        if ERASURE in kinds:
            for row, root, kind in zip(rows, roots, kinds, strict=True):
                if kind == ERASURE:
                    self._erased[root, row[1]] = row[2] - 1
                    self.erased += 1
        if self._period == ALWAYS:
            return
        if rows[-1][0] > self._seen:
            for row, root, time in zip(rows, roots, appended, strict=True):
                if row[0] > self._seen and time < self._judged_until:
                    self.belated.add(row[0])
                    self._wanted.add(root)
        for row, root in zip(rows, roots, strict=True) if self._also else ():
            if row[1] in self._also:
                self._wanted.add(root)
        since, until = self._period
        for times in (created, appended):
            if min(times) < until and max(times) >= since:
                for root, time in zip(roots, times, strict=True):
                    if since <= time < until:
                        self._wanted.add(root)
        for since, until in self._windows:
            if block.first < until and block.last >= since:
                for root, first, last in zip(roots, firsts, lasts, strict=True):
                    if first < until and last >= since:
                        self._wanted.add(root)

    def backwards_from(self, block: int, row: int) -> Iterator[Entry]:
        for number in range(block, -1, -1):
            if number != self._open[0]:
                self._open = (number, self._rows.chunk(number)[0])
            rows = self._open[1]
            yield from map(Entry._make, rows[row::-1] if number == block else reversed(rows))

    def case_ids(self) -> Iterator[str]:
        return (row[1] for rows in self._rows for row in rows if row[2] == 1)

    def without_content(self) -> Iterator[Entry]:
        """The entries whose content is gone, though no erasure accounts for that."""
        for entry in map(Entry._make, self._emptied):
            if entry.header.kind == ERASURE or (entry.header.root, entry.case) not in self._erased:
                yield entry

    def not_erased(self) -> Iterator[Entry]:
        """The parts that have content, though an erasure says that it is gone."""
        emptied = Counter((it.header.root, it.case) for it in map(Entry._make, self._emptied))
        cases = {case for case, parts in self._erased.items() if emptied[case] < parts}
        pages = {root // _PAGE for root, _ in cases}
        for row, header in self._entries(lambda block: not pages.isdisjoint(block.root_pages)):
            if row[5] and header.kind != ERASURE and (header.root, row[1]) in cases:
                yield Entry(*row)

    def chosen(self, neighbours: bool) -> Iterator[tuple[bool, list[Row]]]:
        """Each case that may be in the period, after True, with its entries in order.

        A neighbour, which comes after False, was being worked on at the same time as one of those.
        """
        everything = self._period == ALWAYS
        read = self._neighbourhood() if neighbours and not everything else self._wanted
        found = self._entries(lambda block: everything or read.touches(block.root_pages))
        # By id too: a writer takes the root from the database, which may have misled it.
        by_case = (((h.root, row[1]), row) for row, h in found if everything or h.root in read)
        for (root, _), rows in grouped(by_case):
            yield everything or root in self._wanted, rows

    def _entries(self, may_hold: Callable[[_Block], bool]) -> Iterator[tuple[Row, Header]]:
        for number, block in enumerate(self._blocks):
            if may_hold(block):
                for row in self._rows.chunk(number)[0]:
                    yield row, Header._make(HEADER.unpack(row[3]))

    def _neighbourhood(self) -> Marks:
        wanted, near = self._wanted, Marks()
        own = self._entries(lambda block: wanted.touches(block.root_pages))
        starts, ends = array("q"), array("q")
        for first, last in in_order((h.first, h.last) for _, h in own if h.root in wanted):
            if ends and first <= ends[-1]:
                ends[-1] = max(ends[-1], last)
            else:
                starts.append(first)
                ends.append(last)

        def overlaps(span: _Block | Header) -> bool:
            before = bisect_right(starts, span.last)
            return before > 0 and ends[before - 1] >= span.first

        for root in wanted:
            near.add(root)
        for _, header in self._entries(overlaps):
            if overlaps(header):
                near.add(header.root)
        return near
