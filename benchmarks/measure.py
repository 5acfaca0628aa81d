"""Measuring a whole process, and one line of results."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PYTHON = sys.executable
LABTRUST = str(Path(PYTHON).with_name("labtrust"))
PYTEST = str(Path(PYTHON).with_name("pytest"))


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
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, stdout=output, stderr=output, env=os.environ | dict(env or {})
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode != exit_code:
        raise RuntimeError(f"{command} exited {process.returncode}, not {exit_code}:\n{text}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, text)
