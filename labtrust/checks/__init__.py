"""The checks. Each reads evidence alone and does no I/O."""
