"""A decision as it stood at an earlier time, for an audit with `--as-of`."""

from collections.abc import Sequence
from typing import NamedTuple

from labtrust.decisions.rows import Action, DecisionRow, Effort, ReviewVerdict, Sitting
from labtrust.rules.oversight import REFUSALS


class Interim(NamedTuple):
    """The time between the moment that is audited and the reading of the evidence.

    Work in it had not yet been done. Work that is dated after it is wrongly dated, and stays.
    """

    start: int
    end: int

    def holds(self, moment: int | None) -> bool:
        return moment is not None and self.start < moment <= self.end

    def without(self, rows: Sequence[DecisionRow]) -> Sequence[DecisionRow]:
        """The rows without this time's work. They equal `rows` if there was none."""
        if self.start == self.end:
            return rows
        return [self._row(row) for row in rows if not self.holds(row.made_at)]

    def _row(self, row: DecisionRow) -> DecisionRow:
        efforts = [earlier for it in row.efforts if (earlier := self._effort(it))]
        if efforts != list(row.efforts):
            row = row._replace(efforts=efforts)
        if row.replaced and not self._action(row.replaced.ignored_by):
            row = row._replace(replaced=None)
        if row.later_actions:
            row = row._replace(later_actions=list(filter(self._action, row.later_actions)))
        return row._replace(first_action=self._action(row.first_action))

    def _effort(self, effort: Effort) -> Effort | None:
        sittings = [it for it in effort.sittings if not self._is_later(it)]
        verdicts = [self._verdict(it) for it in effort.verdicts if not self.holds(it.at)]
        if sittings == list(effort.sittings) and verdicts == list(effort.verdicts):
            return effort
        if not verdicts and not any(it.saw_decision for it in sittings):
            return None
        return effort._replace(sittings=sittings, verdicts=verdicts)

    def _is_later(self, sitting: Sitting) -> bool:
        return self.holds(sitting.concluded or sitting.end)

    def _verdict(self, verdict: ReviewVerdict) -> ReviewVerdict:
        if verdict.kind not in REFUSALS:
            return verdict
        return verdict._replace(
            bypassed_by=list(filter(self._action, verdict.bypassed_by)),
            misused_by=self._action(verdict.misused_by),
            followed_loosely_by=self._action(verdict.followed_loosely_by),
        )

    def _action(self, action: Action | None) -> Action | None:
        return None if action and self.holds(action.start) else action
