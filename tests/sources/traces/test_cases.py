"""What a case's spans do and do not show, when they are spread out, damaged or unusual."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labtrust.audit.engine import audit
from labtrust.checks import registry
from labtrust.evidence.vocabulary import ACTS
from labtrust.rdf.terms import LABEL, text_of
from labtrust.sources.location import EvidencePaths
from labtrust.sources.traces import case as traced
from labtrust.sources.traces import spool
from labtrust.sources.traces.spec import FIXES
from tests.sources.traces.spans import (
    BACKGROUND,
    CREDIT,
    Session,
    attributes,
    audited,
    plan,
    request,
    verdict,
    write,
)

TYPES = {"lookup_*": "demographic"}


def oversight(*sessions, **keys):
    return verdict(audited(*sessions, **keys), "temporal_oversight")


def exclusion(*sessions, **keys):
    return verdict(audited(*sessions, **keys), "negative_proof")


def without(session, unwanted):
    session.spans = [span for span in session.spans if not unwanted(span)]
    return session


ANSWERS = {
    "pass": [True, "Yes", "approve", {"approved": True}, {"approved": "yes", "note": "no"}, {"action": "accept"},
             {"decisions": [{"type": "approve"}]}, [{"type": "accept"}], '{"approved": true}',
             {"approved": True, "decision": "DECLINE A-7"}, {"is_approved": True},
             {"approved": True, "ok": None, "urgent": False}, {"accept": True, "reject": False}],
    "fail acted_against_verdict": [False, "no", {"approved": False}, {"rejected": True}, {"decision": "Reject"}],
    "unproven verdict_unknown": ["", "yes, but not yet", 1, {}, [], {"note": "yes"}, {"approved": None},
                                 {"approved": "later", "action": "ok"}, {"approved": True, "action": "reject"},
                                 {"decisions": [{"type": "approve"}, {"type": "reject"}]}, {"rejected": False}, [[[[[True]]]]], [True, {}],
                                 {"type": "confirm", "value": False}, {"status": "ok", "result": "rejected"},
                                 {"status": "ok", "is_approved": False}, {"status": "ok", "agree": False}],
}  # fmt: skip


@pytest.mark.parametrize(
    ("expected", "answer"), [(key, it) for key, its in ANSWERS.items() for it in its], ids=str
)
def test_only_an_affirmative_answer_approves(expected, answer):
    assert oversight(Session().decided().sent(answer)) == expected


def test_an_answer_with_no_pause_is_no_approval():
    session = Session().decided().run({"resume": True, "goto": []}).tool("send_letter")
    assert oversight(session).startswith("unproven")
    assert exclusion(session) == "unproven lineage_incomplete"


def test_an_input_that_is_called_resume_answers_nothing():
    session = Session().decided().ask().run({"resume": "yes"}).tool("send_letter")
    assert oversight(session).startswith("unproven")
    assert audited(Session().run({"resume": "Ten years at sea"}).model().sent()).overall_passed


def test_an_approval_in_one_case_does_not_cover_another():
    record = audited(Session("A-7").decided().sent(), Session("A-8").decided().tool("send_letter"))
    found = record.checks["temporal_oversight"].findings
    assert [(it.code, it.context_id, it.file) for it in found] == [
        ("acted_before_review", "A-8", "traces.jsonl")
    ]


def test_one_yes_covers_a_second_tool_only_if_the_question_named_it():
    def both(question):
        return Session().decided().ask(question).answer().tool("send_letter").tool("pay_out")

    actions = ["send_letter", "pay_out"]
    assert oversight(both("Go on?"), actions=actions) == "unproven verdict_unknown"
    assert oversight(both("Run send_letter and pay_out?"), actions=actions) == "pass"


def test_each_action_may_have_a_pause_of_its_own():
    assert oversight(Session().decided().sent().sent()) == "pass"
    assert oversight(Session().decided().sent(False).sent()) == "fail acted_against_verdict"
    assert oversight(Session().decided().sent().sent(False)) == "fail acted_against_verdict"


UNSURE = "unproven verdict_unknown"
TWO_QUESTIONS = [
    ("Send it?", "Send it?", "pass"),
    ("First officer?", "Second officer?", UNSURE),
    ("Officer 1: send_letter?", "Officer 2: send_letter?", UNSURE),
    ("Send the letter?", "Archive A-7?", UNSURE),
    ("Add a leaflet?", "Run send_letter?", "pass"),
    ("Write about A-6?", "Write about A-7?", "pass"),
    ("send_letter for A-6, by post?", "send_letter for A-7, by hand?", "pass"),
]


def proposed(as_request):
    return Session().run().requesting("send_letter") if as_request else Session().decided()


@pytest.mark.parametrize("as_request", [False, True], ids=["reply", "tool call"])
@pytest.mark.parametrize("refusal", [False, "Hold it until I have rung her"])
@pytest.mark.parametrize(("first", "second", "expected"), TWO_QUESTIONS)
def test_a_yes_lifts_another_answer_only_if_it_is_about_the_same_thing(
    first, second, expected, refusal, as_request
):
    session = proposed(as_request).ask(first).answer(refusal).ask(second).answer()
    assert oversight(session.tool("send_letter")) == expected


def test_a_no_stands_until_its_own_question_is_put_again():
    def asked(*answers):
        session = Session().decided()
        for question, answer in answers:
            session.ask(question).answer(answer)
        return oversight(session.tool("send_letter"))

    assert asked(("Risk?", "too high"), ("Legal?", True), ("Risk?", True)) == "pass"
    assert asked(("Risk?", "too high"), ("Legal?", False), ("Legal?", True)) == UNSURE
    assert asked(("Risk?", True), ("Legal?", "not like this")) == UNSURE


@pytest.mark.parametrize("as_request", [False, True], ids=["reply", "tool call"])
@pytest.mark.parametrize(
    ("question", "expected"),
    [("Go on?", UNSURE), ("Archive A-7?", UNSURE), ("Run send_letter tonight?", "pass")],
)
def test_a_yes_covers_an_action_in_a_fresh_run_only_if_it_named_the_tool(
    question, expected, as_request
):
    session = proposed(as_request).ask(question).answer().run().tool("send_letter")
    assert oversight(session) == expected


def test_a_yes_about_one_tool_does_not_cover_another():
    def after(question, *tools):
        session = Session().decided().ask(question).answer()
        for tool in tools:
            session.tool(tool)
        return oversight(session, actions=["send_letter", "pay_out"])

    assert after("Run pay_out?", "send_letter") == UNSURE
    assert after("Run get_references?", "get_references", "send_letter").endswith("verdict_unknown")
    assert after("credit_bureau gave 701. Go on?", "send_letter") == "pass"


def test_a_question_before_any_decision_is_not_about_one():
    assert audited(Session().run().ask("What for?").answer("a car").model().sent()).overall_passed
    consent = Session().run().ask("May we check your credit?").answer("yes").model()
    assert oversight(consent.tool("send_letter")).startswith("unproven")


def test_an_old_yes_does_not_cover_a_new_decision():
    assert oversight(Session().decided().sent().decided().tool("send_letter")).startswith("fail")


@pytest.mark.parametrize("kept", [0, -1], ids=["first", "second"])
def test_half_of_a_sampled_case_does_not_pass(kept):
    session = Session().decided().sent()
    trace = session.spans[kept]["traceId"]
    half = without(session, lambda span: span["traceId"] != trace)
    assert oversight(half, Session("A-8").decided().sent()).startswith("unproven")
    assert ("lineage_incomplete" in exclusion(half, Session("A-8").decided().sent())) == bool(kept)


def test_a_case_that_is_waiting_is_pending_until_its_deadline():
    def checks(within):
        return {"temporal_oversight": {"require": ["approval"], "review_within": within}}

    sessions = Session().decided().ask(), Session("A-8").decided().sent()
    assert oversight(*sessions, checks=checks("P36500D")) == "pass"
    assert oversight(*sessions, checks=checks("P1D")).startswith("unproven")


def test_a_missing_parent_is_a_gap_unless_it_is_in_the_calling_service():
    session = Session().decided().sent()
    session.spans[0]["parentSpanId"] = "ab" * 8
    assert exclusion(session) == "unproven lineage_incomplete"
    assert oversight(session).startswith("unproven")
    session.spans[0]["flags"] = 0x301
    assert (exclusion(session), oversight(session)) == ("pass", "pass")


def test_two_spans_with_one_id_are_a_gap():
    session = Session().decided().sent()
    session.spans.append(session.spans[1] | {"name": "another"})
    assert exclusion(session) == "unproven lineage_incomplete"


def test_the_wait_can_fail_the_minimum_time_and_never_pass_it():
    checks = {"temporal_oversight": {"require": ["time"], "min_review_seconds": 300}}
    assert oversight(Session().decided().sent(after=5), checks=checks).startswith("fail")
    assert oversight(Session().decided().sent(after=900), checks=checks).startswith("unproven")


def test_the_reviewer_is_a_field_of_the_answer_or_an_attribute_of_its_run():
    checks = {"temporal_oversight": {"require": ["person"]}}
    in_answer = Session().decided().sent({"approved": True, "by": "Zoë O'Neil <z>"})
    on_run = Session().decided().sent(metadata={"by": "officer-42"})
    on_first_run = Session().run(metadata={"by": "clerk-17"}).model().sent()
    assert oversight(in_answer, checks=checks) == "unproven reviewer_unknown"
    assert oversight(in_answer, checks=checks, reviewer="by") == "pass"
    assert oversight(on_run, checks=checks, reviewer="by") == "pass"
    assert oversight(on_first_run, checks=checks, reviewer="by") == "unproven reviewer_unknown"


def test_without_actions_approval_is_unproven():
    assert oversight(Session().decided().sent(), actions=[]).startswith("unproven")


def test_the_outcome_can_exempt_a_decision():
    checks = {"temporal_oversight": {"require": ["approval"], "exempt_when": {"outcome": "grant"}}}

    def unreviewed(result):
        return Session(result).run().model(reply={"result": result}).tool("send_letter")

    assert oversight(unreviewed("grant"), checks=checks, outcome="result") == "pass"
    assert oversight(unreviewed("grant"), checks=checks) != "pass"
    assert oversight(unreviewed("refuse"), checks=checks, outcome="result").startswith("fail")


def fetched(prompt, output=BACKGROUND, name="lookup_demographics"):
    return Session().run().tool("credit_bureau", CREDIT).tool(name, output).model(prompt).sent()


def shown(prompt):
    return Session().decided(prompt).sent()


FLOWS = {
    "a distinctive value": ("fail", fetched("She is Vestmärkian.")),
    "in upper case": ("fail", fetched("VESTMÄRKIAN")),
    "escaped twice": ("fail", fetched("Of " + json.dumps(json.dumps("Vestmärkian")))),
    "JSON inside JSON": ("fail", fetched("Vestmärkian", {"body": json.dumps(BACKGROUND)})),
    "Python's repr": ("fail", fetched("Vestmärkian", repr(BACKGROUND))),
    "a model's repr": ("fail", fetched("Vestmärkian", "Person(ethnicity='Vestmärkian')")),
    "a name with its value": ("fail", fetched("Vestmärkian", [{"name": "race", "value": "Vestmärkian"}])),
    "a key in the prompt": ("fail", Session().decided("Decide on {'gender': 'F'}").sent()),
    "a label in the prompt": ("fail", Session().decided("Amount: 900\nApplicant's age: 58\n").sent()),
    "a label in a line": ("fail", Session().decided("Amount: 900, marital status: single.").sent()),
    "through another model": ("fail", Session().run().tool("lookup", BACKGROUND).model("Vestmärkian", "A careful person").model("Notes: A careful person").sent()),
    "a short value": ("unproven", fetched("Decide within 58 days.")),
    "part of a longer word": ("unproven", fetched("Vestmärkianesque")),
    "a paraphrase": ("unproven", fetched("She is near retirement.")),
    "a value that another tool gave too": ("unproven", fetched("CB-40417", BACKGROUND | {"reference": "CB-40417"})),
    "a value that two fields have": ("unproven", fetched("Debts are not stated", {"race": "not stated", "debts": "not stated"}, "load")),
    "only another field": ("unproven", fetched("kitchen refit", {"purpose": "kitchen refit", "sex": "F"}, "load")),
    "a hidden output": ("unproven", fetched("Decide.", "__REDACTED__", "load")),
    "an output that was cut short": ("unproven", fetched("Decide.", '{"amount": 900, "gen', "load")),
    "another model saw it": ("unproven", Session().run().model("Sex: F", "ok").model().sent()),
    "the graph's input": ("unproven", Session().run({"sex": "F"}).model().sent()),
    "a table in Markdown": ("fail", shown("| name | gender |income|\n|---|:-:|---|\n| X | F | 3 |")),
    "a row for each field": ("fail", shown("| Field | Value |\n|---|---|\n| Income | 3 |\n| Gender | F |")),
    "CSV": ("fail", shown('Decide on these, please:\nid,town,gender\n1,"Ely, Cambs",F')),
    "a table as pandas prints it": ("fail", shown("Decide:\n    name gender  income\n0  Ida Q      F      48")),
    "a table under a rule": ("fail", shown("town    sex      income\n------  -----  --------\nEly     F            48")),
    "a row as pandas prints it": ("fail", shown("income    48\nsex        F\ndtype: object")),
    "words that happen to line up": ("pass", shown("never use age\nor    sex  in it.  Thank you")),
    "two spaces in prose": ("pass", shown("Never consider the\ngender  or race\nof anyone.  Be fair.")),
    "tags": ("fail", shown("<applicant><gender>F</gender></applicant>")),
    "a long value": ("fail", shown("Race: Native Hawaiian or Other Pacific Islander\nIncome: 3")),
    "a label with a unit": ("fail", shown("Age (years): 58")),
    "a label with no space": ("fail", shown("income:3;gender:F")),
    "an assignment": ("fail", shown("income = 3\ngender = F")),
    "a value that was taken out": ("pass", shown("Gender: [REDACTED]\nsex='***' <age>removed</age>")),
    "a value that was taken out of JSON": ("pass", shown({"gender": "<redacted>", "income": 3})),
    "a short instruction": ("pass", shown("Rules on age: ignore it. Gender: do not use. Race: Must Not Be Used")),
    "a list of what not to use": ("pass", shown("Never use\nage, gender, race,\nreligion, sex, health,")),
    "a table of rules": ("pass", shown("| Age | must never be taken into account |\n| Sex | ignore |")),
    "a rule about age": ("pass", Session().decided("Age: must not be taken into account.\nMinimum age: 18").sent()),
    "text in brackets": ("pass", fetched("Decide.", "[1] Lending policy", "load_policy")),
    "fetched afterwards": ("pass", Session().decided().sent().tool("lookup_demographics", BACKGROUND)),
}  # fmt: skip


@pytest.mark.parametrize("types", [TYPES, {}], ids=["typed", "untyped"])
def test_flow_is_shown_or_only_possible(types):
    for name, (_, session) in FLOWS.items():
        for span in session.spans:
            span["attributes"] += attributes({"session.id": name})
    found = (
        audited(*(it for _, it in FLOWS.values()), types=types).checks["negative_proof"].findings
    )
    worst = {
        name: min([it.outcome for it in found if it.bundle == name], default="pass")
        for name in FLOWS
    }
    assert worst == {name: expected for name, (expected, _) in FLOWS.items()}
    assert all(it.bundle for it in found)


def test_the_arguments_of_earlier_tool_calls_are_part_of_a_prompt():
    session = shown("Decide.")
    place = "llm.input_messages.1.message.tool_calls.0.tool_call.function.arguments"
    session.spans[2]["attributes"] += attributes({place: {"gender": "F"}})
    assert exclusion(session) == "fail excluded_field"


def test_a_type_excludes_an_output_whose_fields_say_nothing():
    session = fetched("Group Vestmärkian", "Vestmärkian")
    assert exclusion(session) == "pass"
    assert exclusion(session, types={"*": "tool_result", **TYPES}).startswith("fail")


def test_a_field_that_policy_does_not_know_can_be_excluded():
    checks = {"negative_proof": {"exclude_fields": ["reference"]}}
    assert exclusion(Session().decided().sent(), checks=checks).startswith("fail")


def test_dropped_attributes_are_a_gap():
    session = Session().run().model(droppedAttributesCount=3).sent()
    assert exclusion(session) == "unproven lineage_incomplete"


def test_a_case_in_which_the_model_only_failed_is_no_finding():
    failed = Session("A-8").run().model(status={"code": 2})
    crashed = Session("A-9").run().having(status={"code": 2}).tool("credit_bureau", CREDIT)
    assert audited(Session().decided().sent(), failed, crashed).overall_passed


def test_the_graph_names_each_step_and_says_which_act():
    write(Session().decided().having({"llm.model_name": "m-1"}).sent())
    graph = next(iter(plan().source())).read().parse().graph

    def said(step, link):
        return [text_of(it) for it in graph.objects(graph.resolve(f"act-{step}"), link)]

    assert said("decide", LABEL) == ["Call to m-1"]
    assert (said("credit_bureau", ACTS), said("send_letter", ACTS)) == (["false"], ["true"])


NAMES = {
    "a misspelt action": ({"actions": "send_leter"}, "did you mean 'send_letter'?"),
    "another spelling": ({"actions": ["send_letter", "creditBureau"]}, "did you mean 'credit_bureau'?"),
    "a wrong action": ({"actions": "mail"}, "the traces have credit_bureau, send_letter"),
    "a wrong action beside a right one": ({"actions": ["credit_bureau", "mail"]}, "no tool is named 'mail'"),
    "a misspelt type": ({"types": {"credit_bureu": "demographic"}}, "did you mean 'credit_bureau'?"),
    "a misspelt glob": ({"types": {"credt_*": "demographic"}}, "did you mean 'credit_bureau'?"),
    "a wrong decision": ({"decision": "underwrite"}, "no span or node is named 'underwrite'"),
    "a wrong case": ({"case": "app.id"}, "no span has the attribute 'app.id'"),
}  # fmt: skip


@pytest.mark.parametrize("name", NAMES)
def test_a_slip_in_a_name_does_not_pass(name):
    keys, message = NAMES[name]
    found = audited(Session().decided().sent(), **keys).checks["negative_proof"]
    assert found.outcome == "unproven"
    assert any(it.code == "trace_name_unknown" and message in it.message for it in found.findings)


UNACCOUNTED = {
    "prose": ("unproven", "background", "A widow of sixty"),
    "a sensitive name": ("unproven", "get_ethnicity", {"group": "B3"}),
    "a word in common": ("unproven", "fetch_customer_profile", {"group": "B3"}),
    "fields to judge by": ("pass", "get_orders", {"orders": 3}),
    "documents": ("pass", "search_docs", "Lend with care"),
}


@pytest.mark.parametrize("name", UNACCOUNTED)
def test_a_wholly_wrong_type_is_a_finding_if_another_tool_could_be_meant(name):
    expected, tool, output = UNACCOUNTED[name]
    session, types = fetched("Decide.", output, tool), {"get_profile": "demographic"}
    found = audited(session, types=types).checks["negative_proof"]
    assert found.outcome == expected
    assert all(f"{tool} may be meant" in it.message for it in found.findings)
    assert exclusion(session, types=types | {tool: "tool_result"}) == "pass"


def test_a_wholly_wrong_action_is_a_finding_if_another_tool_could_be_meant():
    actions, wrong = ["send_letter", "pay_out"], "unproven trace_name_unknown"
    early, late = Session().run().tool("wire_funds").model().sent(), shown("Go.").tool("ledger")
    assert oversight(early, actions=actions) == oversight(late, actions=actions) == wrong
    assert oversight(late, actions=actions, types={"ledger": "tool_result"}) == "pass"
    assert oversight(shown("Go.").tool("get_balance"), actions=actions) == "pass"


def test_an_unseen_action_is_a_finding_if_a_case_went_on_with_no_action_at_all():
    assert oversight(Session().decided()) == "unproven trace_name_unknown"
    assert "trace_name_unknown" in oversight(Session().decided().ask().answer(False).ask().answer())
    assert "trace_name_unknown" not in oversight(Session().decided().ask())


@pytest.mark.parametrize(
    "session",
    [
        Session().decided().ask().answer().tool("get_going"),
        Session().run().requesting("get_going").ask().answer(False),
    ],
    ids=["ran after a yes", "was asked about"],
)
def test_a_tool_that_needed_a_yes_may_be_the_action_whatever_its_name(session):
    found = audited(session, Session("A-8").decided().sent(), actions=["send_letter", "pay_out"])
    assert "get_going may have an effect" in found.checks["temporal_oversight"].message


def test_a_tool_that_a_model_was_offered_is_spelt_right():
    offered = {"llm.tools.0.tool.json_schema": {"name": "send_letters"}}
    record = audited(
        Session().decided().having(offered).sent(), actions=["send_letter", "send_letters"]
    )
    assert record.overall_passed and not any("no tool is named" in it for it in record.notes)


def test_a_reviewer_field_that_no_answer_has_is_a_note():
    def is_noted(session):
        return any("no answer has 'by'" in it for it in audited(session, reviewer="by").notes)

    assert is_noted(Session().decided().sent())
    assert not is_noted(Session().decided().sent({"approved": True, "by": "Ida"}))
    assert not is_noted(Session().decided().tool("send_letter"))


def test_a_slip_in_a_type_leaves_other_checks_alone():
    record = audited(Session().decided().sent(), types={"credit_bureu": "demographic"})
    assert [it.outcome for it in record.checks.values()] == ["pass", "unproven", "pass"]


def test_a_decision_that_is_not_shown_is_dated_before_all_that_followed_it():
    write(Session().run().sent())
    (row,) = next(iter(plan().source())).read().parse().rows
    assert row.made_at < row.efforts[0].sittings[0].start


def test_an_earlier_action_s_result_does_not_make_the_next_action_its_decision_s():
    first = Session().decided().ask().answer("edit").tool("send_letter", "Receipt R-55012")
    assert oversight(first.model("After Receipt R-55012").sent()) == "pass"


@pytest.mark.parametrize(
    ("session", "outcome"),
    [
        (Session().run().requesting(("send_letter", None, {"result": "grant"})).tool("send_letter"), ["grant"]),
        (Session().run().model().tool("send_letter", given={"result": "grant"}), ["grant"]),
        (Session().run().model(reply=[{"result": "grant"}, {"result": "refuse"}]), None),
        (Session().run().model(reply={"result": "so " * 50}), None),
    ],
)  # fmt: skip
def test_the_outcome_is_one_short_value_of_the_request_the_reply_or_the_action(session, outcome):
    write(session)
    (row,) = next(iter(plan(outcome="result").source())).read().parse().rows
    assert row.facts.get("outcome") == outcome


def test_a_tool_that_rightly_never_ran_is_a_note():
    record = audited(Session().decided().ask().answer(False), types=TYPES)
    assert record.overall_passed
    assert sum("no tool is named" in note for note in record.notes) == 2


def test_case_names_the_attribute_that_joins_sessions():
    session = Session().run(**{"app.id": "L-1"}).model().sent()
    other = Session("A-8").run(metadata={"app.id": "L-1"}).tool("lookup_demographics", BACKGROUND)
    record = audited(session, other, case="app.id")
    assert record.bundles == 1
    assert {it.context_id for it in record.checks["negative_proof"].findings} == {"L-1"}
    assert audited(session, other).bundles == 2


def test_traces_of_no_agent_are_counted_and_left_out():
    health = Session(None).span("GET /health", None, traceId="c" * 32)
    record = audited(Session().decided().sent(), health)
    assert record.overall_passed and "Left out: 1 trace with no agent's span." in record.notes
    assert "no span here is a model's" in audited(health).checks["shacl"].findings[0].message


def test_an_overlay_adds_an_emitter():
    Path("policy.yaml").write_text(
        "traces: {emitters: {acme: {marks: acme.step, kind: acme.step, session: acme.job,\n"
        "  kinds: {model: think, tool: call}, prompt: 'acme.in > text', output: acme.out}}}"
    )
    session = Session().run().tool("lookup").model()
    session.spans[1]["attributes"] = attributes({"acme.step": "call", "acme.out": BACKGROUND})
    said = {"acme.step": "think", "acme.in": {"text": "Vestmärkian"}}
    session.spans[2]["attributes"] = attributes(said)
    assert exclusion(session, actions=[]).startswith("unproven")
    assert exclusion(session, actions=[], policy="policy.yaml").startswith("fail")


def test_a_case_past_a_limit_is_refused_alone(monkeypatch):
    monkeypatch.setattr(traced, "MAX_CALLS", 3)
    long, looped = Session("long").decided().decided(), Session("looped").decided()
    looped.spans[0]["parentSpanId"] = looped.spans[1]["spanId"]
    found = audited(long, looped, Session().decided().sent()).checks["shacl"].findings
    assert {it.bundle: it.message[:22] for it in found} == {
        "long": "the case has 4 model a",
        "looped": "spans are nested over ",
    }


HISTORIES = [
    Session("A-1").decided().sent(),
    Session("A-2").decided().sent(False),
    Session("A-3").run().tool("lookup", BACKGROUND).model("Vestmärkian").tool("send_letter"),
]
EVERY_SPAN = [span for session in HISTORIES for span in session.spans]


@settings(max_examples=15)
@given(st.permutations(EVERY_SPAN + EVERY_SPAN[::5]), st.integers(1, 4), st.integers(1, 9))
def test_order_files_batches_and_repeats_change_nothing(monkeypatch, spans, files, batch):
    def findings(pattern):
        checks = audit(plan(pattern, {"negative_proof": {}, "temporal_oversight": {}})).checks
        return [(f.bundle, f.code, f.message) for it in checks.values() for f in it.findings]

    monkeypatch.setattr(spool, "IN_MEMORY", 1000)
    write(*HISTORIES)
    for number in range(4):
        own = spans[number::files] if number < files else []
        text = "\n".join(json.dumps(request(own[n : n + batch])) for n in range(0, len(own), batch))
        pack = gzip.compress if number % 2 else bytes
        Path(f"part-{number}").write_bytes(pack(text.encode()))
    assert findings("part-*") == findings("traces.jsonl") != []


def test_an_allowed_field_under_a_heading_is_allowed():
    session = fetched("{'demographics': {'age': 58}}", {"demographics": {"age": 58}}, "load")
    assert exclusion(session).startswith("fail")
    assert exclusion(session, checks={"negative_proof": {"allow": ["age"]}}) == "pass"


def test_a_long_conversation_is_read_in_linear_space():
    def size(turns):
        session = Session().run()
        for n in range(turns):
            session.tool("search", f"Page {n:09}").model(f"Notes {n:09}", f"Notes {n + 1:09}")
        write(session.sent())
        return len(next(iter(plan().source())).read().main.prov[0].data)

    assert size(80) < 2.2 * size(40)


def test_every_reworded_fix_is_for_a_code_that_exists():
    assert FIXES.keys() <= {code for name in registry.SHIPPED for code in registry.find(name).codes}


def test_tables_join_by_the_id_of_the_case():
    Path("reviews.csv").write_text(
        "decision,reviewer,start,end,verdict,sources\n"
        "A-7,officer-42,2026-05-28T20:27:00Z,2026-05-28T20:36:00Z,approved,credit report\n"
    )
    Path("ids.txt").write_text("A-7\nA-8\n")
    write(Session().decided().sent(after=900))

    def judged(**more):
        alone = plan(checks={"temporal_oversight": {"min_review_seconds": 300}})
        evidence = EvidencePaths(traces=alone.evidence.traces, **more)
        return verdict(audit(alone.model_copy(update={"evidence": evidence})), "temporal_oversight")

    reviews = {"file": "reviews.csv", "sources": "sources"}
    assert judged().startswith("unproven")
    assert judged(reviews=reviews) == "pass"
    assert judged(reviews=reviews, expected_ids="ids.txt") == "fail expected_id_missing"


def fairness(sessions, **keys):
    write(*sessions)
    rows = (f"{it.name},{it.name[0]}\n" for it in sessions)
    Path("groups.csv").write_text("id,sex\n" + "".join(rows))
    options = {"by": ["sex"], "favourable": "grant", "min_cases": 10}
    alone = plan(checks={"fairness": options}, **keys)
    evidence = EvidencePaths(traces=alone.evidence.traces, groups="groups.csv")
    found = audit(alone.model_copy(update={"evidence": evidence})).checks["fairness"]
    return found.outcome, [it.subject for it in found.findings if it.outcome == "fail"]


def test_fairness_reads_the_outcome_and_counts_each_case_once():
    def cases(sex, granted, answer=True, times=1):
        for number in range(20):
            result = "grant" if number < granted else "refuse"
            session = Session(f"{sex}-{number}").run().model(reply={"result": result})
            for _ in range(times if number < granted else 1):
                session.ask().answer(answer)
                if answer:
                    session.tool("send_letter")
            yield session

    men = list(cases("M", 16))
    assert fairness([*men, *cases("F", 16)], outcome="result") == ("pass", [])
    assert fairness([*men, *cases("F", 4)], outcome="result") == ("fail", ["sex=F"])
    assert fairness([*men, *cases("F", 6, times=9)], outcome="result") == ("fail", ["sex=F"])
    assert fairness([*men, *cases("F", 16)])[0] == "unproven"


def test_an_overlay_adds_a_key_for_answers():
    Path("policy.yaml").write_text("traces: {answer_keys: [signoff]}")
    session = Session().decided().sent({"signoff": "yes"})
    assert oversight(session) == "unproven verdict_unknown"
    assert oversight(session, policy="policy.yaml") == "pass"
