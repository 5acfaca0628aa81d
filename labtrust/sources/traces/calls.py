"""Which model call led to a step, and which of its requests a tool call or a question is."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from labtrust.sources.traces.case import TracedCase, matcher
from labtrust.sources.traces.pauses import Pause
from labtrust.sources.traces.spans import AgentSpan, ToolRequest
from labtrust.sources.traces.values import Content, holds, plain


class Asked(NamedTuple):
    """A request, with the model call that made it."""

    model: AgentSpan
    request: ToolRequest


class Calls:
    def __init__(self, case: TracedCase, decision: Sequence[str], pauses: Sequence[Pause]) -> None:
        self._case = case
        self.named = _named_calls(case, decision) if decision else []
        """The deciding calls that the spec names."""
        self.repeats = _repeated_calls(case, pauses) if len(case.models) > 1 else {}

    def deciding(self, span: AgentSpan, by: int) -> AgentSpan | None:
        """The call whose decision `span` is about, of those that ended by then."""
        call = _latest(self.named, span, by) or _latest(self._case.models, span, by)
        return call and self.repeats.get(call, call)

    def deciding_for(self, model: AgentSpan) -> AgentSpan:
        """The call whose decision the requests of `model` carry out."""
        call = _latest(self.named, model, model.end) or model
        return self.repeats.get(call, call)

    def requested(self, call_id: str, by: int) -> Asked | None:
        for model in reversed(self._case.models if call_id else ()):
            for request in model.requests if model.start <= by else ():
                if request.id == call_id:
                    return Asked(model, request)
        return None

    def requests_for(self, tool: AgentSpan) -> list[Asked]:
        """The requests that a tool's span can be of. With a call id, there is at most one."""
        if tool.call_id:
            return list(filter(None, [self.requested(tool.call_id, tool.start)]))
        model = _latest(self._case.models, tool, tool.start)
        same = [Asked(model, it) for it in model.requests if it.tool == tool.name] if model else []
        return [it for it in same if len(same) == 1 or not differs(it.request, tool)]

    def waiting(self, pause: AgentSpan) -> list[Asked]:
        """What the last model call before a pause asked for, and had not run by then."""
        model = _latest(self._case.models, pause, pause.end)
        if model is None or not model.requests:
            return []
        between = (it for it in self._case.calls if model.end <= it.start < pause.start)
        done = {call.call_id for call in between if call.ran} - {""}
        return [Asked(model, request) for request in model.requests if request.id not in done]


def _latest(calls: Sequence[AgentSpan], span: AgentSpan, by: int) -> AgentSpan | None:
    """The last of them to end in time. Of parallel branches, one in the span's own."""
    ended = [call for call in calls if call.end <= by]
    if len(ended) < 2:
        return ended[0] if ended else None
    return max(ended, key=lambda call: (shared_levels(call, span), call.end))


def shared_levels(one: AgentSpan, other: AgentSpan) -> int:
    """How many levels of task two spans have in common."""
    if not one.task or not other.task:
        return 0
    return sum(a == b for a, b in zip(one.task.split("|"), other.task.split("|"), strict=False))


def same_step(step: AgentSpan, span: AgentSpan) -> bool:
    """Whether one is within the other, or within a second instrumentor's span for it."""
    if step is span or step in span.ancestors or span in step.ancestors:
        return True
    overlap = span.start <= step.end and step.start <= span.end
    return overlap and step.scope != span.scope and step.task == span.task != ""


def _named_calls(case: TracedCase, names: Sequence[str]) -> list[AgentSpan]:
    """For each step that `decision` names: its last model call, or itself if it made none."""
    is_named = matcher(tuple(names))
    calls: dict[AgentSpan, None] = {}
    for step in (span for span in case.spans if is_named(span.name) and not span.failed):
        inside = [model for model in case.models if same_step(step, model)]
        if inside or not any(same_step(step, call) for call in calls):
            calls[inside[-1] if inside else step] = None
    return list(calls)


def _repeated_calls(case: TracedCase, pauses: Sequence[Pause]) -> dict[AgentSpan, AgentSpan]:
    """A step that paused is run again from its start. The same reply is then the same decision."""
    repeats: dict[AgentSpan, AgentSpan] = {}
    for task in {pause.span.task for pause in pauses} - {""}:
        calls = [model for model in case.models if model.task == task and model.reply]
        for number, call in enumerate(calls):
            for earlier in calls[:number]:
                if (earlier.prompt, earlier.reply) == (call.prompt, call.reply):
                    repeats.setdefault(call, earlier)
    return repeats


def mentioned(waiting: Sequence[Asked], question: str) -> list[Asked]:
    """The requests that a pause's question shows: by id, or else by tool and every argument."""
    text = plain(question).lower() if waiting else ""
    by_id = [it for it in waiting if len(it.request.id) > 3 and holds(text, it.request.id.lower())]
    return by_id or [
        it
        for it in waiting
        if holds(text, it.request.tool.lower()) and all(_found(it.request.arguments, text))
    ]


def differs(request: ToolRequest, tool: AgentSpan) -> bool:
    """Whether the trace shows that the tool ran with something other than what was asked."""
    if request.tool != tool.name:
        return True
    given = Content(tool.input)
    is_shown = bool(given.leaves) and not given.cut_short
    return is_shown and not all(_found(request.arguments, given.text))


def _found(arguments: Any, text: str) -> Iterator[bool]:
    for _, value in Content([arguments]).leaves:
        yield not value or holds(text, value.removesuffix(".0"))
