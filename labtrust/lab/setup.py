"""One condition of the laboratory: its task, who schedules the work, and its controls."""

import re
from math import isfinite
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from labtrust.documents import Model, mistake
from labtrust.errors import unknown
from labtrust.lab.metric_definitions import METRICS as METRICS
from labtrust.lab.schedulers import SCHEDULERS
from labtrust.rules.lab.errors import ReviewerKind
from labtrust.rules.lab.numbers import PREFIX, lab_policy
from labtrust.rules.lab.policy import LabPolicy
from labtrust.rules.lab.tasks import MessageFault
from labtrust.rules.policy import Policy

TaskName = Literal[
    "throughput_sla",
    "stat_insertion",
    "qc_cascade",
    "adversarial_disruption",
    "multi_site_stat",
    "insider_key_misuse",
    "coord_scale",
    "coord_risk",
    "surge",
]
CoordMethod = Literal["centralized_planner", "market_auction", "swarm_reactive"]
Injection = Literal["all", "none", MessageFault]

MAX_EPISODES = 500_000
TASKS: tuple[str, ...] = get_args(TaskName)
PARAMETERS = (
    *("load", "staff", "approval_time_s", "agents", "coord_method", "injection"),
    *("verifier_error_rate", "review_time_s", "review_sample", "reviewer"),
)

_COORDINATED = ("coord_scale", "coord_risk")
_APPLIES_TO = {
    "staff": tuple(task for task in TASKS if task not in _COORDINATED),
    "agents": _COORDINATED,
    "coord_method": (*_COORDINATED, "surge"),
    "injection": ("coord_risk",),
}
_IN_POLICY = {
    "approval_time_s": "lab.work.jobs.approve.time.mean_s",
    "review_time_s": "lab.work.jobs.review.time.mean_s",
    "review_sample": "lab.judgement.sample",
    "verifier_error_rate": "lab.errors.rates.verifier",
}
"""The parameters that are short names for a number in policy."""


def _spelt(words: tuple[str, ...], **synonyms: str) -> BeforeValidator:
    """Accept any of `words`, in any letter case."""
    known = {word.casefold(): word for word in words} | synonyms
    return BeforeValidator(lambda value: known.get(str(value).strip().casefold(), value))


def _scheduler_name(name: str) -> str:
    if name.casefold() in SCHEDULERS:
        return name.casefold()
    if ":" not in name:
        raise mistake(unknown("agent_config", name, [*SCHEDULERS, "module:Class"]))
    if ".py:" in name or not re.fullmatch(r"\w+(\.\w+)*:\w+", name):
        raise mistake(f"expected module:Class, such as mine:Deadline for mine.py, found {name!r}")
    return name


_Switch = Annotated[
    Literal["on", "off"], _spelt(("on", "off"), true="on", yes="on", false="off", no="off")
]
_Timing = Annotated[Literal["explicit", "simulated"], _spelt(("explicit", "simulated"))]
_METHOD = _spelt(get_args(CoordMethod), kernel_centralized_edf="centralized_planner")


def _policy_number(path: str, written: object) -> int | float:
    try:
        number = float(written) if isinstance(written, str) else written
    except ValueError:
        number = None
    if not isinstance(number, int | float) or isinstance(number, bool) or not isfinite(number):
        raise mistake(f"expected a number, found {str(written)!r:.40}", path)
    return int(number) if number == int(number) else float(number)


