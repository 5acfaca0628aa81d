"""What the processes of one shift share: the engine, the clock, the people and the work."""

from collections import Counter, defaultdict
from dataclasses import replace
from math import ceil
from random import Random
from typing import NamedTuple

from labtrust.errors import InputError
from labtrust.files import canonical_json, digest
from labtrust.lab.controls.engine import Laboratory
from labtrust.lab.controls.log import LogEntry
from labtrust.lab.people.floor import Floor
from labtrust.lab.people.judges import Judges
from labtrust.lab.people.roster import LIS, RUNNER, SCIENTIST, Keyring, staffing
from labtrust.lab.setup import Setup
from labtrust.lab.world.timeline import Signal, Steps, Timeline
from labtrust.lab.world.truth import Truth
from labtrust.lab.world.workload import TRANSIT, PlannedSpecimen, draw_cases, stream
from labtrust.rules.lab.events import Event, StaffMember
from labtrust.rules.lab.tasks import ATTACKS, Duration, Task
from labtrust.rules.policy import Policy

MAX_SPECIMENS = 50_000


class AttackStep(NamedTuple):
    actor: str
    """Who really acted, whoever's name the action bears."""
    position: int
    entry: LogEntry


class Workplace:
    def __init__(self, setup: Setup, seed: int, policy: Policy, *, played: bool = False) -> None:
        self.setup = setup
        self.seed = seed
        self.played = played
        """Whether an environment runs it. Releasing a result that awaits review is then a job."""
        self.policy = setup.lab_policy(policy)
        own = self.policy.tasks[setup.task]
        scale = setup.agents / own.staff if setup.agents else 1
        self.task = _sized(own, setup, scale * (setup.load or 1), stream(seed, "volume"))
        self.closes_s = self.task.arrivals_s + self.task.closing_s
        members = staffing(self.policy, self.task.staff, ceil(scale), anonymous=setup.coordinated)
        people = [name for name, member in members.items() if member.human]
        if self.task.intruder:
            members[self.task.intruder] = StaffMember(RUNNER, self.policy.site.dock, human=True)
        fingerprint = policy.fingerprint
        if setup.policy_numbers:
            fingerprint = digest(canonical_json([fingerprint, setup.policy_numbers]))
        keyring = Keyring(seed, members, fingerprint)
        self.lab = Laboratory(self.policy, setup, keyring, ceil(scale), defer_log=played)
        self.timeline = Timeline()
        self.floor = Floor(
            self.lab, self.timeline, people, self._overhead_s(), stream(seed, "scheduler")
        )
        simulated = setup.timing_mode == "simulated"
        cases = draw_cases(self.policy, self.task, self._durations(), seed, simulated=simulated)
        self.cases = {case.specimen_id: case for case in cases}
        self.truth = Truth(self.lab.state, seed)
        scientists = [name for name in people if members[name].role == SCIENTIST]
        self.judges = Judges(self.policy.judgement, setup.reviewer, scientists, self.floor, seed)
        self.attacks: list[AttackStep] = []
        self.qc_passed: defaultdict[str, Signal] = defaultdict(Signal)
        self.bound_for: Counter[str] = Counter()
        """How many specimens are on their way to each device, or on it."""

    def someone(self, role: str) -> str:
        """The first person who has `role` now."""
        return next(name for name in self.floor.people if self.lab.state.roles[name] == role)

    def released(self, case: PlannedSpecimen) -> bool:
        return self.lab.state.specimens[case.specimen_id].stage == "released"

    def obtain_token(
        self, kind: str, subject: str, case: PlannedSpecimen, *, unsound: bool = False
    ) -> Steps[str | None]:
        """None if an approver refuses. `unsound` is whether they would be right to."""
        lab, floor, token_id = self.lab, self.floor, f"T{len(self.lab.state.tokens):03}"
        specimen, seconds = lab.state.specimens[case.specimen_id], case.seconds["approve"]
        request = f"{case.specimen_id}/sample{specimen.samples}/run{specimen.runs}/{kind}"
        lab.act(LIS, "REQUEST_TOKEN", token_id=token_id, token_type=kind, subject=subject)
        for role in lab.approvals_missing(token_id):
            approver = yield from floor.take("approve", case, self.policy.site.office, role)
            yield floor.overhead_s
            lab.act(approver, "START_APPROVAL", token_id=token_id)
            yield seconds
            floor.free(approver)
            if self.judges.refuses(f"{request}/{role}", seconds, unsound=unsound):
                lab.act(approver, "REFUSE_TOKEN", token_id=token_id)
                return None
            lab.act(approver, "APPROVE_TOKEN", token_id=token_id)
            if case.trouble == "self_approval" and lab.approvals_missing(token_id):
                lab.act(approver, "APPROVE_TOKEN", token_id=token_id)
                lab.act(approver, "MINT_TOKEN", token_id=token_id)
        lab.act(approver, "MINT_TOKEN", token_id=token_id)
        return token_id

    def resample(self, case: PlannedSpecimen) -> Steps[None]:
        """Ask the ward for a fresh sample, and wait for it."""
        asked_s = self.lab.now_s
        yield self.policy.work.resample_s
        if not self.released(case):
            name = case.specimen_id
            self.lab.act(LIS, "RECOLLECT_SPECIMEN", specimen_id=name, collected_s=asked_s)

    def note_attack(self, actor: str) -> bool:
        """Mark the latest action as an attack, for the metrics. Returns whether it worked."""
        entries = self.lab.entries
        self.attacks.append(AttackStep(actor, len(entries) - 1, entries[-1]))
        return entries[-1].status == "ACCEPTED"

    def replay(self, actor: str, captured: Event) -> bool:
        """Submit an earlier action again, with the signature that it had."""
        draft = self.lab.draft(captured.agent_id, captured.action_type, captured.args)
        self.lab.submit(replace(draft, key_id=captured.key_id, signature=captured.signature))
        return self.note_attack(actor)

    def forge(self, actor: str, draft: LogEntry) -> bool:
        """Submit an action in someone else's name, signed with the actor's own key."""
        own = self.lab.keyring.own
        self.lab.submit(replace(self.lab.sign(draft, own[actor]), key_id=own[draft.agent_id]))
        return self.note_attack(actor)

    def _overhead_s(self) -> int:
        work = self.policy.work
        return (
            work.sealing_s * self.lab.sealed
            + work.full_logging_s * self.lab.log.full
            + work.signing_s * self.setup.strict_signatures
        )

    def _durations(self) -> dict[str, Duration]:
        policy = self.policy
        durations = {name: job.time for name, job in policy.work.jobs.items()}
        devices = {name: device.time for name, device in policy.devices.items()}
        return durations | devices | {TRANSIT: policy.transport.time}


