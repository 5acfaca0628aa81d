"""Which spans make a case, and what a span's attributes are read as."""

import pytest

from labtrust.rules.policy import Policy
from labtrust.rules.traces import AttributePlace, TraceConventions
from labtrust.sources.traces import otlp, spool
from labtrust.sources.traces.places import AttributeReader
from labtrust.sources.traces.spans import Conventions
from tests.sources.traces.spans import Session, attributes, history, request

CONVENTIONS = Conventions(Policy().section("traces", TraceConventions))
TRACE = "c" * 32


def spooled(*files, case=None):
    made = spool.SpanSpool(CONVENTIONS, case, ["post"])
    for number, spans in enumerate(files):
        made.add(otlp._spans(request(spans), "", 1, ()), f"file-{number}")
    made.close()
    return made


def cases(*files, **keys):
    """The names of each case's spans. A root is marked `*`."""
    made = spooled(*files, **keys)
    spans = {it: map(otlp.RawSpan._make, spool.unpacked(made.packed(it)[1])) for it in made.cases}
    return {
        name: " ".join(it.name + "*" * (not it.parent) for it in its) for name, its in spans.items()
    }


def plain(name="job", **fields):
    """A trace of spans that have no session, and are no agent's."""
    session = Session(None).span(name, None, traceId=TRACE, **fields)
    session.root = session.spans[0]
    return session


def batch_job():
    job = plain()
    for name in ("A-7", "A-8"):
        job.span("graph", "CHAIN", {"session.id": name, "app": f"L{name}"}).span(
            "Chat", "LLM"
        ).nested()
    return job


def test_a_batch_job_is_split_at_each_outermost_session():
    job = batch_job().span("sub", "CHAIN", {"session.id": "inner"}).nested()
    assert cases(job.spans[::-1]) == {"A-7": "Chat graph*", "A-8": "sub Chat graph*"}
    assert list(cases(job.spans, case="app")) == ["LA-7", "LA-8"]


@pytest.mark.parametrize(
    ("name", "kind", "fields", "is_kept"),
    [
        ("GET /", None, {}, False),
        ("GET /", None, {"events": [{"name": "retry"}]}, False),
        ("loop", "CHAIN", {}, False),
        ("loop", "CHAIN", {"events": [{"name": "exception"}]}, True),
        ("look", "TOOL", {}, True),
        ("post", None, {}, True),
        ("GET /", None, {"droppedAttributesCount": 1}, True),
    ],
)
def test_the_rest_of_a_batch_job_is_a_case_only_if_it_may_have_acted(name, kind, fields, is_kept):
    assert (TRACE in cases(batch_job().span(name, kind, **fields).spans)) is is_kept


@pytest.mark.parametrize("session", [plain("post"), plain(droppedAttributesCount=1)])
def test_a_trace_of_no_agent_is_a_case_if_it_may_have_acted(session):
    assert list(cases(session.span("GET /", None).spans)) == [TRACE]


def test_a_session_joins_a_named_case_only_if_it_has_one_name():
    def session(*names):
        made = Session()
        for name in names:
            made.run(app=name)
        return made.run().spans

    assert list(cases(session("L-1"), case="app")) == ["L-1"]
    assert list(cases(session("L-1", "L-2"), case="app")) == ["A-7", "L-1", "L-2"]


def test_a_case_starts_in_the_file_that_has_its_first_span():
    first, tool, later = Session().run().tool("look").run().spans
    assert spooled([later], [tool], [first]).packed("A-7")[0] == "file-2"


def test_a_tool_is_known_by_its_own_name_and_its_first_good_span():
    session = Session().run().tool("look", status={"code": 2}).having(name="call look")
    session.tool("look").tool("look").span("docs", "RETRIEVER")
    tools = spooled(session.spans[::-1]).tools
    assert (sorted(tools), tools["look"].id) == (["docs", "look"], session.spans[2]["spanId"])


@pytest.mark.parametrize(("limit", "files"), [(1000, 1), (10**6, 0)])
def test_spans_go_to_disk_only_past_the_limit(monkeypatch, limit, files):
    opened, temporary = [], spool.tempfile.TemporaryFile
    monkeypatch.setattr(spool, "IN_MEMORY", limit)
    monkeypatch.setattr(spool.tempfile, "TemporaryFile", lambda: opened.append(1) or temporary())
    found = cases(*(Session(f"A-{n}").run().model().spans for n in range(9)))
    assert (set(found.values()), len(opened)) == ({"graph* Chat"}, files)


WRITTEN = {
    "text": "hello",
    "empty": "",
    "number": 7,
    "hidden": "__REDACTED__",
    "json": '{"a": [{"k": "x", "v": 1}, {"k": "y", "v": 2}, {"v": 3}], "b": "{\\"c\\": \\"__REDACTED__\\"}", "d": "no"}',
    **{f"flat.{n}.v": n for n in (10, 9)},
    "mixed.0": "a value",
    "mixed.0.v": "and a key below it",
}
PLACES = {
    "text": ["hello"],
    "hidden": [],
    "text > a": [],
    "json > a > * > v": [1, 2, 3],
    "json > a > * > k=y > v": [2],
    "json > a > * > k=* > v": [1, 2],
    "json > a > v": [],
    "json > d > *": [],
    "json > b > c": [],
    "flat > * > v": [9, 10],
    "flat > 9 > v": [],
    "mixed > * > v": ["and a key below it"],
}


@pytest.mark.parametrize("written", PLACES)
def test_a_place_is_an_attribute_and_steps_into_it(written):
    reader, place = AttributeReader(WRITTEN, CONVENTIONS.hidden), AttributePlace.parse(written)
    assert reader.at(place) == reader.first([place]) == PLACES[written]


def test_spans_with_the_same_flattened_names_keep_their_own_values():
    def at(value, place):
        written = {"tools.0.tool.schema": {"name": value}, "tools.0.tool.id": value}
        written["tools.1.tool"] = f'{{"schema": {{"name": "{value}2"}}}}'
        return AttributeReader(written, CONVENTIONS.hidden).at(AttributePlace.parse(place))

    for value in "ab":
        assert at(value, "tools > * > tool > schema > name") == [value, f"{value}2"]
        assert at(value, "tools > * > tool > id=a > id") == ["a"] * (value == "a")
        assert at(value, "tools > * > tool")[0] == {"schema": {"name": value}, "id": value}


def test_a_word_is_the_first_name_or_number_that_is_shown():
    def word(*places):
        return AttributeReader(WRITTEN, CONVENTIONS.hidden).word(
            list(map(AttributePlace.parse, places))
        )

    assert word("absent", "empty", "hidden", "json > a", "number", "text") == "7"
    assert (word("flat > * > v"), word("json > d"), word("json > z")) == ("9", "no", "")


@pytest.mark.parametrize(
    ("messages", "prompt"),
    [
        ([{"parts": [{"content": "Decide."}]}], ["Decide.", "Be fair."]),
        ([{"parts": [{"type": "text"}]}], ["Be fair."]),
        ('[{"parts": [{"cont', ['[{"parts": [{"cont']),
        (None, []),
    ],
)
def test_instructions_are_part_of_a_prompt_whose_messages_are_there(messages, prompt):
    said = {"gen_ai.request.model": "m", "gen_ai.operation.name": "", "llm.request.type": "chat"}
    said |= {"gen_ai.system_instructions": [{"content": "Be fair."}]}
    session = plain(attributes=attributes(said | {"gen_ai.input.messages": messages}))
    assert history(session).case.models[0].prompt == prompt
