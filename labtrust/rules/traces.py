"""The section of policy that says where each emitter of spans writes what an audit reads."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import GetPydanticSchema
from pydantic_core import core_schema

from labtrust.documents import Many, Model, Text
from labtrust.rules.evidence import words

SpanKind = Literal["model", "tool", "retriever", "run"]


@dataclass(frozen=True, slots=True)
class AttributePlace:
    """An attribute and any steps into its JSON, written as `input.value > messages > *`."""

    attribute: str
    steps: tuple[str, ...]
    needs: str
    """Text that the attribute's JSON must hold to have anything there."""

    @classmethod
    def parse(cls, written: str) -> Self:
        attribute, *steps = (step.strip() for step in written.split(">"))
        names = (step for step in reversed(steps) if step.isascii() and step.isidentifier())
        return cls(attribute, tuple(steps), next(names, ""))


_FROM_TEXT = GetPydanticSchema(
    lambda _, schema: core_schema.no_info_after_validator_function(
        AttributePlace.parse, schema(Text)
    )
)
Places = Many[Annotated[AttributePlace, _FROM_TEXT]]
"""The first of them that a span has is used."""


class PauseMarker(Model):
    exception: Text
    """How the type of the exception ends."""
    id: re.Pattern[str] | None = None
    """Finds the pause's id in the exception's message, for answers that are keyed by it."""


class AnswerEvent(Model):
    name: Text
    call_id: Text
    answer: Text


class Emitter(Model):
    marks: Many[Text]
    """Attributes, any of which shows that a span is this emitter's."""
    kind: Many[Text] = []
    """The attributes that say what kind of span it is. The first that it has is used."""
    kinds: dict[SpanKind, Many[Text]] = {}
    """The values of `kind` that mean each kind of span. A run is one invocation of an agent."""
    session: Places = []
    user: Places = []
    name: Places = []
    """A step's own name, where the span's name adds to it."""
    task: Places = []
    """An id that a step keeps when it is run again after a pause. `|` separates its levels."""
    model: Places = []
    tool: Places = []
    offered: Places = []
    """The names of the tools that a model could call."""
    call_id: Places = []
    input: Places = []
    output: Places = []
    prompt: Places = []
    """The content of a model's messages. Every place is read, not only the first."""
    instructions: Places = []
    """A system prompt that is kept apart. Without the messages, it does not show the prompt."""
    results: Places = []
    """The ids of the tool calls whose results are in a prompt."""
    reply: Places = []
    requests: Places = []
    """The tool calls that a model asked for, each with `id`, `name` and `arguments`."""
    did_not_run: Places = []
    """Present on the span of a tool that was deferred, or refused its arguments."""
    pause: PauseMarker | None = None
    resume: Places = []
    """The answer to a pause, on the run that it starts."""
    answer_event: AnswerEvent | None = None
    """The answer about one tool call, as an event."""


class TraceConventions(Model):
    hidden: Many[Text]
    """What emitters write in place of content."""
    answer_keys: Many[Text]
    """The keys of an answer that may hold its verdict."""
    conversation_keys: Many[Text]
    """The keys of an agent's state that hold its messages, which are read from its prompts."""
    effect_words: Many[Text]
    reading_words: Many[Text]
    """Words in a tool's name that suggest an effect, and those that suggest none."""
    document_words: Many[Text]
    """Those that suggest that it returns documents, and nothing about the case."""
    lookups: Many[Text]
    """Where an attribute that a spec names may be. `{}` stands for its name."""
    emitters: dict[str, Emitter]

    def sounds_like(self, tool: str) -> Literal["effect", "reading"] | None:
        """By the first word of its name that says either."""
        for word in words(tool):
            if word in self.effect_words or word in self.reading_words:
                return "effect" if word in self.effect_words else "reading"
        return None
