"""A study's spec, expanded into conditions and the plans that audit them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from labtrust import shipped
from labtrust.audit.plan import Gate, Plan
from labtrust.audit.plan_paths import with_root
from labtrust.checks import registry
from labtrust.documents import Document, Place, explain
from labtrust.errors import InputError, unknown
from labtrust.lab.setup import TASKS, Setup
from labtrust.rules.lab.numbers import PREFIX
from labtrust.rules.lab.policy import LabPolicy
from labtrust.rules.policy import STUDIES, Policy
from labtrust.rules.study import StudyPolicy
from labtrust.sources.location import EvidencePaths, WorkflowPaths
from labtrust.spec_kinds import STUDY_WRAPPER, spec_kind
from labtrust.study.axis_words import Level, because, default_label, word
from labtrust.study.layout import ConditionFiles
from labtrust.study.manifest import SMOKE_NOTE, SMOKE_VARIABLE
from labtrust.study.spec_format import MAX_CONDITIONS, StudySpec


@dataclass(frozen=True)
class Condition:
    index: int
    label: str
    levels: Mapping[str, Level]
    """Its value of each axis under `ablations`."""
    setup: Setup

    @property
    def id(self) -> str:
        return f"cond_{self.index}"

    @property
    def files(self) -> ConditionFiles:
        return ConditionFiles(self.id)

    @property
    def evidence(self) -> EvidencePaths:
        statistics = WorkflowPaths(
            envelopes=["statistics_envelope.json"], prov=["statistics_prov.ttl"]
        )
        return EvidencePaths(
            each=[self.files.episodes],
            envelopes=["envelope.json"],
            prov=["prov.ttl"],
            others={"statistics": statistics},
            expected_ids=self.files.expected_ids,
            log=self.files.log,
        )


@dataclass(frozen=True)
class Study:
    path: Path
    spec: StudySpec
    conditions: list[Condition]
    policy: Policy
    smoke: bool

    @property
    def stem(self) -> str:
        return self.path.stem

    @property
    def episodes(self) -> int:
        return 1 if self.smoke else self.spec.episodes

    def condition_seed(self, condition: Condition) -> int:
        """The seed that the condition's episodes draw from."""
        return self.spec.seed_base + (0 if self.spec.paired_workload else condition.index)

    def plan(self, condition: Condition, out_dir: Path) -> Plan:
        checks = _checks(self.spec, self.policy)
        # The log is judged by the numbers that the condition ran under, which the spec states.
        if numbers := condition.setup.policy_numbers:
            for name, options in checks.items():
                if "policy_numbers" in registry.find(name).options_model.model_fields:
                    own = options.get("policy_numbers", {})
                    checks[name] = options | {"policy_numbers": numbers | own}
        if "integrity" in checks:
            checks["integrity"] = checks["integrity"] | {"allow_simulated": True}
        expected = [rule for rule in self.spec.expect if rule.applies_to(condition.setup)]
        gates = [gate.gate for gate in self.spec.gates if gate.applies_to(condition.setup)]
        reasons = {
            name: because([{axis: condition.setup.level(axis) for axis in it.when} for it in rules])
            for name in checks
            if (rules := [rule for rule in expected if name in rule.fails])
        }
        varied = [axis for axis, levels in self.spec.ablations.items() if len(levels) > 1]
        beside_spec = bool(self.spec.policy or self.spec.checks)
        plan = Plan(
            scenario=f"{self.stem}/{condition.id}",
            kind="condition",
            root=self.path.parent if beside_spec else out_dir,
            spec=str(self.path),
            label=condition.label,
            evidence=condition.evidence,
            checks=checks,
            trust=self.spec.trust and (self.path.parent / self.spec.trust).as_posix(),
            policy=self.spec.policy,
            axes={axis: word(level) for axis, level in condition.levels.items() if axis in varied},
            expect_failure=list(reasons),
            expected_because=reasons,
            gates=list(dict.fromkeys(gates)),
            results=condition.files.results,
            notes=[SMOKE_NOTE] if self.smoke else [],
        )
        # Files that options name, such as shapes, are relative to the spec too.
        return with_root(plan, out_dir) if beside_spec else plan


def find_study(name_or_path: str | Path) -> Path:
    """The file at this path, or else the shipped study that NAME or `policy/studies/NAME` means."""
    path = Path(name_or_path)
    if path.exists():
        return path
    if str(name_or_path) != path.name and path.parent != Path("policy", STUDIES):
        raise InputError("no such file", path)
    specs = sorted((shipped.POLICY / STUDIES).glob("*.yaml"))
    if str(name_or_path) == path.name:
        specs += sorted(shipped.SCENARIOS.glob("*.yaml"))
    studies = {file.name: file for file in specs if spec_kind(Document.read(file).data) == "study"}
    if path.name not in studies:
        near = get_close_matches(path.name, studies, n=1, cutoff=0.8)
        hint = f"; did you mean the shipped study {near[0]!r}?" if near else ""
        raise InputError(f"no such file{hint}", path)
    return studies[path.name]


def read_study(name_or_path: str | Path, timing_mode: str | None = None) -> Study:
    path = find_study(name_or_path)
    document = _unwrapped(Document.read(path))
    if timing_mode is not None and isinstance(document.data, dict):
        Document("--timing", {"task": TASKS[0], "timing_mode": timing_mode}).parse(Setup)
        document.data["timing_mode"] = timing_mode
    return load_study(document, path)


