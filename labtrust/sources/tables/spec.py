"""The keys of a spec's `evidence` that name tables, and the findings that tables can add."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import AfterValidator, Field, model_validator

from labtrust.documents import Many, Model, Text, mistake
from labtrust.errors import unknown
from labtrust.findings import Code
from labtrust.sources.detached_codes import SIGNATURE_CODES

ROW_CODES = {
    "row_incomplete": Code(
        "unproven",
        "A row has no usable id, or a decision has no outcome, so the row cannot be judged.",
        "Fill the cell in. If the row is a total or a remark, leave it out of the export.",
    ),
    "rows_conflict": Code(
        "fail",
        "One id has two different rows, and only the first was judged.",
        "Give each decision its own id, and each id one row.",
    ),
    "review_unmatched": Code(
        "unproven",
        "A review names an id that no decision has, so a decision may be missing.",
        "Export both for the same cases. Ids are text: check that none lost its leading zeros.",
    ),
    "outcomes_unrelated": Code(
        "unproven",
        "No reviewer's outcome is a word that any decision has, so each reads as an override.",
        "Use the same words in both. If the column holds verdicts, name it in `verdict`.",
    ),
}

TABLE_FIXES = {
    "no_reviewer": "Have a person review it. If such outcomes need no review, list them in "
    "`exempt_when`.",
    "reviewer_unknown": "Name a `reviews` table, and its column of people in `reviewer`.",
    "acted_before_review": "Hold the action until the verdict. If review may follow the action, "
    "leave `approval` out of `require`.",
    "acted_against_verdict": "Stop the action after a rejection. If the column holds the "
    "reviewer's own decision on the case, name it in `outcome` and not in `verdict`.",
    "verdict_unknown": "Give each review an `end` with a time of day, and a `verdict` or an "
    "`outcome`. Add your own words for a verdict to `verdicts` in a policy overlay.",
    "action_unknown": "Name the column of when each decision was acted on in `acted_at`, or leave "
    "`approval` out of `require`.",
    "excluded_field": "Keep that column from the model. If it is used on purpose, `allow` it.",
    **dict.fromkeys(
        ("no_ancestors", "lineage_incomplete"),
        "Name a table of what the AI read in `inputs`, with a row for each decision.",
    ),
}
"""What to do about a check's own findings, when the evidence is tables and not a recorder's."""


def _known_zone(name: str) -> str:
    try:
        return name and ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        zones = sorted(available_timezones())
        raise mistake(unknown("time zone", name, zones).partition("; expected")[0]) from None


def _has_a_date(written: str) -> str:
    parts = (("%d", "%-d"), ("%m", "%-m", "%b", "%B"), ("%y", "%Y"))
    if not all(any(code in written for code in part) for part in parts):
        raise mistake('expected a day, a month and a year, as in "%d/%m/%Y %H:%M"')
    return written


def _known_encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        raise mistake(f"unknown encoding {name!r}; Excel's is usually windows-1252") from None
    return name


ZoneName = Annotated[str, AfterValidator(_known_zone)]
TimeColumn = Annotated[Many[Text], Field(min_length=1, max_length=2)]
"""One column, or that of the date and that of the time of day."""
DateFormat = Annotated[Text, AfterValidator(_has_a_date)]


class TableFiles(Model):
    """A key that names a column defaults to its own name."""

    file: Annotated[Many[Text], Field(min_length=1)]
    """A path, a glob or a list."""
    sheet: Many[Text] = []
    """A workbook's sheet, a glob or a list. Default: the one that has the columns."""
    encoding: Annotated[Text, AfterValidator(_known_encoding)] | None = None
    """The encoding of a CSV file that is not UTF-8 or UTF-16."""
    timezone: ZoneName | None = None
    """The zone of this table's times, if it is not that of the rest of the evidence."""
    date_format: DateFormat | None = None
    """How this table writes dates, if the others write them another way."""

    @model_validator(mode="before")
    @classmethod
    def _only_files(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str | list) else data

    def moved(self, move: Callable[[str], str]) -> Self:
        return self.model_copy(update={"file": [move(pattern) for pattern in self.file]})


class CaseTable(TableFiles):
    id: Text = "id"
    """The column of the case's id."""


class DecisionsTable(CaseTable):
    outcome: Text = "outcome"
    """What the AI decided."""
    at: TimeColumn | None = None
    """When it decided."""
    acted_at: TimeColumn | None = None
    """When the decision was acted on. An empty cell means not yet."""
    truth: Text | None = None
    """What turned out to be right."""


class InputsTable(CaseTable):
    field: Text | None = None
    """In a table with one row for each field of each case, the column that names the field."""


class ReviewsTable(TableFiles):
    decision: Text = "decision"
    """The column of the reviewed decision's id."""
    reviewer: Text | None = None
    start: TimeColumn | None = None
    end: TimeColumn | None = None
    seconds: Text | None = None
    minutes: Text | None = None
    """How long the review took, beside its start or its end."""
    verdict: Text | None = None
    """Whether the reviewer approved, rejected or overrode the AI's output."""
    outcome: Text | None = None
    """What the reviewer decided, in the words of the decisions."""
    sources: Text | None = None
    """What the reviewer opened."""


class TableKeys(Model):
    decisions: DecisionsTable | None = None
    """A table with one row for each decision."""
    inputs: InputsTable | None = None
    """A table whose other columns are the fields that each decision was made from."""
    reviews: ReviewsTable | None = None
    """A table with one row for each review. It joins any kind of evidence."""
    groups: CaseTable | None = None
    """A table of each case's groups, for `fairness`. It is never an input."""
    date_format: DateFormat | None = None
    """How the tables write dates, as for `strptime`. It is needed only if they are ambiguous."""

    @model_validator(mode="after")
    def _inputs_have_decisions(self) -> Self:
        if self.inputs and not self.decisions:
            raise mistake("`inputs` belongs with a `decisions` table", "inputs")
        return self

    @property
    def joins_tables(self) -> bool:
        """Whether tables add to evidence of another kind."""
        return not self.decisions and bool(self.reviews or self.groups)

    def table_codes(self) -> Mapping[str, Code]:
        return ROW_CODES | SIGNATURE_CODES if self.decisions or self.joins_tables else {}
