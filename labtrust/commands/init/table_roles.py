"""Guesses which table is which, and which of its columns each key of a spec names."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from labtrust.commands.init.columns import Column, best_named, share_in, words_in
from labtrust.errors import InputError
from labtrust.rules.policy import Policy
from labtrust.tables.header import column_key

_ID = "id ref reference key case application app number no"
_OUTCOME = (
    "outcome decision recommendation prediction predicted result action status label class approved"
)
_NOT_THE_CASE = {"review", "ticket", "task", "issue", "model", "batch", "run"}
_A_PERSON = {"customer", "applicant", "client", "patient", "user"}
_REVIEWER = (
    "reviewer officer approver underwriter analyst assessor checker clinician assignee annotator "
    "handler recruiter moderator adjuster caseworker examiner supervisor by"
)
_VERDICT = "verdict result resolution decision outcome status action approved"
_OF_A_REVIEW = {"review", "reviewed", "human", "final", "manual", *_REVIEWER.split()} - {"by"}
_OF_THE_AI = {"ai", "model", "ml", "algorithm", "system", "auto", "automated"}
TIME_WORDS = {
    "acted_at": "acted sent notified letter executed released applied issued paid actioned "
    "settled mailed emailed disbursed funded",
    "at": "decided decision scored predicted at created timestamp time date",
    "start": "start started opened open claimed began begin from in",
    "end": "end ended closed close finished completed resolved reviewed done until to out at "
    "timestamp time date",
}
DURATIONS = {"seconds": "seconds secs sec", "minutes": "minutes mins"}
_LENGTH = re.compile(r"[\d.:]+")


@dataclass
class FoundTable:
    """Files or sheets that are one table."""

    places: dict[str, list[str]]
    """Each file's sheets."""
    columns: list[Column]
    encoding: str | None

    @property
    def names(self) -> list[str]:
        return list(self.places)

    @property
    def sheets(self) -> list[str]:
        """None are named if the files differ, so that each file's is found by its columns."""
        first, *others = self.places.values()
        return first if all(its == first for its in others) else []

    def take_in(self, other: "FoundTable") -> None:
        for name, sheets in other.places.items():
            self.places[name] = list(dict.fromkeys([*self.places.get(name, ()), *sheets]))
        self.encoding = self.encoding or other.encoding

    def column(self, name: str) -> Column | None:
        return next((it for it in self.columns if column_key(it.name) == column_key(name)), None)

    @property
    def words(self) -> set[str]:
        own = self.sheets and not self.sheets[0].startswith("Sheet")
        name = self.sheets[0] if own else Path(self.names[0]).stem
        return {word.removesuffix("s") for word in words_in(name)}


@dataclass
class Guess:
    table: FoundTable
    keys: dict[str, Column | None] = field(default_factory=dict)

    def free(self) -> list[Column]:
        return [column for column in self.table.columns if column not in self.keys.values()]


def roles(
    tables: list[FoundTable], joining: bool, policy: Policy
) -> tuple[dict[str, Guess], list[FoundTable]]:
    guesses: dict[str, Guess] = {}
    decisions = None
    if not joining:
        found = [guess for table in tables if (guess := _as_decisions(table))]
        found = found or [guess for table in tables if (guess := _by_looks(table))]
        if not found:
            cause = "no table has a column that looks like an id and one like a decision"
            raise InputError(
                f"{cause}; name two `id` and `outcome`, or write the spec as docs/tables.md shows",
                tables[0].names[0],
            )
        decisions = guesses["decisions"] = max(found, key=_likeness_to_decisions)
        tables = _without_more_of(decisions, tables)
    others = [table for table in tables if not decisions or table is not decisions.table]
    for table in [*others, *([decisions.table] if decisions else [])]:
        if table not in tables:
            continue
        if "reviews" not in guesses and (reviews := _as_reviews(table, decisions, policy)):
            guesses["reviews"] = reviews
            tables = _without_more_of(reviews, tables)
        elif table in others and (id_ := _id_in(table, decisions)):
            # In doubt it is inputs, since a table of groups could pass the gate wrongly.
            key = "groups" if joining or _holds_groups(table, policy) else "inputs"
            guesses.setdefault(key, Guess(table, {"id": id_}))
    used = [guess.table for guess in guesses.values()]
    return guesses, [table for table in tables if table not in used]


def _without_more_of(guess: Guess, tables: list[FoundTable]) -> list[FoundTable]:
    """Takes in the other months of a table, which have its columns and mostly other ids."""
    id_, *others = filter(None, guess.keys.values())
    rest = []
    for table in tables:
        its_id = table.column(id_.name)
        alike = its_id and others and all(table.column(column.name) for column in others)
        if table is not guess.table and its_id and alike and share_in(its_id, {*id_.values}) < 0.5:
            guess.table.take_in(table)
        else:
            rest.append(table)
    return rest


def is_category(column: Column) -> bool:
    return not column.is_time and not column.words & {"id"} and len(set(column.values)) <= 20


