"""The `evidence.traces` key of a spec, and the findings that traces add to a check's own."""

from collections.abc import Callable
from typing import Self

from pydantic import Field

from labtrust.documents import Many, Model, Text
from labtrust.findings import Code

CODES = {
    "trace_name_unknown": Code(
        "unproven",
        "A name under `evidence.traces` matches nothing in the traces, and looks like a mistake.",
        "Spell it as the traces do. If it is right and never ran, name the other tools too.",
    ),
}
_SEE = 'See "What counts as approval" in docs/traces.md.'
FIXES = {
    "no_reviewer": "Pause the agent for a person's answer, or join a `reviews` table.",
    "reviewer_unknown": "Put the person's id in the answer, and name that field in `reviewer`.",
    "acted_before_review": f"Pause before this tool runs, and run it only after a yes. {_SEE}",
    "verdict_unknown": f"Ask about each action in a pause, and capture the answer. {_SEE}",
    "action_unknown": "Name the tools in `actions`, and export every span of each session. For a "
    "case that is still waiting, set `review_within`.",
    "acted_against_verdict": "Do not run the tool after a no.",
    "decision_not_found": "Capture the model's calls, or name the node that decides in `decision`.",
    "outcome_unknown": "Under `evidence.traces`, set `outcome` to the field of the deciding "
    "call's reply or tool arguments that says what was decided.",
    "excluded_field": "Keep that field out of the prompt. If it is used on purpose, `allow` it.",
    "fields_unknown": "Capture each tool's whole output.",
    "no_ancestors": "Capture the deciding call's prompt.",
    "untyped_ancestor": "Capture the tool's output, or give the tool a type in `types`.",
    "lineage_incomplete": "Export every span of each session, and raise the limits on attributes.",
}
"""What to do about a check's own findings, when the evidence is traces and not a recorder's."""


class TraceEvidence(Model):
    files: Many[Text] = Field(min_length=1)
    """A path, a glob or a list. Each holds OTLP as JSON, JSON Lines or protobuf, or its gzip."""
    actions: Many[Text] = []
    """The tools that have an effect. Globs are allowed."""
    decision: Many[Text] = []
    """The span or node that decides. Default: the model call that led to the pause or action."""
    types: dict[Text, Text] = {}
    """The artifact type of each tool's output. Globs are allowed."""
    case: Text | None = None
    """The attribute that holds a case's id. Default: the emitter's session, or else the trace."""
    reviewer: Text | None = None
    """The attribute, or the field of the answer, that names the person who answered a pause."""
    outcome: Text | None = None
    """The field of a decision that says what was decided. Reports then show its values."""

    def moved(self, move: Callable[[str], str]) -> Self:
        """The same evidence, with each path or glob rewritten."""
        return self.model_copy(update={"files": [move(pattern) for pattern in self.files]})
