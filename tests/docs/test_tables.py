"""docs/tables.md, followed as it is written."""

import re
import shlex
import shutil
from pathlib import Path

import yaml

from labtrust import shipped, validate
from labtrust.sources.tables.spec import TableKeys
from tests.cli.invoke import labtrust

PAGE = (Path(__file__).parents[2] / "docs" / "tables.md").read_text()


def test_the_page_runs_as_written():
    exits = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL):
        if language != "console":
            name, _, text = block.partition("\n")
            Path(name.removeprefix("# ")).write_text(text)
            continue
        for session in block.split("$ labtrust ")[1:]:
            command, *expected = session.splitlines()
            result = labtrust(*shlex.split(command))
            assert [line for line in expected if line not in result.output] == [], result.output
            exits.append(result.exit_code)
    assert exits == [0, 1, 0, 1]
    assert "A3" not in result.output


def test_the_shipped_example_passes_in_several_processes():
    result = labtrust("validate", "builtin:credit", "--jobs", "2")
    assert result.exit_code == 0, result.output
    assert "600 bundles" in result.output


def test_a_spec_that_names_only_its_tables_is_held_to_the_highest_level():
    shutil.copytree(shipped.SCENARIOS / "inputs" / "credit", "inputs/credit")
    evidence = yaml.safe_load((shipped.SCENARIOS / "credit.yaml").read_text())["evidence"]
    Path("spec.yaml").write_text(yaml.safe_dump({"scenario": "credit", "evidence": evidence}))
    (scenario,) = validate("spec.yaml").scenarios
    assert list(scenario.checks) == ["integrity", "shacl", "temporal_oversight", "negative_proof"]
    assert scenario.checks["negative_proof"].outcome == "pass"


def test_every_key_is_on_the_page():
    schema = TableKeys.model_json_schema()
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model["properties"]}
    assert [key for key in keys if f"`{key}" not in PAGE] == []
