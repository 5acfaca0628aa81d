"""Progress of a long simulation, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

SECONDS_BETWEEN_LINES = 10


def with_progress(episodes: Iterable[T], total: int) -> Iterator[T]:
    """A bar on a terminal. In a CI log, a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(
            episodes, "Simulating", total, console=Console(stderr=True), transient=True
        )
        return
    last_said = time.monotonic()
    for done, episode in enumerate(episodes, 1):
        if time.monotonic() - last_said >= SECONDS_BETWEEN_LINES:
            print(f"Simulated {done:,} of {total:,} episodes", file=sys.stderr, flush=True)
            last_said = time.monotonic()
        yield episode
