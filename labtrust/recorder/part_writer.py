"""Writes a journal as a graph, and as the lists of an envelope."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from labtrust.evidence import format as stated
from labtrust.evidence.envelope import Influence, RegistryEntry
from labtrust.evidence.fields import Fields
from labtrust.evidence.vocabulary import ACTS, FAILED, SUPPORTS, VERDICT, VERDICT_ON
from labtrust.evidence.writer import GraphWriter, line, link_line, time_line, word_line
from labtrust.rdf import terms
from labtrust.rdf.terms import literal
from labtrust.recorder.journal import ACTIVITY, DECISION, Activity, Entity, Inputs, Journal

_SEVERAL_ROLES = "pipeline"
_AN_ACTIVITY, _AN_ENTITY = line(terms.TYPE, terms.ACTIVITY), line(terms.TYPE, terms.ENTITY)
_A_PERSON = line(terms.TYPE, terms.AGENT, terms.PERSON)
_SOFTWARE = line(terms.TYPE, terms.AGENT, terms.SOFTWARE_AGENT)
_INFLUENCE = Influence().model_dump()
_ENTRY = RegistryEntry(artifact_id="").model_dump(exclude_none=True)


class PartWriter:
    def __init__(
        self,
        journal: Journal,
        graph: GraphWriter,
        now: datetime,
        field_lines: Callable[[Fields], str],
    ) -> None:
        self._journal, self._graph, self._now = journal, graph, now
        self._field_lines = field_lines
        self._makers = {output: it for it in journal.activities for output in it.outputs}
        self.times: list[datetime] = []
        """Every time that the graph states."""

    def describe(self) -> None:
        journal = self._journal
        by_agent: dict[str, list[Activity]] = {}
        accesses: dict[Activity, list[str]] = {}
        for activity in journal.activities:
            if review := activity.during:
                if review.fault:
                    continue
                accesses.setdefault(review, []).append(activity.id)
            by_agent.setdefault(activity.agent, []).append(activity)
            self._activity(activity)
        for review, ids in accesses.items():
            self._graph.write(review.id, link_line(terms.INFORMED_BY, ids))
        for name, activities in by_agent.items():
            # A second role on an agent would apply to an earlier part's activities that have none.
            if not journal.earlier or journal.earlier.is_person(name) is None:
                self._agent(name, activities)
        for entity in journal.entities:
            self._entity(entity.finished())

    def _agent(self, name: str, activities: list[Activity]) -> None:
        person = activities[0].human
        reviews = person and [activity for activity in activities if activity.reviews]
        roles = {activity.played for activity in reviews or activities}
        said = _A_PERSON if person else _SOFTWARE
        said += word_line(terms.ROLE, roles.pop() if len(roles) == 1 else _SEVERAL_ROLES)
        self._graph.write(name, said + word_line(terms.LABEL, name))

    def _activity(self, activity: Activity) -> None:
        start, end = activity.start, activity.end or max(self._now, activity.start)
        fault = activity.fault
        self.times += (start, end)
        said = _AN_ACTIVITY + word_line(terms.LABEL, activity.id.removeprefix(ACTIVITY))
        said += time_line(terms.STARTED_AT, start) + time_line(terms.ENDED_AT, end)
        # A review that broke off is tied to nothing, so that its time never counts as oversight.
        if activity.used and not (fault and activity.reviews):
            said += link_line(terms.USED, [entity.id for entity in activity.used])
        said += link_line(terms.ASSOCIATED_WITH, [activity.agent])
        said += word_line(terms.ROLE, activity.played)
        if activity.acts is not None:
            said += word_line(ACTS, activity.acts)
        if fault:
            said += word_line(FAILED, fault)
        if activity.retries:
            said += link_line(terms.INFORMED_BY, [activity.retries.id])
        if any(activity.used.values()):
            said += self._selections(activity.id, activity.used)
        self._graph.write(activity.id, said)

    def _entity(self, entity: Entity) -> None:
        maker, parents = self._makers.get(entity), entity.derived_from
        said = _AN_ENTITY + word_line(terms.LABEL, entity.id.partition("-")[2])
        if entity.type:
            said += word_line(terms.ARTIFACT_TYPE, entity.type)
        if entity.content_hash:
            said += line(terms.CONTENT_HASH, literal(entity.content_hash))
        if maker:
            said += link_line(terms.GENERATED_BY, [maker.id])
        # A batch's activity already ties its outputs to its inputs, without an edge per pair.
        if parents and not (maker and len(maker.outputs) > 1 and not maker.reviews):
            said += link_line(terms.DERIVED_FROM, [parent.id for parent in parents])
        said += self._field_lines(entity.fields)
        if entity.generated_at:
            self.times.append(entity.generated_at)
            said += time_line(terms.GENERATED_AT, entity.generated_at)
        if entity.verdict:
            said += word_line(VERDICT, entity.verdict)
            said += link_line(VERDICT_ON, [next(iter(parents)).id])
        if entity.supports:
            said += link_line(SUPPORTS, [entity.supports.id])
        if entity.hash_key:
            said += word_line(stated.HASH_KEY, entity.hash_key)
        if entity.commonplace:
            said += word_line(stated.COMMONPLACE, True)
        if entity.one_value and (maker or parents):
            said += word_line(stated.ONE_VALUE, True)
        if entity.distinctive and (maker or parents):
            said += word_line(stated.DISTINCTIVE, True)
        if entity.kept is not None:
            said += word_line(stated.KEPT, True)
        if entity.borrowed_from:
            said += word_line(stated.BORROWED_FROM, entity.borrowed_from)
            if any(parents.values()):
                said += self._selections(entity.id, parents)
        if entity.borrowed_output:
            said += word_line(stated.BORROWED_OUTPUT, entity.borrowed_output)
        self._graph.write(entity.id, said)

    def _selections(self, user: str, inputs: Inputs) -> str:
        """Write a node for each selection of fields, and return the user's line about them."""
        names = []
        for entity, fields in inputs.items():
            if fields is not None:
                names.append(f"{user}:{entity.id}")  # no other name has a colon
                said = link_line(stated.SELECTED_FROM, [entity.id]) + self._field_lines(fields)
                self._graph.write(names[-1], said)
        return link_line(stated.SELECTED, names)

    def lists(self) -> dict[str, Any]:
        """The fields of the envelope that tell what was made."""
        makers = self._makers
        made = [entity for entity in self._journal.entities if entity in makers]
        lists: dict[str, Any] = {"passed_artifact_pointer": made[-1].id} if made else {}
        lists["semantic_payload"] = [entity.payload for entity in made if entity.payload]
        lists["artifacts_registry"] = list(map(_entry, makers, makers.values()))
        lists["decision_influence"] = self._influence()
        return lists

    def _influence(self) -> list[dict[str, Any]]:
        """Each agent that made or fed a decision, with the types of data that it used."""
        activities, makers = self._journal.activities, self._makers
        influential: set[Activity] = set()
        waiting = [activity for activity in activities if activity.played == DECISION]
        while waiting:
            if (activity := waiting.pop()) not in influential:
                influential.add(activity)
                waiting += filter(None, map(makers.get, activity.used))
        types: dict[str, set[str]] = {}
        for activity in filter(influential.__contains__, activities):
            used = [entity.type or "undeclared" for entity in activity.used]
            types.setdefault(activity.agent, set()).update(used)
        return [
            dict(_INFLUENCE, agent=agent, categories=sorted(used), influence_weights={})
            for agent, used in types.items()
        ]


def _entry(output: Entity, activity: Activity) -> dict[str, Any]:
    entry: dict[str, Any] = dict(
        _ENTRY,
        artifact_id=output.id,
        type=output.type,
        content_hash=output.content_hash,
        timestamp=(activity.end or activity.start).isoformat(),
        metadata={},
    )
    if activity.model is not None:
        entry["model"] = activity.model
    if output.kept is not None:
        entry["storage_ref"] = f"{stated.CONTENT_FOLDER}/{output.content_hash}"
    return entry
