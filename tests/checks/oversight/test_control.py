"""Verdicts, actions, drafts, exemptions and deadlines: did a person control the outcome?"""

import cProfile
from datetime import timedelta
from functools import partial

import pytest

from tests.checks.oversight import test_check, test_reruns
from tests.checks.oversight.test_check import (
    CHECK,
    NORMAL_EXEMPT,
    ONLY_CRITICAL,
    activity,
    classed,
    same,
    second_decision,
    short,
    times,
    undecided,
    unreviewed,
)
from tests.checks.tables import assert_caught, assert_covers_every_code, assert_passes, cases
from tests.world import NOW, START, World, audit_worlds, codes, run_check, statement

AFTERWARDS = {"require": ["person", "time", "source"]}
APPROVAL = {"require": "approval"}
WAIVER = {"check": CHECK, "owner": "QA", "reason": "Pilot", "expires": "2999-01-01"}
NURSE = ":nurse a prov:Person ."
TOGETHER = ":physician, :sensor"


def step(name, start, used=":advice", more=""):
    return activity(name, start, start + 1, used, ":sensor") + more


def sending(start, used=":advice", more=""):
    return lambda w: w.add(step("send", start, used, more))


def ruled(word, then=same):
    return lambda w: then(w.swap('"approved"', f'"{word}"'))


def second_review(start, end, word, used=":advice, :scan", agent=":nurse"):
    verdict = f':v2 prov:wasGeneratedBy :r2 ; lt:verdict "{word}" .'
    return NURSE + activity("r2", start, end, used, agent) + verdict


def refined(world, used=":advice"):
    """A second deciding step, whose output is the one that is reviewed."""
    return world.swap(":advice, :scan", ":final, :scan").add(
        activity("refine", 70, 80, used, ":model") + ":final prov:wasGeneratedBy :refine ."
    )


def cannot_show(what, then=same):
    return lambda w: then(w).add(f':decide lt:cannotShow "{what}" .')


def never_reviewed(world):
    return world.graph(world.graphs["main"].partition(":review a ")[0])


def as_patient(world):
    return world.swap('prov:Agent ; :role "physician_oversight"', 'prov:Person ; :role "patient"')


def routine(count, reviewed):
    worlds = [classed(World(n), '"normal"') for n in range(1, count + 1)]
    return lambda w: [
        w,
        *worlds[:reviewed],
        *map(never_reviewed_but_normal, range(reviewed + 1, count + 1)),
    ]


def never_reviewed_but_normal(number):
    return classed(never_reviewed(World(number)), '"normal"')


