"""Finds the names in a spec that match nothing in the traces, so that a slip cannot pass.

A right name can be unseen too: when every letter was refused, `send_letter` never ran. So an
unseen name is a finding if a tool that the spec leaves out could be the one that was meant, and
otherwise the reports say that it was unseen.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from math import inf
from typing import NamedTuple

from labtrust.rules.evidence import folded, words
from labtrust.sources.traces.case import matcher
from labtrust.sources.traces.history import CaseHistory
from labtrust.sources.traces.interpreter import Interpreter
from labtrust.sources.traces.otlp import RawSpan
from labtrust.sources.traces.spans import AgentSpan
from labtrust.sources.traces.values import Content
from labtrust.wording import printable, some_of

_NEAR = 0.8
_MAX_TOOLS_SHOWN = 12


class UnseenName(NamedTuple):
    key: str
    name: str
    message: str
    is_slip: bool


def unseen_names(
    interpreter: Interpreter,
    tools: Mapping[str, RawSpan],
    histories: Callable[[], Iterable[CaseHistory]],
) -> Iterator[UnseenName]:
    """`tools` are those that ran. The cases are read again only while a name is still unseen."""
    spec, table = interpreter.spec, interpreter.table
    actions, types = (_unmatched(names, tools) for names in (spec.actions, spec.types))
    others = [tool for tool in tools if not matcher((*spec.actions, *spec.types))(tool)]
    untyped = [it for it in others if types and _needs_a_type(it, tools[it], types, interpreter)]
    suspects = [name for name in types if untyped or _nearest(name, others)]
    effects = {tool for tool in others if table.sounds_like(tool) == "effect"}
    deciders, reviewer = list(spec.decision), spec.reviewer
    known = set(tools)
    answered = went_on = False
    for history in histories() if actions or suspects or deciders or reviewer else ():
        case = history.case
        steps = {span.name for span in case.spans}
        for model in case.models if actions or suspects else ():
            known.update(map(str, model.first(model.emitter.offered)))
            known.update(request.tool for request in model.requests)
        actions, suspects = _unmatched(actions, known | steps), _unmatched(suspects, known)
        deciders = _unmatched(deciders, steps)
        waits = [wait for proposal in history.proposals for wait in proposal.waits]
        answered |= bool(waits)
        reviewer = None if any(wait.person for wait in waits) else reviewer
        stopped = bool(history.pauses or waits) and all(it.verdict == "rejected" for it in waits)
        went_on |= not stopped
        effects.update(tools_asked_about(history))
        effects.update(it for it in _run_last(history) if table.sounds_like(it) != "reading")
        if not (actions or suspects or deciders or reviewer):
            break
    spare = [tool for tool in known if not matcher((*spec.actions, *spec.types))(tool)]
    for name in actions:
        nothing_acts = went_on and len(actions) == len(spec.actions)
        meant = sorted(effects.intersection(spare))
        is_slip = nothing_acts or bool(_nearest(name, spare) or meant)
        doubt = meant and f"{_listed(meant)} may have an effect; if not, give it a type in `types`"
        yield UnseenName("actions", name, _no_tool(name, spare, known, doubt or ""), is_slip)
    for name in _unmatched(types, known):
        doubt = untyped and f"{_listed(untyped)} may be meant; if not, give it a type of its own"
        yield UnseenName("types", name, _no_tool(name, spare, known, doubt or ""), name in suspects)
    for name in deciders:
        yield UnseenName("decision", name, f"no span or node is named {name!r}", True)
    if reviewer and answered:
        yield UnseenName("reviewer", reviewer, f"no answer has {reviewer!r}", False)


def tools_asked_about(history: CaseHistory) -> Iterator[str]:
    """Each tool that a pause was about, or that ran next after an answer and no action."""
    tools = [call for call in history.case.tools if call.kind == "tool"]
    for proposal in history.proposals:
        if proposal.request and (proposal.pauses or proposal.waits):
            yield proposal.request.tool
        elif proposal.verdict in ("approved", "overridden") and not proposal.actions:
            yield from [it.name for it in tools if it.start >= proposal.waits[-1].end][:1]


def _run_last(history: CaseHistory) -> Iterator[str]:
    """The tools that ran after every decision, and so were no input of one."""
    decided = max((it.call.end for it in history.proposals if it.call), default=inf)
    for call in history.case.tools:
        if call.kind == "tool" and call.start >= decided:
            yield call.name


def _needs_a_type(name: str, span: RawSpan, unseen: list[str], interpreter: Interpreter) -> bool:
    """Whether its name suggests what `types` is for, or its output has no fields to judge by."""
    table, said = interpreter.table, set(words(name))
    named = {word for glob in unseen for word in words(glob) if word.isalpha()}
    shared = (said & named).difference(table.reading_words, table.effect_words)
    if shared or interpreter.policy.artifact_types.is_sensitive(name):
        return True
    if table.sounds_like(name) == "effect" or said.intersection(table.document_words):
        return False
    tool = AgentSpan(span, interpreter.conventions)
    return tool.kind == "tool" and not tool.failed and not Content(tool.output).fields


def _unmatched(globs: Iterable[str], names: Collection[str]) -> list[str]:
    return [glob for glob in globs if not any(map(matcher((glob,)), names))]


def _nearest(glob: str, tools: Iterable[str]) -> str | None:
    wanted = folded(glob)
    # A glob's letters are compared with as much of a name as they could stand for.
    cut = slice(len(wanted)) if glob.endswith("*") else slice(None)
    by_folded = {folded(tool)[cut]: tool for tool in sorted(tools)}
    nearest = get_close_matches(wanted, by_folded, n=1, cutoff=_NEAR)
    return by_folded[nearest[0]] if nearest else None


def _no_tool(name: str, spare: Iterable[str], known: Collection[str], doubt: str) -> str:
    if nearest := _nearest(name, spare):
        return f"no tool is named {name!r}; did you mean {printable(nearest, 100)!r}?"
    said = f"no tool is named {name!r}; the traces have {_listed(known) or 'no tool'}"
    return f"{said}. Of these, {doubt}" if doubt else said


def _listed(tools: Iterable[str]) -> str:
    return some_of([printable(tool, 100) for tool in sorted(tools)], _MAX_TOOLS_SHOWN)
