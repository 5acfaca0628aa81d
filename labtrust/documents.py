"""Strict YAML and JSON into pydantic models, with errors that give the file, line and cause.

YAML 1.1 guesses types: `on` becomes true, `042` 34 and `5:00` 300. Here only what JSON would
call a number, a boolean or null gets a type. All else stays text, for the model to convert.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import jiter
import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from labtrust.errors import InputError, unknown
from labtrust.files import MIB, as_text, read_bytes

MAX_YAML_BYTES = 4 * MIB
MAX_YAML_DEPTH = 50
MAX_YAML_VALUES = 200_000

T = TypeVar("T")
Place = tuple[str | int, ...]

Many = Annotated[
    list[T], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
]
"""A list, or a single value that stands for a list of one."""
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _WrittenFloat(float):
    """A number that remembers its spelling, so that clause 11.10 need not become 11.1."""

    text: str


class Model(BaseModel):
    """A part of a file that people write: it refuses unknown keys, NaN and infinity."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and cls.model_config.get("extra") == "forbid":
            known = [info.alias or name for name, info in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    raise mistake(unknown("key", str(key), known), key)
        return data

    @field_validator("*", mode="before")
    @classmethod
    def _as_written(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool | _WrittenFloat):
            wanted = cls.model_fields[info.field_name or ""].annotation
            if isinstance(value, _WrittenFloat):
                return value.text if wanted in (str, str | None) else value
            if wanted in (int, float, int | None, float | None):
                raise mistake(f"expected a number, found {str(value).lower()}")
        return value


def mistake(cause: str, *below: str | int) -> PydanticCustomError:
    """For validators: `cause`, reported at the key `below` the value being validated."""
    return PydanticCustomError("mistake", "{cause}", {"cause": cause, "below": below})


@dataclass(frozen=True)
class Document:
    """Parsed data that knows where each of its values was written."""

    file: str
    data: Any
    lines: Mapping[Place, int] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, name: str | None = None) -> Self:
        name = name or str(path)
        text = as_text(read_bytes(path, name, MAX_YAML_BYTES), name)
        reader = _YamlReader(name)
        try:
            data = reader.read(text)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            raise InputError(f"not valid YAML: {error.problem}", name, line) from error
        except yaml.reader.ReaderError as error:
            raise InputError(f"not valid YAML: {error.reason}", name) from error
        if data is None:
            raise InputError("the file is empty", name)
        return cls(name, data, reader.lines)

    def error(self, cause: str, *place: str | int) -> InputError:
        written = (place[:depth] for depth in range(len(place), 0, -1))
        line = next((self.lines[known] for known in written if known in self.lines), None)
        path = ".".join(str(step) for step in place)
        return InputError(f"{path}: {cause}" if path else cause, self.file, line)

    def parse(self, model: type[T], *place: str | int) -> T:
        """Validate the data, or the part of it at `place`."""
        value = self.data
        for step in place:
            value = value[step]
        return self.validate(model, value, *place)

    def validate(self, model: type[T], value: object, *place: str | int) -> T:
        """Validate a value that was derived from the one at `place`."""
        try:
            return TypeAdapter(model).validate_python(value)
        except ValidationError as invalid:
            cause, below = explain(invalid)
            raise self.error(cause, *place, *below) from invalid


def require_format(data: object, supported: int, file: str) -> None:
    version = data.get("format") if isinstance(data, dict) else None
    if isinstance(version, int) and version > supported:
        cause = f"format {version} is newer than this release reads ({supported})"
        raise InputError(f"{cause}; upgrade labtrust", file)
    if version not in range(1, supported + 1):
        raise InputError("labtrust did not write this file: it has no known `format`", file)


