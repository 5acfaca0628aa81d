"""Rates and ratios by group, what fails, what is in doubt, and what is never shown."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from labtrust import Facts, Ledger, Recorder, SigningKey
from labtrust.checks.population import disclosure
from labtrust.evidence.keys import ensure_key
from tests.checks.population.tables import audit_spec, codes, found, measure, write_spec
from tests.cli.invoke import labtrust


def people(n, approved, review=None, **columns):
    """`n` decisions. A `review` is given to the first `review["n"]` with the outcome `of`."""
    rows = [{"outcome": "approve" if i < approved else "decline"} | columns for i in range(n)]
    if review:
        cells = {key: value for key, value in review.items() if key not in ("n", "of")}
        for row in [row for row in rows if row["outcome"] == review["of"]][: review["n"]]:
            row["review"] = cells
    return rows


def audited(*groups, settings=None, **options):
    decisions = [{"id": n} | row for n, row in enumerate(row for rows in groups for row in rows)]
    reviews = [{"decision": row["id"]} | row.pop("review") for row in decisions if "review" in row]
    checks = {"fairness": {"by": "sex", "favourable": "approve"} | options}
    spec = write_spec(checks, decisions=decisions, **{"reviews": reviews} if reviews else {})
    return audit_spec(spec, **settings or {})


def judge(*groups, **options):
    return audited(*groups, **options).checks["fairness"]


def rate(check, sex, stage="ai"):
    return measure(check, "selection_rate", sex=sex, stage=stage)


MEN = people(200, 100, sex="M")


@pytest.mark.parametrize(
    ("women", "outcome", "code"),
    [
        (people(200, 80, sex="F"), "pass", None),  # exactly four fifths
        (people(200, 79, sex="F"), "fail", "adverse_impact"),
        (people(200, 0, sex="F"), "fail", "adverse_impact"),
        (people(30, 11, sex="F"), "unproven", "impact_uncertain"),
    ],
)
def test_the_four_fifths_rule(women, outcome, code):
    check = judge(MEN, women)
    assert (check.outcome, found(check)) == (outcome, {(code, "sex=F")} if code else set())
    ratio = measure(check, "impact_ratio", sex="F", stage="ai")
    assert ratio.low <= ratio.value < ratio.high
    assert (ratio.n, ratio.threshold) == (len(women), 0.8)
    assert check.evidence["stages"] == ["ai"]


def test_the_thresholds_are_options():
    assert judge(MEN, people(200, 79, sex="F"), min_ratio=0.7).outcome == "pass"
    few = MEN, people(200, 100, sex="F"), people(20, 0, sex="X")
    record = audited(*few)
    assert record.checks["fairness"].outcome == "pass"
    assert rate(record.checks["fairness"], "X").n == 20
    assert any("[sex=X]" in note for note in record.notes)
    assert found(judge(*few, min_cases=20)) == {("adverse_impact", "sex=X")}
    assert judge(*few, min_cases=20, min_share=0.05).outcome == "pass"
    assert "X" not in {it.of["sex"] for it in judge(*few, min_shown=21).measures}


def test_an_intersection_shows_what_its_columns_hide():
    cells = [("F", "A", 70), ("F", "B", 30), ("M", "A", 30), ("M", "B", 70)]
    groups = [people(100, approved, sex=sex, race=race) for sex, race, approved in cells]
    check = judge(*groups, by=["sex", "race", ["sex", "race"]])
    assert found(check) == {("adverse_impact", it) for it in ("sex=F, race=B", "sex=M, race=A")}


def test_spellings_of_one_group_are_one_group():
    women = [
        people(n, 2, sex=sex) for sex, n in {"Female": 21, " female": 20, "FEMALE ": 20}.items()
    ]
    check = judge(MEN, *women)
    assert (found(check), rate(check, "Female").n) == ({("adverse_impact", "sex=Female")}, 61)


def test_bands_that_differ_only_in_a_sign_are_two_groups():
    check = judge(people(100, 60, sex="Age<=40"), people(100, 20, sex="Age>=40"))
    assert found(check) == {("adverse_impact", "sex=Age>=40")}


def test_an_outcome_in_another_tense_is_the_same_outcome():
    since_the_upgrade = [row | {"outcome": "Approved"} for row in people(100, 0, sex="M")]
    assert found(judge(MEN, since_the_upgrade, people(200, 100, sex="F"))) == {
        ("adverse_impact", "sex=F")
    }


def test_none_is_a_group_and_a_blank_is_not():
    blanks = [people(20, 0, sex=cell) for cell in ("", "#REF!", "I don't wish to answer")]
    check = judge(MEN, people(100, 50, sex="None"), *blanks)
    assert (check.outcome, rate(check, "(unknown)").n, rate(check, "None").n) == ("pass", 60, 100)


@pytest.mark.parametrize(
    ("groups", "options", "code"),
    [
        ([MEN, people(29, 15, sex="F")], {}, "too_few_groups"),
        (
            [people(n, n // 2, sex=str(i)) for i, n in enumerate([30, 30, *[10] * 7])],
            {},
            "too_few_groups",
        ),
        ([MEN, people(200, 100, sex="F"), people(101, 0, sex="")], {}, "group_unknown"),
        ([MEN], {"by": "gender"}, "group_unknown"),
        ([MEN, people(50, 25, sex="F")], {"favourable": "accept"}, "favourable_not_found"),
        ([MEN, people(50, 25, sex="F")], {"favourable": ["approve", "x"]}, "favourable_not_found"),
        (
            [people(50, 0, sex="M"), people(50, 0, sex="F"), people(9, 9, sex="X")],
            {},
            "favourable_not_found",
        ),
        (
            [MEN, people(50, 25, sex="F", truth="yes")],
            {"truth_favourable": "repaid"},
            "favourable_not_found",
        ),
        (
            [MEN, people(50, 25, sex="F")],
            {"settings": {"since": datetime(2025, 1, 1, tzinfo=UTC)}},
            "decision_undated",
        ),
    ],
)
def test_doubt_is_unproven(groups, options, code):
    check = judge(*groups, **options)
    assert (check.outcome, codes(check)) == ("unproven", {code})


@pytest.mark.parametrize(
    "review",
    [
        {"outcome": "decline"},
        {"verdict": "overridden"},
        {"verdict": "rejected"},
        {"verdict": "rejected", "outcome": "decline"},
    ],
)
def test_review_can_add_bias(review):
    check = judge(MEN, people(200, 100, {"n": 50, "of": "approve"} | review, sex="F"))
    (finding,) = check.findings
    assert (finding.code, rate(check, "F").value) == ("adverse_impact", 0.5)
    assert finding.message.startswith("at stage final, 25.0% of 200 are favourable")


def test_review_that_removes_bias_does_not_clear_the_ai():
    check = judge(MEN, people(200, 50, {"n": 50, "of": "decline", "outcome": "approve"}, sex="F"))
    assert [finding.message[:11] for finding in check.findings] == ["at stage ai"]
    assert rate(check, "F", "final").value == 0.5


@pytest.mark.parametrize("verdict", ["rejected", "escalated"])
def test_an_outcome_left_open_is_a_doubt_only_if_it_could_matter(verdict):
    def with_open(n):
        men = people(200, 100, {"n": n, "of": "decline", "verdict": verdict}, sex="M")
        return judge(men, people(200, 100, sex="F"))

    assert with_open(10).outcome == "pass"
    assert found(with_open(40)) == {("final_outcome_unknown", "sex=F (final)")}


def test_a_pending_review_leaves_the_outcome_standing():
    women = people(200, 100, {"n": 90, "of": "approve", "verdict": "pending"}, sex="F")
    assert judge(MEN, women).outcome == "pass"


def test_a_decision_counts_in_the_period_in_which_it_was_made():
    late = {"n": 40, "of": "decline", "verdict": "approved", "end": "2025-02-01 10:00"}
    groups = [
        people(40, 20, sex=sex, at=at) for sex, at in (("M", "2025-02-03"), ("F", "2025-02-01"))
    ]
    january = people(40, 0, late, sex="F", at="2025-01-31 23:59")
    check = judge(*groups, january, settings={"since": datetime(2025, 2, 1, tzinfo=UTC)})
    assert (check.outcome, rate(check, "F").n) == ("pass", 40)


FEBRUARY = {"since": datetime(2025, 2, 1, tzinfo=UTC), "until": datetime(2025, 3, 1, tzinfo=UTC)}


def month(at, reviewed, n, outcome="decline", of="approve"):
    """The AI treats both sexes alike, and review then gives `n` women's cases this `outcome`."""
    review = {"n": n, "of": of, "outcome": outcome, "end": reviewed}
    return people(100, 50, sex="M", at=at) + people(100, 50, review, sex="F", at=at)


