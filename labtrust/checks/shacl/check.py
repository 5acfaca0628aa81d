"""The `shacl` check."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from pydantic import Field

from labtrust.checks.base import Check, Conclusion, Context, Examination, Options
from labtrust.checks.shacl import vocabulary
from labtrust.checks.shacl.constraints import ORDERS
from labtrust.checks.shacl.data import Data, Hierarchy
from labtrust.checks.shacl.guards import set_flaws_aside
from labtrust.checks.shacl.plain_faults import plain_results
from labtrust.checks.shacl.result import UNDECIDED, Result
from labtrust.checks.shacl.screen import Root, compile_roots
from labtrust.checks.shacl.shapes import Shapes
from labtrust.checks.shacl.time_order import duration
from labtrust.checks.shacl.vocabulary import sh
from labtrust.checks.shacl.wording import Wording
from labtrust.documents import Many
from labtrust.errors import InputError
from labtrust.evidence.bundle import Bundle, Workflow
from labtrust.evidence.vocabulary import CANNOT_SHOW
from labtrust.findings import Code, Finding
from labtrust.rdf.graph import reachable
from labtrust.rdf.terms import ENDED_AT, STARTED_AT, Term, is_blank, literal
from labtrust.shipped import BUILTIN
from labtrust.wording import counted, some_of

if TYPE_CHECKING:
    from labtrust.checks.shacl.authority import Authority

_CODE_OF = {
    **dict.fromkeys(["minCount", "qualifiedMinCount", "hasValue"], "value_missing"),
    **dict.fromkeys(["maxCount", "qualifiedMaxCount"], "too_many_values"),
    **dict.fromkeys([*ORDERS, *vocabulary.TIME_ORDERS], "value_out_of_order"),
    "class": "wrong_class",
}


class ShaclOptions(Options):
    shapes: Many[str] = Field(default=[f"{BUILTIN}prov"], min_length=1)
    """Shape files, read as one graph. `builtin:prov` is the shipped shapes."""
    allow_warnings: bool = False
    """Whether results of severity sh:Warning and sh:Info are only counted, and do not fail."""
    clock_tolerance: float | None = Field(default=None, ge=0, le=86_400)
    """By how many seconds two clocks may differ, in place of each shape's `clock:tolerance`."""

    def files(self) -> list[str]:
        return list(dict.fromkeys(self.shapes))


class ShapeCounts(NamedTuple):
    focus_nodes: int
    targeted: int
    """One bit for each shape that had a focus node."""
    warnings: int


class GraphValidation(NamedTuple):
    focus_nodes: set[Term]
    targeted: int
    results: list[tuple[Term, Result]]
    """Each with the targeted shape that led to it."""