BREAKS = {
    "exempt by one name of only_when, with the other missing": (
        "no_reviewer",
        lambda w: classed(never_reviewed(w), '"normal"'),
        {"only_when": {"ex:class": ["critical"], "ex:ward": ["icu"]}},
    ),
    "a failed attempt, and a marked action before it": (
        "decision_not_found action_unlinked",
        lambda w: sending(12, ":findings", ':send lt:acts true . :decide lt:failed "Timeout" .')(
            never_reviewed(w).swap(":advice prov:wasGeneratedBy :decide .", "")
        ),
    ),
    "a marked action with no input, before a decision with no usable time": (
        "time_missing acted_before_review",
        lambda w: sending(70, "", ":send lt:acts true .")(
            w.swap(":decide prov:startedAtTime @20 ; prov:endedAtTime @60 .", "")
        ),
        APPROVAL,
    ),
    "a marked action before any decision": (
        "action_unlinked",
        sending(5, ":scan", ":send lt:acts true ."),
    ),
    "sent early by software and a clerk": (
        "acted_before_review",
        sending(
            70,
            more=':send prov:wasAssociatedWith :clerk . :clerk a prov:Person ; :role "clerk" . :sensor a prov:SoftwareAgent .',
        ),
        APPROVAL,
    ),
    "sent after a rejection by software and the reviewer": (
        "action_unmarked",
        ruled("rejected", lambda w: w.add(activity("job", 600, 601, ":advice", TOGETHER))),
    ),
    "sent by software and the reviewer, with no other review": (
        "action_unmarked",
        lambda w: never_reviewed(w).add(activity("send", 100, 500, ":advice, :scan", TOGETHER)),
    ),
    "sent early by the reviewer alone": (
        "action_unmarked",
        lambda w: w.add(activity("job", 70, 71, ":advice") + ':job rdfs:label "Email result" .'),
    ),
    "a copy of the decision sent early": (
        "acted_before_review",
        sending(
            70, ":copy", "".join(f':{it} :contentHash "{"c" * 64}" .' for it in ("advice", "copy"))
        ),
        APPROVAL,
    ),
    "sent before the review": ("acted_before_review review_too_short", sending(70)),
    "sent with no review": (
        "acted_before_review",
        lambda w: sending(70)(never_reviewed(w)),
        APPROVAL,
    ),
    "sent just before the verdict": ("acted_before_review", sending(497)),
    "sent a moment early, with exact clocks": (
        "acted_before_review",
        sending(499.9),
        {"clock_tolerance": 0},
    ),
    "sent a second before a review of no length": (
        "acted_before_review",
        lambda w: sending(99)(times(100, 100)(w)),
        APPROVAL,
    ),
    "the rationale sent early": (
        "acted_before_review",
        sending(70, ":why", ":why prov:wasGeneratedBy :decide ; lt:supports :advice ."),
        APPROVAL,
    ),
    "sent from a queue": (
        "acted_before_review",
        sending(
            80,
            ":ticket",
            step("queue", 70) + ":queue lt:acts false . :ticket prov:wasGeneratedBy :queue .",
        ),
        APPROVAL,
    ),
    "a step that was only told by the deciding one": (
        "acted_before_review",
        sending(70, "", ":send prov:wasInformedBy :decide ."),
        APPROVAL,
    ),
    "a marked action that names no input": (
        "acted_before_review",
        sending(70, "", ":send lt:acts true ."),
        APPROVAL,
    ),
    "a marked action whose letter the reviewer opened": (
        "acted_before_review",
        sending(
            70,
            more=":send lt:acts true . :letter prov:wasGeneratedBy :send . :review prov:used :letter .",
        ),
        APPROVAL,
    ),
    "a step with one output for the reviewer and one for the world": (
        "acted_before_review",
        sending(70, more=":send prov:generated :page, :letter . :review prov:used :page ."),
        APPROVAL,
    ),
    "a letter that only the patient opened": (
        "acted_before_review",
        sending(
            70,
            more=':letter prov:wasGeneratedBy :send . :pat a prov:Person ; :role "patient" .'
            + activity("view", 80, 90, ":letter", ":pat"),
        ),
        APPROVAL,
    ),
    "a step that decides and acts": (
        "acted_before_review",
        lambda w: w.add(":decide lt:acts true ."),
        APPROVAL,
    ),
    "an observer that the spec names": (
        "acted_before_review",
        sending(70, more=':send :role "audit" .'),
        APPROVAL | {"actions": "send"},
    ),
    "a misspelt action": (
        "action_unknown",
        sending(70, more=':send :role "audit" .'),
        {"actions": "sned"},
    ),
    "sent after a rejection": ("acted_against_verdict", ruled("Rejected", sending(600))),
    "the original sent after an override": (
        "acted_against_verdict",
        ruled("overridden", sending(600, ":advice, :verdict")),
    ),
    "a later action against the verdict": (
        "acted_against_verdict",
        ruled("rejected", sending(600, ":verdict", step("later", 700))),
    ),
    "approved, rejected by another, and the approval sent": (
        "acted_against_verdict",
        sending(1100, ":verdict", second_review(600, 1000, "rejected")),
    ),
    "sent between a rejection and its appeal": (
        "acted_against_verdict",
        ruled("rejected", sending(550, more=second_review(600, 1000, "approved"))),
    ),
    "the override countersigned, and the original sent": (
        "acted_against_verdict",
        ruled("overridden", sending(700, more=second_review(600, 620, "approved", ":verdict"))),
    ),
    "the first of two overrides sent": (
        "acted_against_verdict",
        ruled("overridden", sending(1100, ":verdict", second_review(600, 1000, "overridden"))),
    ),
    "a rejection overturned at a glance": (
        "review_too_short",
        ruled("rejected", sending(700, more=second_review(600, 605, "approved"))),
    ),
    "a rejection overturned with no source": (
        "no_source_opened",
        ruled("rejected", sending(1100, more=second_review(600, 1000, "approved", ":advice"))),
    ),
    "two verdicts on one output": (
        "acted_against_verdict",
        sending(600, more=':verdict lt:verdict "no" .'),
    ),
    "an exempt decision sent after its rejection": (
        "acted_against_verdict",
        ruled("rejected", lambda w: sending(600)(classed(w, '"normal"'))),
        NORMAL_EXEMPT,
    ),
    "a review with no verdict": ("verdict_unknown", lambda w: sending(600)(undecided(w))),
    "a word that policy lacks": ("verdict_unknown", ruled("escalated", sending(600))),
    "a verdict on another decision": (
        "verdict_unknown",
        lambda w: sending(900)(second_decision(w).swap("@500", "@800")).add(
            ":review prov:used :advice2 . :verdict lt:verdictOn :advice2 ."
        ),
    ),
    "a second look after the verdict": (
        "review_too_short",
        lambda w: short(w).add(activity("again", 90000, 90400, ":advice")),
    ),
    "a second verdict after the first was used": (
        "review_too_short",
        lambda w: sending(
            400, ":verdict", second_review(90000, 90400, "approved", agent=":physician")
        )(short(w)),
        AFTERWARDS,
    ),
    "a verdict given early in a long review": (
        "review_too_short",
        lambda w: w.add(":verdict prov:generatedAtTime @108 ."),
    ),
    "a source opened after the verdict": (
        "no_source_opened",
        lambda w: w.add(
            ":verdict prov:generatedAtTime @450 . :review prov:wasInformedBy :open ."
            + activity("open", 460, 500, ":scan")
        ),
    ),
    "a tab left open": ("review_left_open", times(100, 28900)),
    "a lower maximum": ("review_left_open", same, {"max_review_seconds": 399}),
    "a review that ends after its sealing": (
        "review_in_future",
        lambda w: w.set("created_at", w.time(400)),
    ),
    "a patient": ("reviewer_unknown", as_patient),
    "a reviewer with no name": (
        "reviewer_unknown",
        lambda w: w.add(":physician lt:unidentified true ."),
    ),
    "a reviewer who is software in the next bundle": (
        "no_reviewer",
        lambda w: [
            w,
            World(1).swap(":physician", ":nurse").add(":physician a prov:SoftwareAgent ."),
        ],
    ),
    "another case's record": (
        "no_source_opened",
        lambda w: (
            second_decision(w, ":chart")
            .swap(":advice, :scan", ":advice, :chart")
            .add(activity("r2", 600, 1000, ":advice2, :chart"))
        ),
    ),
    "a page made from another case's record": (
        "no_source_opened",
        lambda w: (
            second_decision(w, ":chart")
            .swap(":advice, :scan", ":advice, :page")
            .add(
                ":page prov:wasDerivedFrom :chart ." + activity("r2", 600, 1000, ":advice2, :chart")
            )
        ),
    ),
    "a decision after the named one": (
        "no_reviewer",
        lambda w: second_decision(w, ":advice"),
        {"decision": "advice"},
    ),
    "a re-run of the named step": (
        "no_reviewer",
        lambda w: w.swap('"decision"', '"helper"').add(
            step("decide-2", 600, ":findings", ":again prov:wasGeneratedBy :decide-2 .")
        ),
        {"ai_activity": "decide"},
    ),
    "a batch, of which the spec names the first": (
        "no_reviewer",
        lambda w: w.add(":advice-2 prov:wasGeneratedBy :decide ."),
        {"decision": "advice"},
    ),
    "a draft that was sent": ("acted_before_review", lambda w: sending(65)(refined(w)), APPROVAL),
    "two outputs that support each other": (
        "no_reviewer",
        lambda w: w.add(
            ":a prov:wasGeneratedBy :decide ; lt:supports :b . :b prov:wasGeneratedBy :decide ; lt:supports :a ."
        ),
    ),
    "a fallback after a failed attempt": (
        "decision_not_found",
        lambda w: w.graph(
            activity("try", 0, 5, ":scan", ":model")
            + ':try :role "decision" ; lt:failed "TimeoutError" .'
            + step("send", 9, ":scan")
        ),
    ),
    "a person's own decision": (
        "decision_not_found",
        lambda w: w.swap("prov:SoftwareAgent", "prov:Person"),
    ),
    "a pause": ("review_time_unknown", lambda w: w.add(":review lt:timeIsUpperBound true .")),
    "a pause that is too short": (
        "review_too_short",
        lambda w: short(w).add(":review lt:timeIsUpperBound true ."),
    ),
    "a review with only an end": (
        "review_time_unknown",
        cannot_show("times", lambda w: w.swap("prov:startedAtTime @100 ;", "")),
    ),
    "no record of sources": (
        "source_unknown",
        cannot_show("sources", lambda w: w.swap(":advice, :scan", ":advice")),
    ),
    "no record of actions": ("action_unknown", cannot_show("actions")),
    "a lost part beside an approved action": (
        "action_unknown",
        cannot_show("lost_actions", sending(600)),
    ),
    "no record of reviews": (
        "reviewer_unknown verdict_unknown",
        cannot_show("reviews", lambda w: sending(70)(never_reviewed(w))),
    ),
    "no review, where only time is required": (
        "review_too_short",
        never_reviewed,
        {"require": "time"},
    ),
    "no review, where only a source is required": (
        "no_source_opened",
        never_reviewed,
        {"require": "source"},
    ),
    "overdue": ("no_reviewer", never_reviewed, {"review_within": "PT4H"}),
    "not yet due, but sent": (
        "no_reviewer acted_before_review",
        lambda w: sending(70)(never_reviewed(w)),
        {"review_within": "P365D"},
    ),
    "a decision dated in the future": (
        "no_reviewer",
        lambda _: never_reviewed(World(0, NOW + timedelta(days=1))),
        {"review_within": "PT4H"},
    ),
    "a value that is not exempt": (
        "no_reviewer",
        lambda w: classed(unreviewed(w), '"high"'),
        NORMAL_EXEMPT,
    ),
    "one exempt value of two": (
        "no_reviewer",
        lambda w: classed(unreviewed(w), '"normal"', '"high"'),
        NORMAL_EXEMPT,
    ),
    "a number with another sign": (
        "no_reviewer",
        lambda w: classed(unreviewed(w), "-1"),
        {"exempt_when": {"ex:class": 1}},
    ),
    "too small a sample": ("sample_too_small", routine(11, 1), NORMAL_EXEMPT | {"sample": 0.1}),
    "a misspelt value in only_when": (
        "nothing_to_review",
        lambda w: [classed(w, '"critical"'), classed(unreviewed(World(1)), '"declined"')],
        {"only_when": {"ex:class": ["critical", "decline"]}},
    ),
}

