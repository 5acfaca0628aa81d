"""Recorded cases with appeals, batches, letters and second opinions."""

from contextlib import suppress
from datetime import timedelta

import pytest

from labtrust import Facts, Recorder
from labtrust.audit.engine import Settings, audit
from tests.checks.oversight.lender import (
    APPROVALS_EXEMPT,
    APPROVE,
    CHECK,
    DAY,
    FIRST,
    SECOND,
    Lender,
    Workflows,
    assert_gets_its_codes,
    during,
)
from tests.recorder.cases import KEY, audited, decide, new_recorder, plan_of

gives = Workflows()


@gives("action_unlinked")
def rejected_and_then_an_action_that_names_only_the_form(it):
    it.review(it.decide(), says="rejected")
    it.act(it.form, at=500)


@gives("action_unlinked")
def rejected_and_then_an_action_that_names_nothing(it):
    it.review(it.decide(), says="rejected")
    it.act(at=500)


@gives()
def approved_and_then_an_action_that_names_only_the_form(it):
    it.review(it.decide())
    it.act(it.form, at=500)


@gives()
def a_draft_refined_and_approved_and_an_action_that_names_only_the_form(it):
    it.review(it.decide(it.form, it.decide(), at=10))
    it.act(it.form, at=500)


@gives()
def one_of_a_batch_rejected_and_another_sent_by_its_form(it):
    forms, decisions, _ = it.batch()
    for n, says in enumerate(["rejected", "approved", "approved"]):
        it.review(decisions[n], forms[n], at=60 + 400 * n, says=says)
    it.act(forms[1], at=2000)


@gives("no_reviewer acted_before_review")
def sent_by_its_form_and_only_the_appeal_reviewed(it):
    first = it.decide()
    it.act(it.form, at=10)
    it.review(it.decide(it.form, first, at=DAY), at=DAY + 60)


@gives("action_unlinked")
def a_refund_before_any_decision(it):
    it.act(it.form, at=0)
    it.review(it.decide(at=10))


@gives("action_unlinked")
def a_default_sent_for_an_item_that_timed_out(it):
    other = it.load("other")
    it.review(it.decide())
    it.time_out(other)
    it.act(other, at=500)


@gives("no_reviewer acted_before_review", **APPROVALS_EXEMPT)
def a_rejected_approval_priced_and_paid(it):
    rejected = it.decide(says="approve")
    it.review(rejected, says="rejected")
    it.act(it.decide(rejected, at=500, says="approve", name="pricing"), at=600)


@gives(**APPROVALS_EXEMPT)
def an_approval_priced_and_paid(it):
    it.act(it.decide(it.decide(says="approve"), at=500, says="approve", name="pricing"), at=600)


@gives("no_reviewer", now=5 * DAY, review_within="P3D")
def scored_again_every_night(it):
    decision = it.decide()
    for night in range(1, 5):
        decision = it.decide(it.form, decision, at=night * DAY)


@gives("no_reviewer", now=5 * DAY, review_within="P3D")
def scored_again_from_a_stored_copy(it):
    stored = it.step(it.decide(), at=10, acts=False)
    it.decide(it.form, stored, at=4 * DAY)


@gives(now=5 * DAY, review_within="P3D")
def scored_again_days_after_a_rejection(it):
    it.decide(it.form, it.review(it.decide(), says="rejected"), at=4 * DAY)


@gives("review_too_short")
def a_rejection_overridden_at_a_glance(it):
    decision = it.decide()
    it.review(decision, says="rejected")
    it.act(it.review(decision, at=500, seconds=3, by=SECOND, says=APPROVE), at=600)


@gives("review_too_short")
def escalated_and_approved_at_a_glance(it):
    decision = it.decide()
    it.review(decision, says="escalate")
    it.act(it.review(decision, at=500, seconds=3, by=SECOND), at=600)


@gives()
def approved_and_countersigned_at_a_glance(it):
    decision = it.decide()
    it.review(decision)
    it.act(it.review(decision, at=500, seconds=3, by=SECOND), at=600)


@gives("acted_against_verdict")
def two_sign_at_once_and_one_rejects(it):
    decision = it.decide()
    it.review(decision, seconds=400)
    it.review(decision, by=SECOND, says="rejected")
    it.act(decision, at=600)


@gives("verdict_unknown")
def approved_and_then_put_on_hold(it):
    decision = it.decide()
    it.review(decision)
    it.review(decision, at=500, by=SECOND, says="on hold")
    it.act(decision, at=900)


