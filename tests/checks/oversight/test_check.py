import pytest

from labtrust.decisions.detection import Named
from labtrust.decisions.reading import read_decisions
from labtrust.decisions.row_reader import decision_rows
from labtrust.decisions.times import union
from labtrust.evidence.bundle import BundleFiles, File, WorkflowFiles
from labtrust.rules.policy import Policy
from tests.checks.tables import assert_caught, assert_passes, cases
from tests.world import START, World, codes, run_check

CHECK = "temporal_oversight"
REVIEW_TIMES = "prov:startedAtTime @100 ; prov:endedAtTime @500"
NO_MINIMUM = {"min_review_seconds": 0}
LONDON = {"timezone": "Europe/London"}


def activity(name, start, end, used="", agent=":physician"):
    times = f"prov:startedAtTime @{start} ; prov:endedAtTime @{end}"
    return f":{name} prov:wasAssociatedWith {agent} ; {times} {used and f'; prov:used {used}'} ."


def times(start, end):
    def written(time):
        return f'"{time}"^^xsd:dateTime' if isinstance(time, str) else f"@{time}"

    return lambda w: w.swap(
        REVIEW_TIMES, f"prov:startedAtTime {written(start)} ; prov:endedAtTime {written(end)}"
    )


def short(world):
    return world.swap("@500", "@300")


def undecided(world):
    """The review's output is a note, and no verdict."""
    return world.swap(' ; lt:verdict "approved"', "")


def second_decision(world, used=":findings"):
    return world.add(
        activity("decide2", 20, 60, used, ":model") + ":advice2 prov:wasGeneratedBy :decide2 ."
    )


def opening(world, source, turtle=""):
    return world.swap(":advice, :scan", f":advice, {source}").add(turtle)


def classed(world, *classes):
    return world.add(f":advice ex:class {', '.join(classes)} .")


def unreviewed(world):
    return world.swap(":advice, :scan", ":scan")


def same(world):
    return world


