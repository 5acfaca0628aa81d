"""Which decisions need no review, by `exempt_when` and `only_when`."""

from collections.abc import Iterator
from typing import NamedTuple

from labtrust.checks.oversight.options import Conditions, OversightOptions
from labtrust.decisions.outcomes import comparable
from labtrust.decisions.rows import DecisionRow
from labtrust.evidence.bundle import Bundle
from labtrust.rdf import terms
from labtrust.rules.evidence import folded

Value = tuple[str, str]
"""A name and one of its values, as the spec writes them."""


class Exemption(NamedTuple):
    reason: str
    """In the spec's words only, since the evidence's own values could be personal."""
    is_listed: bool
    """False if it is exempt only because `only_when` does not mention its value."""


class Exemptions:
    def __init__(self, options: OversightOptions) -> None:
        self._exempt, self._only = _indexed(options.exempt_when), _indexed(options.only_when)
        self._names = list(self._exempt | self._only)
        self.calling: list[Value] = [
            (name, value) for name, values in options.only_when.items() for value in values
        ]

    def judge(self, bundle: Bundle, row: DecisionRow) -> tuple[Exemption | None, list[Value]]:
        """Why the decision needs no review, and the values of `only_when` that it has."""
        if not self._names:
            return None, []
        found = {name: set(_values(bundle, row, name)) for name in self._names}
        calling = [
            (name, values[value])
            for name, values in self._only.items()
            for value in found[name] & values.keys()
        ]
        if calling or row.follows_refusal:
            return None, calling
        listed = self._exempt.items()
        if listed and all(found[name] and found[name] <= its.keys() for name, its in listed):
            said = (
                f"{name} is {' or '.join(sorted(map(its.__getitem__, found[name])))}"
                for name, its in listed
            )
            return Exemption(" and ".join(said), True), []
        if self._only and all(found[name] for name in self._only):
            said = (
                f"{name} is not {' or '.join(its.values())}" for name, its in self._only.items()
            )
            return Exemption(" and ".join(said), False), []
        return None, []


def _indexed(conditions: Conditions) -> dict[str, dict[str, str]]:
    return {name: {comparable(it): it for it in values} for name, values in conditions.items()}


def _values(bundle: Bundle, row: DecisionRow, name: str) -> Iterator[str]:
    """A column, a fact or a graph property. An empty value is none."""
    wanted = folded(name)
    found: list[object] = [cell for key, cell in bundle.columns.items() if folded(key) == wanted]
    if not found:
        found += (it for key, its in row.facts.items() if folded(key) == wanted for it in its)
    if not bundle.columns or not found:
        graph = bundle.graph
        found += map(terms.name_of, graph.objects(row.entity, graph.resolve(name)))
    for value in found:
        each = value if isinstance(value, list) else [value]
        yield from filter(None, (comparable(it) for it in each if it is not None))
