"""What is kept of each decision and each bundle, until every bundle has been read."""

from collections.abc import Sequence
from typing import NamedTuple

from labtrust.checks.oversight.exemptions import Exemption, Value
from labtrust.decisions.borrowed import Borrowings
from labtrust.decisions.review_time import CountedTime
from labtrust.decisions.rows import Action, ReviewVerdict, Standing


class Shortfall(NamedTuple):
    code: str
    message: str
    reviewer: str | None = None


class Reviewer(NamedTuple):
    """One person's effort on one decision."""

    person: str
    name: str
    standing: Standing
    time: CountedTime
    verdicts: Sequence[ReviewVerdict]
    is_only_a_wait: bool
    first_done: int | None
    """When their first look at the decision ended."""
    remarked: Sequence[int]


class Case(NamedTuple):
    """What is kept of one decision."""

    decision: str
    ai_activity: str | None
    made_at: int | None
    reviewers: Sequence[Reviewer]
    action: Action | None
    exemption: Exemption | None
    cannot_show: frozenset[str]
    measurable: bool
    """False when a time that it rests on cannot be relied on."""
    shares_its_step: bool
    file: str | None
    context_id: str | None
    waiting_since: int | None
    """When its deadline began to run."""
    unexplained: str | None = None
    """An unmarked step that either acted on it, or prepared a review that is still to come."""
    later: Sequence["Case"] = ()
    """The same decision at each of its `later_actions`."""
    outdated: Shortfall | None = None
    """That an action used it although a later run had replaced it."""
    came_of: Sequence[tuple[str, str]] = ()

    def is_certain(self, shortfall: Shortfall) -> bool:
        """A time that could not be read might have made up for it."""
        return self.measurable or shortfall.code == "no_reviewer"


class Supposition(NamedTuple):
    """A bundle's decisions, if some unmarked steps were actions."""

    steps: Sequence[str]
    cases: Sequence[Case]


class WholeGraph(NamedTuple):
    """What is kept of a bundle besides its decisions."""

    software: Sequence[str] = ()
    """The agents that it says are not people."""
    named_actions: Sequence[str] = ()
    """Those of the option `actions` that it holds."""
    excuses_steps: bool = False
    """Whether a later step in it is not taken as an action."""
    stands_for: Sequence[tuple[str, Sequence[str]]] = ()
    """Each supporting output with its decisions, and each draft with none."""
    only_failed: bool = False
    idle: bool = False
    borrowings: Borrowings | None = None


class OversightSummary(NamedTuple):
    cases: Sequence[Case]
    calling: Sequence[Value]
    """The values of `only_when` that its decisions have."""
    has_later_work: bool
    """Whether anything in it came after the time of `--as-of`."""
    supposition: Supposition | None
    whole: WholeGraph
