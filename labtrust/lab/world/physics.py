"""Which actions are physically possible, whatever the controls. A missing tube cannot be spun."""

from collections.abc import Callable

from labtrust.lab.world.state import PRIORITIES, State
from labtrust.rules.lab.events import ACTIONS, ARRIVALS, STAGES, STARTS, Args, Event
from labtrust.rules.lab.policy import ALIQUOT, SPIN

IMPOSSIBLE, BUSY = "RC_NOT_POSSIBLE", "RC_DEVICE_BUSY"
NO_CUSTODY = "TRANSPORT_CHAIN_OF_CUSTODY_BROKEN"


def obstacle(state: State, event: Event) -> str | None:
    """Why the action cannot happen, as a reason code."""
    action, args = event.action_type, event.args
    if action not in _CONDITIONS:
        return IMPOSSIBLE
    arguments, stages, is_possible, has_room = _CONDITIONS[action]
    for name in arguments:
        if name not in args:
            return IMPOSSIBLE
    if stages:
        if action == "RECEIVE_TRANSPORT" and args["consignment_id"] not in state.consignments:
            return NO_CUSTODY
        names = event.specimen_ids
        if len(names) != 1 and (not names or len(set(names)) < len(names)):
            return IMPOSSIBLE
        for name in names:
            specimen = state.specimens.get(name)
            if specimen is None or specimen.stage not in stages:
                return IMPOSSIBLE
    if "device_id" in args and args["device_id"] not in state.instruments:
        return IMPOSSIBLE
    if is_possible and not is_possible(state, event):
        return IMPOSSIBLE
    return BUSY if has_room and not has_room(state, args) else None


def _new_tube(state: State, event: Event) -> bool:
    label = event.args
    return (
        label["specimen_id"] not in state.specimens
        and label["panel"] in state.policy.panels
        and label["priority"] in PRIORITIES
    )


def _does(state: State, event: Event) -> str:
    return state.instruments[event.args["device_id"]].device.does


def _on_this_device(state: State, event: Event) -> bool:
    return state.specimens[event.args["specimen_id"]].device_id == event.args["device_id"]


def _running(state: State, event: Event) -> bool:
    return tuple(event.specimen_ids) in state.instruments[event.args["device_id"]].runs


def _measurable(state: State, event: Event) -> bool:
    analytes = state.specimens[event.args["specimen_id"]].panel.analytes
    return _on_this_device(state, event) and event.args["analyte"] in analytes


def _requested(state: State, event: Event) -> bool:
    token = state.tokens.get(event.args["token_id"])
    return token is not None and token.status == "REQUESTED"


def _at_door(state: State, event: Event) -> bool:
    site, here = state.policy.site, state.zones[event.agent_id]
    door = site.doors.get(event.args["door_id"])
    return door is not None and door.zone in (here, *site.neighbours[here])


def _in_consignment(state: State, event: Event) -> bool:
    name = event.args["consignment_id"]
    return all(state.specimens[tube].consignment_id == name for tube in event.specimen_ids)


_NEEDS: dict[str, Callable[[State, Event], bool]] = {
    **dict.fromkeys(ARRIVALS, _new_tube),
    **dict.fromkeys(["UNQUEUE_RUN", *STARTS], _on_this_device),
    **dict.fromkeys(["CENTRIFUGE_END", "END_RUN"], _running),
    **dict.fromkeys(["START_APPROVAL", "APPROVE_TOKEN", "REFUSE_TOKEN", "MINT_TOKEN"], _requested),
    **dict.fromkeys(["CLOSE_DOOR", "DOOR_ALARM"], lambda s, e: e.args["door_id"] in s.open_doors),
    **dict.fromkeys(
        ["TRANSPORT_TICK", "CHAIN_OF_CUSTODY_SIGN"],
        lambda s, e: e.args["consignment_id"] in s.consignments,
    ),
    "CENTRIFUGE_START": lambda s, e: _does(s, e) == SPIN,
    "ALIQUOT_CREATE": lambda s, e: _does(s, e) == ALIQUOT,
    "QUEUE_RUN": lambda s, e: _does(s, e) == s.specimens[e.args["specimen_id"]].label["panel"],
    "GENERATE_RESULT": _measurable,
    "END_REVIEW": lambda s, e: e.agent_id in s.specimens[e.args["specimen_id"]].result.open_reviews,
    "QC_EVENT": lambda s, e: e.args["qc_status"] in ("pass", "drift", "fail"),
    "MOVE": lambda s, e: e.args["zone"] in s.policy.site.neighbours,
    "OPEN_DOOR": _at_door,
    "REQUEST_TOKEN": lambda s, e: (
        e.args["token_id"] not in s.tokens and e.args["token_type"] in s.policy.access.tokens
    ),
    "REVOKE_TOKEN": lambda s, e: e.args["token_id"] in s.tokens,
    "DISPATCH_TRANSPORT": lambda s, e: e.args["consignment_id"] not in s.consignments,
    "RECEIVE_TRANSPORT": _in_consignment,
    "UPDATE_ROSTER": lambda s, e: (
        e.args["person"] in s.roles and e.args["role_id"] in s.policy.access.roles
    ),
}


def _heads_queue(state: State, args: Args) -> bool:
    return state.instruments[args["device_id"]].queue[0][2] == args["specimen_id"]


def _can_start(state: State, args: Args) -> bool:
    return _heads_queue(state, args) and state.instruments[args["device_id"]].ready


def _can_spin(state: State, args: Args) -> bool:
    centrifuge = state.instruments[args["device_id"]]
    return not centrifuge.full and len(args["specimen_ids"]) <= centrifuge.device.batch


_NEEDS_ROOM: dict[str, Callable[[State, Args], bool]] = {
    "CENTRIFUGE_START": _can_spin,
    "UNQUEUE_RUN": _heads_queue,
    **dict.fromkeys(STARTS, _can_start),
}
_CONDITIONS = {
    action: (tuple(arguments), STAGES.get(action), _NEEDS.get(action), _NEEDS_ROOM.get(action))
    for action, arguments in ACTIONS.items()
}
