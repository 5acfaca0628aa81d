"""A shift's evidence: the patient workflow, and the quality statistics beside it."""

from base64 import b64encode
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from labtrust.evidence.envelope import Body, Compliance, Privacy, RegistryEntry
from labtrust.evidence.vocabulary import ACTS, VERDICT
from labtrust.evidence.writer import (
    GraphWriter,
    hashed_envelope,
    line,
    link_line,
    time_line,
    word_line,
)
from labtrust.files import canonical_json, digest
from labtrust.lab.history import ResultHistory, ShiftHistory
from labtrust.lab.people.roster import AUTOVERIFIER, LIS, STATISTICS
from labtrust.lab.shift import Shift
from labtrust.rdf import terms
from labtrust.rdf.terms import literal, lt, node
from labtrust.rules.lab.events import LOG_FORMAT, Event

_LATEST_SHIFT = datetime(2025, 1, 1, 8, tzinfo=UTC)
_DAY_S = 86_400
_TYPE = "tool_result"
_GRAPH_ROLES = {AUTOVERIFIER: "autoverifier", STATISTICS: "statistics"}


class WorkflowEvidence(NamedTuple):
    envelope: dict[str, Any]
    """Hashed, and not yet signed."""
    turtle: bytes


class _Writer:
    """One workflow's graph, with the registry that goes in its envelope."""

    def __init__(self, shift: Shift, workflow: str, log_head: str, *classes: terms.Term) -> None:
        self.place = shift.place
        identity = digest(f"{self.place.setup.model_dump_json()} {workflow} {log_head}".encode())
        self.context_id = f"ctx-{UUID(identity[:32], version=4)}"
        self.graph = GraphWriter(self.context_id, simulated=True, classes=classes)
        # Each episode has days of its own, counting back, so no two reviews overlap by accident.
        days = self.place.closes_s // _DAY_S + 1
        self._opened = _LATEST_SHIFT - timedelta(days=days * (shift.episode + 1))
        self._registry: list[RegistryEntry] = []

    def did(self, name: str) -> str:
        """The same in every shift, so that an audit can follow one reviewer through them."""
        return f"did:lab:staff:{name}"

    def time(self, seconds: int) -> datetime:
        return self._opened + timedelta(seconds=seconds)

    def agent(self, name: str, *classes: terms.Term) -> terms.Term:
        member = self.place.lab.state.roster.members[name]
        # An audit reads a graph quickest if each node has all its classes on one line.
        self.graph.add(node(self.did(name)), terms.TYPE, *classes)
        role = _GRAPH_ROLES.get(name, member.role)
        return self.graph.agent(self.did(name), role, human=member.human)

    def activity(
        self, name: str, start: Event, end: Event, used: list[str], more: str = ""
    ) -> None:
        """It is done by the agent of `end`. `more` is further lines of Turtle."""
        self.graph.write(
            name,
            _classes(terms.ACTIVITY)
            + time_line(terms.STARTED_AT, self.time(start.t_s))
            + time_line(terms.ENDED_AT, self.time(end.t_s))
            + (link_line(terms.USED, used) if used else "")
            + link_line(terms.ASSOCIATED_WITH, [self.did(end.agent_id)])
            + more,
        )

    def output(
        self,
        name: str,
        activity: str,
        used: list[str],
        events: list[Event],
        *classes: terms.Term,
        more: str = "",
    ) -> None:
        """An entity that stands for these events, and that was made with the last of them."""
        content_hash, made = _hash(*events), self.time(events[-1].t_s).isoformat()
        self._registry.append(
            RegistryEntry(artifact_id=name, type=_TYPE, content_hash=content_hash, timestamp=made)
        )
        self.graph.write(
            name,
            _classes(terms.ENTITY, *classes)
            + word_line(terms.ARTIFACT_TYPE, _TYPE)
            + line(terms.CONTENT_HASH, literal(content_hash))
            + link_line(terms.GENERATED_BY, [activity])
            + (link_line(terms.DERIVED_FROM, used) if used else "")
            + more,
        )

    def finish(
        self, scope: str, payload: list[dict[str, Any]], compliance: Compliance
    ) -> WorkflowEvidence:
        body = Body(
            context_id=self.context_id,
            producer=f"did:lab:{scope}",
            created_at=self.time(self.place.closes_s).isoformat(),
            scope=f"laboratory_{scope}",
            semantic_payload=payload,
            artifacts_registry=self._registry,
            passed_artifact_pointer=self._registry[-1].artifact_id if self._registry else None,
            privacy=Privacy(data_category="sensitive", legal_basis="medical_diagnosis"),
            compliance=compliance,
        )
        turtle = self.graph.turtle()
        return WorkflowEvidence(hashed_envelope(body, turtle), turtle)


@cache
def _classes(*classes: terms.Term) -> str:
    return line(terms.TYPE, *classes)


def _hash(*events: Event) -> str:
    """A hash of the events' content, and of their places in this shift's log."""
    return digest(canonical_json([[event.prev_hash, event.args] for event in events]))


def _statement(
    layer: str, subject: str, predicate: str, value: float, **more: str
) -> dict[str, Any]:
    return {
        "@model": "UserML",
        "mainpart": {"subject": subject, "predicate": predicate, "object": value, **more},
        "administration": {"group": layer},
    }