ONLY_CRITICAL = {"only_when": {"ex:class": ["critical"]}}
NORMAL_EXEMPT = {"exempt_when": {"ex:class": "normal"}}
BREAKS = {
    "an empty graph": ("decision_not_found", lambda w: w.graph("")),
    "no deciding role": ("decision_not_found", lambda w: w.swap('"decision"', '"helper"')),
    "a misspelt activity": ("decision_not_found", same, {"ai_activity": "decid"}),
    "a misspelt decision": ("decision_not_found", same, {"decision": "advise"}),
    "an entity named as the activity": ("decision_not_found", same, {"ai_activity": "advice"}),
    "a deciding activity with no output": (
        "decision_not_found",
        lambda w: w.add(activity("idle", 0, 1, "", ":model")),
    ),
    "no review": (
        "no_reviewer acted_before_review",
        lambda w: w.swap("prov:wasAssociatedWith :physician ;", ""),
    ),
    "no review and no minimum": ("no_reviewer", unreviewed, NO_MINIMUM),
    "a reviewer who opened nothing": (
        "no_reviewer",
        lambda w: w.swap("; prov:used :advice, :scan", ""),
    ),
    "only a copy opened": (
        "no_reviewer",
        lambda w: w.swap(":advice, :scan", ":ent-ai-recommendation, :scan"),
    ),
    "a reviewer in no human role": (
        "no_reviewer",
        lambda w: w.swap("physician_oversight", "audit"),
    ),
    "software in a human role": (
        "no_reviewer acted_before_review",
        lambda w: w.add(":physician a prov:SoftwareAgent ."),
    ),
    "software that is also a person": (
        "no_reviewer acted_before_review",
        lambda w: w.add(":physician a prov:Person, prov:SoftwareAgent ."),
    ),
    "a subclass of software": (
        "no_reviewer acted_before_review",
        lambda w: w.add(":physician a ex:Bot . ex:Bot rdfs:subClassOf prov:SoftwareAgent ."),
    ),
    "a crew": (
        "no_reviewer acted_before_review",
        lambda w: w.add(':physician :agentType "crew" .'),
    ),
    "an organisation": (
        "no_reviewer acted_before_review",
        lambda w: w.add(":physician a prov:Organization ."),
    ),
    "the model reviewing itself": (
        "no_reviewer",
        lambda w: w.add(':physician :role "decision" .'),
        {"ai_activity": "decide"},
    ),
    "a review that fed the decision": (
        "no_reviewer",
        lambda w: w.add(":decide prov:used :verdict ."),
    ),
    "a review that fed two decisions": (
        "no_reviewer",
        lambda w: second_decision(w, ":verdict").add(":decide prov:used :verdict ."),
        {"decision": ["advice", "advice2"]},
    ),
    "a second decision": ("no_reviewer", second_decision),
    "a second decision beside the named one": (
        "no_reviewer",
        second_decision,
        {"decision": "advice"},
    ),
    "a second decision beside the named activity": (
        "no_reviewer",
        second_decision,
        {"ai_activity": "decide"},
    ),
    "a second output": ("no_reviewer", lambda w: w.add(":aside prov:wasGeneratedBy :decide .")),
    "a decision by an association's role": (
        "no_reviewer",
        lambda w: w.add(
            ":x prov:qualifiedAssociation [ prov:agent :sensor ; prov:hadRole ex:Ranker ] ; prov:endedAtTime @9 . :y prov:wasGeneratedBy :x ."
        ),
    ),
    "a decision by an activity's own role": (
        "no_reviewer",
        lambda w: w.add(
            activity("x", 0, 9, "", ":sensor") + ':x :role "ranker" . :y prov:wasGeneratedBy :x .'
        ),
    ),
    "a review before the AI": ("review_before_ai_end review_too_short", times(-900, -100)),
    "a review during the AI's run": ("review_before_ai_end", times(30, 500)),
    "a review a microsecond early": (
        "review_before_ai_end",
        times(59.999999, 500),
        {"clock_tolerance": 0},
    ),
    "early time does not count": ("review_before_ai_end review_too_short", times(0, 310)),
    "an offset that hides an early review": (
        "review_before_ai_end",
        times("2026-03-02T14:00:30+05:00", "2026-03-02T14:30:00+05:00"),
    ),
    "a decision generated after its activity": (
        "review_before_ai_end",
        lambda w: w.add(":advice prov:generatedAtTime @150 ."),
    ),
    "a later second maker": (
        "review_before_ai_end",
        lambda w: w.add(
            activity("redo", 0, 150, "", ":sensor") + ":advice prov:wasGeneratedBy :redo ."
        ),
    ),
    "a review dated 2099": (
        "review_in_future review_too_short",
        times("2099-01-01T00:00:00Z", "2099-01-01T01:00:00Z"),
    ),
    "a short review": ("review_too_short", short),
    "a microsecond short": ("review_too_short", times(100, 399.999999)),
    "overlapping reviews": (
        "review_too_short",
        lambda w: short(w).add(activity("again", 150, 350, ":advice")),
    ),
    "one review inside another": (
        "review_too_short",
        lambda w: short(w).add(activity("again", 100, 300, ":advice")),
    ),
    "a gap between reviews": (
        "review_too_short",
        lambda w: short(w).add(activity("again", 900, 950, ":advice")),
    ),
    "two people's glances": (
        "review_too_short",
        lambda w: short(w).add(
            ":nurse a prov:Person ." + activity("also", 300, 500, ":advice, :scan", ":nurse")
        ),
    ),
    "time from one person and a source from another": (
        "review_too_short",
        lambda w: short(w).add(
            ":nurse a prov:Person ." + activity("also", 300, 900, ":advice", ":nurse")
        ),
    ),
    "unrelated work": (
        "review_too_short",
        lambda w: short(w).add(activity("lunch", 300, 900, ":menu")),
    ),
    "a result used before the review ended": (
        "review_too_short acted_before_review",
        lambda w: w.add(activity("send", 110, 200, ":verdict", ":sensor")),
    ),
    "the earliest of two such uses": (
        "review_too_short acted_before_review",
        lambda w: w.add(
            activity("a", 110, 900, ":verdict", ":sensor")
            + activity("b", 110, 200, ":verdict", ":sensor")
        ),
    ),
    "a step informed before the review ended": (
        "review_too_short acted_before_review",
        lambda w: w.add(
            activity("send", 110, 200, "", ":sensor") + ":send prov:wasInformedBy :review ."
        ),
    ),
    "a result used while its parts went on": (
        "review_too_short acted_before_review",
        lambda w: w.add(
            activity("send", 110, 200, ":verdict", ":sensor")
            + activity("part", 100, 900, ":scan")
            + ":review prov:wasInformedBy :part ."
        ),
    ),
    "a result used before the review began": (
        "review_too_short acted_before_review",
        lambda w: w.add(activity("send", 70, 80, ":verdict", ":sensor")),
        NO_MINIMUM,
    ),
    "one review of two decisions": (
        "review_too_short",
        lambda w: second_decision(w).add(":review prov:used :advice2 ."),
    ),
    "one review of a batch": (
        "review_too_short",
        lambda w: (
            second_decision(w)
            .swap(":advice, :scan", ":batch, :scan")
            .add(":batch prov:hadMember :advice, :advice2 .")
        ),
    ),
    "the same minutes in two bundles": ("review_too_short", lambda w: [w, World(1, START)]),
    "time on an ancestor that two decisions share": (
        "review_too_short",
        lambda w: second_decision(short(w)).add(
            activity("r2", 1000, 1400, ":advice2, :scan") + activity("browse", 2000, 5000, ":scan")
        ),
    ),
    "time shared with an exempt decision": (
        "review_too_short",
        lambda w: second_decision(w).add(
            ':review prov:used :advice2 . :advice2 ex:class "normal" .'
        ),
        NORMAL_EXEMPT,
    ),
    "a higher minimum": ("review_too_short", same, {"min_review_seconds": 401}),
    "a late review": ("review_late", times(20000, 20400), {"review_within": "PT4H"}),
    "a late review with no minimum": (
        "review_late",
        times(20000, 20400),
        {"review_within": "PT4H"} | NO_MINIMUM,
    ),
    "a glance in time and the rest late": (
        "review_late",
        lambda w: undecided(short(w)).add(activity("rest", 20000, 20400, ":advice")),
        {"review_within": "PT4H"},
    ),
    "a second short at the deadline": ("review_late", same, {"review_within": "PT339S"}),
    "only the AI's output opened": (
        "no_source_opened",
        lambda w: w.swap(":advice, :scan", ":advice"),
    ),
    "policy's copy opened": ("no_source_opened", lambda w: opening(w, ":ent-ai-recommendation")),
    "a summary of the output opened": (
        "no_source_opened",
        lambda w: opening(w, ":s", ":s prov:wasDerivedFrom :advice ."),
    ),
    "a copy by hash opened": (
        "no_source_opened",
        lambda w: opening(w, ":c", ":c :contentHash #advice ."),
    ),
    "a summary of a copy opened": (
        "no_source_opened",
        lambda w: opening(w, ":s", ":c :contentHash #advice . :s prov:wasDerivedFrom :c ."),
    ),
    "an alternate of the output opened": (
        "no_source_opened",
        lambda w: opening(w, ":c", ":advice prov:alternateOf :c ."),
    ),
    "the AI's other output opened": (
        "no_source_opened",
        lambda w: opening(w, ":why", ":why prov:wasGeneratedBy :decide ."),
        {"decision": "advice"},
    ),
    "text in place of a source": ("no_source_opened", lambda w: opening(w, '"the scan"')),
    "an agent in place of a source": ("no_source_opened", lambda w: opening(w, ":model")),
    "a source opened after the review": (
        "no_source_opened",
        lambda w: w.swap(":advice, :scan", ":advice").add(activity("open", 490, 501, ":chart")),
    ),
    "a source opened before the review": (
        "no_source_opened",
        lambda w: w.swap(":advice, :scan", ":advice").add(activity("open", 99, 200, ":chart")),
    ),
    "no end": ("time_missing review_too_short", lambda w: w.swap("; prov:endedAtTime @500", "")),
    "no end of the AI": ("time_missing", lambda w: w.swap("; prov:endedAtTime @60", "")),
    "a decision with no maker and no time": (
        "time_missing no_source_opened",
        lambda w: w.add(":review prov:used :loose .").swap("@500", "@900"),
        {"decision": ["advice", "loose"]},
    ),
    "a word for a time": ("time_malformed review_too_short", times(100, "yesterday")),
    "a bare date": ("time_malformed review_too_short", times(100, "2026-03-03")),
    "a thirteenth month": ("time_malformed review_too_short", times(100, "2026-13-03T00:00:00Z")),
    "no zone": ("time_without_zone", times("2026-03-02T09:02:00", "2026-03-02T09:30:00")),
    "an hour that the clocks skipped": (
        "time_without_zone",
        times("2026-03-29T01:10:00", "2026-03-29T03:00:00"),
        {},
        LONDON,
    ),
    "a clock change that pads the review": (
        "review_too_short",
        times("2026-03-29T00:59:00", "2026-03-29T02:01:00"),
        {},
        LONDON,
    ),
    "an end before the start": ("time_contradictory review_too_short", times(500, 100)),
    "two ends of a review": (
        "time_contradictory review_too_short",
        lambda w: w.add(":review prov:endedAtTime @110 ."),
    ),
    "two ends of the AI": (
        "time_contradictory review_before_ai_end review_too_short",
        lambda w: w.add(":decide prov:endedAtTime @600 ."),
    ),
    "a second end, qualified": (
        "time_contradictory review_before_ai_end review_too_short",
        lambda w: w.add(":decide prov:qualifiedEnd [ prov:atTime @600 ] ."),
    ),
    "a second end that is no time": (
        "time_malformed",
        lambda w: w.add(':decide prov:endedAtTime "later" .'),
    ),
    "an AI that ends before it starts": (
        "time_contradictory review_before_ai_end review_too_short",
        lambda w: w.swap("@20", "@700"),
    ),
    "everything exempt": ("nothing_to_review", lambda w: classed(w, '"normal"'), ONLY_CRITICAL),
    "an unclassed decision is not exempt": ("no_reviewer", unreviewed, ONLY_CRITICAL),
    "a decision in two classes": (
        "no_reviewer",
        lambda w: classed(unreviewed(w), '"normal"', '"Critical"'),
        ONLY_CRITICAL,
    ),
    "the earliest of two uses, named first": (
        "review_too_short acted_before_review",
        lambda w: w.add(
            activity("a", 110, 200, ":verdict", ":sensor")
            + activity("b", 110, 900, ":verdict", ":sensor")
        ),
    ),
    "a source opened in a review of another decision": (
        "no_source_opened",
        lambda w: (
            second_decision(w)
            .swap(":advice, :scan", ":advice")
            .swap("@500", "@900")
            .add(activity("r2", 100, 900, ":advice2, :chart"))
        ),
    ),
    "a source opened in an activity that runs backwards": (
        "no_source_opened",
        lambda w: w.swap(":advice, :scan", ":advice").add(activity("open", 300, 200, ":chart")),
    ),
    "a source opened at no known time": (
        "no_source_opened",
        lambda w: w.swap(":advice, :scan", ":advice").add(
            activity("a", 200, 300, ":chart").replace("prov:startedAtTime @200 ;", "")
            + activity("b", 200, 300, ":chart").replace("; prov:endedAtTime @300", "")
        ),
    ),
    "time shared with an exempt decision that has no end": (
        "review_too_short",
        lambda w: w.add(
            ':d2 prov:wasAssociatedWith :model . :a2 prov:wasGeneratedBy :d2 ; ex:class "normal" . :review prov:used :a2 .'
        ),
        NORMAL_EXEMPT,
    ),
    "a named activity that ends after the named decision": (
        "review_before_ai_end",
        lambda w: w.add(
            activity("vet", 0, 150, "", ":sensor")
            + ":note prov:wasGeneratedBy :vet ."
            + activity("r2", 1000, 1400, ":note, :chart")
        ),
        {"decision": "advice", "ai_activity": "vet"},
    ),
    "a review that fed the decision, and a later look at its source": (
        "no_reviewer",
        lambda w: w.add(":decide prov:used :verdict ." + activity("again", 900, 1300, ":scan")),
    ),
    "another decision opened in place of a source": (
        "no_source_opened",
        lambda w: second_decision(w).add(activity("r2", 1000, 1900, ":advice2, :advice")),
    ),
    "an input that is a copy of the output": (
        "no_source_opened",
        lambda w: opening(w, ":findings").swap("#findings", "#advice"),
    ),
    "an activity in place of a source": ("no_source_opened", lambda w: opening(w, ":read")),
    "a summary of an output with no hash": (
        "no_source_opened",
        lambda w: (
            opening(w, ":s", ":s prov:wasDerivedFrom :advice .")
            .swap("; :contentHash #advice", "")
            .set("artifacts_registry", [])
        ),
    ),
    "one review recorded twice, to win more of shared time": (
        "review_too_short",
        lambda w: second_decision(w).add(
            activity("twice", 100, 500, ":advice")
            + activity("thrice", 100, 500, ":advice")
            + activity("r2", 100, 1500, ":advice2, :chart")
        ),
    ),
    "exempt by one property and not by another": (
        "no_reviewer",
        lambda w: classed(unreviewed(w), '"normal"').add(':advice ex:ward "icu" .'),
        {"only_when": {"ex:class": ["critical"], "ex:ward": ["icu"]}},
    ),
    "time in time from one person, and a late source from another": (
        "no_source_opened",
        lambda w: w.swap(":advice, :scan", ":advice").add(
            ":nurse a prov:Person ." + activity("also", 20000, 20400, ":advice, :scan", ":nurse")
        ),
        {"review_within": "PT4H"},
    ),
    "no source opened, beside a review that counts for nothing": (
        "no_source_opened review_before_ai_end",
        lambda w: w.swap(":advice, :scan", ":advice").add(
            ":nurse a prov:Person ." + activity("also", 0, 5, ":advice", ":nurse")
        ),
    ),
    "no end of the AI, with a deadline": (
        "time_missing",
        lambda w: w.swap("; prov:endedAtTime @60", ""),
        {"review_within": "PT4H"},
    ),
    "a named activity with no output": (
        "decision_not_found",
        lambda w: w.add(activity("idle", 0, 1, "", ":sensor")),
        {"ai_activity": ["decide", "idle"]},
    ),
    "a part of two results, cut off by the earlier": (
        "review_too_short",
        lambda w: w.swap("@500", "@150").add(
            activity("part", 100, 900, ":scan")
            + activity("r2", 100, 150, ":advice")
            + ":review prov:wasInformedBy :part . :r2 prov:wasInformedBy :part . :v2 prov:wasGeneratedBy :r2 ."
            + activity("a", 150, 200, ":verdict", ":sensor")
            + activity("b", 150, 900, ":v2", ":sensor")
        ),
    ),
}

