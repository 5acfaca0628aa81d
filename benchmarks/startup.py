"""What the plugin costs a project that does not use it, and how soon the command answers."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import LABTRUST, PYTEST, Row, measure

REPEATS = 15
ONLY_NAMED_PLUGINS = {"PYTEST_ADDOPTS": ""}


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "test_plain.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")
        commands = [[PYTEST, "-p", "labtrust"], [PYTEST], [LABTRUST, "--help"]]
        rounds = [
            [measure(command, folder, env=ONLY_NAMED_PLUGINS).cpu for command in commands]
            for _ in range(REPEATS)
        ]
    loaded, disabled, usage = (1000 * min(times) for times in zip(*rounds, strict=True))
    yield Row(
        "pytest in a project that does not use labtrust",
        f"{loaded:.0f} ms",
        f"plugin disabled: {disabled:.0f} ms",
        f"{loaded - disabled:.0f} ms more",
        "under 30 ms more",
        loaded - disabled < 30,
    )
    yield Row("`labtrust --help`", f"{usage:.0f} ms")
