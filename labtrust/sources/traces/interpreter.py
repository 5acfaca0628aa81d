"""All that reading a case needs. Every case of a source shares one."""

import pickle
from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from typing import Any

from labtrust.rules.policy import Policy
from labtrust.rules.traces import TraceConventions
from labtrust.sources.traces.case import TracedCase
from labtrust.sources.traces.graph import CaseGraph
from labtrust.sources.traces.history import CaseHistory
from labtrust.sources.traces.outline import CaseOutline, field_writer
from labtrust.sources.traces.pattern import Pattern
from labtrust.sources.traces.spans import Conventions
from labtrust.sources.traces.spec import TraceEvidence
from labtrust.sources.traces.spool import unpacked

MAX_PATTERNS = 1024


class Interpreter:
    def __init__(self, spec: TraceEvidence, policy: Policy) -> None:
        self.spec, self.policy = spec, policy
        self.table = policy.section("traces", TraceConventions)
        self.conventions = Conventions(self.table)
        self.fields = field_writer(policy.artifact_types)
        self.pattern = lru_cache(MAX_PATTERNS)(partial(Pattern, policy=policy, fields=self.fields))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps((self.spec, self.policy))

    def history(self, batches: Iterable[bytes]) -> CaseHistory:
        case = TracedCase(unpacked(batches), self.conventions)
        return CaseHistory(case, self.spec, self.policy.verdicts)

    def outline(self, batches: Iterable[bytes]) -> CaseOutline:
        return CaseGraph(self.history(batches), self.spec).outline


@lru_cache(maxsize=1)
def _rebuilt(pickled: bytes) -> Interpreter:
    """A worker keeps its patterns from batch to batch."""
    return Interpreter(*pickle.loads(pickled))
