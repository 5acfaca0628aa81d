"""What a run's record says of a study as a whole."""

from pydantic import BaseModel


class AxisEffect(BaseModel):
    """How one metric's mean moves when one axis goes from its baseline to another level."""

    axis: str
    level: str
    baseline: str
    metric: str
    """In plain words."""
    unit: str = ""
    difference: float | None
    low: float | None = None
    high: float | None = None
    """The ends of its 95% interval."""
    exercised: bool = True
    """False if no episode put the control to the test, so a zero says nothing of its worth."""


class StudyRecord(BaseModel):
    name: str
    """What the names of its conditions begin with."""
    design: str = ""
    """A sentence on its task, its episodes and how they are paired."""
    axes: dict[str, str] = {}
    """A sentence on what each axis is."""
    effects: list[AxisEffect] = []
