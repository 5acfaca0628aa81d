"""Studies from the command line: each folder is a run directory that can be audited later."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from labtrust.audit.progress import with_progress
from labtrust.errors import InputError, unknown
from labtrust.files import write_file
from labtrust.runs.directory import RUN_FILE, read_plans, refuse_sealed, write_plans
from labtrust.study import layout
from labtrust.study.manifest import Manifest
from labtrust.study.results import Results

if TYPE_CHECKING:  # Drawing needs neither the simulator nor the checks.
    from labtrust.audit.plan import Plan
    from labtrust.study.spec import Study

PROFILES = {"minimal": 2, "full": 4}
"""Episodes for each condition."""
REPRODUCED = {"taska": "throughput_sla", "taskc": "qc_cascade"}

_REPRODUCED_SPEC = Template("""\
task: $task
episodes: $episodes
seed_base: $seed_base
paired_workload: true
ablations:
  trust_skeleton: [on, off]
  dual_approval: [on, off]
expect:
  - when: {trust_skeleton: off}
    fails: [integrity, temporal_oversight, workflow_isolation, audit_trail, invariants]
  - when: {dual_approval: off}
    fails: [dual_approval, invariants]
""")


def simulate(
    study: "Study",
    out_dir: Path,
    jobs: int | None = None,
    cluster: str | None = None,
    resume: bool = False,
) -> int:
    """Run a study into a directory of its own, and count the conditions that were simulated."""
    from labtrust.study.runner import run_study

    _refuse_other_run(out_dir, layout.MANIFEST)
    plans = [study.plan(condition, out_dir.absolute()) for condition in study.conditions]
    # The plans come first, so that the audit of a killed run reports what it lacks.
    return run_study(
        study,
        out_dir,
        jobs,
        cluster,
        resume,
        on_claim=lambda: write_plans(out_dir, plans),
        watch=with_progress,
    )


def plot(run: Path, out_dir: Path | None, theme: str, *, pdf: bool) -> dict[Path, list[str]]:
    """Draw the study in `run`, or each study directly inside it. Returns each one's warnings."""
    from labtrust.study.plots import make_plots

    if not run.is_dir():
        raise InputError("no such folder", run)
    inner = sorted(file.parent for file in run.glob(f"*/{layout.MANIFEST}"))
    folders = [run] if (run / layout.MANIFEST).exists() else inner
    if not folders:
        raise InputError(f"no study is here: there is no {layout.MANIFEST}", run)
    warnings = {}
    for folder in folders:
        target = (out_dir or run) / folder.relative_to(run)
        try:
            refuse_sealed(target)
        except InputError as error:
            raise InputError(f"{error.cause} with --out", error.file) from error
        if (target / layout.MANIFEST).exists() and not target.samefile(folder):
            raise InputError("the folder holds another study; choose another --out", target)
        warnings[target] = make_plots(folder, target, theme, pdf=pdf).warnings
    return warnings


def reproduce(
    profile: str, out_dir: Path | None, seed_base: int, jobs: int | None, resume: bool
) -> dict[Path, list[str]]:
    """Sweep trust and dual approval on two tasks, and draw both studies."""
    from labtrust.study.spec import read_study

    profile = profile.casefold()
    if profile not in PROFILES:
        raise InputError(unknown("profile", profile, PROFILES))
    out_dir = out_dir or Path(f"runs/repro_{profile}_{datetime.now(UTC):%Y%m%d_%H%M%S}")
    specs = {name: out_dir / f"spec_{task}.yaml" for name, task in REPRODUCED.items()}
    _refuse_other_run(out_dir, specs["taska"].name)
    for name, path in specs.items():
        values = {"task": REPRODUCED[name], "episodes": PROFILES[profile], "seed_base": seed_base}
        text = _REPRODUCED_SPEC.substitute(values)
        if path.exists() and path.read_bytes() != text.encode():
            raise InputError("the folder holds another study; choose another folder", out_dir)
        write_file(path, text)
    for name, path in specs.items():
        simulate(read_study(path), out_dir / name, jobs, resume=resume)
    write_plans(out_dir, [plan for name in specs for plan in read_plans(out_dir / name)])
    return plot(out_dir, None, "light", pdf=False)


def discrepancies(plans: Sequence["Plan"]) -> Iterator[str]:
    """Until a study is sealed, only its manifest, results and logs can vouch for one another."""
    from labtrust.audit.gates import difference_from_log

    hashes: dict[Path, str | None] = {}
    for root in dict.fromkeys(plan.root for plan in plans if plan.results):
        manifest = Manifest.read(root)
        for name, hashed in zip(manifest.condition_ids, manifest.result_hashes, strict=True):
            hashes[root / layout.ConditionFiles(name).results] = hashed
    for plan in plans:
        if not plan.results or not plan.evidence.log:
            continue
        try:
            results = Results.read(plan.root / plan.results)
            cause = difference_from_log(results.episodes, plan.root / plan.evidence.log)
            if hashes.get(plan.root / plan.results) not in (None, results.result_hash):
                cause = "the results are not the ones that the manifest hashed"
        except (InputError, OSError) as error:
            cause = str(InputError.of(error))
        if cause:
            yield f"{plan.scenario}: {cause}"


def is_resumable(plans: Sequence["Plan"]) -> bool:
    """Whether `--resume` could finish one of these studies. Sealing it would prevent that."""
    roots = {plan.root for plan in plans if plan.results}
    return any((root / RUN_FILE).exists() and not Manifest.read(root).complete for root in roots)


def _refuse_other_run(out_dir: Path, own_file: str) -> None:
    refuse_sealed(out_dir)
    theirs = [name for name in (RUN_FILE, layout.MANIFEST) if (out_dir / name).exists()]
    if theirs and not (out_dir / own_file).exists():
        raise InputError("the folder holds another run; choose another folder", out_dir)
