"""Which rows belong to the audited period, so that a faulty one does not fail every night.

Each answer is SQL. A row that its times cannot place is in every period.
"""

from datetime import timedelta

from labtrust.sources.base import ANY_ZONE, Scope
from labtrust.sources.tables.loading import TIMES, Loaded
from labtrust.tables.database import quoted


class RowPeriod:
    def __init__(
        self, scope: Scope, zone: str | None, decisions: Loaded | None, reviews: Loaded | None
    ) -> None:
        self._scope, self._zone = scope, zone
        self._is_bounded = bool(scope.since or scope.until)
        self._decisions, self._reviews = decisions, reviews

    def holds_row(self, table: Loaded) -> str:
        """Whether a row's own times, or its deadline, are in the period."""
        if not (self._is_bounded and any(map(table.has, TIMES))):
            return "true"
        if table is self._decisions:
            made = [self._meets(["at"], wait) for wait in (timedelta(0), *self._scope.deadlines)]
            placed = [f"coalesce({it}, true)" for it in made]
            return " OR ".join([*placed, f"coalesce({self._meets(['acted_at'])}, false)"])
        return f"coalesce({self._meets(['start', 'end'])}, true)"

    def holds_case(self) -> str:
        """Whether any row of the case with this `id` is in the period."""
        decisions, reviews = self._decisions, self._reviews
        if not decisions or (current := self.holds_row(decisions)) == "true":
            return "true"
        ids = f"SELECT id FROM {decisions.sql} WHERE {current}"
        if reviews:
            ids += (
                f" UNION SELECT decision FROM {reviews.sql} WHERE {self._meets(['start', 'end'])}"
            )
        return f"id IN ({ids})"

    def reviewed_cases(self) -> str | None:
        """The cases with a review in the period, or one that may share its time with such a one."""
        if not (self._reviews and self._is_bounded):
            return None
        first, last = self._span(["start", "end"])
        return (
            f"WITH r AS (SELECT decision, {first} AS a, {last} AS b, "
            f"{self._meets(['start', 'end'])} AS own FROM {self._reviews.sql}) "
            "SELECT DISTINCT decision FROM r WHERE b >= (SELECT min(a) FROM r WHERE own) "
            "AND a <= (SELECT max(b) FROM r WHERE own)"
        )

    def _span(self, keys: list[str]) -> tuple[str, str]:
        first, last = (", ".join(self._moment(key, end) for key in keys) for end in (False, True))
        return f"least({first})", f"greatest({last})"

    def _meets(self, keys: list[str], later: timedelta = timedelta(0)) -> str:
        """NULL if the cells are empty."""
        since, until = self._scope.since, self._scope.until
        first, last = self._span(keys)
        # A deadline can be centuries long, so SQL adds it and Python does not.
        shift = f"to_seconds({later.total_seconds()})"
        tests = [f"{last} + {shift} >= TIMESTAMPTZ '{since}'"] if since else []
        tests += [f"{first} + {shift} < TIMESTAMPTZ '{until}'"] if until else []
        return f"({' AND '.join(tests)})"

    def _moment(self, key: str, last: bool) -> str:
        """The first or last moment that a cell could mean."""
        cell = f'"{key}"'
        clock = f"if(length({cell}) = 10, ' 23:59:59', '')" if last else "''"
        local = f"timezone({quoted(self._zone or 'UTC')}, try_cast({cell} || {clock} AS TIMESTAMP))"
        if not self._zone:
            local += f" {'+' if last else '-'} to_seconds({ANY_ZONE.total_seconds()})"
        return f"if(regexp_matches({cell}, ':.*[Z+-]'), try_cast({cell} AS TIMESTAMPTZ), {local})"
