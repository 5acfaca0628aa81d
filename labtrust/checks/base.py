"""What a check is.

A check examines one bundle at a time and keeps a small summary of each. It then concludes from the
summaries, which is where rules across bundles apply. It does no I/O and never reads a clock.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from labtrust.documents import Model
from labtrust.evidence.bundle import Bundle, File, Workflow
from labtrust.evidence.envelope import Envelope
from labtrust.evidence.trust import Trust
from labtrust.findings import Code, Finding, Measure
from labtrust.rdf.terms import Term
from labtrust.rules.policy import Policy


class Options(Model):
    """A check's options in a spec. The docstring under each is its meaning in the reference."""

    def deadline(self) -> timedelta | None:
        """How long after a decision the check falls due. A case is audited in that period too."""
        return None

    def ids(self) -> Iterable[str]:
        """The ids of nodes that the options name."""
        return ()

    def files(self) -> list[str]:
        """Files that the audit must read for the check, as the spec names them."""
        return []


@dataclass(frozen=True)
class Context:
    """What the auditor brings: everything a check knows that is not evidence."""

    now: datetime
    policy: Policy = field(default_factory=Policy)
    trust: Trust = field(default_factory=Trust)
    risk_level: str | None = None
    files: Mapping[str, File] = field(default_factory=dict)
    """The content of each of `Options.files`."""
    since: datetime | None = None
    until: datetime | None = None
    """The audited period. `until` is the first moment after it."""
    read_at: datetime | None = None
    """When the evidence was read, if `--as-of` put `now` before that."""


OptionsT = TypeVar("OptionsT", bound=Options)
SummaryT = TypeVar("SummaryT")


@dataclass(slots=True)
class Examination(Generic[SummaryT]):
    examined: int
    """How many things were looked at. If this is 0 and there is no finding, it is unproven."""
    findings: list[Finding]
    summary: SummaryT
    verified: Sequence[str] = ()
    """Files that a trusted signature was shown to cover."""
    authentic: bool = False
    """Whether a trusted signer vouches for the whole bundle, and so for its dates."""
    idle: bool = False
    """Whether the bundle rightly holds nothing to examine, as when its only step failed."""


@dataclass(slots=True)
class Conclusion:
    shown: str
    """What the evidence shows if there is no finding at all, with its counts."""
    evidence: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    """Findings that need several bundles. Each names its own bundle and file."""
    notes: list[str] = field(default_factory=list)
    """What a reader must be told even if the check passes."""
    measures: list[Measure] = field(default_factory=list)


class Check(ABC, Generic[OptionsT, SummaryT]):
    name: ClassVar[str]
    shows: ClassVar[str]
    cannot_show: ClassVar[str]
    codes: ClassVar[Mapping[str, Code]]
    retired_codes: ClassVar[Collection[str]] = ()
    """Codes of earlier releases. A waiver of one still loads, and is reported as unused."""
    options_model: ClassVar[type[Options]] = Options
    across_bundles: ClassVar[bool] = False
    """Whether `conclude` also needs the bundles outside the audited period."""
    authenticates: ClassVar[bool] = False
    """Whether it checks signatures. Such a check runs first, and also reports missing evidence."""
    code: ClassVar[tuple[Path, str] | None] = None
    """For a user's own check: the file that defines it, and its hash when it was loaded."""

    def __init__(self, options: OptionsT, context: Context) -> None:
        """Prepare once for all bundles. An InputError here makes the check's outcome `error`."""
        self.options = options
        self.context = context

    @abstractmethod
    def examine(self, bundle: Bundle) -> Examination[SummaryT]:
        """An InputError here is an `error` for this bundle alone."""

    @abstractmethod
    def conclude(
        self, summaries: Mapping[str, SummaryT], outside: Mapping[str, SummaryT]
    ) -> Conclusion:
        """Summaries are by bundle name; `outside` has those from outside the audited period."""

    def columns_read(self) -> Sequence[str] | None:
        """The columns that matter to it, if rows of a table can be examined a class at a time.

        Rows are of one class if they agree in these, and in their outcome, truth, verdicts and
        period. A check that says so reports nothing about a single row, and defines `repeated`.
        """
        return None

    def repeated(self, examination: Examination[SummaryT], copies: int) -> Examination[SummaryT]:
        """The examination of one row, made to stand for all the rows of its class."""
        raise NotImplementedError

    def due_times(self, bundle: Bundle) -> Iterable[datetime]:
        """When the bundle's deadlines fall. It is audited in the periods that hold them too."""
        return ()

    def describe(self, bundle: Bundle) -> dict[str, Any]:
        """Details for the record from one example: the first failing bundle, or else the first."""
        return {}

    def finding(self, code: str, message: str, **place: Any) -> Finding:
        return Finding(code, message, outcome=self.codes[code].outcome, **place)

    def about(self, workflow: Workflow, subject: Term | None, code: str, message: str) -> Finding:
        """A finding about a node of a workflow's graph, or about the whole graph."""
        name = subject and workflow.graph.short(subject)
        return self.finding(code, message, subject=name, file=workflow.file_of(subject))

    def in_envelope(
        self, envelope: Envelope, code: str, message: str, subject: str | None = None
    ) -> Finding:
        context_id = envelope.body.context_id
        return self.finding(
            code, message, subject=subject or context_id, file=envelope.file, context_id=context_id
        )


CheckType = type[Check[Any, Any]]
