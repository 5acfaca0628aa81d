"""docs/laboratory.md, followed as it is written, but with one episode."""

import re
import runpy
import shlex
from pathlib import Path

from typer.testing import CliRunner

from labtrust.cli import app
from labtrust.lab.environments.rewards import Rewards
from labtrust.lab.schedulers import SCHEDULERS
from labtrust.lab.setup import TASKS, Setup

PAGE = (Path(__file__).parents[2] / "docs" / "laboratory.md").read_text("utf-8")


def test_the_page_runs_as_written():
    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL):
        if language != "console":
            Path(block.splitlines()[0].removeprefix("# ")).write_text(block)
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program == "python":
                runpy.run_path(*arguments)
                continue
            fewer = ["--episodes", "1"] * (arguments[0] == "run-benchmark")
            result = CliRunner().invoke(app, arguments + fewer)
            assert result.exit_code == 0, result.output
    assert Path("output/latest/report.html").exists()


def test_the_page_has_every_task_setting_scheduler_and_reward():
    settings = Setup.model_fields.keys() - {"task", "policy_numbers"}
    assert [it for it in (*TASKS, *settings, *SCHEDULERS) if f"`{it}`" not in PAGE] == []
    for name, field in Rewards.model_fields.items():
        assert f"| `{name}` | {field.default} |" in PAGE
