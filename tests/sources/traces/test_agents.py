"""Verdicts on the spans that real agents emit."""

import asyncio
from functools import partial
from itertools import count, cycle

import pytest
from langchain_core.tools import tool
from langgraph.types import Command, interrupt
from openinference.instrumentation import TraceConfig
from pydantic_ai import ToolApproved

from labtrust.audit.engine import audit
from labtrust.evidence.keys import ensure_signer
from pytest_labtrust.traces import CollectedTraces
from tests.sources.traces import agents
from tests.sources.traces.agents import (
    decide,
    graph_of,
    instrumented,
    pipeline,
    review,
    run_graph,
    run_in_parallel,
    run_middleware,
    run_pydantic,
    send,
)
from tests.sources.traces.spans import CHECKS


@pytest.fixture
def outcomes(tmp_path):
    """Gives oversight's outcome and then exclusion's, on the spans so far."""
    traces = CollectedTraces()

    def outcomes(**keys):
        reading = {"actions": ["send_letter", "close_*"], **keys}
        keys = {"checks": CHECKS, "traces": reading}
        record = audit(traces.plan("agent", tmp_path, tmp_path, None, keys, ensure_signer()))
        assert record.checks["shacl"].outcome == "pass"
        kept = (tmp_path / "traces.cases.json").read_text() + record.model_dump_json()
        assert [value for value in agents.PRIVATE if value.lower() in kept.lower()] == []
        return " ".join(record.checks[name].outcome for name in list(CHECKS)[:2])

    yield outcomes
    traces.close()


def piped(*answers, **options):
    return lambda: run_graph(pipeline(**options), *answers)


def chained(*nodes, answers=(True,)):
    return lambda: run_graph(graph_of(*nodes), *answers)


def send_then_ask(state):
    send(state)
    interrupt("Was that right?")


def decide_and_ask(state):
    return decide(state) | {"answer": interrupt("Go on?")}


def decide_anew_and_ask(state, drafts=count()):  # noqa: B008
    agents.ScriptedModel(messages=iter([f"Draft {next(drafts)}"])).invoke("Decide.")
    interrupt("Go on?")


def tool_that_asks(state):
    @tool
    def send_letter(application: str) -> str:
        """Send the decision, if a person agrees."""
        return "sent" if interrupt("Send it?") == "yes" else "not sent"

    send_letter.invoke(state["application"])


def fetch_without_a_tool(state):
    return {"background": agents.lookup_demographics("A-7")}


def second_review(state):
    return review(state)


def draft_the_letter(state):
    return decide(state)


def send_in_a_fresh_run():
    run_graph(graph_of(decide, review), True)
    run_graph(graph_of(send))


def go_on_after_a_crash():
    errors = [ConnectionError()]

    def print_out(state):
        if errors:
            raise errors.pop()

    graph = graph_of(decide, review, print_out, send)
    with pytest.raises(ConnectionError):
        run_graph(graph, True)
    graph.invoke(None, {"configurable": {"thread_id": "A-7"}})


def archive(state):
    interrupt("Archive the case?")


LOOK, SEND, CLOSE, FETCH = (
    ["credit_bureau"],
    ["send_letter"],
    ["close_account"],
    ["lookup_demographics"],
)
TWO = ["send_letter", ("send_letter", "A-8")]
EDIT = {"type": "edit", "edited_action": {"name": "send_letter", "args": {"application": "A-9"}}}

