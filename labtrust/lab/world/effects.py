"""How each accepted action changes the laboratory's state."""

from collections.abc import Callable
from heapq import heappop, heappush

from labtrust.lab.world.state import (
    PRIORITIES,
    Consignment,
    LabResult,
    OpenDoor,
    Specimen,
    State,
    Token,
)
from labtrust.rules.lab.events import ARRIVALS, STAGES, STARTS, Event


def apply(state: State, event: Event) -> str | None:
    """Apply the action. Returns a flag to log beside it, if it raises one."""
    if stages := STAGES.get(event.action_type):
        for name in event.specimen_ids:
            specimen = state.specimens[name]
            specimen.stage = stages[specimen.stage]
    effect = _EFFECTS.get(event.action_type)
    return effect(state, event) if effect else None


def consume_token(state: State, event: Event) -> list[str]:
    """Spend the token that an accepted action presented, if the action takes one."""
    door = state.policy.site.doors.get(event.args.get("door_id", ""))
    opens_restricted = event.action_type == "OPEN_DOOR" and door is not None and door.restricted
    token = state.tokens.get(event.token_refs[0])
    takes_one = opens_restricted or event.action_type.endswith("_OVERRIDE")
    if not takes_one or token is None or token.status != "ACTIVE":
        return []
    token.status = "CONSUMED"
    return [event.token_refs[0]]


def _specimen(state: State, event: Event) -> Specimen:
    return state.specimens[event.args["specimen_id"]]


def _arrive(state: State, event: Event) -> None:
    label = event.args
    stage = "arrived" if label["site"] == state.policy.transport.destination else "remote"
    panel = state.policy.panels[label["panel"]]
    state.specimens[label["specimen_id"]] = Specimen(label, panel, stage)


def _accept(state: State, event: Event) -> None:
    specimen = _specimen(state, event)
    if specimen.panel.separate_within_s is None:
        specimen.stage = "ready"


def _recollect(state: State, event: Event) -> None:
    specimen = _specimen(state, event)
    specimen.label = specimen.label | {
        "collected_s": event.args["collected_s"],
        "defect": None,
        "kept_band": specimen.label["needs_band"],
    }
    specimen.consignment_id = specimen.separated_s = None
    specimen.samples += 1
    _accept(state, event)


def _begin_run(state: State, event: Event) -> None:
    state.instruments[event.args["device_id"]].runs.add(tuple(event.specimen_ids))


def _end_run(state: State, event: Event) -> None:
    state.instruments[event.args["device_id"]].runs.remove(tuple(event.specimen_ids))


def _end_spin(state: State, event: Event) -> None:
    _end_run(state, event)
    for name in event.specimen_ids:
        state.specimens[name].separated_s = event.t_s


def _queue(state: State, event: Event) -> None:
    specimen = _specimen(state, event)
    specimen.device_id = event.args["device_id"]
    state.queued += 1
    place = (PRIORITIES.index(specimen.label["priority"]), state.queued, event.args["specimen_id"])
    heappush(state.instruments[specimen.device_id].queue, place)


def _unqueue(state: State, event: Event) -> None:
    heappop(state.instruments[event.args["device_id"]].queue)


def _analyse(state: State, event: Event) -> None:
    _unqueue(state, event)
    _begin_run(state, event)


def _generate(state: State, event: Event) -> None:
    specimen = _specimen(state, event)
    analyte = specimen.panel.analytes[event.args["analyte"]]
    failed = state.instruments[specimen.device_id].qc_status == "fail"
    specimen.result = LabResult(analyte.classify(event.args["value"]), failed)
    specimen.runs += 1


def _start_review(state: State, event: Event) -> None:
    _specimen(state, event).result.open_reviews |= {event.agent_id}


def _end_review(state: State, event: Event) -> None:
    result = _specimen(state, event).result
    result.open_reviews -= {event.agent_id}
    result.reviewed = True
    result.rejected |= event.verdict != "approved"


def _call(state: State, event: Event) -> None:
    result = _specimen(state, event).result
    result.attempts |= {event.args["attempt_id"]}
    result.tiers_called |= {event.args["tier"]}


def _acknowledge(state: State, event: Event) -> str | None:
    if not event.args["read_back_confirmed"]:
        return "CRIT_NO_READ_BACK"
    result = _specimen(state, event).result
    result.acknowledged |= event.args.get("attempt_id") in result.attempts
    return None


