"""What `reviewer_behaviour` concludes from given reviews, with no table to read."""

import pytest
from scipy import stats

from labtrust.checks.population.disagreement import SPREAD, Team, is_below
from labtrust.checks.population.intervals import Rate
from labtrust.checks.population.looks import Look, ReviewsSummary
from labtrust.checks.population.reviewer_judge import ReviewerJudge
from labtrust.checks.population.reviewer_options import ReviewerOptions
from labtrust.checks.population.timesheet import HOUR, MINUTE, SECOND, Timesheet, median_seconds
from tests.checks.population.tables import codes, found, measure


def looks(name, n, against=0, *, kind=("no", None), truth=None, known=True):
    verdicts = [number < against if known else None for number in range(n)]
    return [Look(name, name or "", kind, it, truth, [], False) for it in verdicts]


def concluded(*people, **options):
    summary = ReviewsSummary([look for its in people for look in its], 0, ())
    return ReviewerJudge(ReviewerOptions.model_validate(options)).conclude([summary])


def messages(conclusion):
    return [finding.message for finding in conclusion.findings]


def test_the_notes_say_who_and_what_was_not_compared():
    untimed = "have no usable length, and took no part in the tests of reviewers' times."
    assert concluded(looks("ann", 40, 4), looks("bo", 30), looks("cy", 29)).notes == [
        "1 reviewer has fewer than 30 verdicts, too few to compare.",
        f"99 reviews {untimed}",
        "bo never disagreed with the AI, but their cases are too few or too easy for that to mean "
        "anything yet.",
    ]
    alone = "There is one reviewer, so their verdicts were compared with nobody else's."
    assert concluded(looks("ann", 40)).notes == [alone, f"40 reviews {untimed}"]
    assert len(concluded(looks("ann", 40), looks("bo", 40)).notes) == 1
    assert len(concluded(looks("ann", 90, 30), looks("bo", 90)).notes) == 1


def test_each_doubt_gives_its_counts():
    ann = looks("ann", 40, 8)
    assert messages(concluded(case_mix="queue")) == ["no decision has a review"]
    assert messages(concluded(ann, looks(None, 10))) == []
    assert messages(concluded(ann, looks(None, 11))) == ["no reviewer is named in 11 of 51 reviews"]
    assert messages(concluded(ann, looks("bo", 11, known=False))) == [
        "no known verdict is given in 11 of 51 reviews"
    ]
    assert messages(concluded(ann, looks("bo", 20, 4), looks("cy", 20, 4))) == []
    assert messages(concluded(ann, looks("bo", 21, 4), looks("cy", 20, 4))) == [
        "40 of 81 reviews are by someone with at least 30 verdicts; expected at least half"
    ]
    assert codes(concluded(looks("ann", 29))) == {"too_few_reviews"}
    assert codes(concluded(looks(None, 40, 5))) == {"reviewer_unknown"}
    assert found(concluded(looks(None, 40))) >= {("nobody_disagrees", None)}


def test_only_timed_reviews_take_part_in_the_tests_of_times():
    timed = [it._replace(spans=[(0, 5 * MINUTE)]) for it in looks("ann", 1, 1)]
    done = concluded(timed, looks("ann", 39, 4))
    assert done.notes[-1].startswith("39 reviews have no usable length")
    assert measure(done, "median_seconds").value == 300


def test_case_mix_need_be_known_for_only_some_cases():
    queues = looks("ann", 40, 8, kind=("no", "a", None)), looks("bo", 5, kind=("no", None, None))
    assert concluded(*queues, case_mix="queue").findings == []


def test_a_finding_gives_the_counts_and_what_was_expected():
    assert messages(concluded(looks("ann", 100, 20), looks("bo", 200, 1))) == [
        "disagreed with the AI in 1 of 200 reviews; on such cases, colleagues would in about 40"
    ]
    assert messages(concluded(looks("ann", 2000, 2))) == [
        "2 of 2,000 reviews disagree with the AI; expected at least 0.5%"
    ]


def test_a_reviewer_has_one_finding_about_their_verdicts():
    ann, own_queue = looks("ann", 100, 30), looks("bo", 40, kind=("yes", None))
    assert codes(concluded(ann, looks("bo", 100), own_queue)) == {"rarely_disagrees"}
    assert codes(concluded(ann, own_queue)) == {"reviewer_not_compared"}
    assert codes(concluded(ann, own_queue, min_disagreement=0)) == set()


def test_someone_who_missed_no_error_may_always_agree():
    ann = looks("ann", 100, 30)
    assert codes(concluded(ann, looks("bo", 100, truth="no"))) == set()
    assert codes(concluded(ann, looks("bo", 40, kind=("yes", None), truth="yes"))) == set()
    for unsure in (looks("bo", 1), looks("bo", 1, truth="yes")):
        assert codes(concluded(ann, looks("bo", 100, truth="no"), unsure)) == {"rarely_disagrees"}
    in_other_words = concluded(ann, looks("bo", 100, truth="repaid"))
    assert codes(in_other_words) == {"rarely_disagrees"}
    assert in_other_words.notes[-1].startswith("There is no `catch_rate`")


def test_with_favourable_two_unfavourable_words_are_no_error():
    reviews = looks("ann", 30, 3, truth="refer"), looks("ann", 10, 6, truth="yes")
    caught = measure(concluded(*reviews, favourable="yes"), "catch_rate")
    assert (caught.value, caught.n) == (0.6, 10)
    unknown_outcome = looks("ann", 10, kind=(None, None), truth="yes")
    assert measure(concluded(*reviews, unknown_outcome, favourable="yes"), "catch_rate").n == 10
    assert "catch_rate" not in {it.name for it in concluded(looks("ann", 40, 4)).measures}


