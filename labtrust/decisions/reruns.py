"""Decisions that were made again on the same inputs, and what that means for each run."""

from collections.abc import Iterator, Sequence

from labtrust.decisions.reading import Reading
from labtrust.decisions.refusals import action_row
from labtrust.decisions.rows import DecisionRow, Replacement
from labtrust.evidence.format import first_run
from labtrust.evidence.vocabulary import VERDICT_ON
from labtrust.rdf.graph import reachable
from labtrust.rdf.terms import CONTENT_HASH, USED, Term
from labtrust.rules.oversight import REFUSALS


def with_reruns(reading: Reading, rows: Sequence[DecisionRow]) -> Sequence[DecisionRow]:
    if len(rows) < 2 or not any(effort.verdicts for row in rows for effort in row.efforts):
        return rows
    reruns = _Reruns(reading, rows)
    refused, replaced = set(reruns.after_a_refusal()), dict(reruns.replaced())
    return [
        row._replace(
            follows_refusal=row.follows_refusal or row.entity in refused,
            replaced=replaced.get(row.entity),
        )
        for row in rows
    ]


class _Reruns:
    def __init__(self, reading: Reading, rows: Sequence[DecisionRow]) -> None:
        self._reading, self._graph = reading, reading.workflow.graph
        self._rows = {row.entity: row for row in rows}
        self._steps: dict[tuple[Term, ...], list[Term]] = {}
        """The decisions of each step. A batch has one step, or one for each item."""
        for decision in reading.decisions:
            self._steps.setdefault(tuple(decision.activities), []).append(decision.entity)
        self._used = {step: self._used_by(step) for step in self._steps}
        self._inputs = {step: self._contents(used) for step, used in self._used.items()}

    def _used_by(self, step: Sequence[Term]) -> set[Term]:
        return {it for activity in step for it in self._graph.objects(activity, USED)}

    def _contents(self, used: set[Term]) -> set[Term]:
        """A source that was loaded again is the same input."""
        own = used - self._reading.actions.downstream
        return {min(self._graph.objects(it, CONTENT_HASH), default=it) for it in own}

    def _lone(self) -> dict[Term, tuple[Term, ...]]:
        """The decisions that a step made alone, from inputs that are known."""
        steps = self._steps.items()
        return {made[0]: step for step, made in steps if not made[1:] and self._inputs[step]}

    def after_a_refusal(self) -> Iterator[Term]:
        """Running a step again on the same inputs does not escape a person's refusal."""
        takers: dict[Term, list[tuple[Term, ...]]] = {}
        for step, inputs in self._inputs.items():
            for content in inputs:
                takers.setdefault(content, []).append(step)
        for entity, step in self._lone().items():
            if not self._rows[entity].refused_at(None):
                continue
            inputs, name = self._inputs[step], set(map(first_run, step))
            for again in min((takers[content] for content in inputs), key=len):
                if inputs <= self._inputs[again] and name == set(map(first_run, again)):
                    made = (self._rows[it] for it in self._steps[again] if it != entity)
                    refused = self._rows[entity].refused_at
                    yield from (row.entity for row in made if refused(row.made_at))

    def replaced(self) -> Iterator[tuple[Term, Replacement]]:
        """The decisions that were acted on after a person had ruled on their successor."""
        lone = self._lone()
        for later, step in lone.items():
            row = self._rows[later]
            if not (verdicts := [it for effort in row.efforts for it in effort.verdicts]):
                continue
            used = self._used[step].union(
                *(self._graph.objects(it, VERDICT_ON) for it in self._used[step])
            )
            for earlier in sorted(lone.keys() & used):
                is_same_question = self._inputs[lone[earlier]] <= self._inputs[step] and (
                    set(map(first_run, step)) == set(map(first_run, lone[earlier]))
                    or (row.facts and row.facts.keys() == self._rows[earlier].facts.keys())
                )
                ruled = min(it.moment for it in verdicts)
                if is_same_question and (action := self._action_on(earlier, later, ruled)):
                    refused = any(it.kind in REFUSALS for it in verdicts)
                    done = action_row(self._reading, action)
                    yield earlier, Replacement(row.decision, row.facts, refused, done)

    def _action_on(self, earlier: Term, later: Term, since: float) -> Term | None:
        """The first since then that used nothing of the later run."""
        actions = self._reading.actions
        acted = actions.all.intersection(
            actions.reached_from([earlier], set(), actions.toward_actions)
        )
        if late := {it for it in acted if actions.timed(it)[0] >= since}:
            late -= reachable([later], actions.outputs.get)
        return min(late, key=actions.timed, default=None)
