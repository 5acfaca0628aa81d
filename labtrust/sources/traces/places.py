"""Looks up a place, which is an attribute and any steps into its JSON, in a span's attributes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import Any

from labtrust.rules.traces import AttributePlace
from labtrust.sources.traces.otlp import Attributes
from labtrust.sources.traces.values import decoded

_MAX_FLATTENED_DEPTH = 20
_Steps = tuple[str, ...]


class AttributeReader:
    """It decodes each attribute once, and passes over what an emitter wrote to hide content."""

    def __init__(self, attributes: Attributes, hidden: frozenset[str]) -> None:
        self._attributes, self._hidden = attributes, hidden
        self._decoded: dict[str | tuple[str, _Steps], Any] = {}
        """Each attribute's JSON, and the items of the lists in it that places have gone through."""

    def at(self, place: AttributePlace) -> list[Any]:
        attribute, steps = place.attribute, place.steps
        value = self._attributes.get(attribute)
        if value is None:
            found = self._flattened(attribute, steps) if steps and steps[0] == "*" else []
        elif not steps:
            found = [value]
        else:
            if (whole := self._decoded.get(attribute)) is None:
                whole = self._decoded[attribute] = decoded(value)
            found = [whole]
            if "*" in steps:  # a prompt's places all go through the same messages
                to_items, steps = _at_last_list(steps)
                if (attribute, to_items) not in self._decoded:
                    self._decoded[attribute, to_items] = _walk(found, to_items)
                found = self._decoded[attribute, to_items]
            found = _walk(found, steps)
        shown = []
        for item in found:
            if not (type(item) is str and item in self._hidden):
                shown.append(item)
        return shown

    def first(self, places: Sequence[AttributePlace]) -> list[Any]:
        """All that is at the first place that has anything."""
        for place in places:
            value = self._attributes.get(place.attribute)
            if type(value) is str:
                # Most attributes are long JSON, which is not worth decoding to find nothing.
                if place.needs not in value:
                    continue
                if not place.steps and value not in self._hidden:
                    return [value]
            elif value is None and not place.steps:
                continue
            if found := self.at(place):
                return found
        return []

    def word(self, places: Sequence[AttributePlace]) -> str:
        """A name or an id. Empty if there is none."""
        for place in places:
            value = self._attributes.get(place.attribute)
            if place.steps:
                may_have = type(value) is not str or place.needs in value
                value = found[0] if may_have and (found := self.at(place)) else None
            if type(value) is str:
                if value and value not in self._hidden:
                    return value
            elif isinstance(value, int):
                return str(value)
        return ""

    def _flattened(self, attribute: str, steps: _Steps) -> list[Any]:
        found: list[Any] = []
        for names, rest in _layout(*self._attributes)(attribute, steps):
            found += _walk([self._filled(names)], rest) if rest else [self._filled(names)]
        return found

    def _filled(self, names: Any) -> Any:
        if type(names) is str:
            return self._attributes[names]
        return {key: self._filled(inner) for key, inner in names.items()}


@lru_cache(maxsize=128)
def _layout(*names: str) -> Callable[[str, _Steps], list[tuple[Any, _Steps]]]:
    """Follows steps as far as the names of attributes tell, which are the same in many spans.

    It gives each name or tree of names that they lead to, with the steps that are left.
    """
    tree = cache(partial(_unflattened, names))
    return cache(lambda attribute, steps: list(_reached(tree(f"{attribute}."), steps)))


def _unflattened(names: Iterable[str], prefix: str) -> dict[str, Any]:
    """The names `prefix.0.key` and so on, in the shape of the JSON that was flattened."""
    tree: dict[str, Any] = {}
    for name in names:
        if name.startswith(prefix):
            *path, last = name[len(prefix) :].split(".", _MAX_FLATTENED_DEPTH)
            branch = tree
            for key in path:
                if type(inner := branch.get(key)) is not dict:
                    inner = branch[key] = {}
                branch = inner
            branch[last] = name
    return tree


def _reached(names: Any, steps: _Steps) -> Iterator[tuple[Any, _Steps]]:
    if type(names) is str or not steps or "=" in steps[0]:
        yield names, steps
    else:
        for inner in _walk([names], steps[:1]):
            yield from _reached(inner, steps[1:])


@cache
def _at_last_list(steps: _Steps) -> tuple[_Steps, _Steps]:
    end = len(steps) - steps[::-1].index("*")
    return steps[:end], steps[end:]


def _walk(found: list[Any], steps: _Steps) -> list[Any]:
    for step in steps:
        holders, found = found, []
        for holder in holders:
            if type(holder) is str:
                holder = decoded(holder)
            if type(holder) is dict:
                if step in holder:
                    found.append(holder[step])
                elif step == "*":  # a flattened list's keys are numbers, and 10 comes after 9
                    found += map(holder.get, sorted(sorted(holder), key=len))
                elif "=" in step:
                    key, _, wanted = step.partition("=")
                    if key in holder and wanted in ("*", holder[key]):
                        found.append(holder)
            elif step == "*" and type(holder) is list:
                found += holder
        if not found:
            break
    return found
