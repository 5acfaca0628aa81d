"""Tables as evidence. A part may end in a size, as in `tables:formats=100000`.

`oversight` is beside the same check on folders. `ways` runs each check through the command line,
pytest and the library. `formats` reads each kind of file, and `loading` a million rows.
"""

import csv
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.audit_inputs import KEY, write_spec
from benchmarks.measure import LABTRUST, PYTEST, PYTHON, Cost, Row, measure
from labtrust import Facts, Recorder

ROWS, MILLION = 100_000, 1_000_000
START = datetime(2021, 1, 1, tzinfo=UTC)
HASTY_EVERY = 1000
TABLES = {name: f"{name}.csv" for name in ("decisions", "reviews")}
CHECKS: dict[str, tuple[dict, int]] = {
    "temporal_oversight": ({}, 1),
    "shacl": ({}, 0),
    "fairness": ({"by": ["sex", ["sex", "race"]], "favourable": "approve", "min_cases": 10}, 1),
    "reviewer_behaviour": ({}, 1),
    "own_check": ({}, 0),
}
"""The options of each check, and the exit status that it gives on these tables."""
_SIGNING = {"LABTRUST_SIGNING_KEY": KEY.to_text()}
_VALIDATE = "import sys, labtrust; labtrust.validate(sys.argv[1])"
_OWN_CHECK = """
import labtrust
@labtrust.check
def own_check(decisions):
    return all(row["reviews"] for row in decisions)
"""
_LOAD = """
import sys
from pathlib import Path
from labtrust.sources.kinds import open_source
from labtrust.sources.location import EvidencePaths
print(len(open_source(EvidencePaths.model_validate_json(sys.argv[1]), Path(), "")))
"""


def _history(count: int) -> Iterator[tuple[str, str, str, datetime, int]]:
    """Each case's id, outcome, reviewer, time of decision and seconds of review."""
    for number in range(count):
        seconds = 60 if number % HASTY_EVERY == 0 else 320 + number * 37 % 400
        outcome = "decline" if number % 3 else "approve"
        at = START + timedelta(minutes=number)
        yield f"A{number:07}", outcome, f"officer-{number % 20}", at, seconds


def write_tables(folder: Path, count: int) -> None:
    with ExitStack() as files:
        decide, review, group = (
            csv.writer(files.enter_context((folder / f"{name}.csv").open("w", newline=""))).writerow
            for name in ("decisions", "reviews", "groups")
        )
        decide(["id", "outcome", "at", "acted_at"])
        review(["decision", "reviewer", "start", "end", "verdict", "sources"])
        group(["id", "sex", "race"])
        for number, (case, outcome, reviewer, at, seconds) in enumerate(_history(count)):
            end = at + timedelta(seconds=seconds)
            decide([case, outcome, at, end + timedelta(seconds=5)])
            review([case, reviewer, at, end, "approved", "application"])
            group([case, "FM"[number % 3 > 0], "ABCDE"[number % 5]])


def _write_folders(folder: Path, count: int) -> None:
    for case, outcome, reviewer, at, seconds in _history(count):
        end, where = at + timedelta(seconds=seconds), folder / "evidence" / case
        acted = end + timedelta(seconds=5)
        with Recorder(where, context_id=case, scope="credit", risk_level="high", key=KEY) as rec:
            application = rec.source("application", {"case": case})
            with rec.decision("decision", application, start=at, end=at) as step:
                decision = step.output(Facts(credit_decision=outcome))
            with rec.review(decision, reviewer=reviewer, start=at, end=end) as review:
                review.open(application)
                verdict = review.approve()
            with rec.action("send_letter", decision, verdict, start=acted, end=acted):
                pass


