"""Graphs as other tools write them: with gaps, odd links, and more than one clock."""

from datetime import timedelta

from tests.checks.oversight.test_check import (
    CHECK,
    NORMAL_EXEMPT,
    activity,
    classed,
    opening,
    same,
    second_decision,
    short,
    times,
    undecided,
)
from tests.checks.oversight.test_control import (
    AFTERWARDS,
    APPROVAL,
    NURSE,
    cannot_show,
    never_reviewed,
    refined,
    ruled,
    second_review,
    sending,
    step,
)
from tests.checks.tables import cases
from tests.world import NOW, START, World, codes, run_check

EARLY, AGAINST = "acted_before_review", "acted_against_verdict"
SHORT, UNTIMED = "review_too_short", "review_time_unknown"
PERSON, BY_THE_HOUR = {"require": "person"}, {"review_within": "PT1H"}
NOT_YET_DUE = {"review_within": "P365D"}
PATIENT = ':pat a prov:Person ; :role "patient" .'
WAIT = ":review lt:timeIsUpperBound true ."
FORMAT_1_LAB = ':run lt:formatVersion "1" ; lt:logHead "h" ; lt:simulated true .'


def adding(*turtle, to=same):
    return lambda w: to(w).add(" ".join(turtle))


def dropping(text, of=same):
    return lambda w: of(w).swap(text, "")


def marked(name, start, used):
    return step(name, start, used, f":{name} lt:acts true .")


def made(entity, by, more=""):
    return f":{entity} prov:wasGeneratedBy :{by} {more} ."


def verdict(entity, by, word="approved", more=""):
    return made(entity, by, f'; lt:verdict "{word}" {more}')


def decision(number, used, start=20):
    deciding = activity(f"decide{number}", start, start + 1, used, ":model")
    return deciding + made(f"advice{number}", f"decide{number}")


def ruling(name, start, used, word="approved", by=":nurse", more=""):
    return (
        NURSE + activity(name, start, start + 400, used, by) + verdict(f"v{name}", name, word, more)
    )


def failed(name, start):
    return activity(name, start, start + 1, ":scan", ":model") + f":{name} lt:failed true ."


def beside_a_good_case(*turtle):
    return lambda w: [w, World(1).graph(':model :role "decision" .' + " ".join(turtle))]


def ago(seconds):
    return World(0, NOW - timedelta(seconds=seconds))


NO_TIMES = dropping(":review prov:startedAtTime @100 ; prov:endedAtTime @500 .")
SOURCELESS = dropping(", :scan")
SECOND_REVIEWED = decision(2, ":chart") + ruling("r", 1000, ":advice2, :chart")
SECOND_REJECTED = decision(2, ":chart") + ruling("r", 100, ":advice2, :chart", "rejected")
EXEMPT_SECOND = decision(2, ":chart") + ':advice2 ex:class "normal" .'
LEFT_OPEN = dropping(' ; lt:verdict "approved"', times(1000, 30000))


def hashed(*entities, letter="c"):
    return "".join(f':{it} :contentHash "{letter * 64}" .' for it in entities)


