"""Reads all that an audit needs besides evidence, and keeps the hash of each file."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from labtrust import shipped
from labtrust.audit.expected_ids import ExpectedIds
from labtrust.audit.plan import Plan
from labtrust.audit.record import MAX_LISTED, Input, Role
from labtrust.checks import registry
from labtrust.documents import read_json
from labtrust.errors import InputError, unknown
from labtrust.evidence.bundle import File
from labtrust.evidence.trust import Trust
from labtrust.files import as_text, file_digest, read_bytes, relative
from labtrust.rules.policy import Policy
from labtrust.sources.ledger_location import IdColumn
from labtrust.spill import Spool
from labtrust.wording import counted

_NEVER_A_LIST = (".xlsx", ".xlsm", ".parquet", ".jsonl")


def option_file(root: Path, name: str) -> Path:
    """Where a file that a check's options name is."""
    if not name.startswith(shipped.BUILTIN):
        return root / name
    builtins = {f"{shipped.BUILTIN}{file.stem}": file for file in shipped.SHAPES.glob("*.ttl")}
    if name not in builtins:
        raise InputError(unknown("shapes", name, sorted(builtins)))
    return builtins[name]


class Inputs:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._inputs: dict[str, Input] = {}
        self.more: Spool[Input] = Spool()
        """The evidence that is too much for the record to list."""
        self.tables: list[str] = []
        self._list: Input | None = None
        self._note_present("spec", [plan.spec])
        self._note_present("results", [plan.results])
        self._note_present("attestation", (name for it in plan.attestations for name in it.files))

    def add_shared(self, names: Iterable[str], digests: Mapping[str, str]) -> None:
        for name in names:
            if name in digests:
                self._add(name, "evidence", digests[name])
            else:
                self._note_present("evidence", [name])

    def _note_present(self, role: Role, names: Iterable[str | None]) -> None:
        paths = (self._plan.root / name for name in names if name)
        self._note(role, filter(Path.is_file, paths))

    def policy(self) -> Policy:
        policy = Policy.named(self._plan.policy, self._plan.root)
        self._add(f"{shipped.BUILTIN}policy", "policy", Policy().fingerprint)
        self._note("policy", policy.files)
        return policy

    def trust(self, path: Path) -> Trust:
        trust = Trust.read(path)
        self._note("trust", trust.files)
        return trust

    def file(self, role: Role, name: str) -> File:
        path = option_file(self._plan.root, name)
        known_as = f"{name}.ttl" if name.startswith(shipped.BUILTIN) else name
        file = File(known_as, read_bytes(path, name))
        self._add(name, role, file.sha256)
        return file

    def expected_ids(self) -> ExpectedIds | None:
        named: str | IdColumn | None = self._plan.evidence.expected_ids
        if not named:
            was_withheld = self._plan.excerpt and self._plan.excerpt.expected
            return ExpectedIds((), "") if was_withheld else None
        name = named if isinstance(named, str) else named.file
        data = self.file("evidence", name).data
        self._list = self._inputs[name]
        if isinstance(named, str):
            if name.lower().endswith(_NEVER_A_LIST):
                raise InputError("name the table's column of ids: {file: ..., id: COLUMN}", name)
            lines = map(str.strip, as_text(data, name).splitlines())
            ids = [line for line in lines if line and not line.startswith("#")]
        else:
            from labtrust.tables.reading import read_column

            ids = read_column(data, name, named.id)
            if blank := ids.count(""):
                cause = f"the column {named.id!r} is empty in {counted(blank, 'row')}"
                raise InputError(f"{cause}, so those cases cannot be looked for", name)
            self.tables.append(name)
        if not ids:
            raise InputError("the file lists no context id", name)
        return ExpectedIds(ids, name)

    def withhold_list(self, *, of_a_period: bool) -> bool:
        """Keep the expected ids out of exports, unless their file was read as evidence too.

        A list names other periods' cases, and a table has columns that the audit never read.
        """
        if not self._list or self._inputs[name := self._list.path] is not self._list:
            return False
        if withheld := of_a_period or bool(self.tables):
            self._add(name, "withheld", self._list.sha256)
            self.tables.clear()
        return withheld

    def option_files(
        self, checks: Collection[str]
    ) -> tuple[dict[str, File], dict[str, InputError]]:
        """The files that the checks' options name, and why any check cannot have its own."""
        files: dict[str, File] = {}
        errors = {}
        for check in checks:
            try:
                kind = registry.find(check)
                if kind.code:
                    self._add(relative(kind.code[0], self._plan.root), "check", kind.code[1])
                options = kind.options_model.model_validate(self._plan.checks[check])
                files |= {name: self.file("shapes", name) for name in options.files()}
            except InputError as error:
                errors[check] = error
            except ValidationError:
                continue  # preparing the check gives the better message
        return files, errors

    def performance(self) -> dict[str, Any]:
        """A pipeline's step timings. Each workflow writes them last, and only if it finishes."""
        if self._plan.kind != "pipeline":
            return {}
        evidence = self._plan.evidence
        envelopes = [
            name for its in (evidence, *evidence.others.values()) for name in its.envelopes
        ]
        names = [name.removesuffix("envelope.json") + "metrics.json" for name in envelopes]
        for name in names:
            if not (self._plan.root / name).exists():
                raise InputError("the pipeline did not finish, so this file is missing", name)
        data = read_json(self._plan.root / names[0]).parse(dict[str, Any]) if names else {}
        return {key: data[key] for key in ("total_ms", "steps") if key in data}

    def add_evidence(self, files: Iterable[tuple[str, str]]) -> None:
        for name, sha256 in files:
            if len(self._inputs) < MAX_LISTED or name in self._inputs:
                self._add(name, "evidence", sha256)
            else:
                self.more.append(Input(name, "evidence", sha256))

    def listed(self) -> list[Input]:
        return list(self._inputs.values())

    def _add(self, name: str, role: Role, sha256: str) -> None:
        self._inputs[name] = Input(name, role, sha256)

    def _note(self, role: Role, paths: Iterable[Path]) -> None:
        for path in paths:
            self._add(relative(path, self._plan.root), role, file_digest(path))
