"""`labtrust init` for traces: a spec's keys, guessed from what the spans show."""

import gzip
import json
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from labtrust.rules.policy import Policy
from labtrust.rules.traces import TraceConventions
from labtrust.sources.traces.history import CaseHistory
from labtrust.sources.traces.names import tools_asked_about
from labtrust.sources.traces.source import Traces
from labtrust.sources.traces.spec import TraceEvidence
from labtrust.wording import printable, some_of

MAX_CASES_READ = 500
# A key of OTLP/JSON, or a resource's attribute as protobuf writes it.
_OTLP = re.compile(rb'"(resourceSpans|scopeSpans|resourceLogs)"|\n\x0cservice\.name\x12')
_REVIEWER_NAMES = ("reviewer", "approver", "approved_by", "user.id")


def is_trace(path: Path) -> bool:
    """By how it starts, so that damaged traces get the message for traces."""
    with suppress(OSError, EOFError, zlib.error):
        with path.open("rb") as file:
            head = file.read(4096)
        if head.startswith(b"\x1f\x8b"):
            with gzip.open(path) as unpacked:
                head = unpacked.read(4096)
        return bool(_OTLP.search(head.replace(b"\0", b""))) or ".pb" in path.suffixes
    return False


def guess_traces(files: Mapping[str, Path]) -> tuple[list[str], list[str]]:
    """The lines that go under a spec's `evidence`, and those that go under its `checks`."""
    policy = Policy()
    spec = TraceEvidence(files=[str(path.absolute()) for path in files.values()])
    source = Traces(spec, Path.cwd(), policy)
    histories = list(islice(source.histories(), MAX_CASES_READ))
    tools = sorted(set(source.spool.tools).union(*map(_requested, histories)))
    asked = {name for history in histories for name in tools_asked_about(history)}
    actions, why = sorted(asked), "asked about in a pause, or run after one"
    if not asked:
        table = policy.section("traces", TraceConventions)
        actions = [tool for tool in tools if table.sounds_like(tool) == "effect"]
        why = "by their names"
    listed = some_of([printable(tool, 60) for tool in tools], 30) or "none"
    lines = [f"files: {_yaml(list(files))}", f"# The tools in these traces: {listed}"]
    if actions:
        lines.append(f"actions: {_yaml(actions)}  # guess: the tools with an effect, {why}")
    else:
        lines.append("# actions: [send_letter]  # name the tools with an effect, if there are any")
    known = policy.artifact_types
    kinds = {tool: min(known.names_in(tool)) for tool in tools if known.is_sensitive(tool)}
    types = {tool: known.field_names[kind] for tool, kind in kinds.items() if tool not in actions}
    if types:
        lines.append(f"types: {_yaml(types)}  # guess: by their names")
    hidden = {it for history in histories for it in _hidden(history)} - {*actions, *types}
    if hidden:
        unknown = some_of([printable(tool, 60) for tool in sorted(hidden)], 30)
        lines.append(f"# The traces hide what these return, so give each one in `types`: {unknown}")
    if reviewer := _reviewer(histories, policy):
        lines.append(f"reviewer: {reviewer}  # guess: it names the person who answered")
    checks = ["negative_proof:"]
    if actions:
        parts = "person, approval" if reviewer else "approval"
        checks.append(f"temporal_oversight: {{require: [{parts}]}}  # all that these traces show")
    else:
        checks.append("# temporal_oversight: {require: [approval]}  # once `actions` is named")
    return ["traces:", *(f"  {line}" for line in lines)], checks


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _requested(history: CaseHistory) -> set[str]:
    return {it.request.tool for it in history.proposals if it.request}


def _hidden(history: CaseHistory) -> set[str]:
    return {tool.name for tool in history.case.tools if tool.gave_output and not tool.output}


def _reviewer(histories: list[CaseHistory], policy: Policy) -> str | None:
    for name in _REVIEWER_NAMES:
        spec = TraceEvidence(files=["-"], reviewer=name)
        for history in histories:
            again = CaseHistory(history.case, spec, policy.verdicts)
            if any(wait.person for proposal in again.proposals for wait in proposal.waits):
                return name
    return None
