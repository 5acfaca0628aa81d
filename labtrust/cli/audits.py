"""The commands that audit, and those that explain or check what an audit uses."""

from pathlib import Path
from typing import Annotated, Any

import typer

import labtrust
from labtrust.files import path_from

Plugins = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Python that defines your own checks.")
]


def _time_option(meaning: str) -> Any:
    return typer.Option(metavar="T", help=f"{meaning} UTC, unless T has a zone.")


def validate(
    target: Annotated[
        str,
        typer.Argument(
            metavar="[RUN_DIR|vNN|SPEC]",
            help="A spec, a run, an export, or another tool's output folder.",
        ),
    ] = "output/latest",
    trust: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Trusted signers, in place of the spec's.")
    ] = None,
    risk_level: Annotated[
        str | None, typer.Option(metavar="L", help="Run what policy requires at this level.")
    ] = None,
    since: Annotated[str | None, _time_option("Only bundles from T on.")] = None,
    until: Annotated[str | None, _time_option("Only bundles from before T.")] = None,
    as_of: Annotated[str | None, _time_option("Judge times and waivers as at T.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new run directory.")] = None,
    extends: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="A run or export that the ledger must still begin with."),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Local processes. Default: the cores, if they help."),
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")
    ] = None,
    scenario: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this scenario or condition.")
    ] = None,
    check: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this check.")
    ] = None,
    signer: Annotated[
        list[str] | None, typer.Option(metavar="FINGERPRINT", help="Trust a seal by this key.")
    ] = None,
    plugin: Plugins = None,
) -> None:
    """Audit evidence, write the reports and seal them."""
    from labtrust.cli.printing import print_record

    record = labtrust.validate(
        target,
        trust=trust,
        risk_level=risk_level,
        since=since,
        until=until,
        as_of=as_of,
        extends=extends,
        out=out,
        jobs=jobs,
        cluster=cluster,
        scenario=scenario,
        check=check,
        signer=signer,
        plugin=plugin,
    )
    print_record(record)
    if record.exit_code:
        raise typer.Exit(record.exit_code)


def run(
    scenario: Annotated[
        list[str], typer.Option(metavar="NAME|PATH|all", help="A shipped scenario, or a spec.")
    ],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new run directory.")] = None,
) -> None:
    """Run pipelines and record their evidence. `validate` then audits and seals it."""
    from shlex import quote

    from labtrust.cli.printing import print_failures
    from labtrust.commands.run_pipelines import run_pipelines

    directory, records = run_pipelines(scenario, out)
    broken = [record for record in records if not record.bundles]
    print_failures(broken)
    where = path_from(directory)
    if recorded := [record.scenario for record in records if record.bundles]:
        typer.echo(f"Recorded {', '.join(recorded)} in {where}")
    if broken:
        raise typer.Exit(2)
    typer.echo(f"Next: labtrust validate {quote(where)}")


def checks(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[CHECK]...", help="Default: all of them.")
    ] = None,
    plugin: Plugins = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Write tables.")] = False,
) -> None:
    """List the checks: what each shows, what it cannot show, its options and its finding codes."""
    from labtrust.checks import registry
    from labtrust.report.check_reference import as_markdown, as_text

    registry.load_plugins(plugin or ())
    found = [registry.find(name) for name in names or registry.names()]
    typer.echo((as_markdown if markdown else as_text)(found), nl=False)


def validate_policy(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OVERLAY|SPEC]...", help="Default: the shipped policy and specs."),
    ] = None,
    plugin: Plugins = None,
) -> None:
    """Check policy, overlays and specs, without running anything."""
    from labtrust.checks import registry
    from labtrust.commands import validate_policy as command

    registry.load_plugins(plugin or ())
    for line in command.validate_policy(paths or ()):
        typer.echo(line)
