"""A scenario's spec, and the plan that audits it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from labtrust import shipped
from labtrust.audit import verdicts
from labtrust.audit.attestation import Attestation
from labtrust.audit.inputs import option_file
from labtrust.audit.plan import Plan, Waiver
from labtrust.checks import registry
from labtrust.documents import Document, Many, Model, Text, mistake
from labtrust.errors import InputError, unknown
from labtrust.evidence.trust import Trust
from labtrust.pipeline.spec import Pipeline
from labtrust.rules.clauses import frameworks
from labtrust.rules.policy import Policy
from labtrust.sources.location import EvidencePaths
from labtrust.spec_kinds import spec_kind

ALL = ("healthcare", "education", "recommendation")


def _by_name(checks: Any) -> Any:
    """`checks` may also be one name, or a list of names and of names with options."""
    if not isinstance(checks, list | tuple | str):
        return checks
    named: dict[str, Any] = {}
    for entry in [checks] if isinstance(checks, str) else checks:
        for name, options in entry.items() if isinstance(entry, dict) else [(str(entry), None)]:
            if name in named:
                raise mistake(f"the check {name!r} is listed twice")
            named[name] = options
    return named


def _usable_in_file_names(name: Any) -> Any:
    text = str(name)
    if not (text[:1].isalnum() and all(c.isalnum() or c in " _.-" for c in text)):
        raise mistake("a scenario's name is letters, digits, spaces, `_`, `.` and `-`")
    return name


class Requirements(Model):
    """What evidence is held to."""

    risk_level: Text | None = None
    """Runs the checks that policy requires at this level. Without `checks`, the default is high."""
    checks: Annotated[dict[str, dict[str, Any] | None], BeforeValidator(_by_name)] = {}
    """Sets options, and adds to what the risk level requires."""
    waivers: Many[Waiver] = []
    attestations: Many[Attestation] = []
    """Statements about what no check can see."""
    trust: Text | None = None
    """A signers file, or a folder of the jhcontext SDK's .pub files. Default: the project's key."""
    policy: Text | None = None
    """A policy overlay: a file, or a folder."""
    plugins: Many[Text] = []
    """Python files that define checks of your own."""
    allow_simulated: bool = False
    """Accept evidence that was made on a simulated clock."""

    @model_validator(mode="before")
    @classmethod
    def _strictest_by_default(cls, data: Any) -> Any:
        """Evidence never chooses its own checks, so a spec that names none gets them all."""
        if isinstance(data, dict) and not (data.get("risk_level") or data.get("checks")):
            return data | {"risk_level": "high"}
        return data


class ScenarioSpec(Requirements):
    scenario: Annotated[str, Field(max_length=100), BeforeValidator(_usable_in_file_names)]
    description: str | None = None
    evidence: EvidencePaths | None = None
    """Files that exist."""
    pipeline: Pipeline | None = None
    """Steps to run and record."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.evidence is None) == (self.pipeline is None):
            raise mistake("a scenario has either `evidence` or `pipeline`")
        return self


@dataclass(frozen=True)
class Scenario:
    spec: ScenarioSpec
    policy: Policy
    plan: Plan
    """Rooted at the spec's folder. A pipeline's is moved to the run directory when it runs."""


def builtin_scenario(name: str) -> Path:
    specs = {file.stem: file for file in sorted(shipped.SCENARIOS.glob("*.yaml"))}

    def is_scenario(stem: str) -> bool:
        return spec_kind(Document.read(specs[stem]).data) == "scenario"

    if name in specs and is_scenario(name):
        return specs[name]
    raise InputError(unknown("shipped scenario", name, filter(is_scenario, specs)))


def load_scenario(document: Document, path: Path) -> Scenario:
    """Check all that can be checked without reading the evidence."""
    spec = document.parse(ScenarioSpec)
    path = path.absolute()
    evidence = spec.pipeline.evidence(spec.scenario) if spec.pipeline else spec.evidence
    assert evidence is not None
    plan, policy = build_plan(
        document, spec, path.parent, spec.scenario, evidence, simulated=spec.pipeline is not None
    )
    kind = "pipeline" if spec.pipeline else "evidence"
    plan = plan.model_copy(update={"spec": path.name, "kind": kind})
    if spec.evidence:
        try:
            plan.source().probe()
        except InputError as error:
            raise document.error(str(error), "evidence") from error
        _require_file(document, path.parent, evidence.expected_ids_file, "evidence", "expected_ids")
    return Scenario(spec, policy, plan)