DECISIONS = {
    "named, with no maker and no roles": (
        "",
        lambda w: w.graph(
            ":advice a prov:Entity ; prov:generatedAtTime @5 . :physician a prov:Person ."
            + activity("review", 100, 500, ":advice, :scan")
        ),
        {"decision": "advice"},
    ),
    "a named re-run": ("", lambda w: w.swap(":advice", ":advice-2"), {"decision": "advice-2"}),
    "a named output that claims to support another": (
        "no_reviewer",
        adding(made("b", "decide", "; lt:supports :advice")),
        {"decision": ["advice", "b"]},
    ),
    "an output that supports a source": (
        "no_reviewer",
        adding(made("b", "decide", "; lt:supports :scan")),
    ),
    "a person's own decision beside the AI's": (
        "",
        adding(activity("own", 0, 9, ":scan"), ':own :role "decision" .', made("b", "own")),
    ),
    "a deciding step that acts on the one before": (
        EARLY,
        adding(decision(2, ":advice", 70), ':decide2 lt:acts true . :advice2 ex:class "normal" .'),
        APPROVAL | NORMAL_EXEMPT,
    ),
    "a deciding step that acts on the one before, after its verdict": (
        "",
        adding(decision(2, ":advice", 600), ':decide2 lt:acts true . :advice2 ex:class "normal" .'),
        APPROVAL | NORMAL_EXEMPT,
    ),
    "a draft refused by a review that names no subject": (
        "no_reviewer",
        ruled("rejected", adding(decision(2, ":advice", 600), ':advice2 ex:class "normal" .')),
        NORMAL_EXEMPT,
    ),
    "a draft that was only open while another decision was refused": (
        "",
        ruled(
            "rejected",
            adding(
                decision(2, ":chart"),
                decision(3, ":advice2", 600),
                ':advice3 ex:class "normal" .',
                ":review prov:used :advice2 . :verdict lt:verdictOn :advice .",
            ),
        ),
        NORMAL_EXEMPT,
    ),
    "attempts that all failed, with a step between them": (
        "",
        beside_a_good_case(failed("a", 0), step("wait", 5, ":scan"), failed("b", 10)),
    ),
    "a step before a failed attempt, and a fallback after it": (
        "decision_not_found",
        beside_a_good_case(step("load", 0, ":scan"), failed("a", 5), step("b", 9, ":scan")),
    ),
    "a failed attempt, and a step with no time": (
        "decision_not_found",
        beside_a_good_case(failed("a", 5), ":b prov:used :scan ."),
    ),
    "a stamped decision whose step runs backwards": (
        "time_contradictory",
        lambda w: w.swap("@60", "@15").add(":advice prov:generatedAtTime @30 ."),
    ),
    "exempt by its outcome": (
        "",
        adding(':advice lt:outcome "Low risk" .', to=never_reviewed),
        {"exempt_when": {"outcome": "low_risk"}},
    ),
    "exempt by one of two names": (
        "no_reviewer",
        lambda w: classed(never_reviewed(w), '"normal"'),
        {"exempt_when": {"ex:class": "normal", "ex:ward": "day"}},
    ),
    "a sample that was a glance": (
        "sample_too_small",
        lambda w: classed(short(w), '"normal"'),
        NORMAL_EXEMPT | {"sample": 1},
    ),
    "a sample reviewed after acting": (
        "",
        lambda w: sending(70)(classed(w, '"normal"')),
        NORMAL_EXEMPT | {"sample": 1},
    ),
    "a sample that nobody took, where only approval is required": (
        "sample_too_small",
        lambda w: classed(never_reviewed(w), '"normal"'),
        NORMAL_EXEMPT | APPROVAL | {"sample": 1},
    ),
}