@gives()
def a_note_added_after_the_letter_went(it):
    decision = it.decide()
    it.act(it.review(decision), at=450)
    it.review(decision, at=500, by=SECOND, says="filed")


@gives()
def rejected_approved_on_appeal_and_then_an_action_that_names_only_the_form(it):
    decision = it.decide()
    it.review(decision, says="rejected")
    it.review(decision, at=500, by=SECOND)
    it.act(it.form, at=900)


@gives("no_reviewer acted_before_review")
def sent_and_refined_with_a_later_action_that_names_nothing(it):
    first = it.decide()
    it.act(first, at=5)
    it.review(it.decide(it.form, first, at=10))
    it.act(at=500)


@gives(now=5 * DAY, review_within="P3D")
def sorted_days_before_it_was_decided(it):
    it.decide(it.decide(name="sorting"), at=4 * DAY)


@gives("no_reviewer", decision="art-decision")
def an_unreviewed_item_beside_the_named_one(it):
    with it.recorder.decision("decision", it.form, **during(0)) as step:
        named = step.output(Facts(credit_decision="decline"))
        step.output(APPROVE, name="other")
    it.review(named)


@gives(decision="art-decision")
def a_score_beside_the_named_decision(it):
    with it.recorder.decision("decision", it.form, **during(0)) as step:
        named = step.output(Facts(credit_decision="decline"))
        step.output(0.4, name="score")
    it.review(named)


def _two_letters(it, second_from_first):
    decision = it.decide()
    first = it.step(decision, at=10)
    it.review(first, says="rejected")
    second = it.step(first if second_from_first else decision, at=430, name="redraft")
    it.review(second, at=500)
    return first, second


@gives("acted_against_verdict")
def the_rejected_letter_sent_after_another_was_approved(it):
    it.act(_two_letters(it, second_from_first=False)[0], at=1000)


@gives()
def the_corrected_letter_sent(it):
    it.act(_two_letters(it, second_from_first=True)[1], at=1000)


@gives("acted_against_verdict")
def an_item_rejected_and_then_its_list_approved(it):
    forms, decisions, listed = it.batch()
    it.review(decisions[0], forms[0], says="rejected")
    it.act(listed, it.review(listed, *forms, at=500, seconds=1000, by=SECOND), at=1600)


@gives("acted_against_verdict")
def an_override_sent_after_it_was_withdrawn(it):
    decision = it.decide()
    override = it.review(decision, says=APPROVE)
    it.review(decision, at=500, by=SECOND)
    it.act(override, at=900)


@gives()
def an_override_countersigned_and_sent(it):
    override = it.review(it.decide(), says=APPROVE)
    it.review(override, at=500, by=SECOND)
    it.act(override, at=900)


@gives("no_source_opened")
def only_the_model_version_opened(it):
    model = it.load("model", type="model_version")
    it.review(it.decide(it.form, model), model)


@gives("no_source_opened")
def only_the_form_of_an_item_that_timed_out_opened(it):
    other = it.load("other")
    it.time_out(other)
    it.review(it.decide(), other)


@gives("no_source_opened")
def only_another_applicants_form_loaded_again(it):
    other = it.load("other")
    it.review(it.decide(other, name="second"), other, by=SECOND)
    it.review(it.decide(), it.recorder.source("screen", other.value))


@gives()
def the_form_loaded_again_for_the_reviewer(it):
    it.review(it.decide(), it.recorder.source("screen", it.form.value))


@gives()
def a_request_for_a_payslip_queued_and_the_review_taken_up_later(it):
    decision = it.decide()
    it.step(it.review(decision, seconds=40, says="need a payslip"), at=110, acts=False)
    it.act(it.review(decision, at=4000), at=5000)


@gives()
def a_step_that_only_explains(it):
    decision = it.decide()
    it.step(decision, at=6, supports=decision)
    it.act(it.review(decision), at=500)


@gives()
def items_reviewed_with_the_worklist_open(it):
    forms, decisions, listed = it.batch()
    for n, decision in enumerate(decisions):
        it.act(it.review(decision, listed, forms[n], at=60 + 400 * n), at=430 + 400 * n)


@gives()
def sent_by_the_reviewer(it):
    with it.recorder.action("send", it.review(it.decide()), agent=FIRST, **during(500)):
        pass


@gives("acted_before_review review_too_short")
def sent_by_the_reviewer_before_their_review(it):
    decision = it.decide()
    with it.recorder.action("send", decision, person=FIRST, **during(10)):
        pass
    it.review(decision)


