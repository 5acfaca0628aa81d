"""Finds the field names and values in what a span holds: JSON, Python's `repr`, or prose."""

import re
from collections.abc import Iterable
from functools import lru_cache
from string import ascii_letters, digits
from typing import Any

import jiter

from labtrust.evidence.fields import named_by_value
from labtrust.sources.traces.labels import Label, is_withheld, labelled

MIN_DISTINCTIVE = 8
"""A shorter value could be in a prompt by chance."""

# Only ASCII, since some scripts put no space between words.
_ALPHANUMERIC = frozenset(ascii_letters + digits)
_IN_A_WORD = _ALPHANUMERIC | {"_"}
_MAX_KEPT = 20_000
_IS_ONLY_WORDS = re.compile(r"[^{[:=<\n\\]{0,64}+").fullmatch
"""Most values are short, and hold no JSON, label, table or escape."""
_ESCAPE = re.compile(r"\\+(u[0-9a-fA-F]{4}|.?)", re.DOTALL)

Leaf = tuple[tuple[str, ...], str]
"""The keys that lead to a value, and the value as `plain` text in lower case."""


class CutShort(str):
    """Text that starts as JSON and ends too soon. A length limit leaves no other mark."""


def decoded(value: Any) -> Any:
    """The object or list that some text spells, or else the value as it is."""
    if type(value) is not str or not value.startswith(("{", "[")):
        return value
    try:
        return jiter.from_json(value.encode("utf-8", "replace"), cache_mode="keys")
    except ValueError as error:
        return CutShort(value) if str(error).startswith("EOF") else value


def plain(text: str) -> str:
    """Text without its escapes, however many times it was encoded."""
    return _ESCAPE.sub(_unescaped, text) if "\\" in text else text


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) > 1:
        point = int(code[1:], 16)
        return "" if 0xD800 <= point < 0xE000 else chr(point)
    return {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)


class Content:
    """The field names and values in something, at any depth."""

    __slots__ = ("cut_short", "fields", "leaves")

    def __init__(self, values: Iterable[Any]) -> None:
        self.fields: set[str] = set()
        self.leaves: list[Leaf] = []
        self.cut_short = False
        waiting: list[tuple[tuple[str, ...], Any]] = []
        for value in values:
            waiting.append(((), value))
        for keys, item in waiting:
            if type(item) is str:
                if _IS_ONLY_WORDS(item):
                    self.leaves.append((keys, item.lower()))
                    continue
                item = decoded(item)
            if type(item) is dict:
                for key, inner in _renamed(item) if _may_be_named(*item) else item.items():
                    if not (type(inner) is str and is_withheld(inner)):
                        self.fields.add(key)
                        waiting.append((keys + (key,), inner))  # noqa: RUF005 - twice as quick
            elif isinstance(item, str):
                self._read_text(keys, item)
            elif type(item) is list:
                waiting += [(keys, inner) for inner in item]
            elif item is not None:
                self.leaves.append((keys, str(item).lower()))

    def _read_text(self, keys: tuple[str, ...], written: str) -> None:
        if type(written) is CutShort:
            self.cut_short = True
        text, labels = _read_again(written) if len(written) < _MAX_KEPT else _read(written)
        self.leaves.append((keys, text))
        for key, value in labels:
            self.fields.add(key)
            if value:
                self.leaves.append(((*keys, key), value.lower()))

    @property
    def text(self) -> str:
        return "\n".join([value for _, value in self.leaves])


def _read(written: str) -> tuple[str, list[Label]]:
    text = plain(written)
    return text.lower(), labelled(text)


_read_again = lru_cache(maxsize=256)(_read)
"""A graph's state repeats a tool's output, and every prompt repeats its instructions."""


def _renamed(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """In `{"name": "gender", "value": "F"}`, the key of "F" is `gender`."""
    names = {key: name for name, key in named_by_value(mapping)}
    return [(names.get(key) or key, inner) for key, inner in mapping.items()]


@lru_cache(maxsize=256)
def _may_be_named(*keys: str) -> bool:
    return any(named_by_value(dict.fromkeys(keys, "")))


def holds(text: str, value: str) -> bool:
    """Whether `value` is in `text`, other than as part of a longer word or number."""
    at = text.find(value) if value else -1
    while at >= 0:
        end = at + len(value)
        before, after = text[at - 1 : at], text[end : end + 1]
        is_joined = before in _IN_A_WORD and value[0] in _ALPHANUMERIC
        if not (is_joined or (after in _IN_A_WORD and value[-1] in _ALPHANUMERIC)):
            return True
        at = text.find(value, at + 1)
    return False