ACTIONS = {
    "a rationale from elsewhere, sent early": (
        EARLY,
        sending(70, ":why", ":why lt:supports :advice ."),
        APPROVAL,
    ),
    "a letter that names the decision where its step does not": (
        AGAINST,
        ruled(
            "rejected",
            sending(600, ":scan", made("letter", "send", "; prov:wasDerivedFrom :advice")),
        ),
    ),
    "a new decision derived from one whose rejection was told": (
        "",
        ruled(
            "rejected",
            adding(
                marked("tell", 600, ":verdict"),
                decision(2, ":scan", 700),
                ":advice2 prov:wasDerivedFrom :advice .",
                ruling("r", 800, ":advice2, :scan"),
                marked("send", 1300, ":advice2"),
            ),
        ),
    ),
    "a copy that could be of either of two decisions": (
        "",
        lambda w: sending(600, ":copy")(w.swap("#advice", f'"{"c" * 64}"')).add(
            SECOND_REVIEWED + hashed("advice2", "copy")
        ),
    ),
    "a letter that the reviewer only posted": (
        EARLY,
        adding(
            step("job", 70),
            made("letter", "job"),
            activity("post", 600, 601, ":letter"),
            ":post lt:acts true .",
        ),
        APPROVAL,
    ),
    "a letter of which the reviewer saw only the log entry": (
        EARLY,
        adding(
            step("job", 70),
            made("letter", "job"),
            step("log", 80, ":letter"),
            ':log :role "audit" .',
            made("entry", "log"),
            ":review prov:used :entry .",
        ),
        APPROVAL,
    ),
    "a review in a tool, with the patient present": (
        "",
        adding(
            PATIENT, ":sensor a prov:SoftwareAgent . :review prov:wasAssociatedWith :sensor, :pat ."
        ),
    ),
    "an early action that names the scan, and a late one that names the decision": (
        EARLY,
        sending(600, more=marked("pay", 70, ":scan")),
        APPROVAL,
    ),
    "an early action that names the decision, and a late one that names the scan": (
        EARLY,
        sending(70, more=marked("pay", 600, ":scan")),
        APPROVAL,
    ),
    "an early action that names nothing, and a late one that names the scan": (
        EARLY,
        adding(marked("a", 70, ""), marked("b", 600, ":scan")),
        APPROVAL,
    ),
    "an action with no time that names only the scan": (
        f"time_missing {EARLY}",
        adding(":pay lt:acts true ; prov:used :scan ."),
        APPROVAL,
    ),
    "an action on a scan and a template that a rejected decision used too": (
        "",
        adding(
            SECOND_REJECTED,
            ":decide prov:used :form . :decide2 prov:used :form .",
            marked("pay", 600, ":scan, :form"),
        ),
    ),
    "an action on a scan that fed two approved decisions, beside a rejected one": (
        "",
        adding(
            SECOND_REJECTED,
            decision(3, ":scan"),
            ruling("s", 600, ":advice3, :scan"),
            marked("pay", 1100, ":scan"),
        ),
    ),
    "an action on two scans, between their decisions": (
        "",
        adding(
            decision(2, ":chart", 700),
            ruling("r", 1000, ":advice2, :chart"),
            marked("pay", 600, ":scan, :chart"),
        ),
    ),
    "a refund before a draft": (
        "action_unlinked",
        adding(marked("refund", 5, ":scan"), to=refined),
    ),
    "a refund before the decision, where approval is not required": (
        "",
        adding(marked("refund", 5, ":scan")),
        AFTERWARDS,
    ),
    "an action on the scan after a draft was criticised and refined": (
        "",
        lambda w: refined(w, ":note").add(
            step("job", 62) + made("note", "job") + marked("pay", 600, ":scan")
        ),
    ),
    "an action on the scan after one of a draft's two successors": (
        "",
        adding(
            decision(2, ":advice", 700),
            ruling("r", 800, ":advice2, :scan"),
            marked("pay", 600, ":scan"),
            to=refined,
        ),
    ),
    "an action on the scan between a rejection and its lifting": (
        "action_unlinked",
        ruled(
            "rejected", adding(marked("pay", 550, ":scan"), second_review(600, 1000, "approved"))
        ),
    ),
    "a named action beside a step that has no effect": (
        "",
        sending(600, more=step("queue", 70) + ":queue lt:acts false ."),
        {"actions": "send"},
    ),
    "a named action that has not happened, where every step is an action": (
        "",
        sending(600),
        {"actions": "pay"},
    ),
}

