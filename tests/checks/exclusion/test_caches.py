"""Excluded data that comes back to a decision through a cache."""

import pytest

from labtrust import Facts
from labtrust.audit.engine import audit
from tests.recorder.cases import decide, new_recorder, plan_of, settings

FORM = {"potassium": 6.4, "patient": {"Sex": "F", "weight": 70}}
FEATURES = {"f1": 0.123, "f2": 4.56}
SCALED = {"g1": 1.5091, "g2": 2.5177}
RANKED = {"h1": 17_204, "h2": 90_311}
FAILS, IN_DOUBT = ["excluded_content"], ["excluded_content_possible"]


def made(content=FEATURES, fields=None, kind="source_document"):
    """A step makes something of a form that has `sex`. No decision uses it."""

    def stage(recorder):
        form = recorder.source("form", FORM, type=kind)
        with recorder.step("features", recorder.source("ranges", {"k": [3, 5]})) as step:
            step.use(form, fields=fields)
            return step.output(content)

    return stage


def as_source(content=FEATURES):
    return lambda recorder: recorder.source("cached", content)


def by_a_step(content=FEATURES):
    def stage(recorder):
        with recorder.step("look_up", recorder.source("key", {"kg": 70})) as step:
            return step.output(content)

    return stage


def turned_into(content, loaded):
    def stage(recorder):
        with recorder.step("scale", loaded(recorder)) as step:
            return step.output(content)

    return stage


def handing_on(content):
    def stage(recorder):
        with recorder.step("pass", as_source()(recorder), recorder.source("own", content)) as step:
            return step.output(content)

    return stage


def findings(*stages, folders="abcd"):
    """Each stage is in the case that `folders` names, and a decision uses the last one's output."""
    recorders = {name: new_recorder(f"cases/{name}") for name in folders[: len(stages)]}
    for name, stage in zip(folders, stages, strict=False):
        last = stage(recorders[name])
    with recorders[name].decision("second", last) as step:
        step.output(Facts(risk_assessment="routine"))
    for recorder in recorders.values():
        with recorder:
            decide(recorder)
    plan = plan_of(["negative_proof"], {"each": "cases/*"})
    check = audit(plan, settings()).checks["negative_proof"]
    assert check.evidence["violations"] == sorted(
        [f.subject for f in check.findings if f.outcome == "fail"]
    )
    return check.findings


STAGES = {
    "loaded as a source": (FAILS, made(), as_source()),
    "made from an excluded selection": (FAILS, made(fields=["patient"]), as_source()),
    "made from an excluded type": (FAILS, made(fields=["potassium"], kind="demographic"), as_source()),
    "a few small numbers": (FAILS, made({"a": 0, "b": 1}), as_source({"a": 0, "b": 1})),
    "loaded by a step with an input": (IN_DOUBT, made(), by_a_step()),
    "a long text, loaded by a step": (IN_DOUBT, made("A note. " * 30), by_a_step("A note. " * 30)),
    "a source that a step hands on": (FAILS, made(), turned_into(FEATURES, as_source())),
    "a cache of a cache": (FAILS, made(), turned_into(SCALED, as_source()), as_source(SCALED)),
    "three caches": (FAILS, made(), turned_into(SCALED, as_source()), turned_into(RANKED, as_source(SCALED)), as_source(RANKED)),
    "a step loads the first cache": (IN_DOUBT, made(), turned_into(SCALED, by_a_step()), as_source(SCALED)),
    "a step loads the second cache": (IN_DOUBT, made(), turned_into(SCALED, as_source()), by_a_step(SCALED)),
    "a sure way beside a doubtful one": (FAILS, made(), turned_into(SCALED, by_a_step()), turned_into(SCALED, as_source()), as_source(SCALED)),
    "made from an untyped copy": (FAILS, lambda it: it.source("scan", FEATURES, type="biometric"), turned_into(SCALED, as_source()), as_source(SCALED)),
    "made from a step's untyped copy": (FAILS, lambda it: it.source("scan", {"a": 0, "b": 1}, type="biometric"), turned_into(SCALED, by_a_step({"a": 0, "b": 1})), as_source(SCALED)),
    "made from a clean selection": ([], made(fields=["potassium"]), as_source()),
    "a clean cache of a clean cache": ([], made(RANKED), as_source(RANKED), turned_into(SCALED, by_a_step()), as_source(SCALED)),
    "two steps give one small answer": ([], made({"status": "ok", "hits": 0}), by_a_step({"status": "ok", "hits": 0})),
    "an input that was handed on": ([], made({"k": [3, 5]}), as_source({"k": [3, 5]})),
    "an input that was handed on beside a cache": ([], made(), handing_on(SCALED), by_a_step(SCALED), as_source(SCALED)),
    "a copy, and an excluded thing that was made from it": (FAILS * 2, made(), lambda it: it.source("scan", SCALED, type="biometric"), turned_into(SCALED, as_source())),
    "a stock answer": ([], made({"status": "ok"}), as_source({"status": "ok"})),
    "a stock answer about a cache": ([], made(), turned_into({"status": "ok"}, as_source()), as_source({"status": "ok"})),
    "nothing": ([], made([]), as_source([])),
    "a number": ([], made(0.731), as_source(0.731)),
}  # fmt: skip


@pytest.mark.parametrize("folders", ["aaaa", "dcba"], ids=["one case", "a case each"])
@pytest.mark.parametrize("name", STAGES)
def test_a_cache_is_followed_as_far_as_the_evidence_shows(name, folders):
    expected, *stages = STAGES[name]
    assert [it.code for it in findings(*stages, folders=folders)] == expected


@pytest.mark.parametrize(
    ("stages", "said"),
    [
        ((made(), turned_into(SCALED, by_a_step()), as_source(SCALED)), "art-scale in cases/b, which may have been"),
        ((made(), turned_into(SCALED, as_source()), as_source(SCALED)), "art-scale in cases/b, which was"),
        ((made(), made(SCALED), by_a_step()), "art-features in cases/a, which was"),
    ],
)  # fmt: skip
def test_a_finding_is_in_the_case_that_decided_and_names_the_last_maker(stages, said):
    (found,) = findings(*stages)
    assert (found.bundle, found.file) == ("cases/c", "cases/c/prov.ttl")
    assert f"it has the content hash of {said} made from excluded data" in found.message


def test_only_the_first_copy_on_the_way_to_a_decision_is_a_finding():
    stages = made(), by_a_step(SCALED), turned_into(SCALED, as_source())
    assert [it.subject for it in findings(*stages)] == ["ent-cached"]


def test_a_draft_that_is_loaded_again_is_judged_however_little_it_says():
    def drafted(recorder):
        with recorder.decision("draft", recorder.source("form", FORM)) as step:
            step.output({"band": "A"})

    found = findings(drafted, as_source({"band": "A"}), folders="aa")
    assert [(it.code, it.subject) for it in found] == [("excluded_field", "ent-form")]
