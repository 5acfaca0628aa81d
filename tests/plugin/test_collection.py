import sys
from pathlib import Path

import pytest

from tests.world import HIGH_RISK_CHECKS, World, read_report, write_project

SPEC = ("--labtrust-spec", "triage.yaml")
ITEMS = [f"triage.yaml::{name}" for name in HIGH_RISK_CHECKS]
STUDY = "task: throughput_sla\nepisodes: 1\nseed_base: 1\nablations: {rbac: [fine, coarse]}\n"


def collected(pytester, *arguments):
    result = pytester.runpytest("--collect-only", "-q", *arguments)
    return [line for line in result.outlines if "::" in line]


def test_without_a_spec_the_plugin_loads_and_writes_nothing(pytester):
    pytester.makepyfile(
        test_plain="import sys\ndef test(): assert not {'pydantic', 'labtrust.errors'} & set(sys.modules)"
    )
    pytester.makefile(".yaml", other="key: value")
    pytester.run(sys.executable, "-m", "pytest").assert_outcomes(passed=1)
    assert not {"output", ".labtrust"} & {path.name for path in pytester.path.iterdir()}


@pytest.mark.parametrize(
    "arguments",
    [
        SPEC,
        ["--labtrust-spec=triage.yaml"],
        ["triage.yaml"],
        [*SPEC, *SPEC],
        [*SPEC, "triage.yaml"],
    ],
)
def test_one_item_for_each_check_and_collecting_runs_nothing(pytester, passing, arguments):
    pytester.makepyfile(test_other="def test(): pass")
    assert collected(pytester, *arguments) == ITEMS
    assert not Path("output").exists() and not Path(".labtrust").exists()


def test_paths_are_collected_beside_specs(pytester, passing):
    pytester.makepyfile(test_other="def test(): pass")
    assert collected(pytester, *SPEC, "test_other.py") == ["test_other.py::test", *ITEMS]


@pytest.mark.parametrize("arguments", [[], ["."]])
def test_the_ini_key_adds_specs_to_a_plain_run(pytester, passing, arguments):
    pytester.makeini("[pytest]\ntestpaths = unit\nlabtrust_specs = tri*.yaml")
    pytester.makepyfile(**{"unit/test_other": "def test(): pass"})
    assert set(collected(pytester, *arguments)) == {"unit/test_other.py::test", *ITEMS}
    assert collected(pytester, "unit") == ["unit/test_other.py::test"]


def test_an_ini_glob_that_matches_nothing_is_refused(pytester):
    pytester.makeini("[pytest]\nlabtrust_specs = specs/*.yaml")
    pytester.makepyfile(test_other="def test(): pass")
    result = pytester.runpytest()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*nothing matches 'specs/*.yaml'*"])


@pytest.mark.parametrize("joined", [True, False])
def test_ids_and_output_do_not_depend_on_rootdir(pytester, monkeypatch, joined):
    write_project(pytester.path / "other")
    (pytester.path / "other" / "pytest.ini").write_text("[pytest]")
    monkeypatch.chdir(pytester.mkdir("project"))
    option = ["--labtrust-spec", "../other/triage.yaml"]
    recorder = pytester.inline_run(*(["=".join(option)] if joined else option))
    assert [report.nodeid for report in recorder.listoutcomes()[0]] == ITEMS
    assert read_report()["overall_passed"]


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ([*SPEC, "-k", "signature"], ["integrity"]),
        ([*SPEC, "-m", "shacl or risk_level", "--strict-markers"], ["shacl", "risk_level"]),
        ([*SPEC, "-m", "not labtrust"], []),
        (["triage.yaml::shacl"], ["shacl"]),
    ],
)
def test_items_are_selected_as_usual(pytester, passing, arguments, names):
    assert collected(pytester, *arguments) == [f"triage.yaml::{name}" for name in names]


