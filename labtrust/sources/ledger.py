"""The source for evidence in a ledger: one bundle for each case, from one snapshot."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from labtrust.errors import InputError
from labtrust.evidence.bundle import BundleFiles, File, WorkflowFiles
from labtrust.evidence.trust import Trust
from labtrust.files import digest
from labtrust.findings import Finding
from labtrust.ledger import contents
from labtrust.ledger.catalogue import ALWAYS, Catalogue, Marks
from labtrust.ledger.entries import ERASURE, NO_LINK, Entry, microseconds, moment_of
from labtrust.ledger.extract import READ_AT_ONCE, Extract, as_ranges, extract_lines
from labtrust.ledger.order import ExtractVerifier, LedgerVerifier, Order, about_entries
from labtrust.ledger.snapshot import LedgerSnapshot, Row
from labtrust.ledger.state import Anchor, LedgerState
from labtrust.rules.retention import Retention
from labtrust.sources.base import (
    MAX_EXPORT_BYTES,
    Authenticity,
    DatedFiles,
    MissingEvidenceError,
    Scope,
    Source,
)
from labtrust.sources.folders import FolderBundle
from labtrust.sources.ledger_location import EXTRACT_SUFFIX, LedgerLocation, extract_name
from labtrust.sources.location import EvidencePaths
from labtrust.spill import Spool
from labtrust.wording import counted

_CASES_AT_ONCE = 200


def open_reader(address: str) -> LedgerSnapshot | Extract:
    if address.endswith(EXTRACT_SUFFIX) and "://" not in address:
        return Extract(Path(address), Path(address).name)
    return LedgerSnapshot(address)


@dataclass(slots=True)
class LedgerCase:
    """A case with its content, so that a worker needs no connection and no password."""

    name: str
    parts: list[bytes | None]
    """None stands for a content that is not as it was signed."""
    sealed: list[int]
    arrived: list[int]
    others: Mapping[str, WorkflowFiles]

    def read(self) -> BundleFiles:
        found: dict[str, dict[str, File]] = {"envelope": {}, "graph": {}, "kept": {}}
        for number, content in enumerate(self.parts, 1):
            if content is None:
                raise MissingEvidenceError(f"the ledger no longer holds part {number} as sealed")
            for name, data in contents.split(content).items():
                found[contents.role_of(name)][name] = File(f"{self.name}/{name}", data)
        envelopes, graphs, kept = (list(files.values()) for files in found.values())
        main = WorkflowFiles(envelopes, graphs)
        sealed, arrived = list(map(moment_of, self.sealed)), list(map(moment_of, self.arrived))
        return DatedFiles(self.name, main, self.others, kept=kept, sealed=sealed, arrived=arrived)


@dataclass
class _Reading:
    catalogue: Catalogue
    order: Order
    first_hash: bytes
    anchor: Anchor | None
    cases: Spool[list[Row]]
    """The entries of each case to read."""
    erased: Spool[list[Row]]
    """Those of each erased case in the period."""


class LedgerSource(Source):
    def __init__(self, ledger: LedgerLocation, paths: EvidencePaths, root: Path, scenario: str):
        self._location = ledger
        self._paths, self._root, self._scenario = paths, root, scenario
        self._scope = Scope()
        self._damaged: dict[int, str] = {}
        """The case of each entry whose content is not as signed."""

    @cached_property
    def _reader(self) -> LedgerSnapshot | Extract:
        return open_reader(self._location.address(self._root))

    def probe(self) -> None:
        open_reader(self._location.address(self._root)).close()

    def close(self) -> None:
        if "_reader" in self.__dict__:
            self._reader.close()

    def narrow(self, scope: Scope) -> None:
        self._scope = scope

    @cached_property
    def _reading(self) -> _Reading:
        scope, reader = self._scope, self._reader
        since = microseconds(scope.since) if scope.since else ALWAYS[0]
        until = microseconds(scope.until) if scope.until else ALWAYS[1]
        waits = [wait // timedelta(microseconds=1) for wait in scope.deadlines]
        first_hash = _first_hash(reader)
        anchor = scope.anchor(self._scenario, first_hash.hex(), self._place, scope.since)
        earlier = anchor.earlier if anchor else None
        catalogue = Catalogue((since, until), waits, earlier, scope.also)
        if isinstance(reader, Extract):
            order = ExtractVerifier(scope.trust, anchor).verify(reader.lines(), catalogue)
        else:
            order = LedgerVerifier(scope.trust, anchor).verify(reader.blocks(), catalogue)
            said = "the ledger has two entries for one part of this case"
            order.findings += [
                Finding("ledger_case_forked", said, case, context_id=case)
                for case in reader.forked_cases()
            ]
        reading = _Reading(catalogue, order, first_hash, anchor, Spool(), Spool())
        for wanted, rows in catalogue.chosen(scope.neighbours):
            if Entry(*rows[-1]).header.kind != ERASURE:
                reading.cases.append(rows)
            elif wanted:
                reading.erased.append(rows)
        for entry in (*catalogue.without_content(), *catalogue.not_erased()):
            self._damaged[entry.position] = entry.case
        return reading

    @property
    def _place(self) -> str:
        return digest(self._reader.location.encode(errors="surrogateescape"))

    @cached_property
    def _others(self) -> Mapping[str, WorkflowFiles]:
        """Other workflows are files beside the spec, the same for every case."""
        paths = self._paths
        return FolderBundle("", str(self._root), paths).read().others if paths.others else {}

    def __len__(self) -> int:
        return len(self._reading.cases)

    def __iter__(self) -> Iterator[LedgerCase]:
        batch: list[list[Entry]] = []
        size = 0
        for rows in self._reading.cases:
            batch.append(entries := list(map(Entry._make, rows)))
            size += sum(entry.header.size for entry in entries)
            if size >= READ_AT_ONCE or len(batch) == _CASES_AT_ONCE:
                yield from self._read(batch)
                batch, size = [], 0
        yield from self._read(batch)

    def find(self, name: str) -> LedgerCase:
        """For drawings and details only, so the database's index will do."""
        if isinstance(self._reader, LedgerSnapshot):
            entries = [entry for entry in self._reader.entries_of(name) if entry.is_signed]
        else:
            found = (rows for rows in self._reading.cases if rows[0][1] == name)
            entries = list(map(Entry._make, next(found, ())))
        if not entries or entries[-1].header.kind == ERASURE:
            raise InputError(f"there is no case {name!r}")
        return next(self._read([entries]))

    def _read(self, cases: list[list[Entry]]) -> Iterator[LedgerCase]:
        held = self._contents([entry for entries in cases for entry in entries])
        since, belated = self._scope.since, self._reading.catalogue.belated
        for entries in cases:
            headers = [entry.header for entry in entries]
            sealed = [time for header in headers for time in (header.created, header.appended)]
            arrived = [header.appended for header in headers]
            for number, entry in enumerate(entries):
                if since and entry.position in belated:
                    arrived[number] = microseconds(since)
                    sealed.append(arrived[number])
            parts = [held.get(entry.position) for entry in entries]
            yield LedgerCase(entries[0].case, parts, sealed, arrived, self._others)

    def _contents(self, entries: list[Entry]) -> dict[int, bytes]:
        held = self._reader.contents(entries)
        self._damaged |= {e.position: e.case for e in entries if e.position not in held}
        return held

    def unread(self) -> int:
        catalogue = self._reading.catalogue
        return max(catalogue.cases - catalogue.erased - len(self), 0)

    def known_ids(self) -> Iterable[str]:
        return self._reading.catalogue.case_ids()

    def shared_files(self) -> list[str]:
        others = [f.name for its in self._others.values() for f in (*its.envelopes, *its.prov)]
        extract = self._location.path if isinstance(self._reader, Extract) else None
        return [*others, *filter(None, [extract])]

    def authenticity(self, trust: Trust, now: datetime) -> Authenticity:
        reading = self._reading
        order, catalogue = reading.order, reading.catalogue
        findings = [*order.findings, *self._unextended(), *self._early_erasures()]
        said = f"its content is not as signed; that is so of {len(self._damaged):,} of those read"
        for position, case in sorted(self._damaged.items()):
            finding = about_entries("ledger_content_altered", position, position, said)
            findings.append(replace(finding, bundle=case, context_id=case))
        whole = counted(order.size, "entry", "entries")
        shown = f"the ledger's {whole} are in their signed order"
        if isinstance(self._reader, Extract):
            shown = f"{catalogue.entries:,} of the ledger's {whole} are shown in their signed place"
        shown = shown.replace(" are in their", " is in its") if order.size == 1 else shown
        if anchor := reading.anchor:
            shown += f", and it begins with the {anchor.size:,} that {anchor.run} saw"
        shown += f"; {counted(catalogue.erased, 'case')} erased" if catalogue.erased else ""
        evidence = {"ledger_entries": order.size, "ledger_erasures": catalogue.erased}
        return Authenticity(shown, 0, findings, evidence, notes=self._limits())

    def _unextended(self) -> Iterator[Finding]:
        order, anchor = self._reading.order, self._reading.anchor
        if anchor is None or (order.anchored_hash or b"").hex() == anchor.head:
            return
        saw = f"{anchor.run} saw {counted(anchor.size, 'entry', 'entries')}"
        code, said = "ledger_not_extended", f"{saw}; the {order.size:,} here begin otherwise"
        if order.size < anchor.size:
            said = f"{saw}; the ledger now has {order.size:,}"
        elif order.anchored_hash is None and isinstance(self._reader, Extract):
            code, said = "ledger_anchor_unreachable", f"{saw}; the export has no link to the last"
        yield about_entries(code, anchor.size, anchor.size, said)

    def _early_erasures(self) -> Iterator[Finding]:
        for rows in self._reading.erased:
            retention = self._scope.policy.section("retention", Retention)
            *parts, erasure = map(Entry._make, rows)
            self._contents([erasure])
            erased = moment_of(erasure.header.appended)
            sealed = max((moment_of(part.header.created) for part in parts), default=erased)
            if erased < retention.ends(sealed):
                age = counted(max((erased - sealed).days, 0), "day")
                kept = counted(retention.months, "month")
                said = f"erased on {erased:%Y-%m-%d}, at {age} old; policy keeps a case for {kept}"
                case = erasure.case
                yield Finding("erased_early", said, case, bundle=case, context_id=case)

    def notes(self) -> list[str]:
        catalogue, notes = self._reading.catalogue, []
        if catalogue.erased:
            notes.append(f"{counted(catalogue.erased, 'case')} erased from the ledger.")
        if belated := sum(1 for _ in catalogue.belated):
            entries = counted(belated, "entry", "entries")
            notes.append(
                f"This period also has {entries} dated in an earlier one, whose audit came too "
                "soon or was kept from seeing the ledger's end."
            )
        return notes

    def _limits(self) -> list[str]:
        notes = []
        if self._reading.anchor is None:
            notes.append(
                "The ledger's end is unanchored: with no earlier run to compare, the loss of its "
                "latest entries would not be seen. Name one with --extends."
            )
        if self.unread():
            notes.append(
                "Outside the period, the ledger's order and dates were checked, but not its "
                "content. An audit with no period checks that."
            )
        return notes

    def ledger_state(
        self, judged: Sequence[int], flagged: Collection[str] = ()
    ) -> tuple[LedgerState, str | None]:
        reading, reader = self._reading, self._reader
        state = LedgerState(
            id=reading.first_hash.hex(),
            location=self._place,
            size=reading.order.size,
            head=reading.order.head.hex(),
            until=self._scope.until,
            cases=reading.catalogue.cases,
            erased=reading.catalogue.erased,
            extends=reading.anchor,
            sound=reading.order.head_is_trusted and not any(self._unextended()),
        )
        if isinstance(reader, Extract):
            return state, None
        positions, size = Marks(), 0
        kept = (rows for rows, is_in in zip(reading.cases, judged, strict=True) if is_in)
        # Erased content that was put back must not be exported.
        erased = (rows for rows in reading.erased if not any(row[5] for row in rows[:-1]))
        for cases in (kept, erased):
            for entry in (Entry._make(row) for rows in cases for row in rows):
                positions.add(entry.position)
                if entry.case in flagged:
                    state.flagged.setdefault(entry.case, entry.position)
                size += entry.header.size
        if size > MAX_EXPORT_BYTES:
            state.too_large = True
            return state, None
        state.judged, state.extract = as_ranges(positions), extract_name(self._scenario)
        hashed = sha256()
        for line in extract_lines(reader, state):
            hashed.update(line)
        return state, hashed.hexdigest()


def _first_hash(reader: LedgerSnapshot | Extract) -> bytes:
    lines = reader.lines() if isinstance(reader, Extract) else iter(reader.between(1, 1))
    return next((line.hash for line in lines), NO_LINK)
