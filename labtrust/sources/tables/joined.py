"""Joins tables of reviews and groups to evidence of any other kind, by context id."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from functools import partial
from itertools import chain, islice
from pathlib import Path

from labtrust.decisions.detection import Named
from labtrust.errors import InputError
from labtrust.evidence.bundle import Bundle, BundleFiles, File
from labtrust.evidence.envelope import Envelope, parse_envelopes
from labtrust.evidence.trust import Trust
from labtrust.findings import Finding
from labtrust.ledger.state import LedgerState
from labtrust.rules.oversight import Roles
from labtrust.rules.policy import Policy
from labtrust.sources.base import Authenticity, DatedFiles, Scope, Source, StoredBundle
from labtrust.sources.location import EvidencePaths
from labtrust.sources.tables.base import TableSource
from labtrust.sources.tables.batches import BatchGroups, possible_ids
from labtrust.sources.tables.cases import ReviewRow
from labtrust.sources.tables.joined_reviews import add_reviews
from labtrust.tables.database import quoted
from labtrust.tables.header import FileRow
from labtrust.tables.table import load_lines

BATCH = 256


@dataclass(frozen=True)
class JoinedFiles(BundleFiles):
    """A bundle's own files, untouched, and the rows that are added once they are parsed."""

    own: BundleFiles = field(kw_only=True)
    reviews: Sequence[ReviewRow] | None = field(kw_only=True, repr=False)
    groups: Mapping[str, str] = field(kw_only=True, repr=False)
    batch: BatchGroups | None = field(kw_only=True, repr=False)
    without_seconds: Collection[str] = field(kw_only=True, repr=False)
    roles: Roles = field(kw_only=True, repr=False)
    named: Named = field(kw_only=True)

    def stored(self) -> Iterable[File]:
        return self.own.stored()

    def parse(self, timezone: tzinfo | None = None) -> Bundle:
        own = self.own
        if self.main is not own.main:  # a mutant
            own = replace(own, main=self.main, others=self.others, log=self.log)
        bundle = own.parse(timezone)
        bundle.files, bundle.groups = self, self.groups
        if self.reviews is not None:
            add_reviews(bundle.main, self.reviews, self.without_seconds, self.roles, self.named)
        return bundle


@dataclass(frozen=True)
class JoinedDatedFiles(JoinedFiles, DatedFiles):
    """The same for a ledger's case, whose signed dates the audit reads."""


