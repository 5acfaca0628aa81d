"""What a user asked `validate` to audit, and the plans that this selects."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from pathlib import Path

from labtrust.audit.engine import Settings, audit, blank_record
from labtrust.audit.plan import Plan
from labtrust.audit.record import ScenarioRecord
from labtrust.commands.run import unchecked_anchor, validate_command
from labtrust.errors import InputError, unknown
from labtrust.files import as_shown
from labtrust.runs.anchors import named_anchor
from labtrust.runs.directory import LATEST
from labtrust.runs.seal.verification import trusted_signers
from labtrust.sources.base import FindAnchor

Moment = datetime | date | str


@dataclass(frozen=True)
class Request:
    target: str = str(LATEST)
    """A spec, a run directory or its number, an export, or another tool's folder."""
    settings: Settings = field(default_factory=Settings)
    out: Path | None = None
    risk_level: str | None = None
    scenarios: Sequence[str] = ()
    """The scenarios or conditions to audit. Default: all."""
    signers: Sequence[str] = ()
    """Fingerprints of the keys whose seals are trusted."""
    plugins: Sequence[str] = ()


def as_moment(given: Moment | None, option: str) -> datetime | None:
    """A time with no zone is in UTC, and a date is the start of that day."""
    if isinstance(given, str):
        try:
            given = datetime.fromisoformat(given)
        except ValueError:
            cause = f"expected a date or time such as 2027-01-31T18:00Z, found {given!r}"
            raise InputError(f"{option}: {cause}") from None
    if given is None:
        return None
    moment = given if isinstance(given, datetime) else datetime.combine(given, time())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def as_period(
    since: Moment | None, until: Moment | None, prefix: str = "--"
) -> tuple[datetime | None, datetime | None]:
    start, end = as_moment(since, f"{prefix}since"), as_moment(until, f"{prefix}until")
    if start and end and start >= end:
        raise InputError(f"{prefix}since must be before {prefix}until")
    return start, end


def require_known(request: Request, plans: Sequence[Plan]) -> None:
    wanted = [
        ("scenario", request.scenarios, [plan.scenario for plan in plans]),
        ("check", request.settings.only or (), [name for plan in plans for name in plan.items]),
    ]
    for kind, names, known in wanted:
        for name in names:
            if name not in known:
                raise InputError(unknown(kind, name, dict.fromkeys(known)), request.target)
    if cause := unchecked_anchor(plans, request.settings):
        raise InputError(cause, request.target)


def extended_run(settings: Settings, signers: Sequence[str], project: Path) -> FindAnchor:
    """What the run that --extends names saw of each ledger."""
    if not settings.extends:
        raise InputError("--extends needs a run, and was given an empty name")
    trust = settings.trust if isinstance(settings.trust, Path) else None
    return named_anchor(settings.extends, trusted_signers(signers, trust), project)


def audit_chosen(
    request: Request, plans: Sequence[Plan], run: Callable[[int, Plan], ScenarioRecord]
) -> list[ScenarioRecord]:
    """Audit the plans that were asked for. The others are in the record as left out."""
    records = []
    for index, plan in enumerate(plans):
        named = not request.scenarios or plan.scenario in request.scenarios
        if not named or not request.settings.selected(plan.items):
            records.append(blank_record(plan, {}))
            continue
        record = run(index, plan)
        if request.risk_level and not (plan.kind == "pipeline" and record.bundles):
            record.reproduce += f" --risk-level {plan.risk_level}"
        for plugin in request.plugins:
            record.reproduce += f" --plugin {shlex.quote(as_shown(plugin))}"
        records.append(record)
    return records


def audit_existing(request: Request, plans: Sequence[Plan]) -> list[ScenarioRecord]:
    def run(_: int, plan: Plan) -> ScenarioRecord:
        record = audit(plan, request.settings)
        record.reproduce = validate_command(request.target, plan.scenario, request.settings)
        record.reproduce += "".join(f" --signer {signer}" for signer in request.signers)
        return record

    return audit_chosen(request, plans, run)