def rare(*rates, min_cases=30):
    team = Team({str(n): {"kind": Rate(*it)} for n, it in enumerate(rates)}, min_cases)
    return team.rarely_disagreeing()


def test_the_chance_is_that_of_a_beta_binomial_distribution():
    (compared,) = rare((2, 400), (40, 200)).values()
    shape = 1 / (SPREAD**2 + 1 / 40)
    assert compared == (
        Rate(2, 400),
        80,
        pytest.approx(stats.betabinom.cdf(2, 400, shape, 4 * shape)),
    )


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ([(0, 50), (15, 100)], set()),
        ([(0, 100), (15, 100)], {"0"}),
        ([(0, 29), (90, 100)], set()),  # too few to judge
        ([(0, 60), *[(15, 100)] * 9], set()),  # of ten, someone is that low by chance
        ([(0, 70), (0, 70), (0, 70), *[(15, 100)] * 7], {"0", "1", "2"}),
        ([(3, 100), (8, 100), (8, 100), (8, 100), (90, 100)], set()),  # one is far stricter
        ([(30, 1000), (30, 1000), (30, 1000), (500, 1000)], set()),
        ([(30, 1000), (30, 1000), (400, 1000), (400, 1000)], {"0", "1"}),
        ([(30, 1000), (400, 1000)], {"0"}),
        ([(1, 30), (8, 100), (40, 1000), *[(300, 1000)] * 4], {"2"}),
        ([(30, 1000), (8, 20), (9, 20)], set()),
        ([(21, 1000), (21, 1000), (21, 1000), (900, 1000), (900, 1000)], set()),
        ([(30, 1000), (400, 1000), (9, 20)], {"0"}),
        ([(10, 1000), (10, 1000), (400, 1000)], {"0", "1"}),
        ([(0, 30), (12, 1000), *[(150, 1000)] * 3], {"1"}),  # the first must not shield the next
    ],
)
def test_who_rarely_disagrees(rates, expected):
    assert rare(*rates).keys() == expected


def test_an_easy_queue_does_not_make_someone_look_lenient_or_strict():
    easy = {name: {"easy": Rate(10, 1000), "hard": Rate(6, 20)} for name in ("ann", "bo", "cy")}
    hard = {"di": {"hard": Rate(90, 300)}, "ed": {"hard": Rate(0, 100)}}
    assert Team(easy | hard, 30).rarely_disagreeing()["ed"].expected == pytest.approx(30)


def test_only_kinds_of_case_that_colleagues_see_are_compared():
    reviewed = {"ann": {"a": Rate(40, 200)}, "bo": {"a": Rate(0, 200), "b": Rate(9, 50)}}
    team = Team(reviewed, 30)
    assert team.rarely_disagreeing()["bo"][:2] == (Rate(0, 200), 40)
    assert team.never_compared(30) == {}
    silent = {"ann": {"a": Rate(4, 40)}, "bo": {"b": Rate(0, 40)}, "cy": {"b": Rate(0, 29)}}
    assert Team(silent, 30).never_compared(30) == {"bo": 40}


def test_a_teams_rate_is_below_the_least_only_with_confidence():
    assert [is_below(Rate(1, n), 0.005) for n in (940, 950)] == [False, True]
    assert [is_below(Rate(hits, 30), 1) for hits in (30, 29)] == [False, True]
    assert is_below(Rate(0, 5), 0.005) and not is_below(Rate(0, 5), 0)


def sheet(*reviews, unit=SECOND):
    """Each review is its starts and ends."""
    times = Timesheet()
    for its in reviews:
        times.add([(a * unit, b * unit) for a, b in zip(its[::2], its[1::2], strict=True)])
    return times


def test_time_in_which_two_cases_are_open_is_divided():
    assert list(sheet((0, 100), (60, 120), (200, 210, 300, 320), ()).seconds()) == [80, 40, 30]


def test_the_medians_interval_is_from_the_order_statistics():
    def median(n):
        return median_seconds([sheet(*((1000 * it, 1001 * it) for it in range(1, n + 1)))])

    assert (median(5), median(6), median(100)) == ((3, None, None), (3.5, 1, 6), (50.5, 40, 61))


def test_lengths_are_alike_within_a_tenth_and_above_four_ticks():
    lengths = [50, 100, 104, 109, 111, 3, 3, 3, 3]
    times = sheet(*((1000 * n, 1000 * n + it) for n, it in enumerate(lengths, 1)))
    assert times.most_alike() == (Rate(3, 9), 104)
    assert sheet((0, 3), (10, 13), unit=MINUTE).most_alike()[0].hits == 0
    for odd in ((1201, 1380), (1200, 1381)):
        assert sheet((0, 180), (600, 780), odd).most_alike()[0].hits == 3


def test_the_fullest_day_may_start_at_any_hour():
    times = sheet((0, 1), (20, 30), (25, 30), (38, 46), unit=HOUR)
    assert times.fullest_day(overlaps_add=False) == (16, 20 * HOUR)
    assert times.fullest_day(overlaps_add=True)[0] == 21
    assert sheet((0, 4), (20, 26), unit=HOUR).fullest_day(overlaps_add=False)[0] == 8
    assert sheet((0, 10), (5, 30), (28, 32), unit=HOUR).fullest_day(overlaps_add=True)[0] == 30
    times.add([(20 * HOUR, 30 * HOUR)], repeated=True)
    assert times.fullest_day(overlaps_add=True)[0] == 21
