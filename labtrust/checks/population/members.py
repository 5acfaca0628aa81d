"""The decisions that count in an audited period, and what is known of each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import lru_cache, partial
from math import inf
from typing import Literal, NamedTuple, cast

from labtrust.checks.base import Context
from labtrust.checks.population.window import CLOCK_TOLERANCE, PeriodWindow
from labtrust.decisions.detection import Fault, Named
from labtrust.decisions.outcomes import Stated
from labtrust.decisions.reading import read_decisions
from labtrust.decisions.review_time import Limits
from labtrust.decisions.row_reader import decision_rows, given_rows
from labtrust.decisions.rows import DecisionRow, Effort, ReviewVerdict
from labtrust.decisions.times import microseconds
from labtrust.evidence.bundle import Bundle
from labtrust.evidence.structure.sharing import shared
from labtrust.evidence.userml import NotUserMLError, statements
from labtrust.rdf.provenance import parse_time
from labtrust.rules.evidence import folded
from labtrust.rules.oversight import Roles
from labtrust.sources.tables.bundle import RowFiles, RowWorkflow
from labtrust.sources.tables.cases import ReviewRow
from labtrust.sources.tables.graph import has_clock
from labtrust.sources.tables.joined import JoinedFiles
from labtrust.tables.table import NOTHING

MAX_REVIEW_SECONDS = 4 * 3600
_NOT_KNOWN = (NOTHING - {"none"}) | {"na", "unknown", "pending", "?"}
Result = Literal["unreviewed", "no_verdict", "unknown", "approved", "rejected", "overridden"]
_folded = lru_cache(maxsize=4096)(folded)


class CountedDecision(NamedTuple):
    """One decision of the population."""

    row: DecisionRow
    groups: Mapping[str, str]
    columns: Mapping[str, str]
    table_reviews: Sequence[ReviewRow] | None = None
    table_truth: str | None = None
    zone: tzinfo | None = None

    def value(self, name: str) -> str | None:
        """A column of the groups, else of the decisions, else a fact. None if there is none."""
        for cells in (self.groups, self.columns):
            if (cell := cells.get(name)) is not None:
                return cell
        return fact(self.row.facts, name)

    def outcome(self, name: str | None) -> str | None:
        """What the AI decided: the named fact or column, or else the decision's only fact."""
        if name and (cell := self.columns.get(name)) is not None:
            return cell or None
        return outcome_in(self.row.facts, name)

    def truth(self, name: str | None) -> str | None:
        """What turned out to be right, if that is known yet."""
        found = self.value(name) if name else self.table_truth or self.value("truth")
        return None if found is None or found.strip().casefold() in _NOT_KNOWN else found

    def verdicts(self) -> list[ReviewVerdict]:
        """Everyone's verdicts, in order of time. At the same moment, dissent comes last."""
        given = (verdict for effort in self.row.efforts for verdict in effort.verdicts)
        return sorted(given, key=lambda it: (it.at or -inf, it.kind != "approved"))

    def standing(self, outcome: str | None) -> tuple[Result, str | None]:
        """What review made of the decision, and what it put in the outcome's place, if anything."""
        if not (verdicts := self.verdicts()):
            return "no_verdict" if self.row.efforts else "unreviewed", None
        if verdicts[-1].kind is None:
            return "unknown", None
        if not (dissent := self._dissent()) or not dissent.kind:
            return "approved", None
        instead = outcome_in(dissent.facts or {}, outcome)
        # A table's row can give the reviewer's own outcome beside a rejection.
        own = {it.outcome for it in self.table_reviews or () if it.kind == "rejected"} - {""}
        return dissent.kind, instead or (own.pop() if len(own) == 1 else None)

    def _dissent(self) -> ReviewVerdict | None:
        """The last rejection or override that still stands."""
        against = (it for it in reversed(self.verdicts()) if it.kind in ("rejected", "overridden"))
        return next((it for it in against if it.stood_until is None), None)

    def changed_at(self) -> int | None:
        """When review set the AI's outcome aside, if it did and the time is known."""
        dissent = self._dissent()
        return dissent and (dissent.at or self._last_day(self.table_reviews or ()))

    def reviewed_at(self, effort: Effort) -> int | None:
        """When one person finished with it."""
        times = [*(it.at for it in effort.verdicts), *(it.end for it in effort.sittings)]
        own = (it for it in self.table_reviews or () if it.reviewer == effort.person)
        return max(filter(None, times), default=None) or self._last_day(own)

    def _last_day(self, reviews: Iterable[ReviewRow]) -> int | None:
        return max(filter(None, (_dawn(it.end, self.zone) for it in reviews)), default=None)


class Population(NamedTuple):
    """One bundle's part of the population."""

    everyone: Sequence[CountedDecision]
    """Its decisions of any period."""
    window: PeriodWindow
    doubts: Sequence[Fault]
    idle: bool
    """Whether it may rightly have nothing to examine: it has decisions, or decided nothing."""
    software: frozenset[str]

    @property
    def members(self) -> list[CountedDecision]:
        """A decision counts in the period in which it was made."""
        return [it for it in self.everyone if self.window.holds(it.row.made_at)]

    def undated(self, members: Iterable[CountedDecision]) -> int:
        """How many of them have no time, although a period is audited."""
        return sum(it.row.made_at is None for it in members) if self.window.is_bounded else 0