ORDINARY = {
    "a review begun, and not yet due": (short, {"review_within": "P365D"}),
    "a full review in time, and another look after the deadline": (
        lambda w: undecided(w).add(activity("again", 90000, 90100, ":advice")),
        {"review_within": "PT4H"},
    ),
    "a long review with no source beside a glance with one, where none is required": (
        lambda w: w.swap(":advice, :scan", ":advice").add(second_review(600, 603, "approved")),
        {"require": ["person", "time"]},
    ),
    "approved, then sent": sending(600, ":advice, :verdict"),
    "sent as the verdict is given": sending(500),
    "sent by a clock that is 200 ms behind": lambda w: sending(399.8)(times(100, 400)(w)),
    "reviewed by a clock that is 200 ms behind": times(59.8, 359.8),
    "rejected, and nothing sent": ruled("rejected"),
    "rejected, and the applicant told": ruled("rejected", sending(600, ":verdict")),
    "rejected by two, and the applicant told": ruled(
        "rejected", sending(1100, ":verdict", second_review(600, 1000, "rejected"))
    ),
    "the second of two overrides sent": ruled(
        "overridden", sending(1100, ":v2", second_review(600, 1000, "overridden"))
    ),
    "the override sent": ruled("overridden", sending(600, ":verdict")),
    "approved on appeal, then sent": ruled(
        "rejected", sending(1100, more=second_review(600, 1000, "approved"))
    ),
    "a glance, a full review, then sent": lambda w: sending(
        1100, more=second_review(600, 1000, "approved")
    )(short(w)),
    "a change of mind before anything is done": lambda w: ruled(
        "rejected", sending(1100, more=second_review(600, 1000, "approved", agent=":physician"))
    )(short(w)),
    "queued before the review": sending(70, more=":send lt:acts false ."),
    "logged before the review": sending(70, more=':send :role "Audit-Log" .'),
    "a page prepared for the reviewer in two steps": lambda w: w.add(
        step("page", 70, more=":html prov:wasGeneratedBy :page .")
        + step("print", 80, ":html")
        + ":pdf prov:wasGeneratedBy :print . :review prov:used :pdf ."
    ),
    "a receipt sent before the decision": sending(5, ":scan"),
    "a review by a doctor in a tool": lambda w: w.add(":review prov:wasAssociatedWith :sensor ."),
    "sent after an approval by software and the reviewer": lambda w: w.add(
        activity("send", 600, 601, ":advice", TOGETHER)
    ),
    "looks in a tool before the review": lambda w: w.add(
        activity("view", 70, 71, ":advice", TOGETHER)
        + activity("job", 72, 73, ":advice", TOGETHER)
        + activity("part", 100, 200, ":advice", TOGETHER)
        + activity("alone", 74, 75, ":advice")
        + ":job lt:acts false . :review prov:wasInformedBy :part ."
    ),
    "the only review done in a tool, with no verdict": lambda w: never_reviewed(w).add(
        activity("job", 100, 500, ":advice, :scan", TOGETHER)
    ),
    "a release that is itself the verdict": lambda w: w.swap(":review", ":release"),
    "reviewed after acting, where that is allowed": (sending(70), AFTERWARDS),
    "no source, where none is required": (
        lambda w: w.swap(":advice, :scan", ":advice"),
        {"require": ["person", "time"]},
    ),
    "a quick approval by someone unnamed": (
        lambda w: sending(600)(short(w)).add(":physician lt:unidentified true ."),
        APPROVAL,
    ),
    "a review with only an end, where no time is required": (
        cannot_show("times", lambda w: sending(600)(w.swap("prov:startedAtTime @100 ;", ""))),
        {"require": ["person", "approval"]},
    ),
    "a draft that was refined": refined,
    "a draft, a critique and a refinement": lambda w: refined(w, ":critique").add(
        step("criticise", 62, more=":critique prov:wasGeneratedBy :criticise .")
    ),
    "a draft that the reviewer looked back at": lambda w: sending(600, ":verdict")(refined(w)).add(
        ":review prov:used :advice . :verdict lt:verdictOn :final ."
    ),
    "a chain of deciding roles": lambda w: w.swap('"sensor"', '"classifier"'),
    "a rationale": lambda w: w.add(
        ":why prov:wasGeneratedBy :decide ; lt:supports :advice . :review prov:used :why ."
    ),
    "one service that decides and sends": lambda w: w.add(
        activity("send", 600, 601, ":advice", ":model") + ':send :role "sending" .'
    ),
    "a failed attempt": lambda w: w.add(
        activity("try", 11, 15, ":findings", ":model") + ':try lt:failed "TimeoutError" .'
    ),
    "a doctor in a deciding role": lambda w: w.swap(
        'prov:Agent ; :role "physician_oversight"', 'prov:Person ; :role "decision_maker"'
    ),
    "a patient's look beside a doctor's review": lambda w: w.add(
        ':pat a prov:Person ; :role "patient" .' + activity("view", 600, 700, ":advice", ":pat")
    ),
    "the sources read before the AI ran": lambda w: w.add(activity("round", -900, -800, ":scan")),
    "the sources open while the AI ran": lambda w: w.add(activity("round", 0, 90, ":scan")),
    "an item reviewed while its batch runs": lambda w: w.swap("@60", "@9000").add(
        ":advice prov:generatedAtTime @30 ."
    ),
    "a verdict after six minutes in a tab left open": lambda w: times(100, 28900)(w).add(
        ":verdict prov:generatedAtTime @460 ."
    ),
    "a higher maximum": (times(100, 28900), {"max_review_seconds": 30000}),
    "a wider tolerance": (times(50, 500), {"clock_tolerance": 10}),
    "not yet due": (never_reviewed, {"review_within": "P365D"}),
    "sent and not yet due, where review may follow": (
        lambda w: sending(70)(never_reviewed(w)),
        AFTERWARDS | {"review_within": "P365D"},
    ),
    "exempt and sent": (
        lambda w: sending(70)(classed(never_reviewed(w), '"Normal"')),
        NORMAL_EXEMPT,
    ),
    "exempt by a fact": (
        lambda w: never_reviewed(w).payload(statement("credit_decision", "approve")),
        {"exempt_when": {"credit_decision": "approve"}},
    ),
    "exempt by a boolean": (
        lambda w: never_reviewed(w).payload(statement("oversight_required", False)),
        {"exempt_when": {"oversight_required": False}},
    ),
    "a tenth sampled": (routine(10, 1), NORMAL_EXEMPT | {"sample": 0.1}),
    "a quiet night, with both lists given": (
        lambda w: classed(unreviewed(w), '"normal"'),
        ONLY_CRITICAL | NORMAL_EXEMPT,
    ),
}


