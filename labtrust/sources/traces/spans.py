"""A span read through its emitter's conventions, which say where each thing is written."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from labtrust.lazy import cached_property
from labtrust.rules.evidence import folded
from labtrust.rules.traces import AttributePlace, Emitter, SpanKind, TraceConventions
from labtrust.sources.traces.otlp import Attributes, SpanFields
from labtrust.sources.traces.places import AttributeReader
from labtrust.sources.traces.values import CutShort

_UNKNOWN = Emitter(marks=[])
_STANDARD_NAMES = {"session.id": "session", "user.id": "user"}


class ToolRequest(NamedTuple):
    """A tool call that a model asked for."""

    id: str
    tool: str
    arguments: Any


class Conventions:
    """Policy's table of emitters, ready to look things up in."""

    def __init__(self, table: TraceConventions) -> None:
        self.table = table
        self.hidden = frozenset(table.hidden)
        self._marked: dict[str, tuple[Emitter, Sequence[str], dict[str, SpanKind]]] = {}
        for emitter in reversed(table.emitters.values()):
            kinds = {word: kind for kind, words in emitter.kinds.items() for word in words}
            for mark in emitter.marks:
                self._marked.setdefault(mark, (emitter, emitter.kind, kinds))
        self._marks = tuple(self._marked)
        sessions = (place for emitter in table.emitters.values() for place in emitter.session)
        self.sessions = list(dict.fromkeys(sessions))
        self.answer_keys = frozenset(map(folded, table.answer_keys))
        self.places_of = cache(self._places_of)

    def classify(self, attributes: Attributes) -> tuple[Emitter, SpanKind | None]:
        for mark in self._marks:
            if mark in attributes:
                emitter, naming, kinds = self._marked[mark]
                for attribute in naming:
                    if type(word := attributes.get(attribute)) is str and word:
                        return emitter, kinds.get(word)
                return emitter, None
        return _UNKNOWN, None

    def _places_of(self, name: str) -> list[AttributePlace]:
        """Where an attribute that a spec names may be, whichever emitter wrote it."""
        places = [AttributePlace.parse(lookup.replace("{}", name)) for lookup in self.table.lookups]
        if key := _STANDARD_NAMES.get(name):
            places += (place for it in self.table.emitters.values() for place in getattr(it, key))
        return list(dict.fromkeys(places))


class AgentSpan(AttributeReader):
    """What is costly to decode is read only if it is asked for."""

    def __init__(self, raw: SpanFields, conventions: Conventions) -> None:
        (
            self.trace,
            self.id,
            self.parent_id,
            name,
            self.start,
            self.end,
            attributes,
            self.events,
            self.failed,
            self.dropped,
            self.scope,
        ) = self.raw = raw
        self._attributes, self._hidden, self._decoded = attributes, conventions.hidden, {}
        self.parent: AgentSpan | None = None
        self.emitter, self.kind = emitter, kind = conventions.classify(attributes)
        named = emitter.tool if kind == "tool" else emitter.name
        self.name = (named and self.word(named)) or name
        self.question: str | None = None
        """If it paused: what it asked, as the exception's message has it."""
        if self.events and (marker := emitter.pause):
            for name, event in self.events:
                raised = str(event.get("exception.type"))
                if name == "exception" and raised.endswith(marker.exception):
                    self.question, self.failed = str(event.get("exception.message", "")), False

    @property
    def ancestors(self) -> list["AgentSpan"]:
        """Nearest first."""
        found, above = [], self.parent
        while above is not None:
            found.append(above)
            above = above.parent
        return found

    @cached_property
    def task(self) -> str:
        return self.word(self.emitter.task)

    @property
    def run(self) -> "AgentSpan":
        """The invocation of a graph or an agent that it is part of."""
        span = self
        # A graph's nodes and subgraphs have tasks, and the graph itself has none.
        while span.parent is not None and (span.kind != "run" or span.task):
            span = span.parent
        return span

    @cached_property
    def call_id(self) -> str:
        return self.word(self.emitter.call_id)

    @property
    def resumed(self) -> list[Any]:
        """The answer that it was started with, if any."""
        found = self.first(self.emitter.resume) if self.kind == "run" else []
        return found and [it for it in found if it is not None]

    @property
    def ran(self) -> bool:
        return self.question is None and not self.first(self.emitter.did_not_run)

    @property
    def gave_output(self) -> bool:
        return not self.failed and self.ran

    @property
    def input(self) -> list[Any]:
        return self.first(self.emitter.input)

    @property
    def output(self) -> list[Any]:
        return self.first(self.emitter.output)

    @cached_property
    def prompt(self) -> list[Any]:
        """The content of its messages. Of a step that is no model call, its input."""
        parts: list[Any] = []
        for place in self.emitter.prompt:
            parts += self.at(place)
        if self.emitter.instructions and (parts or self._has_messages()):
            parts += self.first(self.emitter.instructions)
        parts += [it for it in self._decoded.values() if type(it) is CutShort]
        return parts or self.input

    def _has_messages(self) -> bool:
        lists = (self._decoded.get(place.attribute) for place in self.emitter.prompt)
        return any(isinstance(it, list) for it in lists)

    @cached_property
    def results(self) -> set[str]:
        return set(map(str, self.first(self.emitter.results)))

    @cached_property
    def reply(self) -> list[Any]:
        return self.first(self.emitter.reply) if self.kind == "model" else self.output

    @cached_property
    def requests(self) -> list[ToolRequest]:
        requests = []
        for call in self.first(self.emitter.requests) if self.kind == "model" else ():
            if isinstance(call, dict):
                function = call["function"] if isinstance(call.get("function"), dict) else call
                name = str(function.get("name", ""))
                requests.append(
                    ToolRequest(str(call.get("id") or ""), name, function.get("arguments"))
                )
        return requests

    def answers(self) -> list[tuple[str, Any]]:
        """Its events that answer for one tool call: the call's id, and the answer."""
        shape = self.emitter.answer_event
        return [
            (str(event.get(shape.call_id, "")), event.get(shape.answer))
            for name, event in self.events
            if shape and name == shape.name
        ]
