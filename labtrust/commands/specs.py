"""A loaded spec of any kind: how its evidence is produced, and the plans that audit it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from labtrust import shipped
from labtrust.audit.engine import Settings
from labtrust.audit.plan import Plan
from labtrust.audit.plan_paths import with_root
from labtrust.audit.progress import with_progress
from labtrust.audit.record import ScenarioRecord
from labtrust.documents import Document
from labtrust.errors import InputError
from labtrust.evidence.keys import Signer
from labtrust.files import read_bytes, write_file
from labtrust.spec_kinds import spec_kind

if TYPE_CHECKING:
    from labtrust.scenario.spec import Scenario
    from labtrust.study.spec import Study

SPECS_FOLDER = "specs"


@dataclass(frozen=True)
class LoadedSpec(ABC):
    given: str
    """The spec as the user named it."""
    path: Path

    @abstractmethod
    def plans(self, run: Path) -> list[Plan]:
        """One for each scenario or condition. Nothing is run, and `run` need not exist."""

    @abstractmethod
    def produce(self, index: int, run: Path, key: Signer) -> None:
        """Make the evidence of one plan."""

    @abstractmethod
    def bundle_names(self, plan: Plan) -> list[str]:
        """A name for each bundle that a plan has or will have, in order."""

    def produce_all(self, run: Path, key: Signer, settings: Settings) -> None:  # noqa: B027
        """Make every plan's evidence ahead of time, where that is quicker than one by one."""

    def audited(self, plan: Plan, record: ScenarioRecord) -> None:  # noqa: B027
        """Write whatever follows from one plan's audit."""

    def finish(self, run: Path) -> None:  # noqa: B027
        """Write whatever needs all the plans' evidence, before the run is sealed."""

    def _copy_spec(self, run: Path) -> None:
        write_file(run / SPECS_FOLDER / self.path.name, read_bytes(self.path))


@dataclass(frozen=True)
class LoadedEvidence(LoadedSpec):
    scenario: "Scenario"

    def plans(self, run: Path) -> list[Plan]:
        return [self.scenario.plan]

    def produce(self, index: int, run: Path, key: Signer) -> None:
        """The evidence exists already."""

    def bundle_names(self, plan: Plan) -> list[str]:
        return [bundle.name for bundle in plan.source()]

    def audited(self, plan: Plan, record: ScenarioRecord) -> None:
        if self.given.startswith(shipped.BUILTIN):  # where labtrust is installed is no evidence
            record.folder = f"{shipped.BUILTIN}{shipped.SCENARIOS.name}"


@dataclass(frozen=True)
class LoadedPipeline(LoadedSpec):
    scenario: "Scenario"

    def plans(self, run: Path) -> list[Plan]:
        plan = with_root(self.scenario.plan, run)
        return [plan.model_copy(update={"spec": f"{SPECS_FOLDER}/{self.path.name}"})]

    def bundle_names(self, plan: Plan) -> list[str]:
        return [plan.scenario]

    def produce(self, index: int, run: Path, key: Signer) -> None:
        from labtrust.pipeline.runner import run_pipeline

        spec = self.scenario.spec
        assert spec.pipeline is not None
        self._copy_spec(run)
        run_pipeline(
            spec.scenario,
            spec.pipeline,
            spec_dir=self.path.parent,
            out_dir=run,
            risk_level=self.scenario.plan.risk_level,
            policy=self.scenario.policy,
            key=key,
        )

    def audited(self, plan: Plan, record: ScenarioRecord) -> None:
        from labtrust.pipeline.runner import write_audit_file

        if record.bundles and self.scenario.spec.pipeline:
            write_audit_file(plan.scenario, self.scenario.spec.pipeline, record, plan.root)


@dataclass(frozen=True)
class LoadedStudy(LoadedSpec):
    study: "Study"

    def plans(self, run: Path) -> list[Plan]:
        folder, spec = run / self.study.stem, f"../{SPECS_FOLDER}/{self.path.name}"
        plans = [self.study.plan(condition, folder) for condition in self.study.conditions]
        return [plan.model_copy(update={"spec": spec}) for plan in plans]

    def bundle_names(self, plan: Plan) -> list[str]:
        return [f"episode_{number}" for number in range(self.study.episodes)]

    def produce(self, index: int, run: Path, key: Signer) -> None:
        from labtrust.study.runner import run_condition

        self._copy_spec(run)
        run_condition(self.study, self.study.conditions[index], run / self.study.stem, key)

    def produce_all(self, run: Path, key: Signer, settings: Settings) -> None:
        """Simulate every condition at once, which is how a study uses several workers."""
        from labtrust.study.runner import run_study

        folder, jobs, cluster = run / self.study.stem, settings.jobs, settings.cluster
        run_study(self.study, folder, jobs, cluster, key=key, watch=with_progress)

    def produce_some(
        self, scenarios: Collection[str], run: Path, key: Signer, jobs: int | None
    ) -> None:
        """Simulate these conditions in one pool. `produce` reports any that fails."""
        from labtrust.study.runner import run_conditions

        pairs = zip(self.study.conditions, self.plans(run), strict=True)
        chosen = [condition for condition, plan in pairs if plan.scenario in scenarios]
        with suppress(InputError, OSError):
            run_conditions(self.study, chosen, run / self.study.stem, key, jobs)

    def finish(self, run: Path) -> None:
        from labtrust.study.runner import finish_study

        finish_study(self.study, run / self.study.stem)


def find_spec(given: str, start: Path | None = None) -> Path:
    """A path, `builtin:NAME`, or a bare file name that is not there and is a shipped study's."""
    if given.startswith(shipped.BUILTIN):
        from labtrust.scenario.spec import builtin_scenario

        return builtin_scenario(given.removeprefix(shipped.BUILTIN))
    path = Path(os.path.normpath((start or Path.cwd()) / given))
    if path.exists():
        return path
    from labtrust.study.spec import find_study

    return find_study(given)


def shipped_notes(specs: Iterable[str], start: Path) -> list[str]:
    """A note for each spec that names no file here, and so means a shipped study."""
    notes = []
    for given in specs:
        if not given.startswith(shipped.BUILTIN) and not (start / given).exists():
            with suppress(InputError):
                find_spec(given, start)
                notes.append(f"{given} is not in this folder, so it is the shipped study.")
    return notes


def load_spec(given: str, start: Path | None = None, risk_level: str | None = None) -> LoadedSpec:
    path = find_spec(given, start)
    document = Document.read(path, given)
    if spec_kind(document.data) == "study":
        from labtrust.study.spec import load_study

        if risk_level:
            raise InputError("a study has no risk level; policy lists its checks", given)
        return LoadedStudy(given, path, load_study(document, path))
    from labtrust.scenario.spec import load_scenario

    if risk_level and isinstance(document.data, dict):
        document.data["risk_level"] = risk_level
    scenario = load_scenario(document, path)
    return (LoadedPipeline if scenario.spec.pipeline else LoadedEvidence)(given, path, scenario)


def refuse_clashes(specs: list[LoadedSpec]) -> None:
    """Two specs in one run may share neither a name in the record nor a file in the run."""
    claimed: dict[str, LoadedSpec] = {}
    for spec in specs:
        names = [f"the name {plan.scenario!r}" for plan in spec.plans(Path())[:1]]
        names += [] if isinstance(spec, LoadedEvidence) else [f"the file name {spec.path.name!r}"]
        for name in names:
            if (first := claimed.setdefault(name.casefold(), spec)) is not spec:
                raise InputError(f"{first.given} has {name} too; rename one of them", spec.given)