@cases(BREAKS)
def test_a_break_is_caught(case):
    assert_caught(CHECK, case)


@cases(ORDINARY)
def test_ordinary_work_passes(case):
    assert_passes(CHECK, case)


def test_every_code_has_a_break():
    recorded = {case.id: (" ".join(case.values[0][1]),) for case in test_reruns.gives.all}
    assert_covers_every_code(CHECK, test_check.BREAKS | BREAKS | recorded)


def test_an_action_with_no_time_is_a_doubt():
    result = run_check(CHECK, World().add(":send prov:used :advice ."))
    assert (result.outcome, codes(result)) == ("unproven", {"time_missing", "acted_before_review"})


def test_a_tab_left_open_takes_no_time_from_another_case():
    result = run_check(CHECK, [times(100, 28900)(World()), World(1, START)])
    assert [(it.code, it.bundle) for it in result.findings] == [("review_left_open", "runs/0")]


@pytest.mark.parametrize(
    ("code", "change", "remaining"),
    [
        (
            "time_without_zone",
            times("2026-03-02T09:02:00", "2026-03-02T09:02:05"),
            "review_too_short",
        ),
        ("time_malformed", times(100, "later"), "review_too_short"),
        ("reviewer_unknown", lambda w: as_patient(short(w)), "review_too_short"),
        ("no_reviewer", lambda w: sending(70)(never_reviewed(w)), "acted_before_review"),
        ("verdict_unknown", lambda w: sending(600)(undecided(short(w))), "review_too_short"),
    ],
)
def test_a_waiver_covers_its_own_finding_only(code, change, remaining):
    result = run_check(CHECK, change(World()), waivers=[WAIVER | {"code": code}])
    assert {it.code for it in result.findings if it.waiver is None} == {remaining}


