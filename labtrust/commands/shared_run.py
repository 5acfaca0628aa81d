"""A run that several processes fill at once, as xdist's workers do.

They share a scratch folder. Whoever first needs a scenario audits it under a lock, and the others
read the result. One process then finishes the run.
"""

import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from labtrust.audit.engine import Settings, blank_record
from labtrust.audit.plan import Plan
from labtrust.audit.record import Record, ScenarioRecord
from labtrust.commands.run import Run, build_record
from labtrust.commands.specs import LoadedSpec
from labtrust.evidence.keys import KEY_FILE, key_folder, read_key
from labtrust.files import digest, write_file
from labtrust.runs.directory import create_run, write_plans
from labtrust.runs.overflow import write_overflow


class Announced(BaseModel, defer_build=True):
    """The plans and items that pytest collected, whether or not they get to run."""

    plans: list[Plan] = []
    items: dict[str, list[str]] = {}
    studies: list[str] = []
    """As the user named them. The process that closes the run may not have loaded them."""


class _Added(BaseModel, defer_build=True):
    plan: Plan
    record: ScenarioRecord


class SharedRun(Run):
    def __init__(
        self, work: Path, project: Path, out: Path | None, *, alone: bool, started: float
    ) -> None:
        super().__init__(out, project)
        self._work, self._alone, self._started = work, alone, started
        self._records: dict[str, ScenarioRecord] = {}

    @cached_property
    def directory(self) -> Path:
        """`out` was empty when pytest started, so what other plugins have put there may stay."""

        def create() -> str:
            return str(create_run(self._out, self._project, was_empty=True))

        return Path(self._once("directory", create))

    def key_is_new(self) -> bool:
        """Another worker, or a test, may have made it."""
        file = key_folder(self._project) / KEY_FILE
        is_new = file.exists() and file.stat().st_mtime >= self._started
        return super().key_is_new() or (is_new and read_key(file).public == self.key.public)

    def announce(self, collected: Callable[[], Announced]) -> None:
        self._once("announced", lambda: collected().model_dump_json())

    def produce(self, spec: LoadedSpec, index: int) -> None:
        def made() -> str:
            Run.produce(self, spec, index)
            return ""

        self._once(_file_name("produced", self.plans(spec)[index].scenario), made)

    def record(self, scenario: str, audit: Callable[[], ScenarioRecord]) -> ScenarioRecord:
        def audited() -> str:
            self._records[scenario] = audit()
            return self._records[scenario].model_dump_json()

        if scenario not in self._records:
            shared = self._once(_file_name("audited", scenario), audited)
            if scenario not in self._records:
                self._records[scenario] = ScenarioRecord.model_validate_json(shared)
        return self._records[scenario]

    def add(self, plan: Plan, record: ScenarioRecord) -> None:
        """Put a test's own audit in the run."""
        self._work.mkdir(mode=0o700, exist_ok=True)
        write_overflow(record, self.directory)
        added = _Added(plan=plan, record=record).model_dump_json()
        write_file(self._work / _file_name("added", plan.scenario), added)

    def _once(self, name: str, make: Callable[[], str]) -> str:
        """The text that `make` gave in the first process to ask for this name."""
        self._work.mkdir(mode=0o700, exist_ok=True)
        with self._lock(name):
            if not (self._work / name).exists():
                write_file(self._work / name, make())
        return (self._work / name).read_text("utf-8")

    def _lock(self, name: str) -> AbstractContextManager[object]:
        if self._alone:
            return nullcontext()
        from filelock import FileLock

        return FileLock(self._work / f"lock-{name}")

    def gather(
        self,
        ran: Collection[tuple[str, str]],
        settings: Settings,
        problems: Sequence[str],
        notes: Sequence[str],
    ) -> Record | None:
        """The record of the checks that `ran` in any process, or None if nothing was audited."""
        announced, plans = self._announced, self._all_plans
        scenarios = [self._as_reported(plan, announced.items, ran) for plan in announced.plans]
        scenarios += [test.record for test in self._added]
        if not announced.plans and not any(scenario.checks for scenario in scenarios):
            if plans:
                write_plans(self.directory, plans)  # recorded but not audited, so left unsealed
            return None
        record = build_record(scenarios, settings, problems, notes)
        self.conclude(plans, record, settings)
        return record

    def write_gathered(
        self, record: Record, settings: Settings, load: Callable[[str], LoadedSpec]
    ) -> None:
        self.write(self._all_plans, record, settings, map(load, self._announced.studies))

    def clean_up(self) -> None:
        shutil.rmtree(self._work)

    @cached_property
    def _announced(self) -> Announced:
        return Announced.model_validate_json(self._once("announced", lambda: "{}"))

    @cached_property
    def _added(self) -> list[_Added]:
        added = (_Added.model_validate_json(f.read_bytes()) for f in self._work.glob("added-*"))
        return sorted(added, key=lambda test: test.plan.scenario)

    @property
    def _all_plans(self) -> list[Plan]:
        return [*self._announced.plans, *(test.plan for test in self._added)]

    def _as_reported(
        self, plan: Plan, items: Mapping[str, list[str]], ran: Collection[tuple[str, str]]
    ) -> ScenarioRecord:
        reported = [name for name in items[plan.scenario] if (plan.scenario, name) in ran]
        blank = blank_record(plan, {})
        audited = (self._work / _file_name("audited", plan.scenario)).exists()
        record = self.record(plan.scenario, lambda: blank) if audited and reported else blank
        record.checks = {name: record.checks[name] for name in reported if name in record.checks}
        record.left_out = [name for name in items[plan.scenario] if name not in record.checks]
        return record


def _file_name(kind: str, scenario: str) -> str:
    return f"{kind}-{digest(scenario.encode())[:32]}"
