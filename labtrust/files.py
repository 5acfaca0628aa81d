"""Bounded reads and all-or-nothing writes."""

import json
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from labtrust.errors import InputError

MIB = 2**20
MAX_FILE_BYTES = 512 * MIB


def read_bytes(path: str | Path, name: str | None = None, limit: int = MAX_FILE_BYTES) -> bytes:
    """Read a regular file. Errors call it `name`, where users know it by one."""
    try:
        status = os.stat(path)  # noqa: PTH116 - called per file of every bundle
        if not stat.S_ISREG(status.st_mode):
            raise InputError("expected a file, found a folder or device", name or path)
        if status.st_size > limit:
            allowed = f"{limit // MIB} MiB ({limit:,} bytes)"
            cause = f"the file is {status.st_size:,} bytes; the limit is {allowed}"
            raise InputError(cause, name or path)
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            data = file.read(status.st_size + 1)  # spares a small file three system calls
            return data if len(data) == status.st_size else data + file.readall()
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", name or path) from error


def as_text(data: bytes, name: str | Path) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError("the text is not UTF-8; save the file as UTF-8", name, line) from error


def relative(path: Path, start: Path) -> str:
    """The way from `start` to `path` that the file system follows, whatever links lead there."""
    return Path(path_from(path.parent.resolve() / path.name, start.resolve())).as_posix()


def path_from(path: str | Path, start: str | Path = os.curdir) -> str:
    """A relative path, or an absolute one where there is none, as between two Windows drives."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)  # noqa: PTH100 - as relpath does, it follows no link


def as_shown(path: str | os.PathLike[str]) -> str:
    """A path for a report. An absolute one would tell the names of a user's folders."""
    return Path(path_from(Path(path))).as_posix() if Path(path).is_absolute() else str(path)


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def file_digest(path: str | Path) -> str:
    """The SHA-256 of a file of any size. Most are small, and hashlib's own buffer is large."""
    hashed = sha256()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - called for every file of a run
        while chunk := file.read(2**16):
            hashed.update(chunk)
    return hashed.hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open `path` for writing, so that it appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk names no file
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: bytes | str) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, value: object) -> None:
    write_file(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def canonical_json(value: object) -> bytes:
    """The sorted, compact JSON that PAC-AI and the laboratory hash. It is not RFC 8785."""
    return _CANONICAL.encode(value).encode()


_CANONICAL = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False, check_circular=False
)
