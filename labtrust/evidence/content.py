"""Any step's input or output, as the bytes that are hashed."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from labtrust.evidence.naming import RecordingError
from labtrust.files import canonical_json, digest


def content_bytes(value: object) -> bytes:
    """Bytes as they are, text as UTF-8, a path's file, and anything else as sorted JSON."""
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    if isinstance(value, Path):
        return value.read_bytes()
    return canonical_json(as_json(value))


def content_hash(value: object) -> str:
    if isinstance(value, Path):
        with value.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return digest(content_bytes(value))


def as_json(value: object) -> Any:
    """A copy that holds only what JSON can."""
    try:
        return _plain(value)
    except RecursionError:
        raise RecordingError("cannot record a value that holds itself or is this deep") from None
    except UnicodeEncodeError:
        raise RecordingError("cannot record text that is not valid Unicode") from None


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else value.encode().decode()
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if value - value == 0 else str(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        copy = {_plain(key if type(key) is str else str(key)): _plain(value[key]) for key in value}
        if len(copy) != len(value):
            raise RecordingError("cannot record a mapping in which two keys have the same text")
        return copy
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=canonical_json)
    if hasattr(value, "tolist"):  # NumPy and its kin
        return _plain(value.tolist())
    if not isinstance(value, Iterator):  # reading one would use it up
        try:
            return _plain(to_jsonable_python(value, bytes_mode="base64", fallback=_array))
        except PydanticSerializationError:
            pass
    raise _unrecordable(value)


def _array(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise _unrecordable(value)
    return value.tolist()


def _unrecordable(value: object) -> RecordingError:
    return RecordingError(
        f"cannot hash a {type(value).__name__}; give bytes, text, a Path, an array, "
        "a dataclass, a pydantic model or what JSON can hold"
    )
