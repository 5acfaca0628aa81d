"""The commands of the simulated laboratory."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

Jobs = Annotated[
    int | None, typer.Option(min=1, help="Local processes. Default: the cores, for a large study.")
]


def run_study(
    spec: Annotated[str, typer.Option(help="A study's spec, or a shipped study's file name.")],
    out: Annotated[Path, typer.Option(help="The study's folder; made if it is missing.")],
    jobs: Jobs = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the same study, keeping finished conditions.")
    ] = False,
    timing: Annotated[
        str | None, typer.Option(help="explicit or simulated, in place of the spec's timing_mode.")
    ] = None,
) -> None:
    """Simulate every condition of a study. Nothing is checked; `validate` does that."""
    from shlex import quote

    from labtrust.commands.studies import simulate
    from labtrust.study.manifest import SMOKE_NOTE
    from labtrust.study.spec import read_study
    from labtrust.wording import counted

    study = read_study(spec, timing)
    if not Path(spec).exists():
        typer.echo(f"Running the shipped study {spec}")
    simulated = simulate(study, out, jobs, cluster, resume)
    kept = len(study.conditions) - simulated
    typer.echo(
        f"Simulated {counted(simulated, 'condition')} of {counted(study.episodes, 'episode')}"
        + (f", and kept {kept:,} already finished" if kept else "")
    )
    if study.smoke:
        typer.echo(SMOKE_NOTE)
    typer.echo(f"Written to {out}: manifest.json, conditions.jsonl, results/, logs/, evidence/")
    typer.echo(f"Next: labtrust make-plots --run {quote(str(out))}")
    typer.echo(f"Then: labtrust validate {quote(str(out))}")


def run_benchmark(
    task: Annotated[str, typer.Option(help="Such as throughput_sla.")],
    episodes: Annotated[int, typer.Option(help="Simulated shifts.")] = 10,
    seed: Annotated[int, typer.Option(help="Every episode's seed comes from it.")] = 123,
    out: Annotated[Path, typer.Option(help="The results, as JSON.")] = Path("results.json"),
    log: Annotated[Path | None, typer.Option(help="Every action, as JSON Lines.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="AXIS=VALUE", help="Any axis of a study; repeatable."),
    ] = None,
    timing: Annotated[str | None, typer.Option(help="explicit or simulated.")] = None,
    coord_method: Annotated[str | None, typer.Option(help="As --set coord_method=...")] = None,
    injection: Annotated[str | None, typer.Option(help="As --set injection=...")] = None,
    policy: Annotated[Path | None, typer.Option(help="An overlay on the shipped policy.")] = None,
) -> None:
    """Simulate one condition of the laboratory."""
    from labtrust.rules.policy import Policy
    from labtrust.runs.directory import refuse_sealed
    from labtrust.study import benchmark
    from labtrust.wording import counted

    named = {
        "task": task,
        "timing_mode": timing,
        "coord_method": coord_method,
        "injection": injection,
    }
    setup = benchmark.setup_from_options(named, settings or [])
    written = [out, log] if log else [out]
    for path in written:
        refuse_sealed(path.parent)
    results = benchmark.run_benchmark(setup, episodes, seed, out, log, Policy(policy))
    typer.echo(
        f"Simulated {counted(episodes, 'episode')} of {setup.task}. Means and standard errors:"
    )
    typer.echo("\n".join(benchmark.headline(results)))
    typer.echo(f"Written to {' and '.join(map(str, written))}")


def make_plots(
    run: Annotated[str, typer.Option(help="A study's folder, or a run that holds studies.")],
    theme: Annotated[str, typer.Option(help="light, dark, colorblind or bw.")] = "light",
    pdf: Annotated[bool, typer.Option("--pdf", help="Also write figures/run_figures.pdf.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="Write here instead. A sealed run needs it.")
    ] = None,
) -> None:
    """Turn a study's results into data tables, effects and figures."""
    from labtrust.commands.studies import plot
    from labtrust.runs.directory import find_run

    say_where(plot(find_run(run), out, theme, pdf=pdf))


def say_where(warnings_by_folder: Mapping[Path, Sequence[str]]) -> None:
    from labtrust.study import layout

    for folder, warnings in warnings_by_folder.items():
        typer.echo(f"Figures and tables are in {folder / layout.FIGURES}")
        for warning in warnings:
            typer.echo(warning)
        typer.echo(f"Next: read {folder / layout.SUMMARY}")


def reproduce(
    profile: Annotated[str, typer.Option(help="minimal (2 episodes) or full (4).")],
    out: Annotated[Path | None, typer.Option(help="Default: runs/repro_PROFILE_TIME.")] = None,
    seed_base: Annotated[int, typer.Option(help="The seed of both studies.")] = 100,
    jobs: Jobs = None,
    resume: Annotated[bool, typer.Option("--resume", help="Finish a run in --out.")] = False,
) -> None:
    """Sweep trust and dual approval on throughput_sla and qc_cascade, and draw the figures."""
    from labtrust.commands import studies

    say_where(studies.reproduce(profile, out, seed_base, jobs, resume))
