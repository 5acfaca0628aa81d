"""Scenarios: evidence that exists, or a pipeline to run and record."""
