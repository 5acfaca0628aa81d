"""What a seal signs, and where each file that it names lies in an export."""

import base64
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import chain, groupby, takewhile
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from labtrust.audit.record import Input, Record, overflow_file
from labtrust.evidence.keys import fingerprint
from labtrust.files import digest
from labtrust.ledger.state import LedgerState
from labtrust.report import overview
from labtrust.runs.directory import RUN_FILE, read_plans
from labtrust.runs.overflow import more_inputs
from labtrust.shipped import BUILTIN

SEAL_FORMAT = 2
RUN_FOLDER, INPUTS_FOLDER, INSTRUCTIONS_FILE = "run", "inputs", "VERIFY.txt"

_INSTRUCTIONS = """\
This is a sealed labtrust audit. Open run/report.html to read it.

  run/      the reports, the record and the seal
  inputs/   the evidence, specs, trusted keys, policy and shapes that the audit read

To check it, install pytest-labtrust {version} or later from a source that you trust.
Ask the sender for the fingerprint of their key, by another route than this file took:
whoever can change the zip can also change any fingerprint that is written in it.

1. Check that no file was changed, removed or added:

     labtrust verify THIS.zip --signer FINGERPRINT

2. Repeat the audit. No code is run from the zip, and the network is not used:

     labtrust validate THIS.zip --signer FINGERPRINT --as-of {as_of}

An intact seal shows who sealed these files. It does not show that the evidence is true.
"""


class Digests(BaseModel):
    sha256: str


class Subject(BaseModel):
    name: str
    digest: Digests


class SealedScenario(BaseModel):
    scenario: str
    root: str
    """Where its inputs were, with `_` for each folder whose name the run does not need."""
    inputs: list[Input]
    more_inputs: int = 0
    """How many more are listed in a file of the run, whose hash the seal has."""
    packed_whole: list[str] = []
    ledger: LedgerState | None = None

    def folders(self, inputs: Iterable[Input]) -> Iterator[str]:
        own = (file.path for file in inputs if not file.path.startswith(BUILTIN))
        for folder, _ in groupby(path[: path.rfind("/") + 1] for path in own):
            yield posixpath.normpath(posixpath.join(self.root, folder))

    def all_inputs(self, directory: Path) -> Iterator[Input]:
        """`directory` is the run's. Believe the result only if that is intact."""
        yield from self.inputs
        if self.more_inputs:
            yield from more_inputs(self.scenario, directory)

    def own_inputs(self) -> list[tuple[Input, str]]:
        """Each input that an export holds, and where it was."""
        return [
            (file, posixpath.normpath(posixpath.join(self.root, file.path)))
            for file in self.inputs
            if not file.path.startswith(BUILTIN) and file.role != "withheld"
        ]


class SealedAudit(BaseModel):
    format: int = SEAL_FORMAT
    labtrust_version: str
    public_key: str
    created_at: datetime
    as_of: datetime
    overall_passed: bool
    complete: bool
    verdict: str
    run_directory: str
    inputs_directory: str | None = None
    """The deepest folder that holds every input from outside the run directory."""
    scenarios: list[SealedScenario]
    instructions: str
    """An export's `VERIFY.txt`, kept here so that the signature covers it too."""

    @property
    def key(self) -> bytes:
        return base64.b64decode(self.public_key)

    @property
    def signer(self) -> str:
        return fingerprint(self.key)

    def packed_name(self, original: str) -> str | None:
        """Where an export keeps a path of the auditing machine; None if it has no place for it.

        `inputs/` mirrors a whole folder, so relative paths and globs mean there what they meant.
        """
        original = posixpath.normpath(original)
        mirrors = {RUN_FOLDER: self.run_directory, INPUTS_FOLDER: self.inputs_directory}
        for folder, mirrored in mirrors.items():
            if mirrored and _is_within(original, mirrored):
                below = original[len(mirrored) :].strip("/")
                if ".." not in below.split("/"):
                    return f"{folder}/{below}".rstrip("/")
        return None


