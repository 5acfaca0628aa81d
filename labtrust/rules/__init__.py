"""Policy, as validated data, and the invariant monitor."""
