"""All that influenced some decisions, followed through every graph of a bundle."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from labtrust.evidence.bundle import Bundle
from labtrust.evidence.format import FIELD_HASHES, SELECTED, SELECTED_FROM
from labtrust.evidence.vocabulary import FIELD, MAY_HAVE_USED, OUTCOME, VERDICT, VERDICT_ON
from labtrust.lazy import cached_property
from labtrust.rdf import terms
from labtrust.rdf.graph import Edges
from labtrust.rdf.terms import Term

Step = Callable[[Term], Iterable[Term] | None]

MAX_PATH_SHOWN = 8
_BARE = {(terms.literal("approved"),), (terms.literal("rejected"),)}
_CONTENT = (FIELD, FIELD_HASHES, OUTCOME)
_DESCRIBING = (terms.TYPE, terms.LABEL, terms.ROLE, terms.ARTIFACT_TYPE, terms.CONTENT_HASH)


class Lineage:
    def __init__(
        self, bundle: Bundle, decisions: Sequence[Term], drafts: Iterable[Term] = ()
    ) -> None:
        self.workflows, self.decisions = bundle.apart, decisions
        self._selecting = any(SELECTED in workflow.graph.index for workflow in self.workflows)
        self._selected: dict[Term, dict[Term, Term]] = {}
        influences = _merged([workflow.prov.influences for workflow in self.workflows])
        bare = self._bare_verdicts()
        self.inputs: Edges = {**influences, **bare} if bare else influences
        """What went into each node directly."""
        self.towards_decision = dict(_walk(decisions, self.inputs.get))
        """Each node that was reached, with the next on a shortest path to a decision."""
        self._starts = decisions
        # A draft that was stored and loaded again is behind no decision, and must still be judged.
        if left_out := set(drafts).difference(self.towards_decision):
            self._starts = [*decisions, *sorted(left_out)]
            self.towards_decision = dict(_walk(self._starts, self.inputs.get))
        self.reached = {*self.towards_decision, *self._starts}
        self.ancestors = self.entities_among(self.towards_decision)

    def _bare_verdicts(self) -> dict[Term, Sequence[Term]]:
        """Each plain yes or no, with what it is on. It holds nothing that its reviewer opened."""
        return {
            verdict: reviewed
            for workflow in self.workflows
            for verdict, reviewed in workflow.graph.edges(VERDICT_ON).items()
            if tuple(self.objects(verdict, VERDICT)) in _BARE
            and verdict not in workflow.payloads
            and not any(verdict in workflow.graph.edges(link) for link in _CONTENT)
        }

    def entities_among(self, nodes: Collection[Term]) -> set[Term]:
        """Plans are left out, since they need no type."""
        found: set[Term] = set()
        if nodes:
            for workflow in self.workflows:
                found |= workflow.prov.entities.intersection(nodes)
            for workflow in self.workflows:
                found -= workflow.prov.plans
        return found

    def has_ancestor(self, decision: Term) -> bool:
        return any(self.entities_among([node]) for node, _ in _walk([decision], self.inputs.get))

    def sources_among(self, nodes: Iterable[Term]) -> set[Term]:
        """Those into which no entity is recorded as having gone."""
        sources = set(nodes)
        for workflow in self.workflows:
            inputs, entities = workflow.prov.inputs, workflow.prov.entities
            for node in inputs.keys() & sources:
                if not (entities.isdisjoint(its := inputs[node]) and inputs.keys().isdisjoint(its)):
                    sources.remove(node)
        return sources

    def path_from(self, node: Term, listings: Iterable[Term] = ()) -> list[Term]:
        """With `listings`, by way of the nearest node that took the fields which one lists."""
        uses = self._uses.get(node, {})
        path = [node, *[user for listing, user in uses.items() if listing in listings][:1]]
        while path[-1] in self.towards_decision and len(path) <= MAX_PATH_SHOWN:
            path.append(self.towards_decision[path[-1]])
        return path

    def objects(self, node: Term, predicate: Term) -> list[Term]:
        return [it for workflow in self.workflows for it in workflow.graph.objects(node, predicate)]

    def as_used(self, entity: Term) -> Collection[Term]:
        """The nodes that list the fields which went on: its selections, or the entity itself."""
        return self._uses.get(entity) or (entity,)

    def taken(self, user: Term, entity: Term) -> Term | None:
        """The node that lists what `user` took of an input: a selection, or the entity itself.

        It is None if `user` is an output that only repeats an input which its step selected from.
        """
        if not self._selecting:
            return entity
        if selection := self._selections_by(user).get(entity):
            return selection
        makers = self.objects(user, terms.GENERATED_BY)
        return None if any(entity in self._selections_by(it) for it in makers) else entity

    def marked(self, mark: Term) -> set[Term]:
        return {node for workflow in self.workflows for node in workflow.graph.edges(mark)}

    def _selections_by(self, user: Term) -> dict[Term, Term]:
        if user not in self._selected:
            self._selected[user] = {
                entity: selection
                for selection in self.objects(user, SELECTED)
                for entity in self.objects(selection, SELECTED_FROM)
            }
        return self._selected[user]

    @cached_property
    def _uses(self) -> dict[Term, dict[Term, Term]]:
        """For each input, each way in which it was taken, with the nearest node that did so."""
        uses: dict[Term, dict[Term, Term]] = {}
        for user in (*self._starts, *self.towards_decision) if self._selecting else ():
            for entity in self.inputs.get(user, ()):
                if listing := self.taken(user, entity):
                    uses.setdefault(entity, {}).setdefault(listing, user)
        for decision in self._starts if uses else ():
            uses.pop(decision, None)
        return uses

    @cached_property
    def at_hand(self) -> dict[Term, Term]:
        """What a step may have used, and all behind that, with the node that it was at hand for."""
        return self._beyond([MAY_HAVE_USED])

    @cached_property
    def behind_unknown_links(self) -> dict[Term, Term]:
        """What only a property that is not PROV's leads to, with the node that it leads from."""
        unknown = (link for it in self.workflows for link in filter(_is_unknown, it.graph.index))
        beyond = self._beyond([MAY_HAVE_USED, *dict.fromkeys(unknown)])
        return {node: start for node, start in beyond.items() if node not in self.at_hand}

    def _beyond(self, followed: Sequence[Term]) -> dict[Term, Term]:
        links = [edges for w in self.workflows for it in followed if (edges := w.graph.edges(it))]
        if not links:
            return {}
        doubtful = _merged(links)

        def step(node: Term) -> list[Term]:
            sure = () if node in self.reached else self.inputs.get(node, ())
            return [it for it in (*doubtful.get(node, ()), *sure) if not terms.is_literal(it)]

        starts: dict[Term, Term] = {}
        for node, later in _walk(sorted(self.reached), step):
            starts[node] = starts.get(later, later)
        return starts


@lru_cache(maxsize=1024)
def _is_unknown(link: Term) -> bool:
    """A misspelt property of PROV's is a gap wherever it leads, and is reported as one."""
    return link not in _DESCRIBING and not link.startswith((f"<{terms.PROV}", f"<{terms.LT}"))


def _merged(relations: Sequence[Edges]) -> Edges:
    if len(relations) == 1:
        return relations[0]
    merged = dict(relations[0])
    for edges in relations[1:]:
        in_both = {node: [*merged[node], *edges[node]] for node in merged.keys() & edges.keys()}
        merged.update(edges)
        merged.update(in_both)
    return merged


def _walk(starts: Sequence[Term], step: Step) -> Iterator[tuple[Term, Term]]:
    """Each node that is reached, nearest first, with the node that it was reached from."""
    seen, waiting = set(starts), list(starts)
    for node in waiting:
        for source in step(node) or ():
            if source not in seen:
                seen.add(source)
                waiting.append(source)
                yield source, node
