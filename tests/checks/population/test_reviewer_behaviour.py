"""Reviewers who only sign are found, and honest teams are left alone."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.checks.population.tables import audit_spec, codes, found, measure, write_spec
from tests.world import World, run_check

START = datetime(2025, 1, 6, 9)


def work(name, n, against, *, seconds=None, gap=3600, review=None, **columns):
    """`n` decisions with one person's review of each. The first `against` are overridden."""
    chance, rows = random.Random(name), []
    for number in range(n):
        start = START + timedelta(seconds=number * gap)
        took = seconds(chance) if seconds else int(chance.lognormvariate(5.5, 0.5))
        case = f"{name}-{columns.get('outcome')}-{columns.get('truth')}-{number}"
        decided = {"id": case, "outcome": "decline", "at": start - timedelta(minutes=5)} | columns
        reviewed = {
            "decision": case,
            "reviewer": name,
            "start": start,
            "end": start + timedelta(seconds=took),
            "verdict": "overridden" if number < against else "approved",
        }
        rows.append((decided, reviewed | (review or {})))
    return rows


def judge(*people, settings=None, **options):
    decisions, reviews = zip(*(row for rows in people for row in rows), strict=True)
    spec = write_spec({"reviewer_behaviour": options}, decisions=decisions, reviews=reviews)
    return audit_spec(spec, **settings or {}).checks["reviewer_behaviour"]


def test_an_unequal_honest_team_passes_with_its_figures():
    check = judge(work("ann", 60, 4), work("bo", 40, 12), work("cy", 3, 0))
    assert check.outcome == "pass"
    assert "3 reviewers disagreed with the AI in 16 of 103 reviews" in check.message
    assert measure(check, "agreement").value == pytest.approx(87 / 103)
    bo = measure(check, "agreement", reviewer="bo")
    assert (bo.value, bo.low, bo.high, bo.n) == pytest.approx((0.7, 0.5457, 0.8193, 40), abs=1e-4)
    assert measure(check, "agreement", reviewer="cy").value is None
    median = measure(check, "median_seconds")
    assert median.low < median.value < median.high


def test_rubber_stampers_do_not_hide_each_other():
    check = judge(work("ann", 60, 15), *(work(name, 60, 0) for name in ("bo", "cy", "di")))
    assert found(check) == {("rarely_disagrees", name) for name in ("bo", "cy", "di")}
    assert check.outcome == "fail"


def test_reviewers_are_compared_on_the_same_outcomes():
    ann = work("ann", 50, 25) + work("ann", 50, 1, outcome="approve", gap=3700)
    assert judge(ann, work("bo", 80, 0, outcome="approve")).outcome == "pass"
    assert found(judge(ann, work("bo", 80, 0))) == {("rarely_disagrees", "bo")}


def test_case_mix_explains_an_easy_queue():
    team = work("ann", 60, 30, queue="hard"), work("bo", 60, 1, queue="easy")
    assert found(judge(*team)) == {("rarely_disagrees", "bo")}
    assert judge(*team, case_mix="queue").outcome == "pass"
    assert "case_mix_unknown" in codes(judge(*team, case_mix="queu"))


def test_a_queue_of_ones_own_is_no_hiding_place():
    check = judge(work("ann", 40, 8), work("bo", 40, 0, outcome="approve"))
    assert (check.outcome, found(check)) == ("unproven", {("reviewer_not_compared", "bo")})


def test_a_score_as_the_outcome_still_lets_reviewers_be_compared():
    team = work("ann", 60, 20) + work("bo", 60, 0)
    for number, (decision, _) in enumerate(team):
        decision["outcome"] = number
    assert found(judge(team)) == {("rarely_disagrees", "bo")}


def test_a_team_in_which_nobody_disagrees():
    team = work("ann", 20, 0), work("bo", 40, 0)
    assert found(judge(*team)) == {("nobody_disagrees", None)}
    assert judge(*team, min_disagreement=0).outcome == "pass"
    assert "nobody_disagrees" in codes(judge(work("ann", 60, 1), min_disagreement=0.1))


def test_a_rules_rejections_do_not_speak_for_the_people():
    check = judge(work("ann", 60, 0), work("system", 10, 10))
    assert found(check) == {("nobody_disagrees", "ann")}


def test_agreeing_with_an_ai_that_was_always_right_is_no_finding():
    right = work("ann", 40, 0, truth="decline")
    assert judge(right).outcome == "pass"
    assert codes(judge(right, work("ann", 1, 0, truth="approve"))) == {"nobody_disagrees"}


def test_the_officer_who_approves_everything_after_300_seconds_for_25_hours():
    check = judge(work("ann", 300, 0, seconds=lambda _: 300, gap=300))
    expected = ("nobody_disagrees", "times_too_uniform", "too_many_hours")
    assert found(check) == {(code, "ann") for code in expected}


