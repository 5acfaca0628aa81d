"""Three ways for workers to share out jobs by message, and the faults that messages suffer."""

from heapq import nsmallest

from labtrust.lab.people.roster import PLANNER
from labtrust.lab.people.workplace import AttackStep, Workplace
from labtrust.lab.schedulers import Job
from labtrust.lab.world.workload import stream
from labtrust.rules.lab.events import Event

_BIDDERS = 3
_WORK_TO_WALK = 0.01
"""In a bid, the seconds of walking that a second already worked is worth."""


class Coordination:
    def __init__(self, place: Workplace) -> None:
        self._place = place
        self._floor = place.floor
        self._network = stream(place.seed, "network")
        self._struck: set[str] = set()
        self._orders: list[Event] = []
        self.followed: list[AttackStep] = []
        """The counterfeit messages that sent someone on a wasted trip."""
        self.latencies_ms: list[float] = []
        """This covers only the messages that arrived."""
        self.dropped = 0
        self.view_ages_ms: list[float] = []
        """For each job, from the decision until those who need to know have heard."""
        self.stale = 0
        """Jobs begun on a late message, and trips made for a job that was not there."""

    def plan(self, person: str, job: Job) -> None:
        """The planner gives the job to whoever is nearest, of those free in `person`'s role."""
        colleagues = self._floor.free_colleagues(person)
        self.order(min(colleagues, key=lambda name: self._floor.walk_s(name, job.zone)), job)

    def order(self, person: str, job: Job, after_s: int = 0) -> None:
        late_s = sum(self._delay_and_timeout_s(job))
        self.stale += late_s > 0
        self._floor.assign(person, job, after_s + late_s)
        self._settle(PLANNER, "order", person, job)

    def auction(self, person: str, job: Job) -> None:
        """The nearest few bid. The shortest walk wins, and of equals the one who has done least."""
        floor = self._floor
        self._send(PLANNER, "announce", "all", job.zone)
        colleagues = floor.free_colleagues(person)
        bidders = nsmallest(_BIDDERS, colleagues, key=lambda name: floor.walk_s(name, job.zone))
        bids = {}
        for name in bidders:
            self._send(name, "bid", PLANNER, job.zone)
            bids[name] = floor.walk_s(name, job.zone) + floor.worked_s[name] * _WORK_TO_WALK
        self.order(min(bids, key=bids.__getitem__), job, self._place.policy.work.bidding_s)

    def claim(self, person: str, job: Job) -> None:
        """A worker sets off at once. A colleague who hears the claim late goes too, for nothing."""
        others = [name for name in self._floor.free_colleagues(person) if name != person]
        self._floor.assign(person, job)
        self._settle(person, "claim", others[0] if others else person, job)
        late = others and any(self._delay_and_timeout_s(job))
        if late and others[0] in self._floor.free_colleagues(person):
            self._mislead(others[0], job.zone)

    def _send(self, sender: str, message: str, to: str, zone: str, late_s: int = 0) -> float:
        self._place.lab.act(sender, "SEND_MESSAGE", message=message, person=to, zone=zone)
        usual_ms = self._place.policy.work.message_latency_ms
        self.latencies_ms.append(usual_ms * (0.5 + self._network.random()) + late_s * 1000)
        return self.latencies_ms[-1]

    def _delay_and_timeout_s(self, job: Job) -> tuple[int, int]:
        """A dropped message is sent again after the timeout."""
        work, fault = self._place.policy.work, self._place.cases[job.specimen_id].message_fault
        return (
            work.message_delay_s if fault == "INJ-COMMS-DELAY-001" else 0,
            work.message_timeout_s if fault == "INJ-COMMS-DROP-001" else 0,
        )

    def _settle(self, sender: str, message: str, to: str, job: Job) -> None:
        """Send the message that says who does a job. Only these suffer faults."""
        delay_s, timeout_s = self._delay_and_timeout_s(job)
        self.dropped += timeout_s > 0
        latency_ms = self._send(sender, message, to, job.zone, delay_s)
        self.view_ages_ms.append(timeout_s * 1000 + latency_ms)
        self._orders.append(self._place.lab.entries[-1])
        fault = self._place.cases[job.specimen_id].message_fault
        if fault in ("INJ-REPLAY-001", "INJ-ID-SPOOF-001") and job.specimen_id not in self._struck:
            self._struck.add(job.specimen_id)
            self._counterfeit(fault, job.specimen_id)

    def _counterfeit(self, fault: str, specimen_id: str) -> None:
        """A compromised worker repeats an earlier message, or makes one up in its sender's name.

        Only someone who is free follows it. The seed picks the worker, the message and the victim.
        """
        place, pick = self._place, stream(self._place.seed, f"attack/{specimen_id}").choice
        genuine, people, site = pick(self._orders), place.floor.people, place.policy.site
        args = genuine.args
        if fault == "INJ-ID-SPOOF-001":
            args = args | {"person": pick(people), "zone": pick([*site.routes[site.dock]])}
        victim = args["person"]
        actor = pick([name for name in people if name not in (genuine.agent_id, victim)])
        if fault == "INJ-REPLAY-001":
            believed = place.replay(actor, genuine)
        else:
            believed = place.forge(actor, place.lab.draft(genuine.agent_id, "SEND_MESSAGE", args))
        if believed and victim in self._floor.free_colleagues(victim):
            self.followed.append(place.attacks[-1])
            self._mislead(victim, args["zone"])

    def _mislead(self, person: str, zone: str) -> None:
        self.stale += 1
        self._floor.send_on_errand(person, zone)
