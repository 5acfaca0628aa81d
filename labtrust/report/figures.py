"""A study's figures, ready to go inside the page."""

import base64
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from labtrust.audit.record import Record
from labtrust.errors import InputError
from labtrust.files import MIB, read_bytes

MAX_FIGURE_BYTES = 2 * MIB
MAX_FIGURES = 24


@dataclass(frozen=True)
class Figure:
    path: str
    source: str | None
    """A data URL, or None if the file cannot be shown. As an image, SVG runs and loads nothing."""


def figures(record: Record, directory: Path) -> list[Figure]:
    paths = dict.fromkeys(path for scenario in record.scenarios for path in scenario.figures)
    return [
        Figure(path, _data_url(directory.resolve(), path) if position < MAX_FIGURES else None)
        for position, path in enumerate(paths)
    ]


def _data_url(directory: Path, path: str) -> str | None:
    with suppress(InputError, ValueError, OSError, RuntimeError):  # the last is a loop of links
        file = (directory / path).resolve()
        if file.is_relative_to(directory) and file.suffix == ".svg":
            data = read_bytes(file, limit=MAX_FIGURE_BYTES)
            return f"data:image/svg+xml;base64,{base64.b64encode(data).decode()}"
    return None
