"""The options and findings of every check that must first know what the decisions are."""

from collections.abc import Iterable
from itertools import chain

from labtrust.checks.base import Options
from labtrust.decisions.detection import Named
from labtrust.documents import Many
from labtrust.findings import Code

CODES = {
    "decision_not_found": Code(
        "unproven",
        "The graph has no such decision or activity, or a deciding activity has no output.",
        "Name an id that is in the graph with `decision` or `ai_activity`, or add the deciding "
        "agent's role to `roles.deciding` in a policy overlay.",
    ),
}
RETIRED_CODES = ("decision_ambiguous",)


class DecisionOptions(Options):
    ai_activity: Many[str] = []
    """The activity whose outputs are the decisions. Default: found by the roles in policy."""
    decision: Many[str] = []
    """The entity that is the decision."""

    def ids(self) -> Iterable[str]:
        return chain(*self.named)

    @property
    def named(self) -> Named:
        return Named(tuple(self.ai_activity), tuple(self.decision))