def _audit(spec: Path, count: int) -> Cost:
    out = spec.parent / f"run-{spec.stem}"
    command = [LABTRUST, "validate", spec, "--out", out, "--jobs", "1"]
    cost = measure(command, spec.parent, 1, _SIGNING)
    (scenario,) = json.loads((out / "validation_report.json").read_bytes())["scenarios"]
    found = [finding["code"] for finding in scenario["checks"]["temporal_oversight"]["findings"]]
    if found != ["review_too_short"] * (count // HASTY_EVERY):
        raise RuntimeError(f"{spec.stem} gave the wrong findings: {sorted(set(found))}")
    return cost


def _oversight(scratch: Path, count: int = ROWS) -> Iterator[Row]:
    checks: dict = {"temporal_oversight": {}}
    write_tables(scratch, count)
    _write_folders(scratch, recorded := count // 10)
    paths = {"each": "evidence/*", "envelopes": "envelope*.json", "prov": "prov*.ttl"}
    tables = _audit(write_spec(scratch, "tables", checks, **TABLES), count)
    folders = _audit(write_spec(scratch, "folders", checks, **paths), recorded)
    ratio = (count / tables.cpu) / (recorded / folders.cpu)
    yield Row(
        f"`temporal_oversight` over {count:,} rows of tables",
        str(tables),
        f"{recorded:,} of the cases as folders: {folders}",
        f"{ratio:.1f} times the rate",
        "3 times",
        ratio >= 3,
    )


def _ways(scratch: Path, large: int = ROWS // 10) -> Iterator[Row]:
    (scratch / "own.py").write_text(_OWN_CHECK)
    for count in (100, large):
        write_tables(scratch, count)
        for name, (options, status) in CHECKS.items():
            spec = write_spec(scratch, name, {name: options}, **TABLES, groups="groups.csv")
            if name == "own_check":
                spec.write_text(json.dumps(json.loads(spec.read_text()) | {"plugins": "own.py"}))
            command = measure([LABTRUST, "validate", spec], scratch, status, _SIGNING)
            pytest = measure([PYTEST, "-q", "--labtrust-spec", spec], scratch, status, _SIGNING)
            library = measure([PYTHON, "-c", _VALIDATE, spec], scratch, 0, _SIGNING)
            yield Row(
                f"`{name}` over {count:,} rows, by the command",
                str(command),
                f"pytest: {pytest}; the library: {library}",
                f"{pytest.cpu / command.cpu:.2f} and {library.cpu / command.cpu:.2f} times that",
            )
        spec = scratch / f"guessed-{count}.yaml"
        init = measure([LABTRUST, "init", *TABLES.values(), "groups.csv", "--out", spec], scratch)
        yield Row(f"`labtrust init` on three tables of {count:,} rows", str(init))


def _formats(scratch: Path, count: int = ROWS // 2) -> Iterator[Row]:
    import pandas as pd

    def load(name: str, **keys: object) -> Cost:
        tables = json.dumps({"decisions": {"file": name} | keys})
        return measure([PYTHON, "-c", _LOAD, tables], scratch)

    write_tables(scratch, count)
    table = pd.read_csv(scratch / "decisions.csv", parse_dates=["at", "acted_at"])
    table = table.assign(**{key: table[key].dt.tz_localize(None) for key in ("at", "acted_at")})
    table.to_csv(scratch / "typed.csv", index=False, date_format="%d/%m/%Y %H:%M")
    table.to_excel(scratch / "decisions.xlsx", index=False)
    table.to_parquet(scratch / "decisions.parquet")
    table.to_json(scratch / "decisions.jsonl", orient="records", lines=True, date_format="iso")
    table = table.assign(date=table["at"].dt.date, time=table["at"].dt.time, note="Two\nlines")
    table.drop(columns="at").to_csv(scratch / "split.csv", index=False)
    clean = load("decisions.csv")
    for what, cost in {
        "CSV with dates as 25/01/2021 14:05": load("typed.csv"),
        "CSV with two columns for a time, and notes": load("split.csv", at=["date", "time"]),
        "xlsx": load("decisions.xlsx"),
        "Parquet": load("decisions.parquet"),
        "JSON Lines": load("decisions.jsonl"),
    }.items():
        ratio = f"{cost.cpu / clean.cpu:.1f} times its time"
        yield Row(f"Loading {count:,} rows of {what}", str(cost), f"Clean CSV: {clean}", ratio)


def _loading(scratch: Path, count: int = MILLION) -> Iterator[Row]:
    write_tables(scratch, count)
    tables = json.dumps({"decisions": "decisions.csv", "groups": "groups.csv"})
    cost = measure([PYTHON, "-c", _LOAD, tables], scratch)
    yield Row(f"Loading and checking {int(cost.output):,} decisions and their groups", str(cost))


def rows(*parts: str) -> Iterator[Row]:
    every: dict[str, Callable[..., Iterator[Row]]] = {
        "oversight": _oversight,
        "ways": _ways,
        "formats": _formats,
        "loading": _loading,
    }
    for part in parts or every:
        name, *size = part.split("=")
        with tempfile.TemporaryDirectory() as scratch:
            yield from every[name](Path(scratch), *map(int, size))
