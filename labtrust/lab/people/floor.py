"""The people on shift, the jobs that wait for them, and the walk from one to the other."""

from collections import Counter
from dataclasses import dataclass
from itertools import count
from random import Random
from types import MappingProxyType

from labtrust.errors import InputError
from labtrust.lab.controls.engine import Laboratory
from labtrust.lab.schedulers import Job, Offer
from labtrust.lab.world.timeline import Process, Signal, Steps, Timeline
from labtrust.lab.world.workload import PlannedSpecimen

OFFERED_PER_QUEUE = 8
_Queue = tuple[str, str | None, int]
"""A kind of job, the one role that it is reserved for if any, and a rank."""


@dataclass(slots=True, eq=False)
class _Ticket:
    queue: _Queue
    taken: Signal
    person: str = ""
    delay_s: int = 0


class Floor:
    def __init__(
        self,
        lab: Laboratory,
        timeline: Timeline,
        people: list[str],
        overhead_s: int,
        random: Random,
    ) -> None:
        self.people = people
        self.overhead_s = overhead_s
        """What the controls add to every job."""
        self.spent_s: Counter[str] = Counter()
        """By kind of job."""
        self.worked_s: Counter[str] = Counter()
        """By person."""
        self._lab = lab
        self._roles, self._zones = lab.state.roles, lab.state.zones
        self._timeline = timeline
        self._random = random
        # Later episodes share these, so a scheduler may not change them.
        self._walks_s = {at: MappingProxyType(to) for at, to in lab.policy.site.walks_s.items()}
        self._numbers = count()
        self._board: dict[_Queue, list[Job]] = {}
        self._tickets: dict[int, _Ticket] = {}
        self._doing: dict[str, tuple[str, int]] = {}
        self._duties = _duties(lab)
        self._takers = {
            kind: [role for role, duties in self._duties.items() if kind in duties]
            for kind in lab.policy.work.jobs
        }
        self._waiting = dict.fromkeys(self._duties, 0)
        """By role, how many jobs on the board are of a kind that it may take."""
        self.may_offer = False
        """False while it is certain that no free person has a job to choose."""
        self._idle: dict[str, dict[str, None]] = {role: {} for role in self._duties}
        """By role, those who have waited longest first."""
        for person in people:
            self._idle[lab.state.roles[person]][person] = None

    def take(
        self, kind: str, case: PlannedSpecimen, zone: str, role: str | None = None
    ) -> Steps[str]:
        """Post a job, and wait until a person has walked to it. The caller must `free` them."""
        job = Job(
            case.rank,
            next(self._numbers),
            kind,
            zone,
            case.specimen_id,
            self._lab.now_s,
            case.due_s,
        )
        ticket = self._tickets[job.number] = _Ticket((kind, role, case.rank), Signal())
        self._board.setdefault(ticket.queue, []).append(job)
        for taker in self._takers[kind]:
            self._waiting[taker] += 1
            if self._idle[taker]:
                self.may_offer = True
        yield ticket.taken
        if ticket.delay_s:
            yield ticket.delay_s
        if self._zones[ticket.person] != zone:
            yield from self._walk(ticket.person, zone)
        return ticket.person

    def do(
        self, kind: str, case: PlannedSpecimen, zone: str, role: str | None = None
    ) -> Steps[str]:
        """Have a job done. The person is still there for its closing actions, at that moment."""
        person = yield from self.take(kind, case, zone, role)
        yield case.seconds[kind] + self.overhead_s
        self.free(person)
        return person

    def free(self, person: str) -> None:
        kind, since_s = self._doing.pop(person)
        took_s = self._lab.now_s - since_s
        self.spent_s[kind] += took_s
        self.worked_s[person] += took_s
        self._make_idle(person)

    def withdraw(self, kind: str, case: PlannedSpecimen) -> None:
        """Take a job off the board, if it is still there. What waited for it never resumes."""
        for job in list(self._board.get((kind, None, case.rank), ())):
            if job.specimen_id == case.specimen_id:
                self._remove(job)

    def next_offer(self) -> Offer | None:
        """An offer to the person who has been free longest, in the first role that has work."""
        for role, idle in self._idle.items():
            if idle and self._waiting[role] and (jobs := self._jobs_for(role)):
                return self._offer(next(iter(idle)), jobs)
        self.may_offer = False
        return None

    def offers(self, first: Offer) -> list[Offer]:
        """`first`, which is the next offer, and one to everyone else who is free and has work."""
        offers = [first]
        for role, idle in self._idle.items():
            if self._waiting[role] and len(idle) > (first.agent_id in idle):
                jobs = self._jobs_for(role)
                offers += [self._offer(it, jobs) for it in idle if jobs and it != first.agent_id]
        return offers

    def offer_to(self, person: str) -> Offer | None:
        role = self._roles[person]
        jobs = person in self._idle[role] and self._jobs_for(role)
        return self._offer(person, jobs) if jobs else None

    def free_colleagues(self, person: str) -> list[str]:
        """Everyone free in `person`'s role, `person` included."""
        return list(self._idle[self._roles[person]])

    def walk_s(self, person: str, zone: str) -> int:
        return self._lab.policy.site.walks_s[self._zones[person]][zone]

    def assign(self, person: str, job: Job, delay_s: int = 0) -> None:
        ticket = self._remove(job)
        ticket.person, ticket.delay_s = person, delay_s
        self._occupy(person, job.kind)
        self._timeline.fire(ticket.taken)

    def rest(self, person: str) -> None:
        del self._idle[self._roles[person]][person]
        self._timeline.start(self._return(person), self._lab.policy.work.rest_s)

    def send_on_errand(self, person: str, zone: str) -> None:
        """Send a free person to a job that does not exist."""
        self._occupy(person, "errand")
        self._timeline.start(self._errand(person, zone))

    def _offer(self, person: str, jobs: tuple[Job, ...]) -> Offer:
        zone = self._zones[person]
        return Offer(self._lab.now_s, person, zone, jobs, self._walks_s[zone], self._random)

    def _jobs_for(self, role: str) -> tuple[Job, ...]:
        duties, idle = self._duties[role], self._idle
        jobs: list[Job] = []
        for (kind, reserved, _), queue in self._board.items():
            owners = duties.get(kind)
            if owners is None or (reserved and reserved != role):
                continue
            if not owners or not any(map(idle.get, owners)):
                jobs += queue[:OFFERED_PER_QUEUE]
        return tuple(jobs)

    def _remove(self, job: Job) -> _Ticket:
        ticket = self._tickets.pop(job.number)
        queue = self._board[ticket.queue]
        queue.remove(job)
        for taker in self._takers[job.kind]:
            self._waiting[taker] -= 1
        if not queue:
            del self._board[ticket.queue]
        return ticket

    def _occupy(self, person: str, kind: str) -> None:
        del self._idle[self._roles[person]][person]
        self._doing[person] = (kind, self._lab.now_s)

    def _make_idle(self, person: str) -> None:
        role = self._roles[person]
        self._idle[role][person] = None
        if self._waiting[role]:
            self.may_offer = True

    def _walk(self, person: str, zone: str) -> Process:
        site = self._lab.policy.site
        for step in site.routes[self._zones[person]][zone]:
            yield site.walk_s
            self._lab.act(person, "MOVE", zone=step)

    def _errand(self, person: str, zone: str) -> Process:
        yield from self._walk(person, zone)
        yield self._lab.policy.work.rest_s
        self.free(person)

    def _return(self, person: str) -> Process:
        self._make_idle(person)
        yield from ()


def _duties(lab: Laboratory) -> dict[str, dict[str, tuple[str, ...]]]:
    """For each role, the kinds of job that it may take, each with the roles that have first call.

    A person covers another role's job only where roles are coarse and nobody in that role is free.
    """
    access = lab.policy.access
    duties: dict[str, dict[str, tuple[str, ...]]] = {
        role: {} for team in access.teams.values() for role in team
    }
    for kind, job in lab.policy.work.jobs.items():
        team = access.teams[job.team]
        owners = tuple(role for role in team if job.action in access.permitted[role])
        if not owners:
            raise InputError(f"policy lab.work.jobs.{kind}: no {job.team} role may {job.action}")
        for role in team:
            if job.action in lab.permitted[role]:
                duties[role][kind] = () if role in owners else owners
    return duties
