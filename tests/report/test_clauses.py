import pytest

from labtrust.audit.record import NEW_KEY_NOTE
from labtrust.checks import registry
from labtrust.errors import InputError
from labtrust.evidence.trust import OWN_KEY
from labtrust.ledger.state import Anchor, LedgerState
from labtrust.report.clause_checks import split
from labtrust.report.clauses import RESULTS, clause_tables
from labtrust.rules.clauses import frameworks
from labtrust.rules.policy import Policy
from tests.report.pages import html
from tests.report.records import attested, check, finding, oversight, record, scenario

TRAINED = "attestation_eu_ai_act_art_26_2"
RELEASED_GROUPS = {
    "eu_ai_act": [
        *("Art. 9(1)-(2), (5)", "Art. 10(2)-(3)", "Art. 14(4)(c)-(e)", "Art. 15(1), (3), (4)"),
        *("Art. 18(1), 19(1), 26(6)", "Art. 26(1), (2), (4), (5)", "Art. 26(11), 50(1)"),
    ],
    "gdpr": ["Art. 5(1)(d)-(e)", "Art. 22(3)-(4)"],
    "part_11": ["11.10(b)-(c)", "11.10(d), (g)"],
}


@pytest.fixture
def overlay(tmp_path):
    def read(text):
        (tmp_path / "policy.yaml").write_text(text)
        return Policy(tmp_path / "policy.yaml")

    return read


def row(run, number, policy=None):
    rows = (row for table in clause_tables(run, [policy or Policy()]) for row in table.rows)
    return next(row for row in rows if row.number == number)


def signed(name="triage", checks=None, **fields):
    return scenario(name, {"integrity": check(), **(checks or {})}, **fields)


def logs(shacl="pass", name="triage", **fields):
    """A scenario with the checks of Art. 12."""
    return signed(name, {"shacl": check(shacl), "artifact_registry": check()}, **fields)


def test_every_shipped_mapping_names_a_real_check_and_says_what_a_pass_would_show():
    clauses = [c for framework in frameworks(Policy()).values() for c in framework.clauses.values()]
    named = {split(name)[0] for clause in clauses for name in (*clause.checks, *clause.optional)}
    assert named <= {*registry.names(), "gate_*"}
    assert all(clause.shows for clause in clauses if clause.checks)
    assert not any("Shows that" in (clause.limits or "") for clause in clauses)


def test_a_low_ratio_does_not_fail_a_clause_that_only_asks_for_the_rates():
    def results(outcome, code):
        run = record(signed(checks={"fairness": check(outcome, finding(code, outcome=outcome))}))
        return [row(run, it).result for it in ("5-301(b), (d)", "1607.4(A)-(B)", "1607.4(D)")]

    assert results("fail", "adverse_impact") == ["Partial", "Partial", "Failed"]
    assert results("unproven", "nothing_examined") == ["Unproven"] * 3


def test_a_clause_counts_what_its_check_did_in_each_scenario():
    run = record(logs("fail", "a"), logs("fail", "b"), logs(name="c"), signed("d"))
    said = row(run, "Art. 12(1)-(2)").lines[0].said
    assert said == (
        "In a: 4 decisions. It has findings in 1 other scenario, and passed in 1 other scenario, "
        "and gave no result in 1 other scenario."
    )


@pytest.mark.parametrize(("trust", "notes"), [(OWN_KEY, []), ("signers.yaml", [NEW_KEY_NOTE])])
def test_a_key_that_was_there_before_the_run_gives_evidence(trust, notes):
    assert row(record(logs(trust=trust), notes=notes), "Art. 12(1)-(2)").result == "Evidence"


def test_an_optional_check_that_passes_only_in_part_makes_a_clause_partial(overlay):
    clause = "{topic: t, checks: integrity, optional: temporal_oversight}"
    policy = overlay(f"clauses: {{own: {{title: Own, clauses: {{one: {clause}}}}}}}")
    run = record(signed(checks={"temporal_oversight": oversight(skipped=["time"])}))
    assert row(run, "one", policy).result == "Partial"


def test_unsigned_evidence_does_not_soften_a_failure():
    run = record(scenario(checks={"shacl": check("fail"), "artifact_registry": check()}))
    found = row(run, "Art. 12(1)-(2)")
    assert (found.result, found.is_unverified) == ("Failed", True)


def test_a_night_whose_decisions_are_mostly_pending_is_partial():
    result = oversight(judged=10, exempt=5)
    result.evidence["decisions_pending"] = 25
    found = row(record(signed(checks={"temporal_oversight": result})), "Art. 14(4)(d)")
    assert found.result == "Partial"
    assert found.lines[0].said == "No finding, but 30 of 40 decisions were exempt or pending."


