"""What `fairness` says and shows of given counts, with no table to read."""

from collections import Counter

import pytest

from labtrust.checks.base import Context
from labtrust.checks.population.census import Profile
from labtrust.checks.population.fairness import Fairness, FairnessSummary
from labtrust.checks.population.fairness_options import FairnessOptions
from labtrust.checks.population.groups import HIDDEN, UNKNOWN
from tests.checks.population.tables import codes, found, measure
from tests.world import NOW

RULE_OF_THUMB = "The impact ratio is a rule of thumb. Meeting it is no proof of fairness."


def group(sex, yes, no=0, result="unreviewed", instead=None, truth=None, refusal="no"):
    cells = sex if isinstance(sex, tuple) else (sex,)
    counts = {"yes": yes, refusal: no}
    return +Counter({Profile(cells, it, result, instead, truth): n for it, n in counts.items()})


def late(why, profiles):
    return {(why, profile): n for profile, n in profiles.items()}


def concluded(*groups, earlier=None, **options):
    options = FairnessOptions.model_validate({"by": "sex", "favourable": "yes"} | options)
    summary = FairnessSummary(sum(groups, Counter()), earlier or {}, 0, 0, {})
    return Fairness(options, Context(NOW)).conclude({"all": summary}, {})


def figure(conclusion, sex, name="selection_rate", stage="ai"):
    it = measure(conclusion, name, sex=sex, stage=stage)
    return it.value, it.n


def ratios(conclusion):
    """The threshold of each group that has a ratio."""
    return {it.of["sex"]: it.threshold for it in conclusion.measures if it.name == "impact_ratio"}


MEN, WOMEN = group("M", 100, 100), group("F", 90, 110)


def test_a_plain_pass_says_only_what_it_found():
    done = concluded(MEN, WOMEN, by=["sex", "sex"])
    said = "400 decisions in 2 judged groups; the lowest impact ratio is 0.90 (minimum 0.8)"
    assert (done.shown, done.notes, done.findings) == (said, [RULE_OF_THUMB], [])
    assert done.evidence["counts_rounded"] is False
    assert [it.name for it in done.measures] == ["selection_rate", "impact_ratio"] * 2
    top = measure(done, "impact_ratio", sex="M", stage="ai")
    assert (top.low, top.value, top.high) == (1, 1, 1)


def test_the_lowest_ratio_is_that_of_any_grouping():
    cells = [("F", "A", 45), ("F", "B", 40), ("M", "A", 50), ("M", "B", 50)]
    groups = (group((sex, race), yes, 100 - yes) for sex, race, yes in cells)
    assert "ratio is 0.85" in concluded(*groups, by=["race", "sex"]).shown


def test_a_gap_is_given_with_its_figures():
    (finding,) = concluded(MEN, group("F", 62, 138)).findings
    assert finding.message == (
        "at stage ai, 31.0% of 200 are favourable, against 50.0% for sex=M: a ratio of 0.62 "
        "(95% interval 0.48 to 0.79); expected at least 0.8"
    )
    assert "a ratio of 0.79 " in concluded(MEN, group("F", 399, 601)).findings[0].message
    assert "a ratio of 0.67 " in concluded(MEN, group("F", 100, 200)).findings[0].message
    rounded = concluded(group("M", 151, 151), group("F", 62, 138), group("X", 1, 1))
    assert "a ratio of about 0.62" in rounded.findings[0].message


def test_a_gap_between_groups_too_small_to_round_is_given_without_figures():
    few = {"min_cases": 5, "min_share": 0}
    for women, men in ((20, 21), (21, 20)):
        done = concluded(group("M", men), group("F", 0, women), group("X", 1), **few)
        assert done.findings[0].message == "at stage ai, its rate is too far below that of sex=M"
        assert figure(done, "M" if men > women else "F") == (None, None)


def test_a_highest_rate_that_rounds_to_nothing_gives_no_ratio():
    done = concluded(group("M", 2, 199), group("F", 0, 200), group("X", 1))
    assert ratios(done) == {} and "too far below" in done.findings[0].message