@gives("review_too_short")
def sent_overridden_on_appeal_at_a_glance_and_sent_again(it):
    decision = it.decide()
    it.act(it.review(decision), at=500)
    it.act(it.review(decision, at=DAY, seconds=2, by=SECOND, says=APPROVE), at=DAY + 10)
    it.act(it.review(decision, at=2 * DAY, says=APPROVE), at=3 * DAY)


@gives("review_too_short")
def a_rejection_told_lifted_at_a_glance_and_paid_by_its_form(it):
    decision = it.decide()
    it.act(it.review(decision, says="rejected"), at=500)
    it.review(decision, at=DAY, seconds=2, by=SECOND)
    it.act(it.form, at=DAY + 10)


@gives(review_within="PT1H")
def a_rejection_told_lifted_after_the_deadline_and_paid(it):
    decision = it.decide()
    it.act(it.review(decision, says="rejected"), at=500)
    it.act(decision, it.review(decision, at=DAY, by=SECOND), at=2 * DAY)


@gives("review_too_short")
def two_appeals_heard_in_the_same_minutes(it):
    for n, lender in enumerate([it, it.other_case()]):
        decision = lender.decide()
        lender.act(lender.review(decision, at=60 + 400 * n), at=1000)
        lender.act(lender.review(decision, at=DAY, by=SECOND, says=APPROVE), at=2 * DAY)


@gives("verdict_unknown")
def told_put_on_hold_and_paid(it):
    decision = it.decide()
    it.act(it.review(decision), at=500)
    it.review(decision, at=DAY, by=SECOND, says="on hold")
    it.act(decision, at=2 * DAY)


def _ruled_and_crashed(it, decision, says, at):
    with suppress(OSError), it.recorder.review(decision, reviewer=SECOND, **during(at, 400)) as tab:
        tab.open(it.form)
        tab.output(says)
        raise OSError


@gives("acted_against_verdict")
def approved_rejected_in_a_review_that_then_crashed_and_sent(it):
    decision = it.decide()
    it.review(decision)
    _ruled_and_crashed(it, decision, "rejected", 500)
    it.act(decision, at=1000)


@gives("no_reviewer acted_before_review")
def approved_in_a_review_that_then_crashed_and_sent(it):
    decision = it.decide()
    _ruled_and_crashed(it, decision, "approved", 60)
    it.act(decision, at=1000)


@gives("review_too_short")
def only_a_rejection_in_a_review_that_then_crashed(it):
    _ruled_and_crashed(it, it.decide(), "rejected", 60)


@gives()
def an_appeal_reviewed_with_the_first_decision_open(it):
    first = it.decide()
    it.review(first, says="rejected")
    it.review(it.decide(at=DAY), it.form, first, at=DAY + 60, by=SECOND)


@gives("review_too_short")
def two_decisions_open_in_their_only_review(it):
    other = it.load("other")
    it.review(it.decide(), it.form, other, it.decide(other))


def _decided_and_crashed(it, count):
    with suppress(OSError), it.recorder.decision("decision", it.form, **during(0)) as step:
        outputs = [step.output(APPROVE) for _ in range(count)]
        raise OSError
    it.review(it.decide(at=10))
    return outputs


@gives()
def a_decision_that_crashed_after_its_output_and_was_retried(it):
    _decided_and_crashed(it, 1)


@gives("no_reviewer acted_before_review")
def the_output_of_a_crashed_attempt_sent(it):
    it.act(*_decided_and_crashed(it, 1), at=500)


@gives("no_reviewer")
def a_batch_that_crashed_and_was_continued(it):
    _decided_and_crashed(it, 2)


def _crashed_step(it, name):
    decision = it.decide()
    with suppress(OSError), it.recorder.step(name, decision, **during(5)):
        raise OSError
    it.review(decision)


@gives()
def a_page_that_could_not_be_rendered(it):
    _crashed_step(it, "render")


@gives("acted_before_review review_too_short")
def a_letter_that_may_have_gone_before_its_step_crashed(it):
    _crashed_step(it, "letter")


def _paid_and_revoked(it):
    decision = it.decide()
    approval = it.review(decision)
    payment = it.act(approval, at=500)
    return approval, payment, it.review(decision, at=DAY, says="rejected")


@gives()
def a_payment_reversed_after_a_rejection(it):
    it.act(it.act(*_paid_and_revoked(it), it.form, at=2 * DAY), at=3 * DAY)


@gives("acted_against_verdict")
def a_payment_repeated_after_a_rejection(it):
    it.act(_paid_and_revoked(it)[1], at=2 * DAY)


