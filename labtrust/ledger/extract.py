"""An extract: some of a ledger's entries as JSON Lines, which is how an export holds them.

After a heading, the lines are in the ledger's order. An entry of a judged case is there in full.
Of the others there are only the few hashes that link those entries to each other and to the head.
"""

import base64
import json
import weakref
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from heapq import merge
from pathlib import Path
from typing import Any

from labtrust.files import MIB
from labtrust.ledger.contents import MAX_CONTENT_BYTES, joined, split
from labtrust.ledger.entries import (
    LEDGER_FORMAT,
    NO_LINK,
    Entry,
    Link,
    Outline,
    skip_target,
)
from labtrust.ledger.errors import LedgerError
from labtrust.ledger.snapshot import BLOCK, LedgerSnapshot, runs_of
from labtrust.ledger.state import LedgerState

READ_AT_ONCE = 4 * MIB
_FORMAT_KEY = "labtrust_ledger_extract"


def as_ranges(positions: Iterable[int]) -> str:
    return ",".join(f"{a}-{b}" if b > a else str(a) for a, b in runs_of(positions) if a > 0)


def extract_lines(snapshot: LedgerSnapshot, state: LedgerState) -> Iterator[bytes]:
    """The same bytes however far the ledger has grown since, unless an entry in them changed."""
    yield _line({_FORMAT_KEY: LEDGER_FORMAT})
    judged = [(first, last, True) for first, last in state.judged_runs()]
    stops = {1, state.size, state.extends.size if state.extends else 1}
    linked = [(stop, stop, False) for stop in sorted(stops) if 0 < stop <= state.size]
    written: Entry | None = None
    for first, last, whole in merge(judged, linked, key=lambda run: run[0]):
        for low in range(first, last + 1, BLOCK):
            entries = snapshot.between(low, min(low + BLOCK - 1, last))
            if not entries or (written and entries[0].position <= written.position):
                continue
            hidden = _path(snapshot, written, entries[0])
            if not whole:
                hidden.append((entries[0], low == state.size or not entries[0].is_signed))
            for entry, with_signature in hidden:
                yield _line(_hidden(entry, written, with_signature))
                written = entry
            yield from _whole(snapshot, entries) if whole else ()
            written = entries[-1]


def _path(snapshot: LedgerSnapshot, start: Entry | None, end: Entry) -> list[tuple[Entry, bool]]:
    """The entries whose links lead from `end` back to `start`, each with whether it is forged.

    Where the ledger is broken, the path takes the entries on both sides of the break. A repeated
    audit then finds the very fault that the first one did, and the same waiver covers it.
    """
    path: list[tuple[Entry, bool]] = []
    floor, entry, is_forged = start.position if start else 0, end, False
    while entry.position > floor + 1:
        target = skip_target(entry.position)
        if target == floor == 0:
            break
        skipped_to = snapshot.between(target, target) if target >= floor and not is_forged else []
        if skipped_to and skipped_to[0].hash == entry.header.skip:
            before: Entry | None = skipped_to[0]
        else:
            before = snapshot.before(entry.position)
        if before is None or before.position <= floor:
            break
        is_linked = not is_forged and before.hash in (entry.header.previous, entry.header.skip)
        entry, is_forged = before, not (is_linked or before.is_signed)
        path.append((entry, is_forged))
    return path[::-1]


def _whole(snapshot: LedgerSnapshot, entries: list[Entry]) -> Iterator[bytes]:
    while entries:
        count = size = 0
        while count < len(entries) and size < READ_AT_ONCE:
            size, count = size + entries[count].header.size, count + 1
        contents = snapshot.contents(entries[:count])
        for position, case, part, header, signature, _ in entries[:count]:
            fields = {"position": position, "case": case, "part": part, "header": header.hex()}
            files = _readable(split(contents[position])) if position in contents else None
            yield _line(fields | {"signature": signature.hex(), "files": files})
        entries = entries[count:]


def _hidden(entry: Entry, written: Entry | None, with_signature: bool) -> dict[str, Any]:
    """A link to the line before is left out, since a reader has just computed it."""
    shown = (entry.outline if with_signature else entry.outline.link)._asdict()
    for name in ("previous", "skip"):
        if shown[name] == (written.hash if written else NO_LINK):
            del shown[name]
    return {name: it.hex() if isinstance(it, bytes) else it for name, it in shown.items()}


def _readable(files: dict[str, bytes]) -> dict[str, Any]:
    shown: dict[str, Any] = {}
    for name, data in files.items():
        try:
            shown[name] = data.decode()
        except UnicodeDecodeError:
            shown[name] = {"base64": base64.b64encode(data).decode()}
    return shown


def _line(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields).encode() + b"\n"


class Extract:
    def __init__(self, path: Path, name: str) -> None:
        if not path.is_file():
            raise LedgerError("there is no such extract of a ledger", name)
        self.name = self.location = name
        self._file = path.open("rb")
        self._close = weakref.finalize(self, self._file.close)
        self._offsets: dict[int, int] = {}
        heading = self._file.readline(200)
        if not heading.startswith(f'{{"{_FORMAT_KEY}"'.encode()):
            raise LedgerError("this is not an extract of a ledger", name)
        if heading != _line({_FORMAT_KEY: LEDGER_FORMAT}):
            raise LedgerError("its format is newer than this release reads; upgrade labtrust", name)
        self._start = len(heading)

    def close(self) -> None:
        self._close()

    def lines(self) -> Iterator[Entry | Outline | Link]:
        offset, number, position, before = self._start, 1, 0, NO_LINK
        while text := self._read(offset):
            number += 1
            try:
                line = _parsed(json.loads(text), before)
                if type(line.position) is not int or not position < line.position < 2**63:
                    raise ValueError
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise LedgerError("this is not a ledger's next entry", self.name, number) from None
            if isinstance(line, Entry):
                self._offsets[line.position] = offset
            offset, position, before = offset + len(text), line.position, line.hash
            yield line

    def entries_of(self, case: str) -> list[Entry]:
        return [line for line in self.lines() if isinstance(line, Entry) and line.case == case]

    def contents(self, entries: Sequence[Entry]) -> dict[int, bytes]:
        found = {}
        for entry in entries:
            content = _content(json.loads(self._read(self._offsets[entry.position]))["files"])
            if sha256(content).digest() == entry.header.digest:
                found[entry.position] = content
        return found

    def _read(self, offset: int) -> bytes:
        self._file.seek(offset)
        return self._file.readline(6 * MAX_CONTENT_BYTES)


def _parsed(fields: dict[str, Any], before: bytes) -> Entry | Outline | Link:
    position = fields["position"]
    if "case" in fields:
        header, signature = (bytes.fromhex(fields[name]) for name in ("header", "signature"))
        held = fields["files"] is not None
        entry = Entry(position, fields["case"], fields["part"], header, signature, held)
        if not entry.is_well_formed or not entry.case.encode():
            raise ValueError
        return entry
    kind = Outline if "signature" in fields else Link
    fields = {"previous": before.hex(), "skip": before.hex()} | fields
    hashes = [bytes.fromhex(fields[name]) for name in kind._fields[1:]]
    if any(len(hash) != len(NO_LINK) for hash in hashes[:4]):
        raise ValueError
    return kind(position, *hashes)


def _content(files: Any) -> bytes:
    try:
        return joined(
            {
                name: data.encode() if isinstance(data, str) else base64.b64decode(data["base64"])
                for name, data in files.items()
            }
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        return b""
