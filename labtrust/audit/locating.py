"""Turns a plan's paths and globs into bundles of bytes."""

import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from labtrust.audit.plan import EvidencePaths, Plan, WorkflowPaths
from labtrust.errors import InputError
from labtrust.evidence.bundle import BundleFiles, File, Log, WorkflowFiles
from labtrust.files import as_text

_END_OF_EPISODE = b'{"seed":'


class MissingEvidenceError(InputError):
    """A path or glob matches no file."""


@dataclass(frozen=True, slots=True)
class Source:
    """Where one bundle is."""

    name: str
    root: str
    paths: EvidencePaths
    folder: str = ""
    log_part: tuple[int, int, int] | None = None
    """The offset, length and first line of its episode in the log."""

    def read(self) -> BundleFiles:
        others = {name: self._workflow(paths) for name, paths in self.paths.others.items()}
        return BundleFiles(self.name, self._workflow(self.paths), others, self._log())

    def names(self, patterns: list[str]) -> list[str]:
        names: dict[str, None] = {}
        for pattern in patterns:
            path = _normal(os.path.join(self.folder, pattern))
            found = [path] if os.path.lexists(os.path.join(self.root, path)) else None
            if found is None and glob.has_magic(pattern):
                inside = os.path.join(self.root, self.folder)
                matched = glob.glob(pattern, root_dir=inside, recursive=True)
                found = sorted(_normal(os.path.join(self.folder, name)) for name in matched)
            if not found:
                cause = "no file matches this glob" if glob.has_magic(pattern) else "no such file"
                raise MissingEvidenceError(cause, path)
            if self.folder or found != [path]:
                self._refuse_escapes(found, pattern)
            names |= dict.fromkeys(found)
        return list(names)

    def _workflow(self, paths: WorkflowPaths) -> WorkflowFiles:
        return WorkflowFiles(
            [File.read(self.root, name) for name in self.names(paths.envelopes)],
            [File.read(self.root, name) for name in self.names(paths.prov)],
        )

    def _refuse_escapes(self, names: list[str], pattern: str) -> None:
        """Evidence is untrusted, so a link in it may not lead to what the spec did not name."""
        for name in names:
            path = os.path.join(self.root, name)
            if "/" in pattern or os.path.islink(path) or os.path.islink(os.path.dirname(path)):
                globs = [_normal(os.path.join(each, pattern)) for each in self.paths.each or [""]]
                spelt_out = ["", *self.paths.each, *globs]
                allowed = [Path(self.root, _fixed_part(named)).resolve() for named in spelt_out]
                if not any(map(Path(path).resolve().is_relative_to, allowed)):
                    raise InputError(
                        "this is a link to outside the folders that the spec names", name
                    )

    def _log(self) -> Log | None:
        if self.log_part is None or self.paths.log is None:
            return None
        offset, length, first_line = self.log_part
        with open(os.path.join(self.root, self.paths.log), "rb") as log:
            log.seek(offset)
            return Log(self.paths.log, log.read(length), first_line)


def locate(plan: Plan) -> list[Source]:
    """Every bundle of a plan. Without `each`, a file that is missing is an InputError."""
    paths, root = plan.evidence, str(plan.root)
    if paths.each:
        folders = dict.fromkeys(name for each in paths.each for name in _folders(root, each))
        sources = [Source(folder, root, paths, folder) for folder in folders]
    else:
        sources = [Source(plan.scenario, root, paths)]
        for workflow in (paths, *paths.others.values()):
            sources[0].names(workflow.envelopes + workflow.prov)
    if paths.log is None:
        return sources
    parts = _log_parts(plan.root, paths.log, len(sources))
    return [replace(source, log_part=part) for source, part in zip(sources, parts, strict=True)]


def expected_ids(file: File) -> list[str]:
    lines = (line.strip() for line in as_text(file.data, file.name).splitlines())
    ids = list(dict.fromkeys(line for line in lines if line and not line.startswith("#")))
    if not ids:
        raise InputError("the file lists no context id", file.name)
    return ids


def _folders(root: str, pattern: str) -> list[str]:
    if os.path.isdir(os.path.join(root, pattern)):
        return [_normal(pattern)]
    matched = glob.glob(pattern, root_dir=root, recursive=True)
    folders = sorted(_normal(name) for name in matched if os.path.isdir(os.path.join(root, name)))
    if not folders:
        raise MissingEvidenceError("no folder matches this glob", pattern)
    return folders


def _log_parts(root: Path, name: str, bundles: int) -> Iterator[tuple[int, int, int]]:
    """One part for each bundle. The last takes all that is left, so that no line goes unread."""
    if not (root / name).is_file():
        raise MissingEvidenceError("no such file", name)
    with (root / name).open("rb") as log:
        lines_read = 0
        for remaining in reversed(range(bundles)):
            offset, first_line = log.tell(), lines_read + 1
            for line in log:
                lines_read += 1
                if remaining and line.startswith(_END_OF_EPISODE):
                    break
            yield offset, log.tell() - offset, first_line


def _normal(path: str) -> str:
    return os.path.normpath(path).replace(os.sep, "/")


def _fixed_part(pattern: str) -> str:
    """The folders that a pattern starts with, up to its first wildcard."""
    while glob.has_magic(pattern):
        pattern = os.path.dirname(pattern)
    return pattern
