import os
import sys
from importlib.util import find_spec
from pathlib import Path

# On Python 3.11 its import replaces the finder of package metadata. Were that to happen first
# inside pytester, which restores the finders, no later test would find any package.
import pyshacl  # noqa: F401
import pytest
from _pytest.pytester import SysModulesSnapshot

pytest_plugins = ["pytester"]
pytest.register_assert_rewrite("tests.checks.tables")

if find_spec("hypothesis"):  # `make demo` loads this file too, and installs no test tools
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "quick",
        max_examples=40,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
    )
    settings.register_profile(
        "thorough", settings.get_profile("quick"), max_examples=2000, derandomize=False
    )
    settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# Test tools bring these. One is slow to load, and a test that wants the other asks for it.
UNWANTED_PLUGINS = "-p no:langsmith_plugin -p no:pytest-retry"
OUTSIDE_DATA = Path(__file__).resolve().parent.parent / "shared" / "data"


@pytest.fixture(scope="session")
def outside_data():
    """Files that other tools wrote. They are not ours to ship, so their tests skip without them."""
    if not OUTSIDE_DATA.is_dir():
        pytest.skip("the outside test data is not beside this checkout")
    return OUTSIDE_DATA


@pytest.fixture(autouse=True)
def _own_project(tmp_path, monkeypatch):
    """Each test runs in an empty project, so none sees a developer's key or runs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_ADDOPTS", UNWANTED_PLUGINS)
    monkeypatch.delenv("LABTRUST_SIGNING_KEY", raising=False)
    monkeypatch.delenv("LABTRUST_SIGNER", raising=False)
    monkeypatch.delenv("LABTRUST_REPRO_SMOKE", raising=False)


@pytest.fixture(scope="session", autouse=True)
def _shared_work_is_done_both_ways():
    """Every bundle of every test gets a stand-in, whose results must equal its own."""
    from labtrust.evidence.structure import sharing

    shortcut = sharing.SharedWork.result

    def both_ways(self, bundle, key, work, faults):
        result = shortcut(self, bundle, key, work, faults)
        assert result == work(bundle)
        return result

    both_ways.shortcut = shortcut
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "SIGHTINGS", 1)
        patch.setattr(sharing.SharedWork, "result", both_ways)
        yield


@pytest.fixture(scope="session", autouse=True)
def _keep_libraries_loaded(tmp_path_factory):
    """pytester unloads all that a run imported, and NumPy cannot be loaded twice."""
    scratch = str(tmp_path_factory.getbasetemp())

    def unload_test_files(_):
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(scratch):
                del sys.modules[name]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SysModulesSnapshot, "restore", unload_test_files)
        yield


@pytest.fixture
def pytester(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", UNWANTED_PLUGINS)  # pytester has just removed it
    return pytester