def population(
    bundle: Bundle, context: Context, named: Named, outcome: str | None = None
) -> Population:
    doubts: Sequence[Fault] = ()
    idle, software = False, frozenset[str]()
    if bundle.envelopes and not bundle.files.main.prov and outcome:
        everyone = list(_in_payloads(bundle, outcome))
    else:
        rows = decision_rows(bundle, context.policy, named)
        everyone = [_member(bundle, row) for row in _about(outcome, rows)]
        if given_rows(bundle, named) is None:
            work = partial(_beside_the_rows, context.policy.roles, named)
            doubts, idle, software = shared(bundle, (_beside_the_rows, named), work, Fault)
    window = PeriodWindow(bundle, context)
    return Population(everyone, window, doubts, idle or bool(everyone), software)


def _beside_the_rows(
    roles: Roles, named: Named, bundle: Bundle
) -> tuple[Sequence[Fault], bool, frozenset[str]]:
    reading = read_decisions(bundle.main, roles, named)
    return reading.doubts, reading.idle, frozenset(reading.cast.software)


def time_limits(context: Context, longest: float = MAX_REVIEW_SECONDS) -> Limits:
    return Limits(microseconds(context.now), CLOCK_TOLERANCE, round(longest * 1e6))


def fact(facts: Stated, name: str) -> str | None:
    """None also if the fact has several values, or one that is not a word or a number."""
    wanted = _folded(name)
    values = [value for key, its in facts.items() if _folded(key) == wanted for value in its]
    if not all(isinstance(value, str | int | float) for value in values):
        return None
    texts = {str(value).lower() if isinstance(value, bool) else str(value) for value in values}
    return texts.pop() if len(texts) == 1 else None


def outcome_in(facts: Stated, name: str | None) -> str | None:
    """Tables and traces state one fact, called `outcome`, whatever the spec calls it."""
    if len(facts) == 1 and (name is None or "outcome" in facts):
        name = next(iter(facts))
    return (fact(facts, name) or None) if name else None


def _about(outcome: str | None, rows: Sequence[DecisionRow]) -> Sequence[DecisionRow]:
    """Beside a decision that states the named fact, one that does not decides something else."""
    wanted = _folded(outcome or "")
    return [row for row in rows if wanted in map(_folded, row.facts)] or rows


def _member(bundle: Bundle, row: DecisionRow) -> CountedDecision:
    files = bundle.files
    if isinstance(files, RowFiles):
        case, zone = files.case, cast(RowWorkflow, bundle.main).timezone
        row = row if row.made_at else row._replace(made_at=_dawn(case.at, zone))
        return CountedDecision(row, bundle.groups, bundle.columns, case.reviews, case.truth, zone)
    reviews = files.reviews if isinstance(files, JoinedFiles) else None
    groups = _own_groups(bundle, row) or bundle.groups
    return CountedDecision(row, groups, bundle.columns, reviews, zone=bundle.main.prov.timezone)


def _own_groups(bundle: Bundle, row: DecisionRow) -> Mapping[str, str] | None:
    batch = bundle.files.batch if isinstance(bundle.files, JoinedFiles) else None
    return batch and batch.of(row.decision, row.facts)


def _dawn(cell: str | None, zone: tzinfo | None) -> int | None:
    """A date with no time of day is enough to put something in its period."""
    if not cell or has_clock(cell):
        return None
    return microseconds(datetime.fromisoformat(cell).replace(tzinfo=zone or UTC))


def _in_payloads(bundle: Bundle, outcome: str) -> Iterator[CountedDecision]:
    """With no graph to say which outputs are decisions, each item that states the outcome is one.

    An envelope that states it nowhere counts as one decision whose outcome is unknown, unless it is
    only another step of the same case.
    """
    cases: dict[str | None, list[DecisionRow]] = {}
    seen = set()
    for envelope in bundle.envelopes:
        body = envelope.body
        made = parse_time(body.created_at or "", bundle.main.prov.timezone)
        row = DecisionRow(
            *("", body.context_id or envelope.file, None),
            made_at=microseconds(made) if isinstance(made, datetime) else None,
            facts={},
            cannot_show=frozenset({"reviews", "sources", "actions"}),
            file=envelope.file,
            context_id=body.context_id,
        )
        rows = cases.setdefault(body.context_id, [row])
        # A case's later envelopes may pass the same payload on.
        if (key := (body.context_id or id(envelope), repr(body.semantic_payload))) not in seen:
            seen.add(key)
            stated = map(_facts_of, body.semantic_payload)
            rows += (row._replace(facts=it) for it in stated if fact(it, outcome) is not None)
    groups = bundle.groups if len(cases) == 1 else {}
    for unknown, *rows in cases.values():
        for row in rows or [unknown]:
            yield CountedDecision(row, _own_groups(bundle, row) or groups, {})


def _facts_of(item: object) -> Stated:
    facts: dict[str, list[object]] = {}
    with suppress(NotUserMLError):
        for said in statements(item):
            facts.setdefault(said.predicate, []).append(said.value)
    if not facts and isinstance(item, dict):
        return {str(key): [value] for key, value in item.items()}
    return facts
