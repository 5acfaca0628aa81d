"""What a study's spec may say."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from labtrust.audit.plan import Gate
from labtrust.documents import Many, Model, Text, explain, mistake
from labtrust.errors import unknown
from labtrust.lab.controls import AXES
from labtrust.lab.metric_definitions import METRIC_GROUPS, METRICS
from labtrust.lab.setup import PARAMETERS, TASKS, Setup
from labtrust.rules.lab.numbers import PREFIX
from labtrust.study.axis_words import Level, word

MAX_CONDITIONS = 5_000
MAX_STUDY_EPISODES = 100_000
"""The results of many more would be too large a file to read again."""
MAX_LABEL_LENGTH = 200

SWEEPABLE = (*AXES, "agent_config", *PARAMETERS)


def axis_fault(name: str, *others: str) -> str | None:
    """Why `name` is no axis. Whether policy has a number at a path is checked later."""
    known = (*SWEEPABLE, *others)
    return None if name in known or name.startswith(PREFIX) else unknown("axis", name, known)


def level_of(name: str, written: object, *below: str | int) -> Level:
    """The laboratory's own spelling of a value: `On` and `true` are both `on`."""
    if written is None:
        raise mistake("it is empty; give at least one value", *below)
    # Each parameter needs a task that it applies to. Whether it fits the study's is checked later.
    task = "throughput_sla" if name == "staff" else "coord_risk"
    task = next((own for own in TASKS if name.startswith(f"{PREFIX}tasks.{own}.")), task)
    try:
        level: Level = Setup.model_validate({"task": task, name: written}).level(name)
    except ValidationError as invalid:
        raise mistake(explain(invalid)[0], *below) from None
    return level


def _levels(written: object) -> dict[str, list[Level]]:
    if not isinstance(written, dict | None):
        raise mistake("expected axes and their values, such as `trust_skeleton: [on, off]`")
    axes = {}
    for axis, given in sorted((written or {}).items()):
        if fault := axis_fault(axis):
            raise mistake(fault, axis)
        values = given if isinstance(given, list) else [given]
        if len(values) > MAX_CONDITIONS:
            raise mistake(f"{len(values):,} values; the limit is {MAX_CONDITIONS:,}", axis)
        levels: dict[Level, None] = {}
        for number, value in enumerate(values or [None]):
            level = level_of(axis, value, axis, *[number] * (len(values) > 1))
            if level in levels:
                raise mistake(f"the value {word(level)} is given twice", axis, number)
            levels[level] = None
        axes[axis] = list(levels)
    return axes


def _one_line(label: str) -> str:
    if not label.isprintable() or len(label) > MAX_LABEL_LENGTH:
        raise mistake(f"a label is one line of at most {MAX_LABEL_LENGTH} printable characters")
    return label


Levels = Annotated[dict[str, list[Level]], PlainValidator(_levels, json_schema_input_type=Any)]


class Selective(Model):
    when: Levels = Field(
        {},
        description="The axes that a condition must match. Without it, every condition does.",
    )

    def applies_to(self, setup: Setup) -> bool:
        return all(setup.level(axis) in levels for axis, levels in self.when.items())


class Expectation(Selective):
    """A negative control."""

    fails: Annotated[Many[Text], Field(min_length=1)] = Field(
        description="Checks that must fail there. One that passes fails its item."
    )


class StudyGate(Selective, Gate):
    """A threshold on the mean of a metric over each condition's episodes."""

    @field_validator("metric")
    @classmethod
    def _known_metric(cls, name: str) -> str:
        group, _, member = name.partition(".")
        if name not in METRICS and not (group in METRIC_GROUPS and member):
            raise mistake(unknown("metric", name, METRICS))
        return name

    @property
    def gate(self) -> Gate:
        return Gate(metric=self.metric, at_least=self.at_least, at_most=self.at_most)


class StudySpec(Model):
    """A labtrust study: one task of the simulated laboratory, under each combination of axes."""

    task: str = Field(description="The work that the laboratory does.")
    episodes: int = Field(
        ge=1, le=MAX_STUDY_EPISODES, description="Simulated shifts for each condition."
    )
    seed_base: int = Field(
        description="A condition's seed is this plus its index. With `paired_workload`, it is this."
    )
    timing_mode: str = "explicit"
    agent_config: str = "scripted_runner"
    ablations: Levels = Field({}, description="Each combination of these values is one condition.")
    condition_labels: Many[Annotated[Text, AfterValidator(_one_line)]] | None = Field(
        None,
        description="One for each condition. Axes are sorted by name, and the last varies fastest.",
    )
    paired_workload: bool = Field(
        False, description="Episode n has the same arrivals, faults and attacks in every condition."
    )
    checks: dict[str, dict[str, Any] | None] = Field(
        {},
        description="More checks than policy lists for a study, or other options for those.",
    )
    expect: Many[Expectation] = Field([], description="Negative controls.")
    gates: Many[StudyGate] = Field(
        [],
        description="Thresholds on the mean of a metric, fixed in advance.",
    )
    policy: Text | None = Field(
        None, description="An overlay on the shipped policy, relative to this file."
    )
    trust: Text | None = Field(
        None,
        description="The trusted signers, relative to this file. Default: the project's key.",
    )
    partner_id: None = Field(
        None, description="Only null. A partner's rules go in a `policy` overlay."
    )

    @field_validator("task", "timing_mode", "agent_config")
    @classmethod
    def _as_the_laboratory_spells_it(cls, value: str, info: ValidationInfo) -> str:
        return str(level_of(info.field_name or "", value))

    @field_validator("partner_id", mode="before")
    @classmethod
    def _no_partner(cls, value: object) -> None:
        if value is not None:
            raise mistake("no partner is shipped; put its rules in an overlay, named by `policy`")