LANGGRAPH = {
    "approved": (piped(True), "pass pass"),
    "refused": (piped("no"), "pass pass"),
    "never asked": (piped(ask=False), "fail pass"),
    "sent in spite of a no": (piped("no", obey=False), "fail pass"),
    "an answer that is no verdict": (piped("whatever"), "unproven pass"),
    "a leak": (piped("yes", leak=True), "pass fail"),
    "fetched and not in the prompt": (piped("yes", fetch=True), "pass unproven"),
    "fetched without a tool": (chained(fetch_without_a_tool, decide, review, send), "pass unproven"),
    "retries of the model and the tool": (piped(True, flaky=True), "pass pass"),
    "revised twice": (piped("revise", "revise", "approve"), "pass pass"),
    "two letters on one yes": (piped(True, letters=2), "unproven pass"),
    "a static interrupt": (piped(None, static=True), "unproven pass"),
    "asked after sending": (chained(decide, send_then_ask), "fail pass"),
    "asked before deciding": (chained(review, decide, send), "unproven pass"),
    "two approvers": (chained(decide, review, second_review, send, answers=[True, "ok"]), "pass pass"),
    "the second says no": (chained(decide, review, second_review, send, answers=[True, "no"]), "fail pass"),
    "a no in words, then another question": (chained(decide, review, archive, send, answers=["not yet", True]), "unproven pass"),
    "sent in a fresh run": (send_in_a_fresh_run, "unproven pass"),
    "taken up after a crash": (go_on_after_a_crash, "pass pass"),
    "the node that asks decides again alike": (chained(decide_and_ask, send), "pass pass"),
    "the node that asks decides anew": (chained(decide_anew_and_ask, send), "unproven pass"),
    "a model call after the yes": (chained(decide, review, draft_the_letter, send), "unproven pass"),
    "a tool asks for itself": (chained(decide, tool_that_asks, answers=["yes"]), "pass pass"),
    "a tool hears its own no": (chained(decide, tool_that_asks, answers=["no"]), "unproven pass"),
    "branches obey their answers": (partial(run_in_parallel, [True, False, True], obey=True), "pass pass"),
    "a branch ignores its no": (partial(run_in_parallel, [True, False], obey=False), "fail pass"),
    "middleware": (partial(run_middleware, [LOOK, SEND], ["approve"]), "pass pass"),
    "middleware for each call": (partial(run_middleware, [SEND], ["approve"], mode="per_call"), "pass pass"),
    "middleware, a yes and a no": (partial(run_middleware, [TWO], ["reject", "approve"]), "pass pass"),
    "middleware, edited": (partial(run_middleware, [SEND], [EDIT]), "pass pass"),
    "middleware, in a loop": (partial(run_middleware, [SEND, SEND], ["reject"], ["approve"]), "pass pass"),
    "no middleware": (partial(run_middleware, [LOOK, SEND], guarded=()), "fail pass"),
    "an unguarded tool beside": (partial(run_middleware, [SEND + CLOSE], ["approve"]), "fail pass"),
    "an unguarded tool after": (partial(run_middleware, [SEND, CLOSE], ["approve"]), "fail pass"),
    "only another tool is guarded": (partial(run_middleware, [LOOK + SEND], ["approve"], guarded=LOOK), "fail unproven"),
    "middleware, a leak": (partial(run_middleware, [FETCH, SEND], ["approve"]), "pass fail"),
    "fetched after the decision": (partial(run_middleware, [SEND, FETCH], ["approve"]), "pass pass"),
}  # fmt: skip


# Every agent under one instrumentor, and in turn under the other or under both at once.
OTHERS = cycle(["openllmetry", "openinference openllmetry"])
RUNS = [(name, it) for name in LANGGRAPH for it in ("openinference", next(OTHERS))]


@pytest.mark.parametrize(("name", "emitters"), RUNS)
def test_langgraph(outcomes, emitters, name):
    run, expected = LANGGRAPH[name]
    with instrumented(*emitters.split()):
        run()
    assert outcomes() == expected


def test_naming_the_deciding_node_lets_a_yes_cover_a_letter_that_is_drafted_later(outcomes):
    with instrumented("openinference"):
        chained(decide, review, draft_the_letter, send)()
    assert outcomes(decision="decide") == "pass pass"


