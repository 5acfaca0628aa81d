"""Renders the record for people."""
