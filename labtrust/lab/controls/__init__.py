"""The trust controls that every action passes through, and the log."""

AXES = ("trust_skeleton", "rbac", "dual_approval", "log_granularity", "strict_signatures")
"""The axis that sets each control."""
