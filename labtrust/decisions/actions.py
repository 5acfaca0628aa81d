"""Finds the steps that acted on each decision, and tells decisions from drafts.

Each question is answered in one walk of the graph, not one for each decision, so that a list to
which every decision is added stays linear.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf
from operator import itemgetter

from labtrust.decisions.cast import Cast, marked
from labtrust.decisions.detection import Candidates, Named, with_repeats
from labtrust.decisions.loose_actions import LooseActions
from labtrust.decisions.times import Times
from labtrust.evidence.bundle import Workflow
from labtrust.evidence.sameness import telling_hashes
from labtrust.evidence.vocabulary import ACTS, FAILED, VERDICT_ON
from labtrust.lazy import cached_property
from labtrust.rdf.graph import Edges, inverted, reachable
from labtrust.rdf.terms import ASSOCIATED_WITH, GENERATED_BY, ROLE, STARTED_AT, USED, Term, name_of


class Actions:
    def __init__(
        self, workflow: Workflow, cast: Cast, found: Candidates, times: Times, named: Named
    ) -> None:
        self._workflow, graph = workflow, workflow.graph
        self._graph, self._provenance = graph, workflow.prov
        self._cast, self._found, self._times = cast, found, times
        self._failed = graph.edges(FAILED).keys()
        self.declared = marked(graph, ACTS).union(named.supposed, *map(self.named, named.actions))
        """The steps that the evidence or the spec says are actions."""

    def named(self, name: str) -> set[Term]:
        """The activities that a name in the option `actions` means."""
        return with_repeats(set(self._workflow.named(name)), self._provenance.activities)

    @cached_property
    def inputs(self) -> Edges:
        """What each node came from. A verdict comes from its subject, not all that was open."""
        changed = {**self._graph.edges(VERDICT_ON), **self._reloaded()}
        return {**self._provenance.inputs, **changed} if changed else self._provenance.inputs

    def _reloaded(self) -> dict[Term, list[Term]]:
        """An entity that came from nowhere, and has a candidate's content, is a copy of it."""
        inputs, made_by = self._provenance.inputs, self._found.made_by
        copies: dict[Term, list[Term]] = {}
        for holders in telling_hashes(self._workflow).values():
            originals = made_by.keys() & holders if len(holders) > 1 else ()
            if len(originals) == 1 and (loaded := set(holders) - inputs.keys() - made_by.keys()):
                loaded -= reachable(originals, inputs.get)
                copies |= {copy: list(originals) for copy in loaded}
        return copies

    @cached_property
    def outputs(self) -> Edges:
        same = self.inputs is self._provenance.inputs
        return self._provenance.outputs if same else inverted(self.inputs)

    @cached_property
    def downstream(self) -> set[Term]:
        """All that came of any candidate."""
        found = self._found
        starts = [*found.made_by, *found.supporting, *found.deciding]
        return reachable(starts, self.outputs.get).union(starts)

    @cached_property
    def steps(self) -> set[Term]:
        """The software steps that came of a candidate, and do not themselves decide."""
        graph, cast = self._graph, self._cast
        steps = self.downstream & self._provenance.activities
        made = graph.edges(GENERATED_BY)
        # A step may name its input only through its output's derivation.
        steps.update(step for entity in made.keys() & self.downstream for step in made[entity])
        return set(filter(cast.is_software_work, steps - self._found.deciding))

    @cached_property
    def all(self) -> set[Term]:
        """Every action in the workflow."""
        return self._unmarked - self.preparing | self.declared

    @cached_property
    def _unmarked(self) -> set[Term]:
        """The steps that nothing says are actions, or are not."""
        if steps := self.steps - self.declared:
            steps -= marked(self._graph, ACTS, value=False) | self._only_supporting()
            steps -= {it for it in steps & self._failed if self._failed_to_prepare(it)}
            steps -= self._observing
        return steps

    @cached_property
    def _observing(self) -> set[Term]:
        return {it for it in self.steps - self.declared if self._cast.only_observes(it)}

    def _failed_to_prepare(self, step: Term) -> bool:
        """It has no output to show what it was for, so its role must say."""
        roles = map(name_of, self._graph.objects(step, ROLE))
        return set(map(self._cast.roles.purpose_of, roles)) == {"preparing"}

    def _only_supporting(self) -> set[Term]:
        """The steps that made a rationale or a score, and nothing else."""
        graph, supporting = self._graph, self._found.supporting.keys()
        steps = {step for it in supporting for step in graph.objects(it, GENERATED_BY)}
        return {step for step in steps if supporting >= set(graph.subjects(GENERATED_BY, step))}

    @cached_property
    def opened(self) -> set[Term]:
        """All that a reviewer used."""
        graph, cast = self._graph, self._cast
        return {
            entity
            for person in cast.people
            for activity in graph.subjects(ASSOCIATED_WITH, person)
            if activity not in self.declared and cast.may_review(person, activity)
            for entity in graph.objects(activity, USED)
        }

    @cached_property
    def preparing(self) -> set[Term]:
        """The unmarked steps all of whose outputs went to a reviewer, or to a deciding step."""
        if not self._unmarked:
            return set()
        made = self._graph.inverse(GENERATED_BY)
        stops = self.declared | self._observing

        def back(node: Term) -> Sequence[Term] | None:
            return self.inputs.get(node) if node in self.downstream and node not in stops else None

        readers = self.opened | (self._found.deciding & made.keys())
        passed_on = reachable(readers, back) | self.opened
        return {step for step in self._unmarked if passed_on.issuperset(made.get(step, [step]))}

    def start(self, action: Term) -> int | None:
        return self._times.at(action, STARTED_AT, min)

    def timed(self, action: Term) -> tuple[float, Term]:
        """For sorting. One with no usable start comes first, since it may have been the first."""
        return -inf if (at := self.start(action)) is None else at, action

    @cached_property
    def _in_order(self) -> list[tuple[float, Term]]:
        return sorted(map(self.timed, self.all))

    @cached_property
    def first(self) -> dict[Term, Term]:
        """For each candidate, and each node on the way, the first action that it led to."""
        return self.first_among(bool)

    def first_among(self, counts: Callable[[Term], bool]) -> dict[Term, Term]:
        first: dict[Term, Term] = {}
        made = self._graph.inverse(GENERATED_BY)
        for action in filter(counts, map(itemgetter(1), self._in_order)):
            waiting = [action, *made.get(action, ())]
            while waiting:
                node = waiting.pop()
                if node in self.downstream and node not in first:
                    first[node] = action
                    waiting += self._came_from(node, action)
        return first

    def _came_from(self, node: Term, action: Term) -> Sequence[Term]:
        """An action belongs to the nearest decision behind it, and to no earlier one."""
        found = self._found
        if node in found.made_by:
            return ()
        if node in found.supporting:
            return found.supporting[node]
        if node in found.deciding and node != action:
            return self._graph.subjects(GENERATED_BY, node)
        return self.inputs.get(node, ())

    def first_of(self, decision: Term, made_at: int | None) -> Term | None:
        linked = self.first.get(decision)
        if loose := self.loose_since(decision, made_at):
            return min(loose, self.timed(linked) if linked else loose)[1]
        return linked

    def loose_since(self, decision: Term, since: int | None) -> tuple[float, Term] | None:
        """The first action since then that names no decision, and may concern this one."""
        return self.loose.first_since(decision, since) if self.loose else None

    @cached_property
    def loose(self) -> LooseActions | None:
        """The declared actions that name no decision, if there are any."""
        graph, later = self._graph, self.downstream
        made = graph.inverse(GENERATED_BY)
        loose = {it for it in self.declared - later if later.isdisjoint(made.get(it, ()))}
        if not loose:
            return None
        timed = (pair for pair in self._in_order if pair[1] in loose)
        return LooseActions(timed, graph, self.outputs, self._found, self._times)

    @cached_property
    def toward_actions(self) -> Edges:
        """Of `outputs`, those that lead to an action, and so not a worklist's many reviews."""
        first = self.first
        return {node: [it for it in self.outputs.get(node, ()) if it in first] for node in first}

    def reached_from(
        self, starts: Iterable[Term], avoiding: set[Term], along: Edges
    ) -> Iterator[Term]:
        """What came of `starts`, nearest first, short of later decisions and of `avoiding`."""
        found, seen = self._found, set(starts)
        waiting = sorted(seen)
        for node in waiting:
            yield node
            makers = sorted(self.all.intersection(self._graph.objects(node, GENERATED_BY)))
            for later in () if node in found.deciding else (*along.get(node, ()), *makers):
                if later not in seen and later not in avoiding and later not in found.made_by:
                    seen.add(later)
                    waiting.append(later)

    def drafts(self) -> set[Term]:
        """The candidates that fed a later decision, and no action."""
        candidates = self._found.made_by.keys()
        if len(candidates) < 2:
            return set()
        fed_one = self._feeding(candidates)
        unacted = {it for it in fed_one if not self._is_acted_on(it)}
        # Candidates that feed only each other, in a ring, lead to nothing that is judged.
        return unacted & self._feeding(candidates - unacted)

    def _is_acted_on(self, candidate: Term) -> bool:
        """An action that names no decision is taken to follow the latest, and not its drafts."""
        if candidate in self.first:
            return True
        made_by, made = self._found.made_by, self._times.made
        loose = self.loose_since(candidate, made(candidate, made_by[candidate]))
        if loose is None:
            return False
        later = reachable(
            [candidate],
            lambda it: self.outputs.get(it) if it == candidate or it not in made_by else None,
        )
        replaced = [made(it, made_by[it]) for it in later if it in made_by]
        return all(at > loose[0] for at in replaced if at is not None)

    def _feeding(self, later: Iterable[Term]) -> set[Term]:
        upstream = reachable(later, self.inputs.get)
        # A retry is informed by the attempt that failed, and replaces what that had decided.
        attempts = (self._graph.subjects(GENERATED_BY, it) for it in upstream & self._failed)
        upstream.update([made[0] for made in attempts if len(made) == 1])
        return {it for node in upstream for it in self._found.behind(node) or ()}
