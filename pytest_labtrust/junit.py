"""Makes JUnit XML agree with the run's record, since CI servers and auditors read it alone."""

from typing import Any

import pytest

from labtrust.audit.record import Record
from labtrust.report import overview
from labtrust.report.text import notes, summary_lines
from labtrust.wording import printable

_NAME = "labtrust::verdict"


def add_verdict(session: pytest.Session, record: Record) -> None:
    for plugin in session.config.pluginmanager.get_plugins():
        if hasattr(plugin, "add_global_property"):
            _add_properties(plugin, record)
            if not record.overall_passed and not session.testsfailed:
                _add_failure(plugin, record)


def _add_properties(junit: Any, record: Record) -> None:
    """They go on the suite, since a property on a test case breaks Jenkins' schema."""
    properties = [
        ("verdict", str(overview.verdict(record))),
        ("examined", overview.examined(record)),
        ("as_of", record.as_of.isoformat()),
        *(("problem", problem) for problem in record.problems),
        *(("note", note) for note in notes(record)),
    ]
    for name, value in properties:
        junit.add_global_property(f"labtrust_{name}", printable(value))


def _add_failure(junit: Any, record: Record) -> None:
    """A run can fail with no failed item, as when all is waived. The file must not be green."""
    text = "\n".join([str(overview.verdict(record)), "", *summary_lines(record)])
    location = "labtrust", None, _NAME
    junit.pytest_runtest_logreport(pytest.TestReport(_NAME, location, {}, "failed", text, "call"))
    junit.pytest_runtest_logreport(
        pytest.TestReport(_NAME, location, {}, "passed", None, "teardown")
    )
