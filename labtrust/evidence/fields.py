"""The names of an entity's keys and columns: finding them in data, and stating them in a graph.

A key can be a person's name, so only the names that policy knows are stated in clear. The rest go
into one literal: a salt, an id of policy's names, and a hash for each field. A hash is followed by
those of policy's names that the field's name holds, as in `3fa1c2d4e5b6:age` for `patient_age`,
and by the hashes of its stems.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

from labtrust.documents import parse_json
from labtrust.errors import InputError
from labtrust.evidence.format import FIELD_HASHES
from labtrust.evidence.vocabulary import FIELD, FIELDS_RECORDED
from labtrust.evidence.writer import word
from labtrust.rdf.terms import Term, literal
from labtrust.rules.evidence import ArtifactTypes, Identifiers, folded

MAX_HASHED_FIELDS = 10_000
_NAMING_KEYS = frozenset(
    ["predicate", "name", "key", "field", "feature", "attribute", "type", "variable"]
)
_INDEX = re.compile(r"index(\.\d+)?")
"""An unnamed pandas index, as the recorder and `reset_index` call it."""
_MAX_STEM_WORDS = 4
_CONTENT_KEYS = ("object", "value", "values", "range")
_CONTAINERS = frozenset([dict, list])
_JSON_IN_TEXT = re.compile(r"\s*+(?:```\w*+\s*+)?([{\[].*[}\]])[\s`]*+", re.DOTALL)
_RECORDED = (FIELDS_RECORDED, literal(True))


class Fields(NamedTuple):
    names: frozenset[str] = frozenset()
    complete: bool = False
    """Whether these are all. Text, a file or a bare array may hold more than can be seen."""
    hashed: tuple[str, ...] = ()
    """More names, as an earlier part stated them."""

    def joined(self, other: "Fields") -> "Fields":
        complete = self.complete and other.complete
        return Fields(self.names | other.names, complete, self.hashed + other.hashed)


class HashedFields(NamedTuple):
    salt: str
    known: str
    """The `names_id` of the policy under which they were recorded."""
    fields: dict[str, list[str]]
    """For each field's hash, policy's names that it holds, and the hashes of its stems."""

    @classmethod
    def parse(cls, text: str) -> "HashedFields":
        salt, known, *entries = text.split() + ["", ""][: max(0, 2 - len(text.split()))]
        parts = (entry.split(":") for entry in entries)
        return cls(salt, known, {hashed: held for hashed, *held in parts})


def fields_in(data: Any, types: ArtifactTypes) -> Fields:
    """The keys of plain JSON at any depth, and the names that it holds as values."""
    names: set[str] = set()
    complete = True
    headings = tuple(types.kinds)
    waiting = [(data, False)]
    while waiting:
        value, named = waiting.pop()
        if isinstance(value, dict):
            keys = _sorted_keys(tuple(value), headings)
            names |= keys.plain
            complete &= not keys.numbered
            if keys.kinds:
                names.update(it for it in keys.kinds if not _only_a_heading(it, value[it], types))
            if keys.may_name:
                names.update(name for name, _ in named_by_value(value))
            for key, surely in keys.labelling:
                labelled = _labels(value[key], types, surely_names=surely)
                names |= labelled.names
                complete &= labelled.complete
            if inner := _inner(value.values()):
                waiting += [(item, True) for item in inner]
        elif not isinstance(value, list):
            complete = False
        elif inner := _inner(value):
            names.update(
                name for name in _leading_texts(value) if folded(name) in types.field_names
            )
            waiting += [(item, False) for item in inner]
            complete &= named or _CONTAINERS.issuperset(map(type, value))
        elif value and not named:
            complete = False
    return Fields(frozenset(names), complete)


def _inner(values: Collection[Any]) -> list[Any]:
    """The mappings and lists among some values, with those that are written as JSON in a text."""
    inner = []
    for value in values:
        if (kind := type(value)) is str:
            if ("{" in value or "[[" in value) and (embedded := json_in(value)):
                inner.append(embedded)
        elif kind in _CONTAINERS:
            inner.append(value)
    return inner


class _Keys(NamedTuple):
    plain: frozenset[str]
    kinds: list[str]
    """Those that name a kind."""
    may_name: bool
    """Whether a value may be a name."""
    numbered: bool
    """Whether all are numbers, as those of unnamed columns are."""
    labelling: list[tuple[str, bool]]
    """Those that may hold a list of names, each with whether it surely does."""


@lru_cache(maxsize=256)
def _sorted_keys(keys: tuple[str, ...], kinds: tuple[str, ...]) -> _Keys:
    named = set(map(folded, kinds))
    headings = [key for key in keys if folded(key).removesuffix("s") in named]
    lower = {key.lower().removeprefix("index."): key for key in keys}
    naming = [lower[key] for key in _NAMING_KEYS.intersection(lower)]
    indexes = [key for key in keys if _INDEX.fullmatch(key)]
    others = set(keys).difference(indexes, naming)
    by_number = bool(others) and all(map(str.isdecimal, others))
    is_long = by_number or not lower.keys().isdisjoint(_CONTENT_KEYS)
    labelling = [(key, True) for key in naming if is_long] + [(key, is_long) for key in indexes]
    if "columns" in lower and "data" in lower:  # pandas writes a table so, as `split`
        labelling.append((lower["columns"], True))
    numbered = bool(keys) and all(map(str.isdecimal, keys))
    return _Keys(frozenset(keys).difference(headings), headings, bool(naming), numbered, labelling)


def _labels(column: Any, types: ArtifactTypes, *, surely_names: bool) -> Fields:
    """The fields that a table names down its side, as a transposed or a long one does.

    A label may as well be a person's name, so only policy's own names are taken from it.
    """
    names: set[str] = set()
    complete = True
    for label in {it for it in column if type(it) is str} if type(column) is list else ():
        if known := types.field_names.get(folded(label)):
            names.add(known)
            continue
        if " " not in label:  # `applicant_age` is a field, and Ann Race is not
            names.update(types.field_names[it] for it in types.names_in(label))
        # A date or an id tells which row it is, and not what the row holds.
        complete &= not surely_names and any(map(str.isdecimal, label))
    return Fields(frozenset(names), complete)


def _leading_texts(rows: list[Any]) -> Iterator[str]:
    """What may be names in a list of lists: a row of headings, or the first of each pair."""
    if type(rows[0]) is list:
        firsts = (row[0] for row in rows if type(row) is list and len(row) == 2)
        yield from (cell for cell in (*rows[0], *firsts) if type(cell) is str)


def _only_a_heading(kind: str, value: Any, types: ArtifactTypes) -> bool:
    """In `{"demographic": {"age": 40}}` the field is the age, which a spec may allow."""
    if not isinstance(value, dict) or not value:
        return False
    members = types.members([folded(kind).removesuffix("s")])
    return all(members & types.names_in(key) for key in value)


def without_detached(fields: Fields, suppressed: Iterable[str], identifiers: Identifiers) -> Fields:
    """A token for a name tells nothing of the person. One for a gender still sorts people by it."""
    detached = {spelt for name in suppressed for spelt in spellings(name)}
    gone = {it for it in fields.names if spellings(it) & detached and identifiers.field_in(it)}
    return fields._replace(names=fields.names - gone)


def json_in(text: str) -> Any:
    """The object or list that a text holds, bare or in a Markdown fence; else None."""
    if embedded := _JSON_IN_TEXT.fullmatch(text):
        with suppress(InputError, UnicodeError):
            return parse_json(embedded[1].encode(), "text")
    return None


def named_by_value(mapping: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """For `{"name": "gender", "value": "F"}` and its kin: the name, and the key of the content."""
    keys = {key.lower(): key for key in mapping}
    for naming in sorted(_NAMING_KEYS.intersection(keys)):
        if isinstance(name := mapping[keys[naming]], str):
            yield from ((name, keys[key]) for key in _CONTENT_KEYS if key in keys)


@lru_cache(maxsize=4096)
def spellings(name: str) -> frozenset[str]:
    """`ex:hasGender` and `patient.gender` also name `gender`. Both forms are folded."""
    local = re.sub(r"^(.*[:#/.])?(has(?=[A-Z_]))?", "", name)
    return frozenset({folded(name), folded(local)} - {""})


@lru_cache(maxsize=4096)
def stems(name: str) -> frozenset[str]:
    """The columns that a name may be an encoding of, folded: `school` for `cat__school_a`."""
    parts = re.split(
        "[_=]", re.sub(r"^.*?__|^\w+\.(?=\w+[_=])", "", name), maxsplit=_MAX_STEM_WORDS
    )
    return frozenset(folded("".join(parts[:end])) for end in range(1, len(parts))) - {""}


def field_hash(salt: str, folded_name: str) -> str:
    return sha256(f"{salt} {folded_name}".encode()).hexdigest()[:12]


def names_id(types: ArtifactTypes) -> str:
    """Tells an audit whether the recorder knew the same names, so that none of them is hashed."""
    return _names_id(tuple(types.field_names))


@lru_cache(maxsize=16)
def _names_id(names: Iterable[str]) -> str:
    return field_hash("", " ".join(sorted(names)))[:6]


class FieldListing:
    """What a graph says of some fields. Only the salt differs from one case to the next."""

    def __init__(self, fields: Fields, types: ArtifactTypes, terms: Collection[str] = ()) -> None:
        """`terms` are more names that policy knows: its predicates."""
        is_short = len(fields.names) <= MAX_HASHED_FIELDS
        clear: set[str] = set()
        self._hidden: list[tuple[frozenset[str], list[str], frozenset[str]]] = []
        for name in fields.names:
            if known := name if name in terms else types.field_names.get(folded(name)):
                clear.add(known)
            elif (held := sorted(types.names_in(name))) or is_short:
                self._hidden.append((spellings(name), held, stems(name)))
        self.clear = [word(name) for name in sorted(clear)]
        self.complete = fields.complete and is_short
        self._earlier, self._names_id = list(map(literal, fields.hashed)), names_id(types)

    def hashes(self, salt: str) -> list[Term]:
        entries = set()
        for spelt, held, its_stems in self._hidden:
            after = held + sorted([field_hash(salt, it) for it in its_stems]) if its_stems else held
            for spelling in spelt:
                entries.add(":".join([field_hash(salt, spelling), *after]))
        if not entries:
            return self._earlier
        return [literal(" ".join([salt, self._names_id, *sorted(entries)])), *self._earlier]


def statements(fields: Fields, types: ArtifactTypes, salt: str) -> Iterator[tuple[Term, Term]]:
    listing = FieldListing(fields, types)
    yield from ((FIELD, name) for name in listing.clear)
    yield from ((FIELD_HASHES, text) for text in listing.hashes(salt))
    if listing.complete:
        yield _RECORDED
