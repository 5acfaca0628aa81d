"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Plugins = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Python that defines your own checks.")
]
