"""What `reviewer_behaviour` keeps of a bundle."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from labtrust.decisions.times import Span


class Look(NamedTuple):
    """One person's review of one decision."""

    person: str | None
    """None if the evidence does not name them."""
    name: str
    kind: tuple[str | None, ...]
    """The kind of case: the AI's outcome first."""
    disagrees: bool | None
    """None if there is no verdict, or none that policy knows."""
    truth: str | None
    spans: Sequence[Span]
    repeated: bool
    """Whether the same sitting also reviewed an earlier decision."""


class ReviewsSummary(NamedTuple):
    looks: Sequence[Look]
    undated: int
    software: Collection[str]
    """The agents that this bundle says are not people."""
