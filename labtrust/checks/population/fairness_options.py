"""The options and findings of `fairness`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from labtrust.checks.population import options
from labtrust.checks.population.options import OutcomeValue, PopulationOptions
from labtrust.documents import Many, Text, mistake
from labtrust.findings import Code

CODES = {
    "adverse_impact": Code(
        "fail",
        "A group's impact ratio is under `min_ratio`, and its 95% interval excludes 1.",
        "Find the cause of the gap. If it is justified, record why in a waiver for that group.",
        part="ratio",
    ),
    "impact_uncertain": Code(
        "unproven",
        "A group's impact ratio is under `min_ratio`, but chance could explain the gap.",
        "Audit a longer period.",
        part="ratio",
    ),
    "late_impact": Code(
        "unproven",
        "A group's impact ratio is clearly under `min_ratio` once the earlier decisions that were "
        "recorded, or changed by review, in this period are counted.",
        "Audit a period that starts earlier, so that it holds those decisions.",
        part="ratio",
    ),
    "too_few_groups": Code(
        "unproven",
        "Fewer than two groups are large enough to judge, or most decisions are in smaller ones.",
        "Audit a longer period, or put a column with many values, such as age, into bands.",
    ),
    "group_unknown": Code(
        "unproven",
        "The group is unknown for over a fifth of the decisions, or nothing has such a column.",
        "Check the names in `by`, and that the table of groups has the decisions' ids.",
    ),
    "favourable_not_found": Code(
        "unproven",
        "No decision has a value of `favourable` or `truth_favourable`, or no judged group does.",
        "Write the value as the evidence does.",
    ),
    "outcome_unknown": Code(
        "unproven",
        "A case's decision states no outcome, or several facts that could be it.",
        "Name the fact in `outcome`, and record it as one word or number.",
    ),
    "final_outcome_unknown": Code(
        "unproven",
        "Reviews set outcomes aside with no replacement, often enough to decide the verdict.",
        "Record what the reviewer decided instead: as an override, or in the reviews' `outcome`.",
    ),
} | options.CODES


class FairnessOptions(PopulationOptions):
    by: Annotated[Many[Annotated[Many[Text], Field(min_length=1)]], Field(min_length=1)]
    """Columns of the groups, else of the decisions, else facts. A list is an intersection."""
    favourable: Annotated[Many[OutcomeValue], Field(min_length=1)]
    """The outcomes that a person would want."""
    min_ratio: Annotated[float, Field(gt=0, le=1)] = 0.8
    """The least that a group's rate may be, as a share of the highest group's."""
    min_cases: Annotated[int, Field(ge=1)] = 30
    """A group with fewer decisions is shown, and not judged."""
    min_share: Annotated[float, Field(ge=0, le=0.5)] = 0.02
    """So is a group with a smaller share of the decisions."""
    min_shown: Annotated[int, Field(ge=1)] = 5
    """A group with fewer decisions could single out a person, and is neither shown nor judged."""

    @model_validator(mode="after")
    def _names_are_free(self) -> Self:
        if any("stage" in names for names in self.by):
            raise mistake("the measures use the name `stage`; write the column as `Stage`", "by")
        return self