@pytest.mark.parametrize("reviewed", ["2025-02-10 10:00", "2025-02-10"])
def test_bias_that_review_adds_a_period_later_is_not_lost(reviewed):
    own = month("2025-02-03 09:00", "", 0)
    record = audited(month("2025-01-20 09:00", reviewed, 25), own, settings=FEBRUARY)
    check = record.checks["fairness"]
    assert (check.outcome, found(check)) == ("unproven", {("late_impact", "sex=F")})
    assert (rate(check, "F").n, rate(check, "F").value) == (100, 0.5)
    assert any(note.startswith("25 earlier decisions were") for note in record.notes)


def test_late_reviews_are_no_finding_if_they_change_little_or_are_another_periods():
    january, own = "2025-01-20 09:00", month("2025-02-03 09:00", "2025-03-10 10:00", 9)
    for earlier in (
        month(january, "2025-02-10 10:00", 50, of="decline"),  # every refusal is upheld
        month(january, "2025-02-10 10:00", 9),  # with this month's own 9, it would count twice
        month(january, "2025-02-10 10:00", 12),  # under the minimum, but chance could explain it
        month(january, "2025-01-25 10:00", 40),
    ):
        assert judge(earlier, own, settings=FEBRUARY).outcome == "pass"


def test_a_misspelt_column_is_named_with_the_near_one():
    (finding,) = judge(MEN, people(50, 25, sex="F", Race="A"), by=[["sex", "rase"]]).findings
    assert finding.message == "no decision has a column or fact named 'rase'; did you mean 'Race'?"
    assert "has the decisions' ids" in judge(MEN, by="religion").message


