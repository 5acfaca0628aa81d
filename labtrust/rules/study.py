"""The section of policy that says how a study's conditions are audited."""

from typing import Any

from labtrust.documents import Model


class StudyPolicy(Model):
    checks: dict[str, dict[str, Any]]
    """Each check's options, which the check itself validates."""
