"""Options and hooks."""
