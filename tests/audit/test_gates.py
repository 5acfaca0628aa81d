import json
from pathlib import Path

import pytest

from labtrust.audit.gates import judge_gates
from labtrust.files import write_file
from tests.study.studies import invented, read, study


def judged(values, metric="on_time_rate", **bounds):
    spec = {"ablations": {}, "episodes": len(values), "gates": {"metric": metric, **bounds}}
    folder = invented(lambda _, n: values[n], **spec)
    made = study(**spec)
    (record,) = judge_gates(made.plan(made.conditions[0], folder)).values()
    return record


@pytest.mark.parametrize(
    ("values", "bounds", "outcome"),
    [
        ([0.8, 1.0], {"at_least": 0.9}, "pass"),
        ([0.7, 0.7, 0.7], {"at_least": 0.7, "at_most": 0.7}, "pass"),
        ([0.79, 1.0], {"at_least": 0.9}, "fail"),
        ([0.0, 0.0], {"at_most": 0}, "pass"),
        ([0.0, 0.1], {"at_most": 0}, "fail"),
        ([-0.1], {"at_least": 0}, "fail"),
        ([1.0], {"at_least": 0.1, "at_most": 0.9}, "fail"),
        ([None, None], {"at_most": 1}, "unproven"),
        ([1.0, None], {"at_least": 0.9}, "unproven"),
        (["1.0"], {"at_least": 0.9}, "unproven"),
    ],
)
def test_a_gate_judges_the_mean(values, bounds, outcome):
    record = judged([{"on_time_rate": value} for value in values], **bounds)
    assert record.outcome == outcome
    assert [finding.outcome for finding in record.findings] == [outcome] * (outcome != "pass")


def test_a_missed_gate_gives_found_and_expected():
    record = judged([{"on_time_rate": 0.5}, {"on_time_rate": 1}], at_least=0.9)
    assert record.message == "mean on_time_rate is 0.75 over 2 episodes; expected at least 0.9"
    assert (record.examined, record.evidence["mean"]) == (2, 0.75)


@pytest.mark.parametrize(
    ("value", "said"),
    [(0.956427, "is 0.956 over"), (0.899996, "is 0.899996 over"), (None, "no value in 1 of 1 ")],
)
def test_a_mean_is_rounded_but_never_onto_its_bound(value, said):
    assert said in judged([{"on_time_rate": value}], at_least=0.9).message


@pytest.mark.parametrize(
    ("metric", "outcome"),
    [("sec.seen", "pass"), ("sec.sean", "unproven"), ("sec.seen.more", "unproven")],
)
def test_a_dot_reaches_a_nested_metric(metric, outcome):
    assert judged([{"sec": {"seen": 0}}], metric, at_most=0).outcome == outcome


@pytest.mark.parametrize(
    ("content", "outcome"),
    [(None, "error"), ('{"episodes": [', "error"), ('{"episodes": []}', "unproven")],
)
def test_unusable_results_never_pass(content, outcome):
    made = study(gates={"metric": "violations_total", "at_most": 0})
    plan = made.plan(made.conditions[0], Path())
    if content:
        Path(plan.results).parent.mkdir(parents=True)
        Path(plan.results).write_text(content)
        write_file(Path(plan.evidence.log), "")
    assert [record.outcome for record in judge_gates(plan).values()] == [outcome]


@pytest.mark.parametrize(
    "edit",
    [
        lambda episodes: episodes[1]["metrics"].update(on_time_rate=1),
        lambda episodes: episodes.pop(),
        lambda episodes: episodes.extend([episodes[0]] * 20),
    ],
)
def test_results_that_are_not_the_logged_ones_fail(edit):
    spec = {"ablations": {}, "gates": {"metric": "on_time_rate", "at_least": 0.9}}
    folder, made = invented(lambda _, n: {"on_time_rate": 1 - n}, **spec), study(**spec)
    plan = made.plan(made.conditions[0], folder)
    results = read(folder / plan.results)
    edit(results["episodes"])
    (folder / plan.results).write_text(json.dumps(results))
    (record,) = judge_gates(plan).values()
    assert (record.outcome, record.findings[0].code) == ("fail", "results_not_logged")
    (folder / plan.evidence.log).unlink()
    assert [record.outcome for record in judge_gates(plan).values()] == ["error"]