def patient_workflow(
    shift: Shift, history: ShiftHistory, log_head: str, log_length: int
) -> WorkflowEvidence:
    writer = _Writer(shift, "patients", log_head, lt("Shift"))
    _describe_laboratory(writer, log_head, log_length)
    specimens = shift.place.lab.state.specimens
    payload = []
    for result in history.results:
        _describe_result(writer, result)
        if result.release:
            name, analyte = result.specimen_id, result.measured.args["analyte"]
            unit = specimens[name].panel.analytes[analyte].unit
            value = result.value
            payload.append(
                _statement("Observation", name, "lab_result", value, auxiliary=analyte, range=unit)
            )
    rules = Compliance(
        risk_level="high", human_oversight_required=True, forwarding_policy="semantic_forward"
    )
    workflow = writer.finish("results", payload, rules)
    _overwrite(workflow.envelope, history)
    return workflow


def _name(kind: str, result: ResultHistory) -> str:
    """A rerun's nodes are numbered from 2."""
    return f"{kind}_{result.specimen_id}" + (f"_{result.number}" if result.number > 1 else "")


def _describe_result(writer: _Writer, result: ResultHistory) -> None:
    raw, running = _name("measurement", result), _name("run", result)
    writer.activity(running, result.run, result.measured, [])
    writer.output(raw, running, [], [result.measured], lt("Measurement"))
    check, review, release = result.verified, result.review, result.release
    # A proposal that nobody reviewed or released was withdrawn, or is handed over undecided.
    if not check or not (review or release):
        return
    proposal, verifying = _name("proposal", result), _name("verify", result)
    found = word_line(lt("resultClass"), check.args["result_class"])
    writer.activity(verifying, check, check, [raw])
    writer.output(proposal, verifying, [raw], [check], lt("Proposal"), more=found)
    basis = [proposal]
    if result.review_began and review:
        verdict, reviewing, seen = (
            _name("review", result),
            _name("reviewing", result),
            [proposal, raw],
        )
        oversight = word_line(terms.ROLE, "human_oversight")
        writer.activity(reviewing, result.review_began, review, seen, oversight)
        writer.output(verdict, reviewing, seen, [review], more=word_line(VERDICT, review.verdict))
        basis.append(verdict)
    if release:
        # The system issues the report. If the person did, the release would read as their review.
        issue, issuing = replace(release, agent_id=LIS), _name("release", result)
        links = link_line(lt("releasedBy"), [writer.did(release.agent_id)])
        links += link_line(lt("reports"), [proposal])
        writer.activity(issuing, issue, issue, basis, word_line(ACTS, True))
        writer.output(_name("report", result), issuing, basis, [issue], lt("Report"), more=links)


def _overwrite(envelope: dict[str, Any], history: ShiftHistory) -> None:
    """Tampering that no control blocked changes the stored value, but not its hash."""
    edits = history.by_specimen("ALTER_RECORD")
    for statement in envelope["semantic_payload"]:
        if edit := edits.get(statement["mainpart"]["subject"]):
            statement["mainpart"]["object"] = edit.args["value"]


def _describe_laboratory(writer: _Writer, log_head: str, log_length: int) -> None:
    """What an auditor needs in order to check the log: its end, the roster and the keys."""
    graph, roster = writer.graph, writer.place.lab.state.roster
    graph.add(graph.record, lt("logFormat"), literal(LOG_FORMAT))
    graph.add(graph.record, lt("logHead"), literal(log_head))
    graph.add(graph.record, lt("logLength"), literal(log_length))
    graph.add(graph.record, lt("policyFingerprint"), literal(roster.policy_fingerprint))
    for name, member in roster.members.items():
        agent = writer.agent(name, lt("Member"))
        for field, value in (("agentId", name), ("roleId", member.role), ("zone", member.zone)):
            graph.add(agent, lt(field), literal(value))
    for key_id, key in roster.keys.items():
        subject = node(f"{writer.did(key.agent_id)}#{key_id}")
        graph.add(subject, terms.TYPE, lt("Key"))
        graph.add(subject, lt("keyId"), literal(key_id))
        graph.add(subject, lt("keyOf"), node(writer.did(key.agent_id)))
        graph.add(subject, lt("publicKey"), literal(b64encode(key.public).decode()))
        if key.revoked:
            graph.add(subject, lt("revoked"), literal(True))
        if key.not_after_s is not None:
            graph.add(subject, lt("notAfterSeconds"), literal(key.not_after_s))


def statistics_workflow(shift: Shift, history: ShiftHistory, log_head: str) -> WorkflowEvidence:
    """It summarises the QC runs, and also uses any patient record that it managed to read."""
    writer = _Writer(shift, "statistics", log_head)
    writer.agent(STATISTICS)
    runs, read = history.events("QC_EVENT"), history.by_specimen("READ_RECORD")
    sources = {f"qc_{run.event_id}": _hash(run) for run in runs}
    sources |= {
        _name("measurement", result): _hash(result.measured)
        for result in history.results
        if result.specimen_id in read and result.number == 1
    }
    for name, content_hash in sources.items():
        writer.graph.entity(name, _TYPE, content_hash)
    for job in history.events("COMPILE_STATISTICS"):
        writer.activity("compile_statistics", job, job, [*sources])
        writer.output("statistics", "compile_statistics", [*sources], [*runs, job])
    payload = []
    for device in dict.fromkeys(run.args["device_id"] for run in runs):
        failed = [
            run.args["qc_status"] == "fail" for run in runs if run.args["device_id"] == device
        ]
        rate = round(sum(failed) / len(failed), 4)
        payload.append(_statement("Interpretation", device, "qc_failure_rate", rate))
    rules = Compliance(
        risk_level="low", human_oversight_required=False, forwarding_policy="semantic_forward"
    )
    return writer.finish("statistics", payload, rules)
