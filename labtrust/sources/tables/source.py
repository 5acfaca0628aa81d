"""The source for a table of decisions: each row, with its inputs and reviews, is one bundle."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Generic, TypeVar

from labtrust.errors import InputError
from labtrust.sources.base import MissingEvidenceError, Scope
from labtrust.sources.tables.alike import RowClasses
from labtrust.sources.tables.base import InputRow, TableSource
from labtrust.sources.tables.bundle import RowFiles
from labtrust.sources.tables.cases import Cells, TableCase
from labtrust.sources.tables.loading import TIMES, Loaded
from labtrust.sources.tables.minutes import case_in_order
from labtrust.tables.database import quoted

RowT = TypeVar("RowT")


class _InStep(Generic[RowT]):
    """Another table's rows, sorted by case, and read in step with the decisions."""

    def __init__(self, rows: Iterator[tuple[int, RowT]]) -> None:
        self._rows, self._next = rows, next(rows, None)

    def of(self, number: int) -> tuple[RowT, ...]:
        found = []
        while self._next and self._next[0] == number:
            found.append(self._next[1])
            self._next = next(self._rows, None)
        return tuple(found)


class Tables(TableSource):
    @property
    def decisions(self) -> Loaded:
        assert self.store.decisions
        return self.store.decisions

    def __len__(self) -> int:
        (count,) = self.store.database.first(f"SELECT count(*) FROM {self.decisions.sql}")
        if not count:
            first = (finding.message for finding in self.store.account.about("decisions"))
            cause = ": ".join(["no row has both an id and an outcome", *islice(first, 1)])
            raise MissingEvidenceError(cause, self.decisions.files[0].name)
        return int(count)

    def __iter__(self) -> Iterator[RowFiles]:
        return (RowFiles.of(case, self.timezone) for case in self.cases())

    def find(self, name: str) -> RowFiles:
        for case in self.cases(f"id = {quoted(name)}"):
            return RowFiles.of(case, self.timezone)
        raise InputError(f"no decision has the id {name!r}")

    def alike(self, columns: Iterable[str], scope: Scope) -> Iterator[tuple[RowFiles, int]]:
        sorter = RowClasses(self.store, self.review_reader, scope, self.timezone)
        classes = sorter.table(self.decisions, columns)
        sizes = self.store.database.stream(f"SELECT size FROM {classes} ORDER BY first")
        firsts = self.cases(f"rowid IN (SELECT first FROM {classes}) ORDER BY rowid")
        for case, (size,) in zip(firsts, sizes, strict=True):
            yield RowFiles.of(case, self.timezone), size

    def cases(self, where: str = "true") -> Iterator[TableCase]:
        store, decisions = self.store, self.decisions
        rows = f"FROM {decisions.sql} WHERE {where}"
        cases = f"SELECT rowid, id {rows}"
        reviews, groups = _InStep(self._reviews_of(cases)), _InStep(self._groups_of(cases))
        inputs, fields_of = _InStep(self._inputs_of(cases)), lru_cache(1024)(self._fields)
        own = ["rowid", "file", "id", "outcome", "at", "acted_at", "truth"]
        selected = list(dict.fromkeys([*own, *decisions.columns.values()]))
        positions = {name: selected.index(sql) for name, sql in decisions.columns.items()}
        names = [file.name for file in decisions.files]
        cells = ", ".join(f'"{name}"' for name in selected)
        tables = list(filter(None, (decisions, store.reviews)))
        minutes = {key for table in tables for key in table.without_seconds}
        if all(key in minutes for table in tables for key in filter(table.has, TIMES)):
            minutes.clear()  # they are all alike
        for row in store.database.stream(f"SELECT {cells} {rows}"):
            number, file, id_, outcome, at, acted_at, truth = row[:7]
            fields, inputs_file = fields_of(inputs.of(number))
            case = TableCase(
                *(id_, names[file], outcome, at, acted_at, truth, fields, inputs_file),
                reviews=reviews.of(number) if store.reviews else None,
                columns=Cells(positions, row),
                groups=next(iter(groups.of(number)), {}),
            )
            yield case_in_order(case, minutes, self.timezone) if minutes else case

    def _fields(self, rows: tuple[InputRow, ...]) -> tuple[tuple[str, ...] | None, str | None]:
        if not rows:
            return None, None
        assert self.store.inputs
        files, shapes = self.store.inputs.files, dict.fromkeys(row[:2] for row in rows)
        names = [name for file, shape in shapes for name in files[file].fields[shape]]
        fields = tuple(dict.fromkeys(filter(None, [*names, *(name for *_, name in rows)])))
        # A list of ids says nothing of what was read.
        return fields or None, files[rows[0][0]].name
