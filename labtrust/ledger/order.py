"""Verifies that a ledger's entries are in the order in which trusted writers signed them.

Every entry's hash is recomputed, but few signatures need be checked. A writer checks the signature
of the entry that it follows, and raises an alarm in its own entry if that fails. So a valid entry
under a trusted key vouches for the one before it, and so on back to the first. Signatures are
checked at the head, and wherever that line of reasoning breaks.
"""

import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from labtrust.evidence.keys import did_of
from labtrust.evidence.trust import Trust
from labtrust.findings import Finding
from labtrust.ledger.catalogue import Catalogue
from labtrust.ledger.codes import CODES
from labtrust.ledger.entries import (
    HEADER,
    NO_LINK,
    Entry,
    Link,
    Outline,
    entry_hash,
    microseconds,
    skip_target,
)
from labtrust.ledger.snapshot import BLOCK, Row, runs_of
from labtrust.ledger.state import Anchor
from labtrust.wording import counted

MAX_FAULTS = 10_000
_NO_END = 2**63


@dataclass
class Order:
    """What was found of a ledger's order."""

    size: int = 0
    head: bytes = NO_LINK
    head_is_trusted: bool = False
    anchored_hash: bytes | None = None
    """The hash of the entry that an earlier run saw last, if that entry is there."""
    findings: list[Finding] = field(default_factory=list)


def about_entries(code: str, first: int, last: int, said: str) -> Finding:
    subject = f"entry {first}" if first == last else f"entries {first}-{last}"
    return Finding(code, said, subject, outcome=CODES[code].outcome)


class _Verifier:
    def __init__(self, trust: Trust, anchor: Anchor | None) -> None:
        self.order = Order()
        self._trust, self._anchored = trust, anchor.size if anchor else None
        self._ends: dict[bytes, int] = {}
        """The last moment at which each trusted key could sign."""
        for listed in (key for keys in trust.signers.values() for key in keys):
            if listed.key not in trust.revoked:
                end = microseconds(listed.not_after) if listed.not_after else _NO_END
                self._ends[listed.key] = min(end, self._ends.get(listed.key, _NO_END))
        self._untrusted: Counter[bytes] = Counter()
        self._altered: set[int] = set()
        self._unlinked: list[int] = []
        self._alarms: list[int] = []
        self._gaps: list[tuple[int, int]] = []

    def _trusts(self, key: bytes, appended: int = -_NO_END) -> bool:
        return key in self._ends and appended <= self._ends[key]

    def _vouches(self, entry: Entry) -> bool:
        """Whether the entry, if it is genuine, vouches for the one before it."""
        header = entry.header
        trusted = self._trusts(header.key, header.appended)
        if not trusted:
            self._untrusted[header.key] += 1
        if header.alarm:
            self._alarms.append(entry.position)
        return trusted and not header.alarm

    def _reached(self, position: int, hash: bytes) -> None:
        self.order.size, self.order.head = position, hash
        if position == self._anchored:
            self.order.anchored_hash = hash

    def _finished(self) -> Order:
        faults = self._faults()
        self.order.findings = list(islice(faults, MAX_FAULTS))
        if more := sum(1 for _ in faults):
            said = f"{counted(more, 'more fault')} in the order, which are not listed"
            self.order.findings.append(Finding("ledger_entry_altered", said))
        return self.order

    def _faults(self) -> Iterator[Finding]:
        size = self.order.size
        present = size - sum(last - first + 1 for first, last in self._gaps)
        for first, last in self._gaps:
            said = f"missing; expected {counted(size, 'entry', 'entries')}, found {present:,}"
            yield about_entries("ledger_entry_missing", first, last, said)
        for first, last in runs_of(sorted(self._altered)):
            said = f"not as signed; that is so of {len(self._altered):,} of {size:,} entries"
            yield about_entries("ledger_entry_altered", first, last, said)
        for position in self._unlinked:
            if self._altered.isdisjoint((position - 1, position)):
                said = f"it does not follow the entry that is now before it, of {size:,}"
                yield about_entries("ledger_link_broken", position, position, said)
        for position in self._alarms:
            said = "its writer found the entry before it forged, or an entry of its own gone"
            yield about_entries("ledger_alarm", position, position, said)
        for key, count in self._untrusted.items():
            why = "is revoked" if key in self._trust.revoked else "is not trusted"
            why = "was past its not_after" if key in self._ends else why
            said = f"{count:,} of {size:,} entries name this key, which {why}"
            yield Finding("ledger_key_untrusted", f"{said} ({self._trust.source})", did_of(key))


