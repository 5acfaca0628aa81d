"""Sorts a table's rows into classes that a check over all decisions cannot tell apart.

The audit then examines one row of each class, and counts it as often as the class has rows.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from labtrust.sources.base import ANY_ZONE, Scope
from labtrust.sources.tables.cases import ReviewReader
from labtrust.sources.tables.loading import TIMES, Loaded
from labtrust.sources.tables.people import reviewer_node
from labtrust.sources.tables.store import TableStore
from labtrust.tables.database import quoted
from labtrust.tables.header import FileRow
from labtrust.tables.table import load_lines

_DAY = timedelta(days=1)


class RowClasses:
    def __init__(
        self, store: TableStore, reader: ReviewReader, scope: Scope, timezone: tzinfo | None
    ) -> None:
        self._store, self._reader, self._timezone = store, reader, timezone
        self._bounds = [bound for bound in (scope.since, scope.until) if bound]

    def table(self, decisions: Loaded, columns: Iterable[str]) -> str:
        """An SQL table with each class's `first` row and its `size`."""
        store, columns = self._store, list(columns)
        keys = ["d.outcome", "d.truth", "d.acted_at <> ''", *_cells(decisions, "d", columns)]
        keys += self._times(decisions, "d")
        rows = f"{decisions.sql} d"
        if store.groups:
            keys += _cells(store.groups, "g", columns)
            rows += f" LEFT JOIN {store.groups.sql} g ON g.id = d.id"
        if store.inputs:
            keys.append(f"d.id IN ({_ids_with_fields(store.inputs)})")
        if store.reviews:
            keys.append("r.key")
            rows += f" LEFT JOIN ({self._reviews(store.reviews)}) r ON r.decision = d.id"
        name = store.database.new_name()
        store.database.run(
            f"CREATE TABLE {name} AS SELECT min(d.rowid) AS first, count(*) AS size "
            f"FROM {rows} GROUP BY {', '.join(keys)}"
        )
        return name

    def _reviews(self, reviews: Loaded) -> str:
        """A key for each case's reviews. If they differ, order matters, and the case is alone."""

        def opened(cell: str) -> object:
            return len(self._reader.read("", [None] * 5 + [cell]).sources or ())

        people = self._lookup(reviews, "reviewer", reviewer_node)
        sources = self._lookup(reviews, "sources", opened)
        said = "hash(v.verdict, v.outcome)"
        each = ", ".join([said, "s.meaning", *self._times(reviews, "v")])
        # The record counts a case's reviewers, but it does not matter who they are.
        count = "count(DISTINCT coalesce(p.meaning, 'None'))"
        alone = f"if(min({said}) = max({said}), NULL, v.decision)"
        return (
            f"SELECT v.decision, hash(sum(hash({each})), {count}, {alone}) AS key "
            f"FROM {reviews.sql} v LEFT JOIN {people} p ON p.cell = v.reviewer "
            f"LEFT JOIN {sources} s ON s.cell = v.sources GROUP BY v.decision"
        )

    def _lookup(self, table: Loaded, column: str, meaning: Callable[[str], object]) -> str:
        database = self._store.database
        cells = database.all(f"SELECT DISTINCT {column} FROM {table.sql} WHERE {column} <> ''")
        lines = (FileRow(0, [cell, str(meaning(cell))]) for (cell,) in cells)
        return load_lines(database, lines, {"cell": 0, "meaning": 1}, column)

    def _times(self, table: Loaded, alias: str) -> Iterator[str]:
        """For each time, how it is written and where it lies among the moments that matter."""
        cuts = [f"TIMESTAMPTZ '{cut.isoformat()}'" for cut in sorted(set(self._cuts()))]
        for key in filter(table.has, TIMES) if cuts else ():
            cell = f'{alias}."{key}"'
            at = f"try_cast({cell} AS TIMESTAMPTZ)"
            yield f"regexp_matches({cell}, ':.*[Z+-]') IS TRUE, least(length({cell}), 11)"
            yield f"len(list_filter([{', '.join(cuts)}], lambda cut: cut <= {at}))"
            if days := self._days_of_clock_changes(table, key):
                yield f"if(left({cell}, 10) IN ({days}), epoch_ms({at}) // 900000, NULL)"

    def _cuts(self) -> Iterator[datetime]:
        """The period's ends as a cell may give them. SQL reads a time with no zone as UTC."""
        for bound in (it.astimezone(UTC) for it in self._bounds):
            near = (bound + days * _DAY for days in (-2, 0, 2))
            offsets = {it.astimezone(self._timezone or UTC).utcoffset() for it in near}
            for shift in (timedelta(0), ANY_ZONE, -ANY_ZONE, *filter(None, offsets)):
                # A bare date lasts until the last second of its day.
                yield from (bound + shift, bound + shift - timedelta(seconds=86_399))

    def _days_of_clock_changes(self, table: Loaded, key: str) -> str:
        """Some local times of such a day name two moments, or none."""
        if (zone := self._timezone) is None:
            return ""
        query = f"""SELECT DISTINCT left("{key}", 10) FROM {table.sql} WHERE "{key}" <> ''"""

        def changes(day: date) -> bool:
            ends = (datetime.combine(day, clock, zone) for clock in (time.min, time.max))
            return len({end.replace(fold=fold).utcoffset() for end in ends for fold in (0, 1)}) > 1

        days = (day for (day,) in self._store.database.all(query))
        return ", ".join(quoted(day) for day in days if changes(date.fromisoformat(day)))


def _cells(table: Loaded, alias: str, columns: list[str]) -> list[str]:
    return [f'{alias}."{sql}"' for sql in map(table.column, columns) if sql]


def _ids_with_fields(inputs: Loaded) -> str:
    bare = [
        f"(file = {number} AND shape IS NOT DISTINCT FROM {shape or 'NULL'})"
        for number, file in enumerate(inputs.files)
        for shape, names in file.fields.items()
        if not any(names)
    ]
    return f"SELECT id FROM {inputs.sql} WHERE NOT ({' OR '.join(['false', *bare])})"
