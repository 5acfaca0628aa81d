"""A spec as pytest nodes: one item for each scenario, or condition, and check."""

import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from labtrust.audit.plan import Plan
from labtrust.audit.record import FAILING, ScenarioRecord
from labtrust.commands.specs import LoadedSpec, find_spec
from labtrust.errors import InputError
from labtrust.files import path_from
from labtrust.report.text import excuse_text, failure_text
from labtrust.wording import printable
from pytest_labtrust.session import message_of, session_of

_KEYWORDS = {"integrity": "signature"}
_SELECTED = pytest.StashKey[dict[str, set[str]]]()
_MARKERS = pytest.StashKey[set[str]]()


def spec_collectors(session: pytest.Session, specs: Sequence[str]) -> list["SpecCollector"]:
    start = session.config.invocation_params.dir
    by_path: dict[Path, str] = {}
    for given in specs:
        by_path.setdefault(_path_of(given, start), given)
    named = [path for path in by_path if not session.isinitpath(path)]
    names = Counter(path.name for path in by_path)
    return [_collector(session, path, by_path[path], names[path.name] > 1) for path in named]


def collector_of_file(parent: pytest.Collector, path: Path) -> "SpecCollector | None":
    config = parent.config
    start = config.invocation_params.dir
    by_option = (_path_of(given, start) for given in config.option.labtrust_spec)
    if path in by_option and not parent.session.isinitpath(path):
        return None
    return _collector(parent, path, path_from(path, start))


def _path_of(given: str, start: Path) -> Path:
    with suppress(InputError):  # collecting it gives the message
        return find_spec(given, start)
    return start / given


def _collector(
    parent: pytest.Collector, path: Path, given: str, name_is_shared: bool = False
) -> "SpecCollector":
    # An option's value can move rootdir, so ids do not depend on it.
    start = parent.config.invocation_params.dir
    is_here = path.is_relative_to(start) and (start / given).exists()
    nodeid = Path(path_from(path, start)).as_posix() if is_here or name_is_shared else path.name
    return SpecCollector.from_parent(parent, name=path.name, path=path, nodeid=nodeid, given=given)


class SpecCollector(pytest.Collector):
    """Not a pytest.File: --lf finds those under rootdir, and skips one that lies elsewhere."""

    def __init__(self, *, given: str, **node: Any) -> None:
        super().__init__(**node)
        self.given = given
        if not self.config.pluginmanager.is_registered(ItemHooks):
            self.config.pluginmanager.register(ItemHooks)

    def collect(self) -> Iterator[pytest.Item]:
        session = session_of(self.config)
        try:
            spec = session.spec(self.given)
            plans = spec.plans(Path())
        except (InputError, OSError) as error:
            raise self.CollectError(message_of(error)) from None
        session.collected(spec)
        for index, plan in enumerate(plans):
            for check in session.item_names(plan):
                name = _condition_prefix(plan) + check
                item = CheckItem.from_parent(
                    self, name=name, audit=(spec, index, plan.scenario, check)
                )
                kind = check if check in plan.checks else check.partition("_")[0]
                control = ["negative_control"] if check in plan.expect_failure else []
                for marker in ("labtrust", kind, *control):
                    item.add_marker(_declared(self.config, marker))
                item.extra_keyword_matches.update([plan.scenario, _KEYWORDS.get(check, check)])
                yield item


def _condition_prefix(plan: Plan) -> str:
    """Part of the item's own name, since pytest cannot select a node below one with brackets."""
    if plan.kind != "condition":
        return ""
    # Reports show ids unescaped, so a label keeps only harmless characters.
    label = re.sub(r"[^\w.=+-]+", "_", plan.label or "")
    return f"{plan.scenario.rpartition('/')[2]}[{label}]::"


def _declared(config: pytest.Config, marker: str) -> str:
    known = config.stash.setdefault(_MARKERS, {"labtrust"})
    # A check that is called `skip` or `xfail` must not switch itself off.
    marker = f"{marker}_check" if marker in ("skip", "skipif", "xfail") else marker
    if marker not in known:
        known.add(marker)
        config.addinivalue_line("markers", f"{marker}: labtrust items of this kind")
    return marker


class CheckItem(pytest.Item):
    def __init__(self, *, audit: tuple[LoadedSpec, int, str, str], **node: Any) -> None:
        super().__init__(**node)
        self._spec, self._index, self.scenario, self.check = audit
        self.record: ScenarioRecord | None = None

    def runtest(self) -> None:
        try:
            session, selected = session_of(self.config), _selected(self.session)
            session.simulate(self._spec, selected)
            checks = selected.get(self.scenario, {self.check})
            self.record = session.audited(self._spec, self._index, checks)
        except (InputError, OSError) as error:
            pytest.exit(f"labtrust: {message_of(error)}", pytest.ExitCode.INTERRUPTED)
        result = self.record.checks[self.check]
        if result.outcome in FAILING:
            pytest.fail(failure_text(self.record, self.check, named=False))
        if result.outcome == "not_applicable":
            pytest.skip(printable(result.message))
        if not result.passed:
            pytest.xfail(excuse_text(self.record, self.check))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        """The findings alone: a traceback would show nothing, and is slow to format."""
        if excinfo.errisinstance(pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def _initrequest(self) -> None:
        """Plugins that retry a test call this to reset its fixtures. A check has none."""

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.scenario}::{self.check}"


def _selected(session: pytest.Session) -> dict[str, set[str]]:
    if _SELECTED not in session.stash:
        session.stash[_SELECTED] = {}
        for item in session.items:
            if isinstance(item, CheckItem):
                session.stash[_SELECTED].setdefault(item.scenario, set()).add(item.check)
    return session.stash[_SELECTED]


class ItemHooks:
    @staticmethod
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
        """What the controller needs rides on the report, as plain JSON types."""
        report = yield
        if isinstance(item, CheckItem) and item.record and report.when == "call":
            report.labtrust = {"scenario": item.scenario, "check": item.check}
            if item.config.getoption("htmlpath", None):
                from pytest_html import extras

                from labtrust.report.html import findings_html

                shown = extras.html(findings_html(item.record, item.check))
                report.extras = [*getattr(report, "extras", []), shown]
        return report
