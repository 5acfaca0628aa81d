"""The simulated hospital laboratory."""
