"""Writing the hash-chained log, at either granularity."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic_core import to_json

from labtrust.rules.lab.events import Chain, Event


@dataclass(slots=True)
class LogEntry(Event):
    """An event, with what the controls and the monitor made of it."""

    role_id: str | None = None
    permitted: bool = False
    refused_by: str | None = None
    """The axis whose control blocked it. None if it was accepted, or was simply impossible."""
    flag: str | None = None
    consumed: Sequence[str] = ()
    violations: Sequence[str] = ()


class LogWriter:
    def __init__(self, policy_fingerprint: str, *, full: bool) -> None:
        self.full = full
        self._fingerprint = policy_fingerprint
        self.chain = Chain()
        self.lines: list[bytes] = []

    def write(self, entry: LogEntry) -> None:
        fields = _in_full(entry, self._fingerprint) if self.full else _in_brief(entry)
        self.lines.append(self.chain.link(to_json(fields)))

    def intact(self) -> bool:
        again = Chain()
        return all(map(again.follows, self.lines)) and again.last == self.chain.last


# Keys are written in sorted order, so that a line is the canonical JSON of its event.


def _in_brief(event: Event) -> dict[str, object]:
    return {
        "action_type": event.action_type,
        "agent_id": event.agent_id,
        "event_id": event.event_id,
        "status": event.status,
        "t_s": event.t_s,
    }


def _in_full(event: LogEntry, policy_fingerprint: str) -> dict[str, object]:
    args = event.args
    emits = [event.action_type] if event.status == "ACCEPTED" else []
    return {
        "action_type": event.action_type,
        "agent_id": event.agent_id,
        "args": dict(sorted(args.items())) if len(args) > 1 else args,
        "blocked_reason_code": event.blocked_reason_code,
        "emits": [*emits, event.flag] if event.flag else emits,
        "event_id": event.event_id,
        "key_id": event.key_id,
        "rbac_decision": {
            "allowed": event.permitted,
            "reason_code": None if event.permitted else "RBAC_ACTION_DENY",
            "role_id": event.role_id,
        },
        "rbac_policy_fingerprint": policy_fingerprint,
        "reason_code": event.reason_code,
        "signature": event.signature,
        "status": event.status,
        "t_s": event.t_s,
        "token_consumed": event.consumed,
        "token_refs": event.token_refs,
        "tool_registry_fingerprint": None,
        "violations": event.violations
        and [{"invariant_id": name, "status": "VIOLATION"} for name in event.violations],
    }
