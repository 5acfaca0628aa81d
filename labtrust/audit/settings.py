"""What the user chose for an audit, apart from the spec."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from labtrust.evidence.trust import Trust
from labtrust.sources.base import FindAnchor


@dataclass(frozen=True)
class Settings:
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    pinned: bool = False
    """Whether the user chose `now`, so that repeating the audit needs it too."""
    read_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    """When the evidence is read, or for a repeated audit when it first was."""
    trust: Path | Trust | None = None
    """Trusted signers, in place of the plan's."""
    own_trust: Trust | None = None
    """What to trust when nothing else is named. Default: the project's key."""
    only: Collection[str] | None = None
    """The checks and gates to run. Default: all."""
    since: datetime | None = None
    until: datetime | None = None
    jobs: int | None = None
    """Default: one process for a small audit, and the machine's cores for a large one."""
    cluster: str | None = None
    extends: str | None = None
    """The earlier run that a ledger must extend, as the user named it."""
    anchor: FindAnchor | None = None

    def selected(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.only is None or name in self.only]
