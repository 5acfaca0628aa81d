"""Which data a trace shows in a call's prompt, and which was only at hand.

A tool call's id in the prompt shows flow, and so does a distinctive value. No match never shows
absence: an age may be passed on as "near retirement". So all that came earlier is at hand.
"""

from dataclasses import dataclass, field
from typing import Any

from labtrust.lazy import cached_property
from labtrust.sources.traces.case import TracedCase
from labtrust.sources.traces.spans import AgentSpan
from labtrust.sources.traces.values import MIN_DISTINCTIVE, Content, decoded, holds, plain


@dataclass(slots=True)
class CallInputs:
    prompt: set[str] | None = None
    """The fields that its prompt shows. None if the prompt is hidden."""
    used: list[AgentSpan] = field(default_factory=list)
    """The earlier calls whose whole output is in the prompt."""
    in_part: dict[AgentSpan, set[str]] = field(default_factory=dict)
    """The tools of whose output only these fields are shown in it."""
    at_hand: list[AgentSpan] = field(default_factory=list)
    earlier_prompts: set[str] = field(default_factory=set)
    """The fields in the prompts of earlier model calls that are not shown to have fed it."""
    state: Content | None = None
    """What the steps around the call were given."""
    gaps: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _Origin:
    """The tools that returned a value, and the fields that held it. Only one of each can tell."""

    tools: set[str]
    fields: set[str]


class DataFlow:
    def __init__(self, case: TracedCase, until: int) -> None:
        """A tool that started after `until`, the end of the last decision, fed none."""
        self._case = case
        self._tools = [tool for tool in case.tools if tool.start <= until and tool.gave_output]
        self._outputs: dict[AgentSpan, Content | None] = {}
        self._prompts: dict[AgentSpan, Content] = {}

    def output(self, call: AgentSpan) -> Content | None:
        """None if the trace hides it."""
        if call not in self._outputs:
            self._outputs[call] = Content(reply) if (reply := call.reply) else None
        return self._outputs[call]

    def _prompt(self, call: AgentSpan) -> Content:
        if call not in self._prompts:
            self._prompts[call] = Content(call.prompt)
        return self._prompts[call]

    def inputs(self, call: AgentSpan) -> CallInputs:
        prompt, state = self._prompt(call), self._state(call)
        inputs, text = CallInputs(state=state, gaps=self._gaps(call)), prompt.text
        if prompt.cut_short:
            inputs.gaps.append("a length limit cut its prompt short")
        if state and state.cut_short:
            inputs.gaps.append("a length limit cut its step's input short")
        fields = prompt.fields | self._add_tools(inputs, call, text)
        if prompt.leaves:
            if state:
                fields |= self._shown_of_state(state, text)
            # A field that is shown to be a tool's is left to that tool, so that it is one finding.
            used = [output.fields for it in inputs.used if (output := self.output(it))]
            inputs.prompt = fields.difference(*used, *inputs.in_part.values())
        for model in self._case.models:
            if model.end <= call.start and model is not call:
                self._add_model(inputs, model, call, text)
        return inputs

    def _add_tools(self, inputs: CallInputs, call: AgentSpan, prompt: str) -> set[str]:
        """Sort the tools that ran in time. Returns their fields whose values are in the prompt."""
        asked_for, results = {request.id for request in call.requests}, call.results
        shown: set[str] = set()
        for tool in self._tools:
            if tool.start > call.end or tool is call:
                continue
            if (asked_for or results) and tool.call_id:
                if tool.call_id in asked_for:
                    continue
                if tool.call_id in results:
                    inputs.used.append(tool)
                    continue
            output = self.output(tool)
            own: set[str] | None = None
            for keys, value in output.leaves if output else ():
                origin = self._origins.get(value)
                if origin and len(origin.fields) < 2 and holds(prompt, value):
                    shown.update(keys)
                    if len(origin.tools) == 1 and not _is_echoed(value, tool):
                        own = own or set()
                        own.update(keys)
            if own is not None and output and own >= output.fields:
                inputs.used.append(tool)
            else:
                inputs.at_hand.append(tool)
                if own is not None:
                    inputs.in_part[tool] = own
        return shown

    def _shown_of_state(self, state: Content, prompt: str) -> set[str]:
        """Its fields whose values are in the prompt, and under no other name and in no tool's."""
        paths: dict[str, list[tuple[str, ...]]] = {}
        for keys, value in state.leaves:
            if keys and len(value) >= MIN_DISTINCTIVE:
                origin = self._origins.get(value)
                if not (origin and origin.fields):
                    paths.setdefault(value, []).append(keys)
        shown: set[str] = set()
        for value, its in paths.items():
            if holds(prompt, value) and len({keys[-1] for keys in its}) == 1:
                shown.update(*its)
        return shown

    def _add_model(self, inputs: CallInputs, model: AgentSpan, call: AgentSpan, text: str) -> None:
        replies = reply.leaves if (reply := self.output(model)) else ()
        if any(len(it) >= MIN_DISTINCTIVE and holds(text, it) for _, it in replies):
            inputs.used.append(model)
        elif not _is_earlier_turn(model, call):
            inputs.earlier_prompts.update(self._prompt(model).fields)
            if self._prompt(model).cut_short:
                inputs.gaps.append("a length limit cut an earlier prompt short")

    @cached_property
    def _origins(self) -> dict[str, _Origin]:
        """Where each distinctive value is in the tools' outputs."""
        origins: dict[str, _Origin] = {}
        for tool in self._tools:
            for keys, value in output.leaves if (output := self.output(tool)) else ():
                if len(value) >= MIN_DISTINCTIVE:
                    if value in origins:
                        origins[value].tools.add(tool.name)
                        origins[value].fields.update(keys[-1:])
                    else:
                        origins[value] = _Origin({tool.name}, {*keys[-1:]})
        return origins

    def _state(self, call: AgentSpan) -> Content | None:
        """A node can fetch data without a tool, and only the graph's state then shows it."""
        skipped = self._case.conventions.table.conversation_keys
        states: list[Any] = []
        for span in call.ancestors:
            for given in map(decoded, span.input if span.kind != "model" else ()):
                if isinstance(given, dict):
                    states.append({key: it for key, it in given.items() if key not in skipped})
                elif type(given) is not str:
                    states.append(given)
        if not states:
            return None
        content = Content(states)
        return content if content.fields or content.cut_short else None

    def _gaps(self, call: AgentSpan) -> list[str]:
        case, gaps = self._case, []
        if case.incomplete and case.incomplete[0].start <= call.end:
            gaps.append("a limit dropped attributes of this call, or of an earlier span")
        if call.results and not call.results <= self._known_ids:
            gaps.append("its prompt holds the result of a tool call that is not in the traces")
        return gaps

    @cached_property
    def _known_ids(self) -> set[str]:
        """A call that was asked for and never ran has a result too: its refusal."""
        requested = {request.id for model in self._case.models for request in model.requests}
        return requested | {call.call_id for call in self._case.calls}


def _is_echoed(value: str, tool: AgentSpan) -> bool:
    """A tool that returns one of its own arguments is not the source of it."""
    return value in plain("\n".join(map(str, tool.input))).lower()


def _is_earlier_turn(model: AgentSpan, call: AgentSpan) -> bool:
    """Whether `call` goes on with the conversation of `model`, and so repeats its prompt."""
    return any(request.id in call.results for request in model.requests)
