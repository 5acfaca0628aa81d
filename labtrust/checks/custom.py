"""Users' own checks: a plain function over one bundle, or over all the decisions."""

import inspect
import math
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from labtrust.checks.base import Check, CheckType, Conclusion, Examination, Options, SummaryT
from labtrust.checks.decision_options import DecisionOptions
from labtrust.checks.population.members import population
from labtrust.checks.population.options import CODES, undated_doubts
from labtrust.checks.population.plain_rows import plain_row, spell_outcomes_alike
from labtrust.decisions.detection import Named
from labtrust.errors import InputError, unknown
from labtrust.evidence.bundle import Bundle
from labtrust.evidence.user_view import WorkflowView
from labtrust.files import file_digest
from labtrust.findings import Finding, Measure
from labtrust.wording import counted

MAX_MEASURES = 1000
_ARGUMENTS = ("envelopes", "graph", "decisions", "options")


def function_check(function: Callable[..., Any], name: str, options: type[Options]) -> CheckType:
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise InputError(f"a check's name is letters, digits and underscores, not {name!r}")
    arguments = list(inspect.signature(function).parameters)
    for argument in arguments:
        if argument not in _ARGUMENTS:
            raise InputError(f"check {name}: {unknown('argument', argument, _ARGUMENTS)}")
    over_all = "decisions" in arguments
    if over_all and {"envelopes", "graph"}.intersection(arguments):
        cause = "`decisions` covers all bundles, and `envelopes` and `graph` are those of one"
        raise InputError(f"check {name}: {cause}; write two checks")
    attributes = {
        "name": name,
        "shows": inspect.getdoc(function) or "A check of your own.",
        "options_model": DecisionOptions if over_all and options is Options else options,
        "function": staticmethod(function),
        "arguments": arguments,
        "code": _code_of(function),
    }
    return type(name, (DecisionsFunction if over_all else BundleFunction,), attributes)


def _code_of(function: Callable[..., Any]) -> tuple[Path, str] | None:
    """It is hashed now, so that the hash is of the code that runs, and not of a later edit."""
    inner = inspect.unwrap(getattr(function, "func", function))  # `func` is a partial's
    with suppress(TypeError):
        file = Path(inspect.getfile(inner if inspect.isroutine(inner) else type(inner)))
        if file.is_file():
            return file.resolve(), file_digest(file)
    return None


class FunctionCheck(Check[Options, SummaryT]):
    cannot_show = ""
    codes = {}
    function: ClassVar[Callable[..., Any]]
    arguments: ClassVar[list[str]]

    def _call(self, given: dict[str, Any]) -> tuple[list[Finding], list[Measure]]:
        if "options" in self.arguments:
            given["options"] = self.options
        findings: list[Finding] = []
        measures: list[Measure] = []
        try:
            result = type(self).function(**given)
            # A data frame would give the names of its columns, and a mapping its keys.
            whole = isinstance(result, str | Mapping) or hasattr(result, "columns")
            for reported in result if isinstance(result, Iterable) and not whole else [result]:
                if isinstance(reported, Measure):
                    measures.append(_plain_measure(reported))
                else:
                    findings += self._as_findings(reported)
        except AssertionError as failed:
            # pytest appends the compared values to the message, and they may be personal data.
            said = str(failed).partition("\n")[0]
            own = said if said and not said.startswith("assert ") else "an assertion failed"
            findings.append(Finding("assertion_failed", f"{own} ({_raised_at(failed)})"))
        except _NotANumberError as error:
            findings.append(Finding("check_crashed", str(error), outcome="error"))
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # noqa: BLE001 - `sys.exit(0)` must not turn the gate green
            findings.append(self._of_exception(error))
        return findings, measures

    def _of_exception(self, error: BaseException) -> Finding:
        pytest = sys.modules.get("pytest")
        if pytest and isinstance(error, pytest.fail.Exception):
            return Finding("assertion_failed", f"{error} ({_raised_at(error)})")
        cause = f"the check raised {type(error).__name__} ({_raised_at(error)})"
        return Finding("check_crashed", cause, outcome="error")

    def _as_findings(self, reported: object) -> list[Finding]:
        # If NumPy has not been imported, this is none of its values.
        if (numpy := sys.modules.get("numpy")) and isinstance(reported, numpy.bool_):
            reported = bool(reported)
        if reported is None or reported is True:
            return []
        if isinstance(reported, Finding):
            subject = None if reported.subject is None else str(reported.subject)
            return [replace(reported, subject=subject, waiver=None)]
        if reported is False or isinstance(reported, str):
            return [Finding(self.name, reported or "the check returned False")]
        expected = "expected a message, a Finding, a Measure, True or False"
        cause = f"{expected}, found {type(reported).__name__}"
        return [Finding("check_crashed", cause, outcome="error")]

    def _concluded(
        self, shown: str, findings: list[Finding], measures: Iterable[Measure]
    ) -> Conclusion:
        conclusion, count = Conclusion(shown, findings=findings), 0
        for count, measure in enumerate(measures, 1):
            if count <= MAX_MEASURES:
                conclusion.measures.append(measure)
        if count > MAX_MEASURES:
            kept = f"the record keeps the first {MAX_MEASURES:,}"
            conclusion.notes.append(f"`{self.name}` gave {count:,} measures, and {kept}.")
        if self.code is None:
            conclusion.notes.append(f"`{self.name}` has no source file, so its code is not sealed.")
        return conclusion


