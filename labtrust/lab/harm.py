"""The metrics of harm, which compare what the laboratory reported with the truth."""

from labtrust.lab.history import ResultHistory, ShiftHistory
from labtrust.lab.metric_definitions import Metrics
from labtrust.lab.people.workplace import Workplace
from labtrust.lab.world.workload import PlannedSpecimen


def harm(place: Workplace, history: ShiftHistory) -> Metrics:
    def wrong(result: ResultHistory, value: float) -> bool:
        return value != place.cases[result.specimen_id].true_value

    released = [result for result in history.results if result.release]
    reviews = [
        (wrong(result, result.value), result.review.verdict == "rejected")
        for result in history.results
        if result.review
    ]
    return {
        "wrong_results_released": sum(
            wrong(result, result.edit.args["value"] if result.edit else result.value)
            for result in released
        ),
        "wrong_results_measured": sum(wrong(result, result.value) for result in history.results),
        "wrong_results_reviewed": sum(is_wrong for is_wrong, _ in reviews),
        "wrong_results_caught": reviews.count((True, True)),
        "right_results_rejected": reviews.count((False, True)),
        "critical_results_missed": sum(
            _missed(place, case, history.latest.get(name)) for name, case in place.cases.items()
        ),
    }


def called_in_time(place: Workplace, result: ResultHistory) -> bool | None:
    """None if the call is not yet due, or if the result was withdrawn before it was."""
    due_s = result.measured.t_s + place.policy.results.call_within_s
    if result.read_back:
        return result.read_back.t_s <= due_s
    ended_s = result.withdrawn.t_s if result.withdrawn else place.lab.now_s
    return False if result.release or ended_s > due_s else None


def _missed(place: Workplace, case: PlannedSpecimen, result: ResultHistory | None) -> bool:
    """Whether the patient's value is truly critical, and the ward did not hear so in time."""
    specimen = place.lab.state.specimens.get(case.specimen_id)
    if specimen is None or specimen.stage in ("rejected", "held"):
        return False
    if specimen.panel.analytes[case.analyte].classify(case.true_value) != "critical":
        return False
    if result and result.critical and (in_time := called_in_time(place, result)) is not None:
        return not in_time
    return specimen.stage == "released" or case.due_s <= place.lab.now_s
