"""From a red cell to the timeline that explains it, on recorded evidence and on tables."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import labtrust
from tests.report.pages import Page

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
KEY = labtrust.SigningKey.generate()
REVIEWER = "did:hospital:emergency-department:night-shift:physician-on-call-17"


def case(name, hour, review=(45, 445), acted=500, verdict="approve"):
    def during(start, end):
        opened = START + timedelta(hours=hour)
        return {"start": opened + timedelta(seconds=start), "end": opened + timedelta(seconds=end)}

    with labtrust.Recorder(f"runs/{name}", scope="triage", risk_level="high", key=KEY) as recorder:
        labs = recorder.source("labs", {"case": name})
        with recorder.decision("triage", labs, **during(0, 10)) as step:
            decision = step.output(labtrust.Facts(risk_assessment="urgent"))
        with recorder.review(decision, reviewer=REVIEWER, **during(*review)) as sitting:
            sitting.open(labs, **during(review[0], review[0] + 5))
            getattr(sitting, verdict)()
        with recorder.action("page", decision, **during(acted, acted + 1)):
            pass


def audited(evidence="{each: runs/*, envelopes: envelope.json, prov: prov.ttl}", options=""):
    checks = f"{{temporal_oversight: {{{options}}}}}"
    Path("spec.yaml").write_text(f"scenario: triage\nevidence: {evidence}\nchecks: {checks}")
    labtrust.validate("spec.yaml", out="run")
    return Page(Path("run/report.html").read_text())


def followed(page):
    """Each finding under the red cell, and the drawing that it links to."""
    findings = page.target(page.one(".results").one(".cell").one("a"))
    rows = [row for row in findings.all("tr") if row.all("td")]
    return [(row, page.target(row.one(".drawn"))) for row in rows]


def marked(drawing):
    return {row.one("th").text.split()[0] for row in drawing.all("tr") if row.all(".is-fail")}


@pytest.mark.parametrize(
    ("recorded", "said", "red"),
    [
        (
            {"review": (45, 85)},
            ["Time required5 min", "Time counted40 s", "is 40 s"],
            {"Review", "Part"},
        ),
        (
            {"acted": 400},
            [
                "6 min 40 s, of which 5 min 55 s counts",
                "Actionact-page, at 2026-03-02 09:06:40 UTC",
            ],
            {"Action"},
        ),
        ({"verdict": "reject"}, [f"Rejected, by {REVIEWER}, at 2026-03-02 09:07:25"], {"Action"}),
    ],
)
def test_a_finding_names_the_reviewer_and_leads_to_what_is_wrong(recorded, said, red):
    case("fine", 1)
    case("wrong", 0, **recorded)
    ((finding, drawing),) = followed(audited())
    assert finding.says(REVIEWER)
    assert drawing.one("h3").says("runs/wrong")
    assert [it for it in said if not drawing.says(it)] == []
    assert marked(drawing) == red


def test_a_late_review_says_so_and_an_opened_source_is_no_second_review():
    case("late", 0, review=(4000, 4400), acted=4500)
    ((_, drawing),) = followed(audited(options="review_within: PT1H"))
    assert drawing.says("Too little of it came before the deadline")
    titles = [row.text.partition(" act-")[0].strip() for row in drawing.one(".timeline").all("th")]
    assert (titles.count("Review"), titles.count("Part of a review")) == (1, 1)


def test_the_time_counted_is_the_share_that_the_check_counted():
    case("one", 0)
    case("two", 0)
    found = followed(audited())
    assert len(found) == 2
    for finding, drawing in found:
        assert finding.says("review time is 200 s")
        assert drawing.says("3 min 20 s (their share, with other decisions open)")


def test_every_listed_row_of_a_table_has_its_own_timeline():
    days = [f"2026-03-{day:02}T09" for day in range(1, 14)]
    decisions = [f"A{n},refuse,{day}:00:00Z,{day}:30:00Z" for n, day in enumerate(days)]
    reviews = [f"A{n},osei,{day}:01:00Z,{day}:01:{n:02}Z,approved" for n, day in enumerate(days)]
    Path("d.csv").write_text("\n".join(["id,outcome,at,acted_at", *decisions]))
    Path("r.csv").write_text("\n".join(["decision,reviewer,start,end,verdict", *reviews]))
    page = audited("{decisions: d.csv, reviews: r.csv}", "require: [person, time, approval]")
    assert page.says("13 of 13 decisions were reviewed for less than 300 s.")
    found = followed(page)
    assert len(found) == 10
    for finding, drawing in found:
        name = finding.all("td")[0].text.split()[0]
        assert drawing.one("h3").text.split()[0] == name
        assert f"Time counted{name[1:]} s, by osei" in drawing.text
        assert marked(drawing) == {"Review"}


def test_a_timeline_has_one_zone_and_what_is_only_unproven_is_not_red():
    Path("d.csv").write_text("id,outcome,at,acted_at\nA,refuse,2026-06-01 10:00,2026-06-01 11:00")
    drawing = audited("{decisions: d.csv, timezone: Europe/London}").one(".exhibit")
    assert [it.text for it in drawing.all(".said")] == [
        "at 09:00:00 UTC",
        "5 min",
        "at 10:00:00 UTC",
    ]
    assert (bool(drawing.all(".is-unproven")), drawing.all(".is-fail")) == (True, [])


def test_a_pass_is_drawn_with_nothing_red_and_an_exemption_with_its_reason():
    case("one", 0, review=(45, 50))
    drawing = audited(options="exempt_when: {risk_assessment: urgent}").one(".exhibit")
    assert drawing.says("None: it is exempt, because risk_assessment is urgent")
    assert marked(drawing) == set()
