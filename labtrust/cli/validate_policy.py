from pathlib import Path
from typing import Annotated

import typer


def validate_policy(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OVERLAY|SPEC]...", help="Default: the shipped policy and specs."),
    ] = None,
    plugin: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Python that defines your own checks.")
    ] = None,
) -> None:
    """Check policy, overlays and specs, without running anything."""
    from labtrust.checks import plugins
    from labtrust.runs.vetting import vet

    for file in plugin or ():
        plugins.load(file)
    for line in vet(paths or ()):
        typer.echo(line)
