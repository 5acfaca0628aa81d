"""Running a pipeline scenario, and writing the files that PAC-AI's tools expect of one."""

import time
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from labtrust import user_code
from labtrust.audit.record import ScenarioRecord
from labtrust.evidence.bundle import File
from labtrust.evidence.envelope import Privacy, parse_envelopes
from labtrust.evidence.keys import Signer
from labtrust.files import write_file, write_json
from labtrust.pipeline.inputs import read_source
from labtrust.pipeline.llm import ModelStep
from labtrust.pipeline.narrative import narrate
from labtrust.pipeline.spec import Flow, Pipeline, files_of
from labtrust.pipeline.stage import Stage
from labtrust.recorder.clock import SimulatedClock
from labtrust.recorder.content import as_json
from labtrust.recorder.recorder import Recorder
from labtrust.rules.policy import Policy

UNLABELLED_RISK = "high"
"""What the evidence is recorded as when a spec lists its checks and gives no level."""


def run_pipeline(
    name: str,
    pipeline: Pipeline,
    *,
    spec_dir: Path,
    out_dir: Path,
    risk_level: str | None,
    policy: Policy,
    key: Signer,
) -> None:
    """Run every workflow. If a step raises, what was recorded up to then is still written."""
    flows = pipeline.flows(name)
    contents = {
        source_name: read_source(source, spec_dir)
        for flow in flows.values()
        for source_name, source in flow.sources.items()
    }
    with user_code.importable(spec_dir):
        stage = _stage(name, pipeline, spec_dir, policy)
        for prefix, flow in flows.items():
            recorder = Recorder(
                None,
                scope=flow.scope,
                risk_level=risk_level or UNLABELLED_RISK,
                producer=flow.producer,
                forwarding=pipeline.forwarding,
                privacy=Privacy.model_validate(flow.privacy),
                suppress=flow.suppress,
                policy=policy,
                key=key,
                clock=stage.clock,
            )
            for source_name, source in flow.sources.items():
                recorded = recorder.source(source_name, contents[source_name], type=source.type)
                stage.artifacts[source_name] = recorded
            _run_flow(stage, recorder, flow, pipeline.sign_after, out_dir, prefix)
    if pipeline.output in stage.artifacts:
        output = stage.artifacts[pipeline.output]
        saved = as_json(output.facts or output.value)
        context = {"context_id": output.recording.context_id, "artifact_id": output.id}
        write_json(out_dir / f"{name}_output.json", context | {"output": saved})


def _stage(name: str, pipeline: Pipeline, spec_dir: Path, policy: Policy) -> Stage:
    """Find all that the steps need first, so that a misspelt name costs no run."""
    steps = [(flow, step) for flow in pipeline.flows(name).values() for step in flow.steps]
    functions, models = {}, {}
    for flow, step in steps:
        place = f"scenario {name}: step {step.name!r}"
        if step.call:
            functions[step.name] = user_code.find(step.call, place, spec_dir)
        elif step.prompt and pipeline.model:
            models[step.name] = ModelStep(pipeline.model, step, flow.scope, policy, place)
    reviews = [step.review for _, step in steps if step.review]
    seconds = sum(review.seconds + sum(review.opens.values()) for review in reviews)
    return Stage(
        name, SimulatedClock(timedelta(seconds=seconds + 1)), functions, models, policy.verdicts
    )


def _run_flow(
    stage: Stage, recorder: Recorder, flow: Flow, sign_after: str | None, out_dir: Path, prefix: str
) -> None:
    started = time.perf_counter()
    steps = []
    early_proof = {}
    try:
        for position, step in enumerate(flow.steps):
            inputs = stage.inputs_for(step, flow.inputs_of(position))
            if not stage.is_stopped(step, inputs):
                steps.append(stage.run(recorder, step, inputs))
            if step.name == sign_after:
                early_proof = {"proof": recorder.draft().envelope["proof"]}
    finally:
        sealing = time.perf_counter()
        part, files = recorder.seal(), files_of(prefix)
        write_file(out_dir / files.prov[0], part.turtle)
        write_json(out_dir / files.envelopes[0], part.envelope | early_proof)
    steps[-1:] = [replace(it, persist_ms=_milliseconds_since(sealing)) for it in steps[-1:]]
    metrics = {
        "context_id": recorder.context_id,
        "total_ms": _milliseconds_since(started),
        "steps": list(map(asdict, steps)),
    }
    write_json(out_dir / f"{prefix}_metrics.json", metrics)


def _milliseconds_since(start: float) -> float:
    return round((time.perf_counter() - start) * 1000, 3)


def write_audit_file(name: str, pipeline: Pipeline, record: ScenarioRecord, out_dir: Path) -> None:
    """The verdicts in PAC-AI's shape, with a narrative. No audit ever reads this file."""
    if pipeline.narrative == "none":
        return
    file = File.read(out_dir, pipeline.evidence(name).envelopes[0])
    context_id = parse_envelopes(file.data, file.name)[-1].body.context_id
    shown = {"passed", "outcome", "evidence", "message"}
    results = [
        {"check_name": check_name, **check.model_dump(mode="json", include=shown)}
        for check_name, check in record.checks.items()
    ]
    narrative = narrate(record, pipeline.model if pipeline.narrative == "model" else None)
    audit = {
        "context_id": context_id,
        "programmatic_checks": {
            "context_id": context_id,
            "timestamp": datetime.now(UTC).isoformat(),
            "overall_passed": record.overall_passed,
            "complete": not record.left_out,
            "results": results,
        },
        "narrative_audit": narrative.text,
        "narrative_written_by": narrative.author,
        "overall_passed": record.overall_passed,
    }
    write_json(out_dir / f"{name}_audit.json", audit)
