"""Turns decision rows into cases: what is kept of each decision, under the check's options."""

from collections.abc import Mapping, Sequence

from labtrust.checks.oversight.cases import (
    Case,
    Reviewer,
    Shortfall,
    Supposition,
)
from labtrust.checks.oversight.exemptions import Exemption, Exemptions, Value
from labtrust.checks.oversight.judge import CaseJudge
from labtrust.checks.oversight.options import OversightOptions
from labtrust.decisions.as_of import Interim
from labtrust.decisions.detection import Named
from labtrust.decisions.names import names_nobody
from labtrust.decisions.reading import read_decisions
from labtrust.decisions.review_time import counted_time
from labtrust.decisions.row_reader import given_rows, rows_of_graph
from labtrust.decisions.rows import DecisionRow
from labtrust.decisions.unmarked import UnmarkedSteps, suspects
from labtrust.evidence.bundle import Bundle
from labtrust.rdf.terms import Term
from labtrust.rules.policy import Policy


class CaseReader:
    def __init__(
        self, options: OversightOptions, policy: Policy, judge: CaseJudge, interim: Interim
    ) -> None:
        self._named, self._policy, self._judge, self._interim = (
            options.named,
            policy,
            judge,
            interim,
        )
        self.exemptions = Exemptions(options)

    def cases(
        self, bundle: Bundle, rows: Sequence[DecisionRow], named: Named
    ) -> tuple[list[Case], list[Value]]:
        """Also the values of `only_when` that the decisions have."""
        cases, calling, signs = [], [], None
        for row in rows:
            exemption, values = self.exemptions.judge(bundle, row)
            calling += values
            if not exemption and self._is_acted_on_early(row) and not given_rows(bundle, named):
                signs = signs or UnmarkedSteps(
                    read_decisions(bundle.main, self._policy.roles, named), rows
                )
                if signs.awaits_review(row):
                    case = self._case(row._replace(first_action=None))
                    cases.append(case._replace(unexplained=signs.unexplained(row)))
                    continue
            cases.append(self._case(row, exemption))
        return cases, calling

    def _is_acted_on_early(self, row: DecisionRow) -> bool:
        """Whether it has what looks like an action, while its verdict may still come in time."""
        if not row.first_action or any(it.verdicts for it in row.efforts):
            return False
        return self._judge.needs_approval and self._judge.is_early(row.made_at, row.due_from)

    def _case(self, row: DecisionRow, exemption: Exemption | None = None) -> Case:
        before_acting = self._judge.needs_approval and not exemption
        actions = row.later_actions if before_acting else ()
        later = [row._replace(first_action=it, later_actions=(), replaced=None) for it in actions]
        reviewers = [
            Reviewer(
                effort.person,
                effort.name,
                "unnamed" if names_nobody(effort.name) else effort.standing,
                counted_time(row, effort, self._judge.limits, before_acting=before_acting),
                [it._replace(facts=None) if it.facts else it for it in effort.verdicts],
                effort.is_only_a_wait,
                min((it.end for it in effort.sittings if it.saw_decision), default=None),
                effort.remarked,
            )
            for effort in row.efforts
        ]
        return Case(
            row.decision,
            row.ai_activity,
            row.made_at,
            reviewers,
            row.first_action,
            exemption,
            row.cannot_show,
            not row.faults,
            row.step_outputs > 1,
            row.file,
            row.context_id,
            row.due_from,
            later=tuple(map(self._case, later)),
            outdated=_outdated(row) if row.replaced and self._judge.needs_approval else None,
            came_of=row.came_of,
        )

    def supposition(
        self, bundle: Bundle, rows: Sequence[DecisionRow], unmarked: Mapping[Term, bool]
    ) -> Supposition | None:
        """The cases again, with the unmarked steps that may have acted taken for actions."""
        policy, graph = self._policy, bundle.graph
        if not (steps := suspects(graph, policy.roles, unmarked)):
            return None  # the usual case, for which the graph need not be read again
        signs = UnmarkedSteps(read_decisions(bundle.main, policy.roles, self._named), rows)
        if not (steps := list(filter(signs.may_have_acted, steps))):
            return None
        named = self._named._replace(supposed=frozenset(steps))
        rows = self._interim.without(rows_of_graph(bundle, policy, named))
        return Supposition(list(map(graph.short, steps)), self.cases(bundle, rows, named)[0])


def _outdated(row: DecisionRow) -> Shortfall | None:
    later = row.replaced
    if later is None or (later.facts == row.facts and not later.refused):
        return None
    cause = f"{later.ignored_by.activity} used it after a verdict on {later.decision}, its re-run"
    return Shortfall("acted_on_earlier_run", cause)
