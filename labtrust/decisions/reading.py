"""The one reading of who did what, which the checks and the report's drawings share."""

from collections.abc import Sequence
from weakref import proxy

from labtrust.decisions.actions import Actions
from labtrust.decisions.borrowed import borrowing_steps
from labtrust.decisions.cast import Cast, marked
from labtrust.decisions.detection import Candidates, Decision, Fault, Named
from labtrust.decisions.outcomes import StatedFacts
from labtrust.decisions.reviews import Reviews
from labtrust.decisions.rows import DecisionRow
from labtrust.decisions.times import Times
from labtrust.evidence.bundle import Workflow
from labtrust.evidence.format import BORROWED_OUTPUT
from labtrust.evidence.vocabulary import ACTS, FAILED
from labtrust.lazy import cached_property
from labtrust.rdf.graph import reachable
from labtrust.rdf.terms import ASSOCIATED_WITH, STARTED_AT
from labtrust.rules.oversight import Roles


class Reading:
    """A workflow's decisions, their reviews, and the actions that followed them."""

    def __init__(self, workflow: Workflow, roles: Roles, named: Named) -> None:
        self.workflow, self.roles = workflow, roles
        self.cast, self.times = _cast(workflow, roles), Times(workflow)
        self.outcomes = StatedFacts(workflow)
        self.found = Candidates(workflow, self.cast, self.outcomes, named)
        self.actions = Actions(workflow, self.cast, self.found, self.times, named)
        self.drafts = self.actions.drafts()
        self.decisions = [
            Decision(entity, makers)
            for entity, makers in sorted(self.found.made_by.items())
            if entity not in self.drafts
        ]
        self.only_failed = not self.decisions and self._ended_in_failure()
        """Whether the case ended in a failed step, with no decision and no action."""
        self.borrowing = borrowing_steps(workflow, self.cast, self.found, self.actions)
        """The steps that may act on another case's outputs, with those outputs."""
        self.idle = self.only_failed or (not self.decisions and self._acts_for_another_case())
        """Whether the case rightly holds no decision."""
        self.doubts = [] if self.idle else self._doubts()
        self.rows: Sequence[DecisionRow] | None = None
        """Kept here by `decision_rows`."""

    @cached_property
    def reviews(self) -> Reviews:
        decided = [decision.entity for decision in self.decisions]
        return Reviews(self.workflow, self.cast, self.found, self.actions, decided)

    def _doubts(self) -> list[Fault]:
        if self.decisions or self.found.doubts:
            return self.found.doubts
        cause = "every attempt to decide failed, and work went on without a decision"
        return [Fault(None, "decision_not_found", cause)]

    def _acts_for_another_case(self) -> bool:
        """A decision or a review that it tried to record would be lost if it counted as idle."""
        graph, people = self.workflow.graph, self.cast.people
        human = {it for person in people for it in graph.subjects(ASSOCIATED_WITH, person)}
        if self.found.deciding or not human <= self.actions.declared:
            return False
        if self.borrowing:
            return True
        # With no action, it may still render, queue or log what the other case decided.
        steps = self.workflow.prov.activities
        return bool(steps) and steps <= reachable(
            graph.edges(BORROWED_OUTPUT), self.actions.outputs.get
        )

    def _ended_in_failure(self) -> bool:
        """A step that came after the failure, such as a fallback, may have decided unrecorded."""
        graph = self.workflow.graph
        failed = [it for it in graph.edges(FAILED) if not self.cast.is_human_work(it)]
        if not failed or self.actions.declared:
            return False
        harmless = marked(graph, ACTS, value=False).union(graph.edges(FAILED))
        others = (it for it in self.workflow.prov.activities if it not in harmless)
        last = max(self.actions.timed(it)[0] for it in failed)
        starts = (
            self.times.at(it, STARTED_AT, max) for it in others if not self.cast.only_observes(it)
        )
        return all(start is not None and start <= last for start in starts)


def _cast(workflow: Workflow, roles: Roles) -> Cast:
    """Checks that name their decisions differently still agree on who is who."""
    cast = workflow.derived.get(Cast)
    if not isinstance(cast, Cast) or cast.roles is not roles:
        cast = workflow.derived[Cast] = Cast(workflow, roles)
    return cast


def read_decisions(workflow: Workflow, roles: Roles, named: Named | None = None) -> Reading:
    """Worked out once for each workflow, however many checks ask."""
    named = named or Named()
    reading = workflow.derived.get(named)
    if not isinstance(reading, Reading) or reading.roles is not roles:
        # A proxy, since bundles are examined with the cycle collector off.
        reading = workflow.derived[named] = Reading(proxy(workflow), roles, named)
    return reading
