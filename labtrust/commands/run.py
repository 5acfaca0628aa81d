"""The one way in which a run is filled: produce evidence, audit it, then report and seal."""

import shlex
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Self

from labtrust.audit.engine import Settings, audit, unusable
from labtrust.audit.plan import Plan
from labtrust.audit.record import NEW_KEY_NOTE, RECORD_FILE, Record, ScenarioRecord
from labtrust.commands.specs import LoadedSpec
from labtrust.errors import InputError
from labtrust.evidence.keys import Signer, ensure_signer, find_signer
from labtrust.evidence.trust import OWN_KEY
from labtrust.files import MAX_FILE_BYTES, MIB, as_shown, path_from
from labtrust.report.report_files import REPORT_FILES, write_reports
from labtrust.rules.policy import Policy
from labtrust.runs.anchors import latest_anchor
from labtrust.runs.directory import create_run, refresh_latest, refuse_sealed, write_plans
from labtrust.runs.overflow import write_overflow
from labtrust.runs.seal.verification import seal


def build_record(
    scenarios: Sequence[ScenarioRecord],
    settings: Settings,
    problems: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> Record:
    return Record(
        complete=not any(scenario.left_out for scenario in scenarios),
        created_at=datetime.now(UTC),
        as_of=settings.now,
        since=settings.since,
        until=settings.until,
        problems=list(problems),
        notes=list(notes),
        scenarios=list(scenarios),
    )


def unchecked_anchor(plans: Sequence[Plan], settings: Settings) -> str | None:
    """An anchor that no check compares would look like a safeguard, and be none."""
    verified = (plan.evidence.ledger and "integrity" in plan.checks for plan in plans)
    if settings.extends and not any(verified):
        return "--extends is for a ledger whose spec runs `integrity`, and this has none"
    return None


class Run:
    """A run directory while it is being filled. It is made when it is first needed."""

    def __init__(self, out: Path | None = None, project: Path | None = None) -> None:
        self._out, self._project = out, project
        self._plans: dict[Path, list[Plan]] = {}
        self._made_key = False
        self._judged_at: datetime | None = None

    @classmethod
    def resume(cls, directory: Path) -> Self:
        """A run that holds its evidence already, and has not been sealed."""
        refuse_sealed(directory)
        run = cls()
        run.directory = directory
        return run

    @cached_property
    def key(self) -> Signer:
        self._made_key = find_signer(self._project) is None
        return ensure_signer(self._project)

    def key_is_new(self) -> bool:
        return bool(self.key) and self._made_key

    @cached_property
    def directory(self) -> Path:
        _ = self.key  # a bad key must leave no run behind
        return create_run(self._out, self._project)

    def plans(self, spec: LoadedSpec) -> list[Plan]:
        if spec.path not in self._plans:
            self._plans[spec.path] = spec.plans(self.directory)
        return self._plans[spec.path]

    def produce(self, spec: LoadedSpec, index: int) -> None:
        spec.produce(index, self.directory, self.key)

    def audit(self, spec: LoadedSpec, index: int, settings: Settings) -> ScenarioRecord:
        """Produce one plan's evidence, and audit it."""
        plan = self.plans(spec)[index]
        try:
            self.produce(spec, index)
        except (InputError, OSError) as error:
            record = unusable(plan, settings, InputError.of(error))
        else:
            if not settings.pinned:  # producing the evidence took time
                self._judged_at = datetime.now(UTC)
                settings = replace(settings, now=self._judged_at)
            anchor = settings.anchor or latest_anchor(self._project or Path.cwd())
            record = audit(plan, replace(settings, anchor=anchor))
            write_overflow(record, self.directory)
        if not plan.evidence.ledger:
            settings = replace(settings, extends=None)
        narrowed = plan.scenario if plan.kind == "condition" else None
        record.reproduce = validate_command(spec.given, narrowed, settings)
        if plan.kind == "pipeline" and record.bundles:
            # Its spec would run the pipeline again. The run has these files, and keeps its trust.
            run = path_from(self.directory, self._project or Path.cwd())
            record.reproduce = validate_command(run, plan.scenario, replace(settings, trust=None))
        spec.audited(plan, record)
        return record

    def finish(
        self,
        plans: Sequence[Plan],
        record: Record,
        settings: Settings,
        specs: Iterable[LoadedSpec] = (),
    ) -> Record:
        self.conclude(plans, record, settings)
        return self.write(plans, record, settings, specs)

    def conclude(self, plans: Sequence[Plan], record: Record, settings: Settings) -> None:
        """Add to the record what only the whole run shows. Its verdict is then final."""
        if cause := unchecked_anchor(plans, settings):
            record.problems.append(f"{cause}.")
        record.as_of = max(record.as_of, self._judged_at or record.as_of)
        verified = (it for it in record.scenarios if "integrity" in it.checks)
        if self.key_is_new() and any(it.trust == OWN_KEY for it in verified):
            record.notes.insert(0, NEW_KEY_NOTE)

    def write(
        self, plans: Sequence[Plan], record: Record, settings: Settings, specs: Iterable[LoadedSpec]
    ) -> Record:
        """Write the reports, and seal the run. If that fails, no report is left."""
        directory = self.directory
        for spec in specs:
            spec.finish(directory)
        if isinstance(settings.trust, Path):
            trust = {"trust": settings.trust.absolute().as_posix()}
            plans = [plan.model_copy(update=trust) for plan in plans]
        by_name = {plan.scenario: plan for plan in plans}
        for scenario in record.scenarios:
            write_overflow(scenario, directory)
            if scenario.kind == "condition":
                scenario.figures = _figures(by_name[scenario.scenario].root, directory)
        if roots := {p.scenario.rpartition("/")[0]: p.root for p in plans if p.kind == "condition"}:
            from labtrust.study.summary import study_record

            record.studies = [study_record(name, root) for name, root in roots.items()]
        write_plans(directory, plans)
        with ExitStack() as unless_sealed:
            for report in REPORT_FILES:
                unless_sealed.callback((directory / report).unlink, missing_ok=True)
            write_reports(record, directory, *_policies_of(plans))
            if (directory / RECORD_FILE).stat().st_size > MAX_FILE_BYTES:
                cause = (
                    f"the record is over {MAX_FILE_BYTES // MIB} MiB, and could not be read again"
                )
                raise InputError(f"{cause}; audit fewer scenarios in one run", directory)
            seal(directory, record, self.key)
            unless_sealed.pop_all()
        refresh_latest(directory)
        return record.written_to(directory)


def validate_command(target: str, scenario: str | None, settings: Settings) -> str:
    options = {
        "--scenario": scenario,
        "--trust": path_from(settings.trust) if isinstance(settings.trust, Path) else None,
        "--as-of": settings.now.isoformat() if settings.pinned else None,
        "--since": settings.since and settings.since.isoformat(),
        "--until": settings.until and settings.until.isoformat(),
        "--extends": settings.extends and as_shown(settings.extends),
    }
    given = [word for option, value in options.items() if value for word in (option, value)]
    return shlex.join(["labtrust", "validate", as_shown(target), *given])


def _figures(study: Path, run: Path) -> list[str]:
    from labtrust.study import figure_list, layout

    study, run = study.resolve(), run.resolve()
    drawn = (study / layout.FIGURES / f"{name}.svg" for name in figure_list.MAIN_FIGURES)
    inside = [file for file in drawn if file.is_file() and file.is_relative_to(run)]
    return [file.relative_to(run).as_posix() for file in inside]


def _policies_of(plans: Sequence[Plan]) -> list[Policy]:
    """The overlays that the run's specs name, or else the shipped policy."""
    policies = []
    for overlay, root in dict.fromkeys((it.policy, it.root) for it in plans if it.policy):
        with suppress(InputError):  # its scenario already shows the error
            policies.append(Policy.named(overlay, root))
    return policies or [Policy()]