def build_plan(
    document: Document,
    required: Requirements,
    root: Path,
    name: str,
    evidence: EvidencePaths,
    *,
    simulated: bool = False,
) -> tuple[Plan, Policy]:
    """The plan that holds `evidence` to `required`. Mistakes are placed in `document`."""
    for key in ("trust", "policy"):
        _require_file(document, root, getattr(required, key), key)
    for number, plugin in enumerate(required.plugins):
        _require_file(document, root, plugin, "plugins", number)
        registry.load_plugins([root / plugin])
    if required.trust:
        Trust.read(root / required.trust)
    policy = Policy.named(required.policy, root)
    level = required.risk_level and required.risk_level.lower()
    if level and level not in policy.risk_levels:
        raise document.error(unknown("risk level", level, policy.risk_levels), "risk_level")
    applicable = evidence.applicable(policy.risk_levels[level].checks if level else [])
    checks = {
        check: _options(document, root, check, required.checks.get(check) or {})
        for check in dict.fromkeys([*applicable, *required.checks])
    }
    if not checks:
        raise document.error("policy asks for no check at this level", "risk_level")
    if simulated or required.allow_simulated:
        for check, options in checks.items():
            if registry.find(check).authenticates:
                options["allow_simulated"] = True
    for number, waiver in enumerate(required.waivers):
        _check_waiver(document, waiver, number, list(checks), evidence)
    for number, attestation in enumerate(required.attestations):
        _check_attestation(document, attestation, number, policy)
    kept = required.model_dump(include={"trust", "policy", "waivers", "attestations"})
    plan = Plan(
        scenario=name, root=root, evidence=evidence, risk_level=level, checks=checks, **kept
    )
    return plan, policy


def _options(document: Document, root: Path, name: str, given: dict[str, Any]) -> dict[str, Any]:
    try:
        check = registry.find(name)
    except InputError as error:
        raise document.error(error.cause, "checks", name) from error
    options = document.validate(check.options_model, given, "checks", name)
    for file in options.files():
        _require_file(document, root, file, "checks", name)
    return options.model_dump(mode="json", exclude_unset=True)


def _require_file(document: Document, root: Path, name: str | None, *place: str | int) -> None:
    try:
        if name and not option_file(root, name).exists():
            raise InputError("no such file", name)
    except InputError as error:
        raise document.error(str(error), *place) from error


def _check_attestation(
    document: Document, attestation: Attestation, number: int, policy: Policy
) -> None:
    known, place = frameworks(policy), ("attestations", number, "clause")
    if attestation.framework not in known:
        raise document.error(unknown("framework", attestation.framework, known), *place)
    framework = known[attestation.framework]
    if not framework.rows_of(attestation.number):
        cause = unknown("clause", attestation.number, framework.listed)
        raise document.error(f"{cause} A policy overlay can add a clause.", *place)


def _check_waiver(
    document: Document, waiver: Waiver, number: int, checks: list[str], evidence: EvidencePaths
) -> None:
    if waiver.check not in checks:
        cause = unknown("check of this scenario", waiver.check, checks)
        raise document.error(cause, "waivers", number, "check")
    own = registry.find(waiver.check).codes
    codes = {**evidence.codes(), **own, **verdicts.CODES}
    if waiver.code in codes and codes[waiver.code].outcome == "error":
        raise document.error("an error cannot be waived", "waivers", number, "code")
    if waiver.code in codes and not codes[waiver.code].waivable:
        cause = f"{waiver.code} cannot be waived. {codes[waiver.code].fix}"
        raise document.error(cause, "waivers", number, "code")
    # Users' own checks make up their codes as they go.
    if own and waiver.code not in (*codes, *registry.find(waiver.check).retired_codes):
        raise document.error(unknown("finding code", waiver.code, codes), "waivers", number, "code")
