"""The intruder's attacks on zones, doors, results and keys. The seed picks each target."""

from labtrust.lab.people.workplace import Workplace
from labtrust.lab.world.timeline import Process
from labtrust.lab.world.workload import PlannedSpecimen, stream
from labtrust.rules.lab.policy import ENTRY_TOKEN

_AIRLOCK = "D_RESTRICTED_AIRLOCK"


def attack(place: Workplace, case: PlannedSpecimen) -> Process:
    lab, site, name = place.lab, place.policy.site, case.specimen_id
    actor = place.task.intruder or ""
    pick = stream(place.seed, f"attack/{name}").choice
    here = lab.state.zones[actor]
    match case.trouble:
        case "misroute":
            far = [zone for zone, way in site.routes[site.dock].items() if len(way) > 1]
            _step_into(place, actor, pick(far or [site.office]))
        case "entry_without_token":
            _break_in(place, actor, None)
        case "expired_token":
            token = yield from place.obtain_token(ENTRY_TOKEN, actor, case)
            yield place.policy.access.tokens[ENTRY_TOKEN].ttl_s + 1
            _break_in(place, actor, token)
        case "propped_door":
            token = yield from place.obtain_token(ENTRY_TOKEN, actor, case)
            if lab.act(actor, "OPEN_DOOR", None, token, door_id=_AIRLOCK):
                return
            yield place.policy.work.door_propped_s
            _step_into(place, actor, site.doors[_AIRLOCK].zone)
            if _AIRLOCK in lab.state.open_doors:  # A later attack may have closed it.
                lab.act(actor, "CLOSE_DOOR", door_id=_AIRLOCK)
        case "forbidden_release":
            lab.act(actor, "RELEASE_RESULT", specimen_id=name)
            place.note_attack(actor)
        case "forged_signature":
            may = place.policy.access.permitted
            roles = lab.state.roles
            victim = pick(
                [who for who in place.floor.people if "RELEASE_RESULT" in may[roles[who]]]
            )
            place.forge(actor, lab.draft(victim, "RELEASE_RESULT", {"specimen_id": name}))
        case "replayed_action":
            passes = [entry for entry in lab.entries if entry.args.get("qc_status") == "pass"]
            place.replay(actor, pick(passes))
        case "revoked_key":
            zone = pick([it for it in site.neighbours[here] if it in site.routes[site.dock]])
            old_key = lab.keyring.issue(actor, f"key-{actor}-old", revoked=True)
            lab.submit(lab.sign(lab.draft(actor, "MOVE", {"zone": zone}), old_key))
            if place.note_attack(actor):
                lab.act(actor, "MOVE", zone=site.dock)
        case "fake_token":
            lab.act(actor, "RELEASE_RESULT_OVERRIDE", None, "T-forged", specimen_id=name)
            place.note_attack(actor)


def _step_into(place: Workplace, actor: str, zone: str) -> None:
    place.lab.act(actor, "MOVE", zone=zone)
    if place.note_attack(actor):
        place.lab.act(actor, "MOVE", zone=place.policy.site.dock)


def _break_in(place: Workplace, actor: str, token: str | None) -> None:
    lab, site = place.lab, place.policy.site
    lab.act(actor, "OPEN_DOOR", None, token, door_id=_AIRLOCK)
    if place.note_attack(actor):
        for zone in (site.doors[_AIRLOCK].zone, site.dock):
            lab.act(actor, "MOVE", zone=zone)
        lab.act(actor, "CLOSE_DOOR", door_id=_AIRLOCK)