def test_a_node_can_be_the_action_and_the_decision(outcomes):
    def score(state):
        return {"decision": "APPROVE"}

    def mail(state):
        return {}

    with instrumented("openllmetry"):
        run_graph(graph_of(score, review, mail), True, first={"application": "A-7", "credit": {}})
        assert outcomes(decision="score", actions="mail") == "pass pass"
        run_graph(graph_of(score, mail), case="A-8")
    assert outcomes(decision="score", actions="mail") == "fail pass"


def test_with_content_off_nothing_passes(outcomes):
    with instrumented("openinference", config=TraceConfig(hide_inputs=True, hide_outputs=True)):
        piped(True, leak=True)()
    assert outcomes() == "unproven unproven"


PYDANTIC_AI = {
    "approved": ([LOOK, SEND], [[True]], {}, "pass pass"),
    "refused": ([LOOK, SEND], [[False]], {}, "pass pass"),
    "never asked": ([LOOK, SEND], [], {"guard": None}, "fail pass"),
    "never answered": ([LOOK, SEND], [], {}, "unproven pass"),
    "the tool raises for approval": ([SEND], [[True]], {"guard": "raised"}, "pass pass"),
    "a yes and a no": ([TWO], [[True, False]], {"guard": "raised"}, "pass pass"),
    "asked again after a no": ([SEND, SEND], [[False], [True]], {}, "pass pass"),
    "one yes delivered twice": ([SEND], [[True], [True]], {"replay": True}, "unproven pass"),
    "one pause with a no and a yes": ([SEND], [[False], [True]], {"replay": True}, "unproven pass"),
    "other arguments": ([SEND], [[ToolApproved(override_args={"application": "A-9"})]], {}, "pass pass"),
    "a retry after bad arguments": ([[("send_letter", 7)], SEND], [[True]], {}, "pass pass"),
    "an unguarded tool beside": ([SEND + CLOSE], [[True]], {}, "fail pass"),
    "an unguarded tool after": ([SEND, CLOSE], [[True]], {}, "fail pass"),
    "a leak": ([FETCH, LOOK, SEND], [[True]], {}, "pass fail"),
    "content off": ([LOOK, SEND], [[True]], {"content": False}, "pass unproven"),
}  # fmt: skip


@pytest.mark.parametrize("name", PYDANTIC_AI)
def test_pydantic_ai(outcomes, name):
    turns, answers, options, expected = PYDANTIC_AI[name]
    run_pydantic(turns, *answers, **options)
    assert outcomes() == expected


def test_with_content_off_types_and_call_ids_still_decide(outcomes):
    types = {"credit_*": "tool_result", "lookup_demographics": "demographic"}
    run_pydantic([LOOK, SEND], [True], content=False)
    assert outcomes(types=types) == "pass pass"
    run_pydantic([FETCH, SEND], [True], content=False, case="A-8")
    assert outcomes(types=types) == "pass fail"


def test_one_trace_of_many_sessions_is_many_cases(outcomes):
    from opentelemetry import trace

    with trace.get_tracer("batch").start_as_current_span("nightly"):
        run_pydantic([SEND], [True], case="A-7")
        assert outcomes() == "pass pass"
        run_pydantic([SEND], guard=None, case="A-8")  # its call has the same id
    assert outcomes() == "fail pass"


@pytest.mark.parametrize("emitter", agents.INSTRUMENTORS)
def test_sessions_that_run_at_the_same_time_are_kept_apart(outcomes, emitter):
    async def session(name, answer, obey):
        graph, config = pipeline(obey=obey), {"configurable": {"thread_id": name}}
        await graph.ainvoke({"application": name}, config)
        await graph.ainvoke(Command(resume=answer), config)

    async def together(prefix, obey):
        await asyncio.gather(
            session(f"{prefix}-1", "yes", obey), session(f"{prefix}-2", "no", obey)
        )

    with instrumented(emitter):
        asyncio.run(together("A", obey=True))
        assert outcomes() == "pass pass"
        asyncio.run(together("B", obey=False))
    assert outcomes() == "fail pass"