def explain(invalid: ValidationError) -> tuple[str, Place]:
    """The first mistake's cause and place. It quotes no value but a wrong word from a list."""
    error: ErrorDetails = invalid.errors(include_url=False)[0]
    place = tuple(step for step in error["loc"] if step != "[key]")
    context = error.get("ctx", {})
    match error["type"]:
        case "mistake":
            return context["cause"], (*place, *context["below"])
        case "missing":
            return f"the key {place[-1]!r} is missing", place[:-1]
        case "literal_error" | "enum":
            known = re.findall(r"'([^']*)'", context["expected"])
            return unknown("value", str(error["input"]), known), place
        case "model_type" | "dict_type":
            return "expected keys and values", place
        case "too_short" | "string_too_short" if not error["input"]:
            return "it is empty; give at least one value", place
        case (
            "date_from_datetime_parsing"
            | "date_parsing"
            | "date_type"
            | "date_from_datetime_inexact"
        ):
            return "expected a date as year-month-day, such as 2027-06-30", place
        case "datetime_from_date_parsing" | "datetime_parsing" | "datetime_type":
            return "expected a date and time such as 2027-06-30T18:00Z", place
        case "time_delta_parsing" | "time_delta_type":
            return "expected a length of time such as PT4H or P3D", place
        case "value_error":
            return str(context["error"]), place
    return error["msg"].replace("Input should be", "expected"), place


def parse_json(data: bytes, name: str, first_line: int = 1) -> Any:
    """Parse UTF-8 JSON, refusing repeated keys, NaN and more than 200 levels of nesting."""
    try:
        return jiter.from_json(
            data, allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys"
        )
    except ValueError as error:
        cause, line, column = re.split(r" at line (\d+) column (\d+)$", str(error))[:3]
        there = data.split(b"\n", int(line))[int(line) - 1][max(int(column) - 2, 0) :]
        if re.match(rb".?-?(NaN|Infinity)", there):
            cause = "NaN and Infinity are not JSON numbers"
        elif cause.startswith("EOF"):
            cause = "the file ends early" if data.strip() else "the file is empty"
        elif cause.startswith("recursion"):
            cause = "nested deeper than the limit of 200 levels"
        raise InputError(f"not valid JSON: {cause}", name, first_line + int(line) - 1) from error


def read_json(path: Path) -> Document:
    return Document(str(path), parse_json(as_text(read_bytes(path), path).encode(), str(path)))


_INTEGER = re.compile(r"-?(0|[1-9]\d{0,30})")
_FLOAT = re.compile(r"-?(0|[1-9]\d*)?(\.\d+([eE][-+]?\d{1,2})?|(?<=\d)[eE][-+]?\d{1,2})")
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
_Loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader


class _YamlReader:
    def __init__(self, file: str) -> None:
        self.file = file
        self.lines: dict[Place, int] = {}
        self.values = 0

    def read(self, text: str) -> Any:
        # Composing recurses in C, so the depth is measured on the flat events first.
        depth = 0
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            self._limit_depth(depth, event.start_mark.line + 1 if event.start_mark else None)
        root = yaml.compose(text, _Loader)
        return None if root is None else self._value(root, (), 0)

    def _limit_depth(self, depth: int, line: int | None) -> None:
        if depth > MAX_YAML_DEPTH:
            cause = f"nested deeper than the limit of {MAX_YAML_DEPTH} levels"
            raise InputError(cause, self.file, line)

    def _value(self, node: yaml.Node, place: Place, depth: int) -> Any:
        line = node.start_mark.line + 1
        self._limit_depth(depth, line)
        self.values += 1
        if self.values > MAX_YAML_VALUES:
            cause = f"with its aliases expanded, the file passes {MAX_YAML_VALUES:,} values"
            raise InputError(cause, self.file, line)
        self.lines.setdefault(place, line)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, n), depth + 1) for n, item in enumerate(node.value)]
        assert isinstance(node, yaml.ScalarNode)
        return node.value if node.style else _plain_scalar(node.value)

    def _mapping(self, node: yaml.MappingNode, place: Place, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise InputError("a key must be plain text", self.file, line)
            if key.tag == "tag:yaml.org,2002:merge":
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise InputError("`<<` merges only keys and values", self.file, line)
                    merged = self._value(source, place, depth) | merged
                continue
            if key.value in own:
                first = self.lines[(*place, key.value)]
                cause = f"the key {key.value!r} is repeated; it is first on line {first}"
                raise InputError(cause, self.file, line)
            self.lines[(*place, key.value)] = line
            own[key.value] = self._value(value, (*place, key.value), depth)
        return merged | own


def _plain_scalar(text: str) -> object:
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        number = _WrittenFloat(text)
        number.text = text
        return number
    return text