@gives("acted_against_verdict")
def a_queued_letter_sent_with_its_rejection(it):
    decision = it.decide()
    it.act(it.step(decision, at=10, acts=False), it.review(decision, says="rejected"), at=500)


AS_OF = {"now": DAY, "pinned": True}


@gives(review_within="P3D", **AS_OF)
def as_of_a_night_before_the_review(it):
    it.act(it.review(it.decide(), at=2 * DAY), at=3 * DAY)


@gives("no_reviewer", **AS_OF)
def as_of_a_night_before_the_review_with_no_deadline(it):
    it.review(it.decide(), at=2 * DAY)


@gives("no_reviewer acted_before_review", review_within="P3D", **AS_OF)
def as_of_a_night_between_the_letter_and_the_review(it):
    decision = it.decide()
    it.act(decision, at=10)
    it.review(decision, at=2 * DAY)


@gives("review_too_short", **AS_OF)
def as_of_a_night_between_a_glance_and_the_review(it):
    decision = it.decide()
    it.review(decision, seconds=5, says="later")
    it.review(decision, at=2 * DAY)


@gives(**AS_OF)
def as_of_a_night_before_all_that_went_wrong(it):
    decision = it.decide()
    it.review(decision, says="rejected")
    it.act(decision, at=2 * DAY)
    it.act(it.form, at=2 * DAY)
    other = it.load("other")
    it.act(other, at=2 * DAY)
    it.decide(other, at=3 * DAY, name="second")


@gives("acted_against_verdict", **AS_OF)
def as_of_a_night_after_a_rejection_was_ignored(it):
    decision = it.decide()
    it.review(decision, says="rejected")
    it.act(decision, at=500)
    it.review(decision, at=2 * DAY, by=SECOND)


@gives(**AS_OF)
def as_of_a_night_between_an_override_at_a_glance_and_its_letter(it):
    decision = it.decide()
    it.act(it.review(decision), at=500)
    it.act(it.review(decision, at=600, seconds=2, by=SECOND, says=APPROVE), at=2 * DAY)


@gives("review_too_short", **AS_OF)
def as_of_a_night_between_a_glance_and_a_review_with_no_verdict(it):
    decision = it.decide()
    it.review(decision, seconds=5, says="later")
    it.review(decision, at=2 * DAY, says="done")


@gives(**AS_OF)
def as_of_a_night_before_a_second_case(it):
    it.review(it.decide())
    it.other_case().decide(at=2 * DAY)


@gives("nothing_examined", **AS_OF)
def as_of_a_night_before_any_decision(it):
    it.review(it.decide(at=2 * DAY), at=3 * DAY)


@pytest.mark.parametrize("workflow", gives.all)
def test_a_workflow_gets_its_verdict(workflow):
    assert_gets_its_codes(workflow)


@pytest.mark.parametrize(("now", "is_said"), [(DAY, True), (3 * DAY, False)])
def test_the_record_says_if_later_work_was_left_out(now, is_said):
    lender = Lender("main")
    lender.review(lender.decide(), at=2 * DAY, says="rejected")
    notes = lender.audited({"review_within": "P3D"}, now, pinned=True).notes
    assert any("were left out" in note for note in notes) == is_said


def test_a_verdict_counts_as_of_a_time_at_which_its_tab_was_still_open():
    recorder = new_recorder()
    with recorder.review(decide(recorder), reviewer=FIRST) as review:
        review.open("labs")
        recorder.clock.advance(360)
        review.approve()
        night = recorder.clock.now() + timedelta(seconds=10)
        recorder.clock.advance(360)
    recorder.seal()
    assert audit(plan_of([CHECK]), Settings(night, pinned=True)).checks[CHECK].passed


def test_a_later_part_may_have_been_timed_by_another_clock():
    recorder = new_recorder()
    with recorder.review(decide(recorder), reviewer=FIRST) as review:
        review.open("labs")
        recorder.clock.advance(360)
        review.approve()
    recorder.seal()
    early = recorder.clock.now() - timedelta(seconds=1)
    with (
        Recorder.resume("case", key=KEY, clock=recorder.clock) as later,
        later.action("send", "decision", start=early),
    ):
        pass
    assert audited([CHECK]) == {}


def test_one_recorders_clock_excuses_no_action_just_before_the_verdict():
    recorder = new_recorder()
    decision = decide(recorder)
    with recorder.review(decision, reviewer=FIRST) as review:
        review.open("labs")
        recorder.clock.advance(360)
        with recorder.action("send", decision):
            recorder.clock.advance(1)
        review.approve()
    recorder.seal()
    assert audited([CHECK]) == {CHECK: {"acted_before_review"}}
