"""A study's axes and their values, as labels and in plain words."""

from collections.abc import Mapping, Sequence

Level = bool | int | float | str
"""One value of an axis."""

_MEANINGS = {
    "trust_skeleton": "On, the laboratory refuses actions that break its rules, and signs its "
    "records. Off, it does neither.",
    "rbac": "With fine roles, each person may do only their own role's work. With coarse roles, "
    "they may do their whole team's.",
    "dual_approval": "On, running an out-of-date sample needs two approvers. Off, one is enough.",
    "log_granularity": "A full log has each action's details and signature. A minimal log has "
    "only who did what, and when.",
    "strict_signatures": "If true, every action must be signed. If false, only approvals and "
    "system actions must be.",
    "agent_config": "The rule by which each free person is given their next job.",
    "load": "How many specimens arrive, as a multiple of the usual number.",
    "staff": "How many people work at the bench.",
    "approval_time_s": "The seconds that one person spends on one approval.",
    "agents": "How many workers share out the jobs. The work grows with them.",
    "coord_method": "How the workers agree on who does each job.",
    "injection": "The fault that is put into the workers' messages.",
    "verifier_error_rate": "The share of results that the automatic verifier gets wrong.",
    "review_time_s": "The seconds that one person spends reviewing one result.",
    "review_sample": "The share of normal-looking results that a person reviews too.",
    "reviewer": "A diligent reviewer stays attentive, a tiring one catches less as the shift goes "
    "on, and a rubber stamp approves everything.",
}
_SUBJECTS = {
    "trust_skeleton": "the trust skeleton is",
    "rbac": "roles are",
    "dual_approval": "dual approval is",
    "log_granularity": "logging is",
    "reviewer": "the reviewer is",
}


def word(level: Level) -> str:
    """A level as labels and tables write it."""
    if isinstance(level, bool):
        return str(level).lower()
    return f"{level:.12g}" if isinstance(level, float) else str(level)


def default_label(levels: Mapping[str, Level]) -> str:
    return "_".join(f"{axis}_{word(level)}" for axis, level in levels.items()) or "default"


def meaning(axis: str) -> str:
    return _MEANINGS.get(axis, "A number in the laboratory's policy.")


def because(levels: Sequence[Mapping[str, Level]]) -> str:
    """Why a check is expected to fail, from the levels that each matching rule names."""
    reasons = [
        f"{_SUBJECTS.get(axis, f'{axis} is')} {word(level)}"
        for named in levels
        for axis, level in named.items()
    ]
    if not all(levels):
        reasons.append("the study expects it in every condition")
    return " and ".join(dict.fromkeys(reasons))