UNUSUAL = {
    "as it is": same,
    "starting as the AI ends": times(60, 360),
    "offsets that look early": times("2026-03-02T04:02:00-05:00", "2026-03-02T04:30:00-05:00"),
    "nanoseconds": times("2026-03-02T09:02:00.123456789Z", "2026-03-02T09:30:00Z"),
    "midnight as 24:00": times("2026-03-02T23:50:00Z", "2026-03-02T24:00:00Z"),
    "no zone, with the spec's": (times("2026-03-02T09:02:00", "2026-03-02T09:30:00"), {}, LONDON),
    "one end written twice": lambda w: w.add(
        ':review prov:endedAtTime "2026-03-02T10:08:20+01:00"^^xsd:dateTime .'
    ),
    "an AI step of no length": lambda w: w.swap("@20", "@60"),
    "an AI step with only an end": lambda w: w.swap("prov:startedAtTime @20 ;", ""),
    "a person with no role": lambda w: w.swap(
        'prov:Agent ; :role "physician_oversight"', "prov:Person"
    ),
    "a role in other letters": lambda w: w.swap("physician_oversight", "Human-Oversight"),
    "all qualified": lambda w: w.swap(
        "prov:wasAssociatedWith :physician ; prov:used :advice, :scan",
        "prov:qualifiedAssociation [ prov:agent :nurse ; prov:hadRole :human_oversight ] ; "
        "prov:qualifiedUsage [ prov:entity :advice ], [ prov:entity :scan ]",
    ).swap(
        REVIEW_TIMES,
        "prov:qualifiedStart [ prov:atTime @100 ] ; prov:qualifiedEnd [ prov:atTime @500 ]",
    ),
    "a rendering of the decision opened": lambda w: w.swap(":advice, :scan", ":page, :scan").add(
        ":page prov:wasDerivedFrom :advice ."
    ),
    "two sittings": lambda w: undecided(short(w)).add(activity("again", 900, 1000, ":advice")),
    "a sitting with an ancestor": lambda w: undecided(short(w)).add(
        activity("again", 900, 1000, ":findings")
    ),
    "a sign-off informed by the review": lambda w: undecided(short(w)).add(
        activity("sign", 300, 400) + ":sign prov:wasInformedBy :review ."
    ),
    "a source opened in its own activity": lambda w: w.swap(":advice, :scan", ":advice").add(
        activity("open", 100, 500, ":chart")
    ),
    "the reviewer supplied an input": lambda w: w.swap(
        "prov:wasAssociatedWith :sensor", "prov:wasAssociatedWith :physician"
    ),
    "an override that invalidates the decision": lambda w: w.add(
        ":advice prov:wasInvalidatedBy :review ."
    ),
    "a result used after the review": lambda w: w.add(
        activity("send", 500, 510, ":verdict", ":sensor")
    ),
    "a second person's glance": lambda w: w.add(
        ":nurse a prov:Person ." + activity("also", 600, 601, ":advice", ":nurse")
    ),
    "twice the time for two decisions": lambda w: (
        second_decision(w).add(":review prov:used :advice2 .").swap("@500", "@700")
    ),
    "two reviewers at once in two bundles": lambda w: [
        w,
        World(1, START).swap(":physician", ":registrar"),
    ],
    "unnamed reviewers at once in two bundles": lambda w: [
        x.swap(":physician", "_:p") for x in (w, World(1, START))
    ],
    "the deciding step of a chain named": (
        lambda w: w.swap('"sensor"', '"classifier"'),
        {"ai_activity": "decide"},
    ),
    "one of two outputs named": (
        lambda w: w.add(":aside prov:wasGeneratedBy :decide ."),
        {"decision": "advice", "ai_activity": "decide"},
    ),
    "an earlier decision as a source": (
        lambda w: w.add(
            activity("d2", 600, 610, ":verdict", ":model")
            + ":advice2 prov:wasGeneratedBy :d2 ."
            + activity("r2", 2000, 2600, ":advice2, :verdict")
        ),
        {"decision": ["advice", "advice2"]},
    ),
    "named by prefix": (same, {"ai_activity": "jh:decide"}),
    "named by IRI": (
        lambda w: w.swap(":decide", "<urn:x:decide>"),
        {"ai_activity": "urn:x:decide"},
    ),
    "named by the graph's prefix": (
        lambda w: w.swap(":decide", "ex:decide"),
        {"ai_activity": "ex:decide"},
    ),
    "a lower minimum": (short, {"min_review_seconds": 200}),
    "just in time": (same, {"review_within": "PT340S"}),
    "a second look long after": (
        lambda w: w.add(activity("again", 90000, 90010, ":advice")),
        {"review_within": "PT4H"},
    ),
    "an exempt decision beside a reviewed one": (
        lambda w: second_decision(w).add(':advice2 ex:class "normal" .'),
        NORMAL_EXEMPT,
    ),
    "a review of no length, with no minimum": (times(100, 100), NO_MINIMUM),
    "the reviewer's own note during the review": lambda w: w.add(
        activity("note", 110, 200) + ":note prov:wasInformedBy :review ."
    ),
    "a source opened at the last instant of a second sitting": lambda w: (
        undecided(w)
        .swap(":advice, :scan", ":advice")
        .add(activity("again", 900, 950, ":advice") + activity("open", 950, 950, ":chart"))
    ),
    "an early look at an exempt decision": (
        lambda w: second_decision(w).add(
            ':advice2 ex:class "normal" .' + activity("peek", 0, 5, ":advice2")
        ),
        NORMAL_EXEMPT,
    ),
    "two second looks after the deadline": (
        lambda w: w.add(
            activity("a", 20000, 21000, ":advice") + activity("b", 22000, 22010, ":advice")
        ),
        {"review_within": "PT4H"},
    ),
    "a second person's glance at a source": lambda w: w.add(
        ":nurse a prov:Person ." + activity("also", 600, 601, ":advice, :scan", ":nurse")
    ),
    "begun at the deadline, with no minimum": (same, {"review_within": "PT40S"} | NO_MINIMUM),
}


