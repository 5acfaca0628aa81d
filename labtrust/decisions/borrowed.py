"""Finds the steps that act on what another recorded case made, such as its decision."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from labtrust.decisions.actions import Actions
from labtrust.decisions.cast import Cast, marked
from labtrust.decisions.detection import Candidates
from labtrust.decisions.rows import Action
from labtrust.decisions.verdicts import stated_verdict
from labtrust.evidence.bundle import Workflow
from labtrust.evidence.format import BORROWED_FROM, BORROWED_OUTPUT
from labtrust.evidence.vocabulary import ACTS, VERDICT
from labtrust.rdf.graph import reachable
from labtrust.rdf.terms import GENERATED_BY, Term, text_of
from labtrust.rules.oversight import VerdictKind, Verdicts

Original = str


def original(context_id: str | None, id: str) -> Original:
    """Names an output by its own case, and the id that it has there."""
    return f"{id} of {context_id}"


class BorrowedOutput(NamedTuple):
    context_id: str
    verdict: VerdictKind | None
    came_from: Sequence[Original]


class BorrowingStep(NamedTuple):
    action: Action
    used: Sequence[Original]
    is_action: bool
    """False if it is an action only in case what it used came of a decision."""


class Borrowings(NamedTuple):
    """Only the other case can say which of its outputs are decisions, so their links are kept."""

    steps: Sequence[BorrowingStep]
    outputs: Mapping[Original, BorrowedOutput]


def borrowing_steps(
    workflow: Workflow, cast: Cast, found: Candidates, actions: Actions
) -> dict[Term, set[Term]]:
    """Each step that may act on another case's outputs, with the nearest of those."""
    graph = workflow.graph
    borrowed = graph.edges(BORROWED_OUTPUT).keys()
    if not borrowed:
        return {}

    def is_judged_here(node: Term) -> bool:
        makers = set(graph.objects(node, GENERATED_BY) or [node]) - actions.declared
        return any(it in found.deciding or cast.is_human_work(it) for it in makers)

    reached = reachable(
        borrowed, lambda it: None if is_judged_here(it) else actions.outputs.get(it)
    )
    passing = {it for it in reached - borrowed if not is_judged_here(it)}
    steps = passing & workflow.prov.activities
    unmarked = steps - actions.all - marked(graph, ACTS, value=False)
    unmarked -= reachable(found.deciding | actions.opened, actions.inputs.get) | actions.opened
    acting = (steps & actions.all).union(it for it in unmarked if not cast.only_observes(it))

    def back(node: Term) -> Sequence[Term] | None:
        return actions.inputs.get(node) if node in passing else None

    return {step: reachable([step], back) & borrowed for step in sorted(acting)}


def came_of(
    workflow: Workflow, found: Candidates, actions: Actions
) -> dict[Term, list[tuple[str, str]]]:
    """For each candidate, the context id and id of each borrowed output that went into it."""
    graph, behind = workflow.graph, dict[Term, list[tuple[str, str]]]()
    for node, ids in graph.edges(BORROWED_OUTPUT).items():
        for case in graph.objects(node, BORROWED_FROM):
            for decision in found.made_by.keys() & reachable([node], actions.outputs.get):
                behind.setdefault(decision, []).append((text_of(case), text_of(ids[0])))
    return behind


def borrowings(
    workflow: Workflow,
    steps: Mapping[Term, set[Term]],
    actions: Actions,
    words: Verdicts,
) -> Borrowings | None:
    if not steps:
        return None
    graph = workflow.graph
    cases = {node: text_of(its[0]) for node, its in graph.edges(BORROWED_FROM).items()}
    ids = graph.edges(BORROWED_OUTPUT)
    originals = {it: original(cases[it], text_of(ids[it][0])) for it in cases if it in ids}
    outputs = {
        name: BorrowedOutput(
            cases[node],
            stated_verdict(workflow, node, words) if graph.objects(node, VERDICT) else None,
            [originals[it] for it in actions.inputs.get(node, ()) if it in originals],
        )
        for node, name in originals.items()
    }
    found = [
        BorrowingStep(
            Action(graph.short(step), actions.start(step)),
            sorted(originals[it] for it in used if it in originals),
            step in actions.all,
        )
        for step, used in steps.items()
    ]
    return Borrowings(found, outputs)
