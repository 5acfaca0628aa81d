"""The files that lie with the evidence and were not read, so that a report can name them."""

import glob
import os
import posixpath
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import Path
from typing import Any

from labtrust.audit.plan import Plan
from labtrust.audit.record import Input
from labtrust.files import path_from
from labtrust.rules.evidence import Identifiers
from labtrust.wording import printable

MAX_NAMED = 200


class UnreadFiles:
    """Hidden files are passed over, and so are the folders of bundles outside the period."""

    def __init__(self, plan: Plan) -> None:
        self._root, self._evidence = str(plan.root), plan.evidence
        # What a run produces lies among its own reports, and a ledger has no folder.
        self._applies = plan.kind == "evidence" and not plan.evidence.ledger
        self._names: list[str] = []
        self._more = 0

    def add_bundle(self, folder: str, inputs: Iterable[tuple[str, str]]) -> None:
        if self._applies and self._evidence.each:
            self._add(self._unread(folder, {name for name, _ in inputs}))

    def fields(self, inputs: Collection[Input], identifiers: Identifiers) -> dict[str, Any]:
        """For the scenario's record. Ask once, after the last bundle."""
        evidence, read = self._evidence, {file.path for file in inputs}
        places = list(evidence.each)
        if self._applies and places:
            self._add(dict.fromkeys(it for each in places for it in self._strays(each, read)))
        elif self._applies:
            files = (file.path for file in inputs if file.role == "evidence")
            places = sorted({posixpath.dirname(file) or "." for file in files})
            self._add(it for place in places for it in self._unread(place, read, deep=False))
        elif evidence.ledger:
            places = [evidence.ledger.path] if evidence.ledger.path else []
        return {
            "folder": printable(Path(path_from(self._root)).as_posix()),
            "places": places[:MAX_NAMED],
            "unread_files": [identifiers.masked(printable(name)) for name in self._names],
            "more_unread_files": self._more,
        }

    def _add(self, names: Iterable[str]) -> None:
        for name in names:
            if len(self._names) < MAX_NAMED:
                self._names.append(name)
            else:
                self._more += 1

    def _unread(self, folder: str, read: Collection[str], *, deep: bool = True) -> Iterator[str]:
        for name, is_folder in self._entries(folder):
            if not is_folder and name not in read:
                yield name
            elif is_folder and deep and not self._is_taken(name, whole=True):
                yield from self._unread(name, read)

    def _strays(self, pattern: str, read: Collection[str]) -> Iterator[str]:
        """What lies beside the bundles' folders, and is not one."""
        steps = posixpath.normpath(pattern).split("/")
        fixed = list(takewhile(lambda step: not glob.has_magic(step), steps))
        for name, is_folder in self._entries("/".join(fixed)) if fixed != steps else ():
            if not is_folder and name not in read:
                yield name
            elif is_folder and not self._is_taken(name):
                yield f"{name}/"

    def _is_taken(self, folder: str, *, whole: bool = False) -> bool:
        """Whether a pattern of `each` leads through the folder or, if `whole`, ends at it."""
        steps = folder.split("/")
        for pattern in self._evidence.each:
            wanted = posixpath.normpath(pattern).split("/")
            fits = len(steps) == len(wanted) or "**" in wanted or not whole
            if fits and all(map(fnmatch, steps, wanted)):
                return True
        return False

    def _entries(self, folder: str) -> list[tuple[str, bool]]:
        prefix = "" if folder in ("", ".") else f"{folder}/"
        with suppress(OSError), os.scandir(posixpath.join(self._root, folder)) as entries:
            visible = (entry for entry in entries if entry.name[0] != ".")
            return sorted((prefix + it.name, it.is_dir(follow_symlinks=False)) for it in visible)
        return []
