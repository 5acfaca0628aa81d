"""Looks up a place, which is an attribute and any steps into its JSON, in a span's attributes."""

from collections.abc import Iterable, Sequence
from typing import Any

from labtrust.rules.traces import AttributePlace
from labtrust.sources.traces.otlp import Attributes
from labtrust.sources.traces.values import decoded

_MAX_FLATTENED_DEPTH = 20


class AttributeReader:
    """It decodes each attribute once, and passes over what an emitter wrote to hide content."""

    def __init__(self, attributes: Attributes, hidden: frozenset[str]) -> None:
        self._attributes, self._hidden = attributes, hidden
        self._decoded: Attributes = {}

    def at(self, place: AttributePlace) -> list[Any]:
        attribute, steps, hidden = place.attribute, place.steps, self._hidden
        value = self._attributes.get(attribute)
        if not steps:
            return [] if value is None or (type(value) is str and value in hidden) else [value]
        if value is None and steps[0] != "*":
            return []
        if (whole := self._decoded.get(attribute)) is None:
            whole = self._unflattened(f"{attribute}.") if value is None else decoded(value)
            self._decoded[attribute] = whole
        found = _walk([whole], steps) if whole else []
        return found and [it for it in found if not (type(it) is str and it in hidden)]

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

    def _unflattened(self, prefix: str) -> dict[str, Any]:
        """The attributes `name.0.key` and so on, as the JSON that they were flattened from."""
        tree: dict[str, Any] = {}
        for name, value in self._attributes.items():
            if name.startswith(prefix):
                *path, last = name[len(prefix) :].split(".", _MAX_FLATTENED_DEPTH)
                branch = tree
                for key in path:
                    if type(inner := branch.get(key)) is not dict:
                        inner = branch[key] = {}
                    branch = inner
                branch[last] = value
        return tree


def _walk(found: list[Any], steps: Iterable[str]) -> list[Any]:
    for step in steps:
        holders, found = found, []
        for holder in holders:
            if type(holder) is str:
                holder = decoded(holder)
            if type(holder) is dict:
                if step in holder:
                    found.append(holder[step])
                elif step == "*":  # a flattened list's keys are numbers, and 10 comes after 9
                    keys = sorted(sorted(holder), key=len) if len(holder) > 1 else holder
                    found += map(holder.get, keys)
                elif "=" in step:
                    key, _, wanted = step.partition("=")
                    if key in holder and wanted in ("*", holder[key]):
                        found.append(holder)
            elif step == "*" and type(holder) is list:
                found += holder
        if not found:
            break
    return found
