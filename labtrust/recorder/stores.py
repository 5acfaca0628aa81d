"""Where a case's parts are kept: in a folder, or in a ledger."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Protocol

from labtrust.evidence.keys import Signer
from labtrust.ledger.entries import Dates
from labtrust.ledger.errors import PartTakenError
from labtrust.ledger.store import Ledger
from labtrust.recorder.folder_store import FolderStore
from labtrust.recorder.names import RecordingError
from labtrust.recorder.parts import Buffer

Folder = str | os.PathLike[str]
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/")
"""A Path turns `s3://bucket` into `s3:/bucket`. One letter before the colon is a drive."""


class Store(Protocol):
    @property
    def place(self) -> Path | str:
        """What an error calls it."""

    def require_unused(self) -> None: ...

    def add(self, number: int, files: Mapping[str, bytes], dates: Dates | None, /) -> None:
        """Store a part durably, unless another has its number. Adding it again is harmless."""

    def count(self) -> int:
        """How many parts the case has. It is an InputError if there is none, or one is missing."""

    def read(self, name: str) -> Buffer: ...


class LedgerStore:
    def __init__(self, ledger: Ledger, case: str, signer: Signer) -> None:
        self._ledger, self._case, self._signer = ledger, case, signer

    @property
    def place(self) -> str:
        return f"{self._ledger!r}, case {self._case}"

    def require_unused(self) -> None:
        try:
            self._ledger.require_unused(self._case)
        except PartTakenError as error:
            raise RecordingError(error.cause, error.file) from None

    def add(self, number: int, files: Mapping[str, bytes], dates: Dates | None) -> None:
        try:
            self._ledger.append(self._case, number, files, self._signer, dates)
        except PartTakenError as error:
            raise RecordingError(f"{error.cause}; resume the recording again", error.file) from None

    @cached_property
    def _parts(self) -> list[dict[str, bytes]]:
        return self._ledger.parts(self._case)

    @cached_property
    def _files(self) -> dict[str, bytes]:
        return {name: data for files in self._parts for name, data in files.items()}

    def count(self) -> int:
        return len(self._parts)

    def read(self, name: str) -> Buffer:
        return self._files.get(name, b"")


def folder_store(folder: Folder) -> FolderStore:
    if url := _URL.match(os.fspath(folder)):
        raise RecordingError(
            f"expected a local folder, found a {url[1]}: URL; to keep evidence in a database, "
            'give the recorder a ledger, such as labtrust.Ledger("postgresql://...")'
        )
    return FolderStore(Path(folder))
