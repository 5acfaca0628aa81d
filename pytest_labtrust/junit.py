"""Makes JUnit XML agree with the run's record, since CI servers and auditors read it alone."""

from contextlib import suppress
from functools import partial
from typing import Any

import pytest

from labtrust.audit.record import Record
from labtrust.report import overview
from labtrust.report.text import notes, summary_lines
from labtrust.wording import printable

_VERDICT = "labtrust_verdict"


def add_verdict(session: pytest.Session, record: Record) -> None:
    for junit in _writers(session):
        _add_properties(junit, record)
        if not record.overall_passed and not session.testsfailed:
            _add_failure(
                junit, "verdict", [str(overview.verdict(record)), "", *summary_lines(record)]
            )


def rewrite_as_failed(session: pytest.Session, cause: str) -> None:
    """The file is written before the run, so that it can be sealed. The run may then fail."""
    for junit in _writers(session):
        junit.global_properties = [it for it in junit.global_properties if it[0] != _VERDICT]
        junit.add_global_property(_VERDICT, f"FAILED: {cause}")
        _add_failure(junit, "run", [cause])
        with suppress(OSError):  # as when the disk is full, which the terminal has been told
            junit.pytest_sessionfinish()


def _writers(session: pytest.Session) -> list[Any]:
    plugins = session.config.pluginmanager.get_plugins()
    return [plugin for plugin in plugins if hasattr(plugin, "add_global_property")]


def _add_properties(junit: Any, record: Record) -> None:
    """They go on the suite, since a property on a test case breaks Jenkins' schema."""
    properties = [
        (_VERDICT, str(overview.verdict(record))),
        ("labtrust_examined", overview.examined(record)),
        ("labtrust_as_of", record.as_of.isoformat()),
        *(("labtrust_problem", problem) for problem in record.problems),
        *(("labtrust_note", note) for note in notes(record)),
    ]
    for name, value in properties:
        junit.add_global_property(name, printable(value))


def _add_failure(junit: Any, name: str, lines: list[str]) -> None:
    """A run can fail with no failed item, as when all is waived. The file must not be green."""
    report = partial(pytest.TestReport, f"labtrust::{name}", ("labtrust", None, name), {})
    junit.pytest_runtest_logreport(report("failed", "\n".join(lines), "call"))
    junit.pytest_runtest_logreport(report("passed", None, "teardown"))