REVIEWS = {
    "a page made from the decision's scan": (
        "",
        lambda w: opening(w, ":page", ":page prov:wasDerivedFrom :scan ."),
    ),
    "a page made from two cases' records": (
        "",
        lambda w: opening(
            w, ":page", ":page prov:wasDerivedFrom :scan, :chart ." + SECOND_REVIEWED
        ),
    ),
    "a record that two cases share, loaded again": (
        "",
        lambda w: opening(w, ":page", hashed("page", "chart") + SECOND_REVIEWED).swap(
            "#scan", f'"{"c" * 64}"'
        ),
    ),
    "a review that broke off": ("no_reviewer", adding(":review lt:failed true .")),
    "a review with no verdict beside a failed attempt": ("", adding(failed("a", 5), to=undecided)),
    "one sitting as a patient, and one as a doctor": (
        "",
        adding(activity("view", 70, 80, ":advice"), ':view :role "patient" .'),
    ),
    "a patient's full review beside a doctor's glance": (
        "reviewer_unknown",
        adding(PATIENT, ruling("r", 600, ":advice, :scan", by=":pat"), to=short),
    ),
    "a patient's glance beside a doctor's": (
        SHORT,
        adding(PATIENT, activity("view", 70, 80, ":advice", ":pat"), to=short),
    ),
    "unnamed reviewers at once in two cases": (
        "",
        lambda w: [it.add(":physician lt:unidentified true .") for it in (w, World(1, START))],
        {"require": "time"},
    ),
    "an access to one decision's scan, in the review of another": (
        SHORT,
        lambda w: undecided(short(w)).add(
            decision(2, ":chart")
            + activity("r", 1000, 2000, ":advice2, :chart")
            + activity("open", 1000, 1400, ":scan")
            + ":r prov:wasInformedBy :open ."
        ),
    ),
    "a worklist open that holds an exempt decision too": (
        "",
        adding(
            EXEMPT_SECOND,
            ":list prov:hadMember :advice, :advice2 . :review prov:used :list . :verdict lt:verdictOn :advice .",
        ),
        NORMAL_EXEMPT,
    ),
    "a worklist open in an access of its own": (
        "",
        adding(
            EXEMPT_SECOND,
            ":list prov:hadMember :advice, :advice2 . :verdict lt:verdictOn :advice .",
            activity("open", 100, 500, ":list"),
            ":review prov:wasInformedBy :open .",
        ),
        NORMAL_EXEMPT,
    ),
    "a tab left open, with an access in it": (
        "review_left_open",
        adding(activity("open", 2000, 2400, ":scan"), to=LEFT_OPEN),
    ),
    "a tab left open, with a real sitting in it": (
        "",
        adding(activity("again", 2000, 2400, ":advice"), to=LEFT_OPEN),
    ),
    "the scan studied before a tab was left open": (
        "",
        adding(activity("open", 100, 500, ":scan"), to=LEFT_OPEN),
    ),
    "the scan studied after a tab was left open": (
        "",
        adding(activity("open", 31000, 31400, ":scan"), to=LEFT_OPEN),
    ),
    "two tabs left open, with an access in one": (
        "review_left_open",
        adding(
            activity("tab", 40000, 70000, ":advice"),
            activity("open", 2000, 2400, ":scan"),
            to=LEFT_OPEN,
        ),
    ),
    "a tab left open after the deadline": ("review_late", times(9000, 30000), PERSON | BY_THE_HOUR),
    "a long review with no source beside a glance with one": (
        SHORT,
        adding(
            NURSE,
            activity("also", 600, 603, ":advice, :scan", ":nurse"),
            to=lambda w: SOURCELESS(undecided(w)),
        ),
    ),
    "a glance beside a longer one": (SHORT, adding(second_review(600, 610, "approved"), to=short)),
    "a rejection told after a glance, and then lifted in full": (
        SHORT,
        ruled(
            "rejected",
            adding(step("tell", 400, ":verdict"), second_review(600, 1000, "approved"), to=short),
        ),
    ),
    "a rejection told in full, and lifted at a glance with nothing done": (
        "",
        ruled("rejected", sending(550, ":verdict", second_review(600, 605, "approved"))),
    ),
    "one reviewer in time, and another who began in time": (
        "",
        adding(second_review(3600, 4000, "approved")),
        BY_THE_HOUR,
    ),
    "a note that ends a review, with an access that went on": (
        SHORT,
        adding(
            ":verdict prov:generatedAtTime @108 . :review prov:wasInformedBy :open .",
            activity("open", 100, 500, ":scan"),
            to=undecided,
        ),
    ),
    "two stamped notes": (
        "",
        adding(
            ":verdict prov:generatedAtTime @108 .",
            made("b", "review", "; prov:generatedAtTime @450"),
            to=undecided,
        ),
    ),
    "a stamped note, and a verdict at the end": (
        "",
        adding(made("b", "review", "; prov:generatedAtTime @108")),
    ),
    "a verdict logged early, and sent late": (
        SHORT,
        sending(600, more=step("log", 110, ":verdict") + ':log :role "audit" .'),
    ),
    "a copy of a copy of the verdict logged early, and the verdict sent late": (
        SHORT,
        sending(
            600,
            ":verdict",
            ":a prov:wasDerivedFrom :verdict . :b prov:wasDerivedFrom :a ."
            + step("log", 110, ":b")
            + ':log :role "audit" .',
        ),
    ),
    "a note logged early, and a later one sent": (
        SHORT,
        adding(
            made("b", "review"),
            step("log", 110, ":b"),
            ':log :role "audit" .',
            step("send", 600, ":verdict"),
        ),
    ),
    "a logger with no times": ("", adding(':log :role "audit" ; prov:used :verdict .')),
    "a verdict, more reading, the action, and a second verdict": (
        SHORT,
        lambda w: sending(600)(times(100, 110)(w)).add(
            activity("again", 120, 500, ":advice")
            + second_review(700, 710, "approved", agent=":physician")
        ),
    ),
    "a verdict logged, a second one, the action, and a last look": (
        "",
        lambda w: sending(700)(times(100, 110)(w)).add(
            step("log", 115, ":verdict")
            + ':log :role "audit" .'
            + second_review(200, 600, "approved", agent=":physician")
            + activity("again", 800, 810, ":advice")
        ),
    ),
}