class LedgerVerifier(_Verifier):
    """For a whole ledger. It fills `catalogue` with the entries as it goes."""

    def verify(self, blocks: Iterable[list[Row]], catalogue: Catalogue) -> Order:
        # The block and row of each entry that the next one does not vouch for.
        doubted: list[tuple[int, int]] = []
        place: tuple[int, int] | None = None
        for rows, headers, hashes in self._hashed(blocks):
            block = place[0] + 1 if place else 0
            catalogue.add(rows, headers)
            if self._is_plain(rows, headers, hashes):
                self._reached(rows[-1][0], hashes[-1])
                place = (block, len(rows) - 1)
                continue
            for row, entry in enumerate(map(Entry._make, rows)):
                if not (self._follows(entry) & self._vouches(entry)) and place:
                    doubted.append(place)
                self._reached(entry.position, hashes[row])
                place = (block, row)
        if place:
            for block, row in reversed([*doubted, place]):
                self._check_back(catalogue.backwards_from(block, row))
            head = next(catalogue.backwards_from(*place))
            signed = head.position not in self._altered
            self.order.head_is_trusted = signed and self._trusts(head.header.key)
        return self._finished()

    def _hashed(
        self, blocks: Iterable[list[Row]]
    ) -> Iterator[tuple[list[Row], list[Row], list[bytes]]]:
        def unpacked(rows: list[Row]) -> tuple[list[Row], list[Row], list[bytes]]:
            hashes = [entry_hash(p, case, n, header, sig) for p, case, n, header, sig, _ in rows]
            return rows, [HEADER.unpack(row[3]) for row in rows], hashes

        for rows in blocks:
            try:
                block = unpacked(rows)
            except (TypeError, AttributeError, struct.error):
                self._altered.update(row[0] for row in rows if not Entry(*row).is_well_formed)
                block = unpacked([row for row in rows if row[0] not in self._altered])
            if block[0]:
                yield block

    def _is_plain(self, rows: list[Row], headers: list[Row], hashes: list[bytes]) -> bool:
        """Whether a whole block is in order. Nearly all are, and this is the quick test."""
        previous, _, keys, _, alarms, _, _, _, _, appended, _, _ = zip(*headers, strict=True)
        expected, latest = (
            range(self.order.size + 1, self.order.size + 1 + len(rows)),
            max(appended),
        )
        return (
            [row[0] for row in rows] == list(expected)
            and previous == (self.order.head, *hashes[:-1])
            and not any(alarms)
            and all(self._trusts(key, latest) for key in set(keys))
            and (self._anchored is None or self._anchored not in expected)
        )

    def _follows(self, entry: Entry) -> bool:
        expected = max(self.order.size, 0) + 1
        if entry.position > expected:
            if entry.position - expected > 1 or expected not in self._altered:
                self._gaps.append((expected, entry.position - 1))
        elif entry.position < expected or entry.header.previous != self.order.head:
            self._unlinked.append(entry.position)
        else:
            return True
        return False

    def _check_back(self, entries: Iterator[Entry]) -> None:
        """A forged entry vouches for nothing, so go back until one is genuine."""
        for entry in entries:
            if entry.position in self._altered or entry.is_signed:
                return
            self._altered.add(entry.position)


class ExtractVerifier(_Verifier):
    """For some of a ledger's entries, and the links between them. Every signature is checked."""

    def verify(self, lines: Iterable[Entry | Outline | Link], catalogue: Catalogue) -> Order:
        rows: list[Row] = []
        last: Outline | Link | None = None
        for line in lines:
            last = line.outline if isinstance(line, Entry) else line
            link = last.link if isinstance(last, Outline) else last
            links = {link.position - 1: link.previous, skip_target(link.position): link.skip}
            if links.get(self.order.size) != self.order.head:
                if link.position > self.order.size + 1:
                    self._gaps.append((self.order.size + 1, link.position - 1))
                else:
                    self._unlinked.append(link.position)
            if isinstance(last, Outline) and not last.is_signed:
                self._altered.add(link.position)
            if isinstance(line, Entry):
                self._vouches(line)
                rows.append(tuple(line))
            elif isinstance(line, Outline) and not self._trusts(line.key) and line.is_signed:
                self._untrusted[line.key] += 1
            self._reached(link.position, link.hash)
            if len(rows) == BLOCK:
                catalogue.add(rows, [HEADER.unpack(row[3]) for row in rows])
                rows = []
        if rows:
            catalogue.add(rows, [HEADER.unpack(row[3]) for row in rows])
        if isinstance(last, Link):
            self._altered.add(last.position)  # only a signed head vouches for the links
        elif last:
            signed = last.position not in self._altered
            self.order.head_is_trusted = signed and self._trusts(last.key)
        return self._finished()
