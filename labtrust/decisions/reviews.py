"""Finds who reviewed each decision, and in which activities. Times are read elsewhere."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from labtrust.decisions.actions import Actions
from labtrust.decisions.cast import Cast
from labtrust.decisions.detection import Candidates
from labtrust.decisions.times import microseconds
from labtrust.evidence.bundle import Workflow
from labtrust.evidence.vocabulary import FAILED, VERDICT, VERDICT_ON
from labtrust.lazy import cached_property
from labtrust.rdf import terms
from labtrust.rdf.graph import reachable
from labtrust.rdf.terms import Term

_SEVERAL = ""


class Ancestry:
    """Which decisions each node fed."""

    def __init__(self, workflow: Workflow, decisions: Iterable[Term]) -> None:
        inputs = self._inputs = workflow.prov.inputs
        self._fed: dict[Term, Term] = {}
        waiting = [(decision, decision) for decision in decisions]
        while waiting:
            node, decision = waiting.pop()
            for source in inputs.get(node, ()):
                known = self._fed.get(source)
                if known not in (decision, _SEVERAL):
                    self._fed[source] = decision if known is None else _SEVERAL
                    waiting.append((source, self._fed[source]))

    @cached_property
    def _upstream(self) -> Callable[[tuple[Term, ...]], set[Term]]:
        """Keyed by what a decision came from directly, which is the same for a whole batch."""
        inputs = self._inputs
        return lru_cache(maxsize=128)(lambda at: reachable(at, inputs.get).union(at))

    def fed_any(self, node: Term) -> bool:
        return node in self._fed

    def fed_alone(self, nodes: Iterable[Term]) -> set[Term]:
        """The decisions that are the only one which some of these nodes fed."""
        return {self._fed.get(node, _SEVERAL) for node in nodes} - {_SEVERAL}

    def fed(self, node: Term, decision: Term) -> bool:
        known = self._fed.get(node)
        if known == _SEVERAL:
            return node in self._upstream(tuple(self._inputs.get(decision, ())))
        return known == decision


class Reviews:
    def __init__(
        self,
        workflow: Workflow,
        cast: Cast,
        found: Candidates,
        actions: Actions,
        decided: list[Term],
    ) -> None:
        graph = workflow.graph
        self._graph, self._provenance = graph, workflow.prov
        self._found, self._actions = found, actions
        self._listed: dict[tuple[Term, ...], set[Term]] = {}
        self.ancestry = Ancestry(workflow, decided)
        self.of: dict[Term, dict[Term, list[Term]]] = {decision: {} for decision in decided}
        """For each decision, each reviewer's reviews."""
        self.shown: dict[Term, set[Term]] = {}
        """For each review, the decisions that it saw, as against only their sources."""
        self.work: dict[Term, list[Term]] = {}
        """All that each person did, except what broke off and what was an action."""
        broken = graph.edges(FAILED)
        for person in sorted(cast.people):
            done = graph.subjects(terms.ASSOCIATED_WITH, person)
            self.work[person] = [a for a in done if a not in broken and a not in actions.declared]
            self._add(person, self.work[person])
            for review in filter(broken.__contains__, done):
                self._add_broken(person, review)

    def decisions_in(self, entities: Sequence[Term]) -> set[Term]:
        key = tuple(entities)
        if key not in self._listed:
            self._listed[key] = _Openings(self._found, self._actions).decisions_in(entities)
        return self._listed[key]

    def _add_broken(self, person: Term, review: Term) -> None:
        """A review that broke off after its verdict. It is listed in case that was a refusal."""
        graph = self._graph
        outputs = graph.subjects(terms.GENERATED_BY, review)
        subjects = [it for output in outputs for it in graph.objects(output, VERDICT_ON)]
        self.shown[review] = self.of.keys() & self.decisions_in(subjects)
        for decision in self.shown[review]:
            self.of[decision].setdefault(person, []).append(review)

    def _add(self, person: Term, activities: list[Term]) -> None:
        graph, ancestry = self._graph, self.ancestry
        opened: dict[Term, set[Term]] = {}
        lists = {False: _Openings(self._found, self._actions)}
        informants = graph.edges(terms.INFORMED_BY)
        made, uses = graph.inverse(terms.GENERATED_BY), graph.edges(terms.USED)
        verdicts = graph.edges(VERDICT).keys()
        subjects = {it: self._subjects(made[it]) for it in activities if it in made}
        for whole in activities if informants else ():
            for access in informants.get(whole, ()):
                subjects.setdefault(access, subjects.get(whole, set()))
        later = self._actions.downstream
        opening = [it for it in activities if not later.isdisjoint(uses.get(it, ()))]
        self.shown |= {activity: set() for activity in activities}
        for activity in sorted(opening, key=self._order) if opening[1:] else opening:
            rules = not verdicts.isdisjoint(made.get(activity, ()))
            if rules not in lists:
                lists[rules] = _Openings(self._found, self._actions)
            used = uses.get(activity, ())
            if about := subjects.get(activity):
                used = [it for it in used if it in later and not self._is_context(it, about)]
            opened[activity] = lists[rules].decisions_in(used)
            self.shown[activity] = self._not_fed_by(activity, opened[activity])
        seen = set().union(*map(self.shown.__getitem__, activities))
        part_of = {
            it: whole
            for whole in activities
            if opened.get(whole)
            for it in informants.get(whole, ())
        }
        ties: dict[Term, set[Term]] = {}
        for activity in activities:
            fed = ancestry.fed_alone(uses.get(activity, ()))
            # Work on sources alone goes to the decision that they fed, unless it reviews another.
            if activity in part_of:
                fed &= opened[part_of[activity]]
            ties[activity] = (
                self.shown[activity] if opened.get(activity) else self._not_fed_by(activity, fed)
            )
        for activity in sorted(activities):
            tied = ties[activity]
            for other in filter(ties.__contains__, informants.get(activity, ())):
                tied = tied | self._not_fed_by(activity, ties[other])
                self.shown[activity] = self.shown[activity] | self.shown[other]
            for decision in tied & seen:
                self.of[decision].setdefault(person, []).append(activity)

    def _subjects(self, verdicts: Sequence[Term]) -> set[Term]:
        """The decisions that a review's outputs name."""
        graph = self._graph
        return {it for one in verdicts for it in graph.objects(one, VERDICT_ON) if it in self.of}

    def _is_context(self, entity: Term, subjects: set[Term]) -> bool:
        """A worklist, or a decision with its own verdict, takes no time from the subject."""
        shown = self.decisions_in([entity])
        if shown <= subjects:
            return False
        return self._found.behind(entity) is None or shown <= self._ruled_on

    @cached_property
    def _ruled_on(self) -> set[Term]:
        return self._subjects(list(self._graph.edges(VERDICT)))

    def _order(self, activity: Term) -> tuple[int, Term]:
        start = self._provenance.time(activity, terms.STARTED_AT)
        return 0 if isinstance(start, str) else microseconds(start), activity

    def _not_fed_by(self, activity: Term, decisions: set[Term]) -> set[Term]:
        return {it for it in self.of.keys() & decisions if not self.ancestry.fed(activity, it)}


class _Openings:
    """What one person opened, in order. Reading a list again reviews what is new in it."""

    def __init__(self, found: Candidates, actions: Actions) -> None:
        self._found, self._actions = found, actions
        self._read: set[Term] = set()
        self._known: dict[Term, set[Term]] = {}

    def decisions_in(self, opened: Sequence[Term]) -> set[Term]:
        """The decisions that these entities are, support or were derived from."""
        later = [it for it in opened if it in self._actions.downstream]
        for entity in later:
            if entity not in self._known:
                self._known[entity] = self._behind(entity, self._read) or self._behind(
                    entity, set()
                )
        return {decision for entity in later for decision in self._known[entity]}

    def _behind(self, entity: Term, read: set[Term]) -> set[Term]:
        inputs, later, found = self._actions.inputs, self._actions.downstream, self._found
        decisions: set[Term] = set()
        waiting = [entity]
        while waiting:
            node = waiting.pop()
            if (own := found.behind(node)) is not None:
                decisions.update(own)
            elif node in later and node not in read and node not in found.deciding:
                read.add(node)
                waiting += inputs.get(node, ())
        return decisions
