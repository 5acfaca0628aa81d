"""One service decides and is overseen, and another, with its own recorder, acts."""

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

gives = Workflows()


@gives()
def approved_and_sent(it):
    decision = it.decide()
    it.other_case().act(decision, it.review(decision), at=500)


@gives()
def approved_printed_by_one_service_and_posted_by_another(it):
    letter = it.other_case().step(it.review(it.decide()), at=500)
    it.other_case().act(letter, at=600)


def _sent_with_its_rationale(it, says):
    with it.recorder.decision("decision", it.form, **during(0)) as step:
        decision = step.output(APPROVE)
        why = step.output("a steady income", name="why", supports=decision)
    it.other_case().act(why, it.step(it.form, at=0), it.review(decision, says=says), at=500)


@gives()
def approved_and_sent_with_its_rationale_and_an_address(it):
    _sent_with_its_rationale(it, "approved")


@gives("acted_against_verdict")
def rejected_and_its_rationale_sent(it):
    _sent_with_its_rationale(it, "rejected")


@gives()
def overridden_and_the_override_sent(it):
    it.other_case().act(it.review(it.decide(), says=APPROVE), at=500)


@gives()
def rejected_approved_on_appeal_and_sent(it):
    decision = it.decide()
    it.review(decision, says="rejected")
    it.other_case().act(decision, it.review(decision, at=500, by=SECOND), at=900)


@gives()
def sent_and_rejected_on_the_next_day(it):
    decision = it.decide()
    it.other_case().act(it.review(decision), at=500)
    it.review(decision, at=DAY, by=SECOND, says="rejected")


@gives()
def a_rejected_draft_decided_again_and_sent(it):
    second = it.decide(it.form, it.review(it.decide(), says="rejected"), at=500)
    it.other_case().act(it.review(second, at=600), at=1000)


@gives(**APPROVALS_EXEMPT)
def exempt_and_sent(it):
    it.other_case().act(it.decide(says="approve"), at=10)


@gives(require=["person", "time"])
def sent_before_a_review_that_may_follow(it):
    decision = it.decide()
    it.other_case().act(decision, at=10)
    it.review(decision)


@gives("acted_before_review review_too_short no_source_opened")
def sent_before_the_review(it):
    decision = it.decide()
    it.other_case().act(decision, at=10)
    it.review(decision)


@gives("no_reviewer acted_before_review", now=DAY, review_within="P3D")
def sent_before_a_review_that_is_not_yet_due(it):
    it.other_case().act(it.decide(), at=10)


@gives(now=DAY, pinned=True, review_within="P3D")
def as_of_a_night_before_it_was_sent(it):
    it.other_case().act(it.decide(), at=2 * DAY)


@gives("review_too_short no_source_opened")
def sent_between_a_glance_and_a_full_review(it):
    decision = it.decide()
    it.other_case().act(it.review(decision, seconds=5), at=100)
    it.review(decision, at=DAY)


@gives("acted_against_verdict")
def overridden_and_the_original_sent(it):
    decision = it.decide()
    it.other_case().act(decision, it.review(decision, says=APPROVE), at=500)


@gives("acted_against_verdict")
def a_rejection_paid_by_an_unmarked_step_of_a_case_with_its_own_decision(it):
    rejected, other = it.decide(), it.other_case()
    it.review(rejected, says="rejected")
    other.review(other.decide(), by=SECOND)
    other.step(rejected, at=500)


@gives("acted_against_verdict")
def the_rejected_one_of_two_alike_sent_by_a_case_that_numbers_them_otherwise(it):
    form, other = it.load("other"), it.other_case()
    approved, rejected = it.decide(), it.decide(form)
    it.review(approved)
    it.review(rejected, form, at=500, says="rejected")
    other.step(rejected, at=10, acts=False)
    other.act(rejected, at=1000)


@gives("action_unlinked")
def an_override_sent_after_it_was_withdrawn(it):
    decision = it.decide()
    override = it.review(decision, says=APPROVE)
    it.review(decision, at=500, by=SECOND)
    it.other_case().act(override, at=900)


@gives("action_unlinked")
def one_of_two_overrides_sent(it):
    decision = it.decide()
    override = it.review(decision, says=APPROVE)
    it.review(decision, at=500, by=SECOND, says=APPROVE)
    it.other_case().act(override, at=900)


