import sys

import pytest
from _pytest.pytester import SysModulesSnapshot


@pytest.fixture(autouse=True, scope="package")
def _libraries_stay_imported(tmp_path_factory):
    """pytester unloads all that a run imported, and libraries break when they are half reloaded."""
    scratch = str(tmp_path_factory.getbasetemp())

    def forget_test_modules(snapshot):
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(scratch):
                del sys.modules[name]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SysModulesSnapshot, "restore", forget_test_modules)
        yield