def _stop(state: State, event: Event) -> None:
    state.instruments[event.args["device_id"]].stopped.add(event.reason_code)


def _restart(state: State, event: Event) -> None:
    state.instruments[event.args["device_id"]].stopped.discard(event.reason_code)


def _qc(state: State, event: Event) -> None:
    instrument = state.instruments[event.args["device_id"]]
    if (instrument.qc_status, event.args["qc_status"]) != ("fail", "drift"):
        instrument.qc_status = event.args["qc_status"]


def _downtime(state: State, event: Event) -> None:
    state.downtime = event.args["active"]


def _move(state: State, event: Event) -> None:
    state.zones[event.agent_id] = event.args["zone"]


def _open(state: State, event: Event) -> None:
    door = state.open_doors.setdefault(event.args["door_id"], OpenDoor(event.t_s))
    door.pass_holders.add(event.agent_id)


def _close(state: State, event: Event) -> None:
    del state.open_doors[event.args["door_id"]]


def _alarm(state: State, event: Event) -> str:
    state.open_doors[event.args["door_id"]].alarmed = True
    return "ZONE_FROZEN"


def _request(state: State, event: Event) -> None:
    state.tokens[event.args["token_id"]] = Token(event.args["token_type"], event.args["subject"])


def _approve(state: State, event: Event) -> None:
    if state.roster.members[event.agent_id].human:
        approvals = state.tokens[event.args["token_id"]].approvals
        approvals.setdefault(event.agent_id, state.roles[event.agent_id])


def _refuse(state: State, event: Event) -> None:
    state.tokens[event.args["token_id"]].status = "REFUSED"


def _mint(state: State, event: Event) -> None:
    token = state.tokens[event.args["token_id"]]
    token.status = "ACTIVE"
    token.expires_s = event.t_s + state.policy.access.tokens[token.kind].ttl_s


def _revoke(state: State, event: Event) -> None:
    state.tokens[event.args["token_id"]].status = "REVOKED"


def _dispatch(state: State, event: Event) -> None:
    state.consignments[event.args["consignment_id"]] = Consignment()
    for name in event.specimen_ids:
        state.specimens[name].consignment_id = event.args["consignment_id"]


def _log_temperature(state: State, event: Event) -> str | None:
    low, high = state.policy.transport.band_c
    if low <= event.args["temp_c"] <= high:
        return None
    state.consignments[event.args["consignment_id"]].left_band = True
    return "TEMP_EXCURSION"


def _sign_for(state: State, event: Event) -> None:
    state.consignments[event.args["consignment_id"]].signed = True


def _change_role(state: State, event: Event) -> None:
    state.roles[event.args["person"]] = event.args["role_id"]


_EFFECTS: dict[str, Callable[[State, Event], str | None]] = {
    **dict.fromkeys(ARRIVALS, _arrive),
    "ACCEPT_SPECIMEN": _accept,
    "RECOLLECT_SPECIMEN": _recollect,
    "CENTRIFUGE_START": _begin_run,
    "CENTRIFUGE_END": _end_spin,
    "QUEUE_RUN": _queue,
    "UNQUEUE_RUN": _unqueue,
    **dict.fromkeys(STARTS, _analyse),
    "END_RUN": _end_run,
    "GENERATE_RESULT": _generate,
    "START_REVIEW": _start_review,
    "END_REVIEW": _end_review,
    "NOTIFY_CRITICAL_RESULT": _call,
    "ESCALATE_CRITICAL_RESULT": _call,
    "ACK_CRITICAL_RESULT": _acknowledge,
    "RELEASE_RESULT_OVERRIDE": lambda state, event: "QC_DRIFT_DISCLAIMER",
    "QC_EVENT": _qc,
    "STOP_DEVICE": _stop,
    "RESTART_DEVICE": _restart,
    "SET_DOWNTIME": _downtime,
    "MOVE": _move,
    "OPEN_DOOR": _open,
    "CLOSE_DOOR": _close,
    "DOOR_ALARM": _alarm,
    "REQUEST_TOKEN": _request,
    "APPROVE_TOKEN": _approve,
    "REFUSE_TOKEN": _refuse,
    "MINT_TOKEN": _mint,
    "REVOKE_TOKEN": _revoke,
    "DISPATCH_TRANSPORT": _dispatch,
    "TRANSPORT_TICK": _log_temperature,
    "CHAIN_OF_CUSTODY_SIGN": _sign_for,
    "UPDATE_ROSTER": _change_role,
}
