"""Simulates a study's conditions. Workers simulate, and this process signs and writes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from labtrust.audit.parallel import map_on_spare_cores, ordered_map, usable_cores
from labtrust.evidence.keys import Signer, ensure_signer
from labtrust.files import write_file
from labtrust.lab.episode import Episode
from labtrust.study import layout
from labtrust.study.drawing import drawn_ahead, start_drawing
from labtrust.study.folder import alone_in, claim, clear, is_finished, take_stock
from labtrust.study.manifest import Manifest
from labtrust.study.results import collect, write_results
from labtrust.study.spec import Condition, Study
from labtrust.study.worker import Assignment, program, simulate

Watch = Callable[[Iterator[Episode], int], Iterable[Episode]]
"""A progress bar. It is given the episodes and their number, and passes them on."""

EPISODES_TO_DRAW_AHEAD = 24
"""Auditing this many takes longer than starting another process to draw them."""


def run_study(
    study: Study,
    out_dir: Path,
    jobs: int | None = None,
    cluster: str | None = None,
    resume: bool = False,
    *,
    key: Signer | None = None,
    on_claim: Callable[[], None] = lambda: None,
    watch: Watch | None = None,
) -> int:
    """Simulate every condition that `out_dir` lacks, and return how many those were.

    Without `jobs` or `cluster`, a study that is large enough uses the machine's cores.
    """
    key = key or ensure_signer()
    with alone_in(out_dir):
        claim(study, out_dir, key, resume=resume)
        on_claim()
        manifest = take_stock(study, out_dir)
        count = _run(study, study.conditions, out_dir, key, manifest, jobs, cluster, watch)
        take_stock(study, out_dir)
    return count


def run_condition(study: Study, condition: Condition, out_dir: Path, key: Signer) -> None:
    """Simulate one condition, unless it is finished. Others may run in other processes."""
    _run(study, [condition], out_dir, key, claim(study, out_dir, key, resume=True), jobs=1)


def run_conditions(
    study: Study,
    conditions: Sequence[Condition],
    out_dir: Path,
    key: Signer,
    jobs: int | None = None,
) -> None:
    """Simulate those that are not finished, on the machine's cores if that pays.

    The caller must call `finish_study`, because the figures may be drawn in the meantime.
    """
    _run(study, conditions, out_dir, key, claim(study, out_dir, key, resume=True), jobs)
    worth_it = len(conditions) * study.episodes >= EPISODES_TO_DRAW_AHEAD
    if worth_it and (jobs or usable_cores()) > 1 and take_stock(study, out_dir).complete:
        start_drawing(out_dir)


def finish_study(study: Study, out_dir: Path) -> None:
    """Hash, tabulate and draw the conditions that are finished."""
    drawn = drawn_ahead(out_dir)
    if not (out_dir / layout.MANIFEST).exists():
        return
    if any(take_stock(study, out_dir).result_hashes) and not drawn:
        from labtrust.study.plots import make_plots

        make_plots(out_dir, out_dir)


def _run(
    study: Study,
    conditions: Sequence[Condition],
    out_dir: Path,
    key: Signer,
    manifest: Manifest,
    jobs: int | None = None,
    cluster: str | None = None,
    watch: Watch | None = None,
) -> int:
    """Simulate those of `conditions` that the claimed folder lacks, and count them."""
    unfinished = [c for c in conditions if not is_finished(study, c, out_dir)]
    assignments = (
        Assignment(
            condition.setup,
            study.condition_seed(condition),
            number,
            study.policy,
            study.path.parent,
            program(),
            manifest.scheduler_hashes.get(condition.setup.agent_config),
        )
        for condition in unfinished
        for number in range(study.episodes)
    )
    total = len(unfinished) * study.episodes
    if jobs is None and cluster is None:
        episodes = map_on_spare_cores(simulate, assignments, total, start_cost=0.5)
    else:
        episodes = ordered_map(simulate, assignments, 1 if jobs is None else jobs, cluster)
    if watch:
        episodes = iter(watch(episodes, total))
    for condition in unfinished:
        clear(condition, out_dir)
        signed = _with_evidence(islice(episodes, study.episodes), condition, out_dir, key)
        results = collect(signed, out_dir / condition.files.log)
        path, seed = out_dir / condition.files.results, study.condition_seed(condition)
        write_results(path, condition.setup, seed, results, manifest, smoke=study.smoke)
    if unfinished:
        next(episodes, None)  # lets the workers and the progress bar close
    return len(unfinished)


def _with_evidence(
    episodes: Iterable[Episode], condition: Condition, out_dir: Path, key: Signer
) -> Iterator[Episode]:
    context_ids = []
    for number, episode in enumerate(episodes):
        for name, content in episode.files(key).items():
            write_file(out_dir / condition.files.episode(number) / name, content)
        context_ids.append(f"{episode.context_id}\n")
        yield episode
    write_file(out_dir / condition.files.expected_ids, "".join(context_ids))
