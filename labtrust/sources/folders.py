"""The source for evidence in files: a spec's paths and globs, read as bundles."""

import fnmatch
import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, repeat
from pathlib import Path

from labtrust.errors import InputError
from labtrust.evidence.bundle import BundleFiles, File, WorkflowFiles
from labtrust.evidence.format import CLAIM_PREFIX, CONTENT_FOLDER, PART_FILE
from labtrust.sources.base import MissingEvidenceError, Source
from labtrust.sources.episode_log import LogPart, log_parts
from labtrust.sources.location import EvidencePaths

_SHA256 = re.compile("[0-9a-f]{64}")


@dataclass(slots=True)
class FolderBundle:
    """Where one bundle's files are."""

    name: str
    root: str
    paths: EvidencePaths
    folder: str = ""
    behind_link: bool = False
    """Whether the part of the folder's path that a glob matched has a link in it."""
    log_part: LogPart | None = None

    def read(self) -> BundleFiles:
        listing = self._plain_listing()
        visible = [name for name in listing if name[0] != "."]
        found = [
            (self.names(paths.envelopes, visible), self.names(paths.prov, visible))
            for paths in (self.paths, *self.paths.others.values())
        ]
        envelopes = {name for names, _ in found for name in names}
        kept, unnamed, unsealed = self._beside(envelopes, listing)

        def files(names: list[str]) -> list[File]:
            return [File.read(self.root, _as_text(name)) for name in names if name not in unsealed]

        main, *others = (WorkflowFiles(files(first), files(second)) for first, second in found)
        named = dict(zip(self.paths.others, others, strict=True))
        log = self.log_part and self.log_part.read(self.root)
        read = {name for pair in found for names in pair for name in names} - unsealed
        is_whole = bool(visible) and read.issuperset([f"{self.folder}/{it}" for it in visible])
        return BundleFiles(
            self.name, main, named, log, files(kept), files(unnamed), is_whole_folder=is_whole
        )

    def _beside(
        self, envelopes: set[str], listing: list[str]
    ) -> tuple[list[str], list[str], set[str]]:
        """What else a recorder left with these envelopes.

        That is kept content, the envelopes of other parts, and the graph of a part whose envelope
        is not in place yet.
        """
        kept: list[str] = []
        unnamed: list[str] = []
        unsealed: set[str] = set()
        places = (name.rpartition("/") for name in envelopes)
        for folder in sorted(
            {it + slash for it, slash, name in places if PART_FILE.fullmatch(name)}
        ):
            listed = listing if listing and folder == f"{self.folder}/" else self._listdir(folder)
            for name in listed:
                if name == CONTENT_FOLDER:
                    hashes = filter(_SHA256.fullmatch, self._listdir(folder + name))
                    kept += (f"{folder}{name}/{content_hash}" for content_hash in hashes)
                elif name.startswith(CLAIM_PREFIX):
                    number = name.removeprefix(CLAIM_PREFIX)
                    if f"{folder}envelope{number}.json" not in envelopes:
                        unsealed.add(f"{folder}prov{number}.ttl")
                elif (
                    name[0] == "e" and folder + name not in envelopes and PART_FILE.fullmatch(name)
                ):
                    unnamed.append(folder + name)
            if kept or unnamed:
                self._refuse_escapes(kept + unnamed, "", also=folder)
        return kept, unnamed, unsealed

    def _listdir(self, folder: str) -> list[str]:
        with suppress(OSError):
            return sorted(os.listdir(os.path.join(self.root, folder)))
        return []

    def _plain_listing(self) -> list[str]:
        """The names in a bundle's folder, if none is a link. One call then finds its files."""
        if self.folder in ("", ".") or self.behind_link:
            return []
        with suppress(OSError), os.scandir(os.path.join(self.root, self.folder)) as entries:
            links = {entry.name: entry.is_symlink() for entry in entries}
            return [] if any(links.values()) else sorted(links)
        return []

    def names(self, patterns: list[str], listing: Sequence[str] = ()) -> list[str]:
        names: list[str] = []
        for pattern in patterns:
            listed = [pattern] if pattern in listing else fnmatch.filter(listing, pattern)
            names += [f"{self.folder}/{name}" for name in listed] or self._searched(pattern)
        return list(dict.fromkeys(names))

    def _searched(self, pattern: str) -> list[str]:
        path = _normal(os.path.join(self.folder, pattern))
        found = [path]
        if not os.path.lexists(os.path.join(self.root, path)):
            inside = os.path.join(self.root, self.folder)
            matched = glob.glob(pattern, root_dir=inside, recursive=True)
            found = sorted(_normal(os.path.join(self.folder, name)) for name in matched)
        if not found:
            cause = "no file matches this glob" if glob.has_magic(pattern) else "no such file"
            raise MissingEvidenceError(cause, _shown(path))
        if self.folder or found != [path]:
            self._refuse_escapes(found, pattern)
        return found

    def _refuse_escapes(self, names: list[str], pattern: str, also: str = "") -> None:
        """Evidence is untrusted, so a link in it may not lead to what the spec did not name."""
        globs = [_normal(os.path.join(each, pattern)) for each in self.paths.each or [""]]
        spelt_out = {_fixed_part(named) for named in ("", *self.paths.each, *globs)} | {also}
        allowed = [Path(self.root, folder).resolve() for folder in spelt_out]
        for name in names:
            if not any(map(Path(self.root, name).resolve().is_relative_to, allowed)):
                cause = "this is a link to outside the folders that the spec names"
                raise InputError(cause, _shown(name))


