"""A value as it was when it was recorded: its hash, its fields, and whether it has changed."""

import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from labtrust.evidence.fields import Fields, fields_in, json_in
from labtrust.evidence.sameness import MAX_WORD, is_commonplace
from labtrust.files import canonical_json, digest
from labtrust.recorder.content import BYTES, Copier, as_json, content_bytes, content_hash
from labtrust.rules.evidence import ArtifactTypes

MAX_SHORT_TEXT = 64
_RAW, _TEXT_OR_BYTES = (Path, *BYTES), (str, *BYTES)
_IMMUTABLE = (str, bytes, int, float, type(None))


class Snapshot:
    """It is needed only while a value is recorded. What lasts is its `Watch`."""

    def __init__(self, value: object) -> None:
        self.value = value
        self.is_raw = isinstance(value, _RAW)
        """Whether it is bytes or a file, whose hash is never keyed."""
        self._copier = Copier()
        self.data: bytes | None = None
        """The bytes that are hashed. A file's are not held."""
        self.plain: Any = None
        """As plain JSON. For text and bytes, it is the JSON that they hold, or else the text."""
        if isinstance(value, _TEXT_OR_BYTES):
            self.data = content_bytes(value)
            self.plain = _read(value if isinstance(value, str) else self.data)
        elif not isinstance(value, Path):
            self.plain = self._copier.copy(value)
            self.data = canonical_json(self.plain)
        self.sha256 = content_hash(value) if self.data is None else digest(self.data)

    @property
    def is_commonplace(self) -> bool:
        if self.is_raw and self.plain is None:
            return self.data == b""
        return is_commonplace(self.plain)

    @property
    def is_lone(self) -> bool:
        """Whether it is one short value, which could be found by hashing guesses."""
        if self.is_raw or isinstance(self.plain, (dict, list)) or self.plain in (None, ""):
            return False
        return len(str(self.plain)) <= MAX_SHORT_TEXT

    def fields(self, types: ArtifactTypes) -> Fields:
        if self.is_commonplace:
            return Fields(complete=True)
        return _fields(self.value, self.plain, self._copier, types)

    def watch(self) -> "Watch":
        return Watch(self.value, self.sha256, quick=not self._copier.met_file)


class Watch:
    """Tells whether a value still has the content that was hashed."""

    def __init__(self, value: object, sha256: str, *, quick: bool) -> None:
        self.value, self._sha256 = value, sha256
        self._fingerprint = _fingerprint(value) if quick else None

    def changed(self) -> bool:
        value = self.value
        if isinstance(value, _IMMUTABLE):
            return False
        if isinstance(value, Path) and not value.exists():
            return False  # nothing else can be read from it
        if self._fingerprint is not None and self._fingerprint == _fingerprint(value):
            return False
        return content_hash(value) != self._sha256


class FactsWatch(NamedTuple):
    """The same for facts, of which the recorder holds a copy anyway."""

    value: Any
    plain: Any

    def changed(self) -> bool:
        return bool(as_json(self.value) != self.plain)


def fields_of(value: object, types: ArtifactTypes) -> Fields:
    copier = Copier(names_only=True)
    return _fields(value, copier.copy(value), copier, types)


def _fields(value: object, plain: Any, copier: Copier, types: ArtifactTypes) -> Fields:
    names, complete, _ = fields_in(plain, types)
    if hasattr(type(value), "dtype") and isinstance(name := getattr(value, "name", None), str):
        # One column of a table. The keys of a pandas Series may be only its row numbers.
        names, complete = frozenset({name, *(it for it in names if not it.isdecimal())}), True
    return Fields(names, complete and not copier.met_file and not copier.met_bytes)


def _read(content: str | bytes) -> Any:
    if isinstance(content, str):
        return json_in(content) or content
    if len(content) <= MAX_WORD or content[:64].lstrip().startswith((b"{", b"[")):
        with suppress(UnicodeError):
            return _read(content.decode())
    return None


def _fingerprint(value: object) -> int | None:
    """Pickling is many times quicker than sorted JSON. Equal pickles have equal content."""
    if type(value) in (dict, list) or hasattr(type(value), "shape"):
        with suppress(Exception):  # whatever cannot be pickled is hashed again
            return hash(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    return None
