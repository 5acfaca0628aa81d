"""Steps that the evidence marks neither as actions nor as harmless, and that could be either.

A step that renders a page and one that sends a letter have the same links, if the reviewer reads
the letter. Only their names and their times can tell them apart.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from math import inf
from typing import get_args

from labtrust.decisions.cast import marked
from labtrust.decisions.reading import Reading
from labtrust.decisions.rows import DecisionRow
from labtrust.evidence.vocabulary import ACTS, VERDICT
from labtrust.lazy import cached_property
from labtrust.rdf import terms
from labtrust.rdf.graph import Graph
from labtrust.rdf.terms import ASSOCIATED_WITH, ENDED_AT, GENERATED_BY, STARTED_AT, Term
from labtrust.rules.oversight import Purpose, Roles

_PURPOSES: tuple[Purpose, ...] = get_args(Purpose)
"""In order of precedence, where a step's names disagree."""
_ONE_RUN = 3600 * 10**6
"""A decision that comes more than an hour later is a new one, such as an appeal."""


def unmarked_steps(reading: Reading) -> dict[Term, bool]:
    """The steps that were not taken for actions, though nothing says so. It reads no name.

    Each comes with whether it may have acted even if its name does not suggest that.
    """
    graph, looks = reading.workflow.graph, _looks(reading) - reading.actions.all
    steps = dict.fromkeys(sorted(reading.actions.preparing), True)
    if silent := {it for it in looks if not _gave_a_verdict(graph, it)}:
        with_software = {it for it in silent if _is_shared(reading, it)}
        # The only look is the review. Work shared with software is one too, unless another look is.
        work = silent if len(looks) > 1 else with_software
        for it in sorted(work - _parts(graph, looks) - marked(graph, ACTS, value=False)):
            steps[it] = it in with_software and looks != with_software
    return steps


def suspects(graph: Graph, roles: Roles, unmarked: Mapping[Term, bool]) -> list[Term]:
    """Those of `unmarked_steps` that their names do not clear."""
    said = {step: _purpose(graph, roles, step) for step in unmarked}
    return [it for it in unmarked if said[it] != "preparing" and (said[it] or unmarked[it])]


def _purpose(graph: Graph, roles: Roles, step: Term) -> Purpose | None:
    """What the step's id, label and role suggest."""
    names = (step, *graph.objects(step, terms.LABEL), *graph.objects(step, terms.ROLE))
    said = {roles.purpose_of(terms.name_of(name)) for name in names}
    return next((it for it in _PURPOSES if it in said), None)


def _looks(reading: Reading) -> set[Term]:
    """All that people did with a decision."""
    graph = reading.workflow.graph
    done = (it for person in reading.cast.people for it in graph.subjects(ASSOCIATED_WITH, person))
    return reading.actions.downstream.intersection(done) - reading.found.deciding


def _parts(graph: Graph, reviews: set[Term]) -> set[Term]:
    return {it for review in reviews for it in graph.objects(review, terms.INFORMED_BY)}


def _gave_a_verdict(graph: Graph, activity: Term) -> bool:
    return not graph.edges(VERDICT).keys().isdisjoint(graph.subjects(GENERATED_BY, activity))


def _is_shared(reading: Reading, activity: Term) -> bool:
    agents = reading.workflow.graph.objects(activity, ASSOCIATED_WITH)
    return not reading.cast.people.issuperset(agents)


class UnmarkedSteps:
    def __init__(self, reading: Reading, rows: Sequence[DecisionRow]) -> None:
        self._reading, self._rows, self._actions = reading, rows, reading.actions
        self._graph = reading.workflow.graph
        self._made = self._graph.inverse(GENERATED_BY)
        self._purpose = partial(_purpose, self._graph, reading.roles)

    def may_have_acted(self, step: Term) -> bool:
        """For one of the `suspects`. If its name leaves that open, the case may tell."""
        purpose = self._purpose(step)
        if purpose == "effect" or step not in self._actions.preparing:
            return True
        # A letter that a marked action goes on to send was only written here.
        return (purpose == "outgoing" and step not in self._sent) or self._was_not_waited_for(step)

    def awaits_review(self, row: DecisionRow) -> bool:
        """Whether all that was done with a decision may yet prove to have prepared its review."""
        loose = self._actions.loose_since(row.entity, row.made_at)
        return not loose and row.entity not in self._acted_on

    def unexplained(self, row: DecisionRow) -> str | None:
        """The first step on such a decision whose name does not say that it prepares."""
        step = self._unexplained.get(row.entity)
        return step and self._graph.short(step)

    @cached_property
    def _sent(self) -> dict[Term, Term]:
        return self._actions.first_among(self._actions.declared.__contains__)

    @cached_property
    def _acted_on(self) -> dict[Term, Term]:
        declared = self._actions.declared
        return self._actions.first_among(
            lambda it: it in declared or it not in self._made or self._purpose(it) == "effect"
        )

    @cached_property
    def _unexplained(self) -> dict[Term, Term]:
        return self._actions.first_among(lambda it: self._purpose(it) != "preparing")

    def _was_not_waited_for(self, step: Term) -> bool:
        """Whether the verdict was given without its output, or only a later decision needed it."""
        outputs = self._made.get(step, [step])
        readers = (self._first_readers[it] for it in outputs if it in self._first_readers)
        read, reader = min(readers, default=(-inf, step))
        decides, ruled = reader in self._reading.found.deciding, self._ruled.get(step)
        if ruled is not None and not decides:
            return ruled <= read
        ended = self._reading.times.at(step, ENDED_AT, max) or inf
        moved_on = decides or bool(self._reading.reviews.shown.get(reader))
        return moved_on and read - ended > _ONE_RUN

    @cached_property
    def _first_readers(self) -> dict[Term, tuple[float, Term]]:
        """For each node, the first reviewer's or deciding step that it reached, and its start."""
        reading, inputs = self._reading, self._actions.inputs
        readers = _looks(reading) | reading.found.deciding
        timed = ((reading.times.at(it, STARTED_AT, min) or inf, it) for it in readers)
        return self._spread(sorted(timed), inputs.get)

    @cached_property
    def _ruled(self) -> dict[Term, float]:
        """For each node, when all the decisions behind it had had a verdict. Drafts need none."""
        firsts = (
            (min((v.at or inf for it in row.efforts for v in it.verdicts), default=inf), row.entity)
            for row in self._rows
        )
        spread = self._spread(sorted(firsts, reverse=True), self._actions.outputs.get)
        return {node: at for node, (at, _) in spread.items()}

    def _spread(
        self, starts: Iterable[tuple[float, Term]], step: Callable[[Term], Sequence[Term] | None]
    ) -> dict[Term, tuple[float, Term]]:
        """Each node goes to the first start that reaches it, short of any decision."""
        reached: dict[Term, tuple[float, Term]] = {}
        later, decisions = self._actions.downstream, self._reading.found.made_by
        for start in starts:
            waiting = list(step(start[1]) or ())
            while waiting:
                node = waiting.pop()
                if node in later and node not in reached and node not in decisions:
                    reached[node] = start
                    waiting += step(node) or ()
        return reached