def test_the_mappings_that_the_law_does_not_support_are_absent():
    shipped = frameworks(Policy())
    act = shipped["eu_ai_act"].listed
    for number in ("Art. 13", "Art. 14(5)", "Art. 15(5)", "Art. 86(1)", "Art. 10(2)(f)-(g)"):
        assert act[number].checks == []
    assert "integrity" not in act["Art. 12(1)-(2)"].checks
    assert "no minimum review time" in act["Art. 14(1)-(3)"].limits
    assert [shipped["part_11"].listed[number].checks for number in ("11.50", "11.70")] == [[], []]
    assert "unchecked against the standard" in shipped["iso_15189"].source


@pytest.mark.parametrize(
    ("scenarios", "result"),
    [
        ([logs()], "Evidence"),
        ([logs(), logs(name="b", simulated=True)], "Evidence"),
        ([logs(simulated=True)], "Simulated only"),
        ([logs(unsigned_files=["prov.ttl"])], "Unsigned evidence"),
        ([scenario(checks={"shacl": check(), "artifact_registry": check()})], "Unsigned evidence"),
        ([logs("unproven"), logs("fail", "b")], "Failed"),
        ([logs(), logs("unproven", "b")], "Unproven"),
        ([logs("error")], "Unproven"),
        ([logs("waived")], "Waived"),
        ([signed(checks={"shacl": check("expected_fail")})], "Controls only"),
        ([signed(checks={"shacl": check("not_applicable")})], "Not examined"),
        ([signed()], "Not examined"),
        ([signed(checks={"shacl": check()})], "Partial"),
        ([signed(checks={"shacl": check()}, left_out=["artifact_registry"])], "Partial"),
        ([logs(), signed("b")], "Partial"),
        ([signed(checks={"shacl": check()}), logs(name="b", simulated=True)], "Partial"),
        ([logs(), signed("b", {"audit_trail": check("fail")})], "Failed"),
    ],
)
def test_a_clause_is_as_good_as_its_worst_check(scenarios, result):
    assert row(record(*scenarios), "Art. 12(1)-(2)").result == result
    assert html(record(*scenarios)).one(".legend").says(RESULTS[result][1])


def test_a_key_that_was_made_during_the_run_vouches_for_nothing():
    run = record(logs(trust=OWN_KEY), notes=[NEW_KEY_NOTE])
    assert row(run, "Art. 12(1)-(2)").result == "Unsigned evidence"


def test_partial_cover_does_not_hide_that_the_evidence_is_unsigned():
    runs = (record(signed(checks={"shacl": check()}, unsigned_files=it)) for it in ([], ["a"]))
    assert [html(run).says("What passed rests on") for run in runs] == [False, True]


def test_a_clause_that_checks_reach_only_in_part_never_reads_evidence():
    assert row(record(signed()), "Art. 5(1)(f)").result == "Partial"


@pytest.mark.parametrize(
    ("result", "whole", "approval", "said"),
    [
        (oversight(), "Evidence", "Evidence", "Passed."),
        (oversight(exempt=10), "Evidence", "Evidence", "with 10 decisions exempt"),
        (oversight(exempt=360), "Partial", "Partial", "360 of 400 decisions were exempt"),
        (oversight(skipped=["source"]), "Partial", "Evidence", "Passed."),
        (oversight(skipped=["approval"]), "Partial", "Not examined", "Not required."),
        (oversight(acted_on=0), "Partial", "Not examined", "No action was recorded."),
        (oversight("fail", finding()), "Failed", "Partial", "other parts of the check"),
        (oversight("fail", finding("acted_before_review")), "Failed", "Failed", "1 of 40"),
        (oversight("fail", finding("review_in_future")), "Failed", "Failed", "a review ends"),
        (
            oversight("fail", finding(), finding("verdict_unknown", outcome="unproven")),
            *("Failed", "Unproven", "no record of what the reviewer decided"),
        ),
        (
            oversight("waived", finding("acted_before_review", waiver=0)),
            *("Waived", "Waived", "Waived: 1 of 40"),
        ),
    ],
)
def test_a_part_of_oversight_is_evidence_only_if_it_was_put_to_the_test(
    result, whole, approval, said
):
    run = record(signed(checks={"temporal_oversight": result}))
    override = row(run, "Art. 14(4)(d)")
    assert (row(run, "Art. 14(1)-(3)").result, override.result) == (whole, approval)
    assert said in override.lines[0].said


def test_only_a_ledger_is_an_audit_trail():
    ledger = LedgerState(id="a", location="b", size=3, head="c")
    anchored = ledger.model_copy(update={"extends": Anchor(size=1, head="a", run="v01")})
    rows = [row(record(signed(ledger=it)), "11.10(e)") for it in (None, ledger, anchored)]
    assert [it.result for it in rows] == ["Not examined", "Partial", "Partial"]
    assert ["anchors" in it.lines[0].said for it in rows] == [False, True, False]


