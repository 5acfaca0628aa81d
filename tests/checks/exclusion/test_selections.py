"""A selection clears a source only for the steps, and the outputs, that it was made for."""

from labtrust import Facts
from tests.recorder.cases import FILES, audited, new_recorder

FORM = {"potassium": 6.4, "sex": "F"}


def test_a_whole_use_counts_though_another_step_selected():
    with new_recorder() as recorder:
        form = recorder.source("form", FORM)
        with recorder.step("score") as step:
            step.use(form, fields=["potassium"])
            score = step.output(Facts(lab_result=1))
        with recorder.decision("decision", score, form) as step:
            step.output(Facts(risk_assessment="urgent"))
    assert audited(["negative_proof"]) == {"negative_proof": {"excluded_field"}}


def test_a_selection_holds_beside_a_workflow_that_selects_nothing():
    with new_recorder("case/equity") as equity, equity.step("count") as step:
        step.output(Facts(lab_result=40))
    with new_recorder() as recorder, recorder.decision() as step:
        step.use(recorder.source("form", FORM), fields=["potassium"])
        step.output(Facts(risk_assessment="urgent"))
    others = {"equity": {name: f"equity/{glob}" for name, glob in FILES.items()}}
    assert audited(["negative_proof"], {"others": others}) == {}
