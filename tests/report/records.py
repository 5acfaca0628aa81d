"""Records made by hand, so that a report can be tested on what no audit would readily produce."""

from datetime import UTC, date, datetime, timedelta

from labtrust.audit.attestation import Attestation, by_item
from labtrust.audit.exhibit import Exhibit, GivenVerdict, Node, Overseer, Oversight, Remark, Span
from labtrust.audit.plan import Waiver
from labtrust.audit.record import CheckRecord, Input, Record, ScenarioRecord, WaiverRecord
from labtrust.audit.study_record import AxisEffect, StudyRecord
from labtrust.findings import Finding, Measure

NOW = datetime(2027, 1, 2, 9, 0, tzinfo=UTC)
STUDY_CHECKS = (
    *("integrity", "artifact_registry", "shacl", "temporal_oversight", "workflow_isolation"),
    *("audit_trail", "authorization", "dual_approval", "invariants"),
    "gate_on_time_rate_at_least_0.9",
)


def finding(code="review_too_short", bundle="runs/17", **fields):
    defaults = {"subject": "act-review", "file": f"{bundle}/prov.ttl"}
    message = fields.pop("message", "reviewed for 10 s; expected at least 300 s")
    return Finding(code, message, bundle=bundle, **defaults | fields)


def check(outcome="pass", *findings, **fields):
    fixes = {f.code: "Review for longer." for f in findings}
    defaults = {"examined": 4, "message": "4 decisions", "fixes": fixes}
    return CheckRecord(outcome=outcome, findings=list(findings), **defaults | fields)


def oversight(outcome="pass", *findings, skipped=(), judged=40, acted_on=40, exempt=0):
    evidence = {
        "min_required_seconds": 300.0,
        "parts_required": [p for p in ("person", "time", "source", "approval") if p not in skipped],
        "parts_not_required": list(skipped),
        "decisions": judged,
        "decisions_acted_on": acted_on,
        "decisions_pending": 0,
        "decisions_exempt": exempt,
        "exempt_by_value": {"decision is approve": exempt} if exempt else {},
    }
    return check(outcome, *findings, examined=judged + exempt, evidence=evidence)


def attested(clause="eu_ai_act: Art. 26(2)", text="Trained", **fields):
    return by_item([Attestation(clause=clause, statement=text, by=text, date=NOW.date(), **fields)])


def scenario(name="triage", checks=None, **fields):
    defaults = {"bundles": 4, "reproduce": "labtrust validate triage.yaml"}
    checks = {"integrity": check()} if checks is None else checks
    return ScenarioRecord(scenario=name, checks=checks, **defaults | fields)


def record(*scenarios, **fields):
    return Record(created_at=NOW, as_of=NOW, scenarios=list(scenarios), **fields)


def waiver(status="used", **fields):
    given = {"check": "temporal_oversight", "code": "review_too_short", "owner": "QA lead"}
    given |= {"reason": "Pilot ward", "expires": date(2027, 6, 30)} | fields
    return WaiverRecord(waiver=Waiver(**given), status=status, findings=int(status != "unused"))


def study(conditions=16):
    def checks(number):
        control = {"temporal_oversight": check("expected_fail", finding())} if number % 2 else {}
        return dict.fromkeys(STUDY_CHECKS, check()) | control

    def condition(number):
        axes = {"log_granularity": "minimal" if number % 2 else "full", "load": str(number // 2)}
        return scenario(
            f"trust_ablations/cond_{number}",
            checks(number),
            kind="condition",
            label="_".join(f"{axis}_{level}" for axis, level in axes.items()),
            axes=axes,
            expected_because={"temporal_oversight": "logging is minimal"},
        )

    return [condition(number) for number in range(conditions)]


def with_tests(count):
    """A scenario, and tests that audit with fewer checks and expect a failure."""
    tests = (
        scenario(
            f"compliance/test_compliance.py::test_a_lapse_is_caught[fault{n}-review_too_short]",
            {"integrity": check(), "temporal_oversight": check("expected_fail", finding())},
            kind="test",
            not_requested=["shacl"],
        )
        for n in range(count)
    )
    return record(scenario(checks=dict.fromkeys(STUDY_CHECKS, check())), *tests)


def study_record(text="log_granularity"):
    change = {"axis": text, "level": "full", "baseline": "minimal"}
    effects = [
        AxisEffect(**change, metric="Turnaround", unit="s", difference=41.26, low=30, high=52.5),
        AxisEffect(**change, metric=text, difference=0, low=0, high=0, exercised=False),
    ]
    return StudyRecord(name=text, design=text, axes={text: f"It is {text}."}, effects=effects)


def many_bundles(count):
    findings = [finding(bundle=f"runs/{n}") for n in range(count)]
    inputs = [Input(path=f.file, role="evidence", sha256="a" * 64) for f in findings]
    checks = {
        "integrity": check(),
        "temporal_oversight": oversight("fail", *findings, judged=count),
    }
    return record(scenario(checks=checks, bundles=count, inputs=inputs))


def saying(text):
    """A record with `text` in every place that evidence or a spec can reach."""
    found = Finding(text, text, text, text, text, text, reviewer=text)
    waived = Finding(text, text, text, text, text, text, waiver=0)
    result = check("fail", found, waived, message=text, evidence={text: [text], "k": {text: text}})
    result.fixes[text] = text
    result.measures.append(Measure(text, 1, {text: text}, 0, 2, 5, 1))
    end = NOW + timedelta(seconds=5)
    exhibit = Exhibit(
        bundle=text,
        codes=[text],
        remarks=[Remark(check=text, position=0)],
        oversight=Oversight(
            exempt_because=text,
            action=text,
            reviewers=[Overseer(name=text, seconds=1, verdicts=[GivenVerdict(kind=text, at=end)])],
        ),
        spans=[Span(activity=text, agent=text, kind="ai", start=NOW, end=end, codes=[text])],
        lineage=[Node(entity=text, type=text, made_by=text), Node(entity=text, codes=[text])],
    )
    said = {"code": text, "check": text, "owner": text, "reason": text, "bundle": text}
    shared = {
        **dict.fromkeys(("label", "risk_level", "trust", "reproduce", "folder"), text),
        **{key: [text] for key in ("not_requested", "unsigned_files", "notes", "figures")},
        **{key: [text] for key in ("places", "unread_files")},
        "axes": {text: text},
        "attestations": {f"{text}2": attested(text=text, files=[text]).popitem()[1]},
        "left_out": [f"{text}2"],
        "waivers": [waiver(**said), waiver("unused", **said)],
        "exhibits": [exhibit],
        "inputs": [Input(path=text, role="evidence", sha256=text)],
    }
    return record(
        scenario(text, {text: result}, **shared),
        scenario(f"{text}/cond_0", {text: result}, kind="condition", **shared),
        studies=[study_record(text)],
        problems=[text],
        notes=[text],
        labtrust_version=text,
    )
