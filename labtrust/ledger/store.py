"""The ledger as its writers use it: append a part, read a case, erase one."""

import os
import threading
import time
import weakref
from collections.abc import Mapping
from typing import Any, Self

from labtrust.evidence.keys import Signer
from labtrust.files import MIB
from labtrust.ledger import contents
from labtrust.ledger.entries import ERASURE, NO_LINK, PART, Dates, Entry, Header, skip_target
from labtrust.ledger.errors import LedgerError, PartTakenError

_WORTH_KEEPING = range(MIB // 16, 64 * MIB)


class Ledger:
    """Sealed parts in one signed order, in a SQLite file or at a `postgresql://` URL.

    Threads may share one, and any number of processes may each have their own.
    """

    def __init__(self, address: str | os.PathLike[str], *, create: bool = True) -> None:
        from labtrust.ledger.database import Database

        self._database = Database(os.fspath(address), writable=True, create=create)
        self._address = str(self._database.file or address)
        self._lock = threading.RLock()
        self._last: Entry | None = None
        """The last entry that this object wrote."""
        self._large: dict[bytes, dict[str, bytes]] = {}
        """The last large part that it read, by hash. A batch is resumed once for each review."""
        if self._database.file:  # a server may come up later, but a bad path stays bad
            self._database.connect()
            self._database.close()
        _LEDGERS.add(self)

    def __repr__(self) -> str:
        return f"Ledger({self._database.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._address,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. A later call opens another."""
        with self._lock:
            self._database.close()

    def require_unused(self, case: str) -> None:
        """An early warning only. If the database is down, `append` will give the answer."""
        try:
            with self._lock:
                self._database.connect()
                found = self._database.rows("has_case", name=case)
        except LedgerError:
            return
        if found:
            cause = f"it holds the case {case!r}; use a new id, or Recorder.resume to add to it"
            raise PartTakenError(cause, self._database.name)

    def append(
        self,
        case: str,
        number: int,
        files: Mapping[str, bytes],
        signer: Signer,
        dates: Dates | None = None,
    ) -> bool:
        """Store a case's next part durably. False if this very part was there already."""
        if (size := sum(map(len, files.values()))) > contents.MAX_CONTENT_BYTES - MIB:
            cause = f"the part is {size // MIB:,} MiB; an entry holds less than "
            raise self._error(f"{cause}{contents.MAX_CONTENT_BYTES // MIB} MiB")
        content, dates = contents.packed(files), dates or contents.dates_in(files, _now())
        with self._lock:
            with self._database.transaction(write=True):
                earlier = self._entries_of(case)
                if earlier or number != 1:
                    if any(e.part == number and e.header.digest == content.digest for e in earlier):
                        return False
                    self._require_next(case, number, earlier)
                entry = self._insert(case, earlier, PART, dates, content, signer)
            self._last = entry
        return True

    def parts(self, case: str) -> list[dict[str, bytes]]:
        """The files of each of a case's parts, in order."""
        with self._lock, self._database.transaction(write=False):
            entries = self._existing(case)
            if entries[-1].header.kind == ERASURE:
                self._large = {}
                raise self._error(f"the case {case!r} was erased")
            return [self._files_of(entry, number) for number, entry in enumerate(entries, 1)]

    def erase(self, case: str, reason: str, signer: Signer) -> bool:
        """Remove a case's content, and append a signed record of that.

        False if a running audit kept SQLite from overwriting its older copies. Call it again then.
        """
        if not reason.strip():
            raise self._error("an erasure needs a reason")
        content = contents.packed({"reason.txt": reason.encode(errors="replace")})
        with self._lock:
            self._large = {}
            with self._database.transaction(write=True):
                entries = self._existing(case)
                record, now = entries[-1], _now()
                is_new = record.header.kind != ERASURE
                if is_new:
                    dates = Dates(now, now, now)
                    record = self._insert(case, entries, ERASURE, dates, content, signer)
                self._database.rows("erase", name=case, high=record.position)
            self._last = record if is_new else self._last
            return self._database.scrub()

    def _error(self, cause: str) -> LedgerError:
        return LedgerError(cause, self._database.name)

    def _entries_of(self, case: str) -> list[Entry]:
        entries = list(map(Entry._make, self._database.rows("case", name=case)))
        if entries and not all(entry.is_well_formed for entry in entries):
            raise self._error(f"an entry of the case {case!r} was altered")
        return entries

    def _existing(self, case: str) -> list[Entry]:
        if entries := self._entries_of(case):
            return entries
        raise self._error(f"there is no case {case!r}")

    def _require_next(self, case: str, number: int, earlier: list[Entry]) -> None:
        last = earlier[-1].part if earlier else 0
        if earlier and earlier[-1].header.kind == ERASURE:
            raise PartTakenError(f"the case {case!r} was erased", self._database.name)
        if number <= last:
            cause = f"another writer sealed part {number} of the case {case!r} first"
            raise PartTakenError(cause, self._database.name)
        if number > last + 1:
            raise self._error(f"the case {case!r} has no part {number - 1} to continue")

    def _files_of(self, entry: Entry, number: int) -> dict[str, bytes]:
        header, position = entry.header, entry.position
        files = self._large.get(header.digest)
        if files is None:
            [(_, stored)] = self._database.rows("contents", low=position, high=position)
            content = contents.unpacked(stored, header)
            files = None if content is None else contents.split(content)
        if files is None or not (entry.has_content and entry.is_signed and entry.part == number):
            raise self._error(f"part {number} of the case {entry.case!r} was altered or removed")
        if header.size in _WORTH_KEEPING:
            self._large = {header.digest: files}
        return dict(files)

    def _insert(
        self,
        case: str,
        earlier: list[Entry],
        kind: int,
        dates: Dates,
        content: contents.Packed,
        signer: Signer,
    ) -> Entry:
        head = next(map(Entry._make, self._database.rows("head")), None)
        position = max(head.position, 0) + 1 if head else 1
        previous, target = _hash_of(head), skip_target(position)
        skip = previous if target == position - 1 else _hash_of(self._at(target))
        root, part = (earlier[0].position, earlier[-1].part + 1) if earlier else (position, 1)
        alarm, (stored, size, digest) = self._sees_tampering(head), content
        header = Header(
            previous, skip, signer.public, kind, alarm, root, *dates, _now(), size, digest
        )
        entry = Entry.signed(position, case, part, header, signer)
        self._database.rows(
            "append",
            position=position,
            case_id=case,
            part=part,
            header=entry.packed_header,
            signature=entry.signature,
            content=stored,
        )
        return entry

    def _sees_tampering(self, head: Entry | None) -> bool:
        """Signing on top of a forged entry would make it look sound, so the new entry says so.

        An audit relies on this to verify a long ledger with few signatures.
        """
        last = self._last
        if last and head and head[:5] == last[:5]:
            return False
        lost = last is not None and _hash_of(self._at(last.position)) != last.hash
        return lost or (head is not None and not head.is_signed)

    def _at(self, position: int) -> Entry | None:
        found = self._database.rows("entries", low=position, high=position) if position else []
        return next(map(Entry._make, found), None)


_LEDGERS: "weakref.WeakSet[Ledger]" = weakref.WeakSet()
_forking = threading.local()


def _before_fork() -> None:
    """A child does not inherit SQLite's locks, but would act as if it had, and lose data."""
    _forking.held = sorted(_LEDGERS, key=id)
    for ledger in _forking.held:
        ledger._lock.acquire()
        if not ledger._database.in_transaction:  # it is only if a signer forks
            ledger._database.close()


def _after_fork() -> None:
    for ledger in _forking.held:
        ledger._lock.release()
    _forking.held = []


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )


def _hash_of(entry: Entry | None) -> bytes:
    return entry.hash if entry and entry.is_well_formed else NO_LINK


def _now() -> int:
    return time.time_ns() // 1000
