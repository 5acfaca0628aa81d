"""The findings of `temporal_oversight`, each with the part of the check that it belongs to."""

from labtrust.checks import decision_options
from labtrust.findings import Code

_RECORD_TIMES = "Record one start and one end for each activity, as xsd:dateTime with a zone."

CODES = decision_options.CODES | {
    "no_reviewer": Code(
        "fail",
        "No person reviewed the decision.",
        "Have a person review it, and record that. A reviewer is a prov:Person, or has a role in "
        "`roles.human`. If a re-run replaced this output, have the re-run use it.",
        part="person",
    ),
    "reviewer_unknown": Code(
        "unproven",
        "The evidence does not name the reviewer, or gives them a role that does not oversee.",
        "Record who reviewed. If their role does oversee, add it to `roles.human` in a policy "
        "overlay.",
        part="person",
    ),
    "review_too_short": Code(
        "fail",
        "No reviewer reached the minimum time.",
        "Give each decision its review time before the verdict, and before any step uses it.",
        part="time",
    ),
    "review_late": Code(
        "fail",
        "The minimum time or the first verdict came later than `review_within`.",
        "Review decisions sooner.",
        part="time",
    ),
    "review_left_open": Code(
        "unproven",
        "A review ran unbroken for longer than `max_review_seconds`, as a forgotten tab does.",
        "End a review when the person stops working on it, and record each sitting apart.",
        part="time",
    ),
    "review_time_unknown": Code(
        "unproven",
        "The evidence does not show when, or for how long, anyone reviewed.",
        "Give the decision's time and the review's start and end, as in a `reviews` table, or "
        "leave `time` out of `require`.",
        part="time",
    ),
    "no_source_opened": Code(
        "fail",
        "The reviewers opened only the AI's output, copies of it, or another case's data.",
        "Have the reviewer open the source documents, and record each one.",
        part="source",
    ),
    "source_unknown": Code(
        "unproven",
        "This kind of evidence does not record what a reviewer opened.",
        "Name a `sources` column in the `reviews` table, or leave `source` out of `require`.",
        part="source",
    ),
    "acted_before_review": Code(
        "fail",
        "An action used the decision before any person gave a verdict on it.",
        "Hold the action until the verdict. Mark a step that has no effect with `acts=False`. If "
        "review may follow the action, leave `approval` out of `require`.",
        part="approval",
    ),
    "acted_against_verdict": Code(
        "fail",
        "An action used an output that a reviewer had rejected or overridden.",
        "After a rejection or an override, give the action the verdict, and not the AI's output.",
        part="approval",
    ),
    "acted_on_earlier_run": Code(
        "unproven",
        "The decision was made again, a person ruled on the new one, and an action then used the "
        "old one.",
        "Give the action the latest verdict. If the old decision still stands, give that too.",
        part="approval",
    ),
    "verdict_unknown": Code(
        "unproven",
        "An action followed, and the evidence does not show what the reviewer decided.",
        "Record the verdict with `review.approve()`, or add your word for it to `verdicts` in a "
        "policy overlay.",
        part="approval",
    ),
    "action_unknown": Code(
        "unproven",
        "The evidence does not record when decisions were acted on, or lacks a named action.",
        "Name an `acted_at` column, or the traces' `actions`; or do not require `approval`.",
        part="approval",
    ),
    "action_unlinked": Code(
        "unproven",
        "The evidence does not show which decision or verdict an action followed.",
        "Give the action the decision or the verdict. If another case holds those, audit both, or "
        "record the action in that case with `Recorder.resume`. Record what needs no review, such "
        "as a receipt, as a plain step.",
        part="approval",
    ),
    "action_unmarked": Code(
        "unproven",
        "A step may have acted on a decision or only prepared its review, and the outcome of the "
        "check depends on which.",
        "Mark the step. Record one that has an effect with `recorder.action` (`lt:acts true`), and "
        "give any other `acts=False` (`lt:acts false`).",
        part="approval",
    ),
    "sample_too_small": Code(
        "fail",
        "Fewer of the exempt decisions were reviewed than `sample` asks for.",
        "Review more of the exempt decisions.",
    ),
    "nothing_to_review": Code(
        "unproven",
        "`only_when` exempts every decision, or has a value that no decision has.",
        "Check its names and values against the evidence, or list the exempt values under "
        "`exempt_when`.",
    ),
    "review_before_ai_end": Code(
        "fail",
        "A review of the decision starts before the decision existed.",
        "Start the review after the decision is made, and check both systems' clocks.",
    ),
    "review_in_future": Code(
        "fail",
        "A review ends after it was sealed, or after the time of the audit.",
        "Record the time at which the review really ended, not a planned one.",
    ),
    "time_missing": Code("unproven", "An activity has no start or no end.", _RECORD_TIMES),
    "time_malformed": Code("unproven", "A time is not a date and time.", _RECORD_TIMES),
    "time_without_zone": Code(
        "unproven",
        "A time has no zone, or is ambiguous in `evidence.timezone` as the clocks change.",
        "Write times with a zone, or set `evidence.timezone`.",
    ),
    "time_contradictory": Code(
        "fail", "An activity has two starts or two ends, or ends before it starts.", _RECORD_TIMES
    ),
}