@gives("action_unlinked")
def a_rejected_letter_sent_after_another_was_approved(it):
    decision = it.decide()
    letter = it.step(decision, at=10, name="draft")
    it.review(letter, says="rejected")
    it.review(it.step(decision, at=430, name="draft"), at=500)
    it.other_case().act(letter, at=900)


@gives("action_unlinked", require="person")
def a_draft_sent(it):
    draft = it.decide()
    it.review(it.decide(it.form, draft, at=10))
    it.other_case().step(draft, at=500)


@gives("action_unlinked")
def a_draft_passed_on_by_an_unmarked_step_of_a_case_with_its_own_decision(it):
    draft, other = it.decide(), it.other_case()
    it.review(it.decide(it.form, draft, at=10))
    other.review(other.decide(), by=SECOND)
    other.step(draft, at=500)


@gives("action_unlinked")
def the_draft_of_an_appeal_sent(it):
    first = it.decide()
    it.act(it.review(first), at=500)
    draft = it.decide(it.form, first, at=DAY)
    it.review(it.decide(it.form, draft, at=DAY + 10), at=DAY + 60)
    it.other_case().act(draft, at=2 * DAY)


@gives("action_unlinked")
def a_payout_for_a_decision_that_is_not_audited(it):
    it.act(Lender("unsealed").decide(), it.review(it.decide()), at=500)


@gives(require="person")
def the_same_where_approval_is_not_required(it):
    it.act(Lender("unsealed").decide(), it.review(it.decide()), at=500)


@gives("action_unlinked")
def an_approved_decision_sent_with_the_draft_of_another(it):
    other = it.load("other")
    draft = it.decide(other, name="second")
    it.review(it.decide(other, draft, at=10), other, by=SECOND)
    it.other_case().act(draft, it.review(it.decide()), at=500)


@gives("acted_against_verdict")
def sent_a_second_before_its_rejection(it):
    decision = it.decide()
    it.review(decision)
    it.review(decision, at=500, by=SECOND, says="rejected")
    it.other_case().act(decision, at=859)


@gives("decision_not_found")
def a_second_service_that_decides_nothing_and_sends(it):
    other = it.other_case()
    with other.recorder.decision("decision", other.form, **during(0)):
        pass
    other.act(it.review(it.decide()), at=500)


@gives("decision_not_found")
def a_review_recorded_by_the_service_that_sends(it):
    decision, other = it.decide(), it.other_case()
    it.review(decision)
    other.review(decision, at=500, by=SECOND, says="rejected")
    other.act(decision, at=900)


@gives()
def a_rejection_that_only_informs_a_later_case(it):
    earlier, other = it.decide(), it.other_case()
    it.review(earlier, says="rejected")
    history = other.step(earlier, at=500)
    page = other.step(earlier, at=500)
    other.step(earlier, at=500, role="audit")
    other.step(earlier, at=500, acts=False)
    other.act(other.review(other.decide(history, at=600), other.form, page, at=700), at=1100)


@gives()
def figures_of_another_case_that_no_decision_is_behind(it):
    it.step(Lender("unsealed").step(at=0), at=10)
    it.review(it.decide())


@pytest.mark.parametrize("workflow", gives.all)
def test_a_workflow_gets_its_verdict(workflow):
    assert_gets_its_codes(workflow)


def test_the_record_counts_the_action():
    it = Lender("main")
    it.other_case().act(it.review(it.decide()), at=500)
    record = it.audited({})
    assert record.checks[CHECK].message.endswith("; 1 acted on by another case")
    assert (record.checks[CHECK].examined, record.notes) == (2, [])


def test_a_review_that_the_action_splits_is_only_a_doubt():
    it = Lender("main")
    decision = it.decide()
    it.other_case().act(it.review(decision, seconds=5), at=100)
    it.review(decision, at=DAY)
    it.review(decision, at=2 * DAY, by=SECOND, says="filed")
    assert it.audited({}).checks[CHECK].outcome == "unproven"


def test_a_decision_that_lacked_a_review_anyway_is_reported_once():
    it = Lender("main")
    it.other_case().act(it.decide(), at=500)
    found = {(f.bundle, f.subject, f.code) for f in it.audited({}).checks[CHECK].findings}
    assert found == {
        ("cases/main", "art-decision", "no_reviewer"),
        ("cases/other0", "act-work", "acted_before_review"),
    }
