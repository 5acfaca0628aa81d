"""Finds where a case stopped for a person, and what the answer was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from labtrust.lazy import cached_property
from labtrust.rules.evidence import folded
from labtrust.rules.oversight import VerdictKind, Verdicts
from labtrust.sources.traces.case import TracedCase
from labtrust.sources.traces.spans import AgentSpan
from labtrust.sources.traces.values import CutShort, decoded, plain

MAX_REVIEWER_LENGTH = 200


@dataclass(slots=True)
class Answer:
    asked: int
    given: int
    """When the wait began and ended."""
    value: Any
    """None if the trace hides it."""
    span: AgentSpan
    """The span that brought it, where the person may be named."""


@dataclass
class Pause:
    span: AgentSpan
    answer: Answer | None

    @cached_property
    def wording(self) -> str:
        """What it asked, as plain text in lower case, without the id that each pause has."""
        marker, question = self.span.emitter.pause, self.span.question or ""
        return plain(marker.id.sub("", question) if marker and marker.id else question).lower()

    @property
    def question(self) -> tuple[str, str]:
        """Equal for two pauses if one step put the same question again."""
        return self.span.name, self.wording


def find_pauses(case: TracedCase) -> list[Pause]:
    """Each pause that an exception marks. The spans above it, and a twin, may repeat that."""
    marked = [span for span in case.spans if span.question is not None]
    repeating = {above for span in marked for above in span.ancestors}
    kept = set(case.calls)
    pauses: list[AgentSpan] = []
    for span in marked:
        is_twin = span.kind == "tool" and span not in kept
        if span in repeating or is_twin:
            continue
        if not any(it.task == span.task and it.end > span.start for it in pauses if span.task):
            pauses.append(span)
    return [Pause(span, _answer_to(span, case)) for span in pauses]


def _answer_to(pause: AgentSpan, case: TracedCase) -> Answer | None:
    """The answer is the input of the run in which the step that paused is run again."""
    for step in case.spans:
        if step.start < pause.end or step.name != pause.name or step.task != pause.task:
            continue
        run, went_on = step.run, step.question is None
        given = max(run.start, pause.end)
        if run is pause.run:
            continue
        carriers = ((it, said[0]) for it in (run, *run.ancestors) if (said := it.resumed))
        if carrier := next(carriers, None):
            if (value := _share_of(pause, carrier[1])) is not None:
                return Answer(pause.end, given, value, carrier[0])
        elif went_on and (not run.input or isinstance(decoded(run.input[0]), CutShort)):
            return Answer(pause.end, given, None, run)
        if went_on:
            break
    return None


def _share_of(pause: AgentSpan, value: Any) -> Any:
    """Pauses that wait at the same time are answered together, each under its id."""
    marker = pause.emitter.pause
    ids = marker.id.findall(pause.question or "") if marker and marker.id else []
    if isinstance(value, dict) and ids and value and all(_like(ids[-1], key) for key in value):
        return value.get(ids[-1])
    return value


def _like(id_: str, key: str) -> bool:
    return len(key) == len(id_) and key.isalnum()


class AnswerReader:
    """Reads verdicts and names out of answers, whose shape is each application's own."""

    def __init__(self, case: TracedCase, words: Verdicts, reviewer: str | None) -> None:
        self._words, self._reviewer = words, reviewer
        self._keys = case.conventions.answer_keys
        self._places = case.conventions.places_of(reviewer) if reviewer else []

    def verdict(self, value: Any) -> VerdictKind | None:
        """None unless all that the answer says agrees."""
        said = set(self._verdicts(value, 0))
        return said.pop() if len(said) == 1 else None

    def _verdicts(self, value: Any, depth: int) -> Iterator[VerdictKind | None]:
        value = decoded(value)
        if isinstance(value, bool):
            yield "approved" if value else "rejected"
        elif isinstance(value, str):
            yield self._words.kind_of(value)
        elif depth > 3:
            yield None
        elif (several := self.parts(value)) is not None:
            for part in several:
                yield from list(self._verdicts(part, depth + 1)) or [None]
        elif isinstance(value, dict):
            for key, inner in value.items():
                if folded(key) in self._keys:
                    said = list(self._verdicts(inner, depth + 1))
                    # `"action": "send_letter"` is no verdict, and `"approved": "later"` is no yes.
                    yield from said if self._words.kind_of(key) else filter(None, said)
                elif inner is True and (kind := self._words.kind_of(key)):
                    yield kind
                elif inner is False and self._words.kind_of(key) == "approved":
                    yield "rejected"

    @staticmethod
    def parts(value: Any) -> Sequence[Any] | None:
        """Of an answer about several calls, the part for each."""
        listed = value.get("decisions") if isinstance(value, dict) else value
        return listed if isinstance(listed, list) else None

    def person(self, answer: Answer) -> str | None:
        """Only the run that brought the answer is read: the first run names who asked."""
        if not self._reviewer:
            return None
        named = answer.value.get(self._reviewer) if isinstance(answer.value, dict) else None
        names = [str(named)] if isinstance(named, str | int) and named is not True else []
        for span in (answer.span, *answer.span.ancestors):
            if span.start >= answer.asked:
                names.append(span.word(self._places))
        return next((name.strip()[:MAX_REVIEWER_LENGTH] for name in names if name.strip()), None)
