"""Steps that are marked neither as actions nor as harmless."""

import pytest

from labtrust.rules.policy import Policy
from tests.checks.oversight.lender import (
    APPROVALS_EXEMPT,
    CHECK,
    DAY,
    SECOND,
    Lender,
    Workflows,
    assert_gets_its_codes,
    during,
)

gives = Workflows()
NOT_YET_DUE = {"now": DAY, "review_within": "P3D"}


def _appeal(it, *uses, opens=()):
    appeal = it.decide(it.form, *uses, at=DAY, name="appeal")
    it.act(it.review(appeal, it.form, *opens, at=DAY + 60, by=SECOND), at=DAY + 500)


@gives("action_unmarked")
def a_letter_sent_and_then_read_by_the_reviewer(it):
    decision = it.decide()
    it.review(decision, it.form, it.step(decision, at=10, name="send_letter"))


@gives("action_unmarked")
def a_step_whose_role_is_to_notify(it):
    it.review(it.step(it.decide(), at=10, name="format", role="notifier"))


@gives("action_unmarked")
def a_letter_that_the_reviewer_reads_and_no_action_sends(it):
    decision = it.decide()
    it.act(it.review(decision, it.form, it.step(decision, at=10, name="decline_letter")), at=500)


@gives()
def a_letter_that_is_approved_and_then_sent(it):
    it.act(it.review(it.step(it.decide(), at=10, name="letter")), at=500)


@gives("action_unmarked")
def a_letter_sent_approved_and_then_filed(it):
    it.act(it.review(it.step(it.decide(), at=10, name="send")), at=500)


@gives()
def a_letter_drafted_for_the_reviewer(it):
    it.act(it.review(it.step(it.decide(), at=10, name="draft_email"), at=DAY), at=2 * DAY)


@gives()
def a_page_made_a_day_before_its_review_by_a_step_with_any_name(it):
    it.act(it.review(it.step(it.decide(), at=10), at=DAY), at=2 * DAY)


@gives()
def a_step_that_sends_to_the_reviewer_and_is_marked(it):
    it.review(it.step(it.decide(), at=10, name="send", acts=False))


@gives("action_unmarked")
def a_letter_that_feeds_an_appeal(it):
    _appeal(it, it.step(it.decide(), at=10))


@gives("action_unmarked", require=["person", "time"])
def a_letter_that_feeds_an_appeal_where_review_may_follow(it):
    _appeal(it, it.step(it.decide(), at=10))


@gives("action_unmarked")
def a_letter_that_only_the_reviewer_of_the_appeal_reads(it):
    first = it.decide()
    _appeal(it, first, opens=[it.step(first, at=10)])


@gives("action_unmarked")
def a_letter_sent_after_a_glance_and_then_an_appeal(it):
    _appeal(it, it.step(it.review(it.decide(), seconds=5), at=100))


@gives()
def a_letter_sent_after_a_full_review_and_then_an_appeal(it):
    _appeal(it, it.step(it.review(it.decide()), at=500, name="send_letter"))


@gives()
def a_tool_called_between_a_plan_and_the_decision(it):
    result = it.step(it.decide(name="plan"), at=10)
    it.review(it.decide(it.form, result, at=3000), it.form, result, at=DAY)


@gives()
def a_score_enriched_for_a_decision_on_the_next_day(it):
    _appeal(it, it.step(it.decide(), at=10, name="enrich"))


@gives()
def the_page_of_a_draft_rejected_on_the_next_day(it):
    rejection = it.review(it.step(it.decide(), at=10), at=DAY - 1000, says="rejected")
    _appeal(it, rejection)


@gives("action_unmarked")
def a_letter_that_is_read_only_after_the_verdict(it):
    decision = it.decide()
    letter = it.step(it.step(decision, at=8, name="draft"), at=10)
    it.review(decision)
    it.review(letter, at=DAY, by=SECOND)


@gives("action_unmarked")
def a_letter_sent_after_a_rejection_and_read_on_appeal(it):
    decision = it.decide()
    it.review(decision, says="rejected")
    it.review(decision, it.form, it.step(decision, at=500), at=DAY, by=SECOND)


@gives()
def a_list_opened_after_one_of_its_items_was_approved(it):
    forms = [it.form, it.load("other")]
    decisions = [it.decide(form, name=form.id) for form in forms]
    listed = it.step(*decisions, at=10)
    it.review(decisions[0])
    it.review(decisions[1], forms[1], listed, at=500)


