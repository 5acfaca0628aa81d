"""Parses each bundle once, and lets every selected check examine it."""

import gc
import pickle
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo

from labtrust.audit.masking import personal_ids
from labtrust.audit.period import Period, Placing
from labtrust.checks import registry
from labtrust.checks.base import Check, Context, Examination
from labtrust.documents import Document
from labtrust.errors import InputError
from labtrust.evidence.bundle import Bundle, BundleFiles, Workflow
from labtrust.evidence.structure.sharing import SharedWork, shared
from labtrust.files import as_shown
from labtrust.findings import Finding, Severity
from labtrust.sources.base import DatedFiles, MissingEvidenceError, Outlined, StoredBundle

AnyCheck = Check[Any, Any]
GROUP_BYTES = 1024 * 1024
"""Small bundles go through each step together, which keeps its code in the processor's cache."""


@dataclass(slots=True)
class Examined:
    """All that is kept of a bundle."""

    name: str
    inputs: Sequence[tuple[str, str]] = ()
    """Each file's name and hash."""
    is_whole_folder: bool = False
    unusable: Finding | None = None
    """Why no check could read it."""
    placing: Placing = "in"
    simulated: bool = False
    context_ids: Sequence[str] = ()
    personal_ids: Sequence[str] = ()
    sizes: Sequence[int] = ()
    """In the order of the record's `Metrics`."""
    results: dict[str, Examination[Any] | Finding] = field(default_factory=dict)
    """Each check's examination, or the one finding that says why it could not run."""
    copies: int = 1
    """How many bundles it stands for."""

    @property
    def in_period(self) -> bool:
        return self.placing != "out"


class Examiner:
    """Examines batches of bundles, here or, pickled, in another process."""

    def __init__(
        self,
        options: Mapping[str, Mapping[str, Any]],
        context: Context,
        timezone: str | None,
        enveloped: bool = True,
    ) -> None:
        self._arguments = (options, context, timezone, enveloped)
        self._timezone = ZoneInfo(timezone) if timezone else None
        self._period, self._enveloped = Period(context.since, context.until), enveloped
        self._last: Bundle | None = None
        self.checks: dict[str, AnyCheck] = {}
        self.unusable: dict[str, InputError] = {}
        """The checks that could not be prepared."""
        for name, given in options.items():
            try:
                check = registry.find(name)
                parsed = Document(f"options of {name}", given).parse(check.options_model)
                self.checks[name] = check(parsed, context)
            except InputError as error:
                self.unusable[name] = error
        ids = chain.from_iterable(check.options.ids() for check in self.checks.values())
        self._shared_work = SharedWork([*ids, *context.policy.roles.copies_of_ai_output])

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        options, *rest = self._arguments
        usable = {name: options[name] for name in self.checks}
        return pickle.dumps((registry.loaded_plugins(), (usable, *rest)))

    def __call__(self, batch: Sequence[StoredBundle]) -> list[Examined]:
        with _without_cycle_collection():
            return [one for group in _read_in_groups(batch) for one in self._examine(group)]

    def columns_read(self) -> list[str] | None:
        """None if some check must see every bundle."""
        read = [it.columns_read() for it in self.checks.values() if not it.authenticates]
        return None if None in read else [name for its in read for name in its or ()]

    def of_class(self, first: StoredBundle, size: int) -> Examined:
        """Examine one bundle for all those that the checks cannot tell from it."""
        (examined,) = self([first])
        examined.copies = size
        for name, result in examined.results.items():
            if isinstance(result, Examination):
                examined.results[name] = self.checks[name].repeated(result, size)
        return examined

    def parsed(self, stored: StoredBundle) -> Bundle:
        """Parses a bundle again, unless it is the last one read: one huge graph is read once."""
        if self._last is None or self._last.name != stored.name:
            files = stored.read()
            with _without_cycle_collection():
                self._last = files.parse(self._timezone)
        return self._last

    def _examine(self, group: list[tuple[Examined, BundleFiles | None]]) -> list[Examined]:
        bundles = []
        for examined, files in group:
            examined.placing = "unknown" if self._period else "in"
            try:
                if files is not None:
                    self._last = files.parse(self._timezone)
                    if type(self._last.main) is Workflow:  # other kinds answer in their own ways
                        self._last.shared_work = self._shared_work
                    bundles.append((examined, self._last))
            except InputError as error:
                examined.unusable = as_finding(error, examined.name)
        for examined, bundle in bundles:
            self._describe(examined, bundle)
        for name in sorted(self.checks, key=lambda name: not self.checks[name].authenticates):
            check = self.checks[name]
            if check.authenticates and not self._enveloped:
                continue  # the source answers for its files as a whole
            for examined, bundle in bundles:
                if examined.in_period:
                    examined.results[name] = _placed(check, bundle)
                elif check.authenticates and not isinstance(bundle.files, DatedFiles):
                    # Only dates that a signature vouches for can put a bundle outside the period.
                    result = examined.results[name] = _placed(check, bundle)
                    if isinstance(result, Finding) or not result.authentic:
                        examined.placing = "unknown"
                elif check.across_bundles and not check.authenticates:
                    examined.results[name] = _placed(check, bundle)
        return [examined for examined, _ in group]

    def _describe(self, examined: Examined, bundle: Bundle) -> None:
        main = bundle.main
        if self._period:
            due = (time for check in self.checks.values() for time in check.due_times(bundle))
            with suppress(InputError):  # the check will report it
                examined.placing = self._period.place(bundle, due)
        examined.simulated = bundle.simulated
        examined.context_ids = list(
            filter(None, [e.body.context_id for e in main.envelopes] or [main.context_id])
        )
        examined.personal_ids = personal_ids(bundle)
        examined.sizes = bundle.sizes() if isinstance(bundle, Outlined) else _sizes(bundle)
        # A worker may lack a check that its parent has.
        examined.results |= {name: as_finding(e, bundle.name) for name, e in self.unusable.items()}