class Joined(TableSource):
    def __init__(self, inner: Source, evidence: EvidencePaths, root: Path, policy: Policy) -> None:
        super().__init__(evidence, root, policy)
        self._inner = inner
        self._reviewed: set[str] = set()
        self._to_match, self._named = True, Named()

    def __len__(self) -> int:
        return len(self._inner)

    def __iter__(self) -> Iterator[StoredBundle]:
        bundles = iter(self._inner)
        while batch := list(islice(bundles, BATCH)):
            yield from self._with_rows(batch)

    def find(self, name: str) -> StoredBundle:
        return self._with_rows([self._inner.find(name)])[0]

    def _with_rows(self, stored: list[StoredBundle]) -> list[StoredBundle]:
        read: dict[int, tuple[BundleFiles, list[Envelope]]] = {}
        cases: list[tuple[int, str]] = []
        for number, bundle in enumerate(stored):
            with suppress(InputError):  # the audit meets it again, and reports it for that bundle
                files = bundle.read()
                envelopes = _envelopes(files)
                cases += ((number, id_) for id_ in _context_ids(files, envelopes))
                read[number] = files, envelopes
        groups = dict(self._groups_of(*_as_sql(cases)))
        reviews: dict[int, list[ReviewRow]] = {number: [] for number in read}
        for number, review in self._reviews_of(*_as_sql(cases)):
            reviews[number].append(review)
        self._reviewed.update(id_ for number, id_ in cases if reviews[number])
        # One row cannot be that of several cases.
        whole = {n for n, count in Counter(n for n, _ in cases).items() if count == 1} & {*groups}
        batches = self._batches({n: its for n, (_, its) in read.items() if n not in whole})
        minutes = self.store.reviews.without_seconds if self.store.reviews else ()
        for number, (own, _) in read.items():
            kind: Callable[..., JoinedFiles] = JoinedFiles
            if isinstance(own, DatedFiles):
                kind = partial(JoinedDatedFiles, sealed=own.sealed, arrived=own.arrived)
            stored[number] = kind(
                *(own.name, own.main, own.others, own.log, own.kept, own.unnamed),
                own=own,
                reviews=reviews[number] if self.store.reviews else None,
                groups=groups.get(number, {}),
                batch=batches.get(number),
                without_seconds=minutes,
                roles=self.policy.roles,
                named=self._named,
            )
        return stored

    def _batches(self, bundles: Mapping[int, list[Envelope]]) -> dict[int, BatchGroups]:
        """For bundles with no one row of groups, the rows that their decisions may have."""
        if not (bundles and (table := self._evidence.groups)):
            return {}
        wanted = {
            (number, id_)
            for number, envelopes in bundles.items()
            for id_ in (*possible_ids(envelopes, table.id), *(e.body.context_id for e in envelopes))
            if id_
        }
        rows: defaultdict[int, dict[str, Mapping[str, str]]] = defaultdict(dict)
        for number, cells in self._groups_of(*_as_sql(wanted)):
            rows[number][cells[table.id]] = cells
        return {number: BatchGroups(table.id, its) for number, its in rows.items()}

    def narrow(self, scope: Scope) -> None:
        super().narrow(scope)
        if self._evidence.ledger:  # it reads only the cases that it knows to be in the period
            scope = replace(scope, also=self.store.reviewed_in_period())
        self._inner.narrow(scope)
        # The export of a period has the whole table and only some bundles, and so has a test.
        has_all = not (scope.excerpt or getattr(self._inner, "is_sample", False))
        self._to_match, self._named = has_all, scope.named

    def unread(self) -> int:
        return self._inner.unread()

    def known_ids(self) -> Iterable[str]:
        return self._inner.known_ids()

    def ledger_state(
        self, judged: Sequence[int], flagged: Collection[str] = ()
    ) -> tuple[LedgerState, str | None] | None:
        return self._inner.ledger_state(judged, flagged)

    def close(self) -> None:
        self._inner.close()
        super().close()

    def packed_whole(self) -> list[str]:
        return [*self._inner.packed_whole(), *super().packed_whole()]

    def probe(self) -> None:
        self._inner.probe()
        super().probe()

    def shared_files(self) -> list[str]:
        return [*self._inner.shared_files(), *super().shared_files()]

    def digests(self) -> Mapping[str, str]:
        return {**self._inner.digests(), **super().digests()}

    def notes(self) -> list[str]:
        return [*self._inner.notes(), *super().notes()]

    def findings(self, check: str) -> list[Finding]:
        if self._to_match and self.store.reviews:
            self._to_match = False
            lines = (FileRow(0, [id_]) for id_ in chain(self._reviewed, self.known_ids()))
            known = load_lines(self.store.database, lines, {"id": 0}, "context ids")
            self.store.match(f"SELECT id FROM {known}")
        return [*self._inner.findings(check), *super().findings(check)]

    def authenticity(self, trust: Trust, now: datetime) -> Authenticity:
        """The tables need signatures of their own, or editing one could turn the gate green."""
        tables = super().authenticity(trust, now)
        own = self._inner.authenticity(trust, now) or Authenticity("", 0)
        # A fact is true only if it is true of both, so the tables only ever deny one.
        denied = {fact: False for fact, holds in tables.evidence.items() if not holds}
        return Authenticity(
            "; ".join(filter(None, [own.shown, tables.shown])),
            own.examined + tables.examined,
            own.findings + tables.findings,
            own.evidence | denied,
            [*own.verified, *tables.verified],
            own.notes + tables.notes,
        )


def _envelopes(files: BundleFiles) -> list[Envelope]:
    return [it for file in files.main.envelopes for it in parse_envelopes(file.data, file.name)]


def _context_ids(files: BundleFiles, envelopes: Sequence[Envelope]) -> set[str]:
    """From the envelopes, if there are any, since that spares parsing the graph twice."""
    if envelopes:
        return set(filter(None, (envelope.body.context_id for envelope in envelopes)))
    own = files.parse().main.context_id
    return {own} if own else {files.name, files.name.rpartition("/")[2]}


def _as_sql(cases: Iterable[tuple[int, str]]) -> tuple[str, str]:
    """The numbers and ids as a query, and the ids as a list. SQL has no empty one of either."""
    rows = [(number, quoted(id_)) for number, id_ in cases] or [(0, "NULL")]
    values = ", ".join(f"({number}, {id_})" for number, id_ in rows)
    return f"VALUES {values}", ", ".join(id_ for _, id_ in rows)
