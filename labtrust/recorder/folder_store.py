"""Keeps a case's parts in a folder. A part appears whole or not at all, and is never replaced.

A new case is written under a hidden name, and renamed. To add to a folder that exists, a writer
renames its files into a hidden claim for that part's number, which only one writer can do. Anyone
may then move them into place, the envelope last, so the work of a killed writer gets finished.
"""

# Every case is written through here, and pathlib would cost more than the calls themselves.
# ruff: noqa: PTH102, PTH104, PTH106, PTH118, PTH120, PTH123, PTH208
import errno
import mmap
import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from labtrust.errors import InputError
from labtrust.evidence.format import CLAIM_PREFIX, CONTENT_FOLDER, PART_FILE, file_names, suffix
from labtrust.recorder.names import RecordingError

SEALED_FIRST = "another recorder sealed this part first; resume the recording again"
_MAPPED_FROM_BYTES = 256 * 1024
_OPEN_AT_ONCE = 16
_TAKEN = (errno.ENOTEMPTY, errno.EEXIST)


class FolderStore:
    def __init__(self, folder: Path) -> None:
        self.place = folder.absolute()

    def require_unused(self) -> None:
        if self.place.exists():
            self._finish(1)
            if any((self.place / name).exists() for name in file_names(1)):
                cause = "the folder holds a recording; use a new folder, or Recorder.resume"
                raise RecordingError(f"{cause} to add to it", self.place)

    def add(self, number: int, files: Mapping[str, bytes], _dates: object = None) -> None:
        """Adding the same part again does nothing, so a seal that was cut short can be repeated."""
        if os.path.lexists(self.place) or not self._create(files):
            name, graph = file_names(number)
            self._finish(number)
            if not (self.place / name).exists():
                if (self.place / graph).exists() and not self._claim(number).exists():
                    self._refuse_orphan(name, graph)
                self._extend(number, files)
            if (self.place / name).read_bytes() != files[name]:
                raise RecordingError(SEALED_FIRST, self.place / name)

    def _refuse_orphan(self, envelope: str, graph: str) -> None:
        if not (self.place / envelope).exists():  # another writer may have just finished
            raise RecordingError(f"{graph} is there without its {envelope}", self.place)

    def _create(self, files: Mapping[str, bytes]) -> bool:
        """False if the folder came into being meanwhile."""
        missing, existing = [], os.path.dirname(self.place)
        while not os.path.lexists(existing):
            missing.append(existing)
            existing = os.path.dirname(existing)
        staging = f"{existing}/.{_token()}.partial"
        try:
            _write(staging, files)
            if missing:  # made last, since an audit would take an empty one for a lost case
                self.place.parent.mkdir(parents=True, exist_ok=True)
            os.rename(staging, self.place)
        except BaseException as error:
            shutil.rmtree(staging, ignore_errors=True)
            for folder in missing:
                with suppress(OSError):
                    os.rmdir(folder)
            if isinstance(error, OSError) and error.errno in _TAKEN and self.place.is_dir():
                return False
            raise
        for folder in (*missing, existing):
            _sync(folder)
        return True

    def _extend(self, number: int, files: Mapping[str, bytes]) -> None:
        token = _token()
        staging = self.place / f".{token}.partial"
        try:
            staging.mkdir()
            _write(staging / token, files)
            try:
                staging.rename(self._claim(number))
            except OSError as error:
                if error.errno not in _TAKEN:
                    raise
            self._finish(number)
        except BaseException:
            self._withdraw(number, token)
            raise
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _claim(self, number: int) -> Path:
        return self.place / f"{CLAIM_PREFIX}{suffix(number)}"

    def _finish(self, number: int) -> None:
        """Move a claimed part into place, or discard it if another got there first."""
        claim, (envelope, graph) = self._claim(number), file_names(number)
        # Listed before the envelope is looked for, so a later claim is not taken for the first.
        for staged in (claim / token for token in _listed(claim)):
            if not (self.place / envelope).exists() and (staged / envelope).exists():
                kept = [f"{CONTENT_FOLDER}/{name}" for name in _listed(staged / CONTENT_FOLDER)]
                if kept:
                    (self.place / CONTENT_FOLDER).mkdir(exist_ok=True)
                for name in (*kept, graph, envelope):
                    with suppress(FileNotFoundError):  # another finisher moved it
                        (staged / name).replace(self.place / name)
                if kept:
                    _sync(self.place / CONTENT_FOLDER)
                _sync(self.place)
            shutil.rmtree(staged, ignore_errors=True)
        with suppress(OSError):
            claim.rmdir()

    def _withdraw(self, number: int, token: str) -> None:
        staged, (envelope, graph) = self._claim(number) / token, file_names(number)
        with suppress(OSError):
            (staged / envelope).unlink()  # if it has gone, the part is in place
            if not (staged / graph).exists():
                (self.place / graph).unlink()
        shutil.rmtree(staged, ignore_errors=True)
        with suppress(OSError):
            staged.parent.rmdir()

    def count(self) -> int:
        """How many parts there are. One that a killed writer left half moved is finished first."""
        present = set(filter(PART_FILE.fullmatch, _listed(self.place)))
        count = sum(name.endswith(".json") for name in present)
        if self._claim(count + 1).exists() or any(it not in present for it in file_names(count)):
            self._finish(count + 1)
            present = set(filter(PART_FILE.fullmatch, _listed(self.place)))
        if not present:
            raise InputError("the folder holds no sealed recording to continue", self.place)
        names = [file_names(number + 1) for number in range((len(present) + 1) // 2)]
        missing = [name for pair in names for name in pair if name not in present]
        if missing == [names[-1][0]]:  # a writer may be moving it now
            self._finish(len(names))
        if missing := [name for name in missing if not (self.place / name).exists()]:
            cause = f"{missing[0]} is missing, so the recording cannot be continued"
            if missing == [names[-1][0]]:
                cause += f"; if sealing was interrupted, delete {names[-1][1]}"
            raise InputError(cause, self.place)
        return len(names)

    def read(self, name: str) -> bytes | mmap.mmap:
        """A large file is mapped, so that only what is looked at is read."""
        try:
            with open(os.path.join(self.place, name), "rb", buffering=0) as file:
                if os.fstat(file.fileno()).st_size < _MAPPED_FROM_BYTES:
                    return file.readall()
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError as error:
            raise InputError.of(error) from error


def _token() -> str:
    return os.urandom(8).hex()


def _listed(folder: Path) -> list[str]:
    with suppress(FileNotFoundError, NotADirectoryError):
        return os.listdir(folder)
    return []


def _write(folder: Path | str, files: Mapping[str, bytes]) -> None:
    folders = [folder, f"{folder}/{CONTENT_FOLDER}"] if len(files) > 2 else [folder]
    for made in folders:
        os.mkdir(made)
    waiting = list(files.items())
    for start in range(0, len(waiting), _OPEN_AT_ONCE):
        # Files that go to the disk together wait for it once.
        with ExitStack() as opened:
            written = []
            for name, data in waiting[start : start + _OPEN_AT_ONCE]:
                written.append(file := opened.enter_context(open(f"{folder}/{name}", "xb", 0)))
                rest = memoryview(data)
                while rest:
                    rest = rest[file.write(rest) :]
                if hasattr(os, "posix_fadvise"):  # on Linux this starts the write
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            for file in written:
                os.fsync(file)
    for made in reversed(folders):
        _sync(made)


def _sync(folder: Path | str) -> None:
    """Make a folder's list of names durable. Some systems cannot, and do it themselves."""
    with suppress(PermissionError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)