def _sizes(bundle: Bundle) -> Sequence[int]:
    files = bundle.files.main
    return (
        sum(len(file.data) for file in files.envelopes),
        sum(len(file.data) for file in files.prov),
        *shared(bundle, _counts, _counts),
    )


def _counts(bundle: Bundle) -> Sequence[int]:
    prov, registered = bundle.main.prov, {entity for entity, _, _ in bundle.main.registry}
    return tuple(map(len, (prov.entities, prov.activities, prov.agents, registered)))


def _read_in_groups(
    batch: Sequence[StoredBundle],
) -> Iterator[list[tuple[Examined, BundleFiles | None]]]:
    group: list[tuple[Examined, BundleFiles | None]] = []
    size = 0
    for stored in batch:
        examined, files = Examined(stored.name), None
        try:
            files = stored.read()
            examined.inputs = [(file.name, file.sha256) for file in files.stored()]
            examined.is_whole_folder = files.is_whole_folder
            # A bundle that a source makes up has no files until a check asks for them.
            held = files.files() if isinstance(files, DatedFiles) else files.stored()
            size += sum(len(file.data) for file in held)
            size += len(files.log.data) if files.log else 0
        except InputError as error:
            examined.unusable = as_finding(error, stored.name)
        group.append((examined, files))
        if size >= GROUP_BYTES:
            yield group
            group, size = [], 0
    yield group


def as_finding(error: InputError, bundle: str | None = None) -> Finding:
    missing = isinstance(error, MissingEvidenceError) and bundle is not None
    code = "evidence_missing" if missing else "input_unusable"
    outcome: Severity = "unproven" if missing else "error"
    message = f"line {error.line}: {error.cause}" if error.line else error.cause
    file = None if error.file is None else as_shown(error.file)
    return Finding(code, message, file=file, bundle=bundle, outcome=outcome)


def _placed(check: AnyCheck, bundle: Bundle) -> Examination[Any] | Finding:
    """Examine a bundle, and make each finding say where it is."""
    try:
        result = check.examine(bundle)
    except InputError as error:
        return as_finding(error, bundle.name)
    if not (result.examined or result.findings or result.idle):
        cause = "the bundle holds nothing for this check to examine"
        result.findings = [Finding("nothing_examined", cause, outcome="unproven")]
    if result.findings:
        main = bundle.main
        result.findings = [
            replace(
                found,
                bundle=bundle.name,
                file=found.file or main.file_of(),
                context_id=found.context_id or main.context_id,
            )
            for found in result.findings
        ]
    return result


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """A graph's index has no cycles, and the collector would walk it again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@lru_cache(maxsize=1)
def _rebuilt(pickled: bytes) -> Examiner:
    """A worker prepares its checks once, however many batches it is sent."""
    loaded, arguments = pickle.loads(pickled)
    registry.load_plugins(loaded)
    return Examiner(*arguments)
