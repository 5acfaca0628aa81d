"""A plan: which files to audit, with which checks.

Every scenario and condition becomes one once its evidence exists. A run directory keeps its plans,
so that the same audit can be repeated.
"""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import Field, StringConstraints, field_validator, model_validator

from labtrust.documents import Many, Model, mistake
from labtrust.errors import unknown

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class WorkflowPaths(Model):
    envelopes: Many[Text] = []
    """A path, a glob or a list. Each file holds an object, a list or JSON Lines."""
    prov: Many[Text] = []
    """A path, a glob or a list, read as one graph."""

    @model_validator(mode="after")
    def _names_a_file(self) -> Self:
        if not self.envelopes and not self.prov:
            raise mistake("name the evidence with `prov`, `envelopes` or both")
        return self


class EvidencePaths(WorkflowPaths):
    each: Many[Text] = []
    """One bundle for each matching folder. `envelopes`, `prov` and `others` are inside it."""
    others: dict[str, WorkflowPaths] = {}
    """Other workflows, which the main one must stay apart from."""
    timezone: str | None = None
    """The zone of times that were written without one."""
    expected_ids: Text | None = None
    """A file of context ids, one a line, that must all have evidence."""
    log: Text | None = None
    """A laboratory log, with one episode for each bundle, in order."""

    def applicable(self, checks: Iterable[str]) -> list[str]:
        """Those of policy's checks that apply: isolation needs another workflow."""
        return [
            name for name in dict.fromkeys(checks) if name != "workflow_isolation" or self.others
        ]

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            zones = sorted(available_timezones())
            raise mistake(
                unknown("time zone", str(name), zones).partition("; expected")[0]
            ) from None


class Waiver(Model):
    check: Text
    code: Text
    """The one finding code that is covered."""
    bundle: Text | None = None
    """A glob that narrows the waiver to some bundles."""
    subject: Text | None = None
    """A glob that narrows the waiver to some subjects."""
    owner: Text
    reason: Text
    expires: date
    """The last day on which the waiver holds, in UTC."""


class Gate(Model):
    """A threshold on the mean of a metric over a condition's episodes."""

    metric: Text
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise mistake("a gate needs `at_least`, `at_most` or both")
        return self

    @property
    def name(self) -> str:
        bounds = {"at_least": self.at_least, "at_most": self.at_most}
        said = [f"{word}_{bound:g}" for word, bound in bounds.items() if bound is not None]
        return "_".join(["gate", self.metric, *said])


class Plan(Model):
    scenario: Text
    """The name in the record: a scenario's own, or `<spec's stem>/<condition_id>`."""
    kind: Literal["evidence", "pipeline", "condition", "test"] = "evidence"
    root: Path
    """The folder that every path below is relative to."""
    spec: str | None = None
    """The file that this plan came from."""
    label: str | None = None
    evidence: EvidencePaths
    risk_level: str | None = None
    checks: dict[str, dict[str, Any]] = Field(min_length=1)
    """Every check to run, with its options."""
    trust: str | None = None
    policy: str | None = None
    waivers: list[Waiver] = []
    expect_failure: list[str] = []
    """Negative controls: checks that must fail."""
    gates: list[Gate] = []
    results: str | None = None
    """The `results.json` that gates read."""
    notes: list[str] = []
    """What a reader of any report must be told, such as that this is a smoke run."""

    @property
    def items(self) -> list[str]:
        return [*self.checks, *(gate.name for gate in self.gates)]
