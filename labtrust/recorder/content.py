"""Any step's input or output, as plain JSON and as the bytes that are hashed."""

import os
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import PydanticSerializationError, to_jsonable_python

from labtrust.files import canonical_json, digest, file_digest
from labtrust.recorder import frames
from labtrust.recorder.names import RecordingError

T = TypeVar("T")
MAX_DEPTH = 150
"""Leaves room for the envelope, within the depth of JSON that an audit reads."""
BYTES = (bytes, bytearray, memoryview)
_SETTLED_SECONDS = 2
_MAX_BITS = 13_288
"""Python refuses to write a much longer number as text."""
_PANDAS_CELLS = {"NAType": False, "NaTType": False, "Interval": True, "Period": True}
"""Values that pydantic cannot convert, and whether each is more than a gap."""


class Handle:
    """A reference to recorded content; it does not hold the content."""


def content_bytes(value: object) -> bytes:
    """Bytes as they are, text as UTF-8, a path's file, and anything else as sorted JSON."""
    if isinstance(value, BYTES):
        return bytes(value)
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    if isinstance(value, Path):
        return value.read_bytes()
    return canonical_json(as_json(value))


def content_hash(value: object) -> str:
    if isinstance(value, Path):
        return _file_hash(value)
    return digest(content_bytes(value))


def _file_hash(path: Path) -> str:
    """A file is read again at each use, unless it has long been as it was."""
    status = path.stat()
    if time.time() - max(status.st_ctime, status.st_mtime) < _SETTLED_SECONDS:
        return file_digest(path)
    version = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return _settled_file_hash(os.fspath(path), version)


@lru_cache(maxsize=256)
def _settled_file_hash(path: str, version: tuple[int, ...]) -> str:
    return file_digest(path)


def as_json(value: object) -> Any:
    """A copy that holds only what JSON can."""
    return Copier().copy(value)


def checked_text(argument: str, text: T) -> T:
    """Refuse bad text at once. If it failed only at sealing, the whole case would be lost."""
    if text is not None:
        if not isinstance(text, str):
            raise RecordingError(f"`{argument}` must be text, found a {type(text).__name__}")
        if not text.isascii():
            as_json(text)
    return text


class Copier:
    """Copies a value into plain JSON, and notes what it met on the way."""

    def __init__(self, *, names_only: bool = False) -> None:
        self._names_only = names_only
        self.met_file = False
        self.met_bytes = False

    def copy(self, value: object) -> Any:
        try:
            return self._plain(value, MAX_DEPTH)
        except UnicodeEncodeError:
            raise RecordingError("cannot record text that is not valid Unicode") from None

    def _plain(self, value: Any, room: int) -> Any:
        if isinstance(value, str):
            return value if type(value) is str and value.isascii() else value.encode().decode()
        if value is None:
            return None
        if isinstance(value, int):
            if value.bit_length() > _MAX_BITS:
                raise RecordingError("cannot record a whole number of over 4,000 digits")
            return value
        if isinstance(value, float):
            return value if value - value == 0 else str(value)
        if (room := room - 1) < 0:
            cause = f"cannot record a value that holds itself or is over {MAX_DEPTH} levels deep"
            raise RecordingError(cause)
        plain = self._plain
        if (named := named_values(value)) is not None:
            copy = {}
            for key, item in named:
                name = key if type(key) is str and key.isascii() else plain(_key(key), room)
                copy[name] = plain(item, room)
            return _without_lost_keys(copy, named)
        if isinstance(value, (list, tuple)):
            return [plain(item, room) for item in value]
        if isinstance(value, set | frozenset):
            return sorted((plain(item, room) for item in value), key=canonical_json)
        if isinstance(value, Path):
            return self._file(value)
        if (frame := frames.as_frame(value)) is not None:
            columns = frames.columns_of(frame, names_only=self._names_only)
            copy = {_key(name): it if ready else plain(it, room) for name, it, ready in columns}
            return _without_lost_keys(copy, columns)
        return plain(self._converted(value), room)

    def _file(self, path: Path) -> str:
        self.met_file = True
        try:
            return f"sha256:{_file_hash(path)}"
        except OSError as error:
            cause = f"cannot hash the file of a Path: {error.strerror}"
            raise RecordingError(f"{cause}; to record only its name, give str(path)") from error

    def _converted(self, value: Any) -> Any:
        for method in ("tolist", "to_list", "to_pylist"):  # NumPy and its kin
            if hasattr(value, method):
                return getattr(value, method)()
        if (kind := type(value)).__module__.startswith("pandas") and kind.__name__ in _PANDAS_CELLS:
            return str(value) if _PANDAS_CELLS[kind.__name__] else None
        self.met_bytes |= isinstance(value, BYTES)
        if serializer := getattr(value, "__pydantic_serializer__", None):
            # A model's own JSON would give a Path's name.
            in_python = serializer.to_python(value, by_alias=True)
            if _holds_a_path(in_python):
                return in_python
        if not isinstance(value, Iterator):  # reading one would use it up
            try:
                return to_jsonable_python(value, bytes_mode="base64", fallback=self._array)
            except PydanticSerializationError:
                pass
        raise _unrecordable(value)

    def _array(self, value: Any) -> Any:
        if not hasattr(value, "tolist") and frames.as_frame(value) is None:
            raise _unrecordable(value)
        return self.copy(value)


def named_values(value: Any) -> Collection[tuple[object, object]] | None:
    """Names are kept wherever there are any, since fields are excluded and suppressed by name."""
    if type(value) is list:
        return None
    if isinstance(value, (dict, Mapping)):
        return value.items()
    if isinstance(value, Handle):
        raise RecordingError("an Artifact is not content; give its `value`, or `use` it in a step")
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return list(zip(value._fields, value, strict=True))
    if hasattr(type(value), "tolist"):
        if hasattr(value, "items"):  # a pandas Series
            return list(value.items())
        if names := getattr(getattr(value, "dtype", None), "names", None):  # a NumPy record
            return [(name, value[name]) for name in names]
    if is_dataclass(type(value)) and not hasattr(value, "__pydantic_serializer__"):
        return [(field.name, getattr(value, field.name)) for field in fields(value)]
    return None


def _without_lost_keys(copy: dict[Any, Any], named: Collection[object]) -> dict[Any, Any]:
    if len(copy) != len(named):
        raise RecordingError("cannot record a mapping in which two keys have the same text")
    return copy


def _holds_a_path(value: object) -> bool:
    if isinstance(value, dict | list | tuple | set | frozenset):
        return any(map(_holds_a_path, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Path)


def _key(key: object) -> str:
    if type(key) is str:
        return key
    if isinstance(key, Enum):
        return _key(key.value)
    return key.decode(errors="backslashreplace") if isinstance(key, bytes) else str(key)


def _unrecordable(value: object) -> RecordingError:
    return RecordingError(
        f"cannot hash a {type(value).__name__}; give bytes, text, a Path, an array, a table, "
        "a dataclass, a pydantic model or what JSON can hold"
    )