VERDICTS = {
    "a verdict on a letter, with another decision open": (
        "verdict_unknown",
        lambda w: (
            second_decision(w)
            .swap("@500", "@800")
            .add(
                ":letter prov:wasDerivedFrom :advice . :review prov:used :advice2, :letter . :verdict lt:verdictOn :letter ."
                + step("send", 900, ":advice2")
            )
        ),
    ),
    "a verdict on the scan, with only the decision open": (
        "",
        sending(600, more=":verdict lt:verdictOn :scan ."),
    ),
    "a verdict on a draft, with the decision open": (
        "verdict_unknown",
        lambda w: sending(600, ":final")(refined(w)).add(":verdict lt:verdictOn :advice ."),
    ),
    "a verdict given with only the scan open, that names the decision": (
        "",
        lambda w: sending(700)(undecided(w)).add(
            activity("sign", 600, 610, ":scan")
            + verdict("v", "sign", more="; prov:wasDerivedFrom :advice")
        ),
    ),
    "an approval given side by side, by one who saw the rejection": (
        "",
        ruled(
            "rejected",
            sending(700, more=second_review(200, 600, "approved", ":advice, :scan, :verdict")),
        ),
    ),
    "a change of mind in a second tab": (
        "",
        ruled(
            "rejected", sending(700, more=second_review(200, 600, "approved", agent=":physician"))
        ),
    ),
    "a change of mind in one review": (
        "",
        ruled(
            "rejected",
            sending(600, more=":verdict prov:generatedAtTime @450 ." + verdict("v", "review")),
        ),
    ),
    "an approval and a rejection at one moment": (
        AGAINST,
        sending(600, more=verdict("a", "review", "rejected")),
    ),
    "an approval and an unknown word at one moment": (
        "verdict_unknown",
        sending(600, more=verdict("a", "review", "hmm")),
    ),
    "an unknown word, and then an approval": (
        "",
        ruled("hmm", sending(1100, more=second_review(600, 1000, "approved"))),
    ),
    "a list rejected, and then approved": (
        "",
        ruled(
            "rejected",
            lambda w: second_decision(w).add(
                ":review prov:used :advice2 ."
                + second_review(600, 1400, "approved", ":advice, :advice2, :scan")
                + step("send", 1500)
            ),
        ),
    ),
    "a rejection that only the patient lifted": (
        AGAINST,
        ruled(
            "rejected", sending(1100, more=PATIENT + ruling("r", 600, ":advice, :scan", by=":pat"))
        ),
        APPROVAL,
    ),
    "a patient who withdraws their own objection": (
        "",
        sending(
            1500,
            more=PATIENT
            + ruling("r", 600, ":advice", "no", ":pat")
            + ruling("s", 1050, ":advice", by=":pat"),
        ),
        APPROVAL,
    ),
    "a lifted rejection named in the letter": (
        "",
        ruled("rejected", sending(1100, ":verdict, :v2", second_review(600, 1000, "approved"))),
    ),
    "an override sent, which the second reviewer saw and approved": (
        "",
        ruled(
            "overridden",
            sending(
                1100, ":verdict", second_review(600, 1000, "approved", ":advice, :scan, :verdict")
            ),
        ),
    ),
    "a refund that names the payment, the rejection and the decision": (
        AGAINST,
        sending(
            550,
            more=made("paid", "send")
            + second_review(600, 1000, "rejected")
            + step("refund", 1100, ":paid, :v2, :advice"),
        ),
    ),
    "a later look that says nothing": (
        "",
        sending(700, more=activity("again", 600, 610, ":advice")),
    ),
    "a tab closed after its verdict": (
        "",
        sending(600, more=":verdict prov:generatedAtTime @450 ."),
    ),
    "a later note on a whole list": (
        "",
        sending(
            700,
            more=EXEMPT_SECOND
            + activity("again", 600, 610, ":advice, :advice2")
            + made("note", "again"),
        ),
        NORMAL_EXEMPT,
    ),
    "a note after a rejection, and the applicant told": (
        "",
        ruled(
            "rejected",
            sending(
                700, ":verdict", activity("again", 600, 610, ":advice") + made("note", "again")
            ),
        ),
    ),
    "a review with no verdict that went on after the action": (
        EARLY,
        lambda w: sending(200)(undecided(w)),
        APPROVAL,
    ),
    "a review with no verdict, the action, and another look": (
        "verdict_unknown",
        lambda w: sending(600)(undecided(w)).add(activity("again", 700, 710, ":advice")),
    ),
    "an action before two verdicts": (
        EARLY,
        sending(70, more=second_review(600, 1000, "approved")),
        APPROVAL,
    ),
    "an override at a glance between two letters": (
        SHORT,
        sending(550, more=second_review(600, 605, "overridden") + step("later", 800, ":v2")),
    ),
    "a hold between two letters": (
        "verdict_unknown",
        sending(
            550,
            more=activity("hold", 600, 605, ":advice") + made("note", "hold") + step("later", 800),
        ),
    ),
    "a laboratory's review in format 1": (
        "",
        lambda w: sending(600)(undecided(w)).add(FORMAT_1_LAB),
    ),
    "the same marks on evidence that is not simulated": (
        "verdict_unknown",
        lambda w: sending(600)(undecided(w)).add(FORMAT_1_LAB.replace("true", "false")),
    ),
    "the same marks on a later format": (
        "verdict_unknown",
        lambda w: sending(600)(undecided(w)).add(FORMAT_1_LAB.replace('"1"', '"2"')),
    ),
}

