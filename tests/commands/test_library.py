"""`labtrust.validate` and `labtrust.verify`, as a program calls them."""

import gc
from datetime import date
from pathlib import Path

import pytest

import labtrust
from tests.world import World, too_short, write_project


def test_validate_returns_the_record_that_it_wrote():
    record = labtrust.validate(write_project(".", [World(), too_short(1)]), out="run")
    assert (record.exit_code, record.directory) == (1, Path("run").resolve())
    assert record.scenarios[0].failing == ["temporal_oversight"]
    assert record.model_dump_json() == labtrust.Record.read(Path("run")).model_dump_json()


def test_its_keywords_are_the_commands_options():
    spec = write_project(".", [World(), too_short(48)])
    record = labtrust.validate(spec, until=date(2026, 3, 3), check="temporal_oversight")
    assert (record.overall_passed, record.complete) == (True, False)
    assert not labtrust.validate(spec, since="2026-03-03").overall_passed


def test_verify_tells_intact_from_altered():
    run = labtrust.validate(write_project(".")).directory
    assert labtrust.verify(run).intact
    assert labtrust.verify(run, signer="0" * 64).state == "unknown signer"
    assert labtrust.validate(run).directory is None
    (run / "summary.md").write_text("PASSED")
    assert labtrust.verify(run).changed == ["summary.md"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [({"target": "absent"}, "no such spec"), ({"since": "last week"}, "--since: expected a date")],
)
def test_unusable_input_raises(arguments, said):
    with pytest.raises(labtrust.InputError, match=said):
        labtrust.validate(**arguments)


def test_a_shipped_scenario_does_not_tell_where_labtrust_is_installed():
    thresholds = gc.get_threshold()
    record = labtrust.validate("builtin:failing_fairness")
    assert record.scenarios[0].folder == "builtin:scenarios"
    assert gc.get_threshold() == thresholds


def test_the_command_that_reproduces_an_audit_loads_its_plugins():
    Path("own.py").touch()
    record = labtrust.validate("builtin:failing_fairness", plugin=Path("own.py").absolute())
    assert record.scenarios[0].reproduce.endswith("failing_fairness --plugin own.py")