class Shacl(Check[ShaclOptions, ShapeCounts]):
    name = "shacl"
    shows = (
        "Every workflow's graph conforms to the shapes, with PROV's class hierarchy known and "
        "qualified relations unfolded, and some shape had a target."
    )
    cannot_show = (
        "That the graph is true or complete, or anything about a node that no shape targets."
    )
    options_model = ShaclOptions
    codes = {
        "value_missing": Code(
            "fail", "A node lacks a value that a shape requires.", "Record the missing value."
        ),
        "too_many_values": Code(
            "fail",
            "A node has more values than a shape allows.",
            "Record one value, and give each step or artifact its own id.",
        ),
        "value_out_of_order": Code(
            "fail",
            "A value is past a bound, or past another value, such as a start after its end.",
            "Check the clocks and the code that record these values.",
        ),
        "wrong_class": Code(
            "fail",
            "A node has the wrong type, or is referred to but never described.",
            "Describe the node with its type, or correct the reference.",
        ),
        "shape_violation": Code(
            "fail",
            "A node breaks some other constraint.",
            "Correct what writes the graph, or the shape that the finding names.",
        ),
        "shape_warning": Code(
            "fail",
            "A node breaks a shape whose severity is sh:Warning or sh:Info.",
            "Correct the graph, or set `allow_warnings: true`.",
        ),
        "times_not_comparable": Code(
            "unproven",
            "A shape compares a time with a malformed one, or only one of the two has a zone.",
            "Write each time as an xsd:dateTime with its offset, or set `evidence.timezone`.",
        ),
        "times_not_shown": Code(
            "unproven",
            "A shape requires an activity's start or end, and the source had no place for it.",
            "Add the time to the table, and name its column in the spec.",
        ),
        "no_target": Code(
            "unproven",
            "No shape selected any node, or a shape that must apply selected none.",
            "Check the shapes' targets and namespaces against the graph.",
        ),
        "shape_flawed": Code(
            "unproven",
            "Part of a shape file cannot be used. That part is left out, and the rest is checked.",
            "Correct the shape. If the file is not yours to change, waive this for that shape.",
        ),
        "shapes_unused": Code(
            "unproven",
            "No shape in a file has a target, or is used by one that has.",
            "Give its shapes a target, such as sh:targetClass, or take the file out of `shapes`.",
        ),
    }

    def __init__(self, options: ShaclOptions, context: Context) -> None:
        super().__init__(options, context)
        self.shapes = Shapes(context.files[name] for name in options.files())
        self.flaws = set_flaws_aside(self.shapes)
        if options.clock_tolerance is not None:
            written = self.shapes.graph.index.get(vocabulary.TOLERANCE, {})
            written |= dict.fromkeys(written, (duration(options.clock_tolerance),))
        self.roots = compile_roots(self.shapes)
        self._named = {node for root in self.roots for node in root.nodes}
        self._roots_for = lru_cache(maxsize=64)(self._may_have_targets)
        self._needed = [
            (bit, root.shape)
            for bit, root in enumerate(self.roots)
            if literal(True) in self.shapes.graph.objects(root.shape, vocabulary.NEEDS_TARGET)
        ]
        self.hierarchy = Hierarchy(self.shapes.graph)
        if set(self.shapes.components).difference(self.shapes.time_orders):
            self.authority  # noqa: B018 - building it checks their definitions

    @cached_property
    def authority(self) -> "Authority":
        # Importing pySHACL costs as much as screening thousands of bundles.
        from labtrust.checks.shacl.authority import Authority

        return Authority(self.shapes, self.context.now)

    def examine(self, bundle: Bundle) -> Examination[ShapeCounts]:
        focus_nodes = targeted = 0
        findings: list[Finding] = []
        for workflow in bundle.workflows:
            prov = workflow.prov
            data = Data(workflow.graph, self.hierarchy, prov.timezone, prov.usual_times)
            try:
                validation = self.validate(data, self._left_to_others(workflow, bundle))
            except InputError as error:
                raise InputError(error.cause, error.file or workflow.file_of()) from error
            focus_nodes += len(validation.focus_nodes)
            targeted |= validation.targeted
            if validation.results:
                found = set(self._findings(workflow, data, validation.results))
                findings += sorted(found, key=lambda one: (one.subject or "", one.message))
        warnings = sum(finding.code == "shape_warning" for finding in findings)
        if self.options.allow_warnings:
            findings = [finding for finding in findings if finding.code != "shape_warning"]
        if not focus_nodes:
            found_in = counted(sum(len(each.graph) for each in bundle.workflows), "triple")
            message = f"expected a node that some shape targets, found none in {found_in}"
            findings.append(self.about(bundle.main, None, "no_target", message))
        else:
            for shape in (shape for bit, shape in self._needed if not targeted >> bit & 1):
                message = f"expected a node that {self.shapes.label(shape)} targets, found none"
                findings.append(self.about(bundle.main, None, "no_target", message))
        return Examination(focus_nodes, findings, ShapeCounts(focus_nodes, targeted, warnings))

    def _left_to_others(self, workflow: Workflow, bundle: Bundle) -> set[Term]:
        """A named node is validated where it appears or, if it is nowhere, in the main workflow."""
        if not self._named:
            return self._named
        elsewhere = [other.graph for other in bundle.workflows if other is not workflow]
        return {
            node
            for node in self._named
            if not workflow.graph.mentions(node)
            and (workflow is not bundle.main or any(graph.mentions(node) for graph in elsewhere))
        }

    def _may_have_targets(self, predicates: tuple[Term, ...]) -> list[tuple[int, Root]]:
        """A pipeline's cases use the same predicates, and so leave the same shapes idle."""
        return [
            (number, root)
            for number, root in enumerate(self.roots)
            if root.classes
            or root.nodes
            or root.has_query_target
            or not {*root.subjects_of, *root.objects_of}.isdisjoint(predicates)
        ]

    def validate(self, data: Data, left_to_others: Collection[Term] = ()) -> GraphValidation:
        examined: set[Term] = set()
        targeted = 0
        results: list[tuple[Term, Result]] = []
        for number, root in self._roots_for(tuple(data.index)):
            nodes = root.targets(data)
            if root.has_query_target:
                selected, doubts = self.authority.targets(data, root.shape)
                nodes |= selected
                results += ((root.shape, doubt) for doubt in doubts)
            # A named node that the graph never mentions is validated, but shows nothing.
            if root.nodes:
                nodes.update(filter(data.evidence.mentions, root.nodes))
            if nodes:
                examined |= nodes
                targeted |= 1 << number
            elif not root.nodes:
                continue
            if root.nodes:
                nodes.update(node for node in root.nodes if node not in left_to_others)
            for shape, test in root.parts:
                if doubtful := test(data, nodes):
                    judged = plain_results(self.shapes, data, shape, doubtful)
                    if judged is None:
                        judged = self.authority.validate(data, shape, doubtful)
                    results += ((root.shape, result) for result in judged)
                    nodes = nodes - doubtful if shape == root.shape else nodes
        return GraphValidation(examined, targeted, results)

    def _findings(
        self, workflow: Workflow, data: Data, results: list[tuple[Term, Result]]
    ) -> Iterator[Finding]:
        wording = Wording(self.shapes, data)
        for root, result in results:
            code = _CODE_OF.get(result.constraint, "shape_violation")
            if self.shapes.one(result.shape, "severity") in (sh("Warning"), sh("Info")):
                code = "shape_warning"
            elif result.constraint == UNDECIDED:
                code = "times_not_comparable"
            elif code == "value_missing" and self._time_is_not_shown(data, result):
                code = "times_not_shown"
            source = self.shapes.label(root if is_blank(result.shape) else result.shape)
            subject = result.focus if wording.name(result.focus) else None
            yield self.about(workflow, subject, code, f"{wording.sentence(result)} ({source})")

    def _time_is_not_shown(self, data: Data, result: Result) -> bool:
        is_time = self.shapes.one(result.shape, "path") in (STARTED_AT, ENDED_AT)
        return is_time and '"times"' in data.objects(result.focus or "", CANNOT_SHOW)

    def conclude(
        self, summaries: Mapping[str, ShapeCounts], outside: Mapping[str, ShapeCounts]
    ) -> Conclusion:
        targeted = 0
        for tally in summaries.values():
            targeted |= tally.targeted
        idle = [root.shape for bit, root in enumerate(self.roots) if not targeted >> bit & 1]
        nodes = sum(tally.focus_nodes for tally in summaries.values())
        warnings = sum(tally.warnings for tally in summaries.values())
        applied = len(self.roots) - len(idle)
        shown = f"{counted(nodes, 'node')} validated against {counted(applied, 'shape')}"
        idle_labels = [
            self.shapes.label(shape)
            for shape in idle
            if not self.shapes.file_of(shape).startswith(BUILTIN)
        ]
        if idle_labels:
            shown += f"; {counted(len(idle_labels), 'other shape')} of yours had no target"
        if warnings:
            shown += f"; {counted(warnings, 'warning')} allowed"
        evidence = {
            "shapes": self.options.files(),
            "focus_nodes": nodes,
            "shapes_applied": applied,
            "shapes_without_target": idle_labels,
            "warnings": warnings,
        }
        noun = "shapes" if idle_labels[1:] else "shape"
        said = f"No node is a target of the {noun} {some_of(idle_labels, 5)}."
        notes = [said] if idle_labels else []
        return Conclusion(shown, evidence, [*self._flawed(), *self._unused_files()], notes)

    def _flawed(self) -> Iterator[Finding]:
        for flaw in self.flaws:
            message = f"line {flaw.line}: {flaw.cause}" if flaw.line else flaw.cause
            subject = flaw.shape and self.shapes.graph.short(flaw.shape)
            yield self.finding("shape_flawed", message, subject=subject, file=flaw.file)

    def _unused_files(self) -> Iterator[Finding]:
        shapes = self.shapes
        used = {*shapes.roots, *reachable(shapes.roots, shapes.nested)}
        parameters = shapes.graph.inverse(sh("parameter"))
        defined = set(shapes.having(*vocabulary.CONSTRAINTS, *vocabulary.TARGETS)).difference(
            parameters
        )
        for file, triples in shapes.written.items():
            subjects = {subject for subject, _, _ in triples}
            if subjects & defined and not subjects & used:
                message = "expected a shape with both a target and a constraint, found none"
                yield self.finding("shapes_unused", message, file=file.name)
