"""The `labtrust_traces` fixture: collects the OpenTelemetry spans that one test emits."""

import os
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakSet

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from labtrust.audit.plan import Plan
from labtrust.commands.recorded_audit import Demands
from labtrust.documents import Document
from labtrust.errors import InputError
from labtrust.evidence.keys import Signer
from labtrust.files import digest, relative, write_file
from labtrust.rules.policy import Policy
from labtrust.scenario.spec import ScenarioSpec
from labtrust.sources import detached
from labtrust.sources.location import EvidencePaths
from labtrust.sources.traces.otlp import RawSpan
from labtrust.sources.traces.source import SAVED, Traces

_FILE = f"traces{SAVED}"
_OF_TABLES = ("reviews", "groups", "timezone", "date_format")


class _Relay(SpanProcessor):
    """A provider cannot drop a processor, so each gets this one, which serves test after test."""

    def __init__(self) -> None:
        self.providers: WeakSet[TracerProvider] = WeakSet()
        self.listener: CollectedTraces | None = None

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        if listener := self.listener:
            listener.started.add(span.get_span_context().span_id)

    def on_end(self, span: ReadableSpan) -> None:
        # A span that an earlier test's thread ends late is not this test's.
        listener = self.listener
        if listener and span.context and span.context.span_id in listener.started:
            listener.spans.append(span)


_RELAY = _Relay()


class CollectedTraces:
    """The spans of the global tracer provider, and of any other that is given to `watch`."""

    def __init__(self) -> None:
        self.spans: list[ReadableSpan] = []
        self.started: set[int] = set()
        self._outer = trace.get_current_span().get_span_context().span_id
        if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
            unlimited = SpanLimits(max_span_attributes=SpanLimits.UNSET)
            trace.set_tracer_provider(TracerProvider(ALWAYS_ON, span_limits=unlimited))
        self.provider = trace.get_tracer_provider()
        self.watch(self.provider)
        _RELAY.listener = self

    def watch(self, provider: Any) -> None:
        """Collect also from a provider that the application keeps to itself."""
        if provider not in _RELAY.providers and hasattr(provider, "add_span_processor"):
            provider.add_span_processor(_RELAY)
            _RELAY.providers.add(provider)

    def clear(self) -> None:
        """Forget the spans so far, so that the next audit sees only later ones."""
        self.started -= {span.context.span_id for span in self.spans if span.context}
        self.spans.clear()

    def close(self) -> None:
        _RELAY.listener = None

    def plan(
        self,
        name: str,
        root: Path,
        folder: Path,
        spec: str | os.PathLike[str] | None,
        keys: dict[str, Any],
        signer: Signer,
    ) -> Plan:
        """Keep the cases in `folder` as graphs, since spans hold prompts, and plan their audit."""
        evidence = _evidence(root, root / spec if spec else None, keys, folder)
        assert evidence.traces
        plan = Demands(root, spec, keys).plan(name, folder, evidence, simulated=False)
        policy = Policy.named(plan.policy, folder)
        try:
            saved = Traces(evidence.traces, folder, policy, self._raw_spans()).saved()
        except InputError as error:
            raise InputError(error.cause, "labtrust_traces") from error
        signed = detached.SignedFile(_FILE, digest(saved), datetime.now(UTC))
        write_file(folder / _FILE, saved)
        write_file(folder / (_FILE + detached.SUFFIX), detached.signature_of(signed, signer))
        return plan

    def _raw_spans(self) -> list[RawSpan]:
        spans = list(self.spans)
        if not spans:
            cause = "the test emitted no span. Switch on your framework's instrumentation, and give"
            raise InputError(f"{cause} a provider that is not the global one to `watch`")
        ended = {span.context.span_id for span in spans if span.context}
        around = (self.started - ended) | {self._outer}  # still open, and so not lost
        return [_raw(span, around) for span in spans]


def _evidence(root: Path, spec: Path | None, keys: dict[str, Any], folder: Path) -> EvidencePaths:
    """A spec's `traces` and the tables that join them. The test's own `keys` take their place."""
    own = {key: keys.pop(key) for key in ("traces", *_OF_TABLES) if key in keys}
    if not isinstance(reading := own.pop("traces", {}), Mapping):
        raise InputError("traces: expected keys and values", "labtrust_audit")
    evidence = Document.read(spec).parse(ScenarioSpec).evidence if spec else None
    written = evidence.model_dump(exclude_unset=True) if evidence and evidence.traces else {}
    merged = {key: written[key] for key in _OF_TABLES if key in written}
    merged |= {key: os.fspath(it) if isinstance(it, Path) else it for key, it in own.items()}
    merged["traces"] = {**written.get("traces", {}), **reading, "files": [_FILE]}
    joined = Document("labtrust_audit", merged).parse(EvidencePaths)

    def from_folder(key: str, name: str) -> str:
        return relative((spec.parent if spec and key not in own else root) / name, folder)

    # The tables hold personal values, so they stay where they are.
    tables = {key: it for key in ("reviews", "groups") if (it := getattr(joined, key))}
    moved = {key: it.moved(partial(from_folder, key)) for key, it in tables.items()}
    return joined.model_copy(update=moved)


def _raw(span: ReadableSpan, around: set[int]) -> RawSpan:
    assert span.context
    parent = span.parent
    has_parent = parent and not parent.is_remote and parent.span_id not in around
    return RawSpan(
        f"{span.context.trace_id:032x}",
        f"{span.context.span_id:016x}",
        f"{parent.span_id:016x}" if parent and has_parent else "",
        str(span.name),
        span.start_time or 0,
        max(span.start_time or 0, span.end_time or 0),
        _plain(span.attributes or {}),
        [(str(event.name), _plain(event.attributes or {})) for event in span.events],
        span.status.status_code is trace.StatusCode.ERROR,
        bool(span.dropped_attributes or span.dropped_events),
        span.instrumentation_scope.name if span.instrumentation_scope else "",
    )


def _plain(value: Any) -> Any:
    """As an exporter would write it. Emitters also set enums that are strings."""
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, str):
        return str.__str__(value)[:]
    return next((kind(value) for kind in (bool, int, float) if isinstance(value, kind)), None)
