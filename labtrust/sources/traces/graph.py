"""Writes a case's history as PROV. The graph holds names and times, and no prompt or value."""

from dataclasses import replace
from functools import lru_cache

from labtrust.evidence import vocabulary as lt
from labtrust.rdf import terms
from labtrust.rdf.terms import Term, literal
from labtrust.sources.traces.case import matcher
from labtrust.sources.traces.coverage import Proposal, Wait
from labtrust.sources.traces.flow import CallInputs, DataFlow
from labtrust.sources.traces.history import CaseHistory
from labtrust.sources.traces.outline import (
    MAX_NAME_LENGTH,
    CaseOutline,
    Link,
    Node,
    OutlinedActivity,
    OutlinedEntity,
    reviewer_id,
)
from labtrust.sources.traces.spans import AgentSpan
from labtrust.sources.traces.spec import TraceEvidence
from labtrust.sources.traces.values import Content

_TRUE = literal(True)
_EXTRACTION, _TEXT = ("semantic_extraction",), ("token_sequence",)
_text = lru_cache(maxsize=4096)(literal)


class CaseGraph:
    def __init__(self, history: CaseHistory, spec: TraceEvidence) -> None:
        self._statements: list[Link] = []
        self._history, self._spec, self._types = history, spec, tuple(spec.types.items())
        decided = [it.call.end for it in history.proposals if it.call]
        self._flow = DataFlow(history.case, max(decided, default=0))
        self._activities: list[OutlinedActivity] = []
        self._entities: list[OutlinedEntity] = []
        self._times: list[int] = []
        self._reviewers: dict[Term, int] = {}
        self._outputs: dict[AgentSpan, Node] = {}
        self._inputs: dict[AgentSpan, list[tuple[Term, Node | Term]]] = {}
        self._unexplained: list[tuple[Node, AgentSpan]] = []
        self._actions = {action for it in history.proposals for action in it.actions}
        for proposal in history.proposals:
            self._decision(proposal)
        while self._unexplained:
            step, model = self._unexplained.pop()
            # What was at hand for it was at hand for the decision too, and is linked there.
            inputs = replace(self._flow.inputs(model), at_hand=[], earlier_prompts=set())
            self._statements += [(step, *link) for link in self._links(inputs)]
        if not history.proposals:
            self._without_decision()
        self.outline = CaseOutline(
            tuple(self._activities),
            tuple(self._entities),
            tuple(self._statements),
            frozenset(history.cannot_show),
            tuple(self._times),
            tuple(self._reviewers),
        )

    def _decision(self, proposal: Proposal) -> None:
        call = proposal.call
        if call is None:
            later = [*proposal.actions, *(pause.span for pause in proposal.pauses)]
            at = min(span.start for span in later or self._history.case.spans)
            deciding = self._activity("decide", "A decision that the traces do not show", at, at)
            gaps = ["no model call before the pause or action is in the traces"]
        else:
            deciding = self._activity("decide", _label(call), call.start, call.end, _agent(call))
            self._link_inputs(deciding, call)
            gaps = []
        self._statements.append((deciding, terms.ROLE, _text("decision")))
        if gaps := gaps + self._history.gaps:
            self._gaps(deciding, gaps)
        decision = self._entity("decision", _EXTRACTION, deciding)
        if call and (outcome := self._outcome(proposal, call)):
            self._statements.append((decision, lt.OUTCOME, literal(outcome)))
        verdicts = [(wait, self._review(wait, decision)) for wait in proposal.waits]
        for span in proposal.actions:
            action = self._activity(span.name, span.name, span.start, span.end, acts=True)
            given = [pair for pair in verdicts if pair[0].end <= span.start]
            if given:
                self._statements.append((action, terms.USED, given[-1][1]))
            # After an override, the tool runs with what the person gave it.
            if not given or given[-1][0].verdict != "overridden":
                self._statements.append((action, terms.USED, decision))

    def _outcome(self, proposal: Proposal, call: AgentSpan) -> str | None:
        if not (key := self._spec.outcome):
            return None
        asked = proposal.request.arguments if proposal.request else None
        for said in ([asked], call.reply, [action.input for action in proposal.actions]):
            found = {value for keys, value in Content(said).leaves if keys[-1:] == (key,)}
            if len(found) == 1 and len(outcome := found.pop()) <= MAX_NAME_LENGTH:
                return outcome
        return None

    def _review(self, wait: Wait, decision: Node) -> Node:
        known = self._reviewers
        person = known.setdefault(reviewer_id(wait.person), len(known)) if wait.person else None
        review = self._activity("review", "The wait for an answer", wait.start, wait.end, person)
        self._statements += [(review, terms.USED, decision), (review, lt.UPPER_BOUND, _TRUE)]
        verdict = self._entity("verdict", _EXTRACTION, review)
        if wait.verdict:
            self._statements.append((verdict, lt.VERDICT, _text(wait.verdict)))
        return verdict

    def _without_decision(self) -> None:
        case = self._history.case
        for span in case.calls or case.spans[:1]:
            label = _label(span) if case.calls else ""
            step = self._activity("step", label, span.start, span.end, acts=False)
            if span.failed or span.run.failed:
                self._statements.append((step, lt.FAILED, _TRUE))

    def _link_inputs(self, activity: Node, call: AgentSpan) -> None:
        if call not in self._inputs:
            self._inputs[call] = self._links(self._flow.inputs(call))
        self._statements += [(activity, link, value) for link, value in self._inputs[call]]

    def _links(self, inputs: CallInputs) -> list[tuple[Term, Node | Term]]:
        links: list[tuple[Term, Node | Term]] = []
        for gap in dict.fromkeys(inputs.gaps):
            links.append((lt.LINEAGE_GAP, _text(gap)))
        if inputs.prompt is not None:
            prompt = self._entity("prompt", _TEXT, fields=frozenset(inputs.prompt))
            links.append((terms.USED, prompt))
        if fields := inputs.earlier_prompts:
            earlier = self._entity("earlier-prompts", _TEXT, fields=frozenset(fields))
            links.append((lt.MAY_HAVE_USED, earlier))
        if inputs.state:
            state = self._entity("state", ("tool_result",), fields=frozenset(inputs.state.fields))
            links.append((lt.MAY_HAVE_USED, state))
        links += [(terms.USED, self._output(call)) for call in inputs.used]
        links += [(lt.MAY_HAVE_USED, self._output(call)) for call in inputs.at_hand]
        for tool, fields in inputs.in_part.items():
            part = self._entity(
                f"{tool.name}-in-prompt", self._type(tool), fields=frozenset(fields)
            )
            links.append((terms.USED, part))
        return links

    def _output(self, call: AgentSpan) -> Node:
        if call in self._outputs:
            return self._outputs[call]
        name = "reply" if call.kind == "model" else call.name
        step = None
        # What an action returned is not linked to it, or the next decision's action would count
        # as an action of this one's too.
        if call not in self._actions:
            step = self._activity(name, _label(call), call.start, call.end, _agent(call), False)
        if step is not None and call.kind == "model":
            self._unexplained.append((step, call))
            entity = self._entity(name, _TEXT, step, frozenset())
        else:
            content = self._flow.output(call)
            fields = frozenset(content.fields) if content else None
            cut_short = bool(content and content.cut_short)
            entity = self._entity(name, self._type(call), step, fields, not cut_short)
            if cut_short:
                self._gaps(entity, ["a length limit cut this output short"])
        self._outputs[call] = entity
        return entity

    def _type(self, tool: AgentSpan) -> tuple[str, ...]:
        named = _types_of(tool.name, self._types)
        if named or self._flow.output(tool) is None:
            return named
        return ("tool_result" if tool.kind == "tool" else "source_document",)

    def _gaps(self, node: Node, reasons: list[str]) -> None:
        self._statements += [(node, lt.LINEAGE_GAP, _text(it)) for it in dict.fromkeys(reasons)]

    def _entity(
        self,
        name: str,
        kinds: tuple[str, ...],
        maker: Node | None = None,
        fields: frozenset[str] | None = None,
        complete: bool = True,
    ) -> Node:
        self._entities.append((name, kinds, maker, fields, complete))
        return -len(self._entities)

    def _activity(
        self,
        name: str,
        label: str,
        start: int,
        end: int,
        by: str | int | None = "",
        acts: bool | None = None,
    ) -> Node:
        self._activities.append((name, label, by, acts))
        self._times += (start // 1000, end // 1000)
        return len(self._activities) - 1


@lru_cache(maxsize=1024)
def _types_of(tool: str, types: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    """Every type that the spec gives it, so that a broad glob hides no narrow one."""
    return tuple(kind for glob, kind in types if matcher((glob,))(tool))


def _agent(call: AgentSpan) -> str:
    return call.word(call.emitter.model)[:MAX_NAME_LENGTH] if call.kind == "model" else ""


def _label(call: AgentSpan) -> str:
    return f"Call to {_agent(call) or 'a model'}" if call.kind == "model" else call.name