def test_only_judged_groups_are_held_to_the_minimum():
    unjudged = group("X", 0, 20), group("Y", 7, 13), group("Z", 0, 4), group("W", 0, 4)
    done = concluded(MEN, WOMEN, *unjudged, group("", 10, 10))
    assert ratios(done) == {"F": 0.8, "M": 0.8, "X": None, "Y": None}
    assert "ratio is 0.90" in done.shown and done.findings == []
    assert done.notes[1:] == [
        "Not judged, but clearly under the minimum impact ratio: [sex=X].",
        "Groups of fewer than 5 decisions are not named, counted or judged.",
    ]
    assert figure(done, HIDDEN) == (None, None)
    assert ratios(concluded(MEN, group("F", 10, 10))) == {}


def test_a_tiny_group_is_not_named_even_if_it_is_clearly_low():
    done = concluded(group("M", 2000), group("F", 1999), group("X", 0, 4))
    assert not any("sex=X" in note for note in done.notes)
    assert done.evidence["counts_rounded"] and "rounded to the nearest 5" in done.notes[-1]


def test_a_few_unknown_people_are_counted_and_their_rate_is_withheld():
    done = concluded(MEN, WOMEN, group(None, 1, 2))
    assert (figure(done, UNKNOWN), done.findings, done.notes[1:]) == ((None, 3), [], [])
    assert codes(concluded(MEN, WOMEN, group(None, 100))) == set()
    (finding,) = concluded(MEN, WOMEN, group(None, 100, 100)).findings
    assert finding.message.startswith("the group is unknown for 33% of the decisions")
    assert codes(concluded(group("", 100))) == {"group_unknown"}


def test_the_unknown_do_not_count_as_people_in_small_groups():
    small = [group(str(n), 5, 5) for n in range(6)]
    done = concluded(group("M", 15, 15), group("F", 15, 15), *small, group("", 10, 10))
    assert done.findings == []


def test_an_override_with_no_outcome_is_the_other_one_only_if_there_are_two():
    overridden = group("F", 0, 10, "overridden")
    done = concluded(MEN, WOMEN, overridden)
    assert (figure(done, "F", stage="final"), done.notes[1:]) == ((100 / 210, 210), [])
    done = concluded(MEN, WOMEN, overridden, group("M", 0, 1, refusal="refer"))
    assert figure(done, "F", stage="final") == (90 / 210, 210)
    assert done.notes[1].startswith("Reviews left 10 decisions with no known final outcome")


def test_one_of_two_favourable_outcomes_that_is_set_aside_leaves_the_result_open():
    groups = MEN, group("F", 70, 100), group("F", 30, 0, "rejected"), group("M", 0, 1, refusal="ok")
    assert found(concluded(*groups)) == {("adverse_impact", "sex=F (final)")}
    assert codes(concluded(*groups, favourable=["yes", "ok"])) == {"final_outcome_unknown"}


def test_too_many_open_outcomes_are_a_doubt_of_their_own():
    done = concluded(MEN, WOMEN, group("", 51, 50, "unknown"), group("M", 1, 1, "no_verdict"))
    assert "reviews leave the outcome open for 20% of the decisions" in [
        finding.message for finding in done.findings
    ]
    assert done.notes[-1].startswith("2 reviewed decisions have no verdict")


def test_truth_in_other_words_gives_a_note_and_no_error_rates():
    groups = group("M", 100, 100, truth="repaid"), WOMEN
    done = concluded(*groups)
    assert done.notes[1].startswith("No `truth` is favourable") and len(done.measures) == 4
    done = concluded(*groups, truth_favourable="repaid")
    assert (figure(done, "M", "wrongly_unfavourable_rate"), done.notes[1:]) == ((0.5, 200), [])
    assert concluded(MEN, WOMEN, truth_favourable="repaid").findings == []


