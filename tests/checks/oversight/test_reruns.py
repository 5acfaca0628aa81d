"""Decisions that are made again, late verdicts, notes on exempt decisions, and reviewers' names."""

import pytest

from tests.checks.oversight.lender import (
    APPROVALS_EXEMPT,
    APPROVE,
    CHECK,
    DAY,
    SECOND,
    Lender,
    Workflows,
    assert_gets_its_codes,
    during,
)
from tests.world import World, codes, run_check

gives = Workflows()
UNREVIEWED = "no_reviewer acted_before_review"


@gives(UNREVIEWED, **APPROVALS_EXEMPT)
def rejected_and_run_again_until_it_is_exempt(it):
    it.review(it.decide(), says="rejected")
    it.act(it.decide(at=500, says="approve"), at=600)


@gives(UNREVIEWED, **APPROVALS_EXEMPT)
def rejected_and_run_again_on_the_form_loaded_anew_and_a_payslip(it):
    it.review(it.decide(), says="rejected")
    it.act(it.decide(it.load("form"), it.load("payslip"), at=500, says="approve"), at=600)


@gives(**APPROVALS_EXEMPT)
def one_applicant_rejected_and_the_next_exempt(it):
    rules = it.load("rules")
    it.review(it.decide(it.form, rules), says="rejected")
    it.act(it.decide(it.load("next"), rules, at=500, says="approve"), at=600)


@gives(**APPROVALS_EXEMPT)
def two_items_of_one_table_decided_and_then_one_rejected(it):
    first, second = it.decide(), it.decide(at=5, says="approve")
    it.review(first, says="rejected")
    it.act(second, at=600)


@gives(**APPROVALS_EXEMPT)
def a_rejection_and_another_question_about_the_same_form(it):
    it.review(it.decide(), says="rejected")
    it.act(it.decide(at=500, says="approve", name="fraud"), at=600)


@gives(UNREVIEWED, **APPROVALS_EXEMPT)
def rejected_and_decided_again_by_another_service(it):
    it.review(decision := it.decide(), says="rejected")
    other = it.other_case()
    other.act(other.decide(decision, at=500, says="approve"), at=600)


@gives(**APPROVALS_EXEMPT)
def approved_and_priced_by_another_service(it):
    it.review(decision := it.decide())
    other = it.other_case()
    other.act(other.decide(decision, at=500, says="approve"), at=600)


def _run_again(it, says="decline", verdict="approved", name="decision"):
    approval = it.review(first := it.decide())
    again = it.decide(it.form, it.load("payslip"), first, at=500, says=says, name=name)
    return first, approval, it.review(again, at=600, by=SECOND, says=verdict)


@gives("acted_on_earlier_run")
def the_old_run_sent_after_the_new_one_was_overridden(it):
    it.act(*_run_again(it, verdict=APPROVE)[:2], at=1000)


@gives("acted_on_earlier_run")
def the_old_decision_enforced_after_an_appeal_changed_it(it):
    it.act(_run_again(it, "approve", name="appeal")[1], at=1000)


@gives()
def the_old_run_sent_after_the_new_one_agreed(it):
    it.act(_run_again(it)[0], at=1000)


@gives()
def the_old_run_sent_with_the_rejection_of_the_new_one(it):
    it.act(*_run_again(it, "approve", "rejected"), at=1000)


@gives()
def the_old_run_sent_before_anyone_ruled_on_the_new_one(it):
    it.act(_run_again(it, "approve")[0], at=450)


@gives(require=["person", "time", "source"])
def the_old_run_sent_where_actions_are_not_judged(it):
    it.act(_run_again(it, "approve")[0], at=1000)


@gives(now=980, pinned=True)
def the_old_run_sent_after_the_time_that_is_audited(it):
    it.act(_run_again(it, "approve")[0], at=1000)


@gives()
def the_next_applicant_decided_with_the_last_one_in_view(it):
    approval = it.review(first := it.decide())
    form = it.load("next")
    it.review(it.decide(form, first, at=500, says="approve"), form, at=600)
    it.act(approval, at=1000)


@gives()
def a_later_decision_on_another_question(it):
    approval = it.review(first := it.decide())
    with it.recorder.decision("price", it.form, first, **during(500)) as step:
        price = step.output({"rate": 7})
    it.review(price, at=600)
    it.act(approval, at=1000)