@gives()
def a_tool_called_after_a_rejection_that_was_told(it):
    rejection = it.review(it.decide(), says="rejected")
    it.act(rejection, at=450)
    result = it.step(it.recorder["decision"], at=500)
    it.review(it.decide(it.form, result, at=600), at=700)


@gives("action_unmarked")
def a_letter_that_is_scanned_and_filed_for_an_appeal(it):
    letter = it.step(it.decide(), at=10)
    _appeal(it, it.step(it.step(letter, at=20, acts=False), at=30, acts=False))


@gives()
def a_step_with_one_page_for_the_review_and_one_for_a_later_check(it):
    decision = it.decide()
    with it.recorder.step("work", decision, **during(10)) as step:
        page, extract = step.output("page"), step.output("extract")
    it.review(page)
    it.review(extract, at=DAY, by=SECOND)


@gives(**NOT_YET_DUE)
def a_page_rendered_beside_an_action_on_another_item(it):
    other = it.load("other")
    it.step(it.decide(), at=10, name="render")
    it.review(it.decide(other, name="second"), other)
    it.act(other, at=500)


@gives(**NOT_YET_DUE, **APPROVALS_EXEMPT)
def an_exempt_decision_passed_on_by_a_step_with_any_name(it):
    it.step(it.decide(says="approve"), at=10)


@gives(**NOT_YET_DUE, require=["person", "time"])
def a_step_with_any_name_where_review_may_follow(it):
    it.step(it.decide(), at=10)


@gives("review_too_short")
def a_doubt_that_changes_nothing_is_no_finding(it):
    decision = it.decide()
    letter = it.step(it.review(decision, seconds=5), at=100, name="send")
    it.review(decision, it.form, letter, at=DAY, seconds=5)


@gives(**NOT_YET_DUE)
def a_page_rendered_for_a_review_that_is_not_yet_due(it):
    it.step(it.step(it.decide(), at=10, name="summarise"), at=20, name="render")


@gives("action_unmarked", **NOT_YET_DUE)
def a_step_with_any_name_before_a_review_that_is_not_yet_due(it):
    it.step(it.step(it.decide(), at=10, name="render"), at=20)


@gives("no_reviewer acted_before_review", **NOT_YET_DUE)
def a_page_rendered_and_sent_before_a_review_that_is_not_yet_due(it):
    it.step(it.step(it.decide(), at=10, name="render"), at=20, name="send")


@gives("no_reviewer acted_before_review", **NOT_YET_DUE)
def a_page_rendered_and_then_a_marked_action(it):
    it.act(it.step(it.decide(), at=10, name="render"), at=20)


@gives("no_reviewer acted_before_review", **NOT_YET_DUE)
def a_page_rendered_and_then_an_action_that_names_only_the_form(it):
    it.step(it.decide(), at=10, name="render")
    it.act(it.form, at=20)


@gives("acted_before_review review_too_short", **NOT_YET_DUE)
def a_page_that_the_verdict_was_given_without(it):
    decision = it.decide()
    it.step(decision, at=10, name="render")
    it.review(decision)


@gives("no_reviewer acted_before_review", review_within="P3D")
def a_page_that_nobody_opened_by_the_deadline(it):
    it.step(it.decide(), at=10, name="render")


@pytest.mark.parametrize("workflow", gives.all)
def test_a_workflow_gets_its_verdict(workflow):
    assert_gets_its_codes(workflow)


def test_the_doubt_names_the_step_and_what_depends_on_it():
    it = Lender("main")
    decision = it.decide()
    letters = [it.step(decision, at=at, name=name) for at, name in ((10, "send"), (20, "email"))]
    it.review(decision, it.form, *letters)
    (finding,) = it.audited({"require": "approval"}).checks[CHECK].findings
    assert (finding.outcome, finding.subject) == ("unproven", "art-decision")
    assert finding.message == "if act-send had an effect, the decision has acted_before_review"


@pytest.mark.parametrize(
    ("name", "purpose"),
    [
        ("act-sendLetter-2", "effect"),
        ("send_draft", "effect"),
        ("render_and_send", "effect"),
        ("draft_email", "preparing"),
        ("render and format", "preparing"),
        ("email_draft", "preparing"),
        ("decline_letter", "outgoing"),
        ("Review", "preparing"),
        ("notify_reviewer", None),
        ("act-refund_review-2", None),
        ("bureau", None),
        ("7", None),
    ],
)
def test_a_name_suggests_a_purpose(name, purpose):
    assert Policy().roles.purpose_of(name) == purpose
