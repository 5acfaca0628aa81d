"""What a run's record says of a study as a whole: its design, its axes and their effects."""

from pathlib import Path

from labtrust.audit.study_record import AxisEffect, StudyRecord
from labtrust.errors import InputError
from labtrust.lab.metric_definitions import METRICS
from labtrust.study.axis_words import meaning, word
from labtrust.study.effects import effects
from labtrust.study.figure_list import leading_metrics
from labtrust.study.outcomes import Outcomes
from labtrust.study.table import number
from labtrust.wording import counted


def study_record(name: str, folder: Path) -> StudyRecord:
    """If the results cannot be read, it gives only the name. The audit says what is wrong."""
    try:
        outcomes = Outcomes.read(folder)
    except (InputError, OSError):
        return StudyRecord(name=name)
    manifest = outcomes.manifest
    workload = "the same work" if manifest.paired_workload else "work of its own"
    design = (
        f"The task {manifest.task} was simulated under "
        f"{counted(manifest.num_conditions, 'condition')}, each for "
        f"{counted(manifest.episodes, 'shift')} with {workload}."
    )
    # Results that were changed after they were hashed are no basis for an effect.
    metrics = [] if outcomes.altered else leading_metrics(outcomes.metric_names)
    return StudyRecord(
        name=name,
        design=" ".join([design, *outcomes.warnings]),
        axes={axis: meaning(axis) for axis in outcomes.axes},
        effects=[
            AxisEffect(
                axis=effect.contrast.change.axis,
                level=word(effect.contrast.change.level),
                baseline=word(effect.contrast.change.baseline),
                metric=METRICS[effect.metric].label,
                unit=METRICS[effect.metric].unit,
                difference=number(effect.estimate.difference),
                low=number(effect.estimate.low),
                high=number(effect.estimate.high),
                exercised=not effect.idle,
            )
            for effect in effects(outcomes, metrics, main_only=True)
        ],
    )