CLOCKS = {
    "a verdict used a second before it was given": (
        "",
        lambda w: sending(99, ":verdict")(times(100, 100)(w)),
        APPROVAL,
    ),
    "a stamped verdict a second after the action": (
        "",
        sending(499, more=":verdict prov:generatedAtTime @500 ."),
    ),
    "a recorded review with given times, a second after the action": (
        "",
        sending(499, more=':run lt:formatVersion "2" .'),
    ),
    "an action a second before the end of a wait": (EARLY, sending(499, more=WAIT), APPROVAL),
    "an action at the end of a wait": ("", sending(500, more=WAIT), APPROVAL),
    "a verdict as the decision is made": ("", lambda w: sending(600)(times(59, 59)(w)), APPROVAL),
    "a second verdict a second after the action": (
        "",
        lambda w: sending(599)(times(100, 110)(w)).add(
            second_review(200, 600, "approved", agent=":physician")
        ),
    ),
    "a review with no verdict that ends a second after the action": (
        "verdict_unknown",
        lambda w: sending(499)(undecided(w)),
    ),
    "an action a second before its rejection": (AGAINST, ruled("rejected", sending(499))),
    "an action a second before an old rejection is lifted": (
        "",
        ruled("rejected", sending(999, more=second_review(600, 1000, "approved"))),
        APPROVAL,
    ),
    "an action between a rejection and its lifting a second later": (
        AGAINST,
        ruled("rejected", sending(500.5, more=second_review(501, 501, "approved"))),
        APPROVAL,
    ),
    "a review of the minimum that ends as the audit starts": (
        "",
        lambda _: times(100, 400)(ago(400)),
    ),
    "a review that ends ten seconds after the audit starts": (
        "review_in_future",
        lambda _: ago(490),
    ),
    "a review that ends three seconds after the audit starts": (
        "review_in_future",
        lambda _: ago(497),
    ),
    "a decision made a second after the audit starts": (
        "",
        lambda _: never_reviewed(ago(59)),
        BY_THE_HOUR,
    ),
    "an envelope with no date": ("", lambda w: w.set("created_at", ...)),
    "an envelope that binds no graph, dated before the review": (
        "",
        lambda w: w.set("created_at", w.time(90)).unbound(),
    ),
}