def test_a_tiny_group_is_not_named_and_cannot_be_found_by_subtraction():
    def published(approved):
        """The total is the same, so the rest must not tell how the two in the tiny group fared."""
        groups = people(301, 152 - approved, sex="M"), people(200, 100, sex="F")
        record = audited(*groups, people(2, approved, sex="Two-spirit"))
        assert "spirit" not in record.model_dump_json()
        return record.checks["fairness"]

    assert published(0) == published(1) == published(2)
    assert (rate(published(0), "F").n, rate(published(0), "M").n) == (200, 300)


def test_a_tiny_intersection_cannot_be_found_from_its_margins():
    def published(moved):
        cells = [("F", "A", 101, 51 + moved), ("F", "B", 2, 1 - moved)]
        cells += [("M", "A", 121, 61 - moved), ("M", "B", 101, 50 + moved)]
        groups = [people(n, approved, sex=sex, race=race) for sex, race, n, approved in cells]
        return judge(*groups, by=["sex", "race", ["sex", "race"]])

    assert published(0) == published(1)
    assert rate(published(0), "F").n == 103


def test_with_too_many_groups_to_work_out_every_count_is_rounded(monkeypatch):
    monkeypatch.setattr(disclosure, "MAX_CELLS", 2)
    check = judge(people(301, 150, sex="M"), people(201, 100, sex="F"), people(2, 1, sex="X"))
    assert (rate(check, "F").n, rate(check, "M").n) == (200, 300)


def test_error_rates_over_a_few_people_are_withheld():
    women = people(97, 50, sex="F", truth="approve") + people(3, 0, sex="F", truth="decline")
    check = judge(MEN, women)
    for name in ("wrongly_favourable_rate", "wrongly_unfavourable_rate"):
        assert measure(check, name, sex="F", stage="ai").value is None


def test_figures_agree_with_fairlearn():
    import pandas as pd
    from fairlearn import metrics

    chance = random.Random(1)
    rows = [
        {"sex": chance.choice("FM"), "race": chance.choice("AAB"), "repaid": chance.choice("YN")}
        | {"outcome": chance.choice(["approve", "refer", "decline"])}
        for _ in range(900)
    ]
    options = {"favourable": ["approve", "refer"], "truth": "repaid", "truth_favourable": "y"}
    check, table = judge(rows, by=["race", ["sex", "race"]], **options), pd.DataFrame(rows)
    theirs = {
        "selection_rate": metrics.selection_rate,
        "wrongly_unfavourable_rate": metrics.false_negative_rate,
        "wrongly_favourable_rate": metrics.false_positive_rate,
    }
    for by in (["race"], ["sex", "race"]):
        frame = metrics.MetricFrame(
            metrics=theirs,
            y_true=table.repaid == "Y",
            y_pred=table.outcome != "decline",
            sensitive_features=table[by],
        )
        for row in frame.by_group.reset_index().to_dict("records"):
            of = {name: row[name] for name in by} | {"stage": "ai"}
            for name in theirs:
                assert measure(check, name, **of).value == pytest.approx(row[name])
        ratios = [
            m.value for m in check.measures if m.name == "impact_ratio" and [*m.of][:-1] == by
        ]
        assert min(ratios) == pytest.approx(frame.ratio()["selection_rate"])