@cases(BREAKS)
def test_a_break_is_caught(case):
    assert_caught(CHECK, case)


@cases(UNUSUAL)
def test_valid_evidence_passes(case):
    assert_passes(CHECK, case)


def test_the_evidence_is_of_the_least_reviewed_decision():
    evidence = run_check(CHECK, [World(), World(1).swap("@500", "@450"), World(2)]).evidence
    assert (
        evidence.items()
        >= {
            "ai_activity": "decide",
            "ai_timestamp": "2026-03-02T10:01:00+00:00",
            "human_activities_after_ai": ["review"],
            "total_review_seconds": 350.0,
            "min_required_seconds": 300.0,
            "decisions": 3,
            "decisions_exempt": 0,
        }.items()
    )


def test_only_the_shared_minutes_are_divided():
    later = World(1, START).swap("@100", "@400").swap("@500", "@900")
    result = run_check(CHECK, [World(), later])
    assert (result.outcome, result.evidence["total_review_seconds"]) == ("pass", 350.0)


def test_time_that_was_shared_earlier_takes_nothing_from_a_later_review():
    worlds = [World(n, START).swap("@500", "@900") for n in range(2)]
    evidence = run_check(CHECK, [*worlds, World(2).swap("@500", "@410")]).evidence
    assert evidence["total_review_seconds"] == 310


