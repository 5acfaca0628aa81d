"""The findings and notes that account for each row that an audit could not use as it stood."""

from collections.abc import Iterator, Sequence
from typing import Any

from labtrust.findings import Finding
from labtrust.sources.location import NEED_ENVELOPES
from labtrust.sources.tables.loading import Loaded, TableFile
from labtrust.sources.tables.spec import ROW_CODES
from labtrust.tables.database import ScratchDatabase
from labtrust.wording import counted

MAX_LISTED = 1000
"""Findings of one code in one table. One more counts the rest."""
_OWN_EVIDENCE = {*NEED_ENVELOPES, "shacl", "negative_proof", "workflow_isolation"}
_NOT_READ_BY = {
    "reviews": _OWN_EVIDENCE,
    "groups": {*_OWN_EVIDENCE, "temporal_oversight", "reviewer_behaviour"},
}
"""A user's own check may read any table."""


class RowAccount:
    """`key` is a table's key in the spec, and `rows` is SQL of the form `FROM ... WHERE ...`."""

    def __init__(self, database: ScratchDatabase) -> None:
        self._database = database
        self.notes: list[str] = []
        self._findings: dict[str, list[Finding]] = {}

    def findings(self, check: str) -> list[Finding]:
        """A fault in a table bears on the checks that read it. Signatures are of whole files."""
        return [
            finding
            for key, findings in self._findings.items()
            if check != "integrity" and check not in _NOT_READ_BY.get(key, ())
            for finding in findings
        ]

    def about(self, key: str) -> list[Finding]:
        return self._findings.get(key, [])

    def note(self, table: Loaded, rows: str, what: str) -> None:
        counts = f"SELECT file, count(*), min(line) {rows} GROUP BY file ORDER BY file"
        for number, count, line in self._database.all(counts):
            file = table.files[number]
            self.notes.append(
                f"{file.name}, rows {what}: {count:,} (the first is {file.row(line)})."
            )

    def listed(
        self, key: str, table: Loaded, code: str, more: str, rows: str, current: str
    ) -> Iterator[Sequence[Any]]:
        """The file, line and `more` of the first rows of the period, for which `current` holds.

        One finding stands for the period's other rows, and a note for those outside it.
        """
        self.note(table, f"{rows} AND NOT ({current})", f"outside the period with `{code}`")
        rows = f"{rows} AND ({current})"
        query = f"SELECT file, line, {more} {rows} ORDER BY file, line LIMIT {MAX_LISTED + 1}"
        found = self._database.all(query)
        yield from ((table.files[number], *rest) for number, *rest in found[:MAX_LISTED])
        if len(found) > MAX_LISTED:
            rest = self._database.first(f"SELECT count(*) {rows}")[0] - MAX_LISTED
            file, line = table.files[found[-1][0]], found[-1][1]
            cause = f"the same is true of {counted(rest, 'more row')}, from {file.row(line)}"
            self.find(key, code, cause, file, None)

    def find(self, key: str, code: str, cause: str, file: TableFile, case: str | None) -> None:
        outcome = ROW_CODES[code].outcome
        finding = Finding(code, cause, case, file.name, context_id=case, outcome=outcome)
        self._findings.setdefault(key, []).append(finding)