@pytest.mark.parametrize(("rare", "usual"), [("yes", "no"), ("no", "yes")])
def test_a_tiny_count_of_either_truth_cannot_be_found_by_subtraction(rare, usual):
    name = f"wrongly_{'un' * (rare == 'yes')}favourable_rate"
    men = group("M", 51, 51, truth=rare) + group("M", 50, 50, truth=usual)
    done = concluded(men, group("F", 1, 1, truth=rare), group("F", 50, 50, truth=usual))
    assert (figure(done, "M", name), figure(done, "M")) == ((0.5, 100), (0.5, 202))
    assert done.evidence["counts_rounded"] and "rounded to the nearest 5" in done.notes[-1]


def test_error_rates_do_not_give_away_a_rounded_count():
    men = group("M", 51, 51, truth="yes") + group("M", 50, 50, truth="no")
    done = concluded(men, group("F", 50, 50), group("X", 1, 1))
    assert figure(done, "M", "wrongly_unfavourable_rate") == (0.5, 100)


def test_outcomes_that_are_not_stated_are_counted_with_the_first_example():
    def summary(unstated):
        return FairnessSummary(MEN + WOMEN, {}, unstated, 0, {}, copies=3)

    check = Fairness(FairnessOptions(by=[["sex"]], favourable=["yes"]), Context(NOW))
    (finding,) = check.conclude({"a": summary(0), "b": summary(2), "c": summary(0)}, {}).findings
    assert (finding.bundle, finding.message) == ("b", "6 decisions do not state exactly one fact")


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [
        (late("recorded", group("X", 0, 50)), {("late_impact", "sex=X")}),
        (late("recorded", group("X", 0, 20)), set()),
        (late("recorded", group("", 0, 50)), set()),
        (late("recorded", group("F", 50, 50)), set()),
        (late("recorded", group("M", 200)), {("late_impact", "sex=F")}),
        (late("changed", group("F", 500, 0, "overridden", "no")), {("late_impact", "sex=F")}),
        (late("changed", group("M", 0, 500, "overridden", "yes")), {("late_impact", "sex=F")}),
        (late("changed_after", group("F", 40, 0, "overridden", "no")), {("late_impact", "sex=M")}),
    ],
)
def test_earlier_decisions_are_judged_with_the_periods_own(earlier, expected):
    done = concluded(MEN, WOMEN, earlier=earlier)
    assert found(done) == expected
    assert done.measures == concluded(MEN, WOMEN).measures


def test_a_gap_that_the_period_shows_is_reported_once():
    earlier = late("recorded", group("F", 0, 50))
    assert codes(concluded(MEN, group("F", 50, 150), earlier=earlier)) == {"adverse_impact"}


def test_a_judged_gap_is_a_finding_and_no_note():
    assert concluded(MEN, group("F", 20, 180)).notes == [RULE_OF_THUMB]


def test_the_highest_group_is_chosen_by_the_counts_that_are_shown():
    done = concluded(group("M", 152, 150), group("F", 101, 100), group("X", 1, 1))
    exact = measure(done, "impact_ratio", sex="F", stage="ai")
    assert (exact.low, exact.value, exact.high) == (1, 1, 1)


def test_copies_count_for_undated_decisions_too():
    check = Fairness(FairnessOptions(by=[["sex"]], favourable=["yes"]), Context(NOW))
    (finding,) = check.conclude({"a": FairnessSummary(MEN + WOMEN, {}, 0, 2, {}, 3)}, {}).findings
    assert finding.message.startswith("6 decisions have no time")


def test_rows_are_sorted_into_classes_by_every_column_that_an_option_names():
    def columns(**options):
        options = FairnessOptions.model_validate({"by": "sex", "favourable": "yes"} | options)
        return Fairness(options, Context(NOW)).columns_read()

    assert (columns(), columns(outcome="a", truth="b")) == (["sex", "truth"], ["sex", "a", "b"])
    assert columns(decision="art-x") is columns(ai_activity="act-x") is None


def test_a_group_that_one_grouping_hides_is_noted():
    groups = group(("M", "A"), 100, 100), group(("F", "A"), 90, 110), group(("F", "B"), 1)
    assert any("not named" in note for note in concluded(*groups, by=["sex", "race"]).notes)
