"""Small OpenInference traces, written as an exporter writes them, and their audit."""

import json
from functools import cache
from itertools import count, groupby
from pathlib import Path

from labtrust.audit.engine import Settings, audit
from labtrust.audit.plan import Plan
from labtrust.rules.policy import Policy
from labtrust.sources.location import EvidencePaths
from labtrust.sources.traces import otlp
from labtrust.sources.traces.case import TracedCase
from labtrust.sources.traces.history import CaseHistory
from labtrust.sources.traces.interpreter import Interpreter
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

    def having(self, more=(), **fields):
        """Adds attributes and fields to the last span."""
        self.spans[-1]["attributes"] += attributes(dict(more))
        self.spans[-1] |= fields
        return self

    def nested(self, back=1):
        """Puts the last span inside an earlier one."""
        parent, span = self.spans[-1 - back], self.spans[-1]
        parent["endTimeUnixNano"] = span["endTimeUnixNano"]
        return self.having(parentSpanId=parent["spanId"])

    def twin(self):
        """Makes the last span a second instrumentor's, at the time of the one before."""
        times = {key: self.spans[-2][key] for key in ("startTimeUnixNano", "endTimeUnixNano")}
        return self.having(scope="second", **times)

    def in_task(self, task):
        return self.having({"metadata": {"langgraph_checkpoint_ns": task}})

    def requesting(self, *calls, **fields):
        """A model call that asks for tools. Each is a name, or a name, an id and arguments."""
        self.model(**fields)
        for number, call in enumerate(calls):
            given = (call, None, {}) if isinstance(call, str) else call
            at = f"llm.output_messages.0.message.tool_calls.{number}.tool_call"
            keys = f"{at}.function.name", f"{at}.id", f"{at}.function.arguments"
            self.having(zip(keys, given, strict=True))
        return self

    def ask(self, question="Go on?", task=None, name="review", kind="CHAIN"):
        self.task = {"metadata": {"langgraph_checkpoint_ns": task or f"review:{next(_ids)}"}}
        self.asking = name, kind
        raised = {
            "exception.type": "langgraph.errors.GraphInterrupt",
            "exception.message": question,
        }
        event = {"name": "exception", "attributes": attributes(raised)}
        return self.span(name, kind, self.task, events=[event])

    def answer(self, answer=True, after=60, **more):
        self.now += after * SECOND
        return self.run({"resume": answer, "goto": []}, **more).span(*self.asking, self.task)

    def decided(self, prompt="Decide on CB-40417."):
        return self.run().tool("credit_bureau", CREDIT).model(prompt)

    def sent(self, answer=True, **more):
        return self.ask().answer(answer, **more).tool("send_letter")


def request(spans):
    resource = {"attributes": attributes({"service.name": "loans"})}
    scopes = [
        {"scope": {"name": name}, "spans": list(its)}
        for name, its in groupby(spans, lambda span: span.get("scope", ""))
    ]
    return {"resourceSpans": [{"resource": resource, "scopeSpans": scopes}]}


@cache
def _interpreter(spec):
    return Interpreter(TraceEvidence.model_validate_json(spec), Policy())


def history(session, **keys):
    """The case as it is read, with no audit around it."""
    reading = _interpreter(json.dumps({"files": "-", "actions": "send_letter"} | keys))
    spans = otlp._spans(request(session.spans), "traces.jsonl", 1, ())
    return CaseHistory(
        TracedCase(spans, reading.conventions), reading.spec, reading.policy.verdicts
    )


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
