"""Options and hooks. Every pytest run imports this file, so it imports nothing heavy."""

import gc
import glob
import os
import re
import time
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from labtrust.spec_kinds import spec_kind
from pytest_labtrust.tracker import TRACKER, Tracker, is_worker

if TYPE_CHECKING:
    from pytest_labtrust.session import AuditSession

pytest_plugins = ["pytest_labtrust.fixtures", "pytest_labtrust.bundles"]

_YAML_KEY = re.compile(r"^\W{0,8}(\w+)\W?\s*:", re.MULTILINE | re.ASCII)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("labtrust", "compliance as tests")
    group.addoption(
        "--labtrust-spec",
        metavar="SPEC",
        action="append",
        default=[],
        help="a study or scenario; repeatable. With no path arguments, only these are collected",
    )
    group.addoption(
        "--labtrust-out", metavar="DIR", help="the run directory (default: output/runs/vNN)"
    )
    group.addoption(
        "--labtrust-trust", metavar="PATH", help="trusted signers, in place of the spec's"
    )
    group.addoption(
        "--labtrust-since", metavar="TIME", help="the first moment of the period to audit"
    )
    group.addoption(
        "--labtrust-until", metavar="TIME", help="the first moment after the period to audit"
    )
    group.addoption(
        "--labtrust-extends",
        metavar="RUN",
        help="a run or export that a ledger must still begin with (default: its last in output/)",
    )
    group.addoption(
        "--labtrust-jobs",
        metavar="N",
        type=int,
        help="processes for one audit (default: the machine's cores, if they help)",
    )
    group.addoption(
        "--labtrust-mutate",
        action="store_true",
        help="also tamper with copies of the evidence, and require the checks to notice",
    )
    parser.addini("labtrust_specs", "globs of specs that a plain pytest collects", type="args")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "labtrust: a check of a scenario or study condition")
    config.option.labtrust_started = time.time()
    config.stash[TRACKER] = Tracker(config, _session)
    config.pluginmanager.register(config.stash[TRACKER], "labtrust-tracker")
    if _only_specs(config):
        # No test of the user's runs, and what we allocate lives to the end, so collecting is waste.
        config.add_cleanup(partial(gc.set_threshold, *gc.get_threshold()))
        gc.set_threshold(200_000)
        gc.freeze()
    # Before other plugins are configured, since they may start their own reports in that folder.
    if config.option.labtrust_out and not is_worker(config):
        from pytest_labtrust.session import check_out

        check_out(config)


def _session(config: pytest.Config) -> "AuditSession":
    from pytest_labtrust.session import session_of

    return session_of(config)


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    options = ("trust", "since", "until", "extends", "jobs")
    named = any(config.getoption(f"labtrust_{name}") is not None for name in options)
    if named and not is_worker(config):
        _session(config).check_options()


def pytest_report_header(config: pytest.Config) -> list[str]:
    if not config.option.labtrust_spec:
        return []
    return [f"labtrust: {note}" for note in _session(config).shipped_notes()]


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    if _only_specs(session.config):
        session.config.args = []
        session.config.add_cleanup(gc.freeze)  # before pytest's own last collections


def pytest_collection_finish(session: pytest.Session) -> None:
    if _only_specs(session.config):
        gc.freeze()


def _only_specs(config: pytest.Config) -> bool:
    return bool(config.option.labtrust_spec and not config.option.file_or_dir)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    """Specs hang off the session, so no conftest.py beside a shipped one is ever loaded."""
    report = yield
    if isinstance(collector, pytest.Session) and (specs := named_specs(collector.config)):
        from pytest_labtrust.items import spec_collectors

        report.result += spec_collectors(collector, specs)
    return report


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml") or not parent.config.option.file_or_dir:
        return None
    asked_for = parent.session.isinitpath(file_path) and looks_like_a_spec(file_path)
    if not asked_for and str(file_path) not in configured_specs(parent.config):
        return None
    from pytest_labtrust.items import collector_of_file

    return collector_of_file(parent, file_path)


def named_specs(config: pytest.Config) -> list[str]:
    """Those of --labtrust-spec or, for a plain `pytest`, of the ini key."""
    if config.option.labtrust_spec or config.option.file_or_dir:
        return list(config.option.labtrust_spec)
    if not (specs := configured_specs(config)):
        return []
    from labtrust.files import path_from

    return [path_from(spec, config.invocation_params.dir) for spec in specs]


def looks_like_a_spec(path: Path) -> bool:
    """Other plugins collect YAML too. It is not parsed, so that a broken spec gets its error."""
    text = path.read_bytes().replace(b"\0", b"").decode("latin-1")  # without NULs, UTF-16 reads too
    return spec_kind(set(_YAML_KEY.findall(text))) is not None


def configured_specs(config: pytest.Config) -> list[str]:
    found = []
    for pattern in config.getini("labtrust_specs"):
        matched = sorted(glob.glob(pattern, root_dir=config.rootpath, recursive=True))  # noqa: PTH207
        if not matched:
            raise pytest.UsageError(
                f"{config.inipath}: labtrust_specs: nothing matches {pattern!r}"
            )
        found += [os.path.normpath(config.rootpath / name) for name in matched]
    return found