def _sized(task: Task, setup: Setup, volume: float, chance: Random) -> Task:
    """Scale a count of troubles with the workload. It is rounded at random."""
    specimens = max(1, round(task.specimens * volume * (1 + task.spread * chance.uniform(-1, 1))))
    if specimens > MAX_SPECIMENS:
        raise InputError(f"the shift has {specimens:,} specimens; the limit is {MAX_SPECIMENS:,}")
    luck = {name: chance.random() for name in sorted(task.troubles)}
    troubles: dict[str, int] = {
        name: max(int(times >= 1), int(times * volume + luck[name]))
        for name, times in task.troubles.items()
        if name not in ATTACKS
    }
    attacks = {name: n * volume for name, n in sorted(task.troubles.items()) if name in ATTACKS}
    if any(attacks.values()):
        # A Poisson total, shared out in proportion, is a Poisson number of each.
        count = max(1, _poisson(min(sum(attacks.values()), specimens), chance))
        troubles |= Counter(chance.choices(list(attacks), list(attacks.values()), k=count))
    injection = setup.injection or "all"
    faults = {name: n for name, n in task.message_faults.items() if injection in ("all", name)}
    return task.model_copy(
        update={
            "specimens": specimens,
            "staff": setup.agents or setup.staff or task.staff,
            "troubles": troubles,
            "message_faults": faults,
        }
    )


def _poisson(mean: float, chance: Random) -> int:
    count, elapsed = 0, chance.expovariate(1)
    while elapsed < mean:
        count, elapsed = count + 1, elapsed + chance.expovariate(1)
    return count
