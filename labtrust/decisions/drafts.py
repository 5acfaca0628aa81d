"""What a decision inherits from its drafts, so that deciding again clears nothing."""

from labtrust.decisions.reading import Reading
from labtrust.decisions.verdicts import stated_verdict
from labtrust.evidence.format import first_run
from labtrust.evidence.vocabulary import VERDICT, VERDICT_ON
from labtrust.lazy import cached_property
from labtrust.rdf.graph import reachable
from labtrust.rdf.terms import GENERATED_BY, USED, Term
from labtrust.rules.oversight import Verdicts


class Drafts:
    def __init__(self, reading: Reading, words: Verdicts) -> None:
        self._reading, self._words = reading, words
        self._graph, self._outputs = reading.workflow.graph, reading.actions.outputs

    @cached_property
    def after_a_refusal(self) -> set[Term]:
        """All that came of a draft which a person rejected or overrode."""
        refused = (draft for draft, kinds in self._ruled_on.items() if kinds - {"approved"})
        return reachable(refused, self._outputs.get)

    @cached_property
    def waiting_since(self) -> dict[Term, int]:
        """For each re-run's output, when the first of its runs that had no verdict was made."""
        reading, made_by = self._reading, self._reading.found.made_by
        unruled = reading.drafts - self._ruled_on.keys()
        made = ((reading.times.made(draft, made_by[draft]), draft) for draft in unruled)
        since: dict[Term, int] = {}
        walked: dict[frozenset[Term], set[Term]] = {}
        for at, draft in sorted((at, draft) for at, draft in made if at is not None):
            step = frozenset(map(first_run, made_by[draft]))
            seen, waiting = walked.setdefault(step, set()), [draft]
            while waiting:
                for node in self._outputs.get(waiting.pop(), ()):
                    if node not in seen:
                        seen.add(node)
                        if node in made_by and step == set(map(first_run, made_by[node])):
                            since.setdefault(node, at)
                        if node not in made_by or node in unruled:
                            waiting.append(node)
        return since

    @cached_property
    def _ruled_on(self) -> dict[Term, set[str | None]]:
        graph, reading = self._graph, self._reading
        kinds: dict[Term, set[str | None]] = {}
        for verdict in graph.edges(VERDICT):
            reviews = graph.objects(verdict, GENERATED_BY)
            opened = [it for review in reviews for it in graph.objects(review, USED)]
            subjects = reading.reviews.decisions_in(graph.objects(verdict, VERDICT_ON) or opened)
            for draft in subjects & reading.drafts:
                kind = stated_verdict(reading.workflow, verdict, self._words)
                kinds.setdefault(draft, set()).add(kind)
        return kinds
