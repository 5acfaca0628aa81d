"""The JSON Schema of a study's spec, for editors. `python -m labtrust.study.schema` prints it."""

import json
import re
from typing import Any

from labtrust.lab.metric_definitions import METRIC_GROUPS, METRICS
from labtrust.lab.schedulers import SCHEDULERS
from labtrust.lab.setup import Setup
from labtrust.rules.lab.numbers import PREFIX
from labtrust.spec_kinds import STUDY_WRAPPER
from labtrust.study.spec_format import SWEEPABLE, StudySpec

Schema = dict[str, Any]

# Editors read `on` as text (YAML 1.2), and PyYAML reads it as a boolean (YAML 1.1).
_SWITCH_WORDS = ["on", "off", "true", "false", "yes", "no"]
_OLDER_NAMES = {"coord_method": ["kernel_centralized_edf"]}


def study_schema() -> Schema:
    """The model's own schema, widened to every spelling that the reader accepts."""
    spec = StudySpec.model_json_schema()
    definitions = spec.pop("$defs")
    values = {
        name: _value(name, its) for name, its in Setup.model_json_schema()["properties"].items()
    }
    for name in ("task", "timing_mode", "agent_config"):
        spec["properties"][name] |= values[name]
    spec["properties"]["paired_workload"] |= _switch()
    nested = {"pattern": rf"^({'|'.join(METRIC_GROUPS)})\..+"}
    gate = definitions["StudyGate"]
    gate["properties"]["metric"]["anyOf"] = [{"enum": list(METRICS)}, nested]
    gate["anyOf"] = [{"required": ["at_least"]}, {"required": ["at_most"]}]
    for part in (spec, *definitions.values()):
        for name, field in part["properties"].items():
            _widen(name, field)
    levels = {
        "type": ["object", "null"],
        "properties": {
            axis: _one_or_many({"type": "array", "items": values[axis], "minItems": 1})
            for axis in SWEEPABLE
        },
        "patternProperties": {
            f"^{re.escape(PREFIX)}": _one_or_many(
                {"type": "array", "items": {"type": "number"}, "minItems": 1}
            )
        },
        "additionalProperties": False,
    }
    wrapped = {
        "properties": {STUDY_WRAPPER: {"$ref": "#/$defs/StudySpec"}},
        "additionalProperties": False,
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "labtrust study",
        "if": {"required": [STUDY_WRAPPER]},
        "then": wrapped,
        "else": {"$ref": "#/$defs/StudySpec"},
        "$defs": {"StudySpec": spec, **definitions, "Levels": levels},
    }


def _widen(name: str, field: Schema) -> None:
    if name in ("ablations", "when"):
        field["$ref"] = "#/$defs/Levels"
    elif name == "paired_workload":
        del field["type"]
    elif name == "condition_labels":
        label = {"type": ["string", "number"], "minLength": 1}
        field["anyOf"] = [{"type": "array", "items": label}, label, {"type": "null"}]
    elif field.get("type") == "array":
        array: Schema = {
            key: field.pop(key) for key in ("type", "items", "minItems") if key in field
        }
        field |= _one_or_many(array)


def _one_or_many(array: Schema) -> Schema:
    return {"anyOf": [array, array["items"]]}


def _value(name: str, field: Schema) -> Schema:
    """One value of a field of `Setup`."""
    described = {"description": field["description"]} if "description" in field else {}
    field = next((kind for kind in field.get("anyOf", ()) if kind["type"] != "null"), field)
    if name == "agent_config":
        users = {"type": "string", "pattern": r"^\w+(\.\w+)*:\w+$"}
        return described | {"anyOf": [*_words(list(SCHEDULERS)), users]}
    if field["type"] == "boolean" or "on" in field.get("enum", ()):
        return described | _switch()
    if "enum" in field:
        return described | {"anyOf": _words(field["enum"] + _OLDER_NAMES.get(name, []))}
    return described | field


def _switch() -> Schema:
    return {"anyOf": [{"type": "boolean"}, *_words(_SWITCH_WORDS)]}


def _words(words: list[str]) -> list[Schema]:
    """The list, for completion, and a pattern for any letter case, which has no flag here."""
    either = re.sub("[a-z]", lambda m: f"[{m[0]}{m[0].upper()}]", "|".join(words).lower())
    return [{"enum": words}, {"type": "string", "pattern": f"^({either})$"}]


def schema_text() -> str:
    return json.dumps(study_schema(), indent=2) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")
