"""Does a piece of work once on a stand-in, and fills in each real bundle's particulars.

The work may compare names, hashes and times, but must not measure a time or read a name. A result
that reports a fault is never shared, so every finding is made from the real bundle.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from io import BytesIO
from itertools import compress, count
from math import isfinite
from pickle import Pickler, Unpickler
from typing import Any, TypeVar

from labtrust.evidence.bundle import Bundle
from labtrust.evidence.sameness import COMPARED_LENGTH
from labtrust.evidence.structure.particulars import NotSharedError, Particulars, naming
from labtrust.evidence.structure.stand_in import MARK, TIME_STEP, FactValue, StandIn
from labtrust.findings import Finding
from labtrust.rdf.graph import bare_name

T = TypeVar("T")
SIGHTINGS = 3
"""How often a structure is seen before it gets a stand-in, which costs about as much as a case."""
MAX_STRUCTURES = 256


def shared(bundle: Bundle, key: Hashable, work: Callable[[Bundle], T], *faults: type) -> T:
    """What `work(bundle)` gives. `key` names the work, and `faults` are classes like `Finding`."""
    if bundle.shared_work is None:
        return work(bundle)
    result: T = bundle.shared_work.result(bundle, key, work, (Finding, *faults))
    return result


class SharedWork:
    """The structures that one audit has met."""

    def __init__(self, ids: Sequence[str]) -> None:
        """`ids` are all those by which the spec or policy names a node."""
        self._ids, self._named = ids, naming(ids)
        self._met: dict[Hashable, int | _Results] = {}
        self._fitted = self._unfitted = 0

    def result(
        self, bundle: Bundle, key: Hashable, work: Callable[[Bundle], Any], faults: tuple[type, ...]
    ) -> Any:
        derived = bundle.main.derived
        if _Fit not in derived:
            derived[_Fit] = self._fit(bundle)
        if isinstance(fit := derived[_Fit], _Fit):
            form = fit.results.form(key, work, faults)
            if form is not None:
                return _Filler(form, fit).load()
        return work(bundle)

    def _fit(self, bundle: Bundle) -> "_Fit | None":
        if self._unfitted > self._fitted + MAX_STRUCTURES:
            return None  # these bundles are too unlike each other to repay the search
        self._unfitted += 1
        try:
            particulars = Particulars(bundle, self._named)
        except NotSharedError:
            return None
        met = self._met.get(particulars.structure, 0)
        if isinstance(met, int):
            if len(self._met) >= MAX_STRUCTURES and not met:
                del self._met[next(iter(self._met))]
            met = met + 1 if met + 1 < SIGHTINGS else _Results(StandIn(particulars, self._ids))
            self._met[particulars.structure] = met
        if isinstance(met, int):
            return None
        self._fitted, self._unfitted = self._fitted + 1, self._unfitted - 1
        return _Fit(met, particulars)


def _listed(
    nodes: Iterable[str], times: Iterable[int], texts: Iterable[str], hashes: Iterable[str]
) -> list[Any]:
    return [*nodes, *times, *texts, *hashes, *[whole[:COMPARED_LENGTH] for whole in hashes]]


class _Results:
    """What was worked out on one stand-in, as forms: pickles with a blank for each particular."""

    def __init__(self, stand_in: StandIn) -> None:
        self._stand_in = stand_in
        listed = _listed(stand_in.nodes, stand_in.times, stand_in.texts, stand_in.hashes)
        self.blanks: dict[object, int] = {value: number for number, value in enumerate(listed)}
        # Short names have negative blanks, a workflow at a time.
        for position, shorts in enumerate(stand_in.shorts):
            for node, short in shorts.items():
                self.blanks[short] = ~(position * len(stand_in.nodes) + self.blanks[node])
        self.first_fact = len(listed)
        self._forms: dict[Hashable, bytes | None] = {}

    def form(
        self, key: Hashable, work: Callable[[Bundle], Any], faults: tuple[type, ...]
    ) -> bytes | None:
        if key not in self._forms:
            try:
                _Blanker(written := BytesIO(), self, faults).dump(work(self._stand_in))
                self._forms[key] = written.getvalue()
            except NotSharedError:
                self._forms[key] = None
        return self._forms[key]


class _Fit(dict[int, Any]):
    """One real bundle's value for each blank. It does not keep the bundle, which keeps it."""

    def __init__(self, results: _Results, own: Particulars) -> None:
        self.results, self._nodes = results, own.nodes
        self._graphs = [workflow.graph for workflow in own.bundle.workflows]
        self.update(enumerate(_listed(own.nodes, own.times, own.texts, own.hashes) + own.facts))
        shorts = list(map(bare_name, own.nodes)) * len(self._graphs)
        self.update(compress(zip(count(-1, -1), shorts), shorts))

    def __missing__(self, blank: int) -> str:
        """A short name that depends on its graph's prefixes."""
        position, number = divmod(~blank, len(self._nodes))
        return self._graphs[position].short(self._nodes[number])


class _Blanker(Pickler):
    def __init__(self, file: BytesIO, results: _Results, faults: tuple[type, ...]) -> None:
        super().__init__(file)
        self._results, self._faults = results, faults

    def persistent_id(self, value: Any) -> object:
        if isinstance(value, FactValue):
            return self._results.first_fact + value.number
        if isinstance(value, str | int) and (blank := self._results.blanks.get(value)) is not None:
            return blank
        was_made_from_particulars = (
            (isinstance(value, str) and MARK in value)
            or (isinstance(value, int) and abs(value) >= TIME_STEP)
            or (isinstance(value, float) and isfinite(value))
        )
        if was_made_from_particulars or isinstance(value, self._faults):
            raise NotSharedError
        return None


class _Filler(Unpickler):
    def __init__(self, form: bytes, fit: _Fit) -> None:
        super().__init__(BytesIO(form))
        self.persistent_load = fit.__getitem__  # type: ignore[method-assign]