def test_gates_are_matched_by_a_glob():
    run = record(scenario(checks={"gate_on_time_rate_at_least_0.9": check("fail")}))
    (line,) = row(run, "Art. 9(6), (8)").lines
    assert (line.title, line.state) == ("Target: on time rate at least 0.9", "fail")


@pytest.mark.parametrize(
    ("outcome", "result"), [("pass", "Attested"), ("fail", "Attestation lapsed")]
)
def test_an_attestation_speaks_for_its_own_clause_alone(outcome, result):
    run = record(signed(checks={TRAINED: check(outcome)}, attestations=attested()))
    assert [row(run, f"Art. 26({n})").result for n in (1, 2)] == ["Not examined", result]


@pytest.mark.parametrize(
    ("result", "said"), [(oversight(), "Attested"), (oversight("fail", finding()), "Failed")]
)
def test_an_attestation_is_never_evidence_and_covers_no_finding(result, said):
    attestations = attested("eu_ai_act: Art. 14(1)-(3)")
    checks = {"temporal_oversight": result} | dict.fromkeys(attestations, check())
    run = record(signed(checks=checks, attestations=attestations))
    assert row(run, "Art. 14(1)-(3)").result == said


def test_an_overlay_adds_to_the_checks_of_any_shipped_clause(overlay):
    for key, framework in frameworks(Policy()).items():
        entries = "".join(f'      "{number}": {{checks: mine}}\n' for number in framework.listed)
        policy = overlay(f"clauses:\n  {key}:\n    clauses:\n{entries}")
        for number, clause in frameworks(policy)[key].listed.items():
            assert clause.checks == [*framework.listed[number].checks, "mine"]


@pytest.mark.parametrize(("key", "groups"), RELEASED_GROUPS.items())
def test_the_released_keys_of_split_clauses_still_work_in_an_overlay(overlay, key, groups):
    entries = "".join(f'      "{it}": {{checks: mine, limits: Ours.}}\n' for it in groups)
    framework = frameworks(overlay(f"clauses:\n  {key}:\n    clauses:\n{entries}"))[key]
    for group in groups:
        members = [framework.listed[number] for number in framework.rows_of(group)]
        assert len(members) > 1
        assert all(it.checks[-1] == "mine" and it.limits.endswith("Ours.") for it in members)


def test_every_overlay_of_a_run_is_in_its_clauses(overlay, tmp_path):
    stricter = overlay("clauses: {gdpr: {clauses: {Art. 22(1): {topic: T, checks: fairness}}}}")
    own = "clauses: {house: {title: House rules, clauses: {H1: {topic: T, checks: shacl}}}}"
    (tmp_path / "own.yaml").write_text(own)
    tables = clause_tables(record(signed()), [stricter, Policy(tmp_path / "own.yaml")])
    titles = [table.framework.title for table in tables]
    assert len(titles) == len(frameworks(Policy())) + 2
    assert "House rules" in titles
    assert [title[-16:] for title in titles if "mapping" in title] == [
        "(mapping 1 of 2)",
        "(mapping 2 of 2)",
    ]


def test_articles_are_in_order_wherever_they_were_added(overlay):
    policy = overlay("clauses: {eu_ai_act: {clauses: {Art. 11: {topic: Documentation}}}}")
    numbers = list(frameworks(policy)["eu_ai_act"].listed)
    at = numbers.index("Art. 11")
    assert numbers[at - 1 : at + 2] == ["Art. 10(3)", "Art. 11", "Art. 12(1)-(2)"]
    assert (numbers[0], numbers[-1]) == ("Art. 6", "Annex IV 2(g)")


def test_a_project_adds_its_own_framework_and_drops_a_shipped_one(overlay):
    policy = overlay("""
clauses:
  iso_15189:
  sop:
    title: Ward procedure
    clauses:
      4.10: {topic: Records are signed, checks: integrity}
      4.11: {topic: Staff are trained}
""")
    assert row(record(scenario()), "4.10", policy).result == "Evidence"
    page = html(record(scenario()), policy=policy)
    assert page.says("Staff are trained Not examined No check covers it")
    assert not page.says("ISO 15189")
    assert page.says("GDPR")


@pytest.mark.parametrize(
    ("clause", "said"),
    [
        ("{topic: A, check: b}", "did you mean 'checks'"),
        ("{checks: b}", "needs a `topic`"),
        ("{stands_for: [two]}", "unknown clause 'two'"),
        ("{topic: A, checks: temporal_oversight.aproval}", "did you mean 'approval'"),
    ],
)
def test_a_mistake_in_a_framework_is_placed(overlay, clause, said):
    policy = overlay(f"clauses:\n  sop:\n    title: T\n    clauses:\n      1: {clause}")
    with pytest.raises(InputError, match=rf"policy.yaml:5: .*{said}"):
        frameworks(policy)
