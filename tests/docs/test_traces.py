"""docs/traces.md, followed as it is written."""

import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from labtrust.cli import app
from labtrust.rules.policy import Policy
from labtrust.rules.traces import TraceConventions
from labtrust.sources.traces import case, otlp, spool, values
from labtrust.sources.traces.spec import TraceEvidence
from tests.sources.traces.spans import Session, write

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "traces.md").read_text()


def test_the_page_runs_as_written(pytester):
    Path("traces").mkdir()
    unasked = Session("A-8").decided().tool("send_letter")
    write(Session().decided().sent(), unasked, name="traces/monday.jsonl")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL):
        first, *rest = block.splitlines()
        if language == "sh":  # it needs an exporter, and the user's own program
            continue
        if language != "console":
            Path(first.removeprefix("# ")).write_text(block)
            continue
        _, program, *arguments = shlex.split(first)
        if program == "pytest":
            ran = pytester.runpytest(*arguments)
            status, shown = ran.ret, ran.stdout.str()
        else:
            result = CliRunner().invoke(app, arguments)
            status, shown = result.exit_code, result.stdout
        assert status == rest[0].startswith("FAIL")
        said = " ".join(shown.split())
        assert all(" ".join(part.split()) in said for it in rest for part in it.split("...")), shown
    assert "acme" in Policy(Path("policy.yaml")).section("traces", TraceConventions).emitters


def test_the_page_has_every_key_and_limit():
    limits = [
        f"| {otlp.MAX_REQUEST_BYTES // 2**20} MiB",
        f"{otlp.MAX_EXPANSION} times",
        f"| {case.MAX_CALLS:,}; {case.MAX_DEPTH} |",
    ]
    assert [it for it in limits if it not in (DOCS / "limits.md").read_text()] == []
    figures = [f"first {spool.IN_MEMORY // 2**20} MiB", f"{values.MIN_DISTINCTIVE} characters"]
    keys = [f"| `{key}` |" for key in TraceEvidence.model_fields]
    assert [it for it in figures + keys if it not in PAGE] == []
