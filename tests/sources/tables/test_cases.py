"""What one case's cells mean, with no table to read."""

from datetime import UTC

import pytest

from labtrust.sources.tables.cases import ReviewRow, TableCase, outcome_key
from labtrust.sources.tables.graph import followed_override
from labtrust.sources.tables.minutes import case_in_order

DAY = "2025-03-03T"


def case(*reviews, at="09:00:30", acted_at="11:00:00"):
    rows = tuple(
        ReviewRow("r", "<ann>", None, end and DAY + end, kind, kind, "", None)
        for kind, end in reviews
    )
    return TableCase(
        "1", "d", "no", DAY + at, DAY + acted_at, None, None, None, rows or None, {}, {}
    )


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Denied", "deny", True),
        ("referred", "Refer", True),
        ("AA", "A", False),
        ("band 11", "band 1", False),
        ("1.0", "1", True),
    ],
)
def test_outcomes_are_one_only_in_another_tense_or_spelling(one, other, same):
    assert (outcome_key(one) == outcome_key(other)) == same


@pytest.mark.parametrize(
    ("reviews", "followed"),
    [
        ([("approved", None), ("overridden", "10:00:00")], 2),  # without times, the last row
        ([("overridden", None), ("approved", "10:00:00")], None),
        ([("overridden", "10:00:00"), ("approved", "10:00:00")], 1),
        ([("overridden", "10:00:00"), ("approved", "10:30:00")], None),
        ([("overridden", "10:00:00"), ("approved", "12:00:00")], 1),
        ([("overridden", "11:00:01")], 1),
        ([("overridden", "12:00:00")], None),
    ],
)
def test_an_action_follows_the_override_that_stood(reviews, followed):
    assert followed_override(case(*reviews), UTC) == followed


def test_an_action_without_seconds_is_not_before_its_decision():
    acted = case_in_order(case(acted_at="09:00:00"), {"acted_at"}, UTC).acted_at
    assert acted == f"{DAY}09:00:30+00:00"
