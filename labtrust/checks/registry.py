"""Finds a check by name: shipped, registered by decorator, or installed as an entry point."""

from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from labtrust.checks.base import Check
from labtrust.errors import InputError, unknown

ENTRY_POINT_GROUP = "labtrust.checks"
SHIPPED = (
    *("integrity", "artifact_registry", "shacl", "temporal_oversight", "negative_proof"),
    *("workflow_isolation", "semantic_conformance", "risk_level", "forwarding_policy"),
    *("pii_detachment", "audit_trail", "authorization", "dual_approval", "invariants"),
)
CheckType = type[Check[Any, Any]]
_registered: dict[str, CheckType] = {}


def register(check: CheckType) -> None:
    if check.name in SHIPPED or check.name == "overall_passed":
        raise InputError(f"{check.name!r} is labtrust's own name; give your check another")
    _registered[check.name] = check


def names() -> list[str]:
    installed = entry_points(group=ENTRY_POINT_GROUP).names
    return [*SHIPPED, *sorted((installed | _registered.keys()) - set(SHIPPED))]


def find(name: str) -> CheckType:
    if name in SHIPPED:
        module = import_module(f"labtrust.checks.{name}")
        shipped: CheckType = getattr(module, name.title().replace("_", ""))
        return shipped
    if name not in _registered:
        for entry_point in entry_points(group=ENTRY_POINT_GROUP, name=name):
            from labtrust.checks.custom import check

            function = entry_point.load()
            if name not in _registered:
                check(name=name)(function)
    if name not in _registered:
        raise InputError(unknown("check", name, names()))
    return _registered[name]
