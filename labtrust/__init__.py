"""Compliance as tests: record signed evidence, and audit it."""

__version__ = "0.1.0"
