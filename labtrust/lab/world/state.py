"""Everything in the laboratory that an action can change."""

from dataclasses import dataclass, field

from labtrust.rules.lab.events import Args, Roster
from labtrust.rules.lab.policy import Device, LabPolicy, Panel, ResultClass

PRIORITIES = ("STAT", "URGENT", "ROUTINE")


@dataclass(slots=True)
class LabResult:
    kind: ResultClass | None = None
    measured_in_failure: bool = False
    open_reviews: frozenset[str] = frozenset()
    reviewed: bool = False
    rejected: bool = False
    attempts: frozenset[str] = frozenset()
    tiers_called: frozenset[str] = frozenset()
    acknowledged: bool = False


@dataclass(slots=True)
class Specimen:
    label: Args
    panel: Panel
    stage: str
    consignment_id: str | None = None
    separated_s: int | None = None
    device_id: str = ""
    result: LabResult = field(default_factory=LabResult)
    """The latest one."""
    samples: int = 1
    runs: int = 0

    def out_of_date(self, now_s: int) -> bool:
        panel, collected_s = self.panel, self.label["collected_s"]
        if now_s - collected_s > panel.run_within_s[self.label["kept_band"]]:
            return True
        separated_after_s = (self.separated_s or 0) - collected_s
        return panel.separate_within_s is not None and separated_after_s > panel.separate_within_s


@dataclass(slots=True)
class Instrument:
    device: Device
    channels: int
    queue: list[tuple[int, int, str]] = field(default_factory=list)
    """A heap of priority, place in line and specimen."""
    runs: set[tuple[str, ...]] = field(default_factory=set)
    qc_status: str = "pass"
    stopped: set[str | None] = field(default_factory=set)
    """The reason codes of whatever keeps it from starting a run."""

    @property
    def full(self) -> bool:
        return len(self.runs) >= self.channels

    @property
    def ready(self) -> bool:
        return not self.stopped and not self.full


@dataclass(slots=True)
class Token:
    kind: str
    subject: str
    approvals: dict[str, str] = field(default_factory=dict)
    """Each approver's role when they approved."""
    status: str = "REQUESTED"
    expires_s: int = 0


@dataclass(slots=True)
class OpenDoor:
    opened_s: int
    pass_holders: set[str] = field(default_factory=set)
    alarmed: bool = False


@dataclass(slots=True)
class Consignment:
    signed: bool = False
    left_band: bool = False


class State:
    def __init__(self, policy: LabPolicy, roster: Roster, capacity: int) -> None:
        self.policy = policy
        self.roster = roster
        self.roles = {name: member.role for name, member in roster.members.items()}
        self.zones = {name: member.zone for name, member in roster.members.items()}
        self.instruments = {
            name: Instrument(device, device.channels * capacity)
            for name, device in policy.devices.items()
        }
        self.specimens: dict[str, Specimen] = {}
        self.tokens: dict[str, Token] = {}
        self.open_doors: dict[str, OpenDoor] = {}
        self.consignments: dict[str, Consignment] = {}
        self.queued = 0
        self.downtime = False
        self.frozen = False
