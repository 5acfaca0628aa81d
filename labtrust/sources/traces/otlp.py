"""Reads the spans in an OTLP file: JSON, JSON Lines or protobuf, plain or gzipped."""

import codecs
import gzip
import io
import re
import zlib
from base64 import b64decode
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from labtrust.documents import parse_json
from labtrust.errors import InputError, missing_extra
from labtrust.files import MIB, as_text

MAX_REQUEST_BYTES = 256 * MIB
"""One line of JSON Lines, one protobuf message, or a whole file that is one JSON value."""
MAX_EXPANSION = 500
"""How many times its own size a gzipped file may unpack to, beyond the first MiB."""

_BUFFER = 2**18
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_JSON = re.compile(rb'\s*(\[\s*)?(\{\s*("[ -~]|\}|$)|\]|$)')
_OTHER_SIGNALS = {"resourceLogs", "resourceMetrics", "resourceProfiles"}
_LAST_NANOSECOND = 2**63
_NO_PARENT, _REMOTE_PARENT = "0" * 16, 0x300
_ERROR = (2, "STATUS_CODE_ERROR")

Attributes = dict[str, Any]
Events = Sequence[tuple[str, Attributes]]
SpanFields = tuple[str, str, str, str, int, int, Attributes, Events, bool, bool, str]
"""A `RawSpan` as a plain tuple, which is much quicker to make, to store and to take apart."""


class RawSpan(NamedTuple):
    trace: str
    id: str
    parent: str
    """Empty for a root, and for a span whose parent is in the service that called this one."""
    name: str
    start: int
    end: int
    """Nanoseconds since 1970."""
    attributes: Attributes
    events: Events
    error: bool
    dropped: bool
    """Whether a limit dropped some of its attributes or events."""
    scope: str
    """The instrumentor that wrote it."""


def read_spans(
    path: Path,
    name: str,
    inherited: Collection[str] = (),
    observe: Callable[[bytes], object] = len,
) -> Iterator[list[SpanFields]]:
    """The spans of each export request. They take the `inherited` attributes of their resource.

    `observe` is given the file's bytes as they are read, so that a hash is of what was audited.
    """
    try:
        if not path.is_file():
            raise InputError("expected a file, found a folder or device", name)
        with path.open("rb", buffering=0) as raw:
            stored = io.BufferedReader(_Observed(raw, observe), _BUFFER)
            file, most = stored, None
            if stored.peek(2).startswith(_GZIP):
                file = io.BufferedReader(cast(Any, gzip.GzipFile(fileobj=stored)), _BUFFER)
                most = MIB + MAX_EXPANSION * path.stat().st_size
            for line, request in _requests(_Bounded(file, name, most), file.peek(_BUFFER)):
                spans = _spans(request, name, line, inherited)
                request.clear()  # text that nothing else refers to is quicker to spool
                yield spans
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError("the gzip file is damaged or ends early", name) from error
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", name) from error


class _Observed(io.RawIOBase):
    def __init__(self, file: io.FileIO, observe: Callable[[bytes], object]) -> None:
        self._file, self._observe = file, observe

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._file.readinto(buffer) or 0
        self._observe(buffer[:size])
        return size


class _Bounded:
    """A file that refuses to give more than the limits allow."""

    def __init__(self, file: IO[bytes], name: str, most: int | None) -> None:
        self.file, self.name, self._most = file, name, most
        self._given = 0

    def line(self) -> bytes:
        return self._checked(self.file.readline(self._room()))

    def read(self, size: int = MAX_REQUEST_BYTES + 1) -> bytes:
        return self._checked(self.file.read(min(size, self._room())))

    def _room(self) -> int:
        return min(MAX_REQUEST_BYTES, self._most or MAX_REQUEST_BYTES) + 1

    def _checked(self, data: bytes) -> bytes:
        self._given += len(data)
        if self._most and self._given > self._most:
            cause = f"it unpacks to over {MAX_EXPANSION} times its size; unpack it first"
            raise InputError(cause, self.name)
        if len(data) > MAX_REQUEST_BYTES:
            cause = f"one export request is over the limit of {MAX_REQUEST_BYTES // MIB} MiB"
            raise InputError(f"{cause}; write JSON Lines, with one batch a line", self.name)
        return data