def test_a_team_of_one_who_disagrees_passes():
    assert judge(work("ann", 40, 5)).outcome == "pass"


@pytest.mark.parametrize(
    ("seconds", "uniform"),
    [
        (lambda chance: chance.randint(300, 320), True),
        (lambda chance: 301 if chance.random() < 0.9 else 900, True),
        (lambda chance: int(chance.gauss(300, 45)), False),
        (lambda chance: 60, False),  # a clock that shows only minutes
    ],
)
def test_uniform_times(seconds, uniform):
    assert codes(judge(work("ann", 40, 5, seconds=seconds))) == (
        {"times_too_uniform"} if uniform else set()
    )


def test_the_longest_day_and_the_longest_review_are_options():
    day = work("ann", 40, 5, seconds=lambda chance: chance.randint(600, 1200), gap=1200)
    assert judge(day).outcome == "pass"
    assert codes(judge(day, max_hours_per_day=8)) == {"too_many_hours"}
    assert judge(day, max_hours_per_day=8, max_review_seconds=700).outcome == "pass"


def test_25_hours_of_reviews_at_one_clock_time():
    check = judge(work("ann", 50, 5, seconds=lambda _: 1800, gap=0))
    assert (check.outcome, found(check)) == ("unproven", {("reviews_overlap", "ann")})
    assert measure(check, "median_seconds").value == 36


def test_reviews_without_times_are_judged_on_their_verdicts_and_say_so():
    check = judge(work("ann", 40, 5, review={"start": "", "end": ""}))
    assert check.outcome == "pass"
    assert "no times were recorded" in check.message


@pytest.mark.parametrize(
    ("rows", "code"),
    [
        (work("ann", 29, 5), "too_few_reviews"),
        (work("ann", 40, 5, review={"reviewer": "system"}), "reviewer_unknown"),
        (work("ann", 40, 5, review={"verdict": "seen"}), "verdict_unknown"),
        (work("ann", 170, 20) + work("bo", 30, 0, review={"verdict": "seen"}), "verdict_unknown"),
    ],
)
def test_doubt_is_unproven(rows, code):
    check = judge(rows)
    assert (check.outcome, codes(check)) == ("unproven", {code})


def test_min_cases():
    assert judge(work("ann", 29, 5), min_cases=20).outcome == "pass"


def test_the_catch_rate_needs_to_know_what_the_truth_means():
    rows = work("ann", 10, 6, truth="yes") + work("ann", 30, 1, truth="no", gap=3700)
    assert "catch_rate" not in {it.name for it in judge(rows).measures}
    check = judge(rows, favourable="approve", truth_favourable="yes")
    assert (measure(check, "catch_rate").value, measure(check, "catch_rate").n) == (0.6, 10)


def test_a_review_counts_in_the_period_in_which_it_ended():
    since = START.replace(tzinfo=UTC) + timedelta(hours=9, minutes=58)
    check = judge(work("ann", 50, 20), settings={"since": since})
    assert measure(check, "agreement").n == 40


@pytest.mark.parametrize("times", [{}, {"start": "", "end": "2025-01-07"}])
def test_someone_who_only_signs_last_months_backlog_is_found(times):
    backlog = work("bo", 60, 0, at="2024-12-20 10:00", review=times)
    check = judge(
        work("ann", 60, 30), backlog, settings={"since": datetime(2025, 1, 1, tzinfo=UTC)}
    )
    assert found(check) == {("rarely_disagrees", "bo")}


def test_a_review_with_no_time_counts_with_its_decision():
    untimed = {"start": "", "end": ""}
    since = {"since": START.replace(tzinfo=UTC) + timedelta(hours=9, minutes=58)}
    check = judge(work("ann", 50, 20, review=untimed), settings=since)
    assert (check.outcome, measure(check, "agreement").n) == ("pass", 39)
    assert judge(work("ann", 50, 20, at=""), settings=since).outcome == "pass"
    assert codes(judge(work("ann", 50, 20, at="", review=untimed), settings=since)) == {
        "decision_undated"
    }


def test_recorded_bundles():
    worlds = [World(number).swap("@500", f"@{300 + 9 * number}") for number in range(30)]
    assert found(run_check("reviewer_behaviour", worlds)) == {("nobody_disagrees", "physician")}
    worlds[0].swap('"approved"', '"rejected"')
    assert run_check("reviewer_behaviour", worlds).outcome == "pass"
    worlds.append(World(30).add(":physician a prov:SoftwareAgent ."))
    assert "too_few_reviews" in codes(run_check("reviewer_behaviour", worlds))