def test_a_study_has_an_item_for_each_condition_and_check(pytester):
    pytester.makefile(".yaml", study=STUDY + "condition_labels: ['<b>a b</b>', wide]")
    ids = collected(pytester, "--labtrust-spec", "study.yaml", "-k", "shacl")
    assert ids == ["study.yaml::cond_0[_b_a_b_b_]::shacl", "study.yaml::cond_1[wide]::shacl"]
    assert collected(pytester, ids[1]) == ids[1:]


def test_a_bare_name_may_be_a_shipped_study_and_the_header_says_so(pytester):
    result = pytester.runpytest("--labtrust-spec", "trust_ablations.yaml", "--collect-only")
    result.stdout.fnmatch_lines(["labtrust: trust_ablations.yaml *shipped study*"])
    pytester.makefile(".yaml", trust_ablations=STUDY)
    result = pytester.runpytest("--labtrust-spec", "trust_ablations.yaml", "--collect-only")
    result.stdout.no_fnmatch_line("*shipped study*")


@pytest.mark.parametrize(
    ("spec", "text", "said"),
    [
        ("healthcare.yaml", None, "healthcare.yaml: no such file*"),
        ("specs/trust_ablations.yaml", None, "specs/trust_ablations.yaml: no such file"),
        (
            "builtin:helthcare",
            None,
            "unknown shipped scenario 'helthcare'; did you mean 'healthcare'?",
        ),
        (
            "s.yaml",
            STUDY + "episods: 2",
            "s.yaml:5: *unknown key 'episods'; did you mean 'episodes'?",
        ),
        ("s.yaml", STUDY.replace("[fine, coarse]", "[]"), "s.yaml:4: ablations.rbac: *empty*"),
        (
            "s.yaml",
            "scenario: s\nchecks: shacl\nevidence: {prov: gone.ttl}",
            "s.yaml:3: *gone.ttl: no such file",
        ),
    ],
)
def test_a_mistake_is_one_message_with_no_traceback(pytester, spec, text, said):
    if text:
        Path(spec).write_text(text)
    result = pytester.runpytest("--labtrust-spec", spec)
    assert result.ret == pytest.ExitCode.INTERRUPTED
    result.stdout.fnmatch_lines([said])
    result.stdout.no_fnmatch_line("*.py:*")
    assert not Path("output").exists()


def test_two_scenarios_may_not_share_a_name(pytester, passing):
    write_project(".", name="again.yaml")
    result = pytester.runpytest(*SPEC, "--labtrust-spec", "again.yaml")
    assert result.ret != 0
    result.stdout.fnmatch_lines(["again.yaml: triage.yaml has the name 'triage' too*"])


def test_the_bundle_fixture_gives_each_bundle(pytester, passing):
    World(1).set("scope", "weather").write("runs/1")
    pytester.makepyfile(
        test_own="""
        def test_scope(labtrust_bundle):
            assert len(labtrust_bundle.graph) > 20 and labtrust_bundle.others["equity"].envelopes
            assert labtrust_bundle.envelopes[0]["scope"].startswith("healthcare")
        """
    )
    specs = [*SPEC, "--labtrust-spec", "builtin:healthcare"]
    result = pytester.runpytest("test_own.py", *specs, "-k", "scope and triage", "-v")
    result.stdout.fnmatch_lines(
        ["*test_scope?triage-runs/0? PASSED*", "*test_scope?triage-runs/1? FAILED*"]
    )
    pytester.runpytest("test_own.py").assert_outcomes(errors=1)


def test_the_bundle_fixture_shares_a_pipelines_one_run(pytester):
    pytester.makepyfile(
        test_own="""
        from pathlib import Path
        def test_id(labtrust_bundle): Path("seen").write_text(labtrust_bundle.envelopes[0]["context_id"])
        """
    )
    assert pytester.runpytest("test_own.py", "--labtrust-spec", "builtin:recommendation").ret == 0
    assert (
        Path("seen").read_text() in Path("output/latest/recommendation_envelope.json").read_text()
    )
