"""Follows a case in order, to say what it decided, what was answered and what was done."""

from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from typing import Any

from labtrust.rules.oversight import Verdicts
from labtrust.sources.traces.calls import Asked, Calls, differs, mentioned, same_step
from labtrust.sources.traces.case import CALLS, TracedCase, matcher
from labtrust.sources.traces.coverage import (
    Proposal,
    Wait,
    covering,
    in_branch,
    is_doubtful,
    is_retry,
)
from labtrust.sources.traces.pauses import Answer, AnswerReader, Pause, find_pauses
from labtrust.sources.traces.spans import AgentSpan, ToolRequest
from labtrust.sources.traces.spec import TraceEvidence

_WHEN = itemgetter(0, 1)
_UNANSWERED = {"reviews", "actions"}
"""A case may still be waiting, or the run that answered and acted may have been sampled out."""


class CaseHistory:
    def __init__(self, case: TracedCase, spec: TraceEvidence, words: Verdicts) -> None:
        self.case = case
        self.proposals: list[Proposal] = []
        self.cannot_show = {"sources"} if spec.actions else {"sources", "actions"}
        self.gaps = list(case.lost)
        """Why every decision's inputs may be incomplete."""
        self.pauses = find_pauses(case)
        self._calls = Calls(case, spec.decision, self.pauses)
        self._is_action = matcher(tuple(spec.actions))
        self._is_named = matcher((*spec.actions, *spec.types))
        self._answers = AnswerReader(case, words, spec.reviewer)
        self._of_request: dict[int, Proposal] = {}
        """By identity, since two requests without ids may be equal."""
        self._resumed = [pause.answer.span for pause in self.pauses if pause.answer]
        self._acting = self._actions()
        self._names_of_actions = set(spec.actions)
        self._note_what_is_missing()
        for _, _, happen in sorted(self._events(), key=_WHEN):
            happen()
        self._add_the_rest()

    def _note_what_is_missing(self) -> None:
        case = self.case
        if case.lost:
            self.cannot_show |= {"reviews", "lost_actions"}
        if case.incomplete:
            self.cannot_show.add("reviews")
            if any(span.kind is None for span in case.incomplete):
                self.cannot_show.add("lost_actions")  # what was dropped may have marked a tool
        for span in case.spans:
            is_unexplained = span.kind == "run" and span not in self._resumed and span.resumed
            if is_unexplained and not any(_overlap(span, run) for run in self._resumed):
                self.gaps.append("a run answers a pause that is not in the traces")

    def _events(self) -> list[tuple[int, int, Callable[[], None]]]:
        events: list[tuple[int, int, Callable[[], None]]] = []
        events += [(pause.span.end, 0, partial(self._paused, pause)) for pause in self.pauses]
        for span in self.case.spans:
            if span.events:
                for said in span.answers():
                    events.append((span.run.start, 1, partial(self._answered, span, *said)))
        return events + [(span.start, 2, partial(self._acted, span)) for span in self._acting]

    def _actions(self) -> list[AgentSpan]:
        """The tools that `actions` names. Any other step counts if it holds no such tool."""
        case, is_action = self.case, self._is_action
        tools = [call for call in case.tools if is_action(call.name)]
        found = [span for span in tools if span.ran]
        for step in [it for it in case.spans if it.kind not in CALLS and is_action(it.name)]:
            if step.ran and not any(same_step(step, it) for it in (*tools, *found)):
                found.append(step)
        return found

    def _paused(self, pause: Pause) -> None:
        span, value = pause.span, pause.answer and pause.answer.value
        if pause.answer is None:
            self.cannot_show |= _UNANSWERED
        parts = self._answers.parts(value)
        if span.kind == "tool" and (own := self._request_of(span)):
            about = [own]
        else:
            waiting = self._calls.waiting(span)
            about = mentioned(waiting, span.question or "")
            if not about and len(waiting) in (1, len(parts or ())):
                about = waiting
        for number, asked in enumerate(about):
            if parts is not None:
                value = parts[number] if len(parts) == len(about) else None
            self._add(self._for(asked), pause, value)
        if not about:
            self._add(self._whole(pause), pause, value)

    def _add(self, proposal: Proposal, pause: Pause, value: Any) -> None:
        proposal.pauses.append(pause)
        if answer := pause.answer:
            verdict, person = self._answers.verdict(value), self._answers.person(answer)
            proposal.waits.append(Wait(answer.asked, answer.given, verdict, person, pause))

    def _whole(self, pause: Pause) -> Proposal:
        """A second question in turn is about the same thing. One at the same time is not."""
        call = self._calls.deciding(pause.span, pause.span.end)
        for proposal in reversed(self._wholes(call)):
            in_turn = all(it.answer and it.answer.given <= pause.span.end for it in proposal.pauses)
            again = any(it.span.task == pause.span.task for it in proposal.pauses)
            is_over = proposal.waits and proposal.actions
            # A yes lifts another answer only if the same question was put again.
            is_open = proposal.waits and not proposal.waits[-1].is_yes
            is_other = is_open and proposal.pauses[-1].question != pause.question
            if (in_turn or again) and not (is_over or is_other):
                return proposal
        return self._new(call)

    def _answered(self, span: AgentSpan, call_id: str, value: Any) -> None:
        asked = self._calls.requested(call_id, span.end)
        if asked is None:
            self.cannot_show |= _UNANSWERED
            self.gaps.append("an answer is about a tool call that is not in the traces")
            if span.kind != "tool":
                self._new(None)
            return
        proposal, before, now = self._for(asked), asked.model.run, span.run
        if before is not now and before.end <= now.start:  # otherwise nothing waited for it
            verdict = self._answers.verdict(value)
            if verdict == "approved" and span.kind == "tool" and differs(asked.request, span):
                verdict = "overridden"
            person = self._answers.person(Answer(before.end, now.start, value, span))
            if not proposal.waits or verdict == "rejected":
                proposal.waits.append(Wait(before.end, now.start, verdict, person))
            elif proposal.verdict == "rejected":
                # One pause has one answer. A later yes is a replay, or a change that is not shown.
                self.cannot_show.add("reviews")
                self._of_request[id(asked.request)] = self._new(proposal.call, asked.request)

    def _acted(self, action: AgentSpan) -> None:
        asked, calls = self._request_of(action), self._calls
        call = calls.deciding_for(asked.model) if asked else calls.deciding(action, action.start)
        own = self._of_request.get(id(asked.request)) if asked else None
        wholes = in_branch(self._wholes(call), action)
        if asked and own and (own.pauses or own.waits):
            is_other = own.verdict == "approved" and differs(asked.request, action)
            if is_other or _is_spent(own, action) or self._is_doubtful(own, action, wholes):
                self.cannot_show.add("reviews")
                own = self._new(call, asked.request)
        elif whole := covering(wholes, action):
            if self._is_doubtful(whole, action, wholes):
                self.cannot_show.add("reviews")
            else:
                own = whole
        elif self._could_have_been_approved(call, action, asked):
            self.cannot_show.add("reviews")
        if own is None:
            unasked = (it for it in self._wholes(call) if not it.waits)
            own = self._for(asked) if asked else next(unasked, None) or self._new(call)
        if asked:
            self._of_request.setdefault(id(asked.request), own)
        if own.may_have_declined(action):
            self.cannot_show.add("actions")
        else:
            own.actions.append(action)

    def _is_doubtful(self, proposal: Proposal, action: AgentSpan, beside: list[Proposal]) -> bool:
        if not proposal.pauses:
            return False
        asked, to_come = proposal.pauses[-1].span.end, set(self._names_of_actions)
        for step in self._acting + self.case.tools:
            if step.start < asked:
                to_come.discard(step.name)
            else:
                to_come.add(step.name)
        return is_doubtful(proposal, action, beside, to_come, self._is_resumed(action))

    def _is_resumed(self, step: AgentSpan) -> bool:
        """Whether it is in a run that answered a pause, or that took one up where it failed."""
        if any(_is_within(step, run) for run in self._resumed):
            return True
        spans = self.case.spans
        tasks = {it.task for it in spans if it.run is step.run} - {""}
        failed = (it for it in spans if it.failed and it.task in tasks)
        return any(_is_within(it, run) for it in failed for run in self._resumed)

    def _could_have_been_approved(
        self, call: AgentSpan | None, action: AgentSpan, asked: Asked | None
    ) -> bool:
        """For an action that no answer covers: whether the traces leave room for a yes."""
        if call is None:
            return True
        if call.run is not action.run and call.run.end <= action.run.start:
            # The agent stopped in between. If it asked about other calls, it left this one out.
            others = (it for it in self.proposals if it.call is call and it.request and it.waits)
            return not (asked and any(others))
        return any(
            wait.end <= action.start and (wait.end >= action.run.start or not proposal.actions)
            for proposal in self.proposals
            for wait in proposal.waits
            if proposal.request is None and wait.verdict != "rejected"
        )

    def _add_the_rest(self) -> None:
        """The decisions that led to no answer and no action."""
        models, calls = self.case.models, self._calls
        for run, model in {it.run: it for it in models if it.requests}.items():
            is_last = not any(it.start > model.start and it.run is run for it in models)
            asked_about = any(it.pauses for it in self._wholes(calls.deciding_for(model)))
            for request in model.requests if is_last and not (run.failed or asked_about) else ():
                if self._is_action(request.tool) and id(request) not in self._of_request:
                    self._for(Asked(model, request))
                    self.cannot_show |= _UNANSWERED
        if any(map(self._is_named, self._ran_unseen())):
            self.gaps.append("a prompt holds the result of a tool that has no span of its run")
        decided = {proposal.call for proposal in self.proposals}
        for call in {it.run: it for it in calls.named if it not in calls.repeats}.values():
            if call not in decided:
                self._new(call)
        if not self.proposals and (models or len(self.gaps) > len(self.case.lost)):
            self._new(models[-1] if models else None)
        if len(self.gaps) > len(self.case.lost):
            self.cannot_show |= {"reviews", "lost_actions"}
        self.proposals = [it for it in self.proposals if not self._is_preliminary(it)]

    def _ran_unseen(self) -> Iterator[str]:
        """The tools that gave a result with no span, and not because a person refused them."""
        models = self.case.models
        if len(models) < 2:
            return
        calls = [it for it in self.case.tools if it.ran or it.failed]
        seen = {it.call_id or it.name for it in calls}
        for model in models:
            for request in model.requests:
                if request.id in seen or request.tool in seen:
                    continue
                asked = self._wholes(self._calls.deciding_for(model))
                own = self._of_request.get(id(request))
                was_answered = (own and own.waits) or any(it.waits for it in asked)
                # Last, since this reads every prompt, and each repeats those before it.
                if not was_answered and any(request.id in it.results for it in models):
                    yield request.tool

    def _is_preliminary(self, proposal: Proposal) -> bool:
        """A question before any decision, such as one for consent or a missing detail."""
        if proposal.call or proposal.actions or not proposal.waits:
            return False
        return any(it.call and it.call.start >= proposal.waits[-1].end for it in self.proposals)

    def _new(self, call: AgentSpan | None, request: ToolRequest | None = None) -> Proposal:
        self.proposals.append(Proposal(call, request))
        return self.proposals[-1]

    def _for(self, asked: Asked) -> Proposal:
        if id(asked.request) not in self._of_request:
            made = self._new(self._calls.deciding_for(asked.model), asked.request)
            self._of_request[id(asked.request)] = made
        return self._of_request[id(asked.request)]

    def _wholes(self, call: AgentSpan | None) -> list[Proposal]:
        return [it for it in self.proposals if it.call is call and it.request is None]

    def _request_of(self, tool: AgentSpan) -> Asked | None:
        """Of equal requests, the first that has not run."""
        candidates = self._calls.requests_for(tool)
        for asked in candidates:
            known = self._of_request.get(id(asked.request))
            if not (known and known.actions):
                return asked
        return candidates[0] if candidates else None


def _is_within(step: AgentSpan, run: AgentSpan) -> bool:
    """A second instrumentor's spans have parents of their own, so only their times can tell."""
    return run in step.ancestors or (run.scope != step.scope and _overlap(run, step))


def _overlap(one: AgentSpan, other: AgentSpan) -> bool:
    return one.start <= other.end and other.start <= one.end


def _is_spent(proposal: Proposal, action: AgentSpan) -> bool:
    """Whether the call has been carried out since its last yes, so that this is a second time."""
    given = [wait.end for wait in proposal.waits if wait.end <= action.start]
    done = (it for it in proposal.actions if given and it.start >= given[-1])
    return proposal.verdict != "rejected" and any(not is_retry(action, it) for it in done)