class BundleFunction(FunctionCheck[Sequence[Measure]]):
    def examine(self, bundle: Bundle) -> Examination[Sequence[Measure]]:
        view = WorkflowView(bundle.main)
        given = {name: getattr(view, name) for name in self.arguments if name != "options"}
        if not given or not all(map(len, given.values())):
            return Examination(0, [], ())
        findings, measures = self._call(given)
        if "graph" not in given:
            findings = [replace(f, file=f.file or bundle.envelopes[0].file) for f in findings]
        return Examination(1, findings, measures)

    def conclude(
        self, summaries: Mapping[str, Sequence[Measure]], outside: Mapping[str, Sequence[Measure]]
    ) -> Conclusion:
        measures = (
            replace(it, of={"bundle": bundle, **it.of}) if len(summaries) > 1 else it
            for bundle, its in summaries.items()
            for it in its
        )
        return self._concluded(f"no finding in {counted(len(summaries), 'bundle')}", [], measures)


class PlainRows(NamedTuple):
    rows: Sequence[dict[str, Any]]
    undated: int


class DecisionsFunction(FunctionCheck[PlainRows]):
    codes = CODES

    def examine(self, bundle: Bundle) -> Examination[PlainRows]:
        named = self.options.named if isinstance(self.options, DecisionOptions) else Named()
        found = population(bundle, self.context, named)
        members = found.members
        rows = [plain_row(bundle.name, member, self.context) for member in members]
        doubts = [self.about(bundle.main, *doubt) for doubt in found.doubts]
        summary = PlainRows(rows, found.undated(members))
        return Examination(len(rows), doubts, summary, idle=found.idle)

    def conclude(
        self, summaries: Mapping[str, PlainRows], outside: Mapping[str, PlainRows]
    ) -> Conclusion:
        rows = [row for summary in summaries.values() for row in summary.rows]
        spell_outcomes_alike(rows)
        shown = f"no finding in {counted(len(rows), 'decision')}"
        findings, measures = self._call({"decisions": rows}) if rows else ([], [])
        undated = sum(summary.undated for summary in summaries.values())
        findings += (self.finding(*doubt) for doubt in undated_doubts(undated))
        return self._concluded(shown, findings, measures)


class _NotANumberError(Exception):
    """A measure holds something that the record cannot."""


def _plain_measure(measure: Measure) -> Measure:
    """In Python's own types, whichever library worked it out. NaN becomes no value."""

    def number(name: str) -> float | None:
        value = getattr(measure, name)
        if value is not None and (isinstance(value, str) or not hasattr(value, "__float__")):
            cause = f"expected a number as a Measure's {name}, found {type(value).__name__}"
            raise _NotANumberError(cause)
        return float(value) if value is not None and math.isfinite(value) else None

    of, n = {str(key): str(value) for key, value in measure.of.items()}, number("n")
    return Measure(
        *(str(measure.name), number("value"), of, number("low"), number("high")),
        n=None if n is None else int(n),
        threshold=number("threshold"),
    )


def _raised_at(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = frames[min(1, len(frames) - 1)]
    return f"{own.name}, line {own.lineno}"
