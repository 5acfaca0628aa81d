"""What an answer is about, and whether it covers an action. One yes covers one action."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from labtrust.rules.oversight import VerdictKind
from labtrust.sources.traces.calls import shared_levels
from labtrust.sources.traces.pauses import Pause
from labtrust.sources.traces.spans import AgentSpan, ToolRequest
from labtrust.sources.traces.values import Content, holds


class Wait(NamedTuple):
    """A pause with its answer."""

    start: int
    end: int
    verdict: VerdictKind | None
    person: str | None
    pause: Pause | None = None
    """None if the answer itself names the tool call that it is about."""

    @property
    def is_yes(self) -> bool:
        return self.verdict in ("approved", "overridden")


@dataclass(slots=True)
class Proposal:
    """One thing that a deciding call put forward, which is approved or not on its own."""

    call: AgentSpan | None
    """None if an action or a pause implies a decision that the traces do not show."""
    request: ToolRequest | None = None
    """The tool call that it is. None if it is the call's output as a whole."""
    pauses: list[Pause] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)
    actions: list[AgentSpan] = field(default_factory=list)

    @property
    def verdict(self) -> VerdictKind | None:
        return self.waits[-1].verdict if self.waits else None

    def may_have_declined(self, action: AgentSpan) -> bool:
        """A tool that asks for itself is run again to hear a no, and then usually does nothing."""
        return self.verdict == "rejected" and any(_is_asked_by(it, action) for it in self.pauses)


def in_branch(proposals: Iterable[Proposal], action: AgentSpan) -> list[Proposal]:
    """Those that were asked about. Of parallel branches, only the action's own counts."""
    asked = [it for it in proposals if it.pauses]
    if len(asked) < 2:
        return asked
    near = [max(shared_levels(pause.span, action) for pause in it.pauses) for it in asked]
    return [it for it, levels in zip(asked, near, strict=True) if levels == max(near)]


def covering(asked: Sequence[Proposal], action: AgentSpan) -> Proposal | None:
    """Of one decision's pauses that were about no one tool call, the one that `action` follows."""
    if not all(any(wait.end <= action.start for wait in it.waits) for it in asked):
        return None
    for proposal in asked:
        if any(is_retry(action, earlier) for earlier in proposal.actions):
            return proposal
    if unused := [it for it in asked if not it.actions or it.verdict == "rejected"]:
        # Of answers that came together, nothing says which was about this action.
        latest = [it for it in unused if it.waits[-1].end == unused[-1].waits[-1].end]
        if len({it.verdict for it in latest}) > 1:
            return None
        return next((it for it in latest if _names(it.pauses, action.name)), latest[0])
    for proposal in reversed(asked):
        is_first = all(it.name != action.name for it in proposal.actions)
        if is_first and _names(proposal.pauses, action.name):
            return proposal
    return None


def is_doubtful(
    proposal: Proposal,
    action: AgentSpan,
    beside: Iterable[Proposal],
    tools: Iterable[str],
    is_resumed: bool,
) -> bool:
    """Whether the proposal's yes may have been about something other than the action.

    `beside` are the same decision's other questions, and `tools` are those that its question could
    have been about. `is_resumed` says that the action is in a run that an answer set going again.
    """
    waits = [it for it in proposal.waits if it.end <= action.start]
    if not waits or not waits[-1].is_yes or any(is_retry(action, it) for it in proposal.actions):
        return False
    agreed = [it.pause for it in waits if it.pause and it.is_yes]
    if not agreed:
        return False
    may_be_other = not is_resumed or any(_names(agreed, it) for it in tools if it != action.name)
    if may_be_other and not (
        _names(agreed, action.name) or any(_is_asked_by(it, action) for it in agreed)
    ):
        return True
    # Any answer but a yes may be a refusal, and it stands until that question is put again.
    waits += (wait for it in beside if it is not proposal and not it.actions for wait in it.waits)
    if all(it.is_yes for it in waits):
        return False
    standing = {it.pause.question: it for it in sorted(waits, key=lambda it: it.end) if it.pause}
    objections = (it.pause for it in standing.values() if it.pause and not it.is_yes)
    return not all(_is_about_another(it, agreed, action) for it in objections)


def _is_about_another(refused: Pause, agreed: Sequence[Pause], action: AgentSpan) -> bool:
    """Whether the questions that got a yes are clearly about the action, and this one is not."""
    arguments = {value for _, value in Content(action.input).leaves}

    def signs(pause: Pause) -> set[str]:
        """What ties it to the action: the tool's name, its arguments, or the same step."""
        said = {it for it in (action.name.lower(), *arguments) if holds(pause.wording, it)}
        return said | ({pause.span.task} & {action.task} - {""})

    def differs_only_in(shown: set[str], pause: Pause) -> bool:
        rest = re.split("|".join(map(re.escape, sorted(shown, reverse=True))), pause.wording)
        return all(part in refused.wording for part in rest)

    shown = set().union(*map(signs, agreed))
    # An argument alone, such as the case's id, may be in a question about anything.
    is_clear = shown - arguments or any(differs_only_in(shown, it) for it in agreed)
    return signs(refused) < shown and bool(is_clear)


def _names(pauses: Iterable[Pause], tool: str) -> bool:
    return any(holds(pause.wording, tool.lower()) for pause in pauses)


def _is_asked_by(pause: Pause, action: AgentSpan) -> bool:
    return (pause.span.name, pause.span.task) == (action.name, action.task)


def is_retry(action: AgentSpan, earlier: AgentSpan) -> bool:
    """The same call again: after it failed, or as its step was retried."""
    if action.name != earlier.name or action.input != earlier.input:
        return False
    return earlier.failed or any(it.failed and it.task == action.task for it in earlier.ancestors)