def test_waiving_zones_passes_a_full_review():
    world = times("2026-03-02T09:02:00", "2026-03-02T09:12:00")(World())
    assert (
        run_check(CHECK, world, waivers=[WAIVER | {"code": "time_without_zone"}]).outcome
        == "waived"
    )


def test_a_decision_is_pending_until_it_is_due():
    def at(seconds):
        settings = {"now": START + timedelta(seconds=seconds)}
        return run_check(
            CHECK, never_reviewed(World()), {"review_within": "PT1H"}, settings=settings
        )

    assert (at(3659).outcome, at(3659).evidence["decisions_pending"]) == ("pass", 1)
    assert codes(at(3660)) == {"no_reviewer"}


def test_the_record_says_what_was_not_required_and_what_was_exempt():
    record = audit_worlds(routine(3, 0)(World()), {CHECK: AFTERWARDS | NORMAL_EXEMPT})
    assert record.checks[CHECK].evidence["exempt_by_value"] == {"ex:class is normal": 3}
    assert record.notes == [
        "These parts of oversight were not required: approval.",
        "3 decisions were exempt from review, because ex:class is normal.",
    ]


def test_unmarked_outputs_that_split_a_review_get_advice():
    world = World().add(":why prov:wasGeneratedBy :decide . :review prov:used :why .")
    assert all("name it with `decision`" in it.message for it in run_check(CHECK, world).findings)
    assert run_check(CHECK, world, {"decision": "advice"}).passed