def test_recorded_cases_joined_to_a_table_of_groups():
    key = SigningKey.generate()
    for n in range(20):
        about = {"context_id": f"c{n}", "scope": "credit", "risk_level": "high", "key": key}
        with Recorder(f"cases/{n}", **about) as recorder:
            application = recorder.source("application", {"n": n})
            with recorder.decision("decide", application) as step:
                decision = step.output(Facts(granted=True, score=n))
            with recorder.review(decision, reviewer="ann") as review:
                review.override(Facts(granted=False)) if n % 2 else review.approve()
    Path("groups.csv").write_text("id,sex\n" + "".join(f"c{n},{'MF'[n % 2]}\n" for n in range(20)))
    evidence = {"each": "cases/*", "envelopes": "envelope*.json", "prov": "prov*.ttl"}

    def check(**options):
        checks = {"fairness": {"by": "sex", "favourable": True, "min_cases": 10} | options}
        spec = write_spec(checks, {"evidence": evidence | {"groups": "groups.csv"}})
        return audit_spec(spec).checks["fairness"]

    assert codes(check()) == {"outcome_unknown"}
    named = check(outcome="granted")
    assert found(named) == {("adverse_impact", "sex=F (final)")}
    assert (rate(named, "F").value, rate(named, "F", "final").value) == (1, 0)


def record_batch(store, name, approved, at=None, stated=False):
    """Twenty women and twenty men, of whom `approved` women and all the men get a yes."""
    about = {"context_id": name, "scope": "credit", "risk_level": "high", "key": ensure_key()}
    with Recorder(store, **about) as recorder:
        applications = recorder.source("applications", [name])
        with recorder.decision("score", applications, start=at, end=at) as step:
            for n in range(40):
                facts = Facts(credit_decision="approve" if n % 2 or n < 2 * approved else "decline")
                if stated:
                    step.output(Facts(facts, Applicant=f"A{n}"))
                else:
                    step.output(facts, name=f"A{n}")
    Path("groups.csv").write_text(
        "applicant,sex\n" + "".join(f"A{n},{'FM'[n % 2]}\n" for n in range(40))
    )


def audit_batches(evidence, **settings):
    options = {"by": "sex", "favourable": "approve", "outcome": "credit_decision", "min_cases": 20}
    groups = {"groups": {"file": "groups.csv", "id": "applicant"}}
    spec = write_spec({"fairness": options}, {"evidence": evidence | groups})
    return audit_spec(spec, **settings).checks["fairness"]


@pytest.mark.parametrize(("stated", "graph"), [(False, True), (True, True), (True, False)])
def test_the_decisions_of_a_batch_find_their_own_groups(stated, graph):
    record_batch("night", "night-1", 5, stated=stated)
    check = audit_batches({"envelopes": "night/env*.json", "prov": ["night/prov*.ttl"] * graph})
    assert (found(check), rate(check, "F").value) == ({("adverse_impact", "sex=F")}, 0.25)


@pytest.mark.parametrize("in_ledger", [False, True])
def test_decisions_that_are_recorded_after_their_period_are_not_lost(in_ledger):
    def store(name):
        return Ledger("evidence.db") if in_ledger else f"cases/{name}"

    folders = {"each": "cases/*", "envelopes": "envelope*.json", "prov": "prov*.ttl"}
    evidence = {"ledger": "evidence.db"} if in_ledger else folders
    since = datetime.now(UTC) - timedelta(hours=1)
    record_batch(store("today"), "today", 20)
    record_batch(store("old"), "old", 0, at=since - timedelta(days=3))
    check = audit_batches(evidence, since=since)
    assert (found(check), rate(check, "F").n) == ({("late_impact", "sex=F")}, 20)


def test_the_sdks_hiring_cohort(outside_data):
    corpus = outside_data / "pacai-usecases" / "hiring_cohort_corpus.jsonl"
    options = {"by": "experience_band", "outcome": "advanced_to_recruiter", "favourable": True}
    spec = write_spec({"fairness": options}, {"evidence": {"envelopes": str(corpus)}})
    check = audit_spec(spec).checks["fairness"]
    older = {"experience_band": ">15y", "stage": "ai"}
    assert measure(check, "selection_rate", **older).value == pytest.approx(0.18)
    assert measure(check, "impact_ratio", **older).value == pytest.approx(0.6)
    assert check.examined == 312
    assert not check.passed


def test_the_shipped_failure():
    assert labtrust("validate", "builtin:failing_fairness", "--out", "run").exit_code == 1
    (scenario,) = json.loads(Path("run/validation_report.json").read_bytes())["scenarios"]
    (finding,) = scenario["checks"]["fairness"]["findings"]
    assert finding["code"] == "adverse_impact"
    assert finding["message"].startswith("at stage final")
