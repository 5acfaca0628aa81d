"""`manifest.json` and `conditions.jsonl`: which study a folder holds, and what made it."""

import platform
import re
import subprocess
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from labtrust.documents import Document, parse_json, read_json, require_format
from labtrust.files import as_text, canonical_json, digest, read_bytes, write_json
from labtrust.rules.policy import Policy
from labtrust.study import layout
from labtrust.study.axis_words import Level
from labtrust.version import __version__

STUDY_FORMAT = 1
DISTRIBUTION = "pytest-labtrust"
SMOKE_VARIABLE = "LABTRUST_REPRO_SMOKE"
SMOKE_NOTE = f"Smoke run: {SMOKE_VARIABLE} cut each condition to one episode. Draw no conclusion."

ConditionId = Annotated[str, Field(pattern=r"^cond_[0-9]{1,9}$")]


class Origin(BaseModel):
    """What every result says of the code and rules behind it."""

    git_commit_hash: str | None
    policy_versions: dict[str, str]
    policy_fingerprint: str
    python_version: str
    platform: str

    @classmethod
    def here(cls, policy: Policy) -> "Origin":
        return Origin(
            git_commit_hash=_git_commit(),
            policy_versions={"labtrust": __version__, "shipped": Policy().fingerprint},
            policy_fingerprint=policy.fingerprint,
            python_version=platform.python_version(),
            platform=sys.platform,
        )


class Manifest(Origin):
    format: int = STUDY_FORMAT
    complete: bool = False
    """Whether every condition has its results. A condition without them has null hashes."""
    smoke: bool
    task: str
    episodes: int
    seed_base: int
    paired_workload: bool
    num_conditions: int
    condition_ids: list[ConditionId]
    condition_labels: list[str]
    result_hashes: list[str | None]
    outcome_hashes: list[str | None]
    study_spec_path: str
    """The file's name alone. Nothing here says where a study ran, so two runs write the same."""
    study_spec: dict[str, JsonValue]
    out_dir: str = "."
    partner_id: None = None
    code_hash: str
    scheduler_hashes: dict[str, str]
    deps_snapshot: dict[str, str]

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        lists = (self.condition_labels, self.result_hashes, self.outcome_hashes)
        if any(len(values) != len(self.condition_ids) for values in lists):
            raise ValueError("expected a label and two hashes for each of `condition_ids`")
        return self

    @classmethod
    def read(cls, folder: Path) -> Self:
        document = read_json(folder / layout.MANIFEST)
        require_format(document.data, STUDY_FORMAT, document.file)
        return document.parse(cls)

    def write(self, folder: Path) -> None:
        write_json(folder / layout.MANIFEST, self.model_dump(mode="json"))


class ConditionLine(BaseModel):
    condition_id: ConditionId
    condition_label: str
    condition_index: int
    condition: dict[str, Level]
    task: str
    episodes: int
    seed_base: int
    condition_seed: int
    agent_config: str
    initial_state_overrides: dict[str, Level]
    smoke: bool


def read_condition_lines(folder: Path) -> list[ConditionLine]:
    path = folder / layout.CONDITIONS
    name = str(path)
    lines = as_text(read_bytes(path), name).encode().splitlines()
    return [
        Document(f"{name}:{number}", parse_json(line, name, number)).parse(ConditionLine)
        for number, line in enumerate(lines, 1)
        if line.strip()
    ]


@cache
def code_hash() -> str:
    """A hash of the code that simulates and records, the same whatever its line ends."""
    package = Path(__file__).parents[1]
    patterns = (
        "*.py",
        "study/*.py",
        *(f"{it}/**/*.py" for it in ("evidence", "lab", "rdf", "rules")),
    )
    sources = {
        file.relative_to(package).as_posix(): file.read_text("utf-8")
        for pattern in patterns
        for file in package.glob(pattern)
    }
    return digest(canonical_json(sources))


@cache
def package_versions() -> dict[str, str]:
    """Of labtrust and of what it always needs."""
    needed = [line for line in metadata.requires(DISTRIBUTION) or [] if ";" not in line]
    names = [re.split(r"[^\w.-]", line)[0] for line in needed]
    return {name: metadata.version(name) for name in sorted([DISTRIBUTION, *names])}


def _git_commit() -> str | None:
    """The commit of the project in which the command runs."""
    try:
        found = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return found.stdout.decode().strip()
