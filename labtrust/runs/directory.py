"""Where runs go, and the file that makes a folder one of ours."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from labtrust.errors import InputError
from labtrust.files import relative, write_file, write_json

if TYPE_CHECKING:
    from labtrust.audit.plan import Plan

OUTPUT = Path("output")
LATEST = OUTPUT / "latest"
RUN_FILE = "run.json"
RUN_FORMAT = 1
SEAL_FILE = "seal.dsse.json"

_NUMBERED = re.compile(r"v(\d+)")
_POINTER = "latest.txt"


def create_run(out: Path | None, project: Path | None = None, *, was_empty: bool = False) -> Path:
    """A new run directory: `out`, or else the next free number, which becomes the latest.

    `was_empty` says that the caller found `out` empty before other plugins put their reports in it.
    """
    if out is not None:
        (refuse_sealed if was_empty else refuse_used)(out)
        out.mkdir(parents=True, exist_ok=True)
        _claim(out)
        return out.absolute()
    runs = (project or Path.cwd()) / OUTPUT / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    taken = [int(match[1]) for name in os.listdir(runs) if (match := _NUMBERED.fullmatch(name))]  # noqa: PTH208
    for number in count(max(taken, default=0) + 1):
        directory = runs / f"v{number:02}"
        try:
            directory.mkdir()
        except FileExistsError:
            continue  # another run took it just now
        break
    _claim(directory)
    # At the start, so that a run that dies leaves no earlier verdict under `latest`.
    _point_latest_at(directory)
    return directory


def _claim(directory: Path) -> None:
    try:
        with (directory / RUN_FILE).open("x") as file:
            json.dump({"format": RUN_FORMAT, "plans": []}, file)
    except FileExistsError:
        raise InputError("another run is using this folder; choose another", directory) from None


def refuse_used(out: Path) -> None:
    refuse_sealed(out)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError("a run needs a new or empty folder, and this is not one", out)


def refuse_sealed(path: Path) -> None:
    path = path.resolve()
    for folder in (path, *path.parents):
        if (folder / SEAL_FILE).exists():
            cause = "this run is sealed, and is never written again; choose another folder"
            raise InputError(cause, folder)


def _point_latest_at(directory: Path) -> None:
    output = directory.parent.parent
    latest, pointer = output / LATEST.name, output / _POINTER
    target = directory.relative_to(output)
    if latest.is_dir() and not latest.is_symlink():
        if not pointer.exists():
            raise InputError("labtrust did not make this folder; move it away", latest)
        shutil.rmtree(latest)
    link = output / f".latest.{secrets.token_hex(4)}"
    try:
        link.symlink_to(target, target_is_directory=True)
    except OSError:
        latest.unlink(missing_ok=True)
        write_file(pointer, f"{target.as_posix()}\n")
    else:
        link.replace(latest)
        pointer.unlink(missing_ok=True)


def refresh_latest(directory: Path) -> None:
    """Where there are no symlinks, `latest` is a copy, which is made when the run is written."""
    output = directory.parent.parent
    latest = output / LATEST.name
    if (output / _POINTER).exists() and find_run(str(latest)).resolve() == directory.resolve():
        copy = shutil.copytree(directory, output / f".latest.{secrets.token_hex(4)}")
        shutil.rmtree(latest, ignore_errors=True)
        copy.replace(latest)


def find_run(text: str, start: Path = Path()) -> Path:
    """`vNN` and `latest` are runs under `output/`, unless a file here has that name."""
    path = start / text
    if not path.exists() and _NUMBERED.fullmatch(text):
        return start / OUTPUT / "runs" / text
    if not path.exists() and text == LATEST.name:
        path = start / LATEST
    pointer = path.parent / _POINTER
    if path.name == LATEST.name and not path.is_symlink() and pointer.exists():
        return path.parent / pointer.read_text("utf-8").strip()
    return path


def write_plans(directory: Path, plans: Iterable["Plan"]) -> None:
    from labtrust.audit.plan_paths import portable

    kept = [
        portable(plan).model_dump(mode="json", exclude_defaults=True)
        | {"root": relative(plan.root.resolve(), directory)}
        for plan in plans
    ]
    write_json(directory / RUN_FILE, {"format": RUN_FORMAT, "plans": kept})


def read_plans(directory: Path) -> list["Plan"]:
    from labtrust.audit.plan import Plan
    from labtrust.documents import read_json, require_format

    document = read_json(directory / RUN_FILE)
    require_format(document.data, RUN_FORMAT, document.file)
    plans = document.validate(list[Plan], document.data.get("plans"), "plans")
    return [plan.model_copy(update={"root": (directory / plan.root).resolve()}) for plan in plans]