class Setup(Model):
    """The descriptions go into the schema of a study."""

    task: Annotated[TaskName, _spelt(TASKS)]
    timing_mode: _Timing = Field(
        "explicit",
        description="Each step takes its time in policy (`explicit`), or a time drawn around it.",
    )
    agent_config: Annotated[str, AfterValidator(_scheduler_name)] = Field(
        "scripted_runner",
        description="Who chooses each person's next job: a shipped scheduler, or `module:Class`.",
    )

    trust_skeleton: _Switch = Field(
        "on", description="Enforces the laboratory's rules, and seals its record."
    )
    rbac: Annotated[Literal["coarse", "fine"], _spelt(("coarse", "fine"))] = Field(
        "fine", description="`coarse` lets anyone do the work of any role in their team."
    )
    dual_approval: _Switch = Field("on", description="A risky override needs a second person.")
    log_granularity: Annotated[Literal["minimal", "full"], _spelt(("minimal", "full"))] = Field(
        "full",
        description="`minimal` logs who did what and when, and no arguments or signatures.",
    )
    strict_signatures: bool = Field(
        False, description="Every action needs a valid Ed25519 signature."
    )

    load: float | None = Field(
        None, ge=0.1, le=20, description="Arrivals, as a multiple of the task's own."
    )
    staff: int | None = Field(
        None, ge=3, le=200, description="People at the bench: reception, runners and analysts."
    )
    approval_time_s: int | None = Field(
        None, ge=0, le=3600, description="Seconds that one person takes over one approval."
    )
    agents: int | None = Field(
        None,
        ge=4,
        le=200,
        description="Coordinated workers. Arrivals, devices and senior staff grow with them.",
    )
    coord_method: Annotated[CoordMethod, _METHOD] | None = None
    injection: Annotated[Injection, _spelt(get_args(Injection))] | None = Field(
        None, description="The fault in the workers' messages."
    )
    verifier_error_rate: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The share of results that are wrong by the automatic verifier's own mistake.",
    )
    review_time_s: int | None = Field(
        None, ge=0, le=3600, description="Seconds that one person takes over one review."
    )
    review_sample: float | None = Field(
        None, ge=0, le=1, description="The share of normal results that are reviewed too."
    )
    reviewer: Annotated[ReviewerKind, _spelt(get_args(ReviewerKind))] = Field(
        "diligent", description="How attentive the reviewers are."
    )

    policy_numbers: dict[str, int | float] = {}
    """It gathers the keys such as `lab.work.sealing_s`, which are given beside the others."""

    @property
    def coordinated(self) -> bool:
        return self.task in _COORDINATED or self.coord_method is not None

    def level(self, axis: str) -> Any:
        """The value of a field, or of a number of policy if the setup sets it."""
        return self.policy_numbers.get(axis) if axis.startswith(PREFIX) else getattr(self, axis)

    def lab_policy(self, policy: Policy) -> LabPolicy:
        """The laboratory's policy, with the numbers that the setup changes."""
        named = {path: self.level(name) for name, path in _IN_POLICY.items()}
        given = {path: number for path, number in named.items() if number is not None}
        return lab_policy(policy, self.policy_numbers | given)

    @property
    def default_scheduler(self) -> bool:
        return self.agent_config in ("scripted_runner", "unset")

    @model_validator(mode="before")
    @classmethod
    def _gather_policy_numbers(cls, data: Any) -> Any:
        paths = (
            [key for key in data if str(key).startswith(PREFIX)] if isinstance(data, dict) else []
        )
        if not paths:
            return data
        numbers = {path: _policy_number(path, data[path]) for path in sorted(paths)}
        return {key: data[key] for key in data if key not in numbers} | {"policy_numbers": numbers}

    @model_validator(mode="after")
    def _policy_numbers_apply(self) -> Self:
        own_task = f"{PREFIX}tasks.{self.task}."
        for name, path in (_IN_POLICY | {"staff": f"{own_task}staff"}).items():
            if path in self.policy_numbers and self.level(name) is not None:
                raise mistake(f"{name} sets the same number; give only one of them", path)
        for path in self.policy_numbers:
            if path.startswith(f"{PREFIX}tasks.") and not path.startswith(own_task):
                raise mistake(f"it would change nothing, since the task is {self.task}", path)
        return self

    @model_validator(mode="after")
    def _parameters_apply(self) -> Self:
        for name, tasks in _APPLIES_TO.items():
            if getattr(self, name) is not None and self.task not in tasks:
                raise mistake(f"it does not apply to {self.task}, only to {', '.join(tasks)}", name)
        if self.coord_method not in (None, "centralized_planner") and not self.default_scheduler:
            cause = f"under {self.coord_method} the workers choose for themselves"
            raise mistake(f"{cause}; a scheduler needs centralized_planner", "agent_config")
        return self
