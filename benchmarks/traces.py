"""An audit of traces, beside the cost of only reading every attribute with `json`."""

import json
import random
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import LABTRUST, PYTEST, PYTHON, Row, measure

CASES, FEW_CASES = 10_000, 10
TARGET = 5
ROUNDS = 3
WAYS = {
    "the command": [LABTRUST, "validate", "spec.yaml", "--jobs", "1"],
    "pytest": [PYTEST, "--labtrust-spec=spec.yaml", "--labtrust-jobs=1"],
    "the library": [
        PYTHON,
        "-c",
        "import labtrust; assert labtrust.validate('spec.yaml', jobs=1).overall_passed",
    ],
}
SPEC = """scenario: loans
evidence:
  traces: {files: traces.jsonl, actions: send_letter, types: {lookup_demographics: demographic}}
checks:
  temporal_oversight: {require: [approval]}
  negative_proof:
"""
VARIED_SPEC = SPEC.replace("actions:", "reviewer: user.id, actions:")
LOOKUPS = ["get_credit", "get_income", "get_debts", "get_policy", "get_savings", "get_history"]
BASELINE = """
import json
read = 0
for line in open("traces.jsonl", "rb"):
    for resource in json.loads(line)["resourceSpans"]:
        for scope in resource["scopeSpans"]:
            for span in scope["spans"]:
                values = {a["key"]: next(iter(a["value"].values())) for a in span["attributes"]}
                read += len(values)
"""
POLICY = "Approve when the credit score is at least 680 and the amount is under 40% of income. "


class _Case:
    """The spans that OpenInference writes for a LangGraph pipeline that pauses for approval."""

    def __init__(self, number: int, chance: random.Random) -> None:
        self._session, self._chance = f"APP-{number:07d}", chance
        self._now = (1_780_000_000 + 60 * number) * 10**9
        self._state: dict[str, Any] = {"application_id": self._session}

    def requests(self) -> Iterator[list[dict[str, Any]]]:
        chance, state = self._chance, self._state
        self._start(self._session)
        application = {"amount": chance.randrange(50_000), "purpose": "kitchen refit"}
        self._fetch("application", application | {"income": chance.randrange(90_000)})
        self._fetch("policy", POLICY * 2)
        self._fetch("credit", {"reference": f"CB-{chance.randrange(10**6)}", "score": 712})
        prompt = "\n".join(f"{key.title()}: {value!r}" for key, value in state.items())
        state["decision"] = reply = f"APPROVE {self._session}: the score meets the policy."
        messages = {
            "llm.input_messages.0.message.role": "user",
            "llm.input_messages.0.message.content": prompt,
            "llm.output_messages.0.message.role": "assistant",
            "llm.output_messages.0.message.content": reply,
            "llm.model_name": "underwriter-1",
        }
        self._span("Chat", "LLM", {"messages": [prompt]}, reply, self._node("decide"), **messages)
        raised = {"exception.type": "GraphInterrupt", "exception.message": f"Interrupt({reply!r})"}
        self._node("review")["events"] = [{"name": "exception", "attributes": _pairs(raised)}]
        yield self._spans[::-1]
        self._start({"graph": None, "update": None, "resume": {"approved": True}, "goto": []})
        self._span("route", "CHAIN", state, "notify", self._node("review"))
        sent = {"tool.name": "send_letter"}
        self._span("send_letter", "TOOL", reply, {"status": "sent"}, self._node("notify"), **sent)
        yield self._spans[::-1]

    def _start(self, given: object) -> None:
        self._spans: list[dict[str, Any]] = []
        self._trace, self._task = self._chance.randbytes(16).hex(), ""
        self._span("loans", "CHAIN", given, self._state, None)

    def _fetch(self, name: str, found: object) -> None:
        named = {"tool.name": f"get_{name}"}
        self._span(f"get_{name}", "TOOL", self._session, found, self._node(name), **named)
        self._state[name] = found

    def _node(self, name: str) -> dict[str, Any]:
        self._task = name
        return self._span(name, "CHAIN", self._state, {name: "done"}, self._spans[0])

    def _span(
        self, name: str, kind: str, given: object, made: object, parent: Any, **more: str
    ) -> dict[str, Any]:
        metadata: dict[str, Any] = {"thread_id": self._session, "ls_integration": "langgraph"}
        if task := self._task:
            metadata |= {
                "langgraph_step": len(self._spans),
                "langgraph_node": task,
                "langgraph_triggers": [f"branch:to:{task}"],
                "langgraph_path": ["__pregel_pull", task],
                "langgraph_checkpoint_ns": f"{task}:{self._session:0>36}",
            }
        known = {"input.value": given, "input.mime_type": "application/json", "output.value": made}
        known |= {"output.mime_type": "application/json", "session.id": self._session}
        self._now += 10**8
        span = {
            "traceId": self._trace,
            "spanId": self._chance.randbytes(8).hex(),
            "parentSpanId": parent["spanId"] if parent else "",
            "flags": 256,
            "name": name,
            "kind": 1,
            "startTimeUnixNano": str(self._now),
            "attributes": _pairs(
                known | more | {"metadata": metadata, "openinference.span.kind": kind}
            ),
            "status": {"code": 1},
        }
        self._spans.append(span)
        for still_open in (span, parent or span, self._spans[0]):
            still_open["endTimeUnixNano"] = str(self._now + 10**7)
        return span


