import json
import sys
from datetime import UTC, datetime
from importlib.metadata import EntryPoint, EntryPoints
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from rdflib.namespace import PROV, RDF

from labtrust import Finding, Measure, Options, check
from labtrust.checks import registry
from labtrust.errors import InputError
from tests.checks.population.tables import audit_spec, write_spec
from tests.cli.invoke import labtrust
from tests.world import World, codes, read_report, run_check, sha256, write_project

PLUGIN = """
import labtrust

@labtrust.check
def has_model_card(envelopes):
    "Each envelope cites a model card."
    for envelope in envelopes:
        if "model_card_ref" not in envelope["compliance"]:
            yield labtrust.Finding("no_model_card", "expected a model_card_ref, found none")
"""


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


def result_of(function, world=None, options=None, **decorator):
    check(name="mine", **decorator)(function)
    return run_check("mine", world or World(), options)


def failing_assert(envelopes):
    assert envelopes[0]["semantic_payload"] == [], "the payload should be empty"


def bare_assert(envelopes):
    assert envelopes[0]["semantic_payload"] == []


@pytest.mark.parametrize(
    ("function", "outcome"),
    [
        (lambda envelopes: None, "pass"),
        (lambda envelopes: True, "pass"),
        (lambda envelopes: [], "pass"),
        (lambda envelopes: False, "fail"),
        (lambda envelopes: np.float64(1) > 0, "pass"),
        (lambda envelopes: np.float64(1) < 0, "fail"),
        (lambda envelopes: np.array([True, False]), "fail"),
        (lambda envelopes: Measure("size", 1), "pass"),
        (lambda envelopes: Measure("size", "CEA"), "error"),
        (lambda decisions: len(decisions) == 1, "pass"),
        (lambda decisions: False, "fail"),
        (lambda decisions: decisions[0]["CEA"], "error"),
        (lambda envelopes: "too vague", "fail"),
        (lambda envelopes: "", "fail"),
        (lambda envelopes: [True, False], "fail"),
        (lambda envelopes: [False, True], "fail"),
        (lambda envelopes: Finding("odd", "no such outcome", outcome="pass"), "error"),
        (lambda envelopes: Finding("weak", "too weak", outcome="unproven"), "unproven"),
        (lambda envelopes: Finding("odd", "self-waived", waiver=0), "fail"),
        (failing_assert, "fail"),
        (bare_assert, "fail"),
        (lambda envelopes: 0, "error"),
        (lambda envelopes: {}, "error"),
        (lambda envelopes: envelopes[0]["nothing"], "error"),
        (lambda: None, "unproven"),
        (lambda envelopes: sys.exit(0), "error"),
        (lambda envelopes: pytest.fail("too vague"), "fail"),
        (lambda envelopes: pytest.skip("later"), "error"),
        (lambda envelopes: pytest.importorskip("pyarrow").table({}), "error"),
    ],
)
def test_what_a_function_returns_decides_the_outcome(function, outcome):
    result = result_of(function)
    assert result.outcome == outcome
    assert "CEA" not in result.model_dump_json()


def test_a_function_gets_the_graph_and_its_options():
    class Limit(Options):
        most: int = 9

    def few_activities(graph, options):
        return len(set(graph.subjects(RDF.type, PROV.Activity))) <= options.most

    check(options=Limit)(few_activities)
    assert run_check("few_activities", World(), {"most": 3}).passed
    assert run_check("few_activities", World(), {"most": 2}).outcome == "fail"


@pytest.mark.parametrize("function", [lambda envelopes: None, lambda envelopes, graph: None])
def test_a_function_that_was_given_nothing_does_not_pass(function):
    assert codes(result_of(function, World().rewrite(lambda _: []))) == {"nothing_examined"}


def test_decisions_are_given_once_as_plain_rows():
    calls = []
    check(name="mine")(lambda decisions: calls.append(decisions))
    at, end = "2025-01-06 09:00", "2025-01-06 09:05"
    spec = write_spec(
        {"mine": {}},
        decisions=[
            {"id": "007", "outcome": "decline", "at": at, "acted_at": end, "truth": "yes"},
            {"id": "7", "outcome": "approve"},
        ],
        reviews=[{"decision": "007", "reviewer": "Bo", "start": at, "end": end, "outcome": "pay"}],
        groups=[{"id": "007", "sex": "F"}],
    )
    assert audit_spec(spec).checks["mine"].message == "no finding in 2 decisions"
    ((first, second),) = calls
    made, done = (datetime(2025, 1, 6, 9, minute, tzinfo=UTC) for minute in (0, 5))
    assert first.pop("columns")["outcome"] == "decline"
    assert first == {
        "id": "007",
        "bundle": "007",
        "decision": "art-decision",
        "at": made,
        "outcome": "decline",
        "facts": {"outcome": "decline"},
        "verdict": "overridden",
        "final_outcome": "pay",
        "reviews": [{"reviewer": "bo", "verdict": "overridden", "at": done, "seconds": 300}],
        "acted_at": done,
        "truth": "yes",
        "groups": {"id": "007", "sex": "F"},
    }
    assert (second["verdict"], second["final_outcome"], second["at"]) == (None, "approve", None)


