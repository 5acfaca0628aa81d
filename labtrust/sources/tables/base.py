"""What every source with tables does, whether they are its evidence or only join it."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from labtrust.evidence.trust import Trust
from labtrust.findings import Finding
from labtrust.rules.policy import Policy
from labtrust.sources import detached
from labtrust.sources.base import Authenticity, Scope, Source
from labtrust.sources.location import EvidencePaths
from labtrust.sources.tables.cases import Cells, ReviewReader, ReviewRow
from labtrust.sources.tables.loading import Loaded
from labtrust.sources.tables.store import REVIEW_CELLS, TableStore

InputRow = tuple[int, int | None, str | None]
"""The position of its file, its shape, and any field that it names."""


class TableSource(Source):
    def __init__(self, evidence: EvidencePaths, root: Path, policy: Policy) -> None:
        self._evidence, self._root, self.policy = evidence, root, policy
        self.timezone = ZoneInfo(evidence.timezone) if evidence.timezone else None
        self._scope = Scope()

    def narrow(self, scope: Scope) -> None:
        self._scope = scope

    @cached_property
    def store(self) -> TableStore:
        return TableStore(self._evidence, self._root, self._scope)

    def close(self) -> None:
        if store := vars(self).pop("store", None):
            store.database.close()

    def probe(self) -> None:
        self._files()

    def _files(self) -> list[str]:
        keys = self._evidence
        tables = filter(None, (keys.decisions, keys.inputs, keys.reviews, keys.groups))
        return detached.matching_files(self._root, [name for its in tables for name in its.file])

    def shared_files(self) -> list[str]:
        return [*(files := self._files()), *detached.signature_files(self._root, files)]

    def digests(self) -> Mapping[str, str]:
        return self.store.digests()

    def packed_whole(self) -> list[str]:
        return self._files()

    def findings(self, check: str) -> list[Finding]:
        return self.store.account.findings(check)

    def authenticity(self, trust: Trust, now: datetime) -> Authenticity:
        return detached.authenticity(self._root, self.store.digests(), trust)

    def notes(self) -> list[str]:
        return list(self.store.account.notes)

    @cached_property
    def review_reader(self) -> ReviewReader:
        decisions = self._evidence.decisions
        return ReviewReader(self.policy, decisions.outcome if decisions else "")

    def _reviews_of(self, cases: str, ids: str = "") -> Iterator[tuple[int, ReviewRow]]:
        """`cases` is a query for a number and an id. Rows come in the order of the numbers."""
        if reviews := self.store.reviews:
            read, names = self.review_reader.read, [file.name for file in reviews.files]
            rows = self._rows(reviews, f"file, {REVIEW_CELLS}", "decision", cases, ids)
            for number, file, *cells in rows:
                yield number, read(names[file], cells)

    def _groups_of(self, cases: str, ids: str = "") -> Iterator[tuple[int, Cells]]:
        if groups := self.store.groups:
            positions = {name: at for at, name in enumerate(groups.columns, 1)}
            for row in self._rows(groups, ", ".join(groups.columns.values()), "id", cases, ids):
                yield row[0], Cells(positions, row)

    def _inputs_of(self, cases: str) -> Iterator[tuple[int, InputRow]]:
        if inputs := self.store.inputs:
            for row in self._rows(inputs, "file, shape, field", "id", cases, ""):
                yield row[0], row[1:]

    def _rows(self, table: Loaded, cells: str, key: str, cases: str, ids: str) -> Iterator[Any]:
        """With the cases' `ids` as an SQL list, an index finds a few rows without a scan."""
        rows = f"SELECT rowid AS position, * FROM {table.sql}"
        if ids:
            self.store.database.run(
                f"CREATE INDEX IF NOT EXISTS i{table.sql} ON {table.sql}({key})"
            )
            rows = f"WITH few AS MATERIALIZED ({rows} WHERE {key} IN ({ids})) FROM few"
        return self.store.database.stream(
            f"SELECT number, {cells} FROM ({rows}) JOIN ({cases}) c(number, case_id) "
            f"ON {key} = case_id ORDER BY number, position"
        )