def _pairs(values: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"key": key, "value": {"stringValue": it if isinstance(it, str) else json.dumps(it)}}
        for key, it in values.items()
    ]


def _conversation(number: int, chance: random.Random) -> Iterator[list[dict[str, Any]]]:
    """The `gen_ai.*` spans of an agent that picks its own tools, so that few cases are alike."""
    now, session = (1_780_000_000 + 60 * number) * 10**9, f"APP-{number:07d}"
    messages = [{"role": "user", "parts": [{"type": "text", "content": f"Process {session}."}]}]
    spans: list[dict[str, Any]] = []

    def span(operation: str, known: dict[str, Any]) -> dict[str, Any]:
        nonlocal now
        now += 10**8
        known |= {"gen_ai.operation.name": operation, "gen_ai.conversation.id": session}
        spans.append(
            {
                "traceId": spans[0]["traceId"] if spans else chance.randbytes(16).hex(),
                "spanId": chance.randbytes(8).hex(),
                "parentSpanId": spans[0]["spanId"] if spans else "",
                "name": operation,
                "startTimeUnixNano": str(now),
                "attributes": _pairs(known),
            }
        )
        spans[0]["endTimeUnixNano"] = spans[-1]["endTimeUnixNano"] = str(now + 10**7)
        return spans[-1]

    span("invoke_agent", {})
    for tool in [*chance.sample(LOOKUPS, chance.randint(1, 4)), "send_letter"]:
        call = {"id": chance.randbytes(6).hex(), "name": tool, "arguments": {"id": session}}
        reply = [{"role": "assistant", "parts": [{"type": "tool_call", **call}]}]
        said = {"gen_ai.input.messages": messages, "gen_ai.output.messages": reply}
        instructions = [{"type": "text", "content": POLICY * 4}]
        span("chat", said | {"gen_ai.system_instructions": instructions})
        if tool == "send_letter":
            yield spans[::-1]
            spans = []
            span("invoke_agent", {"user.id": f"officer-{chance.randrange(40)}"})
        result = {"reference": f"R-{chance.randrange(10**8)}", tool[4:]: chance.randrange(999)}
        named = {"gen_ai.tool.name": tool, "gen_ai.tool.call.id": call["id"]}
        shown = {"gen_ai.tool.call.arguments": call["arguments"], "gen_ai.tool.call.result": result}
        ran = span("execute_tool", named | shown)
        answer = {"type": "tool_call_response", "id": call["id"], "result": result}
        messages += [*reply, {"role": "user", "parts": [answer]}]
    approved = [
        *_pairs(named),
        {"key": "pydantic_ai.approval.approved", "value": {"boolValue": True}},
    ]
    ran["events"] = [{"name": "pydantic_ai.approval.decision", "attributes": approved}]
    yield spans[::-1]


def write_traces(folder: Path, cases: int, varied: bool = False) -> None:
    chance = random.Random(0)
    (folder / "spec.yaml").write_text(VARIED_SPEC if varied else SPEC)
    with (folder / "traces.jsonl").open("w") as file:
        for number in range(cases):
            for spans in (
                _conversation(number, chance) if varied else _Case(number, chance).requests()
            ):
                request = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
                print(json.dumps(request, separators=(",", ":")), file=file)


def _rows(work: str, folder: Path, ways: Iterable[str], target: int | None = None) -> Iterator[Row]:
    """Each way takes turns with the baseline, and the best of each counts."""
    megabytes = (folder / "traces.jsonl").stat().st_size / 1e6
    for way in ways:
        commands = WAYS[way], [PYTHON, "-c", BASELINE]
        rounds = [[measure(it, folder) for it in commands] for _ in range(ROUNDS)]
        ours, baseline = (min(costs, key=lambda it: it.cpu) for costs in zip(*rounds, strict=True))
        ratio = ours.cpu / baseline.cpu
        yield Row(
            f"{work}, {megabytes:.0f} MB, through {way}",
            str(ours),
            f"reading every attribute with `json`: {baseline}",
            f"{ratio:.1f} times its cost",
            f"at most {target} times" if target else "",
            ratio <= target if target else None,
        )


def rows(size: str = str(CASES)) -> Iterator[Row]:
    cases = int(size)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_traces(folder, FEW_CASES)
        for way, command in WAYS.items():
            cost = min(
                (measure(command, folder) for _ in range(ROUNDS)),
                key=lambda it: it.cpu,
            )
            yield Row(f"Traces of {FEW_CASES} cases, through {way}", str(cost))
        write_traces(folder, cases)
        yield from _rows(f"Traces of {cases:,} cases", folder, WAYS, TARGET)
        init = measure([LABTRUST, "init", "traces.jsonl"], folder)
        yield Row(f"`labtrust init` on traces of {cases:,} cases", str(init))
        write_traces(folder, cases, varied=True)
        work = f"Traces of {cases:,} cases that are seldom alike"
        yield from _rows(work, folder, ["the command"])
