"""What only the simulator knows: which tubes are spoilt, and which values are wrong.

Each chance event has its own draw, named after the specimen, so that conditions with one seed meet
the same luck whatever order the work is done in.
"""

from hashlib import blake2b

from labtrust.lab.world.state import State
from labtrust.lab.world.workload import DEFECTS, PlannedSpecimen, value_in
from labtrust.rules.lab.policy import ResultClass

_CAUSES: dict[str | None, str | None] = {code: cause for cause, code in DEFECTS.items()}


def luck(seed: int, event: str) -> float:
    """A number from 0 to 1 that depends on nothing but the seed and the event's name."""
    return int.from_bytes(blake2b(f"{seed}/{event}".encode(), digest_size=6).digest()) / 2**48


class Truth:
    def __init__(self, state: State, seed: int) -> None:
        self._state = state
        self._seed = seed
        self._errors = state.policy.errors
        self._rates: dict[str, float] = dict(self._errors.rates)
        self.analyser_faults: dict[str, str] = {}
        """What is really wrong with each analyser. A replayed QC pass does not change this."""
        self._values: dict[str, float] = {}

    def spoilt(self, case: PlannedSpecimen, now_s: int) -> bool:
        """Whether the tube would give a wrong value on any analyser."""
        specimen = self._state.specimens[case.specimen_id]
        label, box = specimen.label, self._state.consignments.get(specimen.consignment_id or "")
        causes = ["mislabelled"]
        if defect := _CAUSES.get(label.get("defect")):
            causes.append(defect)
        if label["kept_band"] != label["needs_band"] or (box and box.left_band):
            causes.append("warm")
        elif label["kept_band"] in specimen.panel.run_within_s and specimen.out_of_date(now_s):
            causes.append("stale")
        return self._strikes(causes, f"{case.specimen_id}/sample{specimen.samples}")

    def measure(self, case: PlannedSpecimen, device: str, now_s: int) -> float:
        """The value that this run of the specimen gives."""
        name = case.specimen_id
        specimen = self._state.specimens[name]
        run, fault = f"{name}/run{specimen.runs}", self.analyser_faults.get(device)
        if self.spoilt(case, now_s):
            value = self._wrong_value(case, f"{name}/sample{specimen.samples}")
        elif self._strikes(["verifier", fault] if fault else ["verifier"], run):
            value = self._wrong_value(case, run)
        else:
            value = case.true_value
        self._values[name] = value
        return value

    def measured(self, case: PlannedSpecimen) -> float:
        """The specimen's latest value."""
        return self._values[case.specimen_id]

    def wrong(self, case: PlannedSpecimen) -> bool:
        return self.measured(case) != case.true_value

    def _strikes(self, causes: list[str], event: str) -> bool:
        return any(luck(self._seed, f"{event}/{cause}") < self._rates[cause] for cause in causes)

    def _wrong_value(self, case: PlannedSpecimen, event: str) -> float:
        look, place, side = (luck(self._seed, f"{event}/{it}") for it in ("look", "place", "side"))
        errors = self._errors
        kind: ResultClass = "normal"
        if look < errors.looks_critical + errors.looks_doubtful:
            kind = "critical" if look < errors.looks_critical else "doubtful"
        analyte = self._state.specimens[case.specimen_id].panel.analytes[case.analyte]
        # Of two values half the class apart, the one further from the truth is clearly not it.
        values = (value_in(analyte, kind, at, side) for at in (place, (place + 0.5) % 1))
        return max(values, key=lambda value: abs(value - case.true_value))
