"""The shipped policy, with a project's overlay on top.

Each file or folder in `policy/` is one section, read when it is first asked for. An overlay is a
folder laid out the same way, or one file whose top-level keys are sections. Its keys are merged
in and its lists of names are added to; `{replace: VALUE}` puts VALUE in place of what is shipped.
"""

from collections.abc import Hashable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from labtrust import shipped
from labtrust.documents import Document, Place
from labtrust.errors import InputError, unknown
from labtrust.files import canonical_json, digest
from labtrust.rules.evidence import ArtifactTypes, Identifiers, RiskLevel, Vocabulary
from labtrust.rules.oversight import Roles, Verdicts

T = TypeVar("T")

STUDIES = "studies"
"""A folder of study specs may lie beside the sections. It holds no rules."""


class Policy:
    def __init__(self, overlay: Path | None = None) -> None:
        self.files: list[Path] = []
        self._overlay: dict[str, Document] = {}
        self._sections: dict[str, object] = {}
        if overlay is not None:
            self._read_overlay(overlay)

    @classmethod
    def named(cls, overlay: str | None, root: Path) -> Self:
        """The policy that a spec or plan in `root` asks for with its `policy` key."""
        return cls(root / overlay if overlay else None)

    def __getstate__(self) -> dict[str, Any]:
        """It is sent with every task, and a worker parses the sections that it needs once."""
        return self.__dict__ | {"_sections": {}}

    def section(self, name: str, model: type[T]) -> T:
        if name not in self._sections:
            if (overlay := self._overlay.get(name)) is None:
                self._sections[name] = _as_shipped(name, cast("Hashable", model))
            else:
                data = _merged(_shipped_section(name).data, overlay.data)
                self._sections[name] = overlay.validate(model, data)
        return cast(T, self._sections[name])

    @property
    def roles(self) -> Roles:
        return self.section("roles", Roles)

    @property
    def verdicts(self) -> Verdicts:
        return self.section("verdicts", Verdicts)

    @property
    def artifact_types(self) -> ArtifactTypes:
        return self.section("artifact_types", ArtifactTypes)

    @property
    def identifiers(self) -> Identifiers:
        return self.section("identifiers", Identifiers)

    @property
    def risk_levels(self) -> dict[str, RiskLevel]:
        return self.section("risk_levels", dict[str, RiskLevel])

    @property
    def vocabularies(self) -> dict[str, Vocabulary]:
        return self.section("vocabularies", dict[str, Vocabulary])

    @cached_property
    def fingerprint(self) -> str:
        """A hash of every rule in force, the same wherever the files are and however saved."""
        overlay = {name: document.data for name, document in self._overlay.items()}
        return digest(canonical_json([_shipped_digest(), overlay]))

    def _read_overlay(self, path: Path) -> None:
        if path.is_dir():
            self.files = _yaml_files(path)
            if not self.files:
                raise InputError("the policy folder holds no .yaml file", path)
            for entry in sorted({file.relative_to(path).parts[0] for file in self.files}):
                name = Path(entry).stem
                if name not in section_names():
                    raise InputError(unknown("policy section", name, section_names()), path / entry)
                if name in self._overlay:
                    raise InputError(f"the section {name!r} is given twice", path / entry)
                self._overlay[name] = _read_section(path / entry)
            return
        self.files = [path]
        document = Document.read(path)
        for name, data in document.parse(dict[str, Any]).items():
            if name not in section_names():
                raise document.error(unknown("policy section", name, section_names()), name)
            lines = {at[1:]: line for at, line in document.lines.items() if at[:1] == (name,)}
            self._overlay[name] = Document(document.file, data, lines)


@cache
def section_names() -> list[str]:
    return sorted(entry.stem for entry in shipped.POLICY.iterdir() if entry.name != STUDIES)


@cache
def _shipped_section(name: str) -> Document:
    folder = shipped.POLICY / name
    return _read_section(folder if folder.is_dir() else folder.with_suffix(".yaml"))


@cache
def _shipped_digest() -> str:
    texts = [file.read_text("utf-8") for file in _yaml_files(shipped.POLICY)]
    return digest(canonical_json(texts))


def _yaml_files(folder: Path) -> list[Path]:
    found = (file for file in folder.rglob("*") if file.suffix in (".yaml", ".yml"))
    rules = (file for file in found if not file.is_relative_to(folder / STUDIES))
    return sorted(file for file in rules if not file.name.startswith("."))


def _read_section(path: Path) -> Document:
    """A file, or a folder in which each file is one key."""
    if not path.is_dir():
        return Document.read(path)
    parts = {file.stem: Document.read(file) for file in _yaml_files(path)}
    lines: dict[Place, int] = {
        (key, *at): line for key, part in parts.items() for at, line in part.lines.items()
    }
    return Document(str(path), {key: part.data for key, part in parts.items()}, lines)


def _merged(base: Any, overlay: Any) -> Any:
    if isinstance(overlay, dict) and list(overlay) == ["replace"]:
        return overlay["replace"]
    if isinstance(base, dict) and isinstance(overlay, dict):
        return base | {key: _merged(base.get(key), value) for key, value in overlay.items()}
    if isinstance(base, list) and all(isinstance(name, str) for name in base):
        added = overlay if isinstance(overlay, list) else [overlay]
        return base + [name for name in added if name not in base]
    return overlay


@cache
def _as_shipped(name: str, model: Any) -> object:
    """Every condition of a study has a policy, and most change no section."""
    return _shipped_section(name).parse(model)