GAPS = {
    "a review with no start": (f"time_missing {SHORT}", dropping("prov:startedAtTime @100 ;")),
    "a word for a time, where times may be missing": (
        f"time_malformed {UNTIMED}",
        cannot_show("times", times("noon", "later")),
    ),
    "a glance, where times may be missing": (SHORT, cannot_show("times", short)),
    "a full review, where times may be missing": ("", cannot_show("times"), BY_THE_HOUR),
    "a review with only an end, and no minimum": (
        "",
        cannot_show("times", dropping("prov:startedAtTime @100 ;")),
        {"min_review_seconds": 0},
    ),
    "a review with no times": ("", cannot_show("times", NO_TIMES), PERSON),
    "a review with no times, and a deadline": (
        UNTIMED,
        cannot_show("times", NO_TIMES),
        PERSON | BY_THE_HOUR,
    ),
    "a review with no times beside one in time": (
        "",
        cannot_show("times", adding(second_review(600, 700, "approved"), to=NO_TIMES)),
        PERSON | BY_THE_HOUR,
    ),
    "a review whose times are merely left out, and a deadline": (
        "time_missing",
        NO_TIMES,
        PERSON | BY_THE_HOUR,
    ),
    "a verdict with no time, and an action": (
        "verdict_unknown",
        cannot_show("times", adding(step("send", 600), to=NO_TIMES)),
        APPROVAL,
    ),
    "a verdict, and an action with no time": (
        "verdict_unknown",
        cannot_show("times", adding(":send prov:used :advice .")),
        APPROVAL,
    ),
    "an action with no time and no review": (
        EARLY,
        cannot_show("times", adding(":send prov:used :advice .", to=never_reviewed)),
        APPROVAL,
    ),
    "an early action, where times may be missing": (
        EARLY,
        cannot_show("times", sending(70)),
        APPROVAL,
    ),
    "an early action, and a second verdict with no time": (
        "verdict_unknown",
        cannot_show(
            "times",
            sending(
                70,
                more=NURSE
                + ":r prov:wasAssociatedWith :nurse ; prov:used :advice ."
                + verdict("v", "r"),
            ),
        ),
        APPROVAL,
    ),
    "an approval with no time beside one in time": (
        "",
        cannot_show(
            "times", adding(second_review(600, 700, "approved"), step("send", 800), to=NO_TIMES)
        ),
        APPROVAL,
    ),
    "an unknown word with no time beside an approval": (
        "verdict_unknown",
        cannot_show(
            "times",
            ruled(
                "hmm", adding(second_review(600, 700, "approved"), step("send", 800), to=NO_TIMES)
            ),
        ),
        APPROVAL,
    ),
    "a rejection, and an approval with no time": (
        AGAINST,
        cannot_show(
            "times",
            ruled(
                "rejected",
                sending(
                    600,
                    more=":r prov:wasAssociatedWith :physician ; prov:used :advice ."
                    + verdict("v", "r"),
                ),
            ),
        ),
        APPROVAL,
    ),
    "a rejection, and an approval with only an end": (
        "",
        cannot_show(
            "times",
            ruled(
                "rejected",
                sending(
                    700,
                    more=second_review(600, 650, "approved").replace(
                        "prov:startedAtTime @600 ;", ""
                    ),
                ),
            ),
        ),
        APPROVAL,
    ),
    "a rejection, and an action with no time": (
        f"verdict_unknown {AGAINST}",
        cannot_show("times", ruled("rejected", adding(":send prov:used :advice ."))),
        APPROVAL,
    ),
    "a decision with no time of day": (UNTIMED, cannot_show("order")),
    "the same, where only a person is required": ("", cannot_show("order"), PERSON),
    "a decision with no time, and a deadline": (
        UNTIMED,
        cannot_show("times", dropping(":decide prov:startedAtTime @20 ; prov:endedAtTime @60 .")),
        BY_THE_HOUR,
    ),
    "no record of reviews, where only time is required": (
        UNTIMED,
        cannot_show("reviews", never_reviewed),
        {"require": "time"},
    ),
    "a glance, where other reviews may be missing": (SHORT, cannot_show("reviews", short)),
    "an action during a review, where other reviews may be missing": (
        EARLY,
        cannot_show("reviews", lambda w: sending(70)(undecided(w))),
        APPROVAL,
    ),
    "a wait of a day": (UNTIMED, adding(WAIT, to=times(100, 90000))),
    "a wait, with no minimum": ("", adding(WAIT), {"min_review_seconds": 0}),
    "two waits": (
        UNTIMED,
        adding(WAIT, second_review(100, 500, "approved"), ":r2 lt:timeIsUpperBound true ."),
    ),
    "a long wait beside a glance that was timed": (
        SHORT,
        adding(WAIT, second_review(100, 110, "approved")),
    ),
    "a wait while the same person reviewed another case": (
        "",
        lambda w: [w.add(WAIT), World(1, START)],
        {"require": ["time"], "min_review_seconds": 0},
    ),
    "a request for review that is not yet answered": (
        "",
        cannot_show("reviews", cannot_show("actions", never_reviewed)),
        NOT_YET_DUE,
    ),
    "the same, with a part of the case lost": (
        "action_unknown",
        cannot_show("lost_actions", cannot_show("reviews", cannot_show("actions", never_reviewed))),
        NOT_YET_DUE,
    ),
    "an answered request, with no record of actions": (
        "action_unknown",
        cannot_show("reviews", cannot_show("actions")),
        NOT_YET_DUE,
    ),
    "a page made at no known time, and read with no verdict": (
        "",
        cannot_show(
            "times",
            adding(
                ":job prov:used :advice . :review prov:used :page .",
                made("page", "job"),
                to=lambda w: NO_TIMES(undecided(w)),
            ),
        ),
        PERSON,
    ),
    "a tool called at no known time before a decision": (
        "",
        cannot_show(
            "times",
            lambda w: refined(w, ":result").add(":job prov:used :advice ." + made("result", "job")),
        ),
    ),
    "a page read at no known time, beside a verdict with none": (
        "",
        cannot_show(
            "times",
            adding(
                step("job", 70),
                made("page", "job"),
                second_review(600, 700, "approved", ":page"),
                ":review prov:used :page .",
                to=NO_TIMES,
            ),
        ),
        PERSON,
    ),
    "a step with no output before a review that is not yet due": (
        f"no_reviewer {EARLY}",
        adding(step("render", 70), to=never_reviewed),
        NOT_YET_DUE,
    ),
}
ALL = DECISIONS | ACTIONS | REVIEWS | VERDICTS | CLOCKS | GAPS


@cases(ALL)
def test_a_graph_gets_its_verdict(case):
    expected, change, *options = case
    result = run_check(CHECK, change(World()), *options)
    assert (codes(result), result.passed) == (set(expected.split()), not expected), result.findings
