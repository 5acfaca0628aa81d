"""The mutants that `temporal_oversight` must catch. Each returns whether it had work to do."""

from datetime import datetime, timedelta
from typing import NamedTuple

from labtrust.audit.mutation.target import PLANTED, Target
from labtrust.checks.oversight.exemptions import Exemptions
from labtrust.checks.oversight.options import OversightOptions
from labtrust.decisions.row_reader import decision_rows
from labtrust.evidence.vocabulary import ACTS, VERDICT
from labtrust.rdf import terms
from labtrust.rdf.terms import GENERATED_AT, GENERATED_BY, Term, literal

_CHECK = "temporal_oversight"
_HOUR = timedelta(hours=1)


class _Reviewed(NamedTuple):
    decision: Term
    person: Term
    spans: dict[Term, tuple[datetime, datetime]]


def _reviews(target: Target) -> list[_Reviewed]:
    """The timed reviews of decisions that need one. Those from a joined table cannot be edited."""
    bundle = target.copy.original
    options = OversightOptions.model_validate(target.plan.checks.get(_CHECK, {}))
    exemptions, reviews = Exemptions(options), target.reading(_CHECK).reviews
    found = [
        _Reviewed(row.entity, person, target.spans(set(done) - bundle.main.joined))
        for row in decision_rows(bundle, target.policy, options.named)
        if not exemptions.judge(bundle, row)[0]
        for person, done in reviews.of.get(row.entity, {}).items()
    ]
    return [it for it in found if it.spans]


def _all_work(target: Target) -> tuple[datetime, datetime]:
    spans = target.spans(target.copy.main.original.prov.activities).values()
    return min(start for start, _ in spans), max(end for _, end in spans)


def _retime(target: Target, review: Term, start: datetime, end: datetime) -> None:
    """Its outputs move with it."""
    target.retime(review, start, end)
    for output in target.copy.main.original.graph.subjects(GENERATED_BY, review):
        target.copy.main.set(output, GENERATED_AT, literal(end))


def _act_on(target: Target, reviewed: list[_Reviewed], start: datetime) -> None:
    main = target.copy.main
    target.retime(PLANTED, start, start)
    main.add(PLANTED, ACTS, literal(True))
    for decision in sorted({it.decision for it in reviewed}):
        main.add(PLANTED, terms.USED, decision)


def move_review(target: Target) -> bool:
    if reviewed := _reviews(target):
        first, last = _all_work(target)
        shift = last - first + _HOUR
        for review, (start, end) in {k: v for it in reviewed for k, v in it.spans.items()}.items():
            _retime(target, review, start - shift, end - shift)
    return bool(reviewed)


def shorten_review(target: Target) -> bool:
    shortened: dict[Term, tuple[datetime, datetime]] = {}
    for _, _, spans in _reviews(target):
        first, last = min(spans.values())[0], max(end for _, end in spans.values())
        shortened |= dict.fromkeys(spans, (max(first, last - timedelta(seconds=1)), last))
    for review, span in shortened.items():
        _retime(target, review, *span)
    return bool(shortened)


def software_reviewer(target: Target) -> bool:
    reviewers = {it.person for it in _reviews(target)}
    for reviewer in sorted(reviewers):
        target.copy.main.set(reviewer, terms.TYPE, terms.SOFTWARE_AGENT)
    return bool(reviewers)


def act_before_review(target: Target) -> bool:
    if reviewed := _reviews(target):
        began = min(start for it in reviewed for start, _ in it.spans.values())
        _act_on(target, reviewed, began - timedelta(microseconds=1))
    return bool(reviewed)


def ignore_verdict(target: Target) -> bool:
    main, reviewed = target.copy.main, _reviews(target)
    for number, review in enumerate(sorted({review for it in reviewed for review in it.spans})):
        outputs = main.original.graph.subjects(GENERATED_BY, review)
        for output in outputs or [terms.lt(f"planted-verdict-{number}")]:
            main.add(output, GENERATED_BY, review)
            main.set(output, VERDICT, literal("rejected"))
    if reviewed:
        _act_on(target, reviewed, _all_work(target)[1] + _HOUR)
    return bool(reviewed)
