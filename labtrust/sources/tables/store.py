"""A spec's tables in one database, with every row that cannot be used accounted for."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from labtrust.sources.base import Scope
from labtrust.sources.location import EvidencePaths
from labtrust.sources.tables.account import RowAccount
from labtrust.sources.tables.loading import TIMES, Loaded, load
from labtrust.sources.tables.own_outcomes import align_outcomes
from labtrust.sources.tables.row_periods import RowPeriod
from labtrust.sources.tables.spec import TableFiles
from labtrust.tables.database import ScratchDatabase, quoted_list
from labtrust.tables.table import ERROR_VALUES, NOTHING, UNFINISHED
from labtrust.wording import counted, printable

REVIEW_CELLS = 'reviewer, start, "end", verdict, outcome, sources'
_REPEATS = "that repeat another, and count once"
_ROUNDED = r"\d([.,]\d+)?E\+\d\d"
"""What Excel makes of a long number. Different cases may then have the same id."""


class TableStore:
    """After loading, `decisions` and `groups` have one row for each id, and no review repeats."""

    def __init__(self, keys: EvidencePaths, root: Path, scope: Scope) -> None:
        self.database = ScratchDatabase()
        self.account = RowAccount(self.database)
        self._keys, self._root = keys, root
        self.decisions = self._load(keys.decisions, whole=True)
        # A table may hold both, and the AI's outcome must not be taken for the reviewer's.
        decided = self.decisions.files if self.decisions else ()
        taken = [(file.name, file.sheet, file.headers["outcome"]) for file in decided]
        self.reviews = self._load(keys.reviews, taken=taken)
        self.inputs = self._load(keys.inputs)
        self.groups = self._load(keys.groups, whole=True)
        self._period = RowPeriod(scope, keys.timezone, self.decisions, self.reviews)
        if self.decisions:
            self._keep_complete("decisions", self.decisions, "id")
            if self.reviews:
                self._merge_reviewed_twice(self.decisions, self.reviews)
            self._keep_one_of_each("decisions", self.decisions)
        if self.groups:
            self._keep_complete("groups", self.groups, "id")
            self._keep_one_of_each("groups", self.groups)
        if self.reviews:
            self._keep_complete("reviews", self.reviews, "decision")
            self._keep_finished(self.reviews)
        if self.decisions:
            self.match(f"SELECT id FROM {self.decisions.sql}")
        if self.decisions and self.reviews:
            align_outcomes(self.database, self.decisions, self.reviews, self.account)
        for table in self._tables():
            for key in filter(table.has, TIMES):
                rows = f'FROM {table.sql} WHERE length("{key}") = 10'
                self.account.note(table, rows, f"whose `{key}` has no time of day")
        self._note_other_sheets()

    def _note_other_sheets(self) -> None:
        """A workbook may gain a sheet each month. A sheet's name could be a person's."""
        files = [file for table in self._tables() for file in table.files]
        for name, sheets in {file.name: file.sheets for file in files}.items():
            if unread := sheets - len({file.sheet for file in files if file.name == name}):
                were = counted(unread, "sheet that was", "sheets that were")
                self.account.notes.append(f"{name} has {were} not read.")

    def _load(self, spec: TableFiles | None, **how: Any) -> Loaded | None:
        if spec is None:
            return None
        return load(self.database, self._root, spec, self._keys, **how)

    def _tables(self) -> Iterator[Loaded]:
        return filter(None, (self.decisions, self.inputs, self.reviews, self.groups))

    def digests(self) -> dict[str, str]:
        """The hash of the bytes that were read from each file."""
        return {file.name: file.sha256 for table in self._tables() for file in table.files}

    def reviewed_in_period(self) -> frozenset[str]:
        query = self._period.reviewed_cases()
        return frozenset(case for (case,) in self.database.all(query)) if query else frozenset()

    def match(self, ids: str) -> None:
        """Account for the rows whose id is not among those that the query `ids` gives."""
        if reviews := self.reviews:
            rows = f"FROM {reviews.sql} WHERE decision NOT IN ({ids})"
            current = self._period.holds_row(reviews)
            # Spreadsheets and pandas drop zeros, add ".0" or "'", and people change the case.
            loose = r"regexp_replace(lower({}), '^[''0]+|\.0+$', '', 'g')".format
            near = f"(SELECT min(k.id) FROM ({ids}) k WHERE {loose('k.id')} = {loose('decision')})"
            found = self.account.listed(
                "reviews", reviews, "review_unmatched", f"decision, {near}", rows, current
            )
            for file, line, case, like in found if self.database.first(rows) else ():
                cause = (
                    f"{file.row(line)} reviews {printable(case, 80)!r}, and no decision has that id"
                )
                cause += f"; one has {printable(like, 80)!r}, and ids are text" if like else ""
                self.account.find("reviews", "review_unmatched", cause, file, case)
        for table in filter(None, (self.inputs, self.groups)):
            rows = f"FROM {table.sql} WHERE id NOT IN ({ids})"
            self.account.note(table, rows, "with an id that no decision has")

    def _keep_complete(self, key: str, table: Loaded, id_: str) -> None:
        def among(column: str, words: frozenset[str]) -> str:
            return f"lower({column}) IN {quoted_list(words)}"

        rounded = f"contains({id_}, 'E+') AND regexp_full_match({id_}, '{_ROUNDED}')"
        faults = [
            (id_, among(id_, NOTHING), "nothing"),
            (id_, among(id_, ERROR_VALUES), "a formula's error"),
            (id_, rounded, "a number that a spreadsheet has rounded"),
        ]
        if key == "decisions":  # "none" and "-" can be outcomes, but never ids
            faults.append(("outcome", among("outcome", NOTHING - {"none", "-"}), "nothing"))
            faults.append(("outcome", among("outcome", ERROR_VALUES), "a formula's error"))
        if not self.database.first(f"FROM {table.sql} WHERE {' OR '.join(it[1] for it in faults)}"):
            return
        current = self._period.holds_row(table)
        for column, faulty, what in faults:
            rows = f"FROM {table.sql} WHERE {faulty}"
            # A row with no outcome has an id, by which a waiver can name it.
            subject = "id" if column == "outcome" else "NULL"
            for file, line, case in self.account.listed(
                key, table, "row_incomplete", subject, rows, current
            ):
                cause = f"{file.row(line)} has {what} in the column {file.headers[column]!r}"
                self.account.find(key, "row_incomplete", cause, file, case)
            self.database.run(f"DELETE {rows}")

    def _merge_reviewed_twice(self, decisions: Loaded, reviews: Loaded) -> None:
        """In a table that holds both, a decision is repeated beside each of its reviews.

        Cells in which those rows differ are about a review, so the decision does not keep them.
        """
        places = [{(it.name, it.sheet) for it in table.files} for table in (decisions, reviews)]
        sql = decisions.sql
        if places[0] == places[1] and self.database.first(_repeated(sql, "id")):
            for column in decisions.other_columns():
                differing = f"SELECT id FROM {sql} GROUP BY id HAVING min({column}) < max({column})"
                self.database.run(f"UPDATE {sql} SET {column} = '' WHERE id IN ({differing})")

    def _keep_one_of_each(self, key: str, table: Loaded) -> None:
        sql, later = table.sql, self.database.new_name()
        if not self.database.first(_repeated(sql, "id")):
            return
        cells = ", ".join(f"coalesce(\"{column}\", '')" for column in table.columns.values())
        self.database.run(
            f"CREATE TABLE {later} AS SELECT position, file, line, id, "
            "row_number() OVER (PARTITION BY id, cells ORDER BY position) = 1 AS differs, "
            "list_position(list_transform(list_zip(cells, first(cells) OVER same), "
            "lambda pair: pair[1] = pair[2]), false) AS place, "
            "first((file, line)) OVER same AS original "
            f"FROM (SELECT rowid AS position, file, line, id, [{cells}] AS cells FROM {sql} "
            f"WHERE hash(id) IN ({_repeated(sql, 'id')})) "
            "WINDOW same AS (PARTITION BY id ORDER BY position) QUALIFY row_number() OVER same > 1"
        )
        headers = list(table.columns)
        rows, current = f"FROM {later} WHERE differs", self._period.holds_case()
        found = self.account.listed(
            key, table, "rows_conflict", "id, place, original", rows, current
        )
        for file, line, case, place, (number, first) in found:
            other = table.files[number]
            there = other.row(first) + f" of {other.name}" * (other.name != file.name)
            cause = f"{file.row(line)} has the id of {there}, and another value in the column"
            self.account.find(
                key, "rows_conflict", f"{cause} {printable(headers[place - 1], 60)!r}", file, case
            )
        self.account.note(table, f"FROM {later} WHERE NOT differs", _REPEATS)
        self.database.run(f"DELETE FROM {sql} WHERE rowid IN (SELECT position FROM {later})")

    def _keep_finished(self, reviews: Loaded) -> None:
        """A queue's export also lists the cases that nobody has finished, or even begun."""
        sql = reviews.sql
        for column in ("verdict", "outcome"):
            nothing = (
                f"lower({column}) IN {quoted_list((NOTHING | UNFINISHED | ERROR_VALUES) - {''})}"
            )
            self.database.run(f"UPDATE {sql} SET {column} = '' WHERE {nothing}")
        ends = [f"coalesce({column}, '') = ''" for column in ('"end"', "verdict", "outcome")]
        can_end = 'coalesce("end", verdict, outcome) IS NOT NULL'
        blank = f"concat({REVIEW_CELLS}) = '' AND coalesce({REVIEW_CELLS}) IS NOT NULL"
        rows = f"FROM {sql} WHERE ({can_end} AND {' AND '.join(ends)}) OR ({blank})"
        self.account.note(reviews, rows, "with no end and no verdict, which are not reviews yet")
        self.database.run(f"DELETE {rows}")
        rows = (
            f"FROM {sql} WHERE rowid IN (SELECT rowid FROM {sql} WHERE hash(decision) IN "
            f"({_repeated(sql, 'decision')}) QUALIFY row_number() OVER "
            f"(PARTITION BY decision, {REVIEW_CELLS} ORDER BY rowid) > 1)"
        )
        self.account.note(reviews, rows, _REPEATS)
        self.database.run(f"DELETE {rows}")


def _repeated(table: str, id_: str) -> str:
    """Hashes are a fraction of the ids' size, and most tables repeat none."""
    return f"SELECT hash({id_}) FROM {table} GROUP BY ALL HAVING count(*) > 1"