def load_study(document: Document, path: Path) -> Study:
    document = _unwrapped(document)
    if isinstance(document.data, dict) and "scenario" in document.data:
        raise document.error("this is a scenario, not a study; audit it with `labtrust validate`")
    spec = document.parse(StudySpec)
    path = path.absolute()
    for key, name in (("policy", spec.policy), ("trust", spec.trust)):
        if name and not (path.parent / name).exists():
            raise document.error(f"no such file or folder: {path.parent / name}", key)
    policy = Policy.named(spec.policy, path.parent)
    conditions = _conditions(spec, document)
    if spec.policy:
        _check_overlay(policy, path.parent / spec.policy)
    _check_options(spec, policy, document)
    _check_numbers(conditions, policy, document)
    _check_expectations(spec, policy, document)
    _check_gates(spec, conditions, document)
    smoke = os.environ.get(SMOKE_VARIABLE, "").strip().lower() in ("1", "true", "yes", "on")
    return Study(path, spec, conditions, policy, smoke)


def _unwrapped(document: Document) -> Document:
    if not isinstance(document.data, dict) or list(document.data) != [STUDY_WRAPPER]:
        return document
    lines = {place[1:]: line for place, line in document.lines.items() if place}
    return Document(document.file, document.data[STUDY_WRAPPER], lines)


def _conditions(spec: StudySpec, document: Document) -> list[Condition]:
    count = prod(map(len, spec.ablations.values()))
    if count > MAX_CONDITIONS:
        cause = f"these axes make {count:,} conditions; the limit is {MAX_CONDITIONS:,}"
        raise document.error(cause, "ablations")
    combinations = [
        dict(zip(spec.ablations, levels, strict=True))
        for levels in product(*spec.ablations.values())
    ]
    labels = spec.condition_labels
    if labels is None:
        labels = [default_label(levels) for levels in combinations]
    elif len(labels) != count:
        cause = f"expected {count:,}, one for each condition, found {len(labels):,}"
        raise document.error(cause, "condition_labels")
    first_use: dict[str, int] = {}
    for index, label in enumerate(labels):
        if first_use.setdefault(label, index) != index:
            raise document.error(f"the label {label!r} is given twice", "condition_labels", index)
    return [
        Condition(index, labels[index], levels, _setup(spec, levels, document))
        for index, levels in enumerate(combinations)
    ]


def _setup(spec: StudySpec, levels: Mapping[str, Level], document: Document) -> Setup:
    common = {"task": spec.task, "timing_mode": spec.timing_mode, "agent_config": spec.agent_config}
    try:
        return Setup.model_validate({**common, **levels})
    except ValidationError as invalid:
        cause, place = explain(invalid)
        within: Place = ("ablations",) if place and place[0] in levels else ()
        raise document.error(cause, *within, *place) from invalid


def _check_overlay(policy: Policy, path: Path) -> None:
    overlay = Document(str(path), None)
    checks = policy.section("study", StudyPolicy).checks
    if not checks:
        raise overlay.error("a study needs at least one check", "study", "checks")
    for name, options in checks.items():
        if name not in registry.names():
            raise overlay.error(unknown("check", name, registry.names()), "study", "checks")
        overlay.validate(registry.find(name).options_model, options, "study", "checks", name)


def _checks(spec: StudySpec, policy: Policy) -> dict[str, dict[str, Any]]:
    listed = policy.section("study", StudyPolicy).checks
    return listed | {name: listed.get(name, {}) | (own or {}) for name, own in spec.checks.items()}


def _check_options(spec: StudySpec, policy: Policy, document: Document) -> None:
    checks = _checks(spec, policy)
    for name in spec.checks:
        if name not in registry.names():
            raise document.error(unknown("check", name, registry.names()), "checks", name)
        document.validate(registry.find(name).options_model, checks[name], "checks", name)


def _check_numbers(conditions: list[Condition], policy: Policy, document: Document) -> None:
    for setup in (condition.setup for condition in conditions if condition.setup.policy_numbers):
        policy.section("lab", LabPolicy)  # A mistake in an overlay is reported as the overlay's.
        try:
            setup.lab_policy(policy)
        except InputError as error:
            axis, _, cause = error.cause.partition(": ")
            raise document.error(cause, "ablations", axis) from error


def _check_expectations(spec: StudySpec, policy: Policy, document: Document) -> None:
    checks = _checks(spec, policy)
    for number, rule in enumerate(spec.expect):
        for axis in rule.when:
            if axis.startswith(PREFIX) and axis not in spec.ablations:
                cause = "no condition sets this number; give it a value under `ablations`"
                raise document.error(cause, "expect", number, "when", axis)
        for name in rule.fails:
            if name not in checks:
                raise document.error(unknown("check", name, checks), "expect", number, "fails")


def _check_gates(spec: StudySpec, conditions: list[Condition], document: Document) -> None:
    by_name: dict[str, Gate] = {}
    for number, rule in enumerate(spec.gates):
        if not any(rule.applies_to(condition.setup) for condition in conditions):
            cause = "no condition matches, so this gate would never run"
            raise document.error(cause, "gates", number, "when")
        if by_name.setdefault(rule.name, rule.gate) != rule.gate:
            cause = f"another gate is also called {rule.name}; bounds must differ within six digits"
            raise document.error(cause, "gates", number)
