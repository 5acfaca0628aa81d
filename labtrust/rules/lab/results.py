"""Episodes' metrics, as gates and tables read them from `results.json`."""

from collections.abc import Mapping

from pydantic import BaseModel, JsonValue


class EpisodeResult(BaseModel):
    seed: int
    metrics: dict[str, JsonValue]


class EpisodeResults(BaseModel):
    """The part of `results.json` that gates, tables and `outcome_hashes` rest on."""

    episodes: list[EpisodeResult]


def metric_value(metrics: Mapping[str, JsonValue], name: str) -> float | None:
    """A metric as one number, or None. A dot reaches into a group."""
    group, _, rest = name.partition(".")
    value = metrics.get(group)
    if rest:
        return metric_value(value, rest) if isinstance(value, dict) else None
    return float(value) if isinstance(value, int | float) else None
