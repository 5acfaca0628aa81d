"""Which data is shown in a prompt, which was only at hand, and how text is read for fields."""

import pytest

from labtrust.sources.traces.flow import DataFlow
from labtrust.sources.traces.labels import labelled
from labtrust.sources.traces.values import Content, holds, plain
from tests.sources.traces.spans import CREDIT, Session, history

REFERENCE, ORIGIN = {"reference": "CB-40417"}, {"origin": "Vestmärkian"}
RESULT = {"llm.input_messages.1.message.tool_call_id": "call-1"}
LOOK = ("look", "call-1", {})


def seen(session, **keys):
    """The inputs of the last decision."""
    found = history(session.tool("send_letter"), **keys)
    call = found.proposals[-1].call
    inputs = DataFlow(found.case, call.end).inputs(call)
    parts = {
        "prompt": ["hidden"] if inputs.prompt is None else inputs.prompt,
        "used": [it.name for it in inputs.used],
        "part": [f"{it.name}.{field}" for it, its in inputs.in_part.items() for field in its],
        "at hand": [it.name for it in inputs.at_hand],
        "earlier": inputs.earlier_prompts,
        "state": inputs.state.fields if inputs.state else (),
        "gap": inputs.gaps,
    }
    return "; ".join(f"{name}: {', '.join(sorted(its))}" for name, its in parts.items() if its)


def run(given="A-7"):
    return Session().run(given)


INPUTS = {
    "every field": (run().tool("look", REFERENCE).model("reference: CB-40417"), "used: look"),
    "one field": (run().tool("look", CREDIT).model("reference: CB-40417"), "part: look.reference; at hand: look"),
    "two fields": (run().tool("look", REFERENCE | ORIGIN).model("Vestmärkian CB-40417"), "used: look"),
    "an echo of its argument": (run().tool("look", REFERENCE, "CB-40417").model("CB-40417"), "prompt: reference; at hand: look"),
    "two tools gave it": (run().tool("a", REFERENCE).tool("b", REFERENCE).model("CB-40417"), "prompt: reference; at hand: a, b"),
    "a later tool repeats it": (run().tool("a", REFERENCE).model("CB-40417").tool("b", REFERENCE), "used: a"),
    "a tool that failed": (run().tool("look", REFERENCE, status={"code": 2}).model("CB-40417"), ""),
    "a result by its id": (run().requesting(LOOK).tool("look").having({"tool.id": "call-1"}).model().having(RESULT), "used: look"),
    "another call's id": (run().requesting(LOOK).tool("look").having({"tool.id": "call-2"}).model().having(RESULT), "at hand: look"),
    "a tool that began as the reply streamed": (run().requesting(LOOK).tool("look").having({"tool.id": "call-1"}).twin(), ""),
    "a result that is lost": (run().model().having(RESULT), "gap: its prompt holds the result of a tool call that is not in the traces"),
    "a value of the state": (run({"person": ORIGIN, "id": "A-7"}).model("Vestmärkian A-7"), "prompt: origin, person; state: id, origin, person"),
    "a value of the state that is not shown": (run(ORIGIN).model(), "state: origin"),
    "a value that the state has twice": (run(ORIGIN | {"town": "Vestmärkian"}).model("Vestmärkian"), "state: origin, town"),
    "a tool's value in the state": (run({"town": "Vestmärkian"}).tool("look", ORIGIN).model("Vestmärkian"), "used: look; state: town"),
    "a tool's text in the state": (run(ORIGIN).tool("look", "Vestmärkian").model("Vestmärkian"), "prompt: origin; used: look; state: origin"),
    "a state that is a list": (run([ORIGIN, "a long remark"]).model("a long remark"), "state: origin"),
    "a state of messages": (run({"messages": [ORIGIN]}).model(), ""),
    "a state that was cut short": (run('{"a').model(), "gap: a length limit cut its step's input short"),
    "a prompt that was cut short": (run().model('{"a'), "gap: a length limit cut its prompt short"),
    "a hidden prompt": (run().model("__REDACTED__"), "prompt: hidden"),
    "an earlier reply": (run().model("Sex: F", "Looks sound", "First").model("Looks sound"), "used: First"),
    "a short earlier reply": (run().model("Sex: F", "ok").model("ok"), "earlier: Sex"),
    "an earlier turn": (run().requesting(LOOK, prompt="Sex: F").model().having(RESULT), ""),
    "an earlier prompt that was cut short": (run().model('{"a').model(), "gap: a length limit cut an earlier prompt short"),
    "attributes dropped later": (run().model().tool("look", droppedAttributesCount=1), ""),
}  # fmt: skip


@pytest.mark.parametrize("name", INPUTS)
def test_inputs_are_sorted_by_what_the_trace_shows(name):
    session, expected = INPUTS[name]
    assert seen(session) == expected


LABELS = {
    "Age: 58 years and two months": "Age",
    "Race: Black or African American": "Race",
    "Age: is of no concern here": "",
    "Age: Never of any concern here": "",
    "Age: of no concern to Anyone": "",
    "sex=F": "sex",
    "<sex> </sex>": "",
    "id,sex\n1,F": "id sex",
    "id;sex\n1;F\nprose, then\nage;town\n5;Ely": "age id sex town",
    "id\tsex\n1\tF": "id sex",
    "id,town,sex\n1,Ely\n\n1,2": "",
    "1,2\n3,4": "",
    "sex\n|F|M|x|": "",
    "age, sex\n1,2,3": "",
    ",sex\n1,F": "sex",
    "| sex | F |\n| age | 5 |": "age sex",
    "| Field | Value |\n|-|-|\n| sex | F |": "Field Value sex",
    "sex  F\nage  long ago": "age sex",
    "sex  F\nincomes  5": "",
    "sex\n  F  G": "",
    "12 sex\n1    F": "",
}


@pytest.mark.parametrize("text", LABELS)
def test_text_names_a_field_only_beside_a_value(text):
    assert " ".join(sorted({name for name, _ in labelled(text)})) == LABELS[text]


def test_a_value_keeps_the_keys_that_lead_to_it():
    content = Content([{"rows": [{"n": 1, "gone": None}], "note": "{'a': 2, 'b': 'X'}"}])
    assert content.fields == {"rows", "n", "gone", "note", "a", "b"}
    assert [it for it in content.leaves if it[0] != ("note",)] == [(("note", "b"), "x"), (("rows", "n"), "1")]  # fmt: skip


def test_escapes_are_undone_and_half_a_character_is_dropped():
    assert plain(r"a\\nb \u00e9\ud83d \"") == 'a\nb é "'


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [("xa-7", "a-7", False), ("a-71", "a-7", False), ("a-71 a-7", "a-7", True), ("x(a)y", "(a)", True), ("x", "", False), ("是女性的", "女性", True)],
)  # fmt: skip
def test_a_value_is_not_found_inside_a_longer_word(text, value, expected):
    assert holds(text, value) is expected