def _lifted_in_view(it):
    override = it.review(decision := it.decide(), says=APPROVE)
    return override, it.review(decision, it.form, override, at=500, by=SECOND)


@gives("acted_against_verdict")
def an_override_sent_after_the_decision_was_approved_in_view_of_it(it):
    it.act(_lifted_in_view(it)[0], at=1000)


@gives()
def an_override_sent_with_that_approval_as_its_countersignature(it):
    it.act(*_lifted_in_view(it), at=1000)


def _rejection_lifted(it):
    rejection = it.review(decision := it.decide(), says="rejected")
    return rejection, it.review(decision, at=500, by=SECOND)


@gives("acted_against_verdict")
def a_rejection_acted_on_after_it_was_lifted(it):
    it.act(_rejection_lifted(it)[0], at=1000)


@gives()
def an_action_given_a_rejection_and_the_approval_that_lifted_it(it):
    it.act(*_rejection_lifted(it), at=1000)


@gives()
def papers_fetched_after_a_rejection_and_sent_once_approved(it):
    papers = it.act(it.review(decision := it.decide(), says="rejected"), at=450)
    it.act(it.review(decision, it.form, papers, at=500), papers, at=1000)


@gives("review_late", review_within="P1D")
def read_in_time_and_approved_two_days_later(it):
    it.review(decision := it.decide(), says="to do")
    it.review(decision, at=2 * DAY, seconds=60)


@gives(review_within="P1D")
def approved_in_time_and_countersigned_later(it):
    it.review(decision := it.decide())
    it.review(decision, at=2 * DAY, by=SECOND)


@gives("verdict_unknown", **APPROVALS_EXEMPT)
def an_exempt_decision_put_on_hold_and_paid(it):
    it.review(decision := it.decide(says="approve"), says="on hold")
    it.act(decision, at=500)


@gives(**APPROVALS_EXEMPT)
def an_exempt_decision_put_on_hold_released_and_paid(it):
    it.review(decision := it.decide(says="approve"), says="on hold")
    it.review(decision, at=500, seconds=20)
    it.act(decision, at=600)


@gives(**APPROVALS_EXEMPT)
def an_exempt_decision_paid_and_then_remarked_on(it):
    it.act(decision := it.decide(says="approve"), at=10)
    it.review(decision, says="looks fine")


@gives()
def rendered_by_one_service_logged_by_another_and_sent_by_a_third(it):
    approval = it.review(it.decide())
    letter = it.other_case().step(approval, at=500, acts=False)
    it.other_case().step(approval, at=500, role="logging")
    it.other_case().act(letter, at=600)


@gives("decision_not_found")
def a_service_that_logs_another_case_and_does_work_of_its_own(it):
    other = it.other_case()
    other.step(it.review(it.decide()), at=500, role="logging")
    other.step(other.form, at=510)


@pytest.mark.parametrize("workflow", gives.all)
def test_a_workflow_gets_its_verdict(workflow):
    assert_gets_its_codes(workflow)


@pytest.mark.parametrize(
    ("name", "is_person"),
    [
        *((name, False) for name in ("auto-approver-bot", "system", "None", "gpt-4o")),
        *((name, True) for name in ("0", "service-manager", "abbot", "systems-lead")),
    ],
)
def test_a_reviewer_must_have_a_name_that_a_person_could(name, is_person):
    lender = Lender("main")
    lender.review(lender.decide(), by=f"did:bank:{name}")
    findings = lender.audited({}).checks[CHECK].findings
    assert [it.code for it in findings] == ([] if is_person else ["reviewer_unknown"])


def test_acting_against_a_refusal_is_told_even_where_it_is_not_judged():
    lender = Lender("main")
    lender.review(decision := lender.decide(), says="rejected")
    lender.act(decision, at=500)
    notes = lender.audited({"require": ["person", "time"]}).notes
    assert any(it.startswith("1 decision was used after a refusal.") for it in notes)


@pytest.mark.parametrize("work", ["", ":work prov:wasAssociatedWith :service ; prov:used :scan ."])
def test_a_borrowed_output_excuses_no_case_that_did_nothing_with_it(work):
    borrowed = ':ghost a prov:Entity ; lt:borrowedFrom "ctx-0" ; lt:borrowedOutput "advice" .\n'
    result = run_check(CHECK, [World(0), World(1).graph(borrowed + work)])
    assert (result.outcome, codes(result)) == ("unproven", {"decision_not_found"})
