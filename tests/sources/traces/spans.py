"""Small OpenInference traces, written as an exporter writes them, and their audit."""

import json
from itertools import count
from pathlib import Path

from labtrust.audit.engine import Settings, audit
from labtrust.audit.plan import Plan
from labtrust.sources.location import EvidencePaths
from labtrust.sources.traces.spec import TraceEvidence

SECOND = 10**9
START = 1_780_000_000 * SECOND  # 28 May 2026
CHECKS = {"temporal_oversight": {"require": ["approval"]}, "negative_proof": {}, "shacl": {}}
CREDIT = {"reference": "CB-40417", "score": 701}
BACKGROUND = {"ethnicity": "Vestmärkian", "age": 58}
_ids = count(1)


def attributes(values):
    return [
        {"key": key, "value": {"stringValue": it if isinstance(it, str) else json.dumps(it)}}
        for key, it in values.items()
        if it is not None
    ]


class Session:
    """One case. Each step takes a second, and each run is a trace."""

    def __init__(self, name="A-7", day=0):
        self.name, self.spans = name, []
        self.now = START + day * 86400 * SECOND

    def span(self, name, kind, more=(), **fields):
        self.now += SECOND
        known = {"openinference.span.kind": kind, "session.id": self.name, **dict(more)}
        span = {"spanId": f"{next(_ids):016x}", "name": name, "attributes": attributes(known)}
        span |= {"startTimeUnixNano": str(self.now), "endTimeUnixNano": str(self.now + SECOND // 2)}
        if "traceId" not in fields:
            span |= {"traceId": self.root["traceId"], "parentSpanId": self.root["spanId"]}
            self.root["endTimeUnixNano"] = span["endTimeUnixNano"]
        self.spans.append(span | fields)
        return self

    def run(self, given="A-7", **more):
        self.span("graph", "CHAIN", {"input.value": given, **more}, traceId=f"{next(_ids):032x}")
        self.root = self.spans[-1]
        return self

    def tool(self, name, output="done", given="A-7", **fields):
        shown = {"tool.name": name, "input.value": given, "output.value": output}
        return self.span(name, "TOOL", shown, **fields)

    def model(self, prompt="Decide.", reply="APPROVE", name="Chat", **fields):
        shown = {
            "llm.input_messages.0.message.content": prompt,
            "llm.output_messages.0.message.content": reply,
        }
        return self.span(name, "LLM", shown, **fields)

    def requesting(self, tool, **arguments):
        """A model call that asks for a tool."""
        call = "llm.output_messages.0.message.tool_calls.0.tool_call"
        asked = {f"{call}.function.name": tool, f"{call}.function.arguments": arguments}
        self.model().spans[-1]["attributes"] += attributes(asked)
        return self

    def ask(self, question="Go on?"):
        self.task = {"metadata": {"langgraph_checkpoint_ns": f"review:{next(_ids)}"}}
        raised = {
            "exception.type": "langgraph.errors.GraphInterrupt",
            "exception.message": question,
        }
        event = {"name": "exception", "attributes": attributes(raised)}
        return self.span("review", "CHAIN", self.task, events=[event])

    def answer(self, answer=True, after=60, **more):
        self.now += after * SECOND
        return self.run({"resume": answer, "goto": []}, **more).span("review", "CHAIN", self.task)

    def decided(self, prompt="Decide on CB-40417."):
        return self.run().tool("credit_bureau", CREDIT).model(prompt)

    def sent(self, answer=True, **more):
        return self.ask().answer(answer, **more).tool("send_letter")


def request(spans):
    resource = {"attributes": attributes({"service.name": "loans"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": list(spans)}]}]}


def write(*sessions, name="traces.jsonl"):
    Path(name).write_text("".join(json.dumps(request(it.spans)) + "\n" for it in sessions))


def plan(files="traces.jsonl", checks=CHECKS, root=None, policy=None, **keys):
    evidence = EvidencePaths(traces=TraceEvidence(files=files, **{"actions": "send_letter"} | keys))
    root = root or Path.cwd()
    return Plan(scenario="loans", root=root, evidence=evidence, checks=checks, policy=policy)


def audited(*sessions, settings=None, **keys):
    write(*sessions)
    return audit(plan(**keys), settings or Settings())


def verdict(record, check):
    """The outcome, then each code that was found."""
    found = record.checks[check]
    return " ".join([found.outcome, *sorted({finding.code for finding in found.findings})])