def test_a_review_must_end_before_its_own_part_was_sealed():
    def audited(sealed_at):
        first = World().add(':run lt:formatVersion "2" .')
        first.set("created_at", first.time(sealed_at))
        second = World().graph(activity("file", 900, 901, ":scan", ":sensor")).payload()
        files = {"": first.files(), "2": second.set("artifacts_registry", []).files()}
        parts = (
            [File(f"{stem}{n}.{suffix}", it[f"{stem}.{suffix}"]) for n, it in files.items()]
            for stem, suffix in (("envelope", "json"), ("prov", "ttl"))
        )
        return codes(run_check(CHECK, BundleFiles("case", WorkflowFiles(*parts))))

    assert (audited(400), audited(550)) == ({"review_in_future"}, set())


def test_a_bundle_is_read_again_under_another_policy(tmp_path):
    (tmp_path / "policy.yaml").write_text("roles: {deciding: helper}")
    bundle = World().swap('"decision"', '"helper"').bundle().parse()
    policies = (Policy(), Policy.named("policy.yaml", tmp_path))
    first, second = (read_decisions(bundle.main, it.roles) for it in policies)
    assert (len(first.decisions), len(second.decisions)) == (0, 1)
    assert read_decisions(bundle.main, policies[1].roles) is second


def test_a_finding_gives_found_and_expected_and_its_place():
    (finding,) = run_check(CHECK, [World(), short(World(1))]).findings
    assert finding.message == "review time is 200 s; expected at least 300 s"
    place = (finding.bundle, finding.file, finding.context_id, finding.subject)
    assert place == ("runs/1", "runs/1/prov.ttl", "ctx-1", "advice")
    assert finding.reviewer == "physician"


