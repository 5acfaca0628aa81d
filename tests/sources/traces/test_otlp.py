"""OTLP as exporters write it and people save it, and as it is when damaged."""

import gzip
import json
from base64 import b64encode
from pathlib import Path

import pytest
from google.protobuf.json_format import ParseDict
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from labtrust.audit.engine import audit
from labtrust.commands.init.traces import is_trace
from labtrust.errors import InputError
from labtrust.files import digest
from labtrust.sources.traces import otlp
from tests.sources.traces.spans import Session, plan, request

SPANS = Session().decided().sent().spans
IDS = ("traceId", "spanId", "parentSpanId")


def lines(spans=SPANS, end="\n"):
    return "".join(json.dumps(request([span])) + end for span in spans)


def changed(keys, change):
    return [{k: change(it) if k in keys else it for k, it in span.items()} for span in SPANS]


BASE64 = changed(IDS, lambda id_: b64encode(bytes.fromhex(id_)).decode())
MESSAGES = [ParseDict(request([span]), TracesData()).SerializeToString() for span in BASE64]
FRAMED = b"".join(len(message).to_bytes(4, "big") + message for message in MESSAGES)
SAME = {
    "one request": json.dumps(request(SPANS)),
    "indented": "\n" + json.dumps(request(SPANS), indent=2),
    "an array": json.dumps([request([span]) for span in SPANS], indent=1),
    "Windows line ends and blank lines": lines(end="\r\n\r\n"),
    "a BOM": lines().encode("utf-8-sig"),
    "UTF-16": lines().encode("utf-16"),
    "gzip": gzip.compress(lines().encode()),
    "two gzip members": b"".join(
        gzip.compress(lines(it).encode()) for it in (SPANS[:2], SPANS[2:])
    ),
    "upper-case ids": lines(changed(IDS, str.upper)),
    "base64 ids": lines(BASE64),
    "only the parents' ids in base64": lines(
        changed(["parentSpanId"], lambda id_: b64encode(bytes.fromhex(id_)).decode())
    ),
    "a parent of zeros": lines([{"parentSpanId": "0" * 16} | span for span in SPANS]),
    "counts as text": lines(
        [span | {"droppedAttributesCount": "0", "droppedEventsCount": "0"} for span in SPANS]
    ),
    "an older key": lines().replace("scopeSpans", "instrumentationLibrarySpans"),
    "empty lists left out": '{"resourceSpans": [{"schemaUrl": "x"}, {"scopeSpans": [{"scope": {"name": "a"}}, {"spans": []}]}]}\n'
    + lines(),
    "times as numbers": lines(changed(("startTimeUnixNano", "endTimeUnixNano"), int)),
    "other signals between": '{"resourceLogs": []}\n{}\n' + lines(),
    "Tempo's key": lines().replace("resourceSpans", "batches"),
    "protobuf": b"".join(MESSAGES),
    "the Collector's protobuf": FRAMED,
    "gzipped protobuf": gzip.compress(FRAMED),
}


def read(content, **options):
    Path("t").write_bytes(content.encode() if isinstance(content, str) else content)
    batches = otlp.read_spans(Path("t"), "t", **options)
    return [otlp.RawSpan._make(span) for batch in batches for span in batch]


@pytest.mark.parametrize("name", SAME)
def test_every_container_gives_the_same_spans(name):
    expected, seen = read(lines()), []
    assert len(expected) == len(SPANS)
    assert read(SAME[name], observe=lambda data: seen.append(bytes(data))) == expected
    assert digest(b"".join(seen)) == digest(Path("t").read_bytes())
    assert is_trace(Path("t"))


def test_a_table_is_no_trace():
    Path("t.jsonl").write_text('{"id": 1, "outcome": "approve"}\n')
    assert not is_trace(Path("t.jsonl"))


def test_typed_values_and_enum_names():
    typed = {
        "n": {"intValue": "7"},
        "b": {"boolValue": False},
        "e": {},
        "s": {"stringValue": ""},
        "none": {"arrayValue": {}},
        "l": {"arrayValue": {"values": [{"doubleValue": 1.5}]}},
        "m": {"kvlistValue": {"values": [{"key": "age", "value": {"intValue": 58}}]}},
    }
    more = {"attributes": [{"key": key, "value": it} for key, it in typed.items()]}
    (span,) = read(lines([SPANS[0] | more | {"status": {"code": "STATUS_CODE_ERROR"}}]))
    assert span.attributes == {
        "n": 7,
        "b": False,
        "e": None,
        "s": "",
        "none": [],
        "l": [1.5],
        "m": {"age": 58},
    }
    assert span.error


