"""One case's spans as a tree, with each call counted once and with what is missing noted."""

from collections.abc import Callable, Sequence
from fnmatch import translate
from functools import lru_cache
from re import compile as compile_pattern

from labtrust.errors import InputError
from labtrust.sources.traces.otlp import SpanFields
from labtrust.sources.traces.spans import AgentSpan, Conventions

MAX_CALLS = 2000
"""Model and tool calls in one case. Each decision is linked to every call before it."""
MAX_DEPTH = 200
CALLS = ("model", "tool", "retriever")


@lru_cache(maxsize=256)
def matcher(globs: tuple[str, ...]) -> Callable[[str], object]:
    """Tells whether a name matches one of the globs."""
    return lru_cache(1024)(compile_pattern("|".join(map(translate, globs)) or "(?!)").match)


class TracedCase:
    def __init__(self, raw: Sequence[SpanFields], conventions: Conventions) -> None:
        self.conventions = conventions
        self.lost: list[str] = []
        """Why spans of this case are known to be missing."""
        by_id: dict[tuple[str, str], AgentSpan] = {}
        for fields in raw:
            span = AgentSpan(fields, conventions)
            kept = by_id.setdefault((span.trace, span.id), span)
            if kept is not span and kept.raw != fields:  # a span may be delivered twice
                self.lost.append("two different spans have the same id")
                by_id[span.trace, span.id] = max(kept, span, key=lambda it: repr(it.raw))
        self.spans = sorted(by_id.values(), key=lambda it: (it.start, -it.end, it.id, it.trace))
        """In the order in which they started."""
        self.incomplete: list[AgentSpan] = []
        """Those of which a limit dropped attributes or events."""
        calls, may_loop = [], len(by_id) > MAX_DEPTH
        for span in self.spans:
            if span.parent_id:
                span.parent = parent = by_id.get((span.trace, span.parent_id))
                if parent is None:
                    self.lost.append("a span's parent is not in the traces")
                elif parent is span or (parent.parent_id and parent.parent is None):
                    may_loop = True  # its parent has not had its turn
            if span.dropped:
                self.incomplete.append(span)
            if span.kind in CALLS:
                calls.append(span)
        if may_loop:
            self._refuse_loops()
        self.calls = _once_each(calls)
        if len(self.calls) > MAX_CALLS:
            cause = f"the case has {len(self.calls):,} model and tool calls"
            raise InputError(f"{cause}; the limit is {MAX_CALLS:,}. Name a narrower `case`")
        self.tools = [call for call in self.calls if call.kind != "model"]
        """Retrievers too."""
        self.models = [call for call in self.calls if call.kind == "model" and not call.failed]

    def _refuse_loops(self) -> None:
        depths: dict[AgentSpan | None, int] = {None: 0}
        for span in self.spans:
            line, above = [span], span.parent
            while above is not None and above not in depths and len(line) <= MAX_DEPTH:
                line.append(above)
                above = above.parent
            if above not in depths or depths[above] + len(line) > MAX_DEPTH:
                cause = f"spans are nested over {MAX_DEPTH} deep, or one is its own ancestor"
                raise InputError(cause)
            for depth, each in enumerate(reversed(line), depths[above] + 1):
                depths[each] = depth


def _once_each(calls: list[AgentSpan]) -> list[AgentSpan]:
    """Two instrumentors write two spans for one call. The one that shows more is kept."""
    if len({call.scope for call in calls}) < 2:
        return calls
    groups: list[list[AgentSpan]] = []
    still_open: list[list[AgentSpan]] = []
    for call in calls:
        still_open = [group for group in still_open if group[0].end >= call.start]
        twins = [group for group in still_open if all(_may_be_twins(call, it) for it in group)]
        same = [group for group in twins if call.parent in group] or twins
        if same:
            same[0].append(call)
        else:
            groups.append([call])
            still_open.append(groups[-1])
    return [max(group, key=_how_much_it_shows) for group in groups]


def _may_be_twins(one: AgentSpan, other: AgentSpan) -> bool:
    def differ(first: str, second: str) -> bool:
        return bool(first and second and first != second)

    return (
        one.scope != other.scope
        and one.kind == other.kind
        and (one.kind == "model" or one.name == other.name)
        and not differ(one.call_id, other.call_id)
        and not differ(one.task, other.task)
    )


def _how_much_it_shows(call: AgentSpan) -> tuple[bool, ...]:
    content = call.prompt if call.kind == "model" else call.output
    return bool(call.answers()), bool(content), not call.dropped, bool(call.task)
