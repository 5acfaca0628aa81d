"""Measuring a whole process, and one line of results."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PYTHON = sys.executable
LABTRUST = str(Path(PYTHON).with_name("labtrust"))
PYTEST = str(Path(PYTHON).with_name("pytest"))

# Both sides run from compiled bytecode, as they do after any ordinary install.
_BYTECODE_CACHED = {"PYTHONDONTWRITEBYTECODE": ""}
# The development tools bring other pytest plugins, which a user's install does not load.
_ONLY_OUR_PLUGIN = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "-p labtrust"}
# A child's peak memory starts at its parent's, so a small process stands in between.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
wall, cpu = time.perf_counter() - started, used.ru_utime + used.ru_stime
with open(sys.argv[1], "w") as figures:
    print(os.waitstatus_to_exitcode(status), cpu, wall, used.ru_maxrss, file=figures)
"""


@dataclass(frozen=True)
class Cost:
    cpu: float
    """Seconds, of the process and the children that it waited for."""
    wall: float
    peak_mb: float
    output: str

    def __str__(self) -> str:
        return f"{self.cpu:.2f} s, {self.peak_mb:.0f} MB"


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    baseline: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None


def measure(
    command: Sequence[str | Path],
    cwd: Path | None = None,
    exit_code: int = 0,
    env: Mapping[str, str] | None = None,
) -> Cost:
    environment = os.environ | _BYTECODE_CACHED | _ONLY_OUR_PLUGIN | dict(env or {})
    with tempfile.NamedTemporaryFile("r") as figures:
        launch = [PYTHON, "-S", "-c", _LAUNCHER, figures.name, *command]
        done = subprocess.run(
            launch,
            cwd=cwd,
            env=environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=True,
        )
        status, cpu, wall, peak_kb = map(float, figures.read().split())
    if status != exit_code:
        raise RuntimeError(f"{command} exited {status:.0f}, not {exit_code}:\n{done.stdout}")
    return Cost(cpu, wall, peak_kb / 1024, done.stdout)