def test_an_overlay_adds_a_verdict_word_and_an_observing_role(tmp_path):
    (tmp_path / "policy.yaml").write_text(
        "verdicts: {approved: freigegeben}\nroles: {observing: metrics}"
    )
    world = ruled("freigegeben", sending(600, more=step("count", 70) + ':count :role "metrics" .'))(
        World()
    )
    assert not run_check(CHECK, world).passed
    assert run_check(CHECK, world, policy="policy.yaml").passed


def running_list(count, verdicts):
    lines = [":model a prov:SoftwareAgent ; :role 'decision' . :physician a prov:Person ."]
    for n in range(count):
        at = 400 * n
        lines += [
            activity(f"d{n}", at, at + 1, f":s{n}", ":model")
            + f":o{n} prov:wasGeneratedBy :d{n} .",
            step(f"add{n}", at + 2, f":o{n}, :list{n}")
            + f":list{n + 1} prov:wasGeneratedBy :add{n} .",
            activity(f"r{n}", at + 10, at + 320, f":list{n + 1}, :s{n}"),
            f':v{n} prov:wasGeneratedBy :r{n} ; lt:verdict "approved" .' * verdicts,
        ]
    return World().graph("\n".join(lines))


def rejections_from_a_worklist(count):
    lines = [":model a prov:SoftwareAgent ; :role 'decision' . :physician a prov:Person ."]
    for n in range(count):
        lines += [
            activity(f"d{n}", 0, 1, f":s{n}", ":model") + f":o{n} prov:wasGeneratedBy :d{n} .",
            activity(f"r{n}", 400 * n + 10, 400 * n + 320, f":o{n}, :list, :s{n}"),
            f':v{n} prov:wasGeneratedBy :r{n} ; lt:verdict "no" ; lt:verdictOn :o{n} .',
            step(f"tell{n}", 400 * n + 330, f":v{n}") + f":list prov:hadMember :o{n} .",
        ]
    return World().graph("\n".join(lines))


@pytest.mark.parametrize(
    "world",
    [
        partial(running_list, verdicts=False),
        partial(running_list, verdicts=True),
        rejections_from_a_worklist,
    ],
)
def test_the_work_on_a_list_grows_no_faster_than_the_list(world):
    def calls(count):
        bundle, profile = world(count).bundle(), cProfile.Profile()
        result = profile.runcall(run_check, CHECK, bundle)
        assert (result.outcome, result.examined) == ("pass", count)
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(320) < 4.5 * calls(80)