REFUSED = {
    "t:7: not valid JSON: the file ends early": lines()[:-40],
    "t:1: not valid JSON: the file ends early": lines(SPANS[:1])[:-40],
    "t:2: expected an OTLP export request": lines(SPANS[:1]) + '{"name": "a", "context": {}}',
    "t:1: span 1 is not valid OTLP: 'scopeSpans' is missing": lines().replace("scopeSpans", "scope_spans"),
    "'endTimeUnixNano' is missing": lines().replace("endTime", "end_time"),
    "traceId is not 16 bytes": lines(changed(["traceId"], lambda id_: id_[2:])),
    "its times are not nanoseconds": lines(changed(["startTimeUnixNano"], lambda _: 10**30)),
    "a value has the wrong type": lines(changed(["attributes"], lambda _: {"age": "Vestmarkian"})),
    "t:2: not valid JSON": lines(SPANS[:1]) + json.dumps(request(SPANS), indent=1),
    "t:1: expected an OTLP export request": '[{"resourceSpans": []}, 7]',
    "spanId is not 8 bytes": lines(changed(["spanId"], lambda _: "é")),
    "span 1 is not valid OTLP: its times": lines(changed(["endTimeUnixNano"], lambda _: 0)),
    "message 8 ends early": FRAMED + bytes(4),
    "holds no traces": b"\0\0\0\2\x10\1",
    "it is compressed with zstd": b"\x28\xb5\x2f\xfd12345",
    "gzip file is damaged or ends early": SAME["gzip"][:-20],
    "unpacks to over 500 times its size": gzip.compress(b" " * 2**23),
    "message 7 ends early": FRAMED[:-5],
    "not valid OTLP protobuf: it is damaged": SAME["protobuf"][:-5],
    "compressed with zstd": b"\0\0\0\x09\x28\xb5\x2f\xfd12345",
    "expected OTLP traces": "id,outcome\n1,approve\n",
}  # fmt: skip


@pytest.mark.parametrize("message", REFUSED)
def test_a_damaged_file_is_refused_with_its_cause(message):
    with pytest.raises(InputError) as raised:
        read(REFUSED[message])
    assert message in str(raised.value) and "Vestmarkian" not in str(raised.value)


def test_a_span_takes_only_the_named_attributes_of_its_resource_and_never_ends_early():
    (span,) = read(lines([SPANS[0] | {"endTimeUnixNano": "1"}]), inherited=["service.name", "x"])
    assert (span.attributes["service.name"], span.end) == ("loans", span.start)
    assert "service.name" not in read(lines())[0].attributes


def test_a_request_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(otlp, "MAX_REQUEST_BYTES", 2000)
    assert read(lines())
    with pytest.raises(InputError, match="one export request is over the limit"):
        read(SAME["one request"])


@settings(max_examples=80)
@given(st.sampled_from(["indented", "gzip", "protobuf", "the Collector's protobuf"]), st.data())
def test_damaged_bytes_are_read_or_refused(name, data):
    content = bytearray(SAME[name].encode() if name == "indented" else SAME[name])
    at = data.draw(st.integers(0, len(content) - 1))
    content[at : at + data.draw(st.integers(0, 40))] = data.draw(st.binary(max_size=6))
    Path("traces.jsonl").write_bytes(content)
    assert audit(plan(checks={"negative_proof": {}})).checks["negative_proof"].outcome


def _slots(value):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, inner in items:
        yield value, key
        if isinstance(inner, dict | list):
            yield from _slots(inner)


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.sampled_from(["{", "[", "LLM", "TOOL"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["resume", "decisions", "approved", "key", "values"]), inner, max_size=2),
    max_leaves=4,
)  # fmt: skip


@settings(max_examples=100)
@given(st.data())
def test_any_value_in_any_place_is_read_or_refused(data):
    document = json.loads(json.dumps(request(SPANS)))
    holder, key = data.draw(st.sampled_from(list(_slots(document))))
    holder[key] = data.draw(_JSON | _JSON.map(json.dumps))
    Path("traces.jsonl").write_text(json.dumps(document))
    assert audit(plan(checks={"negative_proof": {}})).checks["negative_proof"].outcome
