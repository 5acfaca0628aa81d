"""Who does what next: the protocol that a scheduler follows, and the shipped ones."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple, Protocol, cast

from labtrust import user_code
from labtrust.errors import InputError
from labtrust.files import digest, read_bytes

_RESTARTS = ("repair", "restock")
_CRITICAL_WORK = ("review", "call")


class Job(NamedTuple):
    """A piece of work that is waiting for a person. Jobs sort by urgency, then by age."""

    rank: int
    """0 for STAT, 1 for urgent and 2 for routine work. A critical result's jobs are 0."""
    number: int
    """Its place in the order in which jobs were posted."""
    kind: str
    zone: str
    specimen_id: str
    posted_s: int
    due_s: int
    """When the specimen's result stops being on time, or a critical result's call if sooner."""


class Offer(NamedTuple):
    """A free person, and the jobs that they may take."""

    now_s: int
    agent_id: str
    zone: str
    jobs: Sequence[Job]
    """Never empty. Of a long queue, only the oldest few of each kind and rank."""
    walk_s: Mapping[str, int]
    """Seconds from here to each zone."""
    random: Random
    """The episode's stream for scheduling. Any other source of chance breaks reproducibility."""


class Scheduler(Protocol):
    """Made anew for each episode, with no arguments."""

    def choose(self, offer: Offer) -> Job | None:
        """One of `offer.jobs`, or None to rest for a moment and be asked again."""


def routine_order(job: Job, offer: Offer) -> tuple[bool, int, int, int]:
    """Restarting an analyser comes first, then the most urgent job, the nearest and the oldest."""
    return job.kind not in _RESTARTS, job.rank, offer.walk_s[job.zone], job.number


class Routine:
    def choose(self, offer: Offer) -> Job:
        return min(offer.jobs, key=lambda job: routine_order(job, offer))


class MostUrgent:
    def choose(self, offer: Offer) -> Job:
        return min(offer.jobs)


class Nearest:
    """Clears the bench at hand before walking anywhere, however urgent the work elsewhere."""

    def choose(self, offer: Offer) -> Job:
        return min(offer.jobs, key=lambda job: (offer.walk_s[job.zone], job))


class EarliestDeadline:
    def choose(self, offer: Offer) -> Job:
        return min(offer.jobs, key=lambda job: (job.due_s, job))


class AtRandom:
    def choose(self, offer: Offer) -> Job | None:
        return offer.random.choice([*offer.jobs, None])


class AtRandomWithoutRest:
    def choose(self, offer: Offer) -> Job:
        return offer.random.choice(offer.jobs)


class Triage:
    """Keeps the devices working, and otherwise weighs each deadline against the walk to it."""

    DEVICES_FIRST = (*_RESTARTS, "spin")
    WALK_WEIGHT = 40
    """A second of walking is lost to every waiting specimen, so it counts for more than one."""

    def choose(self, offer: Offer) -> Job:
        def cost(job: Job) -> tuple[bool, int, Job]:
            due_s = job.due_s + self.WALK_WEIGHT * offer.walk_s[job.zone]
            first = job.kind in self.DEVICES_FIRST or (job.rank == 0 and job.kind in _CRITICAL_WORK)
            return not first, due_s, job

        return min(offer.jobs, key=cost)


SCHEDULERS: dict[str, Callable[[], Scheduler]] = {
    "scripted_runner": Routine,
    "scripted_ops": Nearest,
    "random": AtRandom,
    "random_busy": AtRandomWithoutRest,
    "triage": Triage,
    "unset": Routine,
}


def make_scheduler(name: str) -> Scheduler:
    return SCHEDULERS[name]() if name in SCHEDULERS else _users_class(name)()


def scheduler_digest(name: str) -> str | None:
    """The hash of the file that defines a user's scheduler, or None for a shipped one."""
    return None if name in SCHEDULERS else digest(read_bytes(inspect.getfile(_users_class(name))))


def _users_class(name: str) -> type[Scheduler]:
    found = user_code.find(name, "agent_config")
    if not isinstance(found, type) or not _takes(getattr(found, "choose", None), 2):
        raise InputError(f"agent_config: {name} is not a class with a method choose(self, offer)")
    if not _takes(found, 0):
        raise InputError(f"agent_config: {name} must be possible to make with no arguments")
    return cast(type[Scheduler], found)


def _takes(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * arguments)
    except TypeError:
        return False
    return True