def _requests(source: _Bounded, head: bytes) -> Iterator[tuple[int | None, Any]]:
    """Each export request as OTLP/JSON has it, with its line."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = as_text(source.read(), source.name)
        return _json_requests(_Bounded(io.BytesIO(text.encode()), source.name, None))
    if _JSON.match(head.removeprefix(codecs.BOM_UTF8)):
        return _json_requests(source)
    if _ZSTD in (head[:4], head[4:8]):
        raise InputError("it is compressed with zstd; export it plain, or gzip it", source.name)
    if head[0] > ord("\n"):
        raise InputError("expected OTLP traces, as JSON, JSON Lines or protobuf", source.name)
    return _protobuf_requests(source, framed=head[0] != ord("\n"))


def _json_requests(source: _Bounded) -> Iterator[tuple[int | None, Any]]:
    started = False
    for number, line in enumerate(iter(source.line, b""), 1):
        line = line.removeprefix(codecs.BOM_UTF8)  # files that were joined may each bring one
        if not line or line.isspace():
            continue
        try:
            value = parse_json(line.removesuffix(b"\n"), source.name, number)
        except InputError:
            if started:
                raise
            value = parse_json(line + source.read(), source.name, number)
        started = True
        yield from ((number, one) for one in (value if isinstance(value, list) else [value]))


def _protobuf_requests(source: _Bounded, *, framed: bool) -> Iterator[tuple[None, Any]]:
    try:
        from google.protobuf.message import DecodeError
        from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
    except ImportError as error:
        raise InputError(missing_extra("otel", "protobuf").cause, source.name) from error
    for message in _frames(source) if framed else [source.read()]:
        try:
            data = TracesData.FromString(message)
        except DecodeError as error:
            cause = "not valid OTLP protobuf: it is damaged, or ends early"
            raise InputError(cause, source.name) from error
        if message and not data.resource_spans:
            raise InputError("a protobuf message in it holds no traces", source.name)
        yield None, _as_json(data)


def _frames(source: _Bounded) -> Iterator[bytes]:
    """The Collector's file exporter writes each message's length before it."""
    for number in count(1):
        if not (prefix := source.read(4)):
            return
        size = int.from_bytes(prefix, "big")
        message = source.read(size)
        if len(message) < size or not size:
            raise InputError(f"not valid OTLP protobuf: message {number} ends early", source.name)
        yield message


def _as_json(message: Any) -> dict[str, Any]:
    """Several times quicker than protobuf's own conversion, and it writes ids in hex."""
    fields: dict[str, Any] = {}
    for field, value in message.ListFields():
        if field.message_type is None:
            fields[field.json_name] = value.hex() if isinstance(value, bytes) else value
        elif hasattr(value, "ListFields"):
            fields[field.json_name] = _as_json(value)
        else:
            fields[field.json_name] = [_as_json(item) for item in value]
    return fields


def _spans(
    request: Any, name: str, line: int | None, inherited: Collection[str]
) -> list[SpanFields]:
    if not isinstance(request, dict) or (
        request and not request.keys() & {"resourceSpans", "batches", *_OTHER_SIGNALS}
    ):
        cause = "expected an OTLP export request, which has the key 'resourceSpans'"
        raise InputError(cause, name, line)
    spans: list[SpanFields] = []
    try:
        for resource in chain(request.get("resourceSpans") or (), request.get("batches") or ()):
            described = _attributes(resource.get("resource") or {})
            shared = described and {key: described[key] for key in inherited if key in described}
            for group in _listed(resource, "scopeSpans", "instrumentationLibrarySpans"):
                scope = str((group.get("scope") or {}).get("name", ""))
                for span in _listed(group, "spans"):
                    spans.append(_span(span, scope, shared))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        cause = "a value has the wrong type"
        if isinstance(error, KeyError | _FieldError):
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"span {len(spans) + 1} is not valid OTLP: {cause}", name, line) from error
    return spans


class _FieldError(ValueError):
    """Its message names a field, and quotes no value."""


def _listed(holder: dict[str, Any], *keys: str) -> list[Any]:
    """OTLP leaves an empty list out, so a list under a wrong key would pass for an empty one."""
    listed: list[Any] = []
    for key in keys:
        listed += holder.get(key) or ()
    if not listed and any(isinstance(value, list) and value for value in holder.values()):
        raise KeyError(keys[0])
    return listed


def _span(span: dict[str, Any], scope: str, shared: Attributes) -> SpanFields:
    start, end = int(span["startTimeUnixNano"]), int(span["endTimeUnixNano"])
    if not (0 < start < _LAST_NANOSECOND and 0 < end < _LAST_NANOSECOND):
        raise _FieldError("its times are not nanoseconds since 1970")
    trace, own, parent = span["traceId"], span["spanId"], span.get("parentSpanId") or _NO_PARENT
    if len(trace) != 32 or len(own) != 16 or len(parent) != 16:
        trace, own = _in_hex(trace, 32, "traceId"), _in_hex(own, 16, "spanId")
        parent = _in_hex(parent, 16, "parentSpanId")
    is_root = parent == _NO_PARENT or int(span.get("flags") or 0) & _REMOTE_PARENT == _REMOTE_PARENT
    events, status, attributes = span.get("events"), span.get("status"), _attributes(span)
    lost, lost_events = span.get("droppedAttributesCount"), span.get("droppedEventsCount")
    return (
        trace.lower(),
        own.lower(),
        "" if is_root else parent.lower(),
        str(span.get("name", "")),
        start,
        end if end > start else start,  # a wall clock may be set back while a span is open
        shared | attributes if shared else attributes,
        [(str(event.get("name")), _attributes(event)) for event in events] if events else (),
        status.get("code") in _ERROR if status else False,
        bool((lost and int(lost)) or (lost_events and int(lost_events))),
        scope,
    )


def _in_hex(written: str, digits: int, field: str) -> str:
    """OTLP/JSON writes ids in hex. Protobuf's own JSON writes them in base64."""
    if len(written) == digits:
        return written
    try:
        decoded = b64decode(f"{written}==", altchars=b"-_").hex()
    except ValueError:
        decoded = ""
    if len(decoded) != digits:
        raise _FieldError(f"{field} is not {digits // 2} bytes, in hex or base64")
    return decoded


def _attributes(holder: dict[str, Any], key: str = "attributes") -> Attributes:
    found = {}
    for pair in holder.get(key) or ():
        try:
            found[f"{pair['key']}"] = pair["value"].get("stringValue") or _value(pair["value"])
        except (KeyError, AttributeError):  # an empty key or value may be left out
            found[str(pair.get("key", ""))] = _value(pair.get("value"))
    return found


def _value(typed: dict[str, Any] | None) -> Any:
    for kind, value in typed.items() if typed else ():
        if kind == "arrayValue":
            return [_value(item) for item in value.get("values") or ()]
        if kind == "kvlistValue":
            return _attributes(value, "values")
        return int(value) if kind == "intValue" else value
    return None
