"""docs/fairness.md and docs/custom-checks.md, followed as they are written."""

import re
import shutil
from pathlib import Path

import pytest

import labtrust
from labtrust.checks import registry
from tests.world import World, codes, run_check

CHECKOUT = Path(__file__).parents[2]


def follow(name):
    page = (CHECKOUT / "docs" / name).read_text()
    for file, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.DOTALL):
        Path(file).write_text(text)
    return page, labtrust.validate("loans.yaml").scenarios[0].checks


def test_the_example_passes_with_the_measures_that_the_page_lists():
    shutil.copytree(CHECKOUT / "scenarios/inputs/credit", ".", dirs_exist_ok=True)
    page, checks = follow("fairness.md")
    assert [check.outcome for check in checks.values()] == ["pass", "pass"]
    names = {measure.name for check in checks.values() for measure in check.measures}
    assert len(names) == 7
    assert [name for name in names if f"| `{name}` |" not in page] == []


def test_the_custom_checks_work(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    page, checks = follow("custom-checks.md")
    assert checks["few_refusals"].message == "67% are refused; expected at most 40%"
    assert checks["few_refusals"].message in page
    assert checks["few_refusals"].measures[0].value == pytest.approx(2 / 3)
    assert codes(run_check("has_model_card", World())) == {"no_model_card"}
    rows = []
    labtrust.check(name="keys")(lambda decisions: rows.extend(decisions))
    run_check("keys", World())
    assert [key for key in (*rows[0], *rows[0]["reviews"][0]) if f"`{key}`" not in page] == []