def test_each_outcome_is_given_in_one_spelling():
    given = []
    check(name="mine")(lambda decisions: given.extend(decisions))
    words = ["DECLINED", "decline", "Approve", "decline"]
    rows = [{"id": n, "outcome": word} for n, word in enumerate(words)]
    audit_spec(write_spec({"mine": {}}, decisions=rows))
    for key in ("outcome", "final_outcome"):
        assert [row[key] for row in given] == ["decline", "decline", "Approve", "decline"]


def test_a_function_is_not_called_without_decisions():
    result = result_of(lambda decisions: True, World().swap('"decision"', '"sensor"'))
    assert (result.outcome, codes(result)) == ("unproven", {"decision_not_found"})
    with pytest.raises(InputError, match="write two checks"):
        check(name="mine")(lambda decisions, graph: None)


def test_measures_reach_the_record_as_plain_numbers():
    def sized(envelopes):
        yield Measure("size", np.float32(2), {"part": 1}, low=np.nan, n=np.int64(3))

    result = result_of(sized, [World(0), World(1)])
    assert result.measures[1] == Measure("size", 2, {"bundle": "runs/1", "part": "1"}, n=3)
    assert '"value":2.0' in result.model_dump_json()


def test_a_function_cannot_take_a_shipped_name_or_an_unknown_argument():
    with pytest.raises(InputError, match="labtrust's own name"):
        check(name="integrity")(lambda envelopes: None)
    with pytest.raises(InputError, match="did you mean 'envelopes'"):
        check(name="mine")(lambda envelope: None)


@pytest.mark.parametrize("name", ["overall_passed", "my check", "1st"])
def test_a_name_that_a_report_could_not_hold_is_refused(name):
    with pytest.raises(InputError, match="name"):
        check(name=name)(lambda envelopes: None)


def test_a_negative_control_is_not_met_by_a_functions_own_error():
    check(name="mine")(lambda envelopes: Finding("offline", "no database", outcome="error"))
    assert run_check("mine", World(), expect_failure=["mine"]).outcome == "error"


def test_a_finding_keeps_its_subject_as_text():
    result = result_of(lambda envelopes: [Finding("a", "wrong", 7), Finding("b", "wrong")])
    assert [finding.subject for finding in result.findings] == ["7", None]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        (PLUGIN.replace("(envelopes)", "(envelopes, x)"), "unknown argument"),
    ],
    ids=["raises", "refused"],
)
def test_a_plugin_that_does_not_load_is_an_error(source, said):
    Path("my_checks.py").write_text(source)
    with pytest.raises(InputError, match=rf"my_checks\.py(:1)?: .*{said}"):
        registry.load_plugins([Path("my_checks.py")])


def never_enough(graph):
    return "more is needed"


def test_an_entry_point_adds_a_check(monkeypatch):
    point = EntryPoint("installed", f"{__name__}:never_enough", registry.ENTRY_POINT_GROUP)
    monkeypatch.setattr(registry, "_installed", lambda: EntryPoints([point]))
    assert "installed" in registry.names()
    assert run_check("installed", World()).findings[0].message == "more is needed"


def test_a_specs_plugin_runs_in_workers_and_never_from_a_run_directory():
    Path("my_checks.py").write_text(PLUGIN)
    worlds = [World(n).set("compliance.model_card_ref", "card") for n in range(1, 200)]
    write_project(
        ".", [World(), *worlds], risk_level=None, checks=["has_model_card"], plugins="my_checks.py"
    )
    assert labtrust("validate", "triage.yaml", "--jobs", 2).exit_code == 1
    result = read_report()["scenarios"][0]["checks"]["has_model_card"]
    assert (result["examined"], [f["file"] for f in result["findings"]]) == (
        200,
        ["runs/0/envelope.json"],
    )
    registry._registered.clear()
    again = labtrust("validate")
    assert again.exit_code == 2
    assert "unknown check 'has_model_card'" in again.output


def test_a_check_in_conftest_is_known_to_specs(pytester):
    pytester.makeconftest(PLUGIN)
    write_project(".", checks=["has_model_card"])
    result = pytester.runpytest("--labtrust-spec", "triage.yaml")
    result.assert_outcomes(passed=10, failed=1)
    result.stdout.fnmatch_lines(["*expected a model_card_ref, found none*"])


def test_a_check_that_workers_cannot_find_is_an_error():
    check(name="mine")(lambda envelopes: None)
    result = run_check("mine", list(map(World, range(200))), settings={"jobs": 2})
    assert result.outcome == "error"
    assert "unknown check 'mine'" in result.findings[0].message


def test_a_checks_source_is_sealed_and_exported_but_an_export_never_runs_it():
    Path("my_checks.py").write_text(PLUGIN + "\nopen('ran', 'w').close()\n")
    write_project(".", risk_level=None, checks=["has_model_card"], plugins="my_checks.py")
    labtrust("validate", "triage.yaml", "--out", "run")
    (scenario,) = json.loads(Path("run/validation_report.json").read_bytes())["scenarios"]
    digest = sha256(Path("my_checks.py").read_bytes())
    assert {"path": "my_checks.py", "role": "check", "sha256": digest} in scenario["inputs"]
    assert labtrust("export", "run", "--out", "run.zip").exit_code == 0
    assert any(name.endswith("my_checks.py") for name in ZipFile("run.zip").namelist())
    registry._registered.clear()
    Path("ran").unlink()
    assert "unknown check 'has_model_card'" in labtrust("validate", "run.zip").output
    assert not Path("ran").exists()
