"""`validate`: from whatever the user names to a record."""

import gc
import os
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from labtrust.audit.engine import OUT_OF_MEMORY, Settings
from labtrust.audit.record import Record
from labtrust.checks import registry
from labtrust.commands.request import (
    Moment,
    Request,
    as_moment,
    as_period,
    audit_chosen,
    audit_existing,
    extended_run,
    require_known,
)
from labtrust.commands.run import Run, build_record
from labtrust.commands.specs import load_spec, shipped_notes
from labtrust.errors import InputError
from labtrust.evidence.trust import Trust
from labtrust.runs.directory import LATEST, OUTPUT, RUN_FILE, SEAL_FILE, find_run, refuse_used

AnyPath = str | os.PathLike[str]
_SPEC_SUFFIXES = (".yaml", ".yml", ".json")


def validate(
    target: AnyPath = LATEST,
    *,
    trust: AnyPath | None = None,
    risk_level: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    as_of: Moment | None = None,
    extends: AnyPath | None = None,
    out: AnyPath | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    scenario: str | Iterable[str] | None = None,
    check: str | Iterable[str] | None = None,
    signer: str | Iterable[str] | None = None,
    plugin: AnyPath | Iterable[AnyPath] | None = None,
) -> Record:
    """Do what `labtrust validate` does, and return the record. Each keyword is one of its options.

    A failed check is an outcome in the record. Input that cannot be used raises InputError.
    """
    thresholds = gc.get_threshold()
    # Most objects are modules and results that live to the end, so collecting them often is waste.
    gc.set_threshold(200_000)
    try:
        registry.load_plugins(map(Path, as_list(plugin)))
        start, end = as_period(since, until)
        settings = Settings(
            now=as_moment(as_of, "--as-of") or datetime.now(UTC),
            pinned=as_of is not None,
            trust=Path(trust) if trust else None,
            only=as_list(check) or None,
            since=start,
            until=end,
            jobs=jobs,
            cluster=cluster,
            extends=os.fspath(extends) if extends is not None else None,
        )
        request = Request(
            os.fspath(target),
            settings,
            out=Path(out) if out else None,
            risk_level=risk_level,
            scenarios=as_list(scenario),
            signers=as_list(signer),
            plugins=as_list(plugin),
        )
        return _of_target(request)
    except OSError as error:
        raise InputError.of(error) from error
    except MemoryError:
        raise InputError(OUT_OF_MEMORY) from None
    finally:
        gc.set_threshold(*thresholds)


def as_list(given: AnyPath | Iterable[AnyPath] | None) -> list[str]:
    """The values of an option that can be repeated."""
    values = [given] if isinstance(given, str | os.PathLike) else given or ()
    return [os.fspath(value) for value in values]


def _of_target(request: Request) -> Record:
    if isinstance(request.settings.trust, Path):
        Trust.read(request.settings.trust)
    if request.out:
        refuse_used(request.out)
    if request.settings.extends is not None:
        anchor = extended_run(request.settings, request.signers, Path.cwd())
        request = replace(request, settings=replace(request.settings, anchor=anchor))
    path = find_run(request.target)
    if not path.is_dir() and (path.suffix.lower() in _SPEC_SUFFIXES or ":" in path.name):
        return _of_spec(request)
    if not path.exists():
        hint = "; `labtrust run` or pytest makes one" if request.target == str(LATEST) else ""
        raise InputError(f"there is no such spec, run or folder{hint}", path)
    from labtrust.runs.export.packing import is_export

    if path.is_file() or is_export(path) or any((path / n).exists() for n in (RUN_FILE, SEAL_FILE)):
        from labtrust.commands.revalidate import validate_run

        return validate_run(request, path)
    return _of_folder(request, path)


def _of_spec(request: Request) -> Record:
    spec = load_spec(request.target, risk_level=request.risk_level)
    require_known(request, spec.plans(Path()))
    run, settings = Run(request.out), request.settings
    plans = run.plans(spec)
    if not request.scenarios:
        spec.produce_all(run.directory, run.key, settings)
    audited = audit_chosen(request, plans, lambda index, _: run.audit(spec, index, settings))
    record = build_record(audited, settings, notes=shipped_notes([request.target], Path.cwd()))
    return run.finish(plans, record, settings, [spec])


def _of_folder(request: Request, folder: Path) -> Record:
    from labtrust.scenario.foreign_folder import discover

    plans, unplaced = discover(folder, request.risk_level)
    require_known(request, plans)
    inside = (request.out or OUTPUT).resolve().is_relative_to(folder.resolve())
    if inside and request.out:
        cause = "nothing is written in another tool's folder; choose another --out"
        raise InputError(cause, folder)
    notes = [f"Not audited, since it belongs to no bundle: {name}" for name in unplaced]
    record = build_record(audit_existing(request, plans), request.settings, notes=notes)
    return record if inside else Run(request.out).finish(plans, record, request.settings)
