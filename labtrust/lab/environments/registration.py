"""Registers the environment when Gymnasium is imported, whether before the laboratory or after.

Importing Gymnasium here would add NumPy's start-up and its own to every study and every worker.
"""

import sys
from copy import copy
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from labtrust.lab.environments import ENVIRONMENT_ID


def register_with_gymnasium() -> None:
    if gymnasium := sys.modules.get("gymnasium"):
        gymnasium.register(ENVIRONMENT_ID, "labtrust.lab.environments.gymnasium_env:LabEnv")
    else:
        sys.meta_path.insert(0, _GymnasiumFinder())


class _GymnasiumFinder:
    """Finds Gymnasium as the other finders would, and registers once its module has run."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != "gymnasium":
            return None
        others = (it.find_spec(name, path, target) for it in sys.meta_path if it is not self)
        spec = next(filter(None, others), None)
        if spec and (loader := spec.loader):
            spec.loader = copy(loader)  # Other modules may share the loader.

            def exec_module(module: ModuleType) -> None:
                loader.exec_module(module)
                sys.meta_path.remove(self)
                register_with_gymnasium()

            spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec
