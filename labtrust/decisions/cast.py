"""Who is who in a workflow: which agents are people, and which role each activity was done in."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from labtrust.evidence.bundle import Workflow
from labtrust.lazy import cached_property
from labtrust.rdf import parsing, terms
from labtrust.rdf.graph import Graph
from labtrust.rdf.terms import ASSOCIATED_WITH, ROLE, Term, jh, prov
from labtrust.rules.evidence import folded
from labtrust.rules.oversight import Roles

_ASSOCIATION, _HAD_ROLE, _AGENT = prov("qualifiedAssociation"), prov("hadRole"), prov("agent")
_AGENT_TYPE, _ORGANIZATION = jh("agentType"), prov("Organization")


class Cast:
    def __init__(self, workflow: Workflow, roles: Roles) -> None:
        self._workflow, self._graph, self.roles = workflow, workflow.graph, roles
        self._human, self._deciding, self._observing = (
            _folded_names(tuple(names)) for names in (roles.human, roles.deciding, roles.observing)
        )
        graph = workflow.graph
        software = graph.instances(terms.SOFTWARE_AGENT) | graph.instances(_ORGANIZATION)
        software.update(graph.subjects(_AGENT_TYPE, '"crew"'))
        self.software = workflow.prov.aliases(software)
        """The agents that anything marks as software or an organisation."""
        typed = graph.instances(terms.PERSON)
        by_role = self._agents_in(self._human) - typed
        if by_role:
            by_role -= workflow.prov.aliases(self._agents_in(self._deciding))
        self.people = (typed | by_role) - self.software

    @cached_property
    def deciding_activities(self) -> set[Term]:
        """Those that software did in a deciding role. A person is never the AI."""
        graph = self._graph
        holders = holding(graph, ROLE, self._deciding)
        done_by = graph.inverse(ASSOCIATED_WITH)
        found = {activity for agent in holders for activity in done_by.get(agent, ())}
        found |= holders & graph.edges(ASSOCIATED_WITH).keys()
        for association in holding(graph, _HAD_ROLE, self._deciding):
            found.update(graph.subjects(_ASSOCIATION, association))
        return {activity for activity in found if self._decides(activity)}

    def is_human_work(self, activity: Term) -> bool:
        return not self.people.isdisjoint(self._graph.objects(activity, ASSOCIATED_WITH))

    def is_software_work(self, activity: Term) -> bool:
        """Work that software shared with a person is software's, unless that person may review."""
        agents = self._graph.objects(activity, ASSOCIATED_WITH)
        people = self.people.intersection(agents)
        if people and self.software.isdisjoint(agents):
            return False
        return not any(self.may_review(person, activity) for person in people)

    def only_observes(self, activity: Term) -> bool:
        held = self._roles_in(activity, self._graph.objects(activity, ASSOCIATED_WITH))
        return bool(held) and held <= self._observing

    def may_review(self, person: Term, activity: Term) -> bool:
        """False for a person whose stated role, such as patient, is not one that oversees."""
        held = self._roles_in(activity, [person])
        return not held or not held.isdisjoint(self._human) or not held.isdisjoint(self._deciding)

    def _decides(self, activity: Term) -> bool:
        agents = self._graph.objects(activity, ASSOCIATED_WITH)
        machines = [agent for agent in agents if agent not in self.people]
        if agents and not machines:
            return False
        return not self._deciding.isdisjoint(self._roles_in(activity, machines))

    def _roles_in(self, activity: Term, agents: Sequence[Term]) -> set[str]:
        """The activity's own role if it has one, and otherwise those of `agents`."""
        graph = self._graph
        held = list(graph.objects(activity, ROLE))
        for agent in () if held else agents:
            stated = graph.objects(agent, ROLE)
            if len(stated) > 1:
                stated = self._by_file.get((self._workflow.file_of(activity), agent), stated)
            held += stated
        for association in graph.objects(activity, _ASSOCIATION):
            holders = graph.objects(association, _AGENT)
            if not holders or not set(holders).isdisjoint(agents):
                held += graph.objects(association, _HAD_ROLE)
        return set(map(folded_name, held))

    @cached_property
    def _by_file(self) -> dict[tuple[str | None, Term], list[Term]]:
        """Evidence format 1 states an agent's role in each part, for that part's work alone."""
        roles: dict[tuple[str | None, Term], list[Term]] = {}
        for file in self._workflow.files.prov if terms.FORMAT_VERSION in self._graph.index else ():
            for subject, predicate, value in parsing.triples(file.data, file.name, {}, "roles"):
                if predicate == ROLE:
                    roles.setdefault((file.name, subject), []).append(value)
        return roles

    def _agents_in(self, roles: frozenset[str]) -> set[Term]:
        graph = self._graph
        agents = holding(graph, ROLE, roles)
        for activity in graph.edges(ASSOCIATED_WITH).keys() & agents:
            agents.remove(activity)
        for association in holding(graph, _HAD_ROLE, roles):
            agents.update(graph.objects(association, _AGENT))
        return agents


def holding(graph: Graph, predicate: Term, names: frozenset[str]) -> set[Term]:
    """The nodes whose `predicate` is one of `names`, which are folded."""
    if predicate not in graph.index:
        return set()
    holders = graph.inverse(predicate)
    return {node for value in holders if folded_name(value) in names for node in holders[value]}


def marked(graph: Graph, predicate: Term, *, value: bool = True) -> set[Term]:
    """The nodes whose `predicate` is this boolean."""
    return holding(graph, predicate, _TRUE if value else _FALSE)


@lru_cache(maxsize=4096)
def folded_name(term: Term) -> str:
    return folded(terms.name_of(term))


@lru_cache(maxsize=64)
def _folded_names(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(folded, names))


_TRUE, _FALSE = frozenset({"true", "1"}), frozenset({"false", "0"})
