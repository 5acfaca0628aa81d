"""One shift, run from decision to decision by a scheduler or by an environment's policy."""

from collections.abc import Callable

from labtrust.errors import InputError
from labtrust.lab.people.coordination import Coordination
from labtrust.lab.people.roster import LIS, STATISTICS
from labtrust.lab.people.workplace import Workplace
from labtrust.lab.schedulers import (
    EarliestDeadline,
    Job,
    MostUrgent,
    Nearest,
    Offer,
    Scheduler,
    make_scheduler,
)
from labtrust.lab.setup import MAX_EPISODES, Setup
from labtrust.lab.work.specimens import Journeys
from labtrust.rules.policy import Policy

EPISODES_PER_SEED = 1_000_000


class Shift:
    def __init__(
        self, setup: Setup, seed: int, episode: int, policy: Policy, *, played: bool = False
    ) -> None:
        if not 0 <= episode < MAX_EPISODES:
            raise InputError(f"one seed has at most {MAX_EPISODES:,} episodes")
        self.episode = episode
        own_seed = seed * EPISODES_PER_SEED + episode
        self.place = place = Workplace(setup, own_seed, policy, played=played)
        self.coordination = Coordination(place) if setup.coordinated else None
        self.closed = False
        for name, device in place.policy.devices.items():
            if device.does in place.policy.panels:
                place.lab.act(name, "QC_EVENT", device_id=name, qc_status="pass")
        journeys = Journeys(place)
        for case in place.cases.values():
            place.timeline.start(journeys.of(case), case.arrives_s)

    def advance(self) -> Offer | None:
        """Let time pass until someone has a choice to make. None once the shift has closed."""
        place = self.place
        timeline, floor = place.timeline, place.floor
        while not self.closed:
            moment_s = timeline.due[0][0] if timeline.due else None
            if floor.may_offer and moment_s != timeline.now_s and (offer := floor.next_offer()):
                return offer
            if moment_s is None or moment_s > place.closes_s:
                self.close()
            else:
                place.lab.now_s = moment_s
                timeline.run_next_moment()
        return None

    def give(self, person: str, job: Job | None) -> None:
        """Set a free person to a job that they were offered, or let them rest."""
        if job is None:
            self.place.floor.rest(person)
        elif self.coordination:
            self.coordination.order(person, job)
        else:
            self.place.floor.assign(person, job)

    def run(self) -> None:
        """Work the whole shift with the setup's scheduler or coordination method."""
        scheduler, give = self._method()
        while offer := self.advance():
            job = scheduler.choose(offer)
            if job is None:
                self.give(offer.agent_id, None)
            elif isinstance(job, Job) and job in offer.jobs:
                give(offer.agent_id, job)
            else:
                cause = f"choose() returned {job!r:.80}, not one of offer.jobs or None"
                raise InputError(f"agent_config: {self.place.setup.agent_config}: {cause}")

    def close(self) -> None:
        lab = self.place.lab
        lab.now_s, self.closed = self.place.closes_s, True
        lab.act(STATISTICS, "COMPILE_STATISTICS")
        lab.act(LIS, "VERIFY_LOG")

    def _method(self) -> tuple[Scheduler, Callable[[str, Job], None]]:
        setup = self.place.setup
        if self.coordination is None:
            return make_scheduler(setup.agent_config), self.place.floor.assign
        if setup.coord_method == "market_auction":
            return MostUrgent(), self.coordination.auction
        if setup.coord_method == "swarm_reactive":
            return Nearest(), self.coordination.claim
        rule = EarliestDeadline() if setup.default_scheduler else make_scheduler(setup.agent_config)
        return rule, self.coordination.plan
