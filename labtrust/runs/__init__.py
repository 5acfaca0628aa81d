"""Run directories: filling, sealing, exporting and comparing them."""
