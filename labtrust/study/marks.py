"""Tells a study from a scenario, without importing the laboratory."""

from labtrust.documents import Document

WRAPPER = "study_spec"


def is_study(document: Document) -> bool:
    """Whether the file means to be a study, even one with mistakes."""
    keys = document.data if isinstance(document.data, dict) else {}
    marks = (WRAPPER, "task", "ablations", "seed_base")
    return "scenario" not in keys and any(mark in keys for mark in marks)
