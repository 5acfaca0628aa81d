"""A small picture of one decision, for the report: who worked when, and what it came from.

It holds ids, types and times. Labels and payloads may be personal data, and stay out.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from labtrust.checks.base import Finding
from labtrust.evidence.bundle import Bundle
from labtrust.rules.policy import Policy


class Span(BaseModel):
    activity: str
    agent: str | None = None
    kind: Literal["ai", "review", "step"]
    start: datetime
    end: datetime
    codes: list[str] = []
    """Of the findings about it."""


class Node(BaseModel):
    entity: str
    type: str | None = None
    made_by: str | None = None
    codes: list[str] = []
    feeds: list[int] = []
    """The positions of the nodes that it went into directly; none if the path is not drawn."""


class Exhibit(BaseModel):
    bundle: str
    context_id: str | None = None
    codes: list[str] = []
    """Of all the bundle's findings."""
    decisions: int = 1
    """How many the bundle has. One is drawn."""
    spans: list[Span] = []
    spans_left_out: int = 0
    spans_without_times: int = 0
    lineage: list[Node] = []
    """The decision first, then its ancestors."""
    ancestors_left_out: int = 0


def exhibit(bundle: Bundle, findings: Sequence[Finding], policy: Policy) -> Exhibit | None:
    return None
