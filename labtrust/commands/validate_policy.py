"""`labtrust validate-policy`: finds mistakes in policy and specs before any audit does."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from labtrust import shipped
from labtrust.audit.examiner import Examiner
from labtrust.audit.inputs import Inputs
from labtrust.checks import registry
from labtrust.checks.base import Context
from labtrust.commands.specs import load_spec
from labtrust.documents import Document
from labtrust.errors import InputError, unknown
from labtrust.rules.clauses import frameworks
from labtrust.rules.lab.policy import LabPolicy
from labtrust.rules.policy import Policy, section_names
from labtrust.rules.retention import Retention
from labtrust.rules.study import StudyPolicy
from labtrust.spec_kinds import spec_kind
from labtrust.wording import counted


def validate_policy(paths: Sequence[str]) -> Iterator[str]:
    """Yield a line for each file that has no mistake, and raise InputError at the first one."""
    _check_policy(Policy(), "the shipped policy")
    yield f"ok: the shipped policy ({counted(len(section_names()), 'section')})"
    if not paths:
        specs = sorted(shipped.SCENARIOS.glob("*.yaml"))
        for spec in specs:
            _check_spec(str(spec))
        yield f"ok: the shipped specs ({len(specs)})"
    for given in paths:
        if _is_overlay(Path(given)):
            _check_policy(Policy(Path(given)), given)
            yield f"ok: {given} (policy overlay)"
        else:
            yield f"ok: {given} ({counted(_check_spec(given), 'item')})"


def _is_overlay(path: Path) -> bool:
    if not path.is_file():
        return path.is_dir()
    data = Document.read(path).data
    return isinstance(data, dict) and spec_kind(data) is None


def _check_policy(policy: Policy, name: str) -> None:
    _ = policy.roles, policy.artifact_types, policy.identifiers, policy.vocabularies
    policy.section("lab", LabPolicy)
    policy.section("retention", Retention)
    known = registry.names()
    study = policy.section("study", StudyPolicy).checks
    named = {f"risk_levels.{level}": its.checks for level, its in policy.risk_levels.items()}
    for place, checks in (named | {"study.checks": list(study)}).items():
        for check in checks:
            if check not in known:
                raise InputError(f"{place}: {unknown('check', check, known)}", name)
    for check, options in study.items():
        Document(name, {}).validate(registry.find(check).options_model, options, "study", check)
    frameworks(policy)


def _check_spec(given: str) -> int:
    plans = load_spec(given).plans(Path())
    inputs = Inputs(plans[0])
    policy = inputs.policy()
    _check_policy(policy, plans[0].policy or given)
    files, errors = inputs.option_files(plans[0].checks)
    context = Context(datetime.now(UTC), policy, files=files)
    for error in (errors or Examiner(plans[0].checks, context, None).unusable).values():
        raise InputError(error.cause, error.file or given, error.line)
    return sum(len(plan.items) for plan in plans)