class SealStatement(BaseModel):
    model_config = ConfigDict(validate_by_name=True)

    kind: Literal["https://in-toto.io/Statement/v1"] = Field(
        "https://in-toto.io/Statement/v1", alias="_type"
    )
    subject: list[Subject]
    predicate_type: Literal["urn:labtrust:audit"] = Field(
        "urn:labtrust:audit", alias="predicateType"
    )
    predicate: SealedAudit

    @classmethod
    def of(cls, directory: Path, files: dict[str, str], record: Record, public_key: bytes) -> Self:
        plans = read_plans(directory)
        hidden = _Anonymiser(directory, record)
        run, roots = hidden(directory), {plan.scenario: hidden(plan.root) for plan in plans}
        scenarios = [
            SealedScenario(
                scenario=s.scenario,
                root=roots.get(s.scenario, run),
                inputs=s.inputs,
                more_inputs=s.more_inputs,
                packed_whole=s.packed_whole,
                ledger=s.ledger,
            )
            for s in record.scenarios
        ]
        folders = (s.folders(s.all_inputs(directory)) for s in scenarios)
        common = None
        for folder in chain(roots.values(), *folders):
            if not _is_within(folder, run) and not (common and _is_within(folder, common)):
                common = posixpath.commonpath([folder, common or folder])
        recorded = {scenario.scenario for scenario in scenarios}
        scenarios += [
            SealedScenario(scenario=name, root=root, inputs=[])
            for name, root in roots.items()
            if name not in recorded
        ]
        audit = SealedAudit(
            labtrust_version=record.labtrust_version,
            public_key=base64.b64encode(public_key).decode(),
            created_at=record.created_at,
            as_of=record.as_of,
            overall_passed=record.overall_passed,
            complete=overview.is_complete(record),
            verdict=str(overview.verdict(record)),
            run_directory=run,
            inputs_directory=common,
            scenarios=scenarios,
            instructions=_INSTRUCTIONS.format(
                version=record.labtrust_version, as_of=record.as_of.isoformat()
            ),
        )
        subjects = [
            Subject(name=name, digest=Digests(sha256=sha256)) for name, sha256 in files.items()
        ]
        return cls(subject=subjects, predicate=audit)

    def files(self) -> dict[str, str]:
        """The hash of each file in the run directory."""
        return {subject.name: subject.digest.sha256 for subject in self.subject}

    def with_all_inputs(self, directory: Path, found: Mapping[str, str | None]) -> Self:
        """With the inputs of each overflow file that is as sealed. `found` has the run's hashes."""
        whole, sealed = self.model_copy(deep=self.has_more_inputs), self.files()
        for scenario in whole.predicate.scenarios:
            name = overflow_file(scenario.scenario, "inputs")
            if scenario.more_inputs and name in sealed and found.get(name) == sealed[name]:
                scenario.inputs, scenario.more_inputs = list(scenario.all_inputs(directory)), 0
        return whole

    @property
    def has_more_inputs(self) -> bool:
        return any(scenario.more_inputs for scenario in self.predicate.scenarios)

    def packed_files(self) -> dict[str, str]:
        """The hash of each file in an export, the seal aside."""
        audit = self.predicate
        inputs = {
            audit.packed_name(path) or path: file.sha256
            for scenario in audit.scenarios
            for file, path in scenario.own_inputs()
        }
        run = {f"{RUN_FOLDER}/{name}": sha256 for name, sha256 in self.files().items()}
        return inputs | run | {INSTRUCTIONS_FILE: digest(audit.instructions.encode())}


class _Anonymiser:
    """Keeps the folders above a run, such as a user's home, out of its seal.

    An export needs only their depth, unless one of the run's own paths spells their name.
    """

    def __init__(self, directory: Path, record: Record) -> None:
        self._run = directory.resolve().as_posix().split("/")
        unspelt = set(self._run[1:])
        unspelt.difference_update(re.split(r'[/"]', (directory / RUN_FILE).read_text("utf-8")))
        for scenario in record.scenarios:
            more = more_inputs(scenario.scenario, directory) if scenario.more_inputs else ()
            for file in chain(scenario.inputs, more):
                unspelt.difference_update(file.path.split("/"))
        self._shown = ["_" if name in unspelt else name for name in self._run]

    def __call__(self, folder: Path) -> str:
        names = folder.resolve().as_posix().split("/")
        shared = len(list(takewhile(bool, map(str.__eq__, names, self._run))))
        return "/".join(self._shown[:shared] + names[shared:])


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")