class Folders(Source):
    """With `each`, one bundle in each matching folder. Without it, one bundle of named files."""

    def __init__(self, paths: EvidencePaths, root: Path, scenario: str) -> None:
        self._paths, self._root, self._scenario = paths, root, scenario

    def __iter__(self) -> Iterator[FolderBundle]:
        root, paths = str(self._root), self._paths
        parts = log_parts(self._root, paths.log, len(self)) if paths.log else repeat(None)
        for (folder, linked), part in zip(self._folders.items(), parts, strict=False):
            yield FolderBundle(_shown(folder) or self._scenario, root, paths, folder, linked, part)

    def __len__(self) -> int:
        return len(self._folders)

    def probe(self) -> None:
        self._listed(most=1)

    def shared_files(self) -> list[str]:
        return [self._paths.log] if self._paths.log else []

    @cached_property
    def _folders(self) -> dict[str, bool]:
        return self._listed(most=None)

    def _listed(self, most: int | None) -> dict[str, bool]:
        """Each bundle's folder, and whether a link leads to it."""
        root, paths = str(self._root), self._paths
        folders = dict(found for each in paths.each for found in _matching(root, each, most))
        if not paths.each:
            for workflow in (paths, *paths.others.values()):
                FolderBundle("", root, paths).names(workflow.envelopes + workflow.prov)
        if paths.log and not (self._root / paths.log).is_file():
            raise MissingEvidenceError("no such file", paths.log)
        return folders or {"": False}


def _matching(root: str, pattern: str, most: int | None) -> list[tuple[str, bool]]:
    """Each folder that matches, and whether it is behind a link."""
    if os.path.isdir(os.path.join(root, pattern)):
        return [(_normal(pattern), False)]
    # Whatever is not a file, so that a link to a folder that is gone is not passed over.
    matched = glob.iglob(pattern.rstrip("/"), root_dir=root, recursive=True)
    found = (_normal(name) for name in matched if not os.path.isfile(os.path.join(root, name)))
    folders = sorted(islice(found, most))
    if not folders:
        raise MissingEvidenceError("no folder matches this glob", pattern)
    spelt_out = len(_fixed_part(_normal(pattern)))

    def behind_link(folder: str) -> bool:
        return len(folder) > spelt_out and (
            os.path.islink(os.path.join(root, folder)) or behind_link(folder.rpartition("/")[0])
        )

    return [(folder, behind_link(folder)) for folder in folders]


def _shown(name: str) -> str:
    """A name that is not UTF-8, with its odd bytes written as escapes."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def _as_text(name: str) -> str:
    """A report and a seal name every file in UTF-8, so they could not find this one again."""
    if _shown(name) != name:
        raise InputError("the name is not UTF-8; rename the file or its folder", _shown(name))
    return name


def _normal(path: str) -> str:
    return os.path.normpath(path).replace(os.sep, "/")


def _fixed_part(pattern: str) -> str:
    """The folders that a pattern starts with, up to its first wildcard."""
    while glob.has_magic(pattern):
        pattern = os.path.dirname(pattern)
    return pattern
