"""The engine. Every action passes the controls, takes effect, is watched, and is logged."""

from typing import Unpack

from labtrust.lab.controls import skeleton
from labtrust.lab.controls.log import LogEntry, LogWriter
from labtrust.lab.people.roster import LIS, Keyring
from labtrust.lab.setup import Setup
from labtrust.lab.world import effects, physics
from labtrust.lab.world.state import State
from labtrust.rules.lab.events import ACTIONS, Args
from labtrust.rules.lab.monitor.monitor import Monitor
from labtrust.rules.lab.policy import LabPolicy


class Laboratory:
    """With `defer_log`, no line is written until `write_log`. Training seldom needs any."""

    def __init__(
        self,
        policy: LabPolicy,
        setup: Setup,
        keyring: Keyring,
        capacity: int = 1,
        *,
        defer_log: bool = False,
    ) -> None:
        self.policy = policy
        self.keyring = keyring
        self.state = State(policy, keyring.roster, capacity)
        self.log = LogWriter(
            keyring.roster.policy_fingerprint, full=setup.log_granularity == "full"
        )
        self.entries: list[LogEntry] = []
        self.now_s = 0
        self.sealed = setup.trust_skeleton == "on"
        access = policy.access
        self.permitted = access.permitted if setup.rbac == "fine" else access.permitted_by_team
        self._dual = setup.dual_approval == "on"
        strict = ACTIONS.keys() - {"NOOP"} if setup.strict_signatures else set()
        self._must_be_signed = frozenset(access.always_signed) | strict
        self._deferring = keyring.provisional = defer_log
        self._stand_ins: dict[str, str] = {}
        """Each provisional signature, and the id of the key that made it."""
        self._monitor = Monitor(policy, keyring.roster)

    def act(
        self,
        agent_id: str,
        action: str,
        reason: str | None = None,
        token: str | None = None,
        **args: Unpack[Args],
    ) -> str | None:
        """Submit an agent's own action, signed if required. Returns why it was blocked, if so."""
        event = self.draft(agent_id, action, args, reason, token)
        if action in self._must_be_signed and agent_id in self.keyring.own:
            self.sign(event, self.keyring.own[agent_id])
        return self.submit(event)

    def draft(
        self,
        agent_id: str,
        action: str,
        args: Args,
        reason: str | None = None,
        token: str | None = None,
    ) -> LogEntry:
        """An unsigned event, to be submitted before any other is drafted."""
        if self.state.open_doors and self.sealed and action != "DOOR_ALARM":
            self._sound_door_alarms()
        name = f"e{len(self.entries)}"
        event = LogEntry(
            name, self.now_s, agent_id, action, args, reason, (token,) if token else ()
        )
        event.prev_hash = self.log.chain.last
        return event

    def sign(self, event: LogEntry, key_id: str) -> LogEntry:
        message = event.signed_bytes(self.keyring.roster.policy_fingerprint)
        event.key_id, event.signature = key_id, self.keyring.signature(key_id, message)
        if self._deferring:
            self._stand_ins[event.signature] = key_id
        return event

    def submit(self, event: LogEntry) -> str | None:
        state, action = self.state, event.action_type
        role = event.role_id = state.roles.get(event.agent_id)
        event.permitted = role is not None and action in self.permitted[role]
        if refusal := self._refusal(event):
            event.refused_by, event.blocked_reason_code = refusal
            event.status = "BLOCKED"
        else:
            event.flag = effects.apply(state, event)
            if event.token_refs:
                event.consumed = effects.consume_token(state, event)
            if action == "VERIFY_LOG" and self.sealed and not self.log.intact():
                state.frozen, event.flag = True, "LABORATORY_FROZEN"
            if broken := self._monitor.observe(event):
                event.violations = broken
        self.entries.append(event)
        if not self._deferring:
            self.log.write(event)
        return event.blocked_reason_code

    def write_log(self) -> None:
        """Write what was deferred, and sign it now that its place in the chain is known."""
        self._deferring = self.keyring.provisional = False
        fingerprint = self.keyring.roster.policy_fingerprint
        final: dict[str, str] = {}
        for event in self.entries[len(self.log.lines) :]:
            event.prev_hash = self.log.chain.last
            if early := event.signature:
                if early not in final:  # Otherwise it is a replay, which copies the first.
                    message = event.signed_bytes(fingerprint)
                    final[early] = self.keyring.signature(self._stand_ins[early], message)
                event.signature = final[early]
            self.log.write(event)

    def approvals_missing(self, token_id: str) -> list[str]:
        """The roles that have yet to approve a token."""
        token = self.state.tokens[token_id]
        roles = self.policy.access.tokens[token.kind].approvers
        missing = [role for role in roles if role not in token.approvals.values()]
        if self._dual:
            return missing
        return roles[:1] if missing == roles else []

    def _refusal(self, event: LogEntry) -> tuple[str | None, str] | None:
        """The first control to refuse the event, and its reason."""
        state, action = self.state, event.action_type
        if state.frozen:
            return "trust_skeleton", "AUDIT_CHAIN_BROKEN"
        if action in self._must_be_signed and (fault := state.roster.signature_fault(event)):
            return "strict_signatures", fault
        if not event.permitted:
            return "rbac", "RBAC_ACTION_DENY"
        if obstacle := physics.obstacle(state, event):
            return None, obstacle
        if action == "MINT_TOKEN" and self.approvals_missing(event.args["token_id"]):
            return "dual_approval", "TOKEN_APPROVALS_MISSING"
        if self.sealed and (objection := skeleton.objection(state, event)):
            return "trust_skeleton", objection
        return None

    def _sound_door_alarms(self) -> None:
        for name, door in self.state.open_doors.items():
            overdue = self.now_s - door.opened_s > self.policy.site.doors[name].limit_s
            if overdue and not door.alarmed:
                self.act(LIS, "DOOR_ALARM", door_id=name)