@pytest.mark.parametrize(
    "overlay", ["roles: {human: [ward_sister]}", "roles: {human: ward_sister}"]
)
def test_an_overlay_adds_a_human_role(tmp_path, overlay):
    (tmp_path / "policy.yaml").write_text(overlay)
    worlds = [World().swap("physician_oversight", "ward_sister"), World(1)]
    assert "no_reviewer" in codes(run_check(CHECK, worlds))
    assert run_check(CHECK, worlds, policy="policy.yaml").passed


def test_every_association_gives_its_role():
    turtle = "".join(
        f":x{n} prov:qualifiedAssociation [ prov:hadRole ex:Ranker ] ; prov:endedAtTime @9 . "
        f":y{n} prov:wasGeneratedBy :x{n} . "
        f":r{n} prov:qualifiedAssociation [ prov:agent :p{n} ; prov:hadRole :human_oversight ] ; "
        f"prov:used :y{n}, :chart ; {REVIEW_TIMES} . "
        for n in range(2)
    )
    result = run_check(CHECK, World().add(turtle))
    assert (result.outcome, result.examined) == ("pass", 3)


def test_a_row_holds_what_an_override_put_in_the_decisions_place():
    world = World().swap('"approved"', '"overridden" ; lt:outcome "routine"')
    (row,) = decision_rows(world.bundle().parse(), Policy(), Named())
    assert row.efforts[0].verdicts[0].facts == {"outcome": ["routine"]}


def test_spans_that_meet_are_joined():
    spans = [(0, 1), (2, 3), (10, 19), (11, 12), (19, 30), (40, 50)]
    assert union(reversed(spans)) == [(0, 1), (2, 3), (10, 30), (40, 50)]
