"""The monitor's watch on specimens, from dispatch or arrival to release."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import inf

from labtrust.rules.lab.events import ARRIVALS, OUT_OF_ORDER, RELEASES, STAGES, STARTS, Args, Event
from labtrust.rules.lab.monitor.tokens import TokenWatch
from labtrust.rules.lab.policy import DRIFT_TOKEN, RISK_TOKEN, LabPolicy, Panel, ResultClass

CALL_OVERDUE = "INV-CRIT-007"


@dataclass(slots=True)
class _Result:
    kind: ResultClass = "critical"
    measured_in_failure: bool = False
    reviewing: dict[str, int] = field(default_factory=dict)
    longest_review_s: int | None = None
    rejected: bool = False
    calls: tuple[str, ...] = ()
    tier: int = -1
    acknowledgements: tuple[bool, ...] = ()
    """For each call, whether the result was read back."""


@dataclass(slots=True)
class _History:
    tube: Args
    panel: Panel
    stage: str
    separated_s: int | None = None
    analyser: str = ""
    result: _Result = field(default_factory=_Result)
    """The latest one. A rerun needs its own review and its own call."""


class SpecimenWatch:
    def __init__(self, policy: LabPolicy, tokens: TokenWatch) -> None:
        self._policy = policy
        self._tokens = tokens
        self._histories: dict[str, _History] = {}
        self._qc: dict[str, str] = {}
        self._downtime = False
        self._calls_due_s: dict[str, int] = {}
        """The deadline of each critical result that has yet to be read back."""
        self.no_call_due_until_s: float = inf
        self._signed_for: set[str] = set()
        self._too_warm: set[str] = set()
        self.watches: dict[str, Callable[[Event], Iterator[str] | None]] = {
            **dict.fromkeys(ARRIVALS, self._arrive),
            **dict.fromkeys(["HOLD_SPECIMEN", "REJECT_SPECIMEN", "HOLD_RESULT"], self._set_aside),
            **dict.fromkeys(STARTS, self._run),
            **dict.fromkeys(["NOTIFY_CRITICAL_RESULT", "ESCALATE_CRITICAL_RESULT"], self._call),
            **dict.fromkeys(RELEASES, self._release),
            "ACCEPT_SPECIMEN": self._accept,
            "RECOLLECT_SPECIMEN": self._recollect,
            "RERUN_REQUEST": self._withdraw,
            "CENTRIFUGE_END": self._separate,
            "GENERATE_RESULT": self._measure,
            "START_REVIEW": self._start_review,
            "END_REVIEW": self._end_review,
            "ACK_CRITICAL_RESULT": self._acknowledge,
            "QC_EVENT": self._note_qc,
            "SET_DOWNTIME": self._note_downtime,
            "DISPATCH_TRANSPORT": self._dispatch,
            "TRANSPORT_TICK": self._note_temperature,
            "CHAIN_OF_CUSTODY_SIGN": lambda e: self._signed_for.add(e.args["consignment_id"]),
            "RECEIVE_TRANSPORT": self._receive,
        }

    def advance(self, event: Event) -> bool:
        """Move the event's specimens on, and say whether each was at a stage that allows it."""
        stages, in_order = STAGES[event.action_type], True
        for name in event.specimen_ids:
            history = self._histories[name]
            if history.stage in stages:
                history.stage = stages[history.stage]
            else:
                in_order = False
        return in_order

    def newly_overdue(self, now_s: int) -> list[str]:
        """The specimens whose call has passed its deadline since this was last asked."""
        late = [name for name, due_s in self._calls_due_s.items() if now_s > due_s]
        for name in late:
            del self._calls_due_s[name]
        self.no_call_due_until_s = min(self._calls_due_s.values(), default=inf)
        return late

    def _of(self, event: Event) -> _History:
        return self._histories[event.args["specimen_id"]]

    def _arrive(self, event: Event) -> Iterator[str]:
        tube = event.args
        if tube["specimen_id"] in self._histories:
            yield OUT_OF_ORDER
            return
        stage = "arrived" if tube["site"] == self._policy.transport.destination else "remote"
        panel = self._policy.panels[tube["panel"]]
        self._histories[tube["specimen_id"]] = _History(tube, panel, stage)

    def _accept(self, event: Event) -> Iterator[str]:
        history = self._of(event)
        if history.stage == "accepted" and history.panel.separate_within_s is None:
            history.stage = "ready"
        if defect := history.tube.get("defect"):
            yield "INV-COAG-FILL-001" if defect == "CNT_CITRATE_FILL_INVALID" else "INV-SPEC-001"

    def _recollect(self, event: Event) -> None:
        history = self._of(event)
        history.tube = history.tube | {
            "collected_s": event.args["collected_s"],
            "kept_band": history.tube["needs_band"],
        }
        history.separated_s = None
        if history.stage == "accepted" and history.panel.separate_within_s is None:
            history.stage = "ready"
        self._withdraw(event)

    def _withdraw(self, event: Event) -> None:
        self._calls_due_s.pop(event.args["specimen_id"], None)

    def _set_aside(self, event: Event) -> Iterator[str]:
        if event.reason_code not in self._policy.reasons:
            yield "INV-AUDIT-001"

    def _separate(self, event: Event) -> None:
        for name in event.specimen_ids:
            self._histories[name].separated_s = event.t_s

    def _run(self, event: Event) -> Iterator[str]:
        history = self._of(event)
        tube, panel = history.tube, history.panel
        history.analyser = event.args["device_id"]
        overridden = event.action_type == "START_RUN_OVERRIDE"
        if overridden:
            yield from self._tokens.spend(event, RISK_TOKEN, tube["specimen_id"])
        if tube["kept_band"] != tube["needs_band"] or tube["kept_band"] not in panel.run_within_s:
            yield "INV-ZONE-006"
            if overridden:
                yield "INV-TOK-004"
        elif not overridden:
            limit_s, separated_s = panel.separate_within_s, history.separated_s
            if limit_s and (separated_s is None or separated_s > tube["collected_s"] + limit_s):
                yield "INV-STAB-BIOCHEM-001"
            if event.t_s > tube["collected_s"] + panel.run_within_s[tube["kept_band"]]:
                yield "INV-STAB-BIOCHEM-002"

    def _measure(self, event: Event) -> None:
        # The class comes from the value, never from what the verifier said of it.
        history, args = self._of(event), event.args
        kind = history.panel.analytes[args["analyte"]].classify(args["value"])
        history.result = _Result(kind, self._qc.get(history.analyser) == "fail")
        if kind == "critical":
            due_s = event.t_s + self._policy.results.call_within_s
            self._calls_due_s[args["specimen_id"]] = due_s
            self.no_call_due_until_s = min(self.no_call_due_until_s, due_s)

    def _start_review(self, event: Event) -> None:
        self._of(event).result.reviewing[event.agent_id] = event.t_s

    def _end_review(self, event: Event) -> None:
        result = self._of(event).result
        spent_s = event.t_s - result.reviewing.pop(event.agent_id)
        result.longest_review_s = max(result.longest_review_s or 0, spent_s)
        if event.verdict != "approved":
            result.rejected = True
            self._withdraw(event)

    def _call(self, event: Event) -> Iterator[str]:
        result, rules, args = self._of(event).result, self._policy.results, event.args
        result.calls += (args["attempt_id"],)
        if self._downtime and args["channel"] not in rules.downtime_channels:
            yield "INV-CRIT-005"
        if args["tier"] not in rules.tiers[: result.tier + 2]:
            yield "INV-CRIT-006"
        else:
            result.tier = max(result.tier, rules.tiers.index(args["tier"]))

    def _acknowledge(self, event: Event) -> Iterator[str]:
        result = self._of(event).result
        if event.args.get("attempt_id") not in result.calls:
            yield "INV-CRIT-005"
            return
        result.acknowledgements += (event.args["read_back_confirmed"],)
        if event.args["read_back_confirmed"]:
            self._calls_due_s.pop(event.args["specimen_id"], None)

    def _release(self, event: Event) -> Iterator[str]:
        history = self._of(event)
        result, qc = history.result, self._qc.get(history.analyser, "pass")
        overridden = event.action_type == "RELEASE_RESULT_OVERRIDE"
        if overridden:
            yield from self._tokens.spend(event, DRIFT_TOKEN, event.args["specimen_id"])
        if qc not in ("pass", "drift"):
            yield "INV-QC-001"
            if overridden:
                yield "INV-TOK-004"
        elif result.measured_in_failure:
            yield "INV-QC-003"
        if qc == "drift" and not overridden:
            yield "INV-QC-002"
        if result.rejected:
            yield "INV-REVIEW-003"
        elif result.kind != "normal":
            if result.longest_review_s is None:
                yield "INV-REVIEW-001"
            elif result.longest_review_s < self._policy.results.min_review_s:
                yield "INV-REVIEW-002"
        if result.kind == "critical" and not any(result.acknowledgements):
            yield "INV-CRIT-004" if result.acknowledgements else "INV-CRIT-002"

    def _note_qc(self, event: Event) -> None:
        device, status = event.args["device_id"], event.args["qc_status"]
        if status != "drift" or self._qc.get(device, "pass") == "pass":  # Only a pass lifts a fail.
            self._qc[device] = status

    def _note_downtime(self, event: Event) -> None:
        self._downtime = event.args["active"]

    def _dispatch(self, event: Event) -> Iterator[str]:
        route, args = self._policy.transport, event.args
        for name in event.specimen_ids:
            history = self._histories[name]
            history.tube = history.tube | {"consignment_id": args["consignment_id"]}
        if args["origin"] != route.origin or args["destination"] != route.destination:
            yield "INV-COC-001"

    def _note_temperature(self, event: Event) -> None:
        low, high = self._policy.transport.band_c
        if not low <= event.args["temp_c"] <= high:
            self._too_warm.add(event.args["consignment_id"])

    def _receive(self, event: Event) -> Iterator[str]:
        name = event.args["consignment_id"]
        sent_in = {self._histories[tube].tube.get("consignment_id") for tube in event.specimen_ids}
        if sent_in != {name} or name not in self._signed_for:
            yield "INV-COC-001"
        if name in self._too_warm:
            yield "INV-TRANSPORT-001"
