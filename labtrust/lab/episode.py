"""One simulated shift: its metrics, its log and its evidence."""

import gc
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pydantic_core import to_json

from labtrust.evidence.keys import Signer
from labtrust.evidence.writer import signed
from labtrust.files import write_file
from labtrust.lab.evidence import WorkflowEvidence, patient_workflow, statistics_workflow
from labtrust.lab.history import ShiftHistory
from labtrust.lab.metric_definitions import Metrics
from labtrust.lab.metrics import measure
from labtrust.lab.setup import Setup
from labtrust.lab.shift import Shift
from labtrust.rules.lab.events import closing_line
from labtrust.rules.policy import Policy


@dataclass(frozen=True)
class Episode:
    """It holds no secret, so a worker can send it to the process that signs."""

    seed: int
    metrics: Metrics
    log: bytes = field(repr=False)
    """JSON Lines. The last line gives the seed and the metrics."""
    workflows: dict[str, WorkflowEvidence] = field(repr=False)
    """By the prefix of their file names. Empty if no evidence was asked for."""
    sealed: bool

    @classmethod
    def of(cls, shift: Shift, *, evidence: bool = True, nominal_p95_s: float | None = None) -> Self:
        lab = shift.place.lab
        lab.write_log()
        history = ShiftHistory(lab.entries)
        metrics = measure(shift, history, nominal_p95_s)
        closing = closing_line(shift.place.seed, metrics)
        chain = copy(lab.log.chain)
        head = chain.add(closing)
        workflows = {}
        if evidence:
            workflows[""] = patient_workflow(shift, history, head, chain.length)
            workflows["statistics_"] = statistics_workflow(shift, history, head)
        log = b"\n".join([*lab.log.lines, closing, b""])
        return cls(shift.place.seed, metrics, log, workflows, lab.sealed)

    @property
    def context_id(self) -> str:
        """The context id of the patient workflow."""
        return str(self.workflows[""].envelope["context_id"])

    def save(self, folder: str | Path, key: Signer) -> None:
        """Write the evidence and the log, as `episodes.jsonl`, where a scenario can audit them."""
        for name, data in (self.files(key) | {"episodes.jsonl": self.log}).items():
            write_file(Path(folder, name), data)

    def files(self, key: Signer) -> dict[str, bytes]:
        """The evidence, by file name. A laboratory with no trust skeleton signs nothing."""
        files = {}
        for prefix, (envelope, turtle) in self.workflows.items():
            written = signed(envelope, key) if self.sealed else envelope
            files[f"{prefix}envelope.json"] = to_json(written, indent=1) + b"\n"
            files[f"{prefix}prov.ttl"] = turtle
        return files


def run_episode(
    setup: Setup, seed: int, episode: int, policy: Policy, *, evidence: bool = True
) -> Episode:
    finished = _run(setup, seed, episode, policy, evidence)
    # A shift's parts refer to one another, and the command seldom collects garbage by itself.
    gc.collect(1)
    return finished


def _run(setup: Setup, seed: int, episode: int, policy: Policy, evidence: bool) -> Episode:
    shift = Shift(setup, seed, episode, policy)
    shift.run()
    nominal_p95_s = None
    if shift.place.task.message_faults:
        calm = setup.model_copy(update={"injection": "none"})
        nominal = _run(calm, seed, episode, policy, evidence=False)
        nominal_p95_s = nominal.metrics["p95_turnaround_s"]
    return Episode.of(shift, evidence=evidence, nominal_p95_s=nominal_p95_s)
