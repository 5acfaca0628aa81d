"""A study's folder: taking it, and knowing what is finished in it.

The manifest is written first and marked complete last. A condition's results are written after its
log and evidence. So whenever a run is killed, what it leaves says truly what it holds.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from platform import python_version

from filelock import FileLock, Timeout

from labtrust.errors import InputError
from labtrust.evidence.keys import Signer, fingerprint
from labtrust.files import read_bytes, write_file
from labtrust.lab.controls import AXES
from labtrust.study import layout
from labtrust.study.disk import episode_bytes, require_room
from labtrust.study.manifest import ConditionLine, Manifest, Origin, code_hash, package_versions
from labtrust.study.pages import readme
from labtrust.study.results import Results
from labtrust.study.spec import Condition, Study
from labtrust.study.worker import find_scheduler


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Keep other runs out. The lock ends with the process, so a killed run blocks nobody."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".study.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError("another run is writing this folder now", folder) from None
    try:
        yield
    finally:
        lock.release()  # The file stays: if it were removed, two runs could each lock their own.


def claim(study: Study, folder: Path, key: Signer, *, resume: bool) -> Manifest:
    """Start the study in `folder`, or with `resume`, go on with the very same one."""
    # Listed before the manifest is looked for: another xdist worker may be starting the study too.
    taken = [name for name in layout.TOP_LEVEL if (folder / name).exists()]
    if not (folder / layout.MANIFEST).exists():
        if taken:
            cause = f"a study would overwrite {', '.join(taken)} here; choose another folder"
            raise InputError(cause, folder)
        manifest = _new_manifest(study)
        each = sum(episode_bytes(it.setup, study.policy) for it in study.conditions)
        require_room(folder, each * study.episodes)
        write_file(folder / layout.SIGNER, f"{fingerprint(key.public)}\n")
        _describe(study, manifest, folder)
        return manifest
    manifest = same_study(study, folder)
    if not resume and "results" in taken:
        cause = "the folder already holds this study; pass --resume, or choose another folder"
        raise InputError(cause, folder)
    if read_bytes(folder / layout.SIGNER).strip() != fingerprint(key.public).encode():
        raise InputError("another key signed the study here; choose another folder", folder)
    return manifest


def same_study(study: Study, folder: Path) -> Manifest:
    """The folder's manifest, if going on with it would mix nothing."""
    there = Manifest.read(folder)
    spec = study.spec.model_dump(mode="json")
    differences = [f"`{key}`" for key in spec if spec[key] != there.study_spec.get(key)]
    others = {
        "being a smoke run": (there.smoke, study.smoke),
        "policy": (there.policy_fingerprint, study.policy.fingerprint),
        "labtrust's code": (there.code_hash, code_hash()),
        "the Python version": (there.python_version, python_version()),
        "package versions": (there.deps_snapshot, package_versions()),
        "the scheduler's code": (there.scheduler_hashes, _scheduler_hashes(study)),
    }
    differences += [what for what, (old, new) in others.items() if old != new]
    if differences:
        cause = f"the folder holds another study, which differs in {', '.join(differences)}"
        raise InputError(f"{cause}; choose another folder", folder)
    return there


def is_finished(study: Study, condition: Condition, folder: Path) -> bool:
    files = condition.files
    episodes = map(files.episode, range(study.episodes))
    needed = (files.results, files.log, files.expected_ids, *episodes)
    return all((folder / name).exists() for name in needed)


def clear(condition: Condition, folder: Path) -> None:
    """Remove what an unfinished attempt left, the results first."""
    for name in condition.files.folders:
        if (folder / name).exists():
            shutil.rmtree(folder / name)


def take_stock(study: Study, folder: Path) -> Manifest:
    """Bring the manifest up to date with the conditions that are finished."""
    manifest = same_study(study, folder)
    for condition in study.conditions:
        hashes: tuple[str | None, str | None] = (None, None)
        if is_finished(study, condition, folder):
            path = folder / condition.files.results
            results = Results.read(path)
            hashes = results.result_hash, results.outcome_hash
            if manifest.result_hashes[condition.index] not in (None, results.result_hash):
                cause = "the file has changed since it was hashed; delete it to simulate it again"
                raise InputError(cause, path)
        manifest.result_hashes[condition.index], manifest.outcome_hashes[condition.index] = hashes
    manifest.complete = None not in manifest.result_hashes
    _describe(study, manifest, folder)
    return manifest


def _describe(study: Study, manifest: Manifest, folder: Path) -> None:
    manifest.write(folder)
    lines = (_line(study, condition).model_dump() for condition in study.conditions)
    write_file(folder / layout.CONDITIONS, "".join(json.dumps(line) + "\n" for line in lines))
    write_file(folder / layout.README, readme(manifest))


def _scheduler_hashes(study: Study) -> dict[str, str]:
    setups = {condition.setup.agent_config: condition.setup for condition in study.conditions}
    hashes = {name: find_scheduler(setup, study.path.parent) for name, setup in setups.items()}
    return {name: hashed for name, hashed in hashes.items() if hashed}


def _new_manifest(study: Study) -> Manifest:
    count = len(study.conditions)
    return Manifest(
        **Origin.here(study.policy).model_dump(),
        smoke=study.smoke,
        task=study.spec.task,
        episodes=study.episodes,
        seed_base=study.spec.seed_base,
        paired_workload=study.spec.paired_workload,
        num_conditions=count,
        condition_ids=[condition.id for condition in study.conditions],
        condition_labels=[condition.label for condition in study.conditions],
        result_hashes=[None] * count,
        outcome_hashes=[None] * count,
        study_spec_path=study.path.name,
        study_spec=study.spec.model_dump(mode="json"),
        code_hash=code_hash(),
        scheduler_hashes=_scheduler_hashes(study),
        deps_snapshot=package_versions(),
    )


def _line(study: Study, condition: Condition) -> ConditionLine:
    prefixed = set(AXES) - {"strict_signatures"}
    overrides = {
        f"ablation_{axis}" if axis in prefixed else axis: level
        for axis, level in condition.levels.items()
    }
    return ConditionLine(
        condition_id=condition.id,
        condition_label=condition.label,
        condition_index=condition.index,
        condition=dict(condition.levels),
        task=study.spec.task,
        episodes=study.episodes,
        seed_base=study.spec.seed_base,
        condition_seed=study.condition_seed(condition),
        agent_config=condition.setup.agent_config,
        initial_state_overrides={"timing_mode": study.spec.timing_mode, **overrides},
        smoke=study.smoke,
    )