def _id_in(table: FoundTable, decisions: Guess | None) -> Column | None:
    """The column that holds the decisions' ids, or else one that is named like an id."""
    if decisions and (own := decisions.keys["id"]):
        ids = set(own.values)

        def fit(column: Column) -> tuple[bool, bool, float]:
            share = share_in(column, ids)
            return share > 0.5, column.words == own.words, share

        if any(fit(shared := max(table.columns, key=fit))[:2]):
            return shared
    named = [
        c
        for c in table.columns
        if c.variety > 0.4 and not c.is_time and not c.words & _NOT_THE_CASE
    ]
    # One person can have several cases, so their id is the last resort.
    return best_named(named, _ID, lambda c: not c.words & _A_PERSON) or best_named(named, _ID)


def _as_decisions(table: FoundTable) -> Guess | None:
    first = table.columns[0]
    id_ = _id_in(table, None) or (first if first.variety == 1 and not first.is_time else None)
    guess = Guess(table, {"id": id_})
    by_ai = [column for column in guess.free() if not column.words & _OF_A_REVIEW]
    marked = best_named((it for it in by_ai if it.words & _OF_THE_AI), _OUTCOME, is_category)
    guess.keys["outcome"] = marked or best_named(by_ai, _OUTCOME, is_category)
    for key in ("acted_at", "at"):
        by_ai = [column for column in by_ai if column in guess.free()]
        guess.keys[key] = best_named(by_ai, TIME_WORDS[key], lambda column: column.is_time)
    guess.keys["at"], guess.keys["acted_at"] = guess.keys.pop("at"), guess.keys.pop("acted_at")
    truth = "truth actual true repaid defaulted ground"
    guess.keys["truth"] = best_named(guess.free(), truth, is_category)
    return guess if id_ and guess.keys["outcome"] else None


def _by_looks(table: FoundTable) -> Guess | None:
    """For headers in another language: a column of unique values, and one of a few words."""
    plain = [column for column in table.columns if not column.is_time]
    id_ = next((it for it in plain if it.variety == 1), None)
    words = (it for it in plain if it is not id_ and is_category(it) and len({*it.values}) > 1)
    keys = {"id": id_, "outcome": next(words, None)}
    at = next((column for column in table.columns if column.is_time), None)
    return Guess(table, keys | {"at": at, "acted_at": None}) if all(keys.values()) else None


def _likeness_to_decisions(guess: Guess) -> tuple[bool, ...]:
    words = guess.table.words
    named = bool(words & {*_OUTCOME.split(), "score"})
    return "review" not in words, named, not _reviewer_in(guess.table), bool(guess.keys["at"])


def _reviewer_in(table: FoundTable) -> Column | None:
    words = _REVIEWER + " user name owner agent" * ("review" in table.words)

    def fits(column: Column) -> bool:
        return not (column.is_time or column.words & {*_VERDICT.split(), "notes", "comment"})

    return best_named(table.columns, words, fits)


def _as_reviews(table: FoundTable, decisions: Guess | None, policy: Policy) -> Guess | None:
    guess = Guess(table, {"decision": _id_in(table, decisions), "reviewer": _reviewer_in(table)})
    shared = decisions is not None and decisions.table is table
    if not guess.keys["decision"] or not (
        guess.keys["reviewer"] or ("review" in table.words and not shared)
    ):
        return None
    taken = list(decisions.keys.values()) if decisions and shared else []

    def free() -> list[Column]:
        return [column for column in guess.free() if column not in taken]

    for key in ("start", "end"):
        guess.keys[key] = best_named(free(), TIME_WORDS[key], lambda column: column.is_time)
    for key, units in DURATIONS.items():
        guess.keys[key] = best_named(free(), units, lambda column: column.looks(_LENGTH.fullmatch))
    decided = decisions and decisions.keys["outcome"]
    outcomes = set(decided.values) if decided else set()
    said = best_named(free(), _VERDICT, is_category)
    # "reject" beside an AI's "reject" is agreement, so the decisions' own words come first.
    own = said is not None and "verdict" not in said.words and share_in(said, outcomes) > 0.9
    verdicts = (c for c in free() if c.values and all(map(policy.verdicts.kind_of, c.values[:50])))
    guess.keys["outcome" if own else "verdict"] = said or next(verdicts, None)
    sources = "sources source documents docs viewed opened evidence"
    guess.keys["sources"] = best_named(free(), sources, lambda column: not column.is_time)
    return guess


def groups_in(table: FoundTable, policy: Policy) -> list[Column]:
    return [column for column in table.columns if policy.artifact_types.is_sensitive(column.name)]


def _holds_groups(table: FoundTable, policy: Policy) -> bool:
    if table.words & {"feature", "input"}:
        return False
    named = table.words & {"group", "demographic", "protected", "diversity", "equality"}
    return bool(named) or 2 * len(groups_in(table, policy)) > len(table.columns) - 1
