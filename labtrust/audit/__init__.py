"""Runs checks over bundles and builds the record."""
