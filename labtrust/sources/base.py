"""What a source is: a stream of bundles. Nothing above it knows where they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Protocol

from labtrust.decisions.detection import Named
from labtrust.errors import InputError
from labtrust.evidence.bundle import BundleFiles, File
from labtrust.evidence.trust import Trust
from labtrust.files import MIB
from labtrust.findings import Finding
from labtrust.ledger.state import Anchor, LedgerState
from labtrust.rules.policy import Policy

MAX_EXPORT_BYTES = 4096 * MIB
ANY_ZONE = timedelta(hours=15)
"""How far a time with no zone can be from the same reading in UTC."""

FindAnchor = Callable[[str, str, str, datetime | None], Anchor | None]
"""What an earlier run saw, given a scenario, its ledger's id and location, and `since`."""


class MissingEvidenceError(InputError):
    """The spec names evidence that is not there."""


class StoredBundle(Protocol):
    """One bundle that has not been read yet. It can be pickled, and read in another process."""

    @property
    def name(self) -> str: ...

    def read(self) -> BundleFiles:
        """An InputError here concerns this bundle alone."""


@dataclass(frozen=True)
class DatedFiles(BundleFiles):
    """A bundle whose source has signed dates for it, and seals and exports it in its own way."""

    sealed: Sequence[datetime] = ()
    """When each part was sealed, and when it arrived."""
    arrived: Sequence[datetime] = ()
    """When each part arrived. One that its own period's audit did not see arrives in this one."""

    def stored(self) -> Iterable[File]:
        return ()


class Outlined(ABC):
    """A kind of Bundle that can describe itself to the audit without building its graph."""

    @abstractmethod
    def sizes(self) -> Sequence[int]:
        """In the order of the record's `Metrics`."""

    @abstractmethod
    def activity_times(self) -> Iterable[Sequence[datetime | None]]:
        """The start and end of each activity. None is a time that is there but unreadable."""


def no_anchor(*_: object) -> None:
    return None


@dataclass(frozen=True)
class Scope:
    """What an audit will ask of a source. One that can choose by date need read no more."""

    trust: Trust = field(default_factory=Trust)
    policy: Policy = field(default_factory=Policy)
    since: datetime | None = None
    until: datetime | None = None
    deadlines: Sequence[timedelta] = ()
    neighbours: bool = False
    """Whether a check needs the cases that were worked on at the same time as the period's."""
    anchor: FindAnchor = no_anchor
    named: Named = field(default_factory=Named)
    """What the spec says the decisions are."""
    excerpt: bool = False
    """Whether this is the export of a period, which lacks the bundles outside it."""
    also: Collection[str] = ()
    """Cases to read whatever their own dates, since a joined table reviews them in the period."""


@dataclass
class Authenticity:
    """What a source says of its own signatures, beyond those of each bundle's envelopes."""

    shown: str
    """A sentence for a pass, with its counts."""
    examined: int
    findings: list[Finding] = field(default_factory=list)
    evidence: dict[str, Any] = field(default_factory=dict)
    verified: Collection[str] = ()
    """The shared files that a trusted signature covers."""
    notes: list[str] = field(default_factory=list)


class Source(ABC):
    """Making one is cheap. An InputError from any method stops the whole audit."""

    @abstractmethod
    def __iter__(self) -> Iterator[StoredBundle]:
        """Every bundle, in the same order each time."""

    @abstractmethod
    def __len__(self) -> int: ...

    def probe(self) -> None:
        """Raise at once if the evidence is plainly not there, without listing all of it."""
        len(self)

    def find(self, name: str) -> StoredBundle:
        for bundle in self:
            if bundle.name == name:
                return bundle
        raise InputError(f"there is no bundle {name!r}")

    def narrow(self, scope: Scope) -> None:  # noqa: B027
        """An audit calls this first. The audit applies the period to whatever is then yielded."""

    def alike(
        self, columns: Iterable[str], scope: Scope
    ) -> Iterator[tuple[StoredBundle, int]] | None:
        """The first bundle of each class, as `Check.columns_read` defines them, and its size.

        None if this source cannot sort its cases without reading each.
        """
        return None

    def unread(self) -> int:
        """How many bundles it leaves out, since they are outside the period."""
        return 0

    def known_ids(self) -> Iterable[str]:
        """Context ids that it has evidence of, whether or not it yields their bundles."""
        return ()

    def close(self) -> None:  # noqa: B027
        """An audit calls this last."""

    def ledger_state(
        self, judged: Sequence[int], flagged: Collection[str] = ()
    ) -> tuple[LedgerState, str | None] | None:
        """A ledger's state, and its extract's hash.

        `judged` has 1 or 0 for each bundle, and `flagged` names those that have a finding.
        """
        return None

    def packed_whole(self) -> list[str]:
        """The shared files that hold raw data, which an export packs whatever the period."""
        return []

    def shared_files(self) -> list[str]:
        """The files that it reads besides each bundle's own. An audit seals their hashes too."""
        return []

    def digests(self) -> Mapping[str, str]:
        """The hashes of those shared files that it has already read."""
        return {}

    def findings(self, check: str) -> list[Finding]:
        """What is wrong with the evidence as a whole, and bears on this check.

        It is asked after the last bundle. The codes are those of `EvidencePaths.codes`.
        """
        return []

    def authenticity(self, trust: Trust, now: datetime) -> Authenticity | None:
        return None

    def notes(self) -> list[str]:
        """What a reader of any report must be told about this evidence."""
        return []


class InMemory(Source):
    """Bundles that were read or made already."""

    def __init__(self, bundles: Iterable[StoredBundle]) -> None:
        self._bundles = list(bundles)

    def __iter__(self) -> Iterator[StoredBundle]:
        return iter(self._bundles)

    def __len__(self) -> int:
        return len(self._bundles)
