"""The simulated hospital laboratory. Importing it registers the Gymnasium environment."""

from typing import TYPE_CHECKING

from labtrust.lab.environments.registration import register_with_gymnasium
from labtrust.lazy import export_lazily

register_with_gymnasium()

if TYPE_CHECKING:
    from labtrust.lab.metric_definitions import METRICS as METRICS
    from labtrust.lab.parallel_env import LabParallelEnv as LabParallelEnv
    from labtrust.lab.schedulers import Job as Job
    from labtrust.lab.schedulers import Offer as Offer

export_lazily(
    globals(),
    {
        "Job": "schedulers",
        "LabParallelEnv": "parallel_env",
        "METRICS": "metric_definitions",
        "Offer": "schedulers",
    },
)
