"""One pytest run's share of labtrust: its specs, its run directory and its settings."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

import pytest

from labtrust.audit.engine import Settings
from labtrust.audit.plan import Plan
from labtrust.audit.record import Record, ScenarioRecord
from labtrust.commands import specs
from labtrust.commands.request import as_period, extended_run
from labtrust.commands.shared_run import Announced, SharedRun
from labtrust.commands.specs import LoadedEvidence, LoadedSpec, LoadedStudy
from labtrust.errors import InputError
from labtrust.evidence.keys import Signer
from labtrust.evidence.trust import Trust
from labtrust.files import as_shown, path_from
from labtrust.report.report_files import HTML_FILE, REPORT_FILES
from labtrust.report.text import summary_lines
from labtrust.runs.directory import RUN_FILE, SEAL_FILE, refuse_used
from labtrust.sources.base import FindAnchor, StoredBundle
from labtrust.wording import printable
from pytest_labtrust import junit
from pytest_labtrust.tracker import TRACKER, is_worker

_SESSION = pytest.StashKey["AuditSession"]()
_REPORT_OPTIONS = ("htmlpath", "report_log", "xmlpath", "log_file")
_OWN_FILES = (*REPORT_FILES, RUN_FILE, SEAL_FILE)


def session_of(config: pytest.Config) -> "AuditSession":
    if _SESSION not in config.stash:
        config.stash[_SESSION] = AuditSession(config)
    return config.stash[_SESSION]


def message_of(error: InputError | OSError) -> str:
    """It may reach JUnit XML, so it names no file by an absolute path."""
    error = InputError.of(error)
    file = as_shown(error.file) if isinstance(error.file, str | Path) else error.file
    return printable(InputError(error.cause, file, error.line))


def check_out(config: pytest.Config) -> None:
    """Other plugins' reports may go into the run, if they can be sealed with it."""
    start = config.invocation_params.dir
    out = start / config.option.labtrust_out
    try:
        refuse_used(out)
        for given in filter(None, (config.getoption(name, None) for name in _REPORT_OPTIONS)):
            path, run = (start / given).resolve(), out.resolve()
            if path.parent == run and path.name in _OWN_FILES:
                raise InputError("labtrust writes this file; choose another name", given)
            if path.is_relative_to(run) and path.suffix in (".gz", ".bz2", ".xz"):
                cause = "a compressed log is finished after the run is sealed; write it plain"
                raise InputError(cause, given)
    except (InputError, OSError) as error:
        raise pytest.UsageError(message_of(error)) from None


class AuditSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        # Tests may change directory, so every path is fixed against where pytest was started.
        self.start = config.invocation_params.dir
        out, trust = config.option.labtrust_out, config.option.labtrust_trust
        self._out = self.start / out if out else None
        self._trust = self.start / trust if trust else None
        self._run = SharedRun(
            config.stash[TRACKER].work,
            self.start,
            self._out,
            alone=not is_worker(config),
            started=config.option.labtrust_started,
        )
        self._loaded: dict[Path, LoadedSpec] = {}
        self._collected: dict[Path, LoadedSpec] = {}
        self._simulated: set[Path] = set()
        self._bundles: dict[tuple[Path, int], list[StoredBundle]] = {}
        self._record: Record | None = None
        self._error: InputError | OSError | None = None

    @property
    def directory(self) -> Path:
        return self._run.directory

    @property
    def key(self) -> Signer:
        return self._run.key

    @property
    def settings(self) -> Settings:
        """Made with the current time, since an earlier test may just have recorded evidence."""
        option = self._config.option
        since, until = self._period
        return Settings(
            since=since,
            until=until,
            trust=self._trust,
            own_trust=Trust.of_project(self.key),
            jobs=option.labtrust_jobs,
            extends=option.labtrust_extends,
            anchor=self._anchor,
        )

    @cached_property
    def _period(self) -> tuple[datetime | None, datetime | None]:
        option = self._config.option
        return as_period(option.labtrust_since, option.labtrust_until, "--labtrust-")

    @cached_property
    def _anchor(self) -> FindAnchor | None:
        if (run := self._config.option.labtrust_extends) is None:
            return None
        return extended_run(Settings(trust=self._trust, extends=run), (), self.start)

    def check_options(self) -> None:
        try:
            if self._trust:
                Trust.read(self._trust)
            if (jobs := self._config.option.labtrust_jobs) is not None and jobs < 1:
                raise InputError(f"--labtrust-jobs must be 1 or more, not {jobs}")
            _ = self._period, self._anchor
        except (InputError, OSError) as error:
            raise pytest.UsageError(message_of(error)) from None

    def shipped_notes(self) -> list[str]:
        return specs.shipped_notes(self._config.option.labtrust_spec, self.start)

    def spec(self, given: str) -> LoadedSpec:
        path = specs.find_spec(given, self.start)
        if path not in self._loaded:
            spec = specs.load_spec(given, self.start)
            specs.refuse_clashes([*self._loaded.values(), spec])
            self._loaded[path] = spec
        return self._loaded[path]

    def collected(self, spec: LoadedSpec) -> None:
        self._collected[spec.path] = spec

    def item_names(self, plan: Plan) -> list[str]:
        if not self._config.option.labtrust_mutate:
            return plan.items
        from labtrust.audit.mutation.trials import mutant_names

        return [*plan.items, *mutant_names(plan)]

    def audited(self, spec: LoadedSpec, index: int, selected: Collection[str]) -> ScenarioRecord:
        """One pass for all of a scenario's selected items, whichever of them asks first."""
        plan = self.plans(spec)[index]

        def audit() -> ScenarioRecord:
            settings = replace(self.settings, only=selected)
            record = self._run.audit(spec, index, settings)
            if mutants := settings.selected(self.item_names(plan)[len(plan.items) :]):
                from labtrust.audit.mutation.trials import try_mutants

                record.checks |= try_mutants(plan, replace(settings, only=None), mutants)
                for name in mutants:
                    record.checks[name].evidence["spec"] = spec.given
            return record

        self._announce()
        return self._run.record(plan.scenario, audit)

    def simulate(self, spec: LoadedSpec, scenarios: Collection[str]) -> None:
        """Run a study's selected conditions together. Under xdist, the workers share them out."""
        is_alone = not is_worker(self._config)
        if is_alone and isinstance(spec, LoadedStudy) and spec.path not in self._simulated:
            self._simulated.add(spec.path)
            self._announce()
            spec.produce_some(scenarios, self.directory, self.key, self.settings.jobs)

    def bundles(self, spec: LoadedSpec, index: int) -> list[StoredBundle]:
        """One plan's bundles, produced now if they do not exist yet."""
        if (spec.path, index) not in self._bundles:
            if isinstance(spec, LoadedEvidence):
                plan = spec.plans(Path())[index]  # reading evidence starts no run
            else:
                self._run.produce(spec, index)
                plan = self.plans(spec)[index]
            self._bundles[spec.path, index] = list(plan.source())
        return self._bundles[spec.path, index]

    def plans(self, spec: LoadedSpec) -> list[Plan]:
        return self._run.plans(spec)

    def add(self, plan: Plan, record: ScenarioRecord) -> None:
        self._announce()
        self._run.add(plan, record)

    def _announce(self) -> None:
        def collected() -> Announced:
            found = self._collected.values()
            plans = [plan for spec in found for plan in self.plans(spec)]
            return Announced(
                plans=plans,
                items={plan.scenario: self.item_names(plan) for plan in plans},
                studies=[spec.given for spec in found if isinstance(spec, LoadedStudy)],
            )

        self._run.announce(collected)

    def conclude(
        self, session: pytest.Session, ran: Collection[tuple[str, str]], problems: Sequence[str]
    ) -> None:
        """Build the record from the items that ran, and put its verdict in JUnit XML."""
        try:
            self._record = self._run.gather(ran, self.settings, problems, self.shipped_notes())
        except (InputError, OSError) as error:
            self._error = error
        if self._record:
            _follow_exit_status(self._record, session)
            junit.add_verdict(session, self._record)

    def close(self, session: pytest.Session) -> list[str]:
        """Write and seal the run, make pytest's exit code agree, and return the lines to print."""
        record = self._record
        try:
            if record:
                _follow_exit_status(record, session)  # another plugin may just have changed it
                self._run.write_gathered(record, self.settings, self.spec)
        except (InputError, OSError) as error:
            self._error = error
        finally:
            self._run.clean_up()
        if self._error or (record and not record.overall_passed):
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        if self._error:
            cause = f"the run could not be written: {message_of(self._error)}"
            junit.rewrite_as_failed(session, cause)
            return [f"ERROR: {cause}"]
        if record is None:
            return []
        report = path_from(self.directory / HTML_FILE, self.start)
        return [*summary_lines(record), f"Report: {report}"]


def _follow_exit_status(record: Record, session: pytest.Session) -> None:
    """A record is never green if pytest is red."""
    if session.exitstatus and record.overall_passed:
        interrupted = session.exitstatus == pytest.ExitCode.INTERRUPTED
        outside = "Something outside the audit failed in this pytest run."
        record.problems.append("The run was interrupted." if interrupted else outside)
