"""Writes a journal as a graph, and as the lists of an envelope."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from labtrust.evidence import format as stated
from labtrust.evidence.envelope import Influence, RegistryEntry
from labtrust.evidence.fields import Fields
from labtrust.evidence.vocabulary import ACTS, FAILED, SUPPORTS, VERDICT, VERDICT_ON
from labtrust.evidence.writer import GraphWriter, node, word
from labtrust.rdf import terms
from labtrust.rdf.graph import reachable
from labtrust.rdf.terms import Term, literal
from labtrust.recorder.journal import ACTIVITY, DECISION, Activity, Entity, Inputs, Journal

_SEVERAL_ROLES = "pipeline"
_GENERATED_AT = terms.prov("generatedAtTime")
_TRUE = literal(True)
_INFLUENCE = Influence().model_dump()
_ENTRY = RegistryEntry(artifact_id="").model_dump(exclude_none=True)


class PartWriter:
    def __init__(
        self,
        journal: Journal,
        graph: GraphWriter,
        now: datetime,
        state_fields: Callable[[Fields], list[tuple[Term, Term]]],
    ) -> None:
        self._journal, self._graph, self._now = journal, graph, now
        self._state_fields = state_fields
        self._makers = {output: activity for activity, output in journal.outputs()}

    def describe(self) -> None:
        journal, graph = self._journal, self._graph
        by_agent: dict[str, list[Activity]] = {}
        for activity in journal.activities:
            if not (activity.during and activity.during.fault):
                by_agent.setdefault(activity.agent, []).append(activity)
        for name, activities in by_agent.items():
            # A second role on an agent would apply to an earlier part's activities that have none.
            if not journal.earlier or journal.earlier.is_person(name) is None:
                reviews = [activity for activity in activities if activity.reviews]
                roles = {activity.played for activity in reviews or activities}
                role = min(roles) if len(roles) == 1 else _SEVERAL_ROLES
                agent = graph.agent(name, role, human=activities[0].human)
                graph.add(agent, terms.LABEL, word(name))
            for activity in activities:
                self._activity(activity)
        for entity in journal.entities:
            self._entity(entity)

    def _activity(self, activity: Activity) -> None:
        graph = self._graph
        # A review that broke off is tied to nothing, so that its time never counts as oversight.
        used = (
            [] if activity.reviews and activity.fault else [entity.id for entity in activity.used]
        )
        end = activity.end or max(self._now, activity.start)
        label = activity.id.removeprefix(ACTIVITY)
        subject = graph.activity(activity.id, activity.agent, activity.start, end, used, label)
        graph.add(subject, terms.ROLE, word(activity.played))
        if activity.acts is not None:
            graph.add(subject, ACTS, literal(activity.acts))
        if activity.during:
            graph.add(node(activity.during.id), terms.INFORMED_BY, subject)
        if activity.fault:
            graph.add(subject, FAILED, literal(activity.fault))
        if activity.retries:
            graph.add(subject, terms.INFORMED_BY, node(activity.retries.id))
        self._selections(activity.id, activity.used)

    def _entity(self, entity: Entity) -> None:
        graph, maker = self._graph, self._makers.get(entity)
        # A batch's activity already ties its outputs to its inputs, without an edge per pair.
        batch = maker and len(maker.outputs) > 1 and not maker.reviews
        parents = [] if batch else [parent.id for parent in entity.derived_from]
        label, made_by = entity.id.partition("-")[2], maker.id if maker else None
        subject = graph.entity(entity.id, entity.type, entity.content_hash, made_by, parents, label)
        said = [*self._state_fields(entity.fields)]
        if entity.generated_at:
            said.append((_GENERATED_AT, literal(entity.generated_at)))
        if entity.verdict:
            reviewed = next(iter(entity.derived_from))
            said += [(VERDICT, literal(entity.verdict)), (VERDICT_ON, node(reviewed.id))]
        if entity.supports:
            said.append((SUPPORTS, node(entity.supports.id)))
        if entity.hash_key:
            said.append((stated.HASH_KEY, literal(entity.hash_key)))
        if entity.commonplace:
            said.append((stated.COMMONPLACE, _TRUE))
        if entity.one_value and (maker or entity.derived_from):
            said.append((stated.ONE_VALUE, _TRUE))
        if entity.distinctive and (maker or entity.derived_from):
            said.append((stated.DISTINCTIVE, _TRUE))
        if entity.kept is not None:
            said.append((stated.KEPT, _TRUE))
        if entity.borrowed_from:
            said.append((stated.BORROWED_FROM, literal(entity.borrowed_from)))
            self._selections(entity.id, entity.derived_from)
        if entity.borrowed_output:
            said.append((stated.BORROWED_OUTPUT, literal(entity.borrowed_output)))
        for predicate, value in said:
            graph.add(subject, predicate, value)

    def _selections(self, user: str, inputs: Inputs) -> None:
        graph = self._graph
        for entity, fields in inputs.items():
            if fields is not None:
                selection = node(f"{user}:{entity.id}")  # no name has a colon
                graph.add(node(user), stated.SELECTED, selection)
                graph.add(selection, stated.SELECTED_FROM, node(entity.id))
                for predicate, value in self._state_fields(fields):
                    graph.add(selection, predicate, value)

    def lists(self) -> dict[str, Any]:
        """The fields of the envelope that tell what was made."""
        made = [entity for entity in self._journal.entities if entity in self._makers]
        pointer: dict[str, Any] = {"passed_artifact_pointer": made[-1].id} if made else {}
        return pointer | {
            "semantic_payload": [entity.payload for entity in made if entity.payload],
            "artifacts_registry": [_entry(it, output) for output, it in self._makers.items()],
            "decision_influence": self._influence(),
        }

    def _influence(self) -> list[dict[str, Any]]:
        """Each agent that made or fed a decision, with the types of data that it used."""
        activities, makers = self._journal.activities, self._makers
        deciding = {activity.id for activity in activities if activity.played == DECISION}
        feeders = {it.id: [makers[e].id for e in it.used if e in makers] for it in activities}
        influential = deciding | reachable(deciding, feeders.get)
        types: dict[str, set[str]] = {}
        for activity in activities:
            if activity.id in influential:
                used = (entity.type or "undeclared" for entity in activity.used)
                types.setdefault(activity.agent, set()).update(used)
        return [
            _INFLUENCE | {"agent": agent, "categories": sorted(used), "influence_weights": {}}
            for agent, used in types.items()
        ]


def _entry(activity: Activity, output: Entity) -> dict[str, Any]:
    entry: dict[str, Any] = _ENTRY | {
        "artifact_id": output.id,
        "type": output.type,
        "content_hash": output.content_hash,
        "timestamp": (activity.end or activity.start).isoformat(),
        "metadata": {},
    }
    if activity.model is not None:
        entry["model"] = activity.model
    if output.kept is not None:
        entry["storage_ref"] = f"{stated.CONTENT_FOLDER}/{output.content_hash}"
    return entry
