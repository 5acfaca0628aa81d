"""Keeps track of which of our items ran, and ends the run. Under xdist, in the controller."""

import os
from collections.abc import Callable, Generator
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import pytest

_WORK = "labtrust_work"


def is_worker(config: pytest.Config) -> bool:
    """Whether this process is one of xdist's workers."""
    return hasattr(config, "workerinput")


class Ending(Protocol):
    """How a run ends: JUnit XML is written between these two calls."""

    def conclude(
        self, session: pytest.Session, ran: set[tuple[str, str]], problems: list[str]
    ) -> None: ...

    def close(self, session: pytest.Session) -> list[str]: ...


class Tracker:
    def __init__(self, config: pytest.Config, ending: Callable[[pytest.Config], Ending]) -> None:
        self._config, self._ending = config, ending
        self._ran: set[tuple[str, str]] = set()
        self._problems: list[str] = []
        self._closing_lines: list[str] = []
        self._may_have_work = False

    @cached_property
    def work(self) -> Path:
        """A scratch folder that all workers share. It is made only if something is audited."""
        import tempfile

        self._may_have_work = True
        given = getattr(self._config, "workerinput", {}).get(_WORK)
        return Path(given or Path(tempfile.gettempdir(), f"labtrust-{os.urandom(12).hex()}"))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_WORK] = str(self.work)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if error:
            self._problems.append(f"The worker {node.gateway.id} crashed or was interrupted.")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if judged := getattr(report, "labtrust", None):
            self._ran.add((judged["scenario"], judged["check"]))

    # As the innermost wrapper, it surrounds the writing of JUnit XML, which may be into the run,
    # and ends before the terminal's summary.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        if is_worker(self._config) or not self._may_have_work or not self.work.exists():
            return (yield)
        ending = self._ending(self._config)
        ending.conclude(session, self._ran, self._problems)
        yield
        self._closing_lines = ending.close(session)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._closing_lines:
            terminalreporter.section("labtrust")
            for line in self._closing_lines:
                terminalreporter.write_line(line)


TRACKER = pytest.StashKey[Tracker]()
