"""A decision row: one decision with its outcome, time, reviewers, verdicts and first action.

Rows hold what happened, and no option of any check. Every time is in microseconds since 1970.
"""

from collections.abc import Sequence
from math import inf
from typing import Literal, NamedTuple

from labtrust.decisions.detection import Fault
from labtrust.decisions.outcomes import Stated
from labtrust.rdf.terms import Term
from labtrust.rules.oversight import REFUSALS, VerdictKind

Standing = Literal["reviewer", "other_role", "unnamed"]
"""Whether a person can oversee, has a role that cannot, or is not named by the evidence."""


class Action(NamedTuple):
    activity: str
    start: int | None

    @property
    def moment(self) -> float:
        """One with no usable start may have come before anything else."""
        return -inf if self.start is None else self.start


class Sitting(NamedTuple):
    """One activity of a review."""

    activity: str
    start: int
    end: int
    saw_decision: bool = True
    """False for work on sources alone."""
    opened_source: bool = False
    concluded: int | None = None
    """When it gave its last output, if that output has a time of its own."""
    sealed: int | None = None
    """When the evidence of it was signed."""


class ReviewVerdict(NamedTuple):
    kind: VerdictKind | None
    """None for a word that policy does not know."""
    at: int | None
    facts: Stated | None = None
    """What an override put in the decision's place."""
    order: Literal["used", "exact", "two_clocks"] = "two_clocks"
    """Whether the first action used this verdict, or else was timed by the same clock."""
    bypassed_by: Sequence[Action] = ()
    """For a rejection or override, the actions that used the output other than through it."""
    stood_until: int | None = None
    """When a later approval replaced it."""
    misused_by: Action | None = None
    """An action after that, which used the refused version or the withdrawn override."""
    followed_loosely_by: Action | None = None
    """An action while it stood that names no decision, and so may have gone against it."""

    @property
    def moment(self) -> float:
        return -inf if self.at is None else self.at

    def refuses_at(self, moment: int | None) -> bool:
        """Whether it is a refusal that stood then. With no moment, whether it is one at all."""
        stood = moment is None or self.moment <= moment < (self.stood_until or inf)
        return stood and self.kind in REFUSALS


class Effort(NamedTuple):
    """What one person gave to one decision."""

    person: str
    """The same in every bundle."""
    name: str
    """As reports show it."""
    sittings: Sequence[Sitting]
    verdicts: Sequence[ReviewVerdict] = ()
    """In order of time."""
    standing: Standing = "reviewer"
    output_used: int | None = None
    """When software first made use of something that this person's reviews produced."""
    is_only_a_wait: bool = False
    """Whether the sittings are pauses, within which the real review took an unknown time."""
    remarked: Sequence[int] = ()
    """When each review ended that said something of the decision, but gave no verdict."""


class Replacement(NamedTuple):
    """A later run of a decision, on which a person has ruled."""

    decision: str
    facts: Stated
    refused: bool
    ignored_by: Action
    """An action after that ruling, which used only the earlier run."""


class DecisionRow(NamedTuple):
    entity: Term
    decision: str
    """Its id, as reports show it."""
    ai_activity: str | None
    made_at: int | None
    facts: Stated
    efforts: Sequence[Effort] = ()
    first_action: Action | None = None
    faults: Sequence[Fault] = ()
    """The times, of those that it rests on, that cannot be relied on."""
    cannot_show: frozenset[str] = frozenset()
    """What its evidence does not record, in the words of `lt:cannotShow`."""
    step_outputs: int = 1
    """How many decisions its deciding step made."""
    file: str | None = None
    context_id: str | None = None
    follows_refusal: bool = False
    """Whether a person rejected or overrode its draft, or an earlier run of its step."""
    waiting_since: int | None = None
    """If it is a re-run, when the first of its runs that had no verdict was made."""
    later_actions: Sequence[Action] = ()
    """The next action after each change of verdict, or note, that came after the first action."""
    replaced: Replacement | None = None
    came_of: Sequence[tuple[str, str]] = ()
    """The other cases' outputs that it came of, each as a context id and an id."""

    def refused_at(self, moment: int | None) -> bool:
        return any(it.refuses_at(moment) for effort in self.efforts for it in effort.verdicts)

    @property
    def due_from(self) -> int | None:
        """When the time for its review began to run."""
        return self.waiting_since or self.made_at
