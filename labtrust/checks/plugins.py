"""Runs the Python files in which a project defines its own checks."""

import runpy
from pathlib import Path

from labtrust.errors import InputError
from labtrust.files import read_bytes

_loaded: dict[Path, bytes] = {}


def load(path: Path) -> None:
    path = path.resolve()
    source = read_bytes(path)
    if _loaded.get(path) == source:
        return
    try:
        runpy.run_path(str(path), run_name=f"labtrust_plugin_{len(_loaded)}")
    except InputError as error:
        raise InputError(error.cause, error.file or path, error.line) from error
    except Exception as error:  # a user's code may raise anything
        raise InputError(f"importing it raised {type(error).__name__}: {error}", path) from error
    _loaded[path] = source


def loaded() -> list[Path]:
    """What a worker process must load, to know the same checks."""
    return [path for path in _loaded if path.exists()]
