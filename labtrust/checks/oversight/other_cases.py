"""Judges an action that one case recorded on a decision of another."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from math import inf

from labtrust.checks.oversight.cases import Case, Reviewer, Shortfall
from labtrust.checks.oversight.judge import CaseJudge
from labtrust.decisions.as_of import Interim
from labtrust.decisions.borrowed import (
    BorrowedOutput,
    Borrowings,
    BorrowingStep,
    Original,
    original,
)
from labtrust.decisions.rows import Action
from labtrust.rdf.graph import reachable
from labtrust.rules.oversight import REFUSALS


class OtherCases:
    def __init__(self, judge: CaseJudge, interim: Interim) -> None:
        self._judge, self._interim = judge, interim
        self._decisions: dict[Original, list[Case]] = {}
        """The decisions that each output is or supports. A draft has none."""
        self.acted_on: set[Original] = set()

    def add(self, cases: Sequence[Case], stands_for: Iterable[tuple[str, Sequence[str]]]) -> None:
        """Add the decisions of a bundle that another has borrowed from."""
        for case in cases:
            self._decisions.setdefault(original(case.context_id, case.decision), []).append(case)
        named = partial(original, cases[0].context_id)
        for output, decisions in stands_for:
            supported = [it for name in decisions for it in self._decisions.get(named(name), ())]
            self._decisions[named(output)] = supported

    def without_exemption(self, case: Case) -> Case:
        """Deciding again in another case does not escape a person's refusal."""
        earlier = (it for each in case.came_of for it in self._decisions.get(original(*each), ()))
        verdicts = (v for it in earlier for reviewer in it.reviewers for v in reviewer.verdicts)
        refused = any(verdict.refuses_at(case.made_at) for verdict in verdicts)
        return case._replace(exemption=None) if refused else case

    def shortfalls(
        self, borrowings: Borrowings, is_idle: bool
    ) -> Iterator[tuple[str, Shortfall, bool]]:
        """Each with the name of its action, and whether it is certain.

        A case that is idle has no decision of its own, so all its steps must find one here.
        """
        judge = self._judge
        for step in borrowings.steps:
            name, start = step.action
            if self._interim.holds(start):
                continue
            route = _Route(step, borrowings.outputs, self._decisions)
            must_link = is_idle or (judge.needs_approval and (step.is_action or route.has_a_draft))
            if route.is_lost and must_link:
                cause = "it acts on an output of another case, and no audited decision is behind it"
                yield name, Shortfall("action_unlinked", cause), True
            for case in route.cases if judge.needs_approval else ():
                self.acted_on.add(original(case.context_id, case.decision))
                # What the decision lacked anyway is reported with its own case.
                known = {it.code for it in judge.judge(case).shortfalls}
                acted = _acted_on_by(case, step.action)
                new = (it for it in judge.judge(acted).shortfalls if it.code not in known)
                for it in (*route.against(case, judge.limits.tolerance), *new):
                    yield name, it, acted.is_certain(it)


class _Route:
    """The links from one step back to the decisions that it acts on."""

    def __init__(
        self,
        step: BorrowingStep,
        outputs: Mapping[Original, BorrowedOutput],
        decisions: Mapping[Original, Sequence[Case]],
    ) -> None:
        self._action, self._outputs, self._decisions = step.action, outputs, decisions
        behind = self._behind(step.used)
        self.cases = self._cases_in(behind)
        # An address has no decision behind it, but may go with one of its case.
        known = {case.context_id for case in self.cases}
        apart = (it for it in step.used if outputs[it].context_id not in known)
        self.has_a_draft = any(decisions.get(it) == [] for it in behind)
        self.is_lost = self.has_a_draft or any(
            decisions.keys().isdisjoint(self._behind([it])) for it in apart
        )
        """Whether it used a draft, or an output that no audited decision accounts for."""
        self._past_refusals = set(map(id, self._cases_in(self._behind(step.used, REFUSALS))))
        self._is_plain = all(it in decisions or outputs[it].verdict for it in behind)

    def _cases_in(self, outputs: set[Original]) -> list[Case]:
        found = (case for it in sorted(outputs) for case in self._decisions.get(it, ()))
        return list({id(case): case for case in found}.values())

    def _behind(self, used: Sequence[Original], stops: Sequence[str] = ()) -> set[Original]:
        """All that these came of, as far as the nearest decisions or such verdicts."""

        def back(node: Original) -> Sequence[Original] | None:
            output = self._outputs[node]
            return None if node in self._decisions or output.verdict in stops else output.came_from

        return reachable(used, back).union(used)

    def against(self, case: Case, tolerance: int) -> Iterator[Shortfall]:
        """Whether the step went against a refusal. A tangle of several is left in doubt."""
        name, start = self._action
        if start is None:
            yield Shortfall("action_unlinked", f"{name} has no usable start")
            return
        refusals = [
            (verdict, it.name)
            for it in case.reviewers
            for verdict in it.verdicts
            if verdict.kind in REFUSALS and verdict.moment <= start + tolerance
        ]
        standing = [(v, who) for v, who in refusals if (v.stood_until or inf) > start]
        if id(case) not in self._past_refusals:
            is_clear = len(refusals) == len(standing) == 1
        elif standing:
            verdict, reviewer = standing[0]
            cause = f"{name} used the output after it was {verdict.kind}"
            yield Shortfall("acted_against_verdict", cause, reviewer)
            return
        else:
            is_clear = self._is_plain or not refusals
        if not is_clear:
            cause = f"{name} acts on a decision of another case, which has several verdicts"
            yield Shortfall("action_unlinked", cause)


def _acted_on_by(case: Case, action: Action) -> Case:
    """The case as if this were its first action, so that no later review time counts."""
    reviewers = [_until(it, action.moment) for it in case.reviewers]
    # Whether a source was opened before the action or after it is no longer known.
    is_split = any(
        cut.time.spans and cut != it for it, cut in zip(case.reviewers, reviewers, strict=True)
    )
    return case._replace(
        action=action, reviewers=reviewers, later=(), measurable=case.measurable and not is_split
    )


def _until(reviewer: Reviewer, moment: float) -> Reviewer:
    spans = [span for span in reviewer.time.spans if span[0] <= moment]
    if len(spans) == len(reviewer.time.spans):
        return reviewer
    return reviewer._replace(time=reviewer.time._replace(spans=spans, opened_source=False))
