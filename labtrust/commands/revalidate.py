"""Audits a run directory or an export by the plans that it keeps.

The plans say whom to trust, and they lie beside the evidence. So that part of them is believed only
under a seal whose signer the user trusts.
"""

import posixpath
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from labtrust.audit.plan import Plan
from labtrust.audit.record import Record, ScenarioRecord
from labtrust.commands.request import Request, audit_existing, require_known
from labtrust.commands.run import Run, build_record
from labtrust.errors import InputError
from labtrust.evidence.keys import signers_yaml
from labtrust.evidence.trust import Trust
from labtrust.files import digest, file_digest, write_file
from labtrust.runs.anchors import sealed_anchor
from labtrust.runs.directory import RUN_FILE, SEAL_FILE
from labtrust.runs.export.packing import OpenRun, opened
from labtrust.runs.seal.verification import Verification, trusted_signers
from labtrust.wording import some_of

_UNFINISHED = "the study is unfinished, so it was not sealed; finish it with --resume"


def validate_run(request: Request, path: Path) -> Record:
    if request.risk_level:
        raise InputError("a run keeps its specs' risk levels; validate a spec to change one", path)
    with opened(path) as run, _one_at_a_time(run):
        trust = request.settings.trust
        signers = trusted_signers(request.signers, trust if isinstance(trust, Path) else None)
        verification = run.verify(signers)
        plans = run.plans()
        if not plans:
            raise InputError("the run stopped before it recorded anything", path / RUN_FILE)
        require_known(request, plans)
        problems, notes = _doubts(verification, run, bool(request.signers))
        if verification.statement and verification.intact:
            request = _as_sealed(request, run, verification)
        else:
            plans = [
                plan.model_copy(
                    update={"trust": None, "excerpt": plan.excerpt if run.packed else None}
                )
                for plan in plans
            ]
        audited = audit_existing(request, plans)
        if verification.statement and not run.packed:
            problems += _changed_evidence(verification, run, plans, audited)
        problems += _clutter_read(verification, audited)
        resumable = False
        if verification.state == "unsealed" and any(plan.results for plan in plans):
            from labtrust.commands.studies import discrepancies, is_resumable

            problems += discrepancies(plans)
            if resumable := is_resumable(plans):
                problems.append(_UNFINISHED)
        record = build_record(audited, request.settings, problems, notes)
        if request.out:
            new = Run(request.out)
            plans = _with_own_inputs(plans, run, new.directory)
            if verification.intact and verification.public_key:
                plans = _trusting(verification.public_key, plans, new.directory)
            return new.finish(plans, record, request.settings)
        if verification.state == "unsealed" and not (run.packed or resumable):
            return Run.resume(run.directory.resolve()).finish(plans, record, request.settings)
        return record


@contextmanager
def _one_at_a_time(run: OpenRun) -> Iterator[None]:
    """Only an unsealed run is written. Its lock is outside it, since all inside gets sealed."""
    if run.packed or (run.directory / SEAL_FILE).exists():
        yield
        return
    from filelock import FileLock

    name = digest(bytes(run.directory.resolve()))[:24]
    lock = Path(tempfile.gettempdir(), f"labtrust-{name}.lock")
    try:
        with FileLock(lock, mode=0o666):
            yield
    finally:
        with suppress(OSError):  # whoever waits for it will find the run sealed
            lock.unlink()


def _doubts(found: Verification, run: OpenRun, signer_named: bool) -> tuple[list[str], list[str]]:
    """The problems and the notes that the state of the seal gives rise to."""
    if found.state == "altered":
        names = some_of([*found.changed, *found.missing, *found.added], 5)
        return [f"The run was altered after it was sealed: {names}"], []
    if found.intact:
        return [], []
    if found.state == "unsealed" and not run.packed and not signer_named:
        return [], [f"The checks are those in {RUN_FILE}, which no seal covered."]
    cause = (
        "The run is not sealed" if found.state == "unsealed" else "The seal's key is not trusted"
    )
    return [f"{cause}, so its checks could be anyone's choice. Name the key with --signer."], []


def _changed_evidence(
    found: Verification, run: OpenRun, plans: list[Plan], audited: list[ScenarioRecord]
) -> list[str]:
    """Evidence outside the run directory is sealed by its hashes, and must still be the same."""
    assert found.statement is not None
    roots = {plan.scenario: plan.root for plan in plans}
    chosen = {scenario.scenario for scenario in audited if scenario.checks}
    problems = []
    for sealed in (s for s in found.statement.predicate.scenarios if s.scenario in chosen):
        extract = sealed.ledger and sealed.ledger.extract  # a ledger is held to its anchor
        inputs = sealed.all_inputs(run.directory) if found.intact else sealed.inputs
        roles = ("evidence", "attestation", "withheld")
        evidence = (file for file in inputs if file.role in roles and file.path != extract)
        root = roots[sealed.scenario]
        if differing := [
            file.path for file in evidence if _hash_of(root / file.path) != file.sha256
        ]:
            cause = f"Evidence of {sealed.scenario} changed or went missing after the seal"
            problems.append(f"{cause}: {some_of(differing, 5)}")
    return problems


def _hash_of(path: Path) -> str | None:
    return file_digest(path) if path.is_file() else None


def _clutter_read(found: Verification, audited: list[ScenarioRecord]) -> list[str]:
    """A file manager's file is harmless only while no audit reads it."""
    names = {posixpath.basename(name) for name in found.clutter}
    inputs = (file.path for scenario in audited for file in scenario.inputs) if names else ()
    read = [path for path in inputs if posixpath.basename(path) in names]
    return [f"The audit read files that were not sealed: {some_of(read, 5)}"] if read else []


def _as_sealed(request: Request, run: OpenRun, verification: Verification) -> Request:
    """Repeat the audit over the same period, trusting the sealer as its own project did."""
    assert verification.public_key is not None and verification.statement is not None
    earlier, settings = Record.read(run.directory), request.settings
    if any(
        scenario.excerpt and scenario.bundles_outside_period
        for scenario in earlier.scenarios
        if run.packed
    ):
        asked = (settings.since or earlier.since, settings.until or earlier.until)
        if asked != (earlier.since, earlier.until):
            cause = "this export holds only the cases of its own period; give no --since or --until"
            raise InputError(cause, request.target)
    settings = replace(
        settings,
        own_trust=Trust.of_key(verification.public_key, "the key that sealed the run"),
        since=settings.since or earlier.since,
        until=settings.until or earlier.until,
        read_at=earlier.created_at,
        anchor=settings.anchor
        or sealed_anchor(verification.statement.predicate, packed=run.packed),
    )
    return replace(request, settings=settings)


def _with_own_inputs(plans: list[Plan], run: OpenRun, directory: Path) -> list[Plan]:
    """An export is unpacked in a temporary folder, so the new run takes a copy of it."""
    if not run.packed:
        return plans
    source, copy = run.directory.parent, directory / "export"
    shutil.copytree(source, copy)
    return [
        plan.model_copy(update={"root": copy / plan.root.relative_to(source)}) for plan in plans
    ]


def _trusting(sealer: bytes, plans: list[Plan], directory: Path) -> list[Plan]:
    """The new run has another sealer, so it must name the key that its audit relied on."""
    signers = directory / "first_sealer.yaml"
    write_file(signers, signers_yaml(sealer))
    return [plan.model_copy(update={"trust": plan.trust or signers.as_posix()}) for plan in plans]
